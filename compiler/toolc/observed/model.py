"""All that a build knows of the server beyond its spec."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from toolc.diagnostics import Diagnostic
from toolc.facts.model import Api, Source
from toolc.observed.findings import BESIDE_SPEC, Finding
from toolc.observed.reads import Read, read_of


class Observed(Struct, frozen=True):
    reads: Mapping[str, Read] = {}
    probed: Mapping[str, Finding] | None = None
    """None if no probe was given."""
    traced: Mapping[str, Finding] = {}
    warnings: Sequence[Diagnostic] = ()

    def about(self, key: str) -> list[tuple[Source, Finding]]:
        """The weakest first."""
        sources: dict[Source, Mapping[str, Finding]] = {
            "traces": self.traced,
            "probe": self.probed or {},
        }
        return [(name, it[key]) for name, it in sources.items() if key in it]

    @property
    def operations(self) -> list[str]:
        return sorted({*self.traced, *(self.probed or ())})

    def corrections(self) -> Iterator[tuple[str, Source, list[str]]]:
        for key in self.operations:
            for source, found in self.about(key):
                if said := found.corrections(self.reads[key]):
                    yield key, source, said


def observations(
    api: Api, spec: str, traces: Sequence[Path], progress: Callable[[str], None]
) -> Observed:
    reading = (op for op in api.operations.values() if op.effect == "read")
    reads = {op.key: read_of(op) for op in reading}
    beside = Path(spec).parent / BESIDE_SPEC
    paths = [*([beside] if Path(spec).is_file() and beside.is_file() else []), *traces]
    if not paths:
        return Observed(reads)
    from toolc.observed.observe import observe, without_stale

    def count(calls: int) -> None:
        if calls % 1000 == 0:
            progress(f"Learning from traces: {calls:,} calls")

    probed, traced = observe(api, reads, paths, count)
    kept, warnings = without_stale(api, reads, probed or {})
    return Observed(reads, None if probed is None else kept, traced, warnings)
