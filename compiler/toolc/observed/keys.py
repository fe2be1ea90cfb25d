"""Which list gives the values of a path, which field of its rows that is, and their name."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from toolc.facts.paths import PLACEHOLDER, blanked, noun_of, route_of
from toolc.facts.resources import ASPECTS, IDENTIFIER_WORDS, OPAQUE
from toolc.observed.findings import Key
from toolc.observed.reads import Input, Read
from toolc.observed.samples import HOLDERS, Sample, own_fields
from toolc.runtime.results.fields import is_uuid, name_field
from toolc.runtime.secrets import MASK
from toolc.runtime.values import at, candidate_records, to_text
from toolc.traces.structure import is_name
from toolc.words import last_word, singular, split

_LAST_KEYS = re.compile(r"(?:[^\w{}]*\{[^{}]*\})+(?=[^{}]*$)")
_VIEWS = ASPECTS | {"filter", "list", "paginate", "query", "search"}
_AS_IDS = ("id", "uuid", "gid", "sid", "uid", "guid", "pk", "number", "key", "code")
_AS_NAMES = ("slug", "name", "username", "login", "handle", "key", "code")
_SYNONYMS = {"index": "number", "idx": "number", "ref": "sha"}
_HELD = tuple(f"{name}." for name in HOLDERS)
_LONGEST_KEY = 120


def through_keys(path: str) -> tuple[str, str]:
    """A path before its last run of parameters, and to the end of that run."""
    found = _LAST_KEYS.search(path)
    return (path[: found.start()], path[: found.end()]) if found else ("", "")


def lists_of(item: str, reads: Mapping[str, Read], noun: str = "") -> list[str]:
    """The reads that may list the things at a path which ends in keys, the nearest first.

    Their own paths need no value that the item's lacks.
    """
    home = blanked(through_keys(item)[0] if not noun else item)
    noun = noun or _noun(f"GET {item}")
    found = []
    for key, read in reads.items():
        path = blanked(key.partition(" ")[2]).rstrip("/")
        within = through_keys(path)[1]
        is_own = path == home and key.startswith("GET ")
        is_alike = _noun(key) == noun and not path.endswith("}")
        if (is_own or (is_alike and read.rows is not None)) and home.startswith(within):
            rank = not is_own, -len(within), not path.startswith(home), len(path)
            found.append((rank, key))
    return [key for _, key in sorted(found)]


def lists_elsewhere(item: str, reads: Mapping[str, Read]) -> list[str]:
    """Those under another parent, as `/jobs/{job}/runs` is for `/runs/{id}`."""
    noun = _noun(f"GET {item}")
    alike = (
        key for key, it in reads.items() if it.rows is not None and _noun(key) == noun
    )
    return sorted(alike, key=lambda key: (key.count("{"), len(key), key))


def key_fields(given: Input, noun: str, row: Mapping[str, Any]) -> list[str]:
    """The paths in a row that may hold a parameter's value, the likeliest first."""
    words = tuple(_SYNONYMS.get(word, word) for word in split(given.name))
    wants_id = given.type == "integer" or given.format == "uuid" or bool(given.noun)
    usual = (*_AS_IDS, *_AS_NAMES) if wants_id else (*_AS_NAMES, *_AS_IDS)
    own = set(noun.split("_")) | set(split(given.name)) - IDENTIFIER_WORDS

    def rank(path: str) -> tuple[int, int, int]:
        said = split(path.partition(".")[2] if path.startswith(_HELD) else path)
        kind = "".join(word for word in said if singular(word) not in own)
        if said == words or (kind,) == words[-1:]:
            return 0, 0, path.count(".")
        if kind in usual:
            # `owner.login` is the `owner` of a path, where `name` is the row's own.
            return 1 if said[: len(words)] == words else 2, usual.index(kind), len(said)
        return 3, last_word(path) not in usual, len(said)

    inner = (
        (f"{name}.{key}", it)
        for name, held in row.items()
        if isinstance(held, dict) and (name in HOLDERS or own & set(split(name)))
        for key, it in held.items()
    )
    found = [path for path, it in (*row.items(), *inner) if _may_be_key(it)]
    return sorted(found, key=rank)


def is_row(sample: Sample, row: Mapping[str, Any]) -> bool:
    """Whether the reply is this row, which may have changed a little since."""
    data, row = sample.reply.data, own_fields(row)
    for item in map(
        own_fields, candidate_records(data) if isinstance(data, dict) else ()
    ):
        shared = [name for name in row if name in item and _may_be_key(row[name])]
        unlike = {name for name in shared if to_text(item[name]) != to_text(row[name])}
        if len(unlike) * 2 < len(shared) and unlike.isdisjoint(_AS_IDS):
            return True
    return False


def key_shown(
    read: Read, samples: Sequence[Sample], source: str, rows: Sequence[dict[str, Any]]
) -> Key | None:
    """For a read of one item or under it, given the rows of a list of such."""
    operation = samples[0].operation
    given = read.input(PLACEHOLDER.findall(operation)[-1])
    answered = [it for it in samples if not it.failure]
    if not (given and answered and rows):
        return None
    is_item = operation.rstrip("/").endswith("}")
    is_taken = _leads_to_row if is_item else _outdoes_others
    fitting = [
        field
        for field in key_fields(
            given, noun_at(through_keys(operation.partition(" ")[2])[1]), rows[0]
        )
        if all(map(is_name, field.split(".")))
        and len(set(_column(rows, field))) * 2 > len(rows)
        and is_taken(field, samples, rows)
    ]
    # Fields that were equal in these rows may part in others, so only a name decides.
    if not fitting or (fitting[1:] and last_word(fitting[0]) != last_word(given.name)):
        return None
    is_text = not all(it.place[-1].lstrip("-").isdecimal() for it in answered)
    is_mistyped = is_text and given.type in ("integer", "number")
    return Key(source, fitting[0], _names(rows, fitting[0]), is_mistyped)


def _leads_to_row(
    field: str, samples: Sequence[Sample], rows: Sequence[dict[str, Any]]
) -> bool:
    """Whether each value that a row has in this field led to that very row."""
    by_value = dict(zip(_column(rows, field), rows, strict=True))
    answered = (it for it in samples if not it.failure and it.place[-1] in by_value)
    verdicts = [is_row(it, by_value[it.place[-1]]) for it in answered]
    return bool(verdicts) and all(verdicts)


def _outdoes_others(
    field: str, samples: Sequence[Sample], rows: Sequence[dict[str, Any]]
) -> bool:
    """No reply under a row is that row, so another of its values must have been refused."""
    by_value = dict(zip(_column(rows, field), rows, strict=True))
    taken = {it.place[-1] for it in samples if not it.failure}
    refused = {it.place[-1] for it in samples if it.reply.status in (400, 404, 422)}
    others = {to_text(v) for row in rows for k, v in row.items() if k != field}
    if not taken <= by_value.keys() - others:
        return False
    own = {to_text(value) for it in taken for value in by_value[it].values()}
    return not own.isdisjoint(refused - taken)


def _names(rows: Sequence[dict[str, Any]], key: str) -> tuple[str, ...]:
    """A usual name, or else in any language the one short text that tells rows apart."""
    texts = [
        name
        for name in rows[0]
        if is_name(name) and all(isinstance(row.get(name), str) for row in rows)
        if _column(rows, name) != _column(rows, key)
    ]
    # A key that is a name needs no other. A slug is seldom what people say.
    if name_field([key.rpartition(".")[2]]) and key != "slug":
        return ()
    usual = name_field(texts)
    if usual and len(set(_column(rows, usual))) * 2 > len(rows):
        return (usual,)
    unique = [
        name
        for name in texts
        if all(_may_be_name(row[name]) for row in rows)
        and last_word(name) not in OPAQUE
        and len(set(_column(rows, name))) == len(rows) > 2
    ]
    return tuple(unique) if len(unique) == 1 else ()


def _column(rows: Sequence[dict[str, Any]], field: str) -> list[str]:
    return [to_text(at(row, field)) for row in rows]


def _may_be_key(value: Any) -> bool:
    if type(value) is int:
        return True
    is_text = isinstance(value, str) and 0 < len(value) <= _LONGEST_KEY
    return is_text and MASK not in value and "://" not in value


def _may_be_name(value: Any) -> bool:
    is_text = isinstance(value, str) and _may_be_key(value) and not is_uuid(value)
    return is_text and sum(map(str.isalpha, value)) * 2 >= len(value)


@lru_cache(maxsize=1 << 14)
def _noun(operation: str) -> str:
    way = route_of(*operation.split(" ", 1))
    # In `/flows/name/{name}` and `/flows/by-tag/{tag}`, the things are flows.
    things = [
        it
        for it in way.things
        if not (_VIEWS | IDENTIFIER_WORDS).issuperset(it.words) or it.is_collection
        if it.words[0] != "by"
    ]
    return noun_of(way.deed[1:] or (things[-1].words if things else ()))


def noun_at(path: str) -> str:
    return _noun(f"GET {path}")
