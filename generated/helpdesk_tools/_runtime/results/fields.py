"""Which fields support a reader's next decision.

The rules see only a field's name and kind, so the compiler applies them to schemas and
the runtime to values that no schema mentions.
"""

import re
from collections.abc import Collection, Mapping
from enum import IntEnum
from functools import lru_cache
from typing import Any, Literal, cast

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


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _ends(endings: str, start: str = "(^|_)") -> re.Pattern[str]:
    return re.compile(f"{start}({'|'.join(endings.split())})$")


ENCODED_FIELDS = ("content", "contents", "data", "body")
"""What a sibling `encoding` speaks of."""
PICTURES = words("avatar icon image logo photo picture")

_FEW_SETTINGS = 4
_RESOURCE_KEYS = frozenset(words("id type attributes relationships links meta"))
_ACCOUNT_NAMES = words("login username user_name")
_TITLES = words(
    "full_name title display_name name subject summary display_title filename file_name"
)
_NAMES = (*_ACCOUNT_NAMES, *_TITLES, "handle", "email", "email_address", "slug")
_IDS = frozenset(words("id uuid gid sid handle self href url"))
_HANDLES = words("id uuid gid sid number iid key ts pk")
_OWN_LINK = _ends("html_url web_url web_link html_link permalink(_url)?", start="^")
_OUTWARD = re.compile(r"homepage|website|download|target|details|redirect|receipt")
_LINK = _ends("urls? uris? hrefs? links? permalink self homepage website")
_HASH = _ends("sha sha1 sha256 md5 hash digest checksum commit_id")
_MOMENT = _ends("at on date time timestamp created updated modified")
_BOOKKEEPING = re.compile(
    r"(created|updated|modified|changed|pushed)(?P<when>_at|_on|_time|_date)?$"
)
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


@lru_cache(maxsize=8192)
def spelled(name: str) -> str:
    """In snake case, which the rules are written in."""
    parted = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name)
    return re.sub(r"[\W_]+", "_", parted).strip("_").lower()


def is_uuid(value: Any) -> bool:
    return isinstance(value, str) and value_kind(value) == "uuid"


def is_long_text(name: str) -> bool:
    return is_document(name) or _LONG_TEXT.search(spelled(name)) is not None


def is_document(name: str) -> bool:
    """Whether a text may be so long that it has to be searched."""
    return _DOCUMENT.search(spelled(name)) is not None


@lru_cache(maxsize=8192)
def is_bookkeeping(name: str, kind: Kind) -> bool:
    """Whether a field is the time at which the record itself was made or changed.

    A bare `updated` that holds no date may count rows.
    """
    match = _BOOKKEEPING.search(spelled(name))
    return match is not None and (kind == "moment" or match["when"] is not None)


@lru_cache(maxsize=8192)
def is_inward_link(name: str) -> bool:
    """Whether a field is a link with no claim to be one that a person would open."""
    name = spelled(name)
    for_people = _OWN_LINK.search(name) or _OUTWARD.search(name)
    return bool(_LINK.search(name)) and not for_people


def is_person(name: str) -> bool:
    return _PERSON.search(spelled(name)) is not None


@lru_cache(maxsize=8192)
def without_id(name: str) -> str:
    """The key that shows what an id stands for: `owner_ids` gives `owners`."""
    return re.sub(r"(?:[_-](?i:id|uuid)|(?<=[a-z])I[dD])(s?)$", r"\1", name)


def is_resource(keys: Collection[str]) -> bool:
    """Whether a record is one of JSON:API's, which keeps its fields in `attributes`."""
    return "attributes" in keys and _RESOURCE_KEYS.issuperset(keys)


def name_field(keys: Collection[str]) -> str | None:
    """The field by which people know a record."""
    return _name_field(tuple(keys))


@lru_cache(maxsize=512)
def _name_field(keys: tuple[str, ...]) -> str | None:
    by_spelling = {spelled(key): key for key in keys}
    return next((by_spelling[name] for name in _NAMES if name in by_spelling), None)


def is_blanked(columns: Mapping[str, list[Any]]) -> bool:
    """Whether these are accounts whose flags a server withholds by sending false."""
    flags = [cells for cells in columns.values() if isinstance(cells[0], bool)]
    is_account = any(spelled(key) in _ACCOUNT_NAMES for key in columns)
    return is_account and len(flags) > 2 and not any(map(any, flags))


def has_title(keys: Collection[str]) -> bool:
    """Whether a record can be told without its text. Who wrote it is not enough."""
    return any(spelled(key) in _TITLES for key in keys)


def has_handle(keys: Collection[str]) -> bool:
    return any(spelled(key) in (*_HANDLES, "sha") for key in keys)


def record_kind(keys: Collection[str]) -> Kind:
    return _record_kind(tuple(keys))


@lru_cache(maxsize=512)
def _record_kind(keys: tuple[str, ...]) -> Kind:
    if (name := name_field(keys)) is None:
        return "part"
    identified = "slug" in keys or not _IDS.isdisjoint(map(spelled, keys))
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
    name = spelled(name)
    if name in ("labels", "tags") and kind != "part":
        return Role.PERSON
    if kind == "entity":
        return Role.PERSON if is_person(name) else Role.REFERENCE
    if _NOISE.search(name) or (kind == "part" and _LINK.search(name)):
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
    if kind == "link" or _LINK.search(name):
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


def choose(kinds: Mapping[str, Kind], level: Level) -> tuple[str, ...]:
    """The fields that a record shows at this level, the most useful first."""
    return _choose(tuple(kinds.items()), level)


@lru_cache(maxsize=512)
def _choose(fields: tuple[tuple[str, Kind], ...], level: Level) -> tuple[str, ...]:
    kinds = dict(fields)
    roles = {name: role(name, kind) for name, kind in fields}
    links = [n for n in kinds if roles[n] is Role.LINK and _LINK.search(spelled(n))]
    unwanted = set(links) - _worth_opening(links)
    if level is Level.INSIDE_ROW:
        unwanted.update(name for name in kinds if is_bookkeeping(name, kinds[name]))
    limit = _first_left_out(level, roles.values())
    wanted = {name for name in kinds if roles[name] < limit}
    settings = [name for name in kinds if roles[name] is Role.SETTING]
    if level is Level.ROW and len(settings) <= _FEW_SETTINGS:
        # So few are facts about the thing, such as a shirt's colour.
        wanted.update(name for name in settings if kinds[name] in ("flag", "plain"))
    # A conditional write sends an item's version back.
    wanted.update(
        n for n in kinds if level is Level.ITEM and spelled(n).endswith("etag")
    )
    qualifiers = {name for name in kinds if qualifier(spelled(name))}
    wanted = (wanted | qualifiers) - unwanted
    shown = [n for n in kinds if n in wanted and not _has_twin(n, kinds)]
    if level is not Level.ITEM and not shown:
        return _choose(fields, Level.ITEM)
    known_by = name_field(shown)

    def rank(name: str) -> tuple[int, str]:
        # Each word narrows a name: `message` is more basic than `merge_commit_message`.
        narrowing = -1 if name == known_by else 3 * spelled(name).count("_")
        return 2 * roles[name] + narrowing, name

    # However wide a record is, it keeps its link and what gives the rest its meaning.
    sure = qualifiers.union(links)
    kept = sorted(shown, key=lambda name: (name not in sure, rank(name)))[:level]
    return tuple(sorted(kept, key=rank))


def _first_left_out(level: Level, roles: Collection[Role]) -> Role:
    if level is Level.ITEM:
        return Role.NOISE
    if Role.NAME not in roles and Role.TEXT not in roles:
        return Role.SETTING  # A record with no words is what it nests or points to.
    return Role.LINK if level is Level.ROW else Role.PART


def _has_twin(name: str, kinds: Mapping[str, Kind]) -> bool:
    """Whether another field says it better: `assignees`, `body`, `owner`."""
    if kinds[name] == "entity":
        return kinds.get(f"{name}s") == "entity"
    if (plain := re.sub(r"^html_(?!url)|_(html|text)$", "", name)) != name:
        return plain in kinds and role(plain, kinds[plain]) is Role.TEXT
    return without_id(name) != name and kinds.get(without_id(name)) == "entity"


def _worth_opening(links: list[str]) -> set[str]:
    """A record's page and its links to elsewhere, and not the API's links to itself."""
    own = {name for name in links if _OWN_LINK.search(spelled(name))}
    if not own and len(links) <= 4:
        return set(links)
    outward = {name for name in links if _OUTWARD.search(spelled(name))}
    return (own or {min(links, key=lambda name: (len(name), name))}) | outward


def is_wrapper(kinds: Mapping[str, Kind]) -> bool:
    """Whether a record says so little itself that what it nests is the answer."""
    roles = [role(name, kinds[name]) for name in kinds if spelled(name) != "type"]
    said = [it for it in roles if Role.HANDLE < it < Role.LINK]
    return len(said) <= 4 and {Role.NAME, Role.STATE, Role.TEXT}.isdisjoint(said)


def says_more(name: str, kinds: Mapping[str, Kind]) -> bool:
    """Whether a nested entity has facts of its own, as the lines of an order do."""
    if role(name, "entity") is Role.PERSON or not set(_ACCOUNT_NAMES).isdisjoint(kinds):
        return False
    facts = (Role.TEXT, Role.MOMENT, Role.COUNT, Role.OTHER, Role.PART)
    is_link = bool(_LINK.search(spelled(name)))
    return is_link or any(role(key, kinds[key]) in facts for key in kinds)


def stand_ins(kinds: Mapping[str, Kind], outermost: bool) -> list[str]:
    """What a record with no plain handle may be reached by: a UUID or an address."""
    if has_handle(kinds):
        return []
    ids = (name for name in kinds if kinds[name] == "uuid" and without_id(name) != name)
    return [*ids, *(addresses(kinds) if outermost else ())]


def addresses(kinds: Mapping[str, Kind]) -> list[str]:
    """Its `url` or its `hash`, unless another link is the record's page."""
    names = {name: spelled(name) for name in kinds}
    if any(map(_OWN_LINK.search, names.values())):
        return []
    return [name for name in names if names[name] in ("hash", "link", "url")]


def telling(kinds: Mapping[str, Kind], listed: bool) -> list[str]:
    """What a nested entity shows: its name, and in a list how each one stands."""
    states = [
        name for name in kinds if listed and role(name, kinds[name]) is Role.STATE
    ]
    name = name_field(kinds) or ""
    known_by_slug = "slug" in kinds and name != "slug" and _IDS.isdisjoint(kinds)
    return [name, *(["slug"] if known_by_slug else []), *sorted({*states} - {"type"})]
