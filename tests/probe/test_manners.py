"""A probe only reads, stays at home, and leaves a server alone when it should."""

import itertools
import json
import signal

import pytest
from click.testing import CliRunner

from tests.support.probing import Bench, boats, by, pages
from tests.support.server import Answer, Server
from tests.support.sketch import NAMED, NUMBER, TEXT, call, document, many, sketch
from toolc.cli.main import app
from toolc.diagnostics import InputError
from toolc.facts.restraint import why_not_sent

NOUNS = ("anchors", "boats", "crews", "docks", "eels", "flags", "gulls", "hulls")
LISTS = {
    f"GET /{noun}": call(many(NAMED), query={"page": NUMBER, "limit": NUMBER})
    for noun in NOUNS
}
KEY = "sk-0123456789abcdefghij"


def giving(media_type):
    return {
        "parameters": [],
        "responses": {"200": {"description": "OK", "content": {media_type: {}}}},
    }


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    spec = document(LISTS | {"POST /boats": call(NAMED, body={"name": TEXT})})
    scheme = {"type": "apiKey", "in": "query", "name": "key"}
    spec |= {
        "components": {"securitySchemes": {"key": scheme}},
        "security": [{"key": []}],
    }
    return Bench(None, tmp_path_factory.mktemp("manners")).build(spec=spec)


@pytest.fixture
def bench(bench, package):
    bench.package = package
    bench.server.on("GET /*", pages(boats(3)))
    return bench


def run(bench, *options):
    record = ["--record", str(bench.folder / "p.jsonl")]
    command = ["probe", str(bench.package.path), "--base-url", bench.server.url]
    return CliRunner().invoke(
        app, [*command, *record, *options], catch_exceptions=False
    )


def test_what_may_act_or_flow_is_withheld(tmp_path):
    withheld = {
        "POST /boats": call(NAMED, body={"name": TEXT}),
        "POST /jobs/next": call(NAMED, summary="Fetch the next job"),
        "GET /boats/{id}/archive": call(NAMED),
        "GET /boats/{id}/restart": call(),
        "GET /pods/{id}/exec": call(),
        "GET /pods/{id}/proxy/{path}": call(),
        "GET /pods/{id}/tty": call(description="connect GET requests to a pod"),
        "GET /logout": call(),
        "GET /sync": call(),
        "GET /queue/next": call(NAMED),
        "GET /reports/generate": call(NAMED),
        "GET /boats/export": call(many(NAMED)),
        "GET /auth/token": call(NAMED),
        "GET /inbox": call(
            many(NAMED), summary="List mail", description="Also marks them as read."
        ),
        "GET /mail": call(
            many(NAMED), query={"markRead": {"type": "boolean", "default": True}}
        ),
        "GET /boats/{id}/download": call(),
        "GET /feed/stream": call(),
        "GET /feed": giving("text/event-stream"),
        "GET /manual": giving("application/pdf"),
    }
    sent = {
        "GET /boats": call(
            many(NAMED), description="Returns all boats. Use the id later."
        ),
        "GET /boats/{id}": call(NAMED),
        "GET /runs/{id}": call(NAMED, summary="Get a run"),
        "GET /releases": call(
            many(NAMED), operationId="notifyGetList", summary="List them"
        ),
        "POST /boats/search": call(
            many(NAMED), body={"limit": NUMBER, "offset": NUMBER}
        ),
    }
    operations = sketch(tmp_path, withheld | sent).operations
    assert {key for key, op in operations.items() if not why_not_sent(op)} == {*sent}


def test_a_healthy_server_is_only_read_and_no_secret_is_kept(bench, monkeypatch):
    monkeypatch.setenv("TOOLC_SKETCH_KEY", KEY)
    link = {"link": f'</boats?page=2&key={KEY}>; rel="prev"', "set-cookie": "s=crumb"}
    bench.server.on(
        "GET /boats", Answer([{"id": 1, "password": "hunter22"}], 200, link)
    )
    result = run(bench, "--json")
    assert result.exit_code == 0
    assert {it["status"] for it in json.loads(result.stdout)["tools"]} >= {"working"}
    assert {(it.method, it.query["key"]) for it in bench.server.requests} == {
        ("GET", KEY)
    }
    kept = "".join(it.read_text() for it in bench.folder.glob("p.*")) + result.output
    assert not any(secret in kept for secret in (KEY, "hunter22", "crumb"))


def test_a_dry_run_sends_nothing(bench):
    result = run(bench, "--dry-run")
    assert "GET /boats" in result.stdout and "POST" not in result.stdout
    assert not bench.server.requests


def test_redirects_and_streams_are_not_followed(bench):
    with Server() as other:
        moves = {"anchors": f"{other.url}/anchors", "boats": "/wipe", "crews": "/login"}
        for noun, location in (moves | {"docks": "/docks/"}).items():
            bench.server.on(f"GET /{noun}", Answer(None, 302, {"location": location}))
        stream = {"content-type": "text/event-stream"}
        bench.server.on(
            "GET /eels", Answer(itertools.repeat(b"data: 1\n"), 200, stream)
        )
        outcomes = bench.probe()
    assert not (
        other.requests or bench.server.seen("* /wipe") or bench.server.seen("* /login")
    )
    statuses = [outcomes[f"GET /{noun}"].status for noun in NOUNS[:5]]
    assert statuses == ["broken", "not tried", "broken", "working", "not tried"]


@pytest.mark.parametrize("status", [401, 503])
def test_it_stops_on_repeated_failures(bench, status):
    bench.server.on("GET /*", Answer({"message": "No."}, status, {"retry-after": 0}))
    result = run(bench)
    assert result.exit_code == 1 and "stopped early" in result.stdout
    assert len({it.path for it in bench.server.requests}) == 4
    assert ("Set TOOLC_SKETCH_KEY" in result.stdout) == (status == 401)


def test_a_bad_day_undoes_no_finding(bench):
    bench.server.on("GET /anchors", {"data": boats(3)})
    bench.probe()
    learned = bench.findings.read_text()
    bench.server.on("GET /*", Answer({"message": "Who are you?"}, 403))
    for lost in (bench.findings, bench.record):
        lost.unlink()
        outcomes = bench.probe()
        assert bench.findings.read_text() == learned
    assert "Set TOOLC_SKETCH_KEY" in outcomes["GET /boats"].next_step
    assert "commit" not in "".join(bench.report.lines(all=False))


def test_a_few_broken_routes_do_not_stop_it(bench):
    for noun in NOUNS[1:5]:
        bench.server.on(f"GET /{noun}", Answer(None, 500, {"retry-after": 0}))
    assert bench.probe()["GET /hulls"].status == "working"


def test_a_wrong_base_url_marks_nothing_dead(bench):
    bench.server.on("GET /*", Answer(status=404))
    assert run(bench).exit_code == 1
    assert "dead" not in (bench.folder / "p.findings.json").read_text()


def test_it_waits_as_it_is_told_and_within_its_time(bench, monkeypatch):
    pauses = []

    async def sleep(seconds):
        pauses.append(seconds)

    monkeypatch.setattr("toolc.probe.manners.sleep", sleep)
    bench.server.on("GET /anchors", Answer(None, 429, {"retry-after": 7}), boats(1))
    bench.server.on("GET /crews", Answer(None, 429, {"retry-after": 3600}))
    outcomes = bench.probe()
    assert pauses == [pytest.approx(7, abs=1)]
    assert outcomes["GET /anchors"].status == "working"
    assert outcomes["GET /crews"].status == "not tried"
    assert "pause" in bench.report.stopped and not bench.report.fails


def test_the_budget_holds(bench):
    bench.probe(max_requests=5)
    assert len(bench.server.requests) == 5 and "--max-requests" in bench.report.stopped


def test_an_interruption_keeps_what_was_learned(bench):
    def interrupt(request):
        signal.raise_signal(signal.SIGINT)
        return []

    bench.server.on("GET /anchors", {"data": boats(3)})
    bench.server.on("GET /crews", interrupt)
    assert run(bench).exit_code == 130
    findings = json.loads((bench.folder / "p.findings.json").read_text())
    assert findings["operations"]["GET /anchors"]["rows"] == "data"


def test_an_empty_server_teaches_nothing(bench):
    bench.server.on("GET /*", [])
    result = run(bench)
    assert result.exit_code == 0 and "empty server teaches nothing" in result.stdout
    findings = json.loads((bench.folder / "p.findings.json").read_text())
    assert {tuple(it) for it in findings["operations"].values()} == {("digest",)}


@pytest.mark.parametrize("name", ["p.jsonl", "p.json"])
def test_another_file_is_left_as_it_is(bench, name):
    (bench.folder / name).write_text("openapi: 3.1.0")
    with pytest.raises(InputError, match="something else"):
        bench.probe()
    assert (bench.folder / name).read_text() == "openapi: 3.1.0"
    assert not bench.server.requests


def test_a_token_is_fetched_and_an_injected_value_sent(bench, monkeypatch):
    flow = {"clientCredentials": {"tokenUrl": "/oauth/token", "scopes": {}}}
    spec = document({"GET /{tenant}/boats": call(many(NAMED))})
    spec["components"] = {"securitySchemes": {"app": {"type": "oauth2", "flows": flow}}}
    spec["security"] = [{"app": []}]
    monkeypatch.setenv("TOOLC_SKETCH_APP", "client:a-long-secret")
    bench.server.on("POST /oauth/token", {"access_token": KEY})
    bench.build(spec=spec, config={"inject": {"tenant": "tenant"}})
    assert bench.probe()["GET /{tenant}/boats"].status == "not tried"
    outcomes = bench.probe(context={"tenant": "acme"})
    assert outcomes["GET /{tenant}/boats"].status == "working"
    (sent,) = bench.server.seen("GET /acme/boats")
    assert sent.headers["authorization"] == f"Bearer {KEY}"
    assert KEY not in bench.record.read_text()


def test_it_connects_as_call_and_serve_do(bench, monkeypatch):
    monkeypatch.setenv("TOOLC_SKETCH_HEADER_X_GATE", KEY)
    bench.server.on("GET /*", lambda it: [{"id": 1, "name": it.headers["x-gate"]}])
    result = run(bench, "--header", "X-Gate", "--header", "X-Team: docks")
    assert result.exit_code == 0, result.output
    sent = {
        (it.headers["x-gate"], it.headers["x-team"]) for it in bench.server.requests
    }
    assert (
        sent == {(KEY, "docks")} and KEY not in (bench.folder / "p.jsonl").read_text()
    )
    assert "is not a file" in run(bench, "--ca-cert", "absent.pem").output


@pytest.mark.parametrize("same_things", [True, False])
def test_an_id_may_come_from_a_list_under_another_parent(bench, same_things):
    one = call(NAMED)
    lists = ("GET /docks", "GET /docks/{dock_id}/boats")
    bench.build(dict.fromkeys(lists, call(many(NAMED))) | {"GET /boats/{boat_id}": one})
    bench.server.on("GET /docks", [{"id": 70, "name": "North"}])
    bench.server.on("GET /docks/70/boats", boats(3))
    bench.server.on("GET /boats/*", by("id", boats(3) if same_things else []))
    status = bench.probe()["GET /boats/{boat_id}"].status
    assert status == ("working" if same_things else "not tried")
