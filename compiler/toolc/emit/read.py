"""The manifest of a package on disk, which may be old, merged badly or not ours."""

import json
from hashlib import sha256
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import msgspec

from toolc.diagnostics import Place, refuse

FORMAT = 1
MANIFEST = "manifest.json"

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
    module: str
    aliases: NotRequired[list[str]]
    renamed_from: NotRequired[str]
    plan: NotRequired[list[_Step]]


class _Excluded(TypedDict):
    operation: str
    reason: str


class _Manifest(TypedDict):
    """What readers take for granted."""

    format: int
    name: str
    server: str
    schemes: dict[str, dict[str, str]]
    security: list[list[str]]
    tools: list[_Tool]
    excluded: list[_Excluded]
    files: dict[str, str]


def digest(text: str) -> str:
    """Blind to line endings, which git may change on the way to another machine."""
    return sha256(text.replace("\r\n", "\n").encode(errors="replace")).hexdigest()[:16]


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
