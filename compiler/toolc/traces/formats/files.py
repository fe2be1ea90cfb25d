"""Finds trace files, and gives each to the reader that its content calls for."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TextIO, TypeVar

import ijson

from toolc.diagnostics import Diagnostic, InputError, Place, refuse
from toolc.traces.calls import Exchange, TraceFile
from toolc.traces.formats import har, jsonl, spans, vcr
from toolc.traces.formats.fields import GZIP

T = TypeVar("T")
Reader = Callable[[TextIO, str], Iterator[Exchange]]


def _findings(text: TextIO, file: str) -> Iterator[Exchange]:
    """What a probe learned comes by `--traces` too, and holds no calls."""
    return iter(())


_BY_KEY: dict[str, Reader] = {
    "toolc_findings": _findings,
    "log": har.read,
    **dict.fromkeys(spans.OTLP_KEYS, spans.read_otlp),
    **dict.fromkeys(vcr.KEYS, vcr.read),
    **dict.fromkeys(jsonl.KEYS, jsonl.read),
}
_YAML_CASSETTE = re.compile(rf"^({'|'.join(vcr.KEYS)}):", re.MULTILINE)
_HEAD = 2**20
_FORMATS = (
    "toolc reads HAR, OTLP and Jaeger JSON, VCR cassettes and its own JSON Lines, "
    "in UTF-8, plain or gzipped. docs/traces.md shows how to convert any other log."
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
                yield file, _read(file, reader)


def _recognised(path: Path, warnings: list[Diagnostic]) -> list[tuple[Path, Reader]]:
    found = []
    for file in _visible_files(path) if path.is_dir() else [path]:
        if reader := _reader(file):
            found.append((file, reader))
            continue
        message = "This file is empty, not UTF-8, or in no known format of traces."
        unknown = Diagnostic("trace-format", TraceFile(str(file)), message, _FORMATS)
        if file == path:
            raise InputError(unknown)
        warnings.append(unknown)
    if not found:
        message = "This folder holds no traces."
        raise refuse("trace-format", Place(str(path)), message, _FORMATS)
    return found


def _visible_files(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.rglob("*")
        if file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )


def _reader(file: Path) -> Reader | None:
    head = "".join(_read(file, lambda text, _: iter([text.read(_HEAD)])))
    if _YAML_CASSETTE.search(head):
        return partial(vcr.read, is_json=False)
    known = (_BY_KEY[key] for key in _top_keys(head) if key in _BY_KEY)
    # Jaeger's only top key is `data`, which says nothing.
    return next(known, spans.read_jaeger if '"spanID"' in head else None)


def _top_keys(head: str) -> Iterator[str]:
    depth = 0
    with suppress(ijson.JSONError, ValueError):
        for kind, value in ijson.basic_parse(head.encode(), buf_size=1024):
            depth += kind.startswith("start_") - kind.startswith("end_")
            if kind == "map_key" and depth == 1:
                yield value


def _read(file: Path, reader: Callable[[TextIO, str], Iterator[T]]) -> Iterator[T]:
    place = Place(str(file))
    try:
        with file.open("rb") as raw:
            zipped = raw.peek(len(GZIP)).startswith(GZIP)
            binary = gzip.GzipFile(fileobj=raw) if zipped else raw
            with io.TextIOWrapper(binary, "utf-8-sig", "replace") as text:
                yield from reader(text, str(file))
    except (EOFError, gzip.BadGzipFile, zlib.error):
        message = "The gzip data is cut off or damaged."
        raise refuse("trace-broken", place, message, "Copy or pack it again.") from None
    except OSError as error:
        message = f"Cannot read these traces: {error.strerror}."
        next_step = "Give --traces a file or folder that exists and can be read."
        raise refuse("trace-unreadable", place, message, next_step) from None
