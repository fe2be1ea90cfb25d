"""Frees what an API said from its packaging: envelopes, encodings and empty fields."""

import re
from collections.abc import Sequence
from functools import partial
from math import isfinite
from typing import Any

from ..lists.names import PAGING_WORDS, ROWS, STATUS_FIELDS
from ..marks import TOO_DEEP
from ..values import at, listed, put
from .concise import below
from .fields import (
    ENCODED_FIELDS,
    Role,
    has_handle,
    is_inward_link,
    is_person,
    is_resource,
    is_uuid,
    name_field,
    role,
    spelled,
    value_kind,
    words,
)
from .qualifiers import qualifier
from .text import from_base64

_DEEPEST = 32
_API_ROOT = re.compile(r"(https?://(api\.[^/]+|[^/]+/(api|rest|v\d+))|/[^/]+)/")
_ADDRESS = re.compile(r"https?://[^\s?#]{1,256}/(([\w-]+)/(?=[\w-]*\d)([\w-]+))/?")
_OWN_ADDRESS = words("_links.self.href links.self self resource_uri @id")
_NEVER = re.compile(r"0001-01-01T00:00:00(\.0+)?(Z|\+00:00)")
"""How typed languages write a time that is not set."""
_DATA_KEY = re.compile(r"[A-Z][A-Z\d]*_[A-Z\d_]+|.*/.*")
"""A variable or a label, which says something by being there."""
_PAGING_IF_NUMBER = words(
    "current docs elements entries from hits items record records results to"
)
_ABOUT_ROWS = words("meta metadata response_metadata")
_MOST_FACTS = 3
_LEADS_ON = re.compile("links|next|pag(e|in)|prev|more|cursor|^(meta|ok)$|total_count")
_BESIDE_ROWS = words("errors included link links warnings")
_SAYS_NOTHING = [
    *(("code", 0), ("code", 200), ("msg", "ok"), ("ok", True), ("success", True)),
    *(("incomplete_results", False), ("timed_out", False)),
]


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
        return qualifier(spelled(key)) == "lapsed"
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


def unwrap(data: Any, within: Sequence[str]) -> tuple[Any, dict[str, Any]]:
    """An item, and the rest of its envelope."""
    if not isinstance(data, dict) or "id" in data:
        return data, {}
    own = [key for key in data if key not in STATUS_FIELDS]
    if len(own) == 1 and (own[0] in ("d", "data", "result") or "ok" in data):
        within = (*within, *own)
    for key in within:
        if isinstance(data.get(key), dict) and data[key]:
            return data[key], {k: v for k, v in data.items() if k != key}
    return data, {}


def envelope_fields(data: Any, depth: int = 3) -> dict[str, Any]:
    """By dotted path, whatever stands in a reply outside its lists."""
    found: dict[str, Any] = {}
    for key, value in data.items() if depth and isinstance(data, dict) else ():
        inner = envelope_fields(value, depth - 1)
        found |= {f"{key}.{path}": it for path, it in inner.items()} or {key: value}
    return found


def find_rows(data: Any, paged: bool) -> str:
    """The path to the rows in a reply that no schema describes; empty if none."""
    lists = [
        path
        for path, value in envelope_fields(data).items()
        if isinstance(value, list)
        and all(isinstance(row, dict) for row in value)
        and path not in _BESIDE_ROWS
        and not path.startswith("aggregations.")
    ]
    lists = [path for path in lists if at(data, path)] or lists
    if len(lists) != 1:
        return ""
    rest = without_rows(data, at(data, lists[0]))
    if "id" in rest or name_field(rest):
        return ""
    is_usual = spelled(lists[0].rpartition(".")[2]).removeprefix("hydra_") in ROWS
    if paged or is_usual or lists[0].startswith("_embedded."):
        return lists[0] if len(without_paging(rest)) <= _MOST_FACTS else ""
    # The `limit` and `count` of a quota with its history are no paging.
    return lists[0] if all(map(_LEADS_ON.search, map(spelled, rest))) else ""


def without_rows(data: Any, rows: list[Any]) -> dict[str, Any]:
    """What stands beside the rows, at each level on the way to them."""
    beside: dict[str, Any] = {}
    for key, it in data.items() if isinstance(data, dict) else ():
        if any(held is rows for held in envelope_fields(it).values()):
            inner = without_rows(it, rows)
            beside |= {f"{key}.{k}" if k in data else k: inner[k] for k in inner}
        elif it is not rows:
            beside[key] = it
    return beside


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
        if key in always or not is_api_link(key, child, url)
    }
    return kept or value


def with_linked_ids(record: Any, url: str) -> Any:
    """With the ids that a record gives only as links: its own, and other records'."""
    if not isinstance(record, dict):
        return record
    links = {key: it for key, it in record.items() if not is_inward_link(key)}
    own, bases = None, [url]
    if not has_handle(record):
        own = next(filter(None, (at(record, path) for path in _OWN_ADDRESS)), None)
        # Behind a proxy, links name another host. A mere `url` may be another site's.
        bases += [own] if isinstance(own, str) else []
        own = own or record.get("href") or record.get("url")
        if isinstance(related := record.get("_links"), dict):
            links = {key: at(it, "href") for key, it in related.items()} | links
    found = {
        key: match[1]
        for key, link in links.items()
        if link != own and (match := _address(link, bases)) and not _is_for_people(key)
    }
    if match := _address(own, bases):
        found["id"] = match[3]
    return {**record, **found}


def _is_for_people(key: str) -> bool:
    return role(key, "plain") is not Role.OTHER and not is_person(key)


def _address(link: Any, bases: list[str]) -> re.Match[str] | None:
    """Of a record in the API that one of these URLs belongs to."""
    if not (isinstance(link, str) and (match := _ADDRESS.fullmatch(link))):
        return None
    is_own = any(base.startswith(link[: match.start(1)]) for base in bases)
    return match if is_own else None


def is_api_link(key: str, link: Any, url: str) -> bool:
    if not (isinstance(link, str) and is_inward_link(key)):
        return False
    root = _API_ROOT.match(link)
    # Behind a proxy, the API's links to its own records name another host.
    own = root and (root[0] in url or is_uuid(link.rpartition("/")[2]))
    return link.endswith("}") or bool(own)


def without_paging(envelope: dict[str, Any]) -> dict[str, Any]:
    kept = {
        key: without_paging(it) if key in _ABOUT_ROWS and isinstance(it, dict) else it
        for key, it in envelope.items()
        if not (_is_paging(spelled(key), it) or (key, it) in _SAYS_NOTHING)
        and role(key, value_kind(it)) is not Role.NOISE
    }
    return {key: value for key, value in kept.items() if value != {}}


def _is_paging(name: str, value: Any) -> bool:
    """`total_due` is a fact, and so is a `start` that is a date."""
    if name in _PAGING_IF_NUMBER:
        return isinstance(value, int)
    is_fact = name in ("id", "info", "result") or value_kind(value) == "moment"
    return not is_fact and (
        name == "max_score" or PAGING_WORDS.issuperset(name.split("_"))
    )
