import pytest

from tests.support.designed import arguments, designed, json_body
from tests.support.sketch import NAMED, NUMBER, TEXT, call, many, record, sketch
from toolc.facts.write import creates, thing_made, thing_removed

SURE, STRUCTURE, DOUBT = ("sets", True), ("adds", True), ("adds", False)
EDITS = many(record(op=TEXT, path=TEXT))
JSON_PATCH = "application/json-patch+json"


def said(summary, returns=None, **keywords):
    return call(returns, summary=summary, **keywords)


def answering(*statuses, **keywords):
    responses = {status: {"description": "Done"} for status in statuses}
    return call(**keywords) | {"responses": responses}


def needing(name):
    return call(query={name: TEXT}, required=[name])


CASES = {
    # What HTTP promises.
    "PUT /a/notes/{id}": (call(), SURE),
    "PATCH /a/notes/{id}": (call(), SURE),
    "DELETE /a/notes/{id}": (call(), SURE),
    "PUT /a/konten/{id}/passwort": (call(), SURE),
    "PUT /a/teams/{id}/members/{user}": (
        answering("201", summary="Add a member"),
        SURE,
    ),
    "PUT /a/users/{id}/avatar": (said("Add an avatar"), SURE),
    "PUT /a/users/{id}/credit-card": (call(), SURE),
    "DELETE /a/carts/{id}/lines": (call(), SURE),
    "DELETE /a/runs/{id}": (said("Delete a run"), SURE),
    "PUT /a/sites": (answering("200", "201"), SURE),
    # Methods that are misused.
    "PUT /b/sites": (answering("201"), STRUCTURE),
    "PUT /b/keys": (said("Create a key"), DOUBT),
    "PUT /b/pins": (said("Create or update a pin"), SURE),
    "PUT /b/counters/{id}/increment": (call(), DOUBT),
    "PUT /b/accounts/{id}/credit": (call(), DOUBT),
    "PUT /b/invoices/{id}/sendMail": (call(), DOUBT),
    "PUT /b/shops/{id}/credit": (call(), SURE),
    "GET /b/shops/{id}/credit": (call(NAMED), None),
    "PUT /b/shops/{id}/options": (answering("201", summary="Add the options"), SURE),
    "GET /b/shops/{id}/options": (call(NAMED), None),
    "PATCH /b/pages/{id}": (said("Append to a page"), DOUBT),
    "PATCH /b/stock/{id}": (said("Update the stock by a delta"), DOUBT),
    "PATCH /b/bins/{id}": (call(operationId="addToBin"), DOUBT),
    "PATCH /b/toggles/{id}": (said("Update a toggle"), SURE),
    "PATCH /b/variables": (call(body={"rows": many(NAMED)}), DOUBT),
    "PUT /b/variables": (call(body={"rows": many(NAMED)}), SURE),
    "PATCH /b/alerts": (call(body={"seen": TEXT}, query={"ids": many(TEXT)}), SURE),
    "GET /b/alerts": (call(many(NAMED)), None),
    "GET /b/variables": (call(many(NAMED)), None),
    "DELETE /b/queues/{id}/oldest": (call(), DOUBT),
    "DELETE /b/carts/{id}/lines/{sku}": (call(query={"quantity": NUMBER}), DOUBT),
    # Values that are changes.
    "PATCH /c/bins/{id}": (call(body={"stock_delta": NUMBER}), DOUBT),
    "PATCH /c/lots/{id}": (call(body={"add_tags": many(TEXT)}), DOUBT),
    "PATCH /c/sites/{id}": (call(body={"default_add_on": TEXT}), SURE),
    "PUT /c/files/{id}": (call(query={"mode": TEXT | {"enum": ["APPEND"]}}), DOUBT),
    "PUT /c/adjustments/{adjustment_id}": (call(), SURE),
    "PATCH /c/bids/{id}": (
        call(record(increment=NUMBER), body={"increment": NUMBER}),
        SURE,
    ),
    "PATCH /c/docs/{id}": (call(requestBody=json_body(EDITS)), DOUBT),
    "PATCH /c/users/{id}": (call(body={"Operations": EDITS}), DOUBT),
    "PATCH /c/tags/{id}": (call(body={"names": many(NAMED)}), SURE),
    "PATCH /c/pods/{id}": (call(requestBody=json_body({}, JSON_PATCH)), DOUBT),
    "PATCH /c/pets/{id}": (call(requestBody=json_body(NAMED, JSON_PATCH)), SURE),
    # A POST adds.
    "POST /d/notes": (said("Update the notes"), STRUCTURE),
    "GET /d/notes": (call(many(NAMED)), None),
    "POST /d/timers/{id}/stop": (answering("200", "201"), STRUCTURE),
    "POST /d/mails": (call(), DOUBT),
    "POST /d/orders/{id}/pay": (call(), DOUBT),
    "POST /d/konten/{id}": (call(), DOUBT),
    "POST /d/updateUser": (said("Update a user"), DOUBT),
    "POST /d/cache/stop": (call(), DOUBT),
    "GET /d/sms/send": (said("Send a message"), DOUBT),
    # Unless its verb sets, and structure agrees.
    "POST /e/customers/{id}": (said("Update a customer"), SURE),
    "POST /e/users/{id}": (call(operationId="updateUser"), SURE),
    "POST /e/wallets/{id}": (said("Update a wallet", body={"delta": NUMBER}), DOUBT),
    "POST /e/profile": (said("Change the profile"), SURE),
    "GET /e/profile": (call(NAMED), None),
    "POST /e/logo": (said("Change the logo"), DOUBT),
    "GET /e/logo": (call(), None),
    "POST /e/saveDraft": (call(), DOUBT),
    "GET /e/saveDraft": (call(NAMED), DOUBT),
    "POST /e/jobs/{id}/cancel": (call(), SURE),
    "GET /e/jobs/{id}/cancel": (said("Cancel a job"), SURE),
    "POST /e/trips/{id}/stop": (said("Stop a trip and charge the rider"), DOUBT),
    "POST /e/carts/{id}/remove": (call(body={"item_count": NUMBER}), DOUBT),
    "POST /e/flows/{id}/start": (call(), DOUBT),
    # Switches.
    "POST /f/vms/{id}/start": (call(), SURE),
    "POST /f/vms/{id}/stop": (call(), SURE),
    "POST /f/lamp/on": (call(), SURE),
    "POST /f/lamp/off": (call(), SURE),
    "POST /f/posts/{id}/like.json": (call(), SURE),
    "POST /f/posts/{id}/unlike.json": (call(), SURE),
    "POST /f/pumps.start": (needing("pump"), SURE),
    "POST /f/pumps.stop": (needing("pump"), SURE),
    "POST /f/runs/start": (call(body={"flow": TEXT}), DOUBT),
    "POST /f/runs/stop": (call(body={"run": TEXT}), DOUBT),
    "POST /f/flows/{id}/start": (call(), DOUBT),
    "POST /f/flows/{id}/stop": (needing("run"), SURE),
    "POST /f/rooms/{id}/book": (call(), DOUBT),
    "POST /f/rooms/{id}/unbook": (call(), SURE),
    "POST /f/tvs/{id}/powerOn": (call(), SURE),
    "POST /f/tvs/{id}/powerOff": (call(), SURE),
    "POST /f/startPump": (needing("pump"), SURE),
    "POST /f/stopPump": (needing("pump"), SURE),
    # What is made and removed.
    "POST /g/tags/{id}": (answering("201"), STRUCTURE),
    "POST /g/alarms/{id}/enable": (call(), SURE),
    "POST /g/deleteNote": (call(), DOUBT),
    "POST /g/files/{id}/rename": (call(), SURE),
    "POST /g/files/{id}/setOwner": (said("Hand a file over"), SURE),
    "POST /g/horn": (call(), DOUBT),
    "POST /g/kilns/{id}": (said("Fire a kiln"), DOUBT),
    "GET /g/bell/reset": (said("Update the bell", NAMED), DOUBT),
    "DELETE /g/firsts/{id}/top/{n}": (call(), SURE),
    "DELETE /": (call(), SURE),
    "PATCH /g/lists/{id}": (call(requestBody=json_body(many(TEXT))), SURE),
    "PATCH /g/tanks/{id}": (call(NAMED, body={"delta": NUMBER}), DOUBT),
    "PATCH /g/tills/{id}": (call(operationId="updateTillByDelta"), DOUBT),
    "PATCH /g/racks/{id}": (call(body={"add_unit_list": TEXT}), DOUBT),
    "DELETE /g/bags/{id}": (call(query={"count_only": TEXT}), SURE),
    "POST /g/notes/{id}/delete": (call(), SURE),
    "POST /g/orders/{id}/removeLine": (call(), SURE),
    "POST /g/reactions.remove": (call(), DOUBT),
}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    operations = {key: operation for key, (operation, _) in CASES.items()}
    return sketch(tmp_path_factory.mktemp("writes"), operations)


@pytest.mark.parametrize("key", CASES)
def test_the_kind_of_a_write(api, key):
    fact, wanted = api.operations[key].facts.write, CASES[key][1]
    assert (fact.value, fact.sure) == (wanted or (None, True))
    assert fact.source == ("spec" if fact.sure else "guess")
    assert fact.reason.endswith(".")


@pytest.mark.parametrize(
    ("key", "made", "removed", "is_new"),
    [
        ("POST /d/mails", "mail", None, True),
        ("POST /g/horn", "horn", None, False),
        ("POST /g/tags/{id}", None, None, False),
        ("POST /g/deleteNote", None, "note", False),
        ("POST /d/notes", "note", None, False),
        ("POST /d/orders/{id}/pay", None, None, True),
        ("POST /d/timers/{id}/stop", None, None, True),
        ("POST /d/konten/{id}", None, None, False),
        ("POST /d/cache/stop", "cache", None, False),
        ("POST /e/logo", "logo", None, False),
        ("PUT /b/keys", "key", None, False),
        ("PUT /a/sites", None, None, False),
        ("DELETE /a/notes/{id}", None, "note", False),
        ("DELETE /b/carts/{id}/lines/{sku}", None, None, False),
        ("POST /g/notes/{id}/delete", None, "note", False),
        ("POST /g/orders/{id}/removeLine", None, None, False),
        ("POST /g/reactions.remove", None, "reaction", False),
        ("POST /e/carts/{id}/remove", None, None, False),
    ],
)
def test_what_a_write_makes_and_removes(api, key, made, removed, is_new):
    op = api.operations[key]
    assert (thing_made(op), thing_removed(op), creates(op)) == (made, removed, is_new)


def test_a_201_that_every_post_declares_says_nothing_of_a_deed(tmp_path):
    kinds = {
        "POST /rooms": STRUCTURE,
        "POST /rooms/{id}/hide": SURE,
        "POST /rooms/{id}/show": SURE,
        "POST /rooms/{id}/archive": SURE,
        "POST /rooms/{id}/invite": DOUBT,
    }
    api = sketch(tmp_path, dict.fromkeys(kinds, answering("200", "201")))
    found = {key: op.facts.write for key, op in api.operations.items()}
    assert {key: (it.value, it.sure) for key, it in found.items()} == kinds


@pytest.mark.parametrize(("made", "others"), [(4, 0), (5, 1)])
def test_a_201_is_no_habit_among_few_posts_or_with_an_exception(tmp_path, made, others):
    each = [answering("201")] * made + [call()] * others
    operations = {f"POST /r{n}/{{id}}/archive": it for n, it in enumerate(each)}
    assert (
        sketch(tmp_path, operations).operations["POST /r0/{id}/archive"].write == "adds"
    )


def test_a_put_that_calls_itself_partial_is_not_sure_to_replace(tmp_path):
    body = {"name": TEXT}
    operations = {
        "PUT /notes/{id}": said("Update a note", body=body),
        "PUT /cards/{id}": said("Partially update a card", body=body),
    }
    found = (sketch(tmp_path, operations).operations[key] for key in operations)
    assert [(op.facts.update.value, op.facts.update.sure) for op in found] == [
        ("replaces", True),
        ("replaces", False),
    ]


def flow(*calls, **first):
    steps = {f"step{n}": {"call": key} for n, key in enumerate(calls)}
    steps["step0"] |= first
    return {"steps": steps}


@pytest.fixture(scope="module")
def configured(tmp_path_factory):
    operations = {
        "POST /pings": call(),
        "PUT /beeps/{id}": call(),
        "POST /pongs": call(**{"x-toolc": {"write": "sets"}}),
        "PUT /boops/{id}": call(**{"x-toolc": {"write": "adds"}}),
        "POST /mails": call(body={"sendAgain": TEXT}),
        "GET /jobs": call(many(NAMED)),
        "DELETE /jobs/{id}": call(),
    }
    workflows = {
        "all_set": flow("POST /pings", "DELETE /jobs/{id}"),
        "one_adds": flow("DELETE /jobs/{id}", "POST /pongs"),
        "told_to_add": flow("POST /pings", "DELETE /jobs/{id}"),
        "picks": flow("GET /jobs", "DELETE /jobs/{id}", pick="first"),
        "told_to_set": flow("GET /jobs", "DELETE /jobs/{id}", pick="first"),
    }
    kinds = {"POST /pings": "sets", "PUT /beeps/{id}": "adds", "one_adds": "sets"}
    kinds |= {"told_to_add": "adds", "told_to_set": "sets"}
    tools = {key: {"write": kind} for key, kind in kinds.items()}
    config = {"tools": tools, "workflows": workflows}
    return designed(tmp_path_factory.mktemp("configured"), operations, config=config)


@pytest.mark.parametrize(
    ("key", "adds"),
    [
        ("POST /pings", False),
        ("PUT /beeps/{id}", True),
        ("POST /pongs", True),
        ("PUT /boops/{id}", True),
        ("GET /jobs", False),
        ("x_all_set", False),
        ("x_one_adds", True),
        ("x_told_to_add", True),
        ("x_picks", True),
        ("x_told_to_set", False),
    ],
)
def test_config_decides_but_a_spec_or_a_workflow_makes_nothing_milder(
    configured, key, adds
):
    name = configured.entry(key)["name"] if " " in key else key
    (tool,) = (t for t in configured.built.toolset.tools if t.name == name)
    schema = tool.definition["input_schema"]
    assert ("send_again" in schema["properties"]) == adds
    assert "send_again" not in schema.get("required", ())


def test_a_setting_that_was_not_taken_is_reported(configured):
    codes = {it.code for it in configured.built.warnings}
    assert codes >= {"annotation-ignored", "config-unfit"}


def test_an_apis_own_send_again_keeps_its_name(configured, server):
    assert arguments(configured, "POST /mails")["send_again"]["type"] == "string"
    server.on("*", {"id": 1})
    name, given = configured.entry("POST /mails")["name"], {"send_again": "yes"}
    with configured.toolbox(server.url) as box:
        texts = [
            box.call_sync(name, given | {"dry_run": False} | more).text
            for more in ({}, {}, {"toolc_send_again": True})
        ]
    assert "`toolc_send_again: true`" in texts[1]
    assert [request.json for request in server.requests] == [{"sendAgain": "yes"}] * 2
