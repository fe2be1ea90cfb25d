"""The options that only `login` has."""

import argparse
import re
from collections.abc import Callable
from urllib.parse import urlsplit

_OWN_PARAMETERS = re.compile(
    r"client_(id|secret)|code_challenge.*|redirect_uri|response_(type|mode)|scope|state"
)


def declare(add: Callable[..., object]) -> None:
    def flag(name: str, about: str) -> None:
        add(name, action="store_true", help=about)

    about = "Your OAuth client. If it has a secret, set TOOLC_<N>_CLIENT_SECRET."
    add("--client-id", metavar="ID", help=f"{about} Default: clientId in toolc.yaml.")
    flag("--device", "Sign in with a code, in a browser on any device.")
    flag("--read-only", "Ask only for the scopes that the reads need.")
    about = "Ask for this, and not for what the tools need. May be repeated."
    add("--scope", metavar="NAME", action="append", default=[], help=about)
    add("--scheme", metavar="NAME", help="The security scheme, if there are several.")
    about = "Take the next three from this server's metadata, and not from the spec."
    add("--issuer", metavar="URL", help=about)
    add("--authorization-url", metavar="URL", help="The page at which you sign in.")
    add("--device-url", metavar="URL", help="Where a device asks for its code.")
    add("--token-url", metavar="URL", help="Where a code is exchanged for tokens.")
    about = "As your client has it. Default: http://127.0.0.1/callback, on a free port."
    add("--redirect-uri", metavar="URL", type=_redirect_uri, help=about)
    about = (
        "Add it to the request for access, as some need `audience`. May be repeated."
    )
    more = {"type": _parameter, "action": "append", "default": [], "help": about}
    add("--param", metavar="NAME=VALUE", **more)
    flag("--no-browser", "Only print the URL.")
    flag("--no-keyring", "Keep the tokens in a file, even where there is a keyring.")


def _redirect_uri(text: str) -> str:
    is_loopback = re.fullmatch(
        r"http://(127\.0\.0\.1|localhost)(:\d+)?(/[^#\s]*)?", text
    )
    if not is_loopback or int(urlsplit(text).netloc.partition(":")[2] or 0) > 65535:
        raise argparse.ArgumentTypeError("write it like http://localhost:8765/callback")
    return text


def _parameter(text: str) -> str:
    name, equals, _ = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(
            "write it like audience=https://api.example.com"
        )
    if _OWN_PARAMETERS.fullmatch(name):
        raise argparse.ArgumentTypeError(f"the command sets {name} itself")
    return text
