"""The fact `paging`: how a list's next page is asked for, and how its end is told."""

import re
from collections.abc import Mapping

from toolc.facts.answers import answer_of, envelope_of, schema_at
from toolc.facts.model import ANYWHERE, Fact, Operation
from toolc.facts.paging_parameters import (
    BY_ID,
    POSITIONS,
    Group,
    groups,
    is_paged,
    opening_of,
    with_rules,
)
from toolc.facts.rows import subject_of
from toolc.frozen import replace
from toolc.openapi import model as parsed
from toolc.openapi.model import Parameter, Slot, per_operation
from toolc.runtime.endpoint import Paging
from toolc.runtime.lists import names
from toolc.runtime.lists.names import HEADER, plain
from toolc.words import singular, split

_OPAQUE = re.compile("cursor|token|opaque|key\\b")
_COUNTS_ROWS = re.compile(r"\b(?:index|offset|pag(?:e|es|ing|ination)|skip|results?)\b")
_SIZES_PAGE = re.compile(r"^\S*$|amount|count|many|max|number|return")
_UNPAGED = Paging()
_NUMBERS = ("integer", "number")


def find_paging(op: parsed.Operation, rows: str | None) -> Fact[Paging | None]:
    if rows is None:
        return Fact.of_spec(None, "Its answer is no list.")
    reply = _Reply(op, rows)
    ways = (_paging_in(op, group, reply) for group in groups(op) if group.parameters)
    paging = max(
        ways, key=lambda it: (bool(it.parameter), bool(it.size)), default=_UNPAGED
    )
    following = paging.next or reply.link()
    if not (paging.parameter or paging.size or following or is_paged(op)):
        reason = "It takes no paging values, and its answer names no next page."
        return Fact.of_spec(None, reason)
    paging = replace(
        paging,
        next=following,
        row_key=paging.after and _row_key(op, rows, paging.after),
        more=reply.path(names.MORE, "boolean"),
        last=reply.path(names.LAST, "boolean"),
        total=reply.path((*names.TOTAL, "total"), *_NUMBERS),
    )
    doubt = _doubt(op, paging, rows)
    if doubt and (paging.cursor or is_paged(op) or rows == ANYWHERE):
        paging = replace(paging, by_hand=True)
    return Fact(
        paging, "guess" if doubt else "spec", doubt or _reason(paging), not doubt
    )


def of_write(paging: Fact[Paging | None]) -> Fact[Paging | None]:
    """A second page would be a second write."""
    reason = "It writes, so it is sent once."
    return Fact.of_spec(None, reason) if paging.value else paging


@per_operation
def paging_slots(op: Operation) -> frozenset[Slot]:
    """The slots that `max_results` and `cursor` stand for, hidden from the model."""
    way = op.paging
    if way is None or way.by_hand:
        return frozenset()
    group = next(it for it in groups(op) if it.location == way.location)
    own = set(way.parameters)
    rivals = POSITIONS | (BY_ID if way.after else frozenset())
    own.update(
        given.name
        for name, given in group.candidates.items()
        if (way.parameter or way.next) and not given.required and name in rivals
    )
    return frozenset(Slot(way.location, name) for name in own)


def is_read_whole(op: Operation) -> bool:
    """Whether toolc should reach every row: it knows the paging, or sees none."""
    way = op.paging
    if way is None or not way.by_hand or way.position:
        return True
    # Beside a bare array a cursor comes in a header, which specs seldom declare.
    return bool(way.cursor) and op.rows == ""


class _Reply:
    """What the spec says that the answer holds beside its rows."""

    def __init__(self, op: parsed.Operation, rows: str) -> None:
        self.is_undescribed = rows == ANYWHERE
        self._types = envelope_of(op)
        self._paths = names.about_list(self._types, rows)

    def path(self, usual: tuple[str, ...], *types: str) -> str | None:
        found = (path for name in usual for path in self._paths.get(name, ()))
        return next((it for it in found if not self._types[it].isdisjoint(types)), None)

    def link(self) -> str | None:
        header = f"{HEADER}link" if f"{HEADER}link" in self._types else None
        return self.path(names.NEXT_LINK + names.NEXT, "string") or header


def _paging_in(op: parsed.Operation, group: Group, reply: _Reply) -> Paging:
    inputs = dict(group.candidates)
    numbered = ("number",) if group.within else ()
    inputs |= {name: it for name, it in group.parameters.items() if name in numbered}
    page = _number(inputs, names.PAGE + numbered)
    offset = None if page else _number(inputs, names.OFFSET, names.MAYBE_OFFSET[:-1])
    offset = offset or (None if page else _window_start(op, inputs))
    size = _number(inputs, names.SIZE, names.MAYBE_SIZE, offset)
    if (page or offset) and not size:
        likely = {n: p for n, p in inputs.items() if _SIZES_PAGE.search(opening_of(p))}
        size = _number(likely, names.MAYBE_SIZE, (), offset)
    cursor, following = _cursor(group, reply, page or offset)
    by_id = (inputs[name] for name in names.AFTER if name in inputs)
    after = None if page or offset or following else next(by_id, None)
    roles = {
        "page": page,
        "offset": offset,
        "cursor": cursor,
        "after": after,
        "size": size,
    }
    named = {role: it.name for role, it in roles.items() if it}
    if not named:
        return _UNPAGED
    is_linked = group.location == "query" and reply.path(names.NEXT_LINK, "string")
    return with_rules(Paging(next=is_linked or following, **named), group)  # type: ignore[arg-type]


def _cursor(
    group: Group, reply: _Reply, position: Parameter | None
) -> tuple[Parameter | None, str | None]:
    """The parameter that takes a token, and where the reply gives it."""
    inputs = group.candidates
    usual = names.NEXT_TOKEN + names.NEXT + names.MAYBE_TOKEN
    for name in filter(inputs.__contains__, (*names.TOKEN, "page", "offset")):
        given = inputs[name]
        if given is not position and (name in names.TOKEN or _is_token(given)):
            kinds = given.schema.types or ("string",)
            following = reply.path((f"next{name}", *usual), *kinds)
            if not following and "link" in split(given.description):
                following = f"{HEADER}link"
            # With no size beside it and nothing to feed it, `after` is a filter.
            is_meant = name != "after" or not inputs.keys().isdisjoint(names.SIZE)
            if following or ((is_meant or reply.is_undescribed) and not position):
                return given, following
    # An `offset` that is text, and that the reply gives, may be a count or a token.
    is_text = position and position.schema.types == ("string",)
    if position and is_text and (same := reply.path((plain(position.name),), "string")):
        return position, same
    # Under any name, a parameter that the reply gives the next value of.
    for name, given in group.parameters.items():
        if given is not position and plain(name) not in ("page", "link", "url"):
            own = (f"next{plain(name).removeprefix('next')}",)
            following = reply.path(own, *given.schema.types)
            if following and not given.schema.format.startswith("date"):
                return given, following
    return None, None


def _doubt(op: parsed.Operation, paging: Paging, rows: str) -> str:
    """Why the way through the list is a guess, if it is."""
    if rows == ANYWHERE:
        return "It takes paging values, but the spec does not describe its answer."
    given = op.inputs.get(Slot(paging.location, paging.cursor or ""))
    if given and given.required:
        return f"It needs `{given.name}` even for its first page."
    if paging.position or paging.after or paging.next:
        return ""
    if paging.cursor:
        return f"It takes `{paging.cursor}`, but no declared field of its answer gives one."
    if is_paged(op):
        return "It takes paging values, but the spec does not show how they move on."
    return f"It takes `{paging.size}`, but shows no way to a second page."


def _reason(paging: Paging) -> str:
    taken = " and ".join(f"`{it}`" for it in paging.parameters)
    clauses = [f"it takes {taken}"] if taken else []
    if paging.next:
        clauses.append(f"its answer gives the next page in `{paging.next}`")
    return f"I{', and '.join(clauses)[1:]}."


def _window_start(
    op: parsed.Operation, inputs: Mapping[str, Parameter]
) -> Parameter | None:
    """A row's number beside a count of rows. Beside `to` or `end`, it bounds a range."""
    if any(name in ("to", "end") for _, name in op.inputs):
        return None
    counts = [name for name, it in inputs.items() if it.schema.types == ("integer",)]
    starts = [name for name in names.MAYBE_OFFSET if name in counts]
    sizes = {*names.SIZE, *names.MAYBE_SIZE}.intersection(counts) - set(starts[:1])
    return inputs[starts[0]] if starts and sizes else None


def _row_key(op: parsed.Operation, rows: str, after: str) -> str:
    if plain(after) == "searchafter":
        return "sort"
    answer = answer_of(op)
    row = answer and schema_at(answer, rows).items
    fields = {plain(name): name for name in (row.properties if row else ())}
    usual = ("id", f"{singular(subject_of(op))}id", "uuid")
    return next((fields[name] for name in usual if name in fields), "id")


def _number(
    inputs: Mapping[str, Parameter],
    sure: tuple[str, ...],
    maybe: tuple[str, ...] = (),
    taken: Parameter | None = None,
) -> Parameter | None:
    """The parameter that counts rows or pages. A doubtful name must say that it does."""
    for name in filter(inputs.__contains__, sure + maybe):
        given = inputs[name]
        is_meant = name in sure or _COUNTS_ROWS.search(given.description.lower())
        if is_meant and _is_countable(given) and given is not taken:
            return given
    return None


def _is_countable(parameter: Parameter) -> bool:
    schema = parameter.schema
    return (
        {*_NUMBERS, "string"}.issuperset(schema.types)
        and not _is_token(parameter)
        and all(str(value).isdigit() for value in schema.enum or ())
    )


def _is_token(parameter: Parameter) -> bool:
    said = parameter.description.lower()
    return parameter.schema.types == ("string",) and bool(_OPAQUE.search(said))
