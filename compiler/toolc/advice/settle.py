"""Designs the tools with as much of the advice as holds."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from toolc.advice.names import name_faults
from toolc.config.advice import SKIPPED, Advice, Trail
from toolc.config.load import Settings, ToolEntry, last_to_set
from toolc.design.costs import tokens
from toolc.design.model import Tool, Toolset
from toolc.design.operations import NamedOperations
from toolc.design.surface import MOST_TOKENS, MOST_TOOLS
from toolc.diagnostics import LOST_GUARD, Diagnostic, InputError
from toolc.facts.model import Api
from toolc.frozen import replace

Design = Callable[[Settings], Toolset]
MAKE_ROOM = "Move it up, or make fewer tools visible."
_ONLY_A_HINT = "description-unknown-tool"


def settle(
    advice: Advice,
    settings: Settings,
    api: Api,
    name: Callable[[Settings], NamedOperations],
    design: Design,
) -> tuple[Toolset, Advice]:
    """Each round takes out what was found wrong. Only the user's own faults are raised."""
    advice = advice.without(name_faults(advice, api, name(settings), settings))
    own_file = settings.document.place().file if settings.document else None

    @cache
    def unadvised() -> set[tuple[str, str]]:
        return {(it.code, it.place.pointer) for it in design(settings).warnings}

    def attempt(advice: Advice) -> tuple[Toolset | None, list[Diagnostic]]:
        """Also the faults that the advice has, or that it causes elsewhere."""
        try:
            toolset = design(advice.under(settings))
        except InputError as error:
            if not any(map(advice.owns, error.diagnostics)):
                unadvised()
            return None, list(error.diagnostics)
        return toolset, [*_dead(toolset)] + [
            it
            for it in toolset.warnings
            if (advice.owns(it) and it.code != _ONLY_A_HINT)
            or (
                (it.place.file == own_file or it.code == LOST_GUARD)
                and it.code != _ONLY_A_HINT
                and (it.code, it.place.pointer) not in unadvised()
            )
        ]

    def culprit(advice: Advice, harm: Diagnostic) -> Diagnostic:
        """The first entry with which the harm shows, found by halving."""
        entries = advice.entries()
        low, high = 0, len(entries)
        while high - low > 1:
            middle = (low + high) // 2
            _, faults = attempt(_less(advice, entries[middle:]))
            harms = any(it.place == harm.place for it in faults)
            low, high = (low, middle) if harms else (middle, high)
        message = f"It would break {harm.place.portable}: {harm.message}"
        return advice.fault(entries[low], message, "Remove it.")

    while True:
        toolset, faults = attempt(advice)
        if toolset and not faults:
            shorter = _within_limits(advice, toolset)
            if shorter is advice:
                return toolset, advice
        elif not advice.entries():
            raise InputError(*faults)
        else:
            own = list(filter(advice.owns, faults))
            shorter = advice.without(own or [culprit(advice, faults[0])])
        if (shorter.held, shorter.unlisted) == (advice.held, advice.unlisted):
            raise InputError(*faults or shorter.skipped[-1:])
        advice = shorter


def _less(advice: Advice, entries: Sequence[Trail]) -> Advice:
    return advice.without(advice.fault(entry, "", "") for entry in entries)


def _within_limits(advice: Advice, toolset: Toolset) -> Advice:
    """The user's `visible: true` may exceed the budget, and a model's may not."""
    asked = {entry.place().pointer: (tool, entry) for tool, entry in _listed(toolset)}
    order = [advice.document.place(*trail).pointer for trail in advice.entries()]
    ranked = [asked[pointer] for pointer in order if pointer in asked]
    ranked.sort(key=lambda pair: not pair[0].draft.workflow.name)
    surface = toolset.surface
    if len(surface) <= MOST_TOOLS and tokens(surface) <= MOST_TOKENS:
        return advice
    names = {tool.name for tool, _ in ranked}
    shown = [it for it in surface if it["name"] not in names]
    for tool, entry in ranked:
        with_it = [*shown, tool.definition]
        if len(with_it) <= MOST_TOOLS and tokens(with_it) <= MOST_TOKENS:
            shown = with_it
            continue
        fault = Diagnostic(
            SKIPPED,
            entry.place("visible"),
            f"{tool.name} takes {tokens([tool.definition])} tokens, and the more"
            " important tools leave no room for it. Search still finds it.",
            MAKE_ROOM,
        )
        workflows = advice.held.get("workflows") or ()
        place = entry.place()
        key = next(
            (k for k in workflows if advice.document.place("workflows", k) == place),
            None,
        )
        if key is None:
            advice = advice.without([fault])
        else:
            skipped = (*advice.skipped, fault)
            advice = replace(advice, unlisted=advice.unlisted | {key}, skipped=skipped)
    return advice


def _dead(toolset: Toolset) -> Iterator[Diagnostic]:
    """What the server was seen to do outranks advice."""
    for tool, entry in _listed(toolset):
        if dead := tool.draft.anchor.dead:
            message = f"{tool.draft.anchor.key} does not work. {dead.reason}"
            yield Diagnostic(SKIPPED, entry.place("visible"), message, "Remove it.")


def _listed(toolset: Toolset) -> Iterator[tuple[Tool, ToolEntry]]:
    for tool in toolset.tools:
        if tool.visible and tool.visibility.source == "advice":
            yield tool, last_to_set("visible", tool.draft.entries)
