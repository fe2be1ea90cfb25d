"""Stops a request that lacks a value, since without it the request would reach more."""

from collections.abc import Mapping
from typing import Any

from ..endpoint import Endpoint, Style
from ..errors import ToolError, invalid_arguments
from ..http.request import Request
from ..values import leaves

_AS_PAIRS = ("multipart/", "application/x-www-form-urlencoded")


def is_blank(value: Any) -> bool:
    return all(
        leaf is None or (isinstance(leaf, str) and not leaf.strip())
        for leaf in leaves(value)
    )


def refuse_missing(
    endpoint: Endpoint, filters: Mapping[str, Any], others: Mapping[str, Any]
) -> None:
    """Each value is under the name of its source. Only a filter may not be empty."""
    lacking = [source for source, value in filters.items() if is_blank(value)]
    lacking += [source for source, value in others.items() if value is None]
    if lacking:
        raise ToolError(
            "missing_value",
            f"`{lacking[0]}` has no value, so {endpoint.key} was not sent: without it,"
            " the request could do more than was meant.",
        )


def refuse_empty_lists(request: Request) -> None:
    """In a query or a form, a list of nothing is written as no parameter at all."""
    endpoint = request.endpoint
    in_form = endpoint.media_type.lower().startswith(_AS_PAIRS)
    form = request.body if in_form and isinstance(request.body, dict) else {}
    for location, values in (("query", request.query), ("body", form)):
        for name, value in values.items():
            style = endpoint.styles.get(f"{location}.{name}", Style())
            sets = location == "body" or endpoint.method in ("PUT", "PATCH")
            # Some styles can say "none", which a write may mean and a filter cannot.
            sayable = sets and (style.style == "deepObject" or not style.explode)
            if _holds_empty_list(value) and not (sayable or _is_json(style)):
                raise _empty_filter(name)


def refuse_blank_arguments(
    arguments: Mapping[str, Any],
    definition: Mapping[str, Any],
    entry: Mapping[str, Any],
) -> None:
    """Many servers read `status=` as no status, and `"ids": []` as no limit."""
    slots = entry.get("arguments", {})
    for name in (name for name in slots if arguments.get(name) in ("", [])):
        slot = slots[name]
        if "selects" in slot:
            raise _empty_filter(name)
        if slot["in"] == "query" and arguments[name] == "":
            method, path = slot.get("step", entry["operation"]).split(" ", 1)
            sets = method in ("PUT", "PATCH") and path.endswith("}")
            # A search that must have a text may have no other way to ask for all.
            required = name in definition["input_schema"].get("required", ())
            if not (sets or (definition["effect"] == "read" and required)):
                raise _empty_filter(name)


def _empty_filter(name: str) -> ToolError:
    return invalid_arguments(
        f"`{name}` is empty, which the API could take for no `{name}` at all, so nothing"
        " was sent. Give it a value, or leave it out if no limit is meant."
    )


def _holds_empty_list(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_empty_list, value.values()))
    return isinstance(value, list) and is_blank(value)


def _is_json(style: Style) -> bool:
    return "json" in (style.media_type or style.style)
