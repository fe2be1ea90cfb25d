"""A request's values, and how each is written on the wire."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote, unquote

from ..endpoint import Endpoint
from ..errors import invalid_arguments
from ..values import at
from .paths import filling
from .request_body import encoded
from .styles import FORM, SIMPLE, joined, pairs

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_COOKIE_SAFE = "!#$%&'()*+/:<=>?@[]^`{|},"


@dataclass(frozen=True)
class Request:
    endpoint: Endpoint
    path: Mapping[str, Any] = field(default_factory=dict)
    query: Mapping[str, Any] = field(default_factory=dict)
    header: Mapping[str, Any] = field(default_factory=dict)
    cookie: Mapping[str, Any] = field(default_factory=dict)
    body: Any = None
    link: str = ""
    """Where the server said that the next page is. `query` adds to its own."""
    only_if: tuple[str, ...] = ()
    """Of a planned write: what the replies before it must turn out to be."""
    times: int = 1
    """How often a planned write may be sent, by retries and loops."""

    @property
    def values(self) -> list[Any]:
        places = (self.path, self.query, self.header, self.cookie)
        return [self.endpoint.key, *map(dict, places), self.body]

    def at(self, slot: str) -> Any:
        location, _, path = slot.partition(".")
        values = getattr(self, location)
        return at(values, path) if isinstance(values, dict) else None

    def filled(self, slots: Mapping[str, Any]) -> "Request":
        request = self
        for slot, value in slots.items():
            location, _, name = slot.partition(".")
            held: Any = {**(getattr(request, location) or {}), name: value}
            request = replace(request, **{location: held})
        return request

    def url(self, server: str) -> str:
        template = self.endpoint.path.partition("#")[0]
        target = PLACEHOLDER.sub(
            lambda found: filling(self.endpoint, found, self.path.get(found[1])),
            template,
        )
        path, _, fixed = (self.link or target).partition("?")
        written = fixed.split("&")
        members = [p for p in written if unquote(p.partition("=")[0]) not in self.query]
        for name, value in self.query.items():
            style = self.endpoint.styles.get(f"query.{name}", FORM)
            safe = ":/?@!$'()*,;=[]" if style.allow_reserved else ""
            members += [
                f"{quote(key, '[]$')}={text}"
                for key, text in pairs(name, value, style, safe)
            ]
        query = "&".join(filter(None, members))
        return (path if self.link else server + path) + (f"?{query}" if query else "")

    def encode(self) -> tuple[dict[str, str], bytes | None]:
        """The headers, by lower-case name, and the content."""
        endpoint = self.endpoint
        headers = {"accept": endpoint.accept}
        content = None
        if self.body is not None:
            headers["content-type"], content = encoded(endpoint, self.body)
        for name, value in self.header.items():
            style = endpoint.styles.get(f"header.{name}", SIMPLE)
            text = joined(value, style, ",", None).strip()
            if not text.isprintable():
                raise invalid_arguments(
                    f"The header {name} cannot hold control characters."
                )
            headers[name.lower()] = text
        if crumbs := "; ".join(filter(None, (headers.get("cookie"), *self._crumbs()))):
            headers["cookie"] = crumbs
        return headers, content

    def _crumbs(self) -> Iterator[str]:
        for name, value in self.cookie.items():
            style = self.endpoint.styles.get(f"cookie.{name}", FORM)
            for key, text in pairs(name, value, style, _COOKIE_SAFE):
                yield f"{quote(key, '[]$')}={text}"
