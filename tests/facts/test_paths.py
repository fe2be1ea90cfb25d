"""How paths, summaries and operation ids are read."""

import pytest

from tests.support.sketch import (
    NAMED,
    NUMBER,
    TEXT,
    call,
    described,
    document,
    many,
    sketch,
)
from tests.support.spec_files import read, ref
from toolc.facts.decide import decide
from toolc.facts.logs import lists_lines
from toolc.facts.paths import address, collection, route, route_of
from toolc.facts.slashes import spans_segments, uses_resource_names
from toolc.facts.tree import (
    Outline,
    is_machinery,
    is_personal,
    is_search,
    item_read,
    lists,
)
from toolc.facts.verbs import identifier_verb, identifier_words, sentence


def table(text):
    return [[it.strip() for it in row.split("|")] for row in text.strip().splitlines()]


def spelled(at):
    return "/".join(level.noun + "{}" * level.keys for level in at)


# The operation | its things and their keys | its deed
ROUTES = """
GET /api/v2/boats/{id}.json         | boats:id |
GET /{tenant}/repos/{owner}/{repo}  | repos:owner:repo |
GET /boats(name={name})/sails       | boats:name sails |
GET /reports#endTime&startTime      | reports |
POST /boats/{id}/approve            | boats:id | approve
POST /fleets/{f}/boats/{a}/approve/{b} | fleets:f boats:a:b | approve
GET /delete/{id}                    | | delete
GET /approve_rules/{id}             | approve_rules:id |
GET /boats/{id}/lock                | boats:id lock |
PUT /boats/{id}/lock                | boats:id | lock
PUT /boats/lock/{id}                | boats lock:id |
GET /boats/{id}:lock                | boats:id | lock
GET /v1.2/boats/lock.json           | boats lock |
GET /mails/markAsRead               | mails | mark as read
POST /check-runs                    | check_runs |
POST /boats/approve_request         | boats | approve request
POST /boats/transfer_request        | boats transfer_request |
GET /boats/list                     | boats | list
GET /boats/listSails                | boats | list sails
GET /boats/list_price               | boats list_price |
POST /phones/add-ons                | phones add_ons |
"""


@pytest.mark.parametrize(("key", "things", "deed"), table(ROUTES))
def test_a_path_is_things_and_perhaps_a_deed(key, things, deed):
    way = route_of(*key.split())
    found = [":".join(["_".join(it.words), *it.keys]) for it in way.things]
    assert (found, way.deed) == (things.split(), tuple(deed.split()))


# The operation | its address | its collection | what else it is
ADDRESSES = """
GET /orgs/{org}/repos/{id}   | organization{}/repository{} | organization{}/repository |
GET /fleet/boats.info        | fleet/boat{} | fleet/boat |
GET /boats.info              | boat{} | boat |
GET /boats/{id}/info         | boat{}/info | boat{}/info |
GET /info                    | info | info |
GET /search/boats            | boat | boat | search
GET /boats/search            | boat | boat | search
DELETE /search/boats         | boat | boat |
GET /me/boats                | me/boat | me/boat | personal
GET /boats/me                | boat/me | boat/me |
GET /users/{id}/boats        | user{}/boat | user{}/boat |
GET /boats/audit_notes       | boat/audit_note | boat/audit_note | machinery
GET /boats/{id}/logs         | boat{}/log | boat{}/log | log
GET /logs/{id}/readers       | log{}/reader | log{}/reader |
DELETE /logs                 | log | log |
"""


@pytest.mark.parametrize(("key", "own", "held_in", "kind"), table(ADDRESSES))
def test_an_operations_address(operation, key, own, held_in, kind):
    at = address(op := operation(key, many(NAMED)))
    assert (spelled(at), spelled(collection(at))) == (own, held_in)
    kinds = {
        "search": is_search(op),
        "personal": is_personal(at),
        "machinery": is_machinery(at),
        "log": lists_lines(op),
    }
    assert [name for name, is_so in kinds.items() if is_so] == kind.split()


SUMMARIES = """
Deletes a boat. It sinks.            | delete a boat
[Beta] List boats                    | list boats
[Beta] This endpoint will list boats | list boats
This endpoint will list boats        | list boats
Logs out the user                    | logout the user
Re-run a job - for admins            | rerun a job
getBoat                              | get boat
Get boat(s)                          | get boats
Updates                              | updates
Updates get                          | updates get
Updates list entries                 | update list entries
Boats and sails                      | boats and sails
"""


@pytest.mark.parametrize(("summary", "words"), table(SUMMARIES))
def test_the_words_of_a_summary(summary, words):
    assert " ".join(sentence(summary)) == words


# The method of /boats | its id | the words that count | its verb
IDS = """
POST | postBoats               | |
POST | addBoatUsingPOST        | add boat | add
POST | addBoatUsingPOST_1      | add boat | add
GET  | findUsingName           | find using name | find
POST | POST_DescribeBoat       | describe boat | describe
POST | postFindBoat            | find boat | find
POST | find_boats_post         | find boats | find
PUT  | edit_blog_post          | edit blog post | edit
POST | check_run_create        | check run create | create
POST | updateBlockedBoatDelete | update blocked boat delete | delete
POST | listDeleteMarkers       | list delete markers | list
POST | check_run_update        | check run update | update
POST | lockBoatForDelete       | lock boat for delete | lock
POST | boat_for_delete         | boat for delete | delete
POST | boatAddOns              | boat add ons |
"""


@pytest.mark.parametrize(("method", "id", "words", "verb"), table(IDS))
def test_the_verb_of_an_operation_id(operation, method, id, words, verb):
    found = identifier_words(operation(f"{method} /boats", operationId=id))
    assert (" ".join(found), identifier_verb(found) or "") == (words, verb)


# fmt: off
@pytest.mark.parametrize(("path", "schema", "spans"), [
    ("/files/{name}", TEXT, False),
    ("/files/{name}", TEXT | {"format": "path"}, True),
    ("/files/{name}", TEXT | {"pattern": "^a/[^/]+$"}, True),
    ("/files/{name}", TEXT | {"pattern": "^(?:a/(b|c)|d/e)$"}, True),
    ("/files/{name}", TEXT | {"pattern": "^a/b|c$"}, False),
    ("/files/{name}", TEXT | {"pattern": "^[a-z/]+$"}, False),
    ("/files/{name}", TEXT | {"pattern": "^arn:a/b$"}, False),
    ("/files/{name}", TEXT | {"pattern": "a/" + "b" * 2000}, False),
    ("/files/{name}", described(TEXT, "URL-encoded.") | {"pattern": "a/b"}, False),
    ("/v1/{name}", TEXT, False),
    ("/v1/{name}:cancel", TEXT, True),
    ("/v1/{name}:cancel", NUMBER, False),
    ("/v1/{name}", described(TEXT, "As in shelves/{shelf}."), True),
    ("/v1/{parent}:cancel/{name}", TEXT, False),
    ("/v1/{parent}/files/{name}", described(TEXT, "As in shelves/*."), False),
])
def test_whether_a_value_in_a_path_keeps_its_slashes(tmp_path, path, schema, spans):
    api = sketch(tmp_path, {f"GET {path}": call()}, name=schema)
    (op,) = api.operations.values()
    assert spans_segments(op, op.parameters[-1], uses_resource_names(api)) == spans
    assert uses_resource_names(api) == (":" in path or (spans and "v1" in path))
# fmt: on


def test_the_reads_of_a_collection_and_of_its_item(tmp_path):
    def paged(kind):
        return call(many(ref(kind)), body={"offset": NUMBER}, summary="List them")

    own = {
        "GET /boats": call(),
        "GET /boats/search": call(),
        "GET /boats/json": call(),
        "POST /boats/filter": paged("Boat"),
        "POST /boats/page": paged("Boat"),
    }
    others = {
        "GET /v1/boats/{id}": call(deprecated=True),
        "GET /api/v22/boats/{id}": call(),
        "GET /api/v2/boats/{id}": call(ref("Boat")),
        "GET /boats/{id}/view": call(),
        "GET /boats/{id}/delete": call(),
        "HEAD /boats/{id}": call(),
        "GET /boats/validate": call(),
        "POST /boats": call(many(ref("Boat"))),
        "POST /boats/fetch": call(many(ref("Boat"))),
        "POST /boats/count": call(NUMBER, summary="Count them"),
        "POST /boats/findSails": paged("Sail"),
        "POST /boats/rigging": paged("Sail"),
        "POST /boats/{id}/twin": paged("Boat"),
    }
    spec = document(own | others)
    spec["components"] = {"schemas": {"Boat": NAMED, "Sail": NAMED}}
    api = decide(read(tmp_path, spec))
    item = address(api.operations["HEAD /boats/{id}"])
    assert {op.key for op in lists(api)[collection(item)]} == set(own)
    assert item_read(api, item).path == "/api/v2/boats/{id}"


def outline(folder, paths):
    api = sketch(folder, {f"GET {path}": call() for path in paths.split()})
    return Outline(api), [api.operations[f"GET {it}"] for it in paths.split()]


def under(parent, count):
    return " ".join(f"{parent}/{name}s" for name in "abcdefghij"[:count]) + " "


# fmt: off
@pytest.mark.parametrize(("paths", "question", "is_so"), [
    (under("/orgs/{id}", 5) + under("", 7), "is_scope", True),
    (under("/orgs/{id}", 5) + under("", 8), "is_scope", False),
    (under("/orgs/{id}", 4), "is_scope", False),
    (under("/shop", 2), "is_scope", True),
    (under("/shop", 2) + "/boats", "is_scope", False),
    ("/boat /boat/{id}", "is_entity", True),
    ("/actions/runs/{id}", "is_entity", False),
    ("/boats", "is_entity", True),
    ("/boat", "is_entity", False),
    ("/me", "is_caller", True),
    ("/current", "is_caller", False),
    ("/user /users/{id}", "is_caller", True),
    ("/user /user/{id}", "is_caller", False),
    ("/user/{id} /users/{id}", "is_caller", False),
])
def test_what_the_first_segment_is_in_its_api(tmp_path, paths, question, is_so):
    found, (op, *_) = outline(tmp_path, paths)
    assert getattr(found, question)(route(op).things[0]) == is_so


@pytest.mark.parametrize(("path", "is_so"), [
    ("/bank_account", True), ("/bank_accounts", False), ("/bank_account/{id}", False),
    ("/bank_account/logo", False), ("/account", False), ("/", False),
])
def test_the_callers_own_of_many(tmp_path, path, is_so):
    found, (op, _) = outline(tmp_path, f"{path} /bank_accounts/{{id}}")
    assert found.is_ones_own(route(op)) == is_so


@pytest.mark.parametrize(("path", "kept"), [
    ("/sketch/boats", "boats"), ("/sketch/{id}/boats", "sketch boats"),
    ("/sketch/boats/sketch/approve", "boats"), ("/sketch/approve", "sketch"), ("/approve", ""),
])
def test_a_segment_that_repeats_the_apis_title_tells_nothing(tmp_path, path, kept):
    found, (op,) = outline(tmp_path, path)
    assert [it.words[0] for it in found.telling(route(op))] == kept.split()


@pytest.mark.parametrize("paths", [
    "/zoos/{id}/boats /admin/boats",
    "/zoos/{id}/boats /boats /zoos/{id}/boats/{b}",
    "/v2/boats /apes/{id}/boats",
    "/users/{id} /user/{id} /user/{id}/boats /user/{id}/sails",
    "/v2/boats/{a} /boats/{a}/{b}",
])
def test_the_first_has_the_better_claim_to_a_short_name(tmp_path, paths):
    found, (first, second, *_) = outline(tmp_path, paths)
    assert found.rank(first) < found.rank(second)
# fmt: on
