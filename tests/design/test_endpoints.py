import pytest

from tests.support.designed import arguments, designed
from tests.support.sketch import NAMED, NUMBER, TEXT, call, many


@pytest.mark.parametrize("location", ["body", "query"])
def test_an_idempotency_key_is_derived_wherever_the_api_takes_it(
    tmp_path, server, location
):
    operation = call(NAMED, **{location: {"idempotency_key": TEXT, "note": TEXT}})
    package = designed(tmp_path, {"POST /payments": operation})
    assert "idempotency_key" not in arguments(package, "POST /payments")

    server.on("* *", {"id": 1})
    box = package.toolbox(server.url)
    for note in ("a", "b"):
        box.call_sync("x_create_payment", {"note": note, "dry_run": False})
    sent = [r.json if location == "body" else r.query for r in server.requests]
    assert len({values["idempotency_key"] for values in sent}) == 2


def test_the_last_page_of_a_list_is_not_called_cut(tmp_path, server):
    rows = [{"id": n, "name": f"row {n}"} for n in range(3)]
    operation = call(many(NAMED), query={"offset": NUMBER, "limit": NUMBER})
    box = designed(tmp_path, {"GET /rows": operation}).toolbox(server.url)

    def page(request):
        return rows[int(request.query.get("offset", 0)) :][
            : int(request.query["limit"])
        ]

    server.on("GET /rows", page)
    first = box.call_sync("x_list_rows", {"max_results": 2}).data
    last = box.call_sync(
        "x_list_rows", {"max_results": 2, "cursor": first["cursor"]}
    ).data
    assert first["truncated"]
    assert (last["shown"], last["total"]) == (1, 3)
    assert "truncated" not in last
