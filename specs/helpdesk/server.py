"""The helpdesk of openapi.yaml. Run it: python specs/helpdesk/server.py"""

import sys
from copy import deepcopy
from datetime import UTC, datetime
from pathlib import Path

# Run as a script, this file would not find its neighbours.
sys.path.append(str(Path(__file__).resolve().parents[2]))

from specs.helpdesk import data
from specs.serving import Answer, Json, Problem, Request, Service, find, main, page

API_KEY = "example-helpdesk-key"


class Helpdesk(Service):
    """A helpdesk with invented data."""

    credential = ("X-Api-Key", API_KEY)

    def __init__(self) -> None:
        super().__init__(
            {
                "GET /users": self.list_users,
                "GET /customers": self.list_customers,
                "GET /customers/{customer_id}": self.get_customer,
                "GET /customers/{customer_id}/transactions": self.list_transactions,
                "GET /customers/{customer_id}/notes": self.list_notes,
                "GET /events": self.list_events,
                "POST /events": self.create_event,
                "GET /locations": self.query_locations,
                "PUT /locations/{location_id}/status": self.mark_location,
            }
        )
        self.events = deepcopy(data.EVENTS)
        self.locations = deepcopy(data.LOCATIONS)

    def list_users(self, request: Request) -> Answer:
        return page(request, data.USERS)

    def list_customers(self, request: Request) -> Answer:
        return page(request, _matching(request, data.CUSTOMERS, "name", "email"))

    def get_customer(self, request: Request, customer_id: str) -> Answer:
        return 200, find(data.CUSTOMERS, "id", customer_id, "customer")

    def list_transactions(self, request: Request, customer_id: str) -> Answer:
        return page(request, _of_customer(data.TRANSACTIONS, customer_id))

    def list_notes(self, request: Request, customer_id: str) -> Answer:
        return page(request, _of_customer(data.NOTES, customer_id))

    def list_events(self, request: Request) -> Answer:
        users = set(request.query.get("user_ids", ()))
        start = _moment(request.param("ends_after", "2000-01-01"))
        end = _moment(request.param("starts_before", "2100-01-01"))
        events = [
            event
            for event in self.events
            if _moment(event["starts_at"]) < end and _moment(event["ends_at"]) > start
            if not users or users.intersection(event["attendee_user_ids"])
        ]
        return page(request, events)

    def create_event(self, request: Request) -> Answer:
        body = request.json("title", "starts_at", "ends_at", "attendee_user_ids")
        if _moment(body["ends_at"]) <= _moment(body["starts_at"]):
            raise Problem(422, "ends_at must be later than starts_at.")
        for user_id in body["attendee_user_ids"]:
            find(data.USERS, "id", user_id, "user")
        if body.get("location_id"):
            find(self.locations, "id", body["location_id"], "location")
        self.events.append(data.record("events", len(self.events), **body))
        return 201, self.events[-1]

    def query_locations(self, request: Request) -> Answer:
        return page(request, _matching(request, self.locations, "name", "address"))

    def mark_location(self, request: Request, location_id: str) -> Answer:
        location = find(self.locations, "id", location_id, "location")
        body = request.json("status")
        location.update(status=body["status"], remark=body.get("remark"))
        return 200, location


def _matching(request: Request, rows: list[Json], *fields: str) -> list[Json]:
    text = request.param("query").casefold()
    return [row for row in rows if any(text in row[f].casefold() for f in fields)]


def _of_customer(rows: list[Json], customer_id: str) -> list[Json]:
    find(data.CUSTOMERS, "id", customer_id, "customer")
    return [row for row in rows if row["customer_id"] == customer_id]


def _moment(text: object) -> datetime:
    try:
        moment = datetime.fromisoformat(str(text))
    except ValueError:
        raise Problem(422, f"{text!r} is not a date and time.") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


if __name__ == "__main__":
    main(Helpdesk())
