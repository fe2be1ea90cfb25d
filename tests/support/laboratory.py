"""An invented laboratory, and scripted agents that read a client's last abnormal result.

Unlike the scheduler, it sorts by an object, counts time in seconds, and has a flag where
the scheduler has a state. Another job, which writes, comes in between.
"""

import random

from tests.support.scripted import choice, line
from tests.support.sketch import NUMBER, TEXT, call, document, many, record

FLAG = {"type": "boolean"}
CLIENT = record(id=TEXT, name=TEXT, email=TEXT)
ORDER = record(id=TEXT, clientId=TEXT, placedAt=NUMBER, kind=choice("soil", "water"))
TEST = record(id=TEXT, orderId=TEXT, abnormal=FLAG, rush=FLAG)
SORT = record(field=choice("placedAt", "kind"), direction=choice("asc", "desc"))


def query(thing, row, **body):
    reply = record(items=many(row), nextCursor=TEXT)
    body |= {"cursor": TEXT, "limit": NUMBER}
    return call(reply, body=body, summary=f"Search {thing}")


def among(name):
    return record(**{name: record(**{"in": many(TEXT)})})


SPEC = document(
    {
        "POST /clients/search": query("clients", CLIENT, where=record(email=TEXT)),
        "POST /orders/search": query(
            "orders", ORDER, where=among("clientId"), sort=SORT
        ),
        "POST /tests/search": query("tests", TEST, where=among("orderId")),
        "GET /orders/{id}/tests": call(many(TEST)),
        "GET /tests/{id}/readings": call(many(record(at=NUMBER, value=NUMBER))),
        "GET /instruments": call(many(record(id=TEXT, name=TEXT))),
        "POST /instruments/{id}/calibrate": call(record(id=TEXT)),
    }
)


def traffic(episodes=6, seed=0, *, ids=True, by_whim=False):
    dice, lines = random.Random(seed), []

    def new(prefix):
        return f"{prefix}_{dice.getrandbits(40):010x}"

    def ask(request, rows, send=None):
        if dice.random() < 0.2:
            lines.append(line(request, {"error": "busy"}, send=send, status=429))
        lines.append(line(request, {"items": rows} if send else rows, send=send))

    for number in range(episodes):
        start = len(lines)
        client = {
            "id": new("cli"),
            "name": f"Farm {number}",
            "email": f"f{number}@x.test",
        }
        orders = [
            {"id": new("ord"), "clientId": client["id"], "placedAt": 1_790_000_000 + at}
            | {"kind": dice.choice(["soil", "water"])}
            for at in dice.sample(range(10**6), dice.randint(2, 5))
        ]
        ask("POST /clients/search", [client], {"where": {"email": client["email"]}})
        newest = sorted(orders, key=lambda it: -it["placedAt"])
        body = {"where": {"clientId": {"in": [client["id"]]}}}
        if dice.random() < 0.5:
            sort = {"sort": {"field": "placedAt", "direction": "desc"}}
            ask("POST /orders/search", newest, body | sort)
        else:
            ask("POST /orders/search", orders, body)
        order = newest[0]["id"]
        tests = [
            {
                "id": new("tst"),
                "orderId": order,
                "abnormal": it,
                "rush": dice.random() < 0.3,
            }
            for it in dice.sample([True, False, False, False], 4)
        ]
        if dice.random() < 0.4:
            ask(f"GET /orders/{order}/tests", tests)
        else:
            ask("POST /tests/search", tests, {"where": {"orderId": {"in": [order]}}})
        test = (
            dice.choice(tests) if by_whim else max(tests, key=lambda it: it["abnormal"])
        )
        ask(f"GET /tests/{test['id']}/readings", [{"at": 1, "value": 7}])
        if dice.random() < 0.4:
            ask("GET /instruments", [{"id": (tool := new("ins")), "name": "Scale"}])
            ask(f"POST /instruments/{tool}/calibrate", {"id": tool})
        for one in lines[start:] if ids else ():
            one["episode"] = number
    return lines
