"""Which request fields the API wants as base64, though the model should write text."""

import re
from functools import lru_cache

from toolc.openapi.schema import Schema

BASE64_FORMATS = ("byte", "base64")
_DEPTH = 4
_SAYS_BASE64 = re.compile(r"base[ -]?64(?![ -]?url)", re.IGNORECASE)
# Such values are not text underneath, or come from the API already encoded.
_OPAQUE = re.compile(
    r"image|photo|avatar|logo|icon|pdf|zip|audio|video|encrypt|cipher|signature|hash"
    r"|digest|checksum|md5|certificate|token|cursor|key\b|etag|fingerprint",
    re.IGNORECASE,
)
_MAYBE = re.compile(r"\b(?:or|if|unless|optionally|may be|can be)\b", re.IGNORECASE)


def is_base64(name: str, schema: Schema, parent: Schema | None) -> bool:
    value = schema.items or schema
    if value.types != ("string",) or value.enum:
        return False
    encoding = parent.properties.get("encoding") if parent else None
    if encoding is not None and name in ("content", "data"):
        # Where the caller may name another encoding, text can simply be sent as text.
        return encoding.enum == ("base64",)
    if value.format in BASE64_FORMATS:
        return not _OPAQUE.search(name)
    if "64" not in schema.description:
        return False
    said = [s for s in schema.description.split(". ") if _SAYS_BASE64.search(s)]
    return bool(said) and not (
        _OPAQUE.search(f"{name} {schema.description}") or _MAYBE.search(said[0])
    )


def mentions_base64(text: str) -> bool:
    return _SAYS_BASE64.search(text) is not None


@lru_cache(maxsize=65536)
def base64_paths(schema: Schema, depth: int = _DEPTH) -> tuple[str, ...]:
    """Dotted paths from a body. Arrays add no segment."""
    paths: list[str] = []
    record = schema.items or schema
    for name, child in record.properties.items():
        if child.read_only:
            continue
        if is_base64(name, child, record):
            paths.append(name)
        elif depth > 1 and (child.items or child).is_record:
            paths += [f"{name}.{path}" for path in base64_paths(child, depth - 1)]
    return tuple(paths)
