"""Judges advice by a package alone, where the spec is not at hand to build with."""

from collections.abc import Iterator

from toolc.advice.catalog import Catalog, Item
from toolc.config.advice import Advice
from toolc.config.load import Settings
from toolc.diagnostics import Diagnostic, InputError, Place, suggest
from toolc.facts.decide import decide_one
from toolc.facts.model import Api, Fact, Operation
from toolc.facts.paths import PLACEHOLDER
from toolc.frozen import replace
from toolc.openapi import model as parsed
from toolc.openapi.model import Body, Parameter, Slot
from toolc.openapi.schema import Schema
from toolc.workflows.declared.read import declared_workflows

_ANYTHING = Schema.of({})


def judge_by_outline(catalog: Catalog, advice: Advice) -> Advice:
    """It finds wrong operations, parameters and expressions. A build finds the rest."""
    api = Api("", Place(""), {})
    operations = {key: _operation(api, item) for key, item in catalog.items.items()}
    api = replace(api, operations=operations)
    advice = advice.without(_unknown_tools(catalog, api, advice))
    settings = advice.under(Settings())
    try:
        declared_workflows(api, settings.config, settings.place)
    except InputError as error:
        return advice.without(error.diagnostics)
    return advice


def _unknown_tools(catalog: Catalog, api: Api, advice: Advice) -> Iterator[Diagnostic]:
    names = {*(advice.held.get("workflows") or ())}
    for tool in catalog.manifest["tools"]:
        names.update(map(catalog.stem, (tool["name"], *tool.get("aliases", ()))))
    for key in advice.held.get("tools") or ():
        if not api.find(key) and catalog.stem(key) not in names:
            next_step = suggest(key, [*api.operations, *names], "Remove it.")
            message = f"{key!r} matches no tool or operation."
            yield advice.fault(("tools", key), message, next_step)


def _operation(api: Api, item: Item) -> Operation:
    slots = {it.slot for it in item.inputs if it.slot.name}
    slots |= {Slot("path", name) for name in PLACEHOLDER.findall(item.path)}
    paging = item.facts["paging"].value if "paging" in item.facts else {}
    for role in ("within", "page", "offset", "size") if paging else ():
        if role in paging and all(paging[role] != slot.name for slot in slots):
            slots.add(Slot("query", paging[role]))
    parameters = [Parameter(s.name or "", s.location, _ANYTHING) for s in sorted(slots)]
    fields: dict[str, object] = {p.name: {} for p in parameters if p.location == "body"}
    has_body = any(it.slot.location == "body" for it in item.inputs)
    op = parsed.Operation(
        item.key.partition(" ")[0],
        item.path,
        api.place,
        operation_id=item.operation_id,
        parameters=tuple(p for p in parameters if p.location != "body"),
        body=Body("application/json", Schema.of({"properties": fields}))
        if has_body
        else None,
    )
    effect = Fact.of_spec(item.facts["effect"].value, "The package says so.")
    return decide_one(api, op, {"effect": effect})
