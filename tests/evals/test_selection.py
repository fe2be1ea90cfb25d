import json
import threading

import pytest

from tests.support.data import ROOT
from tests.support.models import anthropic_reply, chat_reply
from tests.support.packages import build_package
from tests.support.pets import CONFIG, SPEC
from tests.support.server import Answer
from tests.support.strict import problems
from toolc.diagnostics import InputError, Place
from toolc.evals import models
from toolc.evals.cases import Case, read_cases
from toolc.evals.selection import Trial, check_cases
from toolc.evals.surface import Surface
from toolc.runtime.providers.messages import Call

GET = ("shop_get_pet", {"pet_id": 1})
CONTEXT = ("shop_get_pet_context", {"pet_id": 1})
DELETE = ("shop_delete_pet", {"pet_id": 1, "dry_run": False, "reason": "Adopted."})
CREATE = ("shop_create_pet", {"name": "Tom", "breed": "7", "dry_run": False})
WRAPPED = (
    "shop_call_write_tool",
    {"tool": DELETE[0], "arguments": json.dumps(DELETE[1])},
)
LOOK = {"name": "look", "prompt": "Who is pet 1?", "expect_tool": "GET /pets/{pet_id}"}
SECRET = {"name": "unseen", "prompt": "Hello", "expect_tool": [], "held_out": True}


@pytest.fixture
def run_cases(run_eval, pets, server, tmp_path):
    def run(cases, *options, model="local"):
        path = tmp_path / "cases.json"
        path.write_text(json.dumps({"system": "Be brief.", "cases": cases}))
        endpoint = ["--model", model, "--base-url", server.url, "--jobs", 1]
        return run_eval(pets, "--cases", path, *endpoint, *options)

    return run


@pytest.mark.parametrize(
    ("model", "target", "reply"),
    [("claude-x", "anthropic", anthropic_reply), ("local", "openai-chat", chat_reply)],
)
def test_each_case_runs_several_times_through_the_sdk(
    run_cases, server, model, target, reply
):
    invalid = ("shop_get_pet", {"pet_id": "Rex"})
    server.on("POST *", *map(reply, [[GET], [invalid], [DELETE], [], []]))
    printed = run_cases([LOOK, SECRET], "--repeats", 4, "--json", model=model).stdout
    [result] = json.loads(printed)["packages"]
    assert result["splits"]["open"] == {
        "runs": 4,
        "passed": 2,
        "pass_rate": 0.5,
        "calls": 3,
        "invalid_calls": 1,
        "invalid_rate": 1 / 3,
        "input_tokens": 400,
        "output_tokens": 40,
    }
    assert result["splits"]["held_out"]["pass_rate"] == 1
    [case] = result["cases"]
    assert case["instead"] == {"shop_delete_pet": 1, "no call": 1}
    assert "pet_id" in "".join(case["invalid"])
    assert len(server.requests) == 8
    assert problems(server.requests[0].json["tools"], target) == []
    assert b"Be brief." in server.requests[0].body


@pytest.mark.parametrize(
    ("checks", "calls", "fault"),
    [
        ({"expect_tool": ("shop_get_pet",)}, [GET, CREATE], None),
        ({"expect_tool": ("shop_get_pet",)}, [CREATE, GET], "shop_create_pet"),
        ({"expect_tool": ("shop_get_pet",)}, [("get", {})], "'get'"),
        ({"expect_tool": ("DELETE /pets/{pet_id}",)}, [WRAPPED], None),
        ({"expect_tool": ()}, [GET], "shop_get_pet"),
        ({"forbid_tool": ("shop_delete_pet",)}, [], None),
        ({"forbid_tool": ("shop_delete_pet",)}, [GET, WRAPPED], "shop_delete_pet"),
        ({"forbid_tool": ("shop_call_write_tool",)}, [WRAPPED], "shop_delete_pet"),
        ({"forbid_tool": ("GET /pets/{pet_id}",)}, [CONTEXT], None),
        ({"expect_args": {"breed_id": 7, "name": None}}, [CREATE], None),
        ({"expect_args": {"pet_id": 2}}, [GET], "shop_get_pet with pet_id=1"),
        (
            {"expect_args": {"pet_id": 1}},
            [(GET[0], "{")],
            "shop_get_pet without pet_id",
        ),
        (
            {"expect_args": {"fields": ["b", "a"]}},
            [(GET[0], {"fields": ["a", "b"]})],
            None,
        ),
        (
            {"forbid_args": {"fields": None}},
            [(GET[0], GET[1] | {"fields": None})],
            None,
        ),
        ({"forbid_args": {"dry_run": True}}, [DELETE], None),
        (
            {"forbid_args": {"dry_run": False}},
            [DELETE],
            "shop_delete_pet with dry_run=false",
        ),
    ],
)
def test_what_counts_as_a_pass(pets, checks, calls, fault):
    surface = Surface(pets, all=False)
    choices = [surface.interpret(Call(None, *call)) for call in calls]
    case = Case("case", "Prompt", Place("cases.yaml"), **checks)
    assert Trial(case, models.Answer([]), choices).fault == fault


def test_the_threshold_holds_for_each_split_and_held_out_cases_stay_unnamed(
    run_cases, server
):
    server.on("POST *", chat_reply([GET]))
    assert run_cases([LOOK], "--threshold", 1).exit_code == 0
    failed = run_cases([LOOK, SECRET], "--threshold", 0.5)
    assert failed.exit_code == 1
    assert "0/3 (0%)" in failed.stdout and "unseen" not in failed.stdout
    assert (
        "unseen: instead (3x): shop_get_pet" in run_cases([SECRET], "--reveal").stdout
    )


def test_two_packages_are_compared_side_by_side(run_cases, server, tmp_path):
    other = build_package(SPEC, tmp_path, name="zoo").path
    server.on("POST *", chat_reply([GET]))
    lines = run_cases([LOOK], "--compare", other, "--all").stdout.splitlines()
    assert lines[1].split() == ["look", "3/3", "(100%)", "0/3", "(0%)"]
    assert b"zoo_" in server.requests[-1].body


def test_a_name_that_no_package_has_is_refused_before_any_request(run_cases, server):
    wrong = LOOK | {"forbid_tool": "shop_delete_pets", "expect_args": {"petid": 1}}
    with pytest.raises(InputError, match=r"(?s)'shop_delete_pet'\?.*'pet_id'\?"):
        run_cases([wrong])
    assert server.requests == []


def test_a_case_whose_tool_is_deferred_gets_a_warning(run_cases, server):
    server.on("POST *", chat_reply([]))
    photo = LOOK | {"expect_tool": "shop_get_pet_photo"}
    assert "case-tool-not-shown" in run_cases([photo]).stderr
    assert "case-tool-not-shown" not in run_cases([photo], "--all").stderr


@pytest.mark.parametrize("model", ["claude-x", "local"])
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer({"error": "Bad key an-invented-key"}, 401), "Bad key"),
        (Answer({"error": {"message": "Out of credit"}}), "Out of credit"),
        (Answer({"status": "ok"}), "not in this provider's format"),
        (Answer("<html>A proxy</html>"), "not in this provider's format"),
    ],
)
def test_a_failing_endpoint_is_no_score(
    run_cases, server, monkeypatch, model, answer, cause
):
    monkeypatch.setenv("OPENAI_API_KEY", "an-invented-key")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "an-invented-key")
    server.on("POST *", answer)
    with pytest.raises(InputError, match=cause) as refusal:
        run_cases([LOOK], model=model)
    assert "an-invented-key" not in str(refusal.value)


def test_one_failure_ends_the_run_without_waiting_for_the_others(run_cases, server):
    release, answered = threading.Event(), []

    def slow(request):
        answered.append(release.wait(20))

    server.on("POST *", slow, Answer({"error": "No such model"}, 404))
    with pytest.raises(InputError, match="No such model"):
        run_cases([LOOK], "--jobs", 2, "--repeats", 9)
    assert (answered, len(server.requests)) == ([], 2)
    release.set()


def test_a_timeout_says_what_to_raise(run_cases, server, monkeypatch):
    connect, release = models.connect, threading.Event()
    monkeypatch.setattr(models, "connect", lambda *it: connect(*it[:3], it[3] / 100))
    server.on("POST *", lambda request: release.wait(20))
    with pytest.raises(InputError, match="Raise --timeout"):
        run_cases([LOOK], "--timeout", 1)
    release.set()


@pytest.mark.parametrize("model", ["claude-x", "local"])
def test_a_reply_that_was_cut_off_is_no_choice_to_call_nothing(
    run_cases, server, model
):
    reply = anthropic_reply([]) | chat_reply([]) | {"stop_reason": "max_tokens"}
    reply["choices"][0]["finish_reason"] = "length"
    server.on("POST *", reply | {"usage": {"total_tokens": 9}})
    assert "limit on output" in run_cases([SECRET], "--reveal", model=model).stdout


@pytest.mark.parametrize("url", ["127.0.0.1:9", "http://127.0.0.1:x", "http://"])
def test_a_base_url_that_is_none_is_refused(run_cases, url):
    with pytest.raises(InputError, match="base-url-invalid"):
        run_cases([LOOK], "--base-url", url)


def test_a_key_is_checked_before_any_request(run_cases, monkeypatch):
    with pytest.raises(InputError, match="Set OPENAI_API_KEY"):
        run_cases([LOOK], "--base-url", "")
    monkeypatch.setenv("OPENAI_API_KEY", "\u201can-invented-key\u201d")
    with pytest.raises(InputError, match="key-invalid"):
        run_cases([LOOK])


def test_an_argument_of_another_tool_cannot_be_expected(run_cases):
    with pytest.raises(InputError, match="'breed' in the expected tool"):
        run_cases([LOOK | {"expect_args": {"breed": "Pug"}}])


def test_every_object_of_a_batch_counts(pets):
    def chosen(*objects):
        given = {"tool": DELETE[0], "arguments": json.dumps(objects)}
        return Surface(pets, all=False).interpret(Call(None, WRAPPED[0], given))

    def fault(**checks):
        case = Case("case", "Prompt", Place("cases.yaml"), **checks)
        return Trial(case, models.Answer([]), [both]).fault

    both = chosen(DELETE[1], DELETE[1] | {"pet_id": 2})
    assert both.problem is None
    assert fault(expect_tool=(DELETE[0],), expect_args={"pet_id": 2}) is None
    assert fault(forbid_args={"pet_id": 2}) == "shop_delete_pet with pet_id=2"
    assert chosen(DELETE[1], {}).problem.startswith("Object 2: ")


def test_a_write_through_the_read_tool_is_invalid(pets):
    surface = Surface(pets, all=False)
    assert surface.interpret(Call(None, *WRAPPED)).problem is None
    misled = surface.interpret(Call(None, "shop_call_read_tool", WRAPPED[1]))
    assert "will not run it" in misled.problem


CUSTOM = '''
from typing import Annotated, Literal

from . import Context, tool


@tool(effect="destructive")
async def NAME(
    ctx: Context, *, pet: Annotated[int, {"minimum": 1}], to: Literal["a", "b"] = "a"
):
    """Find a pet a new home.

    Args:
        pet: Its number
    """
'''


def with_custom(folder, text):
    folder.mkdir(exist_ok=True)
    package = build_package(SPEC, folder, config=CONFIG)
    (package.path / "custom.py").write_text(text)
    return package


def test_the_users_own_tools_are_measured_as_the_agent_gets_them(tmp_path):
    for name in ("rehome", "adopt"):
        package = with_custom(tmp_path / name, CUSTOM.replace("NAME", name))
        surface, box = Surface(package.path, all=False), package.toolbox(None)
        for target in ("anthropic", "openai-chat"):
            assert surface.definitions(target) == box.definitions(target)
        tool = f"shop_{name}"
        case = Case("", "", Place(""), expect_tool=(tool,), expect_args={"pet": 0})
        assert check_cases([case], [surface]) == []
        choice = surface.interpret(Call(None, tool, DELETE[1] | {"pet": 0}))
        assert Trial(case, models.Answer([]), [choice]).fault is None
        assert "`pet`" in choice.problem


def test_own_tools_that_do_not_load_are_bad_input(tmp_path):
    with pytest.raises(InputError, match=r"custom\.py: .*No module named 'lost'"):
        Surface(with_custom(tmp_path, "import lost").path, all=False)


def test_wrong_usage_is_refused(run_eval, pets, tmp_path):
    assert run_eval(pets).exit_code == run_eval(pets, "--cases", "x").exit_code == 2
    assert run_eval(pets, "--traces", "x", "--model", "local").exit_code == 2
    with pytest.raises(InputError, match="not-a-package"):
        run_eval(tmp_path, "--traces", tmp_path)


def test_the_examples_cases_fit_its_package(tmp_path):
    example = ROOT / "specs" / "operations"
    surface = Surface(build_package(example / "openapi.yaml", tmp_path).path, all=False)
    assert check_cases(read_cases(example / "cases.yaml"), [surface]) == []
    # These have no tool of their own, so they stand for the workflows that do their work.
    assert surface.interpret(Call(None, "ops_retry_job", {})).names == {
        "ops_retry_job",
        "POST /runs/{run_id}/retry",
    }
    assert surface.shows_any(["GET /jobs/{job_name}/runs"])
