"""How what the spec promises of an operation's answer changed. See `emit.results`."""

import re
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from toolc.design.arguments.folding import Json
from toolc.review.findings import Finding, few, names
from toolc.runtime.results.envelopes import without_paging

_ANY = "any"
_SAMPLES = {"integer": 1, "number": 1, "boolean": True}


class _Pair(NamedTuple):
    was: Any
    now: Any
    path: str
    origin: str = ""
    """The same place, from the nearest schema that has a name."""


class AnswerChanges:
    """Of one answer. A change in a record is told once, at the shortest path."""

    def __init__(self, old: Json, new: Json) -> None:
        self._old, self._new = old, new
        self._seen = set[tuple[str, str]]()
        self.gone = set[str]()
        """The names of the fields that were told of as lost."""
        self._lost, self._unsure = set[str](), set[str]()

    def between(self, key: str, heir: str, prefix: str) -> Iterator[Finding]:
        was = self._old["answers"].get(key, _ANY)
        now = self._new["answers"].get(heir, _ANY)
        before = self._old.get("enveloped", {}).get(key, {"in": "", "value": was})
        after = self._new.get("enveloped", {}).get(heir, {"in": "", "value": now})
        own = set(self._about_paging(was, before["in"]))
        if before["in"] == after["in"]:
            self._lost |= {prefix + path for path in own}
            self._unsure |= self._lost
        # A tool takes its rows or its item out of whatever envelope they come in.
        if before["in"] != after["in"]:
            kept = {*own, *_fields(self._new, now), before["in"].partition(".")[0]}
            if before["in"] and (lost := _fields(self._old, was).keys() - kept):
                text = f"results lose {names(prefix + it for it in lost)}"
                yield Finding("fields-lost", True, text)
            was, now = before["value"], after["value"]
        if (
            heir in self._new.get("or_null", ())
            and key not in self._old.get("or_null", ())
            and was != _ANY
        ):
            what = f"`{prefix[:-1]}` in results" if prefix else "its result"
            yield Finding("result-changed", True, f"{what} can now be null")
        waiting = deque([_Pair(was, now, prefix[:-1])])
        while waiting:
            for found in self._compare(waiting.popleft()):
                if isinstance(found, Finding):
                    yield found
                else:
                    waiting.append(found)

    def _about_paging(self, envelope: Any, rows: str, depth: int = 2) -> Iterator[str]:
        """The paths in an old envelope that toolc reads, and no result shows."""
        for name, value in _fields(self._old, envelope).items() if rows else ():
            if name == rows.partition(".")[0]:
                continue
            if not without_paging({name: _SAMPLES.get(str(value), name)}):
                yield name
            if depth > 1:
                inner = self._about_paging(value, rows, depth - 1)
                yield from (f"{name}.{it}" for it in inner)

    def _compare(self, pair: _Pair) -> Iterator[Finding | _Pair]:
        was, now, path, origin = pair
        if was in (None, _ANY, "null") or now is None:
            return
        before, after = _by_type(was), _by_type(now)
        if found := _retyped(before, after):
            what = f"`{path}` in results" if path else "its result"
            cause = origin and f"`{origin}` {found.text}"
            yield found._replace(text=f"{what} {found.text}", cause=cause)
        for kind in sorted(before.keys() & after.keys()):
            was, now = before[kind], after[kind]
            if _is_record(was) and _is_record(now):
                yield from self._record(_Pair(was, now, path, origin))
            elif isinstance(was, list) and isinstance(now, list):
                yield _Pair(
                    was[0], now[0], path and f"{path}[]", origin and f"{origin}[]"
                )
            elif isinstance(was, dict) and isinstance(now, dict):
                inside = f"{path}.*".lstrip(".")
                yield _Pair(was["*"], now["*"], inside, origin and f"{origin}.*")

    def _record(self, pair: _Pair) -> Iterator[Finding | _Pair]:
        was, now, path, origin = pair
        if (was, now) in self._seen:
            return
        self._seen.add((was, now))
        before, after = _fields(self._old, was), _fields(self._new, now)
        record, inside = _component(was), f"{path}." if path else ""
        # Where another schema took its place, its own fields may be as they were.
        is_same = record == _component(now)
        culprit = (
            record and f"the schema `{record}`" if is_same else origin and f"`{origin}`"
        )
        if lost := _untold(before.keys() - after.keys(), inside, self._lost):
            self.gone |= lost
            text = f"results lose {names(inside + it for it in lost)}"
            cause = culprit and f"{culprit} loses {names(lost)}"
            yield Finding("fields-lost", True, text, cause)
        had, has = _about(self._old, "always", was), _about(self._new, "always", now)
        kept = {it for it in had if it in after and after[it] not in (_ANY, "null")}
        if unsure := _untold(kept.difference(has), inside, self._unsure):
            lack = f"may now lack {few(sorted(unsure))}"
            text = f"`{path}` in results {lack}" if path else f"results {lack}"
            cause = culprit and f"{culprit} {lack}"
            yield Finding("fields-optional", True, text, cause)
        owner = record if is_same else origin
        for name, it in before.items():
            if name in after and (it != after[name] or _nests(it)):
                yield _Pair(it, after[name], inside + name, owner and f"{owner}.{name}")
        # One variant may lose what another still has.
        heirs = _about(self._new, "variants", now)
        for label, it in _about(self._old, "variants", was).items():
            if label in heirs:
                yield _Pair(it, heirs[label], path, origin)


def _untold(fields: set[str], inside: str, told: set[str]) -> set[str]:
    """Adds their paths to `told`."""
    fresh = {name for name in fields if inside + name not in told}
    told.update(inside + name for name in fresh)
    return fresh


def _fields(results: Json, value: Any) -> Json:
    return results["records"][value[1:]] if _is_record(value) else {}


def _about(results: Json, section: str, record: str) -> Any:
    return results.get(section, {}).get(record[1:], {})


def _retyped(before: Json, after: Json) -> Finding | None:
    record = after.get("object")
    is_vague = _is_record(before.get("object")) and record and not _is_record(record)
    if _ANY in after or is_vague:
        text = "is no longer described, and may differ"
        return Finding("result-changed", True, text, sure=False)
    if after.keys() <= before.keys():
        return None
    text = f"is now {' or '.join(sorted(after))}, not {' or '.join(sorted(before))}"
    if before.keys() <= after.keys():
        text = f"can now be {' or '.join(sorted(after.keys() - before))} too"
    return Finding("result-changed", True, text)


def _by_type(value: Any) -> Json:
    if isinstance(value, dict) and "*" not in value:
        return {kind.replace("integer", "number"): it for kind, it in value.items()}
    if _nests(value):
        return {"array" if isinstance(value, list) else "object": value}
    return {value.replace("integer", "number"): value}


def _is_record(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("#")


def _nests(value: Any) -> bool:
    return isinstance(value, list | dict) or _is_record(value)


def _component(record: str) -> str:
    """The spec's name for it. Empty if it is named only for its operation."""
    return "" if " /" in record else re.sub(r"~\d+", "", record[1:])
