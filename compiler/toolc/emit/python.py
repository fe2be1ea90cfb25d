"""Python source for values. Text from a spec or a trace reaches code only through here."""

import keyword
import re
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, Field, fields, is_dataclass
from functools import cache
from typing import Any

_NO_LETTER = re.compile(r"\W", re.ASCII)
_LINE = re.compile(r"\S.{0,79}(?=\s|$)|\S+")


class Code(str):
    """Source that toolc wrote itself, which `literal` leaves as it is."""


class Namespace:
    """The names of one scope, handed out so that none hides another."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)

    def claim(self, *choices: str) -> Code:
        for name in map(_identifier, choices):
            if name not in self._taken:
                break
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return Code(name)


@cache
def _identifier(text: str) -> str:
    name = _NO_LETTER.sub("_", text)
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
        return Code(self._text(value))

    def _text(self, value: Any) -> str:
        if isinstance(value, str):
            return value if isinstance(value, Code) else repr(value)
        if isinstance(value, tuple):
            comma = "," if len(value) == 1 else ""
            return f"({', '.join(map(self._text, value))}{comma})"
        if value is None or isinstance(value, (int, float)):
            return repr(value)
        if isinstance(value, list):
            return f"[{', '.join(map(self._text, value))}]"
        if isinstance(value, Mapping):
            pairs = [f"{self._text(k)}: {self._text(v)}" for k, v in value.items()]
            return f"{{{', '.join(pairs)}}}"
        if is_dataclass(value):
            return self.instance(value)
        raise TypeError(f"No literal for {type(value).__name__}")

    def call(self, function: str, /, *args: Any, **keywords: Any) -> Code:
        parts = [*map(self._text, args)]
        for name, value in keywords.items():
            parts.append(f"{name}={self._text(value)}")
        return Code(f"{function}({', '.join(parts)})")

    def instance(self, value: Any, **instead: Any) -> Code:
        """A call that makes one of the runtime's dataclasses, defaults left out."""
        kind: type = type(value)
        args, keywords, values = [], {}, vars(value) | instead
        for name, default in _defaults(kind):
            if (given := values[name]) is default:
                continue
            if default is MISSING:
                args.append(given)
            # An API that takes 0 and 1 may refuse false and true, which equal them.
            elif given != default or (type(given) is bool) != (type(default) is bool):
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
