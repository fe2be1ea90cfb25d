"""What a tool's function is given: the ways to call the API, and to answer."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, Literal, TypedDict, Unpack

from .endpoint import Endpoint, Lookup
from .errors import ToolError, clip
from .http.request import Request
from .lists.listings import Listings
from .lists.lookups import Resolver
from .lists.paging import EVERY_ROW, judged, partial_list, partial_write, read_list
from .lists.whole import WholeLists
from .response import Response, Row
from .results.shapes import Reply, View
from .steps.branches import Branches
from .steps.conditions import Verdict, judge, length
from .steps.missing_values import refuse_empty_lists, refuse_missing
from .steps.picks import Rule, pick
from .steps.sender import Sender
from .steps.waits import wait
from .tools.references import referred
from .values import NULL, Pending, compact, listed, put, to_text
from .writes.field_masks import with_field_mask
from .writes.merging import EVERYTHING
from .writes.switches import for_real
from .writes.updates import merged

DEFAULT_RESULTS = 30
_SIDE_ROWS = 50
_MOST_FANNED_OUT = 20
_AT_ONCE = 5

_Values = Mapping[str, Any] | None
_Step = Callable[[Row], Awaitable[Response]]
_Test = Callable[[Row], object]
_in_side_step: ContextVar[bool] = ContextVar("in_side_step", default=False)


class Values(TypedDict, total=False):
    """A request's values by wire name. Those that are None are left out."""

    path: _Values
    query: _Values
    headers: _Values
    cookies: _Values
    body: _Values
    whole: Any
    """A body to send untouched."""
    filters: _Values
    """Values that limit the request, by their source. If one is empty, it is not sent."""
    needs: _Values
    """The same, for values that may be empty but not missing."""


class Context(Branches):
    judge, length = staticmethod(judge), staticmethod(length)

    def __init__(
        self,
        sender: Sender,
        listings: Listings,
        options: Mapping[str, Any],
        whole: WholeLists | None = None,
    ) -> None:
        self._sender, self._options, self._whole = sender, options, whole
        self._resolver = Resolver(listings, sender)
        self.caller = sender.call.caller
        self.values = sender.call.context
        """The `context` that the host passed with the call."""

    async def send(self, endpoint: Endpoint, **values: Unpack[Values]) -> Response:
        request = self._request(endpoint, values)
        if endpoint.writes:
            done = await self._sender.write(self._as_write(request))
            if caveat := partial_write(done):
                self._sender.note("incomplete", done.step, caveat)
            return done
        reply = await self._sender.read(request)
        if path := partial_list(reply):
            some = f"`{path}` is one page of a longer list, so rows are missing."
            self._sender.note("incomplete", reply.step, some)
        return judged(reply)

    async def update(self, endpoint: Endpoint, **values: Unpack[Values]) -> Response:
        """Reads the endpoint's target, merges these values into it, and sends the whole."""
        request = self._as_write(self._request(endpoint, values))
        whole = await merged(request, self._cleared(endpoint), self._sender)
        return await self._sender.write(whole)

    async def collect(
        self, endpoint: Endpoint, *, tool: str | None = None, **values: Unpack[Values]
    ) -> Response:
        """A list, by `max_results` and `cursor`. In a side step, only its first rows."""
        if endpoint.writes:
            return await self.send(endpoint, **values)
        request = self._request(endpoint, values)
        if self._whole and self._whole.takes(request):
            return await self._whole.read(request)
        if _in_side_step.get():
            first = await self._list(request, _SIDE_ROWS)
            return replace(first, rest_tool=tool, cursor_after=lambda _: None)
        if endpoint.is_log and self._options.get("search"):
            return (await self.scan(endpoint, **values)).search()
        wanted = self._options.get("max_results", DEFAULT_RESULTS)
        rows = await self._list(request, wanted, self._options.get("cursor"))
        return replace(rows, rest_tool=tool)

    async def scan(
        self, endpoint: Endpoint, *, rows: int = EVERY_ROW, **values: Unpack[Values]
    ) -> Response:
        """Every row of a list, up to a bound."""
        request = self._request(endpoint, values)
        if rows == EVERY_ROW and self._whole and self._whole.takes(request):
            read = await self._whole.read(request)
        else:
            read = await self._list(request, rows, strict=self._sender.may_write)
        if read.items is None:
            read = replace(read, more=True, doubt="The reply was no list.")
        if read.more and rows == EVERY_ROW:
            seen = f"Only {len(read.rows())} rows were searched, and there may be more."
            self._sender.note("incomplete", read.step, f"{seen} {read.doubt}".strip())
        return replace(read, cursor_after=lambda _: None)

    def pick(self, name: str, rows: Response, rule: Rule, **options: Any) -> Response:
        """One row of a list. The result says which, and how to get the others."""
        return pick(self._sender, name, rows, rule, **options)

    @staticmethod
    def given(*items: Any) -> list[Any] | None:
        """A list of the arguments that were given, and no list if none was."""
        return [item for item in items if item is not None] or None

    async def resolve(
        self,
        lookup: Lookup,
        value: Any,
        *,
        argument: str,
        path: _Values = None,
        query: _Values = None,
        sends: Literal["id", "name"] = "id",
        joined: bool = False,
        within: str = "",
        text: bool = False,
        wildcards: tuple[str, ...] = (),
    ) -> Any:
        """The id that a name or an id stands for.

        `joined` is a list with commas, and `within="id"` gives each as `{"id": ...}`.
        With `text`, an id of digits is not sent as a number.
        """
        if value is None:
            return None
        split = joined and isinstance(value, str) and not referred(value)
        given = [part.strip() for part in value.split(",")] if split else listed(value)
        records = list(map(referred, given))
        given = [
            f"id:{record['id']}" if record else it
            for it, record in zip(given, records, strict=True)
        ]
        scope = Request(lookup.endpoint, path or {}, {**lookup.query, **(query or {})})
        found = await self._resolver.resolve(
            lookup, given, argument, scope, sends, wildcards
        )
        if text:
            found = [str(it) if type(it) is int else it for it in found]
        if within:
            # What the caller said beside the id, such as a type, may say whose id it is.
            found = [{**r, within: it} for r, it in zip(records, found, strict=True)]
        elif joined:
            return ",".join(map(to_text, found))
        return found if isinstance(value, list) else found[0]

    async def together(self, *steps: Awaitable[Response]) -> list[Response]:
        tasks = [asyncio.ensure_future(step) for step in steps]
        try:
            return await asyncio.gather(*tasks)
        except BaseException:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            raise

    async def side(self, name: str, step: Awaitable[Response]) -> Response:
        """A step without which the rest is still worth having."""
        mark = _in_side_step.set(True)
        try:
            return await step
        except ToolError as error:
            self._sender.note("missing", name, clip(error.message))
            return Response(absent=True, step=name)
        finally:
            _in_side_step.reset(mark)

    async def optional(
        self,
        name: str,
        step: Callable[[], Awaitable[Response]],
        *,
        feeds: Iterable[str] = (),
    ) -> Response:
        """A side step that runs if `include` names it, or a step that it feeds."""
        if not {name, *feeds}.isdisjoint(self._options.get("include", ())):
            return await self.side(name, step())
        return Response(absent=True, step=name)

    async def each(
        self,
        name: str,
        rows: Iterable[Row],
        step: _Step,
        *,
        where: _Test | None = None,
    ) -> Response:
        """Runs a step for each row. In a tool that writes: in order, and all or error."""
        rows = list(rows)
        chosen = [
            index
            for index, row in enumerate(rows)
            if where is None or isinstance(row.data, Pending) or where(row)
        ]
        if self._sender.may_write:
            if not chosen:
                self._sender.note("skipped", name, "There was no row to run it for.")
            done = await self._each_in_order([rows[i] for i in chosen], step)
        else:
            done = await self._each_at_once(name, [rows[i] for i in chosen], step)
        by_index = dict(zip(chosen, done, strict=False))
        parts = tuple(by_index.get(index) for index in range(len(rows)))
        data = [part.data for part in done if not part.absent]
        return Response(data, step=name, items=data, parts=parts)

    def require(
        self, condition: object, message: str, *, lists: Iterable[Response] = ()
    ) -> None:
        """`lists` are those that the condition is about. Only a whole one settles it."""
        verdict = Verdict.of(condition).given(lists)
        if not verdict and self._sender.checks_apply:
            raise ToolError("precondition_failed", verdict.told(message))

    def approve_if(
        self, condition: object, why: str, *, lists: Iterable[Response] = ()
    ) -> None:
        verdict = Verdict.of(condition).given(lists)
        if verdict in (Verdict.YES, Verdict.UNKNOWN):
            self._sender.concerns.append(verdict.told(why))

    async def wait(
        self,
        step: Callable[[], Awaitable[Response]],
        *,
        until: _Test,
        failed: _Test | None = None,
    ) -> Response:
        """Reads until the work has ended, and has the result say how it did."""
        return await wait(self._sender, step, until, failed)

    def reply(self, main: View | None = None, /, **parts: Any) -> Reply:
        return Reply(main, parts)

    async def _list(
        self,
        request: Request,
        rows: int,
        cursor: str | None = None,
        strict: bool = False,
    ) -> Response:
        return await read_list(
            self._sender.read,
            request,
            rows,
            cursor,
            caller=self.caller,
            strict=strict,
            habits=self._sender.transport.habits[request.endpoint.key],
        )

    async def _each_in_order(self, rows: list[Row], step: _Step) -> list[Response]:
        mark = _in_side_step.set(True)
        try:
            return [await step(row) for row in rows]
        finally:
            _in_side_step.reset(mark)

    async def _each_at_once(
        self, name: str, rows: list[Row], step: _Step
    ) -> list[Response]:
        turns, whole = asyncio.Semaphore(_AT_ONCE), self._whole

        async def one(row: Row) -> Response:
            async with turns:
                return await self.side(name, step(row))

        done = await self.together(*map(one, rows[:_MOST_FANNED_OUT]))
        while whole and rows[len(done) :] and whole.fans_out(name, len(done)):
            done += await self.together(*map(one, rows[len(done) :][:_MOST_FANNED_OUT]))
        if len(rows) > len(done):
            some = f"Read for only the first {len(done)} of {len(rows)} rows."
            self._sender.note("incomplete", name, some)
        return done

    def _cleared(self, endpoint: Endpoint) -> list[str]:
        is_anchor = endpoint.key == self._sender.call.anchor
        return self._options["clear_fields"] if is_anchor else []

    def _as_write(self, request: Request) -> Request:
        for paths, text in self._sender.call.unsent_nulls.items():
            self._sender.note("ignored", paths, text)
        for path in self._cleared(request.endpoint):
            if path != EVERYTHING:
                nulled = put(request.body, path, lambda _: None, add=True)
                request = self._sender.injected(replace(request, body=nulled))
        return for_real(with_field_mask(request), self._sender)

    def _request(self, endpoint: Endpoint, values: Values) -> Request:
        refuse_missing(endpoint, values.get("filters") or {}, values.get("needs") or {})
        body = values.get("whole")
        if (fields := values.get("body")) is not None:
            # Some servers refuse a request that lacks its body, even an empty one.
            expected = endpoint.method in ("POST", "PUT", "PATCH")
            meant = endpoint.key == self._sender.call.anchor
            nulls = self._options.get("null fields", ()) if meant else ()
            body = compact({k: NULL if k in nulls else v for k, v in fields.items()})
            body = body or ({} if expected and not endpoint.optional_body else None)
        request = Request(
            endpoint,
            _given(values.get("path")),
            _given(values.get("query")),
            _given(values.get("headers")),
            _given(values.get("cookies")),
            body,
        )
        refuse_empty_lists(request)
        return self._sender.injected(request)


def _given(values: _Values) -> dict[str, Any]:
    return compact(values or {}) or {}
