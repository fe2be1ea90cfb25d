"""OpenAPI's styles: how a value is spelled in a path, a query, a header or a form."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from ..endpoint import Style
from ..values import listed, to_json, to_text

SIMPLE, FORM, BRACKETS = Style("simple", False), Style("form"), Style("deepObject")
_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
Pairs = Iterator[tuple[str, str]]


def is_json(media_type: str | None) -> bool:
    return re.search(r"[/+]json\s*(;|$)", media_type or "", re.IGNORECASE) is not None


def joined(value: Any, style: Style, delimiter: str, safe: str | None) -> str:
    """`safe` is what needs no percent-encoding. None is everything."""
    if _takes_json(style, value):
        return _escaped(to_json(value), safe)
    if isinstance(value, dict):
        glue = "=" if style.explode else delimiter
        members = ((_escaped(k, safe), _escaped(v, safe)) for k, v in value.items())
        return delimiter.join(map(glue.join, members))
    return delimiter.join(_escaped(item, safe) for item in listed(value))


def pairs(name: str, value: Any, style: Style, safe: str | None) -> Pairs:
    """Keys as they are, and values escaped."""
    if _takes_json(style, value):
        yield name, _escaped(to_json(value), safe)
    elif style.style == "deepObject":
        yield from ((k, _escaped(v, safe)) for k, v in _brackets(name, value))
    elif not style.explode:
        delimiter = _DELIMITERS.get(style.style)
        glue = _escaped(delimiter, safe) if delimiter else ","
        yield name, joined(value, style, glue, safe)
    elif isinstance(value, dict):
        for key, child in value.items():
            nested = BRACKETS if isinstance(child, dict) else style
            yield from pairs(key, child, nested, safe)
    else:
        yield from ((name, _escaped(item, safe)) for item in listed(value))


def _takes_json(style: Style, value: Any) -> bool:
    # Where a part is declared as a string of JSON, the caller has written the JSON.
    written = isinstance(value, str) and value.lstrip().startswith(("{", "["))
    return style.style == "json" or (is_json(style.media_type) and not written)


def _escaped(value: Any, safe: str | None) -> str:
    text = "" if value is None else to_text(value)
    return text if safe is None else quote(text, safe)


def _brackets(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if value in ([], {}):
        yield name, ""
    elif isinstance(value, dict):
        for key, child in value.items():
            yield from _brackets(f"{name}[{key}]", child)
    elif isinstance(value, list):
        for index, child in enumerate(value):
            place = index if isinstance(child, dict | list) else ""
            yield from _brackets(f"{name}[{place}]", child)
    else:
        yield name, value
