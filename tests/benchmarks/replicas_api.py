"""The API behind the replicas, which also judges them.

Every id says whose row it is. Names and titles are the same for all users, so a cached
name or a ledger entry that crossed between users would show.
"""

import asyncio
import json
import re
import socket
from collections import Counter
from contextlib import asynccontextmanager

import uvicorn
from starlette.requests import Request
from starlette.responses import JSONResponse

from tests.support.sketch import NUMBER, TEXT, call, document, many, record

PROJECTS = ("Apollo", "Borealis", "Cassini")
EVENTS = 60
_PER_USER = 1_000_000
_PROJECT = record(id=NUMBER, name=TEXT)
_TICKET = record(id=NUMBER, title=TEXT)
_EVENTS = record(items=many(record(id=NUMBER, text=TEXT)), next_cursor=TEXT)
_OPERATIONS = {
    "GET /projects": call(many(_PROJECT), operationId="list_projects"),
    "GET /projects/{project_id}": call(_PROJECT, operationId="get_project"),
    "POST /projects/{project_id}/tickets": call(
        _TICKET, body={"title": TEXT}, operationId="create_ticket"
    ),
    "GET /tickets/{ticket_id}": call(_TICKET, operationId="get_ticket"),
    "PATCH /tickets/{ticket_id}": call(
        _TICKET, body={"title": TEXT}, operationId="update_ticket"
    ),
    "DELETE /tickets/{ticket_id}": call(_TICKET, operationId="delete_ticket"),
    "GET /events": call(
        _EVENTS, query={"cursor": TEXT, "limit": NUMBER}, operationId="list_events"
    ),
}
SPEC = document(_OPERATIONS, project_id=NUMBER, ticket_id=NUMBER) | {
    "security": [{"token": []}],
    "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
}
CONFIG = {
    "name": "desk",
    "tools": {
        it["operationId"]: {"name": it["operationId"]} for it in _OPERATIONS.values()
    },
}


def credential(user):
    return f"credential-of-user-{user}"


def row_id(user, number):
    return user * _PER_USER + number


class Desk:
    def __init__(self):
        self.as_wrong_user = 0
        self.writes = Counter()
        """By user, method, and the title or the deleted id."""
        self.on_write = lambda replica, method: None
        """Called once a write is made, before it is answered."""

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        body = await request.body()
        status, reply = self._answer(request, json.loads(body or "{}"))
        await JSONResponse(reply, status)(scope, receive, send)

    def _answer(self, request, body):
        method, path, query = request.method, request.url.path, request.query_params
        bearer = request.headers.get("authorization", "")
        signed = re.fullmatch(f"Bearer {credential('([0-9]+)')}", bearer)
        ids = [int(it) for it in re.findall(r"\d+", f"{path} {query.get('cursor')}")]
        user = signed and int(signed[1])
        if not user or any(id // _PER_USER != user for id in ids):
            self.as_wrong_user += 1
            return 403, {"message": "This is not yours."}
        if path.startswith("/tickets") and self.writes[user, "DELETE", ids[0]]:
            self.writes[user, method, ids[0]] += method == "DELETE"
            return 404, {"message": "There is no such ticket."}
        if method != "GET":
            self.writes[user, method, body.get("title") or ids[0]] += 1
            self.on_write(int(request.headers["x-replica"]), method)
            return 200, {"id": ids[0] + 1000 * (method == "POST"), **body}
        projects = [
            {"id": row_id(user, n), "name": it} for n, it in enumerate(PROJECTS)
        ]
        if path == "/events":
            start = ids[0] % _PER_USER if ids else 0
            return 200, _events(user, start, int(query.get("limit", 20)))
        if path.startswith("/projects"):
            return 200, projects[ids[0] % _PER_USER] if ids else projects
        return 200, {"id": ids[0], "title": "The printer is out of paper"}


def _events(user, start, size):
    end = min(start + size, EVENTS)
    rows = [{"id": row_id(user, n), "text": "Signed in"} for n in range(start, end)]
    more = {"next_cursor": f"at-{row_id(user, end)}"} if end < EVENTS else {}
    return {"items": rows, **more}


@asynccontextmanager
async def running(desk):
    """In this event loop, on loopback. Gives the base URL."""
    config = uvicorn.Config(
        desk, lifespan="off", log_level="critical", timeout_keep_alive=600
    )
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        task = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            await task
