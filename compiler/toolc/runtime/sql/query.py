"""A SELECT as a model wrote it: its tokens, and what it does with each name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ..errors import ToolError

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
_COMPARISONS = ("=", "==", "!=", "<>", "<", "<=", ">", ">=", "is")
_OPENS_JSON = re.compile(r"jsonb?(_(extract|each|tree|type|array_length|valid))?")


@dataclass
class Token:
    kind: str
    written: str
    gap: str
    """The space before it."""
    sql: str
    """What SQLite is given in its place."""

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
        return "".join(token.gap + token.sql for token in self.tokens)

    def names(self) -> list[int]:
        """Where a column may be named."""
        return [
            at
            for at, token in enumerate(self.tokens)
            if token.kind == "name" and self[at + 1].written != "("
        ]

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
