"""`toolc probe`."""

import json
import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import (
    BadParameter,
    FloatRange,
    IntRange,
    UsageError,
    argument,
    command,
    option,
)

from toolc.cli.packages import import_package
from toolc.cli.progress import progress
from toolc.runtime.http.options import declare as declare_connection

if TYPE_CHECKING:
    from toolc.probe.run import Target


def _connection_options(function: Callable[..., None]) -> Callable[..., None]:
    """Those of `call` and `serve`, which are declared for argparse."""
    options = []

    def add(
        name: str, type: Callable[[str], Any], action: str = "", **said: Any
    ) -> None:
        def convert(text: str) -> Any:
            try:
                return type(text)
            except ArgumentTypeError as problem:
                raise BadParameter(f"{problem}.") from None

        options.append(option(name, type=convert, multiple=bool(action), **said))

    declare_connection(add)
    for decorate in reversed(options):
        function = decorate(function)
    return function


@command()
@argument("package", metavar="PKG", type=Path)
@_connection_options
@option(
    "--record", type=Path, help="The trace to append to. It holds the server's data."
)
@option(
    "--findings",
    type=Path,
    help="The file to commit. Default: NAME.findings.json beside the recording.",
)
@option(
    "--value",
    "values",
    metavar="NAME=VALUE",
    multiple=True,
    help="For a parameter that a read needs, and no list gives.",
)
@option("--context", metavar="JSON", default="{}", help="Values for `inject`.")
@option("--max-requests", type=IntRange(1), default=500, show_default=True)
@option(
    "--max-seconds", type=FloatRange(0, min_open=True), default=120, show_default=True
)
@option("--dry-run", is_flag=True, help="Send nothing; list what would be asked.")
@option("--all", "every", is_flag=True, help="List every tool in the table.")
@option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def probe(
    package: Path,
    record: Path | None,
    findings: Path | None,
    values: Sequence[str],
    context: str,
    dry_run: bool,
    every: bool,
    as_json: bool,
    max_requests: int,
    max_seconds: float,
    **connection: Any,
) -> None:
    """Ask the server, by reads alone, whether the tools work.

    It learns paging, rows, keys, ignored filters and dead routes. A build reads
    them from toolc.findings.json beside the spec. Exits 1 if a visible tool is broken.
    """
    from toolc.probe import run

    target = run.Target(package)
    if dry_run:
        _print_plan(target, as_json=as_json)
        return
    if record is None:
        raise UsageError("Give --record FILE for the replies, or --dry-run.")
    options = run.Options(
        record,
        findings or record.parent / f"{record.stem}.findings.json",
        Namespace(**connection),
        values=_pairs(values),
        context=_object(context),
        max_requests=max_requests,
        max_seconds=max_seconds,
    )
    with progress() as show:
        report = run.probe(target, import_package(package), options, show)
    if as_json:
        print(json.dumps(report.as_json(), indent=2))
    else:
        print(*report.lines(all=every), sep="\n")
    sys.exit(130 if report.stopped == run.INTERRUPTED else int(report.fails))


def _print_plan(target: "Target", *, as_json: bool) -> None:
    needed = dict.fromkeys(target.needed(visible=True) + target.needed(visible=False))
    withheld = {key: why for key in needed if (why := target.reads[key].withheld)}
    sent = [key for key in needed if key not in withheld]
    if as_json:
        print(json.dumps({"would_send": sent, "withheld": withheld}, indent=2))
        return
    print("It would send these reads, with values from the rows that it has seen:")
    print(*(f"  {key}" for key in sent), sep="\n")
    print(f"It would send no write, and none of {len(withheld)} other reads.", end=" ")
    print("--json lists those." if withheld else "")


def _pairs(texts: Sequence[str]) -> dict[str, str]:
    pairs = [text.partition("=") for text in texts]
    if not all(name and value for name, _, value in pairs):
        raise BadParameter("give it as NAME=VALUE.", param_hint="--value")
    return {name: value for name, _, value in pairs}


def _object(text: str) -> dict[str, Any]:
    from toolc.runtime.errors import ToolError
    from toolc.runtime.tools.arguments import read_object

    try:
        return read_object(text)
    except ToolError:
        hint = """give one JSON object, such as '{"tenant": "acme"}'."""
        raise BadParameter(hint, param_hint="--context") from None
