"""What of a recording reaches the findings, and so a package."""

import pytest

from tests.support.scripted import line, mined_from, shop, times


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    return shop(tmp_path_factory.mktemp("shop"))


def test_an_unmatched_call_keeps_only_the_words_of_the_spec(api, tmp_path):
    calls = [line("GET /marisol"), line("MARISOL /orders/1/clinic"), line("GET /a.css")]
    mined = mined_from(api, tmp_path, [[*calls, {"operation": "ask_marisol"}]])
    assert set(mined.unmatched) == {
        "GET /*",
        "* /orders/*/*",
        "*",
        "(preflights and static files)",
    }


@pytest.mark.parametrize(
    "data",
    [
        {"marisol": 12, "quentin": 5.5},
        {"marisol": {"seats": 1}},
        {"count": 2, "marisol": {"seats": 1}, "quentin": {"seats": 2}},
    ],
)
def test_keys_that_are_data_are_no_fields(data, api, tmp_path):
    reply = {"up": "yes", "region": "eu", "load": data}
    mined = mined_from(api, tmp_path, times(6, lambda _: [line("GET /health", reply)]))
    fields = mined.bodies["GET /health"].properties
    assert fields.keys() == reply.keys()
    assert fields["load"].properties.keys() <= {"count"}


def test_another_site_with_the_same_path_gives_no_fields(api, tmp_path):
    other = line(
        "GET /health", {"id": 1, "diagnosis": "x"}, url="https://b.test/health"
    )
    own = [line("GET /tags", [{"id": 1}]), line("GET /teams", [{"id": 1}])]
    mined = mined_from(api, tmp_path, times(6, lambda _: [other, *own]))
    assert mined.bodies.keys() == {"GET /tags", "GET /teams"}
