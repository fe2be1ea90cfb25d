"""Decides every fact of every operation, in the order in which they lean on each other."""

from dataclasses import fields

from toolc.facts.effect import classify
from toolc.facts.model import Api, Fact, Facts, Operation
from toolc.facts.paging import find_paging, of_write
from toolc.facts.rows import find_rows
from toolc.openapi import model as parsed
from toolc.runtime.endpoint import Effect


def decide(api: parsed.Api) -> Api:
    parts = {field.name: getattr(api, field.name) for field in fields(api)}
    parts["operations"] = {key: decide_one(op) for key, op in api.operations.items()}
    return Api(**parts)


def decide_one(op: parsed.Operation, effect: Effect | None = None) -> Operation:
    rows = find_rows(op)
    paging = find_paging(op, rows.value)
    effect = effect or classify(
        op.method, op.path, op.operation_id, op.summary, op.description
    )
    facts = Facts(
        rows,
        paging if effect == "read" else of_write(paging),
        Fact(effect, "guess", "From its method and its verbs.", False),
    )
    return Operation.of(op, facts)
