"""manifest.json: what was decided. Regeneration, diff and the runtime read it."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import asdict

from toolc.design.arguments.controls import needs_value_or_null
from toolc.design.arguments.folding import Json
from toolc.design.arguments.unions import variant_needs
from toolc.design.descriptions import prose
from toolc.design.descriptions.arguments import is_undescribed
from toolc.design.guards import injected_keys
from toolc.design.masking import declared_masks
from toolc.design.model import Argument, Builtin, Draft, Tool, Toolset
from toolc.design.names.locked import Locked
from toolc.design.names.moves import SIGNS, identity
from toolc.design.needs import selects_by_id
from toolc.design.shapes.fields import fields_of
from toolc.emit.addresses import Address, Addresses
from toolc.emit.read import FORMAT, digest
from toolc.emit.stamp import stamp
from toolc.facts.model import Api, Operation
from toolc.facts.rows import entity_schema
from toolc.facts.write import creates
from toolc.runtime.values import to_json
from toolc.words import snake
from toolc.workflows.declared.expressions import Mistake
from toolc.workflows.declared.scope import Result
from toolc.workflows.model import Constant, Field, Input, Row, Step
from toolc.workflows.walk import walk

BUILTIN_MODULE = "_builtin"


def manifest(
    toolset: Toolset, locked: Locked, addresses: Addresses, files: Mapping[str, str]
) -> Json:
    connection, mined = toolset.connection, toolset.mined
    logins = {s.name: _present(**vars(s.login)) for s in connection.schemes if s.login}
    document: Json = {
        "format": FORMAT,
        "name": toolset.name,
        **_present(title=toolset.api.title or None),
        "runtime": stamp(),
        "server": connection.server,
        "schemes": {
            s.name: _present(
                kind=s.kind, at=f"{s.location}.{s.parameter}", token_url=s.token_url
            )
            for s in connection.schemes
        },
        **_present(logins=logins or None),
        "security": connection.security,
        **_present(allow_origins=connection.allow_origins or None),
        **_present(masked=declared_masks(toolset.api, connection.mask) or None),
        "tools": [
            *(
                _tool(tool, toolset, addresses.tools[tool.name])
                for tool in toolset.tools
            ),
            *map(_builtin, toolset.builtins),
        ],
        "excluded": [_present(**asdict(entry)) for entry in toolset.excluded],
        "operations": {
            key: _operation(op, addresses.endpoints[key])
            for key, op in sorted(toolset.api.operations.items())
        },
        "shapes": _shapes(toolset),
    }
    # Even if empty, since a manifest without it does not say which scopes were needed.
    if toolset.api.schemes:
        operations = sorted(toolset.api.operations.items())
        document["scopes"] = {key: op.grants for key, op in operations if op.grants}
    retired = locked.retired(
        {n for t in toolset.tools for n in (t.name, *t.draft.aliases)}
    )
    if any(retired.values()):
        document["retired"] = retired
    if mined.episodes:
        document["traces"] = {
            "episodes": mined.episodes,
            "calls": mined.calls,
            "edges": mined.edges,
            **_present(candidates=mined.candidates or None),
            "near_misses": list(map(str, mined.near_misses)),
            "mined": mined.stored,
        }
    return document | {"files": {path: digest(files[path]) for path in sorted(files)}}


def _shapes(toolset: Toolset) -> dict[str, str]:
    """The API's own fields: `-` marks one that is left out, and `:` another shape."""
    found = {s.constant: (key, s) for key, s in toolset.shapes.items() if s}
    lines = {}
    for constant, (key, shape) in sorted(found.items()):
        entity = entity_schema(toolset.api.operations[key])
        fields = fields_of(entity) if entity else {}
        names = [n for n in (*shape.item, *shape.dropped) if n in fields or not fields]
        dropped = set(shape.dropped)
        for n, name in enumerate(names):
            inner = fields.get(name)
            kind = snake((inner.items or inner).name or "").upper() if inner else ""
            names[n] = "-" * (name in dropped) + name + f":{kind}" * (kind in found)
        lines[constant] = ", ".join(names)
    return lines


def _operation(op: Operation, address: Address) -> Json:
    signs = {sign: getattr(identity(op), sign) or None for sign in SIGNS}
    return _present(module=address.module, constant=address.name, **signs)


def _tool(tool: Tool, toolset: Toolset, address: Address) -> Json:
    draft = tool.draft
    steps = draft.workflow.steps
    calls = [s.operation for s in steps] + [s.wait.operation for s in steps if s.wait]
    properties = tool.definition["input_schema"]["properties"]
    clears = "clear_fields" in properties
    own = {a.name: _argument(a, draft, clears=clears) for a in draft.arguments}
    endpoint = toolset.endpoints[draft.anchor.key]
    entry = {
        "name": tool.name,
        "effect": draft.effect,
        "visible": tool.visible,
        "origin": draft.origin,
        "operation": draft.anchor.key,
        "steps": list(dict.fromkeys(calls)),
        "lookups": sorted(
            {a.lookup.listing.operation for a in draft.arguments if a.lookup}
        ),
        "arguments": {name: own.get(name, {"in": "tool"}) for name in properties},
        "module": address.module,
        "function": address.name,
    }
    return entry | _present(
        operation_id=draft.anchor.operation_id or None,
        gives_way=tool.gives_way or None,
        declared_as=draft.workflow.name or None,
        mined_as=draft.workflow.stem or None,
        renamed_from=draft.renamed_from,
        aliases=draft.aliases or None,
        approval=draft.config.approval,
        risks=draft.config.risks,
        creates=(clears and creates(draft.anchor)) or None,
        injected=sorted(injected_keys(draft, toolset)) or None,
        server=endpoint.server,
        security=endpoint.security,
        body_rules=_body_rules(draft) or None,
        outputs=list(draft.workflow.outputs) or None,
        fields=_fields(draft, toolset) or None,
        shape=(shape := toolset.shapes[draft.anchor.key]) and shape.constant,
        plan=None if draft.origin == "operation" else _plan(steps, toolset.api),
        replay=draft.workflow.replay,
        invisible=None if draft.config.description else _invisible(*_own_texts(draft)),
    )


def _body_rules(draft: Draft) -> Json:
    """What the API asks of a body as a whole, where its fields are arguments."""
    body = draft.anchor.body
    if not (
        body and any(a.location == "body" and a.wire_name for a in draft.arguments)
    ):
        return {}
    schema = body.schema
    return {**schema.constraints, **variant_needs(schema)} if schema.is_record else {}


def _builtin(builtin: Builtin) -> Json:
    definition, usual = builtin.definition, builtin.usual_name
    renamed = {"renamed_from": usual, "aliases": [usual]}
    return {
        "name": definition["name"],
        "effect": definition["effect"],
        "visible": builtin.visible,
        "origin": "builtin",
        "operation": None,
        "steps": [],
        "lookups": [],
        "arguments": {
            n: {"in": "tool"} for n in definition["input_schema"]["properties"]
        },
        "module": BUILTIN_MODULE,
    } | ({} if definition["name"] == usual else renamed)


def _argument(argument: Argument, draft: Draft, *, clears: bool) -> Json:
    parameter = argument.parameter
    elsewhere = argument.operation is not draft.anchor and argument.location != "lookup"
    return {"in": argument.location, "name": argument.wire_name} | _present(
        step=argument.operation.key if elsewhere else None,
        lookup=argument.lookup.listing.operation if argument.lookup else None,
        or_null=True if clears and _must_be_given_or_null(argument, draft) else None,
        selects=selects_by_id(argument.operation, argument.slot) or None,
        undescribed=True if is_undescribed(argument) else None,
        invisible=_invisible(parameter.description or parameter.schema.description),
    )


def _must_be_given_or_null(argument: Argument, draft: Draft) -> bool:
    op = argument.operation
    unfilled = op is draft.anchor and not argument.required and argument.default is None
    return unfilled and needs_value_or_null(op, argument.parameter)


def _plan(steps: Sequence[Step], api: Api) -> list[Json]:
    results = {step.name: Result.of(api.operations[step.operation]) for step in steps}
    return [_step(step, api, results) for step in steps]


def _step(step: Step, api: Api, results: Mapping[str, Result]) -> Json:
    parts = ((str(slot), part) for slot, v in step.bindings.items() for part in walk(v))
    flows = {slot: part for slot, part in parts if isinstance(part, Field | Row)}
    rows = step.for_each.rows if step.for_each else None
    unlisted = [s for s, part in flows.items() if not _in_spec(part, rows, results)]
    constants = {
        str(slot): to_json(value.value)
        for slot, value in step.bindings.items()
        if isinstance(value, Constant)
    }
    return {"name": step.name, "operation": step.operation} | _present(
        operation_id=api.operations[step.operation].operation_id or None,
        optional=step.optional or None,
        pick=step.pick and f"{step.pick.rule} {step.pick.by}".strip(),
        for_each=rows and (_reference(rows) if isinstance(rows, Field) else rows.name),
        bindings={slot: _reference(part) for slot, part in flows.items()} or None,
        constants=constants or None,
        not_in_spec=unlisted or None,
        support=step.support,
    )


def _in_spec(
    value: Field | Row, rows: Field | Input | None, results: Mapping[str, Result]
) -> bool:
    """Traces outlive the fields that they recorded, so a mined binding can go stale."""
    source = value if isinstance(value, Field) else rows
    if not isinstance(source, Field):
        return True
    path = value.path if value is source else f"{source.path}.{value.path}"
    try:
        results[source.step].locate([key for key in path.split(".") if key], "")
    except Mistake:
        return False
    return True


def _reference(value: Field | Row) -> str:
    whole = value.step if isinstance(value, Field) else "row"
    return f"{whole}.{value.path}" if value.path else whole


def _fields(draft: Draft, toolset: Toolset) -> str:
    """What the concise result shows, on one line to keep the file short."""
    names: list[str] = []
    for step in draft.workflow.steps:
        if step.shown and (shape := toolset.shapes[step.operation]):
            many = toolset.api.operations[step.operation].rows is not None
            within = f"{step.name}." if len(draft.workflow.steps) > 1 else ""
            shown = shape.row if many and not step.pick else shape.item
            names += [within + name for name in shown]
    return ", ".join(names)


def _own_texts(draft: Draft) -> tuple[str, ...]:
    if draft.workflow.description:
        return (draft.workflow.description,)
    return draft.anchor.summary, draft.anchor.description


def _invisible(*texts: str) -> list[str] | None:
    """Characters that were taken out of the spec's text, since they can hide orders."""
    if all(map(str.isascii, texts)):
        return None
    found = {
        c for text in texts if not text.isascii() for c in prose.INVISIBLE.findall(text)
    }
    return [f"U+{ord(character):04X}" for character in sorted(found)] or None


def _present(**values: Any) -> Json:
    return {key: value for key, value in values.items() if value is not None}
