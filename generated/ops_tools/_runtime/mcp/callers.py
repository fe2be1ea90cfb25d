"""Callers who each bring their own API credential, in a header of every request."""

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field

from starlette.datastructures import Headers

from ..endpoint import Api
from ..errors import ToolError
from ..values import to_json
from ..writes.identity import keyed


@dataclass(frozen=True)
class Caller:
    name: str | None = None
    """A digest of the credentials, which is the same on every replica."""
    credentials: Mapping[str, str] = field(default_factory=dict, repr=False)


NOBODY = Caller()
calling: ContextVar[Caller] = ContextVar("calling", default=NOBODY)


class HeaderCredentials:
    """A toolbox's `credentials`. As a function, it keeps the environment's out of use."""

    def __init__(self, api: Api, pairs: Sequence[tuple[str, str]]) -> None:
        self._api, self._headers = api, dict(pairs)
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

    def __call__(self, name: str | None) -> Mapping[str, str]:
        caller = calling.get()
        return caller.credentials if caller.name == name else {}

    def where(self, scheme: str) -> str:
        if header := self._headers.get(scheme):
            return f"the header {header} of their MCP client"
        return f"a header for {scheme} (the server needs a --credential-header for it)"

    def caller(self, headers: Headers) -> Caller:
        """NOBODY unless there is a credential, and no doubt about which is meant."""
        given = {}
        for scheme, header in self._headers.items():
            values = headers.getlist(header)
            # A proxy that adds its user's header may leave the one that the client sent.
            if len(values) > 1:
                return NOBODY
            if values and (value := values[0].strip()):
                given[scheme] = value.encode("latin-1").decode(errors="replace")
        if not given:
            return NOBODY
        return Caller(keyed(to_json(sorted(given.items())), self._api.name), given)

    def missing(self) -> ToolError:
        names = " or ".join(dict.fromkeys(self._headers.values()))
        return ToolError(
            "not_configured",
            "This server acts with each user's own credential, so nothing was sent. Ask"
            f" the user to have their MCP client send theirs, once, in the header {names}.",
        )
