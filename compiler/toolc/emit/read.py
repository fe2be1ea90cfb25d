"""The manifest of a package on disk, which may be old, merged badly or not ours."""

import json
import re
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, NotRequired, TypedDict

import msgspec

from toolc.diagnostics import Place, refuse

FORMAT = 1
MANIFEST = "manifest.json"

_ENDPOINT = re.compile(r'^(\w+) = Endpoint\(\s*"(\w+)",\s*"([^"\\]*)"', re.MULTILINE)

# These become the names of files and variables.
_Identifier = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\Z")]
_Argument = TypedDict("_Argument", {"in": str, "name": NotRequired[str | None]})


class _Step(TypedDict):
    name: str
    operation: str


class _Tool(TypedDict):
    name: str
    effect: str
    visible: bool
    origin: str
    operation: str | None
    steps: list[str]
    lookups: list[str]
    arguments: dict[str, _Argument]
    module: _Identifier
    aliases: NotRequired[list[str]]
    renamed_from: NotRequired[str]
    plan: NotRequired[list[_Step]]


class _Excluded(TypedDict):
    operation: str
    reason: str


class _Operation(TypedDict, total=False):
    operation_id: str
    summary: str
    schema: str
    module: _Identifier
    constant: _Identifier


class _RetiredTool(TypedDict):
    name: str
    origin: str
    operation: str
    module: _Identifier
    aliases: NotRequired[list[str]]


class _Retired(TypedDict):
    tools: list[_RetiredTool]
    operations: dict[str, _Operation]


class _Stamp(TypedDict):
    version: str
    digest: str


class _Skipped(TypedDict):
    place: str
    message: str
    entry: str


class _Advice(TypedDict):
    digest: str
    purpose: str
    held: dict[str, dict[str, Any]]
    skipped: list[_Skipped]
    new: list[str]


class _Manifest(TypedDict):
    """What readers take for granted."""

    format: int
    name: str
    server: str
    schemes: dict[str, dict[str, str]]
    security: list[list[str]]
    tools: list[_Tool]
    excluded: list[_Excluded]
    operations: NotRequired[dict[str, _Operation]]
    scopes: NotRequired[dict[str, list[dict[str, str]]]]
    masked: NotRequired[list[str]]
    retired: NotRequired[_Retired]
    runtime: NotRequired[_Stamp]
    advice: NotRequired[_Advice]
    files: dict[str, str]


def digest(text: str) -> str:
    """Blind to line endings, which git may change on the way to another machine."""
    return sha256(text.encode(errors="replace").replace(b"\r\n", b"\n")).hexdigest()[
        :16
    ]


def digest_of_file(path: Path) -> str:
    return digest(_text(path))


def read_manifest(package: Path) -> dict[str, Any] | None:
    """None if nothing was built here."""
    path = package / MANIFEST
    mend = "Restore it from version control, or build with --fresh --force."
    try:
        document: dict[str, Any] = json.loads(path.read_bytes())
        version = document.get("format") if isinstance(document, dict) else None
        if isinstance(version, int) and version > FORMAT:
            message = f"It has format {version}, and this toolc reads up to {FORMAT}."
            raise refuse("newer-manifest", Place(str(path)), message, "Upgrade toolc.")
        msgspec.convert(document, _Manifest)
        if "operations" not in document:
            document["operations"] = _operations_of_first_release(package, document)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
        place = Place(str(path), getattr(error, "lineno", None))
        message = f"This is not a manifest as toolc writes it: {error}."
        raise refuse("broken-manifest", place, message, mend) from None
    return document


def require_manifest(package: Path) -> dict[str, Any]:
    if (document := read_manifest(package)) is None:
        raise refuse(
            "not-a-package",
            Place(str(package)),
            "There is no manifest.json here.",
            "Give the folder that `toolc build` wrote, such as generated/NAME_tools.",
        )
    return document


def _operations_of_first_release(
    package: Path, document: dict[str, Any]
) -> dict[str, dict[str, str]]:
    """Its manifest has no `operations`, and only its code says where each one stands."""
    tools = [tool for tool in document["tools"] if tool["operation"]]
    calls = (it for tool in tools for it in (tool, *tool.get("plan", ())))
    found = {
        it["operation"]: {key: it[key] for key in it.keys() & {"operation_id"}}
        for it in calls
    }
    own = {t["operation"]: t["module"] for t in tools if t["origin"] == "operation"}
    for path in sorted((package / "tools").glob("*.py")):
        for constant, *parts in _ENDPOINT.findall(_text(path)):
            about = found.setdefault(key := " ".join(parts), {})
            if "module" not in about and own.get(key, path.stem) == path.stem:
                about.update(module=path.stem, constant=constant)
    return found


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace")
