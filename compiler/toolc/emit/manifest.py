"""manifest.json: what was decided. Regeneration, diff and the runtime read it."""

from collections.abc import Iterator, Mapping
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
from toolc.design.shapes.entities import ShapeDesign
from toolc.design.shapes.fields import fields_of
from toolc.emit import plans
from toolc.emit.addresses import Address, Addresses
from toolc.emit.read import FORMAT, digest
from toolc.emit.stamp import stamp
from toolc.facts.model import Api, Operation
from toolc.facts.rows import entity_schema
from toolc.facts.write import creates
from toolc.openapi.schema import Schema
from toolc.words import snake
from toolc.workflows.model import Step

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
    for name in own if "tucked" in tool.definition else ():
        own[name] |= _present(tucked=properties[name].get("x-tucked"))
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
        nullable=(draft.effect != "read" and _nullable(draft)) or None,
        outputs={n: plans.text(v) for n, v in draft.workflow.outputs.items()} or None,
        shaped=_shaped(draft, toolset) or None,
        fields=_fields(draft, toolset) or None,
        shape=(shape := toolset.shapes[draft.anchor.key]) and shape.constant,
        **_plan(draft, toolset.api),
        replay=draft.workflow.replay,
        invisible=None if draft.config.description else _invisible(*_own_texts(draft)),
    )


def _plan(draft: Draft, api: Api) -> Json:
    if draft.origin == "operation":
        return plans.fixed_values(draft.anchor_step, draft.anchor)
    workflow = draft.workflow
    return {"plan": plans.plan(workflow, api), "branches": plans.branches(workflow)}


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
        sends_default=_sends_own_default(argument) or None,
        base64=any(argument.wire_name in it.base64 for it in draft.writes) or None,
        selects=selects_by_id(argument.operation, argument.slot) or None,
        undescribed=True if is_undescribed(argument) else None,
        invisible=_invisible(parameter.description or parameter.schema.description),
    )


def _sends_own_default(argument: Argument) -> bool:
    """Whether a call without it sends something other than the API's default."""
    if argument.default is None:
        return False
    in_spec = argument.operation.inputs.get(argument.slot)
    return in_spec is None or in_spec.schema.default != argument.default


def _must_be_given_or_null(argument: Argument, draft: Draft) -> bool:
    op = argument.operation
    unfilled = op is draft.anchor and not argument.required and argument.default is None
    return unfilled and needs_value_or_null(op, argument.parameter)


def _nullable(draft: Draft) -> str:
    """The arguments and their fields that the API lets be null."""

    def paths(schema: Schema, path: str, depth: int) -> Iterator[str]:
        if schema.nullable:
            yield path
        for name, field in (schema.items or schema).properties.items() if depth else ():
            yield from paths(field, f"{path}.{name}", depth - 1)

    fields = (a for a in draft.arguments if a.location == "body")
    return ", ".join(p for a in fields for p in paths(a.parameter.schema, a.name, 2))


def _shown(draft: Draft, toolset: Toolset) -> Iterator[tuple[Step, ShapeDesign, str]]:
    """Each step in the result, with its shape and what stands before its fields."""
    for step in draft.workflow.steps:
        if step.shown and (shape := toolset.shapes[step.operation]):
            yield step, shape, f"{step.name}." if draft.workflow.steps[1:] else ""


def _fields(draft: Draft, toolset: Toolset) -> str:
    """What the concise result shows, on one line to keep the file short."""
    names: list[str] = []
    for step, shape, within in _shown(draft, toolset):
        many = toolset.api.operations[step.operation].rows is not None
        shown = shape.row if many and not step.pick else shape.item
        names += [within + name for name in shown]
    return ", ".join(names)


def _shaped(draft: Draft, toolset: Toolset) -> Json:
    """The paths of its result that the config's `shapes` name, by setting."""
    found: dict[str, list[str]] = {}
    for _, shape, within in _shown(draft, toolset):
        for setting, paths in vars(shape.config).items():
            for path in paths:
                found.setdefault(setting, []).append(within + path)
        for path, name in shape.config.rename.items():
            parent = path[: path.rfind(".") + 1]
            found.setdefault("renamed", []).append(within + parent + name)
    return found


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
