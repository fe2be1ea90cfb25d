"""What a field's name, and the record around it, say about its value."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from ..words import snake
from .names import Suspicion, describes, is_namesake, names_code, suspicion

_NONE, _, _IF_OPAQUE, _SURE = Suspicion
_CONTENT_KEYS = frozenset(
    {"content", "current", "data", "hash", "key", "new", "old", "value"}
)
"""Under a secret's name, these hold it."""
_PAIR_NAMES = ("name", "Name", "key", "Key", "ParameterKey", "path")
_PAIR_VALUES = frozenset({"value", "Value", "values", "ParameterValue"})
_FLAGS = ("is_secret", "isSecret", "masked", "secret", "secure", "secured", "sensitive")
_SECRET_TYPES = ("secret", "secret_text", "password", "SecureString", "securestring")
_PREFIXED_ID = re.compile(r"[a-z]*auth[a-z]*_\w+")
_BESIDE_A_WORD = frozenset({"lemma", "logprob", "pos", "position", "start_offset"})
_IDENTIFIER = re.compile(r"(^|_)(u?u?id|gid|arn|urn|key|name|slug|path|ref|cursor)s?$")


@lru_cache(maxsize=8192)
def is_suspect(key: str) -> bool:
    """Spares most fields the closer looks."""
    return key in _PAIR_VALUES or names_code(key) or bool(suspicion(key))


@lru_cache(maxsize=8192)
def is_identifier(key: str) -> bool:
    return bool(_IDENTIFIER.search(snake(key)))


def is_code(key: str, value: Any) -> bool:
    """Fewer than three digits are a count, or a chip's pin."""
    is_digits = type(value) in (int, str) and re.fullmatch(r"\d{3,}", str(value))
    return bool(is_digits) and names_code(key)


def level_of(
    key: str, value: Any, record: dict[Any, Any], above: Suspicion
) -> Suspicion:
    if above and (key in _CONTENT_KEYS or key.isupper()):
        # Beside a value, a key is its name.
        return _NONE if key == "key" and "value" in record else _SURE
    if key in _PAIR_VALUES:
        return suspicion(_name_of_pair(record))
    if isinstance(value, str) and is_namesake(key, value):
        return _NONE
    if key == "token" and not _BESIDE_A_WORD.isdisjoint(record):
        return _IF_OPAQUE
    if key == "authorization" and _PREFIXED_ID.fullmatch(str(value)):
        return _NONE  # A payment's.
    # The other fields of a row, which has an id, refer to other rows.
    may_hold = above and not describes(key) and "id" not in record
    return suspicion(key) or (_IF_OPAQUE if may_hold else _NONE)


def named_texts(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Each text, with its field's name or else with that of its pair."""
    if isinstance(value, Mapping):
        for key, child in value.items():
            own = _name_of_pair(value) if key in _PAIR_VALUES else str(key)
            yield from named_texts(child, own)
    elif isinstance(value, list):
        for child in value:
            yield from named_texts(child, name)
    elif isinstance(value, str) and not is_namesake(name, value):
        yield name, value


def _name_of_pair(record: Mapping[Any, Any]) -> str:
    """A setting written as a pair, such as a header or a variable, is named beside it."""
    flagged = any(record.get(flag) is True for flag in _FLAGS)
    if flagged or record.get("type", record.get("Type")) in _SECRET_TYPES:
        return "secret"
    names = (record.get(it) for it in _PAIR_NAMES)
    return max((it for it in names if isinstance(it, str)), key=suspicion, default="")


def secret_columns(record: dict[Any, Any], rows: Any) -> list[str]:
    """The names of a table's columns, if one of them may be a secret's."""
    columns = record.get("columns")
    if not (isinstance(columns, list) and isinstance(rows, list)):
        return []
    names = [str(it.get("name") if isinstance(it, dict) else it) for it in columns]
    fits = all(isinstance(row, list) and len(row) == len(names) for row in rows)
    return names if fits and any(map(suspicion, names)) else []
