"""What a probe learns of servers that are put together at random, and of known styles."""

import asyncio
from collections import defaultdict
from functools import partial
from urllib.parse import parse_qsl

from tests.support.paging_parts import List
from tests.support.paging_styles import CAP, STYLES
from tests.support.probing import boats, pages
from tests.support.server import Answer
from tests.support.sketch import NAMED, NUMBER, call, many, sketch
from toolc.frozen import replace
from toolc.observed.apply import with_findings
from toolc.observed.learn import learn
from toolc.observed.model import Observed
from toolc.observed.reads import read_of
from toolc.observed.samples import Sample
from toolc.probe.asking import Asker
from toolc.probe.lists import check_paging
from toolc.runtime import Endpoint, Response, ToolError
from toolc.runtime.http.request import Request
from toolc.runtime.lists.paging import read_list

PAGED = call(many(NAMED), query={"page": NUMBER, "limit": NUMBER})


class Direct:
    """Stands for the wire, since a package for each server would be most of the time."""

    def __init__(self, served, endpoint):
        self.served, self.endpoint = served, endpoint
        self.complaints = defaultdict(str)

    async def ask(self, key, given, query):
        given = {**given, **dict(parse_qsl(query))}
        place = "body" if self.served.in_body else "query"
        try:
            self.raw = await self.served.send(Request(self.endpoint, **{place: given}))
        except ToolError as error:
            return Sample(key, given, Response(status=error.status), "failed")
        return Sample(key, given, self.raw)


async def learned(seed, folder):
    """What is wrong with the findings, or with the list as it is then read."""
    served = List(seed)
    served.fault = None
    key = "POST /boats/search" if served.in_body else "GET /boats"
    api = sketch(folder, {key: served.operation()})
    reads, endpoint = {key: read_of(api.operations[key])}, Endpoint(*key.split())
    asker = Asker(Direct(served, endpoint), reads)
    await asker.open(key, {})
    await check_paging(asker, key)
    found = learn(reads, asker.samples, asked=True)
    op = with_findings(api, Observed(reads, found)).operations[key]
    paging, size = op.paging, min(served.cap, 100 if served.takes_size else 20)
    is_plain = size > 1 and not served.filters_pages
    has_pages = is_plain and served.count > size and served.style != "size"
    if paging and paging.position and paging.first not in (None, served.base):
        return "a wrong first page"
    if (
        paging
        and paging.max_size not in (reads[key].way.max_size, served.cap)
        and is_plain
    ):
        return "a wrong cap"
    if paging and paging.total is False and served.total != "this page":
        return "a true total disbelieved"
    if found[key].ignores:
        return "a parameter taken for ignored"
    if has_pages and served.counts and paging.first is None:
        return "no first page"
    if has_pages and served.takes_size and paging.max_size != served.cap:
        return "no cap"
    if has_pages and not op.facts.paging.sure:
        return "still unsure"
    endpoint = replace(endpoint, effect="read", rows=op.rows, paging=paging)
    request = Request(endpoint, body={} if served.in_body else None)
    reply = await read_list(served.send, request, 1000)
    if has_pages and reply.items != served.rows:
        return "rows are missing"
    return None


def test_findings_are_true_of_any_server(tmp_path):
    faults = {seed: asyncio.run(learned(seed, tmp_path)) for seed in range(60)}
    assert {k: (v, List(k).parts) for k, v in faults.items() if v} == {}


def test_known_styles_become_sure_and_capped(bench):
    names = ["a required page", "bare offsets from 1", "Spring", "Kinto", "Stripe"]
    names += ["Prefect", "Airtable", "GitHub since", "a cursor under a strange name"]
    rows, operations = [{"id": n, "name": "a"} for n in range(61)], {}
    for letter, style in zip("abcdefghi", map(STYLES.get, names), strict=True):
        key = f"{style.method} /{letter}/boats" + "/search" * (style.method == "POST")
        operations[key] = style.operation()
        bench.server.on(key, partial(style.answer, rows, bench.server.url))
    bench.learn(operations)
    for key in operations:
        fact = bench.op(key).facts.paging
        assert (fact.source, fact.sure, fact.value.max_size) == ("probe", True, CAP)
        assert bench.call(key, max_results=100)["total"] == 61


def test_what_the_spec_has_wrong_is_corrected(bench):
    rows = boats(61)

    def skips(request):
        """Counts pages in the size that was asked for, and then cuts them."""
        size, page = (int(request.query.get(it, 1)) for it in ("limit", "page"))
        return rows[(page - 1) * size :][: min(size, 20)]

    def refuses(request):
        if int(request.query.get("limit", 0)) > 40:
            return Answer({"message": "The most is 40."}, 422)
        return pages(rows)(request)

    def strange(request):
        size, page = int(request.query.get("menge", 20)), request.query.get("seite", 0)
        return rows[int(page) * min(size, 30) :][: min(size, 30)]

    def saying(**said):
        return pages(rows, cap=25, wrap=lambda it: {"items": it, **said})

    from_one = {"page": {**NUMBER, "default": 1}, "limit": NUMBER}
    servers = {
        "zero": (pages(rows, first=0, cap=25), from_one, {"first": 0}),
        "skips": (skips, None, {"max_size": 20}),
        "refuses": (refuses, None, {"max_size": 40}),
        "over": (saying(total=500), None, {"total": False}),
        "under": (saying(total_count=25), None, {"total": False}),
        "true": (saying(gesamt=61), None, {"total": "gesamt"}),
        "ends": (saying(has_more=False), None, {"more": False}),
        "still": (lambda it: rows[: int(it.query["limit"])], None, {"page": None}),
        "strange": (strange, {"seite": NUMBER, "menge": NUMBER}, {"page": "seite"}),
    }
    operations = {}
    for name, (answer, query, _) in servers.items():
        key = f"GET /{name}/boats"
        operations[key] = call(many(NAMED), query=query) if query else PAGED
        bench.server.on(key, answer)
    outcomes = bench.learn(operations)
    for key, (_, _, expected) in zip(operations, servers.values(), strict=True):
        assert outcomes[key].status == "corrected", key
        assert vars(bench.op(key).paging).items() >= expected.items(), key
        result = bench.call(key, max_results=100)
        assert len(result["rows"]) == 61, key
        assert result.get("total") == 61 or "still" in key, key
        assert "500" not in str(result), key
