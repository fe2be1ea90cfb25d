"""How a tool's result changed: what the API answers, and what a concise result shows."""

import re
from collections.abc import Iterator, Mapping

from toolc.design.arguments.folding import Json
from toolc.review.answer_changes import AnswerChanges
from toolc.review.findings import Finding, names
from toolc.review.snapshot import Snapshot, listed


class ResultChanges:
    def __init__(self, old: Snapshot, new: Snapshot, moves: Mapping[str, str]) -> None:
        self._old, self._new, self._moves = old, new, moves

    def between(self, was: Json, now: Json) -> Iterator[Finding]:
        """`was` and `now` are one tool's entries."""
        if "outputs" in was or "outputs" in now:
            yield from _outputs(was, now) if self._old.states_all else ()
            return
        before, after = listed(was, "fields"), listed(now, "fields")
        gone = set[str]()
        for prefix, key in _parts(was).items():
            heir = self._moves.get(key, key)
            if self._old.results and self._new.results and heir in now["steps"]:
                answer = AnswerChanges(self._old.results, self._new.results)
                yield from answer.between(key, heir, prefix)
                gone |= answer.gone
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
            if self._old.states_all:
                yield from _settings(was, now, before & after)
        elif before and now.get("shaped"):
            yield from self._concise(before, was, now)

    def _concise(self, lost: set[str], was: Json, now: Json) -> Iterator[Finding]:
        if plan := now.get("plan"):
            # A step that has gone, or is hidden, is told of as such.
            steps = {step["name"] for step in plan if not step.get("hidden")}
            lost = {it for it in lost if not plan[1:] or it.partition(".")[0] in steps}
        hidden = lost & self._displaced(was, now)
        if lost := lost - hidden:
            yield Finding("fields-lost", True, f"concise results lose {names(lost)}")
        if hidden:
            text = f"results show {names(hidden)} only when asked, to make room"
            yield Finding("fields-hidden", False, text)

    def _displaced(self, was: Json, now: Json) -> set[str]:
        """Those that may give way to the spec's new fields: no setting or text names them."""
        found, earlier, shown = set[str](), _parts(was), listed(now, "fields")
        for prefix, key in _parts(now).items():
            had, has = self._old.fields(earlier.get(prefix, key)), self._new.fields(key)
            if had and any(prefix + name in shown for name in has - had):
                found |= {prefix + name for name in has}
        settings = (it for e in (was, now) for it in e.get("shaped", {}).values())
        about = self._old.definitions[was["name"]]["description"]
        words = set(re.split(r"[\s,;()`]+|\.(?!\S)", about))
        found -= {path for paths in settings for path in paths}
        return {it for it in found if it.rpartition(".")[2] not in words}


def _settings(was: Json, now: Json, shown: set[str]) -> Iterator[Finding]:
    """What `shapes` changed within the fields that are still shown."""

    def added(setting: str, first: Json, second: Json) -> set[str]:
        before, after = (
            set(e.get("shaped", {}).get(setting, ())) for e in (first, second)
        )
        within = tuple(f"{name}." for name in shown)
        return {it for it in after - before if f"{it}.".startswith(within)}

    taken = added("drop", was, now) | added("rename", was, now)
    if lost := taken - shown:
        yield Finding("fields-lost", True, f"concise results lose {names(lost)}")
    unset = (added("keep", now, was) - taken) | added("renamed", now, was)
    if lost := unset - shown:
        text = f"concise results are no longer set to show {names(lost)}"
        yield Finding("fields-lost", True, text)
    if won := added("keep", was, now) - shown:
        yield Finding("fields-added", False, f"concise results gain {names(won)}")
    if paths := added("base64", was, now):
        yield Finding("result-changed", True, f"results now decode {names(paths)}")
    if paths := added("base64", now, was):
        text = f"results no longer decode {names(paths)}"
        yield Finding("result-changed", True, text)


def _outputs(was: Json, now: Json) -> Iterator[Finding]:
    """A workflow that declares them shows nothing else."""
    before, after = (set(entry.get("outputs", ())) for entry in (was, now))
    if not before:
        yield Finding("result-changed", True, f"now returns only {names(after)}")
    elif lost := before - after:
        yield Finding("fields-lost", True, f"results lose {names(lost)}")
    for name in sorted(before & after):
        if (first := was["outputs"][name]) != (last := now["outputs"][name]):
            text = f"`{name}` in results is now `{last}`, not `{first}`"
            yield Finding("result-changed", True, text)
    if before and (won := after - before):
        yield Finding("fields-added", False, f"results gain {names(won)}")


def _parts(entry: Json) -> dict[str, str]:
    """The operations whose answers are shown, by the prefix of their fields."""
    if len(plan := entry.get("plan", ())) < 2:
        return {"": entry["operation"]}
    shown = {name.partition(".")[0] for name in listed(entry, "fields")}
    return {f"{s['name']}.": s["operation"] for s in plan if s["name"] in shown}
