"""A build's CPU time for ten times the size, along each way in which a spec is wide."""

import compileall
import json
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.checks import expect, finish
from tests.benchmarks.speed import RUNS, cost
from tests.support.data import ROOT

MOST_RATIO = 13
TEXT = {"type": "string"}


def record(**fields):
    return {"type": "object", "properties": fields}


def creating(body):
    def content(schema):
        return {"content": {"application/json": {"schema": schema}}}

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


WAYS = {
    "Fields of a body": (body_fields, 500),
    "Members of a oneOf": (union_members, 200),
    "Operations with one id": (shared_id, 200),
}


def seconds(paths):
    info = {"title": "Forms", "version": "1"}
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "openapi.json")
        spec.write_text(json.dumps({"openapi": "3.0.3", "info": info, "paths": paths}))
        build = [sys.executable, "-m", "toolc", "build", spec, "--out"]
        return min(cost(*build, Path(folder, str(run)))[0] for run in range(RUNS))


def main():
    compileall.compile_dir(ROOT / "compiler", quiet=1)
    print(f"One operation with one field: {seconds(body_fields(1)):.2f} s")
    print(f"{'':<24}{'size':>6}{'s':>7}{'10x, s':>8}{'ratio':>7}")
    for name, (paths, size) in WAYS.items():
        small, large = seconds(paths(size)), seconds(paths(10 * size))
        print(f"{name:<24}{size:6}{small:7.2f}{large:8.2f}{large / small:7.1f}")
        expect(large <= MOST_RATIO * small, f"{name}: at most {MOST_RATIO} times")


if __name__ == "__main__":
    main()
    finish()
