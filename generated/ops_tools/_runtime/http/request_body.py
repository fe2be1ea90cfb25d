"""A request's body, in the media type and the charset that its endpoint declares."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from dataclasses import replace
from hashlib import sha256
from mimetypes import guess_extension, guess_type
from typing import Any
from urllib.parse import urlencode

import httpx2

from ..endpoint import FILE_NAME, Endpoint, names_file
from ..errors import clip, invalid_arguments
from ..values import DATA_URL, listed, put, to_json, to_text
from .styles import BRACKETS, FORM, is_json, pairs

_MULTIPART, _BYTES = "multipart/form-data", "application/octet-stream"
_CHARSET = re.compile(r";\s*charset\s*=\s*\"?([\w.:-]+)", re.IGNORECASE | re.ASCII)
_XML_ENCODING = re.compile(r"<\?xml\s[^>]{0,80}?encoding=[\"']([\w.-]+)", re.ASCII)
_BOUNDARY = re.compile(r";\s*boundary=[^;]*", re.IGNORECASE)
_Part = tuple[str, tuple[str | None, bytes, str | None]]
"""A field's name, and its file name, content and media type."""


def encoded(endpoint: Endpoint, body: Any) -> tuple[str, bytes]:
    """The Content-Type and the content."""
    for path in endpoint.base64:
        body = put(body, path, _base64, add=False)
    media_type = endpoint.media_type
    kind = media_type.lower()
    if isinstance(body, dict):
        if kind.startswith("multipart/"):
            return _multipart(endpoint, body, media_type)
        # Where the API takes both, only a call with a file gives up JSON's types.
        if any(_has_file(body, name) for name in endpoint.files):
            return _multipart(endpoint, body, _MULTIPART)
        if "x-www-form-urlencoded" in kind:
            return media_type, _form(endpoint, body)
    if is_json(kind):
        return media_type, _json(body, media_type)
    stated, content = _upload(body)
    if "*" in kind:
        usual = "text/plain" if kind.startswith("text/") else _BYTES
        is_raw = isinstance(body, str | bytes)
        media_type = (stated or usual) if is_raw else "application/json"
    return _labelled(media_type, content)


def _charset(media_type: str) -> str | None:
    found = _CHARSET.search(media_type)
    return found[1] if found else None


def _in_charset(text: str, charset: str | None) -> bytes:
    try:
        return text.encode(charset or "utf-8")
    except LookupError:  # Such as `binary`, which names no way to write text.
        return text.encode()
    except UnicodeEncodeError as problem:
        lacking = to_json(clip(text[problem.start : problem.end], 20))
        raise invalid_arguments(
            f"The API takes text in {charset or 'UTF-8'}, which has no {lacking}."
            " Write it another way."
        ) from None


def _labelled(media_type: str, content: str | bytes) -> tuple[str, bytes]:
    if isinstance(content, bytes):
        return media_type, content
    own = _XML_ENCODING.match(content)
    charset = _charset(media_type) or (own[1] if own else None)
    # With no label, many servers read text as ASCII or Latin-1.
    if not (charset or content.isascii()) and media_type.lower().startswith("text/"):
        media_type += "; charset=utf-8"
    return media_type, _in_charset(content, charset)


def _json(body: Any, media_type: str) -> bytes:
    text, charset = to_json(body), _charset(media_type)
    if charset and not charset.lower().startswith("utf"):
        text = re.sub(r"[^\0-\x7f]+", lambda found: json.dumps(found[0])[1:-1], text)
    return _in_charset(text, charset)


def _upload(value: Any) -> tuple[str | None, str | bytes]:
    """The media type, if stated, and the content. A model writes bytes as a `data:` URL."""
    if isinstance(value, bytes):
        return None, value
    text = to_text(value)
    if not (url := DATA_URL.fullmatch(text)):
        return None, text
    try:
        content = b64decode("".join(url["data"].split()), validate=True)
    except ValueError:
        raise invalid_arguments(
            "The base64 in the `data:` URL is cut off or mistyped. Give all of it."
        ) from None
    charset = _charset(url["parameters"])
    return url["type"] and url["type"] + f"; charset={charset}" * bool(charset), content


def _base64(value: Any) -> Any:
    if isinstance(value, list):
        return [_base64(child) for child in value]
    if not isinstance(value, str):
        return value
    content = _upload(value)[1]
    return b64encode(content.encode() if isinstance(content, str) else content).decode()


def _form(endpoint: Endpoint, body: Mapping[str, Any]) -> bytes:
    charset, fields = _charset(endpoint.media_type), []
    for name, value in body.items():
        usual = BRACKETS if _holds_records(value) else FORM
        style = endpoint.styles.get(f"body.{name}", usual)
        fields += [
            (_in_charset(key, charset), _in_charset(text, charset))
            for key, text in pairs(name, value, style, None)
        ]
    return urlencode(fields).encode()


def _has_file(body: Mapping[str, Any], name: str) -> bool:
    return body.get(name) is not None or name + FILE_NAME in body


def _multipart(
    endpoint: Endpoint, body: Mapping[str, Any], media_type: str
) -> tuple[str, bytes]:
    order = {name: place for place, name in enumerate(endpoint.parts)}
    names = dict.fromkeys(name.removesuffix(FILE_NAME) for name in body)
    # A server that streams a file reads no field after it, so unlisted ones go first.
    ordered = sorted(names, key=lambda name: order.get(name, -1))
    # Fields go as files with no name, since httpx2 would move plain ones to the front.
    parts = [part for name in ordered for part in _parts(endpoint, name, body)]
    # No content can hold its own hash, and the same call gives the same bytes.
    boundary = sha256(b"".join(part[1] for _, part in parts)).hexdigest()[:32]
    headers = {"content-type": f"{_MULTIPART}; boundary={boundary}"}
    content = httpx2.Request("POST", "/", headers=headers, files=parts).read()
    kind = f"{_BOUNDARY.sub('', media_type)}; boundary={boundary}"
    return kind, content or f"--{boundary}--\r\n".encode()


def _parts(endpoint: Endpoint, name: str, body: Mapping[str, Any]) -> Iterator[_Part]:
    style = endpoint.styles.get(f"body.{name}")
    kinds = style.media_type.split(", ") if style and style.media_type else []
    if name in endpoint.files and _has_file(body, name):
        for value, filename in _named_files(endpoint, name, body):
            yield name, _file(value, name, filename, kinds)
        return
    value, kind = body.get(name), next((k for k in kinds if "*" not in k), "")
    if style is None and _holds_records(value):
        kind = "application/json"
    for key, text in pairs(name, value, replace(style or FORM, media_type=kind), None):
        label, content = _labelled(kind, text)
        yield key, (None, content, label or None)


def _named_files(
    endpoint: Endpoint, name: str, body: Mapping[str, Any]
) -> Iterator[tuple[Any, str]]:
    files = [] if body.get(name) is None else listed(body[name])
    given = body.get(name + FILE_NAME)
    if given is None and len(files) == len(endpoint.files) == 1:
        given = next((v for k, v in body.items() if names_file(k)), None)
    names = [""] * len(files) if given is None else listed(given)
    if len(names) != len(files):
        raise invalid_arguments(
            f"`{name}` has {len(files)} files and {len(names)} file names. Give one name"
            " for each file."
        )
    return zip(files, map(to_text, names), strict=True)


def _file(
    value: Any, name: str, filename: str, kinds: list[str]
) -> tuple[str, bytes, str]:
    stated, content = _upload(value)
    implied = guess_type(filename)[0]
    concrete = [kind for kind in kinds if "*" not in kind]
    if implied in concrete or len(concrete) < len(kinds):
        concrete.insert(0, implied or "")
    kind = stated or next(filter(None, concrete), implied or _BYTES)
    if not filename:
        # Many servers tell a file's kind by its name.
        extension = kind != _BYTES and guess_extension(kind.partition(";")[0])
        filename = name + (extension or "")
    return filename, _labelled(kind, content)[1], kind


def _holds_records(value: Any) -> bool:
    return any(isinstance(item, dict) for item in listed(value))
