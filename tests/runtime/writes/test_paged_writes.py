"""Some APIs change a collection one page at a time."""

import pytest

from tests.support.designed import designed
from tests.support.server import Answer
from tests.support.sketch import NAMED, call, crud

ROWS = [{"id": 1}, {"id": 2}]
PORT = {"type": "string", "format": "int-or-string"}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    operations = {
        **crud("/kilns"),
        "OPTIONS /kilns/{id}": call(),
        "DELETE /kilns": call(),
        "POST /probes": call(NAMED, body={"port": PORT}),
    }
    return designed(tmp_path_factory.mktemp("paged"), operations)


def write(package, server, operation, **arguments):
    with package.toolbox(server.url, approve=lambda approval: True) as box:
        name = package.entry(operation)["name"]
        return box.call_sync(name, {"dry_run": False, **arguments}).data


@pytest.mark.parametrize(
    ("body", "headers", "said"),
    [
        ({"data": ROWS}, {"Next-Page": "/kilns?_token=abc"}, "values _token=abc"),
        (ROWS, {"Link": '</kilns?page=2>; rel="next"'}, "values page=2"),
        ({"kilns": ROWS, "total_entries": 3}, {}, "only these 2 rows"),
        ({"kilns": ROWS, "total_entries": 2}, {}, None),
        ({"id": 1, "shelves": ROWS, "total_entries": 3}, {}, None),
    ],
)
def test_a_write_that_answers_with_a_page_says_so(package, server, body, headers, said):
    server.on("DELETE /kilns", Answer(body, headers=headers))
    server.on("GET /kilns", ROWS)
    done = write(package, server, "DELETE /kilns", reason="Asked.")
    assert said in str(done["incomplete"]) if said else "incomplete" not in done


def test_a_write_is_not_checked_with_options(package, server):
    server.on("* *", Answer(status=500))
    failed = write(package, server, "PATCH /kilns/{id}", kiln="id:1", name="Big")
    assert failed["check_with"] == package.entry("GET /kilns/{id}")["name"]


@pytest.mark.parametrize("port", [8080, "http"])
def test_an_int_or_string_is_sent_as_it_was_given(package, server, port):
    server.on("POST /probes", {"id": 1})
    write(package, server, "POST /probes", port=port)
    assert server.requests[-1].json == {"port": port}
