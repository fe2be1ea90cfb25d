"""What fills each slot of a tool's steps: an input, a constant, or nothing."""

from collections.abc import Mapping

from toolc.config.model import ArgumentConfig, ToolConfig
from toolc.design.arguments.slots import (
    Use,
    has_body_input,
    is_needed,
    usual_value,
)
from toolc.design.changes import may_be_left_out
from toolc.design.endpoints import Wiring, argument_config
from toolc.design.model import Draft
from toolc.design.names.locked import ArgumentKey
from toolc.facts.model import Api, Operation
from toolc.facts.paging import paging_slots
from toolc.frozen import replace
from toolc.openapi.model import Slot
from toolc.words import snake
from toolc.workflows.model import (
    Constant,
    Input,
    Step,
    Value,
)


class Binder:
    def __init__(
        self,
        api: Api,
        wirings: Mapping[str, Wiring],
        configs: Mapping[str, ToolConfig],
        draft: Draft,
        locked: Mapping[ArgumentKey, str],
    ) -> None:
        self._api, self._wirings, self._configs = api, wirings, configs
        self._draft, self._locked = draft, locked
        self.withheld: set[str] = set()
        """The API's names for what config hides or fixes, in the steps bound so far."""

    def bound(self, step: Step) -> Step:
        return self._as_configured(self._with_free_slots(step))

    def _with_free_slots(self, step: Step) -> Step:
        operation = self._api.operations[step.operation]
        hidden = self._wirings[step.operation].hidden
        bindings: dict[Slot, Value] = {}
        whole = {slot.location for slot in step.bindings if slot.name is None}
        for slot, parameter in operation.inputs.items():
            is_bound = slot in step.bindings or slot.location in whole
            if is_bound or slot in hidden or self._is_ours(operation, slot):
                continue
            if slot in step.defaults and not step.open:
                bindings[slot] = Constant(step.defaults[slot])
            elif step.open or (parameter.required and not self.stands(operation, slot)):
                bindings[slot] = Input(f"{step.name}:{slot}")
                if key := self._repeated_key(operation, slot):
                    held = step.bindings.get(key) or bindings.get(key)
                    bindings[slot] = held or bindings[slot]
        body = operation.body
        if step.open and body and body.schema.is_record and body.schema.additional:
            bindings[Slot("body", None)] = Input(f"{step.name}:body")
        elif body and body.required and not has_body_input(operation):
            # Every field is read-only, and the API still wants an object.
            bindings[Slot("body", None)] = Constant({})
        if not step.bindings:
            return replace(step, bindings=bindings)
        order = {slot: n for n, slot in enumerate(operation.inputs)}
        # A plan may set a page's size, but never what the runtime injects.
        filled = hidden - paging_slots(operation)
        merged = bindings | {s: v for s, v in step.bindings.items() if s not in filled}
        slots = sorted(merged, key=lambda slot: order.get(slot, len(order)))
        return replace(step, bindings={slot: merged[slot] for slot in slots})

    def _as_configured(self, step: Step) -> Step:
        """Less the inputs that config hides, and with the values that it fixes."""
        op = self._api.operations[step.operation]
        if not (self._draft.config.arguments or self._configs[op.key].arguments):
            return step
        bindings = dict(step.bindings)
        for slot, parameter in op.inputs.items():
            config = self.config(op, slot.name or "body")
            if config.hide and isinstance(bindings.get(slot), Input):
                needed = is_needed(Use(step, op, slot)) and not self.stands(op, slot)
                usual = usual_value(parameter) if needed else None
                default = usual if config.default is None else config.default
                if default is not None:
                    bindings[slot] = Constant(default)
                elif not needed:
                    del bindings[slot]
            if config.hide or config.value is not None:
                self.withheld.add(slot.name or "body")
        fixed = self.fixed(op)
        # Last, so that they stand over an object that is spread beside them.
        others = {slot: it for slot, it in bindings.items() if slot not in fixed}
        return replace(step, bindings=others | fixed)

    def fixed(self, op: Operation) -> dict[Slot, Value]:
        filled = self._wirings[op.key].hidden - paging_slots(op)
        own = self._configs[op.key]
        is_step = any(step.operation == op.key for step in self._draft.workflow.steps)
        configs = (own, self._draft.config) if is_step else (own,)
        return {
            slot: Constant(value)
            for config in configs
            for slot in (op.inputs if config.arguments else ())
            if (value := argument_config(config, slot.name or "body").value) is not None
            and slot not in filled
        }

    def _is_ours(self, op: Operation, slot: Slot) -> bool:
        """The API's own preview follows `dry_run`, unless an earlier build offered it."""
        preview = self._wirings[op.key].endpoint.preview
        if preview is None or preview.slot != str(slot):
            return False
        step = "" if op is self._draft.anchor else op.key
        return (slot.location, slot.name, step) not in self._locked

    def _repeated_key(self, op: Operation, slot: Slot) -> Slot | None:
        """The path's id, where an update's body must hold it too. A name may be a new one."""
        if op.method not in ("PUT", "PATCH") or slot.location != "body":
            return None
        key = Slot("path", op.path.rstrip("/").rpartition("/{")[2].removesuffix("}"))
        own, said = snake(slot.name or ""), snake(key.name or "")
        step = "" if op is self._draft.anchor else op.key
        is_repeated = (
            own in (said, said.rpartition("_")[2])
            and own.rpartition("_")[2] in ("id", "uuid")
            and key in op.inputs
            and op.inputs[slot].required
            and op.inputs[slot].schema.types == op.inputs[key].schema.types
            and not self.stands(op, slot)
            and (slot.location, slot.name, step) not in self._locked
        )
        return key if is_repeated else None

    def stands(self, op: Operation, slot: Slot) -> bool:
        """Whether it needs no value, though the spec may require one."""
        return may_be_left_out(op, self._wirings[op.key], slot)

    def config(self, op: Operation, *names: str | None) -> ArgumentConfig:
        own = self._draft.config
        found = not own.arguments.keys().isdisjoint(names)
        return argument_config(own if found else self._configs[op.key], *names)
