"""Each finding changes the package, and a file of them stands in for the server."""

import json

import pytest

from tests.support.packages import build_package
from tests.support.probing import Bench, boats, by, pages
from tests.support.server import Answer, Server
from tests.support.sketch import (
    NAMED,
    NUMBER,
    TEXT,
    call,
    described,
    document,
    many,
    record,
)
from toolc.diagnostics import InputError

BOAT = record(id=NUMBER, number=NUMBER, name=TEXT, color=TEXT, kind=TEXT, label=TEXT)
FILTERS = dict.fromkeys(("color", "kind", "label", "q", "sort"), TEXT)
OPERATIONS = {
    "GET /boats": call(many(BOAT), query={"page": NUMBER, "limit": NUMBER, **FILTERS}),
    "GET /boats/{id}": call(BOAT),
    "DELETE /boats/{id}": call(),
    "GET /boats/{id}/trips": call(many(NAMED)),
    "GET /docks": call(),
    "GET /docks/{dock_id}": call(),
    "GET /crews": call(many(NAMED)),
    "GET /crews/{id}": call(NAMED),
    "GET /ports": call(many(record(id=NUMBER, slug=TEXT, name=TEXT))),
    "GET /ports/{port_id}/berths": call(many(NAMED)),
    "GET /tides": call(many(NAMED)),
    "GET /wages": call(many(NAMED)),
    "GET /storms": call(many(NAMED)),
}
ROWS = boats(
    30,
    id=lambda n: 31 - n,
    number=lambda n: n,
    name=lambda n: f"Private {n}",
    color=lambda n: ("crimson", "azure")[n % 2],
    kind=lambda n: ("ketch", "sloop")[n % 2],
    label=lambda n: ("worn", "fresh")[n % 2],
)
DOCKS = [{"nr": n, "bezeichnung": f"Kai {'ABCDE'[n]}"} for n in range(5)]
CREWS = [{"id": f"crew-{n}", "title": f"Watch {n}"} for n in range(5)]


def list_boats(request):
    is_known = request.query.get("label") in ("worn", "fresh")
    heeds = ["kind", *["label"] * is_known]
    return pages(ROWS, first=0, cap=25, heeds=heeds)(request)


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    with Server() as server:
        server.on("GET /boats", list_boats)
        server.on("* /boats/*", by("number", ROWS))
        server.on("GET /docks", {"antwort": {"treffer": DOCKS}})
        server.on("GET /docks/*", by("nr", DOCKS))
        server.on("GET /crews", CREWS)
        server.on("GET /crews/*", by("id", CREWS))
        server.on("GET /ports", boats(3, slug=lambda n: f"port-{n}"))
        server.on("GET /ports/port-*/berths", boats(2))
        server.on("GET /wages", Answer({"message": "No."}, 403))
        server.on("GET /storms", Answer(status=500, headers={"retry-after": 0}))
        bench = Bench(server, tmp_path_factory.mktemp("probe"))
        bench.outcomes = bench.learn(OPERATIONS, id=NUMBER)
        yield bench


def test_each_tool_is_reported(learned):
    statuses = {key: it.status for key, it in learned.outcomes.items()}
    assert statuses == dict.fromkeys(OPERATIONS, "corrected") | {
        "DELETE /boats/{id}": "not tried",
        "GET /ports": "working",
        "GET /boats/{id}/trips": "broken",
        "GET /tides": "broken",
        "GET /wages": "broken",
        "GET /storms": "broken",
    }
    assert "`id` is string, not integer" in learned.outcomes["GET /crews"].cause
    assert learned.report.fails


def test_a_name_leads_to_the_field_that_the_path_takes(learned):
    assert learned.call("GET /boats/{id}", boat="Private 7")["number"] == 7
    dry = learned.call("DELETE /boats/{id}", boat="Private 7", dry_run=True, reason="r")
    assert "/boats/7" in json.dumps(dry)
    assert learned.call("GET /docks/{dock_id}", dock="Kai C")["nr"] == 2
    assert learned.call("GET /crews/{id}", crew="Watch 3")["title"] == "Watch 3"
    assert learned.call("GET /ports/{port_id}/berths", port="Boat 2")["total"] == 2
    assert "or number" in learned.arguments("GET /boats/{id}")["boat"]["description"]


def test_rows_and_fields_are_the_servers(learned):
    assert learned.op("GET /docks").facts.rows.value == "antwort.treffer"
    assert "bezeichnung" in learned.package.definition("GET /docks")["description"]
    assert "title" in learned.package.definition("GET /crews")["description"]


def test_an_ignored_filter_is_not_offered_and_a_lax_one_says_so(learned):
    arguments = learned.arguments("GET /boats")
    assert arguments.keys() & FILTERS.keys() == {"kind", "label", "sort"}
    assert "be ignored" in arguments["label"]["description"]
    assert "be ignored" not in arguments["kind"]["description"]
    assert learned.op("GET /boats").facts.ignores.source == "probe"


def test_a_probe_is_no_use(learned):
    mined = learned.package.built.toolset.mined
    assert (mined.calls, mined.workflows, mined.usage) == (0, (), {})


def test_findings_hold_no_value_and_build_the_same(learned, tmp_path):
    files = learned.package.built.files
    said = learned.findings.read_text() + "".join(files.values())
    for value in ("Private 1", "crimson", "Kai A", "crew-1", learned.server.url):
        assert value not in said
    (tmp_path / "toolc.findings.json").write_bytes(learned.findings.read_bytes())
    assert build_package(learned.spec, tmp_path).built.files == files
    (tmp_path / "toolc.findings.json").unlink()
    with pytest.raises(InputError, match=r"findings\.json"):
        build_package(learned.spec, tmp_path)


@pytest.mark.parametrize("given", ["record", "findings"])
def test_findings_of_a_changed_operation_are_dropped(learned, tmp_path, given):
    changed = {"GET /boats": call(many(BOAT), query={"offset": NUMBER, **FILTERS})}
    spec = document(OPERATIONS | changed, id=NUMBER)
    built = build_package(spec, tmp_path, traces=[getattr(learned, given)]).built
    (warning,) = (it for it in built.warnings if it.code == "findings-stale")
    assert "GET /boats has changed" in warning.message
    operations = built.toolset.api.operations
    assert operations["GET /boats"].facts.paging.source == "spec"
    assert operations["GET /docks"].facts.rows.source == "probe"


def test_config_outranks_a_probe_and_a_guard_is_still_sent(learned, tmp_path):
    said = {"paging": {"page": "page", "first": 1}}
    config = {"tools": {"GET /boats": said}, "inject": {"color": "team"}}
    built = build_package(
        learned.spec, tmp_path, config=config, traces=[learned.findings]
    ).built
    endpoint = built.toolset.endpoints["GET /boats"]
    assert (endpoint.paging.first, endpoint.inject) == (1, {"query.color": "team"})


def test_ordinary_traces_teach_the_same(learned, tmp_path):
    asked = ["limit=100", "limit=100&page=0", "limit=100&page=1"]
    asked += ["limit=100&color=azure", "limit=100&color=crimson"]
    lines = [
        {
            "url": f"/boats?{query}",
            "response_body": ROWS[25:] if "page=1" in query else ROWS[:25],
        }
        for query in asked
    ]
    lines.append({"url": "/docks", "response_body": {"data": DOCKS}})
    trace = tmp_path / "use.jsonl"
    trace.write_text(
        "".join(json.dumps({"method": "GET", **it}) + "\n" for it in lines)
    )
    api = build_package(learned.spec, tmp_path, traces=[trace]).built.toolset.api
    facts = api.operations["GET /boats"].facts
    paging = facts.paging.value
    assert (facts.paging.source, paging.first, paging.max_size) == ("traces", 0, 25)
    assert facts.ignores.value == ("color",)
    assert api.operations["GET /docks"].rows == "data"


def test_dead_and_forbidden_routes_are_hidden_but_not_one_that_failed(learned):
    hidden = {
        t.draft.anchor.key for t in learned.package.built.toolset.tools if not t.visible
    }
    assert hidden == {"GET /boats/{id}/trips", "GET /tides", "GET /wages"}


def test_a_key_may_be_nested_and_the_first_parents_empty(bench):
    def named(*names):
        return [
            {"metadata": {"name": it, "uid": f"u-{it}"}, "spec": {}} for it in names
        ]

    thing = record(metadata=record(name=TEXT, uid=TEXT), spec=record(size=NUMBER))
    bench.server.on("GET /spaces", named(*"abcdef"))
    bench.server.on("GET /spaces/?/pods", [])
    bench.server.on("GET /spaces/f/pods", named("web", "db"))
    bench.server.on("GET /spaces/f/pods/*", lambda it: named(it.path.split("/")[-1])[0])
    item = "GET /spaces/{space}/pods/{name}"
    lists = dict.fromkeys(
        ("GET /spaces", "GET /spaces/{space}/pods"), call(many(thing))
    )
    bench.build(lists | {item: call(thing)})
    assert bench.probe()[item].status == "working"
    assert "metadata.name" in bench.findings.read_text()


def test_what_a_row_may_lack_is_not_dead(bench):
    bench.server.on("GET /boats", boats(3))
    bench.server.on("GET /boats/?", by("id", boats(3)))
    logo = "GET /boats/{id}/logo"
    own = {"GET /boats": call(many(NAMED)), "GET /boats/{id}": call(NAMED)}
    bench.build(own | {logo: call(record(url=TEXT))})
    assert bench.probe()[logo].status == "not tried"
    assert "dead" not in bench.findings.read_text()


def test_a_list_that_needs_an_optional_parameter_is_not_dead(bench):
    def needing(name, rows):
        refusal = Answer({"message": "Not found"}, 404)
        return lambda it: rows.get(it.query[name], []) if name in it.query else refusal

    bench.server.on("GET /boats", boats(3))
    bench.server.on("GET /trips", needing("boat_id", {"2": boats(4)}))
    bench.server.on("GET /fees", needing("dock_id", {}))
    bench.server.on("GET /tides", needing("coast", {"west": boats(2)}))
    options = {
        "GET /boats": {},
        "GET /trips": {"dock_id": NUMBER, "boat_id": NUMBER},
        "GET /fees": {"dock_id": NUMBER},
        "GET /tides": {"coast": TEXT},
        "GET /wrecks": {"boat_id": NUMBER},
    }
    bench.build({key: call(many(NAMED), query=it) for key, it in options.items()})
    outcomes = bench.probe(values={"coast": "west"})
    assert [outcomes[key].status for key in options] == [
        "working",
        "corrected",
        "not tried",
        "corrected",
        "broken",
    ]
    assert "It refused a call without `boat_id`." in outcomes["GET /trips"].cause
    bench.build(None, bench.findings)
    assert [key for key in options if bench.op(key).dead] == ["GET /wrecks"]
    assert "refused a call without this" in str(bench.arguments("GET /trips"))


def test_an_owner_is_one_of_the_users(bench):
    bench.server.on("GET /users", [{"name": "ann"}, {"name": "bo"}])
    bench.server.on("GET /shares/ann", boats(2))
    lists = "GET /users", "GET /shares/{owner}"
    bench.build(dict.fromkeys(lists, call(many(NAMED))))
    assert bench.probe()[lists[1]].status == "working"


def test_odd_lists_are_read_as_they_are(bench):
    rows = boats(30, tags=lambda n: [])
    keyed = pages(rows, cap=20, wrap=lambda page: {it["name"]: it for it in page})
    counted = pages(rows, cap=20, wrap=lambda page: {"data": page, "total": len(page)})
    bench.server.on("GET /boats", keyed)
    bench.server.on("GET /docks", counted)
    filters = {
        "region": described(TEXT, "Filter by region"),
        "status": {"type": "string", "enum": ["open", "closed"]},
        "team": described(TEXT, "Filter by team. Requires `region`."),
        "branch": TEXT,
    }
    query = {"page": NUMBER, "limit": NUMBER, **filters}
    bench.learn(
        dict.fromkeys(("GET /boats", "GET /docks"), call(many(NAMED), query=query))
    )
    assert bench.arguments("GET /boats").keys() & filters.keys() == {"team", "branch"}
    assert bench.call("GET /boats", max_results=50)["total"] == 30
    assert '"total": 20' not in json.dumps(bench.call("GET /docks", max_results=50))


def test_a_probe_that_had_nothing_to_ask_can_be_built_with(bench):
    bench.learn({"POST /boats": call(body={"name": TEXT}, operationId="addBoat")})
    assert not bench.server.requests and not bench.package.built.warnings


def test_an_item_with_parts_does_not_become_a_list(bench):
    answer = record(state=TEXT, total_count=NUMBER, sha=TEXT, checks=many(NAMED))
    answer["properties"] |= {"url": TEXT, "author": TEXT}
    reply = {"state": "failed", "total_count": 3, "checks": boats(3)}
    bench.server.on("GET /health", reply)
    before = bench.build(
        {"GET /health": call(answer, query={"page": NUMBER})}
    ).built.toolset.api
    assert before.operations["GET /health"].rows is None
    bench.probe()
    assert '"rows"' not in bench.findings.read_text()


def test_a_filter_that_excludes_is_not_said_to_be_ignored(bench):
    bench.server.on("GET /boats", pages(boats(6)))
    names = ("name__n", "name__nic", "name_ne", "exclude_name", "name", "name__ic")
    query = {"page": NUMBER, "limit": NUMBER, **dict.fromkeys(names, TEXT)}
    bench.learn({"GET /boats": call(many(NAMED), query=query)})
    sent = {name for request in bench.server.requests for name in request.query}
    assert sent & {*names} == {"name", "name__ic"}
    assert {"name_n", "exclude_name"} <= bench.arguments("GET /boats").keys()
