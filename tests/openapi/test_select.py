import pytest

from tests.support.spec_files import read, refusal, spec
from toolc.diagnostics import Place
from toolc.openapi.model import Excluded
from toolc.openapi.select import Selector, select


@pytest.fixture
def choose(tmp_path):
    pets = {
        "get": {"tags": ["Pets"], "operationId": "listPets"},
        "post": {"tags": ["Pets"]},
    }
    api = read(
        tmp_path,
        spec({"/pets": pets, "/pets/{id}": {"get": {}}, "/zoo?[a]": {"get": {}}}),
    )

    def selectors(texts, line):
        return [
            Selector(text, Place(str(tmp_path / "toolc.yaml"), line)) for text in texts
        ]

    return lambda include=(), exclude=(): select(
        api, selectors(include, 1), selectors(exclude, 2)
    )


@pytest.mark.parametrize(
    ("include", "kept"),
    [
        (["tag:pets"], ["GET /pets", "POST /pets"]),
        (["path:/pets/*"], ["GET /pets/{id}"]),
        (["path:/zoo?[a]", "method: post"], ["POST /pets", "GET /zoo?[a]"]),
        (["operation:list*"], ["GET /pets"]),
        (["operation:GET /pets/{id}"], ["GET /pets/{id}"]),
    ],
)
def test_include(choose, include, kept):
    assert list(choose(include).operations) == kept


def test_exclude_wins_and_each_reason_is_its_selector(choose):
    assert choose(["path:/pets*"], ["method:POST"]).excluded == (
        Excluded("POST /pets", "toolc.yaml:2", "method:POST"),
        Excluded("GET /zoo?[a]", "toolc.yaml:1"),
    )


def test_a_selector_that_matches_nothing(choose):
    warning = choose(["tag:Pest", "method:GET"]).warnings[-1]
    assert (warning.code, warning.next_step) == (
        "unmatched-selector",
        "Did you mean 'Pets'?",
    )
    assert refusal(choose, ["tag:Pest"]).code == "no-operations"
    assert refusal(choose, ["Pets"]).code == "invalid-selector"
