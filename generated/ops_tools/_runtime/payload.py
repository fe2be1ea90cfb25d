"""Frees what an API said from its packaging: envelopes, encodings and empty fields."""

import re
from collections.abc import Sequence
from math import isfinite
from typing import Any

from .concise import below
from .fields import (
    ENCODED_FIELDS,
    Role,
    is_inward_link,
    is_resource,
    is_uuid,
    name_field,
    role,
    spelled,
    value_kind,
    words,
)
from .text import from_base64
from .values import at

_DEEPEST = 32
_API_ROOT = re.compile(r"(https?://(api\.[^/]+|[^/]+/(api|rest|v\d+))|/[^/]+)/")
_NEVER = re.compile(r"(0001-01-01|1970-01-01)T00:00:00(\.0+)?(Z|\+00:00)")
_ENVELOPE = re.compile(
    r"(^|_)(cursor|pages?|paging|pagination|offset|limit|next|prev|previous|total|more)"
    r"(_|$)|^(count|meta|response_metadata|url|kind|start_at|max_results|request_id)$"
    r"|^(is_last|expand|continue)$"
)
_ENVELOPE_KEYS = frozenset(
    words("ok success status meta response_metadata links included errors messages")
)
_SAYS_NOTHING = [("success", True), ("incomplete_results", False)]


def clean(value: Any, depth: int = 0) -> Any:
    """Without empty fields, JSON:API's nesting, or base64 that a sibling declares."""
    if isinstance(value, float) and not isfinite(value):
        return str(value)  # JSON has no such number.
    if not isinstance(value, dict | list):
        return value
    if depth > _DEEPEST:
        return "[nested too deeply to show]"
    if isinstance(value, list):
        return [clean(child, depth + 1) for child in value]
    if isinstance(value.get("attributes"), dict) and is_resource(value):
        value = _flat_resource(value)
    if value.get("encoding") == "base64":
        value = _decoded(value)
    cleaned = ((key, clean(child, depth + 1)) for key, child in value.items())
    return {key: child for key, child in cleaned if _has_value(child)}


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
    ids = {name: at(link, "data.id") for name, link in links}
    return {**ids, **own, **resource["attributes"], "id": resource.get("id")}


def _decoded(record: dict[str, Any]) -> dict[str, Any]:
    texts = {k: from_base64(record[k]) for k in ENCODED_FIELDS if k in record}
    if all(texts[key] == record[key] for key in texts):
        return record
    return {**record, **texts, "encoding": None}


def unwrap(data: Any, within: Sequence[str]) -> tuple[Any, dict[str, Any]]:
    """An item, and the rest of its envelope."""
    if not isinstance(data, dict) or "id" in data:
        return data, {}
    own = [key for key in data if key not in _ENVELOPE_KEYS]
    if len(own) == 1 and (own[0] in ("data", "result") or "ok" in data):
        within = (*within, *own)
    for key in within:
        if isinstance(data.get(key), dict) and data[key]:
            return data[key], {k: v for k, v in data.items() if k != key}
    return data, {}


def without_rows(data: Any, rows: list[Any], depth: int = 3) -> dict[str, Any]:
    return {
        key: without_rows(it, rows, depth - 1) if depth and isinstance(it, dict) else it
        for key, it in (data.items() if isinstance(data, dict) else ())
        if it is not rows
    }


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


def without_api_links(value: Any, url: str, always: Sequence[str] = ()) -> Any:
    """Less URL templates and links into the API at `url`, which a model cannot follow."""
    if isinstance(value, list):
        return [without_api_links(child, url, always) for child in value]
    if not isinstance(value, dict):
        return value
    kept = {
        key: without_api_links(child, url, below(always, key))
        for key, child in value.items()
        if key in always or not _is_api_link(key, child, url)
    }
    return kept or value


def _is_api_link(key: str, link: Any, url: str) -> bool:
    if not (isinstance(link, str) and is_inward_link(key)):
        return False
    root = _API_ROOT.match(link)
    # Behind a proxy, the API's links to its own records name another host.
    own = root and (root[0] in url or is_uuid(link.rpartition("/")[2]))
    return link.endswith("}") or bool(own)


def without_paging(envelope: dict[str, Any]) -> dict[str, Any]:
    kept = {
        key: without_paging(value) if isinstance(value, dict) else value
        for key, value in envelope.items()
        if not (_ENVELOPE.search(spelled(key)) or (key, value) in _SAYS_NOTHING)
        and role(key, value_kind(value)) is not Role.NOISE
    }
    return {key: value for key, value in kept.items() if value != {}}
