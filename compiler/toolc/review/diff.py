"""What changed between two packages, as an agent would meet it."""

import re
from collections.abc import Iterator, Mapping
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from itertools import accumulate

from toolc.design.arguments.folding import Json
from toolc.design.costs import tokens
from toolc.design.descriptions.tools import DEPRECATED
from toolc.design.names.moves import Identity, follow
from toolc.frozen import replace
from toolc.review.access_changes import access_changes, connection_changes
from toolc.review.argument_changes import ArgumentChanges
from toolc.review.findings import REWORDED, Finding, names
from toolc.review.result_changes import ResultChanges
from toolc.review.snapshot import Snapshot, needs_approval
from toolc.review.step_changes import operation_changes, step_changes

_EFFECTS = ("read", "write", "destructive")


@dataclass(frozen=True, slots=True)
class Change:
    kind: str
    breaking: bool
    tool: str | None
    message: str
    cause: str
    """The same for every tool that one change of the API touches."""
    sure: bool = True


@dataclass(frozen=True)
class Diff:
    breaking: bool
    changes: tuple[Change, ...]
    """Breaking ones first."""
    operations_added: tuple[str, ...]
    operations_removed: tuple[str, ...]
    tokens_before: int
    tokens_after: int
    visible: tuple[str, ...] = ()
    """The tools that either package lists from the start."""
    same_toolc: bool = True


def diff(old: Snapshot, new: Snapshot) -> Diff:
    if not new.states_all:
        # What only one of them records cannot be compared.
        old = replace(old, results={})
    changes = [
        Change(it.kind, it.breaking, tool, it.text, it.cause or it.text, it.sure)
        for tool, it in dict.fromkeys(_findings(old, new))
    ]
    changes.sort(key=lambda change: (not change.breaking, change.tool or ""))
    return Diff(
        any(change.breaking for change in changes),
        tuple(changes),
        tuple(sorted(new.operations - old.operations)),
        tuple(sorted(old.operations - new.operations)),
        tokens(old.visible),
        tokens(new.visible),
        tuple(sorted({it["name"] for it in (*old.visible, *new.visible)})),
        old.manifest.get("runtime") == new.manifest.get("runtime"),
    )


def _findings(old: Snapshot, new: Snapshot) -> Iterator[tuple[str | None, Finding]]:
    for finding in (*connection_changes(old.manifest, new.manifest), *_masks(old, new)):
        yield None, finding
    if lost := set(new.lost_imports) - set(old.lost_imports):
        text = f"cannot load, since `custom.py` imports what is gone: {names(lost)}"
        yield None, Finding("import-broken", True, text)
    successors = {
        a: n for n, e in new.entries.items() for a in (*e.get("aliases", ()), n)
    }
    moves = follow(*(Identity.in_manifest(it.manifest) for it in (old, new)))
    arguments, results = ArgumentChanges(old, new), ResultChanges(old, new, moves)
    old_paths, new_paths = (_prefixes(it.operations) for it in (old, new))
    for name, was in old.entries.items():
        if (successor := successors.get(name)) is None:
            text, cause = _presence("removed", was, new_paths)
            # Built-ins go only when every tool is listed, so nothing is out of reach.
            yield name, Finding("tool-removed", was["origin"] != "builtin", text, cause)
            continue
        now = new.entries[successor]
        before, after = old.definitions[name], new.definitions[successor]
        found = [
            *_entry(was, now),
            *operation_changes(was, now, moves),
            *step_changes(was, now, moves, stated=old.states_all),
            *arguments.between(was, now),
            *access_changes(old, new, was, now),
            *results.between(was, now),
            *_description(before["description"], after["description"]),
        ]
        yield from ((successor, finding) for finding in found)
    yield from _aliases(old, new, successors, moves)
    for name in sorted(new.entries.keys() - set(map(successors.get, old.entries))):
        text, cause = _presence("added", new.entries[name], old_paths)
        yield name, Finding("tool-added", False, text, cause)


def _aliases(
    old: Snapshot,
    new: Snapshot,
    successors: Mapping[str, str],
    moves: Mapping[str, str],
) -> Iterator[tuple[str, Finding]]:
    for name, was in old.entries.items():
        for alias in was.get("aliases", ()):
            if (heir := successors.get(alias)) == successors.get(name):
                continue
            if heir is None:
                text = f"no longer works as a name of `{name}`"
                yield alias, Finding("tool-removed", True, text)
            else:
                found = operation_changes(was, new.entries[heir], moves)
                yield from ((alias, finding) for finding in found if finding.breaking)


def _prefixes(operations: AbstractSet[str]) -> set[str]:
    return {shape for key in operations for shape in _parents(key)}


def _parents(key: str) -> dict[str, str]:
    """Each path that leads to it, by its form with the placeholders unnamed."""
    paths = accumulate(f"/{part}" for part in key.partition(" /")[2].split("/"))
    return {re.sub(r"{[^}]*}", "{}", path): path for path in paths}


def _presence(verb: str, entry: Json, others: AbstractSet[str]) -> tuple[str, str]:
    """Its words, and those for all the tools under a path that the other spec lacks."""
    if not (key := entry["operation"]):
        return verb, ""
    root = next((it for form, it in _parents(key).items() if form not in others), "")
    return f"{verb} (`{key}`)", f"{verb}, with all of `{root}`" if root else ""


def _masks(old: Snapshot, new: Snapshot) -> Iterator[Finding]:
    before, after = (set(it.manifest.get("masked", ())) for it in (old, new))
    if old.states_all and (won := after - before):
        yield Finding("fields-lost", True, f"results now mask {names(won)}")
    if lost := before - after:
        yield Finding("fields-added", False, f"results no longer mask {names(lost)}")


def _entry(old: Json, new: Json) -> Iterator[Finding]:
    if old["name"] != new["name"]:
        yield Finding("tool-renamed", False, f"was `{old['name']}`, which still works")
    if (was := old["effect"]) != (now := new["effect"]):
        # A milder effect passes every guard that the old one did.
        graver = _EFFECTS.index(now) > _EFFECTS.index(was)
        yield Finding("effect-changed", graver, f"its effect is now {now}, not {was}")
    if (needed := needs_approval(new)) != needs_approval(old):
        text = "now needs approval" if needed else "no longer needs approval"
        yield Finding("approval-changed", needed, text)
    if old["visible"] != new["visible"]:
        text = "is now listed" if new["visible"] else "is now found only by search"
        yield Finding("visibility-changed", False, text)


def _description(was: str, now: str) -> Iterator[Finding]:
    if DEPRECATED in now and DEPRECATED not in was:
        yield Finding("tool-deprecated", False, "now deprecated by the API")
    if was != now:
        yield Finding("description-changed", False, "new description", REWORDED)
