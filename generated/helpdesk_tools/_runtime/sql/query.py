"""A SELECT as a model wrote it: its tokens, and what it does with each name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ..errors import ToolError
from ..words import words

LONGEST = 10_000
_WORD = r"""[^\W\d]\w*+|"(?:[^"]|"")*+"|`(?:[^`]|``)*+`|\[[^\]]*+\]"""
_TOKEN = re.compile(
    rf"""(?P<gap>\s++|--[^\n]*+|/\*.*?(?:\*/|\Z))
    |(?P<other>[xX]'[^']*+'|0[xX]\w++)
    |(?P<text>'(?:[^']|'')*+')
    |(?P<number>(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?)
    |(?P<name>(?:{_WORD})(?:\.(?:{_WORD}))*+)
    |(?P<sign>->>?|[<>!=]=|<>|\|\||.)""",
    re.DOTALL | re.VERBOSE,
)
_FENCE = re.compile(r"\A```(?:sql\w*)?|```\Z")
EQUALS = {"=": " IS ", "==": " IS ", "!=": " IS NOT ", "<>": " IS NOT "}
"""Each with its form for null."""
ORDERS = ("<", "<=", ">", ">=", "between")
AGGREGATES = words("avg count group_concat max min sum total")
_COMPARISONS = (*EQUALS, *ORDERS[:-1], "is")
_ARITHMETIC = ("+", "-", "*", "/", "%")
_LEADS = words(
    "and between by case distinct else having not on or select then when where"
)
"""A value follows each."""
_CHOOSERS = ("min", "max", "coalesce", "ifnull")
_TEXT_FUNCTIONS = ("substr", "substring", "instr", "replace", "trim", "ltrim", "rtrim")
_OPENS_JSON = re.compile(r"jsonb?(_(extract|each|tree|type|array_length|valid))?")


@dataclass
class Token:
    kind: str
    written: str
    gap: str
    """The space before it."""
    sql: str
    """What SQLite is given in its place."""
    tail: str = ""
    """What SQLite is given after it."""

    @property
    def word(self) -> str:
        return self.written.lower()

    @property
    def parts(self) -> list[str]:
        """Of a name such as `r."picker.name"`, without their quotes."""
        return [_unquoted(part) for part in re.findall(_WORD, self.written)]

    @property
    def text(self) -> str:
        return _unquoted(self.written)


_NOTHING = Token("", "", "", "")


class Query:
    def __init__(self, sql: str) -> None:
        if len(sql) > LONGEST:
            raise refusal(
                f"A query may have {LONGEST} characters. Write a shorter one."
            )
        self.tokens = tokens = list(_tokens(_FENCE.sub("", sql.strip())))
        while tokens and tokens[-1].written == ";":
            tokens.pop()
        if self[0].word not in ("select", "with") or any(
            it.written == ";" for it in tokens
        ):
            raise refusal(
                "The query must be one SELECT, such as: SELECT count(*) FROM rows. It"
                " only reads."
            )

    def __getitem__(self, at: int) -> Token:
        return self.tokens[at] if 0 <= at < len(self.tokens) else _NOTHING

    @property
    def sql(self) -> str:
        return "".join(it.gap + it.sql + it.tail for it in self.tokens)

    def written(self, part: str) -> str:
        """A part of `sql`, as the model wrote it."""
        sql, place, words = self.sql, 0, []
        if (start := sql.find(part)) < 0 or part.lower() in self.aliases:
            return part
        for token in self.tokens:
            place += len(token.gap)
            if start <= place < start + len(part):
                words.append(token.gap + token.written)
            place += len(token.sql + token.tail)
        return "".join(words).strip()

    def names(self) -> list[int]:
        """Where a column may be named."""
        return [
            at
            for at, token in enumerate(self.tokens)
            if token.kind == "name" and self[at + 1].written != "("
            if token.word != "end" or not self.ends_operand(at - 1)
        ]

    def ends_operand(self, at: int) -> bool:
        token = self[at]
        return token.word == ")" if token.kind == "sign" else token.word not in _LEADS

    def texts(self) -> list[Token]:
        return [token for token in self.tokens if token.kind == "text"]

    @property
    def has_star(self) -> bool:
        """Whether it asks for every column, as `count(*)` and `a * b` do not."""
        return any(
            token.written == "*"
            and self[at - 1].word in ("select", "distinct", "all", ",", ".")
            for at, token in enumerate(self.tokens)
        )

    @cached_property
    def is_nested(self) -> bool:
        return sum(token.word == "select" for token in self.tokens) > 1

    @cached_property
    def aliases(self) -> set[str]:
        """In lower case, the names that it gives to values of its own."""
        given = (at for at in self.names() if self[at - 1].word in ("as", ")"))
        return {self[at].text.lower() for at in given}

    def function(self, at: int) -> str:
        """The one whose first argument starts here."""
        return self[at - 2].word if self[at - 1].written == "(" else ""

    def end_of(self, at: int) -> int:
        """Where the bracket that opens here closes. Any other token ends itself."""
        return self._brackets.get(at, at) if self[at].written == "(" else at

    def start_of(self, at: int) -> int:
        """Where the function is named whose bracket closes here."""
        return self._brackets.get(at, at) - 1 if self[at].written == ")" else at

    @cached_property
    def _brackets(self) -> dict[int, int]:
        pairs, opened = {}, list[int]()
        for at, token in enumerate(self.tokens):
            if token.written == "(":
                opened.append(at)
            elif token.written == ")" and opened:
                pairs[at] = start = opened.pop()
                pairs[start] = at
        return pairs

    def computes(self, start: int, end: int) -> bool:
        """Whether it does arithmetic with the value that these tokens give."""
        while self.function(start) in _CHOOSERS and self[end + 1].word in (")", ","):
            start, end = start - 2, self.end_of(start - 1)
        before, after = self[start - 1].written, self[end + 1].written
        # `SELECT * FROM`, where a field is named `from`.
        is_keyword = self[start].word in ("select", "from")
        return not is_keyword and (before in _ARITHMETIC or after in _ARITHMETIC)

    def spells(self, at: int) -> bool:
        """Whether it works on the letters of this name's values."""
        is_matched = self.sign_after(at) in ("like", "ilike", "glob")
        return is_matched or self.function(at) in _TEXT_FUNCTIONS

    def sign_after(self, at: int) -> str:
        return self[at + 1 + (self[at + 1].word == "not")].word

    def opens(self, at: int) -> bool:
        """Whether it reads this name as JSON."""
        is_argument = _OPENS_JSON.fullmatch(self.function(at))
        return bool(is_argument) or self[at + 1].written in ("->", "->>")

    def alias_after(self, at: int) -> str:
        """The name given to `json_each(x)`, where `x` stands here."""
        at += 2 + (self[at + 2].word == "as")
        return self[at].text.lower() if self[at].kind == "name" else ""

    def compared(self, at: int) -> list[int]:
        """Where each thing starts that this name is compared with."""
        before = [at - 2] if self[at - 1].word in _COMPARISONS else []
        at += 1 + (self[at + 1].word == "not")
        sign = self[at].word
        if sign in _COMPARISONS:
            return [*before, at + 1 + (self[at + 1].word == "not")]
        if sign == "between":
            return [at + 1, *([at + 3] if self[at + 2].word == "and" else [])]
        found = []
        while sign == "in" and self[at + 1].written in ("(", ","):
            at += 2
            found.append(at)
        return found or before


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def refusal(message: str) -> ToolError:
    return ToolError("invalid_sql", message)


def _tokens(sql: str) -> Iterator[Token]:
    gap = ""
    for match in _TOKEN.finditer(sql):
        if match.lastgroup == "gap":
            gap = " "
        else:
            yield Token(match.lastgroup or "", match[0], gap, match[0])
            gap = ""


def _unquoted(word: str) -> str:
    mark = word[:1]
    if mark == "[":
        return word[1:-1]
    return word[1:-1].replace(mark * 2, mark) if mark in ('"', "`", "'") else word
