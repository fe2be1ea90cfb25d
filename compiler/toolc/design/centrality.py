"""Each operation's claim to a visible place, when no traces show what is used."""

from collections import Counter
from collections.abc import Mapping

from toolc.spec.lists import rows_path
from toolc.spec.model import Api, Operation
from toolc.spec.resources import noun
from toolc.workflows.addresses import address, collection, deed
from toolc.workflows.prominence import is_search, prominence

_ROLES = {
    "search": 1.0,
    "get": 1.0,
    "list": 0.97,
    "create": 0.93,
    "update": 0.85,
    "delete": 0.55,
}
_OTHER_ROLE = 0.6
_SAME_JOB = 0.3
_SAME_RESOURCE = 0.96


def centrality(api: Api) -> Mapping[str, float]:
    """From 0 to 1, by operation key. The best claims are for different jobs."""
    weights = prominence(api)
    current = [op for op in api.operations.values() if not op.deprecated]
    claims = {
        op: weights.get(collection(address(op)), 0.5)
        * _ROLES.get(_role(op), _OTHER_ROLE)
        for op in current
    }
    scores = dict.fromkeys(api.operations, 0.0)
    jobs, resources = set(), Counter[str]()
    for op in sorted(current, key=lambda op: (-claims[op], len(op.path), op.key)):
        thing = noun(op)
        if (thing, _role(op)) in jobs:
            scores[op.key] = claims[op] * _SAME_JOB
        else:
            scores[op.key] = claims[op] * _SAME_RESOURCE ** resources[thing]
            jobs.add((thing, _role(op)))
            resources[thing] += 1
    return scores


def _role(op: Operation) -> str:
    if is_search(op):
        return "search"
    if deed(op):
        return deed(op)[0]
    if op.effect == "read":
        return "get" if rows_path(op) is None else "list"
    if op.method == "DELETE":
        return "delete"
    is_item = bool(address(op) and address(op)[-1].keys)
    return "create" if op.method == "POST" and not is_item else "update"
