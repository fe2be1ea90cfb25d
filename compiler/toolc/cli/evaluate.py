"""`toolc eval`."""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from click import Choice, FloatRange, IntRange, UsageError, argument, command, option

from toolc.cli.progress import progress
from toolc.diagnostics import Diagnostic


@command("eval", context_settings={"show_default": True})
@argument("package", metavar="PKG", type=Path)
@option("--cases", type=Path, help="Prompts, each with the first call that is right.")
@option(
    "--traces",
    type=Path,
    multiple=True,
    help="Recorded calls to replay, with no model.",
)
@option("--compare", type=Path, help="A second package, measured the same way.")
@option("--model", help="The model that answers --cases.")
@option(
    "--provider",
    type=Choice(["anthropic", "openai"]),
    help="Default: anthropic for claude-*, else openai.",
)
@option("--base-url", help="The model's endpoint, if not the provider's own.")
@option("--repeats", type=IntRange(1, 100), default=3, help="Runs of each case.")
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
@option("--json", "as_json", is_flag=True, help="Print JSON.")
def evaluate(
    package: Path,
    cases: Path | None,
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
) -> None:
    """Measure a package with a model, or on traces.

    --cases measures tool selection, and --traces the calls and tokens saved.
    """
    import asyncio

    packages = [package, compare] if compare else [package]
    if traces and not (cases or model) and threshold is None:
        asyncio.run(_replay(packages, traces, config, as_json))
        return
    if traces or config or not (cases and model):
        raise UsageError(
            "Give either --cases FILE with --model NAME, or --traces PATH."
            " --threshold goes with --cases, and --config with --traces."
        )
    from toolc.evals import models, selection, tables
    from toolc.evals.cases import read_cases
    from toolc.evals.surface import Surface

    asked = read_cases(cases)
    surfaces = [Surface(package, all=all) for package in packages]
    _warn(selection.check_cases(asked, surfaces))
    sdk = provider or ("anthropic" if model.startswith("claude") else "openai")

    async def select(surface: Surface) -> selection.Selection:
        async with models.connect(sdk, model, base_url, timeout) as connected:
            with progress() as report:
                trials = await selection.run_cases(
                    asked,
                    surface,
                    connected,
                    repeats=repeats,
                    jobs=jobs,
                    progress=report,
                )
        return selection.summarise(surface, trials, reveal=reveal)

    results = [asyncio.run(select(surface)) for surface in surfaces]
    print(_json(results, model=model) if as_json else tables.selection_text(results))
    lowest = min(score.pass_rate for score in results[0].splits.values())
    if threshold is not None and lowest < threshold:
        print(f"A pass rate of {lowest:.1%} is under {threshold:.1%}.", file=sys.stderr)
        sys.exit(1)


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


def _json(results: Iterable[Any], **about: str) -> str:
    return json.dumps({**about, "packages": list(map(asdict, results))}, indent=2)


def _warn(warnings: Iterable[Diagnostic]) -> None:
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)
