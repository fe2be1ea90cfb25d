"""Chooses the operations to build, by tag, path, method or operation id."""

import re
from collections.abc import Callable, Mapping, Sequence
from fnmatch import translate
from http import HTTPMethod

from msgspec import Struct

from toolc.diagnostics import LOST_GUARD, Diagnostic, Place, refuse, suggest
from toolc.frozen import replace
from toolc.openapi.model import Api, Excluded, Operation

_VALUES: Mapping[str, Callable[[Operation], Sequence[str]]] = {
    "tag": lambda operation: operation.tags,
    "path": lambda operation: [operation.path],
    "method": lambda operation: [operation.method],
    "operation": lambda operation: [operation.operation_id, operation.key],
}


class Selector(Struct, frozen=True):
    text: str
    """`tag:NAME`, `path:/GLOB`, `method:NAME` or `operation:ID`."""
    place: Place


def select(api: Api, include: Sequence[Selector], exclude: Sequence[Selector]) -> Api:
    """Keep what any of `include` matches, or all if it is empty, less `exclude`."""
    if not include and not exclude:
        return api
    matches = {selector: _matches(api, selector) for selector in (*include, *exclude)}
    unmatched = (each for each, keys in matches.items() if not keys)
    warnings = [_unmatched(api, each, guards=each in exclude) for each in unmatched]
    left_out: dict[str, Excluded] = {}
    for key, op in api.operations.items():
        known_as = op.operation_id or None
        if by := next((each for each in exclude if key in matches[each]), None):
            left_out[key] = Excluded(key, by.place.portable, by.text, known_as)
        elif include and not any(key in matches[each] for each in include):
            left_out[key] = Excluded(key, include[0].place.portable, None, known_as)
    if len(left_out) == len(api.operations):
        raise refuse(
            "no-operations",
            (*include, *exclude)[0].place,
            " ".join(
                ["The selectors leave no operation.", *(w.message for w in warnings)]
            ),
            warnings[0].next_step if warnings else "Include more, or exclude less.",
        )
    return replace(
        api,
        operations={k: op for k, op in api.operations.items() if k not in left_out},
        excluded=(*api.excluded, *left_out.values()),
        warnings=(*api.warnings, *warnings),
    )


def _parse(selector: Selector) -> tuple[str, str]:
    kind, _, pattern = (part.strip() for part in selector.text.partition(":"))
    if kind.lower() not in _VALUES or not pattern:
        raise refuse(
            "invalid-selector",
            selector.place,
            f"{selector.text!r} is not a selector.",
            "Write tag:NAME, path:/GLOB, method:NAME or operation:ID.",
        )
    return kind.lower(), pattern


def _matches(api: Api, selector: Selector) -> set[str]:
    kind, pattern = _parse(selector)
    # Only `*` is special: brackets and question marks occur in real paths.
    glob = re.compile(translate(re.sub(r"[?\[]", r"[\g<0>]", pattern)), re.IGNORECASE)
    return {
        key
        for key, operation in api.operations.items()
        if any(map(glob.match, _VALUES[kind](operation)))
    }


def _unmatched(api: Api, selector: Selector, *, guards: bool) -> Diagnostic:
    kind, pattern = _parse(selector)
    known = {value for op in api.operations.values() for value in _VALUES[kind](op)}
    # A method cannot be renamed, so to exclude one that the API lacks is only foresight.
    is_foresight = kind == "method" and pattern.upper() in HTTPMethod.__members__
    return Diagnostic(
        LOST_GUARD if guards and not is_foresight else "unmatched-selector",
        selector.place,
        f"{selector.text!r} matches no operation.",
        suggest(pattern, sorted(known), "Correct the selector, or remove it."),
    )
