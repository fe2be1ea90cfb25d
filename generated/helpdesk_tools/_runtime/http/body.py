"""A reply's body: read within the limits, and decoded as it declares."""

import asyncio
import json
from contextlib import suppress
from dataclasses import replace

import httpx2

from ..response import Response
from ..values import parse_json
from .markup import xml_charset

MOST_BYTES = 16 * 1024 * 1024
_TEXT_TYPES = ("text/", "json", "xml", "yaml", "javascript")


async def receive(reply: httpx2.Response, step: str, seconds: float) -> Response:
    body, stalled = await _read(reply, seconds)
    headers = dict(reply.headers.items())
    kind = headers.get("content-type", "").partition(";")[0].strip().lower()
    url, cut = str(reply.url), stalled or len(body) > MOST_BYTES
    response = Response(None, reply.status_code, kind, headers, url, step, cut)
    if not body:
        return response
    if kind.endswith("xml") and not reply.charset_encoding:
        reply.headers["content-type"] = (
            f"{kind}; charset={xml_charset(body) or 'utf-8'}"
        )
    text = body[:MOST_BYTES].decode(reply.encoding or "utf-8", "replace")
    labelled, document = kind.endswith(("/json", "+json")), text.removeprefix("\ufeff")
    with suppress(ValueError, RecursionError):
        value = parse_json(document)
        if isinstance(value, dict | list):
            # It has closed, so it is whole, even if the connection stays open.
            return replace(response, data=value, cut=False)
        if labelled and not cut:
            return replace(response, data=value)
    is_text = any(it in kind for it in _TEXT_TYPES) or "\ufffd" not in text
    return replace(
        response,
        data=text if is_text and "\0" not in text else body[:MOST_BYTES],
        stalled=stalled,
        broken=labelled and _breaks_off(document.lstrip()),
    )


async def _read(reply: httpx2.Response, seconds: float) -> tuple[bytes, bool]:
    """The body, or as much as the limits allow, and whether time ran out."""
    body = bytearray()
    try:
        async with asyncio.timeout(seconds):
            async for chunk in reply.aiter_bytes():
                body += chunk
                if len(body) > MOST_BYTES:
                    break
    except TimeoutError:
        if not body:
            raise
        return bytes(body), True
    finally:
        await reply.aclose()
    return bytes(body), False


def _breaks_off(text: str) -> bool:
    """Servers also give JSON's label to a bare `OK`, and to a value on each line."""
    if not text.startswith(("{", "[", '"')):
        return False
    try:
        for line in (text.partition("\n")[0], text.rstrip().rpartition("\n")[2]):
            json.loads(line)
    except (ValueError, RecursionError):
        return True
    return False
