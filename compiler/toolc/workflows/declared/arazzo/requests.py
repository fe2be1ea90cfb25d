"""Turns an Arazzo step's operation, parameters and payload into a request."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import PurePath
from urllib.parse import parse_qsl, unquote

from toolc.diagnostics import Diagnostic
from toolc.facts.model import Api, Operation
from toolc.frozen import replace
from toolc.openapi.limits import check_extent
from toolc.openapi.model import Slot
from toolc.openapi.nodes import Node
from toolc.workflows.declared.arazzo.nodes import (
    checked,
    invalid,
    members,
    placed,
    required_text,
    root_of,
    unsupported,
)
from toolc.workflows.declared.arazzo.values import UNSET, Frame, is_expression
from toolc.workflows.declared.expressions import MAX_DEPTH, Mistake, split_reference
from toolc.workflows.declared.references import (
    find_operation,
    find_slot,
    matching_slots,
    unknown,
)
from toolc.workflows.model import Constant, Field, Input, Items, Record, Value

_LOCATIONS = ("path", "query", "querystring", "header", "cookie", "body")
_TEXT_OR_EXPRESSION = re.compile(
    r'"(?:[^"\\]|\\.)*"|\{(\$[^{}"]+)\}|(\$[A-Za-z][^\s,\]}"]*)', re.DOTALL
)


def source_named(node: Node, name: str) -> Node:
    described = _sources(node)
    with placed(node):
        if name not in described:
            raise unknown("source", name, "The document", described)
    return described[name]


def operation_of(step: Node, api: Api) -> Operation:
    """Found in the spec that is being built: source descriptions are never fetched."""
    if step.get("operationId"):
        node = step.at("operationId")
        source, reference = _split_id(step.text("operationId"), _sources(step), api)
    else:
        node = step.at("operationPath")
        source, reference = _split_path(step.text("operationPath"), api)
    if source:
        _check_source(node, source, api)
    with placed(node):
        return find_operation(api, reference)


def parameters(holder: Node) -> Iterator[tuple[str, str, Node]]:
    """The location, name and value of each; a query string gives several."""
    seen = set()
    for node in members(holder, "parameters", "parameter"):
        location, name = node.text("in").lower(), required_text(node, "name")
        if location not in ("", *_LOCATIONS):
            next_step = f"Use one of: {', '.join(_LOCATIONS[:-1])}."
            raise invalid(node, f"A parameter cannot be in {location!r}.", next_step)
        if "value" not in node.mapping or (location, name) in seen:
            message = f"The parameter {name!r} does not have exactly one value."
            raise invalid(node, message, "List it once, with a `value`.")
        seen.add((location, name))
        value = node.at("value")
        if location != "querystring":
            yield location, name, value
        elif pairs := parse_qsl(node.text("value"), keep_blank_values=True):
            yield from (("query", k, replace(value, value=v)) for k, v in pairs)
        else:
            what = "a query string that is not written as name=value pairs"
            raise unsupported(node, "querystring", what, "List each parameter.")


def slot_of(operation: Operation, location: str, name: str) -> Slot:
    qualified = f"{location}.{name}" if location else name
    # Specs seldom list every header and cookie that their API reads.
    if not matching_slots(operation, qualified):
        if location == "header":
            return Slot("header", name)
        if location == "cookie":
            return Slot("cookie", name)
    return find_slot(operation, qualified)


def body_bindings(
    step: Node, operation: Operation, frame: Frame, warnings: list[Diagnostic]
) -> dict[Slot, Value]:
    if step.get("requestBody") is None:
        return {}
    body = checked(step.at("requestBody"), "request body")
    if operation.body is None:
        raise invalid(body, f"{operation.key} takes no body.", "Remove `requestBody`.")
    is_record = operation.body.schema.is_record
    payload = frame.value(_parsed(body, operation.body.media_type))
    for change in members(body, "replacements", "replacement"):
        payload = _replaced(payload, _target(change), frame.value(change.at("value")))
    if payload == Constant(None):
        return {}
    if not is_record or isinstance(payload, Input | Field):
        return {Slot("body", None): _spelled_out(payload)}
    if not isinstance(payload, Record):
        what = "a payload of text for a body that has fields"
        raise unsupported(body, "payload", what, "Write the payload as a mapping.")
    bindings, schema = {}, operation.body.schema
    unused = schema.properties.keys() - payload.fields.keys()
    for name, value in payload.fields.items():
        node, slot = body.at("payload").at(name), Slot("body", name)
        if schema.additional:
            pass
        elif (
            matching_slots(operation, f"body.{name}")
            or schema.is_closed
            or get_close_matches(name, unused, 1, 0.75)
        ):
            with placed(node):
                slot = find_slot(operation, f"body.{name}")
        else:
            # A schema allows the fields that it does not list, and this one is no slip.
            message = f"The spec lists no {name!r} for {operation.key}. It is sent."
            next_step = "If the API takes it, add it to the spec with an overlay."
            warnings.append(Diagnostic("arazzo-field", node.place, message, next_step))
        bindings[slot] = _spelled_out(value)
    return bindings


def _spelled_out(value: Value) -> Value:
    """An object that is written empty is sent, unlike one whose fields have no value."""
    match value:
        case Record(fields) if fields:
            return Record({key: _spelled_out(it) for key, it in fields.items()})
        case Record():
            return Constant({})
        case Items(items):
            return Items(tuple(map(_spelled_out, items))) if items else Constant([])
    return value


def _sources(node: Node) -> dict[str, Node]:
    listed = root_of(node).at("sourceDescriptions").elements()
    return {source.text("name"): source for source in listed}


def _split_id(text: str, names: Collection[str], api: Api) -> tuple[str, str]:
    """The source's name, if one is given, and the operation's id, which may hold dots."""
    source, _, rest = text.removeprefix("$sourceDescriptions.").partition(".")
    qualified = text.startswith("$") or (source in names and not api.find(text))
    return (source, rest) if qualified else ("", text)


def _split_path(text: str, api: Api) -> tuple[str, str]:
    """The source's name and the operation's key, from any spelling of the source."""
    address, _, pointer = text.partition("#")
    source = (
        address.strip("{}").removeprefix("$sourceDescriptions.").removesuffix(".url")
    )
    match split_reference(f"#{unquote(pointer)}"):
        case ["paths", path, method]:
            return source, f"{method.upper()} {path}"
        case ["paths", path]:
            keys = [op.key for op in api.operations.values() if op.path == path]
            return source, keys[0] if len(keys) == 1 else path
    return "", text


def _check_source(node: Node, name: str, api: Api) -> None:
    described = _sources(node)
    if source_named(node, name).text("type") == "asyncapi":
        raise unsupported(
            node, "asyncapi", "a call to AsyncAPI", "Use HTTP steps only."
        )
    built = PurePath(api.place.file).name
    ours = {n for n, it in described.items() if PurePath(it.text("url")).name == built}
    if ours and name not in ours:
        what = f"a call to {name!r}, since a package serves one API and this is {built}"
        raise unsupported(
            node, "other-api", what, "Give each API a workflow of its own."
        )


def _parsed(body: Node, media_type: str) -> Node:
    """A payload may be the text of a form, or JSON with expressions in or out of quotes."""
    payload = body.at("payload")
    if not isinstance(payload.value, str):
        return payload
    if (text := payload.value.strip()).startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            data = json.loads(_TEXT_OR_EXPRESSION.sub(_quoted, text), strict=False)
            check_extent(data, payload.place)
            return replace(payload, value=data)
    elif "urlencoded" in (body.text("contentType") or media_type):
        pairs = parse_qsl(text, keep_blank_values=True)
        if "=" in text and len(dict(pairs)) == len(pairs):
            return replace(payload, value={key.strip(): it for key, it in pairs})
    return payload


def _quoted(found: re.Match[str]) -> str:
    bare = found[1] or found[2]
    return json.dumps(f"{{{bare}}}") if bare and is_expression(bare) else found[0]


def _target(change: Node) -> list[str]:
    target = required_text(change, "target")
    is_pointer = change.text("targetSelectorType") in ("", "jsonpointer")
    keys = split_reference(f"#{target}")
    if not (is_pointer and target.startswith("/") and len(keys) <= MAX_DEPTH):
        what = f"a replacement at {target!r}"
        raise unsupported(change, "replacement", what, "Put the value in the payload.")
    return keys


def _replaced(whole: Value, keys: Sequence[str], value: Value) -> Value:
    if value is UNSET or not keys:
        return whole if value is UNSET else value
    key, *rest = keys
    if whole == Constant(None):
        whole = Items(()) if key == "0" else Record({})
    if isinstance(whole, Record):
        part = _replaced(whole.fields.get(key, Constant(None)), rest, value)
        return Record({**whole.fields, key: part})
    if isinstance(whole, Items) and key in map(str, range(len(whole.items) + 1)):
        before, after = whole.items[: int(key)], whole.items[int(key) :]
        part = _replaced(after[0] if after else Constant(None), rest, value)
        return Items((*before, part, *after[1:]))
    raise Mistake(
        "arazzo-replacement",
        f"toolc cannot replace {key!r} in a value that the payload does not spell out.",
        "Write the payload as a mapping, with the value in it.",
    )
