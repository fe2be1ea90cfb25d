"""Tells a value with no quotes from code and from prose, and finds where it ends."""

import re

from .names import Suspicion, is_opaque, names_code, suspicion

_IN_WORD = r"(?:[^\s\"'\\<]|\\(?![nr\"])|[\"'<](?=\w))"
_JUDGED = 128
"""A value is judged by its start, so that a text with no spaces is read only once."""
_TO_SPACE = re.compile(rf"(?![\"']){_IN_WORD}{{0,{_JUDGED}}}+")
_REST = re.compile(f"{_IN_WORD}*+")
_TO_SEMICOLON = re.compile(r"[^;\r\n\"]{0,200}+(?=;)")
_TO_LINE_END = re.compile(r"(?:[^\r\n\\]|\\(?![nr\"]))*+")
_LINE_START = re.compile(r"(?:\A|\n|\\n)([ \t<>+*#-]*+)(?:export |set |ENV )?\Z")
_SCHEME = re.compile(r"(?i)(?:basic|bearer|token|digest) (?=\S{8})")
_COOKIES = re.compile(r"[\w.-]+=[^\r\n\"'\\]*+")
_EXPRESSION = re.compile(
    r"[A-Za-z_][\w.]*+[(\[<]|(?:self|this|os|process|settings)\.|[(\[]"
)
_VARIABLE = re.compile(r"[A-Za-z_][\w.]*")
_REFERENCE = re.compile(
    r"[A-Za-z_]++(\.[A-Za-z_]++)++"
    r"|[A-Za-z_]{0,40}(Password|Secret|Token|Key|_(?i:password|secret|token|key))[A-Za-z_]{0,40}"
)
"""A variable or a type that is named after what it holds."""
_KEYWORD = re.compile(
    r"(?i)str(ing)?|bytes|int|bool(ean)?|any|nil|undefined|required|optional|invalid"
    r"|missing|expired|incorrect|yes|no|await|new|write|read|text|float|dict|list"
)
_YAML_KEY = re.compile(r"^[ -]*+[\w.-]++:(?: |\r?$)", re.MULTILINE)
_INI_SECTION = re.compile(r"^\[[\w .:\"-]++\]\r?$", re.MULTILINE)
_SENTENCE_OR_CODE = re.compile(
    r"(?i)\b(?:an?|the|is|be|not|too?|of|for|or|must|your)\b|pass(?:word|phrase)"
    r"|[=|(){}]|[.,;:]$"
)
_ABOUT_A_SECRET = re.compile(
    r"(?i)^(?:is|must|too|not|can|should|used?|optional)\b|pass(?:word|phrase)"
    r"|[=|(){}]|[.,;:]$"
)
_NEXT_FIELD = re.compile(r"&(?=[\w%.\[\]-]{1,64}=)")
_NEXT_ON_LINE = re.compile(r"\s(#|\w+=|[./-])")


def unquoted(
    text: str, named: re.Match[str], level: Suspicion
) -> tuple[int, int] | None:
    start, name = named.end(), named["name"]
    word = _match(_TO_SPACE, text, start)
    if scheme := _SCHEME.match(text, start):
        word = _match(_TO_SPACE, text, scheme.end())
        is_prose = word.isalpha() and word.islower() and len(word) < 16
        value = "" if is_prose else scheme[0] + word
    elif name.lower().endswith("cookie") and _COOKIES.match(word):
        value = _match(_COOKIES, text, start)
    elif not word or _is_code(word) or _KEYWORD.fullmatch(_bare(word)):
        value = ""
    else:
        setting = _Setting(text, named, word)
        is_tight = (named["sign"] or "=") == "=" and not named["quoted"]
        value = setting.after_equals() if is_tight else setting.after_colon(level)
    if value.endswith(word) and len(word) == _JUDGED:
        value += _match(_REST, text, start + len(value))
    return (start, start + len(value)) if value else None


class _Setting:
    """Each method gives the secret, or nothing."""

    def __init__(self, text: str, named: re.Match[str], word: str) -> None:
        self._text, self._named, self._word = text, named, word
        self._before = text[max(named.start() - 40, 0) : named.start()]
        begins = _LINE_START.search(self._before)
        self._indented = bool(begins and begins[1])
        self._line = _match(_TO_LINE_END, text, named.end()).rstrip() if begins else ""
        """The rest of the line, if the name begins it."""

    def after_equals(self) -> str:
        """`name=value`: a connection string, a variable, an argument or a form."""
        name, word, line = self._named["name"], self._word, self._line
        if self._before.endswith((";", "; ")) or re.search(r";\s?\w+=", line):
            return _match(_TO_SEMICOLON, self._text, self._named.end()) or word
        if line and name.isupper() and not line.endswith(","):
            return word if _NEXT_ON_LINE.search(line) else line
        bare = _bare(word)
        in_call = self._before.endswith(("(", ", ")) or word.endswith((",", ")", "):"))
        if (in_call or (self._indented and "_" in bare)) and _is_variable(bare):
            return ""
        if bare.lower() == name.lower() or re.fullmatch(r"\d\d?", bare):
            return ""
        return _NEXT_FIELD.split(word)[0].rstrip(",")

    def after_colon(self, level: Suspicion) -> str:
        """`name: value` or `name = value`, as code and sentences have them too."""
        word, bare = self._word, _bare(self._word)
        alone = self._line.partition(" #")[0].rstrip() == word
        if bare.isdecimal():
            return bare if names_code(self._named["name"]) or len(bare) > 11 else ""
        is_variable = _REFERENCE.fullmatch(bare) or bare in self._named["name"].lower()
        is_verdict = self._named["name"] == "PASS"  # Of a test, whose name follows.
        if is_variable or is_verdict or (self._named["quoted"] and not alone):
            return ""
        is_sure = level is Suspicion.SURE
        if is_sure and (phrase := self._passphrase()):
            return phrase
        if is_opaque(bare) or re.fullmatch(r"[a-z]{4,}\d+", bare):
            return word if alone else bare
        is_code = ":" not in self._named["sign"] and (self._indented or "_" in bare)
        is_long = len(word) > 5 or (word.islower() and self._is_among_settings())
        is_setting = alone and word == bare and is_long and not is_code
        return word if is_setting and is_sure else ""

    def _passphrase(self) -> str:
        """In YAML it has spaces and no quotes, as a message or a docstring has."""
        name, phrase = self._named["name"], self._line.partition(" #")[0].rstrip()
        is_yaml = self._named["sign"][0] == ":"
        if is_yaml and name.isupper() and "_" in name:
            return "" if "=" in phrase else phrase
        if " " not in phrase:
            return ""
        is_named = is_yaml and name.lower().endswith("phrase")
        if _SENTENCE_OR_CODE.search(phrase):
            # A passphrase may well be a sentence, but one about it starts otherwise.
            is_own = is_named and not _ABOUT_A_SECRET.search(phrase)
            return phrase if is_own and self._is_among_settings() else ""
        return phrase if is_named or self._is_among_settings() else ""

    def _is_among_settings(self) -> bool:
        """Whether the lines around it are YAML's, or an INI file's."""
        start = self._named.start()
        if self._named["sign"][0] != ":":
            return bool(_INI_SECTION.search(self._text, max(start - 400, 0), start))
        after = self._named.end() + len(self._line)
        around = f"{self._before}\n{self._text[after : after + 80]}"
        return bool(_YAML_KEY.search(around))


def _is_code(word: str) -> bool:
    """A random password may hold a bracket, but code closes its own or goes on."""
    is_left_open = re.search(r"[(\[<][^()\[\]<>,=]++$", word)
    return bool(_EXPRESSION.match(word)) and not (
        is_left_open and re.search(r"\d", word)
    )


def _bare(word: str) -> str:
    return word.rstrip(",;:)}]")


def _is_variable(word: str) -> bool:
    is_name = suspicion(word) or not is_opaque(word)
    return bool(_VARIABLE.fullmatch(word) and is_name)


def _match(pattern: re.Pattern[str], text: str, start: int) -> str:
    found = pattern.match(text, start)
    return found[0] if found else ""
