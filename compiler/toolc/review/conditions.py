"""A workflow's conditions as the manifest holds them. None is one that always holds."""

import json
from typing import Any

from toolc.runtime.steps.conditions import Verdict, judge

_BOUNDS = {"<": "<=", "<=": "<=", ">": ">=", ">=": ">="}


def implies(first: Any, second: Any) -> bool:
    """Whether it is proved that the second holds wherever the first does."""
    if second is None or first == second:
        return True
    if parts := _parts(second, "and"):
        return all(implies(first, part) for part in parts)
    if parts := _parts(first, "or") or _each_value(first):
        return all(implies(part, second) for part in parts)
    if _parts(first, "not") and _parts(second, "not"):
        return implies(second["not"][0], first["not"][0])
    if isinstance(first, list) and isinstance(second, list):
        return _comparison_implies(first, second)
    return any(implies(part, second) for part in _parts(first, "and")) or any(
        implies(first, part) for part in _parts(second, "or")
    )


def spelled(condition: Any) -> str:
    if isinstance(condition, list):
        return " ".join(part.removeprefix("$row.") for part in condition)
    ((operator, parts),) = condition.items()
    each = [spelled(it) if isinstance(it, list) else f"({spelled(it)})" for it in parts]
    return f"not {each[0]}" if operator == "not" else f" {operator} ".join(each)


def _parts(condition: Any, operator: str) -> list[Any]:
    return list(condition.get(operator, ())) if isinstance(condition, dict) else []


def _each_value(condition: Any) -> list[Any]:
    match condition:
        case [subject, "in", listed] if isinstance(values := _constant(listed), list):
            return [[subject, "==", json.dumps(value)] for value in values]
    return []


def _comparison_implies(first: list[str], second: list[str]) -> bool:
    (subject, relation, one), (other_subject, other_relation, other) = first, second
    if subject != other_subject:
        return False
    if one == other and other_relation in (relation, _BOUNDS.get(relation)):
        return True
    value, wanted = _constant(one), _constant(other)
    if relation in ("!=", "not in") and other_relation in ("!=", "not in"):
        opposite = {"!=": "==", "not in": "in"}
        return implies(
            [subject, opposite[other_relation], other],
            [subject, opposite[relation], one],
        )
    # A bound that passes the other test vouches for all that lies beyond it.
    same_way = relation in _BOUNDS and _BOUNDS[relation] == _BOUNDS.get(other_relation)
    is_met = judge(value, other_relation, wanted) is Verdict.YES
    return is_met and (relation == "==" or same_way)


def _constant(text: str) -> Any:
    """None for a value that only a call can tell."""
    try:
        return json.loads(text)
    except ValueError:
        return None
