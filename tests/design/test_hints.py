"""To an MCP client, `destructiveHint: false` promises that a tool only adds."""

import pytest

from tests.support.designed import designed
from tests.support.sketch import NAMED, TEXT, call

BODY = {"name": TEXT}
CASES = {
    # The operation, its summary, whether it is destructive, and whether idempotent.
    "GET /pages/{id}": ("Get a page", False, True),
    "POST /pages": ("Create a page", False, False),
    "POST /tags": ("", False, False),
    "POST /pet": ("Adds a new pet", False, False),
    "PUT /pages/{id}": ("Replace a page", True, True),
    "DELETE /pages/{id}": ("Delete a page", True, True),
    "PATCH /counters/{id}": ("Increment a counter", True, False),
    "POST /cards/{id}": ("", True, False),
    "POST /profile": ("", True, False),
    "POST /pages/{id}/roles": ("Set the roles", True, False),
    "POST /contacts": ("Create or update a contact", True, False),
    "POST /files": ("Create a file", True, False),
}


@pytest.fixture(scope="module")
def hints(tmp_path_factory):
    operations = {
        key: call(NAMED, body=BODY if key[0] == "P" else None, summary=case[0])
        for key, case in CASES.items()
    }
    operations["POST /files"] = call(
        NAMED, body={"overwrite": {"type": "boolean"}}, summary="Create a file"
    )
    steps = {"page": {"call": "POST /pages"}, "me": {"call": "POST /profile"}}
    config = {"workflows": {"both": {"steps": steps}}}
    package = designed(tmp_path_factory.mktemp("hints"), operations, config=config)
    tools = package.module.Toolbox().definitions("mcp", all=True)
    by_name = {tool["name"]: tool["annotations"] for tool in tools}
    return by_name | {key: by_name[package.entry(key)["name"]] for key in CASES}


@pytest.mark.parametrize("key", CASES)
def test_only_a_tool_that_creates_is_hinted_as_additive(hints, key):
    assert (hints[key]["destructiveHint"], hints[key]["idempotentHint"]) == CASES[key][
        1:
    ]


def test_one_step_that_may_overwrite_marks_its_workflow(hints):
    assert hints["x_both"]["destructiveHint"]
