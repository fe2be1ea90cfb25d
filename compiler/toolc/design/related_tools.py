"""The tools around a tool: those that yield its identifiers, and those that fit better."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from toolc.design.model import Argument, Draft
from toolc.design.shapes.entities import ShapeDesign
from toolc.facts.model import Operation
from toolc.facts.paths import Address, address, collection, noun_of, route
from toolc.facts.references import referred_id
from toolc.facts.resources import IDENTIFIER_WORDS, noun, parameter_noun
from toolc.facts.verbs import JOB_OF_METHOD, PLAIN_WRITES
from toolc.words import singular, snake, split

_VERSION_WORDS = ("sha", "etag", "version", "revision")
_VERBS = {"list": ("list", "search"), "get": ("get",), **PLAIN_WRITES}
_MOST_RIVALS = 16


class Source(NamedTuple):
    tool: str
    field: str


class RelatedTools:
    def __init__(self, drafts: Sequence[Draft], stems: Mapping[str, str]) -> None:
        """`stems` are the operations' own names, less the API's prefix."""
        self._stems = stems
        self.role = cache(self._role)
        self.plain = {d.anchor.key: d for d in drafts if d.origin == "operation"}
        self.workflows: dict[str, list[Draft]] = defaultdict(list)
        """Those that do their anchor's job and more, by anchor."""
        for draft in drafts:
            if draft.wraps:
                self.workflows[draft.anchor.key].append(draft)
        self._by_role: dict[tuple[Address, str], list[Draft]] = defaultdict(list)
        self._lists: dict[str, list[Draft]] = defaultdict(list)
        self._makers: dict[Address, list[Draft]] = defaultdict(list)
        for draft in sorted(self.plain.values(), key=lambda d: len(d.anchor.path)):
            op = draft.anchor
            if op.method == "POST" and not (route(op).deed or op.deprecated):
                self._makers[address(op)].append(draft)
            role = self.role(op)
            if role and not op.deprecated and (role != "list" or _can_find(op)):
                self._by_role[collection(address(op)), role].append(draft)
                if role == "list":
                    self._lists[noun(op)].append(draft)

    def _role(self, op: Operation) -> str:
        """One of list, get, create, update and delete, if method and verb agree on it."""
        verb = self._stems[op.key].partition("_")[0]
        if (verb, op.method) == ("update", "POST"):
            return "update"  # Some APIs change an item by posting to it.
        role = JOB_OF_METHOD.get(op.method, "")
        if op.method in ("HEAD", "OPTIONS"):
            return ""  # They give no row.
        if role == "create" and op.effect != "read" and _makes_another_thing(op):
            return ""
        if op.effect == "read":
            role = "get" if op.rows is None else "list"
        return role if verb in _VERBS.get(role, ()) else ""

    def sibling(self, op: Operation, wanted: str) -> Draft | None:
        """The tool with this role on the same resource."""
        found = self._nearest(op, address(op), wanted)
        # A longer deed, as in `getPrefs`, is about some part of the resource.
        if found is None or route(found.anchor).deed[1:]:
            return None
        # What acts on a whole collection has no one item to read or change in its stead.
        narrower = found.anchor.path.count("{") > op.path.count("{")
        return None if narrower and self.role(op) not in ("list", "create") else found

    def _nearest(self, op: Operation, at: Address, role: str) -> Draft | None:
        """Of the tools with a role at an address, the one whose path is most like op's."""
        if not (found := self._by_role.get((collection(at), role))):
            return None
        others = [it for it in found[:_MOST_RIVALS] if it.anchor.key != op.key]
        if role == "update" and self.role(op) == "create":
            # What is made is one item, which a change to the whole collection is not for.
            others = [it for it in others if route(it.anchor).is_item] or others
            others.sort(key=lambda draft: draft.anchor.method != "PATCH")
        if others[1:]:
            return max(others, key=lambda draft: _likeness(draft.anchor, op))
        return others[0] if others else None

    def witness(self, op: Operation) -> str | None:
        """The read that would show whether a write happened."""
        roles = ("list", "get") if self.role(op) == "create" else ("get", "list")
        at = address(op)
        for depth in range(len(at), 0, -1):
            for wanted in roles:
                if found := self._nearest(op, at[:depth], wanted):
                    return found.name
            roles = ("get", "list")
        return None

    def source(
        self, draft: Draft, argument: Argument, shapes: Mapping[str, ShapeDesign | None]
    ) -> Source | None:
        """A tool whose concise result is known to hold this argument's value."""
        wanted = handle_names(argument)
        for giver in self._givers(argument) if wanted else ():
            shape = shapes.get(giver.anchor.key)
            if shape and giver.name != draft.name:
                shown = shape.row if self.role(giver.anchor) == "list" else shape.item
                if field := next((name for name in wanted if name in shown), None):
                    return Source(giver.name, field)
        return None

    def _givers(self, argument: Argument) -> Iterator[Draft]:
        op = argument.operation
        if argument.name.rpartition("_")[2] in _VERSION_WORDS and op.effect != "read":
            yield from filter(None, [self.plain.get(f"GET {op.path}")])
        whose = parameter_noun(op, argument.slot)
        at = address(op)
        homes = [at[:n] for n in range(len(at), 0, -1) if at[n - 1].noun == whose]
        yield from filter(None, (self._nearest(op, home, "list") for home in homes))
        # Elsewhere, only a list that asks for nothing more is sure to be about the same.
        given = {p.name for p in op.parameters if p.location == "path"}
        nouns = [level.noun for level in at]
        for found in self._lists.get(whose or "", ())[:3]:
            # One thing's properties or comments are not another's.
            owners = {level.noun for level in address(found.anchor)[:-1]}
            foreign = whose in nouns[1:] and not owners.issubset(nouns)
            needed = (p.name for p in found.anchor.parameters if p.required)
            if not foreign and given.issuperset(needed):
                yield found
        # What cannot be listed is known by the reply of the call that made it.
        for home in homes:
            yield from self._makers.get(collection(home), ())[:1]


def _makes_another_thing(op: Operation) -> bool:
    """`POST /deployments/{id}/create_run` makes no deployment."""
    return bool(route(op).deed[1:]) and op.path.rpartition("/")[0].endswith("}")


def _likeness(other: Operation, op: Operation) -> tuple[int, int, bool]:
    alike = map(str.__eq__, other.path.split("/"), op.path.split("/"))
    # `/boats/info` has a boat's address, but `/boats/{id}` is surer to give one.
    is_plain = address(other) == collection(address(other)) or route(other).is_item
    return sum(takewhile(bool, alike)), -len(route(other).deed), is_plain


def _can_find(listing: Operation) -> bool:
    """Not if it must be given the very identifiers that are sought."""
    needed = (p for p in listing.parameters if p.required and p.location == "query")
    own = ("id", "ids", f"{noun(listing)}_id", f"{noun(listing)}_ids")
    return not any(snake(p.name) in own for p in needed)


def handle_names(argument: Argument) -> tuple[str, ...]:
    """What a result may call the identifier that an argument holds, if it holds one."""
    seen = argument.operation.takes.get(argument.wire_name or "")
    taken = (seen,) if seen and argument.location == "path" else ()
    kind = argument.name.rpartition("_")[2]
    if argument.wire_name is None or not (
        kind in IDENTIFIER_WORDS or kind in _VERSION_WORDS
    ):
        return taken
    names: tuple[str, ...] = (
        argument.wire_name,
        snake(argument.wire_name),
        argument.name,
        kind,
    )
    if kind == "id" and argument.name == f"{snake(argument.wire_name)}_id":
        # The `comment` of a comment is its text.
        names = (kind, *names[:-1])
    # A bare `id` on the wire may stand for the row's `number`, which the name then says.
    usual = (name for name in names if name != "id" or kind == "id")
    return tuple(dict.fromkeys((*taken, *usual)))


def required_handles(drafts: Sequence[Draft]) -> Mapping[str, set[str]]:
    """For each noun, the identifiers that results must keep, since no name will do."""
    handles: dict[str, set[str]] = defaultdict(set)
    for draft in drafts:
        for argument in draft.arguments:
            if argument.operation.effect == "read" and argument.location == "body":
                for thing in _filtered_by_id(argument):
                    handles[thing].add("id")
            # Even if it takes a name, other rows refer to the thing by its id alone.
            words = split(argument.wire_name or "")
            if words and referred_id(argument.parameter):
                handles[noun_of(words)].add("id")
            if not argument.required or argument.lookup:
                continue
            whose = parameter_noun(argument.operation, argument.slot)
            if names := handle_names(argument):
                handles[whose or noun(argument.operation)].update(names)
            elif whose and argument.wire_name:
                handles[whose].add(argument.wire_name)
    return handles


def _filtered_by_id(argument: Argument) -> Iterator[str]:
    """Whose ids a filter takes where no lookup reaches: `runs.id` and `logs.run_id`."""
    for name in argument.parameter.schema.properties:
        words = split(name)
        if words and singular(words[-1]) == "id":
            yield noun_of(words[:-1] or split(argument.name))
