"""Names a proposal's steps and inputs, and turns its edges into values for slots."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import chain, count

from toolc.facts.model import Operation
from toolc.facts.paths import blanked
from toolc.facts.resources import step_name
from toolc.openapi.model import Parameter, Slot
from toolc.openapi.schema import Schema
from toolc.traces.calls import LOCATIONS
from toolc.words import plural, snake, split
from toolc.workflows.mined.graph import MOSTLY, Edge
from toolc.workflows.mined.profile.compatibility import role_of
from toolc.workflows.mined.profile.flows import ELEMENT, Source, Target
from toolc.workflows.mined.rules.entries import declared_list, entry_fields
from toolc.workflows.mined.rules.proposals import Member, Proposal
from toolc.workflows.mined.rules.reads import narrowing_slots
from toolc.workflows.model import (
    Declared,
    Field,
    Header,
    Input,
    Items,
    Record,
    Row,
    Segment,
    Template,
    Value,
)


class Binder:
    def __init__(self, proposal: Proposal, injected: Collection[str]) -> None:
        self.names = _step_names(proposal)
        self.bindings: dict[Operation, dict[Slot, Value]] = {
            op: {} for op in proposal.operations
        }
        self.declared: dict[str, Declared] = {}
        self.lists: dict[Operation, Input] = {}
        """For a write that repeats: the input with an entry for each call."""
        self._inputs: set[str] = set()
        self._injected = {name.lower() for name in injected}
        for member in proposal.members:
            self._bind(member)
        for member in proposal.members:
            # Only the anchor and writes offer all their optional slots.
            other = (
                proposal.root
                if member.operation is proposal.anchor
                else member.operation
            )
            for slot in _habitual_slots(member.edge, other):
                self._shared(other, slot)

    def _bind(self, member: Member) -> None:
        bound = self.bindings[member.operation]
        for edge in (member.edge, *member.also):
            bound.update(self.values(edge, skip=bound))
        if member.repeats:
            self._bind_entries(member.operation)
        for slot in () if member.optional else _relied_on(member.edge):
            shared = self._shared(member.edge.source, slot)
            if isinstance(shared, Input):
                self.declared[shared.name] = Declared(required=True)

    def _bind_entries(self, write: Operation) -> None:
        fields = [
            field
            for field in entry_fields(write, self.bindings[write])
            if field.name.lower() not in self._injected
        ]
        self.bindings[write] |= {field.slot: Row(field.name) for field in fields}
        self.lists[write] = entries = self._input(self.names[write], write)
        self.declared[entries.name] = declared_list(write, fields)

    def values(self, edge: Edge, skip: Collection[Slot] = ()) -> dict[Slot, Value]:
        """For the slots of the edge's target."""
        parts: dict[Slot, dict[Target, Value]] = {}
        for target, source in edge.bindings.items():
            is_picked = source.rows is not None and edge.target.effect != "read"
            if target.slot not in skip and not is_picked:
                value = self.value(edge.source, source)
                parts.setdefault(target.slot, {})[target] = value
        return {slot: self._joined(edge.target, found) for slot, found in parts.items()}

    def value(self, operation: Operation, source: Source) -> Value:
        if source.slot:
            return self._shared(operation, source.slot)
        step = self.names[operation]
        value: Value = Field(step, source.path)
        if source.rows is not None:
            value = Row(source.path)
        elif source.segment and source.path in LOCATIONS:
            value = Header(step, source.path)
        return Segment(value, source.segment) if source.segment else value

    def _shared(self, operation: Operation, slot: Slot) -> Value:
        """What fills a step's slot, which becomes an input if nothing does yet."""
        bound = self.bindings[operation]
        if slot not in bound:
            bound[slot] = self._input(snake(slot.name or "") or "value", operation)
        return bound[slot]

    def _input(self, name: str, operation: Operation) -> Input:
        name = _free(name, [self.names[operation]], self._inputs)
        self._inputs.add(name)
        return Input(name)

    def _joined(self, operation: Operation, parts: Mapping[Target, Value]) -> Value:
        target, value = next(iter(parts.items()))
        if target.inner.startswith("."):
            found = {part.inner: value for part, value in parts.items()}
            return self._record(operation, operation.inputs[target.slot], found)
        if not target.separator:
            return Items((value,)) if target.inner == ELEMENT else value
        before, after = (
            parts.get(half) or self._other_half(operation, half)
            for half in (target._replace(side=0), target._replace(side=1))
        )
        return Template((before, target.separator, after))

    def _record(
        self, operation: Operation, whole: Parameter, found: Mapping[str, Value]
    ) -> Value:
        """An object with the fields that were found, and an input for each other."""
        if "" in found:
            return found[""]
        if ELEMENT in found:
            return Items((found[ELEMENT],))
        schema = whole.schema
        if not found:
            given = self._input(snake(whole.name), operation)
            self.declared[given.name] = Declared("", schema, whole.required)
            return given
        fields = {}
        for name, child in schema.properties.items():
            inside = {
                inner.removeprefix(f".{name}"): value
                for inner, value in found.items()
                if inner.split(".")[1].removesuffix(ELEMENT) == name
            }
            # A filter's other fields are many, and none was seen to be needed.
            is_offered = operation.effect != "read" or name in schema.required
            if inside or (is_offered and not child.read_only):
                label, required = f"{whole.name}_{name}", name in schema.required
                part = Parameter(label, "body", child, required)
                fields[name] = self._record(operation, part, inside)
        return Record(fields)

    def _other_half(self, operation: Operation, half: Target) -> Input:
        whole = operation.inputs[half.slot]
        rest = self._input(_half_name(whole, half, self.names[operation]), operation)
        where = ("before", "after")[half.side]
        said = f"Only the part of {whole.name} {where} `{half.separator}`; "
        said += "this tool finds the other."
        said += f" {whole.name}: {whole.description}" if whole.description else ""
        self.declared[rest.name] = Declared(said, Schema.of({"type": "string"}), True)
        return rest


def _step_names(proposal: Proposal) -> dict[Operation, str]:
    names = {proposal.anchor: step_name(proposal.anchor, None)}
    for operation in proposal.operations:
        if operation not in names:
            name = _name(proposal, operation)
            path = blanked(operation.path)
            hints = [word for word in reversed(split(path)) if word not in split(name)]
            if name in names.values():
                name = _variant(proposal.member(operation)) or name
            names[operation] = _free(name, hints, names.values())
    return names


def _name(proposal: Proposal, operation: Operation) -> str:
    name, member = step_name(operation, proposal.anchor), proposal.member(operation)
    if member is None or operation.effect != "read":
        return plural(name) if member and member.repeats else name
    edge = member.edge
    if flow := edge.row_flow:
        is_joined = flow.source.rows == edge.source.rows
        return name if is_joined else plural(name)
    # Of a ticket's users, the result must say which one this is.
    role = max(map(role_of, edge.bindings.values()), default="")
    is_item = operation.path.rstrip("/").endswith("}") or not (
        "{" in operation.path or operation.rows is not None
    )
    return role if role and is_item else name


def _variant(member: Member | None) -> str:
    """The enum value in a path, such as `pdf`, that sets a step apart from its twin."""
    choices = member.edge.defaults.items() if member else ()
    chosen = (
        snake(str(value)) for (_, slot), value in choices if slot.location == "path"
    )
    return next(filter(str.isidentifier, chosen), "")


def _relied_on(edge: Edge) -> list[Slot]:
    """Optional slots of the source that the step cannot do without."""
    return narrowing_slots(edge) + [
        source.slot
        for target, source in edge.bindings.items()
        if source.slot
        and edge.target.inputs[target.slot].required
        and not edge.source.inputs[source.slot].required
    ]


def _habitual_slots(edge: Edge, read: Operation) -> list[Slot]:
    """Optional slots that callers nearly always set, and so must still be able to."""
    given: Counter[Slot] = Counter()
    for it, frequency in edge.agreeing if read.effect == "read" else ():
        slots = it.target_slots if read is edge.target else it.source_slots
        given.update(dict.fromkeys(slots, frequency.episodes))
    return [
        slot
        for slot, parameter in read.inputs.items()
        if not parameter.required and given[slot] > MOSTLY * edge.together
    ]


def _half_name(whole: Parameter, half: Target, step: str) -> str:
    """`head`, where the spec spells the value out as `base...head`, or `compare_to`."""
    form = rf"(\w{{1,32}})\}}?{re.escape(half.separator)}\{{?(\w{{1,32}})"
    if spelled := re.search(form, whole.description):
        return snake(spelled[half.side + 1])
    if half.separator.startswith(".."):
        return f"{step}_{('from', 'to')[half.side]}"
    return f"{snake(whole.name)}_{('prefix', 'suffix')[half.side]}"


def _free(name: str, hints: Iterable[str], taken: Collection[str]) -> str:
    hinted = (f"{hint}_{name}" for hint in hints)
    marked = (f"{'other_' * times}{name}" for times in count(1))
    return next(free for free in chain([name], hinted, marked) if free not in taken)
