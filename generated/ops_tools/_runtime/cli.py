"""The commands of a package: search, describe, call, schemas, serve, login and logout."""

import argparse
import asyncio
import json
import os
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from importlib.util import find_spec
from typing import Any

from .errors import ToolError
from .http.client import client_for
from .options import parser
from .process import printing_to_stderr, stopping_by
from .toolbox import Toolbox
from .tools import browsing
from .values import to_json
from .writes.approvals import NO_APPROVER
from .writes.cancellation import Cancellable

_IN_A_SHELL = "only after their yes run this command again with --yes."
_HOW_TO_APPROVE = (
    "To approve it, run the same command with --yes. An agent must ask its user first."
)


def main(
    toolbox: type[Toolbox], argv: Sequence[str] | None = None, program: str = ""
) -> int:
    """The exit code: 0 done, 1 a failed call, 2 bad input."""
    options = parser(program or f"python -m {toolbox.api.package}").parse_args(argv)
    run = {
        "search": _browse,
        "describe": _browse,
        "call": _call,
        "schemas": _schemas,
        "serve": _serve,
        "login": _login,
        "logout": _login,
    }[options.command]
    try:
        code = asyncio.run(run(toolbox, options))
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python flushes again on leaving.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError) as problem:
        print(f"error: {problem}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return code


@asynccontextmanager
async def _opened(
    toolbox: type[Toolbox], options: argparse.Namespace, **more: Any
) -> AsyncIterator[Toolbox]:
    names = "base_url record read_only scripts timeout max_tokens max_rate"
    given = {name: it for name in names.split() if (it := getattr(options, name))}
    client = client_for(toolbox.api, options)
    async with (
        client or nullcontext(),
        _made(toolbox, client=client, **given, **more) as box,
    ):
        yield box


def _made(toolbox: type[Toolbox], **options: Any) -> Toolbox:
    with printing_to_stderr():  # This imports custom.py.
        return toolbox(**options)


async def _call(toolbox: type[Toolbox], options: argparse.Namespace) -> int:
    approve = (lambda _: True) if options.yes else None
    loop, signals = asyncio.get_running_loop(), list[int]()

    def stop(number: int) -> None:
        signals.append(number)
        loop.call_soon_threadsafe(call.cancel)

    async with _opened(toolbox, options, approve=approve) as box:
        call = Cancellable(
            box.call(
                options.tool,
                options.args,
                turn_id=options.turn,
                context=options.context,
            )
        )
        with stopping_by(stop), printing_to_stderr():
            await asyncio.wait([call.task])
    if signals and call.task.cancelled():
        return 128 + signals[0]
    result = call.task.result()
    if result.is_error and result.data["error"] == "approval_required":
        _print(result.text.replace(NO_APPROVER, _IN_A_SHELL))
        print(_HOW_TO_APPROVE, file=sys.stderr)
    else:
        _print(result.text)
    # Whatever the result, a script that was interrupted must not go on.
    return 128 + signals[0] if signals else int(result.is_error)


async def _browse(toolbox: type[Toolbox], options: argparse.Namespace) -> int:
    tools = _made(toolbox).tools
    try:
        if options.command == "search":
            _print(to_json(browsing.search(tools, " ".join(options.words))))
        else:
            _print(to_json(browsing.describe(tools, options.tool)))
    except ToolError as error:
        _print(to_json(error.as_data()))
        return 1
    return 0


def _print(text: str) -> None:
    # JSON is UTF-8 whatever the locale, which could not print every result.
    sys.stdout.buffer.write(f"{text}\n".encode())
    sys.stdout.flush()


async def _schemas(toolbox: type[Toolbox], options: argparse.Namespace) -> int:
    if options.all and options.deferred:
        raise ValueError("Give --all or --deferred, not both.")
    definitions = _made(toolbox, scripts=options.scripts).definitions(
        options.target, all=options.all, deferred=options.deferred
    )
    print(json.dumps(definitions, indent=2))
    return 0


async def _login(toolbox: type[Toolbox], options: argparse.Namespace) -> int:
    from .login.command import run

    return await run(toolbox.api, options)


async def _serve(toolbox: type[Toolbox], options: argparse.Namespace) -> int:
    if find_spec("mcp") is None:
        raise ValueError("serve needs the MCP SDK. Run: pip install 'mcp>=2.4,<3'")
    from .mcp.access import credentials_for
    from .mcp.monitor import monitored
    from .mcp.transports import serve

    with monitored(toolbox.api, options.log_level or "info"):
        callers = credentials_for(toolbox.api, options)
        async with _opened(toolbox, options, credentials=callers) as box:
            await serve(box, options, callers)
    return 0
