"""What a package knows of its API's operations, which is all that a brief is made from."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec

from toolc.design.arguments.folding import Json
from toolc.design.descriptions import prose
from toolc.design.tool_facts import ToolFact
from toolc.diagnostics import Place, refuse
from toolc.emit.facts import FACTS
from toolc.emit.read import MANIFEST
from toolc.openapi.model import Slot


@dataclass(frozen=True)
class Input:
    slot: Slot
    schema: Json
    required: bool
    takes_name: bool


@dataclass(frozen=True)
class Item:
    """An operation that has a tool of its own."""

    key: str
    operation_id: str
    name: str
    """Its tool's, without the API's prefix."""
    summary: str
    inputs: tuple[Input, ...]
    shape: str
    facts: Mapping[str, ToolFact]

    @property
    def path(self) -> str:
        return self.key.partition(" ")[2]

    @property
    def is_list(self) -> bool:
        rows = self.facts.get("rows")
        return rows is not None and rows.value not in (False, "*")


class Catalog:
    def __init__(self, read: Callable[[str], str]) -> None:
        """`read` gives the text of a file of the package, on disk or in memory."""
        self._read = read
        self.manifest: Json = json.loads(read(MANIFEST))
        self.prefix: str = self.manifest["name"]
        self._modules: dict[str, Json] = {}
        self.definitions = self._module("_definitions")
        self.facts = msgspec.json.Decoder(ToolFact).decode_lines(read(FACTS))
        self.items = {item.key: item for item in self._items()}

    @cached_property
    def workflows(self) -> list[Json]:
        tools = self.manifest["tools"]
        return [it for it in tools if it["origin"] not in ("operation", "builtin")]

    def stem(self, name: str) -> str:
        return name.removeprefix(f"{self.prefix}_")

    def resolved(self, schema: Json) -> Json:
        """What a folded argument, or a reference, stands for."""
        schema = schema.get("contentSchema", schema)
        name = schema.get("$ref", "").rpartition("/")[2]
        return dict(self.definitions.get(name) or schema)

    def _items(self) -> Iterator[Item]:
        facts: dict[str, dict[str, ToolFact]] = {}
        for fact in self.facts:
            facts.setdefault(fact.tool, {})[fact.name] = fact
        plain = (it for it in self.manifest["tools"] if it["origin"] == "operation")
        for tool in sorted(plain, key=lambda it: it["operation"].split(" ")[::-1]):
            definition = self._module(tool["module"])[tool["name"]]
            yield Item(
                tool["operation"],
                tool.get("operation_id", ""),
                self.stem(tool["name"]),
                next(iter(prose.sentences(definition["description"])), ""),
                tuple(self._inputs(tool, definition["input_schema"])),
                tool.get("shape", ""),
                facts[tool["name"]],
            )

    def _inputs(self, tool: Json, schema: Json) -> Iterator[Input]:
        for name, about in tool["arguments"].items():
            if about["in"] in ("tool", "lookup"):
                continue
            own = self.resolved(schema["properties"].get(name, {}))
            required = name in schema.get("required", ())
            if about["name"] is None and own.get("properties"):
                # These fields share one argument, and a step still names each.
                for field, inner in own["properties"].items():
                    yield Input(Slot(about["in"], field), inner, False, False)
            else:
                slot = Slot(about["in"], about["name"])
                yield Input(slot, own, required, "lookup" in about)

    def _module(self, name: str) -> Json:
        if name not in self._modules:
            self._modules[name] = json.loads(self._read(f"schemas/full/{name}.json"))
        return self._modules[name]


def read_catalog(package: Path) -> Catalog:
    try:
        return Catalog(lambda name: (package / name).read_text("utf-8-sig"))
    except (OSError, ValueError, KeyError, msgspec.MsgspecError) as error:
        message = f"The package is from an earlier toolc, or is not whole: {error}."
        place = Place(str(package))
        raise refuse("not-a-package", place, message, "Build it again.") from None
