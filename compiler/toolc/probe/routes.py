"""Reaches each read: lists first, then their rows' own routes."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from toolc.facts.paths import PLACEHOLDER, blanked
from toolc.facts.restraint import CHANGING
from toolc.observed.filters import is_search
from toolc.observed.keys import (
    is_row,
    key_fields,
    lists_elsewhere,
    lists_of,
    noun_at,
    through_keys,
)
from toolc.observed.learn import WANTS_MORE
from toolc.observed.reads import Input
from toolc.observed.samples import Sample
from toolc.probe.asking import Asker
from toolc.probe.wire import NotSent
from toolc.runtime.results.fields import is_person
from toolc.runtime.values import at, candidate_records, to_text
from toolc.words import last_word, split, word_set

Place = tuple[Any, ...]
"""The values of a path's parameters, in order."""

_MOST_LISTS, _MOST_PLACES, _MOST_GUESSES = 3, 8, 4
_WRONG_VALUE = (400, 403, 404, 410, 422)
_COUNTS = word_set("comments count counter num total")
_MANAGED = ("accept", "content-type")


class Routes:
    def __init__(self, asker: Asker, values: Mapping[str, str]) -> None:
        """`values` are the user's, by the name of a parameter."""
        self._asker, self._reads, self._values = asker, asker.reads, values
        self._askable = {k: it for k, it in self._reads.items() if not it.withheld}
        self._items = {blanked(key).rstrip("/"): key for key in self._askable}
        self._places: dict[str, list[Place]] = {}
        self._tried: dict[str, dict[Place, Sample]] = defaultdict(dict)
        self._fruitful: Counter[Place] = Counter()
        self._busy: set[str] = set()
        self.untried: dict[str, str] = {}
        """Why a read was not sent."""

    async def reach(self, key: str, rows: int = 0) -> None:
        """Asks under one parent after another, until one answers with so many rows."""
        if key not in self._askable or key in self._busy or key in self.untried:
            return
        self._busy.add(key)
        try:
            item = through_keys(key.partition(" ")[2])[1]
            places = await self._places_of(item, key) if item else [()]
            if not places:
                raise NotSent(_no_value(PLACEHOLDER.findall(item)[-1]))
            for place in sorted(places, key=lambda it: -self._fruitful[it]):
                if self._is_settled(key, rows):
                    break
                await self._open(key, place)
        except NotSent as reason:
            self.untried[key] = str(reason)
        finally:
            self._busy.discard(key)

    def _is_settled(self, key: str, rows: int) -> bool:
        asker, tried = self._asker, len(self._tried[key])
        if fullest := asker.fullest(key):
            # Only a list that is paged has more to show when it is longer.
            enough = rows if self._reads[key].paging else min(rows, 2)
            is_list = asker.path_to_rows(key) is not None
            return not is_list or len(asker.rows(fullest[1])) >= enough
        last = asker.samples[key][-1] if key in asker.samples else None
        is_value = last is None or last.reply.status in (404, 410)
        return not is_value or tried > _MOST_GUESSES + 1

    async def _open(self, key: str, place: Place) -> Sample:
        if place in self._tried[key]:
            return self._tried[key][place]
        given = dict(zip(PLACEHOLDER.findall(key), place, strict=True))
        read, filled = self._reads[key], self._asker.wire.filled(key)
        own = (read.way.position, read.way.size, read.way.within, *given, *filled)
        for needed in read.inputs:
            is_ours = needed.name in own or needed.name.lower() in _MANAGED
            if needed.required and not is_ours:
                given[needed.name] = await self._value(key, needed, place)
        sample = await self._asker.open(key, given)
        if sample.reply.status in WANTS_MORE:
            sample = await self._scoped(key, given, place) or sample
        self._tried[key][place] = sample
        self._fruitful[place] += bool(self._asker.rows(sample))
        return sample

    async def _scoped(
        self, key: str, given: Mapping[str, Any], place: Place
    ) -> Sample | None:
        """After a refusal: a spec cannot say that one of several options is required."""
        read, taken = self._reads[key], {*given, *self._asker.wire.filled(key)}
        named = [it for it in read.options if it.name in self._values]
        stated = {it.name: self._typed(it) for it in named if it.name not in taken}
        if (
            stated
            and not (sample := await self._asker.open(key, {**given, **stated})).failure
        ):
            return sample
        scopes = [it for it in read.scopes if it.name not in (*taken, *stated)]
        for scope in scopes[:_MOST_GUESSES]:
            answered = None
            for value in (await self._ids(key, scope, place))[:_MOST_GUESSES]:
                sample = await self._asker.open(key, {**given, scope.name: value})
                if sample.failure:
                    break
                answered = sample
                if self._asker.rows(sample) or read.rows is None:
                    break
            if answered:
                return answered
        return None

    async def _ids(self, key: str, needed: Input, place: Place) -> list[Any]:
        """Of the rows that a parameter outside the path may name, the fullest first."""
        path = through_keys(key.partition(" ")[2])[1]
        for source in lists_of(path, self._askable, needed.noun)[:_MOST_LISTS]:
            await self.reach(source, 1)
            for sample, rows in self._rows(source):
                fields = key_fields(needed, needed.noun, rows[0])
                if fields and place[: len(sample.place)] == _place(sample):
                    rows.sort(key=lambda row: -_things_in(row))
                    ids = (at(row, fields[0]) for row in rows)
                    return [it for it in ids if it is not None]
        return []

    async def _value(self, key: str, needed: Input, place: Place) -> Any:
        """For a required parameter outside the path."""
        if needed.name in self._values:
            return self._typed(needed)
        if needed.noun and (ids := await self._ids(key, needed, place)):
            return ids[0]
        if (value := _stated(needed)) is not None:
            return value
        if is_search(needed):
            return "a"
        raise NotSent(_no_value(needed.name))

    async def _places_of(self, item: str, wanted_by: str) -> list[Place]:
        """Of the things at a path that ends in keys."""
        if item not in self._places:
            self._places[item] = []
            self._places[item] = await self._find(item, wanted_by)
        return self._places[item]

    async def _find(self, item: str, wanted_by: str) -> list[Place]:
        home = through_keys(item)[0]
        above = through_keys(home)[1]
        parents = await self._places_of(above, wanted_by) if above else [()]
        read, filled = self._reads[wanted_by], self._asker.wire.filled(wanted_by)
        names = PLACEHOLDER.findall(item[len(home) :])
        keys = [read.input(name) or Input(name, "path") for name in names]
        # The runtime puts its own value in the place of the stand-in.
        known = {it.name: filled[it.name] or "-" for it in keys if it.name in filled}
        known |= {it.name: self._typed(it) for it in keys if it.name in self._values}
        if not parents or known.keys() == set(names):
            return [(*parent, *map(known.get, names)) for parent in parents]
        judge = self._items.get(blanked(f"GET {item}"))
        if judge is None and through_keys(wanted_by.partition(" ")[2])[1] == item:
            judge = wanted_by
        guesses: list[Place] = []
        sources = lists_of(item, self._askable)[:_MOST_LISTS]
        # `/shares/{owner}` is keyed by a user, and not by a share.
        if not names[1:] and is_person(names[0]):
            sources += lists_of(home, self._askable, "user")[:1]
        is_shallow = not (sources or above)
        if is_shallow:
            sources = lists_elsewhere(item, self._askable)[:_MOST_LISTS]
        for source in sources:
            await self.reach(source, 1)
            for sample, rows in self._rows(source)[:1]:
                under = () if is_shallow else _place(sample)
                fitting = (it for it in parents if it[: len(under)] == under)
                parent = under if len(under) == len(parents[0]) else next(fitting, None)
                if parent is not None:
                    places, is_proven = await self._try(
                        item, judge, parent, keys, known, rows
                    )
                    if is_proven:
                        return places
                    guesses = guesses or places
        stated = [known.get(it.name, _stated(it)) for it in keys]
        if None not in stated:
            guesses = guesses or [(*parents[0], *stated)]
        return guesses[:2] or self._namesakes(names, parents)

    def _namesakes(self, names: Sequence[str], parents: Sequence[Place]) -> list[Place]:
        """A `{sha}` that no list gives may be the one that another path has taken."""
        if names[1:] or names[0].lower() in ("id", "name", "key"):
            return []
        for item, places in self._places.items():
            taken = PLACEHOLDER.findall(item)
            for place in places[:1] if names[0] in taken else ():
                index = taken.index(names[0])
                fitting = (it for it in parents if it[:index] == place[:index])
                if (parent := next(fitting, None)) is not None:
                    return [(*parent, place[index])]
        return []

    async def _try(
        self,
        item: str,
        judge: str | None,
        parent: Place,
        keys: Sequence[Input],
        known: Mapping[str, Any],
        rows: Sequence[dict[str, Any]],
    ) -> tuple[list[Place], bool]:
        """Tries a row's values on a route that takes them, the likeliest first."""

        def places(fields: Sequence[str]) -> dict[Place, dict[str, Any]]:
            """Each with the row that it is of."""
            pairs = list(zip(keys, fields, strict=True))
            each = (
                ((*parent, *(known.get(k.name, at(row, f)) for k, f in pairs)), row)
                for row in rows[:_MOST_PLACES]
            )
            return {it: row for it, row in each if {*map(type, it)} <= {str, int}}

        ranked = [
            [""]
            if it.name in known
            else key_fields(it, noun_at(item), rows[0])[:_MOST_GUESSES]
            for it in keys
        ]
        choices = sorted(
            (it for it in product(*ranked) if len(set(it)) == len(it)),
            key=lambda it: sum(map(list.index, ranked, it)),
        )[:_MOST_GUESSES]
        likeliest = list(places(choices[0])) if choices else []
        if judge is None or judge in self.untried:
            return likeliest, bool(likeliest)
        is_item = blanked(judge).rstrip("/") == blanked(f"GET {item}")
        try:
            for fields in choices:
                first, *others = found = places(fields)
                sample = await self._open(judge, first)
                status = sample.reply.status
                # A value of the wrong type is enough to make some servers fail.
                if status in _WRONG_VALUE or (status == 500 and fields is choices[0]):
                    continue
                # Another row may have this number in the field that the path does take.
                if is_item and _is_another(sample, found[first]):
                    continue
                # A second row tells the key from its twins, and a third a field from data.
                more = 1 if self._reads[judge].fields else 2
                for place in others[:more] if is_item and status < 300 else ():
                    await self._open(judge, place)
                if not is_item and fields[-1] != "id" and "id" in ranked[-1]:
                    # Only a refusal shows that this route does not take just anything.
                    for place in list(places((*fields[:-1], "id")))[:1]:
                        await self._open(judge, place)
                return [first, *others], True
        except NotSent as reason:
            self.untried[judge] = str(reason)
        return likeliest, False

    def _rows(self, source: str) -> list[tuple[Sample, list[dict[str, Any]]]]:
        """The longest list first, and in it the row whose values differ most."""
        found = []
        for _, sample in self._asker.openings.get(source, ()):
            rows = [
                it if isinstance(it, dict) else {"name": it}
                for it in self._asker.rows(sample)
            ]
            rows.sort(key=lambda row: -len(set(map(to_text, row.values()))))
            # The one that counts most things has the longest lists beneath it.
            rows[1:] = sorted(rows[1:], key=lambda row: -_things_in(row))
            found += [(sample, rows)] if rows else []
        return sorted(found, key=lambda it: -len(it[1]))

    def _typed(self, given: Input) -> Any:
        text = self._values[given.name]
        return int(text) if given.type == "integer" and text.isdecimal() else text


def _place(sample: Sample) -> Place:
    return tuple(map(sample.arguments.get, PLACEHOLDER.findall(sample.operation)))


def _things_in(row: Mapping[str, Any]) -> int:
    counts = (it for name, it in row.items() if _COUNTS.intersection(split(name)))
    return sum(it for it in counts if type(it) is int)


def _is_another(sample: Sample, row: Mapping[str, Any]) -> bool:
    data = sample.reply.data
    held = candidate_records(data) if isinstance(data, dict) else ()
    is_alike = any(len(row.keys() & it.keys()) * 2 > len(row) for it in held)
    return is_alike and not is_row(sample, row)


def _stated(given: Input) -> Any:
    """The spec's own value. An API with one path may take its deed as a parameter."""
    values = [it for it in (given.sample, *given.choices) if it is not None]
    acts = any(CHANGING.intersection(split(str(it))[:1]) for it in values)
    is_deed = acts and last_word(given.name) not in ("state", "status", "type")
    return values[0] if values and not is_deed else None


def _no_value(name: str) -> str:
    return f"No list gave a value for `{name}`."
