"""The options that say how to reach the API."""

import argparse
import os
import re
from collections.abc import Callable
from typing import Any

from ..journal import expanded
from ..secrets import MASK

HEADER_NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]*"


def declare(add: Callable[..., object]) -> None:
    """`add` takes what argparse's `add_argument` does."""

    def option(name: str, value: str, kind: Any, about: str, **more: Any) -> None:
        add(name, metavar=value, type=kind, help=about, **more)

    option("--base-url", "URL", str, "Replaces the spec's server.")
    option(
        "--header",
        "'NAME: VALUE'",
        _header,
        "Send it to the API. A name alone reads TOOLC_<N>_HEADER_<NAME>. May be repeated.",
        action="append",
        default=[],
    )
    option("--proxy", "URL", _proxy, "Reach the API through it. Default: HTTPS_PROXY.")
    option("--ca-cert", "FILE", _file, "The authorities to trust, as PEM.")
    option("--client-cert", "FILE", _file, "A certificate for mutual TLS, as PEM.")
    option("--client-key", "FILE", _file, "Its key, if that is in another file.")


def _file(text: str) -> str:
    if not os.path.isfile(path := str(expanded(text))):
        raise argparse.ArgumentTypeError(f"{text} is not a file")
    return path


def _proxy(text: str) -> str:
    if MASK in text:
        raise argparse.ArgumentTypeError(
            f"put the user and password in place of {MASK}"
        )
    if not re.match(r"(https?|socks5h?)://.", text):
        raise argparse.ArgumentTypeError(
            "give a URL, like http://proxy.example.com:3128"
        )
    return text


def _header(text: str) -> tuple[str, str]:
    name, _, value = text.partition(":")
    if not re.fullmatch(HEADER_NAME, name):
        raise argparse.ArgumentTypeError("write it like 'X-Team: payments'")
    return name, value.strip()
