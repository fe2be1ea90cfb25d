"""What the structure of an operation shows about whether it only reads."""

from collections import Counter
from collections.abc import Collection
from functools import lru_cache

from msgspec import Struct

from toolc.facts.answers import answer_of, schema_at
from toolc.facts.model import ANYWHERE
from toolc.facts.paging_parameters import is_paged
from toolc.facts.paths import Route, noun_of, opposite_of, route
from toolc.openapi.model import Api, Operation
from toolc.openapi.schema import Schema
from toolc.runtime.endpoint import Paging
from toolc.words import last_word, snake, split, word_set

_SELECTING = word_set("autocomplete filter find list lookup search suggest")
"""Unlike `fetch` or `get`, these never take their rows off a queue."""
_PROGRAMS = word_set("code command mutation script sql statement")
_EDITS = ("PUT", "PATCH", "DELETE")
_NO_LIST = (None, ANYWHERE)
_NUMBERS = (("integer",), ("number",))


class Structure(Struct, frozen=True):
    api: Api
    op: Operation
    rows: str | None
    paging: Paging | None

    def agrees_with(self, verbs: Collection[str | None]) -> str | None:
        """What bears out a verb that reads, as the end of a sentence."""
        answer, selects = answer_of(self.op), not _SELECTING.isdisjoint(verbs)
        programs = _PROGRAMS if selects else _PROGRAMS | {"query"}
        if answer is None or not self._only_answers(programs):
            return None
        if self.pages_rows:
            return "it takes paging values and answers with rows"
        if self.rows is not None and selects:
            return "it answers with the rows that it selects"
        if "count" in verbs and _is_count(answer):
            return "it answers with a number"
        twin = self.api.operations.get(f"GET {self.op.path}")
        if twin and answer.name and answer.name == _name(answer_of(twin)):
            return "it answers as the GET of its path does"
        return None

    @property
    def pages_rows(self) -> bool:
        return self.rows is not None and is_paged(self.op)

    @property
    def lists_own_kind(self) -> bool:
        """A list in any language: its body asks for a page of what the API holds."""
        answer, paging = answer_of(self.op), self.paging
        if not (answer and paging and paging.parameter and paging.location == "body"):
            return False
        row = _name(schema_at(answer, self.rows or "").items)
        things = route(self.op).things
        is_named = any(f"_{noun_of(it.words)}_" in f"_{snake(row)}_" for it in things)
        return (is_named or row in _kinds(self.api)) and self._only_answers(
            _PROGRAMS | {"query"}
        )

    @property
    def may_be_a_list(self) -> bool:
        """As `/runs/history` may be, where `/runs` would add runs."""
        way = route(self.op)
        is_aside = self.op.method == "POST" and not (way.is_collection or way.is_item)
        return is_aside and self.rows not in _NO_LIST and self._only_answers(_PROGRAMS)

    @property
    def is_open_to_readers(self) -> bool:
        """A token that may only read is enough for it, and for nothing that edits."""
        enough = (it for it in self.op.scopes if all(map(_only_reads, it)))
        return (
            any(it not in _editing_scopes(self.api) for it in enough)
            and bool(_editing_scopes(self.api))
            and answer_of(self.op) is not None
            and self._only_answers(_PROGRAMS)
        )

    @property
    def is_switch(self) -> bool:
        """`show` beside `hide`, or `start` beside `stop`."""
        return self.rows in _NO_LIST and opposite_of(self.api, self.op) is not None

    @property
    def is_among_deeds(self) -> bool:
        """Beside `/getPad` and `/deletePad`, the first word of `/copyPad` is a verb."""
        way = route(self.op)
        deeds, things = (_endings(self.api)[_parent(way), it] for it in (True, False))
        return self.rows in _NO_LIST and deeds > things

    def _only_answers(self, programs: frozenset[str]) -> bool:
        """It says nothing of making or starting something, and runs no caller's code."""
        texts = (p for p in self.op.inputs.values() if "string" in p.schema.types)
        runs = any(
            p.location == "body" and last_word(p.name) in programs for p in texts
        )
        return not runs and {"200", "2XX"}.issuperset(self.op.success.statuses)


@lru_cache(maxsize=1)
def _kinds(api: Api) -> frozenset[str]:
    """The names of the schemas that a GET answers with, alone or in an array."""
    answers = (answer_of(op) for op in api.operations.values() if op.method == "GET")
    return frozenset(_name(it.items or it) for it in answers if it) - {""}


@lru_cache(maxsize=1)
def _editing_scopes(api: Api) -> frozenset[frozenset[str]]:
    edits = (op for op in api.operations.values() if op.method in _EDITS)
    return frozenset(scopes for op in edits for scopes in op.scopes)


def _only_reads(scope: str) -> bool:
    words = split(scope.rpartition("/")[2])
    return not {"read", "readonly"}.isdisjoint(words) and "write" not in words


@lru_cache(maxsize=1)
def _endings(api: Api) -> Counter[tuple[object, bool]]:
    """How many of the GETs under each parent end in a deed, and how many in a thing."""
    ways = (route(op) for op in api.operations.values() if op.method == "GET")
    return Counter((_parent(way), bool(way.deed)) for way in ways)


def _parent(way: Route) -> object:
    return way.things if way.deed else way.things[:-1]


def _is_count(answer: Schema) -> bool:
    return all(it.types in _NUMBERS for it in answer.properties.values() or [answer])


def _name(schema: Schema | None) -> str:
    return (schema.name or "") if schema else ""
