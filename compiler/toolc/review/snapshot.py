"""A package as data, from a folder or from a build in memory. No code is imported."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from toolc.design.arguments.folding import Json
from toolc.design.shapes.entities import output_schema
from toolc.diagnostics import Place, refuse
from toolc.emit.read import MANIFEST, digest_of_file, require_manifest
from toolc.emit.results import RESULTS
from toolc.frozen import replace
from toolc.review.own_code import lost_imports


@dataclass(frozen=True)
class Snapshot:
    manifest: Json
    entries: Mapping[str, Json]
    """The manifest's, by tool name."""
    definitions: Mapping[str, Json]
    shared: Mapping[str, Json]
    """What folded arguments refer to."""
    results: Json
    """What the spec promises of each answer."""
    lost_imports: tuple[str, ...] = ()
    """What its custom.py imports in vain."""

    @staticmethod
    def of_files(files: Mapping[str, str]) -> "Snapshot":
        return _snapshot(json.loads(files[MANIFEST]), files.__getitem__)

    @staticmethod
    def of_folder(folder: Path) -> "Snapshot":
        decided = require_manifest(folder)
        try:
            found = _snapshot(decided, lambda name: (folder / name).read_bytes())
        except (OSError, ValueError, LookupError, TypeError) as error:
            message = f"Its schemas cannot be read: {error}"
            place = Place(str(folder))
            raise refuse("broken-package", place, message, "Build it again.") from None
        return replace(found, lost_imports=tuple(lost_imports(folder)))

    def security(self, entry: Json) -> list[list[str]]:
        return list((entry if "security" in entry else self.manifest)["security"])

    def security_of(self, operation: str) -> list[list[str]]:
        return self.security(self.own_entries.get(operation, {}))

    def fields(self, operation: str) -> set[str]:
        """Of the entity that it answers with, whether or not concise results show them."""
        shape = self.own_entries.get(operation, {}).get("shape")
        marked = listed(self.manifest.get("shapes", {}), shape or "")
        return {re.sub(r"^-|:[A-Z0-9_]+$", "", name) for name in marked}

    def gives_rows(self, entry: Json) -> bool | None:
        """None for a workflow, which declares no result."""
        schema = self.definitions[entry["name"]].get("output_schema")
        return schema and schema == output_schema(None, many=True)

    @cached_property
    def own_entries(self) -> dict[str, Json]:
        """By operation, its own tool or else a workflow that is about it."""
        last = sorted(self.entries.values(), key=lambda it: it["origin"] == "operation")
        return {entry["operation"]: entry for entry in last}

    @property
    def states_all(self) -> bool:
        """The first release left out much, such as answers, masks and objects' sizes."""
        return bool(self.results)

    @property
    def visible(self) -> list[Json]:
        return [self.definitions[n] for n, e in self.entries.items() if e["visible"]]

    @property
    def operations(self) -> set[str]:
        own = (e for e in self.entries.values() if e["origin"] == "operation")
        return {e["operation"] for e in (*own, *self.manifest["excluded"])}


@contextmanager
def refusing_damage(*folders: Path) -> Iterator[None]:
    """Around what reads these packages in depth. An edit may have left anything there."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        edited = next((path for it in folders for path in _edited_schemas(it)), None)
        if edited:
            place, message = Place(str(edited)), "This file is not as toolc wrote it."
        else:
            place = Place(" or ".join(str(it / MANIFEST) for it in folders))
            message = f"It cannot be used, perhaps after an edit or a merge: {error!r}."
        mend = "Restore it from version control, or build with --force."
        raise refuse("broken-package", place, message, mend) from None


def _edited_schemas(folder: Path) -> Iterator[Path]:
    written = require_manifest(folder)["files"]
    for path in sorted(folder.glob("schemas/**/*.json")):
        digest = written.get(path.relative_to(folder).as_posix())
        if digest and digest != digest_of_file(path):
            yield path


def listed(entry: Json, key: str) -> set[str]:
    """Of the names that a manifest keeps on one line."""
    return {*filter(None, entry.get(key, "").split(", "))}


def needs_approval(entry: Json) -> bool:
    return bool(entry.get("approval", entry["effect"] == "destructive"))


def _snapshot(decided: Json, read: Callable[[str], str | bytes]) -> Snapshot:
    entries = {entry["name"]: entry for entry in decided["tools"]}
    modules = {entry["module"] for entry in entries.values()} | {"_definitions"}
    stores = {name: json.loads(read(f"schemas/full/{name}.json")) for name in modules}
    definitions = {name: stores[e["module"]][name] for name, e in entries.items()}
    results = json.loads(read(RESULTS)) if RESULTS in decided["files"] else {}
    return Snapshot(decided, entries, definitions, stores["_definitions"], results)
