"""Requests to an authorization server, and what its replies mean."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlencode

import httpx2

from ..endpoint import Endpoint
from ..errors import clip
from ..http.reply_body import receive
from ..http.servers import Servers, origin
from ..http.tokens import FORM, seconds, ways_to_sign_in
from ..secrets import Secrets, mask
from .store import Session, Tokens

_SECONDS = 30
_MOST_BYTES = 1_000_000
_PRIVATE = ("code", "code_verifier", "device_code", "refresh_token", "token")
_ABOUT_THE_CLIENT = ("invalid_client", "invalid_request", "unauthorized_client")


class LoginError(Exception):
    """Its text is for a person, and holds no secret."""

    def __init__(self, message: str, code: str = "", *, may_pass: bool = False) -> None:
        super().__init__(message)
        self.code, self.may_pass = code, may_pass


@dataclass(frozen=True)
class Client:
    http: httpx2.AsyncClient
    servers: Servers
    id: str
    secret: str = field(default="", repr=False)

    async def get(self, url: str) -> dict[str, Any]:
        return _accepted(url, *await self._send("GET", url, {}), Secrets())

    async def post(self, url: str, **form: str) -> dict[str, Any]:
        secrets = Secrets()
        secrets.update((self.secret, *(form.get(name, "") for name in _PRIVATE)))
        with_secret = ways_to_sign_in(self.id, self.secret)
        for header, fields in (
            with_secret if self.secret else [({}, {"client_id": self.id})]
        ):
            secrets.update(header.values())
            headers, body = (
                {"Content-Type": FORM, **header},
                urlencode({**form, **fields}),
            )
            status, data = await self._send("POST", url, headers, body)
            # Anything else may have spent the code or the refresh token.
            if data.get("error", status) not in (401, *_ABOUT_THE_CLIENT):
                break
        return _accepted(url, status, data, secrets)

    async def _send(
        self, method: str, url: str, own: Mapping[str, str], body: str | None = None
    ) -> tuple[int, dict[str, Any]]:
        # A gateway's header goes where a credential may. No redirect is followed.
        usual = self.http.headers if self.servers.trusts(url) else {}
        headers = httpx2.Headers(usual)
        headers.update({"Accept": "application/json", **own})
        headers["User-Agent"] = self.http.headers.get("user-agent", "toolc")
        try:
            request = httpx2.Request(method, url, headers=headers, content=body)
            request.extensions["timeout"] = {"connect": _SECONDS / 3}
            async with asyncio.timeout(_SECONDS):
                sent = await self.http.send(
                    request, stream=True, follow_redirects=False, auth=None
                )
                endpoint = Endpoint(method, "")
                reply = await receive(sent, endpoint, "", _SECONDS, _MOST_BYTES)
        except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as problem:
            cause = plain(str(problem) or type(problem).__name__)
            message = f"{origin(url)} gave no reply ({cause})."
            raise LoginError(message, may_pass=True) from None
        return reply.status, reply.data if isinstance(reply.data, dict) else {}


def granted(
    session: Session, before: Tokens, reply: Mapping[str, Any]
) -> tuple[Session, Tokens]:
    """The session once a token server has answered. A refresh may keep its token."""
    access, refresh = reply.get("access_token"), reply.get("refresh_token")
    if not (isinstance(access, str) and access and access.isprintable()):
        raise LoginError(
            "The authorization server gave no access token.", may_pass=True
        )
    now, lifetime = time.time(), seconds(reply.get("expires_in"), 0)
    scopes = reply.get("scope")
    return replace(
        session,
        scopes=plain(scopes, 2000) if isinstance(scopes, str) else session.scopes,
        revision=session.revision + 1,
        renew_at=now + lifetime - min(lifetime / 10, 60) if lifetime else None,
        expires_at=now + lifetime if lifetime else None,
    ), replace(before, access=access, refresh=str(refresh or before.refresh))


def plain(text: object, limit: int = 300) -> str:
    """Another's text, with nothing that a terminal would act on."""
    return clip("".join(c if c.isprintable() else " " for c in str(text)), limit)


def complaint(data: Mapping[str, Any], secrets: Secrets | None = None) -> str:
    said = (str(data[key]) for key in ("error", "error_description") if data.get(key))
    return plain(mask(", ".join(said), secrets, echoes=True)).rstrip(".")


def _accepted(
    url: str, status: int, data: dict[str, Any], secrets: Secrets
) -> dict[str, Any]:
    # Some servers refuse under HTTP 200.
    if status // 100 == 2 and not data.get("error"):
        return data
    said = complaint(data, secrets)
    raise LoginError(
        f"{plain(url.partition('?')[0])} answered HTTP {status}{said and f': {said}'}.",
        str(data.get("error", "")),
        may_pass=status >= 500 or status == 429,
    )
