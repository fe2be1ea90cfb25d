"""Scores transcripts against their tasks, wherever they were made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from toolc.evals.tasks import Task
from toolc.evals.transcripts import Transcript
from toolc.runtime.tokens import estimate


@dataclass(frozen=True)
class Totals:
    """Of one task or of all. Its fields are the keys of the JSON output."""

    runs: int
    right: int
    calls: int
    errors: int
    result_tokens: int
    """An estimate. The other two are the provider's counts."""
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class Run:
    faults: list[str]
    transcript: Transcript


@dataclass(frozen=True)
class TaskResult:
    name: str
    totals: Totals
    runs: list[Run]
    not_run: str | None


@dataclass(frozen=True)
class Outcome:
    package: str
    totals: Totals
    tasks: list[TaskResult]

    @property
    def pass_rate(self) -> float:
        """A task that was not run counts as one wrong run, so that no gate passes it."""
        missing = sum(not task.runs for task in self.tasks)
        return self.totals.right / (self.totals.runs + missing)


def outcome(
    package: str,
    tasks: Sequence[Task],
    transcripts: Sequence[Transcript],
    skipped: Mapping[tuple[str, str], str],
) -> Outcome:
    results = []
    for task in tasks:
        key = package, task.name
        runs = [_run(task, t) for t in transcripts if (t.package, t.task) == key]
        not_run = None if runs else skipped.get(key, "It has no transcript.")
        results.append(TaskResult(task.name, _totals(runs), runs, not_run))
    every = [run for result in results for run in result.runs]
    return Outcome(package, _totals(every), results)


def _run(task: Task, transcript: Transcript) -> Run:
    said = task.answer_faults(transcript.answer)
    faults = [transcript.stopped] if transcript.stopped else list(said)
    return Run([*faults, *(transcript.check_faults or ())], transcript)


def _totals(runs: Sequence[Run]) -> Totals:
    transcripts = [run.transcript for run in runs]
    results = [result for transcript in transcripts for result in transcript.results]
    return Totals(
        runs=len(runs),
        right=sum(not run.faults for run in runs),
        calls=sum(len(transcript.calls) for transcript in transcripts),
        errors=sum(is_error for _, is_error in results),
        result_tokens=sum(estimate(text) for text, _ in results),
        input_tokens=sum(t.usage.get("input_tokens", 0) for t in transcripts),
        output_tokens=sum(t.usage.get("output_tokens", 0) for t in transcripts),
    )
