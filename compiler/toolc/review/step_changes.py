"""Whether a tool, and each step of a workflow, still does what it did."""

from collections.abc import Iterator, Mapping

from toolc.design.arguments.folding import Json
from toolc.review.findings import Finding


def operation_changes(
    old: Json, new: Json, moves: Mapping[str, str]
) -> Iterator[Finding]:
    was, now = old["operation"], new["operation"]
    if was != now and moves.get(was, was) in new["steps"]:
        cause = "the same operation at a new address"
        yield Finding("operation-moved", False, f"now calls `{now}`", cause)
    elif was != now:
        yield Finding("tool-retargeted", True, f"calls `{now}` in place of `{was}`")
    steps = {step["name"]: step["operation"] for step in new.get("plan", ())}
    for step in old.get("plan", ()):
        name, was = step["name"], step["operation"]
        now = steps.get(name, was)
        if was != old["operation"] and now not in (was, moves.get(was)):
            text = f"the step `{name}` calls `{now}` in place of `{was}`"
            yield Finding("step-retargeted", True, text)


def step_changes(old: Json, new: Json) -> Iterator[Finding]:
    before, after = ({s["name"]: s for s in e.get("plan", ())} for e in (old, new))
    for name, was in before.items():
        if name not in after:
            text = f"no longer has the step `{name}` (`{was['operation']}`)"
            yield Finding("step-removed", True, text)
            continue
        if after[name].get("optional") and not was.get("optional"):
            yield Finding(
                "step-optional", True, f"runs `{name}` only if it is included"
            )
        yield from _bindings(was, after[name])
    for name in sorted(after.keys() - before.keys()):
        yield Finding("step-added", False, f"has the new step `{name}`")


def _bindings(old: Json, new: Json) -> Iterator[Finding]:
    stale = set(new.get("not_in_spec", ())) - set(old.get("not_in_spec", ()))
    step = f"the step `{new['name']}`"
    for slot, source in old.get("bindings", {}).items():
        if new.get("bindings", {}).get(slot) != source:
            text = f"{step} no longer takes `{slot}` from `{source}`"
            yield Finding("binding-broken", True, text)
        elif slot in stale:
            text = f"{step} takes `{slot}` from `{source}`, which has left the spec"
            yield Finding("binding-broken", True, text)
    for slot, value in old.get("constants", {}).items():
        if (now := new.get("constants", {}).get(slot)) != value:
            sends = "no longer always sends" if now is None else f"sends `{now}`, not"
            yield Finding("step-changed", True, f"{step} {sends} `{value}` as `{slot}`")
    if (was := old.get("pick")) and (now := new.get("pick")) != was:
        text = f"{step} picks {f'`{now}`' if now else 'no row'}, not `{was}`"
        yield Finding("step-changed", True, text)
