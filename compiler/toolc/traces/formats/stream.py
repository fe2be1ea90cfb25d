"""Takes records out of a JSON or YAML document that may be larger than memory."""

import base64
import io
import re
from collections.abc import Collection, Iterator
from decimal import Decimal
from typing import Any, TextIO

import ijson
import yaml

from toolc.diagnostics import InputError, Place, refuse
from toolc.traces.formats.losses import Loss, Losses

MAX_RECORD = 64 * 2**20
MAX_DEPTH = 200
ITEM = "*"
"""Stands for any element of a list, in a route to records."""

Event = tuple[str, Any]
Route = tuple[str, ...]

BROKEN = Loss(
    "trace-broken",
    "document",
    "It is cut off or broken at this place. What comes before it was read.",
    "Export the file again once recording has ended.",
)

_CHUNK = 2**20
_SURROGATES = re.compile(r"(?i)\\ud[89ab]\w\w\\+ud[c-f]\w\w|(\\ud[89a-f]\w\w)")
_OPEN_ESCAPE = re.compile(r"(?i)(?:\\ud[89ab]\w\w)?\\{0,4}(?:\\u\w{0,3})?\Z")
_YAML_EVENTS = {
    yaml.MappingStartEvent: "start_map",
    yaml.SequenceStartEvent: "start_array",
    yaml.MappingEndEvent: "end_map",
    yaml.SequenceEndEvent: "end_array",
}


class _PastLimit(Exception):
    pass


class _Metered:
    """Stops a parser that reads too much without finishing a record."""

    def __init__(self, text: TextIO, is_json: bool) -> None:
        self._text, self._is_json = text, is_json
        self._held = ""
        self.pending = 0

    def read(self, size: int = _CHUNK) -> bytes:
        more = self._text.read(size)
        text, self._held = self._held + more, ""
        if self._is_json:
            # An escape that the chunk cuts in two waits for its other half.
            if len(more) == size and (end := _OPEN_ESCAPE.search(text, len(text) - 16)):
                text, self._held = text[: end.start()], end[0]
            text = without_half_characters(text)
        chunk = text.encode()
        self.pending += len(chunk)
        if self.pending > MAX_RECORD + _CHUNK:
            raise _PastLimit
        return chunk


def past_limit(place: Place) -> InputError:
    return refuse(
        "trace-limit",
        place,
        f"A record here is over {MAX_RECORD // 2**20} MB, "
        f"or nested more than {MAX_DEPTH} deep.",
        "Remove that record or its body; traces without bodies are still useful.",
    )


def without_half_characters(json: str) -> str:
    """Recorders write a byte that is no text, or a cut emoji, as an escape that parsers refuse."""
    if "\\ud" not in json and "\\uD" not in json:
        return json
    return _SURROGATES.sub(lambda escape: "\\ufffd" if escape[1] else escape[0], json)


def lines(text: TextIO, file: str) -> Iterator[tuple[Place, str]]:
    """Those that are not blank."""
    for number, line in enumerate(iter(lambda: text.readline(MAX_RECORD + 1), ""), 1):
        if len(line) > MAX_RECORD:
            raise past_limit(Place(file, number))
        if line.strip():
            yield Place(file, number), without_half_characters(line)


def records(
    text: TextIO,
    losses: Losses,
    routes: Collection[Route],
    *,
    is_json: bool = True,
    line: int | None = None,
) -> Iterator[tuple[Place, Any]]:
    """Each value at one of the routes, in any of the file's documents."""
    source = _Metered(text, is_json)
    events = _json_events(source) if is_json else _yaml_events(source)
    anchors: dict[str, Any] = {}
    trail: list[Any] = []

    def here() -> Place:
        steps = [step for step in trail[:8] if step is not None]
        return Place(losses.file, line, "".join(f"/{step}" for step in steps))

    try:
        for event in _seek(events, routes, trail, source):
            yield here(), _value(event, events, anchors, len(trail))
    except _PastLimit:
        raise past_limit(here()) from None
    except (ijson.JSONError, yaml.YAMLError, ValueError) as error:
        # A parser's own message quotes the text around the fault, secrets included.
        mark = getattr(error, "problem_mark", None)
        losses.note(BROKEN, Place(losses.file, mark.line + 1) if mark else here())


def records_by_line(
    text: TextIO, losses: Losses, routes: Collection[Route]
) -> Iterator[tuple[Place, Any]]:
    """Where each line is a document, a broken one need not end the file."""
    for place, line in lines(text, losses.file):
        yield from records(io.StringIO(line), losses, routes, line=place.line)


def _seek(
    events: Iterator[Event],
    routes: Collection[Route],
    trail: list[Any],
    meter: _Metered,
) -> Iterator[Event]:
    """The first event of each record, whose other events the caller consumes.

    `trail` follows the position: an index in a list, a key in a mapping, and None in a
    mapping whose next key is still to come.
    """
    for kind, value in events:
        meter.pending = 0
        if kind in ("end_map", "end_array"):
            trail.pop()
        elif trail and trail[-1] is None:
            trail[-1] = str(value)
            continue
        elif tuple(ITEM if type(s) is int else s for s in trail) in routes:
            yield kind, value
        elif kind in ("start_map", "start_array"):
            if len(trail) >= MAX_DEPTH:
                raise _PastLimit
            trail.append(None if kind == "start_map" else 0)
            continue
        if trail:
            trail[-1] = trail[-1] + 1 if type(trail[-1]) is int else None


def _value(
    event: Event, events: Iterator[Event], anchors: dict[str, Any], depth: int
) -> Any:
    kind, value = event
    built: Any
    if kind == "start_map":
        built = {}
    elif kind == "start_array":
        built = []
    elif kind == "alias":
        return anchors.get(value)
    else:
        return float(value) if type(value) is Decimal else value
    if depth >= MAX_DEPTH:
        raise _PastLimit
    for inner in events:
        if inner[0] in ("end_map", "end_array"):
            break
        if kind == "start_map":
            built[str(inner[1])] = _value(next(events), events, anchors, depth + 1)
        else:
            built.append(_value(inner, events, anchors, depth + 1))
    if value:
        anchors[value] = built
    return built


def _json_events(source: _Metered) -> Iterator[Event]:
    events: Iterator[Event] = ijson.basic_parse(
        source, buf_size=_CHUNK, multiple_values=True
    )
    return events


def _yaml_events(source: _Metered) -> Iterator[Event]:
    """In ijson's terms. A collection's event carries its anchor."""
    scalars: dict[str | None, Any] = {}
    for event in yaml.parse(source, Loader=yaml.CSafeLoader):
        if isinstance(event, yaml.ScalarEvent):
            scalars[event.anchor] = value = _scalar(event)
            yield "scalar", value
        elif isinstance(event, yaml.AliasEvent):
            known = event.anchor in scalars
            yield (
                ("scalar", scalars[event.anchor]) if known else ("alias", event.anchor)
            )
        elif kind := _YAML_EVENTS.get(type(event)):
            yield kind, getattr(event, "anchor", None)


def _scalar(event: yaml.ScalarEvent) -> str | bytes | None:
    if event.tag and event.tag.endswith("binary"):
        return base64.b64decode(event.value)
    is_null = not event.style and event.value in ("", "~", "null")
    return None if is_null else event.value
