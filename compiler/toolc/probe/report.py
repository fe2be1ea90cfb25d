"""A probe's outcome, as a table and as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, get_args

from toolc.observed.findings import BESIDE_SPEC
from toolc.probe.outcomes import WRITES, Outcome, Status
from toolc.words import counted

_SHORT_TABLE = 60
_EMPTY = (
    "The server gave no rows. An empty server teaches nothing about paging, fields, keys"
    " or filters: add data, and probe again."
)


@dataclass(frozen=True)
class Report:
    tools: Sequence[Outcome]
    requests: int
    stopped: str
    """Why it ended early, as a sentence."""
    is_refused: bool
    """Whether that was because nothing worked any more."""
    saw_rows: bool | None
    """None if no list answered."""
    recording: Path
    findings: Path

    @property
    def fails(self) -> bool:
        broken = any(it.visible and it.status == "broken" for it in self.tools)
        return broken or self.is_refused

    @property
    def notes(self) -> list[str]:
        notes = [f"The probe stopped early. {self.stopped}"] if self.stopped else []
        if not self._was_answered:
            notes.append("No read was answered, so nothing was learned.")
        elif self.saw_rows is False:
            notes.append(_EMPTY)
        return notes

    def as_json(self) -> dict[str, Any]:
        order = ("name", "operation", "visible", "status", "cause", "next_step")
        return {
            "tools": [{key: asdict(it)[key] for key in order} for it in self._ranked],
            "counts": {name: self._counts[name] for name in get_args(Status)},
            "requests": self.requests,
            "stopped": self.stopped or None,
            "notes": self.notes,
            "recording": str(self.recording),
            "findings": str(self.findings),
        }

    def lines(self, *, all: bool) -> Iterator[str]:
        """Of a large package, the visible tools and the others that need something done."""
        is_short = len(self.tools) <= _SHORT_TABLE
        shown = [
            it
            for it in self._ranked
            if all or it.visible or _needs_work(it) or (is_short and it.cause != WRITES)
        ]
        for visible, title in ((True, "Visible tools"), (False, "Other tools")):
            if part := [it for it in shown if it.visible == visible]:
                yield title
                for tool in part:
                    yield f"  {tool.status:<11}{tool.name}  {tool.cause}".rstrip()
                    if tool.next_step and tool.status != "corrected":
                        yield f"{'':15}{tool.next_step}"
                yield ""
        counts = ", ".join(f"{self._counts[it]:,} {it}" for it in get_args(Status))
        rest = " (--all lists them)" if len(shown) < len(self.tools) else ""
        yield f"{counted(self.requests, 'request')}: {counts}{rest}."
        yield from self.notes
        if self.requests:
            yield f"Recording: {self.recording} (the server's data: keep it private)"
        if self._was_answered:
            yield f"Findings:  {self.findings} (no recorded value: commit it)"
        if self.saw_rows or self._counts["corrected"]:
            yield f"Next: build again, with the findings beside the spec as {BESIDE_SPEC}"

    @property
    def _was_answered(self) -> bool:
        return any(it.status in ("working", "corrected") for it in self.tools)

    @property
    def _ranked(self) -> list[Outcome]:
        order = get_args(Status).index
        return sorted(
            self.tools, key=lambda it: (not it.visible, order(it.status), it.name)
        )

    @property
    def _counts(self) -> Counter[str]:
        return Counter(tool.status for tool in self.tools)


def _needs_work(tool: Outcome) -> bool:
    return tool.status in ("broken", "corrected")
