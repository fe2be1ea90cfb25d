"""The Api: what every version of OpenAPI is read into.

Only the order of a multipart body's parts depends on the order of a document's keys:
operations are sorted by path and method, and mappings by key.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any, Literal, NamedTuple, TypeVar

from msgspec import Struct

from toolc.diagnostics import Diagnostic, Place
from toolc.frozen import cached_property
from toolc.openapi.schema import Schema
from toolc.runtime.endpoint import FILE_NAME, Login, names_file

Location = Literal["path", "query", "header", "cookie", "body"]
_T = TypeVar("_T")
_Op = TypeVar("_Op", bound="Operation")


class Slot(NamedTuple):
    """A place in a request that takes a value."""

    location: Location
    name: str | None
    """The wire name; in a body, a top-level property. None is the whole location."""

    def __str__(self) -> str:
        return self.location if self.name is None else f"{self.location}.{self.name}"


class Parameter(Struct, frozen=True, dict=True):
    name: str
    location: Location
    schema: Schema
    required: bool = False
    description: str = ""
    style: str = "form"
    """OpenAPI's style, defaults applied. Also `tabDelimited`, and `json` for `content`."""
    explode: bool = True
    allow_reserved: bool = False
    deprecated: bool = False
    example: Any = None

    @cached_property
    def slot(self) -> Slot:
        return Slot(self.location, self.name)


class Encoding(Struct, frozen=True):
    """How one field of a form or multipart body is written."""

    style: str | None = None
    explode: bool = True
    media_type: str | None = None
    """One, or several with commas between."""


class Body(Struct, frozen=True):
    media_type: str
    """The one that tools send: JSON if offered, then form, multipart, text, binary."""
    schema: Schema
    required: bool = False
    description: str = ""
    encoding: Mapping[str, Encoding] = {}
    optional: bool = False
    """Whether the spec says that it is not required, and does not only keep silent."""
    files: tuple[str, ...] = ()
    """The fields that are uploads, where multipart is offered."""
    parts: tuple[str, ...] = ()
    """The fields in the spec's order, where multipart is offered."""
    structure: Schema | None = None
    """What the spec says of the fields of a body that tools take as text."""


class Link(Struct, frozen=True):
    """An OpenAPI link: how a response feeds another operation."""

    name: str
    target: str
    """The key of that operation."""
    parameters: Mapping[str, Any]
    """Constants or runtime expressions, by parameter name, as the spec wrote them."""
    place: Place


class Success(Struct, frozen=True):
    """What an operation answers when it works."""

    statuses: tuple[str, ...] = ()
    """Every 2xx that is declared. The other fields are of the first that has content."""
    media_type: str | None = None
    schema: Schema | None = None
    example: Any = None
    headers: tuple[str, ...] = ()
    """The headers that any of them, a 303 or a 304 declares, in lower case."""
    redirects: tuple[int, ...] = ()
    """The redirects whose `Location` is the answer."""
    secret_headers: tuple[str, ...] = ()
    """Those of them whose format is `password`."""
    links: tuple[Link, ...] = ()
    observed: Schema | None = None
    """What the server was seen to answer, where `schema` is silent or wrong."""


class Scheme(Struct, frozen=True):
    """A way to authenticate. OpenID Connect and OAuth2 without a token URL are bearer."""

    name: str
    kind: Literal["api_key", "basic", "bearer", "oauth2"]
    location: Literal["header", "query", "cookie"] = "header"
    parameter: str = "Authorization"
    token_url: str | None = None
    """Of the client credentials flow, where the spec has one."""
    scopes: tuple[str, ...] = ()
    """Those that the document's own `security` asks of that flow."""
    login: Login | None = None
    """Its scopes are those that are asked for whatever the tools."""
    description: str = ""


class Operation(Struct, frozen=True, eq=False, dict=True):
    method: str
    path: str
    place: Place
    operation_id: str = ""
    summary: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    deprecated: bool = False
    parameters: tuple[Parameter, ...] = ()
    """Path parameters first, in the path's order, then its own, then its path's."""
    body: Body | None = None
    success: Success = Success()
    security: tuple[tuple[str, ...], ...] = ()
    """Alternatives, each of schemes that go together. The document's, if not its own."""
    scopes: tuple[frozenset[str], ...] = ()
    """Alternatives, each of OAuth scopes that are enough together. Its own only."""
    grants: tuple[Mapping[str, str], ...] = ()
    """Alternatives, each with its schemes' scopes. Empty where none has a scope."""
    token_scopes: Mapping[str, tuple[str, ...]] = {}
    """By scheme with a token URL, its alternatives, where they are not the scheme's."""
    server: str | None = None
    """Set only where it differs from the document's."""
    annotations: Mapping[str, Any] = {}
    """Its `x-toolc`."""

    @cached_property
    def key(self) -> str:
        return f"{self.method} {self.path}"

    @cached_property
    def inputs(self) -> Mapping[Slot, Parameter]:
        """Everything a caller can give: parameters, then the body's writable fields."""
        found = {parameter.slot: parameter for parameter in self.parameters}
        if self.body is None:
            return found
        body, schema = self.body, self.body.schema
        if not schema.is_record:
            whole = Parameter("body", "body", schema, body.required, body.description)
            return {**found, Slot("body", None): whole}
        for name, child in schema.properties.items():
            if not child.read_only:
                found[Slot("body", name)] = Parameter(
                    name,
                    "body",
                    child,
                    name in schema.required,
                    child.description,
                    deprecated=child.deprecated,
                    example=child.example,
                )
        has_own_name = body.files and any(names_file(it.name or "") for it in found)
        for name in body.files:
            many = schema.properties[name].items is not None
            if many or len(body.files) > 1 or not has_own_name:
                parameter = _file_name(name, many=many)
                found[parameter.slot] = parameter
        return found


def _file_name(field: str, *, many: bool) -> Parameter:
    """A part's `filename`, for which OpenAPI has no place."""
    text = {"type": "string"}
    schema = Schema.of({"type": "array", "items": text} if many else text)
    about = "Each file's name, in order," if many else "The file's name,"
    return Parameter(
        field + FILE_NAME, "body", schema, description=f"{about} with its extension."
    )


def per_operation(find: Callable[[_Op], _T]) -> Callable[[_Op], _T]:
    """Keep a function's answer on the operation, as a `cached_property` of its own."""
    name = f"{find.__module__}:{find.__name__}".replace(".", "/")
    setattr(Operation, name, kept := cached_property(find))
    kept.__set_name__(Operation, name)
    return attrgetter(name)


class Excluded(Struct, frozen=True):
    operation: str
    reason: str
    selector: str | None = None
    """The entry of `exclude` that it matches."""
    operation_id: str | None = None


class Api(Struct, frozen=True, eq=False, dict=True):
    title: str
    place: Place
    operations: Mapping[str, Operation]
    """By key, such as `GET /pets/{id}`."""
    version: str = ""
    description: str = ""
    server: str = ""
    """The first server, variables at their defaults. May be only a path, or empty."""
    other_servers: tuple[str, ...] = ()
    schemes: Mapping[str, Scheme] = {}
    security: tuple[tuple[str, ...], ...] = ()
    tags: Mapping[str, str] = {}
    """Descriptions by tag name."""
    annotations: Mapping[str, Any] = {}
    """The document's `x-toolc`."""
    excluded: tuple[Excluded, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()

    def find(self, reference: str) -> Operation | None:
        """The operation that a person means by a key or an operation id."""
        method, _, path = reference.strip().partition(" ")
        return (
            self.operations.get(f"{method.upper()} {path.strip()}")
            or self._by_id.get(reference)
            or self._by_id.get(reference.casefold())
        )

    @cached_property
    def _by_id(self) -> Mapping[str, Operation]:
        named = [
            op for op in reversed(list(self.operations.values())) if op.operation_id
        ]
        folded = {op.operation_id.casefold(): op for op in named}
        return folded | {op.operation_id: op for op in named}
