"""Takes from a response what the caller asked to see, without secrets."""

from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ..response import Response
from ..secrets import Secrets, mask, reveal
from ..values import at, leaves, map_leaves, put, to_text
from ..words import snake
from .cleaning import clean, simplified, with_included
from .concise import condense
from .cut_marks import UNREAD
from .envelopes import (
    envelope_fields,
    unwrap,
    without_paging,
    without_repeats,
    without_rows,
)
from .fields import Level, is_long_text, is_uuid, without_id
from .headers import NOT_MODIFIED, answering_headers, without_body
from .images import not_shown
from .lines import as_lines, in_every_line
from .links import with_linked_ids, without_api_links, without_navigation
from .omissions import omitted
from .picking import Picker, offset
from .qualifiers import is_warning
from .shapes import Shape, View
from .skimming import skim
from .text import from_base64, from_offset, last_lines, search, writable

if TYPE_CHECKING:
    from ..endpoint import Lookup

Names = Callable[["Lookup", Collection[str]], Awaitable[Mapping[str, str]]]


@dataclass(frozen=True)
class Form:
    """How the caller wants a result."""

    response_format: str | None = None
    fields: Sequence[str] | None = None
    search: str | None = None
    context_lines: int | None = None
    max_tokens: int = 25_000
    secrets: Secrets | None = None
    offers: Collection[str] = ("cursor", "fields", "response_format", "search")
    """The tool's arguments, so that a next step names only those."""
    sql: tuple[str, str] | None = None
    """The argument that takes a query, and the part of the result that is its table."""

    @property
    def detailed(self) -> bool:
        return self.response_format == "detailed"

    @property
    def is_write(self) -> bool:
        """The same call again would then show no more, and might write twice."""
        return "dry_run" in self.offers


@dataclass(frozen=True)
class Content:
    value: Any
    """An item or a text; of a list, what its envelope says."""
    rows: list[Any] | None = None
    response: Response = field(default_factory=Response)


@dataclass
class Reader:
    """Reads the views of one reply."""

    form: Form
    names: Names
    picker: Picker
    headers: dict[str, str] = field(default_factory=dict)
    """Those of replies that have a body too, each after its part's name."""
    left_out: list[str] = field(default_factory=list)
    """The paths of fields that have a value and are not shown."""

    async def read(self, view: View, part: str, level: Level = Level.ITEM) -> Content:
        response, data = view.response, view.response.data
        self.picker.offer(part)
        if response.parts is not None:
            each = await self._each(view, part)
            return Content({}, [value for value in each if value is not None], response)
        headers = mask(answering_headers(response), self.form.secrets, links=True)
        is_empty = data in (None, "", b"", {}) and not (
            view.many and response.items is not None
        )
        if is_empty or response.status == NOT_MODIFIED:
            return Content(without_body(response, headers))
        if level is Level.ITEM:
            self.headers |= {_under(part, name): it for name, it in headers.items()}
        if isinstance(data, bytes) and data:
            about = {"binary": True, "media_type": response.media_type}
            about |= {"bytes": len(data), **not_shown(response)}
            return Content(about, None, response)
        if isinstance(data, str) and data:
            data = reveal(data) if "" in view.shape.reveal else data
            return Content(self._text(data, response, part), None, response)
        if response.is_text:
            return Content(await self._log(view, part), None, response)
        rows = response.items if view.many or isinstance(data, list) else None
        if rows is None and isinstance(data, list):
            rows = data
        if rows is not None:
            shown = await self._rows(view, rows, part)
            # Where toolc can go no further, the way on is whatever the reply says.
            paging = bool(response.doubt) and not response.cursor_after(len(rows))
            envelope = without_rows(data, rows)
            if not self.form.detailed:
                envelope = without_repeats(envelope, rows)
            facts = self._facts(envelope, part, paging=paging)
            if response.unread:
                facts["headers"] = mask(dict(response.unread), self.form.secrets)
            total = at(data, "total") if isinstance(data, dict) else None
            if isinstance(total, int | float) and response.total not in (None, total):
                facts["total"] = clean(total)  # A sum, as it does not count the rows.
            if self.form.detailed or self.form.fields or self.form.search:
                return Content(facts, shown, response)
            always = [view.shape.rename.get(it, it) for it in view.shape.always]
            shown, left_out, same_as = skim(shown, rows, always)
            self._leave_out(part, left_out)
            facts |= {"same_as": same_as} if same_as else {}
            return Content(facts, shown, response)
        item, envelope = unwrap(with_included(data), view.shape.within)
        [value] = await self._show(view, [item], part, level)
        if envelope and isinstance(value, dict):
            value = _with_envelope(value, item, self._facts(envelope, part))
        return Content(value, None, response)

    async def _log(self, view: View, part: str) -> Any:
        """As lines, with the name of whatever wrote each, such as a task."""
        response, form = view.response, self.form
        content = response.data if response.items is None else response.items
        hidden = mask(content, form.secrets, links=True)
        named: tuple[str, ...] = ()
        if isinstance(hidden, list) and not form.detailed:
            hidden, named = await self._with_names(view.shape, hidden)
        text = self._text(as_lines(hidden, whole=form.detailed), response, part)
        shared = in_every_line(hidden, map(without_id, named))
        return (
            {"in_every_line": shared, **text}
            if shared and isinstance(text, dict)
            else text
        )

    async def _rows(self, view: View, rows: list[Any], part: str) -> list[Any]:
        shown = await self._show(view, rows, part, Level.ROW)
        for key, joined in view.joined.items():
            values = await self._each(joined, key)
            if key in self.picker.parts:
                self.picker.parts.add(part)
            elif part in self.picker.parts:
                continue
            for index, value in enumerate(values):
                if value is not None:
                    row = shown[index]
                    row = row if isinstance(row, dict) else {"value": row}
                    shown[index] = {**row, key: value}
        return shown

    async def _each(self, view: View, part: str) -> list[Any]:
        """What a fan-out gave for each row."""
        values: list[Any] = []
        for response in view.response.parts or ():
            if response is None or response.absent:
                values.append(None)
                continue
            one = await self.read(replace(view, response=response), part, Level.ROW)
            if one.rows is None:
                values.append(one.value)
            else:
                about = {**one.value, **({"more": True} if response.more else {})}
                values.append({**about, "items": one.rows} if about else one.rows)
        return values

    async def _show(
        self, view: View, raw: list[Any], part: str, level: Level
    ) -> list[Any]:
        form, shape = self.form, view.shape
        full: list[Any] = mask(_readable(shape, raw), form.secrets, links=True)
        shown = full
        if not form.detailed:
            full, named = await self._with_names(shape, full)
            full = [with_linked_ids(value, view.response.url) for value in full]
            level = Level.ITEM if form.search else level
            said = [without_navigation(value, view.response.url) for value in full]
            shown = shape.concise([*map(simplified, said)], level, named)
            shown = without_api_links(shown, view.response.url, shape.always)
            if shape.namesakes:
                shown = _told_apart(
                    shown, full, shape.namesakes[:-1], shape.namesakes[-1]
                )
            self._leave_out(part, omitted(said, shown, view.response.url))
        if form.fields:
            shown = self.picker.pick(part, full, shown, shape.rename)
        if form.search:
            shown = _search_within(shown, form.search, self._context_lines(None))
        for path, name in shape.rename.items():
            parent, _, key = path.rpartition(".")
            shown = _in_records(shown, parent, partial(_renamed, key, name))
        return shown

    async def _with_names(
        self, shape: Shape, values: list[Any]
    ) -> tuple[list[Any], tuple[str, ...]]:
        """With names beside UUIDs, and the paths of those UUIDs."""
        named = []
        for path, lookup in shape.names.items():
            if ids := sorted(set(filter(is_uuid, leaves(at(values, path))))):
                parent, _, key = path.rpartition(".")
                add = partial(_add_name, key, await self.names(lookup, ids))
                values = _in_records(values, parent, add)
                named += [path] if without_id(key) != key else []
        return values, tuple(named)

    def _facts(
        self, envelope: dict[str, Any], part: str, *, paging: bool = False
    ) -> dict[str, Any]:
        """What an envelope says besides its records and, unless asked, its paging."""
        facts = mask(clean(envelope), self.form.secrets, links=True)
        if self.form.detailed:
            return dict(facts)
        said = without_paging(facts)
        [shown] = condense([said], Level.ROW, wrapper=False)
        if paging:
            shown = shown | {k: it for k, it in facts.items() if said.get(k) != it}
        # A warning is shown whole, even from among the paging.
        for path, value in envelope_fields(facts).items():
            if value and is_warning(snake(path)):
                shown = put(shown, path, partial(_instead, value), add=True)
        self._leave_out(part, omitted([said], [shown], ""))
        return dict(shown)

    def _leave_out(self, part: str, paths: Sequence[str]) -> None:
        self.left_out += (_under(part, path) for path in paths)

    def _text(self, text: str, response: Response, part: str) -> Any:
        text = mask(text, self.form.secrets, links=True)
        if terms := (self.form.search,) if self.form.search else response.terms:
            return search(text, terms, self._context_lines(response.context_lines))
        if response.tail and text:
            return last_lines(text, response.tail)
        text = f"{text}\n{UNREAD}" if response.cut else text
        return from_offset(writable(text), offset(self.form.fields, part or "text"))

    def _context_lines(self, declared: int | None) -> int:
        given = (self.form.context_lines, declared, 2)
        return next(count for count in given if count is not None)


def _under(part: str, path: str) -> str:
    return f"{part}.{path}" if part else path


def _instead(new: Any, old: Any) -> Any:
    return new


def _with_envelope(
    shown: dict[str, Any], item: dict[str, Any], facts: dict[str, Any]
) -> dict[str, Any]:
    """The `status` of a call must not read as that of the item, nor give way to it."""
    taken = {*item, *shown, "status", "code"}
    apart = {key: value for key, value in facts.items() if key in taken}
    beside = {key: value for key, value in facts.items() if key not in apart}
    return {**shown, **beside, **({"envelope": apart} if apart else {})}


def _readable(shape: Shape, raw: list[Any]) -> list[Any]:
    values = [clean(value) or value for value in raw]
    changes: list[tuple[Sequence[str], Callable[[Any], Any]]] = [
        (shape.base64, from_base64),
        (shape.reveal, reveal),
    ]
    for paths, change in changes:
        for path in paths:
            values = put(values, path, change, add=False)
    return values


def _told_apart(
    shown: list[Any], full: list[Any], keys: Sequence[str], id: str
) -> list[Any]:
    """A name that two rows share reaches neither, so they give what an argument takes."""
    names = [
        {to_text(it).casefold() for key in keys if (it := at(row, key))} for row in full
    ]
    counts = Counter(name for own in names for name in own)
    return [
        {**row, id: whole[id]}
        if all(counts[it] > 1 for it in own) and isinstance(row, dict) and id in whole
        else row
        for row, whole, own in zip(shown, full, names, strict=True)
    ]


def _in_records(
    values: list[Any], path: str, change: Callable[[dict[str, Any]], dict[str, Any]]
) -> list[Any]:
    def each(value: Any) -> Any:
        if isinstance(value, list):
            return [each(child) for child in value]
        return change(value) if isinstance(value, dict) else value

    return list(put(values, path, each, add=False))


def _add_name(key: str, names: Mapping[str, str], record: dict[str, Any]) -> Any:
    def name(it: Any) -> Any:
        return names.get(it, it) if isinstance(it, str) else it

    target = without_id(key)
    if key not in record or (target != key and target in record):
        return record
    return {**record, target: map_leaves(record[key], name)}


def _renamed(old: str, new: str, record: dict[str, Any]) -> dict[str, Any]:
    if new in record:
        return record
    return {new if key == old else key: value for key, value in record.items()}


def _search_within(value: Any, term: str, context_lines: int, key: str = "") -> Any:
    if isinstance(value, list):
        return [_search_within(child, term, context_lines) for child in value]
    if isinstance(value, dict):
        return {k: _search_within(v, term, context_lines, k) for k, v in value.items()}
    if isinstance(value, str) and (is_long_text(key) or "\n" in value.strip()):
        return search(value, (term,), context_lines)
    return value
