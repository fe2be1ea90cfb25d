"""Finds a caller's credentials, and says where in a request each goes."""

import asyncio
import os
import time
from base64 import b64encode
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any
from urllib.parse import quote_plus

from ..calls import Invocation, settled
from ..endpoint import Api, Endpoint, Scheme
from ..errors import ToolError
from ..response import Response
from ..values import digest
from .wire import Request

Secret = str | tuple[str, str]
"""A key or token; or a user and password, or client id and secret, as a pair or `a:b`."""
Secrets = Mapping[str, Secret | Callable[[], Secret | Awaitable[Secret]]]
Credentials = Secrets | Callable[[str | None], Secrets | Awaitable[Secrets]]
"""By scheme name, or a function that gives them for a caller."""

_Send = Callable[[Request, Invocation], Awaitable[Response]]
_MOST_TOKENS = 1_000


class Auth:
    def __init__(self, api: Api, credentials: Credentials | None, send: _Send) -> None:
        self._api = api
        self._schemes = {scheme.name: scheme for scheme in api.schemes}
        self._credentials = credentials or {}
        self._send = send
        self._variable = cache(api.variable)
        self._tokens: dict[str, tuple[str, float]] = {}
        self._renewals: dict[str, asyncio.Task[str]] = {}
        for name in credentials if isinstance(credentials, Mapping) else ():
            if name not in self._schemes:
                known = ", ".join(self._schemes) or "none"
                raise ValueError(f"No scheme is named {name!r}. The API has: {known}.")

    async def slots(self, endpoint: Endpoint, call: Invocation) -> dict[str, str]:
        """Of the first alternative that is wholly configured. Empty if none is begun."""
        options = self._options(endpoint)
        wanted = {name for option in options for name in option}
        found = await self._find(wanted | set(endpoint.credential_slots.values()), call)
        chosen = next((o for o in options if found.keys() >= set(o)), ())
        if not chosen and wanted & found.keys():
            begun = next(option for option in options if found.keys() & set(option))
            missing = [self._api.variable(n) for n in begun if n not in found]
            raise ToolError(
                "not_configured",
                "A credential is missing, so nothing was sent. Ask the user to set"
                f" {' and '.join(missing)}.",
            )
        slots = {
            s: found[n] for s, n in endpoint.credential_slots.items() if n in found
        }
        for scheme in (self._schemes[name] for name in chosen):
            value = await self._present(scheme, found[scheme.name], call)
            call.secrets.update((value, value.rpartition(" ")[2], quote_plus(value)))
            slots[f"{scheme.location}.{scheme.parameter}"] = value
        return slots

    def variables(self, endpoint: Endpoint) -> str:
        """In words, the environment variables that would let this endpoint be called."""
        options = self._options(endpoint) or [(name,) for name in self._schemes]
        return ", or ".join(" and ".join(map(self._api.variable, o)) for o in options)

    async def after_refusal(
        self, endpoint: Endpoint, call: Invocation, refused: Mapping[str, str]
    ) -> dict[str, str]:
        """Other slots to try after a 401, if any are worth it."""
        used = {value.removeprefix("Bearer ") for value in refused.values()}
        if stale := [key for key, (token, _) in self._tokens.items() if token in used]:
            self._tokens = {k: v for k, v in self._tokens.items() if k not in stale}
            return await self.slots(endpoint, call)
        # Many specs mark only some of the operations that need a credential.
        unsaid = endpoint.security is None and not self._api.security
        if unsaid and not (refused or endpoint.server):
            any_one = tuple((name,) for name in self._schemes)
            return await self.slots(replace(endpoint, security=any_one), call)
        return {}

    def _options(self, endpoint: Endpoint) -> list[tuple[str, ...]]:
        own = endpoint.security
        security = self._api.security if own is None else own
        return [o for o in security if o and self._schemes.keys() >= set(o)]

    async def _find(self, names: set[str], call: Invocation) -> dict[str, str]:
        if not names:
            return {}
        given = self._credentials
        if callable(given):
            # No environment here: a caller with nothing must not act as the service.
            secrets: Secrets = await settled(given(call.caller))
        else:
            unset = names - given.keys()
            usual = {n: os.environ.get(self._variable(n), "") for n in unset}
            secrets = {**usual, **given}
        found = {}
        for name in names & secrets.keys():
            source = secrets[name]
            secret: Any = await settled(source()) if callable(source) else source
            if text := (":".join(secret) if isinstance(secret, tuple) else secret):
                found[name] = text.strip()
                call.secrets.update((found[name], found[name].split(":", 1)[-1]))
        return found

    async def _present(self, scheme: Scheme, secret: str, call: Invocation) -> str:
        if scheme.kind == "api_key":
            return secret
        if scheme.kind == "basic":
            return _basic(secret)
        if scheme.token_url and ":" in secret:
            secret = await self._token(scheme, secret, call)
        return secret if secret.lower().startswith("bearer ") else f"Bearer {secret}"

    async def _token(self, scheme: Scheme, client: str, call: Invocation) -> str:
        key = digest(scheme.name, client)
        token, good_until = self._tokens.get(key, ("", 0.0))
        if time.monotonic() < good_until:
            return token
        # Calls that find it expired at the same time share one renewal.
        renewal = self._renewals.get(key)
        if renewal is None or renewal.get_loop() is not asyncio.get_running_loop():
            renewal = asyncio.create_task(self._renew(key, scheme, client, call))
            renewal.add_done_callback(lambda _: self._renewals.pop(key, None))
            self._renewals[key] = renewal
        return await asyncio.shield(renewal)

    async def _renew(
        self, key: str, scheme: Scheme, client: str, call: Invocation
    ) -> str:
        form = "application/x-www-form-urlencoded"
        endpoint = Endpoint("POST", "", media_type=form, server=scheme.token_url)
        grant = {"grant_type": "client_credentials"}
        if scheme.scopes:
            grant["scope"] = " ".join(scheme.scopes)
        name, _, secret = client.partition(":")
        # A server may take the client's secret in either place, but never in both.
        for request in (
            Request(endpoint, header={"Authorization": _basic(client)}, body=grant),
            Request(
                endpoint, body=grant | {"client_id": name, "client_secret": secret}
            ),
        ):
            try:
                reply = await self._send(request, call)
            except ToolError as error:
                error.doubt = ""  # The call's own request has not been sent.
                raise
            if token := reply.at("access_token"):
                lifetime = float(reply.at("expires_in") or 3600)
                self._tokens[key] = (token, time.monotonic() + 0.9 * lifetime)
                if len(self._tokens) > _MOST_TOKENS:
                    del self._tokens[next(iter(self._tokens))]
                return str(token)
        raise ToolError(
            "unauthorized",
            f"The token server answered HTTP {reply.status} and gave no token, so"
            " nothing was sent. Ask the user to check the client id and secret in"
            f" {self._api.variable(scheme.name)}.",
            retryable=reply.status >= 500,
        )


def _basic(pair: str) -> str:
    """A key alone is a user with no password."""
    whole = pair if ":" in pair else f"{pair}:"
    return f"Basic {b64encode(whole.encode()).decode()}"
