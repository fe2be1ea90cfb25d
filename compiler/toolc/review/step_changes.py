"""Whether a tool, and each step of a workflow, still does what it did."""

from collections.abc import Iterator, Mapping
from typing import Any

from toolc.design.arguments.folding import Json
from toolc.review.conditions import implies, spelled
from toolc.review.findings import Finding
from toolc.review.snapshot import needs_approval

_CONDITIONS = (
    "require",
    "approval",
    "when",
    "where",
    "for_each_where",
    "until",
    "failed",
)
_SETTINGS = ("for_each", "key", "search", "tail")


def operation_changes(
    old: Json, new: Json, moves: Mapping[str, str]
) -> Iterator[Finding]:
    was, now = old["operation"], new["operation"]
    if was != now and moves.get(was) == now:
        cause = "the same operation at a new address"
        yield Finding("operation-moved", False, f"now calls `{now}`", cause)
    elif was != now and moves.get(was, was) not in new["steps"]:
        yield Finding("tool-retargeted", True, f"calls `{now}` in place of `{was}`")
    steps = {step["name"]: step["operation"] for step in new.get("plan", ())}
    for step in old.get("plan", ()):
        name, was = step["name"], step["operation"]
        now = steps.get(name, was)
        if was != old["operation"] and now not in (was, moves.get(was)):
            text = f"the step `{name}` calls `{now}` in place of `{was}`"
            yield Finding("step-retargeted", True, text)


def step_changes(
    old: Json, new: Json, moves: Mapping[str, str], *, stated: bool
) -> Iterator[Finding]:
    """Unless `stated`, the old manifest may hold no more of a step than its bindings."""
    before, after = ({s["name"]: s for s in e.get("plan", ())} for e in (old, new))
    for name, was in before.items():
        if (now := after.get(name)) is None:
            text = f"no longer has the step `{name}` (`{was['operation']}`)"
            yield Finding("step-removed", True, text)
            continue
        step = f"the step `{name}`"
        if now.get("optional") and not was.get("optional"):
            yield Finding(
                "step-optional", True, f"runs `{name}` only if it is included"
            )
        yield from _sent(was, now, f"{step} ", stated)
        picked, picks = was.get("pick"), now.get("pick")
        if picked != picks and (picked or stated):
            text = f"{step} picks {_shown(picks, 'no row')} (was {_shown(picked)})"
            yield Finding("step-changed", True, text)
        if stated:
            yield from _conditions(was, now, old, step)
            yield from _settings(was, now, moves, step)
    for name in sorted(after.keys() - before.keys()):
        yield from _added(after[name], old, stated)
    if not stated:
        return
    yield from _sent(old, new, "", stated)
    is_reordered = [n for n in before if n in after] != [
        n for n in after if n in before
    ]
    if old.get("branches") != new.get("branches"):
        text = "has other branches, retries or success criteria"
        yield Finding("step-changed", True, text, sure=False)
    elif is_reordered and new["effect"] != "read":
        yield Finding(
            "step-changed", True, "runs its steps in another order", sure=False
        )


def _added(step: Json, old: Json, stated: bool) -> Iterator[Finding]:
    """One that only reads and shows more leaves a call as it was."""
    text = f"has the new step `{step['name']}`"
    is_further = stated and step["operation"] not in old["steps"]
    if is_further and step.get("writes"):
        yield Finding("step-added", True, f"{text}, which writes")
        return
    yield Finding("step-added", False, text)
    if stated and not step.get("optional"):
        checks = {
            key: step[key] for key in step.keys() & {"name", "require", "approval"}
        }
        yield from _conditions({}, checks, old, f"the step `{step['name']}`")


def _sent(old: Json, new: Json, step: str, stated: bool) -> Iterator[Finding]:
    keys = ("bindings", "constants", "values") if stated else ("bindings",)
    before, after = (
        {slot: value for key in keys for slot, value in it.get(key, {}).items()}
        for it in (old, new)
    )
    stale = set(new.get("not_in_spec", ())) - set(old.get("not_in_spec", ()))
    fresh = {slot: value for slot, value in after.items() if slot not in before}
    for slot, was in before.items():
        now = after.get(slot)
        # The API renamed the parameter, and it gets the same value.
        if now is None and (heir := next((s for s in fresh if fresh[s] == was), None)):
            slot, now = heir, fresh.pop(heir)
        if slot in stale:
            text = f"{step}takes `{slot}` from `{was}`, which has left the spec"
            yield Finding("binding-broken", True, text)
        elif now != was and slot in old.get("bindings", ()):
            text = f"{step}no longer takes `{slot}` from `{was}`"
            yield Finding("binding-broken", True, text)
        elif now != was and (now or not was.startswith("$inputs.")):
            sends = "no longer always sends" if now is None else f"sends `{now}`, not"
            yield Finding("step-changed", True, f"{step}{sends} `{was}` as `{slot}`")
    for slot in new.get("by_choice", ()) if stated else ():
        if slot in fresh:
            text = f"{step}now always sends `{fresh[slot]}` as `{slot}`"
            yield Finding("step-changed", True, text)


def _conditions(old: Json, new: Json, tool: Json, step: str) -> Iterator[Finding]:
    """`tool` is the old entry."""
    for key in _CONDITIONS:
        was, now = old.get(key), new.get(key)
        widens, narrows = implies(was, now), implies(now, was)
        if widens and narrows:
            continue
        is_harmless = {
            "require": widens,
            "approval": not now or bool(was and narrows) or needs_approval(tool),
            "when": widens and not new.keys() & {"writes", "require", "approval"},
        }.get(key, False)
        own = f"$steps.{new.get('name')}."
        said = (it and spelled(it).replace(own, "") for it in (was, now))
        text = _set(step, key, *said)
        yield Finding("condition-changed", not is_harmless, text)


def _settings(
    old: Json, new: Json, moves: Mapping[str, str], step: str
) -> Iterator[Finding]:
    if new.get("hidden") and not old.get("hidden"):
        yield Finding("fields-lost", True, f"results no longer show {step}")
    for key in _SETTINGS:
        # With a first `key`, a call can choose another row, and none has to.
        if (was := old.get(key)) != (now := new.get(key)) and (was or key != "key"):
            yield Finding("step-changed", True, _set(step, key, was, now))
    was, now = old.get("wait"), new.get("wait")
    if was and now:
        heir = moves.get(was["operation"], was["operation"])
        if now != was | {"operation": heir}:
            text = f"{step} now waits on `{now['operation']}` with `{now['with']}`"
            yield Finding("step-changed", True, text)


def _set(step: str, key: str, was: Any, now: Any) -> str:
    if not now:
        return f"{step} no longer has `{key}: {was}`"
    return f"{step} now has `{key}: {now}` (was {_shown(was)})"


def _shown(value: Any, nothing: str = "none") -> str:
    return f"`{value}`" if value else nothing
