import re
from itertools import chain

import pytest

from tests.support.designed import arguments, designed, json_body
from tests.support.packages import build_package
from tests.support.scripted import line, times, write_lines
from tests.support.sketch import (
    NUMBER,
    TEXT,
    call,
    crud,
    described,
    document,
    many,
    record,
)
from toolc.design.descriptions import prose
from toolc.design.descriptions.shortening import shortened

TICKET = record(id=NUMBER, number=NUMBER, body=TEXT, avatar_url=TEXT)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    operations = {
        **crud("/tickets", TICKET, key="number"),
        **crud("/teams"),
        "GET /tickets/{number}/comments": call(many(record(id=NUMBER, body=TEXT))),
        "GET /ping": call(),
        "POST /tickets/{number}/snooze": call(
            body={"until": {"type": "string", "format": "date-time"}}
        ),
    }
    folder = tmp_path_factory.mktemp("described")
    return designed(folder, operations, number=NUMBER, id=NUMBER)


def test_each_has_three_to_twelve_sentences_and_names_only_real_tools(package):
    toolset = package.built.toolset
    definitions = [tool.definition for tool in (*toolset.tools, *toolset.builtins)]
    names = {definition["name"] for definition in definitions}
    for definition in definitions:
        assert 3 <= len(prose.sentences(definition["description"])) <= 12
        assert set(re.findall(r"\bx_\w+", str(definition))) <= names


def test_where_the_spec_says_nothing_an_argument_says_nothing(tmp_path):
    body = {"closed": {"type": "boolean"}, "due_at": described(TEXT, "The due at")}
    shown = arguments(designed(tmp_path, {"POST /a": call(body=body)}), "POST /a")
    assert (shown["closed"], shown["due_at"]) == ({"type": "boolean"}, TEXT)


def test_no_sentence_leads_into_code_that_is_not_shown(tmp_path):
    text = (
        "Archived boats are left out. Use the following cURL command:\n```\ncurl x\n```"
    )
    operation = call(many(TICKET), summary="List boats") | {"description": text}
    package = designed(tmp_path, {"GET /boats": operation})
    said = package.definition("GET /boats")["description"]
    assert "Archived boats" in said and "following" not in said


FILLER = "It is compared with each row in the usual way of this service. " * 3


@pytest.mark.parametrize(
    ("later", "kept"),
    [
        ("For example, `a:1 b:2`.", "For example, `a:1 b:2`."),
        ('Like this:\n```json\n{\n  "a": 1\n}\n```', 'Like this: `{ "a": 1 }`.'),
        ("Those rows are not returned.", "Those rows are not returned."),
        ("Admins get all. Otherwise none.", "Admins get all. Otherwise none."),
        ("Never for " + "very " * 70 + "old rows.", "…"),
    ],
)
def test_shortening_keeps_syntax_examples_and_exceptions(later, kept):
    said = prose.sentences(
        f"Picks rows by a query of theirs. {FILLER}{later}", examples=True
    )
    assert shortened(said, 40) == f"Picks rows by a query of theirs. {kept}"


def test_variants_that_describe_a_field_differently_all_have_their_say(tmp_path):
    def variant(value, text):
        return record(all={"type": "boolean", "enum": [value], "description": text})

    choice = {"oneOf": [variant(False, "None is taken."), variant(True, "All are.")]}
    operations = {
        "POST /a": call(body={"pick": choice}),
        "POST /b": call(requestBody=json_body(choice)),
    }
    package = designed(tmp_path, operations)
    nested = arguments(package, "POST /a")["pick"]["properties"]["all"]
    for shown in (nested, arguments(package, "POST /b")["all"]):
        assert shown["description"] == "If false: None is taken. If true: All are."


def test_a_write_says_that_a_list_replaces_the_old_one(tmp_path):
    put = call(requestBody=json_body(many(TEXT)))
    package = designed(tmp_path, {"PUT /cats/{id}/toys": put})
    assert "replaces" in package.definition("PUT /cats/{id}/toys")["description"]


def test_what_makes_another_thing_names_no_update_of_its_parent(tmp_path):
    making = "POST /plans/{id}/create_test_run"
    package = designed(tmp_path, {making: call(), "PATCH /plans/{id}": call()})
    assert "To change one" not in package.definition(making)["description"]


def test_a_tool_names_the_sibling_that_fits_another_job(package):
    create = package.definition("POST /tickets")["description"]
    delete = package.definition("DELETE /tickets/{number}")["description"]
    assert "To change one, use x_update_ticket." in create
    assert "the user must approve it" in delete


def test_an_identifier_names_a_tool_whose_rows_hold_it(package):
    number = arguments(package, "PATCH /tickets/{number}")["ticket_number"]
    assert "The `number` from x_list_tickets." in number["description"]
    assert "number" in package.built.toolset.shapes["GET /tickets"].row


def test_an_id_with_a_lookup_takes_a_name(package):
    team = arguments(package, "PATCH /teams/{id}")["team"]
    assert team == {"type": "string", "description": "Team name or id."}


def test_an_id_that_takes_a_name_is_not_also_called_an_integer(tmp_path):
    key = described(NUMBER, "A unique integer value identifying this team.")
    package = designed(tmp_path, crud("/teams"), id=key)
    team = arguments(package, "PATCH /teams/{id}")["team"]
    assert team["description"] == "Team name or id."


def test_a_moment_has_a_sample(package):
    until = arguments(package, "POST /tickets/{number}/snooze")["until"]
    assert until["description"].endswith("Example: 2030-01-31T09:00:00Z")


def test_a_written_description_that_names_no_tool_is_reported(tmp_path):
    said = {"description": "Lists teams. For one, use x_get_teem."}
    package = designed(tmp_path, crud("/teams"), config={"tools": {"list_teams": said}})
    warnings = {warning.code: warning for warning in package.built.warnings}
    assert "x_get_team" in warnings["description-unknown-tool"].next_step


def test_advice_names_the_nearest_sibling_and_none_that_needs_the_answer(tmp_path):
    song = record(id=TEXT, length=NUMBER)
    operations = {
        "GET /songs": call(many(song), query={"ids": TEXT}, required=["ids"]),
        "GET /songs/{id}": call(song),
        "GET /repos/{owner}/{repo}": call(song),
        "GET /repositories/{id}": call(song),
        "POST /repos/{owner}/{repo}/transfer": call(),
    }
    package = designed(tmp_path, operations)
    get_song = str(package.definition("GET /songs/{id}"))
    transfer = package.definition("POST /repos/{owner}/{repo}/transfer")
    assert package.entry("GET /songs")["name"] not in get_song
    nearest = package.entry("GET /repos/{owner}/{repo}")["name"]
    assert f"use {nearest}." in transfer["description"]


def test_only_a_field_of_the_rows_is_said_to_filter_them(tmp_path):
    listing = call(many(TICKET), query={"body": TEXT, "sort": TEXT})
    shown = arguments(designed(tmp_path, {"GET /tickets": listing}), "GET /tickets")
    assert shown["body"]["description"] == "Filter by body."
    assert "description" not in shown["sort"]


def test_a_write_to_a_whole_collection_is_not_sent_to_one_item(tmp_path):
    package = designed(tmp_path, crud("/teams") | {"DELETE /teams": call()})
    assert ", use " not in package.definition("DELETE /teams")["description"]


def test_an_identifier_does_not_come_from_the_parts_of_another_thing(tmp_path):
    operations = {
        "GET /site/notes": call(many(record(id=NUMBER, body=TEXT))),
        "DELETE /tickets/{number}/notes/{id}": call(),
    }
    package = designed(tmp_path, operations)
    delete = package.definition("DELETE /tickets/{number}/notes/{id}")
    assert package.entry("GET /site/notes")["name"] not in str(delete["input_schema"])


def test_advice_on_paging_that_toolc_took_over_is_left_out(tmp_path):
    listing = call(
        many(TICKET),
        query={"page": NUMBER, "per_page": NUMBER},
        summary="List tickets",
        description="Set per_page to get more at once. Closed ones come last of all.",
    )
    package = designed(tmp_path, {"GET /tickets": listing})
    description = package.definition("GET /tickets")["description"]
    assert description.startswith("List tickets. Closed ones come last of all.")


def test_the_words_of_the_spec_give_way_at_the_longest_description(tmp_path):
    row = record(**{f"some_rather_long_field_name_{n:04}": TEXT for n in range(30)})
    words = {"summary": "Word " * 36, "description": f"It {'goes ' * 18}on so. " * 3}
    operations = crud("/very-long-organisation-membership-invitation-requests", row)
    package = designed(tmp_path, {k: op | words for k, op in operations.items()})
    for tool in package.built.toolset.tools:
        assert len(tool.definition["description"]) <= 1024


def test_what_cannot_be_listed_is_known_from_the_call_that_made_it(tmp_path):
    export = record(exportId=TEXT, state=TEXT)
    operations = {
        "POST /exports": call(export, summary="Start an export"),
        "GET /exports/{exportId}": call(export),
    }
    package = designed(tmp_path, operations)
    about = arguments(package, "GET /exports/{exportId}")["export_id"]["description"]
    assert about == "The `exportId` from x_start_export."


def test_a_title_goes_if_the_next_sentence_repeats_it(tmp_path):
    said = "Gets catalog data for a single album. Needs a market."
    operations = {
        "GET /albums/{id}": call(TICKET, summary="Get an Album", description=said),
        "GET /covers/{id}": call(TICKET, summary="Get a Cover", description=said),
    }
    package = designed(tmp_path, operations)
    assert package.definition("GET /albums/{id}")["description"].startswith(said)
    assert package.definition("GET /covers/{id}")["description"].startswith("Get a Co")


def test_a_chain_of_writes_and_its_first_step_point_to_each_other(tmp_path):
    operations = {
        "POST /bills": call(TICKET, summary="Drafts a bill", body={"to": TEXT}),
        "POST /bills/{id}/issue": call(TICKET, summary="Issues a bill"),
    }
    episodes = times(
        9,
        lambda n: [
            line("POST /bills", {"id": 7000 + n}, send={"to": f"a{n}"}, episode=n),
            line(f"POST /bills/{7000 + n}/issue", {"id": 7000 + n}, episode=n),
        ],
    )
    traces = write_lines(tmp_path / "calls.jsonl", chain.from_iterable(episodes))
    package = build_package(document(operations), tmp_path, name="x", traces=(traces,))
    both = package.definition("POST /bills", "traces")
    first = package.definition("POST /bills")
    assert f'"Drafts a bill" alone, use {first["name"]}.' in both["description"]
    assert f'with "Issues a bill", use {both["name"]}.' in first["description"]


def test_a_notice_does_not_stand_for_what_a_tool_does(tmp_path, server):
    openings = {
        "GET /sites": ("Note: The keys of a site will move soon.", "List sites. Note:"),
        "POST /sites": ("Available from version 2.4 on.", "Create site. Available"),
        "GET /ships": ("Every ship in port.", "Every ship in port."),
        "GET /now": ("Returns the time of day.", "Returns the time of day."),
        "GET /docks": ("Purpose: Lists the berths.", "Purpose: Lists the berths."),
    }
    operations = {
        key: call(many(TICKET), description=text) for key, (text, _) in openings.items()
    }
    package = designed(tmp_path, operations)
    told = {it.draft.anchor.key: it.definition for it in package.built.toolset.tools}
    for key, (_, opening) in openings.items():
        assert told[key]["description"].startswith(opening)
    with package.toolbox(server.url) as box:
        plan = box.call_sync(told["POST /sites"]["name"], {"dry_run": True}).data
    assert plan["would_do"].startswith("Create site")
