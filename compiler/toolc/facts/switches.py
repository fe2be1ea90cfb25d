"""Values that change what a write does: those that delete, and the API's own preview."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from toolc.facts.creation import only_creates
from toolc.facts.model import ANYWHERE, Api, Fact, Operation
from toolc.facts.paths import own_verbs
from toolc.facts.verbs import DELETING, MANNER, READING
from toolc.openapi import model as parsed
from toolc.openapi.schema import Schema
from toolc.runtime.endpoint import Effect
from toolc.runtime.writes.model import ANY_VALUE, LEFT_OUT, Preview
from toolc.words import singular, snake, split, word_set

_Place = tuple[str, Any]
"""A field's name, and a value of it. Under `*`, the keys are a map's."""

_DELETING = DELETING - {"del"} | word_set(
    "deleted deletes deletion destroyed destruction erased erasure purged removal removed"
    " trashed wiped"
)
_ONLY_ALONE = word_set("clear del discard drop")
"""Beside other words these are mostly something else, as in `drop_down`."""
_MAY_DELETE = re.compile("|".join(sorted(_DELETING | _ONLY_ALONE)))
"""Spares the values of a long enum from being split into words."""
_FINAL = word_set("delete deletes deletions destroy purge")
"""Unlike `remove`, which mostly takes a label or a member off a row."""
_NAMING = word_set("event notification on permission privilege scope topic trigger")
_LISTING = word_set("list select")
_DENIALS = word_set("cannot disable dont never no non not prevent without")
_PREVIEWS = word_set(
    "check_mode dry_run dryrun preview preview_only simulate validate_only what_if"
)
_CHANGES_NOTHING = re.compile(
    r"(?i)dry.?run|\bwould\b|\b(no|not|nothing|without)\b[\w ]{0,20}(appl|chang|sav)"
)
_SURELY_PREVIEWS = word_set("dry_run dryrun validate_only")


def deletions(api: Api, op: Operation) -> dict[str, tuple[Any, ...]]:
    """By a field's name, at any depth of a request, the values that make it delete."""
    if op.effect != "write":
        return {}
    reached = _reached(api)
    places = {place for name, it in _roots(op) for place in _places(name, it)}
    places.update(*(reached.get(schema, ()) for _, schema in _roots(op)))
    if not (op.facts.update.value or only_creates(op)):
        places.update(
            (it.name, LEFT_OUT)
            for it in op.inputs.values()
            if isinstance(it.schema.default, str | bool)
            and (it.name, it.schema.default) in places
        )
    found = defaultdict(list)
    for name, value in sorted(places, key=repr):
        found[name].append(value)
    return {name: tuple(values) for name, values in found.items()}


def deleting_read(op: parsed.Operation, rows: str | None) -> Fact[Effect] | None:
    """For what seems a read, but takes a command, as `GET /api?action=delete` does."""
    # A header such as `PSU-Http-Method` tells of another request.
    for it in (it for it in op.inputs.values() if it.location != "header"):
        schema = it.schema
        choices = {str(value).lower() for value in schema.enum or ()}
        if schema.types == ("boolean",):
            deletes = it.name.lower() in _FINAL & DELETING
        elif deletes := not choices.isdisjoint(DELETING - {"trash"}):
            # A log is filtered by `action=delete` too, but seldom by `action=list`.
            filters = rows not in (None, ANYWHERE) or own_verbs(op) & READING
            deletes = not (filters and choices.isdisjoint(_LISTING))
        if deletes and not _is_naming(it.name):
            reason = f"It seems to read, but its `{it.name}` can make it delete."
            return Fact("write", "guess", reason, False)
    return None


def preview(op: Operation) -> Preview | None:
    if op.effect == "read":
        return None
    for slot, parameter in op.inputs.items():
        schema = parameter.schema
        if slot.location != "path" and (
            found := _switch(
                str(slot),
                slot.name or "",
                schema,
                parameter.required,
                parameter.description,
            )
        ):
            return found
    for slot, parameter in op.inputs.items():
        for name, child in parameter.schema.properties.items():
            is_on = slot.location == "body" and slot.name and child.default is True
            if is_on and (found := _switch(f"{slot}.{name}", name, child, False)):
                return found
    return None


def _switch(
    slot: str, name: str, schema: Schema, required: bool, about: str = ""
) -> Preview | None:
    about += f" {schema.description}"
    words = snake(name).removeprefix("x_").removeprefix("is_")
    if words not in _PREVIEWS:
        return None
    on_by_default = str(schema.default).lower() in ("true", "1")
    # `preview: true` may be a field of the row, such as a deployment's.
    is_field = words == "preview" and not _CHANGES_NOTHING.search(about)
    if words not in _SURELY_PREVIEWS and (is_field or not on_by_default):
        return None
    on: Any
    off: Any
    if schema.types == ("boolean",):
        on, off = True, False
    elif schema.types == ("integer",):
        on, off = 1, 0
    elif on_by_default or {*map(str, schema.enum or ())} == {"true", "false"}:
        on, off = "true", "false"
    else:
        return None
    # Some servers take the mere presence of the switch for a yes.
    unsaid = schema.default == off and not required
    return Preview(slot, on, None if unsaid else off)


def _roots(op: Operation) -> Iterator[tuple[str, Schema]]:
    yield from ((parameter.name, parameter.schema) for parameter in op.parameters)
    if op.body:
        yield "*", op.body.schema


@lru_cache(maxsize=1)
def _reached(api: Api) -> Mapping[Schema, set[_Place]]:
    """The places inside each schema. They spread from the few that have one, so that
    a graph which many bodies share is walked once."""
    holders: defaultdict[Schema, list[Schema]] = defaultdict(list)
    writes = (op for op in api.operations.values() if op.effect == "write")
    waiting = list({schema: None for op in writes for _, schema in _roots(op)})
    seen, found = set(waiting), list[tuple[Schema, _Place]]()
    while waiting:
        schema = waiting.pop()
        for name, child in _children(schema):
            if name:
                found += [(schema, place) for place in _places(name, child)]
            holders[child].append(schema)
            if child not in seen:
                seen.add(child)
                waiting.append(child)
    reached: defaultdict[Schema, set[_Place]] = defaultdict(set)
    while found:
        schema, place = found.pop()
        if place not in reached[schema]:
            reached[schema].add(place)
            found += [(holder, place) for holder in holders[schema]]
    return reached


def _children(schema: Schema) -> Iterable[tuple[str, Schema]]:
    if schema.variants:
        return [("", variant) for variant in schema.variants]
    fields = [(k, it) for k, it in schema.properties.items() if not it.read_only]
    others = (("", schema.items), ("*", schema.additional))
    return fields + [(name, it) for name, it in others if it]


def _places(name: str, schema: Schema) -> Iterator[_Place]:
    for one in schema.variants or (schema,):
        for value in (one.items or one).enum or ():
            deletes = isinstance(value, str) and _names_deletion(value)
            if deletes and not _only_mentions(name, one, value):
                yield name, value
        is_flag = one.types == ("boolean",) or "true" in (one.enum or ())
        if is_flag and _is_deleting_flag(name):
            yield name, True
        elif not is_flag and _holds_what_is_deleted(name, one):
            yield name, ANY_VALUE


def _only_mentions(name: str, schema: Schema, value: str) -> bool:
    """As `events: [FILE.DELETED]` does. One sign is too few: `status: deleted` deletes,
    and so may `actions: [delete]` and `state_event: delete`."""
    return _is_naming(name) + bool(schema.items) + value.lower().endswith("ed") >= 2


def _is_naming(name: str) -> bool:
    return not _NAMING.isdisjoint(map(singular, split(name)))


def _holds_what_is_deleted(name: str, schema: Schema) -> bool:
    """As in a batch: `{"update": [...], "delete": [7, 8]}`."""
    words = split(name)
    if schema.items and not schema.items.enum:
        return not _FINAL.isdisjoint((*words[:1], *words[-1:]))
    return schema.is_record and words in (("delete",), ("delete", "request"))


def _names_deletion(value: str) -> bool:
    if value.isascii() and not _MAY_DELETE.search(value.lower()):
        return False
    words = split(value)
    if len(words) == 1 and words[0] in _ONLY_ALONE:
        return True
    deletes = any(word in _DELETING for word in words)
    return deletes and _DENIALS.isdisjoint(words)


def _is_deleting_flag(name: str) -> bool:
    """`delete_on_merge` is a setting for later, and `can_delete` is a right."""
    words = [word for word in split(name) if word not in MANNER and word != "is"]
    deletes = bool(words) and words[0] in _DELETING
    return deletes and {"on", "after", "protection"}.isdisjoint(words)
