"""`toolc diff` and `toolc check`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from toolc.cli.progress import progress
from toolc.diagnostics import Diagnostic, by_code

Json = Annotated[bool, Option("--json", help="Print JSON.")]
_SHOWN_OF_A_KIND = 10


def diff(
    old: Annotated[Path, Argument(metavar="OLD_PKG")],
    new: Annotated[Path, Argument(metavar="NEW_PKG")],
    as_json: Json = False,
) -> None:
    """Show what changed for an agent. Exit 1 if a change breaks callers."""
    from toolc.review.comment import comment
    from toolc.review.diff import diff
    from toolc.review.snapshot import Snapshot

    found = diff(Snapshot.of_folder(old), Snapshot.of_folder(new))
    print(_json(asdict(found)) if as_json else comment(found))
    raise typer.Exit(int(found.breaking))


def check(
    target: Annotated[
        str, Argument(metavar="SPEC|PKG", help="A spec, or a package's folder.")
    ],
    traces: Annotated[
        list[Path] | None, Option(help="Recorded calls to hold the spec to.")
    ] = None,
    overlay: Annotated[
        list[Path] | None, Option(help="An Overlay to apply first.")
    ] = None,
    outside_refs: Annotated[
        bool, Option("--outside-refs", help="As for build.")
    ] = False,
    all: Annotated[
        bool, Option("--all", help="Audit the deferred tools' wording too.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Check a spec against OpenAPI and traces, or audit a package. Exit 1 on a finding."""
    if Path(target).is_dir():
        if traces or overlay:
            raise typer.BadParameter(
                "--traces and --overlay go with a spec, not a package."
            )
        raise typer.Exit(_audit(Path(target), all, as_json))
    from toolc.build import Inputs
    from toolc.review.spec_check import check_spec

    inputs = Inputs(target, overlays=overlay or (), outside_refs=outside_refs)
    with progress() as report:
        findings, skipped = check_spec(inputs, traces or (), report)
    if as_json:
        print(_json({"findings": _plain(findings), "skipped": _plain(skipped)}))
    else:
        _print_grouped([*findings, *skipped])
        print(f"Findings: {len(findings)}. Not judged: {len(skipped)}.")
    raise typer.Exit(int(bool(findings)))


def _audit(package: Path, all: bool, as_json: bool) -> int:
    from toolc.review.audit import audit
    from toolc.review.runtime_copy import check_runtime
    from toolc.review.snapshot import Snapshot

    snapshot = Snapshot.of_folder(package)
    findings = [*check_runtime(package, snapshot.manifest), *audit(snapshot, all=all)]
    if as_json:
        print(_json({"findings": [asdict(finding) for finding in findings]}))
        return int(bool(findings))
    for finding in findings:
        print(f"{finding.tool}: {finding.message} [{finding.code}]")
        if finding.mend:
            print(f"  In toolc.yaml: {finding.mend}")
    print(f"Findings: {len(findings)}.")
    return int(bool(findings))


def _print_grouped(diagnostics: Sequence[Diagnostic]) -> None:
    for code, found in by_code(diagnostics).items():
        print(*found[:_SHOWN_OF_A_KIND], sep="\n")
        if found[_SHOWN_OF_A_KIND:]:
            print(
                f"…and {len(found) - _SHOWN_OF_A_KIND} more [{code}]; --json lists them."
            )


def _plain(diagnostics: Sequence[Diagnostic]) -> list[dict[str, Any]]:
    return [asdict(found) | {"place": str(found.place)} for found in diagnostics]


def _json(value: Any) -> str:
    return json.dumps(value, indent=2)
