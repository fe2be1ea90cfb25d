"""How a tool's result changed: what the API answers, and what a concise result shows."""

import re
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

from toolc.design.arguments.folding import Json
from toolc.review.findings import Finding, names
from toolc.review.snapshot import Snapshot

_ANY = "any"


class ResultChanges:
    def __init__(self, old: Snapshot, new: Snapshot, moves: Mapping[str, str]) -> None:
        self._old, self._new, self._moves = old, new, moves
        self._old_records, self._new_records = (
            it.results.get("records", {}) for it in (old, new)
        )

    def between(self, was: Json, now: Json) -> Iterator[Finding]:
        """`was` and `now` are one tool's entries."""
        if "outputs" in was or "outputs" in now:
            yield from _outputs(was, now) if self._old.states_all else ()
            return
        before, after = _shown(was), _shown(now)
        gone = set[str]()
        for prefix, key in _parts(was).items():
            heir = self._moves.get(key, key)
            if self._old.results and self._new.results and heir in now["steps"]:
                yield from self._answer(key, heir, prefix, gone)
        many = self._old.gives_rows(was), self._new.gives_rows(now)
        if before and after and set(many) == {True, False}:
            text = "rows, not one item" if many[1] else "one item, not rows"
            yield Finding("result-changed", True, f"now returns {text}")
        elif ("" in (parts := _parts(now))) != ("" in _parts(was)):
            if len(parts) + len(_parts(was)) > 2:
                text = f"{'no longer' if '' in parts else 'now'} nests results by step"
                yield Finding("result-changed", True, text)
        # With no shape at all, the same rules choose fields at run time.
        elif before and after:
            lost = {it for it in before - after if it.rpartition(".")[2] not in gone}
            yield from self._concise(lost, was, now)
            if won := after - before:
                text = f"concise results gain {names(won)}"
                yield Finding("fields-added", False, text)

    def _concise(self, lost: set[str], was: Json, now: Json) -> Iterator[Finding]:
        """A field that only makes room for others was never promised, unless by name."""
        parts = _parts(now)
        steps = {step["name"] for step in now.get("plan", ())}
        if "" not in parts:
            # A step that has gone is told of as such.
            lost = {it for it in lost if it.partition(".")[0] in steps}
        kept = {p + name for p, key in parts.items() for name in self._new.fields(key)}
        about = self._old.definitions[was["name"]]["description"]
        promise = about.rpartition("Returns ")[2].partition("`detailed`")[0]
        named = set(re.split(r"[\s,;()]+|\.(?!\S)", promise))
        hidden = {it for it in lost & kept if it.rpartition(".")[2] not in named}
        if lost := lost - hidden:
            yield Finding("fields-lost", True, f"concise results lose {names(lost)}")
        if hidden:
            text = f"results show {names(hidden)} only when asked"
            yield Finding("fields-hidden", False, text)

    def _answer(
        self, key: str, heir: str, prefix: str, gone: set[str]
    ) -> Iterator[Finding]:
        """A change in a record is told once, at the shortest path. Adds names to `gone`."""
        first = self._old.results["answers"].get(key, _ANY)
        last = self._new.results["answers"].get(heir, _ANY)
        waiting, seen = deque([(first, last, prefix[:-1], "")]), set[tuple[str, str]]()
        while waiting:
            was, now, path, origin = waiting.popleft()
            if was in (None, _ANY) or now is None:
                continue
            if _is_record(was) and _is_record(now):
                if (was, now) in seen:
                    continue
                seen.add((was, now))
                before, after = self._old_records[was[1:]], self._new_records[now[1:]]
                inside, record = f"{path}." if path else "", _component(was)
                if lost := before.keys() - after.keys():
                    gone |= lost
                    text = f"results lose {names(inside + it for it in lost)}"
                    cause = record and f"the schema `{record}` loses {names(lost)}"
                    yield Finding("fields-lost", True, text, cause)
                waiting += (
                    (it, after[name], inside + name, record and f"{record}.{name}")
                    for name, it in before.items()
                    if name in after and (it != after[name] or _nests(it))
                )
            elif isinstance(was, list) and isinstance(now, list):
                waiting.append((was[0], now[0], f"{path}[]" if path else "", origin))
            elif isinstance(was, dict) and isinstance(now, dict):
                waiting.append((was["*"], now["*"], f"{path}.*".lstrip("."), origin))
            elif found := _retyped(was, now):
                what = f"`{path}` in results" if path else "its result"
                cause = origin and f"`{origin}` {found.text}"
                yield found._replace(text=f"{what} {found.text}", cause=cause)


def _outputs(was: Json, now: Json) -> Iterator[Finding]:
    """A workflow that declares them shows nothing else."""
    before, after = (set(entry.get("outputs", ())) for entry in (was, now))
    if not before:
        yield Finding("result-changed", True, f"now returns only {names(after)}")
    elif lost := before - after:
        yield Finding("fields-lost", True, f"results lose {names(lost)}")
    if before and (won := after - before):
        yield Finding("fields-added", False, f"results gain {names(won)}")


def _retyped(was: Any, now: Any) -> Finding | None:
    before, after = _types(was), _types(now)
    if now == _ANY or (_is_record(was) and after == before):
        text = "is no longer described, and may differ"
        return Finding("result-changed", True, text, sure=False)
    if after <= before:
        return None
    text = f"is now {' or '.join(sorted(after))}, not {' or '.join(sorted(before))}"
    if before <= after:
        text = f"can now be {' or '.join(sorted(after - before))} too"
    return Finding("result-changed", True, text)


def _types(value: Any) -> set[str]:
    if _nests(value):
        return {"array" if isinstance(value, list) else "object"}
    return set(value.replace("integer", "number").split("|"))


def _is_record(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("#")


def _nests(value: Any) -> bool:
    return isinstance(value, list | dict) or _is_record(value)


def _component(record: str) -> str:
    """The spec's name for it. Empty if it is named only for its operation."""
    return "" if " /" in record else re.sub(r"~\d+", "", record[1:])


def _shown(entry: Json) -> set[str]:
    return {*filter(None, entry.get("fields", "").split(", "))}


def _parts(entry: Json) -> dict[str, str]:
    """The operations whose answers are shown, by the prefix of their fields."""
    if len(plan := entry.get("plan", ())) < 2:
        return {"": entry["operation"]}
    shown = {name.partition(".")[0] for name in _shown(entry)}
    return {f"{s['name']}.": s["operation"] for s in plan if s["name"] in shown}
