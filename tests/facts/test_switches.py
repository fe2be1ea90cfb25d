"""The values with which a write deletes, and an API's own preview."""

import pytest

from tests.support.designed import json_body
from tests.support.sketch import NAMED, NUMBER, TEXT, call, many, record, sketch
from toolc.facts.switches import deletions, preview

FLAG = {"type": "boolean"}
ON, OFF = FLAG | {"default": True}, FLAG | {"default": False}


def choice(*values):
    return TEXT | {"enum": values}


def deleting(folder, key="PATCH /boxes/{id}", **rest):
    api = sketch(folder, {key: call(**rest)})
    return deletions(api, api.operations[key])


# fmt: off
@pytest.mark.parametrize(("name", "schema", "values"), [
    ("op", choice("add", "remove", "hardDelete"), ("hardDelete", "remove")),
    ("op", choice("drop", "drop_down", "del_x", "never_delete"), ("drop",)),
    ("op", {"oneOf": [choice("purge"), NUMBER]}, ("purge",)),
    ("op", {"enum": [0, 1]}, None),
    ("op", choice("purge") | {"readOnly": True}, None),
    # One sign that it only names a deletion is too few, and two are enough.
    ("status", choice("deleted"), ("deleted",)),
    ("actions", many(choice("delete")), ("delete",)),
    ("state_event", choice("delete"), ("delete",)),
    ("events", many(choice("delete")), None),
    ("trigger", choice("DELETED"), None),
    ("kinds", many(choice("file.deleted")), None),
    ("events", many(choice("file.deleted")), None),
    ("isDeleted", FLAG, (True,)),
    ("force_delete", choice("true", "false"), (True,)),
    ("delete_on_merge", FLAG, None),
    ("can_delete", FLAG, None),
    ("force", FLAG, None),
    ("delete_reason", TEXT, None),
    ("ids_to_delete", many(NUMBER), ("*",)),
    ("delete_row_ids", many(NUMBER), ("*",)),
    ("rows_delete_hooks", many(NUMBER), None),
    ("delete", many(choice("a")), None),
    ("deleteRequest", NAMED, ("*",)),
    ("delete_policy", NAMED, None),
    ("delete", TEXT, None),
])
def test_the_values_that_delete(tmp_path, name, schema, values):
    assert deleting(tmp_path, body={name: schema}) == ({name: values} if values else {})


@pytest.mark.parametrize(("key", "schema", "values"), [
    ("POST /boxes/sync", ON, {None, True}),
    ("POST /boxes/sync", choice("keep", "purge") | {"default": "purge"}, {None, "purge"}),
    ("POST /boxes/sync", OFF, {True}),
    ("POST /boxes", ON, {True}),
    ("PATCH /boxes/{id}", ON, {True}),
    ("DELETE /boxes/{id}", ON, set()),
    ("GET /boxes", ON, set()),
])
def test_a_default_deletes_only_in_an_action(tmp_path, key, schema, values):
    found = deleting(tmp_path, key, query={"remove_rest": schema}, body={"a": TEXT})
    assert set(found.get("remove_rest", ())) == values


@pytest.mark.parametrize(("answer", "summary", "name", "schema", "deletes"), [
    (None, "", "action", choice("Delete"), True),
    (None, "", "action", choice("trash", "inbox"), False),
    (None, "", "event", choice("delete"), False),
    (None, "Get a log", "action", choice("add", "delete"), False),
    (many(NAMED), "", "action", choice("add", "delete"), False),
    (many(NAMED), "", "action", choice("list", "delete"), True),
    (NAMED, "", "Purge", FLAG, True),
    (NAMED, "", "trash", FLAG, False),
    (NAMED, "", "deletions", FLAG, False),
])
def test_a_get_that_can_be_told_to_delete_is_no_read(operation, answer, summary, name, schema, deletes):
    fact = operation("GET /admin", answer, summary=summary, query={name: schema}).facts.effect
    assert (fact.value, fact.sure) == (("write", False) if deletes else ("read", True))


@pytest.mark.parametrize(("rest", "switch"), [
    ({"query": {"dryRun": FLAG}}, "query.dryRun True False"),
    ({"query": {"x-dry-run": OFF}}, "query.x-dry-run True None"),
    ({"query": {"dry_run": OFF}, "required": ["dry_run"]}, "query.dry_run True False"),
    ({"query": {"dry_run": NUMBER}}, "query.dry_run 1 0"),
    ({"query": {"dry_run": choice("true", "false")}}, "query.dry_run 'true' 'false'"),
    ({"query": {"dry_run": TEXT | {"default": "True"}}}, "query.dry_run 'true' 'false'"),
    ({"query": {"dry_run": choice("true", "false", "all")}}, None),
    ({"query": {"dry_run": TEXT}}, None),
    ({"query": {"simulate": ON}}, "query.simulate True False"),
    ({"query": {"simulate": OFF}}, None),
    ({"query": {"notify": ON}}, None),
    ({"body": {"is_preview": ON}}, None),
    ({"body": {"is_preview": ON | {"description": "Shows what would be."}}}, "body.is_preview True False"),
    ({"body": {"a": TEXT, "options": record(dry_run=ON)}}, "body.options.dry_run True False"),
    ({"body": {"a": TEXT, "options": record(dry_run=OFF)}}, None),
    ({"query": {"options": record(dry_run=ON)}}, None),
])
def test_the_apis_own_preview(operation, rest, switch):
    found = preview(operation("POST /boxes", **rest))
    assert (found and f"{found.slot} {found.on!r} {found.off!r}") == switch
    assert not (found and found.safe)
# fmt: on


def test_a_read_has_no_preview(operation):
    assert preview(operation("GET /boxes", query={"dry_run": ON})) is None


def test_a_value_deletes_however_deep_it_lies(tmp_path):
    by_key = {"type": "object", "additionalProperties": choice("purge")}
    edit = {"oneOf": [record(op=choice("remove")), record(keys=by_key)]}
    found = deleting(tmp_path, requestBody=json_body(many(record(edits=many(edit)))))
    assert found == {"op": ("remove",), "*": ("purge",)}
