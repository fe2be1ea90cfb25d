"""A record's links into the API: a model cannot follow them, but needs their ids."""

import re
from collections.abc import Sequence
from typing import Any

from ..values import at
from ..words import words
from .concise import below
from .fields import Role, has_handle, is_inward_link, is_person, is_uuid, role

_API_ROOT = re.compile(r"(https?://(api\.[^/]+|[^/]+/(api|rest|v\d+))|/[^/]+)/")
_ADDRESS = re.compile(r"https?://[^\s?#]{1,256}/(([\w-]+)/(?=[\w-]*\d)([\w-]+))/?")
_OWN_ADDRESS = words("_links.self.href links.self self resource_uri @id")
_NAVIGATION = words("""alternate canonical collection data describedby first items last next
    parent prev previous root self up""")
"""Registered relations that only lead around the API."""


def without_navigation(record: Any, url: str) -> Any:
    """Less the members of its `links` that lead a client around the API at `url`."""
    if not (isinstance(record, dict) and isinstance(record.get("links"), list)):
        return record
    origin = "/".join(url.split("/")[:3])

    def navigates(link: Any) -> bool:
        href, relation = str(at(link, "href")), str(at(link, "rel"))
        is_own = re.match(rf"{re.escape(origin)}([/?]|$)|/(?!/)", href)
        # A standard's own relations are URLs.
        return bool(is_own) and (relation in _NAVIGATION or "://" in relation)

    others = {key: it for key, it in record.items() if key != "links"}
    kept = [link for link in record["links"] if not navigates(link)]
    return {**record, "links": kept} if kept else others or record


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
