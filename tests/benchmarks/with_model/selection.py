"""Tool selection on the operations example, against one plain tool for each endpoint.

It needs a model, so `make bench` leaves it out. Its options go to `toolc eval`:
python -m tests.benchmarks.with_model.selection --model NAME [--base-url URL] [--repeats N]

Its ten cases are model-labelled, and too few to rank two packages.
"""

import json
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from tests.support.data import ROOT
from tests.support.packages import build_package
from toolc import words
from toolc.cli.evaluate import evaluate

EXAMPLE = ROOT / "specs" / "operations"


def plain_argument(parameter):
    schema = parameter.schema
    said = {
        "type": schema.types[0],
        "description": parameter.description or schema.description,
        "enum": schema.enum,
        "default": schema.default,
    }
    return {key: value for key, value in said.items() if value} | schema.constraints


def plain_tool(operation):
    """What a converter makes of an operation: its id, its words, its parameters."""
    inputs = operation.inputs.values()
    return {
        "name": words.snake(operation.operation_id),
        "description": f"{operation.summary}. {operation.description}".strip(),
        "effect": operation.effect,
        "input_schema": {
            "type": "object",
            "properties": {it.name: plain_argument(it) for it in inputs},
            "required": [it.name for it in inputs if it.required],
            "additionalProperties": False,
        },
    }


def write_plain_package(package, folder):
    """Only what an eval reads: there is no code to run."""
    api = package.built.toolset.api
    tools = {key: plain_tool(operation) for key, operation in api.operations.items()}
    entries = [
        {
            "name": tool["name"],
            "effect": tool["effect"],
            "visible": True,
            "origin": "operation",
            "operation": key,
            "steps": [key],
            "lookups": [],
            "module": "all",
            "arguments": {
                slot.name: {"in": slot.location, "name": slot.name}
                for slot in api.operations[key].inputs
            },
        }
        for key, tool in tools.items()
    ]
    (folder / "schemas" / "full").mkdir(parents=True)
    for name, content in {
        "manifest.json": package.manifest | {"tools": entries},
        "schemas/anthropic.json": [],
        "schemas/full/all.json": {tool["name"]: tool for tool in tools.values()},
    }.items():
        (folder / name).write_text(json.dumps(content))


def main(options):
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        package = build_package(
            EXAMPLE / "openapi.yaml", ".", traces=[EXAMPLE / "traces"]
        )
        write_plain_package(package, Path("plain"))
        cases = ["--cases", str(EXAMPLE / "cases.yaml"), "--reveal"]
        evaluate([str(package.path), "--compare", "plain", *cases, *options])


if __name__ == "__main__":
    main(sys.argv[1:])
