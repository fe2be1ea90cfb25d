"""How a tool's arguments changed, by their schemas and by what the manifest adds."""

from collections.abc import Iterator

from toolc.design.arguments.folding import Json
from toolc.design.arguments.schemas import OR_CLEAR
from toolc.review.findings import Finding, names
from toolc.review.rule_changes import rule_changes
from toolc.review.schema_changes import SchemaChanges
from toolc.review.snapshot import Snapshot, listed


class ArgumentChanges:
    def __init__(self, old: Snapshot, new: Snapshot) -> None:
        self._old, self._new = old, new
        self._same_shared = old.shared == new.shared
        self._schemas = SchemaChanges(
            old.shared, new.shared, unstated=not old.states_all
        )

    def between(self, was: Json, now: Json) -> Iterator[Finding]:
        """`was` and `now` are one tool's entries."""
        old = self._old.definitions[was["name"]]["input_schema"]
        new = self._new.definitions[now["name"]]["input_schema"]
        before, after = _fields(old, was), _fields(new, now)
        for name, about in now["arguments"].items():
            earlier = was["arguments"].get(name, about)
            if "lookup" in about and "lookup" not in earlier:
                after[name] = _with_ids(after[name])
            elif "lookup" in earlier and "lookup" not in about:
                # Whatever else changed in it goes with this.
                before[name] = after[name] = {}
                yield Finding("lookup-lost", True, f"`{name}` no longer takes a name")
            if (
                name in before
                and name not in old.get("required", ())
                and "sends_default" in about | earlier
            ):
                before[name] = before[name] | {"x-sent": True}
            if self._old.states_all and about.get("base64") != earlier.get("base64"):
                state = "now" if "base64" in about else "no longer"
                text = f"`{name}` is {state} encoded as base64"
                yield Finding("argument-encoded", True, text, sure=False)
            if (place := _place(about)) != _place(earlier):
                text = f"`{name}` is now sent as `{place}`, not `{_place(earlier)}`"
                yield Finding("argument-moved", False, text)
        if self._old.states_all and was.get("body_rules") != now.get("body_rules"):
            yield from rule_changes("object", _body(old, was), _body(new, now), "")
        no_null = listed(was, "nullable") - listed(now, "nullable")
        if self._old.states_all and (lost := [p for p in no_null if _is_named(new, p)]):
            text = f"the API no longer takes null for {names(lost)}"
            yield Finding("type-changed", True, text)
        if not (self._same_shared and old == new):
            yield from self._schemas.between(
                old | {"properties": before}, new | {"properties": after}
            )


def _fields(schema: Json, entry: Json) -> Json:
    """A create sends null for a required field that is left out, and a PATCH skips it."""
    fields = dict(schema["properties"])
    if entry.get("creates") or str(entry["operation"]).startswith("PATCH "):
        for name in (n for n, it in entry["arguments"].items() if "or_null" in it):
            about = fields[name].get("description", "").replace(OR_CLEAR, "")
            fields[name] = fields[name] | {"description": about}
    return fields


def _is_named(schema: Json, path: str) -> bool:
    """Whether `clear_fields` can still name it. Any other change is told of elsewhere."""
    if "clear_fields" not in schema["properties"]:
        return False
    for name in path.split("."):
        schema = schema.get("items", schema)
        if name not in schema.get("properties", ()):
            return False
        schema = schema["properties"][name]
    return True


def _with_ids(schema: Json) -> Json:
    """An argument that now takes a name is shown as text, and still takes a numeric id."""
    if "items" in schema:
        return schema | {"items": _with_ids(schema["items"])}
    is_text = schema.get("type") == "string"
    return schema | {"type": ["string", "integer"]} if is_text else schema


def _place(about: Json) -> str:
    """The name of a path's placeholder is never sent."""
    is_named = about.get("name") and about["in"] not in ("path", "lookup")
    return f"{about['in']}.{about['name']}" if is_named else str(about["in"])


def _body(schema: Json, entry: Json) -> Json:
    """As the record that its arguments make."""
    slots = entry["arguments"].items()
    own = {n: it["name"] for n, it in slots if it["in"] == "body" and "step" not in it}
    due = {n for n in own if "x-with-body" in schema["properties"][n]}
    return {
        "properties": own,
        "required": {own[n] for n in due | own.keys() & schema.get("required", ())},
        "additionalProperties": None in own.values(),
        **entry.get("body_rules", {}),
    }
