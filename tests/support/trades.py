"""A shop, a build service and a help desk, and scripts of how agents use them.

Whatever stands for a private value holds the word `planted`.
"""

import itertools
import uuid
from collections import Counter

from tests.support.scripted import choice
from tests.support.server import Answer
from tests.support.services import HOST, Service
from tests.support.sketch import NAMED, NUMBER, TEXT, many, record

_ids = itertools.count(1000)
_polls = Counter()
THING = record(id=TEXT, name=TEXT)


def _number(key):
    return int(key.rpartition("_")[2])


def _next_state(key, *states):
    _polls[key] += 1
    return states[min(_polls[key], len(states)) - 1]


def _made(prefix):
    return lambda request, *_: {"id": f"{prefix}_planted_{next(_ids)}", **request.json}


def shop():
    """Text ids, and `data` around every reply."""
    api = Service()

    def on(key, returns, handler, **more):
        api.on(key, record(data=returns), lambda *a: {"data": handler(*a)}, **more)

    def order(_, key):
        n = _number(key)
        lines = [{"product_id": f"prod_planted_{n * 3 + k}"} for k in range(2 + n % 2)]
        return {"id": key, "customer_id": f"cus_planted_{n}", "lines": lines}

    def customer(_, key):
        return {"id": key, "name": "Ann", "logins": {"planted@example.com": 1}}

    def shipments(_, key):
        return [{"id": f"shp_planted_{_number(key) * 2 + k}"} for k in range(2)]

    categories = [{"id": f"cat_planted_{k}", "name": f"Aisle {k}"} for k in range(9)]
    lines = many(record(product_id=TEXT))
    on("GET /orders/{order_id}", record(id=TEXT, customer_id=TEXT, lines=lines), order)
    on("GET /orders/{order_id}/shipments", many(THING), shipments)
    on("GET /orders/{order_id}/notes", many(THING), lambda *_: [{"name": "Ring twice"}])
    on("POST /orders/{order_id}/hold", THING, _made("hold"), body={"note": TEXT})
    on("GET /customers/{customer_id}", {"type": "object"}, customer)
    on("GET /products/{product_id}", THING, lambda _, key: {"id": key, "name": "Cup"})
    on("GET /shipments/{id}/events", many(THING), lambda _, key: [{"name": key}])
    on("GET /categories", many({"type": "object"}), lambda _: categories)
    on("POST /products", THING, _made("prod"), body={"name": TEXT, "aisle": TEXT})
    on("POST /carts", THING, _made("cart"), body={"name": TEXT})
    on("POST /carts/{cart_id}/items", THING, _made("item"), body={"sku": TEXT})
    on("POST /carts/{cart_id}/checkout", THING, _made("ord"), body={"currency": TEXT})
    on("GET /notifications", many(THING), lambda _: [])
    on("POST /coupons", THING, _made("coupon"), body={"name": TEXT})
    on("DELETE /coupons/{coupon_id}", THING, lambda *_: {})

    def look_at_order(get, n):
        get("GET /notifications")
        found = get(f"GET /orders/ord_planted_{n}")["data"]
        get(f"GET /customers/{found['customer_id']}")
        for line in found["lines"]:
            get(f"GET /products/{line['product_id']}")
        for shipment in get(f"GET /orders/{found['id']}/shipments")["data"]:
            get(f"GET /shipments/{shipment['id']}/events")
        if n % 2:
            get(f"GET /orders/{found['id']}/notes")
        else:
            get(f"POST /orders/{found['id']}/hold", {"note": f"planted {n}"})
        for path in ("u/planted", "invites/planted", "reset/planted@example.com"):
            get(f"GET /{path}")

    def add_product(get, n):
        get("GET /notifications")
        aisle = get("GET /categories")["data"][n % 9]["id"]
        get("POST /products", {"name": f"planted {n}", "aisle": aisle})

    def buy(get, n):
        cart = get("POST /carts", {"name": f"planted {n}"})["data"]["id"]
        get("GET /notifications")
        get(f"POST /carts/{cart}/items", {"sku": f"planted-{n}"})
        get(f"POST /carts/{cart}/checkout", {"currency": "planted"})

    def try_coupon(get, n):
        coupon = get("POST /coupons", {"name": f"planted {n}"})["data"]["id"]
        get(f"DELETE /coupons/{coupon}")

    return api, (look_at_order, add_product, buy, try_coupon)


def builds():
    """Numbers for ids, and work that is accepted and then polled."""
    api = Service(build_id=NUMBER, job_id=NUMBER)
    build = record(id=NUMBER, state=choice("queued", "running", "passed", "failed"))

    def read_build(_, key):
        state = "failed" if int(key) < 1000 else _next_state(key, "running", "passed")
        return {"id": int(key), "state": state}

    def jobs(_, key):
        n = int(key)
        return [{"id": n * 10 + k, "broken": k == n % 4} for k in range(4)]

    def start(*_):
        return Answer({"id": next(_ids), "state": "queued"}, 202)

    def export(_):
        url = f"{HOST}/operations/planted-{next(_ids)}?v=1"
        return Answer(None, 202, {"Location": url})

    def operation(_, key):
        return {"status": _next_state(key, "InProgress", "Succeeded")}

    pools = [{"id": 40 + k, "name": f"pool {k}"} for k in range(6)]
    api.on("POST /apps/{app}/builds", build, start, body={"branch": TEXT})
    api.on("GET /builds/{build_id}", build, read_build)
    api.on("GET /builds/{build_id}/jobs", many(record(id=NUMBER)), jobs)
    api.on("GET /jobs/{job_id}/log", None, lambda _, key: f"ERROR in job {key}")
    api.on("POST /exports", None, export, body={"kind": TEXT})
    api.on("GET /operations/{id}", record(status=TEXT), operation)
    api.on("GET /apps/{app}/release", record(tag=TEXT), lambda _, a: {"tag": f"v-{a}"})
    api.on("GET /apps/{app}/compare/{range}", THING, lambda *given: {"name": given[2]})
    api.on("GET /pools", None, lambda _: pools)
    api.on("POST /runners", NAMED, lambda r: r.json, body={"pool_id": NUMBER})

    def run(get, n):
        made = get(f"POST /apps/planted{n}/builds", {"branch": "planted"})
        while get(f"GET /builds/{made['id']}")["state"] != "passed":
            pass

    def find_cause(get, n):
        get(f"GET /builds/{n}")
        for job in get(f"GET /builds/{n}/jobs"):
            if job["broken"]:
                get(f"GET /jobs/{job['id']}/log")

    def make_export(get, n):
        url = get("POST /exports", {"kind": f"planted {n}"})["Location"]
        while get(f"GET {url.removeprefix(HOST)}")["status"] != "Succeeded":
            pass

    def see_changes(get, n):
        tag = get(f"GET /apps/planted{n}/release")["tag"]
        get(f"GET /apps/planted{n}/compare/{tag}...planted")

    def add_runner(get, n):
        get("POST /runners", {"pool_id": get("GET /pools")[n % 6]["id"]})

    return api, (run, find_cause, make_export, see_changes, add_runner)


def uuid_of(*seed):
    return str(uuid.uuid5(uuid.NAMESPACE_DNS, repr(seed)))


def desk():
    """UUIDs, camel case and nested bodies."""
    api = Service()

    def ticket(_, key):
        people = {"assigneeId": uuid_of(key), "reporter": {"id": uuid_of(key, 2)}}
        return {"id": key, "version": uuid_of(key, 1), **people}

    def made(request, *_):
        return {"id": uuid_of(next(_ids)), **request.json}

    source = record(draftId=TEXT, format=TEXT)
    api.on("GET /tickets/{ticketId}", record(id=TEXT, assigneeId=TEXT), ticket)
    api.on("PUT /tickets/{ticketId}", THING, made, body={"version": TEXT})
    api.on("GET /tickets/{ticketId}/sla", THING, lambda *_: Answer({}, 404))
    api.on("GET /users/{userId}", THING, lambda _, key: {"name": key[:8]})
    api.on("POST /drafts", THING, made, body={"name": TEXT})
    api.on("POST /articles", THING, made, body={"source": source})

    def view(get, n):
        found = get(f"GET /tickets/{uuid_of(n)}")
        get(f"GET /tickets/{found['id']}/sla")
        for user in sorted((found["assigneeId"], found["reporter"]["id"])):
            get(f"GET /users/{user}")
        if n % 2:
            get(f"PUT /tickets/{found['id']}", {"version": found["version"]})

    def publish(get, n):
        draft = get("POST /drafts", {"name": f"planted {n}"})["id"]
        get("POST /articles", {"source": {"draftId": draft, "format": "planted"}})

    return api, (view, publish)
