"""An update changes only what the caller said, whatever its method."""

import random

import pytest

from tests.support.packages import build_package
from tests.support.server import Answer
from tests.support.sketch import NUMBER, TEXT, call, document, many, record

SERVERS_OWN = {"readOnly": True}
ADDRESS = record(city=TEXT, street=TEXT, geo=TEXT | SERVERS_OWN) | {
    "required": ["street"]
}
OWN = {
    "name": TEXT,
    "email": TEXT,
    "phone": TEXT | {"nullable": True},
    "tier": TEXT | {"default": "free"},
    "address": ADDRESS,
    "api_key": TEXT,
    "notes": TEXT | {"format": "byte"},
}
CONTACT = record(
    id=NUMBER, owner=record(id=NUMBER), tags=many(record(id=NUMBER)), **OWN
)
STORED = {
    "id": 1,
    "owner": {"id": 4},
    "tags": [{"id": 8}, {"id": 9}],
    "name": "Ann",
    "email": "ann@old.example",
    "phone": None,
    "tier": "gold",
    "address": {"city": "Ayr", "street": "1 Quay", "geo": "55,4"},
    "api_key": "k-31415926535",
    "notes": "VE9ETw==",
    "legacy": 3,
}
WRITTEN = {
    **{name: STORED[name] for name in (*OWN, "legacy")},
    "address": {"city": "Ayr", "street": "1 Quay"},
    "owner_id": 4,
    "tag_ids": [8, 9],
}
PAIR = {"name": TEXT, "size": NUMBER}
BOX = record(id=NUMBER, **PAIR)
CARD = record(kind={"enum": ["card"]}, last4=TEXT, label=TEXT)
BANK = record(kind={"enum": ["bank"]}, iban=TEXT, label=TEXT)
NOTE = {"data": {"type": "object"}}
STATUS = TEXT | {"enum": ["live", "planned"]}
PAYS = {"name": TEXT, "method": {"oneOf": [CARD, BANK]}}


def put(body, *required, header=None, **keywords):
    operation = call(body=body, **keywords)
    schema = operation["requestBody"]["content"]["application/json"]["schema"]
    schema["required"] = list(required)
    operation["requestBody"]["required"] = True
    if header:
        place = {"name": header, "in": "header", "required": True, "schema": TEXT}
        operation["parameters"].append(place)
    return operation


SPEC = document(
    {
        "GET /contacts/{id}": call(CONTACT),
        "PUT /contacts/{id}": put(
            OWN | {"owner_id": NUMBER, "tag_ids": many(NUMBER)}, "name", "tier"
        ),
        "PATCH /contacts/{id}": put(OWN, "tier"),
        "GET /users/{id}": call(BOX),
        "PUT /users/{id}": put(PAIR | {"password": TEXT | {"writeOnly": True}}),
        "PUT /vaults/{id}": put(PAIR, summary="Update a vault"),
        "PUT /tasks/{id}": put(
            PAIR, description="Only the fields provided in the body will be updated."
        ),
        "PUT /goals/{id}": put(
            PAIR, description="With PATCH, only the fields provided are updated."
        ),
        "POST /bins/{id}": put(PAIR, summary="Update a bin"),
        "POST /tickets/{id}": put(PAIR, summary="Replace a ticket"),
        "PUT /vaults/{id}/lock": put({"why": TEXT, "days": NUMBER}),
        "GET /kilns/{id}": call(BOX, query={"lang": TEXT, "fields": TEXT}),
        "PUT /kilns/{id}": put(
            PAIR, header="If-Match", query={"lang": TEXT, "fields": TEXT}
        ),
        "GET /crates/{id}": call(record(data=BOX)),
        "PUT /crates/{id}": put({"crate": record(**PAIR)}, "crate"),
        "GET /bins/{id}": call(),
        "PUT /bins/{id}": put(PAIR),
        "GET /pets/{petId}": call(BOX),
        "PUT /pets": put({"id": NUMBER, **PAIR}),
        "GET /payers/{id}": call(record(id=NUMBER, **PAYS)),
        "PUT /payers/{id}": put(PAYS),
        "GET /tickets/{id}": call(BOX),
        "PUT /tickets/{id}": put(PAIR),
        "POST /letters": call(body={"to": TEXT}),
        "GET /notes/{id}": call(record(**NOTE)),
        "PUT /notes/{id}": put(NOTE),
        "GET /racks/{id}": call(record(name=TEXT, status=record(value=STATUS))),
        "PUT /racks/{id}": put({"name": TEXT, "status": STATUS}),
    }
)
RENAME = {"call": "PUT /contacts/{id}", "args": {"id": "$inputs.id", "name": "Bo"}}
CONFIG = {
    "tools": {"PUT /tickets/{id}": {"update": "patches"}},
    "workflows": {
        "rename": {
            "steps": {
                "renamed": RENAME,
                "told": {"call": "POST /letters", "args": {"to": "Bo"}},
            }
        }
    },
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("updates")
    return build_package(SPEC, folder, config=CONFIG, name="t")


@pytest.fixture
def send(package, server):
    def send(operation, as_call=None, **arguments):
        entry = package.entry(operation)
        keys = {n: "1" for n, it in entry["arguments"].items() if it["in"] == "path"}
        given = {"dry_run": False, **keys, **arguments}
        return box.call_sync(entry["name"], given, **as_call or {}).data

    server.on("GET *", {"id": 1, "name": "Old", "size": 3})
    server.on("GET /contacts/1", STORED)
    for method in ("PUT", "PATCH", "POST"):
        server.on(f"{method} *", {"id": 1})
    with package.toolbox(server.url) as box:
        send.box = box
        yield send


def written(server):
    [request] = server.seen("PUT *")
    return request.json


@pytest.mark.parametrize(
    ("said", "changed"),
    [
        ({"email": "a@new.example"}, {"email": "a@new.example"}),
        ({"email": "", "tag_ids": []}, {"email": "", "tag_ids": []}),
        (
            {"address": {"city": "Oban"}},
            {"address": {"city": "Oban", "street": "1 Quay"}},
        ),
        ({"notes": "Done"}, {"notes": "RG9uZQ=="}),
    ],
)
def test_a_put_sends_the_row_with_only_the_change(send, server, said, changed):
    assert "ignored" not in send("PUT /contacts/{id}", **said)
    assert written(server) == WRITTEN | changed
    assert len(server.seen("GET *")) == 1


def test_any_choice_of_fields_leaves_the_others(send, server):
    choose = random.Random(7)
    for turn in range(12):
        names = choose.sample(["name", "email", "phone", "tier"], choose.randint(1, 4))
        said = {name: f"new {turn}" for name in names}
        send("PUT /contacts/{id}", **said)
        assert server.requests[-1].json == WRITTEN | said


def test_fields_are_cleared_on_purpose(send, server):
    server.on("GET /contacts/1", STORED | {"phone": "555"})
    send("PUT /contacts/{id}", clear_fields=["phone", "email", "address.city"])
    rest = {name: it for name, it in WRITTEN.items() if name != "email"}
    assert written(server) == rest | {"address": {"street": "1 Quay"}}


def test_a_row_is_replaced_on_purpose(send, server):
    send("PUT /contacts/{id}", name="Bo", tier="x", clear_fields=["*"])
    assert written(server) == {"name": "Bo", "tier": "x"}
    refused = send("PUT /contacts/{id}", tier="x", clear_fields=["name"])
    assert refused["error"] == "invalid_arguments"


def test_a_put_that_creates_needs_what_no_row_supplies(send, server):
    server.on("GET /contacts/1", Answer(status=404))
    assert '"name"' in send("PUT /contacts/{id}", email="a")["message"]
    send("PUT /contacts/{id}", name="Bo")
    assert written(server) == {"name": "Bo", "tier": "free"}


def test_a_kept_secret_goes_back_and_is_never_shown(send, server, state_home):
    plan = send("PUT /contacts/{id}", email="a", dry_run=True)
    assert plan["would_do"].endswith('It replaces email "ann@old.example".')
    assert plan["requests"][0]["body"]["api_key"] == "[masked]"
    server.on("PUT *", Answer({"message": f"Bad key {STORED['api_key']}"}, 400))
    result = send("PUT /contacts/{id}", email="a")
    assert written(server)["api_key"] == STORED["api_key"]
    stored = [it.read_bytes() for it in state_home.rglob("*") if it.is_file()]
    assert STORED["api_key"] not in str([plan, result, stored])


@pytest.mark.parametrize(
    ("operation", "reply", "lost"),
    [
        ("PUT /users/{id}", {"id": 1, "size": 3}, "password"),
        ("PUT /vaults/{id}", None, "size"),
        ("PUT /goals/{id}", None, "size"),
        ("PUT /bins/{id}", {"id": 1, "name": "Old"}, "size"),
        ("PUT /contacts/{id}", STORED | {"api_key": "k-****35"}, "api_key"),
        ("PUT /contacts/{id}", STORED | {"owner": "ann"}, "owner_id"),
        ("PUT /payers/{id}", Answer(status=403), "method"),
        ("PUT /payers/{id}", "<html>Sign in</html>", "method"),
    ],
)
def test_what_cannot_be_read_is_cleared_only_with_approval(
    send, server, operation, reply, lost
):
    server.on("GET *", reply)
    refused = send(operation, name="Bo")
    assert refused["error"] == "approval_required"
    assert f'cannot be read: "{lost}".' in refused["message"]
    assert not server.seen("PUT *")
    send(operation, {"approve": lambda _: True}, name="Bo")
    assert lost not in written(server)


def test_a_read_that_fails_for_now_stops_the_write(send, server):
    server.on("GET *", Answer(status=429, headers={"Retry-After": "900"}))
    result = send("PUT /contacts/{id}", {"approve": lambda _: True}, email="a")
    assert result["retryable"]
    assert not server.seen("PUT *")


@pytest.mark.parametrize(
    ("operation", "said"),
    [
        ("PUT /vaults/{id}", {"name": "Bo", "size": 1}),
        ("PUT /users/{id}", {"name": "Bo", "size": 1, "password": "s3cret-one"}),
        ("PUT /vaults/{id}/lock", {"why": "audit"}),
        ("PUT /tickets/{id}", {"name": "Bo"}),
        ("PUT /tasks/{id}", {"name": "Bo"}),
        ("POST /bins/{id}", {"name": "Bo"}),
    ],
)
def test_a_whole_body_or_an_action_is_sent_as_it_is(send, server, operation, said):
    send(operation, **said)
    assert [request.json for request in server.requests] == [said]


@pytest.mark.parametrize(
    ("operation", "reply"),
    [
        ("PUT /crates/{id}", {"data": {"id": 1, "name": "Old", "size": 3}}),
        ("PUT /bins/{id}", {"ok": True, "bin": {"id": 1, "name": "Old", "size": 3}}),
    ],
)
def test_envelopes_may_differ(send, server, operation, reply):
    def enveloped(fields):
        return {"crate": fields} if "crates" in operation else fields

    server.on("GET *", reply)
    send(operation, **enveloped({"name": "Bo"}))
    assert written(server) == enveloped({"name": "Bo", "size": 3})


def test_a_record_with_no_declared_fields_keeps_them_all(send, server):
    data = {"name": "Ann", "fax": None, "pets": [{"vet": None}], "old": 1}
    server.on("GET *", {"data": data})
    send("PUT /notes/{id}", data={"name": "Bo"})
    assert written(server) == {"data": data | {"name": "Bo"}}
    send("PUT /notes/{id}", clear_fields=["data.old"])
    assert server.requests[-1].json["data"].keys() == {"name", "fax", "pets"}
    server.on("GET *", Answer(status=403))
    assert '"data.*"' in send("PUT /notes/{id}", data={"name": "Cy"})["message"]


def test_a_choice_that_is_read_with_its_label_is_kept(send, server):
    server.on("GET *", {"name": "Old", "status": {"value": "live", "label": "Live"}})
    send("PUT /racks/{id}", name="Bo")
    assert written(server) == {"name": "Bo", "status": "live"}


def test_a_post_that_replaces_keeps_the_other_fields(send, server):
    send("POST /tickets/{id}", name="Bo")
    assert server.requests[-1].json == {"name": "Bo", "size": 3}


def test_the_row_may_be_named_in_the_body(send, server, package):
    slots = package.entry("PUT /pets")["arguments"].items()
    [key] = [name for name, it in slots if it.get("name") == "id"]
    send("PUT /pets", name="Bo", **{key: 1})
    assert server.requests[0].path == "/pets/1"
    assert written(server) == {"id": 1, "name": "Bo", "size": 3}


@pytest.mark.parametrize(
    ("said", "kept"),
    [({"kind": "bank", "iban": "X"}, {}), ({"kind": "card"}, {"last4": "42"})],
)
def test_variants_are_not_mixed(send, server, said, kept):
    method = {"kind": "card", "last4": "42", "label": "Work"}
    server.on("GET *", {"id": 1, "name": "Old", "method": method})
    send("PUT /payers/{id}", method=said)
    assert written(server)["method"] == {"label": "Work", **said, **kept}


@pytest.mark.parametrize(
    ("operation", "tag", "said", "sent"),
    [
        ("PUT /kilns/{id}", 'W/"2"', {}, 'W/"2"'),
        ("PUT /kilns/{id}", '"2"', {"if_match": '"1"'}, '"1"'),
        ("PUT /bins/{id}", '"2"', {}, '"2"'),
        ("PUT /bins/{id}", 'W/"2"', {}, None),
    ],
)
def test_the_write_is_held_to_the_version_read(
    send, server, operation, tag, said, sent
):
    server.on("GET *", Answer({"id": 1, "size": 3}, headers={"ETag": tag}))
    send(operation, name="Bo", **said)
    assert server.seen("PUT *")[0].headers.get("if-match") == sent


def test_the_read_is_of_the_same_row_and_is_not_trimmed(send, server, package):
    slots = package.entry("PUT /kilns/{id}")["arguments"].items()
    given = {name: "x" for name, it in slots if it["in"] == "query"}
    server.on("GET *", Answer({"id": 1, "size": 3}, headers={"ETag": '"2"'}))
    send("PUT /kilns/{id}", name="Bo", **given)
    assert server.requests[0].query == {"lang": "x"}


def test_no_default_is_sent_or_suggested(send, server, package):
    send("PATCH /contacts/{id}", email="a")
    assert [request.json for request in server.requests] == [{"email": "a"}]
    for method in ("PUT", "PATCH"):
        schema = package.definition(f"{method} /contacts/{{id}}")["input_schema"]
        assert "default" not in schema["properties"]["tier"]


def test_a_chain_resumes_though_its_own_put_changed_the_row(send, server):
    def rename():
        return send.box.call_sync("t_rename", {"id": "1", "dry_run": False}).data

    server.on("POST /letters", Answer(status=400), {})
    assert rename()["completed_steps"]
    server.on(
        "GET /contacts/1", Answer(STORED | {"name": "Bo"}, headers={"ETag": '"2"'})
    )
    assert "error" not in rename()
    assert written(server) == WRITTEN | {"name": "Bo"}


@pytest.mark.parametrize(("field", "sent"), [("size", 1), ("name", 0)])
def test_a_change_made_during_approval_is_never_undone(send, server, field, sent):
    def approve(_):
        server.on("GET *", {"id": 1, "name": "Old", "size": 3, field: 9})
        return True

    result = send("PUT /users/{id}", {"approve": approve}, name="Bo")
    assert [it.json for it in server.seen("PUT *")] == [
        {"name": "Bo", "size": 9}
    ] * sent
    assert result.get("error") == (None if sent else "plan_changed")


def test_the_reviewer_sees_the_read(package):
    code = (package.path / "tools" / "contacts.py").read_text()
    assert "target=Target(GET_CONTACT" in code
    assert "await ctx.update(" in code
