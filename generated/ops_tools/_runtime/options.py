"""The options of a package's commands."""

import argparse
import json
import math
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from .errors import ToolError
from .http.options import HEADER_NAME
from .http.options import declare as declare_connection
from .journal import open_private
from .login.options import declare as declare_login
from .providers.dialects import TARGETS
from .tools.arguments import read_object
from .version import version

ABOUT = {
    "search": "Find tools by what they do. With no words, list the main ones.",
    "describe": "Print a tool's description and arguments.",
    "call": "Call one tool, and print what a model would read.",
    "schemas": "Print the tools' definitions for a provider.",
    "serve": "Serve the tools over MCP.",
    "login": "Sign in with OAuth. Calls then act as you, if given no other credential.",
    "logout": "Revoke and delete the tokens that `login` stored.",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Without the usage, whose many options would bury the message."""
        self.exit(2, f"error: {message.rstrip('.')}. See --help.\n")


class _Version(argparse.Action):
    """As pip knows it. It takes reading every file, so it waits until it is asked for."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(Path(__file__).parents[1].name, version())
        parser.exit()


def parser(program: str | None) -> argparse.ArgumentParser:
    codes = "The exit code is 1 for a failed call, and 2 for a wrong command line."
    root = _Parser(prog=program, epilog=codes)
    root.add_argument("--version", action=_Version, nargs=0, help="Print the version.")
    commands = root.add_subparsers(required=True, metavar="COMMAND")
    for name, about in ABOUT.items():
        command = commands.add_parser(name, help=about, description=about)
        command.set_defaults(command=name)
        declare(name, command.add_argument)
    return root


def declare(command: str, add: Callable[..., object]) -> None:
    """`add` takes what argparse's `add_argument` does."""

    def flag(name: str, about: str) -> None:
        add(name, action="store_true", help=about)

    def option(name: str, value: str, kind: Any, about: str, **more: Any) -> None:
        add(name, metavar=value, type=kind, help=about, **more)

    def repeated(name: str, value: str, kind: Any, about: str) -> None:
        option(
            name, value, kind, f"{about} May be repeated.", action="append", default=[]
        )

    if command == "login":
        declare_login(add)
    if command in ("login", "logout"):
        declare_connection(add)
        return
    if command == "search":
        add("words", metavar="WORD", nargs="*", help="Such as: cancel an order.")
        return
    if command in ("call", "describe"):
        add("tool", metavar="TOOL", help="The tool's name.")
    if command == "describe":
        return
    if command == "call":
        about = "The tool's arguments, or - to read them from stdin."
        option("--args", "JSON", _arguments, about, default={})
        option("--turn", "ID", str, "A write repeated in one turn is sent once.")
        flag("--yes", "Approve the call. An agent must ask its user first.")
    elif command == "schemas":
        targets = f"One of {', '.join(TARGETS)}."
        option("--target", "NAME", str, targets, required=True, choices=TARGETS)
        flag("--all", "Print every tool, not only the visible ones.")
        flag("--deferred", "Print every tool, for the provider's own tool search.")
    else:
        option("--http", "PORT", _port, "Serve streamable HTTP in place of stdio.")
        option("--host", "ADDRESS", str, "Where to listen. Default: 127.0.0.1.")
        repeated("--allow-host", "NAME", _host_name, "A name that clients may use.")
        repeated(
            "--credential-header",
            "SCHEME=HEADER",
            _credential_header,
            "Take each caller's own API credential from this header of their requests.",
        )
        option(
            "--oauth-issuer",
            "URL",
            _oauth_url,
            "Users sign in at this authorization server, and send its JWT access tokens.",
        )
        option(
            "--oauth-resource",
            "URL",
            _oauth_url,
            "This server's public URL, such as https://tools.example.com/mcp: the audience"
            " that a token must have. Default: its URL on loopback.",
        )
        repeated(
            "--oauth-audience",
            "NAME",
            str,
            "Another audience that means this server, if the issuer does not use its URL.",
        )
        repeated("--oauth-scope", "SCOPE", _scope, "A scope that every token needs.")
        repeated(
            "--oauth-write-scope",
            "SCOPE",
            _scope,
            "A token without this scope only reads.",
        )
        option(
            "--credential-function",
            "MODULE:FUNCTION",
            str,
            "Gives a signed-in user's API credentials, as a dict by scheme. Its argument"
            " has subject, issuer, scopes, claims and token.",
        )
        flag(
            "--shared-credential",
            "Let every signed-in user act with the server's own API credentials.",
        )
        flag(
            "--trust-client-approval",
            "Approve the calls of a client that has no elicitation. Only for clients that"
            " ask their user before each call.",
        )
        flag("--all", "List every tool, not only the visible ones.")
        option(
            "--log-level",
            "LEVEL",
            str.lower,
            "What is logged on stderr, as JSON lines: error; warning, which adds failed"
            " calls and refused requests; info, the default, which adds every call; or"
            " debug, which adds each API request.",
            choices=("error", "warning", "info", "debug"),
        )
    flag("--scripts", "Add a tool that runs a model's Python over the reads.")
    if command == "schemas":
        return
    flag("--read-only", "Refuse every write.")
    option("--record", "FILE", _trace_file, "The trace to append to.")
    option("--context", "JSON", _json_object, "Values for `inject`.")
    option("--timeout", "SECONDS", _positive, "For a whole call. Default: 60.")
    cap = "The cap on a result. Default: 25000."
    if command == "serve":
        cap += " A higher one raises the cap of 38000 bytes in proportion."
    option("--max-tokens", "COUNT", _tokens, cap)
    option("--max-rate", "NUMBER", _positive, "The most API requests a second.")
    declare_connection(add)


def _arguments(text: str) -> dict[str, Any]:
    if text != "-":
        return _json_object(text)
    piped = sys.stdin.buffer.read()
    # Not `{}`: the command before it in the pipe has probably failed.
    if not piped.strip():
        raise argparse.ArgumentTypeError("stdin is empty. Pipe one JSON object to it")
    try:
        return _json_object(piped.decode(json.detect_encoding(piped)))
    except UnicodeDecodeError:
        raise argparse.ArgumentTypeError("stdin is not UTF-8") from None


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


def _oauth_url(text: str) -> str:
    start = r"https://([\w.-]+|\[[\da-f:]+\])|http://(127\.0\.0\.1|localhost|\[::1\])"
    if not re.fullmatch(rf"({start})(:\d{{1,5}})?(/[\w.~:@+/-]*)?", text, re.ASCII):
        raise argparse.ArgumentTypeError(
            "give an https URL with no query. Plain http is only for loopback"
        )
    return text


def _scope(text: str) -> str:
    if not re.fullmatch(r"[!#-\[\]-~]+", text):  # RFC 6749, 3.3
        raise argparse.ArgumentTypeError("give one scope, and repeat the flag for more")
    return text


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError("a port is a number from 0 to 65535")
    return int(text)


def _positive(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("give a number above 0")
    return int(text) if text.isdecimal() else float(text)


def _tokens(text: str) -> int:
    if not text.isdecimal() or int(text) < 500:
        raise argparse.ArgumentTypeError("give a whole number of at least 500")
    return int(text)


def _credential_header(text: str) -> tuple[str, str]:
    scheme, _, header = text.rpartition("=")
    if not (scheme and re.fullmatch(HEADER_NAME, header)):
        raise argparse.ArgumentTypeError("write it like token=X-Api-Token")
    return scheme, header
