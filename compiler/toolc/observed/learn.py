"""Samples in, findings out. A probe's calls and those of traces go the same way."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from toolc.facts.model import ANYWHERE
from toolc.facts.paths import blanked, route_of
from toolc.observed.filters import filters_of, verdict
from toolc.observed.findings import Finding, Key
from toolc.observed.keys import key_shown, lists_of, through_keys
from toolc.observed.paging import paging_shown
from toolc.observed.reads import Read
from toolc.observed.replies import entities, real_fields, rows_shown
from toolc.observed.samples import Sample, records

Samples = Mapping[str, Sequence[Sample]]
"""By operation, in the order of the calls."""

WANTS_MORE = (400, 404, 422)
"""How servers answer a call that lacks a value."""
_NO_ROUTE = (405, 501)
_NO_ROW = (404, 410)
_LEAST_FAILURES_IN_USE = 3


def learn(
    reads: Mapping[str, Read], samples: Samples, *, asked: bool
) -> dict[str, Finding]:
    """Of the reads that were answered, or are dead.

    `asked` is whether a probe made the calls, with one credential and values it had seen.
    """
    learner = _Learner(reads, samples, asked)
    return {key: it for key in sorted(samples) if (it := learner.finding(key))}


def rows_of(read: Read, samples: Sequence[Sample]) -> str | None:
    """Where the rows are, by the replies or else by the spec."""
    shown = rows_shown(read, samples)
    rows = read.rows if shown is UNSET else shown
    return None if rows == ANYWHERE else rows


def may_be_absent(key: str, read: Read) -> bool:
    """A row may have no logo or latest release, where a list under it would be empty."""
    is_list = read.rows is not None and (
        read.rows != ANYWHERE or route_of(*key.split(" ", 1)).is_collection
    )
    return "{" in key and not (is_list or key.rstrip("/").endswith("}"))


def lacks_scope(read: Read, samples: Sequence[Sample]) -> bool:
    """Whether it can be asked about one thing, such as a project, and never was."""
    sent = {name for it in samples for name in it.arguments}
    return bool(read.scopes) and sent.isdisjoint(it.name for it in read.scopes)


def _needs(read: Read, samples: Sequence[Sample]) -> tuple[str, ...]:
    answered = [it for it in samples if not it.failure]
    places = {it.place for it in answered}
    refused = [
        it for it in samples if it.reply.status in WANTS_MORE and it.place in places
    ]
    return tuple(
        name
        for name in sorted(it.name for it in read.options)
        if all(name in it.arguments for it in answered)
        and any(name not in it.arguments for it in refused)
    )


class _Learner:
    def __init__(
        self, reads: Mapping[str, Read], samples: Samples, asked: bool
    ) -> None:
        self._reads, self._samples, self._asked = reads, samples, asked
        self._seen = {key: reads[key] for key in sorted(samples)}
        self._routes = {blanked(key).rstrip("/") for key in reads}
        self._places = {
            _place(it) for own in samples.values() for it in own if not it.failure
        }
        self._outcomes = Counter(
            min(it.reply.status if it.failure else 0 for it in own)
            for own in samples.values()
        )

    def finding(self, key: str) -> Finding | None:
        read, samples = self._reads[key], self._samples[key]
        if all(it.failure for it in samples):
            dead = self._dead(key)
            return Finding(read.digest, dead=dead) if dead else None
        rows = rows_of(read, samples)
        items, within = entities(read, samples, rows)
        shown = rows_shown(read, samples)
        # What may yet turn out to be an envelope is no item.
        is_open = shown is UNSET and read.rows == ANYWHERE
        fields = {} if is_open else real_fields(read, samples, items)
        found = Finding(
            read.digest,
            rows=shown,
            within=within if fields else "",
            fields=fields,
            needs=_needs(read, samples) if self._asked else (),
            key=self._key(key),
        )
        if rows is None:
            return found
        paging, ignored = paging_shown(read, samples, rows)
        sent = {name for it in samples for name in it.arguments}
        verdicts = {
            it.name: verdict(it, samples, rows)
            for it in filters_of(read)
            if it.name in sent
        }
        ignored += [name for name, it in verdicts.items() if it == "ignored"]
        lax = [name for name, it in verdicts.items() if it == "lax"]
        return replace(
            found, paging=paging, ignores=tuple(sorted(ignored)), lax=tuple(sorted(lax))
        )

    def _key(self, key: str) -> Key | None:
        path = key.partition(" ")[2].rstrip("/")
        home, item = through_keys(path)
        if not item or item.count("{") != home.count("{") + 1:
            return None
        if item != path and blanked(f"GET {item}") in self._routes:
            return None
        read, samples = self._reads[key], self._samples[key]
        for source in lists_of(item, self._seen):
            if found := key_shown(read, samples, source, self._rows(source)):
                return found
        return None

    def _rows(self, key: str) -> list[dict[str, Any]]:
        """Those under one parent, since another's may have the same numbers and names."""
        samples = self._samples[key]
        path = rows_of(self._reads[key], samples)
        places = dict.fromkeys(it.place for it in samples)
        each = (
            records((it for it in samples if it.place == place), path or "")
            for place in places
        )
        return max(each, key=len)

    def _dead(self, key: str) -> int:
        """Failures that a wrong value, a wrong base URL or a bad day explain do not count."""
        samples, read = self._samples[key], self._reads[key]
        status, *others = {it.reply.status for it in samples}
        working = self._outcomes[0]
        if others or not working or any(it.failure == "rate_limited" for it in samples):
            return 0
        if not self._asked and (status == 403 or len(samples) < _LEAST_FAILURES_IN_USE):
            return 0
        if status in _NO_ROUTE:
            return status
        if status == 404 and may_be_absent(key, read):
            return 0
        needs = any(
            it.required and it.location != "path" and it.name not in read.way.parameters
            for it in read.inputs
        )
        needs |= lacks_scope(read, samples)
        real = self._real_places(key) if "{" in key else 2
        # Where most is forbidden, it is the credential that is wrong.
        if status == 403 and real and self._outcomes[status] <= 2 * working:
            return status
        return status if status in _NO_ROW and real > 1 and not needs else 0

    def _real_places(self, key: str) -> int:
        """How many of the things that it was asked about are known to exist."""
        if not self._asked:
            return 0
        samples, path = self._samples[key], key.partition(" ")[2].rstrip("/")
        home, item = through_keys(path)
        own = blanked(f"GET {home}")
        listed = [it for it in self._seen if blanked(it).rstrip("/") == own]
        keys = [it for it in self._reads[key].inputs if it.location == "path"]
        # Only an id is sure to be what a row's own route takes.
        takes_id = keys[-1].noun and len(keys) == home.count("{") + 1
        if item == path and listed and takes_id:
            return min(len(self._rows(listed[0])), len({it.place for it in samples}))
        return len(self._places.intersection(map(_place, samples)))


def _place(sample: Sample) -> tuple[str, tuple[str, ...]]:
    return blanked(through_keys(sample.operation.partition(" ")[2])[1]), sample.place
