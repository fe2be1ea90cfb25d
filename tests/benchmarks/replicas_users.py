"""What each user of the replicas does, and how that compares with what the API saw."""

import asyncio
from collections import Counter
from random import Random

from tests.benchmarks.replicas_api import EVENTS, PROJECTS, credential, row_id
from tests.benchmarks.replicas_client import NEW, OLD, Client

TOKEN = "the-servers-own-bearer-token"
_MIX = {"read": 35, "page": 20, "look_up": 15, "add": 12, "set": 10, "delete": 8}
_PAGE = 20
_UNSURE = ("outcome_unknown", "in_progress")


class User:
    FAULTS = (
        "wrong or failed reads",
        "writes doubled",
        "writes lost, though reported done",
        "writes made, though reported failed",
        "writes failed",
        "deletes made without a yes",
        "questions asked again with no cause",
    )
    prefix, size = "desk_", "max_results"

    def __init__(self, number, urls):
        self._number, self._random = number, Random(number)
        headers = {
            "authorization": f"Bearer {TOKEN}",
            "x-desk-token": credential(number),
        }
        # One in five has a client of the older revision, with a session on each replica.
        self.client = Client(urls, headers, NEW if number % 5 else OLD)
        self._noted, self._writes = Counter(), {}
        self._cursor, self._seen = None, 0

    async def call(self, number):
        (job,) = self._random.choices([*_MIX], _MIX.values())
        await getattr(self, f"_{job}")(number)

    def verdicts(self, made):
        yield from self._noted.elements()
        for (method, what), result in self._writes.items():
            times, error = made[self._number, method, what], result.get("error")
            if times > 1:
                # By design: the API ends in the same state.
                yield (
                    "sets sent twice, harmlessly"
                    if method == "PATCH"
                    else "writes doubled"
                )
            if error in _UNSURE:
                yield f"writes reported unsure, and {'made' if times else 'not made'}"
            elif error == "approval_denied":
                yield (
                    "deletes made without a yes"
                    if times
                    else "deletes refused by the user"
                )
            elif error and times:
                gone = method == "DELETE" and (error == "not_found" or "404" in error)
                yield "deletes retried, and told not found" if gone else self.FAULTS[3]
            elif error:
                yield from ("writes failed", f"  with {error}")
            else:
                yield "writes done" if times else "writes lost, though reported done"

    async def _read(self, number):
        id = row_id(self._number, 100 + number)
        result = await self._tool("get_ticket", ticket_id=id)
        self._noted["wrong or failed reads"] += result.get("id") != id

    async def _page(self, _):
        cursor = {"cursor": self._cursor} if self._cursor else {}
        result = await self._tool("list_events", **{self.size: _PAGE}, **cursor)
        rows = range(self._seen, self._seen + _PAGE)
        ids, self._cursor = self._ids_and_cursor(result)
        self._seen = rows.stop % EVENTS
        self._noted["wrong or failed reads"] += ids != [
            row_id(self._number, n) for n in rows
        ] or bool(self._cursor) != bool(self._seen)

    def _ids_and_cursor(self, result):
        return [row[0] for row in result.get("rows", ())], result.get("cursor")

    async def _look_up(self, number):
        which = number % len(PROJECTS)
        result = await self._tool("get_project", **await self._project(PROJECTS[which]))
        self._noted["wrong or failed reads"] += result.get("id") != row_id(
            self._number, which
        )

    async def _add(self, number):
        title, project = f"Ticket {number}", await self._project(PROJECTS[0])
        # An impatient client sends it to the other replica too.
        copies = 2 if self._random.random() < 0.05 else 1
        self._noted["adds sent to both replicas at once"] += copies - 1
        results = await asyncio.gather(
            *(
                self._write("create_ticket", title=title, **project)
                for _ in range(copies)
            )
        )
        self._writes["POST", title] = results[-1]

    async def _set(self, number):
        title, id = f"Title {number}", row_id(self._number, 10)
        self._writes["PATCH", title] = await self._write(
            "update_ticket", ticket_id=id, title=title
        )

    async def _delete(self, number):
        id, agrees = row_id(self._number, 100 + number), self._random.random() < 0.8
        result = await self._approved(agrees, "delete_ticket", ticket_id=id)
        self._writes["DELETE", id] = result

    async def _approved(self, agrees, tool, **arguments):
        asked, retries = [], self.client.retries
        result = await self._write(
            tool, answer=lambda: asked.append(1) or agrees, reason="Done.", **arguments
        )
        cut_off = self.client.retries - retries
        self._noted["questions asked again with no cause"] += len(asked) > 1 + cut_off
        self._noted["deletes made without a yes"] += not (
            "error" in result or (agrees and asked)
        )
        return result

    async def _project(self, name):
        return {"project": name}

    async def _write(self, tool, **arguments):
        return await self._tool(tool, dry_run=False, **arguments)

    async def _tool(self, tool, answer=None, **arguments):
        return await self.client.call(self.prefix + tool, arguments, answer)


class PeerUser(User):
    """FastMCP takes no names and asks no questions, so its client does both itself."""

    prefix, size = "", "limit"

    def _ids_and_cursor(self, result):
        return [row["id"] for row in result.get("items", ())], result.get("next_cursor")

    async def _approved(self, agrees, tool, **arguments):
        if agrees:
            return await self._tool(tool, **arguments)
        await self._tool("get_ticket", **arguments)
        return {"error": "approval_denied"}

    async def _project(self, name):
        projects = (await self._tool("list_projects"))["result"]
        return {"project_id": next(it["id"] for it in projects if it["name"] == name)}

    async def _write(self, tool, **arguments):
        return await self._tool(tool, **arguments)
