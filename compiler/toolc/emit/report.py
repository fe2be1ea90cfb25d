"""REPORT.md: why the tools are as they are, for the person who reviews them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from toolc.design.arguments.folding import Json
from toolc.design.costs import tokens
from toolc.design.model import Draft, Toolset
from toolc.design.schedule import steps_read_by
from toolc.design.tool_facts import ToolFact
from toolc.diagnostics import Diagnostic, by_code
from toolc.emit.advice import advice_rows
from toolc.emit.lessons import change_rows, mistake_rows
from toolc.emit.markdown import code, text
from toolc.emit.summary import Summary
from toolc.emit.templates import render
from toolc.facts.model import Api
from toolc.runtime.providers.dialects import strict_grants
from toolc.runtime.values import to_json
from toolc.workflows.control import Loop, Send, certain_steps
from toolc.workflows.mined.findings import JudgedEdge
from toolc.workflows.model import Field, Lookup, Replay, Row, Step
from toolc.workflows.walk import walk

_MOST_ROWS = 25
_MOST_TO_CHECK = 10
_MOST_SAMPLES = 3
_MOST_UNMERGED = 5
_LEAST_TOGETHER = 3
_KEPT = (
    "Kept because agents still call it. These traces do not show it anew, so its counts"
    " are an earlier build's."
)
_ORIGINS = {
    "declared": "Declared",
    "traces": "Mined from traces",
    "spec": "Inferred from the spec alone, with no trace to confirm it",
}


class _Workflow(Struct, frozen=True):
    name: str
    origin: str
    replay: str
    steps: list[tuple[str, ...]]
    diagram: list[str]


def report(
    toolset: Toolset,
    summary: Summary,
    warnings: Sequence[Diagnostic],
    advice: Json | None = None,
) -> str:
    drafts = [tool.draft for tool in toolset.tools]
    workflows = [draft for draft in drafts if draft.origin != "operation"]
    workflows.sort(key=lambda draft: list(_ORIGINS).index(draft.origin))
    mined = toolset.mined
    unmatched = sorted(mined.unmatched.items(), key=lambda item: (-item[1], item[0]))
    return render(
        "REPORT.md",
        text=text,
        code=code,
        most=_MOST_ROWS,
        name=toolset.name,
        title=toolset.api.title,
        summary=summary,
        mined=mined,
        probed=len(toolset.observed.probed or ()),
        corrections=list(toolset.observed.corrections()),
        advice=advice,
        advised=list(advice_rows(advice)) if advice else [],
        warnings=list(by_code(warnings).items()),
        samples=_MOST_SAMPLES,
        near_misses=[(edge, to_json(str(edge))) for edge in mined.near_misses],
        guessed=sum(
            t.visible and t.visibility.source == "guess" for t in toolset.tools
        ),
        inferred=sum(draft.origin == "spec" for draft in workflows),
        to_check=_to_check(toolset, summary),
        most_to_check=_MOST_TO_CHECK,
        refuted=[
            (", ".join(code(step.operation) for step in it.steps), _replayed(it.replay))
            for it in mined.refuted
        ],
        unmatched=unmatched,
        changes=list(change_rows(toolset)),
        mistakes=list(mistake_rows(toolset)),
        excluded=toolset.excluded,
        surface=list(_surface(toolset)),
        workflows=[_workflow(toolset.api, draft, mined.edges) for draft in workflows],
        lookups=list(_lookups(drafts)),
        shapes=sorted({s.constant: s for s in toolset.shapes.values() if s}.items()),
        connection=toolset.connection,
    )


def _to_check(toolset: Toolset, summary: Summary) -> list[ToolFact]:
    """Each risky guess once, the worst first, and a visible tool's before another's."""
    visible = {tool.name for tool in toolset.tools if tool.visible}
    risky = [fact for fact in summary.facts if fact.is_risky]
    risky.sort(key=lambda fact: (fact.danger, fact.tool not in visible))
    distinct: dict[tuple[str, str], ToolFact] = {}
    for fact in risky:
        distinct.setdefault((fact.name, fact.keys[-1]), fact)
    return list(distinct.values())


def _surface(toolset: Toolset) -> Iterator[tuple[str, ...]]:
    origins = {tool.name: tool.draft.origin for tool in toolset.tools}
    refusals = strict_grants(toolset.surface)
    for definition in toolset.surface:
        name = definition["name"]
        strict = f"no: {refusals[name]}" if refusals[name] else "yes"
        yield (
            code(name),
            definition["effect"],
            origins.get(name, "builtin"),
            str(tokens([definition])),
            strict if toolset.connection.anthropic_strict else "off",
        )


def _workflow(api: Api, draft: Draft, edges: Sequence[JudgedEdge]) -> _Workflow:
    place = draft.workflow.place
    origin = _ORIGINS[draft.origin] + (f" at {code(place.portable)}" if place else "")
    steps = [_step_row(step, draft) for step in draft.workflow.steps]
    replayed = _replayed(draft.workflow.replay)
    if draft.workflow.is_kept:
        replayed = f"{_KEPT} {replayed}"
    return _Workflow(
        draft.name, origin, replayed, steps, list(_diagram(api, draft, edges))
    )


def _replayed(replay: Replay | None) -> str:
    if replay is None:
        return ""
    said = (
        "Replayed against the episodes that it came from, it would have made the same"
        f" calls in {replay.same} of {replay.episodes}."
    )
    if replay.near:
        said += f" In {replay.near} more it reaches the same rows by other calls."
    return said


def _step_row(step: Step, draft: Draft) -> tuple[str, ...]:
    runs = "when included" if step.optional else "always"
    runs = runs if step.name in certain_steps(draft.workflow) else "on a branch"
    loops = (it for it in walk(draft.workflow.control) if isinstance(it, Loop))
    if any(isinstance(it, Send) and it.step == step.name for it in walk(list(loops))):
        runs += ", and may run again"
    runs += ", for each row" if step.for_each else ""
    if pick := step.pick:
        runs += f", picks the {pick.rule} row" + (" that fits" if step.where else "")
        runs += f" by {code(pick.by)}" if pick.by else ""
    runs += f", then polls {code(step.wait.operation)}" if step.wait else ""
    flows = [
        code(
            f"{slot.name} <- {part.step if isinstance(part, Field) else 'row'}"
            + (part.path and f".{part.path}")
        )
        for slot, value in step.bindings.items()
        for part in walk(value)
        if isinstance(part, Field | Row)
    ]
    support = step.support
    evidence = f"{support.together} of {support.episodes} episodes" if support else ""
    if step is draft.anchor_step:
        evidence = "the anchor"
    return code(step.name), code(step.operation), runs, ", ".join(flows), evidence


def _diagram(api: Api, draft: Draft, edges: Sequence[JudgedEdge]) -> Iterator[str]:
    steps = draft.workflow.steps
    nodes = {step.name: f"s{n}" for n, step in enumerate(steps)}
    yield "input([arguments])"
    inside = {step.operation: nodes[step.name] for step in steps}
    last_write: set[str] = set()
    for step in steps:
        node = nodes[step.name]
        arrow = "-.->" if step.optional else "==>" if step.for_each else "-->"
        after = (steps_read_by(step) | last_write) - {step.name}
        for source in sorted(nodes[name] for name in after) or ["input"]:
            yield f'{source} {arrow} {node}["{_label(step.name)}"]'
        if api.operations[step.operation].effect != "read":
            last_write = {step.name}
        if step.wait:
            inside.setdefault(step.wait.operation, f"{node}w")
            yield f'{node} -- polls --> {node}w["{_label(step.wait.operation)}"]'
    around = [
        e for e in edges if e.source == draft.anchor.key and e.target not in inside
    ]
    around = [edge for edge in around if edge.together >= _LEAST_TOGETHER]
    around.sort(key=lambda edge: (-edge.together, edge.target))
    for n, edge in enumerate(around[:_MOST_UNMERGED]):
        label = f"{edge.together}/{edge.episodes}, {edge.verdict}"
        yield f'{inside[edge.source]} -. "{label}" .-x n{n}("{_label(edge.target)}")'


def _label(value: str) -> str:
    return re.sub(r"[^\w /.{}-]", lambda found: f"#{ord(found[0])};", value)


def _lookups(drafts: Iterable[Draft]) -> Iterator[tuple[str, ...]]:
    uses: dict[tuple[str, str, str], list[tuple[str, Lookup]]] = defaultdict(list)
    for draft in drafts:
        for argument in draft.arguments:
            if lookup := argument.lookup:
                use = f"{draft.name}({argument.name})"
                key = lookup.listing.operation, lookup.listing.id_field, lookup.origin
                uses[key].append((use, lookup))
    for (operation, _, origin), found in sorted(uses.items()):
        listing = found[0][1].listing
        support = next(filter(None, (lookup.support for _, lookup in found)), None)
        evidence = "inferred" if origin == "spec" else origin
        evidence += (
            f", {support.together} of {support.episodes} episodes" if support else ""
        )
        shown = [code(use) for use, _ in found[:_MOST_SAMPLES]]
        rest = len(found) - len(shown)
        names = code(f"{', '.join(listing.name_fields)} -> {listing.id_field}")
        yield (
            code(operation),
            names,
            evidence,
            ", ".join(shown) + (f" and {rest} more" if rest else ""),
        )
