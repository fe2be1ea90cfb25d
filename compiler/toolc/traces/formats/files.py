"""Finds trace files, and gives each to the reader that its content calls for."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO, TypeVar

import ijson

from toolc.diagnostics import Diagnostic, InputError, Place, refuse
from toolc.traces.calls import Exchange, TraceFile
from toolc.traces.formats import access_log, har, jsonl, spans, vcr
from toolc.traces.formats.fields import GZIP
from toolc.traces.formats.losses import Losses
from toolc.traces.formats.stream import BROKEN, without_half_characters

T = TypeVar("T")
Reader = Callable[[TextIO, Losses], Iterator[Exchange]]


def _findings(text: TextIO, losses: Losses) -> Iterator[Exchange]:
    """What a probe learned comes by `--traces` too, and holds no calls."""
    return iter(())


_BY_KEY: dict[str, Reader] = {
    "toolc_findings": _findings,
    "log": har.read,
    **dict.fromkeys(vcr.KEYS, vcr.read),
    **dict.fromkeys(jsonl.KEYS, jsonl.read),
}
_YAML_CASSETTE = re.compile(rf"^({'|'.join(vcr.KEYS)}):", re.MULTILINE)
_OTLP = re.compile(rf'"({"|".join(spans.OTLP_KEYS)})"\s*:\s*\[')
_LINE_OF_JSON = re.compile(r'^\{".*\}\s*$', re.MULTILINE)
_HEAD = 2**20
_FORMATS = (
    "toolc reads HAR, OTLP and Jaeger JSON, VCR cassettes, the access logs of nginx and "
    "Envoy, and its own JSON Lines, in UTF-8, plain or gzipped. Unpack a zip first. "
    "docs/traces.md shows how to convert any other log."
)


def read_files(
    paths: Iterable[Path],
    warnings: list[Diagnostic],
    on_findings: Callable[[Path], None] = lambda _: None,
) -> Iterator[tuple[Path, Iterator[Exchange]]]:
    """Each file once. In a folder, one that holds no traces is only a warning."""
    seen: set[Path] = set()
    for path in paths:
        for file, reader in _recognised(path, warnings):
            if reader is _findings:
                on_findings(file)
            elif file.resolve() not in seen:
                seen.add(file.resolve())
                yield file, _calls(file, reader, warnings, is_named=file == path)


def _calls(
    file: Path, reader: Reader, warnings: list[Diagnostic], *, is_named: bool
) -> Iterator[Exchange]:
    losses, exchange = Losses(str(file)), None
    for exchange in _read(file, reader, losses):
        yield exchange
    if exchange is None and is_named and (causes := list(losses)):
        raise InputError(*causes)
    warnings += list(losses) or ([_no_calls(file)] if exchange is None else [])
    if exchange and reader is access_log.read:
        warnings.append(_no_bodies(file))


def _recognised(path: Path, warnings: list[Diagnostic]) -> list[tuple[Path, Reader]]:
    found = []
    for file in _visible_files(path, set()) if path.is_dir() else [path]:
        if reader := _reader(file):
            found.append((file, reader))
            continue
        message = (
            "This file is empty, damaged, not UTF-8, or in no known format of traces."
        )
        unknown = Diagnostic("trace-format", TraceFile(str(file)), message, _FORMATS)
        if file == path:
            raise InputError(unknown)
        warnings.append(unknown)
    if not found:
        message = "This folder holds no traces."
        raise refuse("trace-format", Place(str(path)), message, _FORMATS)
    return found


def _visible_files(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Links are followed, and a folder that several lead to is read once."""
    seen.add(folder.resolve())
    for entry in sorted(folder.glob("[!.]*")):
        if entry.is_file():
            yield entry
        elif entry.is_dir() and entry.resolve() not in seen:
            yield from _visible_files(entry, seen)


def _reader(file: Path) -> Reader | None:
    parts = _read(file, lambda text, _: iter(partial(text.read, 2**13), ""), Losses(""))
    head = without_half_characters("".join(islice(parts, _HEAD // 2**13)))
    if _YAML_CASSETTE.search(head):
        return partial(vcr.read, is_json=False)
    # A file of lines may start with a banner, or in the middle of one.
    lines = [line[0] for line in islice(_LINE_OF_JSON.finditer(head), 20)]
    for keys in (list(_top_keys(document)) for document in (head, *lines)):
        if access_log.is_json_line(keys):
            return access_log.read
        if reader := next((_BY_KEY[key] for key in keys if key in _BY_KEY), None):
            return reader
    # The top keys of these two, such as `data` and `result`, say nothing.
    if _OTLP.search(head):
        return partial(spans.read_otlp, by_line=len(lines) > 1)
    if '"spanID"' in head:
        return spans.read_jaeger
    return access_log.read if access_log.REQUEST.search(head) else None


def _top_keys(head: str) -> Iterator[str]:
    depth = 0
    with suppress(ijson.JSONError, ValueError):
        for kind, value in ijson.basic_parse(head.encode(), buf_size=1024):
            depth += kind.startswith("start_") - kind.startswith("end_")
            if kind == "map_key" and depth == 1:
                yield value


def _read(
    file: Path, reader: Callable[[TextIO, Losses], Iterator[T]], losses: Losses
) -> Iterator[T]:
    place = Place(str(file))
    try:
        with file.open("rb") as raw:
            zipped = raw.peek(len(GZIP)).startswith(GZIP)
            binary = gzip.GzipFile(fileobj=raw) if zipped else raw
            with io.TextIOWrapper(binary, "utf-8-sig", "replace") as text:
                yield from reader(text, losses)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        losses.note(BROKEN, place)
    except OSError as error:
        message = f"Cannot read these traces: {error.strerror}."
        next_step = "Give --traces a file or folder that exists and can be read."
        raise refuse("trace-unreadable", place, message, next_step) from None


def _no_calls(file: Path) -> Diagnostic:
    return Diagnostic(
        "traces-empty",
        TraceFile(str(file)),
        "This file holds no calls.",
        "Record it again, or leave it out. Of OpenTelemetry data, only the spans of "
        "HTTP clients and of execute_tool are read.",
    )


def _no_bodies(file: Path) -> Diagnostic:
    return Diagnostic(
        "traces-without-bodies",
        TraceFile(str(file)),
        "An access log has no bodies. It shows which operations are used, and which "
        "reads share a value in their URLs. It cannot show a step that takes a value "
        "from a reply, a lookup, the fields of a reply, or how a list is paged.",
        "To learn those, add a HAR, or a recording made with `toolc serve --record`.",
    )
