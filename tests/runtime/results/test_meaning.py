"""A concise result says nothing false, and names what it leaves out."""

import random

import pytest

from tests.support.reading import rows
from tests.support.showing import rendered, shown
from toolc.runtime.response import Response
from toolc.runtime.results.shapes import ANY, Reply, Shape
from toolc.runtime.words import words

NAMES_ONLY = Shape(row=("title", "drug.name"))


@pytest.mark.parametrize("shape", [NAMES_ONLY, Shape(row=("title",))])
@pytest.mark.parametrize(
    "standing",
    [
        {"active": False},
        {"isDeleted": True},
        {"archived_at": "2026-01-01"},
        {"status": "recalled"},
        {"deleted": {}},
    ],
)
def test_an_entity_that_is_not_in_force_is_more_than_its_name(shape, standing):
    body = [{"title": "t", "drug": {"id": 1, "name": "Warfarin", **standing}}]
    assert rows(shown(body, shape))[0]["drug"] == {"name": "Warfarin", **standing}


def test_an_entity_in_force_is_its_name_and_the_rest_is_named():
    drug = {"name": "Warfarin", "dose_mg": 5, "active": True}
    result = shown([{"title": "t", "drug": drug}], NAMES_ONLY)
    assert rows(result)[0]["drug"] == "Warfarin"
    assert result["left_out"] == ["drug.dose_mg", "drug.active"]


@pytest.mark.parametrize("never", [False, 0, "1970-01-01T00:00:00Z"])
def test_a_zero_does_not_make_an_entity_archived(never):
    body = [{"title": "t", "drug": {"name": "Warfarin", "archived_at": never}}]
    assert rows(shown(body, NAMES_ONLY))[0]["drug"] == "Warfarin"


def test_an_account_whose_flags_are_all_false_may_only_withhold_them():
    ann = {"id": 1, "login": "ann", "active": False}
    withheld = ann | {"is_admin": False, "restricted": False}
    assert shown({"title": "t", "user": ann})["user"]["active"] is False
    assert shown({"title": "t", "user": withheld})["user"] == "ann"


def test_a_quantity_keeps_its_unit():
    line = {"name": "Clay", "quantity": 5, "unit": "kg", "currencyCode": "NOK"}
    shape = Shape(row=("title", "lines.name", "lines.quantity"))
    assert rows(shown([{"title": "t", "lines": [line]}], shape))[0]["lines"] == [line]


def test_a_wide_row_keeps_what_gives_it_meaning():
    meaning = {"weight_unit_of_measure": "lb", "is_voided": True, "has_expired": True}
    wide = {"name": "a"} | {f"a{chr(97 + n // 9)}{n % 9}": n for n in range(60)}
    result = shown([wide | meaning])
    assert meaning.items() <= rows(result)[0].items()
    assert {*rows(result)[0], *result["left_out"]} == {*wide, *meaning}


@pytest.mark.parametrize(
    "row",
    [
        {"name": "db", "ok": False},
        {"name": "import", "created": 3, "updated": 3},
        {"name": "a", "status": 4, "status_text": "On hold"},
        {"name": "a", "born_at": "1970-01-01T00:00:00Z"},
        {"name": "a", "env": {"NO_PROXY": "", "example.com/pinned": ""}},
    ],
)
def test_what_only_looks_like_packaging_stays(row):
    assert rows(shown([row])) == [row]


def test_what_a_name_alone_would_drop_is_named():
    row = {"name": "a", "node_id": 7, "thumbs_up": 3, "mimeType": "image/png"}
    other = {"name": "b", "mimeType": "text/csv"}
    silent = {"avatar_url": "https://x/a", "_links": {"self": {"href": "/a"}}}
    assert shown([row | silent, other])["left_out"] == [
        "node_id",
        "thumbs_up",
        "mimeType",
    ]


def test_a_stored_picture_gives_way_only_to_a_title():
    picture = {"cover": "/kqjL17yufvn9OVLyXYpvtyrFfak.jpg", "width": 9}
    assert shown(picture) == picture
    assert shown({"title": "t", **picture})["left_out"] == ["cover"]


def test_an_item_keeps_its_version():
    item = {"name": "a", "@odata.etag": 'W/"1"'}
    assert shown(item) == item


def test_each_path_in_left_out_can_be_asked_for():
    user = {"id": 1, "login": "ann", "email": "a@x.example", "team": "ops"}
    ticket = {"title": "t", "user": user, "icon": "star"}
    reply = Reply(None, {"tickets": ANY.many(Response([ticket]))})
    left_out = rendered(reply)["left_out"]
    assert left_out == ["tickets.user.*", "tickets.icon"]
    picked = rendered(reply, fields=left_out)
    assert picked == {"tickets": [{"user": user, "icon": "star"}]}


def test_flattened_rich_text_says_that_there_is_more():
    link = {"text": "here", "marks": [{"type": "link", "attrs": {"href": "/a"}}]}
    result = shown({"body": {"type": "doc", "content": [link]}})
    assert (result["body"], result["left_out"]) == (
        "here",
        ["body.type", "body.content"],
    )


def test_an_envelopes_verdict_is_not_the_items():
    body = {"status": "success", "errors": ["Late"], "data": {"errors": 0, "n": 1}}
    envelope = {"status": "success", "errors": ["Late"]}
    assert shown(body) == {"errors": 0, "n": 1, "envelope": envelope}


def test_a_warning_survives_its_envelope():
    items, warnings = [{"n": 1}], [{"id": 4, "title": "Partial", "region": "eu"}]
    body = {"items": items, "warnings": warnings, "paging": {"size": 9, "failed": 2}}
    result = shown(Response(body, items=items))
    assert (result["warnings"], result["paging"]) == (warnings, {"failed": 2})


def test_no_key_takes_the_place_of_another():
    both = {"user": "ann", "author": "bob"}
    assert shown(both, Shape(rename={"user": "author"})) == both
    resource = {"id": "7", "type": "pets", "attributes": {"id": "A-1"}}
    assert {"7", "A-1"} <= set(shown({"data": resource}).values())
    dotted = [{"a.b": n, "a": {"b": -n}} for n in range(1, 5)]
    assert shown(dotted)["rows"][0] in ([1, {"b": -1}], [{"b": -1}, 1])


def test_a_fan_out_that_found_nothing_differs_from_one_that_did_not_run():
    each = Response(parts=(Response([]), None))
    reply = Reply(ANY.many(Response([{"n": 1}, {"n": 2}]), notes=ANY.many(each)))
    assert rows(rendered(reply)) == [{"n": 1, "notes": []}, {"n": 2}]


def test_every_field_is_shown_as_it_came_or_named():
    rng = random.Random(7)
    keys = words("""id name title state sha hash object icon created updated has_wiki color
    owner_id body body_text description count node_id mime_type self unit""")
    for _ in range(200):
        chosen = rng.sample(keys, rng.randrange(1, len(keys)))
        body = [
            {key: rng.choice([0, False, True, 7, "x", "2026-01-01"]) for key in chosen}
            for _ in range(rng.choice([1, 5, 45]))
        ]
        result = shown(body)
        left_out = result.get("left_out", [])
        for raw, row in zip(body, rows(result), strict=True):
            assert all(it in left_out or repr(row[it]) == repr(raw[it]) for it in raw)
