"""Short ways to write a spec's operations, and a call that names one by its key."""

import json

TEXT, NUMBER, WHOLE = ({"type": kind} for kind in ("string", "number", "integer"))


def record(*required, **fields):
    return {"type": "object", "required": list(required), "properties": fields}


def array(items):
    return {"type": "array", "items": items}


def takes(schema, *media_types, encoding=None, **more):
    entry = {"schema": schema, "encoding": encoding or {}}
    content = dict.fromkeys(media_types or ["application/json"], entry)
    return {"requestBody": {"content": content, **more}}


def gives(schema, media_type="application/json"):
    content = {media_type: {"schema": schema}}
    return {"responses": {"200": {"description": "Done", "content": content}}}


def given(location, **schemas):
    return {
        "parameters": [
            {"name": name, "in": location, "required": location == "path", "schema": it}
            for name, it in schemas.items()
        ]
    }


def spec_of(operations, version="3.1.0"):
    paths = {}
    for key, operation in operations.items():
        method, path = key.split(" ")
        answers = {"responses": {"200": {"description": "Done"}}}
        paths.setdefault(path, {})[method.lower()] = answers | operation
    return {"openapi": version, "info": {"title": "t", "version": "1"}, "paths": paths}


def caller(package, box):
    """Gives call(key, members), where `members` may be JSON text without its braces."""

    def call(key, members="", **arguments):
        wanted = package.definition(key)["input_schema"]["properties"]
        added = {"dry_run": False, "reason": "A test asks for it."}
        arguments = {k: v for k, v in added.items() if k in wanted} | arguments
        text = ",".join(filter(None, [members, json.dumps(arguments)[1:-1]]))
        return box.call_sync(package.entry(key)["name"], f"{{{text}}}")

    return call
