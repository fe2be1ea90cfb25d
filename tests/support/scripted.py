"""An invented shop, and scripted traces of it in toolc's own format."""

import json

from tests.support.sketch import NAMED, NUMBER, TEXT, call, many, record, sketch
from toolc.config.model import Config, MinedConfig
from toolc.workflows.mined.mine import mine


def choice(*values):
    return {"type": "string", "enum": list(values)}


ORDER = record(id=NUMBER, number=NUMBER, customer_id=TEXT)
PARCEL = record(id=NUMBER, state=choice("lost", "delivered"))
EXPORT = record(id=TEXT, status=choice("queued", "running", "ready", "failed"))
OPERATIONS = {
    "GET /health": call(record(up=TEXT)),
    "GET /orders": call(
        many(ORDER), query={"q": TEXT, "team": TEXT, "view": choice("open", "all")}
    ),
    "POST /orders": call(
        ORDER, body={"note": TEXT, "team_id": NUMBER, "tag_ids": many(NUMBER)}
    ),
    "GET /orders/{order_id}": call(ORDER, query={"since": TEXT}),
    "PUT /orders/{order_id}": call(ORDER, body={"version": TEXT, "note": TEXT}),
    "DELETE /orders/{order_id}": call(),
    "GET /orders/{order_id}.{format}": call(),
    "GET /orders/{order_id}/items": call(many(NAMED), query={"since": TEXT}),
    "POST /orders/{order_id}/items": call(NAMED, body={"sku": TEXT}),
    "GET /orders/{order_id}/notes": call(many(record(text=TEXT))),
    "GET /orders/{order_id}/alerts": call(many(record(text=TEXT))),
    "GET /orders/{order_id}/files/{path}": call(),
    "GET /orders/{order_id}/parcels": call(many(PARCEL)),
    "POST /orders/{order_id}/submit": call(ORDER),
    "GET /parcels/{parcel_id}/scans": call(many(record(place=TEXT))),
    "GET /customers/{customer_id}": call(record(id=TEXT, plan_id=TEXT)),
    "POST /customers/{customer_id}/reminders": call(),
    "GET /plans/{plan_id}": call(record(id=TEXT)),
    "GET /catalog/current": call(record(edition=TEXT)),
    "GET /catalog/changes/{range}": call(record(total=NUMBER)),
    "GET /teams": call(many(NAMED), query={"name": TEXT}),
    "GET /teams/{team_id}/members": call(many(NAMED)),
    "DELETE /teams/{team_id}": call(),
    "GET /tags": call(many(NAMED)),
    "POST /tags": call(NAMED, body={"name": TEXT}),
    "POST /exports": call(EXPORT, body={"note": TEXT}),
    "GET /exports/{export_id}": call(EXPORT),
    "POST /imports": call(record(id=TEXT), body={"note": TEXT}),
    "GET /imports/{import_id}": call(record(id=TEXT, status=TEXT)),
}


def shop(folder):
    numbers = dict.fromkeys(("order_id", "parcel_id", "team_id"), NUMBER)
    return sketch(folder, OPERATIONS, format=choice("pdf", "csv"), **numbers)


def line(request, reply=None, *, send=None, **more):
    """One call, from a request such as `GET /orders/1`."""
    method, path = request.split()
    url = f"https://shop.test{path}"
    return {
        "method": method,
        "url": url,
        "request_body": send,
        "response_body": reply,
        **more,
    }


def times(count, script):
    """Episodes of a script, which gets a different number each time."""
    return [script(number) for number in range(1, count + 1)]


def write_lines(file, lines):
    file.write_text("".join(f"{json.dumps(one)}\n" for one in lines))
    return file


def mined_from(api, folder, episodes, **verdicts):
    lines = (
        {**one, "episode": number}
        for number, episode in enumerate(episodes)
        for one in episode
        if one
    )
    file = write_lines(folder / "calls.jsonl", lines)
    return mine(api, [file], Config(mined=MinedConfig(**verdicts)))
