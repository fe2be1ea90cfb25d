"""Where each value that a trail's calls were given is to come from."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from toolc.facts.model import Operation
from toolc.facts.rows import entity_schema
from toolc.openapi.schema import ANY
from toolc.runtime.results.fields import name_field
from toolc.runtime.values import at, listed, to_text
from toolc.words import singular, snake, split, word_set
from toolc.workflows.inferred.wildcards import wildcards
from toolc.workflows.mined.graph import MOSTLY
from toolc.workflows.mined.profile.background import shapes_reply
from toolc.workflows.mined.profile.compatibility import collides, compatibility
from toolc.workflows.mined.profile.flows import ELEMENT, Flow, Source, Target
from toolc.workflows.mined.trails.growth import Stop, Trail, Walk
from toolc.workflows.mined.trails.picks import name_place
from toolc.workflows.mined.trails.visits import Visit, fields_of_row, schema_of, texts

Json = dict[str, Any]
_Visits = Sequence[tuple[Walk, Visit]]
_SELDOM = 0.25
_OPERATORS = word_set("any eq equals filter filters in is value values where")
"""They stand around a field's name in a filter, and would say nothing in an argument's."""


class Arguments:
    """As a declaration has them. Only flags, and values that the spec names, are copied."""

    def __init__(self, trail: Trail, names: Mapping[Stop, str]) -> None:
        self._trail, self._names = trail, names
        self.inputs: dict[str, Json] = {}
        self.defaults: dict[Stop, dict[str, Any]] = {stop: {} for stop in names}
        """By the name of the argument, or of the parameter if there is no argument."""
        self.state_inputs: dict[Stop, str] = {}
        """The argument that asks a stop's list for the state of its rule."""
        self.name_inputs: dict[Stop, str] = {}
        """The argument that asks a stop's list for a row's name."""
        self._filled: dict[tuple[Stop, Target], str] = {}

    def declared(self) -> dict[str, Json]:
        """The inputs, less those that are required whatever is said."""
        optional = {
            name
            for (stop, place), name in self._filled.items()
            if not (place.inner or stop.operation.inputs[place.slot].required)
        }
        return {
            name: said
            for name, said in self.inputs.items()
            if name in optional or said != {"required": True}
        }

    def of(self, stop: Stop, *, is_log: bool) -> Json:
        visits = self._trail.visits(stop)
        counts = Counter(place for _, visit in visits for place in visit.given)
        values: dict[Target, Any] = {}
        for place in sorted(counts, key=lambda it: (-counts[it], str(it))):
            whole = place._replace(inner=place.inner.removesuffix(ELEMENT))
            if whole in values or whole._replace(inner=whole.inner + ELEMENT) in values:
                continue
            own = [(walk, it) for walk, it in visits if place in it.given]
            # A log's tail is its newest lines only in the order that logs come in.
            if not (is_log and place in own[0][1].ordering):
                value = self._value(stop, place, own, len(visits))
                values |= {} if value is None else {place: value}
        return dict(_written(stop.operation, dict(self._namesakes(stop)) | values))

    def _namesakes(self, stop: Stop) -> Iterator[tuple[Target, str]]:
        """A further part of a row's address, left out only while it had its default."""
        stops = self._trail.stops
        before = stops[stops.index(stop) - 1] if stop in stops[1:] else None
        if not (before and before.fills and before.fills.slot.location == "path"):
            return
        rows = [visit.row for _, visit in self._trail.visits(before)]
        for slot, parameter in stop.operation.inputs.items():
            default, name = parameter.schema.default, parameter.name
            is_number = slot.location == "query" and type(default) is int
            if is_number and all(at(row, name) == default for row in rows):
                yield Target(slot), f"$steps.{self._names[before]}.{name}"

    def _value(self, stop: Stop, place: Target, own: _Visits, of: int) -> Any:
        """A default, a value at hand, or an argument. None leaves the place empty."""
        given = [visit.given[place] for _, visit in own]
        usual = max(given, key=given.count)
        choices = _choices(stop.operation, place)
        is_known = all(isinstance(it, bool) or it in choices for it in listed(usual))
        is_habit = is_known and given.count(usual) == len(own) >= MOSTLY * of
        is_wildcard = usual in wildcards(
            stop.operation, stop.operation.inputs[place.slot]
        )
        # The spec names it, and a caller could not be expected to know that it is needed.
        if is_wildcard and not place.inner and given.count(usual) >= MOSTLY * of:
            return f"${usual}" if usual.startswith("$") else usual
        state = stop.rule and stop.rule.state
        if place in own[0][1].ordering:
            self.defaults[stop] |= {_label(place): usual} if is_habit else {}
            return usual if is_habit else None
        if state and texts(usual) == texts(list(state.values)):
            # Where the spec does not name the filter's value, a condition does its job.
            if is_known:
                self.state_inputs[stop] = self._default(stop, place, usual, choices)
            return self.state_inputs[stop] if is_known else None
        if is_habit:
            return self._default(stop, place, usual, choices)
        if not is_known and (source := self._source(stop, place, own)):
            is_link = any(it.fills == place for it in self._trail.stops)
            return source if is_link or len(own) * 2 >= of else None
        return self._argument(stop, place, own, len(own) / of)

    def _argument(
        self, stop: Stop, place: Target, own: _Visits, share: float
    ) -> str | None:
        parameter = stop.operation.inputs[place.slot]
        if shapes_reply(parameter) or self._is_replaced_by_name(stop, own):
            return None
        if stop.rule and stop.rule.basis == "name":
            # Callers spell the search in several ways, of which the commonest comes first.
            if stop not in self.name_inputs and name_place(own[0][1]) == place:
                self.name_inputs[stop] = self._name_input(stop, place, own[0][1])
                return self.name_inputs[stop]
            if share < MOSTLY:
                return None
        # A filter that every choice was made under is part of the rule.
        is_needed = stop is self._trail.stops[0] or stop.rule or parameter.required
        is_part = f"{ELEMENT}." in place.inner
        said = {"required": bool(is_needed or is_part) and share >= MOSTLY}
        return (
            self.input(stop, place, _label(place), said) if share >= _SELDOM else None
        )

    def _name_input(self, stop: Stop, place: Target, visit: Visit) -> str:
        field, label = name_field(visit.row) or "", _label(place)
        said: Json = {"required": True}
        text = to_text(visit.given[place]).casefold().strip("%* ")
        is_name = field and text in to_text(at(visit.row, field)).casefold()
        if field and field in place.inner:
            label = snake(field)
        # `q` or `search` would not say what is searched for.
        elif is_name and "_" not in label:
            label = snake(field)
            if not stop.operation.inputs[place.slot].description:
                noun = self._names[stop].replace("_", " ")
                said["description"] = f"Searched for, to find the {noun}."
        return self.input(stop, place, label, said)

    def _is_replaced_by_name(self, stop: Stop, own: _Visits) -> bool:
        """Whether only those who did without the first stop gave it, in that one's place."""
        first, *rest = self._trail.stops
        return stop is rest[0] and not any(first in walk.visits for walk, _ in own)

    def _default(
        self, stop: Stop, place: Target, value: Any, choices: Sequence[Any]
    ) -> str:
        said: Json = {"default": value, "required": False}
        schema = schema_of(stop.operation, place)
        if choices and not (schema.items or schema).enum:
            one = {"type": "string", "enum": list(choices)}
            said["schema"] = {"type": "array", "items": one} if schema.items else one
        label, name = _label(place), self._names[stop]
        said["description"] = (
            f"Which {name.replace('_', ' ')} is meant." if stop.rule else ""
        )
        label = label if label.startswith(name) else f"{name}_{label}"
        reference = self.input(
            stop, place, label, {k: v for k, v in said.items() if v != ""}
        )
        self.defaults[stop][reference.removeprefix("$inputs.")] = value
        return reference

    def input(self, stop: Stop, place: Target | None, name: str, said: Json) -> str:
        if "_" not in name and place and place.slot.location != "path":
            name = f"{self._names[stop]}_{name}"
        while name in self.inputs:
            name = f"{self._names[stop]}_{name}"
        self.inputs[name] = said
        if place:
            self._filled[stop, place] = name
        return f"$inputs.{name}"

    def _source(self, stop: Stop, place: Target, own: _Visits) -> str | None:
        """The argument, or the field of an earlier stop, that nearly always held it."""
        votes: Counter[tuple[int, int, int, str]] = Counter()
        had: Counter[Stop] = Counter()
        stops = self._trail.stops
        earlier = stops[: stops.index(stop)] if stop in stops else stops[:-1]
        varies = len({to_text(visit.given[place]) for _, visit in own}) > 1
        for walk, visit in own:
            text = to_text(visit.given[place])
            for number, other in enumerate(earlier):
                had[other] += other in walk.visits
                for origin, reference in self._holders(other, walk, text):
                    flow = Flow(place, origin)
                    fit = compatibility(other.operation, stop.operation, flow)
                    is_key = (origin.path, place) == (other.key, other.fills)
                    if fit or is_key or (varies and not collides(text)):
                        rank = -4 if origin.slot else -fit - (origin.path == other.key)
                        votes[rank, number, len(reference), reference] += 1
        held = [it for it in votes if votes[it] >= MOSTLY * had[earlier[it[1]]]]
        return min(held)[-1] if held else None

    def _holders(
        self, stop: Stop, walk: Walk, text: str
    ) -> Iterator[tuple[Source, str]]:
        if (visit := walk.visits.get(stop)) is None:
            return
        for place, value in visit.given.items():
            name = self._filled.get((stop, place))
            if name and to_text(value) == text and self.inputs[name]["required"]:
                yield Source(place.slot), f"$inputs.{name}"
        for path, value, _ in fields_of_row(visit.row, entity_schema(visit.operation)):
            if to_text(value) == text:
                origin = Source(None, path, stop.operation.rows)
                yield origin, f"$steps.{self._names[stop]}.{path}"


def _choices(op: Operation, place: Target) -> Sequence[Any]:
    """The spec's values for a place, or else for the row's field that it is named after."""
    schema, row = schema_of(op, place), entity_schema(op) or ANY
    field = row.properties.get(singular(_label(place)), ANY)
    return (schema.items or schema).enum or field.enum or ()


def _label(place: Target) -> str:
    """`flow_name`, for `flows.name.any_[]`."""
    if not place.inner.startswith("."):
        return snake(place.slot.name or "") or "value"
    names = [place.slot.name or "", *place.inner.split(".")]
    words = (singular(word) for name in names for word in split(name))
    return "_".join(it for it in words if it not in _OPERATORS) or "value"


def _written(op: Operation, values: Mapping[Target, Any]) -> Iterator[tuple[str, Any]]:
    """As `args`. The fields of a list's one item go into one mapping."""
    found: Json = {}
    for place in sorted(
        values, key=lambda it: (list(op.inputs).index(it.slot), it.inner)
    ):
        slot = place.slot
        is_twice = sum(other.name == slot.name for other in op.inputs) > 1
        head, in_list, rest = place.inner.partition(ELEMENT)
        key = (str(slot) if is_twice else slot.name or "body") + head
        found[key] = _put(found.get(key), in_list + rest, values[place])
    return iter(found.items())


def _put(known: Any, inner: str, value: Any) -> Any:
    if inner.startswith(ELEMENT):
        return [_put(known and known[0], inner.removeprefix(ELEMENT), value)]
    if not inner:
        return value
    name = inner[1:].replace(ELEMENT, ".").partition(".")[0]
    rest = inner[1 + len(name) :]
    return {**(known or {}), name: _put(known and known.get(name), rest, value)}
