"""The ways in which APIs page their lists, each as a spec and a server's behaviour.

They are modelled on the APIs that they are named after. Every server caps its pages
without saying so.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlencode

from tests.support.server import Answer
from tests.support.sketch import NAMED, NUMBER, TEXT, call, many, record

CAP, USUAL = 25, 20


@dataclass
class Window:
    """The rows that one request asks for."""

    all: list
    start: int
    size: int
    url: str
    asked: dict

    def __post_init__(self):
        self.rows = self.all[self.start : self.start + self.size]
        self.end, self.total = self.start + self.size, len(self.all)
        self.more = self.end < self.total
        self.number, self.pages = (
            self.start // self.size + 1,
            -(-self.total // self.size),
        )
        self.token = f"t{self.end}" if self.more else None

    def link(self, **changes):
        """To the next page, if there is one."""
        return f"{self.url}?{urlencode(self.asked | changes)}" if self.more else None


@dataclass
class Style:
    reply: Callable
    """From a Window to a body, or to a body and headers. None is left out."""
    page: str = ""
    offset: str = ""
    token: str = ""
    after: str = ""
    size: str = ""
    first: int | None = None
    place: str = "query"
    within: str = ""
    undeclared: tuple = ()
    """Parameters that the spec lacks; `answer` for its schema, `envelope` for all but rows."""
    schemas: dict = field(default_factory=dict)
    required: tuple = ()
    whole: bool = True
    """Whether toolc can be expected to reach every row, and to know it."""

    @property
    def method(self):
        return "POST" if self.place == "body" else "GET"

    def operation(self):
        kinds = {self.page: NUMBER, self.offset: NUMBER, self.size: NUMBER}
        kinds |= {self.token: TEXT, self.after: TEXT} | self.schemas
        given = {k: v for k, v in kinds.items() if k and k not in self.undeclared}
        given = {self.within: record(**given)} if self.within else given
        rows = [{"id": n, "name": "a"} for n in range(9)]
        body, _ = _parts(self.reply(Window(rows, 2, 2, "http://a/b", {})))
        if "envelope" in self.undeclared:
            body = {k: v for k, v in body.items() if v == rows[2:4]}
        answer = None if "answer" in self.undeclared else _schema(body)
        if self.place == "body":
            return call(answer, body=given)
        operation = call(answer, query=given, required=self.required)
        for parameter in operation["parameters"]:
            parameter["in"] = self.place
        return operation

    def answer(self, rows, base, request):
        asked = {"query": request.query, "header": request.headers}.get(self.place)
        if self.place == "body":
            asked = request.json if request.body else request.query
            asked = asked.get(self.within, {}) if self.within else asked
        if not asked.keys() >= set(self.required):
            return Answer({"message": "A parameter is missing."}, 400)
        size = min(int(asked.get(self.size, USUAL)), CAP)
        first = int(bool(self.page)) if self.first is None else self.first
        start = max(int(asked.get(self.page, first)) - first, 0) * size
        start += max(int(asked.get(self.offset, first)) - first, 0)
        if asked.get(self.token):
            start = int(asked[self.token][1:])
        if after := asked.get(self.after):
            start = int(after[0] if isinstance(after, list) else after) + 1
        window = Window(rows, start, size, base + request.path, request.query)
        body, headers = _parts(self.reply(window))
        return Answer(body, headers=_set(**headers))


def _parts(reply):
    return reply if isinstance(reply, tuple) else (reply, {})


def _schema(value):
    if isinstance(value, dict):
        return record(**{key: _schema(it) for key, it in value.items()})
    if isinstance(value, list):
        return many(_schema(value[0]) if value else NAMED)
    return {bool: {"type": "boolean"}, int: NUMBER}.get(type(value), TEXT)


def _set(**fields):
    return {key: value for key, value in fields.items() if value is not None}


def _rel(url, rel="next"):
    return url and f'<{url}>; rel="{rel}"'


def _plain(w):
    return w.rows


def _paged(w):
    return w.link(page=w.number + 1)


def _sentry(w):
    link = _rel(f"{w.url}?cursor=t{w.end}")
    return w.rows, {"Link": f'{link}; results="{str(w.more).lower()}"; cursor="0:1:0"'}


def _odata_budget(w):
    left = int(w.asked.get("$top", 10**6)) - w.size
    link = left > 0 and w.link(**{"$skip": w.end, "$top": left})
    return _set(value=w.rows, **{"@odata.nextLink": link or None})


def _shopify(w):
    if "page_info" in w.asked and w.asked.keys() - {"page_info", "limit"}:
        return {"errors": "page_info stands alone"}
    link = w.token and f"{w.url}?limit={w.size}&page_info={w.token}"
    return {"boats": w.rows}, {"Link": _rel(link)}


def _elsewhere(w, start):
    link = _paged(w)
    return {"results": w.rows, "next": link and start + link.partition("://")[2]}


PAGES, OFFSETS = (
    {"page": "page", "size": "per_page"},
    {"offset": "offset", "size": "limit"},
)
CURSORS = {"token": "cursor", "size": "limit"}

# fmt: off
STYLES = {
    "bare pages": Style(_plain, **PAGES),
    "bare pages from 0": Style(_plain, **PAGES, first=0),
    "pages that allow 0 and count from 1": Style(_plain, **PAGES, schemas={"page": {**NUMBER, "minimum": 0}}),
    "a required page": Style(_plain, **PAGES, required=("page",)),
    "a required page from 0": Style(_plain, **PAGES, required=("page",), first=0),
    "pages with no size": Style(_plain, page="page"),
    "pages with no schema": Style(lambda w: {"boats": w.rows}, **PAGES, undeclared=("answer",)),
    "bare offsets": Style(_plain, **OFFSETS),
    "bare offsets from 1": Style(_plain, **OFFSETS, first=1),
    "a required offset": Style(_plain, **OFFSETS, required=("offset", "limit")),
    "Keycloak": Style(_plain, offset="first", size="max"),
    "GitHub": Style(lambda w: (w.rows, {"Link": _rel(_paged(w))}), **PAGES),
    "GitHub search": Style(lambda w: ({"total_count": w.total, "incomplete_results": False, "items": w.rows}, {"Link": _rel(_paged(w))}), **PAGES),
    "GitHub since": Style(lambda w: (w.rows, {"Link": _rel(w.link(since=w.end - 1))}), after="since", size="per_page"),
    "Gitea": Style(lambda w: (w.rows, {"X-Total-Count": w.total}), page="page", size="limit"),
    "GitLab": Style(lambda w: (w.rows, {"X-Page": w.number, "X-Per-Page": w.size, "X-Next-Page": w.number + 1 if w.more else ""}), **PAGES),
    "WordPress": Style(lambda w: (w.rows, {"X-WP-Total": w.total, "X-WP-TotalPages": w.pages}), **PAGES),
    "json-server": Style(lambda w: (w.rows, {"X-Total-Count": w.total}), page="_page", size="_limit"),
    "PostgREST": Style(lambda w: (w.rows, {"Content-Range": f"{w.start}-{w.end - 1}/{w.total}"}), **OFFSETS),
    "Kinto": Style(lambda w: ({"data": w.rows}, {"Next-Page": w.link(_token=w.token), "Total-Records": w.total}), token="_token", size="_limit"),
    "Kinto, counting the page": Style(lambda w: ({"data": w.rows}, {"Next-Page": w.link(_token=w.token), "Total-Records": len(w.rows)}), token="_token", size="_limit"),
    "Kinto, with no parameters": Style(lambda w: ({"data": w.rows}, {"Next-Page": w.link(_token=w.token)}), token="_token", undeclared=("_token",)),
    "Stripe": Style(lambda w: {"object": "list", "data": w.rows, "has_more": w.more, "url": "/v1/boats"}, after="starting_after", size="limit"),
    "OpenAI": Style(lambda w: {"data": w.rows, "has_more": w.more, "last_id": str(w.end - 1)}, after="after", size="limit"),
    "Slack": Style(lambda w: {"ok": True, "boats": w.rows, "response_metadata": {"next_cursor": w.token or ""}}, **CURSORS),
    "Slack's pages": Style(lambda w: {"ok": True, "boats": w.rows, "paging": {"count": w.size, "total": w.total, "page": w.number, "pages": w.pages}}, page="page", size="count"),
    "Jira": Style(lambda w: {"startAt": w.start, "maxResults": w.size, "total": w.total, "issues": w.rows}, offset="startAt", size="maxResults"),
    "Jira's tokens": Style(lambda w: _set(issues=w.rows, isLast=not w.more, nextPageToken=w.token), token="nextPageToken", size="maxResults"),
    "Confluence": Style(lambda w: {"results": w.rows, "size": len(w.rows), "_links": _set(next=w.token and f"/{w.url.split('/', 3)[3]}?cursor={w.token}")}, **CURSORS),
    "Bitbucket": Style(lambda w: _set(values=w.rows, pagelen=w.size, size=w.total, page=w.number, next=_paged(w)), page="page", size="pagelen", undeclared=("page", "pagelen")),
    "Bitbucket Server": Style(lambda w: _set(values=w.rows, size=len(w.rows), start=w.start, isLastPage=not w.more, nextPageStart=w.end if w.more else None), offset="start", size="limit"),
    "Spring": Style(lambda w: {"content": w.rows, "number": w.number - 1, "last": not w.more, "totalElements": w.total, "totalPages": w.pages}, page="page", size="size", first=0),
    "Spring's pageable": Style(lambda w: {"content": w.rows, "last": not w.more}, page="page", size="size", first=0, within="pageable"),
    "HAL": Style(lambda w: {"_embedded": {"boats": w.rows}, "_links": _set(self={"href": w.url}, next=(w.more and {"href": w.link(page=w.number)}) or None)}, page="page", size="size", first=0),
    "Django REST Framework": Style(lambda w: {"count": w.total, "next": _paged(w), "previous": None, "results": w.rows}, page="page", size="page_size"),
    "Django, by offset": Style(lambda w: {"count": w.total, "next": w.link(offset=w.end), "previous": None, "results": w.rows}, **OFFSETS),
    "Django, by cursor": Style(lambda w: {"next": w.link(cursor=w.token), "previous": None, "results": w.rows}, token="cursor"),
    "a link with another scheme": Style(lambda w: _elsewhere(w, "https://"), page="page", undeclared=("page",)),
    "a link with an inner host": Style(lambda w: _elsewhere(w, "http://app.invalid:8000/"), page="page", undeclared=("page",)),
    "a link without the size": Style(lambda w: {"data": w.rows, "next": f"?page={w.number + 1}" if w.more else None}, **PAGES),
    "Laravel": Style(lambda w: {"data": w.rows, "links": {"next": _paged(w), "last": w.url}, "meta": {"current_page": w.number, "last_page": w.pages, "total": w.total}}, **PAGES),
    "JSON:API": Style(lambda w: {"data": w.rows, "links": {"next": w.link(**{"page[number]": w.number + 1})}}, page="page[number]", size="page[size]"),
    "Hydra": Style(lambda w: {"hydra:member": w.rows, "hydra:totalItems": w.total, "hydra:view": _set(**{"hydra:next": _paged(w)})}, page="page"),
    "FHIR": Style(lambda w: {"entry": w.rows, "link": [{"relation": "self", "url": w.url}] + [{"relation": "next", "url": w.link(_getpagesoffset=w.end)}] * w.more}, offset="_getpagesoffset", undeclared=("_getpagesoffset",)),
    "OGC": Style(lambda w: {"features": w.rows, "numberMatched": w.total, "links": [{"rel": "next", "href": w.link(offset=w.end)}] * w.more}, **OFFSETS, undeclared=("offset",)),
    "OData": Style(_odata_budget, offset="$skip", size="$top"),
    "OData 2": Style(lambda w: {"d": _set(results=w.rows, __next=w.link(**{"$skiptoken": w.token}))}, token="$skiptoken", undeclared=("$skiptoken",)),
    "Microsoft Graph": Style(lambda w: _set(value=w.rows, **{"@odata.nextLink": w.link(**{"$skiptoken": w.token})}), token="$skiptoken", size="$top", undeclared=("$skiptoken",)),
    "Cosmos DB": Style(lambda w: ({"Documents": w.rows, "_count": len(w.rows)}, {"x-ms-continuation": w.token}), token="x-ms-continuation", size="x-ms-max-item-count", place="header"),
    "SCIM": Style(lambda w: {"totalResults": w.total, "startIndex": w.start + 1, "itemsPerPage": len(w.rows), "Resources": w.rows}, offset="startIndex", size="count", first=1),
    "Kubernetes": Style(lambda w: {"kind": "BoatList", "metadata": _set(resourceVersion="7", **{"continue": w.token}), "items": w.rows}, token="continue", size="limit"),
    "Google": Style(lambda w: _set(boats=w.rows or None, nextPageToken=w.token), token="pageToken", size="pageSize"),
    "Google Calendar": Style(lambda w: _set(items=w.rows, nextPageToken=w.token, nextSyncToken=None if w.more else "s"), token="pageToken", size="maxResults"),
    "AWS": Style(lambda w: _set(Boats=w.rows, NextToken=w.token), token="NextToken", size="MaxResults", place="body"),
    "AWS markers": Style(lambda w: _set(Boats=w.rows, IsTruncated=w.more, Marker=w.token), token="Marker", size="MaxItems"),
    "Elasticsearch": Style(lambda w: {"took": 1, "timed_out": False, "hits": {"total": {"value": w.total, "relation": "eq"}, "hits": w.rows}}, offset="from", size="size", place="body"),
    "Elasticsearch, counting to 50": Style(lambda w: {"hits": {"total": {"value": min(w.total, 50), "relation": "gte" if w.total > 50 else "eq"}, "hits": w.rows}}, offset="from", size="size", place="body"),
    "Solr": Style(lambda w: {"response": {"numFound": w.total, "start": w.start, "docs": w.rows}}, offset="start", size="rows"),
    "Algolia": Style(lambda w: {"hits": w.rows, "nbHits": w.total, "page": w.number - 1, "nbPages": w.pages}, page="page", size="hitsPerPage", first=0, place="body"),
    "Shopify": Style(_shopify, token="page_info", size="limit", undeclared=("page_info",)),
    "Sentry": Style(_sentry, token="cursor"),
    "Zendesk": Style(lambda w: {"boats": w.rows, "meta": {"has_more": w.more, "after_cursor": f"t{w.end}"}, "links": {"next": f"{w.url}?page[after]=t{w.end}"}}, token="page[after]", size="page[size]"),
    "Zendesk's pages": Style(lambda w: {"boats": w.rows, "count": w.total, "next_page": _paged(w), "previous_page": None}, **PAGES),
    "Twilio": Style(lambda w: {"boats": w.rows, "meta": {"page": w.number - 1, "page_size": w.size, "next_page_url": w.link(Page=w.number, PageToken=w.token)}}, page="Page", token="PageToken", size="PageSize", first=0),
    "Airflow": Style(lambda w: {"dag_runs": w.rows, "total_entries": w.total, "next_cursor": w.token if "cursor" in w.asked else None}, **OFFSETS, token="cursor"),
    "an offset beside a silent cursor": Style(lambda w: {"boats": w.rows, "next_cursor": None}, **OFFSETS, token="cursor"),
    "Prefect": Style(_plain, **OFFSETS, place="body"),
    "Prefect's pages": Style(lambda w: {"results": w.rows, "count": w.total, "pages": w.pages, "page": w.number}, page="page", size="limit", place="body"),
    "Prefect's events": Style(lambda w: {"events": w.rows, "total": w.total, "next_page": w.token and f"{w.url}/next?page-token={w.token}"}, token="page-token", size="limit", place="body", undeclared=("page-token",)),
    "Plaid": Style(lambda w: {"boats": w.rows, "total_boats": w.total}, offset="offset", size="count", place="body", within="options"),
    "Notion": Style(lambda w: {"results": w.rows, "has_more": w.more, "next_cursor": w.token}, token="start_cursor", size="page_size", place="body"),
    "Relay": Style(lambda w: {"nodes": w.rows, "pageInfo": {"hasNextPage": w.more, "endCursor": f"t{w.end}"}}, token="after"),
    "HubSpot": Style(lambda w: _set(results=w.rows, paging=w.token and {"next": {"after": w.token}}), token="after", size="limit"),
    "Asana": Style(lambda w: {"data": w.rows, "next_page": w.token and {"offset": w.token}}, token="offset", size="limit", schemas={"offset": {**TEXT, "description": "An offset token."}}),
    "Airtable": Style(lambda w: _set(records=w.rows, offset=w.token), token="offset", size="pageSize"),
    "Intercom": Style(lambda w: {"data": w.rows, "pages": _set(next=w.token and {"starting_after": w.token})}, token="starting_after", size="per_page"),
    "Facebook": Style(lambda w: {"data": w.rows, "paging": _set(cursors={"after": f"t{w.end}"}, next=w.link(after=w.token))}, token="after", size="limit"),
    "X": Style(lambda w: {"data": w.rows, "meta": _set(result_count=len(w.rows), next_token=w.token)}, token="pagination_token", size="max_results"),
    "Reddit": Style(lambda w: {"kind": "Listing", "data": {"after": w.token, "children": w.rows}}, token="after", size="limit"),
    "Salesforce": Style(lambda w: _set(totalSize=w.total, done=not w.more, records=w.rows, nextRecordsUrl=w.link(locator=w.token)), token="locator", undeclared=("locator",)),
    "Cloudflare": Style(lambda w: {"success": True, "errors": [], "result": w.rows, "result_info": {"page": w.number, "count": len(w.rows), "total_count": w.total}}, **PAGES),
    "PagerDuty": Style(lambda w: {"boats": w.rows, "offset": w.start, "limit": w.size, "more": w.more, "total": None}, **OFFSETS),
    "Stack Exchange": Style(lambda w: {"items": w.rows, "has_more": w.more, "quota_remaining": 9}, page="page", size="pagesize"),
    "gRPC gateway": Style(lambda w: {"boats": w.rows, "pagination": {"total": str(w.total)}}, offset="pagination.offset", size="pagination.limit"),
    "Matrix": Style(lambda w: _set(chunk=w.rows, next_batch=w.token), token="batch", size="limit"),
    "a cursor in a header": Style(lambda w: (w.rows, {"X-Next-Cursor": w.token}), **CURSORS),
    "a cursor that is not declared": Style(lambda w: {"data": w.rows, "meta": {"next_cursor": w.token}}, **CURSORS, undeclared=("envelope",)),
    "a cursor that never runs out": Style(lambda w: {"data": w.rows, "next_cursor": f"t{min(w.end, w.total)}"}, **CURSORS),
    "a size alone": Style(_plain, size="limit", whole=False),
    "a cursor under a strange name": Style(lambda w: {"data": w.rows, "weiter": w.token}, **CURSORS, whole=False),
    "a token with no parameter": Style(lambda w: {"data": w.rows, "resume_token": w.token}, whole=False),
    "a total with no parameter": Style(lambda w: {"data": w.rows, "total": w.total}, whole=False),
    "a flag with no parameter": Style(lambda w: {"values": w.rows, "isLast": not w.more}, whole=False),
    "headers with no parameter": Style(lambda w: (w.rows, {"X-Total": w.total, "X-Next-Page": 2 if w.more else ""}), whole=False),
    "a page that is ignored": Style(_plain, schemas={"page": NUMBER}, whole=False),
}
# fmt: on
