"""What changed between two packages, as an agent would meet it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from toolc.design.arguments.folding import Json
from toolc.design.definitions import tokens
from toolc.design.descriptions import prose
from toolc.design.names.moves import Identity, follow
from toolc.review.rule_changes import Finding
from toolc.review.schema_changes import SchemaChanges
from toolc.review.snapshot import Snapshot, needs_approval


@dataclass(frozen=True, slots=True)
class Change:
    kind: str
    breaking: bool
    tool: str | None
    message: str


@dataclass(frozen=True)
class Diff:
    breaking: bool
    changes: tuple[Change, ...]
    """Breaking ones first."""
    operations_added: tuple[str, ...]
    operations_removed: tuple[str, ...]
    tokens_before: int
    tokens_after: int


def diff(old: Snapshot, new: Snapshot) -> Diff:
    changes = [
        Change(kind, breaking, tool, text)
        for tool, (kind, breaking, text) in dict.fromkeys(_findings(old, new))
    ]
    changes.sort(key=lambda change: (not change.breaking, change.tool or ""))
    return Diff(
        any(change.breaking for change in changes),
        tuple(changes),
        tuple(sorted(new.operations - old.operations)),
        tuple(sorted(old.operations - new.operations)),
        tokens(old.visible),
        tokens(new.visible),
    )


def _findings(old: Snapshot, new: Snapshot) -> Iterator[tuple[str | None, Finding]]:
    for finding in _connection(old.manifest, new.manifest):
        yield None, finding
    successors = {
        a: n for n, e in new.entries.items() for a in (*e.get("aliases", ()), n)
    }
    moves = follow(*(Identity.in_manifest(it.manifest) for it in (old, new)))
    same_shared = old.shared == new.shared
    schemas = SchemaChanges(old.shared, new.shared)
    for name, was in old.entries.items():
        if (successor := successors.get(name)) is None:
            # Built-ins go only when every tool is listed, so nothing is out of reach.
            breaking = was["origin"] != "builtin"
            yield name, Finding("tool-removed", breaking, f"removed{_calls(was)}")
            continue
        now = new.entries[successor]
        before, after = old.definitions[name], new.definitions[successor]
        found = [*_entry(was, now), *_operations(was, now, moves)]
        if "security" in was or "security" in now:
            found += _security(old.security(was), new.security(now))
        if "scopes" in old.manifest and "scopes" in new.manifest:
            unscoped = [dict.fromkeys(names, "") for names in old.security(was) or [[]]]
            for key in was["steps"]:
                if (moved := moves.get(key, key)) in now["steps"]:
                    held = old.manifest["scopes"].get(key, unscoped)
                    found += _scopes(held, new.manifest["scopes"].get(moved, []))
        if before["description"] != after["description"]:
            found.append(Finding("description-changed", False, "has a new description"))
        if not (same_shared and before["input_schema"] == after["input_schema"]):
            found += schemas.between(
                before["input_schema"], _with_ids(after["input_schema"], was, now)
            )
        yield from ((successor, finding) for finding in found)
    for name, was in old.entries.items():
        for alias in was.get("aliases", ()):
            if (heir := successors.get(alias)) and heir != successors.get(name):
                found = list(_operations(was, new.entries[heir], moves))
                yield from ((alias, finding) for finding in found if finding.breaking)
    for name in sorted(new.entries.keys() - set(map(successors.get, old.entries))):
        yield name, Finding("tool-added", False, f"added{_calls(new.entries[name])}")


def _with_ids(schema: Json, old: Json, new: Json) -> Json:
    """An argument that now takes a name is shown as text, and still takes a numeric id."""

    def widened(it: Json) -> Json:
        if "items" in it:
            return it | {"items": widened(it["items"])}
        is_text = it.get("type") == "string"
        return it | {"type": ["string", "integer"]} if is_text else it

    gained = {
        name: widened(schema["properties"][name])
        for name, about in new["arguments"].items()
        if "lookup" in about and "lookup" not in old["arguments"].get(name, about)
    }
    return schema | {"properties": schema["properties"] | gained}


def _calls(entry: Json) -> str:
    return f" (`{entry['operation']}`)" if entry["operation"] else ""


def _connection(old: Json, new: Json) -> Iterator[Finding]:
    yield from _server(old["server"], new["server"])
    yield from _security(old["security"], new["security"])
    before, after = (set(m.get("allow_origins", ())) for m in (old, new))
    if lost := before - after:
        yield Finding("origin-refused", True, f"may no longer reach {_names(lost)}")
    if won := after - before:
        yield Finding("origin-allowed", False, f"may now reach {_names(won)}")
    for name, was in old["schemes"].items():
        now = new["schemes"].get(name)
        if now != was:
            what = "is gone" if now is None else f"is now {', '.join(now.values())}"
            yield Finding("auth-changed", True, f"the credential `{name}` {what}")
    for name in sorted(new["schemes"].keys() - old["schemes"].keys()):
        yield Finding("auth-added", False, f"the credential `{name}` is new")


def _server(was: str | None, now: str | None) -> Iterator[Finding]:
    if was != now:
        old, new = (f"`{url}`" if url else "the base URL" for url in (was, now))
        yield Finding("host-changed", True, f"requests go to {new}, not {old}")


def _security(was: list[list[str]], now: list[list[str]]) -> Iterator[Finding]:
    if was == now:
        return
    needs = [" with ".join(f"`{name}`" for name in names) for names in now or [[]]]
    text = f"needs {prose.series((it or 'no credential' for it in needs), 'or')}"
    still_met = all(
        any(set(names) <= set(held) for names in now or [[]]) for held in was or [[]]
    )
    yield Finding("auth-changed", not still_met, text)


def _scopes(was: list[dict[str, str]], now: list[dict[str, str]]) -> Iterator[Finding]:
    """Each alternative gives the scopes of its schemes. Other schemes are `_security`'s."""
    for held in was:
        lacking = [
            {s for name in it for s in it[name].split() if s not in held[name].split()}
            for it in now
            if it.keys() <= held.keys()
        ]
        if lacking and all(lacking):
            text = f"its token also needs {' or '.join(map(_names, lacking))}"
            yield Finding("auth-changed", True, text)


def _entry(old: Json, new: Json) -> Iterator[Finding]:
    if old["name"] != new["name"]:
        yield Finding("tool-renamed", False, f"was `{old['name']}`, which still works")
    if old["effect"] != new["effect"]:
        yield Finding(
            "effect-changed", True, f"is {new['effect']}, not {old['effect']}"
        )
    if (needed := needs_approval(new)) != needs_approval(old):
        text = "now needs approval" if needed else "no longer needs approval"
        yield Finding("approval-changed", needed, text)
    if old["visible"] != new["visible"]:
        text = "is now listed" if new["visible"] else "is now found only by search"
        yield Finding("visibility-changed", False, text)
    yield from _server(old.get("server"), new.get("server"))
    yield from _fields(old, new)
    yield from _steps(old, new)
    for name, was in old["arguments"].items():
        if "lookup" in was and "lookup" not in new["arguments"].get(name, was):
            yield Finding("lookup-lost", True, f"`{name}` no longer takes a name")


def _operations(old: Json, new: Json, moves: Mapping[str, str]) -> Iterator[Finding]:
    """Whether the tool, and each of its steps, still calls what it did."""
    was, now = old["operation"], new["operation"]
    if was != now and moves.get(was, was) in new["steps"]:
        yield Finding("operation-moved", False, f"now calls `{now}`")
    elif was != now:
        yield Finding("tool-retargeted", True, f"calls `{now}` in place of `{was}`")
    steps = {step["name"]: step["operation"] for step in new.get("plan", ())}
    for step in old.get("plan", ()):
        name, was = step["name"], step["operation"]
        now = steps.get(name, was)
        if was != old["operation"] and now not in (was, moves.get(was)):
            text = f"the step `{name}` calls `{now}` in place of `{was}`"
            yield Finding("step-retargeted", True, text)


def _fields(old: Json, new: Json) -> Iterator[Finding]:
    before, after = (
        {*filter(None, e.get("fields", "").split(", "))} for e in (old, new)
    )
    # With no shape at all, the same rules choose fields at run time.
    if after and (lost := before - after):
        yield Finding("fields-lost", True, f"concise results lose {_names(lost)}")
    if before and (won := after - before):
        yield Finding("fields-added", False, f"concise results gain {_names(won)}")


def _steps(old: Json, new: Json) -> Iterator[Finding]:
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


def _names(names: set[str]) -> str:
    return prose.series([f"`{name}`" for name in sorted(names)])
