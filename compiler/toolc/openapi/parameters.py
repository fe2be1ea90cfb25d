"""An operation's parameters, from OpenAPI 3 or Swagger 2.0."""

import re
from collections.abc import Mapping
from typing import Literal, get_args

from toolc.diagnostics import Diagnostic
from toolc.frozen import replace
from toolc.openapi import media
from toolc.openapi.keywords import as_flag
from toolc.openapi.model import Location, Parameter
from toolc.openapi.nodes import Node
from toolc.openapi.paths import Entry
from toolc.openapi.reading import Reading
from toolc.openapi.references import Fault
from toolc.openapi.schema import Schema
from toolc.runtime.endpoint import SAFE_METHODS

Declared = Mapping[tuple[str, str], Node]
"""Parameter objects by where they go and their name."""

_STYLES: Mapping[Location, tuple[str, ...]] = {
    "path": ("simple", "label", "matrix"),
    "query": ("form", "spaceDelimited", "pipeDelimited", "deepObject"),
    "header": ("simple",),
    "cookie": ("form",),
}
"""The first is the default."""
_Named = Literal["query", "header", "cookie"]
_NAMED: Mapping[str, _Named] = {name: name for name in get_args(_Named)}
_DELIMITED = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}
_LOCATIONS = {*_STYLES, "querystring", "body", "formdata"}
VARIABLE = re.compile(r"\{([^{}]+)\}")
_SPANNING = re.compile(r"^[+*]+|[+*]$|=.*(?:/|\*\*).*|: ?(?:\.[*+]|path)$")
_UNENCODED = ("x-ms-skip-url-encoding", "x-multi-segment")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_STRING = Schema.of({"type": "string"})


def declared_parameters(reading: Reading, entry: Entry) -> Declared:
    """Of a path item and then an operation.

    The operation's own replace the item's, and come first: what a whole path shares is
    seldom what a call is about.
    """
    declared: dict[tuple[str, str], Node] = {}
    unfetched: list[Fault] = []
    for owner in (entry.node, *reversed(entry.items)):
        if not owner.get("parameters"):
            continue
        listed = reading.resolve(owner.at("parameters"))
        if listed.value and not isinstance(listed.value, list):
            raise _invalid(listed, "`parameters` is not a list.", "Make it a list.")
        own: dict[tuple[str, str], Node] = {}
        for element in listed.elements():
            try:
                node = reading.resolve(element)
            except Fault as fault:
                if not fault.unfetched:
                    raise
                unfetched.append(fault)
                continue
            location, name = node.text("in").lower(), node.text("name")
            if location == "header" and not _HEADER_NAME.fullmatch(name):
                _leave_out(reading, node, f"{name!r} cannot be the name of a header")
            elif location not in _LOCATIONS or not (name or location == "body"):
                _leave_out(reading, node, "it lacks a `name` or a valid `in`")
            else:
                key = name.lower() if location == "header" else name
                if own.setdefault((location, key), node).value != node.value:
                    message = f"{name!r} is listed twice, and only the first is used."
                    next_step = "Make the two one; an overlay can remove either."
                    reading.warn("invalid-parameter", node, message, next_step)
                declared.setdefault((location, key), node)
    if unfetched:
        _do_without(reading, entry, declared, unfetched)
    return declared


def _do_without(
    reading: Reading, entry: Entry, declared: Declared, unfetched: list[Fault]
) -> None:
    """A write cannot, unless they are its path's own: one may be what limits it."""
    in_path = set(VARIABLE.findall(entry.path))
    undeclared = sum(("path", name) not in declared for name in in_path)
    if entry.method not in SAFE_METHODS and len(unfetched) > undeclared:
        raise unfetched[0]
    for fault in unfetched:
        reading.report(fault.diagnostic)


def read_parameters(
    reading: Reading, path: str, operation: Node, declared: Declared
) -> tuple[Parameter, ...]:
    parameters = _path_parameters(reading, path, operation, declared)
    for (location, _), node in declared.items():
        if named := _NAMED.get(location):
            parameters.append(_parameter(reading, node, named))
        elif location == "querystring":
            parameters += _whole_query(reading, node)
    return tuple(parameters)


def named_location(node: Node) -> _Named | None:
    """The `in` of a parameter or an API key that is sent under its name."""
    return _NAMED.get(node.text("in").lower())


def collection_style(node: Node, default: str) -> tuple[str, bool]:
    """The style and explode of a Swagger 2.0 array."""
    collection = node.text("collectionFormat")
    return _DELIMITED.get(collection, default), collection == "multi"


def _path_parameters(
    reading: Reading, path: str, operation: Node, declared: Declared
) -> list[Parameter]:
    unused = {name: node for (at, name), node in declared.items() if at == "path"}
    parameters = []
    for variable in dict.fromkeys(VARIABLE.findall(path.partition("#")[0])):
        # `{+name}`, `{name+}`, `{name=a/*}` and `{name:.*}` hold slashes.
        bare = _SPANNING.sub("", variable)
        alike = (name for name in unused if name.casefold() == bare.casefold())
        if name := variable if variable in unused else next(alike, None):
            parameter = _parameter(reading, unused.pop(name), "path")
        else:
            parameter = _undeclared(reading, operation, variable)
        if bare != variable or name != variable or not parameter.required:
            reserved = parameter.allow_reserved or bare != variable
            parameter = replace(
                parameter, name=variable, required=True, allow_reserved=reserved
            )
        parameters.append(parameter)
    for name, node in unused.items():
        reading.warn(
            "unused-path-parameter",
            node,
            f"The path {path!r} has no {{{name}}}, so this parameter is left out.",
            "Add it to the path, or correct its name or its `in`.",
        )
    return parameters


def _undeclared(reading: Reading, operation: Node, name: str) -> Parameter:
    reading.warn(
        "undeclared-path-parameter",
        operation,
        f"The path's {{{name}}} is not declared; it is taken as a string.",
        "Declare it under `parameters`, with `in: path`.",
    )
    return Parameter(name, "path", _STRING, style="simple", explode=False)


def _parameter(reading: Reading, node: Node, location: Location) -> Parameter:
    return reading.parameter(node, lambda: _read_parameter(reading, node, location))


def _read_parameter(reading: Reading, node: Node, location: Location) -> Parameter:
    media_type, holder = _content(reading, node)
    # Swagger 2.0 writes the schema's keywords on the parameter itself.
    inline = "schema" not in holder.mapping
    schema = reading.request_schema(holder if inline else holder.at("schema"))
    if media.kind(media_type) == "json":
        style, explode = "json", False
    elif inline and "array" in schema.types and "style" not in node.mapping:
        style, explode = collection_style(node, _STYLES[location][0])
    else:
        style, explode = _style(reading, node, location)
    example = schema.accepted(reading.example(holder))
    if example and schema.format == "date-time" and not inline:
        # An example is what shows whether the time has an offset.
        schema = reading.schemas.schema({"example": example}, holder.get("schema"))
    unencoded = location == "path" and any(as_flag(node.get(k)) for k in _UNENCODED)
    return Parameter(
        node.text("name"),
        location,
        schema,
        reading.flag(node, "required"),
        node.text("description") or schema.description,
        style,
        explode,
        reading.flag(node, "allowReserved") or unencoded,
        reading.flag(node, "deprecated"),
        schema.example if example is None else example,
    )


def _content(reading: Reading, node: Node) -> tuple[str, Node]:
    """The media type of a parameter that has one, and what holds its schema."""
    if not node.get("content"):
        return "", node
    content = node.at("content")
    media_type = next(iter(media.by_preference(content.mapping)), "")
    return media_type, reading.resolve(content.at(media_type))


def _style(reading: Reading, node: Node, location: Location) -> tuple[str, bool]:
    default = _STYLES[location][0]
    style = node.text("style") or default
    if style not in _STYLES[location]:
        if style != location:  # 3.2's `cookie` is `form` for a single value.
            reading.warn(
                "invalid-style",
                node.at("style"),
                f"A {location} parameter has no style {style!r}; {default} is used.",
                f"Use one of: {', '.join(_STYLES[location])}.",
            )
        style = default
    return style, reading.flag(node, "explode", style in ("form", "deepObject"))


def _whole_query(reading: Reading, node: Node) -> list[Parameter]:
    """A form's fields are the query's, just as those of an exploded object are."""
    if media.kind(_content(reading, node)[0]) == "form":
        return [_parameter(reading, node, "query")]
    _leave_out(reading, node, f"a whole query string can only be sent as {media.FORM}")
    return []


def _leave_out(reading: Reading, node: Node, why: str) -> None:
    next_step = "Correct or remove the parameter; an overlay can do either."
    if reading.flag(node, "required"):
        raise _invalid(node, f"A required parameter cannot be sent: {why}.", next_step)
    message = f"This parameter is left out: {why}."
    reading.warn("invalid-parameter", node, message, next_step)


def _invalid(node: Node, message: str, next_step: str) -> Fault:
    return Fault(Diagnostic("invalid-parameter", node.exact_place, message, next_step))
