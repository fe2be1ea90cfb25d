"""Why a tool has its steps, or why two operations are not one tool."""

from collections.abc import Iterator

from toolc.design.folding import Json
from toolc.diagnostics import Place, refuse, suggest
from toolc.runtime.values import to_json

_ORIGINS = {
    "operation": "is the tool of one operation",
    "traces": "was mined from traces",
    "declared": "was declared",
    "spec": "was inferred from the spec's paths; no trace confirms it",
    "builtin": "is built in, to reach the tools that are not listed",
}
_MOST_NEIGHBOURS = 10


def explain_tool(manifest: Json, reference: str) -> Iterator[str]:
    entry = _find(manifest, reference)
    anchor = entry["operation"]
    listed = "listed from the start" if entry["visible"] else "found by search"
    yield f"{entry['name']} {_ORIGINS[entry['origin']]}."
    yield f"Its effect is {entry['effect']}, and it is {listed}."
    for step in entry.get("plan") or [{"operation": key} for key in entry["steps"]]:
        yield f"\n  {step['operation']}"
        yield from (f"    {fact}" for fact in _facts(step, anchor))
    for name, about in entry["arguments"].items():
        if "lookup" in about:
            yield f"\n`{name}` takes a name, looked up in {about['lookup']}."
    if users := _sharing(manifest, anchor, but=entry):
        yield f"\n{anchor} is also called by {', '.join(users)}."
    apart = [
        e
        for e in _edges(manifest)
        if e["source"] == anchor and e["target"] not in entry["steps"]
    ]
    if apart:
        yield "\nSeen with it in traces, and left out:"
    for edge in sorted(apart, key=lambda edge: -edge["together"])[:_MOST_NEIGHBOURS]:
        yield f"  {edge['target']}\n    {edge['why']}"


def explain_pair(manifest: Json, one: str, other: str) -> Iterator[str]:
    pair = [_operation(manifest, reference) for reference in (one, other)]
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
        yield "\nTo merge them, declare a workflow in toolc.yaml, or for two reads add:"
        yield f"  mined: {{accept: [{to_json(' -> '.join(pair))}]}}"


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
        yield f"{slot} <- {source}"


def _edges(manifest: Json) -> list[Json]:
    return list(manifest.get("traces", {}).get("edges", ()))


def _sharing(manifest: Json, operation: str | None, *, but: Json) -> list[str]:
    return [
        e["name"] for e in manifest["tools"] if operation in e["steps"] and e is not but
    ]


def _operation(manifest: Json, reference: str) -> str:
    # An operation with no tool of its own is known only by its key.
    keys = (key for entry in manifest["tools"] for key in entry["steps"])
    found = next((key for key in keys if key.lower() == reference.lower()), None)
    return found or str(_find(manifest, reference)["operation"])


def _find(manifest: Json, reference: str) -> Json:
    """By tool name or alias, with or without the prefix; by operation id; or by key."""
    known: dict[str, Json] = {}
    for entry in sorted(manifest["tools"], key=lambda e: e["origin"] == "operation"):
        names = [entry["name"], *entry.get("aliases", ())]
        names += [name.removeprefix(f"{manifest['name']}_") for name in names]
        for name in filter(
            None, (*names, entry["operation"], entry.get("operation_id"))
        ):
            known[name.lower()] = entry
    if found := known.get(reference.lower()):
        return found
    raise refuse(
        "unknown-tool",
        Place(f"{manifest['name']}_tools"),
        f"{reference!r} is no tool or operation of this package.",
        suggest(reference, known, "manifest.json lists the tools."),
    )
