"""Sends a probe's requests through the package's own runtime, and records each."""

import io
from argparse import Namespace
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2

from toolc.diagnostics import Place, refuse
from toolc.frozen import replace
from toolc.observed.reads import Read
from toolc.observed.samples import Sample
from toolc.probe.manners import Manners
from toolc.runtime import journal
from toolc.runtime.http.redirects import SIGN_IN
from toolc.runtime.http.reply_body import MOST_BYTES
from toolc.runtime.http.servers import origin, stays
from toolc.runtime.http.waits import retry_after
from toolc.runtime.lists.names import PAGING_WORDS, plain_header
from toolc.runtime.response import Response
from toolc.runtime.values import compact, to_json
from toolc.traces.formats import jsonl
from toolc.traces.formats.losses import Losses
from toolc.words import split

_LONGEST_CALL = 20
_PLAIN_TEXT = ("", "text/plain", "text/html")
_NOT_OF_A_LIST = {"id", "limit", "request", "token", "url"}


class NotSent(Exception):
    """With the reason, as a sentence. It says nothing against the tool."""


class _Redirected(Exception):
    pass


class Wire:
    def __init__(
        self,
        package: ModuleType,
        operations: Mapping[str, Mapping[str, str]],
        reads: Mapping[str, Read],
        connection: Namespace,
        context: Mapping[str, Any],
        manners: Manners,
        recording: Path,
    ) -> None:
        """`operations` is the manifest's, which says where each endpoint stands."""
        self._package, self._operations, self._reads = package, operations, reads
        self._context, self._manners = context, manners
        self._api, self._run = package.Toolbox.api, journal.now()
        self._error = self._own("errors").ToolError
        self.client = self._client(connection)
        transport = self._own("http.transport").Transport
        self._transport = transport(
            self._api, connection.base_url, None, self.client, None
        )
        self._own("secrets.logs").guard_logs()
        try:
            self.home: str = self._transport.servers.locate(None)
        except self._error:
            raise ValueError("The spec names no server. Give --base-url.") from None
        self._target, self._status = "", 0
        self._last_good: tuple[str, Mapping[str, Any]] | None = None
        self._recording = recording
        self.complaints: dict[Sample, str] = {}
        """The error that a tool would have given."""
        self.raw = Response()
        """The last reply before it was masked, since a cursor may pass for a secret."""

    def filled(self, key: str) -> dict[str, Any]:
        """The parameters that the runtime fills, each with its value if that is known."""
        endpoint = self._endpoint(key)
        own = [
            *endpoint.credential_slots,
            *(f".{it.parameter}" for it in self._api.schemes),
        ]
        return {slot.partition(".")[2]: None for slot in own} | {
            slot.partition(".")[2]: self._context.get(name)
            for slot, name in endpoint.inject.items()
        }

    async def ask(self, key: str, given: Mapping[str, Any], query: str = "") -> Sample:
        """`query` is that of a next link, which is sent to the list's own path."""
        for attempt in range(self._manners.ATTEMPTS):
            sample, wait = await self._attempt(key, given, query)
            if not self._manners.again(sample, wait, attempt):
                break
        if not sample.failure:
            self._last_good = key, given
        elif self._manners.is_alarmed:
            # A few routes may be broken on a server that is well.
            is_well = self._last_good and not (
                (await self._attempt(*self._last_good, "", record=False))[0].failure
            )
            self._manners.settle(bool(is_well), sample)
        return sample

    def finish(self) -> None:
        """An empty file would be no recording to a build."""
        if not self._recording.stat().st_size:
            line = {"episode": self._run, "role": "probe"}
            _append(self._recording, to_json(line) + "\n")

    async def _attempt(
        self, key: str, given: Mapping[str, Any], query: str, *, record: bool = True
    ) -> tuple[Sample, float | None]:
        await self._manners.turn(key)
        read, secrets = self._reads[key], self._own("secrets").Secrets(self._api)
        seconds = min(_LONGEST_CALL, max(self._manners.seconds_left, 1))
        call = self._own("calls").Invocation(
            "probe", seconds, context=self._context, secrets=secrets
        )
        self._status, self.raw = 0, Response()
        failure, complaint, wait, url = "", "", None, ""
        with secrets.in_use():
            mask = self._own("secrets").mask
            try:
                sender = self._own("steps.sender").Sender(self._transport, call)
                request = sender.injected(self._request(key, given, query))
                self._target = self._transport.url(request)
                url = self._transport.shown_url(request)
                self.raw = await self._transport.send(request, call)
                wait = retry_after(self.raw)
            except _Redirected as moved:
                failure, complaint = "redirected", mask(str(moved))
            except self._error as error:
                failure, complaint = error.code, mask(error.message, echoes=True)
                wait = error.details.get("retry_after_seconds")
                if not (self._status or error.retryable or failure == "unauthorized"):
                    raise NotSent(complaint) from None
            data, headers = self.raw.data, _about_lists(self.raw.headers)
            is_web_page = isinstance(data, str) and "html" in self.raw.media_type
            if self.raw.cut:
                raise NotSent("Its reply is very long, or does not end.")
            if isinstance(data, str | bytes) and (
                is_web_page or read.answer in ("object", "array")
            ):
                failure = "not_json"
                complaint = (
                    f"It answered with {self.raw.media_type or 'text'}, not JSON."
                )
            said = {
                "url": url,
                "arguments": {**given, **dict(parse_qsl(query))},
                "response_headers": headers or None,
                "response_body": data if isinstance(data, dict | list) else None,
            }
            line = {
                "episode": self._run,
                "role": "probe",
                "operation": key,
                "digest": read.digest,
                "method": key.partition(" ")[0],
                "status": self._status,
                "failure": failure or None,
                **mask(said),
            }
        text = to_json(compact(line)) + "\n"
        if record:
            _append(self._recording, text)
        # As a build will read it, so that both learn the same.
        (exchange,) = jsonl.read(io.StringIO(text), Losses(""))
        sample = Sample.of(exchange, key, exchange.arguments, read)
        self.complaints[sample] = complaint
        return sample, wait

    def _request(self, key: str, given: Mapping[str, Any], query: str) -> Any:
        read = self._reads[key]
        # An unsure read is sent once, and the probe has its own rules for trying again.
        endpoint = replace(self._endpoint(key), unsure=True)
        request = self._own("http.request").Request(
            endpoint, body={} if read.body else None
        )
        for name, value in given.items():
            known = read.input(name)
            location = known.location if known else read.way.location
            held = [value] if known and known.many else value
            request = request.filled({f"{location}.{name}": held})
        if query:
            address = self._transport.url(request).partition("?")[0]
            request = replace(request, link=f"{address}?{query}")
        return request

    def _client(self, connection: Namespace) -> httpx2.AsyncClient:
        try:
            asked = self._own("http.client").client_for(self._api, connection)
        except ValueError as problem:
            place, next_step = Place("toolc probe"), "See `toolc probe --help`."
            raise refuse("connection", place, str(problem), next_step) from None
        client: httpx2.AsyncClient = asked or httpx2.AsyncClient()
        client.event_hooks["request"].append(self._before)
        client.event_hooks["response"].append(self._after)
        return client

    async def _before(self, request: httpx2.Request) -> None:
        """Every request passes here, redirects and token requests too."""
        url = str(request.url)
        if not stays(self._target, self.home):
            raise NotSent(f"It is served by {origin(self._target)}, another origin.")
        is_own = _path(url) == _path(self._target) and stays(url, self._target)
        if not (is_own or self._asks_for_token(request)):
            if SIGN_IN.search(_path(url)):
                raise _Redirected(f"It redirects to {_path(url)}, a sign-in page.")
            raise NotSent("It redirects to another route, which may not be a read.")
        self._manners.spend()

    def _asks_for_token(self, request: httpx2.Request) -> bool:
        locate = self._transport.servers.locate
        urls = (locate(it.token_url) for it in self._api.schemes if it.token_url)
        session = self._transport.sign_in.stored()
        if session and (request.method, request.url) == ("POST", session.refresh_url):
            return True
        return request.method == "POST" and _path(str(request.url)) in map(_path, urls)

    async def _after(self, reply: httpx2.Response) -> None:
        """Before the body is read."""
        if _path(str(reply.url)) != _path(self._target):
            return
        self._status, headers = reply.status_code, reply.headers
        kind = headers.get("content-type", "").partition(";")[0].strip().lower()
        is_data = kind.endswith(("/json", "+json")) and "stream" not in kind
        length = headers.get("content-length", "")
        is_file = "attachment" in headers.get("content-disposition", "") and not is_data
        is_vast = length.isdecimal() and int(length) > MOST_BYTES
        if reply.is_success and (
            is_file or is_vast or not (is_data or kind in _PLAIN_TEXT)
        ):
            raise NotSent("It gives a file or a stream, which was not read.")

    def _endpoint(self, key: str) -> Any:
        where = self._operations[key]
        module = import_module(f"{self._package.__name__}.tools.{where['module']}")
        return getattr(module, where["constant"])

    def _own(self, module: str) -> Any:
        return import_module(f"{self._package.__name__}._runtime.{module}")


def _append(path: Path, line: str) -> None:
    with open(journal.open_private(path), "ab", buffering=0) as file:
        file.write(line.encode())


def _path(url: str) -> str:
    return urlsplit(str(httpx2.URL(url))).path.rstrip("/")


def _about_lists(headers: Mapping[str, str]) -> dict[str, str]:
    return {
        name: text
        for name, text in headers.items()
        if plain_header(name) == "range"
        or not (PAGING_WORDS - _NOT_OF_A_LIST).isdisjoint(split(name))
        or "total" in name
    }
