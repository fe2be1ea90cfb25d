"""Puts a value in its place in a path, whole, and with no way out of that place."""

import re
from typing import Any
from urllib.parse import quote, unquote

from ..endpoint import Endpoint
from ..errors import ToolError, clip, invalid_arguments
from ..values import leaves, pending_in, to_json, to_text
from .styles import SIMPLE, joined, pairs

_LITERAL = re.compile(r"'[^']*'")


def filling(endpoint: Endpoint, placeholder: re.Match[str], value: Any) -> str:
    """What stands for a `{name}` of the endpoint's path."""
    name, before = placeholder[1], placeholder.string[: placeholder.start()]
    if value is None:
        raise ToolError(
            "missing_value",
            f"{endpoint.key} needs `{name}`, which no argument or earlier step gave.",
        )
    slashes = name in endpoint.slashes
    if slashes and isinstance(value, str) and before.endswith("/"):
        value = value.removeprefix("/")
    safe = "/" if slashes else ""
    texts = ["" if leaf is None else to_text(leaf) for leaf in leaves(value) or [None]]
    quoted = before.count("'") % 2 and "'" in placeholder.string[placeholder.end() :]
    if quoted:
        # OData's text, in which an apostrophe is written twice.
        written = joined(value, SIMPLE, ",", f"{safe}'").replace("'", "''")
        texts = [text and f"'{text}'" for text in texts]
    else:
        written = _styled(endpoint, name, value, safe)
        texts.append(unquote(written))
    cannot = f"{clip(to_json(value), 80)} cannot be the `{name}` of a path"
    # Some servers decode a path before they read it, so encoding is not enough.
    if any(_climbs(text, slashes) for text in texts):
        raise invalid_arguments(
            f"{cannot}: an empty value, `.` or `..` would reach another endpoint. Give"
            " the real value."
        )
    in_key = not quoted and before.count("(") > before.count(")")
    if in_key and isinstance(value, str) and not pending_in(value) and _ends_key(value):
        raise invalid_arguments(
            f"{cannot}: it would be read as more than one key. Put text between"
            " apostrophes and double those in it, as in 'O''Dell'."
        )
    return written


def _styled(endpoint: Endpoint, name: str, value: Any, safe: str) -> str:
    style = endpoint.styles.get(f"path.{name}", SIMPLE)
    if style.style == "matrix":
        members = pairs(name, value, style, safe)
        return "".join(f";{quote(key, '[]$')}={text}" for key, text in members)
    if style.style == "label":
        return "." + joined(value, style, "." if style.explode else ",", safe)
    return joined(value, style, ",", safe)


def _climbs(text: str, slashes: bool) -> bool:
    pieces = re.split(r"[/\\]", text)
    hollow = not text.strip("/ ") or (slashes and "" in pieces[:-1])
    return hollow or any(piece.partition(";")[0] in (".", "..") for piece in pieces)


def _ends_key(text: str) -> bool:
    return re.search(r"['()=]", _LITERAL.sub("", text)) is not None
