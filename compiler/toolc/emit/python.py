"""Python source for values. Text from a spec or a trace reaches code only through here."""

import keyword
import re
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, Field, fields, is_dataclass
from functools import cache
from typing import Any

_LINE = re.compile(r"\S.{0,79}(?=\s|$)|\S+")


class Code(str):
    """Source that toolc wrote itself, which `literal` leaves as it is."""


class Namespace:
    """The names of one scope, handed out so that none hides another."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)

    def claim(self, *choices: str) -> Code:
        legal = [name for name in map(_identifier, choices) if name not in self._taken]
        name = legal[0] if legal else _identifier(choices[-1])
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return Code(name)


@cache
def _identifier(text: str) -> str:
    name = re.sub(r"\W", "_", text, flags=re.ASCII)
    if not name[:1].isalpha():
        name = f"x{name}"
    return f"{name}_" if keyword.iskeyword(name) else name


class Source:
    """Writes values for one module, and notes which of the runtime's names they use."""

    def __init__(self) -> None:
        self.imports: set[str] = set()

    def use(self, name: str) -> Code:
        self.imports.add(name)
        return Code(name)

    def literal(self, value: Any) -> Code:
        if isinstance(value, Code):
            return value
        if value is None or isinstance(value, (str, int, float)):
            return Code(repr(value))
        if isinstance(value, Mapping):
            pairs = (f"{self.literal(k)}: {self.literal(v)}" for k, v in value.items())
            return Code(f"{{{', '.join(pairs)}}}")
        if isinstance(value, list):
            return Code(f"[{', '.join(map(self.literal, value))}]")
        if isinstance(value, tuple):
            comma = "," if len(value) == 1 else ""
            return Code(f"({', '.join(map(self.literal, value))}{comma})")
        if is_dataclass(value):
            return self._instance(value)
        raise TypeError(f"No literal for {type(value).__name__}")

    def call(self, function: str, /, *args: Any, **keywords: Any) -> Code:
        parts: list[str] = [*map(self.literal, args)]
        parts += [f"{name}={self.literal(value)}" for name, value in keywords.items()]
        return Code(f"{function}({', '.join(parts)})")

    def _instance(self, value: Any) -> Code:
        """A call that makes one of the runtime's dataclasses, defaults left out."""
        kind: type = type(value)
        args, keywords = [], {}
        for name, default in _defaults(kind):
            given = getattr(value, name)
            if given is default:
                continue
            # An API that takes 0 and 1 may refuse false and true, which equal them.
            is_alike = isinstance(given, bool) == isinstance(default, bool)
            if default is MISSING:
                args.append(given)
            elif given != default or not is_alike:
                keywords[name] = given
        return self.call(self.use(kind.__name__), *args, **keywords)

    def import_list(self) -> str:
        """In the order that isort keeps: constants, classes, functions."""
        order = sorted(
            self.imports, key=lambda n: (not n.isupper(), n.islower(), n.lower())
        )
        return ", ".join(order)


@cache
def _defaults(kind: type) -> tuple[tuple[str, Any], ...]:
    def default(field: Field[Any]) -> Any:
        return (
            field.default
            if field.default_factory is MISSING
            else field.default_factory()
        )

    return tuple((field.name, default(field)) for field in fields(kind))


def docstring(text: str, indent: str = "") -> Code:
    text = " ".join(text.split()).replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    if not text.isprintable():
        text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    first, end, rest = text.partition(". ")
    lines = _LINE.findall(first + end.strip())
    if rest:
        lines += ["", *_LINE.findall(rest)]
    if len(lines) > 1 or text.endswith('"'):
        lines.append("")
    return Code('"""' + f"\n{indent}".join(lines) + '"""')
