"""The bytes of a file or a URL, within the limits."""

import time
from collections.abc import Callable
from urllib.parse import urljoin, urlsplit

from toolc.diagnostics import InputError, Place, refuse
from toolc.openapi.limits import FETCH_SECONDS, MAX_BYTES, MAX_REDIRECTS, too_large


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def public(source: str) -> str:
    """A source as messages name it: a URL's password and query may be secrets."""
    if not is_url(source):
        return source
    scheme, _, rest = source.partition("?")[0].partition("://")
    authority, slash, path = rest.partition("/")
    return f"{scheme}://{authority.rpartition('@')[2]}{slash}{path}"


def origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    default_port = 443 if parts.scheme == "https" else 80
    return parts.scheme, parts.hostname, parts.port or default_port


def read_file(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise refuse(
            "unreadable-file",
            Place(path),
            f"Cannot read this file: {error.strerror}.",
            "Check the path. It must name a JSON or YAML file.",
        ) from None
    _check_size(len(content), path)
    return content


def fetch(url: str, admit: Callable[[str], None] | None = None) -> tuple[bytes, str]:
    """The content and its final URL. `admit` may refuse a redirect, by raising."""
    import httpx2

    deadline = time.monotonic() + FETCH_SECONDS
    try:
        for _ in range(MAX_REDIRECTS + 1):
            with httpx2.stream("GET", url, timeout=FETCH_SECONDS / 2) as response:
                if response.has_redirect_location:
                    url = urljoin(url, response.headers["location"])
                    if admit:
                        admit(url)
                    continue
                if not response.is_success:
                    raise _unfetched(url, f"the server answered {response.status_code}")
                content = bytearray()
                for chunk in response.iter_bytes():
                    content += chunk
                    _check_size(len(content), url)
                    if time.monotonic() > deadline:
                        raise _unfetched(url, f"it took over {FETCH_SECONDS} seconds")
                return bytes(content), url
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        raise _unfetched(url, str(error) or type(error).__name__) from None
    raise _unfetched(url, f"it redirects more than {MAX_REDIRECTS} times")


def _check_size(size: int, source: str) -> None:
    if size > MAX_BYTES:
        raise too_large(Place(public(source)), f"over {MAX_BYTES:,} bytes")


def _unfetched(url: str, why: str) -> InputError:
    return refuse(
        "unreadable-url",
        Place(public(url)),
        f"Cannot fetch this URL: {why.rstrip('.')}.",
        "Check the address, or download the document and give its path.",
    )
