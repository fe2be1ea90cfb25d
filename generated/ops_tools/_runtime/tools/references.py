"""A thing that is given as results refer to it: `{"id": 7, "url": ...}`."""

from typing import Any

from ..words import snake
from .coercion import parsed

_LOCATING = {"href", "kind", "link", "self", "type", "uri", "url"}


def locates(field: str) -> bool:
    """Whether a field beside an id only helps to say which thing is meant."""
    return snake(field).rpartition("_")[2] in _LOCATING


def referred(value: Any) -> dict[str, Any]:
    """Empty for any other value. The thing's own data, such as its name, is left out."""
    is_text = isinstance(value, str) and value.lstrip().startswith("{")
    record = next(iter(parsed(value)), None) if is_text else value
    if not (isinstance(record, dict) and type(record.get("id")) in (str, int)):
        return {}
    beside = {k: it for k, it in record.items() if locates(k) and isinstance(it, str)}
    return {"id": record["id"], **beside}
