"""`toolc diff` and `toolc check`."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from click import UsageError, argument, command, option

from toolc.cli.progress import progress
from toolc.diagnostics import Diagnostic, by_code

_JSON = option("--json", "as_json", is_flag=True, help="Print JSON.")
_SHOWN_OF_A_KIND = 10


@command()
@argument("old", metavar="OLD_PKG", type=Path)
@argument("new", metavar="NEW_PKG", type=Path)
@_JSON
def diff(old: Path, new: Path, as_json: bool) -> None:
    """Show what changed for an agent. Exit 1 if a change breaks callers."""
    from toolc.review.comment import comment
    from toolc.review.diff import diff
    from toolc.review.snapshot import Snapshot, refusing_damage

    with refusing_damage(old, new):
        found = diff(Snapshot.of_folder(old), Snapshot.of_folder(new))
    print(_json(asdict(found)) if as_json else comment(found))
    sys.exit(int(found.breaking))


@command()
@argument("target", metavar="SPEC|PKG")
@option(
    "--traces", type=Path, multiple=True, help="Recorded calls to hold the spec to."
)
@option("--overlay", type=Path, multiple=True, help="An Overlay to apply first.")
@option("--outside-refs", is_flag=True, help="As for build.")
@option("--all", is_flag=True, help="Audit the deferred tools' wording too.")
@_JSON
def check(
    target: str,
    traces: Sequence[Path],
    overlay: Sequence[Path],
    outside_refs: bool,
    all: bool,
    as_json: bool,
) -> None:
    """Check a spec, or audit a package.

    A spec is held to OpenAPI and to --traces. Exit 1 on a finding.
    """
    if Path(target).is_dir():
        if traces or overlay:
            raise UsageError("--traces and --overlay go with a spec, not a package.")
        sys.exit(_audit(Path(target), all, as_json))
    from toolc.build import Inputs
    from toolc.review.spec_check import check_spec

    inputs = Inputs(target, overlays=overlay, outside_refs=outside_refs)
    with progress() as report:
        findings, skipped = check_spec(inputs, traces, report)
    if as_json:
        print(_json({"findings": _plain(findings), "skipped": _plain(skipped)}))
    else:
        _print_grouped([*findings, *skipped])
        print(f"Findings: {len(findings)}. Not judged: {len(skipped)}.")
    sys.exit(int(bool(findings)))


def _audit(package: Path, all: bool, as_json: bool) -> int:
    from toolc.review.audit import audit
    from toolc.review.runtime_copy import check_runtime
    from toolc.review.snapshot import Snapshot, refusing_damage

    snapshot = Snapshot.of_folder(package)
    with refusing_damage(package):
        faults = audit(snapshot, all=all)
    findings = [*check_runtime(package, snapshot.manifest), *faults]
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
