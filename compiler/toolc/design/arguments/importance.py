"""Which of a tool's arguments matter most, for when not all can be spelled out."""

from collections import Counter

from toolc.design.model import Argument, Draft
from toolc.facts.answers import schema_at
from toolc.facts.resources import noun
from toolc.facts.rows import entity_schema
from toolc.facts.targets import align
from toolc.runtime.results.fields import Role, role
from toolc.words import singular, snake, split, word_set

_SELECTING = word_set("filter filters order order_by q query search sort sort_by where")
_TELLING = (Role.NAME, Role.STATE, Role.PERSON, Role.TEXT)


def is_pinned(argument: Argument) -> bool:
    """Whether some call must give it, or someone has said that it matters."""
    needed = argument.required or argument.parameter.required
    return needed or argument.default is not None or bool(argument.said)


def by_importance(draft: Draft) -> list[Argument]:
    """The most important first. Of equals, the spec names the more usual one first."""
    op = draft.anchor
    entity, subject = entity_schema(op), noun(op)
    if entity and op.body and op.rows is None:
        entity = schema_at(entity, align(op.body.schema, entity).in_reply)
    returned = {snake(name) for name in entity.properties} if entity else set()
    declared = op.body.schema.declared_order if op.body else []
    places = {name: n for n, name in enumerate(declared)}
    arguments = sorted(
        draft.arguments,
        key=lambda a: places.get(a.wire_name or "", 0) if a.location == "body" else -1,
    )
    names = {snake(argument.wire_name or "") for argument in arguments}
    families = Counter(name.rpartition("_")[0] for name in names)
    seen: Counter[str] = Counter()
    scores = {}
    for argument in arguments:
        parameter, name = argument.parameter, snake(argument.wire_name or "")
        # `created_gte` and `name__ie` compare a field that may have many such forms.
        stem = name.rpartition("_")[0]
        is_form = stem and (stem in names or stem in returned or families[stem] > 2)
        field = stem if is_form and name not in returned else name
        scores[argument.name] = (
            100 * is_pinned(argument)
            + 6 * (singular(name) == subject)
            + 4 * (name in _SELECTING)
            + 2 * (role(field.removeprefix(f"{subject}_"), "plain") in _TELLING)
            + 2 * (field in returned)
            + bool(argument.lookup or (parameter.schema.items or parameter.schema).enum)
            - len(split(name.removeprefix(f"{subject}_"))) / 2
            - 2 * seen[field]
            - 3 * (field != name and field in names)
            - 4 * (argument.location in ("header", "cookie") or not name)
            - 8 * parameter.deprecated
        )
        seen[field] += 1
    return sorted(arguments, key=lambda argument: -scores[argument.name])


def main_object(draft: Draft) -> Argument | None:
    """The nested argument that the tool is about: the filter on its own rows, say."""
    nested = [a for a in draft.arguments if _nests(a)]
    subject = noun(draft.anchor)
    named = (a for a in nested if singular(a.name) == subject or a.name in _SELECTING)
    sole = nested if len(nested) == 1 else [a for a in nested if a.required]
    return next(named, sole[0] if len(sole) == 1 else None)


def _nests(argument: Argument) -> bool:
    schema = argument.parameter.schema
    return (schema.items or schema).is_record
