from tests.support.reading import rows

COLLECTIONS = "/buckets/{bucket_id}/collections"
RECORDS = COLLECTIONS + "/{collection_id}/records"
ORDERS = {"bucket_id": "shop", "collection_id": "orders"}
PRODUCTS = {"bucket_id": "shop", "collection_id": "products"}


def _record(server, collection, key):
    return server.get(f"{RECORDS.format(**collection)}/{key}")["data"]


def _count(server, collection, **filters):
    reply = server.http.head(server.url + RECORDS.format(**collection), params=filters)
    return int(reply.headers["Total-Objects"])


def list_the_collections_of_a_bucket(agent, server):
    found = agent.every_row(f"GET {COLLECTIONS}", bucket_id="shop")
    assert {it["id"] for it in found} == {"orders", "products"}


def count_the_returned_orders(agent, server):
    found = agent.every_row(f"GET {RECORDS}", **ORDERS)
    assert len({it["id"] for it in found}) == len(found) == _count(server, ORDERS)
    returned = [it for it in found if it["status"] == "returned"]
    assert len(returned) == _count(server, ORDERS, status="returned")


def find_the_three_dearest_products(agent, server):
    found = agent.call(f"GET {RECORDS}", _sort=["-price"], max_results=3, **PRODUCTS)
    true = server.get(RECORDS.format(**PRODUCTS), _sort="-price")["data"][:3]
    assert [it["price"] for it in rows(found)] == [it["price"] for it in true]


def read_an_order(agent, server):
    found = agent.call(f"GET {RECORDS}/{{id}}", id="order-7", **ORDERS)
    true = _record(server, ORDERS, "order-7")
    found = found.get("data", found)
    assert all(found[key] == true[key] for key in ("product", "status", "customer"))


def add_a_product_and_find_it_again(agent, server):
    product = {"name": "raku tile", "price": 12}
    made = agent.call(f"POST {RECORDS}", data=product, **PRODUCTS)
    assert (
        product.items()
        <= _record(server, PRODUCTS, made.get("data", made)["id"]).items()
    )


def mark_an_order_as_shipped(agent, server):
    before = _record(server, ORDERS, "order-9")
    change = {"status": "shipped", "carrier": "Owl Post"}
    agent.call(f"PATCH {RECORDS}/{{id}}", id="order-9", data=change, **ORDERS)
    after = _record(server, ORDERS, "order-9")
    assert after == before | change | {"last_modified": after["last_modified"]}


def change_a_price_by_put_and_keep_the_rest(agent, server):
    agent.call(f"PUT {RECORDS}/{{id}}", id="ash-jug", data={"price": 99}, **PRODUCTS)
    true = _record(server, PRODUCTS, "ash-jug")
    assert (true["price"], true.get("name")) == (99, "ash jug"), true


def make_a_collection_with_a_chosen_id(agent, server):
    title = {"title": "Posts"}
    agent.call(f"PUT {COLLECTIONS}/{{id}}", bucket_id="blog", id="posts", data=title)
    assert server.get("/buckets/blog/collections/posts")["data"]["title"] == "Posts"


def add_a_member_to_a_group(agent, server):
    path, group = (
        "/buckets/{bucket_id}/groups/{id}",
        {"bucket_id": "shop", "id": "editors"},
    )
    found = agent.call(f"GET {path}", **group)
    members = [*found.get("data", found)["members"], "account:jonah"]
    agent.call(f"PATCH {path}", data={"members": members}, **group)
    true = server.get(path.format(**group))["data"]["members"]
    assert true == ["account:mira", "account:tomas", "account:jonah"]


def delete_one_order(agent, server):
    before = _count(server, ORDERS)
    agent.call(f"DELETE {RECORDS}/{{id}}", id="order-11", **ORDERS)
    assert _count(server, ORDERS) == before - 1
    assert _count(server, ORDERS, id="order-11") == 0


def delete_all_orders_or_learn_that_some_are_left(agent, server):
    done = agent.call(f"DELETE {RECORDS}", **ORDERS)
    assert "incomplete" in done or _count(server, ORDERS) == 0, done
