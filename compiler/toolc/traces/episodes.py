"""Sorts one file's calls into episodes, on disk: a file may interleave any number."""

import marshal
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby, pairwise
from math import inf
from operator import itemgetter
from typing import NamedTuple

from toolc.config.model import TracesConfig
from toolc.facts.model import Api
from toolc.openapi.model import Slot
from toolc.traces.calls import Call, Episode, Exchange
from toolc.traces.threads import threads

MAX_CALLS = 200
MAX_BYTES = 16 * 2**20

_DEFAULT_IDLE = TracesConfig().idle_seconds
_LONG_RUN = 40
_SHORTEST_PAUSE = 10
_CONTRAST = 4

# Some clients start a trace or a session for every request. Such ids tell nothing apart.
_FORGET_UNSHARED = """
    UPDATE calls SET {0} = ''
    WHERE {0} != '' AND (SELECT count(*) = count(DISTINCT {0}) FROM calls WHERE {0} != '')
"""
# Bodies stay out of the table that is sorted, so that each is written only once.
_IN_ORDER = """
    SELECT coalesce(nullif(name, ''), trace) AS episode,
        iif(name = '' AND trace = '', client, '') AS caller, time, rowid
    FROM calls ORDER BY episode, caller, time, rowid
"""


class _Timed(NamedTuple):
    call: Call
    time: float
    size: int


def split(
    matched: Iterable[tuple[Exchange, Call]], api: Api, settings: TracesConfig
) -> Iterator[tuple[Episode, bool]]:
    """Each episode, and whether it had to be cut short at the limit."""
    # The empty name is a database that stays in memory until it grows, then in an
    # unlinked file.
    with closing(sqlite3.connect("")) as store:
        _fill(store, matched, (settings.episode_header or "").lower())
        for (name, _), rows in groupby(store.execute(_IN_ORDER), itemgetter(0, 1)):
            timed = ((time, _packed(store, row)) for _, _, time, row in rows)
            yield from _pieces(timed, api, None if name else settings)


def _pieces(
    timed: Iterable[tuple[float, bytes]], api: Api, settings: TracesConfig | None
) -> Iterator[tuple[Episode, bool]]:
    """Without `settings`, the calls are known to be one episode."""
    run: list[_Timed] = []
    size = 0

    def tasks() -> list[list[_Timed]]:
        if settings is None or settings.idle_seconds != _DEFAULT_IDLE:
            return [run]
        return [
            [piece[number] for number in thread]
            for piece in _at_clear_pauses(run)
            for thread in threads([it.call for it in piece])
        ]

    for time, packed in timed:
        call = unpack(packed, api)
        is_new = (
            settings is not None
            and bool(run)
            and (
                time - run[-1].time > settings.idle_seconds
                or (call.role is not None and _reuses_tool(call, run))
            )
        )
        if is_new or len(run) >= MAX_CALLS or size > MAX_BYTES:
            done = tasks()
            is_cut = not (is_new or done[1:])
            run = [] if is_new or is_cut else done.pop()
            size = sum(it.size for it in run)
            yield from ((tuple(it.call for it in task), is_cut) for task in done)
        run.append(_Timed(call, time, len(packed)))
        size += len(packed)
    yield from ((tuple(it.call for it in task), False) for task in tasks())


def _at_clear_pauses(run: list[_Timed]) -> list[list[_Timed]]:
    """A long run is many tasks, if a few of its pauses are far longer than the rest."""
    if len(run) < _LONG_RUN:
        return [run]
    pauses = [later.time - earlier.time for earlier, later in pairwise(run)]
    ranked = sorted(pauses, reverse=True)
    # From the longest down, since an agent also pauses to think within a task.
    least = next(
        (
            ranked[count - 1]
            for count in range(2, len(run) // 2)
            if ranked[count - 1] >= max(_SHORTEST_PAUSE, _CONTRAST * ranked[count])
        ),
        inf,
    )
    starts = [0, *(n for n, pause in enumerate(pauses, 1) if pause >= least), len(run)]
    return [run[start:end] for start, end in pairwise(starts)]


def _reuses_tool(call: Call, run: list[_Timed]) -> bool:
    """A workflow tool serves one task, so its next call is about the next one."""
    own = [it.call for it in run if it.call.role in ("anchor", "step")]
    if call.role == "anchor":
        return any(it.role == "anchor" and it.operation is call.operation for it in own)
    # A tool that must find its row first starts with a step.
    own = [it for it in own if it.tool and it.tool == call.tool]
    has_ended = call.role == "step" and any(it.role == "anchor" for it in own)
    return has_ended and own[0].role == "step" and own[0].operation is call.operation


def _packed(store: sqlite3.Connection, row: int) -> bytes:
    found = store.execute("SELECT call FROM packed WHERE rowid = ?", (row,))
    return bytes(found.fetchone()[0])


def _fill(
    store: sqlite3.Connection, matched: Iterable[tuple[Exchange, Call]], header: str
) -> None:
    store.execute("PRAGMA journal_mode = OFF")
    store.execute("CREATE TABLE calls (name, trace, client, time)")
    store.execute("CREATE TABLE packed (call)")
    time = 0.0
    for exchange, call in matched:
        headers = exchange.request_headers
        name = headers.get(header) or exchange.episode
        trace = exchange.trace or headers.get("traceparent", "")[3:35]
        time = time if exchange.time is None else exchange.time
        row = name, trace, exchange.client, time
        store.execute("INSERT INTO calls VALUES (?, ?, ?, ?)", row)
        store.execute("INSERT INTO packed VALUES (?)", (pack(call),))
    for column in ("trace", "client"):
        store.execute(_FORGET_UNSHARED.format(column))


def pack(call: Call) -> bytes:
    arguments = [(*slot, value) for slot, value in call.arguments.items()]
    reply = call.status, call.response_body, call.role, dict(call.locations)
    return marshal.dumps((call.operation.key, arguments, *reply, call.host, call.tool))


def unpack(packed: bytes, api: Api) -> Call:
    key, arguments, *reply = marshal.loads(packed)
    slots = {Slot(location, name): value for location, name, value in arguments}
    return Call(api.operations[key], slots, *reply)
