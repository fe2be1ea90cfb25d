"""What a concise result keeps, with a shape and with none."""

from base64 import b64encode

import pytest

from tests.support.reading import rows
from tests.support.showing import shown
from toolc.runtime.response import Response
from toolc.runtime.results.shapes import Shape
from toolc.runtime.secrets import MASK, Secrets, hide

UUID = "0b0e7c0e-1a2b-4c3d-8e4f-5a6b7c8d9e0f"
ANN = {"id": 3, "login": "ann", "email": "ann@x.example", "avatar_url": "https://x/a"}


def ticket(number=1, **more):
    return {
        "number": number,
        "node_id": "MDU6SXNzdWUx",
        "title": f"Ticket {number}",
        "body": "It broke.",
        "state": "open",
        "user": ANN,
        "assignee": ANN,
        "assignees": [ANN],
        "labels": [{"id": 1, "name": "bug", "color": "f00"}],
        "milestone": None,
        "content_type": "text/markdown",
        "created_at": f"2026-01-01T00:00:{number:02}Z",
        "closed_at": "0001-01-01T00:00:00Z",
        "url": "https://api.x.example/tickets/1",
        "html_url": "https://x.example/tickets/1",
        "labels_url": "https://api.x.example/tickets/1/labels{/name}",
        **more,
    }


def test_an_undescribed_item_keeps_what_a_reader_needs():
    result = shown(ticket())
    assert {"user.email", "labels.color"} < set(result.pop("left_out"))
    assert result == {
        "number": 1,
        "title": "Ticket 1",
        "state": "open",
        "user": "ann",
        "assignees": ["ann"],
        "labels": ["bug"],
        "body": "It broke.",
        "created_at": "2026-01-01T00:00:01Z",
        "html_url": "https://x.example/tickets/1",
    }


def test_detailed_keeps_every_field_that_has_a_value():
    expected = ticket()
    del expected["milestone"], expected["closed_at"]
    assert shown(ticket(), response_format="detailed") == expected


def test_a_shape_decides_its_fields_and_the_rules_the_rest():
    shape = Shape(row=("number", "user.email"), item=("node_id",), drop=("title",))
    body = {"number": 1, "node_id": "n", "title": "t", "user": ANN, "receipt": "r-1"}
    row = {"number": 1, "user": {"email": ANN["email"]}, "receipt": "r-1"}
    assert shown(body, shape) == {
        **row,
        "node_id": "n",
        "left_out": ["title", "user.id", "user.login"],
    }
    assert rows(shown([body], shape)) == [row]


@pytest.mark.parametrize(
    "user", [None, "ann", 3, ["ann"], [None], {"nick": "a"}, [[ANN]]]
)
def test_a_field_of_another_type_than_promised_is_shown_as_it_comes(user):
    result = shown({"number": 1, "user": user}, Shape(row=("number", "user.login")))
    assert result.get("user") == ([["ann"]] if user == [[ANN]] else user)


@pytest.mark.parametrize(
    "body", [{"avatar_url": "https://x/a"}, {"results": []}, {"_links": {"self": "/a"}}]
)
def test_nothing_shrinks_to_nothing(body):
    assert shown(body) == body


def test_a_long_list_is_a_table_that_says_what_it_left_out():
    result = shown([ticket(number) for number in range(50)])
    assert result["columns"] == ["number", "title"]
    assert result["in_every_row"]["user"] == "ann"
    assert result["left_out"][-2:] == ["body", "created_at"]
    assert result["total"] == 50
    assert "truncated" not in result


def test_a_row_with_a_title_previews_its_text_and_one_without_keeps_it():
    text = "word " * 100
    [titled] = rows(shown([ticket(body=text)]))
    assert titled["body"] == f"{text[:200]}[cut: 300 more characters]"
    messages = [{"username": "ann", "text": f"{n} {text}"} for n in range(30)]
    assert rows(shown(messages)) == messages
    assert rows(shown([ticket(body=text)], Shape(always=("body",))))[0]["body"] == text


def test_a_row_without_words_keeps_its_link():
    pictures = [{"id": 1, "width": 9, "url": "https://cdn.example/1.png"}]
    assert rows(shown(pictures)) == pictures


def test_rows_that_share_few_fields_stay_objects():
    mixed = [{f"field{n}": n} for n in range(5)]
    assert shown(mixed)["items"] == mixed


def test_a_map_is_kept_whole():
    rates = {"base": "EUR", "rates": {f"C{n}": n or 0.5 for n in range(170)}}
    assert shown(rates) == rates


def test_a_wrapper_shows_what_it_nests():
    cast = [{"id": 1, "name": "Ann", "character": "Pilot"}]
    assert shown({"id": 5, "cast": cast})["cast"] == cast


def test_nested_entities_keep_their_standing_and_an_opaque_id():
    steps = [{"id": 1, "name": "lint", "status": "failed", "runner": 4}]
    row = {"title": "t", "steps": steps, "room": {"id": "C1", "name": "ops"}}
    [result] = shown([row], Shape(row=("title",)))["items"]
    assert result["steps"] == [{"name": "lint", "status": "failed"}]
    assert result["room"] == {"name": "ops", "id": "C1"}


def test_entities_of_two_kinds_in_one_list_each_give_their_name():
    known_for = [{"id": 1, "title": "Film"}, {"id": 2, "name": "Series"}]
    result = shown({"name": "Ann", "for": known_for}, Shape(row=("name",)))
    assert result["for"] == ["Film", "Series"]


def test_an_entity_with_nothing_but_links_and_hashes_beside_its_name_is_its_name():
    worker = {"name": "w1", "image_digest": "sha256:ab", "metrics_url": "https://x/m"}
    signed = {"name": "Ann", "date": "2026-01-01"}
    result = shown({"title": "t", "worker": worker, "author": signed})
    assert (result["worker"], result["author"]) == ("w1", signed)


def test_an_entity_that_the_spec_left_open_is_its_name_unless_config_keeps_it():
    body = {"title": "t", "user": ANN}
    assert shown(body, Shape(row=("title", "user")))["user"] == "ann"
    assert shown(body, Shape(always=("user",), rename={"user": "by"}))["by"] == ANN


def test_paging_goes_from_a_nested_envelope_too():
    items = [{"n": 1}]
    found = {"matches": items, "total": 1, "paging": {"page": 1}}
    page = Response({"query": "a", "found": found}, items=items)
    assert shown(page) == {"query": "a", "items": items, "total": 1}


def test_a_slug_identifies_an_entity_that_has_no_id():
    region = {"name": "Oslo 1", "slug": "osl1", "sizes": ["s", "m"]}
    result = shown(
        {"name": "web", "region": region, "size": {"slug": "s", "disk": 9}},
        Shape(row=("name",)),
    )
    assert (result["region"], result["size"]) == (
        {"name": "Oslo 1", "slug": "osl1"},
        "s",
    )


def test_columns_that_users_named_are_not_an_entity():
    cells = {"Name": {"text": "Rex"}, "ID": {"number": 3}, "Age": {"number": 4}}
    assert shown({"state": "ok", "properties": cells})["properties"] == cells


def test_rich_text_reads_as_plain_text():
    def block(*nodes):
        return {"type": "paragraph", "content": list(nodes)}

    mention = {"type": "mention", "attrs": {"id": "7", "text": "@ann"}}
    tree = [block({"type": "text", "text": "Ask "}, mention), block({"text": "Now."})]
    spans = [{"plain_text": it, "annotations": {"bold": True}} for it in ("A ", "b")]
    body = {"title": spans, "body": {"type": "doc", "content": tree}}
    assert rows(shown([body])) == [{"title": "A b", "body": "Ask @ann\nNow."}]
    assert shown(body, response_format="detailed") == body


def test_a_name_in_metadata_is_brought_up():
    about = {"name": "web", "namespace": "shop", "managedFields": [{"manager": "a"}]}
    waiting = {"name": "app", "state": {"waiting": {"reason": "BackOff"}}}
    status = {"phase": "Pending", "containerStatuses": [waiting]}
    pods = [{"metadata": about, "status": status}]
    assert rows(shown(pods)) == [
        {"name": "web", "metadata": {"namespace": "shop"}, "status": status}
    ]
    for path in ("name", "metadata.name"):
        assert shown(pods, fields=[path])["items"] == [{path: "web"}]


def test_a_record_without_words_keeps_what_it_nests_and_points_to():
    wall = {"name": "a", "rules": [{"port": 22, "sources": {"tags": ["ci"]}}]}
    assert rows(shown([wall])) == [wall]
    member = {"role": "admin", "user_id": UUID}
    assert rows(shown([member])) == [member]


def test_an_item_keeps_the_depth_of_parts_that_cannot_be_asked_for():
    step = {"name": "build", "run": {"text": "make", "limits": {"memory": "1G"}}}
    assert shown({"name": "ci", "steps": [step]})["steps"] == [step]


def test_a_relative_link_into_the_api_goes():
    body = {"state": "sent", "uri": "/2010-04-01/Messages/1.json"}
    response = Response(body, url="https://x.example/2010-04-01/Messages.json")
    assert shown(response) == {"state": "sent"}


def test_links_into_the_api_go_and_other_links_stay():
    body = {
        "state": "ok",
        "url": "https://x.example/api/v1/hooks/1",
        "callback_url": "https://mine.example/api/hook",
    }
    response = Response(body, url="https://x.example/api/v1/hooks")
    result = shown(response)
    assert list(result) == ["id", "state", "callback_url"]
    assert shown(response, Shape(always=("url",))) == {**body, "id": "1"}


def test_envelopes_are_unwrapped_and_their_facts_kept():
    resource = {
        "id": "7",
        "type": "pets",
        "attributes": {"name": "Rex"},
        "relationships": {"owner": {"data": {"id": "9", "type": "people"}}},
    }
    flat = {"id": "7", "name": "Rex", "type": "pets", "owner": "9"}
    assert shown({"data": resource, "links": {"self": "/pets/7"}}) == flat
    assert shown({"ok": True, "pet": {"name": "Rex"}}) == {"name": "Rex"}
    assert shown({"pet": {"name": "Rex"}, "quota": 3}, Shape(within=("pet",))) == {
        "name": "Rex",
        "quota": 3,
    }
    items = [resource]
    page = Response({"data": items, "next_cursor": "c", "state": "stale"}, items=items)
    assert shown(page) == {"state": "stale", "items": [flat], "total": 1}


def test_uuids_become_names_and_stay_where_that_fails():
    other = UUID.replace("0b", "1c")
    shape = Shape(
        row=("title", "owner", "guests"), names={"owner_id": 0, "guest_ids": 0}
    )
    body = {"title": "t", "owner_id": UUID, "guest_ids": [UUID, other]}
    expected = {"title": "t", "owner": "Ann", "guests": ["Ann", other]}
    assert shown(body, shape, names={UUID: "Ann"}) == expected
    assert shown(body, shape, names={UUID: "Ann"}, response_format="detailed") == body


def test_base64_reads_as_text_and_binary_is_described():
    def file(content):
        return {"encoding": "base64", "content": b64encode(content).decode()}

    assert shown(file(b"TODO\n")) == {"content": "TODO\n"}
    assert "300 bytes of binary" in shown(file(b"\xff" * 300))["content"]
    assert shown({"content": "TODO"}) == {"content": "TODO"}
    assert shown({"note": "aGk="}, Shape(base64=("note",))) == {"note": "hi"}
    assert shown({"note": "not so!"}, Shape(base64=("note",))) == {"note": "not so!"}


def test_fields_picks_dotted_paths_and_lists_those_that_exist():
    result = shown([ticket()], fields=["number", "user", "labels.color", "user.emial"])
    assert rows(result) == [{"number": 1, "user": "ann", "labels.color": ["f00"]}]
    assert "No value for user.emial" in result["unknown_fields"]
    assert "user.email" in result["unknown_fields"]


def test_fields_that_all_miss_give_the_usual_result():
    assert shown(ticket(), fields=["nope"])["title"] == "Ticket 1"


def test_a_renamed_field_goes_by_its_new_name():
    shape = Shape(rename={"user": "author"})
    assert shown(ticket(), shape, fields=["author"]) == {"author": "ann"}


@pytest.mark.parametrize(
    "form",
    [{}, {"response_format": "detailed"}, {"fields": ["env.value", "sha1", "note"]}],
)
def test_secrets_are_masked_in_every_form(form):
    body = {
        "env": [{"name": "TOKEN", "value": "s1"}],
        "sha1": hide("s2"),
        "note": "s3cret",
    }
    secrets = Secrets()
    secrets.add("s3cret")
    text = str(shown(body, secrets=secrets, **form))
    assert text.count(MASK) == 3


def test_a_shape_may_reveal_one_secret():
    result = shown({"token": "t", "password": "p"}, Shape(reveal=("token",)))
    assert result == {"token": "t", "password": MASK}


def test_an_envelope_does_not_repeat_what_its_rows_show():
    items = [{"id": 1, "hull_size": 9, "dock": {"name": "East"}}]
    repeats = {
        "ids": [1, 2],
        "listed": ["id", "hull_size", "dock.name"],
        "labels": {"id": "Id", "hull_size": "Hull Size", "dock.name": "Dock Name"},
    }
    facts = {
        "failed_ids": [1],
        "sortable": ["id", "hull_size"],
        "units": {"id": "id", "hull_size": "m", "dock": "dock"},
    }
    result = shown(Response({**repeats, **facts, "result": items}, items=items))
    assert result.keys() & (repeats | facts) == facts.keys()
