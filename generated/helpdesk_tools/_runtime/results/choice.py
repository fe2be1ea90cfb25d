"""Which of a record's fields support a reader's next decision, by their roles."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache

from ..words import snake
from .fields import (
    ACCOUNT_NAMES,
    IDS,
    LINK,
    OUTWARD,
    OWN_LINK,
    Kind,
    Level,
    Role,
    has_handle,
    is_bookkeeping,
    name_field,
    role,
    without_id,
)
from .qualifiers import explains, is_fault, qualifier

_FEW_SETTINGS = 4
_RENDERING = re.compile(r"^html_(?!url)|_(html|text)$")
_ACCOUNTS = ("message", "msg", "detail", "details")


def choose(kinds: Mapping[str, Kind], level: Level) -> tuple[str, ...]:
    """The fields that a record shows at this level, the most useful first."""
    return _choose(tuple(kinds.items()), level)


@lru_cache(maxsize=512)
def _choose(fields: tuple[tuple[str, Kind], ...], level: Level) -> tuple[str, ...]:
    kinds = dict(fields)
    roles = {name: role(name, kind) for name, kind in fields}
    links = [n for n in kinds if roles[n] is Role.LINK and LINK.search(snake(n))]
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
    if level is Level.ITEM:
        wanted.update(name for name in kinds if snake(name).endswith("etag"))
    qualifiers = {name for name, kind in fields if _gives_meaning(name, kind)}
    wanted = (wanted | qualifiers) - unwanted
    shown = [n for n in kinds if n in wanted and not _has_twin(n, kinds)]
    if level is not Level.ITEM and not shown:
        return _choose(fields, Level.ITEM)
    known_by = name_field(shown)

    def rank(name: str) -> tuple[int, str]:
        # Each word narrows a name: `message` is more basic than `merge_commit_message`.
        narrowing = -1 if name == known_by else 3 * snake(name).count("_")
        return 2 * roles[name] + narrowing, name

    # However wide a record is, it keeps its link and what gives the rest its meaning.
    sure = qualifiers.union(links)
    kept = sorted(shown, key=lambda name: (name not in sure, rank(name)))[:level]
    return tuple(sorted(kept, key=rank))


@lru_cache(maxsize=8192)
def _gives_meaning(name: str, kind: Kind) -> bool:
    return bool(qualifier(snake(name))) or (explains(snake(name)) and kind != "flag")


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
    if (plain := _RENDERING.sub("", name)) != name:
        return plain in kinds and role(plain, kinds[plain]) is Role.TEXT
    return without_id(name) != name and kinds.get(without_id(name)) == "entity"


def _worth_opening(links: list[str]) -> set[str]:
    """A record's page and its links to elsewhere, and not the API's links to itself."""
    own = {name for name in links if OWN_LINK.search(snake(name))}
    if not own and len(links) <= 4:
        return set(links)
    outward = {name for name in links if OUTWARD.search(snake(name))}
    return (own or {min(links, key=lambda name: (len(name), name))}) | outward


def is_wrapper(kinds: Mapping[str, Kind]) -> bool:
    """Whether a record says so little itself that what it nests is the answer."""
    roles = [role(name, kinds[name]) for name in kinds if snake(name) != "type"]
    said = [it for it in roles if Role.HANDLE < it < Role.LINK]
    return len(said) <= 4 and {Role.NAME, Role.STATE, Role.TEXT}.isdisjoint(said)


def says_more(name: str, kinds: Mapping[str, Kind]) -> bool:
    """Whether a nested entity has facts of its own, as the lines of an order do."""
    if role(name, "entity") is Role.PERSON or not set(ACCOUNT_NAMES).isdisjoint(kinds):
        return False
    facts = (Role.TEXT, Role.MOMENT, Role.COUNT, Role.OTHER, Role.PART)
    is_link = bool(LINK.search(snake(name)))
    return is_link or any(role(key, kinds[key]) in facts for key in kinds)


def stand_ins(kinds: Mapping[str, Kind], outermost: bool) -> list[str]:
    """What a record with no plain handle may be reached by: a UUID or an address."""
    if has_handle(kinds):
        return []
    ids = (name for name in kinds if kinds[name] == "uuid" and without_id(name) != name)
    return [*ids, *(addresses(kinds) if outermost else ())]


def addresses(kinds: Mapping[str, Kind]) -> list[str]:
    """Its `url` or its `hash`, unless another link is the record's page."""
    names = {name: snake(name) for name in kinds}
    if any(map(OWN_LINK.search, names.values())):
        return []
    return [name for name in names if names[name] in ("hash", "link", "url")]


def telling(key: str, kinds: Mapping[str, Kind], listed: bool) -> list[str]:
    """What a nested entity shows: its name, what went wrong, and in a list its state."""
    states = [
        name for name in kinds if listed and role(name, kinds[name]) is Role.STATE
    ]
    # The `message` of a state or an error is the reason, and that of a commit is not.
    is_state = role(key, "plain") is Role.STATE or explains(snake(key))
    states += (
        name
        for name in kinds
        if kinds[name] not in ("flag", "part")
        and (explains(snake(name)) or (is_state and snake(name) in _ACCOUNTS))
    )
    states += (
        name for name in kinds if kinds[name] == "part" and is_fault(snake(name))
    )
    name = name_field(kinds) or ""
    known_by_slug = "slug" in kinds and name != "slug" and IDS.isdisjoint(kinds)
    return [name, *(["slug"] if known_by_slug else []), *sorted({*states} - {"type"})]
