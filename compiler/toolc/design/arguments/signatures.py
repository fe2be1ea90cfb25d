"""A tool's arguments: one for each value that its steps need and nothing else gives."""

from collections.abc import Mapping

from msgspec import Struct

from toolc.config.model import ArgumentConfig, ToolConfig
from toolc.design.arguments.bindings import Binder
from toolc.design.arguments.slots import (
    Use,
    adjusted,
    is_joined,
    is_needed,
    parameter_at,
    usual_value,
)
from toolc.design.changes import overwrites
from toolc.design.endpoints import Wiring
from toolc.design.model import Argument, Draft
from toolc.design.names.arguments import argument_name, free_name
from toolc.design.names.locked import ArgumentKey
from toolc.facts.model import Api, Operation
from toolc.frozen import replace
from toolc.openapi.model import Parameter, Slot
from toolc.openapi.schema import Schema
from toolc.runtime.endpoint import FILE_NAME
from toolc.words import snake
from toolc.workflows.model import (
    Constant,
    Count,
    Declared,
    Input,
    Lookup,
    Query,
    Value,
)
from toolc.workflows.walk import walk, with_inputs_renamed

# Generated code uses these names, which an argument would shadow.
MODULE_NAMES = frozenset({"lookups", "shapes"})
HELPER_NAMES = frozenset(
    {"compact", "compare", "count", "join", "row", "rows_of", "shift", "url_segment"}
)
_UNDECLARED = Declared()


class Signatures(Struct, frozen=True):
    api: Api
    wirings: Mapping[str, Wiring]
    lookups: Mapping[tuple[str, Slot], Lookup]
    configs: Mapping[str, ToolConfig]

    def sign(self, draft: Draft, locked: Mapping[ArgumentKey, str]) -> Draft:
        return _Signer(self, draft, locked).signed()


class _Signer:
    def __init__(
        self, shared: Signatures, draft: Draft, locked: Mapping[ArgumentKey, str]
    ) -> None:
        self._shared, self._draft, self._locked = shared, draft, locked
        self._api = shared.api
        self._plain = draft.origin == "operation"
        self._binder = Binder(shared.api, shared.wirings, shared.configs, draft, locked)
        self._steps = tuple(map(self._binder.bound, draft.workflow.steps))
        self._taken = set(MODULE_NAMES if self._plain else MODULE_NAMES | HELPER_NAMES)
        if not (self._plain or any(isinstance(p, Count) for p in walk(draft.workflow))):
            self._taken.remove("count")
        if not self._plain and any(isinstance(p, Query) for p in walk(draft.workflow)):
            self._taken.add("select")
        # Names that other arguments had stay theirs, whichever is named first.
        self._reserved = self._taken | set(locked.values())
        self._arguments: dict[str, Argument] = {}
        """By the name that the workflow has for the input."""

    def signed(self) -> Draft:
        for given, uses in self._uses().items():
            self._add(given, uses)
        workflow = replace(self._draft.workflow, steps=self._steps)
        plan = self._steps, workflow.outputs, workflow.control
        for part in () if self._plain else walk(plan):
            if isinstance(part, Input) and part.name not in self._arguments:
                self._add_loose(part)
        names = {given: argument.name for given, argument in self._arguments.items()}
        arguments = [
            replace(a, scope=with_inputs_renamed(a.scope, names)) if a.scope else a
            for a in self._arguments.values()
        ]
        endpoints = (self._shared.wirings[s.operation].endpoint for s in self._steps)
        return replace(
            self._draft,
            workflow=with_inputs_renamed(workflow, names),
            writes=tuple(endpoint for endpoint in endpoints if endpoint.writes),
            withheld=tuple(sorted(self._binder.withheld)),
            arguments=tuple(sorted(arguments, key=lambda a: not a.required)),
        )

    def _uses(self) -> dict[str, list[Use]]:
        uses: dict[str, list[Use]] = {}
        anchor = self._draft.anchor.key
        for step in sorted(self._steps, key=lambda step: step.operation != anchor):
            operation = self._api.operations[step.operation]
            for slot, value in step.bindings.items():
                if isinstance(value, Input) and not value.path:
                    uses.setdefault(value.name, []).append(Use(step, operation, slot))
        return uses

    def _add(self, given: str, uses: list[Use]) -> None:
        step, op, slot = uses[0]
        declared = self._draft.workflow.inputs.get(given, _UNDECLARED)
        found = next(filter(None, map(self._lookup, uses)), None)
        takes_name = found is not None and found[0].sends == "id"
        preferred = self._preferred(given, uses[0], takes_name=takes_name)
        config = self._binder.config(op, slot.name or "body", preferred)
        if config.lookup is False:
            found, preferred = None, self._preferred(given, uses[0], takes_name=False)
        parameter = adjusted(parameter_at(op, slot), declared, config)
        needed = any(map(self._must_be_given, uses))
        if parameter.required and self._binder.stands(op, slot):
            parameter = replace(parameter, required=False)
        default = declared.default if config.default is None else config.default
        if default is None:
            usual = usual_value(parameter) if needed else None
            default = step.defaults.get(slot, usual)
            # What all episodes chose is what a further step is for, and no default.
            is_purpose = slot in step.defaults and op is not self._draft.anchor
            if default is not None and overwrites(op, slot) and not is_purpose:
                default = None
        if declared.schema and default is None:
            default = declared.schema.default
        required = needed if declared.required is None else declared.required
        lookup, scope = found or (None, {})
        self._arguments[given] = Argument(
            self._name(preferred, config, slot.location, op, slot),
            slot.location,
            slot.name,
            op,
            parameter,
            required and default is None,
            default,
            lookup,
            self._scope(lookup, scope) if lookup else {},
            joined=bool(lookup and is_joined(parameter)),
            said=config.description or declared.description,
        )

    def _must_be_given(self, use: Use) -> bool:
        return is_needed(use) and not self._binder.stands(use.operation, use.slot)

    def _add_loose(self, given: Input) -> None:
        """An input that fills no slot by itself: part of a template, or of a condition."""
        declared = self._draft.workflow.inputs.get(given.name, _UNDECLARED)
        schema = declared.schema or Schema.of(
            {"type": "object" if given.path else "string"}
        )
        location, op = "tool", self._draft.anchor
        steps = [s for s in self._steps if given in walk(s)]
        for step in steps:
            for slot, value in step.bindings.items():
                if given in walk(value):
                    location, op = slot.location, self._api.operations[step.operation]
        config = self._binder.config(op, given.name)
        parameter = adjusted(Parameter(given.name, "body", schema), declared, config)
        defaults = (config.default, declared.default, schema.default)
        default = next((it for it in defaults if it is not None), None)
        required = declared.required
        if required is None:
            required = not all(step.optional for step in steps)
        name = self._name(given.name, config, location, op, Slot("body", given.name))
        self._arguments[given.name] = Argument(
            name,
            location,
            given.name,
            op,
            parameter,
            required and default is None,
            default,
            said=config.description or declared.description,
        )

    def _lookup(self, use: Use) -> tuple[Lookup, dict[Slot, Value | None]] | None:
        lookup = self._shared.lookups.get((use.operation.key, use.slot))
        if lookup is None:
            return None
        scope = {
            needed: use.step.bindings.get(holder) if holder else None
            for needed, holder in lookup.scope.items()
        }
        # Names are resolved before the first step, so no step's result can be their scope.
        known = all(
            v is None or isinstance(v, Input | Constant) for v in scope.values()
        )
        return (lookup, scope) if known else None

    def _scope(
        self, lookup: Lookup, scope: Mapping[Slot, Value | None]
    ) -> dict[Slot, Value]:
        source = self._api.operations[lookup.listing.operation]
        hidden = self._shared.wirings[source.key].hidden
        fixed = self._binder.fixed(source)
        return {
            slot: value or self._add_for_lookup(source, slot)
            for slot, value in scope.items()
            if slot not in hidden and slot not in fixed
        } | fixed

    def _add_for_lookup(self, source: Operation, slot: Slot) -> Input:
        given = f"lookup:{slot}"
        if given not in self._arguments:
            preferred = argument_name(source, slot, takes_name=False)
            config = self._binder.config(source, slot.name, preferred)
            name = self._name(preferred, config, "lookup", source, slot)
            parameter = adjusted(source.inputs[slot], _UNDECLARED, config)
            self._arguments[given] = Argument(
                name,
                "lookup",
                slot.name,
                source,
                parameter,
                False,
                usual_value(parameter),
            )
        return Input(given)

    def _preferred(self, given: str, use: Use, *, takes_name: bool) -> str:
        workflow = self._draft.workflow
        # A trail's description speaks of its filters by these names.
        is_filter = workflow.stem and use.slot.location != "path" and not takes_name
        if (workflow.name or is_filter) and ":" not in given:
            return given
        body = use.operation.body
        files = body.files if body else ()
        if len(files) == 1 and use.slot.name == files[0] + FILE_NAME:
            many = use.operation.inputs[use.slot].schema.items
            return "filenames" if many else "filename"
        if use.slot not in use.operation.inputs:
            return snake(use.slot.name or "") or f"more_{use.slot.location}_fields"
        return argument_name(use.operation, use.slot, takes_name=takes_name)

    def _name(
        self,
        preferred: str,
        config: ArgumentConfig,
        location: str,
        op: Operation,
        slot: Slot,
    ) -> str:
        step = "" if op is self._draft.anchor or location == "lookup" else op.key
        locked = self._locked.get((location, slot.name, step))
        chosen = config.name or (None if self._draft.workflow.name else locked)
        taken = self._taken if chosen or self._draft.workflow.name else self._reserved
        name = free_name(chosen or preferred, slot, taken)
        self._taken.add(name)
        self._reserved.add(name)
        return name
