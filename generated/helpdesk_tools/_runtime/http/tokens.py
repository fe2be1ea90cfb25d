"""OAuth's client credentials flow: asking for a token, and keeping it while it lasts."""

import asyncio
import re
import time
from base64 import b64encode
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from typing import Any
from urllib.parse import quote_plus, urlsplit

from ..calls import Invocation
from ..endpoint import Api, Endpoint, Scheme
from ..errors import ToolError
from ..response import Response
from ..values import digest
from .request import Request
from .servers import Servers

Send = Callable[[Request, Invocation], Awaitable[Response]]
_MOST_TOKENS = 1_000
_TOKEN_URL = "The token URL, which takes the client's secret,"
FORM = "application/x-www-form-urlencoded"


class Tokens:
    def __init__(
        self, api: Api, servers: Servers, send: Send, where: Callable[[str], str]
    ) -> None:
        """`where` says where the user puts a scheme's credential."""
        self._api, self._servers, self._send, self._where = api, servers, send, where
        self._tokens: dict[str, tuple[str, float]] = {}
        self._renewals: dict[str, asyncio.Task[str]] = {}

    async def get(
        self, scheme: Scheme, client: str, scopes: tuple[str, ...], call: Invocation
    ) -> str:
        """`scopes` are alternatives, each as a token server takes it."""
        key = digest(scheme.name, client, scopes)
        token, good_until = self._tokens.get(key, ("", 0.0))
        if time.monotonic() < good_until:
            return token
        # Calls that find it expired at the same time share one renewal.
        renewal = self._renewals.get(key)
        if renewal is None or renewal.get_loop() is not asyncio.get_running_loop():
            renewal = asyncio.create_task(
                self._renew(key, scheme, client, scopes, call)
            )
            renewal.add_done_callback(lambda _: self._renewals.pop(key, None))
            self._renewals[key] = renewal
        return await asyncio.shield(renewal)

    def forget(self, refused: Collection[str]) -> bool:
        """Whether any of these was one of its tokens."""
        held = self._tokens
        self._tokens = {key: it for key, it in held.items() if it[0] not in refused}
        return len(self._tokens) < len(held)

    async def _renew(
        self,
        key: str,
        scheme: Scheme,
        client: str,
        scopes: tuple[str, ...],
        call: Invocation,
    ) -> str:
        url = self._servers.locate(scheme.token_url, _TOKEN_URL)
        self._servers.admit(url, _TOKEN_URL)
        for scope in scopes:
            reply = await self._ask(scheme, client, scope, call)
            if token := reply.at("access_token"):
                lifetime = seconds(reply.at("expires_in") or 3600, 0)
                self._tokens[key] = (token, time.monotonic() + 0.9 * lifetime)
                if len(self._tokens) > _MOST_TOKENS:
                    del self._tokens[next(iter(self._tokens))]
                return str(token)
            if not _refuses_scope(reply):
                break
        naming = f"name the scopes in {scopes_variable(self._api, scheme)}"
        way = f"check the client id and secret in {self._where(scheme.name)}"
        if _refuses_scope(reply):
            way = (
                f"give the client the scope `{scope}`, or {naming}" if scope else naming
            )
        elif not scope:
            way += f", or {naming}"
        raise ToolError(
            "unauthorized",
            f"The token server answered HTTP {reply.status} and gave no token, so"
            f" nothing was sent. Ask the user to {way}.",
            retryable=reply.status >= 500,
        )

    async def _ask(
        self, scheme: Scheme, client: str, scope: str, call: Invocation
    ) -> Response:
        endpoint = Endpoint("POST", "", media_type=FORM, server=scheme.token_url)
        grant = {"grant_type": "client_credentials"} | (
            {"scope": scope} if scope else {}
        )
        name, _, secret = client.partition(":")
        for header, fields in ways_to_sign_in(name, secret):
            call.secrets.update(header.values())
            try:
                request = Request(endpoint, header=header, body={**grant, **fields})
                reply = await self._send(request, call)
            except ToolError as error:
                error.doubt = ""  # The call's own request has not been sent.
                raise
            if reply.at("access_token") or _refuses_scope(reply):
                break
        return reply


def scopes_variable(api: Api, scheme: Scheme) -> str:
    return api.variable(f"{scheme.name} scopes")


def metadata_urls(issuer: str) -> list[str]:
    """Where an authorization server may describe itself, in the order that MCP gives."""
    parts = urlsplit(issuer)
    origin, path = f"{parts.scheme}://{parts.netloc}", parts.path.rstrip("/")
    urls = (
        f"{origin}/.well-known/oauth-authorization-server{path}",
        f"{origin}/.well-known/openid-configuration{path}",
        f"{origin}{path}/.well-known/openid-configuration",
    )
    return list(dict.fromkeys(urls))


def seconds(value: Any, default: float) -> float:
    """Some servers write a number as text."""
    return float(value) if re.fullmatch(r"\d{1,10}(\.\d+)?", str(value)) else default


def basic(pair: str) -> str:
    """A key alone is a user with no password."""
    whole = pair if ":" in pair else f"{pair}:"
    return f"Basic {b64encode(whole.encode()).decode()}"


def ways_to_sign_in(
    name: str, secret: str
) -> Iterator[tuple[Mapping[str, str], Mapping[str, str]]]:
    """Headers and fields. A server may take the secret in either, but never in both."""
    client = f"{name}:{secret}"
    encoded = f"{quote_plus(name)}:{quote_plus(secret)}"  # RFC 6749, 2.3.1
    yield {"Authorization": basic(encoded)}, {}
    yield {}, {"client_id": name, "client_secret": secret}
    if encoded != client:
        yield {"Authorization": basic(client)}, {}  # Not every server decodes it.


def _refuses_scope(reply: Response) -> bool:
    return bool(reply.at("error") == "invalid_scope")
