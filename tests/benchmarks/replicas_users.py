"""What each user of the replicas does, and how that compares with what the API saw."""

import asyncio
import re
from collections import Counter
from dataclasses import dataclass, field
from random import Random

from tests.benchmarks.replicas_api import EVENTS, PROJECTS, credential, row_id
from tests.benchmarks.replicas_client import NEW, OLD, Client

TOKEN = "the-servers-own-bearer-token"
_MIX = {"read": 35, "page": 20, "look_up": 15, "add": 12, "set": 10, "delete": 8}
_PAGE = 20
_UNSURE = ("outcome_unknown", "in_progress")


FAULTS = (
    MISREAD := "wrong or failed reads",
    DOUBLED := "adds doubled",
    LOST := "writes lost, though reported done",
    FAILED := "writes failed",
    UNAPPROVED := "deletes sent more often than approved",
    NEEDLESS := "repeats or doubts with no retry to cause them",
)


@dataclass
class Write:
    """As its user saw it."""

    method: str
    what: object
    error: str | None = None
    retries: int = 0
    answers: list[bool] = field(default_factory=list)

    def verdicts(self, times):
        """`times` is how often it reached the API."""
        unsure, deletes = self.error in _UNSURE, self.method == "DELETE"
        if (unsure and not self.retries) or len(self.answers) > 1 + self.retries:
            yield NEEDLESS
        if deletes and times > sum(self.answers):
            yield UNAPPROVED
        if times > 1:
            # By design, a write that sets is sent again once another has come between.
            again = (
                "sets and deletes sent again by a retry" if self.retries else NEEDLESS
            )
            yield DOUBLED if self.method == "POST" else again
        if unsure:
            yield f"writes reported unsure, and {'made' if times else 'not made'}"
        elif self.error == "approval_denied" and not any(self.answers):
            yield "deletes refused by the user"
        elif deletes and times and re.search("not_found|404", self.error or ""):
            yield "deletes made, whose retry found nothing"
        elif self.error:
            yield from (FAILED, f"  with {self.error}")
        else:
            yield "writes done" if times else LOST


class User:
    prefix, size = "desk_", "max_results"
    for_real = (("dry_run", False),)

    def __init__(self, number, urls):
        self._number, self._random = number, Random(number)
        headers = {
            "authorization": f"Bearer {TOKEN}",
            "x-desk-token": credential(number),
        }
        # One in five has a client of the older revision, with a session on each replica.
        self.client = Client(urls, headers, NEW if number % 5 else OLD)
        self._noted, self._writes = Counter(), []
        self._cursor, self._seen = None, 0

    async def call(self, number):
        (job,) = self._random.choices([*_MIX], _MIX.values())
        await getattr(self, f"_{job}")(number)

    def verdicts(self, made):
        yield from self._noted.elements()
        for write in self._writes:
            yield from write.verdicts(made[self._number, write.method, write.what])

    async def _read(self, number):
        id = row_id(self._number, 100 + number)
        result = await self._tool("get_ticket", ticket_id=id)
        self._noted[MISREAD] += result.get("id") != id

    async def _page(self, _):
        cursor = {"cursor": self._cursor} if self._cursor else {}
        result = await self._tool("list_events", **{self.size: _PAGE}, **cursor)
        rows = range(self._seen, self._seen + _PAGE)
        ids, self._cursor = self._ids_and_cursor(result)
        self._seen = rows.stop % EVENTS
        self._noted[MISREAD] += ids != [row_id(self._number, n) for n in rows]
        self._noted[MISREAD] += bool(self._cursor) != bool(self._seen)

    def _ids_and_cursor(self, result):
        return [row[0] for row in result.get("rows", ())], result.get("cursor")

    async def _look_up(self, number):
        which = number % len(PROJECTS)
        result = await self._tool("get_project", **await self._project(PROJECTS[which]))
        self._noted[MISREAD] += result.get("id") != row_id(self._number, which)

    async def _add(self, number):
        title, project = f"Ticket {number}", await self._project(PROJECTS[0])
        # An impatient client sends it to the other replica too.
        copies = 2 if self._random.random() < 0.05 else 1
        self._noted["adds sent to both replicas at once"] += copies - 1
        write = Write("POST", title, retries=copies - 1)
        await self._write(write, "create_ticket", copies, title=title, **project)

    async def _set(self, number):
        title, id = f"Title {number}", row_id(self._number, 10)
        await self._write(
            Write("PATCH", title), "update_ticket", ticket_id=id, title=title
        )

    async def _delete(self, number):
        id, agrees = row_id(self._number, 100 + number), self._random.random() < 0.8
        await self._ask_and_delete(Write("DELETE", id), agrees)

    async def _ask_and_delete(self, write, agrees):
        def answer():
            write.answers.append(agrees)
            return agrees

        await self._write(
            write, "delete_ticket", answer=answer, ticket_id=write.what, reason="Done."
        )

    async def _write(self, write, tool, copies=1, **arguments):
        before, arguments = self.client.retries, arguments | dict(self.for_real)
        results = await asyncio.gather(
            *(self._tool(tool, **arguments) for _ in range(copies))
        )
        errors = [result.get("error") for result in results]
        write.error = errors[0] if all(errors) else None
        write.retries += self.client.retries - before
        self._writes.append(write)

    async def _project(self, name):
        return {"project": name}

    async def _tool(self, tool, answer=None, **arguments):
        return await self.client.call(self.prefix + tool, arguments, answer)


class PeerUser(User):
    """FastMCP takes no names and asks no questions, so its client does both itself."""

    prefix, size, for_real = "", "limit", ()

    def _ids_and_cursor(self, result):
        return [row["id"] for row in result.get("items", ())], result.get("next_cursor")

    async def _ask_and_delete(self, write, agrees):
        write.answers.append(agrees)
        if agrees:
            await self._write(write, "delete_ticket", ticket_id=write.what)
        else:
            await self._tool("get_ticket", ticket_id=write.what)
            self._noted["deletes refused by the user"] += 1

    async def _project(self, name):
        projects = (await self._tool("list_projects"))["result"]
        return {"project_id": next(it["id"] for it in projects if it["name"] == name)}
