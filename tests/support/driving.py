"""Calls a tool by the API's own names, knowing only what the manifest and schema say."""

import json


def arguments_for(package, operation, values):
    """`values` is by location, then by wire name, as in a case's `case.json`."""
    entry = package.entry(operation)
    properties = package.definition(operation)["input_schema"]["properties"]
    arguments = {}
    for name, about in entry["arguments"].items():
        given = values.get(about["in"], {})
        if "name" not in about or about["in"] not in values:
            continue
        value = given if about["name"] is None else given.get(about["name"])
        if value is not None:
            arguments[name] = as_shown(value, properties[name])
        elif about["name"] in given:
            arguments.setdefault("clear_fields", []).append(about["name"])
    added = {"dry_run": False, "reason": "A test asks for it."}
    return arguments | {name: added[name] for name in added if name in properties}


def as_shown(value, schema):
    """The value with JSON text wherever the schema is folded."""
    if "contentSchema" in schema:
        return json.dumps(value)
    if isinstance(value, dict):
        return {k: as_shown(v, schema["properties"][k]) for k, v in value.items()}
    if isinstance(value, list):
        return [as_shown(item, schema["items"]) for item in value]
    return value
