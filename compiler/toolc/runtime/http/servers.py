"""Which server a request goes to, and where a credential may go."""

import os
import re
from urllib.parse import unquote, urlsplit

from ..endpoint import Api
from ..errors import ToolError

_PORTS = {"http": 80, "https": 443}
_CONFIDENTIAL = re.compile(
    r"https:.*|http://(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?"
)
_CLIMB = re.compile(r"[/\\]\.\.([/\\;]|$)")
_VERSION = re.compile(r"v\d[\w.]*", re.IGNORECASE)
_OWN_ROOT = re.compile(rf"(/api)?(/{_VERSION.pattern})?$", re.IGNORECASE)


def origin(url: str) -> str:
    """Empty unless the URL is a whole one, of HTTP or HTTPS."""
    try:
        parts = urlsplit(url)
        port = parts.port or _PORTS[parts.scheme]
    except (ValueError, KeyError):
        return ""
    if parts.scheme not in _PORTS or not parts.hostname:
        return ""
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    suffix = "" if port == _PORTS[parts.scheme] else f":{port}"
    return f"{parts.scheme}://{host}{suffix}"


def is_confidential(url: str) -> bool:
    """Whether no network can read what is sent there: it is https, or on loopback."""
    return bool(_CONFIDENTIAL.fullmatch(origin(url)))


def stays(url: str, home: str) -> bool:
    """Whether a URL is on the origin of `home`, or on the same with https."""
    own = origin(home)
    return bool(own) and origin(url) in (own, own.replace("http:", "https:"))


def with_query(url: str, query: str) -> str:
    """Puts a server's query, as it is written, before the URL's own, which outranks it."""
    if not query:
        return url
    address, _, own = url.partition("?")
    names = {unquote(pair.partition("=")[0]) for pair in own.split("&")}
    kept = [p for p in query.split("&") if unquote(p.partition("=")[0]) not in names]
    return f"{address}?{'&'.join(filter(None, [*kept, own]))}"


def moved(url: str, old: str, new: str) -> str:
    """Where a URL beside the server `old` is, once `new` has replaced that server."""
    parts, path = urlsplit(url), _path(url)
    before, after = _path(old), _path(new)
    if not _within(path, before):
        before, after = _prefixes(before, after)
    rest = path.removeprefix(before) if _within(path, before) else path
    slash = "/" if parts.path.endswith("/") else ""
    query = f"?{parts.query}" if parts.query else ""
    return f"{origin(new)}{after}{rest}{slash}{query}"


class Servers:
    def __init__(self, api: Api, base_url: str | None) -> None:
        self._variable = api.variable("base_url")
        given = (base_url or os.environ.get(self._variable, "")).strip()
        if given and (not origin(given) or "#" in given or "@" in urlsplit(given)[1]):
            raise ValueError(
                "The base URL must be like https://api.example.com/v1, with no user name"
                f" or fragment. Check the one given, or {self._variable}."
            )
        self._declared, self._replaced = api.server, bool(given)
        self._allowed = {origin(url) for url in api.allow_origins} - {""}
        address, mark, self._query = (given or api.server.split("?")[0]).partition("?")
        self.base = address.rstrip("/") + mark + self._query
        self._origin = "" if "{" in address else origin(address)
        # A gateway may serve other deployments, production among them, beside this one.
        self._prefix = self._mount = _prefixes(_path(api.server), _path(address))[1]
        if not api.server.strip("/"):
            # The base URL then supplies the API's own path too, which is no gateway's.
            self._prefix = _OWN_ROOT.sub("", self._prefix, count=1)

    def locate(self, own: str | None, subject: str = "This call") -> str:
        """Where an operation's own server, or a token URL, is under the base URL."""
        if not self._origin:
            raise ToolError(
                "not_configured",
                "The API's address is not known, so nothing was sent. Ask the user to"
                f" set {self._variable}, or to pass a base URL.",
            )
        if own is None:
            return with_query(self.base, self._declared.partition("?")[2])
        if origin(own) and not self._replaced:
            return own
        if origin(own) not in ("", origin(self._declared)):
            return self.admit(own, subject)
        return with_query(moved(own, self._declared, self.base), self._query)

    def follow(self, url: str, source: str) -> str:
        """Where a redirect or a next link leads, from a reply of the server `source`."""
        if not stays(source, self._origin):
            return url if stays(url, source) else self.admit(url)
        is_outside = self._mount and not _under(url, self._mount)
        may_move = is_outside and origin(url) not in self._allowed
        if stays(url, source) and may_move and self._lost_prefix(url, source):
            url = moved(url, self._declared, origin(url) + _path(self.base))
        return self.admit(url)

    def trusts(self, url: str) -> bool:
        """Whether a credential may go there."""
        if origin(url) in self._allowed:
            return True
        inside = not self._prefix or _under(url, self._prefix)
        return inside and stays(url, self._origin)

    def admit(self, url: str, subject: str = "This call") -> str:
        if self.trusts(url):
            return url
        raise ToolError(
            "origin_refused",
            f"{subject} leads {self._outside(url)}, so nothing was sent there."
            f" {allowing(url)}".rstrip(),
        )

    def _lost_prefix(self, url: str, source: str) -> bool:
        """A server behind a gateway writes links by its own path, or else its resource."""
        asked = _path(source).removeprefix(_path(self.base))
        return _within(
            _path(url), _path(self._declared) or "/".join(asked.split("/")[:2])
        )

    def _outside(self, url: str) -> str:
        if stays(url, self._origin):
            return f"out of the base URL's {self._prefix}"
        return f"to {origin(url) or 'an address'}, which is not the API's origin"


def allowing(url: str) -> str:
    """The next step, for the model to pass on."""
    return origin(url) and (
        f"If the user trusts it, they can add {origin(url)} to `allow_origins` in"
        " toolc.yaml and build again."
    )


def _path(url: str) -> str:
    path = urlsplit(url).path.removeprefix("/").rstrip("/")
    return path and f"/{path}"


def _under(url: str, prefix: str) -> bool:
    """Also for a server that decodes a path before it resolves `..`."""
    path = unquote(_path(url))
    return _within(path, unquote(prefix)) and not _CLIMB.search(path)


def _within(path: str, prefix: str) -> bool:
    return f"{path}/".startswith(f"{prefix}/")


def _prefixes(old: str, new: str) -> tuple[str, str]:
    """Two servers' paths, less the end that they share. Any two versions are alike."""
    before, after = old.split("/"), new.split("/")
    while before[1:] and after[1:]:
        ends = before[-1], after[-1]
        if ends[0] != ends[1] and not all(map(_VERSION.fullmatch, ends)):
            break
        del before[-1], after[-1]
    return "/".join(before), "/".join(after)
