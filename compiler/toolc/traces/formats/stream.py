"""Takes records out of a JSON or YAML document that may be larger than memory."""

import base64
from collections.abc import Collection, Iterator
from decimal import Decimal
from typing import Any, TextIO

import ijson
import yaml

from toolc.diagnostics import InputError, Place, refuse

MAX_RECORD = 64 * 2**20
MAX_DEPTH = 200
ITEM = "*"
"""Stands for any element of a list, in a route to records."""

Event = tuple[str, Any]
Route = tuple[str, ...]

_CHUNK = 2**20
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

    def __init__(self, text: TextIO) -> None:
        self._text = text
        self.pending = 0

    def read(self, size: int = _CHUNK) -> bytes:
        chunk = self._text.read(size).encode()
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


def records(
    text: TextIO, file: str, routes: Collection[Route], *, is_json: bool = True
) -> Iterator[tuple[Place, Any]]:
    """Each value at one of the routes, in any of the file's documents."""
    source = _Metered(text)
    events = _json_events(source) if is_json else _yaml_events(source)
    anchors: dict[str, Any] = {}
    trail: list[Any] = []
    try:
        for event in _seek(events, routes, trail, source):
            yield _place(file, trail), _value(event, events, anchors, len(trail))
    except _PastLimit:
        raise past_limit(_place(file, trail)) from None
    except (ijson.JSONError, yaml.YAMLError, ValueError) as error:
        # A parser's own message quotes the text around the fault, secrets included.
        mark = getattr(error, "problem_mark", None)
        raise refuse(
            "trace-broken",
            Place(file, mark.line + 1) if mark else _place(file, trail),
            f"The {'JSON' if is_json else 'YAML'} is cut off or broken here.",
            "Export the file again once recording has ended, or leave it out.",
        ) from None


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


def _place(file: str, trail: list[Any]) -> Place:
    steps = [step for step in trail[:8] if step is not None]
    return Place(file, pointer="".join(f"/{step}" for step in steps))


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
