"""Overlay 1.0 and 1.1: changes to a spec that are kept apart from it.

`extends` is ignored, since the build already names the spec.
"""

import json
import re
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from toolc.diagnostics import Diagnostic, InputError, refuse
from toolc.frozen import replace
from toolc.openapi.documents import Document
from toolc.openapi.limits import MAX_DEPTH, MAX_EXPANSION, check_extent, too_large
from toolc.openapi.nodes import Node

_VERSION = re.compile(r"1\.[01](\..*)?")
_ACTION_FIELDS = ("target", "description", "update", "copy", "remove")
_VALUE_FIELDS = ("schema", "content")
"""A parameter has one of these."""
_STRING_OR_HYPHENATED = re.compile(
    r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\.(?P<name>[A-Za-z_]\w*(?:-\w+)+)"""
)

_Location = tuple[Any, Any]
"""A container, and the key or index of a value in it."""


def apply_overlay(document: Document, overlay: Document) -> Document:
    """Places stay those of the document as it was written."""
    # Held in a list so that the root has a location too.
    holder = [_copied(document.data)]
    warnings = [*document.warnings, *overlay.warnings]
    for action in _actions(Node(overlay.data, overlay)):
        targets = _select(holder, action.at("target"))
        if not targets:
            warnings.append(
                Diagnostic(
                    "overlay-no-match",
                    action.at("target").exact_place,
                    f"The target {action.text('target')!r} matches nothing.",
                    "Correct the target, or remove the action if the spec has changed.",
                )
            )
        elif action.get("remove"):
            _remove(targets, holder, action)
        elif "update" in action.value or "copy" in action.value:
            _update(targets, holder, action)
    return replace(document, data=holder[0], warnings=tuple(warnings))


def _actions(overlay: Node) -> list[Node]:
    if not _VERSION.fullmatch(overlay.text("overlay")):
        raise _invalid(
            overlay.at("overlay"),
            "This is not an Overlay 1.0 or 1.1 document.",
            "Start it with `overlay: 1.1.0`.",
        )
    actions = overlay.at("actions").elements()
    if not actions:
        raise _invalid(
            overlay.at("actions"), "The overlay has no actions.", "List at least one."
        )
    for action in actions:
        for key, node in action.entries():
            if key not in _ACTION_FIELDS and not key.startswith("x-"):
                fields = ", ".join(_ACTION_FIELDS)
                raise _invalid(node, f"An action has no {key!r}.", f"Use: {fields}.")
        if not isinstance(action.mapping.get("remove", False), bool):
            raise _invalid(
                action.at("remove"),
                "`remove` is not a boolean.",
                "Write true or false.",
            )
    return actions


def _select(holder: list[Any], query: Node) -> list[_Location]:
    import jsonpath_rfc9535 as jsonpath

    environment = jsonpath.JSONPathEnvironment()
    environment.max_recursion_depth = MAX_DEPTH + 1
    try:
        found = environment.find(_standard(str(query.value)), holder[0])
    except (jsonpath.JSONPathError, RecursionError) as error:
        raise _invalid(
            query,
            f"`{query.path[-1]}` is not a JSONPath query: {error}.",
            "Write it as RFC 9535 does, such as $.paths['/pets'].get.",
        ) from None
    locations = []
    for path in dict.fromkeys(node.location for node in found):
        container: Any = holder
        *parents, key = (0, *path)
        for parent in parents:
            container = container[parent]
        locations.append((container, key))
    return locations


def _standard(query: str) -> str:
    """Overlays write `.x-logo`, the official examples too. RFC 9535 wants brackets."""
    return _STRING_OR_HYPHENATED.sub(_bracketed, query)


def _bracketed(found: re.Match[str]) -> str:
    if not found["name"]:
        return found[0]
    descends = found.string.endswith(".", 0, found.start())
    return f"{'.' if descends else ''}['{found['name']}']"


def _remove(targets: list[_Location], holder: list[Any], action: Node) -> None:
    # From the end, so that the indexes still to be removed stay right.
    in_order = sorted(targets, key=lambda at: at[1] if isinstance(at[1], int) else 0)
    for container, key in reversed(in_order):
        if container is holder:
            raise _invalid(
                action, "The whole document cannot be removed.", "Narrow the target."
            )
        del container[key]


def _update(targets: list[_Location], holder: list[Any], action: Node) -> None:
    text = json.dumps(_new_value(holder, action))
    if len(text) * len(targets) > MAX_EXPANSION:
        raise too_large(action.place, f"this action adds over {MAX_EXPANSION:,} bytes")
    for container, key in targets:
        current, value = container[key], json.loads(text)
        if isinstance(current, list) and not isinstance(value, list):
            value = [value]
        container[key] = _merged(key, current, value, holder[0], action)
    check_extent(holder[0], action.place)


def _new_value(holder: list[Any], action: Node) -> Any:
    if "copy" not in action.value:
        return action.get("update")
    if "update" in action.value:
        raise _invalid(
            action, "An action has both `update` and `copy`.", "Make it two actions."
        )
    sources = _select(holder, action.at("copy"))
    if len(sources) != 1:
        raise _invalid(
            action.at("copy"),
            f"`copy` matches {len(sources)} values.",
            "Make it match exactly one.",
        )
    container, key = sources[0]
    return container[key]


def _merged(field: Any, current: Any, value: Any, root: Any, action: Node) -> Any:
    if isinstance(current, dict) and isinstance(value, dict):
        for key, new in value.items():
            current[key] = _merged(key, current.get(key), new, root, action)
        return current
    if isinstance(current, list) and isinstance(value, list):
        if field == "parameters":
            return _restated(current, value, root)
        current += value
        return current
    if value is None and isinstance(current, dict | list):
        return current
    if current is not None and {type(current), type(value)} & {dict, list}:
        raise _invalid(
            action,
            "The action merges values of different kinds: mapping, list or scalar.",
            "Remove the old value in an earlier action, then add the new one.",
        )
    return value


def _restated(parameters: list[Any], more: list[Any], root: Any) -> list[Any]:
    """A list cannot hold a parameter twice, so one that is there gets the new fields."""
    places = {_identity(_referred(it, root)): n for n, it in enumerate(parameters)}
    for parameter in more:
        new = _referred(parameter, root)
        if (identity := _identity(new)) is None or identity not in places:
            places[identity] = len(parameters)
            parameters.append(parameter)
            continue
        old = _referred(parameters[places[identity]], root)
        if new.keys() & _VALUE_FIELDS:
            old = {key: it for key, it in old.items() if key not in _VALUE_FIELDS}
        parameters[places[identity]] = _copied(old | new)
    return parameters


def _identity(parameter: Any) -> tuple[str, str] | None:
    if not isinstance(parameter, dict) or not parameter.keys() >= {"in", "name"}:
        return None
    location, name = str(parameter["in"]).lower(), str(parameter["name"])
    return location, name.lower() if location == "header" else name


def _referred(parameter: Any, root: Any) -> Any:
    """The shared parameter of this document that it refers to, or else itself."""
    with suppress(LookupError, TypeError, AttributeError):
        if parameter["$ref"].startswith("#/"):
            for key in unquote(parameter["$ref"]).split("/")[1:]:
                root = root[key.replace("~1", "/").replace("~0", "~")]
            return root
    return parameter


def _copied(data: Any) -> Any:
    """Unlike deepcopy, this parts the values that YAML aliases share."""
    return json.loads(json.dumps(data))


def _invalid(node: Node, message: str, next_step: str) -> InputError:
    return refuse("invalid-overlay", node.exact_place, message, next_step)
