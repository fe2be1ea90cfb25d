"""A request's values, and how each is written on the wire."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from mimetypes import guess_extension, guess_type
from typing import Any
from urllib.parse import quote, urlencode

import httpx2

from ..endpoint import Endpoint, Style
from ..errors import ToolError, clip
from ..values import leaves, listed, put, to_json, to_text

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_SIMPLE, _FORM, _BRACKETS = Style("simple", False), Style("form"), Style("deepObject")
_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
_COOKIE_SAFE = "!#$%&'()*+/:<=>?@[]^`{|},"
_DATA_URL = re.compile(
    r"data:([\w.+-]+/[\w.+-]+)?(?:;[\w-]+=[\w-]+)*;base64,([A-Za-z0-9+/=\s]*)", re.ASCII
)
_Pairs = Iterator[tuple[str, str]]
_Part = tuple[str, tuple[str | None, bytes, str | None]]
"""A field's name, and its file name, content and media type."""


@dataclass(frozen=True)
class Request:
    endpoint: Endpoint
    path: Mapping[str, Any] = field(default_factory=dict)
    query: Mapping[str, Any] = field(default_factory=dict)
    header: Mapping[str, Any] = field(default_factory=dict)
    cookie: Mapping[str, Any] = field(default_factory=dict)
    body: Any = None
    link: str = ""
    """Where the server said that the next page is, without the query."""

    @property
    def values(self) -> list[Any]:
        places = (self.path, self.query, self.header, self.cookie)
        return [self.endpoint.key, *map(dict, places), self.body]

    def filled(self, slots: Mapping[str, Any]) -> "Request":
        request = self
        for slot, value in slots.items():
            location, _, name = slot.partition(".")
            held: Any = {**(getattr(request, location) or {}), name: value}
            request = replace(request, **{location: held})
        return request

    def url(self, server: str) -> str:
        template = self.endpoint.path.partition("#")[0]
        target = PLACEHOLDER.sub(lambda found: self._segment(found[1]), template)
        path, _, fixed = target.partition("?")
        pairs = [p for p in fixed.split("&") if p.partition("=")[0] not in self.query]
        for name, value in self.query.items():
            style = self.endpoint.styles.get(f"query.{name}", _FORM)
            safe = ":/?@!$'()*,;=[]" if style.allow_reserved else ""
            pairs += [
                f"{quote(key, '[]$')}={text}"
                for key, text in _pairs(name, value, style, safe)
            ]
        query = "&".join(filter(None, pairs))
        return (self.link or server + path) + (f"?{query}" if query else "")

    def encode(self) -> tuple[dict[str, str], bytes | None]:
        """The headers, by lower-case name, and the content."""
        endpoint = self.endpoint
        headers = {"accept": endpoint.accept}
        content = None
        if self.body is not None:
            headers["content-type"], content = _content(endpoint, self.body)
        for name, value in self.header.items():
            style = endpoint.styles.get(f"header.{name}", _SIMPLE)
            text = _joined(value, style, ",", None).strip()
            if not text.isprintable():
                raise _refusal(f"The header {name} cannot hold control characters.")
            headers[name.lower()] = text
        if crumbs := "; ".join(self._crumbs()):
            headers["cookie"] = crumbs
        return headers, content

    def _crumbs(self) -> Iterator[str]:
        for name, value in self.cookie.items():
            style = self.endpoint.styles.get(f"cookie.{name}", _FORM)
            for key, text in _pairs(name, value, style, _COOKIE_SAFE):
                yield f"{quote(key, '[]$')}={text}"

    def _segment(self, name: str) -> str:
        value = self.path.get(name)
        if value is None:
            raise ToolError(
                "missing_value",
                f"{self.endpoint.key} needs `{name}`, which no argument or earlier"
                " step gave.",
            )
        slashes = name in self.endpoint.slashes
        if slashes and isinstance(value, str):
            value = value.removeprefix("/")
        # Some servers decode a path before they resolve it, so encoding is not enough.
        if any(_climbs(to_text(leaf), slashes) for leaf in leaves(value) or [""]):
            raise _refusal(
                f"{clip(to_json(value), 80)} cannot be the `{name}` of a path: an empty"
                " value, `.` or `..` would reach another endpoint. Give the real value."
            )
        style = self.endpoint.styles.get(f"path.{name}", _SIMPLE)
        safe = "/" if slashes else ""
        if style.style == "matrix":
            return "".join(f";{k}={v}" for k, v in _pairs(name, value, style, safe))
        if style.style == "label":
            return "." + _joined(value, style, "." if style.explode else ",", safe)
        return _joined(value, style, ",", safe)


def _climbs(text: str, slashes: bool) -> bool:
    pieces = re.split(r"[/\\]", text)
    hollow = not text.strip("/ ") or (slashes and "" in pieces[:-1])
    return hollow or any(piece.partition(";")[0] in (".", "..") for piece in pieces)


def _refusal(message: str) -> ToolError:
    return ToolError("invalid_arguments", message)


def _is_json(media_type: str | None) -> bool:
    return re.search(r"[/+]json\s*(;|$)", media_type or "", re.IGNORECASE) is not None


def _escaped(value: Any, safe: str | None) -> str:
    """`safe` is what needs no percent-encoding. None is everything."""
    text = "" if value is None else to_text(value)
    return text if safe is None else quote(text, safe)


def _joined(value: Any, style: Style, delimiter: str, safe: str | None) -> str:
    if style.style == "json" or _is_json(style.media_type):
        return _escaped(to_json(value), safe)
    if isinstance(value, dict):
        glue = "=" if style.explode else delimiter
        pairs = ((_escaped(k, safe), _escaped(v, safe)) for k, v in value.items())
        return delimiter.join(map(glue.join, pairs))
    return delimiter.join(_escaped(item, safe) for item in listed(value))


def _pairs(name: str, value: Any, style: Style, safe: str | None) -> _Pairs:
    """Keys as they are, and values escaped."""
    if style.style == "json" or _is_json(style.media_type):
        yield name, _escaped(to_json(value), safe)
    elif style.style == "deepObject":
        yield from ((k, _escaped(v, safe)) for k, v in _brackets(name, value))
    elif not style.explode:
        delimiter = _DELIMITERS.get(style.style)
        glue = _escaped(delimiter, safe) if delimiter else ","
        yield name, _joined(value, style, glue, safe)
    elif isinstance(value, dict):
        for key, child in value.items():
            nested = _BRACKETS if isinstance(child, dict) else style
            yield from _pairs(key, child, nested, safe)
    else:
        yield from ((name, _escaped(item, safe)) for item in listed(value))


def _brackets(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if value in ([], {}):
        yield name, ""
    elif isinstance(value, dict):
        for key, child in value.items():
            yield from _brackets(f"{name}[{key}]", child)
    elif isinstance(value, list):
        for index, child in enumerate(value):
            place = index if isinstance(child, dict | list) else ""
            yield from _brackets(f"{name}[{place}]", child)
    else:
        yield name, value


def _content(endpoint: Endpoint, body: Any) -> tuple[str, bytes]:
    for path in endpoint.base64:
        body = put(body, path, _base64, add=False)
    media_type = endpoint.media_type
    kind = media_type.lower()
    if _is_json(kind):
        return media_type, to_json(body).encode()
    if isinstance(body, dict) and kind.startswith("multipart/"):
        return _multipart(endpoint, body)
    if isinstance(body, dict) and "x-www-form-urlencoded" in kind:
        return media_type, urlencode(list(_form(endpoint, body))).encode()
    stated, content = _upload(body)
    if "*" in kind:
        usual = "text/plain" if kind.startswith("text/") else "application/octet-stream"
        is_raw = isinstance(body, str | bytes)
        media_type = (stated or usual) if is_raw else "application/json"
    return media_type, content


def _upload(value: Any) -> tuple[str | None, bytes]:
    """The media type, if stated, and the bytes. A model writes those as a `data:` URL."""
    if isinstance(value, bytes):
        return None, value
    text = to_text(value)
    if not (url := _DATA_URL.fullmatch(text)):
        return None, text.encode()
    try:
        return url[1], b64decode("".join(url[2].split()), validate=True)
    except ValueError:
        raise _refusal(
            "The base64 in the `data:` URL is cut off or mistyped. Give all of it."
        ) from None


def _base64(value: Any) -> Any:
    if isinstance(value, list):
        return [_base64(child) for child in value]
    return b64encode(value.encode()).decode() if isinstance(value, str) else value


def _form(endpoint: Endpoint, body: Mapping[str, Any]) -> _Pairs:
    for name, value in body.items():
        usual = _BRACKETS if _holds_records(value) else _FORM
        yield from _pairs(name, value, endpoint.styles.get(f"body.{name}", usual), None)


def _multipart(endpoint: Endpoint, body: Mapping[str, Any]) -> tuple[str, bytes]:
    # Fields go as files with no name, since httpx2 would move plain ones to the front.
    parts = [part for name in body for part in _parts(endpoint, name, body)]
    # No content can hold its own hash, and the same call gives the same bytes.
    boundary = sha256(b"".join(part[1] for _, part in parts)).hexdigest()[:32]
    headers = {"content-type": f"multipart/form-data; boundary={boundary}"}
    content = httpx2.Request("POST", "/", headers=headers, files=parts).read()
    kind = endpoint.media_type.partition(";")[0]
    return f"{kind}; boundary={boundary}", content or f"--{boundary}--\r\n".encode()


def _parts(endpoint: Endpoint, name: str, body: Mapping[str, Any]) -> Iterator[_Part]:
    value, style = body[name], endpoint.styles.get(f"body.{name}")
    kind = (style.media_type or "").partition(",")[0] if style else ""
    if name in endpoint.files:
        named = (v for k, v in body.items() if re.fullmatch(r"(?i)file_?name", k))
        filename = to_text(next(named, ""))
        for stated, content in map(_upload, listed(value)):
            own = stated or ("*" not in kind and kind) or guess_type(filename)[0]
            # Many servers tell a file's kind by its name.
            usual = name + (guess_extension(stated or "") or "")
            yield name, (filename or usual, content, own or "application/octet-stream")
        return
    if style is None and _holds_records(value):
        kind, style = "application/json", Style("json")
    for key, text in _pairs(name, value, style or _FORM, None):
        yield key, (None, text.encode(), kind or None)


def _holds_records(value: Any) -> bool:
    return any(isinstance(item, dict) for item in listed(value))
