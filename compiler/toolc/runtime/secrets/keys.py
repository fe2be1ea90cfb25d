"""A field that is called just `key`: as often a row's name or an entry's as a secret."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from ..words import snake
from .names import Suspicion, holds_secret, is_opaque, is_secret, may_grant

KEY_NAMES = ("key", "Key")
_BESIDE_A_NAME = re.compile(r"values?|(doc_)?count|size|e_?tag|bucket|content_type")
"""An entry of a map, a group of rows or a stored object has these."""
_BESIDE_A_GRANT = re.compile(r"scopes?|last_used\w*|revoked\w*")
_OWN_ID = re.compile(r"_?(u?u?id|gid)")
_LABEL = re.compile(r"name|label|title|description")
_LONG_RUN = re.compile(r"(?=[^\W_]{0,11}\d)[^\W_]{12}")
"""A UUID has one, and a name such as `AWS_S3_BUCKET` has none."""
_PLACE = re.compile(r"[a-z][a-z\d_-]*[/:]|.*\.\w{2,5}$|[\d/]{5,}/")
"""A path, a file's name or a key in a namespace."""


def is_secret_key(
    text: str, record: Mapping[Any, Any], owners: Collection[str], ids: Collection[str]
) -> bool:
    """`owners` may be what the record is called. `ids` are what operations take."""
    if not is_opaque(text) or _PLACE.match(text):
        return False
    beside = [snake(str(name)) for name in record]
    kinds = (record.get(it) for it in ("object", "type", "kind"))
    nouns = [
        snake(it).removesuffix("s")
        for it in (*owners, *kinds)
        if it and isinstance(it, str)
    ]
    names = [f"{it.removesuffix('_key')}_key" for it in nouns]
    if any(map(_BESIDE_A_NAME.fullmatch, beside)) or not all(map(may_grant, names)):
        return False
    is_key_row = any(it.rpartition("_")[2] == "key" or is_secret(it) for it in nouns)
    if is_key_row or any(map(_BESIDE_A_GRANT.fullmatch, beside)):
        return bool(_LONG_RUN.search(text))
    if any(name in ids for name in names):
        return False
    if not any(map(_OWN_ID.fullmatch, beside)):
        is_all_that_names_it = len(record) > 2 and not any(
            map(_LABEL.fullmatch, beside)
        )
        if is_all_that_names_it or "key" in ids:
            return False
    return holds_secret(Suspicion.IF_RANDOM, text)
