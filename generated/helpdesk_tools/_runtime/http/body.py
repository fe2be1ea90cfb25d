"""A reply's body: read within the limits, and decoded as its headers declare."""

import asyncio
import json
from contextlib import suppress
from typing import Any

import httpx2

MOST_BYTES = 16 * 1024 * 1024
_TEXT_TYPES = ("text/", "json", "xml", "yaml", "javascript")


async def read(reply: httpx2.Response, seconds: float) -> tuple[bytes, bool]:
    """The body, or as much as the limits allow, and whether it was cut."""
    body = bytearray()
    try:
        async with asyncio.timeout(seconds):
            async for chunk in reply.aiter_bytes():
                body += chunk
                if len(body) > MOST_BYTES:
                    return bytes(body[:MOST_BYTES]), True
    except TimeoutError:
        if not body:
            raise
        return bytes(body), True
    finally:
        await reply.aclose()
    return bytes(body), False


def parse(body: bytes, media_type: str, charset: str) -> Any:
    """JSON's value, a text, or the bytes of a file that a model cannot read."""
    text = body.decode(charset, "replace").removeprefix("\ufeff")
    with suppress(ValueError, RecursionError):
        value = json.loads(text, parse_constant=str)
        if "json" in media_type or isinstance(value, dict | list):
            return value
    is_text = any(kind in media_type for kind in _TEXT_TYPES) or "\ufffd" not in text
    return text if is_text and "\0" not in text else body
