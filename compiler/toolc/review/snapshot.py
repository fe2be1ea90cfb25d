"""A package as data, from a folder or from a build in memory. No code is imported."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from toolc.design.arguments.folding import Json
from toolc.diagnostics import Place, refuse
from toolc.emit.read import MANIFEST, require_manifest


@dataclass(frozen=True)
class Snapshot:
    manifest: Json
    entries: Mapping[str, Json]
    """The manifest's, by tool name."""
    definitions: Mapping[str, Json]
    shared: Mapping[str, Json]
    """What folded arguments refer to."""

    @staticmethod
    def of_files(files: Mapping[str, str]) -> "Snapshot":
        return _snapshot(json.loads(files[MANIFEST]), files.__getitem__)

    @staticmethod
    def of_folder(folder: Path) -> "Snapshot":
        decided = require_manifest(folder)
        try:
            return _snapshot(decided, lambda name: (folder / name).read_bytes())
        except (OSError, ValueError, LookupError, TypeError) as error:
            message = f"Its schemas cannot be read: {error}"
            place = Place(str(folder))
            raise refuse("broken-package", place, message, "Build it again.") from None

    def security(self, entry: Json) -> list[list[str]]:
        return list((entry if "security" in entry else self.manifest)["security"])

    @property
    def visible(self) -> list[Json]:
        return [self.definitions[n] for n, e in self.entries.items() if e["visible"]]

    @property
    def operations(self) -> set[str]:
        own = (e for e in self.entries.values() if e["origin"] == "operation")
        return {e["operation"] for e in (*own, *self.manifest["excluded"])}


def needs_approval(entry: Json) -> bool:
    return bool(entry.get("approval", entry["effect"] == "destructive"))


def _snapshot(decided: Json, read: Callable[[str], str | bytes]) -> Snapshot:
    entries = {entry["name"]: entry for entry in decided["tools"]}
    modules = {entry["module"] for entry in entries.values()} | {"_definitions"}
    stores = {name: json.loads(read(f"schemas/full/{name}.json")) for name in modules}
    definitions = {name: stores[e["module"]][name] for name, e in entries.items()}
    return Snapshot(decided, entries, definitions, stores["_definitions"])
