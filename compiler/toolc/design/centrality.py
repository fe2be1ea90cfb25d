"""Each operation's claim to a visible place, when no traces show what is used."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from toolc.facts.kinds import MOVES, REMARKS, SCOPES, WORK, is_a
from toolc.facts.model import Api, Operation
from toolc.facts.paths import address, collection, noun_of, route
from toolc.facts.tree import is_search, tree
from toolc.facts.verbs import CREATING, PLAIN_WRITES
from toolc.words import last_word, split, word_set
from toolc.workflows.inferred.listings import needs
from toolc.workflows.inferred.prominence import homes, prominence, searched_noun

_ROLES = {
    "create": 1.0,
    "send": 1.0,
    "search": 0.995,
    "get": 0.99,
    "list": 0.98,
    "update": 0.9,
    "conclude": 0.88,
    "delete": 0.6,
}
_OTHER_ROLE = 0.6
_VERBS = {
    **PLAIN_WRITES,
    "conclude": word_set("approve cancel close complete merge resolve submit"),
}
_DAILY = WORK | REMARKS | MOVES
_WRITES = ("create", "send", "update", "conclude")
_ALIKE = {"search": "list", "list": "search", "create": "send", "send": "create"}

# Shares of a resource's prominence.
_ADMINISTRATION = 0.65
_UPKEEP = 0.85
_REMARK = 0.85
_VIEW = 0.75
_UNKNOWN = 0.5

# What is left of a claim after each better one that is like it.
_SAME_JOB = 0.3
_LIKE_JOB = 0.88
_SAME_FAMILY = 0.95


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

    def order(key: str) -> tuple[float, int, int, str]:
        # Of two ways to one item, the usual one has more operations beside it.
        beside = tree(api)[address(api.operations[key])]
        return -claims[key].weight, -len(beside), key.count("/"), key

    for key in sorted(claims, key=order):
        weight, resource, role = claims[key]
        if (resource, role) in jobs:
            scores[key] = weight * _SAME_JOB
            continue
        if (resource, _ALIKE.get(role)) in jobs:
            weight *= _LIKE_JOB
        family = resource.partition("_")[0]
        scores[key] = weight * _SAME_FAMILY ** taken[family]
        jobs.add((resource, role))
        taken[family] += 1
    return scores


def _claim(api: Api, op: Operation) -> _Claim:
    role = _role(op)
    resource, weight = (
        _searched(api, op) if role == "search" else _served(api, op, role)
    )
    if resource in SCOPES:
        weight *= _UPKEEP if role in ("get", "search") else _ADMINISTRATION
    elif role in _WRITES and _DAILY.isdisjoint(resource.split("_")):
        weight *= _UPKEEP
    if role == "list" and any(map(_searches_all, tree(api)[address(op)])):
        weight *= _SAME_JOB
    return _Claim(weight * _ROLES.get(role, _OTHER_ROLE), resource, role)


def _searches_all(op: Operation) -> bool:
    """A search that may be given nothing does a list's job too."""
    return op.method == "GET" and is_search(op) and not (op.deprecated or needs(op))


def _searched(api: Api, op: Operation) -> tuple[str, float]:
    """What a search finds, and how prominent that is wherever it lives."""
    at, thing = address(op), searched_noun(op)
    if not at:
        return thing, 1.0
    home = collection(at) if at[1:] else homes(api)[thing]
    is_only_searched = len(at) == 1 and len(tree(api).get(home, ())) == 1
    weight = prominence(api)[home]
    return thing, max(weight, _VIEW) if is_only_searched else weight


def _served(api: Api, op: Operation, role: str) -> tuple[str, float]:
    """The resource that an operation serves, and its prominence."""
    weights, at = prominence(api), address(op)
    if not at:
        return op.key, _UNKNOWN
    thing, weight = at[-1].noun, weights[collection(at)]
    if len(at) == 1 or at[-2].noun in SCOPES:
        return thing, weight * (_VIEW if is_a(thing, REMARKS) and at[1:] else 1.0)
    parent, inherited = at[-2], weights.get(collection(at[:-1]), 0.0)
    if is_a(thing, REMARKS) and parent.keys:
        is_plain = role == "create" and thing.count("_") <= 1
        return thing, inherited * (_REMARK if is_plain else _UNKNOWN)
    # A transition is chosen from a list; a state or an assignee is read on the item.
    moves = thing == "transition" or (thing in MOVES and role == "replace")
    if moves and parent.noun in WORK and not at[-1].keys:
        return thing, inherited * _REMARK
    if op.effect == "read" and not parent.keys and not at[-1].keys:
        # A view of its parent, such as `/issues/pinned`, unless its rows are other things.
        rows = noun_of(split(op.rows or ""))
        other = rows if rows in WORK else parent.noun
        return other, max(weight, inherited * _VIEW)
    return thing, weight


def _role(op: Operation) -> str:
    """The job that it does for its resource."""
    if is_search(op):
        return "search"
    at = address(op)
    is_item = bool(at and at[-1].keys)
    if words := route(op).deed:
        verb, *rest = words
        is_on_other = rest and noun_of(tuple(rest)) not in WORK
        # Sending an invoice that exists does not create one.
        if is_on_other or (is_item and verb in {*CREATING, "list", "send"}):
            return "_".join(("other", *words))
        return next((role for role, verbs in _VERBS.items() if verb in verbs), verb)
    if op.effect == "read":
        is_list = op.rows is not None or op.success.schema is None
        if any(last_word(it.name) == "ids" for it in op.parameters if it.required):
            return "get several"
        return "get" if is_item else "list" if is_list else "view"
    if op.method == "DELETE":
        return "delete"
    if is_item:
        return "update"
    return "create" if op.method == "POST" else "replace"
