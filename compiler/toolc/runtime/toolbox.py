"""The way in: a package's tools, their definitions, and calls to them."""

import asyncio
import logging
import os
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from . import journal
from .background import BackgroundLoop
from .calls import Approver, Image, Invocation, Policy, Result
from .context import Context
from .endpoint import Api
from .errors import ToolError
from .frameworks import Frameworks
from .http.auth import Credentials
from .http.large import holds_much_text
from .http.transport import Transport
from .lists.listings import Directory, Listings
from .monitoring.watch import watched_call
from .providers import dialects, messages
from .results.layout import capped, size
from .results.reader import Form
from .results.render import images, render
from .secrets import Secrets, mask
from .secrets.logs import guard_logs
from .sql.retries import Retries
from .steps.conditions import noting_assumptions
from .steps.sender import Sender
from .tools.arguments import read_object
from .tools.builtins import lesson, named_tool, past_hint
from .tools.catalog import only_reads
from .tools.nulls import unsent_nulls
from .tools.registry import Registry
from .tools.tool import Tool, internal_error
from .uses import Use
from .values import to_json
from .writes.approvals import ApproverFailed
from .writes.batches import Batch
from .writes.gate import Gate, Run, Write
from .writes.ledger import Ledger
from .writes.pauses import Pausing

if TYPE_CHECKING:
    import httpx2

_logger = logging.getLogger("toolc.tools")
_logger.addHandler(logging.NullHandler())
_FORM_OPTIONS = ("response_format", "fields", "search", "context_lines")


class Toolbox(Frameworks):
    api: ClassVar[Api]

    def __init__(
        self,
        *,
        base_url: str | None = None,
        credentials: Credentials | None = None,
        approve: Approver | None = None,
        policy: Policy | None = None,
        read_only: bool = False,
        scripts: bool = False,
        client: "httpx2.AsyncClient | None" = None,
        ledger: str | Path | None = None,
        record: str | Path | None = None,
        timeout: float = 60,
        max_tokens: int = 25_000,
        max_rate: float | None = None,
    ) -> None:
        """`timeout` is the seconds that a whole call may take, approval aside."""
        api = self.api
        guard_logs()
        self._approve, self._timeout, self._max_tokens = approve, timeout, max_tokens
        self._tools = Registry(api, read_only, scripts)
        self._directory, self._retries = Directory(), Retries()
        self.loop = BackgroundLoop()
        self._recording = recording = Path(record) if record else None
        if recording:
            os.close(journal.open_private(recording))
        self._transport = Transport(
            api, base_url, credentials, client, recording, max_rate
        )
        place = str(ledger or journal.place(api, "ledger", "ledger.sqlite"))
        self._ledger = Ledger(place, api.variable("ledger"))
        beside = None if "://" in place else journal.expanded(place).parent
        audit_log = Path(journal.place(api, "audit_log", "audit.jsonl", beside))
        self._gate = Gate(api.name, self._transport, self._ledger, audit_log, policy)

    def definitions(
        self, target: str, *, all: bool = False, deferred: bool = False
    ) -> list[dict[str, Any]]:
        """The visible tools, or all, or all for the provider's own tool search."""
        strict = self.api.anthropic_strict
        if deferred:
            visible, others = self._tools.split()
            return dialects.project_deferred(visible, others, target, strict=strict)
        return dialects.project(self._tools.definitions(all=all), target, strict=strict)

    @property
    def tools(self) -> Registry:
        """For the runtime's own servers."""
        return self._tools

    @property
    def gate(self) -> Gate:
        """For the runtime's own servers."""
        return self._gate

    def for_readers(self) -> Self:
        """The same toolbox, read-only. It is closed with this one."""
        view = copy(self)
        view._tools = Registry(self.api, True, self._tools.script_tool is not None)
        return view

    def has(self, name: str) -> bool:
        return self._tools.has(name)

    def past_hint(self, name: str, arguments: Mapping[str, Any]) -> ToolError | None:
        """The refusal of a call that would send an unsure read under a read-only hint."""
        return past_hint(self._tools, name, arguments)

    async def call(
        self,
        name: str,
        arguments: Mapping[str, Any] | str | None = None,
        *,
        turn_id: str | None = None,
        caller: str | None = None,
        context: Mapping[str, Any] | None = None,
        approve: Approver | None = None,
        client_id: str | None = None,
        pausing: Pausing | None = None,
    ) -> Result:
        """Every failure comes back as a result, but for an approver's own exception."""
        approve = approve or self._approve
        call = Invocation(name, self._timeout, caller, turn_id, context or {}, approve)
        call.read_only, call.client_id = self._tools.read_only, client_id
        call.secrets, call.pausing = Secrets(self.api), pausing
        call.secrets.notice(call.context)
        known = name if self.has(name) else None
        with call.secrets.in_use(), watched_call(known, caller) as watch:
            result = await self._answer(arguments, call, use := Use())
            watch.ended(result, use.tool)
            if self._recording:
                use.record(self._recording, call, result)
        return result

    async def _answer(self, arguments: Any, call: Invocation, use: Use) -> Result:
        called = None
        try:
            use.tool = called = self._tools.get(call.tool)
            return await self._dispatch(use.tool, arguments, call, use)
        except ApproverFailed as failed:
            raise failed.problem from None
        except ToolError as error:
            inner = None if use.tool is called else use.tool
            return self._failed(error, call, **lesson(self._tools, inner, error))
        except (Exception, SystemExit) as problem:  # A tool must not end its host.
            _logger.exception("%s failed", call.tool)
            return self._failed(internal_error(call.tool, problem), call)
        finally:
            # Even a write that fails may have changed rows.
            tool = use.tool
            if tool and not (only_reads(tool.definition) or tool.sql in use.arguments):
                self._retries.forget()

    async def respond(
        self, target: str, calls: Iterable[Any] | None, **as_call: Any
    ) -> list[dict[str, Any]]:
        """Runs a provider's tool calls, in order, and gives the messages that answer."""
        read = messages.read_calls(target, calls)
        results = [await self.call(it.name, it.arguments, **as_call) for it in read]
        return messages.write_results(target, read, results)

    def call_sync(
        self,
        name: str,
        arguments: Mapping[str, Any] | str | None = None,
        **as_call: Any,
    ) -> Result:
        return self.loop.run(self.call(name, arguments, **as_call))

    def respond_sync(
        self, target: str, calls: Iterable[Any] | None, **as_call: Any
    ) -> list[dict[str, Any]]:
        return self.loop.run(self.respond(target, calls, **as_call))

    async def aclose(self) -> None:
        """Closes what the toolbox opened. A client that was passed in stays open."""
        await self._transport.aclose()
        await asyncio.to_thread(self.close)

    def close(self) -> None:
        self.loop.close(self._transport.aclose)
        self._ledger.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def _dispatch(
        self, tool: Tool, given: Any, call: Invocation, use: Use
    ) -> Result:
        given = read_object(given)
        use.arguments = arguments = tool.checked(given, call.secrets)
        call.unsent_nulls = unsent_nulls(tool, given, arguments)
        call.is_large = holds_much_text(arguments)
        if tool.code is not None:
            try:
                return await self._execute(tool, arguments, call)
            except ToolError as error:
                error.details["listed_by"] = tool.listed_by(error, arguments)
                raise
        if tool.name == self._tools.script_tool:
            return _result(await self._script(arguments["code"], call))
        if "query" in arguments:
            return _result(self._tools.search(arguments["query"]))
        use.tool = inner = named_tool(self._tools, tool, arguments)
        if not isinstance(given := arguments.get("arguments", {}), list):
            return await self._dispatch(inner, given, call, use)
        call.tool = inner.name
        try:
            data = await Batch(self._gate, inner, call, self._runner).result(given)
        finally:
            self._directory.forget()
        return _result(capped(data, self._max_tokens))

    async def _execute(
        self, tool: Tool, arguments: dict[str, Any], call: Invocation
    ) -> Result:
        if arguments.get(tool.sql, "").strip():
            return _result(await self._query(tool, arguments, call))
        pictures: list[Image] = []
        run = self._runner(tool, arguments, call, pictures.extend)
        if tool.effect == "read":
            return _result(await run(Sender(self._transport, call)), pictures)
        data = await Write(self._gate, tool, arguments, call, run).result()
        self._directory.forget()
        room = self._max_tokens // 3
        return _result(capped(data, room) if "would_do" in data else data, pictures)

    def _runner(
        self,
        tool: Tool,
        arguments: dict[str, Any],
        call: Invocation,
        show: Callable[[Iterable[Image]], None] = lambda _: None,
    ) -> Run:
        call.tool, call.anchor = tool.name, tool.entry.get("operation")
        call.anchor_role = None if tool.entry.get("origin") == "operation" else "anchor"
        options = {k: v for k, v in arguments.items() if k not in tool.parameters}
        own = {k: v for k, v in arguments.items() if k in tool.parameters}
        options["clear_fields"] = tool.cleared(options.get("clear_fields", ()), own)
        options["null fields"] = tool.nulls(own)

        async def run(sender: Sender) -> dict[str, Any]:
            listings = Listings(self._directory, sender)
            with noting_assumptions(sender.note):
                reply = await tool.run(Context(sender, listings, options), own)
            if sender.rehearsing:
                return {}
            show(images(reply))
            form = Form(
                max_tokens=self._max_tokens,
                secrets=call.secrets,
                offers=tool.arguments.keys() - tool.parameters,
                sql=(tool.sql, tool.rows.get("part", "")) if tool.sql else None,
                **{key: options[key] for key in _FORM_OPTIONS if key in options},
            )
            return await render(reply, form, listings.names, sender.notes)

        return run

    async def _query(
        self, tool: Tool, arguments: dict[str, Any], call: Invocation
    ) -> dict[str, Any]:
        self._tools.require_own_build()
        from .sql.answer import answer

        return await answer(
            tool,
            arguments,
            call,
            transport=self._transport,
            directory=self._directory,
            retries=self._retries,
            max_tokens=self._max_tokens,
        )

    async def _script(self, code: str, call: Invocation) -> dict[str, Any]:
        self._tools.require_own_build()
        from .scripts.answer import answer
        from .scripts.host import Host

        host = Host(
            self.api,
            self._tools,
            self._transport,
            self._directory,
            self._recording,
            call,
        )
        return await answer(code, host, self._max_tokens)

    def _failed(self, error: ToolError, call: Invocation, **ours: Any) -> Result:
        """`ours` is not masked, since it names arguments and holds no values."""
        data = mask(error.as_data(), call.secrets)
        data["message"] = mask(error.message, call.secrets, echoes=True)
        if size(data) > self._max_tokens // 3:
            # Cut short, it would no longer be what the caller meant.
            data.pop("corrected_call", None)
        data = capped(data | ours, self._max_tokens // 3)
        return Result(to_json(data), data, is_error=True)


def _result(data: dict[str, Any], pictures: Iterable[Image] = ()) -> Result:
    return Result(to_json(data), data, images=tuple(pictures))
