"""Names for the API, its tools and their modules."""

import keyword
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, dropwhile, takewhile
from typing import Literal, NamedTuple

from toolc.design.names.phrases import LINKS, Phrase, named, phrase
from toolc.design.names.routes import FILLER, Words, one, said
from toolc.facts.model import Api, Operation
from toolc.facts.paths import in_full, route
from toolc.facts.resources import noun, spelled
from toolc.facts.tree import Outline
from toolc.facts.verbs import VERBS
from toolc.frozen import replace
from toolc.openapi.model import per_operation
from toolc.runtime.mcp.limits import NAME_CHARACTERS
from toolc.words import fingerprint, is_plural, singular, split, word_set

_LONGEST_GIVEN = 64
"""What providers allow, and so what a user may choose."""
_ROOM_FOR_THE_SERVER = 8
_LONGEST_PREFIX = 20
_LONGEST_MODULE = 40
_LONGEST_CIRCUMSTANCE = 3
_MOST_OWNERS = 12
_TITLE_FILLER = word_set(
    """a an and api apis client cloud collection doc docs documentation endpoints for http
    json management namespace oas odata of official open openapi platform public reference
    rest restful service services spec specification swagger the version web"""
)
_UNTELLING = VERBS | LINKS | FILLER
_PLACING = word_set("as at by for from in into of on to with")
_DEVICE_FILES = word_set("aux con nul prn")


class _Detail(NamedTuple):
    """Something true of an operation, which may set its name apart."""

    part: Literal["verb", "owner", "tail"]
    words: Words


def api_name(title: str) -> str:
    """A short identifier: `GitHub v3 REST API` gives `github`."""
    plain = re.sub(
        r"\(.*?\)|\b[vV]?\d+(\.\d+)+\b|\b[vV]\d\w*|['\u2019]s\b", " ", title[:200]
    )
    clauses = (
        split(clause.lower()) for clause in re.split(r"\s[-|\u2013]\s|[:,]", plain)
    )
    telling = (dropwhile(_TITLE_FILLER.__contains__, words) for words in clauses)
    runs = (list(takewhile(lambda w: w not in _TITLE_FILLER, rest)) for rest in telling)
    words = next(filter(None, runs), ["api"])[:2]
    name = "_".join(words)
    if len(name) > _LONGEST_PREFIX:
        name = words[0][:_LONGEST_PREFIX]
    return _legal(name, "api")


def name_operations(
    api: Api, prefix: str, locked: Mapping[str, str], reserved: Iterable[str]
) -> dict[str, str]:
    """A full tool name for each operation's key."""
    outline = Outline(api)
    names = {key: name for key, name in locked.items() if key in api.operations}
    holders: dict[str, Operation | None] = dict.fromkeys((*reserved, *locked.values()))
    holders.update((name, api.operations[key]) for key, name in names.items())
    rivals = []
    for op in sorted(api.operations.values(), key=outline.rank):
        if op.key not in names:
            wanted = phrase(op, outline)
            name = _joined(prefix, wanted.words)
            if holders.setdefault(name, op) is op:
                names[op.key] = name
            else:
                rivals.append((op, wanted))
    for op, wanted in rivals:
        names[op.key] = name = _set_apart(op, wanted, prefix, holders, outline)
        holders[name] = op
    return {key: names[key] for key in api.operations}


def as_given(prefix: str, stem: str) -> str:
    """The legal form of a name that someone chose."""
    return _joined(prefix, split(stem) or ("workflow",), _LONGEST_GIVEN)


def fit(
    prefix: str, stem: str, taken: Container[str], hints: Sequence[str] = ()
) -> str:
    """A free, legal name, as near to `stem` as the hints allow."""
    words = split(stem) or ("workflow",)
    for more in ((), *map(split, hints), ("workflow",)):
        if (name := _joined(prefix, words + more)) not in taken:
            return name
    return _fingerprinted(prefix, words, " ".join((stem, *hints)), taken)


@per_operation
def module_name(op: Operation) -> str:
    """The file that holds an operation's tool. It depends on nothing else."""
    things = route(op).things
    if not things:
        words = split(op.tags[0]) if op.tags else split(noun(op))[:1]
        words = () if words == ("result",) else words
    elif (
        things[1:] and things[0].keys and (things[2:] or is_plural(things[1].words[-1]))
    ):
        words = things[1].words
    else:
        words = things[0].words
    name = "_".join(in_full(words))[:_LONGEST_MODULE].rstrip("_") or "general"
    return f"{name}_api" if name in _DEVICE_FILES else _legal(name, "api")


def _set_apart(
    op: Operation,
    wanted: Phrase,
    prefix: str,
    holders: Mapping[str, Operation | None],
    outline: Outline,
) -> str:
    """Add what this operation has and the name's holder lacks, until the name is free."""
    details = list(_details(op, outline))
    current = wanted
    while (name := _joined(prefix, current.words)) in holders:
        holder = holders[name]
        shared = set(_details(holder, outline)) if holder else set()
        if holder and holder.path == op.path and holder.effect == op.effect == "read":
            # Two ways to make one read differ in nothing but their method.
            shared.update(details[:-1])
        telling = (d for d in details if d not in shared and not _is_spoken(d, current))
        detail = next(telling, None)
        if detail is None:
            return _last_resort(op, wanted, prefix, holders, outline)
        details.remove(detail)
        if detail.part == "tail":
            detail = detail._replace(words=_linked(detail.words, op))
        current = _with(current, detail)
    return name


def _last_resort(
    op: Operation, wanted: Phrase, prefix: str, taken: Container[str], outline: Outline
) -> str:
    """For twins such as `/people` and `/persons`, and paths too deep to spell out."""
    owners = [d for d in _details(op, outline) if d.part == "owner"]
    owners = [d for d in owners if not _is_spoken(d, wanted)]
    pairs = (_with(_with(wanted, near), far) for near, far in combinations(owners, 2))
    things = route(op).things[-2:]
    spelling = (*wanted.verb, *(word for thing in things for word in thing.words))
    for words in (*(pair.words for pair in pairs), spelling, split(op.operation_id)):
        if words and (name := _joined(prefix, words)) not in taken:
            return name
    return _fingerprinted(prefix, wanted.words, op.key, taken)


def _is_spoken(detail: _Detail, name: Phrase) -> bool:
    return set(map(singular, name.words)).issuperset(map(singular, detail.words))


def _with(wanted: Phrase, detail: _Detail) -> Phrase:
    if detail.part == "verb":
        return replace(wanted, verb=detail.words)
    if detail.part == "owner":
        # The `user` of `/current-user` is not said twice.
        repeats = not wanted.owner and detail.words[-1:] == wanted.thing[:1]
        words = detail.words[:-1] if repeats else detail.words
        return replace(wanted, owner=words + wanted.owner)
    words = detail.words
    if words[0] == "by" and words[-1] not in wanted.words:
        # A report is found `by_id`, not `by_report_id`.
        words = tuple(word for word in words if word not in wanted.thing)
    return replace(wanted, tail=wanted.tail + words)


def _details(op: Operation, outline: Outline) -> Iterator[_Detail]:
    """Most telling first."""
    way = route(op)
    parents = outline.telling(way)
    own = parents[-1:]
    if op.rows is not None and way.deed[:1] in (("filter",), ("paginate",)):
        yield _Detail("verb", way.deed[:1])
    for thing in reversed((parents if way.deed else parents[:-1])[-_MOST_OWNERS:]):
        words = spelled(thing.words, op)
        words = one(words) if outline.is_entity(thing) else words
        yield _Detail("owner", ("my",) if outline.is_caller(thing) else words)
    yield from (_Detail("tail", spelled(it.words, op)) for it in own)
    yield _Detail("tail", way.version)
    for thing in own:
        yield from (
            _Detail("tail", ("by", *split(key))) for key in reversed(thing.keys)
        )
    if op.method == "PUT":
        yield _Detail("verb", ("replace",))
    accounts = [
        [w for w in words if w not in FILLER or w == "all"]
        for words in (said(op), named(op))
    ]
    for account in accounts:
        yield _Detail("tail", _circumstance(account))
    for thing in reversed(parents[:-1]):
        if thing.keys and not outline.is_scope(thing):
            yield _Detail("tail", ("for", *one(spelled(thing.words, op))))
    yield _Detail("tail", way.deed[1:])
    for word in (word for account in accounts for word in account):
        if word.isalpha() and word not in _UNTELLING:
            yield _Detail("tail", (word,))
    yield _Detail("tail", ("via", op.method.lower()))


def _linked(words: Words, op: Operation) -> Words:
    """With the summary's own link to them, since two bare nouns read as one."""
    account = [word for word in said(op) if word not in FILLER]
    at = account.index(words[0]) if words[0] in account and words[0] not in LINKS else 0
    return (account[at - 1], *words) if at and account[at - 1] in _PLACING else words


def _circumstance(words: list[str]) -> Words:
    """`in repository` of `list comments in repository`, if it is short."""
    rest = tuple(dropwhile(lambda word: word not in LINKS, words[2:]))
    is_short = 1 < len(rest) <= _LONGEST_CIRCUMSTANCE
    return rest if is_short and rest[0] != "available" else ()


def _joined(prefix: str, words: Words, longest: int | None = None) -> str:
    # A client counts in the server's name, which is the prefix or the start of it.
    longest = longest or NAME_CHARACTERS - min(len(prefix), _ROOM_FOR_THE_SERVER)
    room = longest - len(prefix) - 1
    kept = list(words)
    while len("_".join(kept)) > room and len(kept) > 2:
        del kept[len(kept) // 2]
    stem = _legal("_".join(kept), "call")
    return f"{prefix}_{stem[:room].rstrip('_')}"


def _fingerprinted(prefix: str, words: Words, seed: str, taken: Container[str]) -> str:
    """Not a counter, which would depend on the order and number of its rivals."""
    while (name := _joined(prefix, (*words, fingerprint(seed)))) in taken:
        seed += " "
    return name


def _legal(name: str, padding: str) -> str:
    if name[0].isdigit():
        return f"{padding}_{name}"
    return f"{name}_{padding}" if keyword.iskeyword(name) else name
