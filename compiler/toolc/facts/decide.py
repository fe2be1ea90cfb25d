"""Decides every fact of every operation, in the order in which they lean on each other."""

from dataclasses import fields

from toolc.facts.effect import classify
from toolc.facts.lists import find_paging, find_rows
from toolc.facts.model import Api, Fact, Facts, Operation
from toolc.openapi import model as parsed
from toolc.runtime.endpoint import Effect


def decide(api: parsed.Api) -> Api:
    parts = {field.name: getattr(api, field.name) for field in fields(api)}
    parts["operations"] = {key: decide_one(op) for key, op in api.operations.items()}
    return Api(**parts)


def decide_one(op: parsed.Operation, effect: Effect | None = None) -> Operation:
    effect = effect or classify(
        op.method, op.path, op.operation_id, op.summary, op.description
    )
    rows = find_rows(op, effect == "read")
    paging = find_paging(op, rows) if effect == "read" else None
    facts = Facts(
        Fact(rows, "guess", "From the names of the reply's fields.", False),
        Fact(paging, "guess", "From the names of its parameters.", False),
        Fact(effect, "guess", "From its method and its verbs.", False),
    )
    return Operation.of(op, facts)
