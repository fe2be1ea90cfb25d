"""What generated code declares: the API, its endpoints, and the lists that hold names."""

import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from .writes.model import Fields, Preview, Target

Effect = Literal["read", "write", "destructive"]
WriteKind = Literal["sets", "adds"]
"""A write that sets is harmless twice. Any other adds."""
Security = tuple[tuple[str, ...], ...]
"""Alternatives, each of the names of schemes that go together."""

LOCATIONS = ("path", "query", "header", "cookie", "body")
FILE_NAME = ";filename"
"""After the name of a body's file, the slot of that file's own name."""

SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS", "QUERY", "TRACE"})
_WORD_BREAK = re.compile(
    r"[^A-Za-z0-9]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"
)


def names_file(field: str) -> bool:
    """Whether it is the API's own field for the name of an upload."""
    return re.fullmatch(r"(?i)file_?name", field) is not None


@dataclass(frozen=True, kw_only=True)
class Login:
    """Where a person signs in. What this leaves unsaid is looked for in the metadata."""

    authorization_url: str | None = None
    device_url: str | None = None
    token_url: str | None = None
    device_token_url: str | None = None
    """Only where the two flows have a token URL each."""
    refresh_url: str | None = None
    metadata_url: str | None = None
    client_id: str | None = None
    scopes: tuple[str, ...] = ()
    """Those that the tools need."""
    read_scopes: tuple[str, ...] | None = None
    """Those that the reads need, where they are others."""

    @property
    def has_address(self) -> bool:
        return bool(self.authorization_url or self.device_url or self.metadata_url)


@dataclass(frozen=True)
class Scheme:
    name: str
    kind: Literal["api_key", "basic", "bearer", "oauth2"]
    location: Literal["header", "query", "cookie"] = "header"
    parameter: str = "Authorization"
    token_url: str | None = None
    scopes: tuple[str, ...] = ()
    """Those that an operation needs which names none of its own."""
    login: Login | None = None

    @property
    def takes_token(self) -> bool:
        return self.kind in ("bearer", "oauth2")


@dataclass(frozen=True)
class Api:
    name: str
    package: str | None
    server: str = ""
    schemes: tuple[Scheme, ...] = ()
    security: Security = ()
    allow_origins: tuple[str, ...] = ()
    anthropic_strict: bool = True
    secrets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By operation, those that their names do not give away: `psk`, or `radio.psk`."""
    not_secrets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By operation, the names that only sound secret."""
    mask: tuple[str, ...] = ()
    unmask: tuple[str, ...] = ()

    def variable(self, setting: str) -> str:
        """The environment variable that holds a setting or a scheme's credential."""
        return _WORD_BREAK.sub("_", f"TOOLC {self.name} {setting}").rstrip("_").upper()


@dataclass(frozen=True)
class Style:
    """How a parameter or a form field is written: an OpenAPI style, or `json`."""

    style: str = "form"
    explode: bool = True
    allow_reserved: bool = False
    media_type: str | None = None


@dataclass(frozen=True, kw_only=True)
class Paging:
    """How a list is paged. What this leaves unsaid of the reply is looked for by name."""

    # The parameters that move through the list, and the one that sizes a page
    page: str | None = None
    offset: str | None = None
    cursor: str | None = None
    after: str | None = None
    size: str | None = None
    location: Literal["query", "body", "header"] = "query"
    within: str | None = None
    """The object that holds those parameters."""
    by_hand: bool = False
    """Whether they stay the model's arguments too, since toolc may not find the way."""
    first: int | None = None
    """The number of the first page, or the offset of the first row."""
    max_size: int | None = None

    # Paths in the reply
    next: str | None = None
    more: str | Literal[False] | None = None
    last: str | None = None
    total: str | Literal[False] | None = None
    """False, here and in `more`, where what the server says is known to be wrong."""
    row_key: str | None = None
    """The field of a row that `after` takes."""

    # The parameters' own rules
    min_size: int = 1
    sizes: tuple[int, ...] = ()
    """The only sizes that are allowed, in order."""
    default_size: int | None = None
    required: bool = False
    """Whether even the first page must be asked for by its page or offset."""
    as_text: tuple[str, ...] = ()
    """The parameters whose numbers are written as strings."""

    @property
    def position(self) -> str | None:
        """The parameter that counts pages or rows."""
        return self.page or self.offset

    @property
    def parameter(self) -> str | None:
        """One that moves through the list, if any does."""
        return self.position or self.cursor or self.after

    @property
    def parameters(self) -> tuple[str, ...]:
        """All that it names, the size included."""
        own = self.page, self.offset, self.cursor, self.after, self.size
        return tuple(dict.fromkeys(filter(None, own)))


@dataclass(frozen=True, eq=False)
class Endpoint:
    """One operation. A slot is written `location.name`, as in `query.labels`."""

    method: str
    path: str
    _: KW_ONLY
    effect: Effect | None = None
    """By default, what the method implies."""
    unsure: bool = False
    """Only its words say that it reads, so it may write."""
    action: str = ""
    """What it does, in words, for dry runs and approvals."""
    media_type: str = "application/json"
    accept: str = "application/json, */*;q=0.8"
    styles: Mapping[str, Style] = field(default_factory=dict)
    slashes: tuple[str, ...] = ()
    """Path parameters that hold a path."""
    base64: tuple[str, ...] = ()
    """Fields of the body that are given as text and sent as base64."""
    files: tuple[str, ...] = ()
    """Fields that are uploads. A body that holds one is sent as multipart."""
    parts: tuple[str, ...] = ()
    """The order of a multipart body's fields. By default, that in which they come."""
    optional_body: bool = False
    """Whether no body is sent, and not an empty one, when no field has a value."""
    server: str | None = None
    security: Security | None = None
    scopes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By scheme, what a token is asked for: alternatives, with spaces between scopes."""
    credential_slots: Mapping[str, str] = field(default_factory=dict)
    inject: Mapping[str, str] = field(default_factory=dict)
    """Slots, each with the key of the call's context that fills it."""
    shows: tuple[str, ...] = ()
    """The reply's headers that are part of the answer, in lower case."""
    redirects: tuple[int, ...] = ()
    """The redirects that the spec calls success."""
    gives_file: bool = False
    """Whether the reply is a text or a file, even one that happens to hold JSON."""
    rows: str | None = None
    """Where a list's rows are in the reply. Empty for a bare array."""
    paging: Paging | None = None
    is_log: bool = False
    """Whether `search` reads all of its rows, as lines."""
    makes: str | None = None
    """The kind of thing that it adds. Once that is removed, a repeat is no duplicate."""
    removes: str | None = None
    idempotency_slot: str | None = None
    check_with: str | None = None
    """The tool that would show whether this write happened."""
    target: Target | None = None
    merge: Fields | None = None
    """Set where the API clears the fields that are not sent."""
    field_mask: str | None = None
    """The query parameter that names the fields which a patch changes."""
    if_match: str | None = None
    deletes: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    """By a field's name, at any depth, the values with which it needs approval."""
    preview: Preview | None = None

    @property
    def key(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def writes(self) -> bool:
        return self.effect != "read" if self.effect else self.method not in SAFE_METHODS


@dataclass(frozen=True, eq=False)
class Lookup:
    """A list whose rows pair names with ids."""

    noun: str
    endpoint: Endpoint
    id: str = "id"
    names: tuple[str, ...] = ("name",)
    search: str | None = None
    """The query parameter that narrows the rows by name."""
    by_id: Endpoint | None = None
    """Reads one row. Its last path parameter is the id."""
    query: Mapping[str, Any] = field(default_factory=dict)
    """Sent with every read, to lift a default filter that would hide rows."""
    tool: str | None = None
