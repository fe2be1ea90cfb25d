"""A package's manifest and full definitions, read without importing any of its code."""

import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

Definition = Mapping[str, Any]


def only_reads(definition: Definition) -> bool:
    return definition["effect"] == "read" and not definition.get("unsure")


class Catalog:
    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self.manifest: dict[str, Any] = _load(self.folder / "manifest.json")
        self._seen = self._written()
        self.tools: dict[str, dict[str, Any]] = {
            entry["name"]: dict(entry) for entry in self.manifest["tools"]
        }
        """The manifest's entries, by name and in its order."""
        self._modules: dict[str, dict[str, Definition]] = {}

    def was_rebuilt(self) -> bool:
        """Whether the folder now holds another build than the one that was opened."""
        try:
            written = self._written()
            if written != self._seen:
                if _load(self.folder / "manifest.json") != self.manifest:
                    return True
                self._seen = written
        except (OSError, ValueError):
            return True
        return False

    def find(self, name: str) -> dict[str, Any] | None:
        """The entry of the tool that has, or once had, this name."""
        return self.tools.get(name) or self._aliases.get(name)

    def definition(self, name: str) -> Definition:
        module = self.tools[name]["module"]
        if module not in self._modules:
            self._modules[module] = self._full(module)
        return self._modules[module][name]

    def definitions(self, *, all: bool = False) -> list[Definition]:
        """Of the visible tools, or of all."""
        entries = self.tools.items()
        return [self.definition(name) for name, e in entries if all or e["visible"]]

    @cached_property
    def shared_schemas(self) -> dict[str, Any]:
        """What folded arguments refer to as `#/$defs/name`."""
        return self._full("_definitions")

    @cached_property
    def _aliases(self) -> dict[str, dict[str, Any]]:
        entries = self.tools.values()
        return {alias: entry for entry in entries for alias in entry.get("aliases", ())}

    def _written(self) -> tuple[int, int]:
        status = (self.folder / "manifest.json").stat()
        return status.st_mtime_ns, status.st_size

    def _full(self, module: str) -> dict[str, Any]:
        return _load(self.folder / "schemas" / "full" / f"{module}.json")


def _load(path: Path) -> dict[str, Any]:
    try:
        loaded: dict[str, Any] = json.loads(path.read_bytes())
    except ValueError as problem:
        raise ValueError(
            f"{path} is not JSON: {problem}. Restore it, or build the package again."
        ) from None
    return loaded
