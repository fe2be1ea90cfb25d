"""Which redirects are followed, and what goes along with them."""

from collections.abc import Awaitable, Callable
from urllib.parse import urljoin

import httpx2

from ..endpoint import Endpoint
from ..response import Response
from .servers import Servers, stays

_MOST_REDIRECTS = 5


async def follow(
    sent: httpx2.Request,
    endpoint: Endpoint,
    servers: Servers,
    exchange: Callable[[httpx2.Request, bool], Awaitable[Response]],
) -> Response:
    """`exchange` sends one request, and is told whether credentials go with it."""
    at_home = servers.trusts(str(sent.url))
    # Only these two promise that a write was not carried out.
    followed = (307, 308) if endpoint.writes else (301, 302, 303, 307, 308)
    for _ in range(_MOST_REDIRECTS):
        response = await exchange(sent, at_home)
        location = response.header("location")
        if response.status not in followed or not location:
            break
        method, headers, content = sent.method, sent.headers.copy(), sent.content
        if response.status == 303:
            method, content = "GET", b""
            headers.pop("content-length", None)
        try:
            url = urljoin(response.url, location)
        except ValueError:
            break
        url = servers.follow(url, response.url)
        if not stays(url, response.url):
            # Any header or body may hold a credential, so none leaves its origin.
            at_home = False
            headers, content = httpx2.Headers({"accept": endpoint.accept}), b""
            if method not in ("GET", "HEAD"):
                break
        sent = httpx2.Request(method, url, headers=headers, content=content)
    return response
