"""Reads toolc.yaml and the spec's x-toolc into one Config that knows its places."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toolc.config.model import Config
from toolc.config.validate import validate
from toolc.diagnostics import Diagnostic, Place
from toolc.spec.documents import Document, load_document
from toolc.spec.model import Api

FILE_NAMES = ("toolc.yaml", "toolc.yml")
_STRICTNESS = ("read", "write", "destructive")
# These choose what is sent, or where, so a vendor's text may not set them.
_OWNER_ONLY = ("inject", "allow_origins", "server_variables")


@dataclass(frozen=True)
class Settings:
    config: Config = field(default_factory=Config)
    document: Document | None = None
    spec: str = ""
    """The file that x-toolc is in."""
    warnings: tuple[Diagnostic, ...] = ()

    def is_owners(self, *path: str | int) -> bool:
        """Whether toolc.yaml says this, and not just the spec."""
        node: Any = self.document.data if self.document else None
        for key in path:
            keys = range(len(node)) if isinstance(node, list) else node
            if not isinstance(keys, range | dict) or key not in keys:
                return False
            node = node[key]
        return True

    def place(self, *path: str | int) -> Place:
        # A key that is missing is reported at the entry that lacks it.
        if self.document and self.is_owners(*path[:2]):
            return self.document.place(*path)
        pointer = "/".join(str(k).replace("~", "~0").replace("/", "~1") for k in path)
        return Place(self.spec, pointer=f"/x-toolc/{pointer}")


def find_config(spec: str) -> Path | None:
    if not Path(spec).is_file():
        return None
    beside = sorted(Path(spec).parent.iterdir())
    return next((path for path in beside if path.name.lower() in FILE_NAMES), None)


def load_settings(path: Path | None) -> Settings:
    if path is None:
        return Settings()
    document = load_document(path)
    return Settings(validate(document.data or {}, document.place), document)


def with_annotations(settings: Settings, api: Api) -> Settings:
    """Lays toolc.yaml over the spec's x-toolc, less what a spec may not decide."""
    by_operation = {
        key: op.annotations for key, op in api.operations.items() if op.annotations
    }
    if not (api.annotations or by_operation):
        return settings
    in_spec = Settings(spec=api.place.file)
    theirs = _merged(api.annotations, {"tools": by_operation})
    validate(theirs, in_spec.place)
    refused = list(_overreach(theirs, api))
    warnings = tuple(
        Diagnostic(
            "annotation-ignored",
            in_spec.place(*path),
            f"x-toolc cannot set `{path[-1]}` this way, as a spec may be a vendor's text.",
            "If you want it, say the same in toolc.yaml.",
        )
        for path in refused
    )
    for path in refused:
        theirs = _without(theirs, path)
    ours = settings.document.data if settings.document else None
    joined = Settings(document=settings.document, spec=api.place.file)
    config = validate(_merged(theirs, ours or {}), joined.place)
    return Settings(config, settings.document, api.place.file, warnings)


def _overreach(said: Mapping[str, Any], api: Api) -> Iterator[tuple[str, ...]]:
    yield from ((key,) for key in _OWNER_ONLY if key in said)
    for name, tool in (said.get("tools") or {}).items():
        operation = api.find(name)
        # Under a tool's name the effect is not known yet, so only the strictest is safe.
        floor = _STRICTNESS.index(operation.effect if operation else "destructive")
        if (effect := tool.get("effect")) and _STRICTNESS.index(effect) < floor:
            yield "tools", name, "effect"
        for key in ("approval", "reason"):
            if tool.get(key) is False:
                yield "tools", name, key
        if "risks" in tool:
            yield "tools", name, "risks"
        for argument, entry in (tool.get("arguments") or {}).items():
            if "default" in entry:
                yield "tools", name, "arguments", argument, "default"


def _without(tree: Mapping[str, Any], path: tuple[str, ...]) -> dict[str, Any]:
    if len(path) == 1:
        return {key: value for key, value in tree.items() if key != path[0]}
    return {**tree, path[0]: _without(tree[path[0]], path[1:])}


def _merged(under: Any, over: Any) -> Any:
    if not (isinstance(under, Mapping) and isinstance(over, Mapping)):
        return under if over is None else over
    merged = dict(under)
    for key, value in over.items():
        # A workflow is replaced whole: half of each would be nobody's design.
        whole = isinstance(value, Mapping) and "steps" in value
        merged[key] = value if whole else _merged(under.get(key), value)
    return merged
