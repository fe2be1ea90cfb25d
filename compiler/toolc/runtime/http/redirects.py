"""Which redirects are followed, and what goes along with them."""

import re
from collections.abc import Awaitable, Callable
from urllib.parse import urljoin, urlsplit

import httpx2

from ..endpoint import Endpoint
from ..errors import ToolError
from ..response import Response
from .manner import manner
from .markup import is_web_page
from .servers import Servers, stays

SIGN_IN = re.compile(
    r"(?i)(?<![a-z])((log|sign)[-_]?[io]n|sso|saml|o?auth(n|orize|enticate)?)(?![a-z])"
)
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
    redirect = None
    for _ in range(_MOST_REDIRECTS):
        response = await exchange(sent, at_home)
        if redirect and _turns_away(endpoint, redirect, response):
            return redirect
        location = response.header("location")
        if response.status not in followed or not (location and manner.get().redirects):
            break
        method, headers, content = sent.method, sent.headers.copy(), sent.content
        if response.status == 303:
            method, content = "GET", b""
            headers.pop("content-length", None)
        try:
            url = urljoin(response.url, location)
        except ValueError:
            break
        try:
            url = servers.follow(url, response.url)
        except ToolError:
            if response.status in endpoint.redirects:
                break  # Its `Location` is the answer, which needs no request.
            if asks_to_sign_in(response):
                break  # Allowing that origin would not help.
            raise
        if not stays(url, response.url):
            # Any header or body may hold a credential, so none leaves its origin.
            at_home = False
            headers, content = httpx2.Headers({"accept": endpoint.accept}), b""
            if method not in ("GET", "HEAD"):
                break
        sent = httpx2.Request(method, url, headers=headers, content=content)
        redirect = response
    return response


def asks_to_sign_in(response: Response) -> bool:
    """Whether it redirects to what looks like a sign-in page."""
    there = (response.header("location") or "").partition("?")[0]
    is_new = not SIGN_IN.search(urlsplit(response.url).path)
    return response.status // 100 == 3 and is_new and bool(SIGN_IN.search(there))


def _turns_away(endpoint: Endpoint, redirect: Response, end: Response) -> bool:
    """Whether a redirect has led to a web page in place of the answer."""
    if end.status != 200 or "html" not in end.media_type or not is_web_page(end.data):
        return False
    here, there = (urlsplit(it.url).path.rstrip("/") for it in (redirect, end))
    # A download may be a page, and so may what has only moved.
    if endpoint.gives_file or "html" in endpoint.accept or there.endswith(here):
        return bool(SIGN_IN.search(there) and not SIGN_IN.search(here))
    return True
