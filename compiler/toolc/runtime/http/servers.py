"""Which server a request goes to, and which origins are refused."""

import os
from urllib.parse import urljoin, urlsplit

from ..endpoint import Api
from ..errors import ToolError

_PORTS = {"http": 80, "https": 443}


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


class Servers:
    def __init__(self, api: Api, base_url: str | None) -> None:
        self._variable = api.variable("base_url")
        given = (base_url or os.environ.get(self._variable, "")).strip()
        if given and (not origin(given) or any(mark in given for mark in "?#@")):
            raise ValueError(
                "The base URL must be like https://api.example.com/v1, with no query"
                f" or user name. Check the one given, or {self._variable}."
            )
        self._declared = api.server.rstrip("/")
        self._replaced = bool(given)
        self._allowed = {origin(url) for url in api.allow_origins} - {""}
        self.base = given.rstrip("/") or self._declared
        self._origin = "" if "{" in self.base else origin(self.base)

    def locate(self, own: str | None) -> str:
        """Where an operation's own server, or a token URL, is under the base URL."""
        if not self._origin:
            raise ToolError(
                "not_configured",
                "The API's address is not known, so nothing was sent. Ask the user to"
                f" set {self._variable}, or to pass a base URL.",
            )
        if own is None:
            return self.base
        if origin(own) and not self._replaced:
            return own
        if origin(own) not in ("", origin(self._declared)):
            return self.admit(own)
        path, root = urlsplit(own).path, urlsplit(self._declared).path
        if root != path and not path.startswith(f"{root}/"):
            return urljoin(self._origin, f"/{path.lstrip('/')}")
        return self.base + path.removeprefix(root)

    def admit(self, url: str) -> str:
        if origin(url) == self._origin or origin(url) in self._allowed:
            return url
        raise ToolError(
            "origin_refused",
            f"This call leads to {origin(url) or 'an address'}, which is not the API's"
            " origin, so it was not followed. If the user trusts it, they can add it to"
            " `allow_origins` in toolc.yaml and build again.",
        )
