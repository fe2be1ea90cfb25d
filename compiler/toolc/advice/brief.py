"""The brief: all that a model needs in order to advise, and nothing that it must look up."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from toolc.advice.catalog import Catalog, Item
from toolc.advice.groups import group_lines, narrowed
from toolc.advice.lines import as_data, describe, stems
from toolc.config.answers import read_answer
from toolc.design.arguments.folding import Json
from toolc.design.surface import MOST_TOOLS
from toolc.diagnostics import Place, refuse
from toolc.emit.templates import render
from toolc.facts.model import ANYWHERE
from toolc.runtime.tokens import estimate

MOST_OPERATIONS = 1000
_FIXED_TOKENS, _TOKENS_EACH = 5000, 60
# Tokens are estimated, since a build needs no vocabulary.
_MARGIN = 0.93
_LONGEST_PURPOSE = 2000
_NOTE_TOKENS = 400
_NEIGHBOURS = 6


@dataclass(frozen=True)
class Brief:
    asks: Literal["advice", "groups", "nothing"]
    text: str
    items: Sequence[Item] = ()


def brief(
    catalog: Catalog, purpose: str, groups: Sequence[str] = (), *, anew: bool = False
) -> Brief:
    """Unless `anew`, the advice that the package was built with is not asked for again."""
    if not purpose.strip() or len(purpose) > _LONGEST_PURPOSE:
        message = f"The purpose is empty, or has over {_LONGEST_PURPOSE:,} characters."
        next_step = "Say in a sentence or two what your agent is for."
        raise refuse("invalid-purpose", Place("--purpose"), message, next_step)
    purpose = " ".join(purpose.split())
    items = narrowed(list(catalog.items.values()), groups)
    budget = _budget(len(items))
    earlier = {} if anew else catalog.manifest.get("advice", {})
    is_open = bool(earlier and (earlier["skipped"] or earlier["new"]))
    said = " ".join(earlier.get("purpose", "").split())
    if said == purpose and not (is_open or groups):
        return Brief(
            "nothing", "All of the advice still holds. There is nothing to ask."
        )
    follows_up = is_open and said in (purpose, "") and not groups
    if follows_up:
        about = _related(items, (it["entry"] for it in earlier["skipped"]))
        items = [it for it in items if it.key in about or it.key in earlier["new"]]
    values: dict[str, Any] = {
        "purpose": json.dumps(purpose, ensure_ascii=False),
        "places": MOST_TOOLS - 3,
        "follows_up": follows_up,
        "notes": {
            name: _few(
                it, _NOTE_TOKENS * (3 if name in ("skipped", "candidates") else 1)
            )
            for name, it in _notes(catalog, items, earlier)
        },
    }
    if len(items) <= MOST_OPERATIONS:
        frame = render("advice/brief.md", operations=[], types=[], **values)
        operations, types = describe(catalog, items, purpose, budget - estimate(frame))
        text = render("advice/brief.md", operations=operations, types=types, **values)
        if estimate(text) <= budget / _MARGIN or groups:
            return Brief("advice", text, items)
    text = render(
        "advice/groups.md",
        purpose=values["purpose"],
        groups=group_lines(items),
        count=len(items),
        most=MOST_OPERATIONS // 3,
    )
    return Brief("groups", text, items)


def repairs(catalog: Catalog, faults: Sequence[tuple[str, str]]) -> str:
    """Asks again. Each fault is a message, and the entry that it is about."""
    items = list(catalog.items.values())
    about = _related(items, (entry for _, entry in faults))
    items = [item for item in items if item.key in about]
    operations, types = describe(catalog, items, "", _FIXED_TOKENS)
    messages = [as_data(message, 600) for message, _ in faults]
    return render(
        "advice/repairs.md", faults=messages, operations=operations, types=types
    )


def _budget(operations: int) -> int:
    return int((_FIXED_TOKENS + _TOKENS_EACH * operations) * _MARGIN)


def _related(items: Sequence[Item], entries: Iterable[str]) -> set[str]:
    """The operations that each entry names, and the few whose words are most like it."""
    found: set[str] = set()
    for entry in filter(None, entries):
        for item in items:
            names = filter(None, (item.key, item.name, item.operation_id))
            if any(json.dumps(name, ensure_ascii=False) in entry for name in names):
                found.add(item.key)
        words = stems(entry)
        own = {item.key: stems(f"{item.key} {item.name}") for item in items}
        alike = {key: len(it & words) / (len(it) + 1) for key, it in own.items()}
        best = sorted(alike, key=lambda key: -alike[key])[:_NEIGHBOURS]
        found.update(key for key in best if alike[key] >= 0.5)
    return found


def _notes(
    catalog: Catalog, items: Sequence[Item], earlier: Json
) -> Iterator[tuple[str, Iterable[str]]]:
    keys, manifest = {item.key for item in items}, catalog.manifest
    yield (
        "workflows",
        (
            f"{catalog.stem(tool['name'])}: {', '.join(tool['steps'])}"
            for tool in sorted(catalog.workflows, key=lambda it: not it["visible"])
            if tool["operation"] in keys
        ),
    )
    risky = (fact for item in items for fact in item.facts.values() if fact.is_risky)
    yield (
        "unsure",
        (
            f"{fact.keys[0]}, {fact.name}: {json.dumps(fact.value)}. {fact.reason}"
            for fact in sorted(risky, key=lambda fact: fact.danger)
            # Advice has no say in paging, and a reply that is searched needs none.
            if fact.name != "paging" and fact.value != ANYWHERE
        ),
    )
    traces = manifest.get("traces", {})
    edges = sorted(traces.get("edges", ()), key=lambda edge: -edge["together"])
    yield (
        "candidates",
        (
            f"{it['why']} {json.dumps(read_answer(it['yaml'], '').data)}"
            for it in traces.get("candidates", ())
        ),
    )
    yield (
        "pairs",
        (
            f"{edge['source']} then {edge['target']} ({'; '.join(edge['flows'])})."
            f" {edge['why']}"
            for edge in edges
            if f"{edge['source']} -> {edge['target']}" in traces.get("near_misses", ())
            and edge["source"] in keys
        ),
    )
    yield (
        "held",
        (
            f"{section}: {key}" + " (visible)" * _is_visible(section, entry)
            for section, entries in earlier.get("held", {}).items()
            for key, entry in entries.items()
        ),
    )
    yield (
        "skipped",
        (f"{it['message']} {it['entry']}" for it in earlier.get("skipped", ())),
    )


def _is_visible(section: str, entry: Any) -> bool:
    return section == "workflows" or (section == "tools" and bool(entry.get("visible")))


def _few(lines: Iterable[str], budget: int) -> list[str]:
    kept, spent = list[str](), 0
    for line in (rest := iter(lines)):
        if spent > budget:
            return [*kept, f"and {1 + sum(1 for _ in rest)} more"]
        kept.append(as_data(line, 1500))
        spent += estimate(kept[-1])
    return kept
