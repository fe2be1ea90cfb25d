"""The one JSON object that a model reads: under the cap, and honest about any cut."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from anyio import to_thread

from ..calls import Image
from ..secrets import mask
from ..words import words
from .echoes import as_list, narrowed
from .images import picture
from .layout import (
    Cut,
    Cutter,
    fits,
    most,
    shares,
    size,
    table,
    tabulate,
    within,
    without_series,
)
from .omissions import abridged
from .picking import Picker, offset
from .reader import Content, Form, Names, Reader
from .shapes import Reply, View

_CONCISE_TOKENS = 8_000
_CONCISE_SHARE = 8 / 25
_SAFE_SHARE = 0.9
"""The estimate may be a tenth under the real count."""
_ADVICE_TOKENS = 120
_LINES_AT_A_TIME = 300
_AFTER_A_WRITE = "Use a read for the rest, and do not write again for it"
_SIGNALS = words("error ignored missing next_step repeat retryable truncated would_do")
_LIST_KEYS = words("columns cursor in_every_row items left_out rows shown total")


async def render(
    reply: Reply, form: Form, names: Names, notes: Mapping[str, Any]
) -> dict[str, Any]:
    """A large reply takes seconds, in a thread, so that other calls go on meanwhile."""
    if not any(view.response.is_large for view in _views(reply).values()):
        return await _render(reply, form, names, notes)
    loop = asyncio.get_running_loop()

    async def read_names(*wanted: Any) -> Any:
        return await names(*wanted)

    async def from_thread(*wanted: Any) -> Any:
        reading = asyncio.run_coroutine_threadsafe(read_names(*wanted), loop)
        return await asyncio.wrap_future(reading)

    # Not asyncio's few threads, which the ledger needs.
    return await to_thread.run_sync(
        lambda: asyncio.run(_render(reply, form, from_thread, notes))
    )


async def _render(
    reply: Reply, form: Form, names: Names, notes: Mapping[str, Any]
) -> dict[str, Any]:
    cap = room_for(form.max_tokens, detailed=form.detailed)
    reader = Reader(form, names, Picker(form.fields or ()))
    contents = await _read(
        as_list(reply) if form.is_write and form.fields else reply, reader
    )
    if form.is_write and "" in contents and not fits(tabulate(contents[""].value), cap):
        reader = Reader(form, names, Picker(form.fields or ()))
        contents = await _read(as_list(reply), reader)
    notes = {**mask(dict(notes), form.secrets), **reader.picker.notes()}
    if reader.headers:
        notes["response_headers"] = reader.headers
    # Whoever names fields knows that the others are left out.
    if reader.left_out and not reader.picker.parts:
        notes["left_out"] = abridged(reader.left_out)
    return within(cap, partial(_fitted, contents, notes, form))


def _fitted(
    contents: Mapping[str, Content], notes: dict[str, Any], form: Form, cap: int
) -> dict[str, Any]:
    notes = notes and Cutter().fit(notes, cap // 4)
    result = _Page(form).compose(contents, notes, None)
    if fits(result, cap):
        return result
    room = cap - size(notes) - _ADVICE_TOKENS
    while (excess := size(result) - cap) > 0 and room > 0:
        result = _Page(form).compose(contents, notes, room)
        room -= max(min(excess, room // 4), 1)
    return result


def room_for(max_tokens: int, *, detailed: bool) -> int:
    concise = max(_CONCISE_TOKENS, int(max_tokens * _CONCISE_SHARE))
    return int((max_tokens if detailed else min(max_tokens, concise)) * _SAFE_SHARE)


def images(reply: Reply) -> tuple[Image, ...]:
    """The pictures in a reply, for hosts that can show them to the model."""
    return tuple(filter(None, (picture(it.response) for it in _views(reply).values())))


def _views(reply: Reply) -> dict[str, View]:
    """By their key in the result. The main view has none."""
    parts = {"": reply.main, **reply.parts}
    return {key: view for key, view in parts.items() if isinstance(view, View)}


async def _read(reply: Reply, reader: Reader) -> dict[str, Content]:
    form, views = reader.form, _views(reply)
    # Where a reply holds a text, `search` is about that and leaves the records whole.
    texts = {key for key, view in views.items() if view.response.is_text}
    unsearched = replace(reader, form=replace(form, search=None)) if texts else reader
    contents = {}
    for key in dict.fromkeys(["", *reply.parts]):
        if view := views.get(key):
            if not view.response.absent:
                chosen = reader if key in texts else unsearched
                contents[key] = await chosen.read(view, key)
        elif reply.parts.get(key) is not None:
            contents[key] = Content(mask(reply.parts[key], form.secrets))
    picked = reader.picker.parts
    unpicked = views.keys() - picked if picked else ()
    return {key: it for key, it in contents.items() if key not in unpicked}


def _apart(value: Any, ours: Iterable[str]) -> dict[str, Any]:
    """A value as top-level keys, unless one of them could be taken for one of ours."""
    if isinstance(value, dict) and value.keys().isdisjoint((*_SIGNALS, *ours)):
        return value
    return {"text" if isinstance(value, str) else "result": value}


@dataclass
class _Page:
    """One attempt to lay a result out. A room of None has no limit."""

    form: Form
    advice: list[str] = field(default_factory=list)

    def compose(
        self, contents: Mapping[str, Content], notes: dict[str, Any], room: int | None
    ) -> dict[str, Any]:
        rooms: Mapping[str, int] = {}
        if room is not None:
            whole = {k: _Page(self.form)._part(k, c, None) for k, c in contents.items()}
            rooms = shares({k: size(whole[k]) + size(k) for k in whole}, room)
        parts = {k: self._part(k, it, rooms.get(k)) for k, it in contents.items()}
        main = parts.pop("", {})
        if "" in contents and contents[""].rows is None:
            main = _apart(main, (*notes, *parts, *(_LIST_KEYS if self.advice else ())))
        result = {**main, **parts, **notes} or {"ok": True}
        if self.advice:
            result["truncated"] = True
            result["next_step"] = " ".join(dict.fromkeys(self.advice))
        return result

    def _part(self, key: str, content: Content, room: int | None) -> Any:
        if content.response.cut:
            why = "came too slowly" if content.response.stalled else "was too large"
            self.advice.append(
                f"The {key or 'reply'} {why} to read to its end, so this is about"
                " its start only. Ask the API for less."
            )
        if content.rows is None:
            return self._fit(key, tabulate(content.value), room)
        facts = self._fit(key, content.value, room and room // 2)
        rows = [tabulate(row) for row in content.rows]
        if room is not None:
            left = room - size(facts)
            if self.form.is_write:
                rows = self._narrowed(rows, left)
            elif len(rows) > 1 and not self.form.fields:
                rows = self._thinned(rows, left)
            count = most(min(len(rows), left), left, lambda n: _listed(rows[:n]))
            rows = rows[:count] or [self._fit(key, row, left) for row in rows[:1]]
        listed = {**_apart(facts, _LIST_KEYS), **_listed(rows)}
        extent = self._extent(key, content, len(rows))
        if key and not extent and list(listed) == ["items"]:
            return rows
        return {**listed, **(extent or {"total": len(rows)})}

    def _narrowed(self, rows: list[Any], room: int) -> list[Any]:
        """What became of every row matters more than all the fields of some."""
        rows, gone = narrowed(rows, room) if rows[1:] else (rows, [])
        if gone:
            left_out = ", ".join(abridged(gone))
            self.advice.append(f"To fit, the rows lack {left_out}. {_AFTER_A_WRITE}.")
        return rows

    def _thinned(self, rows: list[Any], room: int) -> list[Any]:
        """An outline or an embedding must not crowd out the other rows."""
        thinned = [without_series(row) for row in rows]
        if thinned == rows or fits(_listed(rows), room):
            return rows
        self.advice.append(
            "Long arrays of numbers are cut. To read one, name it in `fields`."
        )
        return thinned

    def _extent(self, key: str, content: Content, shown: int) -> dict[str, Any]:
        """How much of a list is shown, and the way on. Empty if that is all of it."""
        response, held = content.response, len(content.rows or ())
        is_open = response.more or response.by_hand
        total = response.total if is_open else max(response.total or 0, held)
        if shown == held and not response.more:
            if response.by_hand:
                return {"shown": shown, **({"total": total} if total else {})}
            # Fewer than the total is the last part of a list, reached by a cursor.
            return {} if total == held else {"shown": shown, "total": total}
        cursor = response.cursor_after(shown) if "cursor" in self.form.offers else None
        if cursor:
            way = "Call again with the same arguments and this cursor, or add a filter"
        elif response.by_hand and shown == held and not key:
            way = "Go on with the API's own paging arguments and no cursor, or add a filter"
        elif response.rest_tool:
            way = f"Call {response.rest_tool} for all of them"
        elif self.form.is_write:
            way = _AFTER_A_WRITE
        elif "fields" in self.form.offers and shown < held:
            way = "Name a few fields in `fields` to fit more rows, or add a filter"
        elif response.unread and not key:
            way = "If an argument takes a value in `headers`, go on with that, or add a filter"
        else:
            way = "The rest cannot be paged to: narrow the request with a filter"
        count = f"{shown} of {total}" if total else str(shown)
        others = "" if total else ", and there may be more"
        showing = f"Showing {count} {key or 'rows'}{others}."
        self.advice.append(" ".join(filter(None, (showing, response.doubt, f"{way}."))))
        if (
            (sql := self.form.sql)
            and key == sql[1]
            and (cursor or shown < held or not response.doubt)
        ):
            self.advice.append(f"To count, sum or group them all, use `{sql[0]}`.")
        extent = {"shown": shown, "total": total, "cursor": cursor}
        return {name: value for name, value in extent.items() if value is not None}

    def _fit(self, key: str, value: Any, room: int | None) -> Any:
        cutter = Cutter()
        fitted = value if room is None else cutter.fit(value, room, key)
        if cutter.cuts:
            self.advice.append(
                f"Cut where marked. {_way_on(cutter.cuts[0], self.form)}"
            )
        return fitted


def _way_on(cut: Cut, form: Form) -> str:
    """The call that shows what a cut took."""
    if form.is_write:
        return f"{_AFTER_A_WRITE}."
    if isinstance(cut.kept, str) and "search" in form.offers:
        if form.search:
            return (
                "Use a more exact search or fewer context_lines, or read on from the"
                ' last line shown with search="lines FIRST-LAST".'
            )
        way = 'Call again with search="some text" for the lines that hold it'
        if lines := cut.kept.count("\n"):
            following = f"lines {lines + 1}-{lines + _LINES_AT_A_TIME}"
            return f'{way}, or with search="{following}" to read on.'
        if "fields" not in form.offers:
            return f"{way}."
    if "fields" not in form.offers:
        return "Narrow the request to see the rest."
    path = cut.path.strip(".").removesuffix(".rows") or "text"
    if isinstance(cut.kept, dict) or ".rows." in path or "in_every_row" in path:
        return "Call again with only the dotted paths that you need in `fields`."
    start = offset(form.fields, path) + len(cut.kept)
    return f'Call again with fields=["{path}[{start}:]"] to read on.'


def _listed(rows: list[Any]) -> dict[str, Any]:
    return table(rows) or {"items": rows}
