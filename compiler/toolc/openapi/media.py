"""Media types: what kind each is, and which of several a tool should use."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, get_args

Kind = Literal["json", "form", "multipart", "text", "binary"]
"""In order of preference."""

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
BINARY = "application/octet-stream"
_SENDABLE = re.compile(r"[\w.+-]+/[\w.+-]+( *;[ -~]*)?", re.ASCII)
_TEXT_ENDINGS = ("xml", "yaml", "jsonl", "ndjson", "json-seq", "graphql", "sql")


def essence(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


def is_sendable(media_type: str) -> bool:
    """Whether it can stand in a Content-Type header, as a range such as `*/*` cannot."""
    return _SENDABLE.fullmatch(media_type) is not None


@lru_cache(maxsize=256)
def kind(media_type: str) -> Kind:
    name = essence(media_type)
    if name.endswith(("/json", "+json")):
        return "json"
    if name == FORM:
        return "form"
    if name.startswith("multipart/"):
        return "multipart"
    if name.startswith("text/") or name.endswith(_TEXT_ENDINGS):
        return "text"
    return "binary"


def by_preference(media_types: Iterable[str]) -> list[str]:
    return sorted(media_types, key=_rank)


@lru_cache(maxsize=256)
def _rank(media_type: str) -> tuple[int, bool, bool, bool, bool, str]:
    name = essence(media_type)
    # A merge patch names its fields, where a JSON Patch is a list of instructions.
    # A strategic one also keeps the members of a list that it does not name.
    return (
        get_args(Kind).index(kind(media_type)),
        name not in (JSON, MULTIPART, "text/plain", BINARY),
        "*" in name,
        "merge-patch" not in name,
        "strategic" not in name,
        media_type,
    )
