import json

import pytest

from tests.support.data import ROOT
from tests.support.packages import build_package
from tests.support.pets import ROWS, SPEC, operation
from toolc.diagnostics import InputError

BREEDS = [{"id": 7, "name": "Collie"}, {"id": 8, "name": "Pug"}]


def call(route, response=None, **more):
    method, path = route.split()
    url = f"https://staging.test/v1{path}"
    return {"method": method, "url": url, "response_body": response or {}, **more}


PET, VISITS = call("GET /pets/1", {"id": 1, "age": 2}), call("GET /pets/1/visits")
LIST = call("GET /breeds", BREEDS)


def create(breed_id):
    return call("POST /pets", request_body={"name": "Tom", "breed_id": breed_id})


@pytest.fixture
def replay(run_eval, pets, tmp_path):
    def run(calls, *options):
        path = tmp_path / "calls.jsonl"
        path.write_text("\n".join(map(json.dumps, calls)))
        return run_eval(pets, "--traces", path, *options).stdout

    return run


@pytest.fixture
def measure(replay):
    return lambda calls: json.loads(replay(calls, "--json"))["packages"][0]


@pytest.mark.parametrize(
    ("calls", "after"),
    [
        pytest.param([PET, VISITS], 1, id="a workflow's steps"),
        pytest.param([VISITS, PET], 1, id="in any order"),
        pytest.param([PET, call("GET /pets/2/visits")], 2, id="not of another pet"),
        pytest.param([PET, call("DELETE /pets/3"), VISITS], 3, id="not across a write"),
        pytest.param([PET, VISITS | {"status": 500}], 2, id="not a failed step"),
        pytest.param([PET, VISITS | {"episode": "b"}], 2, id="not across episodes"),
        pytest.param([LIST, create(7)], 1, id="a list that gave an id"),
        pytest.param([LIST, create(9)], 2, id="not one that did not"),
        pytest.param(
            [{"operation": "getPet", "arguments": {"pet_id": 1}}, VISITS],
            1,
            id="by operation id",
        ),
    ],
)
def test_calls_before_and_after(measure, calls, after):
    result = measure(calls)
    assert (result["before"]["calls"], result["after"]["calls"]) == (len(calls), after)


def test_a_read_is_redundant_only_with_no_write_since(measure):
    result = measure([LIST, LIST, call("DELETE /pets/3"), LIST, PET, VISITS, VISITS])
    assert result["before"]["redundant_calls"] == 2
    assert result["after"]["redundant_calls"] == 1
    assert result["saved_by_tool"] == {"shop_get_pet_context": 2}


def test_tokens_after_are_those_of_the_concise_form(measure):
    noise = {f"{name}_url": f"https://cdn.test/{name}/1.png" for name in "abcdefgh"}
    result = measure([call("GET /pets/1", {"name": "Rex", **noise})])
    assert 0 < result["after"]["result_tokens"] < result["before"]["result_tokens"] / 4


def test_the_text_says_what_is_estimated_and_what_did_not_match(replay):
    text = replay([PET, VISITS, call("GET /owners")])
    assert ["calls", "2", "1"] in [line.split() for line in text.splitlines()]
    assert "Left out: 1 call " in text and "is an estimate" in text


def test_replies_that_were_not_recorded_are_owned_up_to(replay):
    assert "not recorded" not in replay([PET])
    assert "leave out 1 read " in replay([PET | {"response_body": None}])


def test_calls_of_an_excluded_operation_are_no_tools(run_eval, tmp_path):
    paths = SPEC["paths"] | {"/pets/mine": {"get": operation("listMine", ROWS)}}
    config = {"exclude": ["operation:listMine"]}
    package = build_package(SPEC | {"paths": paths}, tmp_path, config=config).path
    trace = tmp_path / "calls.jsonl"
    trace.write_text(json.dumps(call("GET /pets/mine")))
    [result] = json.loads(run_eval(package, "--traces", trace, "--json").stdout)[
        "packages"
    ]
    assert (result["after"]["calls"], result["without_tool"]) == (1, 1)


def test_traces_of_another_api_are_refused(replay):
    with pytest.raises(InputError, match="traces-unmatched"):
        replay([call("GET /owners")])


def test_a_deferred_tool_costs_one_search_an_episode(measure):
    photo = call("GET /pets/1/photo")
    assert measure([photo, photo, PET, photo | {"episode": "b"}])["searches"] == 2


def test_fan_outs_and_polls_belong_to_the_tools_that_make_them(run_eval, tmp_path):
    example = ROOT / "specs" / "operations"
    package = build_package(example / "openapi.yaml", tmp_path).path
    episode = example / "traces" / "invoice-mailer.har"
    [result] = json.loads(run_eval(package, "--traces", episode, "--json").stdout)[
        "packages"
    ]
    assert result["after"]["calls"] == 2
    assert list(result["saved_by_tool"]) == [
        "ops_get_job_failure_context",
        "ops_retry_job",
    ]
