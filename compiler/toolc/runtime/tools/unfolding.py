"""The real schema of what a definition folded, tucked away or cut short."""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import Any

from ..errors import clip
from ..tokens import estimate
from ..values import to_json
from .catalog import Definition
from .tucking import tucked

Schema = Mapping[str, Any]

_ASKED, _UNASKED = 4000, 2000
"""Tokens for the schemas that a query names, and for those that it does not."""
_LONGEST_QUERY = 400
_DEEPEST = 8
_MOST_VALUES = 400
_LEAST_TOKENS = 60
_CHILDREN = ("items", "additionalProperties")


def with_schemas(
    hit: dict[str, Any],
    tool: Definition,
    query: str,
    names: Container[str],
    shared: Callable[[], Schema],
) -> dict[str, Any]:
    """A search's best hit, with the schema of its main argument if that was cut.

    A query that has one of the tool's `names` gets all that were, or else the arguments
    that it goes on to name.
    """
    properties = tool["input_schema"]["properties"]
    cut = [name for name, schema in properties.items() if _is_abridged(schema)]
    main = [name for name in cut if "x-main" in properties[name]]
    words = re.findall(r"\w+(?:[.-]\w+)*", query[:_LONGEST_QUERY])
    paths = [word for word in words if word not in names]
    wanted = main if paths == words else list(dict.fromkeys(main + cut))
    if cut and paths != words and (asked := unfold(tool, paths, shared(), _ASKED)):
        return {"name": hit["name"], "effect": hit["effect"], "schemas": asked}
    schemas = unfold(tool, wanted, shared(), _UNASKED) if wanted else {}
    if len(schemas) < len(cut) or "…" in to_json(schemas):
        hit = hit | {"for_more": f"Search for `{hit['name']} ARGUMENT.FIELD`."}
    return hit | ({"schemas": schemas} if schemas else {})


def unfold(
    definition: Definition, paths: Sequence[str], shared: Schema, budget: int
) -> dict[str, Schema]:
    """By dotted path, as deep as `budget` tokens allow. A path to nothing is left out."""
    holder, held = tucked(definition)
    properties = {**definition["input_schema"]["properties"]}
    if held:
        properties[holder] = {"type": "object", "properties": held}
    found: dict[str, Schema] = {}
    for n, path in enumerate(paths):
        schema = _at({"properties": properties}, path.split("."), shared)
        if schema is not None and budget >= _LEAST_TOKENS:
            # The first is the one that matters, but leaves the others a share.
            share = budget * 2 // 3 if paths[n + 1 :] else budget
            found[path] = _fitted(schema, shared, share)
            budget -= estimate(to_json(found[path]))
    return found


def _is_abridged(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return False
    if schema.keys() & {"x-tucked", "x-enum", "x-description"}:
        return True
    if "contentSchema" in schema:
        return "…" in schema.get("description", "")
    return any(map(_is_abridged, _children(schema)))


def _children(schema: Schema) -> Iterator[Any]:
    yield from schema.get("properties", {}).values()
    yield from schema.get("anyOf", ())
    yield from (schema[key] for key in _CHILDREN if key in schema)


def _resolved(schema: Schema, shared: Schema) -> Schema:
    if "contentSchema" in schema:
        about = {k: v for k, v in schema.items() if k == "x-description"}
        schema = schema["contentSchema"] | about
    target = shared.get(schema.get("$ref", "").rpartition("/")[2])
    return (
        target | {k: v for k, v in schema.items() if k != "$ref"} if target else schema
    )


def _at(schema: Schema, path: Sequence[str], shared: Schema) -> Schema | None:
    """Lists and unions are looked through, however they nest."""
    for name in path:
        waiting, seen = [schema], set[int]()
        while waiting:
            here = _resolved(node := waiting.pop(0), shared)
            if isinstance(child := here.get("properties", {}).get(name), dict):
                schema = child
                break
            if id(node) not in seen:
                seen.add(id(node))
                waiting += here.get("anyOf", ())
                waiting += (here[k] for k in _CHILDREN if isinstance(here.get(k), dict))
        else:
            return None
    return schema


def _fitted(schema: Schema, shared: Schema, budget: int) -> Schema:
    """Depth comes before words."""
    depth = 0
    best: Schema = _whole(schema, shared, depth, words=False)
    while depth < _DEEPEST:
        deeper = _whole(schema, shared, depth + 1, words=False)
        if deeper == best or estimate(to_json(deeper)) > budget:
            break
        best, depth = deeper, depth + 1
    worded: Schema = _whole(schema, shared, depth, words=True)
    return worded if not depth or estimate(to_json(worded)) <= budget else best


def _whole(schema: Any, shared: Schema, depth: int, *, words: bool) -> Any:
    if not isinstance(schema, dict):
        return schema
    schema = _resolved(schema, shared)
    out = {k: v for k, v in schema.items() if not k.startswith(("x-", "description"))}
    if out.pop("if", None) is True:
        out |= out.pop("then")
    if "x-format" in schema:
        out["format"] = schema["x-format"]
    notes = [schema.get("x-description") or schema.get("description")] if words else []
    if values := schema.get("x-enum") or schema.get("enum"):
        out["enum"] = values[:_MOST_VALUES]
        notes += [f"… of {len(values)} values."] if values[_MOST_VALUES:] else []
    if not depth and any(isinstance(it, dict) and it for it in _children(schema)):
        names = clip(", ".join(schema.get("properties", ())), 400)
        notes.append(f"… Has {names}." if names else "…")
        out = {"type": out["type"]} if "type" in out else {}
    for key in out.keys() & _CHILDREN:
        out[key] = _whole(out[key], shared, depth - 1, words=words)
    if "anyOf" in out:
        out["anyOf"] = [
            _whole(it, shared, depth - 1, words=words) for it in out["anyOf"]
        ]
    if "properties" in out:
        out["properties"] = {
            name: _whole(child, shared, depth - 1, words=words)
            for name, child in out["properties"].items()
        }
    said = " ".join(filter(None, notes))
    return out | {"description": said} if said else out
