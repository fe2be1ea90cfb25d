"""manifest.json: what was decided. Regeneration, diff and the runtime read it."""

import json
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from toolc.design import prose
from toolc.design.descriptions import is_undescribed
from toolc.design.folding import Json
from toolc.design.model import Argument, Draft, Tool, Toolset
from toolc.diagnostics import Place, refuse
from toolc.emit.modules import Address
from toolc.evidence.plan import Field, Row, Step
from toolc.evidence.references import walk
from toolc.spec.lists import rows_path

FORMAT = 1
FILE = "manifest.json"
BUILTIN_MODULE = "_builtin"
_TOOL_KEYS = {"name": str, "origin": str, "arguments": dict}


def manifest(
    toolset: Toolset, addresses: Mapping[str, Address], files: Mapping[str, str]
) -> Json:
    connection, mined = toolset.connection, toolset.mined
    document: Json = {
        "format": FORMAT,
        "name": toolset.name,
        "server": connection.server,
        "schemes": {
            s.name: _present(
                kind=s.kind, at=f"{s.location}.{s.parameter}", token_url=s.token_url
            )
            for s in connection.schemes
        },
        "security": connection.security,
        "tools": [
            *(_tool(tool, toolset, addresses[tool.name]) for tool in toolset.tools),
            *map(_builtin, toolset.builtins),
        ],
        "excluded": [
            {"operation": e.operation, "reason": e.reason} for e in toolset.excluded
        ],
    }
    if mined.episodes:
        document["traces"] = {
            "episodes": mined.episodes,
            "calls": mined.calls,
            "edges": mined.edges,
        }
    return document | {"files": {path: digest(files[path]) for path in sorted(files)}}


def digest(text: str) -> str:
    """Blind to line endings, which git may change on the way to another machine."""
    return sha256(text.replace("\r\n", "\n").encode(errors="replace")).hexdigest()[:16]


def read_manifest(package: Path) -> Json | None:
    """The manifest of an earlier build, or None if there was none."""
    path = package / FILE
    if not path.is_file():
        return None
    mend = "Restore it from version control, or build with --fresh --force."
    try:
        document: Json = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        place = Place(str(path), getattr(error, "lineno", None))
        raise refuse("broken-manifest", place, "This is not JSON.", mend) from None
    version = document.get("format") if isinstance(document, dict) else None
    if isinstance(version, int) and version > FORMAT:
        message = f"It has format {version}, and this toolc reads up to {FORMAT}."
        raise refuse("newer-manifest", Place(str(path)), message, "Upgrade toolc.")
    if version != FORMAT or not _is_sound(document):
        raise refuse(
            "broken-manifest", Place(str(path)), "toolc did not write this.", mend
        )
    return document


def require_manifest(package: Path) -> Json:
    if (document := read_manifest(package)) is None:
        raise refuse(
            "not-a-package",
            Place(str(package)),
            "There is no manifest.json here.",
            "Give the folder that `toolc build` wrote, such as generated/NAME_tools.",
        )
    return document


def _is_sound(document: Json) -> bool:
    tools = document.get("tools")
    return (
        isinstance(tools, list)
        and isinstance(document.get("files", {}), dict)
        and all(
            isinstance(tool, dict)
            and all(isinstance(tool.get(key), kind) for key, kind in _TOOL_KEYS.items())
            and "operation" in tool
            and all(
                isinstance(a, dict) and "in" in a for a in tool["arguments"].values()
            )
            for tool in tools
        )
    )


def _tool(tool: Tool, toolset: Toolset, address: Address) -> Json:
    draft = tool.draft
    steps = draft.workflow.steps
    calls = [s.operation for s in steps] + [s.wait.operation for s in steps if s.wait]
    own = {argument.name: _argument(argument, draft) for argument in draft.arguments}
    properties = tool.definition["input_schema"]["properties"]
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
        "function": address.function,
    }
    return entry | _present(
        operation_id=draft.anchor.operation_id or None,
        declared_as=draft.workflow.name or None,
        aliases=draft.aliases or None,
        approval=draft.config.approval,
        risks=draft.config.risks,
        server=endpoint.server,
        security=endpoint.security,
        fields=_fields(draft, toolset) or None,
        plan=[_step(step) for step in steps] if draft.origin != "operation" else None,
        invisible=_invisible(draft) or None,
    )


def _builtin(definition: Json) -> Json:
    return {
        "name": definition["name"],
        "effect": definition["effect"],
        "visible": True,
        "origin": "builtin",
        "operation": None,
        "steps": [],
        "lookups": [],
        "arguments": {
            n: {"in": "tool"} for n in definition["input_schema"]["properties"]
        },
        "module": BUILTIN_MODULE,
    }


def _argument(argument: Argument, draft: Draft) -> Json:
    elsewhere = argument.operation is not draft.anchor and argument.location != "lookup"
    return {"in": argument.location, "name": argument.wire_name} | _present(
        step=argument.operation.key if elsewhere else None,
        lookup=argument.lookup.listing.operation if argument.lookup else None,
        undescribed=True if is_undescribed(argument) else None,
    )


def _step(step: Step) -> Json:
    parts = ((str(slot), part) for slot, v in step.bindings.items() for part in walk(v))
    rows = step.for_each.rows if step.for_each else None
    flows = {
        slot: _reference(part) for slot, part in parts if isinstance(part, Field | Row)
    }
    return {"name": step.name, "operation": step.operation} | _present(
        optional=step.optional or None,
        for_each=rows and (_reference(rows) if isinstance(rows, Field) else rows.name),
        bindings=flows or None,
        support=step.support,
    )


def _reference(value: Field | Row) -> str:
    whole = value.step if isinstance(value, Field) else "row"
    return f"{whole}.{value.path}" if value.path else whole


def _fields(draft: Draft, toolset: Toolset) -> str:
    """What the concise result shows, on one line to keep the file short."""
    names: list[str] = []
    for step in draft.workflow.steps:
        if step.shown and (shape := toolset.shapes[step.operation]):
            many = rows_path(toolset.api.operations[step.operation]) is not None
            within = f"{step.name}." if len(draft.workflow.steps) > 1 else ""
            shown = shape.row if many and not step.pick else shape.item
            names += [within + name for name in shown]
    return ", ".join(names)


def _invisible(draft: Draft) -> list[str]:
    """Characters that were taken out of the spec's text, since they can hide orders."""
    op = draft.anchor
    texts = [op.summary, op.description, draft.workflow.description]
    texts += [argument.parameter.description for argument in draft.arguments]
    found = {
        c for text in texts if not text.isascii() for c in prose.INVISIBLE.findall(text)
    }
    return [f"U+{ord(character):04X}" for character in sorted(found)]


def _present(**values: Any) -> Json:
    return {key: value for key, value in values.items() if value is not None}
