"""Who may use a server over HTTP, and whose credentials they act with, by its options."""

import logging
import os
import sys
from argparse import Namespace
from hmac import compare_digest
from secrets import token_hex, token_urlsafe
from typing import Protocol
from urllib.parse import parse_qs

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import Scope

from ..endpoint import Api
from ..http.servers import is_confidential
from ..journal import open_private, state_folder
from ..monitoring.watch import log
from ..toolbox import Toolbox
from .callers import CALLER, NOBODY, CallerCredentials
from .calls import Calls
from .monitor import at_stop
from .oauth.function import CredentialFunction
from .oauth.issuer import Unavailable
from .oauth.resource import ResourceServer
from .refusals import Refusal

_SHORTEST_TOKEN = 16
_MADE_TOKEN = (
    " Clients must send the token below, which lasts until the server stops. To keep"
    " one, set {}."
)
_NEEDED_BY = {
    "--oauth-issuer URL": (
        "--oauth-resource",
        "--oauth-audience",
        "--oauth-scope",
        "--oauth-write-scope",
        "--credential-function",
        "--shared-credential",
    ),
    "--http PORT": ("--host", "--allow-host", "--credential-header", "--oauth-issuer"),
}


class Guard(Protocol):
    headers: dict[str, str]
    """For a client's config."""
    note: str

    async def admit(self, scope: Scope) -> Response | None: ...


class SharedToken:
    """Even on loopback, where any process could else act with the owner's credentials."""

    def __init__(self, api: Api) -> None:
        variable = api.variable("MCP_TOKEN")
        chosen = os.environ.get(variable, "").strip()
        self._token = chosen or token_urlsafe()
        if len(self._token) < _SHORTEST_TOKEN:
            raise ValueError(
                f"Set {variable} to a secret of at least {_SHORTEST_TOKEN} characters. "
                "Clients send it as a bearer token."
            )
        is_shown = not chosen and sys.stderr.isatty()
        if not (chosen or is_shown):
            _leave_in_file(api, self._token, variable)
        shown = self._token if is_shown else f"${{{variable}}}"
        self.headers = {"Authorization": f"Bearer {shown}"}
        self.note = _MADE_TOKEN.format(variable) if is_shown else ""

    async def admit(self, scope: Scope) -> Response | None:
        scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and compare_digest(
            given.encode(), self._token.encode()
        ):
            return None
        return Refusal(
            401,
            "unauthorized",
            "Send the server's token as a bearer token. Whoever started the server has it.",
            {"WWW-Authenticate": "Bearer"},
        )


def _leave_in_file(api: Api, token: str, variable: str) -> None:
    """What is no terminal may be a log collector, which many people can read."""
    file = state_folder(api) / f"mcp-token-{token_hex(4)}"
    try:
        with open(open_private(file), "w") as opened:
            opened.write(token)
    except OSError as problem:
        raise ValueError(
            f"A token cannot be left in {file.parent} ({problem.strerror}). Set"
            f" {variable} to a secret of your own."
        ) from None
    at_stop(lambda: file.unlink(missing_ok=True))
    advice = (
        "Clients must send the token in this file as a bearer token. It lasts until the"
        f" server stops. To keep one, set {variable}."
    )
    log(logging.WARNING, "token", file=str(file), message=advice)


async def guard_for(box: Toolbox, options: Namespace, url: str) -> Guard:
    if not options.oauth_issuer:
        return SharedToken(box.api)
    if not is_confidential(url):
        raise ValueError(
            "Give the URL that clients will use with --oauth-resource, such as"
            " https://tools.example.com/mcp."
        )
    guard = ResourceServer(options, url, box.tools.injected(options.context))
    try:
        await guard.issuer.keys()
    except Unavailable as problem:
        raise ValueError(f"{problem} Check --oauth-issuer.") from None
    return guard


async def admit(
    guard: Guard, callers: CallerCredentials | None, calls: Calls, scope: Scope
) -> Response | None:
    """The answer to a request that goes no further. Another gets its caller."""
    if answer := await guard.admit(scope):
        return answer
    headers, caller = Headers(scope=scope), scope.get(CALLER)
    scope[CALLER] = callers.caller(headers, caller) if callers else caller or NOBODY
    if calls.awaits_another(headers.get("mcp-session-id"), scope[CALLER].name):
        reason = "This session waits for another user's answer. Open one of your own."
        return Refusal(409, "conflict", reason)
    return None


def credentials_for(api: Api, options: Namespace) -> CallerCredentials | None:
    """None where everyone acts with the server's own."""
    headers, named = options.credential_header, options.credential_function
    _refuse_stray_flags(options)
    if not (headers or named):
        if options.oauth_issuer and api.schemes and not options.shared_credential:
            raise ValueError(
                "A user's token is never passed on to the API. Say where the API's"
                " credential comes from: --credential-function, --credential-header, or"
                " --shared-credential for the server's own."
            )
        return None
    flag = "--credential-header" if headers else "--credential-function"
    if options.shared_credential:
        raise ValueError(f"Give {flag} or --shared-credential, not both.")
    function = CredentialFunction(named, api, options.timeout or 60) if named else None
    credentials = CallerCredentials(api, headers, function)
    _refuse_shared_credentials(api, options, flag)
    return credentials


def _refuse_stray_flags(options: Namespace) -> None:
    given = {
        f"--{name.replace('_', '-')}"
        for name, it in vars(options).items()
        if it is not False and it not in (None, [])
    }
    for needed, flags in _NEEDED_BY.items():
        if needed.split()[0] not in given and (stray := given.intersection(flags)):
            raise ValueError(f"{min(stray)} needs {needed}.")


def _refuse_shared_credentials(api: Api, options: Namespace, flag: str) -> None:
    """They would go with every caller's requests."""
    base_url = options.base_url or os.environ.get(api.variable("base_url"), "")
    query = parse_qs(base_url.partition("?")[2])
    headers = {name.lower() for name, _ in options.header}
    for scheme in api.schemes:
        header = "cookie" if scheme.location == "cookie" else scheme.parameter.lower()
        in_query = scheme.location == "query"
        if scheme.parameter in query if in_query else header in headers:
            place = "the base URL" if in_query else "--header"
            raise ValueError(
                f"With {flag} the server uses no credential of its own. Take"
                f" {scheme.parameter} out of {place}."
            )
