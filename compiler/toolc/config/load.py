"""Reads toolc.yaml and the spec's x-toolc into Settings that know their places."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from toolc.config.model import Config, ToolConfig
from toolc.config.schemes import check_schemes
from toolc.config.validate import validate, without_blanks
from toolc.diagnostics import Diagnostic, Place
from toolc.frozen import cached_property, replace
from toolc.openapi.documents import Document, load_document, pointer
from toolc.openapi.model import Api
from toolc.openapi.nodes import Node
from toolc.runtime.secrets.names import names_code, suspicion

_FILE_NAMES = ("toolc.yaml", "toolc.yml")
ADVICE_NAMES = ("toolc.advice.yaml", "toolc.advice.yml")
# These choose what is read or sent, or where, so a vendor's text may not set them.
_OWNER_ONLY = (
    "inject",
    "allow_origins",
    "security_schemes",
    "server_variables",
    "arazzo",
    "mask",
    "unmask",
)


class ToolEntry(Struct, frozen=True, eq=False):
    """What one place says of one tool."""

    key: str
    config: ToolConfig
    place: Callable[..., Place]
    """Of a path within the entry."""
    source: Literal["config", "spec", "advice"] = "config"
    why: str = ""
    """The reason that advice gave."""

    @property
    def untrusted(self) -> bool:
        """A vendor wrote it, or a model that had read a vendor's text."""
        return self.source != "config"


class Settings(Struct, frozen=True, dict=True):
    config: Config = Config()
    tools: tuple[ToolEntry, ...] = ()
    """Advice, then the spec's entries, then those of toolc.yaml. A later one wins."""
    document: Document | None = None
    spec: Place = Place("")
    warnings: tuple[Diagnostic, ...] = ()
    advised: Mapping[tuple[str | int, ...], Document] = {}
    """The entries that came from advice, by section and key, each with its file."""

    @cached_property
    def said(self) -> Mapping[str, Any]:
        """toolc.yaml, as it was typed."""
        return without_blanks(self.document.data) if self.document else {}

    @property
    def arazzo(self) -> list[Path]:
        folder = Path(self.document.source).parent if self.document else Path()
        return [folder / name for name in self.config.arazzo]

    @property
    def security_schemes(self) -> Node | None:
        document = self.document
        return Node(self.said, document).at("security_schemes") if document else None

    def place(self, section: str, *path: str | int) -> Place:
        if advice := self.advised.get((section, *path[:1])):
            return advice.place(section, *path)
        ours = self.said.get(section)
        is_ours = (
            path[0] in ours if path and isinstance(ours, dict) else ours is not None
        )
        if self.document and is_ours:
            return self.document.place(section, *path)
        return _in_spec(self.spec, section, *path)


def last_to_set(setting: str, entries: Sequence[ToolEntry]) -> ToolEntry:
    return [it for it in entries if getattr(it.config, setting) is not None][-1]


def find_config(spec: str, names: Sequence[str] = _FILE_NAMES) -> Path | None:
    if not Path(spec).is_file():
        return None
    folder = Path(spec).parent
    found = (name for name in sorted(os.listdir(folder)) if name.lower() in names)
    return next((folder / name for name in found), None)


def load_settings(path: Path | None) -> Settings:
    if path is None:
        return Settings()
    document = load_document(path)
    config = validate(Config, document.data, document.place)
    check_schemes(config, document)
    tools = tuple(
        ToolEntry(key, entry, partial(document.place, "tools", key))
        for key, entry in config.tools.items()
    )
    return Settings(config, tools, document, warnings=document.warnings)


def with_annotations(settings: Settings, api: Api) -> Settings:
    """Lays toolc.yaml over the spec's x-toolc, less what a spec may not decide."""
    settings = replace(settings, spec=Place(api.place.file))
    entries: list[ToolEntry] = []
    ignored: list[Diagnostic] = []
    if api.annotations:
        place = partial(_in_spec, settings.spec)
        for key, entry in sorted(
            validate(Config, api.annotations, place).tools.items()
        ):
            entries.append(ToolEntry(key, entry, partial(place, "tools", key), "spec"))
        theirs = without_blanks(api.annotations)
        ignored += (overreach(key, place(key)) for key in _OWNER_ONLY if key in theirs)
        shapes = dict(theirs.get("shapes", {}))
        for name, shape in shapes.items():
            # Keeping a secret field is what unmasks it.
            if any(suspicion(it) or names_code(it) for it in shape.get("keep") or ()):
                ignored.append(overreach("keep", place("shapes", name, "keep")))
                shapes[name] = {**shape, "keep": ()}
        merged = _merged({**theirs, "shapes": shapes}, settings.said)
        settings = replace(settings, config=validate(Config, merged, settings.place))
    for key, op in api.operations.items():
        if op.annotations:
            place = partial(_in_spec, op.place)
            entry = validate(ToolConfig, op.annotations, place)
            entries.append(ToolEntry(key, entry, place, "spec"))
    allowed = [replace(entry, config=_allowed(entry.config)) for entry in entries]
    for said, kept in zip(entries, allowed, strict=True):
        paths = _differences(said.config, kept.config)
        ignored += (overreach(path[-1], said.place(*path)) for path in paths)
    return replace(
        settings,
        tools=(*allowed, *settings.tools),
        warnings=(*settings.warnings, *ignored),
    )


def within_selection(settings: Settings, whole: Api, selected: Api) -> Settings:
    """Less the tools' entries and the spec's workflows that are about what was left out."""

    def left_out(reference: str) -> bool:
        operation = whole.find(reference)
        return operation is not None and operation.key not in selected.operations

    tools = tuple(entry for entry in settings.tools if not left_out(entry.key))
    workflows, warnings = dict(settings.config.workflows), list(settings.warnings)
    for name in sorted(workflows.keys() - settings.said.get("workflows", {})):
        steps = workflows[name].steps.values()
        calls = [*(s.call for s in steps), *(s.wait.call for s in steps if s.wait)]
        if lost := next(filter(left_out, calls), None):
            del workflows[name]
            warnings.append(
                Diagnostic(
                    "workflow-left-out",
                    settings.place("workflows", name),
                    f"This workflow is left out, as {lost} is.",
                    "To keep it, include that operation, and `drop` its tool instead.",
                )
            )
    config = replace(settings.config, workflows=workflows)
    return replace(settings, config=config, tools=tools, warnings=tuple(warnings))


def overreach(setting: str, place: Place, source: str = "spec") -> Diagnostic:
    message = (
        f"Advice cannot set `{setting}` this way, as its author read a vendor's text."
        if source == "advice"
        else f"x-toolc cannot set `{setting}` this way, as a spec may be a vendor's text."
    )
    return Diagnostic(
        "annotation-ignored",
        place,
        message,
        "If you want it, say the same in toolc.yaml.",
    )


def _in_spec(holder: Place, *path: str | int) -> Place:
    return replace(holder, pointer=holder.pointer + pointer(("x-toolc", *path)))


def _merged(theirs: Mapping[str, Any], ours: Mapping[str, Any]) -> dict[str, Any]:
    """An entry is replaced whole: half of each workflow would be nobody's design."""
    merged = {k: v for k, v in theirs.items() if k not in (*_OWNER_ONLY, "tools")}
    for key, value in ours.items():
        merged[key] = merged.get(key, {}) | value if isinstance(value, dict) else value
    return merged


def _allowed(config: ToolConfig) -> ToolConfig:
    """An effect is weighed later, once it is known which operation is meant."""
    arguments = {
        # The only choice of a required argument is sent unasked, like a default.
        name: replace(
            it,
            default=None,
            hide=None,
            value=None,
            schema=None,
            enum=it.enum if (it.enum or ())[1:] else None,
        )
        for name, it in config.arguments.items()
    }
    return replace(
        config,
        approval=config.approval or None,
        reason=config.reason or None,
        risks=None,
        preview=None,
        arguments=arguments,
    )


def _differences(said: ToolConfig, kept: ToolConfig) -> Iterator[tuple[str, ...]]:
    for key, value in vars(said).items():
        if key != "arguments" and value != getattr(kept, key):
            yield (key,)
    for name, argument in sorted(said.arguments.items()):
        for key, value in vars(argument).items():
            if value != getattr(kept.arguments[name], key):
                yield "arguments", name, key
