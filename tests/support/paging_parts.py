"""Servers put together at random from the parts of paging, and a verdict on each read."""

import json
import random
from contextlib import suppress
from urllib.parse import parse_qsl, urlencode

from tests.support.sketch import NAMED, NUMBER, TEXT, call, many, record, sketch
from toolc.runtime import Endpoint, Response, ToolError
from toolc.runtime.http.request import Request
from toolc.runtime.lists.habits import Habits
from toolc.runtime.lists.paging import EVERY_ROW, read_list

PARTS = {
    "style": ["page", "page", "offset", "offset", "cursor", "after", "link", "size"],
    "base": [0, 1],
    "states_base": [False, True],
    "required": [False, False, True],
    "in_body": [False, False, True],
    "takes_size": [False, True, True],
    "cap": [1, 3, 7, 10, 12, 25, 30, 100],
    "promise": [{}, {}, {"default": 20}, {"maximum": 100}],
    "envelope": ["", "data", "result.items"],
    "described": [False, True, True, True],
    "total": [None, None, "header", "body", "this page"],
    "way_on": [None, None, "flag", "header link", "body link"],
    "past_the_end": ["empty", "empty", "empty", "refused", "last page"],
    "fault": [None] * 6 + [400, 403, 500, "html", "repeat", "error", "add", "remove"],
    "closes_rows": [False, False, False, True],
    "filters_pages": [False] * 9 + [True],
    "count": [0, 1, 2, 7, 10, 25, 30, 31, 50, 61],
}
_PARAMETERS = {"after": "starting_after", "link": "k", "size": None}


class List:
    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.parts = {name: chance.choice(values) for name, values in PARTS.items()}
        vars(self).update(self.parts)
        self.rows = [{"id": n, "name": f"Boat {n}"} for n in range(self.count)]
        self.parameter = _PARAMETERS.get(self.style, self.style)
        self.counts = self.style in ("page", "offset")
        self.fault_at, self.requests, self.last = chance.randint(2, 5), 0, None
        if self.style == "link":
            self.way_on = chance.choice(["header link", "body link"])
        elif self.style == "size":
            self.way_on, self.takes_size = None, True
        self.in_body &= self.described and "link" not in (self.way_on or "")
        self.required &= self.counts and self.described

    @property
    def misleads(self):
        """Whether its spec or its replies make a page look like the last one."""
        is_capped = self.takes_size and self.promise and self.cap < 20
        is_false = is_capped or self.total == "this page" or self.filters_pages
        # These faults give the very reply that a shorter list would.
        hides_page_zero = (self.style, self.base, self.fault_at) == ("page", 0, 2)
        is_hidden = self.fault == "repeat" or (self.fault == 400 and self.required)
        if is_hidden and hides_page_zero:
            return True
        return bool(is_false) or (self.fault, self.style) == ("repeat", "size")

    def is_shown(self, row):
        return not (self.filters_pages and row["id"] % 9 == 8)

    def operation(self):
        given = {"limit": NUMBER | self.promise} if self.takes_size else {}
        if self.counts:
            stated = {"default": self.base} if self.states_base else {}
            given[self.parameter] = {**NUMBER, **stated}
        elif self.style in ("cursor", "after"):
            given[self.parameter] = TEXT
        answer = many(NAMED)
        for key in reversed(self.envelope.split(".") if self.envelope else ()):
            answer = record(**{key: answer})
        if self.envelope and self.style == "cursor":
            answer["properties"]["next_cursor"] = TEXT
        required = [self.parameter] * self.required
        if not self.in_body:
            return call(self.described and answer, query=given, required=required)
        operation = call(answer, body=given or {"q": TEXT})
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        schema["required"] = required
        return operation

    async def send(self, request):
        self.requests += 1
        url = request.url("http://api")
        asked = request.body or dict(parse_qsl(url.partition("?")[2]))
        fault = self.fault if self.requests == self.fault_at else None
        if isinstance(fault, int) or (self.required and self.parameter not in asked):
            raise ToolError("failed", "No.", status=fault or 400)
        if fault in ("html", "error"):
            return Response(
                {"html": "<p>Sign in", "error": {"error": "Busy"}}[fault], url=url
            )
        if fault == "repeat" and self.last:
            return self.last
        if fault == "add":
            self.rows.insert(0, {"id": -1, "name": "New"})
        if fault == "remove":
            gone = self.chance.choice([0, 0, 5, 11])
            del self.rows[gone : gone + 1]
        self.last = self._page(asked, url)
        return self.last

    def _page(self, asked, url):
        size = min(int(asked.get("limit", 20) if self.takes_size else 20), self.cap)
        at = asked.get(self.parameter)
        start = 0
        if at is not None and self.counts:
            start = max(int(at) - self.base, 0) * (size if self.style == "page" else 1)
        elif at is not None:
            start = sum(row["id"] <= int(str(at).strip("t")) for row in self.rows)
        if start >= len(self.rows) > 0 and self.counts:
            if self.past_the_end == "refused":
                raise ToolError("not_found", "No such page.", status=404)
            if self.past_the_end == "last page":
                start = (len(self.rows) - 1) // size * size
        rows, more = self.rows[start : start + size], start + size < len(self.rows)
        following = more and {
            "page": start // size + 1 + self.base,
            "offset": start + size + self.base,
            "after": rows[-1]["id"],
        }.get(self.style, f"t{rows[-1]['id']}")
        link = "?" + urlencode({**asked, self.parameter: following}) if more else None
        said = {"next_cursor": following or None} if self.style == "cursor" else {}
        said |= {"flag": {"has_more": more}, "body link": {"next": link}}.get(
            self.way_on, {}
        )
        rows = list(filter(self.is_shown, rows))
        total = sum(
            map(self.is_shown, rows if self.total == "this page" else self.rows)
        )
        said |= {"total_count": total} if self.total in ("body", "this page") else {}
        headers = {"x-total-count": str(total)} if self.total == "header" else {}
        if link and self.way_on == "header link":
            headers["link"] = f'<{link}>; rel="next"'
        body = rows
        for key in reversed(self.envelope.split(".") if self.envelope else ()):
            body = {key: body}
        if not self.envelope:
            spelled = {k.replace("_", "-"): str(v or "") for k, v in said.items()}
            headers |= {f"x-{name}": value for name, value in spelled.items()}
        body = body | said if self.envelope else body
        return Response(json.loads(json.dumps(body)), headers=headers, url=url)


async def verdict(seed, folder, strict=False):
    """`whole`, `partial` if a result says that it is not, or else what is wrong.

    `strict` reads the list as a write, a query or a script does.
    """
    served = List(seed)
    key = "POST /boats/search" if served.in_body else "GET /boats"
    op = sketch(folder, {key: served.operation()}).operations[key]
    endpoint = Endpoint(*key.split(), effect="read", rows=op.rows, paging=op.paging)
    request = Request(endpoint, body={} if served.in_body else None)
    seen, cursor, doubted, changed = [], None, False, False
    habits = Habits()
    for _ in range(200):
        reply = None
        with suppress(ToolError):
            wanted = EVERY_ROW if strict else served.chance.choice([5, 10, 30, 100])
            reply = await read_list(
                served.send, request, wanted, cursor, strict=strict, habits=habits
            )
        if reply is None or reply.items is None:
            doubted = True
            break
        # A result that is too long is cut between rows.
        shown = reply.items[: 100 if strict else served.chance.choice([4, 100, 100])]
        seen += [row["id"] for row in shown]
        changed |= "changed" in reply.doubt
        if served.closes_rows:
            served.rows = [row for row in served.rows if row not in shown[::2]]
        if len(shown) == len(reply.items) and not reply.more:
            if reply.total != len(seen) and not (served.closes_rows or served.fault):
                return f"a total of {reply.total} for {len(seen)} rows: {served.parts}"
            break
        if not (cursor := reply.cursor_after(len(shown))):
            doubted = True
            break
    else:
        return f"no end: {served.parts}"
    if len(seen) > len(set(seen)):
        return f"a row twice: {served.parts}"
    if doubted or changed:
        return "partial"
    missing = {row["id"] for row in served.rows if served.is_shown(row)} - {-1, *seen}
    return f"{len(missing)} rows missing: {served.parts}" if missing else "whole"
