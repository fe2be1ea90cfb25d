from tests.support.showing import shown
from tests.support.sketch import NUMBER, TEXT, call, many, record, sketch
from toolc.config.model import ShapeConfig
from toolc.design.shapes.entities import Shapes, output_schema
from toolc.facts.secrets import secret_places
from toolc.openapi.schema import Schema
from toolc.runtime.results.shapes import Shape
from toolc.runtime.secrets import hide
from toolc.workflows.mined.findings import Mined
from toolc.workflows.model import Listing

UUID = {"type": "string", "format": "uuid"}
USERS = Listing("user", "GET /users", "id", ("name",))
TICKET = record(
    id=NUMBER,
    number=NUMBER,
    title=TEXT,
    owner=record(id=NUMBER, login=TEXT, email=TEXT),
    avatar_url=TEXT,
    html_url=TEXT,
    comments_url=TEXT,
)
KEY = "GET /tickets/{key}"


def designer(folder, operations, *, config=None, bodies=None, handles=None):
    api = sketch(folder, operations)
    listing_for = {"user": USERS}.get
    given = (config or {}, Mined(bodies=bodies or {}), handles or {})
    return api, Shapes(api, *given, listing_for, secret_places(api))


def design(folder, schema, key=KEY, **options):
    api, shapes = designer(folder, {key: call(schema)}, **options)
    return shapes.of(api.operations[key])


def test_decides_for_rows_items_and_nested_entities(tmp_path):
    shape = design(tmp_path, TICKET, handles={"ticket": {"ticket_number"}})
    assert shape.arguments == {
        "row": ("number", "title", "owner.login"),
        "item": ("html_url",),
        "drop": ("comments_url", "id"),
    }
    assert shape.item == ("number", "title", "owner", "html_url")
    assert shape.dropped == ("avatar_url", "comments_url", "id")
    assert not shape.holds_text


def test_does_not_depend_on_the_order_of_keys(tmp_path):
    backwards = record(**dict(reversed(TICKET["properties"].items())))
    assert design(tmp_path, backwards) == design(tmp_path, TICKET)


def test_a_uuid_stays_only_where_a_tool_requires_it(tmp_path):
    schema = record(id=UUID, title=TEXT, origin=record(trace=UUID, region=TEXT))
    assert design(tmp_path, schema).arguments["drop"] == ("id", "origin.trace")
    assert "id" in design(tmp_path, schema, handles={"ticket": {"ticket_id"}}).row


def test_a_nested_entity_keeps_its_id_where_no_tool_takes_its_name(tmp_path):
    by_id = design(tmp_path, TICKET, handles={"owner": {"id"}})
    by_name = design(tmp_path, TICKET, handles={"owner": {"id", "login"}})
    assert "owner.id" in by_id.arguments["row"]
    assert "owner.id" not in by_name.arguments["row"]


def test_ids_of_people_are_shown_as_names(tmp_path):
    shape = design(tmp_path, record(assignee_id=UUID, user_ids=many(TEXT), title=TEXT))
    assert shape.arguments["names"] == {"assignee_id": USERS, "user_ids": USERS}
    assert shape.row == ("title", "assignee", "users")


def test_a_url_that_callers_set_is_shown_in_rows(tmp_path):
    hook = record(id=NUMBER, name=TEXT, url=TEXT)
    operations = {
        "GET /hooks": call(many(hook)),
        "POST /hooks": call(body={"url": TEXT}),
    }
    api, shapes = designer(tmp_path, operations)
    assert "url" in shapes.of(api.operations["GET /hooks"]).row


def test_a_url_that_callers_cannot_set_is_not(tmp_path):
    url = {**TEXT, "readOnly": True}
    operations = {
        "GET /hooks": call(many(record(name=TEXT, url=url))),
        "POST /hooks": call(body={"name": TEXT, "url": url}),
    }
    api, shapes = designer(tmp_path, operations)
    assert shapes.of(api.operations["GET /hooks"]).row == ("name",)


def test_the_most_useful_fields_come_first(tmp_path):
    named = record(id=NUMBER, name=TEXT)
    texts = dict.fromkeys(["body", "ref", "state", "title", "os_format_name"], TEXT)
    schema = record(
        number=NUMBER, assets=many(named), labels=many(named), user=named, **texts
    )
    first = design(tmp_path, schema).row[:6]
    assert first == ("number", "title", "state", "labels", "user", "body")


def test_rows_of_no_known_resource_keep_a_uuid_that_some_tool_may_need(tmp_path):
    key, schema = "GET /blocks/{id}/children", many(record(id=UUID, type=TEXT))
    assert "id" in design(tmp_path, schema, key, handles={"block": {"id"}}).row
    assert "id" not in design(tmp_path, schema, key).row


def test_a_name_in_metadata_counts_as_the_records_own(tmp_path):
    schema = record(metadata=record(name=TEXT, namespace=TEXT), kind=TEXT)
    assert design(tmp_path, schema).row == ("name", "kind", "metadata")


def test_a_map_keeps_every_key(tmp_path):
    schema = record(name=TEXT, data={"type": "object", "additionalProperties": TEXT})
    body = {"name": "a", "data": {"icon": "star", "size": "2"}}
    assert shown(body, Shape(**design(tmp_path, schema).arguments)) == body


def test_envelopes_and_json_api_attributes_are_seen_through(tmp_path):
    resource = record(id=TEXT, type=TEXT, attributes=record(title=TEXT))
    shape = design(tmp_path, record(data=resource))
    assert shape.arguments == {"row": ("id", "title", "type"), "within": ("data",)}


def test_base64_is_found_by_format_and_description(tmp_path):
    said = {**TEXT, "description": "The script, in base64."}
    shape = design(tmp_path, record(note={**TEXT, "format": "byte"}, script=said))
    assert shape.arguments["base64"] == ("note", "script")
    assert shape.holds_text


def test_recorded_structure_stands_in_for_a_missing_schema(tmp_path):
    assert design(tmp_path, None) is None
    shape = design(tmp_path, None, bodies={KEY: Schema.of(many(TICKET))})
    assert "title" in shape.row


def test_only_the_operation_that_makes_a_secret_reveals_it(tmp_path):
    token, body = record(name=TEXT, value=TEXT), {"name": "ci", "value": "abc"}
    made = design(tmp_path, token, "POST /tokens")
    read = design(tmp_path, token, "GET /tokens/{id}")
    login = design(tmp_path, None, "POST /login")
    user = design(tmp_path, record(name=TEXT, password=TEXT), "POST /users")
    assert shown(body | {"value": hide("abc")}, Shape(**made.arguments)) == body
    assert "reveal" not in read.arguments
    assert shown({"token": "abc"}, Shape(**login.arguments)) == {"token": "abc"}
    assert "reveal" not in user.arguments


def test_config_keeps_drops_and_renames(tmp_path):
    config = ShapeConfig(("owner.email",), ("html_url", "id"), {"title": "subject"})
    shape = design(tmp_path, TICKET, config={"GET_TICKETS_KEY": config})
    body = {
        "id": 1,
        "title": "t",
        "html_url": "u",
        "owner": {"login": "a", "email": "e"},
    }
    expected = {"subject": "t", "owner": {"login": "a", "email": "e"}}
    expected["left_out"] = ["id", "html_url"]
    assert shown(body, Shape(**shape.arguments)) == expected
    assert shape.item == ("number", "subject", "owner")


def test_config_that_matches_nothing_is_reported(tmp_path):
    config = {
        "get_ticket_key": ShapeConfig(),
        "get_tickets_key": ShapeConfig(keep=("titel", "owner.email")),
    }
    _, shapes = designer(tmp_path, {KEY: call(TICKET)}, config=config)
    assert [(it.path, it.next_step) for it in shapes.warnings] == [
        (("get_ticket_key",), "Did you mean 'get_tickets_key'?"),
        (("get_tickets_key", "keep"), "Did you mean 'title'?"),
    ]


def test_an_output_schema_promises_nothing(tmp_path):
    schema = output_schema(design(tmp_path, TICKET), many=False)
    assert schema.keys() == {"type", "properties"}
    assert schema["properties"]["title"] == {}


def test_constants_stay_short_however_many_operations_share_an_id(tmp_path):
    operations = {
        f"GET /forms{n}": call(record(**{f"answer_{n}": TEXT})) | {"operationId": "get"}
        for n in range(80)
    }
    api, shapes = designer(tmp_path, operations)
    constants = {shapes.of(op).constant for op in api.operations.values()}
    assert len(constants) == 80
    assert {"GET", "GET_GET", "GET_1"} <= constants
    assert max(map(len, constants)) < 170
