"""Each style of paging, from its spec to the last cursor."""

from functools import partial

import pytest

from tests.support.packages import build_package
from tests.support.paging_styles import STYLES
from tests.support.server import Server
from tests.support.sketch import document


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    keys = {
        name: f"{style.method} /kind{n}/boats{'/search' * (style.method == 'POST')}"
        for n, (name, style) in enumerate(STYLES.items())
    }
    spec = document({keys[name]: style.operation() for name, style in STYLES.items()})
    package = build_package(spec, tmp_path_factory.mktemp("styles"), name="styles")

    def read(name, count):
        """The ids that come, and the last result."""
        rows = [{"id": n, "name": f"Boat {n}"} for n in range(count)]
        server.on("* *", partial(STYLES[name].answer, rows, server.url))
        tool, ids, more = package.entry(keys[name])["name"], [], {}
        for _ in range(9):
            result = box.call_sync(tool, {"fields": ["id"], **more}).data
            assert "error" not in result
            assert result.get("total") in (None, count)
            ids += [row["id"] for row in result.get("items", ())]
            ids += [row[0] for row in result.get("rows", ())]
            if "cursor" not in result:
                return ids, result
            more = {"cursor": result["cursor"]}
        raise AssertionError("The cursors do not end.")

    with Server() as server, package.toolbox(server.url) as box:
        yield read


@pytest.mark.parametrize("name", [name for name, it in STYLES.items() if it.whole])
def test_a_list_is_read_whole_and_known_to_be(read, name):
    for count in (0, 67):
        ids, last = read(name, count)
        assert ids == list(range(count))
        assert (last.get("total"), last.get("truncated")) == (count, None)


@pytest.mark.parametrize("name", [name for name, it in STYLES.items() if not it.whole])
def test_a_list_that_cannot_be_read_whole_says_so(read, name):
    ids, last = read(name, 67)
    assert ids == list(range(last["shown"]))
    assert last["truncated"]
    assert "may be more" in last["next_step"] or last["total"] == 67


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("a cursor under a strange name", "'weiter': 't20'"),
        ("a token with no parameter", "'resume_token': "),
        ("a flag with no parameter", "'isLast': False"),
        ("headers with no parameter", "'x-next-page': '2'"),
    ],
)
def test_what_was_not_understood_is_kept(read, name, kept):
    assert kept in str(read(name, 67)[1]).replace("t25", "t20")
