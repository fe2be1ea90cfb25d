"""A reply's body: read within the limits, and decoded as it declares."""

import asyncio
import json
from dataclasses import replace

import httpx2

from ..endpoint import Endpoint
from ..response import Response
from ..values import parse_json
from .markup import xml_charset

MOST_BYTES = 16 * 1024 * 1024
_TEXT_TYPES = ("text/", "json", "xml", "yaml", "javascript")


async def receive(
    reply: httpx2.Response,
    endpoint: Endpoint,
    step: str,
    seconds: float,
    most: int | None = None,
) -> Response:
    most = most or MOST_BYTES
    body, stalled = await _read(reply, seconds, most)
    headers = dict(reply.headers.items())
    kind = headers.get("content-type", "").partition(";")[0].strip().lower()
    url, cut = str(reply.url), stalled or len(body) > most
    response = Response(
        None,
        reply.status_code,
        kind,
        headers,
        url,
        step,
        cut,
        stalled,
        shows=endpoint.shows,
        size=len(body),
    )
    if not body:
        return response
    if kind.endswith("xml") and not reply.charset_encoding:
        reply.headers["content-type"] = (
            f"{kind}; charset={xml_charset(body) or 'utf-8'}"
        )
    text = body[:most].decode(reply.encoding or "utf-8", "replace")
    is_json = kind.endswith(("/json", "+json"))
    is_text = any(it in kind for it in _TEXT_TYPES) or "\ufffd" not in text
    if not is_text or "\0" in text:
        return replace(response, data=body[:most], broken=is_json)
    # Specs often promise text where JSON comes, but a download may be of any type.
    is_file = endpoint.gives_file and (not is_json or "octet-stream" in endpoint.accept)
    if is_file and reply.is_success:
        return replace(response, data=text)
    return _parsed(replace(response, data=text), is_json)


def _parsed(response: Response, is_json: bool) -> Response:
    text = response.data.removeprefix("\ufeff")
    try:
        value = parse_json(text)
    except (ValueError, RecursionError):
        return replace(response, broken=is_json and _breaks_off(text.lstrip()))
    # What has closed is whole, even if the connection stays open.
    if isinstance(value, dict | list) or (is_json and not response.cut):
        return replace(response, data=value, cut=False, stalled=False)
    return response


async def _read(
    reply: httpx2.Response, seconds: float, most: int
) -> tuple[bytes, bool]:
    """The body, or as much as the limits allow, and whether time ran out."""
    body = bytearray()
    try:
        async with asyncio.timeout(seconds):
            async for chunk in reply.aiter_bytes():
                body += chunk
                if len(body) > most:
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
