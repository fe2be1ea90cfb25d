"""Finds where the user wrote an operation id that has since passed to another operation."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from toolc.config.load import Settings
from toolc.design.names.locked import Locked
from toolc.diagnostics import Diagnostic, Place
from toolc.facts.model import Api
from toolc.workflows.model import Workflow


def shifted_ids(
    locked: Locked, api: Api, settings: Settings, arazzo: Iterable[Workflow]
) -> Iterator[Diagnostic]:
    holders = {e.operation_id: e.operation for e in api.excluded if e.operation_id}
    holders |= {op.operation_id: key for key, op in api.operations.items()}
    earlier: dict[str, list[str]] = {}
    for key, about in locked.records.items():
        if "operation_id" in about:
            earlier.setdefault(about["operation_id"], []).append(key)
    shifted = {
        name.casefold(): (keys[-1], holders[name])
        for name, keys in earlier.items()
        if name in holders
        and holders[name] not in (locked.moves.get(k, k) for k in keys)
    }
    if not shifted:
        return
    # What a spec says of itself changes together with its ids.
    for name, place in (
        *(
            (name, settings.place(str(at[0]), *at[1:]))
            for name, at in references(settings.said)
        ),
        *_retargeted_steps(locked, api, arazzo),
    ):
        if keys := shifted.get(name.strip().casefold()):
            was, now = keys
            mend = (
                f"Write {locked.moves[was]!r} to keep its meaning"
                if was in locked.moves
                else f"This build has no {was}. Remove this"
            )
            yield Diagnostic(
                "operation-id-shifted",
                place,
                f"{name.strip()!r} meant {was} in the last build, and is now the id of"
                f" {now}.",
                f"{mend}, or write {now!r} if you mean that one.",
            )


def references(said: Mapping[str, Any]) -> Iterator[tuple[str, tuple[str | int, ...]]]:
    """Each text of a valid config that may be an operation id, with the keys to it."""
    for key, entry in said.get("tools", {}).items():
        yield key, ("tools", key)
        for name, argument in (entry or {}).get("arguments", {}).items():
            if isinstance(lookup := (argument or {}).get("lookup"), str):
                yield lookup, ("tools", key, "arguments", name, "lookup")
    for name, workflow in said.get("workflows", {}).items():
        for key, step in workflow["steps"].items():
            at = "workflows", name, "steps", key
            yield step["call"], (*at, "call")
            if step.get("wait"):
                yield step["wait"]["call"], (*at, "wait", "call")
    for n, selector in enumerate(said.get("include", ())):
        kind, _, name = selector.partition(":")
        if kind.strip().lower() == "operation":
            yield name, ("include", n)
    for verdict, entries in said.get("mined", {}).items():
        for n, entry in enumerate(entries):
            yield from ((name, ("mined", verdict, n)) for name in entry.split("->"))


def _retargeted_steps(
    locked: Locked, api: Api, workflows: Iterable[Workflow]
) -> Iterator[tuple[str, Place]]:
    """Steps that have the name and the id that they had, on another operation."""
    before = {
        (tool.get("declared_as"), step["name"], step.get("operation_id")): step
        for tool in locked.tools
        for step in tool.get("plan", ())
    }
    for workflow in workflows:
        for step in workflow.steps:
            name = api.operations[step.operation].operation_id
            was = before.get((workflow.name, step.name, name))
            if was and locked.moves.get(was["operation"]) != step.operation:
                yield name, workflow.place or api.place
