"""What toolc.yaml and x-toolc can say.

Plain dataclasses, which pydantic checks only when there is something to check: most
builds have no config, and need not pay for importing it.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

Risk = Literal["private", "untrusted", "outbound"]


class _Section:
    __pydantic_config__: ClassVar[Any] = {
        "extra": "forbid",
        "use_attribute_docstrings": True,
        "alias_generator": lambda name: name.rstrip("_"),
    }


@dataclass(frozen=True)
class ArgumentConfig(_Section):
    name: str | None = None
    """A new name. The old one stops working."""
    description: str | None = None
    """Replaces the spec's text, and is never shortened."""
    enum: tuple[str | int | float, ...] | None = None
    """The only values allowed; for a list, of its items."""
    default: Any = None
    """Sent when the model gives none."""
    hide: bool | None = None
    """Offer no such argument, and send nothing for it but a default that is needed."""
    value: Any = None
    """Always send this, and offer no such argument."""
    schema: dict[str, Any] | None = None
    """A JSON Schema in place of the spec's, where the server takes more or less."""
    slashes: bool | None = None
    """A path parameter that holds a path, whose slashes are sent as they are."""
    base64: bool | None = None
    """The API wants base64; the model gives plain text."""
    lookup: str | Literal[False] | None = None
    """The list operation that turns a name into this id, or false for none."""


@dataclass(frozen=True)
class PagingConfig(_Section):
    page: str | None = None
    """The parameter that takes a page's number."""
    offset: str | None = None
    """The parameter that takes how many rows to pass over."""
    cursor: str | None = None
    """The parameter that takes the token in `next`."""
    after: str | None = None
    """The parameter that takes the last row's `row_key`."""
    size: str | None = None
    """The parameter that takes how many rows a page holds."""
    location: Literal["query", "body", "header"] | None = None
    """Where those parameters are, if their names leave that open."""
    within: str | None = None
    """The object that holds them, if their names leave that open."""
    by_hand: bool | None = None
    """Keep them as arguments too."""
    first: int | None = None
    """The number of the first page, or the offset of the first row."""
    max_size: int | None = None
    """The largest `size` that the server takes."""
    next: str | None = None
    """The next page's link or token: a dotted path in the reply, or `header:NAME`."""
    more: str | Literal[False] | None = None
    """Likewise, what is true while more rows follow. False disbelieves the reply."""
    last: str | None = None
    """Likewise, what is true on the last page."""
    total: str | Literal[False] | None = None
    """Likewise, the number of rows in the whole list. False disbelieves the reply."""
    row_key: str | None = None
    """The field of a row that `after` takes. By default `id`."""


@dataclass(frozen=True)
class ToolConfig(_Section):
    name: str | None = None
    """Without the API's prefix. The earlier name stays as an alias."""
    description: str | None = None
    """Replaces the spec's text."""
    visible: bool | None = None
    """Whether a model starts with it. True may exceed the usual budget."""
    drop: bool | None = None
    """Emit no tool of its own for this operation. Workflows may still call it."""
    effect: Literal["read", "write", "destructive"] | None = None
    """What a call does. A workflow is never milder than its steps."""
    write: Literal["sets", "adds"] | None = None
    """A write that sets is harmless twice. A repeat of one that adds is held back."""
    identifiers: dict[str, str] | None = None
    """The parameters that hold an id, each with the noun of whose: `{owner: user}`."""
    rows: str | Literal[False] | None = None
    """The dotted path to a list's rows: `.` for the whole answer, false for no list."""
    paging: PagingConfig | Literal[False] | None = None
    """How the next page is asked for, or false to leave its parameters as arguments."""
    ignores: tuple[str, ...] | None = None
    """The optional parameters that the server ignores, and that no tool offers."""
    update: Literal[False, "patches", "replaces"] | None = None
    """What becomes of a row's fields that are not sent. Where the API `replaces` them,
    the row is read first. False is for an action, which has no row."""
    preview: bool | None = None
    """Whether a dry run may send the request with the API's own preview turned on."""
    approval: bool | None = None
    """Whether a call needs approval. By default, destructive tools do."""
    reason: bool | None = None
    """Whether a call must give a reason. Destructive tools always must."""
    risks: tuple[Risk, ...] | None = None
    """Reads private data; reads text that outsiders wrote; sends data out."""
    arguments: dict[str, ArgumentConfig] = field(default_factory=dict)
    """By the API's own name or the argument's."""


@dataclass(frozen=True)
class ShapeConfig(_Section):
    keep: tuple[str, ...] = ()
    """Dotted paths to show in concise results, whole and unmasked."""
    drop: tuple[str, ...] = ()
    """Dotted paths to leave out of concise results."""
    rename: dict[str, str] = field(default_factory=dict)
    """New names, by the API's names."""
    base64: tuple[str, ...] = ()
    """Fields that the API sends as base64, and the model reads as text."""


@dataclass(frozen=True)
class CheckConfig(_Section):
    that: str
    """A condition, such as `status == 'failed'`."""
    message: str
    """What the model, or the approver, is told."""


@dataclass(frozen=True)
class WaitConfig(_Section):
    call: str
    """The read to repeat."""
    until: str
    """A condition on its reply that says that the work has ended."""
    failed: str | None = None
    """A condition that says that it ended badly."""
    args: dict[str, Any] = field(default_factory=dict)
    """As for a step."""


@dataclass(frozen=True)
class StepConfig(_Section):
    call: str
    """An operation id, or a method and path."""
    args: dict[str, Any] = field(default_factory=dict)
    """Constants, or expressions such as `$inputs.job` and `$steps.run.id`."""
    open: bool = False
    """Offer the operation's other optional parameters as arguments too."""
    optional: bool = False
    """A read that runs only if the call's `include` names it."""
    when: str | None = None
    """The step runs only if this condition holds."""
    for_each: str | None = None
    """A list. The step runs for each item, which is `$row`."""
    for_each_where: str | None = None
    """A condition that those items must meet."""
    where: str | None = None
    """Keep the rows that meet this condition."""
    pick: Literal["only", "first", "latest", "earliest"] | None = None
    """Make one row the result."""
    by: str | None = None
    """The field that `latest` and `earliest` compare."""
    key: str | None = None
    """A field that tells rows apart. An optional argument then picks another by it."""
    search: tuple[str, ...] = ()
    """Keep the lines that hold any of these literal terms."""
    context_lines: int = 2
    """The lines to show around each match."""
    tail: int | None = None
    """Show this many last lines of a log, when there is nothing to search for."""
    require: tuple[CheckConfig, ...] = ()
    """Checked after the step. One that fails, or cannot be judged, ends the call."""
    approval: tuple[CheckConfig, ...] = ()
    """Checked after the step. One that holds, or cannot be judged, needs approval."""
    wait: WaitConfig | None = None
    """After a write, follow the work to its end."""
    show: bool = True
    """False keeps the step out of the result."""


@dataclass(frozen=True)
class InputConfig(_Section):
    description: str = ""
    """By default, that of the parameter which it fills."""
    schema: dict[str, Any] | None = None
    """A JSON Schema. By default, that of the parameter which it fills."""
    required: bool | None = None
    """Whether the model must give it."""
    default: Any = None
    """Used when the model gives none."""


@dataclass(frozen=True)
class WorkflowConfig(_Section):
    steps: dict[str, StepConfig]
    """In order. Each one's name is a key of the result."""
    description: str = ""
    """What the model reads."""
    anchor: str | None = None
    """The step that the tool is about: by default the last write, or else the first."""
    inputs: dict[str, InputConfig] = field(default_factory=dict)
    """About the arguments that steps name as `$inputs.NAME`."""


@dataclass(frozen=True)
class MinedConfig(_Section):
    """Verdicts on what traces and the spec suggest, each written `anchor -> step`."""

    accept: tuple[str, ...] = ()
    """Merge these, though the evidence is thin."""
    optional: tuple[str, ...] = ()
    """Merge these, and run the step only if `include` names it."""
    reject: tuple[str, ...] = ()
    """An anchor alone rejects its whole workflow."""


@dataclass(frozen=True)
class TracesConfig(_Section):
    episode_header: str | None = None
    """A request header whose value names the episode."""
    idle_seconds: float = 300
    """A longer pause starts a new episode, where nothing else tells them apart."""


@dataclass(frozen=True)
class FlowConfig(_Section):
    authorizationUrl: str | None = None
    deviceAuthorizationUrl: str | None = None
    tokenUrl: str | None = None
    refreshUrl: str | None = None
    scopes: dict[str, str | None] = field(default_factory=dict)
    """All are asked for, if the spec's operations name none."""


@dataclass(frozen=True)
class FlowsConfig(_Section):
    authorizationCode: FlowConfig | None = None
    deviceAuthorization: FlowConfig | None = None
    clientCredentials: FlowConfig | None = None


@dataclass(frozen=True)
class SchemeConfig(_Section):
    """OpenAPI's Security Scheme Object, and `clientId`."""

    type: Literal["http", "apiKey", "oauth2", "openIdConnect"] | None = None
    """Leave it out to add to the spec's scheme of this name."""
    scheme: str | None = None
    """Of `http`: basic or bearer."""
    in_: Literal["header", "query", "cookie"] | None = None
    name: str | None = None
    flows: FlowsConfig | None = None
    openIdConnectUrl: str | None = None
    oauth2MetadataUrl: str | None = None
    clientId: str | None = None
    """The OAuth client that `login` signs in with."""
    bearerFormat: str | None = None
    description: str | None = None


@dataclass(frozen=True)
class Config(_Section):
    format: Literal[1] = 1
    """The version of this file's format."""
    name: str | None = None
    """The prefix of the package and its tools. By default, from the spec's title."""
    include: tuple[str, ...] = ()
    """Selectors: `tag:NAME`, `path:/GLOB`, `method:NAME` or `operation:ID`."""
    exclude: tuple[str, ...] = ()
    """Selectors of the operations that nothing may call."""
    server_variables: dict[str, str] = field(default_factory=dict)
    """Values for the variables in the spec's server URL."""
    security_schemes: dict[str, SchemeConfig] = field(default_factory=dict)
    """One with a name of the spec's replaces that. Every operation takes any other."""
    allow_origins: tuple[str, ...] = ()
    """Origins besides the base URL's that requests and credentials may go to."""
    inject: dict[str, str] = field(default_factory=dict)
    """A parameter's name, and the key of the call's context that fills it."""
    mask: tuple[str, ...] = ()
    """Fields and parameters that are secrets too: `community`, or `radio.psk`."""
    unmask: tuple[str, ...] = ()
    """Those that are none, whatever their name, their look or the spec says."""
    anthropic_strict: bool = True
    """False marks no tool strict, if Anthropic refuses the set as too complex."""
    tools: dict[str, ToolConfig] = field(default_factory=dict)
    """By tool name, operation id, or method and path."""
    shapes: dict[str, ShapeConfig] = field(default_factory=dict)
    """What concise results show, by the name of a schema or of a shape."""
    workflows: dict[str, WorkflowConfig] = field(default_factory=dict)
    """Tools of several steps, by name."""
    arazzo: tuple[str, ...] = ()
    """Files of workflows, from this file's folder. `--arazzo` adds to them."""
    mined: MinedConfig = field(default_factory=MinedConfig)
    """Your verdicts on the merges that toolc proposes."""
    traces: TracesConfig = field(default_factory=TracesConfig)
    """How recorded calls are split into episodes."""
