"""`toolc check SPEC`: the spec, recorded calls and tools' requests, by openapi-core.

Importing this takes half a second, so builds must not. A Diagnostic whose code is
SKIPPED says what was not checked, and is not a finding.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from toolc.design.arguments.credentials import Credentials
from toolc.diagnostics import Diagnostic, Place
from toolc.facts.model import Api, Operation
from toolc.frozen import replace
from toolc.openapi.read import load_spec
from toolc.openapi.reading import Reading
from toolc.review.judge import Breach, Judge, Message
from toolc.review.validity import SKIPPED, violations
from toolc.traces.calls import Call, Exchange, Tally
from toolc.traces.read import read_calls
from toolc.traces.routes import Router

MAX_CALLS = 100
"""Judged for each operation: openapi-core takes milliseconds a call."""


class Conformance:
    """Takes the spec as `read_api` does, and follows references by the same rules."""

    def __init__(
        self, source: str, *, overlays: Sequence[Path] = (), outside_refs: bool = False
    ) -> None:
        self._reading = Reading(load_spec(source, overlays), outside_refs=outside_refs)
        self._judge = Judge(self._reading)

    def check_spec(self) -> tuple[Diagnostic, ...]:
        """Where the spec breaks the rules of its version of OpenAPI."""
        return tuple(dict.fromkeys(violations(self._reading)))

    def check_traces(self, api: Api, paths: Sequence[Path]) -> tuple[Diagnostic, ...]:
        """Where recorded calls disagree with the spec, by operation and kind."""
        tally = Tally()
        records: defaultdict[str, _Record] = defaultdict(_Record)
        for exchange, call in read_calls(paths, api, tally):
            record = records[call.operation.key]
            record.calls += 1
            if record.calls <= MAX_CALLS:
                record.add(self._breaches(api, exchange, call), exchange.place)
        found = [
            d for key in sorted(records) for d in records[key].diagnostics(key, api)
        ]
        return (*found, *_unmatched(tally, api), *tally.warnings)

    def check_request(
        self,
        api: Api,
        operation: Operation,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None,
    ) -> tuple[Diagnostic, ...]:
        """Where a request that is meant for `operation` disagrees with the spec."""
        target = urlsplit(url)
        router = Router(replace(api, operations={operation.key: operation}))
        if route := router.match(method, target.path):
            lowered = {name.lower(): value for name, value in headers.items()}
            sent = Message(lowered, body or b"")
            breaches = self._request(api, operation, route.values, target.query, sent)
        else:
            breaches = {Breach("invalid-path", "the URL does not fit the path")}
        return tuple(
            Diagnostic(
                code,
                operation.place,
                f"In the request for {operation.key}, {details}.",
                "Check the operation's schemas and examples; an overlay can mend them.",
            )
            for code, details in _by_code(breaches).items()
        )

    def _request(
        self,
        api: Api,
        operation: Operation,
        path: Mapping[str, str],
        query: str,
        sent: Message,
    ) -> set[Breach]:
        credentials = Credentials(api).access(operation).hidden
        return self._judge.request(operation, path, query, sent, credentials)

    def _breaches(self, api: Api, exchange: Exchange, call: Call) -> set[Breach]:
        breaches = self._request_breaches(api, exchange, call)
        if exchange.status:
            reply = Message(exchange.response_headers, exchange.response_body)
            breaches |= self._judge.reply(call.operation, exchange.status, reply)
        return breaches

    def _request_breaches(
        self, api: Api, exchange: Exchange, call: Call
    ) -> set[Breach]:
        if not exchange.url:
            return {Breach(SKIPPED, "a request with no URL is not judged")}
        arguments = call.arguments.items()
        path = {str(s.name): value for s, value in arguments if s.location == "path"}
        query = exchange.url.partition("#")[0].partition("?")[2]
        sent = Message(exchange.request_headers, exchange.request_body)
        # Many formats leave these out, which says nothing of the call.
        unrecorded = {"missing-body", "missing-cookie"}
        if not exchange.request_headers:
            unrecorded.add("missing-header")
        breaches = self._request(api, call.operation, path, query, sent)
        return {breach for breach in breaches if breach.code not in unrecorded}


@dataclass
class _Record:
    """What the calls of one operation showed."""

    calls: int = 0
    breaches: set[Breach] = field(default_factory=set)
    calls_by_code: Counter[str] = field(default_factory=Counter)
    first: dict[str, Place] = field(default_factory=dict)

    def add(self, breaches: set[Breach], place: Place) -> None:
        self.breaches.update(breaches)
        for code in {breach.code for breach in breaches}:
            self.calls_by_code[code] += 1
            self.first.setdefault(code, place)

    def diagnostics(self, key: str, api: Api) -> Iterator[Diagnostic]:
        place, judged = api.operations[key].place, min(self.calls, MAX_CALLS)
        for code, details in _by_code(self.breaches).items():
            count = self.calls_by_code[code]
            advice = (
                "Check it by hand"
                if code == SKIPPED
                else "If the API is right, mend the spec"
            )
            yield Diagnostic(
                code,
                place,
                f"{key}, in {count} of {judged} calls: {details}.",
                f"{advice}. The first such call is at {self.first[code]}.",
            )
        if self.calls > judged:
            yield Diagnostic(
                SKIPPED,
                place,
                f"{key}: only the first {judged} of {self.calls} calls were judged.",
                "To judge others, pass the files that hold them.",
            )


def _by_code(breaches: Iterable[Breach]) -> dict[str, str]:
    """Says each broken rule once, with every field that breaks it."""
    fields: dict[str, dict[str, list[str]]] = {}
    for breach in sorted(breaches):
        at = fields.setdefault(breach.code, {}).setdefault(breach.detail, [])
        at += [f"`{breach.field}`"] if breach.field else []
    return {
        code: "; ".join(
            f"{detail} at {', '.join(at)}" if at else detail
            for detail, at in details.items()
        )
        for code, details in fields.items()
    }


def _unmatched(tally: Tally, api: Api) -> Iterator[Diagnostic]:
    excluded = {f"{each.operation} (excluded)" for each in api.excluded}
    for label, count in sorted(tally.unmatched.items()):
        if label in excluded:
            message = f"{label} is not judged (recorded calls: {count})."
            next_step = "REPORT.md of a build says why it is excluded."
            yield Diagnostic(SKIPPED, api.place, message, next_step)
            continue
        yield Diagnostic(
            "undeclared-operation",
            api.place,
            f"{label} matches no operation (recorded calls: {count}).",
            "Add it to the spec, unless these are calls of another API.",
        )
