"""Frees what an API said from its packaging: encodings, nesting and empty fields."""

import re
from functools import partial
from math import isfinite
from typing import Any

from ..values import at, listed, put
from ..words import snake
from .cut_marks import TOO_DEEP
from .fields import ENCODED_FIELDS, is_resource, name_field
from .qualifiers import qualifier
from .text import from_base64

_DEEPEST = 32
_NEVER = re.compile(r"0001-01-01T00:00:00(\.0+)?(Z|\+00:00)")
"""How typed languages write a time that is not set."""
_DATA_KEY = re.compile(r"[A-Z][A-Z\d]*_[A-Z\d_]+|.*/.*")
"""A variable or a label, which says something by being there."""


def clean(value: Any, depth: int = 0) -> Any:
    """Without empty fields, JSON:API's nesting, or base64 that a sibling declares."""
    if not isinstance(value, (dict, list)):
        is_infinite = isinstance(value, float) and not isfinite(value)
        return str(value) if is_infinite else value  # JSON has no such number.
    if depth > _DEEPEST:
        return TOO_DEEP
    if isinstance(value, list):
        return [clean(child, depth + 1) for child in value]
    if isinstance(value.get("attributes"), dict) and is_resource(value):
        value = _flat_resource(value)
    # An empty file has a content, which a reader must be able to tell from none.
    content = ENCODED_FIELDS if value.get("encoding") == "base64" else ()
    value = _decoded(value) if content else value
    cleaned = ((key, clean(child, depth + 1)) for key, child in value.items())
    return {
        key: child
        for key, child in cleaned
        if _has_value(child)
        or _is_mark(key, value[key])
        or (key in content and isinstance(child, str))
    }


def _is_mark(key: str, empty: Any) -> bool:
    """`deleted: {}` and `example.com/pinned: ""` are no fields that were left blank."""
    if isinstance(empty, dict):
        return qualifier(snake(key)) == "lapsed"
    return empty == "" and _DATA_KEY.fullmatch(key) is not None


def _has_value(value: Any) -> bool:
    if isinstance(value, str):
        return bool(value) and not _NEVER.fullmatch(value)
    return value not in (None, [], {})


def _flat_resource(resource: dict[str, Any]) -> dict[str, Any]:
    own = {
        k: v for k, v in resource.items() if k not in ("attributes", "relationships")
    }
    related = resource.get("relationships")
    links = related.items() if isinstance(related, dict) else ()
    others = {name: _related(at(link, "data")) for name, link in links}
    flat = {**others, **own, **resource["attributes"]}
    if flat.get("id") != resource.get("id", flat.get("id")):
        flat |= {"attributes.id": flat["id"], "id": resource["id"]}
    return flat


def _related(data: Any) -> Any:
    records = (it for it in listed(data) if isinstance(it, dict))
    found = [it if it.get("attributes") else it.get("id") for it in records]
    return found if isinstance(data, list) else next(iter(found), None)


def with_included(body: Any) -> Any:
    """With JSON:API's `included` resources moved to the places that refer to them."""
    if not (isinstance(body, dict) and isinstance(body.get("included"), list)):
        return body
    known = {_reference(it): it for it in body["included"] if isinstance(it, dict)}
    placed = set()

    def filled(value: Any, depth: int) -> Any:
        if isinstance(value, list) and depth:
            return [filled(it, depth) if isinstance(it, dict) else it for it in value]
        if not isinstance(value, dict):
            return value
        if depth < 2:
            value = known.get(_reference(value), value)
            if not depth and "relationships" in value:
                # Lists within lists of relations could multiply without bound.
                return {**value, "relationships": None}
            placed.add(id(value))
        if not isinstance(links := value.get("relationships"), dict):
            return value
        fill = partial(filled, depth=depth - 1)
        links = {key: put(it, "data", fill, add=False) for key, it in links.items()}
        return {**value, "relationships": links}

    moved = put(body, "data", partial(filled, depth=2), add=False)
    return moved | {"included": [it for it in body["included"] if id(it) not in placed]}


def _reference(resource: dict[str, Any]) -> str:
    return f"{resource.get('type')}/{resource.get('id')}"


def _decoded(record: dict[str, Any]) -> dict[str, Any]:
    texts = {k: from_base64(record[k]) for k in ENCODED_FIELDS if k in record}
    if all(texts[key] == record[key] for key in texts):
        return record
    return {**record, **texts, "encoding": None}


def simplified(value: Any) -> Any:
    """With rich text as plain text, and a name that `metadata` holds brought up."""
    if isinstance(value, list):
        spans = [it.get("plain_text") if isinstance(it, dict) else None for it in value]
        if spans and all(isinstance(span, str) for span in spans):
            return "".join(map(str, spans))
        return [simplified(child) for child in value]
    if not isinstance(value, dict):
        return value
    if value.get("type") == "doc" and isinstance(value.get("content"), list):
        return _prose(value).strip() or value
    about = value.get("metadata")
    if isinstance(about, dict) and "name" in about and not name_field(value):
        rest = {key: child for key, child in about.items() if key != "name"}
        value = {"name": about["name"], **value, "metadata": rest}
    return {key: simplified(child) for key, child in value.items()}


def _prose(node: Any) -> str:
    """Of a tree of nodes. A mention or a link has its words among its `attrs`."""
    if isinstance(children := at(node, "content"), list):
        return "".join(map(_prose, children)).rstrip("\n") + "\n"
    said = (at(node, path) for path in ("text", "attrs.text", "attrs.url"))
    return next((text for text in said if isinstance(text, str)), "\n")
