"""`toolc eval`."""

import json
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import (
    Choice,
    FloatRange,
    IntRange,
    UsageError,
    argument,
    command,
    get_current_context,
    option,
)
from click.core import ParameterSource

from toolc.cli.progress import progress
from toolc.diagnostics import Diagnostic

if TYPE_CHECKING:
    from toolc.evals.models import Model
    from toolc.evals.selection import Selection

_OF_MODEL = ("provider", "base_url", "repeats", "jobs", "timeout", "all")
_OF_TASKS = ("api_url", "allow_writes", "reset", "max_turns", "save", "record")
_MODES = {
    ("tasks", "model"): (*_OF_MODEL, *_OF_TASKS, "compare", "threshold"),
    ("tasks", "transcripts"): ("api_url", "threshold"),
    ("cases", "model"): (*_OF_MODEL, "reveal", "compare", "threshold"),
    ("traces",): ("compare", "config"),
}
"""The options that choose what is measured, each with the others that it takes."""


@command("eval", context_settings={"show_default": True})
@argument("package", metavar="PKG", type=Path)
@option("--cases", type=Path, help="Prompts, each with the first call that is right.")
@option("--tasks", type=Path, help="Prompts, each with a check that the job was done.")
@option(
    "--traces",
    type=Path,
    multiple=True,
    help="Recorded calls to replay, with no model.",
)
@option("--compare", type=Path, help="A second package, measured the same way.")
@option("--model", help="The model that answers --cases or --tasks.")
@option(
    "--provider",
    type=Choice(["anthropic", "openai"]),
    help="Default: anthropic for claude-*, else openai.",
)
@option("--base-url", help="The model's endpoint, if not the provider's own.")
@option(
    "--repeats", type=IntRange(1, 100), default=3, help="Runs of each case or task."
)
@option("--jobs", type=IntRange(1, 64), default=4, help="Requests at a time.")
@option(
    "--timeout",
    type=IntRange(1),
    default=600,
    help="Seconds to wait for each reply of the model.",
)
@option("--all", is_flag=True, help="Show the model every tool.")
@option("--reveal", is_flag=True, help="List the held-out cases too.")
@option(
    "--threshold", type=FloatRange(0, 1), help="Exit 1 if a pass rate of PKG is lower."
)
@option("--config", type=Path, help="A toolc.yaml that says how --traces split.")
@option("--api-url", help="For --tasks: replaces the API's server.")
@option("--allow-writes", is_flag=True, help="Also run the tasks that write.")
@option("--reset", metavar="COMMAND", help="Puts the data back before each of those.")
@option(
    "--max-turns", type=IntRange(1), default=30, help="Replies that a task may take."
)
@option("--save", type=Path, help="A .jsonl file to append the tasks' transcripts to.")
@option("--record", type=Path, help="A trace to append the tasks' API calls to.")
@option(
    "--transcripts", type=Path, help="Earlier runs of --tasks to score, with no model."
)
@option("--json", "as_json", is_flag=True, help="Print JSON.")
def evaluate(
    package: Path,
    cases: Path | None,
    tasks: Path | None,
    transcripts: Path | None,
    traces: Sequence[Path],
    compare: Path | None,
    model: str | None,
    provider: str | None,
    base_url: str | None,
    repeats: int,
    jobs: int,
    timeout: int,
    all: bool,
    reveal: bool,
    threshold: float | None,
    config: Path | None,
    as_json: bool,
    **for_tasks: Any,
) -> None:
    """Measure a package with a model, or on traces.

    --tasks measures whether jobs get done, --cases which tool is called first, and
    --traces the calls and tokens saved.
    """
    import asyncio

    from toolc.evals import models, tables

    _refuse_mixed_modes()
    packages = [package, compare] if compare else [package]
    if traces:
        asyncio.run(_replay(packages, traces, config, as_json))
        return
    connection = models.connect(provider, model or "", base_url, timeout)
    results: Sequence[Any]
    if cases:
        work = _select(packages, cases, connection, all, repeats, jobs, reveal)
        results = asyncio.run(work)
        text = tables.selection_text(results)
        lowest = min(score.pass_rate for score in results[0].splits.values())
    elif tasks:
        from toolc.cli.evaluate_tasks import TaskEval

        job = TaskEval(
            tasks, packages, all=all, repeats=repeats, jobs=jobs, **for_tasks
        )
        results = asyncio.run(
            job.score(transcripts) if transcripts else job.run(connection)
        )
        text = tables.outcome_text(results)
        lowest = results[0].pass_rate
    print(_json(results, model=model) if as_json else text)
    if threshold is not None and lowest < threshold:
        print(f"A pass rate of {lowest:.1%} is under {threshold:.1%}.", file=sys.stderr)
        sys.exit(1)


def _refuse_mixed_modes() -> None:
    context = get_current_context()
    given = {
        name
        for name in context.params
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT
    }
    mode = next((mode for mode in _MODES if given.issuperset(mode)), None)
    if mode is None:
        raise UsageError(
            "Give --tasks FILE or --cases FILE with --model NAME, or --tasks FILE with"
            " --transcripts FILE, or --traces PATH."
        )
    if stray := sorted(given - {"package", "as_json", *mode, *_MODES[mode]}):
        raise UsageError(f"{_flags(stray)} cannot go with {_flags(mode)}.")


def _flags(names: Iterable[str]) -> str:
    return " and ".join(f"--{name.replace('_', '-')}" for name in names)


async def _select(
    packages: Sequence[Path],
    cases: Path,
    connection: "AbstractAsyncContextManager[Model]",
    all: bool,
    repeats: int,
    jobs: int,
    reveal: bool,
) -> "list[Selection]":
    from toolc.evals.cases import read_cases
    from toolc.evals.selection import check_cases, run_cases, summarise
    from toolc.evals.surface import Surface

    asked = read_cases(cases)
    surfaces = [Surface(package, all=all) for package in packages]
    _warn(check_cases(asked, surfaces))
    results = []
    async with connection as model:
        for surface in surfaces:
            with progress() as report:
                trials = await run_cases(
                    asked, surface, model, repeats=repeats, jobs=jobs, progress=report
                )
            results.append(summarise(surface, trials, reveal=reveal))
    return results


async def _replay(
    packages: Sequence[Path], traces: Sequence[Path], config: Path | None, as_json: bool
) -> None:
    from toolc.config.load import load_settings
    from toolc.evals.replay import replay
    from toolc.evals.surface import open_package
    from toolc.evals.tables import replay_text

    settings = load_settings(config).config.traces
    results = []
    for catalog in [open_package(package) for package in packages]:
        with progress() as report:
            result, warnings = await replay(catalog, traces, settings, report)
        _warn(warnings)
        results.append(result)
    print(_json(results) if as_json else replay_text(results))


def _json(results: Iterable[Any], **about: str | None) -> str:
    return json.dumps({**about, "packages": list(map(asdict, results))}, indent=2)


def _warn(warnings: Iterable[Diagnostic]) -> None:
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)
