"""Reading and combining the JSON values that flow between a tool's steps."""

import json
import marshal
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from hashlib import sha256
from typing import Any
from urllib.parse import unquote

from .decimals import Exact, decimal_of, is_rounded, read_decimal

DATA_URL = re.compile(
    r"data:(?P<type>[\w.+-]+/[\w.+-]+)?(?P<parameters>(?:;[^;,\r\n]*){0,8});base64,"
    r"(?P<data>[A-Za-z0-9+/=\s]*|\S*)",
    re.ASCII,
)
"""How a model writes bytes."""
JSON_TYPES: Mapping[type, str] = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str)
NULL: Any = object()
"""A null to send, where None would leave the field out."""


class Pending(str):
    """Stands for a value that only a write, planned and not yet sent, would give."""


def at(value: Any, path: str) -> Any:
    """Follows a dotted path, or gives None. A name maps over a list."""
    if not path:
        return value
    if isinstance(value, Pending):
        return Pending(f"<{path} of {value.strip('<>')}>")
    head, _, rest = path.partition(".")
    if isinstance(value, list):
        if not head.removeprefix("-").isdecimal():
            return [at(child, path) for child in value]
        inside = -len(value) <= int(head) < len(value)
        return at(value[int(head)], rest) if inside else None
    if not isinstance(value, dict):
        return None
    key, rest = _split(value, path)
    return at(value.get(key), rest)


def put(value: Any, path: str, change: Callable[[Any], Any], *, add: bool) -> Any:
    """A copy with what `path` holds changed. `add` makes the path if it is absent."""
    if not path:
        return change(value)
    if isinstance(value, list):
        index, _, rest = path.partition(".")
        if not index.isdecimal():
            # Text among records has no field, and must not be made a record.
            return [
                put(it, path, change, add=add) if isinstance(it, dict | list) else it
                for it in value
            ]
        return [
            put(child, rest, change, add=add) if str(n) == index else child
            for n, child in enumerate(value)
        ]
    record = value if isinstance(value, dict) else {}
    key, rest = _split(record, path)
    if not add and record.get(key) is None:
        return value
    return {**record, key: put(record.get(key), rest, change, add=add)}


def _split(record: Mapping[str, Any], path: str) -> tuple[str, str]:
    """The path's first key, which may itself hold dots, and the rest."""
    key = path
    while key not in record and "." in key:
        key = key.rpartition(".")[0]
    return key, path[len(key) + 1 :]


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def leaves(value: Any) -> list[Any]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [leaf for child in value for leaf in leaves(child)]
    return [value]


def map_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy with everything changed that is neither a record nor a list."""
    if isinstance(value, dict):
        return {key: map_leaves(child, change) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [map_leaves(child, change) for child in value]
    return change(value)


def named_leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each with the name of the nearest field that holds it."""
    if isinstance(value, Mapping):
        for key, child in value.items():
            yield from named_leaves(child, str(key))
    elif isinstance(value, list):
        for child in value:
            yield from named_leaves(child, name)
    else:
        yield name, value


def candidate_records(data: dict[str, Any]) -> list[dict[str, Any]]:
    """A reply and the records directly in it, since it may be an envelope."""
    return [data, *(it for it in data.values() if isinstance(it, dict))]


def pending_in(value: Any) -> list[Pending]:
    return [leaf for leaf in leaves(value) if isinstance(leaf, Pending)]


def parse_json(text: str | bytes) -> Any:
    """Keeps every digit. `NaN` and the infinities, which JSON lacks, stay text."""
    return json.loads(text, parse_float=read_decimal, parse_constant=str)


def to_json(value: Any) -> str:
    text = _ENCODER.encode(value) if _is_builtin(value) else _with_digits(value)
    # Half a surrogate pair is valid in JSON and not in UTF-8, so it stays an escape.
    return text.encode(errors="backslashreplace").decode()


def _is_builtin(value: Any) -> bool:
    """Whether it surely holds no Exact. marshal refuses subclasses, and walks in C."""
    try:
        marshal.dumps(value)
    except ValueError:
        return False
    return True


def _with_digits(value: Any) -> str:
    """The library's encoder cannot be told how to write a float."""
    if isinstance(value, dict):
        keys = (_ENCODER.encode(to_text(key)) for key in value)
        members = map("{}:{}".format, keys, map(_with_digits, value.values()))
        return f"{{{','.join(members)}}}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_with_digits, value))}]"
    exact = isinstance(value, Exact) or (
        isinstance(value, Decimal) and value.is_finite()
    )
    return str(value) if exact else _ENCODER.encode(value)


def with_decimals(value: Any, convert: Callable[[Exact], Any]) -> Any:
    """The value with each Exact converted, for code that knows only plain types."""
    if _is_builtin(value):
        return value
    return map_leaves(value, lambda it: convert(it) if isinstance(it, Exact) else it)


def to_text(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value)


def digest(*values: Any) -> str:
    plain = with_decimals(values, lambda n: [n.digits] if is_rounded(n) else float(n))
    return sha256(json.dumps(plain, sort_keys=True, default=str).encode()).hexdigest()


def compact(fields: Mapping[str, Any]) -> dict[str, Any] | None:
    """The fields that have a value, or None if none has."""
    given = ((key, value) for key, value in fields.items() if value is not None)
    return {key: None if value is NULL else value for key, value in given} or None


def count(value: Any) -> int:
    return len(value) if isinstance(value, list | dict | str) else 0


def join(*parts: Any) -> str | None:
    if None in parts:
        return None
    text = "".join(map(to_text, parts))
    return Pending(text) if pending_in(list(parts)) else text


def url_segment(url: Any, index: int) -> Any:
    """One segment of a URL's path. The last is -1."""
    if not isinstance(url, str) or isinstance(url, Pending):
        return url
    return at(list(map(unquote, url.partition("?")[0].split("/"))), str(index))


def ordinal(value: Any) -> Any:
    """A number for text that holds a number or a moment; anything else as it is."""
    if isinstance(value, str) and re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", value):
        return read_decimal(value)
    if (moment := _moment(value)) is None:
        return value
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def shift(moment: Any, seconds: float) -> Any:
    """A moment, as ISO 8601 text or epoch seconds, moved. A local one stays local."""
    if isinstance(moment, Pending):
        return moment
    if isinstance(moment, float):
        return read_decimal(str(decimal_of(moment) + decimal_of(seconds)))
    if isinstance(moment, int):
        return moment + seconds
    start = _moment(moment)
    if start is None:
        return None
    return (start + timedelta(seconds=seconds)).isoformat().replace("+00:00", "Z")


def _moment(value: Any) -> datetime | None:
    try:
        return datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
