"""The facts `rows` and `paging`, from and to the way that toolc.yaml spells them."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from difflib import get_close_matches
from typing import Any, Literal

from toolc.config.model import PagingConfig
from toolc.diagnostics import InputError, Place, refuse, suggest
from toolc.facts.answers import answer_of, envelope_of
from toolc.facts.model import ANYWHERE, Operation
from toolc.facts.paging_parameters import Group, groups, with_rules
from toolc.runtime.endpoint import Paging
from toolc.runtime.lists.names import HEADER

_WHOLE_ANSWER = "."
_PARAMETERS = ("page", "offset", "cursor", "after", "size")
_PATHS = ("next", "more", "last", "total")


def read_rows(op: Operation, said: str | Literal[False], place: Place) -> str | None:
    if said is False:
        return None
    rows, answer = "" if said == _WHOLE_ANSWER else said, answer_of(op)
    arrays = [path for path, types in envelope_of(op).items() if "array" in types]
    arrays += [""] if answer and "array" in answer.types else []
    # A spec that declares no array says too little to contradict the user.
    if arrays and rows not in (*arrays, ANYWHERE) and not _is_open(op, rows):
        known = [it or _WHOLE_ANSWER for it in arrays]
        raise refuse(
            "config-invalid",
            place,
            f"`rows`: the answer of {op.key} has no array at {said!r}.",
            suggest(said, known, f"Its arrays are at: {', '.join(known)}"),
        )
    return rows


def spell_rows(rows: str | None) -> str | Literal[False]:
    return False if rows is None else rows or _WHOLE_ANSWER


def read_paging(
    op: Operation, said: PagingConfig | Literal[False], place: Place
) -> Paging | None:
    if said is False:
        return None
    if op.facts.rows.value is None:
        next_step = "Say where its rows are with `rows`, or set `paging: false`."
        raise _invalid(
            place, f"the answer of {op.key} is not taken for a list", next_step
        )
    if said.page and said.offset:
        raise _invalid(place, "it has both `page` and `offset`", "Keep one of them.")
    if said.max_size is not None and said.max_size < 1:
        raise _invalid(
            place, "`max_size` is less than 1", "Give the most rows of a page."
        )
    given = {key: it for key, it in asdict(said).items() if it is not None}
    for key in given.keys() & _PATHS:
        given[key] = given[key] and _path(op, given[key], place)
    return with_rules(Paging(**given), _group(op, said, place))


def spell_paging(paging: Paging | None) -> dict[str, Any] | Literal[False]:
    if paging is None:
        return False
    usual = Paging()
    keys = (field.name for field in fields(PagingConfig))
    return {k: v for k in keys if (v := getattr(paging, k)) != getattr(usual, k)}


def read_ignores(op: Operation, said: Sequence[str], place: Place) -> tuple[str, ...]:
    known = [it.name for it in op.inputs.values() if not it.required]
    for name in (it for it in said if it not in known):
        raise refuse(
            "config-unfit",
            place,
            f"`ignores`: {op.key} has no optional parameter {name!r}.",
            suggest(name, known, "Use the parameter's name in the spec."),
        )
    return tuple(said)


def _group(op: Operation, said: PagingConfig, place: Place) -> Group:
    """The parameters among which all that are named stand."""
    named = {key: name for key in _PARAMETERS if (name := getattr(said, key))}
    offered = [
        group
        for group in groups(op)
        if said.location in (None, group.location)
        and said.within in (None, group.within)
    ]
    for group in offered:
        if group.parameters.keys() >= set(named.values()):
            return group
    known = [name for group in offered for name in group.parameters]
    for key, name in named.items():
        if name not in known:
            takes = (
                f"It takes: {', '.join(known)}." if known else "It takes none there."
            )
            problem = f"`{key}` names {name!r}, which is no parameter of {op.key}"
            raise _invalid(place, problem, suggest(name, known, takes))
    next_step = (
        "Name parameters of one place: the query, the body, the headers or one object."
    )
    raise _invalid(
        place, f"{op.key} does not take these parameters together", next_step
    )


def _path(op: Operation, path: str, place: Place) -> str:
    """Replies hold more than specs declare, so only what looks mistyped is refused."""
    if path.lower().startswith(HEADER):
        return HEADER + path[len(HEADER) :].strip().lower()
    declared = envelope_of(op)
    near = [
        it for it in declared if not (it.startswith(path) or path.startswith(f"{it}."))
    ]
    if path not in declared and get_close_matches(path, near, cutoff=0.9):
        problem = f"the answer of {op.key} has no field {path!r}"
        raise _invalid(place, problem, suggest(path, near, ""))
    return path


def _is_open(op: Operation, path: str) -> bool:
    """Whether it leads into a part of the answer whose fields are not declared."""
    declared = envelope_of(op)
    holders = [it for it in declared if path.startswith(f"{it}.")]
    return bool(holders) and not any(
        it.startswith(f"{holders[-1]}.") for it in declared
    )


def _invalid(place: Place, problem: str, next_step: str) -> InputError:
    return refuse("config-invalid", place, f"`paging`: {problem}.", next_step)
