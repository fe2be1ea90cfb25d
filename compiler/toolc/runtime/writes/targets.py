"""Reads the row that a write is about."""

import asyncio

from ..errors import ToolError
from ..http.request import PLACEHOLDER, Request
from ..response import Response
from ..steps.sender import Sender
from ..values import Pending, listed, pending_in

_MOST_NAMED = 10


async def read_target(
    request: Request, sender: Sender, *, aside: bool = True
) -> Response | None:
    """None if no read gives it. A read `aside` is no step of the tool's own."""
    target = request.endpoint.target
    if target is None:
        return None
    keys = PLACEHOLDER.findall(target.read.path)
    sources = {f"path.{key}": f"path.{key}" for key in keys} | dict(target.values)
    values = {slot: request.at(source) for slot, source in sources.items()}
    if pending_in(values):
        return Response(Pending("<the row>"))
    if any(values[f"path.{key}"] is None for key in keys):
        return None
    given = {slot: value for slot, value in values.items() if value is not None}
    read = Request(target.read).filled({**target.defaults, **given})
    return await sender.read(sender.injected(read), lookup=aside)


async def peek(request: Request, sender: Sender) -> Response | None:
    """As `read_target`, where the call can go on without the row.

    Rows that are chosen come as a list, with null for each that could not be read.
    """
    target = request.endpoint.target
    if target is None or target.role != "chosen":
        return await _or_absent(request, sender)
    slot = target.values[f"path.{PLACEHOLDER.findall(target.read.path)[-1]}"]
    given = request.at(slot)
    ids = given.split(",") if isinstance(given, str) else listed(given)
    if pending_in(given) or not all(isinstance(id, str | int) for id in ids):
        return None
    each = [request.filled({slot: id}) for id in ids[:_MOST_NAMED]]
    rows = await asyncio.gather(*(_or_absent(one, sender) for one in each))
    found = [row.data if row and not row.absent else None for row in rows]
    return Response(found, cut=len(ids) > len(each))


async def _or_absent(request: Request, sender: Sender) -> Response | None:
    try:
        return await read_target(request, sender)
    except ToolError as error:
        return Response(absent=True, status=error.status or 0)
