"""Which path parameters span several segments, so that their slashes are sent bare."""

import re

from toolc.facts.model import Api, Operation
from toolc.openapi.model import Parameter

_ROOTED = re.compile(r"/v\d\w*/\{([^{}]+)\}")
"""With no collection before it, a name must say the whole way: `shelves/1/books/2`."""
_NAME_TEMPLATE = re.compile(r"\w/(?:\{\w+\}|\*)")
_CHARACTER_CLASS = re.compile(r"(?<!\\)\[(?:\\.|[^\]\[\\])*\]")
_GROUP = re.compile(r"\((?:\?[:=!])?([^()]*)\)")
_LONGEST_PATTERN = 1000


def uses_resource_names(api: Api) -> bool:
    """Whether things are addressed as in `/v1/{name}:cancel`, by their whole way."""
    for op in api.operations.values():
        if rooted := _ROOTED.match(op.path):
            has_verb = op.path[rooted.end() :].startswith(":")
            described = (p.description for p in op.parameters if p.name == rooted[1])
            if has_verb or any(map(_NAME_TEMPLATE.search, described)):
                return True
    return False


def spans_segments(op: Operation, parameter: Parameter, resource_names: bool) -> bool:
    if parameter.allow_reserved or parameter.schema.format == "path":
        return True
    if parameter.schema.types != ("string",):
        return False
    rooted = _ROOTED.match(op.path)
    if resource_names and rooted and rooted[1] == parameter.name:
        return True
    pattern = parameter.schema.constraints.get("pattern", "")
    return _demands_segments(pattern) and "encod" not in parameter.description.lower()


def _demands_segments(pattern: str) -> bool:
    """Whether each alternative has a slash. With a colon, it is a URL or an ARN."""
    if "/" not in pattern or len(pattern) > _LONGEST_PATTERN:
        return False
    text, groups = _CHARACTER_CLASS.sub("x", pattern), 1
    if ":" in text.replace("(?:", ""):
        return False
    text = f"({text})"
    while groups:
        text, groups = _GROUP.subn(_slash_if_in_each, text)
    return text == "/"


def _slash_if_in_each(group: re.Match[str]) -> str:
    return "/" if all("/" in branch for branch in group[1].split("|")) else "x"
