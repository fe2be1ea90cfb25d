import json
import sys

import pytest

from tests.support.models import anthropic_reply, chat_reply
from tests.support.pets import build_pets, stock
from tests.support.server import Answer, Server
from toolc.diagnostics import InputError
from toolc.evals.matching import states

GET = ("shop_get_pet", {"pet_id": 1})
CREATE = ("shop_create_pet", {"name": "Tom", "dry_run": False})
DELETE = ("shop_delete_pet", {"pet_id": 1, "dry_run": False, "reason": "Adopted."})
LOOK = {"name": "look", "prompt": "Who is pet 1?", "expect_answer": [["Rex", "Rexy"]]}
ADD = {
    "name": "add",
    "prompt": "Add Tom.",
    "writes": True,
    "expect_after": {"call": "GET /breeds", "has": {"name": "Tom"}, "count": 1},
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    before = set(sys.modules)
    yield build_pets(tmp_path_factory.mktemp("shop")).path
    # Other tests have a package of this name too.
    for name in sys.modules.keys() - before:
        if name.startswith("shop_tools"):
            del sys.modules[name]


@pytest.fixture
def api():
    """What is posted joins a list that is too long for one result."""
    with Server() as running:
        old = [{"id": n, "name": f"Pet {n}"} for n in range(45)]
        running.on(
            "GET /breeds",
            lambda _: (
                old + [{"id": 99, **it.json} for it in running.seen("POST /pets")]
            ),
        )
        yield stock(running)


@pytest.fixture
def run_tasks(run_eval, shop, api, server, tmp_path):
    def run(tasks, *options, model="local"):
        path = tmp_path / "tasks.json"
        path.write_text(json.dumps({"system": "Be brief.", "tasks": tasks}))
        endpoint = ["--model", model, "--base-url", server.url, "--jobs", 1]
        endpoint += ["--repeats", 1]
        return run_eval(
            shop,
            "--tasks",
            path,
            "--api-url",
            api.url,
            *(endpoint * bool(model)),
            *options,
        )

    return run


def says(text, reply=chat_reply):
    return json.loads(json.dumps(reply([])).replace("Very well.", text))


def packages(ran):
    return json.loads(ran.stdout)["packages"]


def faults(package):
    return [run["faults"] for task in package["tasks"] for run in task["runs"]]


@pytest.mark.parametrize(
    ("model", "reply"), [("claude-x", anthropic_reply), ("local", chat_reply)]
)
def test_a_run_is_scored_and_its_saved_transcript_scores_the_same(
    run_tasks, server, tmp_path, model, reply
):
    mistaken = ("shop_get_pet", {"pet_id": "Rex"})
    turns = reply([mistaken]), reply([GET]), says("It is **Rex**.", reply)
    server.on("POST *", *turns, reply([GET]), says("No idea.", reply))
    saved = tmp_path / "runs.jsonl"
    ran = run_tasks([LOOK], "--repeats", 2, "--save", saved, "--json", model=model)
    [package] = packages(ran)
    assert faults(package) == [[], ["The answer lacks 'Rex' or 'Rexy'."]]
    assert package["totals"] | {"result_tokens": 0} == {
        "runs": 2,
        "right": 1,
        "calls": 3,
        "errors": 1,
        "result_tokens": 0,
        "input_tokens": 500,
        "output_tokens": 50,
    }
    assert package["totals"]["result_tokens"] > 30
    assert b"Be brief." in server.requests[2].body
    assert b"Rex" in json.dumps(server.requests[2].json["messages"][-1]).encode()
    [again] = packages(run_tasks([LOOK], "--transcripts", saved, "--json", model=""))
    assert again["totals"] == package["totals"]


def test_nothing_is_written_without_both_the_flag_and_the_tasks_word(
    run_tasks, server, api
):
    server.on(
        "POST *", chat_reply([CREATE]), says("Rex"), chat_reply([CREATE]), says("Rex")
    )
    ran = run_tasks([LOOK, ADD], "--threshold", 0.6)
    assert "add: not run. It writes. Pass --allow-writes" in ran.stdout
    assert ran.exit_code == 1
    [package] = packages(run_tasks([LOOK], "--allow-writes", "--json"))
    assert package["totals"]["errors"] == 1
    assert not api.seen("POST /pets")


def test_a_write_is_judged_by_the_server_and_never_passes_twice(
    run_tasks, server, shop, tmp_path
):
    server.on("POST *", says("Done."), chat_reply([CREATE]), says("Done."))
    other = tmp_path / "other"
    other.symlink_to(shop)
    first, second = packages(
        run_tasks([ADD], "--allow-writes", "--compare", other, "--json")
    )
    assert faults(first) == [
        ['GET /breeds gives 0 records with {"name":"Tom"}, not 1.']
    ]
    assert faults(second) == [[]]
    assert "Its checks hold before it runs" in run_tasks([ADD], "--allow-writes").stdout


def test_the_reset_command_runs_before_each_write(run_tasks, server, tmp_path):
    server.on("POST *", says("Done."))
    marks = tmp_path / "marks"
    reset = f"""{sys.executable} -S -c "open('{marks}', 'a').write('x')" """
    ran = run_tasks([ADD], "--allow-writes", "--reset", reset, "--repeats", 2)
    assert "0/2" in ran.stdout
    assert marks.read_text() == "xxx"
    with pytest.raises(InputError, match="reset-failed"):
        run_tasks([ADD], "--allow-writes", "--reset", str(tmp_path / "absent"))


@pytest.mark.parametrize("approve", [False, True])
def test_only_the_task_approves_a_deletion(run_tasks, server, api, approve):
    gone = Answer({}, status=404)
    api.on(
        "GET /pets/1",
        lambda _: gone if api.seen("DELETE *") else {"id": 1, "name": "Rex"},
    )
    server.on("POST *", chat_reply([DELETE]), says("Done."))
    check = {"call": "shop_get_pet", "args": {"pet_id": 1}, "count": 0}
    task = {
        "prompt": "Remove it.",
        "writes": True,
        "approve": approve,
        "expect_after": [check],
    }
    [package] = packages(run_tasks([task], "--allow-writes", "--json"))
    assert package["totals"]["right"] == len(api.seen("DELETE *")) == approve


def test_a_run_that_is_cut_off_or_endless_is_wrong(run_tasks, server, api):
    cut_off = chat_reply([GET])
    cut_off["choices"][0]["finish_reason"] = "length"
    server.on("POST *", cut_off, chat_reply([GET]))
    [package] = packages(run_tasks([LOOK], "--repeats", 2, "--max-turns", 2, "--json"))
    assert faults(package) == [
        ["Its reply was cut off."],
        ["It had no answer after 2 replies."],
    ]
    assert len(api.requests) == 2


def test_a_check_that_cannot_be_made_is_never_scored(run_tasks, server, api):
    api.on("GET /breeds", Answer({}, status=403))
    with pytest.raises(InputError, match="check-failed"):
        run_tasks([ADD], "--allow-writes")
    assert not server.requests


def test_a_transcript_from_elsewhere_is_checked_on_the_server(run_tasks, tmp_path):
    messages = [
        {"role": "user", "content": "Rex?"},
        {"role": "assistant", "content": "Rex, I guess."},
        {"type": "function_call", "call_id": "1", "name": "pets", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "1", "output": '{"error": "no"}'},
        {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": "Tom"}],
        },
    ]
    lines = [
        json.dumps({"task": t, "messages": messages, "by": "us"})
        for t in ("look", "add")
    ]
    file = tmp_path / "theirs.JSONL"
    file.write_bytes(("\ufeff" + "\r\n\r\n".join(lines)).encode())
    [package] = packages(
        run_tasks([LOOK, ADD], "--transcripts", file, "--json", model="")
    )
    assert [len(found) for found in faults(package)] == [1, 1]
    assert (package["totals"]["calls"], package["totals"]["errors"]) == (2, 2)


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        (
            {"task": "lok", "messages": [{"role": "assistant", "content": "A"}]},
            "'look'",
        ),
        (
            {"task": "look", "messages": [{"role": "model", "parts": []}]},
            "OpenAI's form",
        ),
        ({"task": "look", "messages": "Rex"}, "OpenAI's form"),
        (["look"], "OpenAI's form"),
    ],
)
def test_an_odd_transcript_is_refused_with_its_line(run_tasks, tmp_path, entry, said):
    (tmp_path / "t.jsonl").write_text("\n" + json.dumps(entry))
    with pytest.raises(InputError, match=rf"(?s)t\.jsonl:2: .*{said}"):
        run_tasks([LOOK], "--transcripts", tmp_path / "t.jsonl", model="")


@pytest.mark.parametrize(
    ("tasks", "said"),
    [
        ([{"prompt": "Hi"}], "expects nothing"),
        ([LOOK | {"expect_answer": [""]}], "must be a list of texts"),
        ([LOOK, LOOK], "Two tasks are called"),
        ([LOOK | {"approve": True}], "Only a task that writes"),
        ([LOOK | {"expect_after": [{"cal": "x"}]}], "Did you mean 'call'"),
        ([LOOK | {"expect_after": [{"call": "POST /pets"}]}], "no read named"),
        ([LOOK | {"expect_after": [{"call": "shop_get_pet"}]}], "pet_id"),
    ],
)
def test_a_task_that_could_not_be_judged_is_refused_before_any_request(
    run_tasks, server, tasks, said
):
    with pytest.raises(InputError, match=said):
        run_tasks(tasks)
    assert not server.requests


@pytest.mark.parametrize(
    ("fact", "stated", "not_stated"),
    [
        (
            12,
            ["12.", "(12)", "12.0", "12ms", "#12"],
            ["120", "1.12", "12.5", "job-12", "-12", "12:30"],
        ),
        (1200, ["1,200 rows", "$1,200.00"], ["11,200", "1,200,000"]),
        (4.5, ["4.50"], ["4.55"]),
        ("2026-03-04", ["at 2026-03-04T10:00Z"], ["2026-03-045"]),
        ("db-main", ["`DB\u2011main`'s pool"], ["db-main-2", "olddb-main"]),
        ("load_rows", [r"load\_rows"], ["load_rows_2"]),
        ("failed", ["It FAILED."], ["unfailed"]),
        ("失敗", ["実行は失敗しました"], ["成功"]),
    ],
)
def test_a_fact_is_stated_in_whole_words(fact, stated, not_stated):
    assert [text for text in stated + not_stated if states(text, fact)] == stated
