"""What a write would do, in words that a person can approve.

Every value is shown whole and in quotes, with all that is not visible escaped, so that
no text can pass for words of ours or hide any.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..endpoint import LOCATIONS, Endpoint
from ..errors import first_sentence
from ..http.request import Request
from ..response import Response
from ..results.cleaning import clean
from ..results.concise import condense
from ..results.fields import Level, has_title, name_field
from ..results.layout import Cutter
from ..results.text import from_base64
from ..secrets import is_hidden, mask
from ..tools.tool import Tool
from ..values import Pending, at, put, to_json, to_text
from .merging import as_written, recognized
from .updates import Update

_CHANGED = ("updated", "replaced")
_MOST_NAMED = 10
_SKETCH_TOKENS = 150
_Change = tuple[str, Any]
"""A field's dotted path, and the value that it has now."""
Planned = tuple[Mapping[str, Any], Sequence[Request], Sequence[Response | None]]
"""A call's arguments, its requests, and the row of each."""


@dataclass(frozen=True)
class Stakes:
    """What a request's row holds. An approval is good only while that stays so."""

    name: Any = None
    replaced: tuple[_Change, ...] = ()

    @classmethod
    def of(cls, request: Request, found: Response | None) -> "Stakes | None":
        target = request.endpoint.target
        if not (found and target) or found.absent or isinstance(found.data, Pending):
            return None
        if target.role == "chosen":
            return cls([*map(_name, found.data)])
        row = found.at(target.within)
        replaced = _replaced(request, row) if target.role in _CHANGED else ()
        return cls(_name(row) or _name(found.data), tuple(replaced))


def in_words(
    tool: Tool,
    arguments: Mapping[str, Any],
    requests: Sequence[Request],
    rows: Sequence[Response | None],
) -> str:
    opening = _opening(_deed(tool, requests), _spoken(arguments))
    return " ".join([opening, *_details(tool, arguments, requests, rows)])


def batch_in_words(
    tool: Tool, writes: Sequence[Planned], *, sketch: bool = True
) -> tuple[str, list[str]]:
    """What all the writes share, said once, and what is each one's own.

    With `sketch`, a row that has no name is shown as a list would show it.
    """
    deeds = [_deed(tool, requests) for _, requests, _ in writes]
    if len(set(deeds)) != 1:
        return "They differ.", [in_words(tool, *write) for write in writes]
    spoken = [_spoken(arguments) for arguments, _, _ in writes]
    details = [_details(tool, *write, sketch) for write in writes]
    shared = alike(spoken)
    # The sentences about one of several requests mean nothing apart from their order.
    is_plain = all(len(requests) == 1 for _, requests, _ in writes)
    of_all = [s for s in details[0] if is_plain and all(s in it for it in details)]
    lines = []
    for values, sentences in zip(spoken, details, strict=True):
        own = {name: it for name, it in values.items() if name not in shared}
        rest = [sentence for sentence in sentences if sentence not in of_all]
        lines.append(" ".join([f"{_pairs(own)}." if own else "As above.", *rest]))
    return " ".join([_opening(deeds[0], shared), *of_all]), lines


def alike(records: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The fields that have one value in all the records."""
    return {
        name: value
        for name, value in records[0].items()
        if all(name in it and to_json(it[name]) == to_json(value) for it in records)
    }


def _action(tool: Tool, request: Request | None = None) -> str:
    own = request.endpoint.action.rstrip(".") if request else ""
    return own or first_sentence(tool.definition["description"])


def _deed(tool: Tool, requests: Sequence[Request]) -> str:
    deeds = (
        _action(tool, it) + (" (if it comes to that)" if it.only_if else "")
        for it in requests
    )
    return ", then: ".join(dict.fromkeys(deeds)) or _action(tool)


def _spoken(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name.replace("_", " "): it for name, it in mask(dict(arguments)).items()}


def _opening(deed: str, spoken: Mapping[str, Any]) -> str:
    return f"{deed}, with {_pairs(spoken)}." if spoken else f"{deed}."


def _details(
    tool: Tool,
    arguments: Mapping[str, Any],
    requests: Sequence[Request],
    rows: Sequence[Response | None],
    sketch: bool = True,
) -> list[str]:
    sentences = []
    for number, (request, found) in enumerate(zip(requests, rows, strict=True), 1):
        values = _sent(request)
        if len(requests) > 1:
            told = f", with {_pairs(values)}" if values else ""
            sentences.append(f"Request {number}: {_action(tool, request)}{told}.")
        elif others := _untold(values, tool, arguments):
            sentences.append(f"It also sends {_pairs(others)}.")
        if request.only_if:
            sentences.append(
                f"That is sent only if {_visible(' and '.join(request.only_if))}."
            )
        if request.times > 1:
            sentences.append(f"It may be sent up to {request.times} times.")
        sentences += _about_row(request, found, arguments, sketch)
    return [*sentences, *_unlimited(tool, arguments, requests)]


def quoted(value: Any) -> str:
    return _visible(to_json(value))


def _visible(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _pairs(values: Mapping[str, Any]) -> str:
    return "; ".join(f"{_label(name)} {_value(it)}" for name, it in values.items())


def _label(name: str) -> str:
    """The key of a map is the caller's text, or a row's."""
    plain = all(c.isalnum() or c in "_-." for c in name.replace(" ", "", 3))
    return name if name and plain and ". " not in name else quoted(name)


def _value(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(quoted, value)) or "none"
    return quoted(value)


def _sent(request: Request) -> dict[str, Any]:
    """By wire name, without what the host injects."""
    sent: dict[str, Any] = {}
    for location in LOCATIONS:
        values = getattr(request, location)
        if not isinstance(values, Mapping):
            values = {} if values is None else {location: values}
        for name, value in mask(dict(values)).items():
            if f"{location}.{name}" not in request.endpoint.inject:
                sent[f"{location}.{name}" if name in sent else name] = value
    return sent


def _untold(
    values: Mapping[str, Any], tool: Tool, arguments: Mapping[str, Any]
) -> dict[str, Any]:
    """Defaults, constants, and what earlier steps gave."""
    slots = tool.entry.get("arguments", {})
    told = {slots[name].get("name") for name in arguments if name in slots}
    told |= {*arguments, *arguments.get("clear_fields", ())}
    spread = [it for it in mask(dict(arguments)).values() if isinstance(it, dict)]
    return {
        name: value
        for name, value in values.items()
        if name not in told
        and not any(name in it and it[name] == value for it in spread)
        and (slots.keys() & arguments.keys() or value not in arguments.values())
    }


def _unlimited(
    tool: Tool, arguments: Mapping[str, Any], requests: Sequence[Request]
) -> Iterator[str]:
    """What a call leaves out is not among its values, yet may matter most."""
    if len(requests) != 1 or tool.entry.get("origin") != "operation":
        return
    slots, target = tool.entry.get("arguments", {}), requests[0].endpoint.target
    choosers = [name for name, slot in slots.items() if "selects" in slot]
    is_bulk = target is not None and target.role == "chosen"
    is_wide = tool.effect == "destructive" and not requests[0].path
    if choosers and (is_bulk or is_wide) and arguments.keys().isdisjoint(choosers):
        names = " or ".join(name.replace("_", " ") for name in choosers)
        yield f"It is not limited by {names}, so it may reach every row that fits."


def _about_row(
    request: Request, found: Response | None, arguments: Mapping[str, Any], sketch: bool
) -> Iterator[str]:
    target, stakes = request.endpoint.target, Stakes.of(request, found)
    if found is None or target is None or isinstance(found.data, Pending):
        return
    if stakes is None:
        gone = found.status == 404
        yield "No such row was found." if gone else "Its row could not be read."
        return
    if target.role == "chosen":
        known = (_name(row) or _sketch(row) for row in found.data)
        names = (quoted(mask(it)) if it else "(not read)" for it in known)
        rows = f"first {len(stakes.name)} rows" if found.cut else "rows"
        yield from [f"The {rows} by id: {', '.join(names)}."] if stakes.name else []
        return
    is_list = target.read.rows is not None and not stakes.name
    if is_list and request.endpoint.method == "DELETE":
        yield from _about_list(found.at(target.read.rows or ""), target.read)
        return
    name = mask(stakes.name) or (sketch and _sketch(found.at(target.within)))
    if name and [name] not in arguments.values() and name not in arguments.values():
        yield f"{'It is within' if target.role == 'holder' else 'The row is'} {quoted(name)}."
    if stakes.replaced:
        yield f"It replaces {_pairs(dict(stakes.replaced))}."


def _about_list(rows: Any, read: Endpoint) -> Iterator[str]:
    """Of a write to a whole collection. Only one page was read."""
    if isinstance(rows, list):
        names = [quoted(_name(row) or _sketch(row)) for row in rows[:_MOST_NAMED]]
        some = f": {', '.join(names)}{', …' * (len(rows) > len(names))}" if rows else ""
        least = "at least " if read.paging and rows else ""
        yield f"Its list now has {least}{len(rows)} rows{some}."


def _name(row: Any) -> Any:
    if not isinstance(row, dict):
        return None
    row = mask(clean(row))
    records = [row, *(row[key] for key in ("metadata", "data") if key in row)]
    for record in (it for it in records if isinstance(it, dict)):
        plain = [key for key, it in record.items() if not isinstance(it, dict | list)]
        # Who wrote a comment does not say which one it is.
        if (key := name_field(plain)) and (has_title(plain) or "body" not in plain):
            return record[key]
    return None


def _sketch(row: Any) -> Any:
    """For a row with no name, what a list would show of it."""
    if not isinstance(row, dict):
        return None
    [concise] = condense([mask(clean(row))], Level.INSIDE_ROW)
    return Cutter().fit(concise, _SKETCH_TOKENS)


def _replaced(request: Request, row: Any) -> Iterator[_Change]:
    body, merge, target = request.body, request.endpoint.merge, request.endpoint.target
    if merge and isinstance(known := recognized(merge, row), dict):
        row = row | known | as_written(merge, known)
        if isinstance(request, Update) and request.replaces_all:
            body = dict.fromkeys(as_written(merge, known)) | body
    for path in request.endpoint.base64:
        row = put(row, path, from_base64, add=False)
    if isinstance(body, list) and "json-patch" in request.endpoint.media_type:
        paths = (to_text(at(it, "path")).strip("/").replace("/", ".") for it in body)
        yield from ((p, it) for p in paths if (it := at(mask(row), p)) is not None)
    elif not (isinstance(body, dict) and isinstance(row, dict)):
        if row not in (None, body) and not isinstance(row, bytes):
            yield "the content", mask(row)
    elif merge is None and target and target.role == "replaced":
        yield from _differences(dict.fromkeys(row) | body, row, mask(row), "")
    else:
        [inner, *others] = body.values() or [None]
        # The body has an envelope that the row lacks.
        if isinstance(inner, dict) and not others and body.keys().isdisjoint(row):
            body = inner
        yield from _differences(body, row, mask(row), "")


def _differences(
    body: dict[str, Any], row: dict[str, Any], shown: Any, place: str
) -> Iterator[_Change]:
    """`shown` is the row masked as a whole, since a field may make its neighbour secret."""
    for name, value in body.items():
        before = row.get(name)
        seen = shown.get(name) if isinstance(shown, dict) else shown
        if isinstance(value, dict) and isinstance(before, dict):
            yield from _differences(value, before, seen, f"{place}{name}.")
        elif before not in (None, "", [], value):
            yield place + name, mask(value) if is_hidden(value) else seen
