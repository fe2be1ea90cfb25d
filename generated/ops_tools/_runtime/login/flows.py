"""The two ways in which a person grants access: in a browser here, or on another device."""

import asyncio
import hashlib
import os
import secrets
import sys
import webbrowser
from argparse import Namespace
from base64 import urlsafe_b64encode
from concurrent.futures import Future
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2

from ..http.tokens import seconds
from .client import Client, LoginError, complaint, plain
from .endpoints import Endpoints, checked

_DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
_INTERVAL = 5
"""Seconds between polls, and what `slow_down` adds to them (RFC 8628)."""


async def by_code(
    client: Client, endpoints: Endpoints, asked: dict[str, str], options: Namespace
) -> dict[str, Any]:
    """The token reply for an authorization code with PKCE (RFC 7636 and 8252)."""
    verifier = secrets.token_urlsafe(48)
    challenge = urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
    with _Redirects(options.redirect_uri or "http://127.0.0.1/callback") as redirects:
        query = asked | {
            "response_type": "code",
            "client_id": client.id,
            "redirect_uri": redirects.uri,
            "state": redirects.state,
            "code_challenge": challenge.decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        url = str(httpx2.URL(endpoints.start).copy_merge_params(query))
        Thread(target=redirects.serve_forever, args=[0.05], daemon=True).start()
        try:
            _show(f"To sign in, open this in a browser on this computer:\n\n{url}\n")
            _open(url, options)
            answer = await asyncio.wrap_future(redirects.answer)
        finally:
            redirects.shutdown()
    issuer = endpoints.metadata.get("issuer")
    if issuer and answer.get("iss", issuer) != issuer:
        raise LoginError(f"The answer is not from {plain(issuer)}, so it was not used.")
    if "code" not in answer:
        said = complaint(answer) or "no code came"
        raise LoginError(f"The sign-in failed: {said}.", answer.get("error", ""))
    return await client.post(
        endpoints.token,
        grant_type="authorization_code",
        code=answer["code"],
        code_verifier=verifier,
        redirect_uri=redirects.uri,
        **{name: it for name, it in asked.items() if name == "resource"},
    )


async def by_device(
    client: Client, endpoints: Endpoints, asked: dict[str, str], options: Namespace
) -> dict[str, Any]:
    """The token reply for a device code (RFC 8628)."""
    offer = await client.post(endpoints.start, **asked)
    # Drafts of the RFC said `url`, and some servers still do.
    page = offer.get("verification_uri") or offer.get("verification_url")
    if not (page and offer.get("device_code") and offer.get("user_code")):
        raise LoginError("The authorization server gave no device code.")
    url = checked(offer.get("verification_uri_complete") or page)
    code = plain(offer["user_code"])
    _show(f"To sign in, open this on any device. The code is {code}\n\n{url}\n")
    _open(url, options)
    interval = max(seconds(offer.get("interval"), _INTERVAL), 1)
    left = seconds(offer.get("expires_in"), 900)
    form = {"grant_type": _DEVICE_GRANT, "device_code": str(offer["device_code"])}
    while left > 0:
        await _pause(interval)
        left -= interval
        try:
            return await client.post(endpoints.token, **form)
        except LoginError as error:
            if error.code == "expired_token":
                break
            if error.code == "slow_down" or error.may_pass:
                interval += _INTERVAL
            elif error.code != "authorization_pending":
                raise
    raise LoginError("The code expired before it was used. Run the command again.")


_pause = asyncio.sleep


def _show(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _open(url: str, options: Namespace) -> None:
    if not options.no_browser:
        # Some browsers return only when they are closed.
        Thread(target=webbrowser.open, args=[url], daemon=True).start()


class _Redirects(ThreadingTCPServer):
    """Waits on loopback for the browser to come back with this sign-in's `state`."""

    daemon_threads = True
    # On Windows it would let another program take the port.
    allow_reuse_address = os.name != "nt"

    def __init__(self, uri: str) -> None:
        parts = urlsplit(uri)
        try:
            super().__init__(("127.0.0.1", parts.port or 0), _Page)
        except OSError as problem:
            raise ValueError(
                f"Cannot listen on port {parts.port} ({problem.strerror}). Free it, or"
                " give another --redirect-uri."
            ) from None
        host = f"{parts.hostname}:{self.server_address[1]}"
        self.uri, self.state = (
            parts._replace(netloc=host).geturl(),
            secrets.token_urlsafe(),
        )
        self.answer: Future[dict[str, str]] = Future()

    def handle_error(self, *_: Any) -> None:
        """A browser drops connections that it opened ahead, and may come back twice."""


class _Page(BaseHTTPRequestHandler):
    server: _Redirects

    def do_GET(self) -> None:
        query = dict(parse_qsl(self.path.partition("?")[2]))
        state = query.get("state", "").encode()
        is_ours = secrets.compare_digest(state, self.server.state.encode())
        text = b"You can close this page, and go back to the terminal."
        try:
            self.send_response(200 if is_ours else 400)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(
                text if is_ours else b"This is not the sign-in that is open."
            )
        finally:
            if is_ours:
                self.server.answer.set_result(query)

    def log_message(self, *_: Any) -> None:
        """The address holds the code."""
