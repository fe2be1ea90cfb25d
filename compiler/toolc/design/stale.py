"""Config that does nothing, as happens after a typo or when the API changes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from toolc.config.load import Settings
from toolc.config.model import ArgumentConfig
from toolc.design.arguments.schemas import type_of
from toolc.design.builtins import builtin_names
from toolc.design.entries import argument_guard
from toolc.design.model import Draft
from toolc.design.names.arguments import argument_name
from toolc.design.shapes.entities import Shapes
from toolc.diagnostics import LOST_GUARD, Diagnostic, suggest
from toolc.facts.model import Api
from toolc.runtime.http.servers import origin


def stale_config(
    settings: Settings,
    api: Api,
    prefix: str,
    drafts: Sequence[Draft],
    shaper: Shapes,
) -> Iterator[Diagnostic]:
    for draft in drafts:
        if draft.config.arguments:
            yield from _stale_arguments(api, draft)
    yield from _unknown_tools(settings, prefix, drafts)
    for n, url in enumerate(settings.config.allow_origins):
        if not origin(url):
            yield Diagnostic(
                "config-unfit",
                settings.place("allow_origins", n),
                f"{url!r} is not an origin, so it allows nothing.",
                "Write it with its scheme, as in https://uploads.example.com.",
            )
    for path, message, next_step in shaper.warnings:
        place = settings.place("shapes", *path)
        yield Diagnostic("config-no-match", place, message, next_step)


def _unknown_tools(
    settings: Settings, prefix: str, drafts: Sequence[Draft]
) -> Iterator[Diagnostic]:
    """A description that someone wrote may send the model to a tool that is gone."""
    known = {name for draft in drafts for name in (draft.name, *draft.aliases)}
    known.update(builtin_names(prefix))
    for draft in drafts:
        written = draft.config.description or draft.workflow.description
        if not written:
            continue
        named = set(re.findall(rf"\b{prefix}_\w+", written))
        for name in sorted(named - known - {a.name for a in draft.arguments}):
            yield Diagnostic(
                "description-unknown-tool",
                draft.workflow.place or settings.place("tools"),
                f"The description of {draft.name} names {name}, which is no generated tool.",
                suggest(name, sorted(known), "Correct it, unless it is in custom.py."),
            )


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
                    LOST_GUARD if argument_guard(config) else "config-no-match",
                    entry.place("arguments", key),
                    f"{draft.name} has no parameter {key!r}, so its settings do nothing.",
                    suggest(
                        key, sorted(known), f"Use one of: {', '.join(sorted(known))}."
                    ),
                )
            offered = (a for a in draft.arguments if key in (a.name, a.wire_name))
            if argument_guard(config) in ("hide", "value") and any(
                a.location != "lookup" for a in offered
            ):
                yield Diagnostic(
                    LOST_GUARD,
                    entry.place("arguments", key),
                    f"{draft.name} cannot be called without {key!r}, so it is not hidden.",
                    "Give the API's own parameter a `value` to send in its place.",
                )
            for setting, reason in _misfits(draft, key, config):
                yield Diagnostic(
                    "config-unfit",
                    entry.place("arguments", key, setting),
                    f"`{setting}` does not suit {key!r} of {draft.name}.",
                    reason,
                )


def _misfits(
    draft: Draft, key: str, config: ArgumentConfig
) -> Iterator[tuple[str, str]]:
    """Settings of one argument, each with what would be right."""
    if draft.origin != "operation":
        on_the_wire = {
            "slashes": config.slashes,
            "base64": config.base64,
            "lookup": config.lookup,
        }
        for setting in filter(on_the_wire.get, on_the_wire):
            yield setting, "Set it on the operation, and it holds in the workflow too."
        return
    arguments = [
        a
        for a in draft.arguments
        if key in (a.name, a.wire_name) and a.slot in draft.anchor.inputs
    ]
    places = {argument.location for argument in arguments}
    if config.slashes and places and "path" not in places:
        yield "slashes", "Only a path parameter takes it."
    if config.base64 and places and "body" not in places:
        yield "base64", "Only a field of the body takes it."
    fixed = [] if config.value is None or config.schema else [config.value]
    for parameter in (p for p in draft.anchor.inputs.values() if p.name == key):
        if advice := _unfit(fixed, parameter.schema.types, parameter.schema.enum):
            yield "value", advice
    for argument in (a for a in arguments if not a.lookup):
        in_spec = draft.anchor.inputs[argument.slot].schema
        types = () if config.schema else (in_spec.items or in_spec).types
        if advice := _unfit(config.enum or (), types, None):
            yield "enum", advice
        schema = argument.parameter.schema
        defaults = [] if config.default is None else [config.default]
        if advice := _unfit(defaults, schema.types, schema.enum):
            yield "default", advice


def _unfit(
    values: Iterable[Any], types: Sequence[str], enum: Sequence[Any] | None
) -> str | None:
    for value in values:
        if types and all(type_of(value, kind) != kind for kind in types):
            return f"Give a value of the type {' or '.join(types)}."
        if enum and value not in enum:
            return suggest(str(value), map(str, enum), "Give one of its enum's values.")
    return None


def _argument_keys(api: Api, draft: Draft) -> Iterator[str]:
    for step in draft.workflow.steps:
        op = api.operations[step.operation]
        for slot in op.inputs:
            yield slot.name or "body"
            yield from (argument_name(op, slot, takes_name=t) for t in (True, False))
    for argument in draft.arguments:
        own = (
            argument.operation is draft.anchor and argument.slot in draft.anchor.inputs
        )
        if draft.workflow.name or not own:
            yield from filter(None, (argument.name, argument.wire_name))
