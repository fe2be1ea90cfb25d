"""Runs the MCP server over stdio or streamable HTTP, until it is told to stop."""

import asyncio
import socket
import sys
from argparse import Namespace
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import anyio
import uvicorn
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ..process import die, stopping_by
from ..toolbox import Toolbox
from .access import admit, guard_for
from .callers import CallerCredentials
from .calls import Calls
from .launcher import launcher, print_config
from .monitor import started, wind_up
from .readiness import warn_of_faults
from .refusals import logging_refusals
from .server import build_server

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


async def serve(
    box: Toolbox, options: Namespace, callers: CallerCredentials | None
) -> None:
    calls = Calls()
    server = build_server(
        box,
        all=options.all,
        context=options.context,
        trust_client_approval=options.trust_client_approval,
        callers=callers,
        has_readers=bool(options.oauth_write_scope),
        calls=calls,
        max_tokens=options.max_tokens,
    )
    try:
        if options.http is None:
            # Cancelling would wait for a line on stdin, so the process ends outright.
            with stopping_by(_after(calls, _wind_up_and_die)):
                await _over_stdio(server, box, options, calls)
        else:
            await _over_http(server, box, options, calls, callers)
    except* BrokenPipeError:
        pass  # The client left without its last result, which the ledger has.
    finally:
        await calls.finish()


def _announce(
    server: Server[Any],
    box: Toolbox,
    options: Namespace,
    entry: dict[str, Any],
    note: str = "",
) -> None:
    tools = [tool["name"] for tool in box.tools.definitions(all=options.all)]
    print_config(box.api, tools, entry, note)
    started(box.api, version=server.version, url=entry.get("url"), tools=len(tools))


def _after(calls: Calls, stop: Callable[[int], object]) -> Callable[[int], None]:
    """What a signal does: it lets the running calls finish."""
    loop = asyncio.get_running_loop()

    async def finish(number: int) -> None:
        await calls.finish()
        stop(number)

    def begin(number: int) -> None:
        calls.stopping = True
        asyncio.run_coroutine_threadsafe(finish(number), loop)

    return begin


def _wind_up_and_die(number: int) -> None:
    wind_up()
    die(number)


async def _over_stdio(
    server: Server[Any], box: Toolbox, options: Namespace, calls: Calls
) -> None:
    _announce(server, box, options, launcher(box.api, options))
    relayed, received = anyio.create_memory_object_stream[Any]()
    async with (
        stdio_server() as (incoming, outgoing),
        anyio.create_task_group() as group,
    ):
        group.start_soon(
            server.run, received, outgoing, server.create_initialization_options()
        )
        # A client stops a server by closing stdin, at which the SDK cancels every call.
        async with incoming, relayed:
            # The SDK diverts the descriptor, but Python's buffer would outlast that.
            with redirect_stdout(sys.stderr):
                async for message in incoming:
                    await relayed.send(message)
                await calls.finish()


class _Uvicorn(uvicorn.Server):
    """On a signal, uvicorn would at once end the streams that results are sent on."""

    def __init__(self, app: ASGIApp, calls: Calls) -> None:
        super().__init__(
            uvicorn.Config(
                app, log_config=None, log_level="warning", timeout_graceful_shutdown=5
            )
        )
        self._calls = calls

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        stop = _after(self._calls, partial(self.handle_exit, frame=None))
        with super().capture_signals(), stopping_by(stop):
            yield

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await super().shutdown(sockets)
        wind_up()  # Next, uvicorn raises the signal again.


async def _over_http(
    server: Server[Any],
    box: Toolbox,
    options: Namespace,
    calls: Calls,
    callers: CallerCredentials | None,
) -> None:
    address, names = options.host or _LOOPBACK[0], options.allow_host or []
    if options.oauth_resource:
        names = [str(urlsplit(options.oauth_resource).hostname), *names]
    if address not in _LOOPBACK and not names:
        raise ValueError(
            f"--host {address} is open to other machines. Give each name that clients "
            "will use with --allow-host."
        )
    with _listen(address, options.http) as listener:
        host = _url_host(names[0] if names else address)
        url = options.oauth_resource or f"http://{host}:{listener.getsockname()[1]}/mcp"
        guard = await guard_for(box, options, url)
        app = _http_app(
            server,
            names,
            partial(_health, box, calls),
            partial(admit, guard, callers, calls),
        )
        own = {header: "" for _, header in options.credential_header}
        entry = {"type": "http", "url": url, "headers": guard.headers | own}
        _announce(server, box, options, entry, guard.note)
        await warn_of_faults(box, options)
        await _Uvicorn(logging_refusals(app), calls).serve([listener])


def _listen(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family)
    except OSError as problem:
        raise ValueError(f"{problem}. Choose another --http or --host.") from None
    # asyncio does this only for sockets of its own; without it replies stall for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url_host(name: str) -> str:
    return f"[{name}]" if name.count(":") > 1 else name


def _allowing(names: list[str]) -> TransportSecuritySettings:
    hosts = [
        _url_host(name) + port for name in (*_LOOPBACK, *names) for port in ("", ":*")
    ]
    origins = [f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts]
    return TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)


def _health(box: Toolbox, calls: Calls) -> Response:
    if calls.stopping:
        return JSONResponse({"status": "stopping"}, 503)
    # The tools that were used before a rebuild still work, so the server stays in use.
    return JSONResponse({"status": "restart_needed" if box.tools.outdated() else "ok"})


def _http_app(
    server: Server[Any],
    names: list[str],
    health: Callable[[], Response],
    answer: Callable[[Scope], Awaitable[Response | None]],
) -> ASGIApp:
    """`answer` has the first word on a request, and gives None to let it in."""
    app = server.streamable_http_app(transport_security=_allowing(names))

    async def route(scope: Scope) -> ASGIApp:
        # A load balancer has no token, and asks by address, not by an allowed name.
        if scope["path"] == "/health" and scope.get("method") in ("GET", "HEAD"):
            return health()
        return await answer(scope) or app

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        await (app if scope["type"] == "lifespan" else await route(scope))(
            scope, receive, send
        )

    return guarded
