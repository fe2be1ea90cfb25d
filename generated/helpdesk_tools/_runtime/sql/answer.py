"""Answers a query: reads the rows, runs it, and says first if any were missing."""

import asyncio
import marshal
import sys
import time
from collections import ChainMap
from collections.abc import Collection, Mapping
from math import isfinite
from typing import Any

from ..calls import Invocation
from ..endpoint import Endpoint
from ..errors import ToolError
from ..http.request import Request
from ..http.transport import Transport
from ..lists.listings import Directory, Listings
from ..lists.paging import EVERY_ROW
from ..lists.places import a_place
from ..response import Response
from ..results.layout import Cutter, fits, most, size, within
from ..results.render import room_for
from ..secrets import mask
from ..steps.sender import Sender
from ..tools.tool import Tool
from ..values import digest, parse_json
from . import engine
from .aliases import spelled_out
from .cells import MOMENT
from .engine import Job, Outcome
from .faults import explained
from .fields import Fields
from .query import Query
from .retries import Kept, Retries
from .source import AllRows, all_rows
from .table import Table

MOST_SECONDS = 10.0
_LEAST_SECONDS = 1.0
"""Rows that took the whole call to read still get their query."""
_ADVICE_TOKENS = 80
_MOST_NOTES = 8


class _Reading(Sender):
    def __init__(self, transport: Transport, call: Invocation) -> None:
        super().__init__(transport, call)
        self.endpoints: dict[Endpoint, None] = {}

    async def read(self, request: Request, *, lookup: bool = False) -> Response:
        self.endpoints[request.endpoint] = None
        return await super().read(request, lookup=lookup)

    async def credentials(self, endpoints: Collection[Endpoint]) -> str:
        """A host's function may give each of its users another."""
        slots = self.transport.auth.slots
        return digest([await slots(endpoint, self.call) for endpoint in endpoints])


async def answer(
    tool: Tool,
    arguments: Mapping[str, Any],
    call: Invocation,
    *,
    transport: Transport,
    directory: Directory,
    retries: Retries,
    max_tokens: int,
) -> dict[str, Any]:
    await asyncio.to_thread(_vet, arguments[tool.sql])
    sender = _Reading(transport, call)
    listings = Listings(directory, sender)
    async with a_place(call):
        return await _over_rows(tool, arguments, sender, listings, retries, max_tokens)


async def _over_rows(
    tool: Tool,
    arguments: Mapping[str, Any],
    sender: _Reading,
    listings: Listings,
    retries: Retries,
    max_tokens: int,
) -> dict[str, Any]:
    sql, call = arguments[tool.sql], sender.call
    subject = tool.name, tool.subject(arguments), arguments.get("include") or None
    key = digest(subject, call.caller, call.client_id, call.turn_id, call.context)
    kept = retries.take(key)
    if not kept or kept.credentials != await sender.credentials(kept.endpoints):
        writes = retries.writes
        read = await all_rows(tool, arguments, sender, listings)
        fields = await asyncio.to_thread(Fields, read)
        endpoints = tuple(sender.endpoints)
        credentials = await sender.credentials(endpoints)
        kept = Kept(fields, endpoints, credentials, writes, time.monotonic())
    room = room_for(max_tokens, detailed=arguments.get("response_format") == "detailed")
    try:
        return await _answer(spelled_out(Query(sql)), kept.fields, listings, call, room)
    except ToolError as error:
        retries.keep(key, kept)
        if doubt := kept.fields.read.doubt:
            error.message += f" Only {len(kept.fields)} rows were read. {doubt}"
        raise


def _vet(sql: str) -> None:
    """Refuses, before anything is read, what no rows could put right."""
    query = Query(sql)
    problem = Table(query, None).fault()
    if problem and "column" not in problem:
        raise explained(problem, query, None)


async def _answer(
    query: Query, fields: Fields, listings: Listings, call: Invocation, room: int
) -> dict[str, Any]:
    table = await asyncio.to_thread(Table, query, fields)
    if problem := await asyncio.to_thread(table.fault):
        raise await asyncio.to_thread(explained, problem, query, fields)
    names = {it: await _names(it, query, fields, table, listings) for it in table.paths}
    await asyncio.to_thread(table.fill, names)
    columns = table.columns
    outcome = await _run(
        Job(
            sql=query.sql,
            columns={name: it.declared for name, it in columns.items()},
            cells=[it.cells for it in columns.values()],
            digits={n: d for it in columns.values() for n, d in it.digits.items()},
            seconds=max(min(MOST_SECONDS, call.seconds_left), _LEAST_SECONDS),
        )
    )
    if "error" in outcome:
        raise explained(outcome["error"], query, fields)
    return await asyncio.to_thread(
        within, room, lambda room: _result(outcome, query, table, fields.read, room)
    )


async def _names(
    path: str, query: Query, fields: Fields, table: Table, listings: Listings
) -> Mapping[str, str]:
    lookup, ids = await asyncio.to_thread(fields.ids, path)
    if not lookup or not ids or any(it.text in ids for it in query.texts()):
        return {}
    names: dict[str, str] = mask(await listings.names(lookup, ids, EVERY_ROW))
    if unnamed := len(ids) - len(names):
        table.notes.append(f"{unnamed} ids in {path} found no name, and stay ids.")
    if len(set(names.values())) < len(names):
        table.notes.append(f"Some ids share a name in {path}. Group by the id instead.")
    return names


async def _run(job: Job) -> Outcome:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        "-I",
        "-S",
        engine.__file__,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
    )
    try:
        async with asyncio.timeout(job["seconds"] + _LEAST_SECONDS * 2):
            output, complaint = await process.communicate(
                marshal.dumps(dict[str, Any](job))
            )
    except TimeoutError:
        return {"error": "interrupted"}
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        raise RuntimeError(f"SQLite's process ended: {complaint[-200:]!r}")
    outcome: Outcome = marshal.loads(output)
    return outcome


def _result(
    outcome: Outcome, query: Query, table: Table, read: AllRows, room: int
) -> dict[str, Any]:
    partial, notes = _partial(read, table), list(dict.fromkeys(table.notes))
    head = {"partial": partial} if partial else {}
    head |= {"note": " ".join(notes[:_MOST_NOTES])} if notes else {}
    cutter = Cutter()
    headings = cutter.fit([*map(table.heading, outcome["columns"])], room // 4)
    tail = {"rows_read": len(read.rows), **Cutter().fit(dict(read.notes), room // 4)}
    room -= size([head, headings, tail]) + _ADVICE_TOKENS
    rows, count = _shown(outcome, query, table), outcome["count"]
    if not fits(rows, room):
        fitting = most(len(rows), room, lambda n: rows[:n])
        rows = rows[:fitting] or [cutter.fit(rows[0], room)]
    advice = ["Add a filter, so that every row can be read."] if partial else []
    if cutter.cuts:
        advice.append("Cut where marked. Select fewer columns, or a substr().")
    if len(rows) < count:
        counted = f"{count} or more" if count == engine.MOST_COUNTED else count
        advice.append(
            f"Showing {len(rows)} of the answer's {counted} rows. Group them, select"
            " fewer columns, or go on with LIMIT and OFFSET."
        )
    cut = {"truncated": True, "next_step": " ".join(advice)} if advice else {}
    return {**head, "columns": headings, "rows": rows, **tail, **cut}


def _partial(read: AllRows, table: Table) -> str:
    used = {path.partition(".")[0] for path in table.paths}
    gaps = [f"{key}: {why}" for key, why in read.gaps.items() if key in used]
    if not read.doubt:
        return " ".join(
            ["This answer is over only part of the data.", *gaps] * bool(gaps)
        )
    count = len(read.rows)
    of = (
        f"of {read.total} rows"
        if (read.total or 0) > count
        else "rows, and there may be more"
    )
    start = f"This answer is over only part of the list: {count} {of}."
    return " ".join([start, read.doubt, *gaps])


def _shown(outcome: Outcome, query: Query, table: Table) -> list[list[Any]]:
    """A field that was only selected is given as the API sent it."""
    selected = {it for it in table.columns if it.lower() not in query.aliases}
    long = (it.originals for it in table.columns.values() if it.kind == "digits")
    numbers = ChainMap(*long)
    originals = [
        table.columns[name].originals if name in selected else numbers
        for name in outcome["columns"]
    ]
    return [
        [
            sent[cell] if cell in sent else _computed(cell, outcome["digits"])
            for cell, sent in zip(row, originals, strict=True)
        ]
        for row in outcome["rows"]
    ]


def _computed(cell: Any, digits: Mapping[float, str]) -> Any:
    if isinstance(cell, float):
        if not isfinite(cell):
            return str(cell)
        if cell in digits:
            return parse_json(digits[cell])
        # Binary arithmetic leaves its noise after the 15th digit.
        return float(f"{cell:.15g}")
    if isinstance(cell, bytes):
        return cell.hex()
    if isinstance(cell, str) and MOMENT.fullmatch(cell):
        return f"{cell.replace(' ', 'T')}Z"
    return cell
