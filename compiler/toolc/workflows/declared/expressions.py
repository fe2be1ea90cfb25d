"""The small language of values and conditions, for toolc.yaml, Arazzo and links.

    condition  = condition ("or" | "and") condition | "not" condition
               | "(" condition ")" | value [comparator value]
    value      = atom [("+" | "-") duration]
    atom       = literal | reference | "[" value, ... "]" | "count(" value ")"

What a reference means differs by format and by place, so the caller resolves each.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from toolc.diagnostics import Diagnostic, Place
from toolc.workflows.model import (
    Comparator,
    Comparison,
    Condition,
    Constant,
    Count,
    Items,
    Junction,
    Record,
    Shifted,
    Template,
    Value,
)

MAX_LENGTH = 2000
MAX_DEPTH = 20

Resolve = Callable[[str], Value]

_TOKEN = re.compile(
    r"""\s*(?:
      (?P<text>'(?:[^']|'')*'|"(?:[^"]|"")*")
    | (?P<duration>[+-]\s*[0-9]{1,9}[smhdw]\b)
    | (?P<number>-?[0-9]{1,30}(?:\.[0-9]{1,30})?\b)
    | (?P<word>(?:[$@]\w*|\w+)[\w-]*(?:\.[\w-]+|\[[0-9]+\])*(?:\#[^\s()\[\],=!<>&|]*)?)
    | (?P<symbol>[=!<>]=|&&|\|\||\S)
    )""",
    re.VERBOSE,
)
_EXPRESSION = re.compile(r"\$[A-Za-z]|count\(\s*\$")
_PLACEHOLDER = re.compile(r"\{(\$[A-Za-z][^{}]*)\}")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_LITERALS = {"true": True, "false": False, "null": None}
_SPELLINGS = {"&&": "and", "||": "or", "!": "not"}
_COMPARATORS: Sequence[Comparator] = ("==", "!=", "<=", ">=", "<", ">", "in", "matches")
_KEYWORDS = {"and", "or", "not", "in", "matches"}


class Mistake(Exception):
    """A diagnostic that lacks only its place, which the reader of the file knows."""

    def __init__(self, code: str, message: str, next_step: str) -> None:
        super().__init__(message)
        self.code, self.message, self.next_step = code, message, next_step

    def at(self, place: Place) -> Diagnostic:
        return Diagnostic(self.code, place, self.message, self.next_step)


def parse_condition(text: str, resolve: Resolve) -> Condition:
    parser = _Parser(text, resolve)
    condition = parser.junction("or")
    parser.finish()
    return condition


def parse_value(raw: Any, resolve: Resolve) -> Value:
    """Data as it was written, in which any string may be an expression or template."""
    if isinstance(raw, Mapping):
        fields = {str(key): parse_value(raw[key], resolve) for key in raw}
        return Record(dict(sorted(fields.items())))
    if isinstance(raw, list | tuple):
        return _list([parse_value(item, resolve) for item in raw])
    if not isinstance(raw, str):
        return Constant(raw)
    if raw.startswith("$$"):
        return Constant(raw[1:])
    return _expression(raw, resolve) if _EXPRESSION.match(raw) else _text(raw, resolve)


def comparison(left: Value, operator: Comparator, right: Value) -> Comparison:
    if operator == "matches" and isinstance(right, Constant):
        try:
            re.compile(str(right.value))
        except (re.error, OverflowError, RecursionError) as error:
            message = f"{right.value!r} is not a regular expression: {error}."
            raise Mistake("bad-expression", message, "Mend the pattern.") from None
    return Comparison(left, operator, right)


def split_reference(reference: str) -> list[str]:
    """The segments of `$a.b[0]` or `$a#/b/0`, which both give `$a`, `b` and `0`."""
    dotted, _, pointer = reference.partition("#")
    escaped = pointer.split("/")[1:] if pointer != "/" else []
    keys = [key.replace("~1", "/").replace("~0", "~") for key in escaped]
    return [*re.findall(r"[^.\[\]]+", dotted), *keys]


def _expression(text: str, resolve: Resolve) -> Value:
    parser = _Parser(text, resolve)
    value = parser.value()
    parser.finish()
    return value


def _text(text: str, resolve: Resolve) -> Value:
    pieces = _PLACEHOLDER.split(text)
    if len(pieces) == 1:
        return Constant(text)
    parts = [
        _expression(piece, resolve) if position % 2 else piece
        for position, piece in enumerate(pieces)
        if piece
    ]
    # A placeholder alone keeps the type of its value.
    if len(parts) == 1 and not isinstance(parts[0], str):
        return parts[0]
    return Template(tuple(parts))


def _list(items: Sequence[Value]) -> Value:
    constants = [item.value for item in items if isinstance(item, Constant)]
    return Constant(constants) if len(constants) == len(items) else Items(tuple(items))


class _Parser:
    def __init__(self, text: str, resolve: Resolve) -> None:
        if len(text) > MAX_LENGTH:
            raise _too_large(f"is longer than {MAX_LENGTH} characters")
        self._text = text.strip()
        self._resolve = resolve
        self._tokens = list(_TOKEN.finditer(self._text))
        self._position = 0
        self._depth = 0

    def junction(self, operator: Literal["or", "and"]) -> Condition:
        parts: list[Condition] = []
        while not parts or self._accept(operator):
            parts.append(self.junction("and") if operator == "or" else self._term())
        return parts[0] if len(parts) == 1 else Junction(operator, tuple(parts))

    def value(self) -> Value:
        with self._nested():
            atom = self._atom()
        if shift := self._take("duration"):
            amount = int("".join(shift[:-1].split()))
            return Shifted(atom, amount * _SECONDS[shift[-1]])
        return atom

    def finish(self) -> None:
        if self._position < len(self._tokens):
            raise self._unexpected("an operator such as ==, `and` or `- 6h`")

    def _term(self) -> Condition:
        with self._nested():
            if self._accept("not"):
                return Junction("not", (self._term(),))
            if self._accept("("):
                inner = self.junction("or")
                self._expect(")")
                return inner
        left = self.value()
        if self._accept("not"):
            self._expect("in")
            return comparison(left, "not in", self.value())
        for operator in _COMPARATORS:
            if self._accept(operator):
                return comparison(left, operator, self.value())
        return comparison(left, "==", Constant(True))

    def _atom(self) -> Value:
        if quoted := self._take("text"):
            return Constant(quoted[1:-1].replace(quoted[0] * 2, quoted[0]))
        if number := self._take("number"):
            return Constant(float(number) if "." in number else int(number))
        if self._accept("["):
            return self._items()
        if self._peek() in _KEYWORDS or not (word := self._take("word")):
            raise self._unexpected("a value")
        if word == "count" and self._accept("("):
            counted = self.value()
            self._expect(")")
            return Count(counted)
        return Constant(_LITERALS[word]) if word in _LITERALS else self._resolve(word)

    def _items(self) -> Value:
        items: list[Value] = []
        while not self._accept("]"):
            if items:
                self._expect(",")
            items.append(self.value())
        return _list(items)

    @contextmanager
    def _nested(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise _too_large(f"nests more than {MAX_DEPTH} deep")
        yield
        self._depth -= 1

    def _peek(self) -> str:
        if self._position == len(self._tokens):
            return ""
        return self._tokens[self._position].group().strip()

    def _take(self, kind: str) -> str:
        token = self._peek()
        if not token or self._tokens[self._position].lastgroup != kind:
            return ""
        self._position += 1
        return token

    def _accept(self, wanted: str) -> bool:
        token = self._peek()
        found = _SPELLINGS.get(token, token.lower()) == wanted
        self._position += found
        return found

    def _expect(self, wanted: str) -> None:
        if not self._accept(wanted):
            raise self._unexpected(f"`{wanted}`")

    def _unexpected(self, wanted: str) -> Mistake:
        found = f"has {self._peek()!r}" if self._peek() else "ends"
        return Mistake(
            "bad-expression",
            f"{self._text!r} {found} where it needs {wanted}.",
            "Follow this sample: status == 'failed' and at >= $steps.run.at - 6h",
        )


def _too_large(how: str) -> Mistake:
    return Mistake("bad-expression", f"An expression {how}.", "Split it in two.")
