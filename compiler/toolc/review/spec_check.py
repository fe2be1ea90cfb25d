"""`toolc check SPEC`: the spec, the recorded calls and the tools' own requests."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from toolc.build import Inputs, Progress, build
from toolc.diagnostics import Diagnostic
from toolc.frozen import replace
from toolc.review.conformance import Conformance
from toolc.review.examples import check_examples
from toolc.review.validity import SKIPPED

# A build warns of these, and a valid spec may well have them.
_NO_FAULT_OF_THE_SPEC = frozenset(
    {"body-as-text", "missing-operation-id", "unsupported-security-scheme"}
)


def check_spec(
    inputs: Inputs, traces: Sequence[Path], progress: Progress
) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """The findings, and what could not be judged."""
    # No earlier package has a say, and nothing is written.
    with tempfile.TemporaryDirectory() as nowhere:
        toolset = build(
            replace(inputs, out=Path(nowhere), check=True), progress
        ).toolset
    conformance = Conformance(
        inputs.spec, overlays=inputs.overlays, outside_refs=inputs.outside_refs
    )
    progress("Validating the spec")
    faults = (w for w in toolset.api.warnings if w.code not in _NO_FAULT_OF_THE_SPEC)
    found = [*conformance.check_spec(), *faults]
    if traces:
        progress("Checking the recorded calls")
        found += conformance.check_traces(toolset.api, traces)
    progress("Checking each tool's example")
    found += check_examples(toolset, conformance)
    # The validator and the reader report some faults alike.
    distinct = dict.fromkeys(found)
    skipped = [d for d in distinct if d.code == SKIPPED]
    return [d for d in distinct if d.code != SKIPPED], skipped
