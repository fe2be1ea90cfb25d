"""One read as a script gets it: plain data with the API's own fields, masked."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..errors import ToolError
from ..http.request import Request
from ..lists.listings import Listings
from ..lists.paging import read_list
from ..lists.whole import WholeLists
from ..response import Response
from ..results.envelopes import unwrap
from ..results.headers import answering_headers, without_body
from ..results.lines import as_lines
from ..results.shapes import View
from ..results.text import from_base64, search
from ..secrets import mask
from ..sql.source import rows_in, run_whole
from ..steps.sender import Sender
from ..tools.tool import Tool
from ..values import put
from .values import for_sandbox

_GAPS = ("incomplete", "missing")
_AS_ASKED = "`max_results` left rows out."
_FEW = 10
"""So few rows are the top of a list. More may be meant as all of it."""


class Reading(WholeLists):
    """Reads every list of the tool whole, and keeps why anything may be missing."""

    def __init__(
        self, tool: Tool, arguments: Mapping[str, Any], sender: Sender
    ) -> None:
        super().__init__(sender, None)
        self._tool, self._arguments = tool, arguments
        is_ours = "max_results" not in tool.parameters
        self._most: int | None = arguments.get("max_results") if is_ours else None
        self._doubts: list[str] = []

    @property
    def doubt(self) -> str:
        """Empty only on proof that nothing is missing."""
        notes = self._sender.notes
        said = [f"{k}: {it}" for gap in _GAPS for k, it in notes.get(gap, {}).items()]
        kept: list[str] = []
        for text in sorted([*self._doubts, *said], key=len, reverse=True):
            if not any(text in other for other in kept):
                kept.append(text)
        return " ".join(kept).strip()

    @property
    def notes(self) -> dict[str, Any]:
        """What else a result would say, such as which row a step picked."""
        return {k: it for k, it in self._sender.notes.items() if k not in _GAPS}

    async def read(self, request: Request) -> Response:
        # A workflow may still filter its rows, so it cannot stop early.
        if self._most and self._tool.entry.get("origin") == "operation":
            habits = self._sender.transport.habits[request.endpoint.key]
            return await read_list(
                self._sender.read, request, self._most, strict=True, habits=habits
            )
        read = await super().read(request)
        if read.more:
            self._doubts.append(read.doubt or "The list may go on.")
        return read

    async def value(self, listings: Listings) -> Any:
        """A list, a record or a text. A workflow's parts are keys, as in its result."""
        tool = self._tool
        reply = await run_whole(tool, self._arguments, self._sender, listings, self)
        parts = {key: await self._part(it) for key, it in reply.parts.items()}
        if reply.main is None:
            is_wrapped = not tool.entry and list(parts) == ["result"]
            return parts["result"] if is_wrapped else parts
        main = await self._part(reply.main)
        if not parts:
            return main
        if isinstance(main, dict) and main.keys().isdisjoint(parts):
            return main | parts
        return {"items" if isinstance(main, list) else "result": main, **parts}

    async def _part(self, view: Any) -> Any:
        if not isinstance(view, View):
            return await asyncio.to_thread(_shown, view)
        response = view.response
        if response.absent:
            return None
        if response.terms:
            return await asyncio.to_thread(_searched, response)
        if response.items is not None or isinstance(response.data, list):
            is_list = view.many or isinstance(response.data, list)
            if is_list or not self._tool.entry:
                return await self._rows(view)
        is_empty = response.data in (None, "", b"")
        # Where the spec describes no rows, the reply settles whether it is a list.
        has_rows = view.many and view.shape.row and response.context_lines is None
        if response.cut or (has_rows and not is_empty):
            return self._no_list(response)
        if is_empty and view.many:
            return []
        return await asyncio.to_thread(_record, view)

    async def _rows(self, view: View) -> Any:
        response, most = view.response, self._most
        rows = response.data if response.items is None else response.items
        is_main = self._tool.rows and view.many
        if is_main and most and len(rows) >= most and (response.more or rows[most:]):
            if most > _FEW:
                self._doubts.append(_AS_ASKED)
            else:
                self._sender.note("skipped", "rows", _AS_ASKED)
        else:
            most = None
        if most and not rows[most:] and not response.doubt:
            view = replace(view, response=replace(response, more=False, by_hand=False))
        read = await rows_in(view, self._sender)
        if read.doubt:
            count, total = len(read.rows), read.total or 0
            of = f" of {total}" if total > count else ""
            self._doubts.append(f"{count}{of} rows were read. {read.doubt}")
        self._doubts += (f"{key}: {why}" for key, why in read.gaps.items())
        return await asyncio.to_thread(for_sandbox, read.rows[:most])

    def _no_list(self, response: Response) -> Any:
        """A loop over anything else would count its keys or its letters."""
        if response.cut:
            problem = "The reply was too large or too slow to read to its end."
            raise ToolError("too_large", f"{problem} Ask the API for less.")
        raise ToolError(
            "not_a_list",
            f"The reply was no list. Call {self._tool.name} outside a script to see it.",
        )


def _record(view: View) -> Any:
    response = view.response
    data = response.data
    if data in (None, "", b""):
        return _shown(without_body(response, answering_headers(response)))
    if isinstance(data, bytes):
        return {"binary": True, "media_type": response.media_type, "bytes": len(data)}
    item = unwrap(data, view.shape.within)[0]
    for path in view.shape.base64:
        item = put(item, path, from_base64, add=False)
    return _shown(item)


def _searched(response: Response) -> Any:
    """The lines that a workflow's step looks for."""
    content = _shown(response.data if response.items is None else response.items)
    text = content if isinstance(content, str) else as_lines(content, whole=True)
    return search(text, response.terms, response.context_lines or 0)


def _shown(value: Any) -> Any:
    return for_sandbox(mask(value, links=True))
