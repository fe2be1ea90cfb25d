"""How each operation goes on the wire, and which of its slots the model never sees."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from toolc.config.model import ArgumentConfig, ToolConfig
from toolc.design.arguments.base64_fields import base64_paths
from toolc.design.arguments.credentials import Credentials
from toolc.design.descriptions import prose
from toolc.design.descriptions.openings import own_account
from toolc.design.names.locked import Names
from toolc.design.scopes import Scopes
from toolc.facts.logs import lists_lines
from toolc.facts.model import Api, Operation
from toolc.facts.optional_bodies import can_omit_body
from toolc.facts.paging import paging_slots
from toolc.facts.reply_headers import ReplyHeaders
from toolc.facts.slashes import spans_segments, uses_resource_names
from toolc.facts.update import field_mask
from toolc.facts.write import thing_made, thing_removed
from toolc.frozen import replace
from toolc.openapi import media
from toolc.openapi.model import Parameter, Slot
from toolc.openapi.schema import Schema
from toolc.runtime.endpoint import SAFE_METHODS, Effect, Endpoint, Paging, Style
from toolc.words import snake, split
from toolc.workflows.mined.findings import Mined

# OpenAPI says to ignore the first two, and the HTTP client owns the others.
_MANAGED_HEADERS = ("accept", "content-type", "content-length", "host", "connection")
_NO_CONFIG = ArgumentConfig()


class Wiring(Struct, frozen=True):
    endpoint: Endpoint
    hidden: frozenset[Slot]
    readable: frozenset[str] = frozenset()
    """The fields of its body that the row can supply."""


def argument_config(config: ToolConfig, *names: str | None) -> ArgumentConfig:
    for name in names:
        if name in config.arguments:
            return config.arguments[name]
    return _NO_CONFIG


class Wirer:
    def __init__(self, api: Api, inject: Mapping[str, str], mined: Mined) -> None:
        self.credentials, self.scopes = Credentials(api), Scopes(api)
        self._api, self._mined = api, mined
        self._resource_names = uses_resource_names(api)
        self._reply_headers = ReplyHeaders(api)
        self._inject = {name.lower(): key for name, key in inject.items()}

    def wire(
        self,
        op: Operation,
        config: ToolConfig,
        check_with: str | None,
        before: Names | None,
    ) -> Wiring:
        paging, driven = _paging(op, before)
        access = self.credentials.access(op)
        injected = dict(self._injected(op))
        writes = op.effect != "read"
        keys = [slot for slot, p in op.inputs.items() if _is_idempotency_key(p, writes)]
        endpoint = Endpoint(
            op.method,
            op.path,
            effect=None if op.effect == _implied_effect(op.method) else op.effect,
            unsure=op.is_unsure_read,
            action=_action(op) if writes else "",
            styles=dict(_styles(op)),
            slashes=tuple(self._slashes(op, config)),
            base64=_base64(op, config),
            files=op.body.files if op.body else (),
            parts=_parts(op),
            optional_body=can_omit_body(op),
            server=op.server,
            security=None if access.security == self._api.security else access.security,
            scopes=self.scopes.for_client(op),
            credential_slots=access.filled,
            inject={str(slot): name for slot, name in injected.items()},
            shows=self._reply_headers.shown(op),
            redirects=op.success.redirects,
            gives_file=_gives_file(op),
            rows=op.rows,
            paging=paging,
            is_log=lists_lines(op),
            field_mask=field_mask(op),
            makes=thing_made(op),
            removes=thing_removed(op),
            idempotency_slot=str(keys[0]) if keys else None,
            check_with=check_with if writes else None,
            **_media_types(op),
        )
        hidden = {
            *access.hidden,
            *injected,
            *driven,
            *keys,
            *(p.slot for p in op.parameters if _is_managed(p)),
        }
        if _is_empty(op):
            hidden.add(Slot("body", None))
        return Wiring(endpoint, frozenset(hidden))

    def _injected(self, op: Operation) -> Iterator[tuple[Slot, str]]:
        for slot in op.inputs if self._inject else ():
            if (name := (slot.name or "").lower()) in self._inject:
                yield slot, self._inject[name]

    def _slashes(self, op: Operation, config: ToolConfig) -> Iterator[str]:
        for p in op.parameters:
            if p.location != "path":
                continue
            spans = argument_config(config, p.name, snake(p.name)).slashes
            if spans is None:
                seen = (op.key, p.name) in self._mined.slashes
                spans = seen or spans_segments(op, p, self._resource_names)
            if spans:
                yield p.name


def _paging(op: Operation, before: Names | None) -> tuple[Paging | None, set[Slot]]:
    """Also the slots that toolc alone fills. An argument that callers know stays."""
    slots = set(paging_slots(op))
    is_asked_for = {"config", "probe"} & {op.facts.paging.source, op.facts.rows.source}
    if op.paging is None or before is None or is_asked_for:
        return op.paging, slots
    known = {slot for slot in slots if (*slot, "") in before.arguments}
    return replace(op.paging, by_hand=True) if known else op.paging, slots - known


def _implied_effect(method: str) -> Effect:
    if method in SAFE_METHODS:
        return "read"
    return "destructive" if method == "DELETE" else "write"


def _is_managed(parameter: Parameter) -> bool:
    return parameter.location == "header" and parameter.name.lower() in _MANAGED_HEADERS


def _is_idempotency_key(parameter: Parameter, writes: bool) -> bool:
    if "dempoten" not in parameter.name.lower():
        return False
    # In a read's query or in a path, it names the earlier write that is asked about.
    sent = parameter.location == "header" or (writes and parameter.location != "path")
    return sent and split(parameter.name)[-1] in ("key", "token", "id")


def _is_empty(op: Operation) -> bool:
    """Some specs give every operation a form, though it has no fields."""
    if op.body is None or op.body.required or op.body.schema.types != ("object",):
        return False
    has_fields = op.body.schema.properties or op.body.schema.additional
    return not has_fields and (
        op.method == "GET" or media.kind(op.body.media_type) == "form"
    )


def _action(op: Operation) -> str:
    return prose.opening(own_account(op)[:1], 100).rstrip(".")


def _media_types(op: Operation) -> dict[str, Any]:
    types = {}
    if op.body:
        types["media_type"] = _as_header(op, "content-type", op.body.media_type)
    answer = _as_header(op, "accept", op.success.media_type or media.JSON)
    if answer == media.JSON or not media.is_sendable(answer.replace("/*", "/x")):
        return types
    parameters = (part.partition("=")[0].strip() for part in answer.split(";")[1:])
    if {name.lower() for name in parameters} - {"charset", ""}:
        # With a fallback, a server would answer in another version and not refuse.
        types["accept"] = answer
    elif media.essence(answer) != media.JSON:
        types["accept"] = f"{answer}, */*;q=0.8"
    return types


def _as_header(op: Operation, name: str, media_type: str) -> str:
    """Specs often give a media type's version only as the value of a header parameter."""
    for p in op.parameters:
        if p.location == "header" and p.name.lower() == name:
            values = p.schema.enum or ()
            stated = str(values[0] if len(values) == 1 else p.schema.default)
            alike = media.kind(stated) == media.kind(media_type) == "json"
            if alike and media_type == media.JSON and media.is_sendable(stated):
                return stated
    return media_type


def _gives_file(op: Operation) -> bool:
    answer, schema = op.success.media_type or "*/*", op.success.schema
    is_data = schema is not None and schema.types != ("string",)
    return media.kind(answer) in ("text", "binary") and not (is_data or "*/*" in answer)


def _styles(op: Operation) -> Iterator[tuple[str, Style]]:
    for p in op.parameters:
        usual = p.style == ("form" if p.location in ("query", "cookie") else "simple")
        reserved = p.allow_reserved and p.location == "query"
        exploded_as_usual = p.explode == (p.style == "form") or _is_scalar(p.schema)
        if reserved or not (usual and exploded_as_usual):
            yield str(p.slot), Style(p.style, p.explode, reserved)
    for name, how in op.body.encoding.items() if op.body else ():
        style = Style(how.style or "form", how.explode, media_type=how.media_type)
        if style != Style():
            yield f"body.{name}", style


def _is_scalar(schema: Schema) -> bool:
    return not ("array" in schema.types or "object" in schema.types or schema.variants)


def _base64(op: Operation, config: ToolConfig) -> tuple[str, ...]:
    if op.body is None:
        return ()
    paths = set(base64_paths(op.body.schema)) - set(op.body.files)
    for slot in op.inputs if config.arguments else ():
        said = argument_config(config, slot.name, snake(slot.name or "")).base64
        if slot.location == "body" and slot.name and said is not None:
            paths = paths | {slot.name} if said else paths - {slot.name}
    return tuple(sorted(paths))


def _parts(op: Operation) -> tuple[str, ...]:
    parts = op.body.parts if op.body else ()
    return parts if len(parts) > 1 else ()
