"""Decides every fact of every operation, in the order in which they lean on each other."""

from collections.abc import Mapping
from typing import Any

from msgspec import structs

from toolc.facts.effect import find_effect
from toolc.facts.identifiers import find_identifiers
from toolc.facts.model import Api, Fact, Facts, Operation
from toolc.facts.paging import find_paging, of_write
from toolc.facts.post_reads import Structure
from toolc.facts.rows import find_rows
from toolc.facts.switches import deleting_read
from toolc.facts.update import find_update
from toolc.facts.write import find_write
from toolc.frozen import replace
from toolc.openapi import model as parsed

Known = Mapping[str, Fact[Any]]
"""An operation's facts that come from a stronger source than the spec, by name."""


def decide(api: parsed.Api) -> Api:
    """From the spec alone."""
    parts = structs.asdict(api)
    parts["operations"] = {k: decide_one(api, op) for k, op in api.operations.items()}
    return Api(**parts)


def decide_one(
    api: parsed.Api, op: parsed.Operation, known: Known | None = None
) -> Operation:
    """What is `known` stands, and the facts that lean on it follow."""
    known = known or {}
    rows = known.get("rows") or find_rows(op)
    paging = known.get("paging") or find_paging(op, rows.value)
    structure = Structure(api, op, rows.value, paging.value)
    effect = known.get("effect") or find_effect(op, structure)
    if effect.value == "read" and "effect" not in known:
        effect = deleting_read(op, rows.value) or effect
    write: Fact[Any] = Fact(None, effect.source, "It only reads.", True)
    if effect.value != "read":
        paging = of_write(paging)
        write = known.get("write") or find_write(api, op)
    identifiers = known.get("identifiers") or find_identifiers(api, op)
    update = known.get("update") or find_update(api, op, effect.value)
    facts = Facts(rows, paging, effect, update, identifiers, write)
    if "ignores" in known:
        facts = replace(facts, ignores=known["ignores"])
    return Operation.of(op, facts)
