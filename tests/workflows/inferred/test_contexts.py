import json

import pytest

from tests.support.data import shared
from tests.support.sketch import (
    NAMED,
    NUMBER,
    TEXT,
    call,
    crud,
    decided,
    document,
    many,
    record,
    sketch,
)
from toolc.openapi.model import Slot
from toolc.workflows.inferred.contexts import infer_contexts

LIST = call(many(NAMED))


def outline(workflow):
    return [step.name + "?" * step.optional for step in workflow.steps]


def test_an_item_comes_with_its_parts_and_offers_its_history(tmp_path):
    below = {f"GET /tickets/{{ticket}}/{it}": LIST for it in ("comments", "events")}
    (context,) = infer_contexts(sketch(tmp_path, crud("/tickets") | below))
    assert (context.origin, context.anchor, context.name) == (
        "spec",
        "GET /tickets/{id}",
        "",
    )
    assert outline(context) == ["ticket", "comments", "events?"]
    anchor, comments, _ = context.steps
    assert (anchor.open, comments.open) == (True, False)
    assert comments.bindings == {
        Slot("path", "ticket"): anchor.bindings[Slot("path", "id")]
    }


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("secret-notes", LIST),
        ("admin-comments", LIST),
        ("comments", call(many(NAMED), deprecated=True)),
        ("comments", call(many(NAMED), query={"since": TEXT}, required=["since"])),
        ("attachments", LIST),
        (
            "file",
            {
                **call(),
                "responses": {
                    "200": {"description": "", "content": {"application/zip": {}}}
                },
            },
        ),
    ],
)
def test_what_is_unsafe_heavy_unbound_or_already_there_is_no_step(tmp_path, name, read):
    tickets = crud("/tickets", record(id=NUMBER, attachments=many(NAMED)))
    assert not infer_contexts(
        sketch(tmp_path, {**tickets, f"GET /tickets/{{id}}/{name}": read})
    )


def test_at_most_three_steps_always_run(tmp_path):
    names = ("comments", "notes", "reviews", "files", "members", "items", "answers")
    below = {f"GET /tickets/{{id}}/{name}": LIST for name in names}
    (context,) = infer_contexts(sketch(tmp_path, crud("/tickets") | below))
    assert [step.optional for step in context.steps] == [False] * 4 + [True] * 3


def test_gitea():
    contexts = infer_contexts(decided(str(shared("gitea/swagger.json"))))
    always = {
        it.anchor: {step.name for step in it.steps[1:] if not step.optional}
        for it in contexts
    }
    assert always["GET /repos/{owner}/{repo}/issues/{index}"] == {"comments"}
    assert always["GET /repos/{owner}/{repo}/pulls/{index}"] == {"files", "reviews"}
    assert "GET /repos/{owner}/{repo}" not in always


def test_a_credential_that_steps_share_is_no_input(tmp_path):
    keyed = {"query": {"key": TEXT}, "required": ["key"]}
    spec = document(
        crud("/tickets")
        | {"GET /tickets/{id}": call(NAMED, **keyed)}
        | {"GET /tickets/{id}/comments": call(many(NAMED), **keyed)}
    )
    scheme = {"type": "apiKey", "in": "query", "name": "key"}
    spec["components"] = {"securitySchemes": {"key": scheme}}
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    (context,) = infer_contexts(decided(str(tmp_path / "spec.json")))
    assert {str(slot) for step in context.steps for slot in step.bindings} == {
        "path.id"
    }
