"""`toolc eval`."""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, BadParameter, Option

from toolc.cli.progress import progress
from toolc.diagnostics import Diagnostic


class Provider(StrEnum):
    anthropic = "anthropic"
    openai = "openai"


def evaluate(
    package: Annotated[Path, Argument(metavar="PKG", help="A package's folder.")],
    cases: Annotated[
        Path | None, Option(help="Prompts, each with the first call that is right.")
    ] = None,
    traces: Annotated[
        list[Path] | None, Option(help="Recorded calls to replay, with no model.")
    ] = None,
    compare: Annotated[
        Path | None, Option(help="A second package, measured the same way.")
    ] = None,
    model: Annotated[str | None, Option(help="The model that answers --cases.")] = None,
    provider: Annotated[
        Provider | None, Option(help="Default: anthropic for claude-*, else openai.")
    ] = None,
    base_url: Annotated[
        str | None, Option(help="The model's endpoint, if not the provider's own.")
    ] = None,
    repeats: Annotated[int, Option(min=1, max=100, help="Runs of each case.")] = 3,
    jobs: Annotated[int, Option(min=1, max=64, help="Requests at a time.")] = 4,
    timeout: Annotated[
        int, Option(min=1, help="Seconds to wait for each reply of the model.")
    ] = 600,
    all: Annotated[bool, Option("--all", help="Show the model every tool.")] = False,
    reveal: Annotated[
        bool, Option("--reveal", help="List the held-out cases too.")
    ] = False,
    threshold: Annotated[
        float | None,
        Option(min=0, max=1, help="Exit 1 if a pass rate of PKG is lower."),
    ] = None,
    config: Annotated[
        Path | None, Option(help="A toolc.yaml that says how --traces split.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Measure tool selection with a model, or calls and tokens saved on traces."""
    import asyncio

    packages = [package, compare] if compare else [package]
    if traces and not (cases or model) and threshold is None:
        asyncio.run(_replay(packages, traces, config, as_json))
        return
    if traces or config or not (cases and model):
        raise BadParameter(
            "give either --cases FILE with --model NAME, or --traces PATH."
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
        async with models.connect(str(sdk), model, base_url, timeout) as connected:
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
        raise typer.Exit(1)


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
