"""Gives each write's endpoint the read of its row, and what it may do to that row."""

from collections.abc import Mapping
from typing import Literal

from toolc.config.model import ToolConfig
from toolc.design.endpoints import Wiring
from toolc.facts.answers import answer_of
from toolc.facts.kept_fields import kept_fields
from toolc.facts.model import Api, Operation
from toolc.facts.switches import deletions, preview
from toolc.facts.targets import RowRead, align, row_read, rows_by_id
from toolc.frozen import replace
from toolc.openapi.model import Slot
from toolc.runtime.writes.model import Fields, Target


def with_changes(
    api: Api, wirings: Mapping[str, Wiring], configs: Mapping[str, ToolConfig]
) -> dict[str, Wiring]:
    wired = dict(wirings)
    for key, op in api.operations.items():
        if op.effect == "read":
            continue
        read = _usable(row_read(api, op), api, wirings)
        merge, within = _merge(op, read)
        target = _target(op, read, within, wirings) if read else None
        has_no_row = merge is None and (read is None or read.is_holder)
        if has_no_row and (chosen := _usable(rows_by_id(api, op), api, wirings)):
            target = replace(_target(op, chosen, "", wirings), role="chosen")
        switch = preview(op)
        ours = {*map(str, wirings[key].hidden), *([switch.slot] if switch else [])}
        endpoint = replace(
            wirings[key].endpoint,
            target=target,
            merge=merge and _without(merge, ours),
            if_match=_if_match(op) if merge else None,
            deletes=deletions(api, op),
            preview=switch and replace(switch, safe=bool(configs[key].preview)),
        )
        fields = endpoint.merge
        readable = frozenset((*fields.kept, *fields.found_at) if fields else ())
        wired[key] = replace(wirings[key], endpoint=endpoint, readable=readable)
    return wired


def overwrites(op: Operation, slot: Slot) -> bool:
    """Whether a value in this slot takes the place of a row's, so that none is assumed."""
    if not op.facts.update.value or slot.location != "body" or slot not in op.inputs:
        return False
    return len(op.inputs[slot].schema.enum or ()) != 1


def may_be_left_out(op: Operation, wiring: Wiring, slot: Slot) -> bool:
    """Whether a slot needs no value, though the spec may require one."""
    endpoint = wiring.endpoint
    if endpoint.preview and endpoint.preview.slot == str(slot):
        return True
    if slot.location == "body" and not overwrites(op, slot):
        return False
    if op.method == "PATCH" and slot.location == "body" and endpoint.merge is None:
        return op.inputs[slot].schema.default is not None
    merge, target = endpoint.merge, endpoint.target
    if not (merge and target and target.role == "updated"):
        return False
    if slot.location == "header":
        return slot.name == endpoint.if_match
    readable = slot.name in wiring.readable
    is_envelope = merge.found_at.get(slot.name or "") == ""
    is_key = str(slot) in target.values.values()
    return slot.location == "body" and readable and not (is_envelope or is_key)


def _usable(
    read: RowRead | None, api: Api, wirings: Mapping[str, Wiring]
) -> RowRead | None:
    if read is None:
        return None
    op = api.operations[read.operation.key]
    filled = {*read.values, *read.defaults, *wirings[op.key].hidden}
    lacks = any(p.required and p.slot not in filled for p in op.parameters)
    return None if lacks or op.effect != "read" else read


def _merge(op: Operation, read: RowRead | None) -> tuple[Fields | None, str]:
    reply = answer_of(read.operation) if read and not read.is_holder else None
    if op.body is None or not op.body.schema.is_record:
        return None, ""
    if op.facts.update.value == "replaces":
        return kept_fields(op.body.schema, reply)
    return None, align(op.body.schema, reply).in_reply


def _without(fields: Fields, slots: set[str]) -> Fields:
    """Less the fields that the runtime fills itself, such as an idempotency key."""
    ours = {name for name in fields.names if f"body.{name}" in slots}
    return replace(
        fields,
        kept=tuple(name for name in fields.kept if name not in ours),
        unread=tuple(name for name in fields.unread if name not in ours),
        skipped=tuple(sorted({*fields.skipped, *ours})),
        required={k: it for k, it in fields.required.items() if k not in ours},
    )


def _target(
    op: Operation, read: RowRead, within: str, wirings: Mapping[str, Wiring]
) -> Target:
    role: Literal["updated", "replaced", "acted_on", "holder"] = "acted_on"
    if read.is_holder:
        role = "holder"
    elif (
        op.facts.update.value == "replaces" and op.body and not op.body.schema.is_record
    ):
        role = "replaced"
    elif op.facts.update.value or (op.method == "PUT" and op.body):
        role = "updated"
    return Target(
        wirings[read.operation.key].endpoint,
        role,
        within,
        {
            str(theirs): str(ours)
            for theirs, ours in read.values.items()
            if theirs != ours or theirs.location != "path"
        },
        {str(slot): value for slot, value in read.defaults.items()},
        any(p.required and p.name == _if_match(op) for p in op.parameters),
    )


def _if_match(op: Operation) -> str | None:
    headers = (p.name for p in op.parameters if p.location == "header")
    return next((name for name in headers if name.lower() == "if-match"), None)
