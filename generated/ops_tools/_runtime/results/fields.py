"""What a field is for: its kind, and its role in its record.

The rules see only a field's name and kind, so the compiler applies them to schemas and
the runtime to values that no schema mentions.
"""

import re
from collections.abc import Collection, Mapping
from enum import IntEnum
from functools import lru_cache
from typing import Any, Literal, cast

from ..words import snake, words
from .qualifiers import qualifier

Kind = Literal["flag", "plain", "moment", "link", "uuid", "mime", "entity", "part"]
"""Of a value, or of a list's values. An entity's name can stand for it."""


class Level(IntEnum):
    """Where a record stands. The value is the most fields that it shows there."""

    ITEM = 56
    ROW = 32
    INSIDE_ROW = 8


class Role(IntEnum):
    """What a field is for, the most useful first."""

    HANDLE = 0
    NAME = 1
    STATE = 2
    PERSON = 3
    """And labels: both say whose concern a record is."""
    TEXT = 4
    REFERENCE = 5
    MOMENT = 6
    COUNT = 7
    OTHER = 8
    PART = 9
    LINK = 10
    DETAIL = 11
    SETTING = 12
    NOISE = 13


def _ends(endings: str, start: str = "(^|_)") -> re.Pattern[str]:
    return re.compile(f"{start}({'|'.join(endings.split())})$")


ENCODED_FIELDS = ("content", "contents", "data", "body")
"""What a sibling `encoding` speaks of."""
PICTURES = words("avatar icon image logo photo picture")

_RESOURCE_KEYS = frozenset(words("id type attributes relationships links meta"))
ACCOUNT_NAMES = words("login username user_name")
_TITLES = words(
    "full_name title display_name name subject summary display_title filename file_name"
)
_NAMES = (*ACCOUNT_NAMES, *_TITLES, "handle", "email", "email_address", "slug")
IDS = frozenset(words("id uuid gid sid handle self href url"))
_HANDLES = words("id uuid gid sid number iid key ts pk")
OWN_LINK = _ends("html_url web_url web_link html_link permalink(_url)?", start="^")
OUTWARD = re.compile(r"homepage|website|download|target|details|redirect|receipt")
LINK = _ends("urls? uris? hrefs? links? permalink self homepage website")
_HASH = _ends("sha sha1 sha256 md5 hash digest checksum commit_id")
_MOMENT = _ends("at on date time timestamp created updated modified")
_BOOKKEEPING = re.compile(
    r"(created|updated|modified|changed|pushed)(?P<when>_at|_on|_time|_date)?$"
)
_ID_ENDING = re.compile(r"(?:[_-](?i:id|uuid)|(?<=[a-z])I[dD])(s?)$")
_DOCUMENT = _ends("contents? diff logs? patch")
_LONG_TEXT = _ends("body text hunk output readme html")
_TEXT = _ends("description message notes? comment overview bio details?")
_STATE = _ends(
    """state status(es)? phase conclusion result outcome priority severity level role
    errors? warnings? reason amount ^total price quantity balance ^(display_)?value
    ^type ^kind ^path"""
)
_PERSON = _ends("user author owner creator assignees? actor sender committer by")
_NOISE = re.compile(
    r"(^|_)(avatars?|gravatar|icons?|thumb(nail)?s?|etag|mime_?type|node_id)(_|$)"
    r"|^(links|self|href|typename)$|^odata_|managed_fields|last_applied"
    rf"|({'|'.join(PICTURES)})_(path|urls?|\d+)$"
)
_SETTING = re.compile(
    r"^(user_)?(has|can|allow|enable|use)_|(^|_)(permissions?|colou?r)$"
    r"|^(annotations|images)$"
)
_TEXT_KINDS = re.compile(
    r"(?P<link>https?://\S+$)|(?P<moment>\d{4}-\d\d-\d\d(T|$))"
    r"|(?P<mime>(application|audio|image|text|video)/[\w.+-]+(;.*)?$)"
    r"|(?P<uuid>(?i:[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})\Z)"
)


def is_uuid(value: Any) -> bool:
    return isinstance(value, str) and value_kind(value) == "uuid"


def is_long_text(name: str) -> bool:
    return is_document(name) or _LONG_TEXT.search(snake(name)) is not None


def is_document(name: str) -> bool:
    """Whether a text may be so long that it has to be searched."""
    return _DOCUMENT.search(snake(name)) is not None


@lru_cache(maxsize=8192)
def is_bookkeeping(name: str, kind: Kind) -> bool:
    """Whether a field is the time at which the record itself was made or changed.

    A bare `updated` that holds no date may count rows.
    """
    match = _BOOKKEEPING.search(snake(name))
    return match is not None and (kind == "moment" or match["when"] is not None)


@lru_cache(maxsize=8192)
def is_inward_link(name: str) -> bool:
    """Whether a field is a link with no claim to be one that a person would open."""
    name = snake(name)
    for_people = OWN_LINK.search(name) or OUTWARD.search(name)
    return bool(LINK.search(name)) and not for_people


def is_person(name: str) -> bool:
    return _PERSON.search(snake(name)) is not None


@lru_cache(maxsize=8192)
def without_id(name: str) -> str:
    """The key that shows what an id stands for: `owner_ids` gives `owners`."""
    return _ID_ENDING.sub(lambda ending: ending[1], name)


def is_resource(keys: Collection[str]) -> bool:
    """Whether a record is one of JSON:API's, which keeps its fields in `attributes`."""
    return "attributes" in keys and _RESOURCE_KEYS.issuperset(keys)


def name_field(keys: Collection[str]) -> str | None:
    """The field by which people know a record."""
    return _name_field(tuple(keys))


@lru_cache(maxsize=512)
def _name_field(keys: tuple[str, ...]) -> str | None:
    by_spelling = {snake(key): key for key in keys}
    return next((by_spelling[name] for name in _NAMES if name in by_spelling), None)


def is_blanked(columns: Mapping[str, list[Any]]) -> bool:
    """Whether these are accounts whose flags a server withholds by sending false."""
    flags = [cells for cells in columns.values() if isinstance(cells[0], bool)]
    is_account = any(snake(key) in ACCOUNT_NAMES for key in columns)
    return is_account and len(flags) > 2 and not any(map(any, flags))


def has_title(keys: Collection[str]) -> bool:
    """Whether a record can be told without its text. Who wrote it is not enough."""
    return any(snake(key) in _TITLES for key in keys)


def has_handle(keys: Collection[str]) -> bool:
    return any(snake(key) in (*_HANDLES, "sha") for key in keys)


def record_kind(keys: Collection[str]) -> Kind:
    return _record_kind(tuple(keys))


@lru_cache(maxsize=512)
def _record_kind(keys: tuple[str, ...]) -> Kind:
    if (name := name_field(keys)) is None:
        return "part"
    identified = "slug" in keys or not IDS.isdisjoint(map(snake, keys))
    rest = (key for key in keys if key != name)
    return "entity" if identified or all(map(_adds_nothing, rest)) else "part"


def _adds_nothing(name: str) -> bool:
    return role(name, "plain") in (Role.DETAIL, Role.NOISE) or is_inward_link(name)


def value_kind(value: Any) -> Kind:
    if isinstance(value, list):
        return value_kind(value[0]) if value else "plain"
    if isinstance(value, dict):
        return record_kind(value)
    if not isinstance(value, str):
        return "flag" if isinstance(value, bool) else "plain"
    match = _TEXT_KINDS.match(value)
    return cast(Kind, match.lastgroup) if match else "plain"


@lru_cache(maxsize=16384)
def role(name: str, kind: Kind) -> Role:
    if name in ("__deferred", "__metadata", "__v"):
        return Role.NOISE
    name = snake(name)
    if name in ("labels", "tags") and kind != "part":
        return Role.PERSON
    if kind == "entity":
        return Role.PERSON if is_person(name) else Role.REFERENCE
    if _NOISE.search(name) or (kind == "part" and LINK.search(name)):
        return Role.NOISE
    if qualifier(name) == "unit":
        return Role.STATE
    if _SETTING.search(name) and not qualifier(name):
        return Role.SETTING
    if kind == "part":
        if is_person(name):
            return Role.PERSON
        telling_part = _STATE.search(name) or name == "metadata"
        return Role.REFERENCE if telling_part else Role.PART
    if name == "object" or (kind == "mime" and "type" in name):
        return Role.NOISE
    if kind == "flag":
        return Role.OTHER
    if name in _HANDLES:
        return Role.HANDLE
    if name in ("ref", "sha"):
        return Role.REFERENCE
    if name in _NAMES or name.endswith("_name"):
        return Role.NAME
    if is_long_text(name) or _TEXT.search(name):
        return Role.TEXT
    if kind == "link" or LINK.search(name):
        return Role.LINK
    if kind == "uuid" or _HASH.search(name):
        return Role.DETAIL
    if _STATE.search(name):
        return Role.STATE
    if kind == "moment" or _MOMENT.search(name):
        return Role.MOMENT
    if is_person(name):
        return Role.PERSON
    return Role.COUNT if name.endswith("count") else Role.OTHER
