"""Names for the API, its tools and their modules."""

import keyword
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from typing import Literal, NamedTuple

from toolc.design.outline import Outline
from toolc.design.phrases import FILLER, LINKS, Phrase, Words, one, phrase, said
from toolc.spec.model import Api, Operation
from toolc.spec.resources import in_full
from toolc.spec.routes import route
from toolc.spec.verbs import VERBS, identifier_words
from toolc.words import fingerprint, is_plural, singular, split, word_set

LONGEST = 64
_LONGEST_PREFIX = 20
_LONGEST_MODULE = 40
_TITLE_FILLER = word_set(
    """a an and api apis client cloud collection doc docs documentation endpoints for http
    json management namespace oas odata of official open openapi platform public reference
    rest restful service services spec specification swagger the version web"""
)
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
    telling = ([w for w in words if w not in _TITLE_FILLER] for words in clauses)
    words = next(filter(None, telling), ["api"])[:2]
    name = "_".join(words)
    if len(name) > _LONGEST_PREFIX:
        name = words[0][:_LONGEST_PREFIX]
    return _legal(name, "api")


def name_operations(
    api: Api, prefix: str, locked: Mapping[str, str], reserved: Set[str]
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


def fit(prefix: str, stem: str, taken: Set[str], hints: Sequence[str] = ()) -> str:
    """A free, legal name, as near to `stem` as the hints allow."""
    words = split(stem) or ("workflow",)
    for more in ((), *map(split, hints), ("workflow",)):
        if (name := _joined(prefix, words + more)) not in taken:
            return name
    return _fingerprinted(prefix, words, " ".join((stem, *hints)), taken)


def module_name(op: Operation) -> str:
    """The file that holds an operation's tool. It depends on nothing else."""
    things = route(op.method, op.path).things
    if not things:
        words = split(op.tags[0]) if op.tags else ()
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
        spoken = set(map(singular, current.words))
        details = [d for d in details if not spoken.issuperset(map(singular, d.words))]
        detail = next((d for d in details if d not in shared), None)
        if detail is None:
            return _fingerprinted(prefix, wanted.words, op.key, holders.keys())
        details.remove(detail)
        current = _with(current, detail)
    return name


def _with(wanted: Phrase, detail: _Detail) -> Phrase:
    if detail.part == "verb":
        return replace(wanted, verb=detail.words)
    if detail.part == "owner":
        return replace(wanted, owner=detail.words + wanted.owner)
    return replace(wanted, tail=wanted.tail + detail.words)


def _details(op: Operation, outline: Outline) -> Iterator[_Detail]:
    """Most telling first."""
    way = route(op.method, op.path)
    things = outline.telling(way)
    for thing in reversed(things):
        own = thing is things[-1] and not way.deed
        words = in_full(thing.words)
        if outline.is_caller(thing):
            yield _Detail("owner", ("my",))
        else:
            yield _Detail("tail", words) if own else _Detail("owner", one(words))
    if way.version:
        yield _Detail("tail", way.version)
    for thing in things[-1:]:
        for key in reversed(thing.keys):
            yield _Detail("tail", ("by", *split(key)))
    if op.method == "PUT":
        yield _Detail("verb", ("replace",))
    for word in (*said(op), *identifier_words(op.method, op.operation_id)):
        if word not in FILLER and word not in LINKS and word not in VERBS:
            yield _Detail("tail", (word,))
    yield _Detail("tail", ("via", op.method.lower()))


def _joined(prefix: str, words: Words) -> str:
    room = LONGEST - len(prefix) - 1
    kept = list(words)
    while len("_".join(kept)) > room and len(kept) > 2:
        del kept[len(kept) // 2]
    stem = _legal("_".join(kept), "call")
    return f"{prefix}_{stem[:room].rstrip('_')}"


def _fingerprinted(prefix: str, words: Words, seed: str, taken: Set[str]) -> str:
    while (name := _joined(prefix, (*words, fingerprint(seed)))) in taken:
        seed += " "
    return name


def _legal(name: str, padding: str) -> str:
    if name[0].isdigit():
        return f"{padding}_{name}"
    return f"{name}_{padding}" if keyword.iskeyword(name) else name
