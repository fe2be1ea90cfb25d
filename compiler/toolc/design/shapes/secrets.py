"""Which secrets a shape lets into a result."""

from collections.abc import Collection, Iterable, Mapping

from toolc.design.shapes.fields import fields_of
from toolc.openapi.schema import Schema
from toolc.runtime.secrets import is_secret, names_code
from toolc.runtime.secrets.names import suspicion

_USUAL = (
    "access_token",
    "api_key",
    "key",
    "password",
    "refresh_token",
    "secret",
    "token",
)


def made_secrets(fields: Mapping[str, Schema], places: Collection[str]) -> list[str]:
    """The paths of what an operation exists to hand over. Empty is the whole reply."""
    if not fields:
        return [""] if "reply" in places else list(_USUAL)
    nested = (f"{name}.{key}" for name in fields for key in fields_of(fields[name]))
    return [it for it in (*fields, *nested) if is_secret(it) or _is_among(it, places)]


def kept_secrets(keep: Iterable[str], places: Collection[str]) -> list[str]:
    return [
        it for it in keep if suspicion(it) or names_code(it) or _is_among(it, places)
    ]


def _is_among(path: str, places: Collection[str]) -> bool:
    if "." in path:
        return path in places or path.rpartition(".")[2] in places
    return any(it.rpartition(".")[2] == path for it in places)
