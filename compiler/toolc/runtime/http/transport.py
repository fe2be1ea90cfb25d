"""The one path that every request takes: credentials, redirects, retries, limits."""

import asyncio
import json
import random
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import httpx2

from .. import journal
from ..calls import Invocation
from ..endpoint import Api
from ..errors import ToolError
from ..response import Response
from .auth import Auth, Credentials
from .failures import failure
from .servers import Servers, origin
from .wire import Request

MOST_BYTES = 16 * 1024 * 1024
_READ_ATTEMPTS = 4
_FIRST_PAUSE = 0.15
_MOST_REDIRECTS = 5
_NOTHING_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)
_TEXT_TYPES = ("text/", "json", "xml", "yaml", "javascript")
_trust = cache(httpx2.create_ssl_context)


class Transport:
    def __init__(
        self,
        api: Api,
        base_url: str | None,
        credentials: Credentials | None,
        client: httpx2.AsyncClient | None,
        record: Path | None,
    ) -> None:
        self.servers = Servers(api, base_url)
        self._auth = Auth(api, credentials, self._follow)
        self._given_client = client
        self._clients: dict[asyncio.AbstractEventLoop, httpx2.AsyncClient] = {}
        self._record = record

    async def send(
        self, request: Request, call: Invocation, *, lookup: bool = False
    ) -> Response:
        """A successful reply, or a ToolError. Only reads are tried again."""
        role = _role(request, call, lookup)
        for attempt in range(_READ_ATTEMPTS - 1):
            try:
                return await self._attempt(request, call, role)
            except ToolError as error:
                backoff = _FIRST_PAUSE * 2**attempt * random.uniform(0.5, 1)
                pause = error.details.get("retry_after_seconds") or backoff
                worthwhile = error.retryable and pause < call.seconds_left / 2
                if request.endpoint.writes or not worthwhile:
                    raise
            await asyncio.sleep(pause)
        return await self._attempt(request, call, role)

    def url(self, request: Request) -> str:
        server = self.servers.locate(request.endpoint.server)
        return request.url(server.rstrip("/") if request.endpoint.path else server)

    async def vet(self, request: Request, call: Invocation) -> None:
        """Raises whatever would stop the request before it is sent."""
        self.url(request)
        request.filled(await self._auth.slots(request.endpoint, call)).encode()

    async def aclose(self) -> None:
        if client := self._clients.pop(asyncio.get_running_loop(), None):
            await client.aclose()

    async def _attempt(
        self, request: Request, call: Invocation, role: str | None
    ) -> Response:
        endpoint, started = request.endpoint, journal.now() if self._record else ""
        slots = await self._auth.slots(endpoint, call)
        response = await self._follow(request.filled(slots), call)
        if response.status == 401 and (
            others := await self._auth.after_refusal(endpoint, call, slots)
        ):
            slots = others
            response = await self._follow(request.filled(slots), call)
        if self._record:
            entry = {"episode": call.turn_id, "time": started, "tool": call.tool}
            exchange = {"role": role, **self._traced(request, response)}
            journal.append(self._record, entry | exchange, call.secrets)
        error = failure(response, of_write=endpoint.writes)
        if error is None:
            return response
        if response.status == 401 and (variables := self._auth.variables(endpoint)):
            move = "check" if slots else "set"
            error.message += f" Ask the user to {move} {variables}."
        raise error

    def _traced(self, request: Request, response: Response) -> dict[str, Any]:
        structured = isinstance(response.data, dict | list)
        # Mining follows it to a write's outcome. Its query may be a signature.
        location = (response.header("location") or "").partition("?")[0]
        return {
            "method": request.endpoint.method,
            "url": self.url(request),
            "request_headers": dict(request.header) or None,
            "request_body": request.body,
            "status": response.status,
            "response_headers": {"location": location} if location else None,
            "response_body": response.data if structured else None,
        }

    async def _follow(self, request: Request, call: Invocation) -> Response:
        endpoint, url = request.endpoint, self.url(request)
        method, home, at_home = endpoint.method, url, True
        step = f"{method} {urlsplit(url).path}"
        headers, content = request.encode()
        headers = dict(self._client().headers.items()) | headers
        # Only these two promise that a write was not carried out.
        followed = (307, 308) if endpoint.writes else (301, 302, 303, 307, 308)
        for _ in range(_MOST_REDIRECTS):
            encoded = [(name.encode(), text.encode()) for name, text in headers.items()]
            # Not built by the client, whose jar would carry cookies between callers.
            sent = httpx2.Request(method, url, headers=encoded, content=content)
            response = await self._exchange(sent, call, step, at_home)
            location = response.header("location")
            if response.status not in followed or not location:
                break
            if response.status == 303:
                method, content = "GET", None
            try:
                url = urljoin(url, location)
            except ValueError:
                break
            if not (at_home := origin(url) == origin(home)):
                # Any header or body may hold a credential, so none leaves its origin.
                self.servers.admit(url)
                headers, content = {"accept": endpoint.accept}, None
                if method not in ("GET", "HEAD"):
                    break
        return response

    async def _exchange(
        self, sent: httpx2.Request, call: Invocation, step: str, at_home: bool
    ) -> Response:
        left, client = call.seconds_left, self._client()
        if left <= 0:
            raise _no_reply(step, TimeoutError(), may_have_run=False)
        sent.extensions["timeout"] = {"connect": left / 3, "pool": left / 2}
        try:
            async with asyncio.timeout(left):
                reply = await client.send(
                    sent,
                    stream=True,
                    follow_redirects=False,
                    auth=client.auth if at_home else None,
                )
            body, cut = await _read(reply, call.seconds_left / 2)
        except (httpx2.HTTPError, TimeoutError) as problem:
            reached = not isinstance(problem, _NOTHING_SENT)
            raise _no_reply(step, problem, may_have_run=reached) from problem
        headers = dict(reply.headers.items())
        kind = headers.get("content-type", "").partition(";")[0].strip().lower()
        data = _data(body, kind, reply) if body else None
        return Response(
            data, reply.status_code, kind, headers, str(sent.url), step, cut
        )

    def _client(self) -> httpx2.AsyncClient:
        if self._given_client is not None:
            return self._given_client
        # Connections belong to the loop that opened them.
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            live = {k: v for k, v in self._clients.items() if not k.is_closed()}
            self._clients = {**live, loop: httpx2.AsyncClient(verify=_trust())}
        return self._clients[loop]


def _role(request: Request, call: Invocation, lookup: bool) -> str | None:
    """How a recording marks the request, so that mining takes no tool for evidence."""
    if lookup:
        return "lookup"
    if request.endpoint.key != call.anchor:
        return "step"
    role, call.anchor_role = call.anchor_role, "step"
    return role


def _no_reply(step: str, problem: Exception, *, may_have_run: bool) -> ToolError:
    late = isinstance(problem, TimeoutError | httpx2.TimeoutException)
    cause = "time ran out" if late else str(problem) or type(problem).__name__
    error = ToolError(
        "timeout" if late else "unreachable",
        f"{step} got no reply ({cause}). Try again later, and if it lasts, ask the"
        " user to check the server and the base URL.",
        retryable=True,
        step=step,
    )
    error.doubt = cause if may_have_run else ""
    return error


async def _read(reply: httpx2.Response, seconds: float) -> tuple[bytes, bool]:
    """The body, or as much as the limits allow, and whether it was cut."""
    body = bytearray()
    try:
        async with asyncio.timeout(seconds):
            async for chunk in reply.aiter_bytes():
                body += chunk
                if len(body) > MOST_BYTES:
                    return bytes(body[:MOST_BYTES]), True
    except TimeoutError:
        if not body:
            raise
        return bytes(body), True
    finally:
        await reply.aclose()
    return bytes(body), False


def _data(body: bytes, media_type: str, reply: httpx2.Response) -> Any:
    if "json" in media_type or body[:1] in b"{[":
        try:
            return json.loads(body, parse_constant=str)
        except (ValueError, RecursionError):
            pass
    errors = "replace" if any(kind in media_type for kind in _TEXT_TYPES) else "strict"
    try:
        text = body.decode(reply.encoding or "utf-8", errors)
    except UnicodeDecodeError:
        return body
    return body if "\0" in text else text
