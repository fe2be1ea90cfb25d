"""Which operation of a changed spec is taken for which of the earlier one."""

import pytest

from tests.support.sketch import NAMED, NUMBER, TEXT, call, record, sketch
from toolc.design.names.moves import follow, identity

DRAFT = record(id=NUMBER, subject=TEXT, text=TEXT)
CUSTOMER = record(id=NUMBER, email=TEXT, phone=TEXT)
POT = {"DELETE /pots/{id}": call(operationId="delete", summary="Delete a pot")}


def op(key, operation_id="", summary="", returns=None, **more):
    return {key: call(returns, operationId=operation_id, summary=summary, **more)}


DELETE_DRAFT = op("DELETE /drafts/{id}", "delete_1", "Delete a draft")
GET_DRAFT = op("GET /drafts/{id}", "get_1", "Get a draft", DRAFT)
BY_ROOT = op("DELETE /{draftId}", "delete_1", "Delete a draft")
NOTE = op("DELETE /orders/{o}/notes/{id}", "deleteNote", "Delete an order's note")
MOVES = {
    "a new version": (
        DELETE_DRAFT,
        op("DELETE /v2/drafts/{id}", "delete_7", "Discard"),
    ),
    "no id or summary": (op("GET /drafts"), op("GET /api/v2/drafts")),
    "a renamed placeholder": (DELETE_DRAFT, op("DELETE /drafts/{draft_id}")),
    "a placeholder with another noun": (
        op("GET /teams/{owner}"),
        op("GET /teams/{org}"),
    ),
    "a noun made plural": (op("POST /draft"), op("POST /drafts")),
    "a new owner": (DELETE_DRAFT, op("DELETE /desks/{d}/drafts/{id}")),
    "the same id and summary": (
        DELETE_DRAFT,
        op("DELETE /outlines/{id}", "delete_1", "Deletes the draft"),
    ),
    "the same id and schema": (
        GET_DRAFT,
        op("GET /outlines/{id}", "get_1", "Get an outline", DRAFT),
    ),
    "the same summary and schema": (
        GET_DRAFT,
        op("GET /outlines/{id}", "get_9", "Get a draft", DRAFT),
    ),
    "an id that names the resource": (
        op("DELETE /drafts/{id}", "deleteDraft", "Delete a draft"),
        op("DELETE /outlines/{id}", "deleteDraft", "Delete an outline"),
    ),
    "a summary in another script": (
        op("DELETE /drafts/{id}", "delete_1", "下書きを削除"),
        op("DELETE /outlines/{id}", "delete_1", "下書きを削除"),
    ),
    "PUT becomes PATCH": (op("PUT /drafts/{id}"), op("PATCH /drafts/{id}")),
    "a search becomes a POST": (
        op("GET /drafts/search", "searchDrafts"),
        op("POST /drafts/search", "searchDrafts"),
    ),
    "a deed becomes a method": (
        op("POST /drafts/{id}/delete", "deleteDraft"),
        op("DELETE /drafts/{id}", "deleteDraft"),
    ),
}
OTHERS = {
    "a numbered id": (
        DELETE_DRAFT,
        op("DELETE /customers/{id}", "delete_1", "Delete a customer"),
    ),
    "a numbered id and no summary": (
        op("DELETE /drafts/{id}", "delete_1"),
        op("DELETE /customers/{id}", "delete_1"),
    ),
    "an id that names no resource": (
        op("DELETE /drafts/{id}", "deleteItem"),
        op("DELETE /customers/{id}", "deleteItem"),
    ),
    "a summary that names no resource": (
        op("DELETE /drafts/{id}", "delete_1", "Delete by id"),
        op("DELETE /customers/{id}", "delete_1", "Delete by id"),
    ),
    "a summary that only repeats the id": (
        op("GET /drafts/{id}", "findOneUsingGET_1", "findOne"),
        op("GET /customers/{id}", "findOneUsingGET_1", "findOne"),
    ),
    "a summary that others have": (
        op("DELETE /drafts/{id}", "delete_1", "Delete a pot"),
        op("DELETE /customers/{id}", "delete_1", "Delete a pot"),
    ),
    "another schema": (GET_DRAFT, op("GET /customers/{id}", "get_1", "", CUSTOMER)),
    "a schema that any row has": (
        op("GET /drafts/{id}", "get_1", "Get a draft", NAMED),
        op("GET /customers/{id}", "get_1", "Get a customer", NAMED),
    ),
    "the same acknowledgement": (
        op("DELETE /drafts/{id}", "delete_1", "Delete a draft", DRAFT),
        op("DELETE /customers/{id}", "delete_1", "Delete a customer", DRAFT),
    ),
    "another owner": (
        NOTE,
        op("DELETE /users/{u}/notes/{id}", "deleteNote", "Delete a user's note"),
    ),
    "the caller's, and anyone's": (op("GET /user/keys"), op("GET /users/{name}/keys")),
    "the caller, and everyone": (
        op("GET /user", "", "Get the signed-in user"),
        op("GET /users", "", "List users"),
    ),
    "the same fields, of another owner": (
        GET_DRAFT,
        op("GET /teams/{team}/templates/{id}", "get_1", "Get a template", DRAFT),
    ),
    "a part of it": (
        DELETE_DRAFT,
        op("DELETE /drafts/{d}/files/{id}", "delete_1", "Delete a draft's file"),
    ),
    "the whole collection": (DELETE_DRAFT, op("DELETE /drafts", "delete_1")),
    "the whole collection, by its own id": (
        op("DELETE /drafts/{id}", "deleteDrafts"),
        op("DELETE /drafts", "deleteDrafts"),
    ),
    "only the shape": (BY_ROOT, op("DELETE /{customerId}", "delete_1")),
    "the shape, with another subject": (
        op("DELETE /items/{draftId}", "", "Delete a draft"),
        op("DELETE /items/{customerId}", "", "Delete a customer"),
    ),
    "a read becomes a deletion": (
        op("GET /drafts/{id}", "draft"),
        op("DELETE /drafts/{id}", "draft"),
    ),
    "a create becomes a replace": (
        op("POST /drafts", "save_1", "Create a draft"),
        op("PUT /drafts", "save_1", "Replace the drafts"),
    ),
    "another deed": (
        op("POST /drafts/{id}/publish", "act_1", "Publish a draft"),
        op("POST /drafts/{id}/send", "act_1", "Send a draft"),
    ),
}


def moves(folder, before, after):
    sides = (sketch(folder, POT | side).operations.values() for side in (before, after))
    found = follow(*(map(identity, side) for side in sides))
    return {old: new for old, new in found.items() if old != new}


@pytest.mark.parametrize(("before", "after"), MOVES.values(), ids=MOVES)
def test_a_real_move_is_followed(tmp_path, before, after):
    assert moves(tmp_path, before, after) == dict(zip(before, after, strict=True))


@pytest.mark.parametrize(("before", "after"), OTHERS.values(), ids=OTHERS)
def test_another_resource_is_not_taken_for_it(tmp_path, before, after):
    assert moves(tmp_path, before, after) == {}


@pytest.mark.parametrize("start", ["", "/v2"])
def test_ids_that_swap_move_nothing(tmp_path, start):
    before = DELETE_DRAFT | op("DELETE /users/{id}", "delete_2", "Delete a user")
    after = op(f"DELETE {start}/drafts/{{id}}", "delete_2", "Delete a draft")
    after |= op(f"DELETE {start}/users/{{id}}", "delete_1", "Delete a user")
    expected = dict(zip(before, after, strict=True)) if start else {}
    assert moves(tmp_path, before, after) == expected


def test_the_rest_of_a_renamed_resource_goes_with_what_is_proven(tmp_path):
    after = op("GET /outlines/{id}", "get_1", "Get an outline", DRAFT)
    after |= op("DELETE /outlines/{id}", "delete_2", "Delete an outline")
    newcomer = op("DELETE /customers/{id}", "delete_1", "Delete a customer")
    before = GET_DRAFT | DELETE_DRAFT
    assert moves(tmp_path, before, after | newcomer) == dict(
        zip(before, after, strict=True)
    )


def test_a_part_that_passes_to_another_owner_takes_nothing_along(tmp_path):
    old, new = "GET /drafts/{id}/notes", "GET /customers/{id}/notes"
    before = op(old, "listNotes", "List notes") | DELETE_DRAFT
    after = op(new, "listNotes", "List notes") | op(
        "DELETE /customers/{id}", "delete_1"
    )
    assert moves(tmp_path, before, after) == {old: new}


def test_two_operations_never_become_one(tmp_path):
    before = op("GET /v1/drafts", "listOld") | op("GET /v2/drafts", "listDrafts")
    after = op("GET /v3/drafts", "listDrafts")
    assert moves(tmp_path, before, after) == {"GET /v2/drafts": "GET /v3/drafts"}
