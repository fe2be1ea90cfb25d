"""tau-bench's airline agent: mine half of its tasks, count calls saved on the others."""

import json
import tempfile
from pathlib import Path

from tests.benchmarks.checks import expect
from tests.support.data import archive
from tests.support.scripted import write_lines
from tests.support.sketch import TEXT, call, many, record, sketch
from toolc.config.model import Config
from toolc.workflows.mined.mine import mine

USER, RESERVATION = "/users/{user_id}", "/reservations/{reservation_id}"
ROUTE = dict.fromkeys(("origin", "destination", "date"), TEXT)
FLIGHTS = many(record(flight_number=TEXT))
TRIP = {"cabin": TEXT, "flights": FLIGHTS, "payment_id": TEXT}
OPERATIONS = {
    "get_user_details": (
        f"GET {USER}",
        call(record(email=TEXT, dob=TEXT, reservations=many(TEXT))),
    ),
    "send_certificate": (f"POST {USER}/certificates", call(body={"amount": TEXT})),
    "get_reservation_details": (
        f"GET {RESERVATION}",
        call(record(reservation_id=TEXT, user_id=TEXT)),
    ),
    "book_reservation": (
        "POST /reservations",
        call(body={"user_id": TEXT, **ROUTE, **TRIP}),
    ),
    "cancel_reservation": (f"DELETE {RESERVATION}", call()),
    "update_reservation_flights": (f"PUT {RESERVATION}/flights", call(body=TRIP)),
    "update_reservation_baggages": (
        f"PUT {RESERVATION}/baggages",
        call(body={"total_baggages": TEXT, "payment_id": TEXT}),
    ),
    "update_reservation_passengers": (
        f"PUT {RESERVATION}/passengers",
        call(body={"passengers": many(record())}),
    ),
    "search_direct_flight": (
        "GET /flights/direct",
        call(FLIGHTS, query=ROUTE, required=ROUTE),
    ),
    "search_onestop_flight": (
        "GET /flights/onestop",
        call(many(FLIGHTS), query=ROUTE, required=ROUTE),
    ),
    "list_all_airports": ("GET /airports", call()),
    "transfer_to_human_agents": ("POST /transfers", call(body={"summary": TEXT})),
}


def converted(episode):
    """Its calls as toolc's lines, less those of tools that are no part of the API."""
    return [
        {
            "episode": f"{episode['task_id']}-{episode['trial']}",
            "operation": made["name"],
            "arguments": json.loads(made["arguments"]),
            "status": 400 if made["result"].startswith("Error") else 200,
            "response_body": made["result"],
        }
        for made in episode["calls"]
        if made["name"] in OPERATIONS
    ]


def saved(lines):
    """Reads of a reservation that an earlier read of its user would have brought along."""
    held, count = set(), 0
    for line in lines:
        if line["operation"] == "get_user_details" and line["status"] == 200:
            held.update(json.loads(line["response_body"])["reservations"])
        elif line["operation"] == "get_reservation_details":
            count += line["arguments"]["reservation_id"] in held
            held.discard(line["arguments"]["reservation_id"])
    return count


def main():
    file = archive("data/traces.tar.xz") / "traces/tau-bench-airline/episodes.jsonl"
    episodes = [json.loads(text) for text in file.read_text().splitlines()]
    # By task, since the trials of one task are much alike.
    halves = [[converted(e) for e in episodes if e["task_id"] % 2 == n] for n in (0, 1)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        named = {
            key: {**op, "operationId": name} for name, (key, op) in OPERATIONS.items()
        }
        api = sketch(folder, named)
        for seen, held_out in (halves, halves[::-1]):
            lines = (line for episode in seen for line in episode)
            mined = mine(api, [write_lines(folder / "calls.jsonl", lines)], Config())
            report(mined, held_out)


def report(mined, held_out):
    found = any(
        step.for_each and not step.optional and step.operation == f"GET {RESERVATION}"
        for workflow in mined.workflows
        if workflow.anchor == f"GET {USER}"
        for step in workflow.steps
    )
    calls = sum(map(len, held_out))
    fewer = sum(map(saved, held_out)) if found else 0
    print(
        f"tau-bench, mined on {mined.episodes} episodes: user with each reservation {found}"
    )
    for workflow in mined.workflows:
        print(f"  {' + '.join(step.operation for step in workflow.steps)}")
    print(f"  it saves {fewer} of {calls} held-out calls ({fewer / calls:.1%})")
    expect(found, "the user comes with each reservation")
