"""Why a tool has its steps, or why two operations are not one tool."""

from collections.abc import Iterator
from typing import NamedTuple

from toolc.design.arguments.folding import Json
from toolc.diagnostics import Place, refuse, suggest
from toolc.runtime.values import to_json

_ORIGINS = {
    "operation": "is the tool of one operation",
    "traces": "was mined from traces",
    "declared": "was declared",
    "spec": "was inferred from the spec's paths; no trace confirms it",
    "builtin": "is built in, to reach other tools",
}
_MOST_NEIGHBOURS = 10
_LEAST_EPISODES = 3


class _Subject(NamedTuple):
    operation: str
    """Empty for a built-in."""
    tool: Json | None


def explain_tool(manifest: Json, reference: str) -> Iterator[str]:
    anchor, entry = _find(manifest, reference)
    if entry is None:
        reasons = {e["operation"]: e["reason"] for e in manifest["excluded"]}
        yield f"{anchor} has no tool of its own: {reasons.get(anchor)}"
    else:
        yield from _steps(entry)
    users = [e for e in manifest["tools"] if anchor in e["steps"] and e is not entry]
    if users:
        names = ", ".join(user["name"] for user in users)
        yield f"\n{anchor} is {'also ' if entry else ''}called by {names}."
    tools = [entry] if entry else users
    inside = {key for tool in tools for key in (*tool["steps"], *tool["lookups"])}
    met = (e for e in _edges(manifest) if e["together"] >= _LEAST_EPISODES)
    apart = [e for e in met if e["source"] == anchor and e["target"] not in inside]
    if apart:
        yield "\nSeen with it in traces, and left out:"
    for edge in sorted(apart, key=lambda edge: -edge["together"])[:_MOST_NEIGHBOURS]:
        yield f"  {edge['target']}\n    {edge['why']}"


def tool_name(manifest: Json, reference: str, *, required: bool) -> str | None:
    operation, entry = _find(manifest, reference)
    if entry is None and required:
        message = f"{operation} has no tool of its own, and so no facts."
        raise refuse("no-tool", _place(manifest), message, "Name a tool that calls it.")
    return str(entry["name"]) if entry else None


def explain_pair(manifest: Json, one: str, other: str) -> Iterator[str]:
    pair = [_find(manifest, reference).operation for reference in (one, other)]
    if pair[0] == pair[1] or "" in pair:
        message = f"{one!r} and {other!r} are not two operations."
        raise refuse("not-a-pair", _place(manifest), message, "Name one at a time.")
    both = [
        entry["name"]
        for entry in manifest["tools"]
        if set(pair) <= {*entry["steps"], *entry["lookups"]}
    ]
    names = f"{pair[0]} and {pair[1]}"
    yield (
        f"{names} are merged in {', '.join(both)}."
        if both
        else f"{names} are not merged."
    )
    edges = [e for e in _edges(manifest) if {e["source"], e["target"]} == set(pair)]
    for edge in edges:
        yield f"\n  {edge['source']} -> {edge['target']} [{edge['verdict']}]"
        yield from (f"    {fact}" for fact in (edge["why"], *edge["flows"]))
    if "traces" not in manifest:
        yield "This package was built without traces."
    elif not edges:
        episodes = manifest["traces"]["episodes"]
        yield f"In {episodes} episodes they ran together too seldom to be weighed, if at all."
    if not both:
        yield "\nTo merge them, declare a workflow in toolc.yaml."
    if edges and not both and "destructive" not in _effects(manifest, pair):
        edge = min(edges, key=lambda edge: edge["source"] != pair[0])
        accepted = to_json(f"{edge['source']} -> {edge['target']}")
        yield f"Or accept what the traces show: mined: {{accept: [{accepted}]}}"


def _steps(entry: Json) -> Iterator[str]:
    yield f"{entry['name']} {_ORIGINS[entry['origin']]}."
    for step in entry.get("plan") or [{"operation": key} for key in entry["steps"]]:
        yield f"\n  {step['operation']}"
        yield from (f"    {fact}" for fact in _facts(step, entry["operation"]))
    for name, about in entry["arguments"].items():
        if "lookup" in about:
            yield f"\n`{name}` takes a name, looked up in {about['lookup']}."


def _facts(step: Json, anchor: str) -> Iterator[str]:
    if step["operation"] == anchor and "name" in step:
        yield "The anchor: what the tool is about."
    elif support := step.get("support"):
        yield f"Went with the anchor in {support['together']} of {support['episodes']} episodes."
    if step.get("optional"):
        yield f"Runs only when `include` names {step['name']}."
    if "for_each" in step:
        yield f"Runs for each row of {step['for_each']}."
    for slot, source in step.get("bindings", {}).items():
        unlisted = slot in step.get("not_in_spec", ())
        yield f"{slot} <- {source}" + (
            ", which the spec does not list" if unlisted else ""
        )


def _edges(manifest: Json) -> list[Json]:
    return list(manifest.get("traces", {}).get("edges", ()))


def _effects(manifest: Json, operations: list[str]) -> set[str]:
    return {e["effect"] for e in manifest["tools"] if e["operation"] in operations}


def _find(manifest: Json, reference: str) -> _Subject:
    known = {name: subject for name, subject in _subjects(manifest) if name}
    folded = {name.casefold(): subject for name, subject in known.items()}
    if found := known.get(reference) or folded.get(reference.casefold()):
        return found
    raise refuse(
        "unknown-tool",
        _place(manifest),
        f"{reference!r} is no tool or operation of this package.",
        suggest(reference, known, "manifest.json lists the tools."),
    )


def _subjects(manifest: Json) -> Iterator[tuple[str, _Subject]]:
    """Under each name that a person may use. Of two with one name, the later is meant."""
    for excluded in manifest["excluded"]:
        yield excluded["operation"], _Subject(excluded["operation"], None)
    for step in (step for entry in manifest["tools"] for step in entry.get("plan", ())):
        yield step.get("operation_id", ""), _Subject(step["operation"], None)
    for entry in manifest["tools"]:
        names = [entry["name"], *entry.get("aliases", ())]
        names += [name.removeprefix(f"{manifest['name']}_") for name in names]
        if entry["origin"] == "operation":
            names += [entry["operation"], entry.get("operation_id", "")]
        yield from ((name, _Subject(entry["operation"] or "", entry)) for name in names)


def _place(manifest: Json) -> Place:
    return Place(f"{manifest['name']}_tools")
