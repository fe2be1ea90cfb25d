"""As much of an Api as a manifest holds, which is enough to match recorded calls."""

from toolc.diagnostics import Place
from toolc.evals.cover import Entry
from toolc.facts.decide import decide_one
from toolc.facts.model import Api, Fact, Operation
from toolc.facts.paths import PLACEHOLDER
from toolc.frozen import replace
from toolc.openapi import model as parsed
from toolc.openapi.model import Body, Parameter, Slot
from toolc.openapi.schema import Schema
from toolc.runtime.tools.catalog import Catalog


def manifest_api(catalog: Catalog) -> Api:
    entries = [entry for entry in catalog.tools.values() if entry["steps"]]
    keys = {key for entry in entries for key in (*entry["steps"], *entry["lookups"])}
    # The calls of these cost what they did, and must not pass for those of a similar one.
    keys |= {excluded["operation"] for excluded in catalog.manifest["excluded"]}
    anchored: dict[str, Entry] = {e["operation"]: e for e in entries}
    anchored |= {e["operation"]: e for e in entries if e["origin"] == "operation"}
    slots: dict[str, set[Slot]] = {key: set() for key in keys}
    for entry in entries:
        for argument in entry["arguments"].values():
            if argument["in"] in ("query", "body") and argument.get("name"):
                operation = argument.get("step", entry["operation"])
                slots[operation].add(Slot(argument["in"], argument["name"]))
    place = Place(str(catalog.folder))
    api = Api("", place, {}, server=catalog.manifest["server"])
    operations = {
        key: _operation(api, key, anchored.get(key, {}), slots[key])
        for key in sorted(keys)
    }
    return replace(api, operations=operations)


def _operation(api: Api, key: str, entry: Entry, slots: set[Slot]) -> Operation:
    method, _, path = key.partition(" ")
    slots = slots | {Slot("path", name) for name in PLACEHOLDER.findall(path)}
    parameters = [
        Parameter(str(slot.name), slot.location, Schema.of({}))
        for slot in sorted(slots)
    ]
    fields: dict[str, object] = {p.name: {} for p in parameters if p.location == "body"}
    op = parsed.Operation(
        method,
        path,
        api.place,
        operation_id=entry.get("operation_id", ""),
        parameters=tuple(p for p in parameters if p.location != "body"),
        body=Body("application/json", Schema.of({"properties": fields}))
        if fields
        else None,
    )
    if entry.get("origin") != "operation":
        return decide_one(api, op)
    effect = Fact(entry["effect"], "spec", "The manifest says so.", True)
    return decide_one(api, op, {"effect": effect})
