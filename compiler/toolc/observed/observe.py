"""The stage of a build that reads probes, findings and traces for what they show."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from toolc.diagnostics import Diagnostic
from toolc.facts.model import Api
from toolc.observed.findings import Finding, read_findings
from toolc.observed.learn import learn
from toolc.observed.reads import Read
from toolc.observed.samples import Sample
from toolc.traces.calls import Exchange, Tally
from toolc.traces.formats.files import read_files
from toolc.traces.hosts import Service, Services
from toolc.traces.matching import Matcher

_MOST_SAMPLES = 40
_MOST_BYTES = 8 * 2**20
"""Of all samples from traces together, so that memory does not grow with the files."""


class Probes:
    """Recordings of probes. Of each operation, the latest that showed something counts."""

    def __init__(self, reads: Mapping[str, Read]) -> None:
        self._reads = reads
        self._runs: dict[str, dict[str, list[Sample]]] = defaultdict(dict)
        self._stale: dict[str, Finding] = {}
        """An operation that has changed keeps only its old digest, which shows that."""

    def __bool__(self) -> bool:
        return bool(self._runs or self._stale)

    def add(self, exchange: Exchange) -> None:
        key = exchange.operation
        if (read := self._reads.get(key)) and read.digest == exchange.digest:
            runs = self._runs[key]
            sample = Sample.of(exchange, key, exchange.arguments, read)
            runs.setdefault(exchange.episode, []).append(sample)
            # Memory stays that of one probe, however many the file holds.
            answered = [name for name, it in runs.items() if _answered(it)]
            for name in runs.keys() - {max(runs), max(answered, default="")}:
                del runs[name]
        elif key:
            self._stale[key] = Finding(exchange.digest)

    def findings(self) -> dict[str, Finding]:
        """A server that was down, or a wrong credential, undoes nothing."""
        latest = {key: runs[max(runs)] for key, runs in self._runs.items()}
        found = learn(self._reads, latest, asked=True)
        earlier = {
            key: runs[min(runs)]
            for key, runs in self._runs.items()
            if key not in found and len(runs) > 1
        }
        if earlier:
            found = learn(self._reads, latest | earlier, asked=True) | found
        return {k: it for k, it in self._stale.items() if k not in latest} | found


def _answered(samples: Sequence[Sample]) -> bool:
    return any(not it.failure for it in samples)


def observe(
    api: Api,
    reads: Mapping[str, Read],
    paths: Iterable[Path],
    progress: Callable[[int], None],
) -> tuple[dict[str, Finding] | None, dict[str, Finding]]:
    """The findings of probes, if any were given, and those of traces."""
    files: list[Path] = []
    probes, services, room = Probes(reads), Services(api), _MOST_BYTES
    matcher, calls = Matcher(api, Tally()), 0
    by_service: dict[tuple[Service, str], list[Sample]] = defaultdict(list)
    for _, exchanges in read_files(paths, [], files.append):
        for exchange in exchanges:
            if exchange.role == "probe":
                probes.add(exchange)
                continue
            progress(calls := calls + 1)
            if (found := matcher.find(exchange)) is None:
                continue
            kept = by_service[services.add(exchange, found), found.key]
            size = len(exchange.response_body)
            if found.key in reads and len(kept) < _MOST_SAMPLES and size < room:
                room -= size
                call = matcher.call(exchange, found)
                given = {s.name: v for s, v in call.arguments.items() if s.name}
                kept.append(Sample.of(exchange, found.key, given, reads[found.key]))
    used: dict[str, list[Sample]] = {}
    for own in reversed(services.own()):
        used |= {key: it for (at, key), it in by_service.items() if at == own and it}
    probed = {k: v for file in files for k, v in read_findings(file).items()}
    probed |= probes.findings()
    given_any = bool(files or probes)
    return probed if given_any else None, learn(reads, used, asked=False)


def without_stale(
    api: Api, reads: Mapping[str, Read], findings: Mapping[str, Finding]
) -> tuple[dict[str, Finding], Sequence[Diagnostic]]:
    kept = {
        k: v for k, v in findings.items() if k in reads and reads[k].digest == v.digest
    }
    left_out = {entry.operation for entry in api.excluded}
    return kept, list(_warnings(api, sorted(findings.keys() - kept.keys() - left_out)))


def _warnings(api: Api, stale: Iterable[str]) -> Iterator[Diagnostic]:
    for key in stale:
        op = api.operations.get(key)
        fate = "has changed" if op else "has left the spec"
        # What was learned of a list's rows does not hold for other rows.
        if op and op.facts.rows.source == "config":
            fate = "has changed, in the spec or by `rows` in toolc.yaml,"
        yield Diagnostic(
            "findings-stale",
            (op or api).place,
            f"{key} {fate} since it was probed, so what was learned of it is dropped.",
            "Run `toolc probe` again, and build with what it finds.",
        )
