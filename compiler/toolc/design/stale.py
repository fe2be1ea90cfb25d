"""Config that no longer matches anything, as happens when the API changes."""

from collections.abc import Iterator, Sequence

from toolc.config.load import Settings
from toolc.design.argument_names import argument_name
from toolc.design.endpoints import Wirer
from toolc.design.model import Draft
from toolc.design.shapes import Shapes
from toolc.diagnostics import Diagnostic, suggest
from toolc.spec.model import Api


def stale_config(
    settings: Settings, api: Api, drafts: Sequence[Draft], wirer: Wirer, shaper: Shapes
) -> Iterator[Diagnostic]:
    for draft in drafts:
        if draft.config.arguments:
            yield from _stale_arguments(settings, api, draft)
    for name in sorted(wirer.unused_inject):
        known = {
            slot.name or "" for op in api.operations.values() for slot in op.inputs
        }
        yield Diagnostic(
            "config-no-match",
            settings.place("inject", name),
            f"No operation has a parameter {name!r}, so nothing is injected.",
            suggest(name, sorted(known), "Use the parameter's name in the spec."),
        )
    for path, message, next_step in shaper.warnings:
        place = settings.place("shapes", *path)
        yield Diagnostic("config-no-match", place, message, next_step)


def _stale_arguments(
    settings: Settings, api: Api, draft: Draft
) -> Iterator[Diagnostic]:
    known = {*draft.workflow.inputs, *(argument.name for argument in draft.arguments)}
    for step in draft.workflow.steps:
        op = api.operations[step.operation]
        for slot in op.inputs:
            known.add(slot.name or "body")
            known.update(
                argument_name(api, op, slot, takes_name=t) for t in (True, False)
            )
    for name in sorted(draft.config.arguments.keys() - known):
        entries = settings.config.tools.items()
        key = next(key for key, entry in entries if name in entry.arguments)
        yield Diagnostic(
            "config-no-match",
            settings.place("tools", key, "arguments", name),
            f"{draft.name} has no argument {name!r}, so its settings do nothing.",
            suggest(name, sorted(known), "Correct or remove it."),
        )
