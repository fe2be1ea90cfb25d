"""An authorization server's signing keys: finding them, and keeping them fresh."""

import asyncio
import json
import logging
import math
import time
from typing import Any

import httpx2

from ...errors import clip
from ...http.servers import is_confidential
from ...http.tokens import metadata_urls

Key = dict[str, Any]
_FRESH_SECONDS = 300
"""A key that is withdrawn works for so long."""
_USABLE_SECONDS = 3_600
"""Or so long, while the issuer cannot be asked."""
_PAUSE_SECONDS = 2
"""Between fetches, since anyone can send a token that no key fits."""
_TIMEOUT_SECONDS = 5
_MOST_BYTES = 1_000_000


class Unavailable(ValueError):
    """The keys cannot be had, which says nothing about a token."""


class Issuer:
    def __init__(self, url: str) -> None:
        self.url = url
        self._trust = httpx2.create_ssl_context()
        self._keys: list[Key] = []
        self._keys_url = self._fault = ""
        self._fetched = self._tried = -math.inf
        self._fetching: asyncio.Task[None] | None = None

    async def keys(self) -> list[Key]:
        age = time.monotonic() - self._fetched
        if age > _USABLE_SECONDS:
            return await self.newest_keys()
        if age > _FRESH_SECONDS:
            fetching = self._fetch_once()
            # While the issuer is down, waiting for it would slow every call.
            if not self._fault:
                await asyncio.shield(fetching)
        return self._keys

    async def newest_keys(self) -> list[Key]:
        """Waits out the pause, so that a new key's first token is not refused."""
        await asyncio.shield(self._fetch_once())
        if self._fault:
            raise Unavailable(self._fault)
        return self._keys

    def _fetch_once(self) -> asyncio.Task[None]:
        if self._fetching is None or self._fetching.done():
            self._fetching = asyncio.create_task(self._refresh())
        return self._fetching

    async def _refresh(self) -> None:
        await asyncio.sleep(max(self._tried + _PAUSE_SECONDS - time.monotonic(), 0))
        try:
            async with (
                asyncio.timeout(_TIMEOUT_SECONDS),
                httpx2.AsyncClient(verify=self._trust) as client,
            ):
                self._keys = await self._fetch(client)
            self._fetched, self._fault = time.monotonic(), ""
        except (
            httpx2.HTTPError,
            httpx2.InvalidURL,
            TimeoutError,
            ValueError,
        ) as problem:
            cause = str(problem) or "time ran out"
            fault = f"Cannot get the signing keys of {self.url} ({cause})."
            if self._keys and not self._fault:
                logging.getLogger("toolc").warning(fault)
            # The keys may have moved.
            self._keys_url, self._fault = "", fault
        self._tried = time.monotonic()

    async def _fetch(self, client: httpx2.AsyncClient) -> list[Key]:
        self._keys_url = self._keys_url or await self._discover(client)
        keys = (await _document(client, self._keys_url)).get("keys")
        if not isinstance(keys, list):
            raise Unavailable(f"{self._keys_url} gives no set of keys")
        return [k for k in keys if isinstance(k, dict) and k.get("use", "sig") == "sig"]

    async def _discover(self, client: httpx2.AsyncClient) -> str:
        fault = "it gives no OAuth or OpenID metadata with a jwks_uri"
        for url in metadata_urls(self.url):
            metadata = await _document(client, url)
            named, keys_url = metadata.get("issuer"), metadata.get("jwks_uri")
            if not isinstance(keys_url, str):
                continue
            if named != self.url:
                fault = f"its metadata names the issuer {clip(repr(named))}"
            elif not is_confidential(keys_url):
                fault = "its jwks_uri is not https"
            else:
                return keys_url
        raise Unavailable(fault)


async def _document(client: httpx2.AsyncClient, url: str) -> dict[str, Any]:
    """Empty if there is no JSON object at this address."""
    body = bytearray()
    async with client.stream("GET", url) as reply:
        if reply.status_code >= 500 or reply.status_code == 429:
            raise Unavailable(f"{url} answered HTTP {reply.status_code}")
        async for chunk in reply.aiter_bytes():
            body += chunk
            if len(body) > _MOST_BYTES:
                raise Unavailable(f"{url} gives over {_MOST_BYTES:,} bytes")
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return found if reply.is_success and isinstance(found, dict) else {}
