"""Mining on scripted traces of APIs in other styles than the shop's."""

import random

import pytest

from tests.support.packages import build_package
from tests.support.scripted import choice, line, mined_from, times, write_lines
from tests.support.server import Server
from tests.support.sketch import (
    NAMED,
    NUMBER,
    TEXT,
    call,
    crud,
    document,
    many,
    record,
    sketch,
)
from toolc.config.model import Config
from toolc.openapi.model import Slot
from toolc.workflows.inferred.lookups import listing_of
from toolc.workflows.mined import mine as mining
from toolc.workflows.model import (
    Comparison,
    Constant,
    Field,
    ForEach,
    Header,
    Input,
    Row,
    Segment,
)

OTHER_WORK = times(8, lambda n: [line(f"GET /other/other-{n}")])
SWITCH = {"type": "boolean"}


@pytest.fixture
def mine(tmp_path):
    def run(operations, episodes, **keys):
        api = sketch(tmp_path, {**operations, "GET /other/{id}": call()}, **keys)
        return mined_from(api, tmp_path, episodes)

    return run


def tools(mined):
    return [[step.operation for step in it.steps] for it in mined.workflows]


def verdict(mined, source, target):
    return {(e.source, e.target): e.verdict for e in mined.edges}[source, target]


def test_a_name_is_turned_only_into_its_own_things_identifiers(mine):
    row = record(id=TEXT, name=TEXT, number=TEXT, sku=TEXT, plan_code=TEXT, etag=TEXT)
    operations = {
        "GET /kits": call(many(row)),
        "PATCH /kits/{number}": call(body={"etag": TEXT}),
        "GET /stock/{sku}": call(),
        "GET /plans/{code}": call(),
    }

    def script(n):
        kit = {name: f"{name}-{n}" for name in row["properties"]}
        return [
            line("GET /kits", [kit]),
            line(f"GET /stock/sku-{n}"),
            line(f"GET /plans/plan_code-{n}"),
            line(f"PATCH /kits/number-{n}", send={"etag": f"etag-{n}"}),
        ]

    found = mine(operations, times(5, script)).lookups
    assert {it.listing.id_field for it in found} == {"number", "sku"}


def test_an_id_that_a_nearer_read_gave_was_not_looked_up(mine):
    rooms = [{"id": f"room-{n}", "name": f"Room {n}"} for n in range(9)]

    def script(n):
        visit = line(f"GET /visits/visit-{n}", {"room_id": f"room-{n}"})
        return [line("GET /rooms", rooms), visit, line(f"GET /rooms/room-{n}")]

    mined = mine({**crud("/rooms"), "GET /visits/{id}": call()}, times(5, script))
    assert not mined.lookups
    assert tools(mined) == [["GET /visits/{id}", "GET /rooms/{id}"]]


@pytest.mark.parametrize(
    ("name", "searches"),
    [
        ("nameContains", True),
        ("full_name__icontains", True),
        ("name_like", True),
        ("filter[name][eq]", True),
        ("q[name_cont]", True),
        ("name_not_like", False),
        ("owner_name_contains", False),
    ],
)
def test_a_filter_on_the_name_is_the_listings_search(tmp_path, name, searches):
    read = call(many(record(id=TEXT, fullName=TEXT)), query={name: TEXT})
    api = sketch(tmp_path, {"GET /patients": read})
    listing = listing_of(api, api.operations["GET /patients"])
    assert listing.search == (name if searches else None)


def test_a_search_that_a_name_cannot_fill_in_is_no_lookup(mine):
    search = call(many(NAMED), query={"where": TEXT}, required=["where"])

    def script(n):
        rows = [{"id": f"doc-{k}", "name": f"Doc {k}"} for k in range(9)]
        return [line(f"GET /docs?where=age>{n}", rows), line(f"GET /docs/doc-{n}")]

    assert not mine({**crud("/docs"), "GET /docs": search}, times(5, script)).lookups


def test_lists_that_are_read_for_ids_are_no_near_miss(mine):
    rows = [{"id": n, "name": f"Name {n}"} for n in range(9)]
    book = {"POST /visits": call(body={"room_id": NUMBER, "doctor_id": NUMBER})}

    def script(n):
        booked = line("POST /visits", send={"room_id": n, "doctor_id": n + 1})
        return [line("GET /rooms", rows), line("GET /doctors", rows), booked]

    mined = mine(crud("/rooms") | crud("/doctors") | book, times(5, script))
    assert len(mined.lookups) == 2
    assert not mined.near_misses


def test_a_list_that_gives_one_id_to_two_calls_keeps_its_other_use(mine):
    rows = [{"id": f"task-{n}", "name": f"Task {n}"} for n in range(9)]
    parts = {f"POST /tasks/{{id}}/{deed}": call() for deed in ("start", "assign")}

    def script(n):
        deeds = (line(f"POST /tasks/task-{n}/{deed}") for deed in ("start", "assign"))
        return [line("GET /tasks", rows), *deeds]

    episodes = times(5, script) + [[line("GET /tasks", rows)]] * 5
    assert mine(crud("/tasks") | parts, episodes).usage["GET /tasks"] == 5


BILLING = {
    "POST /invoices": call(record(id=TEXT), body={"note": TEXT}),
    "POST /invoices/{id}/lines": call(body={"amount": NUMBER, "tax": choice("a", "b")}),
    "POST /invoices/{id}/issue": call(),
}
DRAFT, ADD, ISSUE = BILLING


def billing(n, count):
    at = f"POST /invoices/inv-{n}"
    added = (line(f"{at}/lines", send={"amount": k}) for k in range(count))
    return [line(DRAFT, {"id": f"inv-{n}"}), *added, line(f"{at}/issue")]


@pytest.mark.parametrize("counts", [(1,), (1, 2, 3), (1, 1, 1, 1, 1, 1, 1, 1, 2)])
def test_a_chain_takes_any_number_of_parts(mine, counts):
    mined = mine(BILLING, times(9, lambda n: billing(n, counts[n % len(counts)])))
    assert tools(mined) == [[DRAFT, ADD, ISSUE]]
    assert mined.workflows[0].steps[1].for_each == ForEach(Input("lines"))


def test_the_parts_of_a_chain_are_checked_and_sent_in_order(tmp_path):
    lines = [{**it, "episode": n} for n in range(4) for it in billing(n, 1 + n % 3)]
    traces = write_lines(tmp_path / "calls.jsonl", lines)
    package = build_package(document(BILLING), tmp_path, traces=[traces])
    name = package.entry(DRAFT, "traces")["name"]
    entries = [{"amount": 5, "tax": "b"}, {"amount": 7}, {"amount": 7}]
    with (
        Server() as server,
        package.toolbox(server.url, ledger=tmp_path / "ledger") as box,
    ):
        server.on("POST *", {"id": "new"})
        wrong = box.call_sync(name, {"lines": [{"tax": "c"}], "dry_run": False})
        done = box.call_sync(name, {"lines": entries, "dry_run": False})
    assert (wrong.is_error, done.is_error) == (True, False)
    assert [request.json for request in server.requests[1:-1]] == entries
    assert server.requests[-1].path == "/invoices/new/issue"


def test_no_tool_closes_what_may_need_more_parts(mine):
    mined = mine(BILLING, times(9, lambda n: billing(n, 1 + n % 3)[1:]))
    assert (tools(mined), verdict(mined, ADD, ISSUE)) == ([], "several")


def test_without_replies_no_chain_asks_for_the_id_that_it_makes(mine):
    operations = {
        "POST /sites/{site}/devices": call(),
        "POST /sites/{site}/devices/{id}/activate": call(),
    }

    def script(n):
        at = f"POST /sites/site-{n}/devices"
        return [line(at), line(f"{at}/device-{n}/activate")]

    assert verdict(mine(operations, times(5, script)), *operations) == "unbound"


@pytest.mark.parametrize(
    ("things", "then", "why"),
    [
        ("tags", "PATCH {}", "amends"),
        ("tags", "POST {}/archive", "fixture"),
        ("quotes", "POST {}/accept", "judgement"),
    ],
)
def test_some_writes_that_always_follow_are_no_chain(mine, things, then, why):
    second = then.format(f"/{things}/{{id}}")

    def script(n):
        made = line(f"POST /{things}", {"id": f"new-{n}"})
        return [made, line(second.replace("{id}", f"new-{n}"), send={"name": f"N{n}"})]

    mined = mine({second: call(), **crud(f"/{things}")}, times(5, script))
    assert verdict(mined, f"POST /{things}", second) == why


@pytest.mark.parametrize("verbs", [("lock", "unlock"), ("pause", "resume")])
def test_a_write_and_its_opposite_are_no_chain(mine, verbs):
    operations = {f"POST /queues/{{id}}/{verb}": call() for verb in verbs}
    episodes = times(5, lambda n: [line(f"POST /queues/q-{n}/{it}") for it in verbs])
    assert verdict(mine(operations, episodes), *operations) == "fixture"


def test_with_ids_in_bodies_the_main_thing_is_still_the_anchor(mine):
    operations = {
        "POST /documents.create": call(body={"title": TEXT}),
        "POST /shares.create": call(body={"documentId": TEXT}),
    }
    make, share = operations

    def script(n):
        shared = line(share, send={"documentId": f"doc-{n}"})
        return [line(make, {"id": f"doc-{n}"}), shared]

    assert mine(operations, times(5, script)).workflows[0].anchor == make


def test_a_form_with_brackets_binds_like_json(mine):
    pay = call(body={"transfer": record(destination=TEXT), "tags": many(TEXT)})

    def script(n):
        paid = line("POST /payments", send=f"transfer[destination]=acct_{n}&tags[]=x")
        return [line("POST /accounts", {"id": f"acct_{n}"}), paid]

    mined = mine({"POST /accounts": call(), "POST /payments": pay}, times(5, script))
    transfer = mined.workflows[0].steps[1].bindings[Slot("body", "transfer")]
    assert transfer.fields == {"destination": Field("account", "id")}


def test_relationships_bind_and_what_shapes_a_reply_does_not(mine):
    operations = {
        "GET /articles/{id}": call(query={"include": TEXT}),
        "GET /people/{id}": call(query={"include": TEXT}),
    }

    def script(n):
        related = {"author": {"data": {"id": n}}, "topic": {"data": {"id": 1}}}
        article = {"data": {"relationships": related}}
        return [
            line(f"GET /articles/{n + 9}?include=tags", article),
            line(f"GET /people/{n}?include=tags"),
        ]

    author = mine(operations, times(5, script)).workflows[0].steps[1]
    path = "data.relationships.author.data.id"
    assert author.bindings == {Slot("path", "id"): Field("article", path)}


@pytest.mark.parametrize(
    ("link", "index"), [("https://a.test/nets/{}/", -2), ("projects/p/nets/{}", -1)]
)
def test_a_link_to_an_item_binds_its_id(mine, link, index):
    operations = {"GET /hosts/{id}": call(), "GET /nets/{id}": call()}

    def script(n):
        reply = {"net": link.format(n), "disk": f"/disks/{n}"}
        return [line(f"GET /hosts/host-{n}", reply), line(f"GET /nets/{n}")]

    net = mine(operations, times(5, script)).workflows[0].steps[1]
    assert list(net.bindings.values()) == [Segment(Field("host", "net"), index)]


def test_a_small_id_of_an_owner_is_no_id_of_a_product(mine):
    operations = {"GET /shops/{id}": call(), "GET /products/{id}": call()}

    def script(n):
        return [line(f"GET /shops/s-{n}", {"owner_id": n}), line(f"GET /products/{n}")]

    assert not mine(operations, times(5, script)).workflows


def test_a_long_running_operation_is_followed_by_its_resource_name(mine):
    state = record(name=TEXT, done=SWITCH, error=record(message=TEXT))
    operations = {"POST /v1/{name}:restart": call(state), "GET /v1/{name}": call(state)}

    def script(n):
        begun = {"name": f"projects/p/operations/op-{n}"}
        read = f"GET /v1/{begun['name']}"
        restart = line(f"POST /v1/projects/p/hosts/host-{n}:restart", begun)
        return [restart, line(read, begun), line(read, {**begun, "done": True})]

    wait = mine(operations, times(4, script)).workflows[0].steps[0].wait
    assert wait.until == Comparison(Row("done"), "==", Constant(True))
    assert wait.failed == Comparison(Row("error"), "!=", Constant(None))


def test_only_states_known_to_be_ends_end_a_wait(mine):
    states = choice("NotStarted", "Running", "Verifying", "Succeeded", "JOB_FAILED")
    job = record(id=TEXT, attributes=record(status=states))
    operations = {"POST /reports": call(), "GET /jobs/{id}": call(job)}

    def script(n):
        headers = {"Operation-Location": f"/jobs/job-{n}?v=1"}
        polls = (
            line(f"GET /jobs/job-{n}", {"attributes": {"status": state}})
            for state in ("Running", "Succeeded")
        )
        return [line("POST /reports", status=202, response_headers=headers), *polls]

    wait = mine(operations, times(4, script)).workflows[0].steps[0].wait
    assert wait.until.right == Constant(("Succeeded", "JOB_FAILED"))
    assert list(wait.bindings.values()) == [
        Segment(Header("report", "Operation-Location"), -1)
    ]


def test_each_write_waits_for_its_own_end(mine):
    server = record(status=choice("starting", "running", "stopping", "stopped"))
    ways = {"start": ("starting", "running"), "stop": ("stopping", "stopped")}
    operations = {f"POST /servers/{{id}}/{deed}": call() for deed in ways}
    episodes = [
        [
            line(f"POST /servers/s-{n}/{deed}", status=202),
            *(line(f"GET /servers/s-{n}", {"status": state}) for state in states),
        ]
        for n in range(4)
        for deed, states in ways.items()
    ]
    mined = mine({**operations, "GET /servers/{id}": call(server)}, episodes)
    ends = [it.steps[0].wait.until.right.value for it in mined.workflows]
    assert ends == [("running",), ("stopped",)]


AT = "/tenants/{tenant}"
HOST, ALARMS = f"GET {AT}/hosts/{{id}}", f"GET {AT}/hosts/{{id}}/alarms"
BACKGROUND = {
    "POST /oauth/token": call(body={"client_id": TEXT}),
    "GET /me": call(record(tenant_id=TEXT)),
    f"GET {AT}": call(NAMED),
    f"GET {AT}/features": call(record(beta=SWITCH)),
    f"GET {AT}/news": call(many(NAMED), query={"since": TEXT}),
}
TENANTS = {
    **BACKGROUND,
    HOST: call(),
    ALARMS: call(),
    f"GET {AT}/bills/{{id}}": call(),
    f"POST {AT}/hosts/{{id}}/reboot": call(),
}


def host(n, part="", method="GET", **more):
    return line(f"{method} /tenants/tenant-{n % 3}/hosts/host-{n}{part}", **more)


def bill(n):
    return line(f"GET /tenants/tenant-{n % 3}/bills/bill-{n}")


def test_what_opens_every_session_is_background(mine):
    def script(n):
        at = f"GET /tenants/tenant-{n % 3}"
        opening = [line(at), line(f"{at}/features"), line(f"{at}/news?since={n}")]
        work = [host(n), line("POST /oauth/token"), host(n, "/alarms")]
        me = line("GET /me", {"tenant_id": f"tenant-{n % 3}"})
        return [me, *opening, *(work if n % 2 else [bill(n)])]

    mined = mine(TENANTS, times(12, script))
    assert mined.polls == BACKGROUND.keys()
    assert (tools(mined), mined.near_misses) == ([[HOST, ALARMS]], ())


def test_a_tenant_alone_ties_nothing_to_an_item(mine):
    def script(n):
        return [host(n), line(f"GET /tenants/tenant-{n % 3}/news")]

    assert not mine(TENANTS, times(5, script) + OTHER_WORK).workflows


def test_without_replies_the_list_that_found_an_item_is_no_step(mine):
    hosts, logs = f"GET {AT}/hosts", f"GET {AT}/logs"
    lists = {hosts: call(many(NAMED)), logs: call(many(NAMED), query={"host": TEXT})}

    def script(n):
        at = f"GET /tenants/tenant-{n % 3}"
        return [line(f"{at}/hosts"), host(n), line(f"{at}/logs?host=host-{n}")]

    mined = mine(TENANTS | lists, times(6, script) + OTHER_WORK * 2)
    assert tools(mined) == [[HOST, logs]]


def test_looks_before_a_write_do_not_count_against_a_context(mine):
    views = times(6, lambda n: [host(n), host(n, "/alarms")])
    reboots = times(6, lambda n: [host(n), host(n, "/reboot", "POST")])
    assert tools(mine(TENANTS, views + reboots + OTHER_WORK)) == [[HOST, ALARMS]]


@pytest.mark.parametrize(
    "script",
    [
        lambda n: [host(n), host(n, "/alarms")] * 2,
        lambda n: [host(n), host(n, "/alarms", status=301), host(n, "/alarms/")],
        lambda n: [host(n, method="OPTIONS"), host(n), host(n, "/alarms")],
        lambda n: [host(n), host(n, "/icon"), host(n, "/alarms")],
    ],
)
def test_a_browsers_habits_change_no_context(mine, script):
    icon = {**call(), "responses": {"200": {"content": {"image/png": {}}}}}
    more = {HOST.replace("GET", "OPTIONS"): call(), f"{HOST}/icon": icon}
    mined = mine(TENANTS | more, times(5, script) + OTHER_WORK)
    assert tools(mined) == [[HOST, ALARMS]]


def test_preflights_and_static_files_are_counted_as_one(mine):
    noise = [line("OPTIONS /other/1"), line("GET /assets/app.js"), line("GET /new")]
    assert mine({}, [noise]).unmatched == {
        "(preflights and static files)": 2,
        "GET /*": 1,
    }


def test_two_tasks_that_share_a_list_stay_two_tools(mine):
    operations = {
        "GET /orders": call(many(NAMED), query={"shop_id": TEXT, "user_id": TEXT}),
        "GET /shops/{id}": call(),
        "GET /users/{id}": call(),
    }
    episodes = [
        [line(f"GET /{it}s/{it}-{n}"), line(f"GET /orders?{it}_id={it}-{n}")]
        for n in range(6)
        for it in ("shop", "user")
    ]
    assert tools(mine(operations, episodes + OTHER_WORK)) == [
        ["GET /shops/{id}", "GET /orders"],
        ["GET /users/{id}", "GET /orders"],
    ]


@pytest.mark.parametrize("pause", [60, 3])
def test_a_long_recording_is_split_by_its_pauses_or_its_data_flow(tmp_path, pause):
    dice, now, lines = random.Random(1), 0, []
    for n in range(90):
        now += pause * dice.uniform(1, 2)
        lines += [host(n, time=now), host(n, "/alarms", time=now + 1), bill(n)]
    file = write_lines(tmp_path / "calls.jsonl", lines)
    mined = mining.mine(sketch(tmp_path, TENANTS), [file], Config())
    assert mined.episodes == 90


COMPANY = "/companies/{id}"


def test_a_company_that_holds_no_items_is_an_item_itself(mine):
    reads = [f"GET {COMPANY}", "GET /contacts/{id}", "GET /deals/{id}"]
    writes = [f"POST {COMPANY}/approve", f"POST {COMPANY}/notify"]
    episodes = [
        [
            line(f"GET /{it}/x-{n}", {"company_id": f"co-{n}"}),
            line(f"GET /companies/co-{n}"),
        ]
        for n in range(5)
        for it in ("contacts", "deals")
    ] + times(5, lambda n: [line(it.format(id=f"co-{n}")) for it in writes])
    mined = mine({it: call() for it in reads + writes}, episodes)
    assert tools(mined) == [[reads[1], reads[0]], [reads[2], reads[0]], writes]


@pytest.mark.parametrize(
    ("start", "is_poll"), [("/releases/latest", False), ("/me", True)]
)
def test_of_reads_that_start_every_task_only_the_callers_is_background(
    mine, start, is_poll
):
    operations = {f"GET {it}": call() for it in (start, "/builds/{id}", "/sites/{id}")}
    episodes = [
        [line(f"GET {start}", {f"{it}_id": f"{it}-{n}"}), line(f"GET /{it}s/{it}-{n}")]
        for n in range(6)
        for it in ("build", "site")
    ]
    mined = mine(operations, episodes)
    assert (bool(mined.polls), bool(mined.workflows)) == (is_poll, not is_poll)


def test_a_token_for_a_card_is_no_sign_in(mine):
    operations = {
        "POST /cards/token": call(body={"number": TEXT}),
        "POST /charges": call(body={"card_id": TEXT}),
    }
    make, charge = operations

    def script(n):
        return [
            line(make, {"id": f"card-{n}"}),
            line(charge, send={"card_id": f"card-{n}"}),
        ]

    assert tools(mine(operations, times(5, script))) == [[make, charge]]


@pytest.mark.parametrize(("last", "steps"), [("send", 3), ("accept", 2)])
def test_a_quote_is_filled_in_and_sent_but_not_accepted(mine, last, steps):
    def quoted(text):
        return text.replace("invoices", "quotes").replace("issue", last)

    operations = {quoted(key): it for key, it in BILLING.items()}
    episodes = times(
        6, lambda n: [{**it, "url": quoted(it["url"])} for it in billing(n, 1)]
    )
    assert tools(mine(operations, episodes)) == [list(operations)[:steps]]


@pytest.mark.parametrize("query", ["job={}&lang=en", "lang=en&job={}"])
def test_a_poll_is_known_whatever_the_order_of_its_query(mine, query):
    operations = {
        "POST /jobs": call(),
        "GET /progress": call(query={"job": TEXT, "lang": TEXT}),
    }

    def script(n):
        read = f"GET /progress?{query.format(f'job-{n}')}"
        polls = (line(read, {"status": state}) for state in ("running", "done"))
        return [line("POST /jobs", {"id": f"job-{n}"}), *polls]

    assert mine(operations, times(5, script)).workflows[0].steps[0].wait


def test_a_chain_keeps_the_secret_that_a_part_is_sent_with(mine):
    def script(n):
        make, add, issue = billing(n, 1)
        return [make, {**add, "request_body": {"password": f"pw-{n}"}}, issue]

    add = call(body={"amount": NUMBER, "password": TEXT})
    step = mine(BILLING | {ADD: add}, times(5, script)).workflows[0].steps[1]
    assert (step.open, step.for_each) == (True, None)


def test_an_entry_has_its_query_and_whole_schemas_but_nothing_injected(tmp_path):
    part = {"$ref": "#/components/schemas/Part"}
    fields = {"amount": NUMBER, "part": part, "clerk": TEXT}
    spec = document(BILLING | {ADD: call(body=fields, query={"notify": SWITCH})})
    spec["components"] = {"schemas": {"Part": record(size=NUMBER, part=part)}}
    lines = [{**it, "episode": n} for n in range(4) for it in billing(n, 2)]
    traces = write_lines(tmp_path / "calls.jsonl", lines)
    package = build_package(
        spec, tmp_path, traces=[traces], config={"inject": {"clerk": "user"}}
    )
    entry = package.definition(DRAFT, "traces")["input_schema"]["properties"]["lines"]
    assert entry["items"]["properties"].keys() == {"amount", "notify", "part"}
    deep = {"size": "large"}
    for _ in range(5):
        deep = {"part": deep}
    with (
        Server() as server,
        package.toolbox(server.url, ledger=tmp_path / "ledger") as box,
    ):
        server.on("POST *", {"id": "new"})
        for given in (deep, {"amount": 5, "notify": True}):
            box.call_sync(
                package.entry(DRAFT, "traces")["name"],
                {"lines": [given], "dry_run": False},
                context={"user": "ann"},
            )
    _, added, _ = server.requests
    assert (added.query, added.json) == (
        {"notify": "true"},
        {"amount": 5, "clerk": "ann"},
    )


def test_a_chain_of_parts_is_named_for_what_it_makes_and_not_what_it_reads(mine):
    def script(n):
        make, *rest = billing(n, 2)
        read = line(f"GET /drafts/draft-{n}", {"note": f"note-{n}"})
        return [read, {**make, "request_body": {"note": f"note-{n}"}}, *rest]

    (chain,) = mine(BILLING | {"GET /drafts/{id}": call()}, times(5, script)).workflows
    assert (len(chain.steps), chain.anchor) == (4, DRAFT)
