"""Who a request comes from, and the API credentials that are theirs alone."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from starlette.datastructures import Headers

from ..endpoint import Api
from ..errors import ToolError
from ..http.auth import Secret
from ..secrets.scope import running
from ..values import to_json
from ..writes.identity import keyed

CALLER = "toolc.caller"
"""Where the ASGI scope of a request holds its caller."""


@dataclass(frozen=True)
class User:
    """What a verified access token says. The operator's function is given one."""

    subject: str
    issuer: str
    scopes: frozenset[str]
    claims: Mapping[str, Any] = field(repr=False, compare=False)
    token: str = field(repr=False)
    """For a token exchange. It is never a credential for the API."""


@dataclass
class Caller:
    """That of one request."""

    name: str | None = None
    """The token's subject, or a digest of the credentials: the same on every replica."""
    credentials: Mapping[str, str] = field(default_factory=dict, repr=False)
    """From their headers."""
    user: User | None = None
    context: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """The issuer, and the claims that `inject` reads."""
    read_only: bool = False
    advice: Mapping[str, str] = field(default_factory=dict)
    """By an error's code, what their token has to do with it."""
    granted: asyncio.Future[Mapping[str, Secret]] | None = field(
        default=None, repr=False
    )
    """By the operator's function, once for all the requests of a call."""

    @property
    def terms(self) -> object:
        """What must not change between a question and its answer."""
        return self.credentials, self.context, self.read_only

    def renew(self, later: "Caller") -> None:
        """While a question was open, the token and what it was exchanged for grew old."""
        self.user, self.granted = later.user, None


NOBODY = Caller()
calling: ContextVar[Caller] = ContextVar("calling", default=NOBODY)


class CallerCredentials:
    """A toolbox's `credentials`. As a function, it keeps the environment's out of use."""

    def __init__(
        self,
        api: Api,
        pairs: Sequence[tuple[str, str]],
        function: Callable[[User], Awaitable[Mapping[str, Secret]]] | None = None,
    ) -> None:
        self._api, self._headers, self._function = api, dict(pairs), function
        known = [scheme.name for scheme in api.schemes]
        for scheme, header in pairs:
            if scheme not in known:
                raise ValueError(
                    f"--credential-header: no scheme is named {scheme!r}. The API has:"
                    f" {', '.join(known) or 'none'}."
                )
            if header != self._headers[scheme]:
                raise ValueError(f"--credential-header names {scheme} twice. Keep one.")
            if header.lower() == "authorization":
                raise ValueError(
                    "--credential-header: Authorization holds this server's own token,"
                    " which must not reach the API. Name another, such as X-Api-Token."
                )

    async def __call__(self, name: str | None) -> Mapping[str, Secret]:
        caller = calling.get()
        if caller.name != name:
            return {}
        given: dict[str, Secret] = {**caller.credentials}
        if caller.user is None:
            return given
        if secrets := running.get():
            secrets.add(caller.user.token)
        if self._function:
            if caller.granted is None:
                caller.granted = asyncio.ensure_future(self._function(caller.user))
            given |= await asyncio.shield(caller.granted)
        if caller.user.token in to_json(given):
            raise ToolError(
                "no_credential",
                "The user's token for this server was given as the API's credential, and"
                " must not be passed on. Nothing was sent. The API needs one of its own.",
            )
        return given

    def where(self, scheme: str) -> str:
        if header := self._headers.get(scheme):
            return f"the header {header} of their MCP client"
        if self._function:
            return f"their `{scheme}` credential with whoever runs this server"
        return f"a header for {scheme} (the server needs a --credential-header for it)"

    def caller(self, headers: Headers, signed_in: Caller | None) -> Caller:
        given = self._given(headers)
        if signed_in:
            return replace(signed_in, credentials=given)
        if not given:
            return NOBODY
        return Caller(keyed(to_json(sorted(given.items())), self._api.name), given)

    def _given(self, headers: Headers) -> dict[str, str]:
        """Empty if there is any doubt about which credential is meant."""
        given = {}
        for scheme, header in self._headers.items():
            values = headers.getlist(header)
            # A proxy that adds its user's header may leave the one that the client sent.
            if len(values) > 1:
                return {}
            if values and (value := values[0].strip()):
                given[scheme] = _as_written(value)
        return given

    def missing(self, caller: Caller) -> ToolError | None:
        if caller.credentials or self._function:
            return None
        names = " or ".join(dict.fromkeys(self._headers.values()))
        return ToolError(
            "not_configured",
            "This server acts with each user's own credential, so nothing was sent. Ask"
            f" the user to have their MCP client send theirs, once, in the header {names}.",
        )


def _as_written(header: str) -> str:
    """It was read as Latin-1, which JavaScript sends. Most other clients send UTF-8."""
    try:
        return header.encode("latin-1").decode()
    except UnicodeDecodeError:
        return header
