"""What of a trace file could not be read. One odd entry never costs the others."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from toolc.diagnostics import Diagnostic, Place
from toolc.traces.calls import TraceFile
from toolc.words import counted


class Loss(NamedTuple):
    """Its words reach REPORT.md, so they hold nothing that was recorded."""

    code: str
    noun: str
    cause: str
    next_step: str


@dataclass
class Losses:
    file: str
    _counts: Counter[Loss] = field(default_factory=Counter)
    _first: dict[Loss, Place] = field(default_factory=dict)

    def note(self, loss: Loss, place: Place) -> None:
        self._counts[loss] += 1
        self._first.setdefault(loss, place)

    def __iter__(self) -> Iterator[Diagnostic]:
        for loss, first in self._first.items():
            count = self._counts[loss]
            start = ", the first of them here" * (count > 1)
            yield Diagnostic(
                loss.code,
                TraceFile(self.file, first.line, first.pointer),
                f"Not read: {counted(count, loss.noun)}{start}. {loss.cause}",
                loss.next_step,
            )
