"""A paging parameter that was an argument stays one, though toolc now drives it too."""

from tests.support.designed import designed
from tests.support.reading import rows
from tests.support.sketch import NAMED, NUMBER, call, many

LIST = "GET /users"
USERS = [{"id": n, "name": f"u{n}"} for n in range(12)]


def test_it_still_says_where_to_start(tmp_path, server):
    def build(**config):
        operations = {
            LIST: call(many(NAMED), query={"offset": NUMBER, "limit": NUMBER})
        }
        return designed(tmp_path, operations, config={"tools": {LIST: config}})

    def page(request):
        return USERS[int(request.query.get("offset", 0)) :][:5]

    server.on(LIST, page)
    build(paging=False)
    with build().toolbox(server.url) as box:
        whole = box.call_sync("x_list_users", {}).data
        rest = box.call_sync("x_list_users", {"offset": 4}).data
    assert (rows(whole), whole["total"]) == (USERS, 12)
    assert rows(rest) == USERS[4:] and "total" not in rest
    driven = build(paging={"offset": "offset", "size": "limit"})
    assert "offset" not in driven.entry(LIST)["arguments"]
