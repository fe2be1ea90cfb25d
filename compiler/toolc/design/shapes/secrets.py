"""Which fields of an answer are secrets, and which operations exist to give one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from toolc.design.shapes.fields import fields_of
from toolc.facts.model import Operation
from toolc.facts.resources import noun
from toolc.openapi.schema import Schema
from toolc.runtime.secrets import is_secret
from toolc.words import singular, snake, split, word_set

_GRANTS = word_set(
    "auth authenticate authorization credential key login oauth oauth2 signin"
)
_SECRET_ITSELF = word_set("data hash key sha1 string_data value")
"""What the secret is called in a record that is about one."""
_USUAL = (
    "access_token",
    "api_key",
    "key",
    "password",
    "refresh_token",
    "secret",
    "token",
)


@dataclass(frozen=True)
class SecretFields:
    marked: tuple[str, ...]
    """The runtime knows these by their names."""
    unmarked: tuple[str, ...]

    @property
    def all(self) -> tuple[str, ...]:
        return self.marked + self.unmarked

    def among(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if path in self.unmarked or is_secret(path)]


def makes_secret(op: Operation) -> bool:
    """Whether handing over a secret is its purpose, as for a token or a login."""
    if op.method == "DELETE" or op.rows is not None:
        return False
    last = op.path.rstrip("/").rpartition("/")[2]
    if op.effect == "read" and op.method == "GET":
        return is_secret(last) and not last.endswith(("s", "}"))
    words = [singular(word) for word in (*split(last), noun(op).rpartition("_")[2])]
    about_one = is_secret(noun(op)) or any(is_secret(w) or w in _GRANTS for w in words)
    return about_one and op.method == "POST"


def secret_fields(
    fields: Mapping[str, Schema], ops: Sequence[Operation], *, made: bool
) -> SecretFields:
    if made and not fields:
        return SecretFields(_USUAL, ())
    about_one = any(is_secret(noun(op)) for op in ops)
    unmarked = [
        name
        for name, schema in fields.items()
        if not is_secret(name)
        and (schema.additional or schema).types == ("string",)
        and (
            schema.format == "password" or (about_one and snake(name) in _SECRET_ITSELF)
        )
    ]
    nested = (f"{n}.{k}" for n in fields if made for k in fields_of(fields[n]))
    return SecretFields(tuple(filter(is_secret, (*fields, *nested))), tuple(unmarked))
