"""Each operation's claim to a visible place, when no traces show what is used."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from toolc.spec.lists import rows_path
from toolc.spec.model import Api, Operation
from toolc.spec.resources import noun_of
from toolc.words import word_set
from toolc.workflows.addresses import address, collection, deed, is_search
from toolc.workflows.kinds import EVERYDAY, REMARKS, SCOPES, is_a
from toolc.workflows.prominence import homes, prominence, searched_noun

_ROLES = {
    "search": 1.0,
    "get": 1.0,
    "create": 1.0,
    "list": 0.98,
    "update": 0.9,
    "conclude": 0.88,
    "delete": 0.6,
}
_OTHER_ROLE = 0.6
_VERBS = {
    "create": word_set("add create insert post send"),
    "update": word_set("edit modify patch update"),
    "delete": word_set("delete remove"),
    "conclude": word_set("approve cancel close complete merge resolve submit"),
}
_ALIKE = {"search": "list", "list": "search"}
_ADMINISTRATION = 0.65
_REMARK = 0.88
_VIEW = 0.75
_UNKNOWN = 0.5

# What a claim is worth once a better one ...
_SAME_JOB = 0.3
_LIKE_JOB = 0.85
_SAME_RESOURCE = 0.96


class _Claim(NamedTuple):
    weight: float
    resource: str
    role: str


def centrality(api: Api) -> Mapping[str, float]:
    """From 0 to 1, by operation key. The best claims are for different jobs."""
    claims = {
        k: _claim(api, op) for k, op in api.operations.items() if not op.deprecated
    }
    scores = dict.fromkeys(api.operations, 0.0)
    jobs: set[tuple[str, str | None]] = set()
    taken = Counter[str]()
    for key in sorted(claims, key=lambda key: (-claims[key].weight, len(key), key)):
        weight, resource, role = claims[key]
        if (resource, role) in jobs:
            scores[key] = weight * _SAME_JOB
            continue
        if (resource, _ALIKE.get(role)) in jobs:
            weight *= _LIKE_JOB
        scores[key] = weight * _SAME_RESOURCE ** taken[resource]
        jobs.add((resource, role))
        taken[resource] += 1
    return scores


def _claim(api: Api, op: Operation) -> _Claim:
    weights, at, role = prominence(api), address(op), _role(op)
    resource = at[-1].noun if at else op.key
    weight = weights.get(collection(at), _UNKNOWN)
    if role == "search" and len(at) < 2:
        resource = searched_noun(op)
        weight = max(weights.get(homes(api).get(resource, ()), 0), _VIEW)
    elif at[1:] and not at[-1].keys:
        parent = weights.get(collection(at[:-1]), 0)
        if role == "create" and is_a(resource, REMARKS) and at[-2].noun not in SCOPES:
            resource, weight = f"{at[-2].noun}_{resource}", parent * _REMARK
        elif op.effect == "read" and not at[-2].keys and at[-2].noun not in SCOPES:
            weight = max(weight, parent * _VIEW)
    if resource in SCOPES and role not in ("get", "search"):
        weight *= _ADMINISTRATION
    if is_a(resource, REMARKS) and at[1:] and role != "create":
        weight *= _VIEW
    return _Claim(weight * _ROLES.get(role, _OTHER_ROLE), resource, role)


def _role(op: Operation) -> str:
    """The job that it does for its resource."""
    if is_search(op):
        return "search"
    if words := deed(op):
        verb, *rest = words
        if rest and noun_of(tuple(rest)) not in EVERYDAY:
            return "_".join(words)
        return next((role for role, verbs in _VERBS.items() if verb in verbs), verb)
    at = address(op)
    is_item = bool(at and at[-1].keys)
    if op.effect == "read":
        is_list = rows_path(op) is not None or (
            not is_item and op.success.schema is None
        )
        return "list" if is_list else "get" if is_item else "view"
    if op.method == "DELETE":
        return "delete"
    if is_item:
        return "update"
    return "create" if op.method == "POST" else "replace"
