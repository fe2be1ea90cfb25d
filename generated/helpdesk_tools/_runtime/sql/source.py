"""All the rows that a tool gives, masked, and whether those are the whole list."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, cast

from ..calls import Invocation
from ..context import Context
from ..errors import ToolError
from ..lists.listings import Listings
from ..lists.whole import MOST_ROWS, WholeLists
from ..response import Response
from ..results.cleaning import clean
from ..results.envelopes import unwrap
from ..results.fields import is_resource
from ..results.shapes import ANY, Reply, Shape, View
from ..results.text import from_base64
from ..secrets import mask
from ..steps.conditions import noting_assumptions
from ..steps.sender import Sender
from ..tools.tool import Tool
from ..values import put

_AT_A_TIME = 1_000


@dataclass(frozen=True)
class AllRows:
    rows: list[Any]
    """With the API's own fields, nulls included."""
    doubt: str = ""
    """Why rows may be missing, in sentences. Empty only on proof that none is."""
    total: int | None = None
    """The API's own count."""
    gaps: Mapping[str, str] = field(default_factory=dict)
    """The fields that a step for each row added to only some rows, and why."""
    notes: Mapping[str, Any] = field(default_factory=dict)
    """What else a result would say, such as which row a step picked."""
    shape: Shape = ANY
    url: str = field(default="", repr=False)


async def all_rows(
    tool: Tool, arguments: Mapping[str, Any], sender: Sender, listings: Listings
) -> AllRows:
    """Runs a read with its checked arguments. Raises `not_a_list` if it gives no rows."""
    whole = WholeLists(sender, tool.rows.get("operation"), arguments[tool.sql])
    reply = await run_whole(tool, arguments, sender, listings, whole)
    read = await rows_in(reply.parts.get(tool.rows.get("part", ""), reply.main), sender)
    if whole.fell_short and not (read.doubt or read.gaps):
        cut = f"A list that it follows from was not read whole. {whole.fell_short}"
        return replace(read, doubt=mask(cut))
    return read


async def run_whole(
    tool: Tool,
    arguments: Mapping[str, Any],
    sender: Sender,
    listings: Listings,
    whole: WholeLists,
) -> Reply:
    call = sender.call
    call.tool, call.anchor = tool.name, tool.entry.get("operation")
    call.anchor_role = None if tool.entry.get("origin") == "operation" else "anchor"
    own = {name: it for name, it in arguments.items() if name in tool.parameters}
    options: dict[str, Any] = {"null fields": tool.nulls(own)}
    if "include" in arguments and "include" not in own:
        options["include"] = arguments["include"]
    with noting_assumptions(sender.note):
        return await tool.run(Context(sender, listings, options, whole), own)


async def rows_in(shown: Any, sender: Sender) -> AllRows:
    view, call = _listed(shown, sender), sender.call
    response, notes = view.response, dict(sender.notes)
    cuts = dict(notes.pop("incomplete", {}))
    rows, gaps = _rows(view), {}
    for key, joined in view.joined.items():
        if gap := _gap(joined.response, cuts.pop(joined.response.step, "")):
            gaps[key] = gap
        for index, part in enumerate(joined.response.parts or ()):
            if part and not part.absent and isinstance(rows[index], dict):
                rows[index] = {**rows[index], key: _content(part, joined.shape)}
    doubts = [_gap(response, cuts.pop(response.step, "")), *cuts.values()]
    masked = await _masked(rows[:MOST_ROWS], view.shape, call)
    if len(masked) < len(rows):
        doubts.append("The limit on time or rows was reached.")
    doubt, gaps, notes = mask([" ".join(filter(None, doubts)), gaps, notes])
    return AllRows(masked, doubt, response.total, gaps, notes, view.shape, response.url)


def _listed(view: Any, sender: Sender) -> View:
    response = view.response if isinstance(view, View) else Response()
    if response.items is None and isinstance(response.data, list):
        response = replace(response, items=response.data)
    if response.items is not None:
        return replace(cast(View, view), response=response)
    why = "Call it with no query to see what it gives."
    if response.cut:
        why = "The reply was too large or too slow to read to its end. Add a filter."
    elif response.absent:
        why = sender.notes.get("missing", {}).get(response.step, why)
    raise ToolError(
        "not_a_list", f"{sender.call.tool} gave no list, so there are no rows. {why}"
    )


def _rows(view: View) -> list[Any]:
    if view.response.parts is None:
        return list(view.response.items or ())
    rows = []
    for part in (it for it in view.response.parts if it and not it.absent):
        content = _content(part, view.shape)
        rows += content if isinstance(content, list) else [content]
    return rows


def _content(part: Response, shape: Shape) -> Any:
    return unwrap(part.data, shape.within)[0] if part.items is None else part.items


def _gap(response: Response, noted: str) -> str:
    """Why a step's rows may not be all. `noted` is what the step said of that itself."""
    parts = [it for it in response.parts or () if it]
    said = [noted or response.doubt]
    if failed := sum(it.absent for it in parts):
        said.append(f"{failed} of the reads for {response.step} failed.")
    if longer := sum(it.more or it.cut for it in parts):
        said.append(f"{longer} of the lists of {response.step} were read only in part.")
    if response.by_hand:
        said.append("The API's own paging arguments reach other rows.")
    if (response.more or response.cut) and not any(said):
        said.append("The list may go on.")
    return " ".join(filter(None, said))


async def _masked(rows: list[Any], shape: Shape, call: Invocation) -> list[Any]:
    """In a thread and in parts, so that other calls go on and this one can end."""

    def some(raw: list[Any]) -> list[Any]:
        # The user's paths are those of a result, in which JSON:API's rows are flat.
        flat = [bool(call.secrets.masked) and _is_resource(row) for row in raw]
        part = [clean(row) if it else row for row, it in zip(raw, flat, strict=True)]
        for path in shape.base64:
            part = put(part, path, from_base64, add=False)
        part = mask(part, call.secrets, links=True)
        for row, own, is_flat in zip(part, raw, flat, strict=True):
            if is_flat:
                names = mask(list(own["attributes"]), call.secrets)
                row["attributes"] = {name: row.get(name) for name in names}
        return list(part)

    masked: list[Any] = []
    for start in range(0, len(rows), _AT_A_TIME):
        if masked and call.seconds_left <= 0:
            break
        masked += await asyncio.to_thread(some, rows[start : start + _AT_A_TIME])
    return masked


def _is_resource(row: Any) -> bool:
    return (
        isinstance(row, dict)
        and is_resource(row)
        and isinstance(row["attributes"], dict)
    )
