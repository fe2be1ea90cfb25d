"""Where a spec shows secrets to be, beside the names that the runtime knows."""

import pytest

from tests.support.designed import json_body
from tests.support.sketch import NUMBER, TEXT, call, described, many, record, sketch
from toolc.facts.secrets import makes_secret, ordinary_names, secret_places

FLAG, OPEN = {"type": "boolean"}, {"type": "object"}
MARKED, UNREAD = TEXT | {"format": "password"}, {"writeOnly": True}
ONCE = described(TEXT, "It is shown only once.")
PAIR = record(key=TEXT, value=TEXT)


def keyed(schema):
    return OPEN | {"additionalProperties": schema}


def places(folder, key, operation, **others):
    return " ".join(
        secret_places(sketch(folder, {key: operation, **others})).get(key, ())
    )


# fmt: off
@pytest.mark.parametrize(("fields", "found"), [
    ({"dial": MARKED}, "dial"),
    ({"dial": many(MARKED)}, "dial"),
    ({"dial": keyed(MARKED)}, "dial"),
    ({"dial": {"oneOf": [MARKED, NUMBER]}}, "dial"),
    ({"dial": TEXT | UNREAD}, "dial"),
    ({"dial": OPEN | UNREAD}, "dial"),
    ({"dial": ONCE}, "dial"),
    ({"dial": NUMBER | {"description": ONCE["description"]}}, ""),
    ({"dial": described(TEXT, "It turns once.")}, ""),
    ({"dial": FLAG | UNREAD}, ""),
    ({"dial": TEXT | UNREAD | {"enum": ["a"]}}, ""),
    ({"dial": TEXT | UNREAD | {"format": "binary"}}, ""),
    ({"dial": TEXT | UNREAD | {"format": "uuid"}}, ""),
    ({"dial_id": TEXT | UNREAD}, ""),
    ({"password": MARKED}, ""),
    ({"password": many(MARKED)}, "password"),
    ({"safes": many({"oneOf": [record(dial=MARKED), record(a=TEXT)]})}, "dial"),
    # A name that is ordinary elsewhere is secret only under its parent.
    ({"code": MARKED}, "body.code"),
    ({"a": record(safes=many(record(code=MARKED)))}, "safes.code"),
    ({"safe": record(dial=MARKED), "radio": record(dial=TEXT)}, "safe.dial"),
    ({"safes": keyed(record(code=MARKED))}, "code"),
])
def test_the_fields_that_a_spec_marks(tmp_path, fields, found):
    assert places(tmp_path, "POST /rooms", call(body=fields)) == found


@pytest.mark.parametrize(("key", "operation", "found"), [
    ("GET /rooms", call(query={"dial": MARKED}), "query.dial"),
    ("GET /rooms/{id}", call(record(code=MARKED)), "reply.code"),
    ("GET /rooms/{id}", call(PAIR), ""),
    # A store of secrets.
    ("PUT /secrets/{id}", call(requestBody=json_body(PAIR)), "body.value"),
    ("PUT /secrets/{id}", call(requestBody=json_body(TEXT)), "body"),
    ("PUT /secrets/{id}", call(body={"key": TEXT, "name": TEXT}), "body.key"),
    ("PUT /secrets/{id}", call(body={"data": keyed(TEXT), "payload": OPEN}), "body.data body.payload"),
    ("PUT /secrets/{id}", call(body={"value": TEXT | {"enum": ["a"]}, "data": NUMBER}), ""),
    ("PUT /secrets/{id}", call(body={"spec": record(payload=PAIR), "owner": PAIR}), "payload.value"),
    ("PUT /secrets/{id}", call(body={"spec": record(spec=record(spec=PAIR))}), ""),
    ("PUT /secrets/{id}/tags", call(requestBody=json_body(PAIR)), ""),
    ("GET /vault/{id}", call(PAIR, operationId="getSecret"), "reply.value"),
    ("GET /secrets", call(record(items=many(PAIR))), "items.value"),
    ("GET /secrets", call(many(TEXT)), ""),
    ("GET /secrets/{id}", call(TEXT), "reply"),
    ("GET /secrets/{id}", call(), "data.value reply.value"),
    ("GET /secrets/{value}", call(PAIR), "reply.value"),
    ("DELETE /secrets/{id}", call(), ""),
    # One credential, and what gives one.
    ("PUT /credentials/{id}", call(body={"key": TEXT, "value": TEXT, "data": OPEN}), "body.key body.value"),
    ("GET /api_keys/{id}", call(record(data=record(key=TEXT))), "data.key"),
    ("POST /keys", call(record(key=TEXT)), "reply.key"),
    ("POST /keys", call(record(key=TEXT), body={"key": TEXT}), ""),
    ("POST /keys", call(), "reply.key"),
    ("POST /keys", call(body={"key": TEXT}), ""),
])
def test_where_an_operations_secrets_are(tmp_path, key, operation, found):
    assert places(tmp_path, key, operation) == found


@pytest.mark.parametrize(("key", "name", "schema", "found"), [
    ("GET /blocks", "include_secrets", FLAG, "data.value"),
    ("GET /blocks", "include_secrets", TEXT, ""),
    ("GET /blocks", "include_old", FLAG, ""),
    ("GET /rooms", "include_secrets", FLAG, ""),
    ("DELETE /blocks", "include_secrets", FLAG, ""),
])
def test_a_switch_that_reveals_secrets_shows_that_open_fields_hold_some(tmp_path, key, name, schema, found):
    made = call(body={"data": OPEN, "name": TEXT, "owner": PAIR})
    assert places(tmp_path, "POST /blocks", made, **{key: call(query={name: schema})}) == found


@pytest.mark.parametrize(("key", "answer", "is_so"), [
    ("POST /tokens", PAIR, True),
    ("POST /login/", PAIR, True),
    ("POST /keys/{id}/rotate", PAIR, True),
    ("POST /rooms", record(dial=ONCE), True),
    ("POST /rooms", PAIR, False),
    ("POST /tokens", many(PAIR), False),
    ("PUT /tokens/{id}", PAIR, False),
    ("DELETE /token", PAIR, False),
    ("GET /me/token", PAIR, True),
    ("GET /me/secrets", PAIR, False),
    ("GET /cards/{token}", PAIR, False),
    ("GET /login", PAIR, False),
])
def test_whether_an_operation_exists_to_give_a_secret(operation, key, answer, is_so):
    assert makes_secret(operation(key, answer)) == is_so


@pytest.mark.parametrize(("key", "field", "beside", "is_ordinary"), [
    ("GET /cards", TEXT, "GET /cards/{id}", False),
    ("GET /cards", TEXT | {"enum": ["a"]}, "GET /cards/{id}", True),
    ("GET /cards", TEXT | {"format": "date"}, "GET /cards/{id}", True),
    ("GET /cards", MARKED, "GET /cards/{token}", False),
    ("GET /cards", TEXT, "GET /cards/{token}", True),
    ("GET /cards", TEXT, "GET /cards/{secret}", False),
    ("GET /cards", TEXT, "GET /sessions/{token}", False),
    ("GET /invitations", TEXT, "GET /cards/{token}", False),
    ("GET /oauth/apps", TEXT, "GET /cards/{token}", False),
])
def test_a_name_that_only_sounds_secret(tmp_path, key, field, beside, is_ordinary):
    row = record(token=field, state={"enum": ["a"]})
    found = ordinary_names(sketch(tmp_path, {key: call(many(row)), beside: call()}))
    assert found.get(key) == (("token",) if is_ordinary else None)


@pytest.mark.parametrize(("key", "rest", "is_shown"), [
    ("GET /sessions/{id}", {}, True),
    ("GET /talks", {"query": {"sessionId": TEXT}}, True),
    ("POST /talks", {"body": {"session_id": TEXT}}, True),
    ("GET /talks/{id}", {"query": {"room_id": TEXT}}, False),
])
def test_a_sessions_id_is_shown_if_a_call_takes_it(tmp_path, key, rest, is_shown):
    found = ordinary_names(sketch(tmp_path, {key: call(**rest)}))
    assert ("session_id" in found.get("*", ())) == is_shown
# fmt: on
