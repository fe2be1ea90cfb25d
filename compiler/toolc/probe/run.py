"""One probe of one package: what is asked, in which order, and what comes of it."""

import asyncio
import os
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from toolc.diagnostics import InputError, Place, refuse
from toolc.emit.read import require_manifest
from toolc.observed.findings import FINDINGS, Finding, format_findings, read_findings
from toolc.observed.observe import Probes
from toolc.observed.reads import READS, Read, parse_reads
from toolc.probe.asking import Asker
from toolc.probe.lists import check_filters, check_paging
from toolc.probe.manners import Manners, Stop
from toolc.probe.outcomes import Judge
from toolc.probe.report import Report
from toolc.probe.routes import Routes
from toolc.probe.wire import Wire
from toolc.runtime import journal
from toolc.traces.calls import Exchange
from toolc.traces.formats import jsonl
from toolc.traces.formats.losses import Losses

INTERRUPTED = "It was interrupted."
_MORE_THAN_A_PAGE = 50


@dataclass(frozen=True)
class Options:
    record: Path
    findings: Path
    connection: Namespace
    """The base URL, headers, proxy and certificates."""
    values: Mapping[str, str] = field(default_factory=dict)
    context: Mapping[str, Any] = field(default_factory=dict)
    max_requests: int = 500
    max_seconds: float = 120


class Target:
    """A package, as far as a probe reads it without running it."""

    def __init__(self, folder: Path) -> None:
        self.manifest = require_manifest(folder)
        try:
            self.reads = parse_reads((folder / READS).read_text("utf-8-sig"))
        except (OSError, ValueError):
            message = "This package does not say what a probe may ask."
            place = Place(str(folder / READS))
            raise refuse("no-reads", place, message, "Build it again.") from None
        has_findings = FINDINGS in self.manifest["files"]
        self.known = read_findings(folder / FINDINGS) if has_findings else {}
        self.tools = [it for it in self.manifest["tools"] if it["origin"] != "builtin"]

    def needed(self, *, visible: bool) -> list[str]:
        """The reads of these tools: their own before their steps', and lists before rows."""
        ranks: dict[str, tuple[bool, int, int]] = {}
        for tool in (it for it in self.tools if it["visible"] == visible):
            for key in self.reads.keys() & {*tool["steps"], *tool["lookups"]}:
                rank = key != tool["operation"], key.count("{"), key.count("/")
                ranks[key] = min(ranks.get(key, rank), rank)
        return sorted(ranks, key=lambda key: (ranks[key], key))


def probe(
    target: Target,
    package: ModuleType,
    options: Options,
    progress: Callable[[str], None] = lambda _: None,
) -> Report:
    manners = Manners(options.max_requests, options.max_seconds, progress)
    operations, reads = target.manifest["operations"], target.reads
    try:
        wire = Wire(
            package,
            operations,
            reads,
            options.connection,
            options.context,
            manners,
            options.record,
        )
    except ValueError as problem:
        next_step = (
            "Give the API's address, such as --base-url http://localhost:8000/v1."
        )
        raise refuse("base-url", Place("--base-url"), str(problem), next_step) from None
    _check_files(options)
    asker = Asker(wire, reads)
    routes, stopped = Routes(asker, options.values), ""
    try:
        asyncio.run(_explore(target, asker, routes))
    except Stop as reason:
        stopped = str(reason)
    except KeyboardInterrupt:
        stopped = INTERRUPTED
    wire.finish()
    found = _findings(options.record, reads)
    # A probe that was cut short, or met a server that is down, loses no finding.
    earlier = read_findings(options.findings).items()
    kept = {k: it for k, it in earlier if k in reads and reads[k].digest == it.digest}
    options.findings.write_text(format_findings(kept | found), "utf-8", newline="\n")
    lists = [
        it
        for key, own in asker.samples.items()
        for it in own
        if not it.failure and (asker.rows(it) or reads[key].rows is not None)
    ]
    judge = Judge(asker, found, target.known, routes.untried, stopped)
    return Report(
        [judge.of_tool(tool) for tool in target.tools],
        manners.requests,
        stopped,
        manners.is_refused,
        any(map(asker.rows, lists)) if lists else None,
        options.record,
        options.findings,
    )


async def _explore(target: Target, asker: Asker, routes: Routes) -> None:
    async def examine(keys: Sequence[str], rows: int) -> None:
        for key in keys:
            await routes.reach(key)
        for key in keys:
            await routes.reach(key, rows)
            await check_paging(asker, key)
        for key in keys:
            await check_filters(asker, key)

    visible = target.needed(visible=True)
    others = [key for key in target.needed(visible=False) if key not in visible]
    async with asker.wire.client:
        await examine(visible, _MORE_THAN_A_PAGE)
        await examine(others, 0)


def _findings(recording: Path, reads: Mapping[str, Read]) -> dict[str, Finding]:
    """From the file, and not from memory, so that a build finds just the same in it."""
    probes = Probes(reads)
    for exchange in _recorded(recording):
        if exchange.role == "probe":
            probes.add(exchange)
    return probes.findings()


def _recorded(path: Path) -> Iterator[Exchange]:
    with path.open(encoding="utf-8-sig", errors="replace") as text:
        yield from jsonl.read(text, Losses(str(path)))


def _check_files(options: Options) -> None:
    """Before anything is sent. A file that holds something else is left as it is."""
    record, findings = options.record, options.findings
    for path, option in ((record, "--record"), (findings, "--findings")):
        try:
            if path is findings and findings.resolve() == record.resolve():
                raise OSError(0, "it is the recording")
            if path.is_file() and path.stat().st_size:
                if path is findings:
                    read_findings(path)
                elif next(_recorded(path), None) is None:
                    raise OSError(0, "")
            elif path is record:
                os.close(journal.open_private(path))
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(format_findings({}))
            with path.open("a+b") as file:
                file.seek(max(file.tell() - 1, 0))
                file.write(b"" if file.read(1) in (b"", b"\n") else b"\n")
        except (InputError, OSError) as problem:
            cause = getattr(problem, "strerror", None) or "it holds something else"
            message = f"The probe cannot write to this file: {cause}."
            next_step = f"Give {option} another file."
            raise refuse("probe-file", Place(str(path)), message, next_step) from None
