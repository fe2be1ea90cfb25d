"""Runs the MCP server over stdio or streamable HTTP, and says how to connect to it."""

import json
import os
import signal
import socket
import sys
from argparse import Namespace
from hmac import compare_digest
from pathlib import Path
from secrets import token_urlsafe
from typing import Any

import uvicorn
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ..endpoint import Api
from ..http.servers import origin
from ..secrets import MASK, mask, without_password
from ..secrets.names import is_opaque
from ..toolbox import Toolbox
from .server import build_server

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_SHORTEST_TOKEN = 16
_MADE_TOKEN = (
    " Clients must send the token below, which lasts until the server stops. To keep"
    " one, set {}."
)


async def serve(box: Toolbox, options: Namespace) -> None:
    async with box:
        server = build_server(box, all=options.all, context=options.context)
        transport = _over_stdio if options.http is None else _over_http
        await transport(server, box.api, options)


async def _over_stdio(server: Server[Any], api: Api, options: Namespace) -> None:
    if options.host or options.allow_host:
        raise ValueError("--host and --allow-host need --http PORT.")
    _print_config(api, _launcher(api, options))
    # Cancelling would wait for a line on stdin, so Ctrl-C ends the process outright.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def _over_http(server: Server[Any], api: Api, options: Namespace) -> None:
    address, names = options.host or _LOOPBACK[0], options.allow_host or []
    variable = api.variable("MCP_TOKEN")
    chosen = os.environ.get(variable, "").strip()
    # Even on loopback, where any process could else act with the owner's credentials.
    token = chosen or token_urlsafe()
    if address not in _LOOPBACK and not names:
        raise ValueError(
            f"--host {address} is open to other machines. Give each name that clients "
            "will use with --allow-host."
        )
    if len(token) < _SHORTEST_TOKEN:
        raise ValueError(
            f"Set {variable} to a secret of at least {_SHORTEST_TOKEN} characters. "
            "Clients send it as a bearer token."
        )
    app = server.streamable_http_app(transport_security=_allowing(names))
    with _listen(address, options.http) as listener:
        host = _url_host(names[0] if names else address)
        port = listener.getsockname()[1]
        shown = f"${{{variable}}}" if chosen else token
        entry = {
            "type": "http",
            "url": f"http://{host}:{port}/mcp",
            "headers": {"Authorization": f"Bearer {shown}"},
        }
        _print_config(api, entry, "" if chosen else _MADE_TOKEN.format(variable))
        config = uvicorn.Config(
            _requiring(token, app), log_level="warning", timeout_graceful_shutdown=5
        )
        await uvicorn.Server(config).serve([listener])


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


def _requiring(token: str, app: ASGIApp) -> ASGIApp:
    refusal = PlainTextResponse(
        "Send the server's token as a bearer token. Whoever started the server has it.",
        401,
        {"WWW-Authenticate": "Bearer"},
    )

    def admits(scope: Scope) -> bool:
        scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and compare_digest(
            given.encode(), token.encode()
        )

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        passes = scope["type"] == "lifespan" or admits(scope)
        await (app if passes else refusal)(scope, receive, send)

    return guarded


def _launcher(api: Api, options: Namespace) -> dict[str, Any]:
    """How a client starts this same server, from whatever folder it runs in."""
    package = Path(__file__).resolve().parents[2]
    arguments = ["-m", package.name, "serve"]
    if str(api.package).rpartition(".")[2] != package.name:
        # A renamed copy, such as `v1.2`, which only toolc could import.
        arguments = ["-m", "toolc", "serve", str(package)]
    for flag, value in {
        "--all": options.all,
        "--read-only": options.read_only,
        "--scripts": options.scripts,
        "--record": options.record and os.path.abspath(options.record),
        "--context": options.context and json.dumps(_shown(options.context)),
    }.items():
        if value:
            arguments += [flag] if value is True else [flag, value]
    environment = {"PYTHONPATH": str(package.parent)}
    variable = api.variable("BASE_URL")
    base_url = options.base_url or os.environ.get(variable, "")
    if base_url or not origin(api.server) or "{" in api.server:
        # A base URL's query is there to carry a key, whatever it is called.
        address, mark, _ = base_url.partition("?")
        environment[variable] = mask(address) + (mark and f"?{MASK}")
    # A client passes on no environment, and with another ledger a repeat is sent again.
    for variable in map(api.variable, ("LEDGER", "AUDIT_LOG")):
        if place := os.environ.get(variable):
            path = os.path.abspath(os.path.expanduser(place))
            environment[variable] = (
                mask(without_password(place)) if "://" in place else path
            )
    environment |= {api.variable(scheme.name): "" for scheme in api.schemes}
    return {"command": sys.executable, "args": arguments, "env": environment}


def _shown(context: dict[str, Any]) -> Any:
    """Clients log what a server prints. A tenant's plain name stays, to be copied."""
    return mask({k: MASK if is_opaque(str(v)) else v for k, v in context.items()})


def _print_config(api: Api, entry: dict[str, Any], note: str = "") -> None:
    config = json.dumps({"mcpServers": {api.name: entry}}, indent=2)
    heading = f"Serving {api.name}.{note} For an MCP client's config:"
    print(f"{heading}\n{config}", file=sys.stderr)
