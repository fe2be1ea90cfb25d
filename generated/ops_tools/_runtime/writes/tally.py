"""What became of each write of a batch, in few words. Positions count from 1."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, TypeVar

from ..errors import ToolError, clip
from ..results.fields import has_handle, name_field
from ..secrets import mask
from ..tools.tool import Tool
from ..values import leaves, to_json, to_text
from ..words import snake
from .questions import alike

T = TypeVar("T")
_MOST_GROUPS = 10
_MOST_NAMED = 10
_IN_DOUBT = ("outcome_unknown", "in_progress")
_NOTES = (
    *("outcome", "ignored", "missing", "skipped", "incomplete", "picked"),
    *("unverified", "preview", "audit_log"),
)


@dataclass
class Tally:
    tool: Tool
    size: int
    subjects: dict[int, Mapping[str, Any]] = field(default_factory=dict)
    results: dict[int, Mapping[str, Any]] = field(default_factory=dict)
    errors: dict[int, ToolError] = field(default_factory=dict)
    twins: dict[int, int] = field(default_factory=dict)
    """Each object that repeats an earlier one, and is not sent, with that one."""

    @property
    def waiting(self) -> list[int]:
        ended = {*self.results, *self.errors, *self.twins}
        return [at for at in range(1, self.size + 1) if at not in ended]

    def report(self) -> dict[str, Any]:
        earlier = [at for at, result in self.results.items() if "repeat" in result]
        doubts = {at: it for at, it in self.errors.items() if it.code in _IN_DOUBT}
        failures = {at: it for at, it in self.errors.items() if at not in doubts}
        report = {
            "done": ranges(self.results.keys() - earlier),
            "done_earlier": ranges(earlier),
            "failed": self._explained(failures),
            "in_doubt": self._explained(doubts),
            "not_tried": ranges(self.waiting),
            "duplicates": {str(at): first for at, first in self.twins.items()},
            "made": self._made() if self.tool.write == "adds" else None,
            "notes": notes(self.results),
        }
        return {key: value for key, value in report.items() if value}

    def _explained(self, errors: Mapping[int, ToolError]) -> list[dict[str, Any]]:
        texts = {at: (it.code, self._gist(at, it)) for at, it in errors.items()}
        kinds = {at: (it.code, it.status) for at, it in errors.items()}
        explained = []
        for group in _groups(texts, kinds):
            error = errors[group[0]]
            told = mask(error.as_data()) | {"message": mask(error.message, echoes=True)}
            # The step is in the message, and the whole batch's next step says the rest.
            for key in ("step", "retryable", "status"):
                told.pop(key, None)
            if any(errors[at].message != error.message for at in group):
                told["message"] = f"For {group[0]}: {told['message']}"
            explained.append({"at": ranges(group), **self._named(group), **told})
        return explained

    def _gist(self, at: int, error: ToolError) -> str:
        """The API's complaint, less what it echoes of this one row."""
        gist = error.message.replace(error.details.get("step") or "", "")
        for value in leaves(dict(self.subjects[at])) if error.status else ():
            gist = re.sub(rf"(?<!\w){re.escape(to_text(value)[:200])}(?!\w)", "", gist)
        return gist

    def _named(self, group: list[int]) -> dict[str, Any]:
        """What tells these objects from the others, since counting to one is hard."""
        if len(group) > _MOST_NAMED or not self.subjects.keys() >= {*group}:
            return {}
        shared = alike([*self.subjects.values()])
        which = [
            {
                name: it if len(text := to_json(it)) <= 60 else clip(text, 60)
                for name, it in mask(dict(self.subjects[at])).items()
                if name not in shared
            }
            for at in group
        ]
        return {"which": which} if any(which) else {}

    def _made(self) -> dict[str, dict[str, Any]]:
        """By field, and then by position."""
        made: dict[str, dict[str, Any]] = {}
        for at in sorted(self.results):
            given = [*self.subjects[at].values()]
            for name, value in _identifiers(self.results[at], given).items():
                made.setdefault(name, {})[str(at)] = value
        own = {n: it for n, it in made.items() if len({*map(str, it.values())}) > 1}
        return own or made


def ranges(positions: Iterable[int]) -> str:
    """As `1-6, 8`."""
    runs = groupby(enumerate(sorted(positions)), lambda pair: pair[1] - pair[0])
    spans = ([at for _, at in run] for _, run in runs)
    return ", ".join(f"{it[0]}-{it[-1]}" if it[1:] else str(it[0]) for it in spans)


def notes(results: Mapping[int, Mapping[str, Any]]) -> list[dict[str, Any]]:
    """What each result says beside the API's data, where that is not simply success."""
    said = {
        at: found
        for at, result in results.items()
        if (
            found := {
                key: result[key]
                for key in _NOTES
                if result.get(key) and result[key] not in ("succeeded", "finished")
            }
        )
    }
    texts = {at: to_json(it) for at, it in said.items()}
    kinds = {at: (*it, str(it.get("outcome"))) for at, it in said.items()}
    return [
        {"at": ranges(group)}
        | ({"shown_for": group[0]} if len({texts[at] for at in group}) > 1 else {})
        | said[group[0]]
        for group in _groups(texts, kinds)
    ]


def grouped(values: Mapping[int, T]) -> dict[T, list[int]]:
    groups: dict[T, list[int]] = {}
    for at in sorted(values):
        groups.setdefault(values[at], []).append(at)
    return groups


def _groups(texts: Mapping[int, Any], kinds: Mapping[int, Any]) -> list[list[int]]:
    """Positions with the same text. Past a few texts, those of the same kind."""
    groups = [*grouped(texts).values()]
    rest = {at: kinds[at] for group in groups[_MOST_GROUPS:] for at in group}
    return [*groups[:_MOST_GROUPS], *grouped(rest).values()]


def _identifiers(result: Mapping[str, Any], given: list[Any]) -> dict[str, Any]:
    """The record's own ids. Without those, whatever may be one, and is news."""
    result = {k: v for k, v in result.items() if k not in (*_NOTES, "repeat", "ok")}
    own = {k: v for k, v in result.items() if has_handle([k]) and _is_plain(v)}
    if own:
        return own
    records = {"": result} | {f"{k}.": v for k, v in result.items() if type(v) is dict}
    found = {
        prefix + key: value
        for prefix, record in records.items()
        for key, value in record.items()
        if has_handle([key])
        or snake(key).endswith("_id")
        or key in (name_field(record), "location", "Location", "result")
        if _is_plain(value)
    }
    if found or not result:
        return {key: value for key, value in found.items() if value not in given}
    return {"result": clip(to_json(result), 100)}


def _is_plain(value: Any) -> bool:
    return isinstance(value, str | int) and not isinstance(value, bool)
