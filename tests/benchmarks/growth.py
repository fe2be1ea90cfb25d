"""A build's CPU time for ten times the size, along each way in which a spec is wide."""

import compileall
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.checks import expect, finish
from tests.benchmarks.speed import RUNS
from tests.support.data import ROOT

MOST_RATIO = 13
TEXT = {"type": "string"}
# In one process, since the start-up of two differs by more than a small build takes.
BUILDS = """
import resource, sys
from toolc.cli.main import app

def cpu():
    whose = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    return sum(sum(resource.getrusage(it)[:2]) for it in whose)

def build(spec, out):
    start = cpu()
    app(["build", spec, "--out", out + sys.argv[1]], standalone_mode=False)
    return cpu() - start

sys.stderr = sys.stdout
build("least.json", "first")
least = min(build("least.json", out) for out in ("second", "third"))
print(build("wide.json", "wide") - least)
"""


def record(**fields):
    return {"type": "object", "properties": fields}


def content(schema):
    return {"content": {"application/json": {"schema": schema}}}


def reading(reply, **more):
    return {
        "get": {"responses": {"200": {"description": "It", **content(reply)}}, **more}
    }


def creating(body):
    made = {"description": "Made", **content(record(id={"type": "integer"}))}
    operation = {"operationId": "createForm", "summary": "Create a form"}
    return {
        "post": operation | {"requestBody": content(body), "responses": {"200": made}}
    }


def body_fields(size):
    return {"/forms": creating(record(**{f"answer_{n}": TEXT for n in range(size)}))}


def union_members(size):
    members = [
        record(kind={"enum": [f"kind_{n}"]}, **{f"answer_{n}": TEXT})
        for n in range(size)
    ]
    return {"/forms": creating({"oneOf": members})}


def shared_id(size):
    return {f"/forms{n}": creating(record(answer=TEXT)) for n in range(size)}


def required_fields(size):
    """Of an action whose body is optional, and of an update that keeps the others."""
    fields = {f"answer_{n}": TEXT for n in range(size)}
    row = record(**fields) | {"required": list(fields)}
    update = {"put": creating(row)["post"] | {"operationId": "updateForm"}}
    return {"/forms/{id}": reading(row) | update, "/forms/{id}/send": creating(row)}


def parameters(size):
    listed = [
        {"name": f"answer_{n}", "in": "query", "schema": TEXT} for n in range(size)
    ]
    return {"/forms": reading(record(id=TEXT), parameters=listed)}


def enum_values(size):
    choice = TEXT | {"enum": [f"kind_{n}" for n in range(size)]}
    return {"/forms": creating(record(kind=choice, inner=record(kind=choice)))}


def reply_fields(size):
    fields = {f"answer_{n}_id": TEXT | {"format": "uuid"} for n in range(size)}
    return {"/forms/latest": reading(record(name=TEXT, **fields))}


def clashing_schemas(size):
    """Each is too deep to inline, and wants the same name as a definition."""
    deep = record(answer=TEXT)
    for _ in range(9):
        deep = record(inner=deep)
    return {"/forms": creating(record(**{f"page_{n}": deep for n in range(size)}))}


def resource_paths(size):
    row = record(id={"type": "integer"}, name=TEXT)
    key = [
        {
            "name": "form_id",
            "in": "path",
            "required": True,
            "schema": row["properties"]["id"],
        }
    ]
    rows = {"type": "array", "items": row}
    below = {
        f"/forms/{{form_id}}/page{n}s": reading(rows, parameters=key)
        for n in range(size)
    }
    item = reading(row, parameters=key)
    return {"/forms": reading(rows), "/forms/{form_id}": item, **below}


def tags(size):
    row = record(id=TEXT)
    return {f"/forms{n}": reading(row, tags=[f"Kind {n}"]) for n in range(size)}


def reference_chain(size):
    def link(n):
        return {"$ref": f"#/paths/~1forms/x-schemas/Page{n}"} if n < size else TEXT

    chain = {f"Page{n}": record(id=TEXT, next=link(n + 1)) for n in range(size)}
    return {"/forms": creating(link(0)) | reading(link(0)) | {"x-schemas": chain}}


WAYS = {
    "Fields of a body": (body_fields, 500),
    "Members of a oneOf": (union_members, 200),
    "Operations with one id": (shared_id, 200),
    "Required fields": (required_fields, 500),
    "Parameters": (parameters, 500),
    "Values of an enum": (enum_values, 20_000),
    "Fields of a reply": (reply_fields, 2000),
    "Schemas with one name": (clashing_schemas, 200),
    "Paths under a resource": (resource_paths, 200),
    "Tags": (tags, 200),
    "Links in a $ref chain": (reference_chain, 2000),
}


def seconds(paths):
    """Of a build's own work: what it takes beyond a build of one field."""
    info = {"title": "Forms", "version": "1"}
    with tempfile.TemporaryDirectory() as folder:
        for name, held in (("least", body_fields(1)), ("wide", paths)):
            spec = {"openapi": "3.0.3", "info": info, "paths": held}
            Path(folder, f"{name}.json").write_text(json.dumps(spec))
        runs = (
            subprocess.check_output(
                [sys.executable, "-c", BUILDS, str(run)], cwd=folder
            )
            for run in range(RUNS)
        )
        return min(float(printed.split()[-1]) for printed in runs)


def main():
    compileall.compile_dir(ROOT / "compiler", quiet=1)
    print(f"{'Less start-up':<24}{'size':>6}{'s':>7}{'10x, s':>8}{'ratio':>7}")
    for name, (paths, size) in WAYS.items():
        small, large = seconds(paths(size)), seconds(paths(10 * size))
        print(f"{name:<24}{size:6}{small:7.2f}{large:8.2f}{large / small:7.1f}")
        expect(large <= MOST_RATIO * small, f"{name}: at most {MOST_RATIO} times")


if __name__ == "__main__":
    main()
    finish()
