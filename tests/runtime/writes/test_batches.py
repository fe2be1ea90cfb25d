"""One write for many rows, against an API that keeps its rows."""

import asyncio
import json
import sqlite3
import threading
import time

import pytest

from tests.support.packages import build_package
from tests.support.server import RESET, Answer
from tests.support.sketch import NUMBER, TEXT, call, crud, document, record
from tests.support.texts import real_tokens
from toolc.design.tool_facts import tool_facts

TEAM = record(id=NUMBER, name=TEXT, state=TEXT, owner=TEXT)
SPEC = document(
    crud("/teams", TEAM, "team_id")
    | {
        "PATCH /teams/{team_id}": call(TEAM, body={"state": TEXT}),
        "PUT /teams/{team_id}": call(
            TEAM, body={"name": TEXT, "state": TEXT, "owner": TEXT}
        ),
    },
    team_id=NUMBER,
)
ADD, SET = "POST /teams", "PATCH /teams/{team_id}"
PUT, DELETE = "PUT /teams/{team_id}", "DELETE /teams/{team_id}"
WRITES = {"adds": ADD, "sets": SET}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return build_package(SPEC, tmp_path_factory.mktemp("batches"), name="t")


class Teams:
    def __init__(self, package, server, folder):
        self.package, self.server, self.folder = package, server, folder
        self.rows = {
            n: {"id": n, "name": f"team-{n}", "state": "on", "owner": "ann"}
            for n in range(1, 41)
        }
        self.faults = {}
        """By the number of a write: what answers it instead."""
        self.asked, self.boxes = [], []
        server.on("GET /teams", lambda _: [*self.rows.values()])
        server.on("GET /teams/*", lambda it: self.rows.get(_id(it), Answer(status=404)))
        server.on("[PD]* /teams*", self._write)

    def _write(self, request):
        fault = self.faults.get(len(self.writes))
        if fault := fault() if callable(fault) else fault:
            return fault
        if request.method == "POST":
            id = 100 + len(self.rows)
            return self.rows.setdefault(id, {"id": id, **request.json})
        if (id := _id(request)) not in self.rows:
            return Answer({"message": "No such team."}, 404)
        if request.method == "DELETE":
            return self.rows.pop(id)
        self.rows[id] |= request.json
        return self.rows[id]

    @property
    def writes(self):
        return self.server.seen("[PD]* /teams*")

    def box(self, **options):
        ledger = self.folder / "ledger.sqlite"
        self.boxes.append(
            self.package.toolbox(self.server.url, ledger=ledger, **options)
        )
        return self.boxes[-1]

    def yes(self, approval):
        self.asked.append(approval)
        return True

    def call(self, operation, objects, dry_run=False):
        objects = [{"dry_run": dry_run, **it} for it in objects]
        tool = self.package.entry(operation)["name"]
        return "t_call_write_tool", {"tool": tool, "arguments": json.dumps(objects)}

    def send(self, operation, objects, dry_run=False, turn_id=None, **options):
        """Each time with a new toolbox, as after a restart."""
        given = self.call(operation, objects, dry_run)
        return self.box(**options).call_sync(*given, turn_id=turn_id).data

    def audit(self):
        lines = (self.folder / "audit.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]


@pytest.fixture
def teams(package, server, tmp_path, monkeypatch):
    monkeypatch.delenv("TOOLC_T_AUDIT_LOG", raising=False)
    yield (made := Teams(package, server, tmp_path))
    for box in made.boxes:
        box.close()


def _id(request):
    return int(request.path.rpartition("/")[2])


def some(kind, count):
    if kind == "adds":
        return [{"name": f"new-{n}"} for n in range(1, count + 1)]
    return [{"team": f"team-{n}", "state": "off"} for n in range(1, count + 1)]


def test_the_built_in_is_there_whenever_a_write_is(package, tmp_path):
    built_in = [t["name"] for t in package.manifest["tools"] if not t["operation"]]
    assert built_in == ["t_call_write_tool"]
    deferred = package.toolbox(None).definitions("anthropic", deferred=True)
    assert "t_call_write_tool" in [tool["name"] for tool in deferred]
    reads = build_package(document({"GET /teams": call(TEAM)}), tmp_path, name="t")
    assert len(reads.manifest["tools"]) == 1


def test_the_built_in_has_a_write_fact_that_config_can_state(package, tmp_path):
    def write_fact(built):
        facts = tool_facts(built.built.toolset)
        return next(
            f for f in facts if (f.tool, f.name) == ("t_call_write_tool", "write")
        )

    config = write_fact(package).override
    assert (
        write_fact(build_package(SPEC, tmp_path, config=config, name="t")).value
        == "adds"
    )


def test_a_large_batch_takes_one_question_and_few_tokens(teams):
    objects = some("sets", 36)
    refused = teams.send(SET, objects, policy=lambda _: False)
    assert (refused["error"], teams.writes) == ("approval_required", [])
    teams.server.requests.clear()
    assert teams.send(SET, objects, approve=teams.yes) == {"ok": True, "done": "1-36"}
    assert [row["state"] for row in teams.rows.values()] == ["off"] * 36 + ["on"] * 4
    [question] = teams.asked
    assert question.would_do.count('state "off"') == 1
    assert all(f'{n}. team "team-{n}".' in question.would_do for n in range(1, 37))
    assert len(question.requests) == len(question.batch) == 36
    assert question.arguments["team"] == [it["team"] for it in objects]
    assert len(teams.server.seen("GET /teams")) == 2  # Before the question, and after.
    done = [line for line in teams.audit() if line["outcome"] == "done"]
    assert [line["arguments"] for line in done] == objects
    assert {(line["approved"], line["batch"]) for line in done} == {
        (True, done[0]["batch"])
    }


def test_the_result_has_the_ids_of_what_was_made(teams):
    result = teams.send(ADD, some("adds", 36), approve=teams.yes)
    assert result["made"] == {"id": {str(n): 139 + n for n in range(1, 37)}}
    assert real_tokens(json.dumps(result, separators=(",", ":"))) < 250


def test_a_dry_run_shows_every_row_and_sends_none(teams):
    result = teams.send(SET, some("sets", 21), dry_run=True)
    assert result["would_do"].startswith("21 times: ")
    assert result["each"]["21"] == 'team "team-21". (…/21)'
    assert result["first_requests"][0]["body"] == {"state": "off"}
    assert "more than 20" in result["needs_approval"]
    assert teams.writes == []


@pytest.mark.parametrize(
    ("flaw", "code", "said"),
    [
        ({"state": 5}, "invalid_arguments", "`state`"),
        ({"team": "jbo-2"}, "unknown_name", "jbo-2"),
        ({"state": "[masked]"}, "incomplete_value", "`state`"),
    ],
)
def test_one_bad_object_stops_them_all(teams, flaw, code, said):
    objects = some("sets", 4)
    objects[1] |= flaw
    objects[3] |= flaw
    result = teams.send(SET, objects)
    [failed] = result["failed"]
    assert (result["error"], failed["at"], teams.writes) == (code, "2, 4", [])
    assert said in failed["message"]


@pytest.mark.parametrize(
    ("operation", "objects", "said"),
    [
        (ADD, [], "1 to 200"),
        (ADD, some("adds", 201), "1 to 200"),
        (ADD, [{"name": "a"}, {"name": "b", "dry_run": True}], "`dry_run`"),
        ("GET /teams", [{}], "Only a write"),
    ],
)
def test_a_list_that_is_no_batch_is_refused(teams, operation, objects, said):
    result = teams.send(operation, objects, approve=teams.yes)
    assert (result["error"], teams.server.requests) == ("invalid_arguments", [])
    assert said in result["message"]


@pytest.mark.parametrize(
    ("count", "times"), [(1, "Once"), (2, "2 times"), (20, "20 times")]
)
def test_a_small_batch_needs_no_approval(teams, count, times):
    result = teams.send(ADD, some("adds", count), dry_run=True)
    assert result.keys() == {"dry_run", "would_do", "each", "first_requests"}
    assert result["would_do"].startswith(f"{times}: ")
    assert "…" not in str(result["each"])
    assert not (teams.folder / "audit.jsonl").exists()


def test_a_dry_run_says_which_repeat_and_stops_as_a_real_one_would(teams):
    objects = [{"team": team, "state": "off"} for team in ["1", "1", "1", "77"]]
    teams.server.on("GET /teams/77", Answer(status=401))
    result = teams.send(PUT, objects[:3], dry_run=True)
    assert (list(result["each"]), result["duplicates"]) == (["1"], {"2": 1, "3": 1})
    result = teams.send(PUT, objects[::-3], dry_run=True)
    assert (result["failed"][0]["at"], result["not_tried"]) == ("1", "2")
    assert not result.get("retryable")


def test_a_question_is_as_grave_as_its_writes_and_has_their_reasons(teams):
    objects = [{"team": str(n), "reason": why} for n, why in enumerate("aab", 1)]
    teams.send(DELETE, objects, approve=teams.yes)
    teams.send(ADD, some("adds", 2), approve=teams.yes, policy=lambda _: True)
    assert [(it.effect, it.reason, it.why) for it in teams.asked] == [
        ("destructive", "a; b", "It may not be possible to undo."),
        ("write", None, "The host's policy asks for it."),
    ]


def test_read_only_refuses_a_batch(teams):
    assert teams.send(ADD, some("adds", 2), read_only=True)["error"] == "read_only"
    assert teams.writes == []


def test_the_policy_sees_each_write_and_one_question_covers_all(teams):
    def policy(write):
        return write.arguments["name"] == "new-2" or None

    asked = []
    result = teams.send(
        ADD, some("adds", 3), policy=policy, approve=lambda it: bool(asked.append(it))
    )
    assert (result["error"], teams.writes) == ("approval_denied", [])
    assert [(it.why[:6], len(it.batch)) for it in asked] == [("For 2:", 3)]
    assert [line["outcome"] for line in teams.audit()] == ["approval_denied"] * 3


def test_a_row_whose_plan_changes_after_the_approval_is_not_sent(teams):
    def approve(_):
        teams.rows[2]["name"], teams.rows[9]["name"] = "kept", "team-2"
        return True

    objects = [{"team": f"team-{n}", "reason": "Unused."} for n in (1, 2, 3)]
    result = teams.send(DELETE, objects, approve=approve)
    assert [it.path for it in teams.writes] == ["/teams/1", "/teams/3"]
    assert [(it["at"], it["error"]) for it in result["failed"]] == [
        ("2", "plan_changed")
    ]


def test_two_updates_of_one_row_both_hold(teams):
    objects = [{"team": "team-1", "state": "off"}, {"team": "team-1", "owner": "bo"}]
    assert teams.send(PUT, objects)["done"] == "1-2"
    assert (teams.rows[1]["state"], teams.rows[1]["owner"]) == ("off", "bo")


@pytest.mark.parametrize("operation", [SET, PUT])
def test_a_missing_row_does_not_stop_the_rest(teams, operation):
    objects = [{"team": team, "state": "off"} for team in ("1", "77", "3")]
    result = teams.send(operation, objects)
    [failed] = result["failed"]
    assert (result["error"], result["done"]) == ("batch_incomplete", "1, 3")
    assert (failed["at"], failed["which"]) == ("2", [{"team": "77"}])


@pytest.mark.parametrize("turn_id", [None, "turn"])
@pytest.mark.parametrize(("kind", "status"), [("adds", 429), ("sets", 401)])
def test_the_same_call_resumes_where_it_was_stopped(teams, kind, status, turn_id):
    teams.faults[3] = Answer({"message": "Not now."}, status)
    send = lambda: teams.send(WRITES[kind], some(kind, 5), turn_id=turn_id)
    first = send()
    assert (first["done"], first["failed"][0]["at"], first["not_tried"]) == (
        "1-2",
        "3",
        "4-5",
    )
    second = send()
    assert (second["done_earlier"], second["done"]) == ("1-2", "3-5")
    assert (send()["done_earlier"], len(teams.writes)) == ("1-5", 6)
    assert len(second.get("made", {}).get("id", ())) == 5 * (kind == "adds")


@pytest.mark.parametrize("kind", WRITES)
def test_a_cancelled_batch_resumes_around_the_write_in_doubt(teams, kind):
    reached, release = threading.Event(), threading.Event()
    teams.faults[2] = lambda: reached.set() or (release.wait(5) and None)

    async def cancel():
        async with teams.box() as box:
            task = asyncio.create_task(
                box.call(*teams.call(WRITES[kind], some(kind, 4)))
            )
            await asyncio.to_thread(reached.wait, 5)
            task.cancel()
            await asyncio.wait([task])

    asyncio.run(cancel())
    release.set()
    result = teams.send(WRITES[kind], some(kind, 4))
    assert (result["done_earlier"], result["done"]) == ("1", "3-4")
    assert ([it["at"] for it in result["in_doubt"]], len(teams.writes)) == (["2"], 4)


def test_no_write_is_begun_that_the_deadline_would_cut_off(teams, monkeypatch):
    passed, clock = [], time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: clock() + sum(passed))
    teams.faults = dict.fromkeys(range(1, 6), lambda: passed.append(17))
    result = teams.send(ADD, some("adds", 5))
    assert (result["done"], result["not_tried"]) == ("1-2", "3-5")
    assert result["retryable"] and "in_doubt" not in result


def test_refusals_that_differ_only_in_their_row_are_told_once(teams):
    for n in (1, 2, 4):
        teams.faults[n] = Answer({"message": f"'new-{n}' exists."}, 409)
    [failed] = teams.send(ADD, some("adds", 4))["failed"]
    assert (failed["at"], failed["message"][:6]) == ("1-2, 4", "For 1:")
    assert failed["which"] == [{"name": f"new-{n}"} for n in (1, 2, 4)]


def test_a_server_that_keeps_failing_stops_the_rest(teams):
    teams.faults = dict.fromkeys((1, 3, 4, 5), RESET)
    result = teams.send(ADD, some("adds", 7))
    assert (result["in_doubt"][0]["at"], result["not_tried"]) == ("1, 3-5", "6-7")


def test_a_slow_batch_with_no_turn_is_remembered_until_it_ends(teams):
    def minutes_pass(count):
        with sqlite3.connect(teams.folder / "ledger.sqlite") as db:
            db.execute("UPDATE ledger SET expires = expires - ?", (count * 60,))
        db.close()

    teams.faults = dict.fromkeys((2, 4), Answer({"message": "Slow down."}, 429))
    for _ in range(3):
        result = teams.send(ADD, some("adds", 3))
        minutes_pass(10)
    assert (result["done_earlier"], len(teams.rows)) == ("1-2", 43)


def test_writes_that_set_are_sent_again_after_another_write(teams):
    teams.send(SET, some("sets", 3))
    undo = {"team": "team-2", "state": "on", "dry_run": False}
    teams.box().call_sync(teams.package.entry(SET)["name"], undo)
    teams.faults[6] = Answer({"message": "Slow down."}, 429)
    assert teams.send(SET, some("sets", 3))["done"] == "1"
    assert teams.send(SET, some("sets", 3))["done"] == "2-3"
    assert teams.rows[2]["state"] == "off"


def test_a_write_that_was_made_alone_is_not_doubled(teams):
    alone = {"name": "new-2", "dry_run": False}
    teams.box().call_sync(teams.package.entry(ADD)["name"], alone)
    result = teams.send(ADD, some("adds", 3))
    assert (result["done"], result["done_earlier"]) == ("1, 3", "2")
    assert "send_again" in result["repeat"]


def test_identical_objects_are_treated_as_identical_calls_are(teams):
    a, b = some("adds", 2)
    objects = [a, b, a, b | {"send_again": True}]
    result = teams.send(ADD, objects)
    assert (result["done"], result["duplicates"]) == ("1-2, 4", {"3": 1})
    assert (teams.send(ADD, objects)["done_earlier"], len(teams.writes)) == (
        "1-2, 4",
        3,
    )
    off, on = ({"team": "team-1", "state": state} for state in ("off", "on"))
    result = teams.send(SET, [off, off, on, off])
    assert (result["duplicates"], teams.rows[1]["state"]) == ({"2": 1}, "off")


def test_the_same_batch_twice_at_once_sends_each_write_once(teams):
    async def both():
        async with teams.box() as box:
            given = teams.call(SET, some("sets", 4))
            return await asyncio.gather(box.call(*given), box.call(*given))

    assert [it.is_error for it in asyncio.run(both())] == [False, False]
    assert len(teams.writes) == 4


def test_work_that_is_only_accepted_is_told_apart(teams):
    teams.faults[2] = Answer(status=202)
    [note] = teams.send(SET, some("sets", 3))["notes"]
    assert (note["at"], note["outcome"][:7]) == ("2", "pending")


def test_each_request_is_recorded_under_its_own_tool(teams):
    teams.send(ADD, some("adds", 2), record=teams.folder / "calls.jsonl")
    lines = map(json.loads, (teams.folder / "calls.jsonl").read_text().splitlines())
    told = [(line["tool"], line["request_body"]) for line in lines]
    assert told == [("t_create_team", it) for it in some("adds", 2)]
