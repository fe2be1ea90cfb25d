import pytest

from tests.support.data import shared
from tests.support.sketch import (
    NAMED,
    NUMBER,
    TEXT,
    call,
    crud,
    decided,
    described,
    many,
    record,
    sketch,
)
from toolc.openapi.model import Slot
from toolc.workflows.inferred.lookups import infer_lookups, listing_for, listing_of


def lookups_of(api, key):
    return {str(it.slot): it for it in infer_lookups(api) if it.operation == key}


def sources(api, key):
    return {slot: it.listing.operation for slot, it in lookups_of(api, key).items()}


def test_ids_in_path_query_and_body_take_names(tmp_path):
    order = call(
        query={"shopId": NUMBER}, body={"tag_ids": many(NUMBER), "size": NUMBER}
    )
    api = sketch(tmp_path, {**crud("/shops"), **crud("/tags"), "POST /orders": order})
    assert sources(api, "POST /orders") == {
        "query.shopId": "GET /shops",
        "body.tag_ids": "GET /tags",
    }
    (lookup,) = lookups_of(api, "DELETE /shops/{id}").values()
    assert (lookup.listing.id_field, lookup.listing.name_fields) == ("id", ("name",))
    assert lookup.listing.by_id == "GET /shops/{id}"


@pytest.mark.parametrize(
    ("key", "schema"),
    [
        ("shop_number", NUMBER),
        ("index", NUMBER),
        ("slug", TEXT),
        ("shop", TEXT),
        ("shopIdOrKey", TEXT),
        ("id", described(TEXT, "The shop's ID or name")),
        ("id", described(TEXT, "The shop's ID. Pass `default` for the usual one.")),
        ("shop", described(TEXT, "The key of the shop.")),
        ("ids", described(TEXT, "Shop IDs, separated by spaces.")),
        ("id", {"type": "string", "enum": ["north", "south"]}),
    ],
)
def test_what_a_person_can_already_write_gets_no_lookup(tmp_path, key, schema):
    assert not infer_lookups(sketch(tmp_path, crud("/shops", key=key), **{key: schema}))


@pytest.mark.parametrize(
    ("path", "row"),
    [
        ("/notes", record(id=NUMBER, body=TEXT)),
        ("/notes", record(id=NUMBER, title=TEXT, body=TEXT)),
        ("/hours", record(id=NUMBER, user_name=TEXT)),
        ("/versions", NAMED),
        ("/runs", NAMED),
    ],
)
def test_a_name_must_identify_its_row(tmp_path, path, row):
    assert not infer_lookups(sketch(tmp_path, crud(path, row)))


def test_a_bare_noun_is_an_id_if_the_spec_says_so_elsewhere(tmp_path):
    order = call(body={"shop": described(TEXT, "The ID of the shop.")})
    api = sketch(tmp_path, {**crud("/shops", key="shop"), "POST /orders": order})
    assert sources(api, "GET /shops/{shop}") == {"path.shop": "GET /shops"}


def test_an_id_chosen_for_something_new_is_not_looked_up(tmp_path):
    creates = {
        "POST /shops": call(
            body={"id": NUMBER, "shop_id": NUMBER, "parent_shop_id": NUMBER}
        ),
        "PUT /shops/{id}": call(body={"name": TEXT}, summary="Create or update a shop"),
    }
    api = sketch(tmp_path, crud("/shops") | creates)
    assert sources(api, "POST /shops") == {"body.parent_shop_id": "GET /shops"}
    assert not sources(api, "PUT /shops/{id}")


def test_the_nearest_collection_serves_and_takes_its_scope_by_position(tmp_path):
    card = {"POST /boards/{id}/cards": call(body={"label_id": NUMBER})}
    api = sketch(tmp_path, crud("/labels") | crud("/boards/{board}/labels") | card)
    lookup = lookups_of(api, "POST /boards/{id}/cards")["body.label_id"]
    assert lookup.listing.operation == "GET /boards/{board}/labels"
    assert lookup.scope == {Slot("path", "board"): Slot("path", "id")}


def test_a_nearer_collection_without_names_is_not_passed_over(tmp_path):
    nameless = crud("/boards/{board}/labels", record(id=NUMBER))
    card = {"POST /boards/{board}/cards": call(body={"label_id": NUMBER})}
    api = sketch(tmp_path, crud("/labels") | nameless | card)
    assert not sources(api, "POST /boards/{board}/cards")


def test_adding_to_a_list_looks_among_all_and_removing_among_its_rows(tmp_path):
    members = {
        "GET /clubs/{club}/users": call(many(NAMED)),
        "PUT /clubs/{club}/users/{user_id}": call(),
        "DELETE /clubs/{club}/users/{user_id}": call(),
    }
    api = sketch(tmp_path, crud("/users") | members)
    assert sources(api, "PUT /clubs/{club}/users/{user_id}") == {
        "path.user_id": "GET /users"
    }
    assert sources(api, "DELETE /clubs/{club}/users/{user_id}") == {
        "path.user_id": "GET /clubs/{club}/users"
    }


def test_the_callers_own_items_do_not_stand_for_all(tmp_path):
    api = sketch(
        tmp_path, {"GET /me/clubs": call(many(NAMED)), "GET /clubs/{id}": call(NAMED)}
    )
    assert not infer_lookups(api)
    assert listing_for(api, "club") is None


def test_a_role_resolves_through_users_only_if_it_is_said_to_hold_them(tmp_path):
    body = {
        "attendee_ids": described(many(TEXT), "User IDs of those invited"),
        "assignee_id": described(TEXT, "The id of the user who does it"),
        "owner_id": described(TEXT, "The id of the user or team"),
        "author_id": TEXT,
        "reviewer_user_ids": many(TEXT),
        "chat_user_id": TEXT,
    }
    api = sketch(tmp_path, {**crud("/users"), "POST /meetings": call(body=body)})
    assert set(sources(api, "POST /meetings")) == {
        "body.attendee_ids",
        "body.assignee_id",
        "body.reviewer_user_ids",
    }


def test_a_person_goes_by_name_before_email(tmp_path):
    api = sketch(tmp_path, crud("/users", record(id=TEXT, email=TEXT, name=TEXT)))
    assert listing_for(api, "user").name_fields == ("name", "email")


def test_a_search_is_preferred_to_reading_everything(tmp_path):
    search = call(many(NAMED), query={"query": TEXT}, required=["query"])
    api = sketch(tmp_path, {**crud("/films"), "GET /search/films": search})
    lookup = lookups_of(api, "GET /films/{id}")["path.id"]
    assert (lookup.listing.operation, lookup.listing.search) == (
        "GET /search/films",
        "query",
    )
    assert lookup.scope == {}
    assert listing_for(api, "film").operation == "GET /films"


def test_a_public_register_with_only_a_query_language_is_not_read(tmp_path):
    query = {"q": described(TEXT, "Keywords and qualifiers")}
    operations = {
        "GET /films": call(many(NAMED)),
        "GET /films/{id}": call(NAMED),
        "GET /search/films": call(many(NAMED), query=query, required=["q"]),
    }
    assert not infer_lookups(sketch(tmp_path, operations))


def test_a_filter_on_one_field_finds_only_that_name(tmp_path):
    rows = many(record(id=TEXT, name=TEXT, email=TEXT))
    api = sketch(tmp_path, {"GET /customers": call(rows, query={"email": TEXT})})
    listing = listing_of(api, api.operations["GET /customers"])
    assert (listing.search, listing.name_fields) == ("email", ("email",))


def test_the_slot_must_take_the_kind_of_id_that_rows_have(tmp_path):
    shops = crud("/shops", record(id=TEXT, uuid=TEXT, name=TEXT))
    order = call(body={"shop_id": NUMBER, "shop_uuid": TEXT})
    assert not sources(
        sketch(tmp_path, {**shops, "POST /orders": order}), "POST /orders"
    )


def test_a_key_may_abbreviate_its_collection_but_not_name_another_field(tmp_path):
    seats = crud("/seats", record(id=NUMBER, guest_id=NUMBER, name=TEXT), "guest_id")
    api = sketch(tmp_path, crud("/load_balancers", key="lb_id") | seats)
    assert {it.listing.operation for it in infer_lookups(api)} == {
        "GET /load_balancers"
    }


def test_a_list_that_needs_ids_cannot_give_them(tmp_path):
    operations = {
        "GET /albums": call(many(NAMED), query={"ids": TEXT}, required=["ids"]),
        "PUT /me/albums": call(query={"ids": TEXT}),
    }
    assert not infer_lookups(sketch(tmp_path, operations))


def test_methods_named_with_dots_and_items_called_otherwise(tmp_path):
    ok, row = {"type": "boolean"}, record(id=TEXT, name=TEXT)
    room = {"room": described(TEXT, "Room ID")}
    operations = {
        "GET /talks.list": call(record(ok=ok, rooms=many(row), cached=NUMBER)),
        "GET /talks.info": call(record(ok=ok, room=row), query=room),
        "POST /pins.add": call(body=room),
    }
    api = sketch(tmp_path, operations)
    assert sources(api, "POST /pins.add") == {"body.room": "GET /talks.list"}


def test_a_list_whose_later_pages_are_out_of_reach_proves_no_name(tmp_path):
    first_page = {"GET /shops": call(record(data=many(NAMED)), query={"cursor": TEXT})}
    assert not infer_lookups(sketch(tmp_path, crud("/shops") | first_page))


def test_a_field_that_sets_an_items_own_id_is_not_looked_up(tmp_path):
    update = {"PATCH /shops/{id}": call(body={"shopId": TEXT})}
    api = sketch(tmp_path, crud("/shops") | update)
    assert set(sources(api, "PATCH /shops/{id}")) == {"path.id"}


def test_gitea():
    api = decided(str(shared("gitea/swagger.json")))
    repo = "/repos/{owner}/{repo}"
    assert sources(api, f"POST {repo}/issues") == {
        "body.labels": f"GET {repo}/labels",
        "body.milestone": f"GET {repo}/milestones",
    }
    assert sources(api, f"DELETE {repo}/issues/{{index}}/labels/{{id}}") == {
        "path.id": f"GET {repo}/issues/{{index}}/labels"
    }
    filters = lookups_of(api, f"GET {repo}/issues")
    assert {slot: it.sends for slot, it in filters.items()} == {
        "query.labels": "name",
        "query.milestones": "name",
    }
    assert filters["query.milestones"].listing.query == (("state", "all"),)
    team = lookups_of(api, "PUT /teams/{id}/members/{username}")["path.id"]
    assert team.listing.operation == "GET /orgs/{org}/teams"
    assert team.scope == {Slot("path", "org"): None}


def test_a_list_that_is_deprecated_still_turns_names_into_ids(tmp_path):
    shops = crud("/shops") | {"GET /shops": call(many(NAMED), deprecated=True)}
    api = sketch(tmp_path, shops)
    assert sources(api, "GET /shops/{id}") == {"path.id": "GET /shops"}


def test_a_row_is_not_known_by_the_id_of_its_parent(tmp_path):
    row = record(team_member_id=NUMBER, team_id=NUMBER, team_name=TEXT, name=TEXT)
    api = sketch(tmp_path, crud("/team_members", row))
    (lookup,) = lookups_of(api, "DELETE /team_members/{id}").values()
    assert (lookup.listing.id_field, lookup.listing.name_fields) == (
        "team_member_id",
        ("name",),
    )


def test_another_host_shares_ids_only_under_the_collections_own_path(tmp_path):
    uploads = call(body={"shop_id": NUMBER}, servers=[{"url": "https://up.example"}])
    api = sketch(
        tmp_path, {**crud("/shops"), **crud("/vans"), "POST /vans/{id}/photos": uploads}
    )
    assert sources(api, "POST /vans/{id}/photos") == {"path.id": "GET /vans"}


def test_an_id_is_looked_up_in_its_own_version_of_a_collection(tmp_path):
    api = sketch(
        tmp_path,
        {
            **crud("/v1/shops"),
            **crud("/v2/shops"),
            **crud("/v1/tags"),
            "DELETE /v3/shops/{id}": call(),
            "POST /v2/orders": call(body={"shop_id": NUMBER, "tag_id": NUMBER}),
        },
    )
    assert sources(api, "DELETE /v2/shops/{id}") == {"path.id": "GET /v2/shops"}
    assert sources(api, "DELETE /v3/shops/{id}") == {}
    assert sources(api, "POST /v2/orders") == {
        "body.shop_id": "GET /v2/shops",
        "body.tag_id": "GET /v1/tags",
    }


def test_a_name_is_not_looked_up_beside_the_owner_that_an_argument_gives(tmp_path):
    move = call(body={"target_board_id": NUMBER, "lane_id": NUMBER, "tag_id": NUMBER})
    api = sketch(
        tmp_path,
        {
            **crud("/boards"),
            **crud("/boards/{board}/lanes"),
            **crud("/lanes"),
            **crud("/tags"),
            "GET /boards/{board}/tags": call(many(NAMED)),
            "POST /boards/{board}/cards/{card}/move": move,
            "POST /cards": call(body={"board_id": NUMBER, "lane_id": NUMBER}),
        },
    )
    moved = sources(api, "POST /boards/{board}/cards/{card}/move")
    assert ("body.lane_id" in moved, moved["body.tag_id"]) == (False, "GET /tags")
    assert sources(api, "POST /cards") == {"body.board_id": "GET /boards"}


@pytest.mark.parametrize(
    ("part", "body"), [("/billing", {"iban": TEXT}), ("/firms/{firm}", {"name": TEXT})]
)
def test_things_that_are_made_in_a_part_of_the_api_are_its_own(tmp_path, part, body):
    operations = {
        f"GET {part}/accounts": call(many(NAMED)),
        f"POST {part}/accounts": call(NAMED, body=body),
        f"POST {part}/invoices": call(body={"account_id": NUMBER}),
    }
    api = sketch(tmp_path, crud("/accounts") | operations)
    assert sources(api, f"POST {part}/invoices") == {
        "body.account_id": f"GET {part}/accounts"
    }


@pytest.mark.parametrize(
    ("own", "operations", "expected"),
    [
        ("", "Lists orders. Give `~` as the shop_id, or tag_id, for all.", ("~",)),
        ("", "Give `~` as the tag_id. The shop_id is exact.", ()),
        ("", "Give `~` as the shop_id_pattern.", ()),
        ('The id of a shop, or "-" for every shop.', "", ("-",)),
        ("The id of a shop. Use ~ to mean each of them.", "", ("~",)),
        ("The id of a shop, or _all for every shop.", "", ("_all",)),
        ("The id of a shop, such as `corner`:\n* an id\n - an id", "", ()),
    ],
)
def test_a_wildcard_is_what_the_spec_describes_for_that_id(
    tmp_path, own, operations, expected
):
    query = {"shop_id": described(TEXT, own)}
    orders = call(many(NAMED), query=query, description=operations)
    api = sketch(tmp_path, {**crud("/shops"), "GET /orders": orders})
    assert lookups_of(api, "GET /orders")["query.shop_id"].wildcards == expected


def test_a_pk_is_an_id_unless_it_is_text(tmp_path):
    shops, key = crud("/shops", key="pk"), "GET /shops/{pk}"
    assert sources(sketch(tmp_path, shops, pk=NUMBER), key) == {"path.pk": "GET /shops"}
    assert not infer_lookups(sketch(tmp_path, shops, pk=TEXT))


@pytest.mark.parametrize(
    ("field", "is_its_own"),
    [("vessel_name", True), ("dock_name", False), ("user_name", False)],
)
def test_the_name_that_a_new_row_needs_names_it(tmp_path, field, is_its_own):
    create = call(body={field: TEXT})
    create["requestBody"]["content"]["application/json"]["schema"]["required"] = [field]
    boats = crud("/boats", record(id=NUMBER, **{field: TEXT})) | {"POST /boats": create}
    api = sketch(tmp_path, boats | crud("/docks"))
    listing = listing_of(api, api.operations["GET /boats"])
    assert (listing and listing.name_fields) == ((field,) if is_its_own else None)
