"""The commands of `python -m <package>`: call, schemas and serve."""

import argparse
import asyncio
import json
import os
import re
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from .errors import ToolError
from .journal import open_private
from .providers.dialects import TARGETS
from .toolbox import Toolbox
from .tools.arguments import read_object


def main(toolbox: type[Toolbox], argv: Sequence[str] | None = None) -> int:
    """The exit code: 0 done, 1 a failed call, 2 bad input."""
    options = parser(toolbox.api.package).parse_args(argv)
    try:
        code: int = options.run(toolbox, options)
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


def _call(toolbox: type[Toolbox], options: argparse.Namespace) -> int:
    with toolbox(
        base_url=options.base_url,
        record=options.record,
        scripts=options.scripts,
        approve=(lambda _: True) if options.yes else None,
    ) as box:
        result = box.call_sync(
            options.tool, options.args, turn_id=options.turn, context=options.context
        )
    # JSON is UTF-8 whatever the locale, which could not print every result.
    sys.stdout.buffer.write(f"{result.text}\n".encode())
    return int(result.is_error)


def _schemas(toolbox: type[Toolbox], options: argparse.Namespace) -> int:
    definitions = toolbox(scripts=options.scripts).definitions(
        options.target, all=options.all, deferred=options.deferred
    )
    print(json.dumps(definitions, indent=2))
    return 0


def _serve(toolbox: type[Toolbox], options: argparse.Namespace) -> int:
    if find_spec("mcp") is None:
        raise ValueError("serve needs the MCP SDK. Run: pip install 'mcp>=2.4,<3'")
    from .mcp.transports import serve

    box = toolbox(
        base_url=options.base_url,
        record=options.record,
        read_only=options.read_only,
        scripts=options.scripts,
    )
    asyncio.run(serve(box, options))
    return 0


def _json_object(text: str) -> dict[str, Any]:
    try:
        return read_object(text)
    except ToolError as error:
        # Only the parser's own words: the text may hold a secret.
        cause = error.__cause__
        fault = f" ({cause})" if isinstance(cause, json.JSONDecodeError) else ""
        message = f"""give one JSON object, such as '{{"name": "value"}}'{fault}"""
        raise argparse.ArgumentTypeError(message) from None


def _trace_file(text: str) -> str:
    try:
        os.close(open_private(Path(text)))
    except OSError as problem:
        message = f"cannot write to {text} ({problem.strerror}). Name another file"
        raise argparse.ArgumentTypeError(message) from None
    return text


def _host_name(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+|[\da-fA-F]*(:[\da-fA-F.]*){2,}", text):
        raise argparse.ArgumentTypeError(
            "give one name or address, such as tools.example.com, with no scheme or port"
        )
    return text


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError("a port is a number from 0 to 65535")
    return int(text)


def parser(program: str | None) -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog=program)
    commands = root.add_subparsers(required=True, metavar="COMMAND")
    call = commands.add_parser("call", help="print what a model would read")
    schemas = commands.add_parser("schemas", help="print the tools' definitions")
    serve = commands.add_parser("serve", help="serve the tools over MCP")

    call.set_defaults(run=_call)
    add = call.add_argument
    add("tool", metavar="TOOL")
    add("--args", type=_json_object, default={}, metavar="JSON", help="its arguments")
    add("--turn", metavar="ID", help="a write repeated in one turn is sent once")
    add("--yes", action="store_true", help="approve the call, if it needs approval")

    schemas.set_defaults(run=_schemas)
    schemas.add_argument("--target", required=True, choices=TARGETS)
    add = schemas.add_mutually_exclusive_group().add_argument
    add("--all", action="store_true", help="every tool, not only the visible ones")
    add("--deferred", action="store_true", help="for the provider's own tool search")

    serve.set_defaults(run=_serve)
    add = serve.add_argument
    add("--http", type=_port, metavar="PORT", help="streamable HTTP in place of stdio")
    add("--host", metavar="ADDRESS", help="where to listen (default: 127.0.0.1)")
    add(
        "--allow-host",
        action="append",
        type=_host_name,
        metavar="NAME",
        help="a name that clients may use",
    )
    add("--all", action="store_true", help="list every tool, not only the visible ones")
    add("--read-only", action="store_true", help="refuse every write")

    for add in (call.add_argument, serve.add_argument):
        add("--base-url", metavar="URL", help="replaces the spec's server")
        add("--record", type=_trace_file, metavar="FILE", help="a trace to append to")
        add("--context", type=_json_object, metavar="JSON", help="values for `inject`")
    for command in (call, schemas, serve):
        about = "add a tool that runs a model's Python over the reads"
        command.add_argument("--scripts", action="store_true", help=about)
    return root
