"""Config that does nothing, as happens after a typo or when the API changes."""

from collections.abc import Iterator, Sequence

from toolc.config.load import Settings
from toolc.config.model import ArgumentConfig
from toolc.design.argument_names import argument_name
from toolc.design.endpoints import Wirer
from toolc.design.model import Draft
from toolc.design.shapes import Shapes
from toolc.diagnostics import Diagnostic, suggest
from toolc.runtime.servers import origin
from toolc.spec.model import Api


def stale_config(
    settings: Settings, api: Api, drafts: Sequence[Draft], wirer: Wirer, shaper: Shapes
) -> Iterator[Diagnostic]:
    for draft in drafts:
        if draft.config.arguments:
            yield from _stale_arguments(api, draft)
    for n, url in enumerate(settings.config.allow_origins):
        if not origin(url):
            yield Diagnostic(
                "config-no-effect",
                settings.place("allow_origins", n),
                f"{url!r} is not an origin, so it allows nothing.",
                "Write it with its scheme, as in https://uploads.example.com.",
            )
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


def _stale_arguments(api: Api, draft: Draft) -> Iterator[Diagnostic]:
    known = set(_argument_keys(api, draft))
    names = {argument.name for argument in draft.arguments}
    for entry in draft.entries:
        for key, config in entry.config.arguments.items():
            # Another spelling of a known argument has been replaced by the API's own.
            if (
                key in draft.config.arguments.keys() - known
                and config.name not in names
            ):
                yield Diagnostic(
                    "config-no-match",
                    entry.place("arguments", key),
                    f"{draft.name} has no parameter {key!r}, so its settings do nothing.",
                    suggest(
                        key, sorted(known), f"Use one of: {', '.join(sorted(known))}."
                    ),
                )
            elif draft.origin != "operation" and (setting := _on_the_wire(config)):
                yield Diagnostic(
                    "config-no-effect",
                    entry.place("arguments", key, setting),
                    f"`{setting}` belongs to an operation, and {draft.name} is a workflow.",
                    "Set it under the operation's id, and it holds here too.",
                )


def _argument_keys(api: Api, draft: Draft) -> Iterator[str]:
    for step in draft.workflow.steps:
        op = api.operations[step.operation]
        for slot in op.inputs:
            yield slot.name or "body"
            yield from (
                argument_name(api, op, slot, takes_name=t) for t in (True, False)
            )
    for argument in draft.arguments:
        own = (
            argument.operation is draft.anchor and argument.slot in draft.anchor.inputs
        )
        if draft.workflow.name or not own:
            yield from filter(None, (argument.name, argument.wire_name))


def _on_the_wire(config: ArgumentConfig) -> str | None:
    said = {"slashes": config.slashes, "base64": config.base64}
    said["lookup"] = True if config.lookup else None
    return next((setting for setting, value in said.items() if value is not None), None)
