"""Guards that still match part of the API, and that a change to it has slipped past.

Only the earlier manifest can show these, so `--fresh` forgets them.
"""

from collections.abc import Collection, Iterator

from toolc.config.load import Settings
from toolc.design.arguments.folding import Json
from toolc.design.masking import declared_masks
from toolc.design.model import Draft, Toolset
from toolc.diagnostics import LOST_GUARD, Diagnostic
from toolc.runtime.values import to_json


def injected_keys(draft: Draft, toolset: Toolset) -> set[str]:
    """The keys of the call's context that a tool sends."""
    endpoints = (toolset.endpoints[step.operation] for step in draft.workflow.steps)
    return {key for endpoint in endpoints for key in endpoint.inject.values()}


def slipped_exclusions(
    earlier: Json, toolset: Toolset, selectors: Collection[str]
) -> Iterator[Diagnostic]:
    """An operation that lost its tag, or moved out from under its path."""
    api = toolset.api
    had = {tool["operation"] for tool in earlier.get("tools", ())}
    plain = (t.draft for t in toolset.tools if t.draft.origin == "operation")
    unasked = {d.anchor.key for d in plain if d.config.drop is None} - had
    still = {entry.operation for entry in api.excluded}
    for entry in earlier.get("excluded", ()):
        if entry.get("selector") not in selectors or entry["operation"] in still:
            continue
        op = api.find(entry["operation"]) or api.find(entry.get("operation_id", ""))
        if op and op.key in unasked:
            yield Diagnostic(
                LOST_GUARD,
                op.place,
                f"{entry['selector']!r} excluded {entry['operation']} until now, and"
                f" does not match {op.key}.",
                f"Add {to_json(f'operation:{op.key}')} to `exclude`, or let it have a"
                f" tool with `tools: {{{to_json(op.key)}: {{drop: false}}}}`.",
            )


def slipped_masks(
    earlier: Json, toolset: Toolset, settings: Settings
) -> Iterator[Diagnostic]:
    """A masked field that has left the spec may be there under a new name."""
    mask = settings.config.mask
    lost = {*earlier.get("masked", ())} - {*declared_masks(toolset.api, mask)}
    for index, path in enumerate(mask):
        if path in lost:
            yield Diagnostic(
                LOST_GUARD,
                settings.place("mask", index),
                f"The spec no longer has {path!r}. Under a new name, its value would"
                " not be masked.",
                "Give its new name, or remove the entry.",
            )


def slipped_injections(
    earlier: Json, toolset: Toolset, settings: Settings
) -> Iterator[Diagnostic]:
    """A tool that lost an injected parameter, and gained one that a model would fill."""
    entries = {tool["name"]: tool for tool in earlier.get("tools", ())}
    places = {key: name for name, key in reversed(settings.config.inject.items())}
    for draft in (tool.draft for tool in toolset.tools if tool.name in entries):
        before = entries[draft.name]
        lost = places.keys() & before.get("injected", ())
        if not lost or not (lost := lost - injected_keys(draft, toolset)):
            continue
        known = {about.get("name") for about in before["arguments"].values()}
        known.update(draft.config.arguments)
        new = {
            a.wire_name or a.name for a in draft.arguments if a.wire_name not in known
        }
        if new := new - known:
            key = min(lost)
            yield Diagnostic(
                LOST_GUARD,
                settings.place("inject", places[key]),
                f"{draft.name} no longer sends `{key}` from the context, and a model"
                f" could now set {', '.join(map(repr, sorted(new)))}.",
                "Add the parameter that took its place to `inject`. If none did, list"
                " the new ones under that tool's `arguments`.",
            )
