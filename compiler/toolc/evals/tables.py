"""Results as plain text, which suits a terminal and a CI log alike."""

from collections.abc import Iterator, Sequence

from toolc.evals.outcomes import Outcome, Totals
from toolc.evals.replay import Replay
from toolc.evals.selection import Score, Selection
from toolc.runtime.errors import clip
from toolc.runtime.secrets import mask
from toolc.words import counted

_MOST_TOOLS = 10
_ESTIMATE = """\
"After" is an estimate. It assumes the best choice of tools, and that a list read to find
an id had no other use. Its tokens follow the general concise rules, without the package's
own shapes, filters, extra steps or search results."""


def selection_text(selections: Sequence[Selection]) -> str:
    """With a column for each package, then what went wrong in each."""
    first = selections[0]
    rows = [["Passed", *(selection.package for selection in selections)]]
    for results in zip(*(selection.cases for selection in selections), strict=True):
        rows.append([results[0].name, *(_passed(it.score) for it in results)])
    for split in first.splits:
        scores = [selection.splits[split] for selection in selections]
        rows += [
            [],
            [f"All {split.replace('_', '-')} cases", *map(_passed, scores)],
            ["  invalid calls", *(_share(s.invalid_calls, s.calls) for s in scores)],
            [
                "  input tokens a run",
                *(f"{s.input_tokens // s.runs:,}" for s in scores),
            ],
            [
                "  output tokens a run",
                *(f"{s.output_tokens // s.runs:,}" for s in scores),
            ],
        ]
    faults = [line for selection in selections for line in _faults(selection)]
    return "\n".join([*_aligned(rows), *faults])


def outcome_text(outcomes: Sequence[Outcome]) -> str:
    """With a column for each package, then what went wrong in each."""
    rows = [["Right", *(outcome.package for outcome in outcomes)]]
    for results in zip(*(outcome.tasks for outcome in outcomes), strict=True):
        rows.append([results[0].name, *(_right(it.totals) for it in results)])
    totals = [outcome.totals for outcome in outcomes]
    rows += [[], ["All tasks", *map(_right, totals)]]
    for label, key, places in (
        ("calls", "calls", 1),
        ("errors", "errors", 1),
        ("result tokens, about,", "result_tokens", 0),
        ("input tokens", "input_tokens", 0),
        ("output tokens", "output_tokens", 0),
    ):
        means = [getattr(it, key) / max(it.runs, 1) for it in totals]
        # A transcript from elsewhere may have no counts of tokens.
        cells = [f"{mean:,.{places}f}" if mean or places else "-" for mean in means]
        rows.append([f"  {label} a run", *cells])
    misses = [line for outcome in outcomes for line in _misses(outcome)]
    return "\n".join([*_aligned(rows), *misses])


def replay_text(replays: Sequence[Replay]) -> str:
    sections = ["\n".join(_replay(replay)) for replay in replays]
    return "\n\n".join([*sections, _ESTIMATE])


def _replay(replay: Replay) -> Iterator[str]:
    before, after = replay.before, replay.after
    counts = {
        "calls": (before.calls, after.calls),
        "  of which no tool makes": (0, replay.without_tool),
        "searches for deferred tools": (0, replay.searches),
        "redundant calls": (before.redundant_calls, after.redundant_calls),
        "result tokens, about": (before.result_tokens, after.result_tokens),
    }
    rows = [[name, f"{old:,}", f"{new:,}"] for name, (old, new) in counts.items()]
    yield f"{replay.package}: {counted(replay.episodes, 'episode')}"
    yield from _aligned([["", "before", "after"], *rows])
    if replay.unmatched:
        yield f"Left out: {counted(replay.unmatched, 'call')} of no known operation."
    if replay.without_body:
        reads = counted(replay.without_body, "read")
        yield f"The tokens leave out {reads} whose reply was not recorded."
    for tool, saved in list(replay.saved_by_tool.items())[:_MOST_TOOLS]:
        yield f"{tool} saves {counted(saved, 'call')}."


def _faults(selection: Selection) -> Iterator[str]:
    lines = [
        f"  {case.name}: {kind} ({count}x): {what}"
        for case in selection.cases
        for kind, counts in (("instead", case.instead), ("invalid", case.invalid))
        for what, count in counts.items()
    ]
    if lines:
        yield from ("", selection.package, *lines)


def _misses(outcome: Outcome) -> Iterator[str]:
    """Each task's first wrong run. The transcripts have the rest."""
    lines = []
    for task in outcome.tasks:
        if task.not_run:
            lines.append(f"  {task.name}: not run. {task.not_run}")
        elif wrong := next((run for run in task.runs if run.faults), None):
            lines += [
                f"  {task.name}: {' '.join(wrong.faults)}",
                f"    called: {clip(repr(wrong.transcript.calls))}",
                f"    said: {clip(repr(mask(wrong.transcript.answer)))}",
            ]
    if lines:
        yield from ("", outcome.package, *lines)


def _right(totals: Totals) -> str:
    return _share(totals.right, totals.runs) if totals.runs else "not run"


def _passed(score: Score) -> str:
    return _share(score.passed, score.runs)


def _share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / whole:.0%})" if whole else "0/0"


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*filter(None, rows), strict=True)]
    for row in rows:
        cells = [cell.rjust(width) for cell, width in zip(row, widths, strict=False)]
        yield "  ".join([row[0].ljust(widths[0]), *cells[1:]]) if row else ""
