"""The one path that every request takes: credentials, redirects, retries, limits."""

import asyncio
import re
from collections import defaultdict
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from urllib.parse import quote

import httpx2

from .. import journal
from ..calls import Invocation
from ..endpoint import Api, Endpoint
from ..errors import ToolError
from ..lists.habits import Habits
from ..login.session import SignIn
from ..monitoring.watch import watched_request
from ..response import Response
from ..secrets import MASK, hide, mask
from .auth import Auth, Credentials
from .failures import failure
from .large import aside_if_large
from .manner import manner
from .rate import Rate
from .recording import record, role_of, traced
from .redirects import follow
from .reply_body import receive
from .request import Request
from .retries import retried
from .servers import Servers, with_query
from .verdicts import verdict

_NOTHING_SENT = (
    httpx2.ConnectError,
    httpx2.ConnectTimeout,
    httpx2.PoolTimeout,
    httpx2.ProxyError,
    httpx2.UnsupportedProtocol,
)
_PATH = re.compile(r"(?:[^/]*//[^/?]*)?([^?]*)")
_trust = cache(httpx2.create_ssl_context)


class Transport:
    def __init__(
        self,
        api: Api,
        base_url: str | None,
        credentials: Credentials | None,
        client: httpx2.AsyncClient | None,
        recording: Path | None,
        max_rate: float | None = None,
    ) -> None:
        self.servers = Servers(api, base_url)
        self.sign_in = SignIn(api, self.servers, self._client)
        self.auth = Auth(
            api, self.servers, credentials, client, self._follow, self.sign_in
        )
        self.habits: defaultdict[str, Habits] = defaultdict(Habits)
        """How this server has been seen to page, by operation."""
        self._given_client = client
        self._clients: dict[asyncio.AbstractEventLoop, httpx2.AsyncClient] = {}
        self._record = recording
        self._rate = None if max_rate is None else Rate(max_rate)

    async def send(
        self, request: Request, call: Invocation, *, lookup: bool = False
    ) -> Response:
        """A successful reply, or a ToolError. Only sure reads are tried again."""
        role = "lookup" if lookup else role_of(request, call)
        attempt = partial(self._attempt, request, call, role)
        may_write = request.endpoint.writes or request.endpoint.unsure
        once = may_write or not manner.get().retries
        return await (attempt() if once else retried(attempt, call))

    def url(self, request: Request) -> str:
        server = self.servers.locate(request.endpoint.server)
        address, _, query = server.partition("?")
        url = request.url(address.rstrip("/") if request.endpoint.path else address)
        return with_query(self.servers.follow(url, address), query)

    def shown_url(self, request: Request) -> str:
        """Without secrets, which are masked before they are encoded."""
        # In a path, `token` names a row more often than it grants anything.
        path = {name: mask(value) for name, value in request.path.items()}
        url = self.url(replace(request, path=path, query=mask(dict(request.query))))
        shown: str = mask(url.replace(quote(MASK), MASK), echoes=bool(request.link))
        return shown

    async def vet(self, request: Request, call: Invocation) -> None:
        """Raises whatever would stop the request before it is sent."""
        self.url(request)
        request.filled(await self.auth.slots(request.endpoint, call)).encode()

    async def aclose(self) -> None:
        await self.sign_in.aclose()
        if client := self._clients.pop(asyncio.get_running_loop(), None):
            await client.aclose()

    async def _attempt(
        self, request: Request, call: Invocation, role: str | None
    ) -> Response:
        endpoint, started = request.endpoint, journal.now() if self._record else ""
        slots = await self.auth.slots(endpoint, call)
        response = await self._follow(request.filled(hide(slots)), call)
        if response.status == 401 and (
            others := await self.auth.after_refusal(endpoint, call, slots)
        ):
            slots = others
            response = await self._follow(request.filled(hide(slots)), call)
        self.auth.take_cookies(slots, response, call)
        response = call.secrets.in_reply(request, response)
        if self._record:
            exchange = traced(request, self.shown_url(request), response)
            told = {"role": role, **exchange}
            await aside_if_large(response, record, self._record, call, started, told)
        is_judged = endpoint.writes or response.status in endpoint.redirects
        judge = partial(verdict, request) if is_judged else failure
        error = await aside_if_large(response, judge, response)
        if error is None:
            return response
        if error.code in ("conflict", "gone"):
            error.details.setdefault("check_with", endpoint.check_with)
        error.message += self.auth.advice(endpoint, response, sent=bool(slots))
        error.response = response
        raise error

    async def _follow(self, request: Request, call: Invocation) -> Response:
        endpoint, url = request.endpoint, self.url(request)
        shown = self.shown_url(request)
        step = f"{endpoint.method} {_PATH.findall(shown)[0]}"
        headers, content = request.encode()
        # Any header of the user's own client may be a credential.
        usual = dict(self._client().headers.items())
        if not self.servers.trusts(url):
            usual = {k: v for k, v in usual.items() if k == "user-agent"}
        headers = usual | headers
        encoded = [(name.encode(), text.encode()) for name, text in headers.items()]
        # Not built by the client, whose jar would carry cookies between callers.
        sent = httpx2.Request(endpoint.method, url, headers=encoded, content=content)
        if shown != url:
            call.secrets.shown_urls[str(sent.url)] = shown
        exchange = partial(self._exchange, endpoint, call, step)
        return await follow(sent, endpoint, self.servers, exchange)

    async def _exchange(
        self,
        endpoint: Endpoint,
        call: Invocation,
        step: str,
        sent: httpx2.Request,
        at_home: bool,
    ) -> Response:
        if self._rate:
            await self._rate.wait(step, max(call.seconds_left / 2, 0))
        left, client = call.seconds_left, self._client()
        if left <= 0:
            raise _no_reply(step, TimeoutError(), may_have_run=False)
        sent.extensions["timeout"] = {"connect": left / 3, "pool": left / 2}
        with watched_request(endpoint, sent, at_home=at_home) as exchange:
            try:
                async with asyncio.timeout(left):
                    reply = await client.send(
                        sent,
                        stream=True,
                        follow_redirects=False,
                        auth=client.auth if at_home else None,
                    )
                exchange.status = reply.status_code
                # The user's own client may have added a credential.
                call.secrets.notice(dict(sent.headers) if self._given_client else None)
                return await receive(
                    reply, endpoint, step, call.seconds_left / 2, call.reply_bytes
                )
            except (httpx2.HTTPError, TimeoutError) as problem:
                reached = not isinstance(problem, _NOTHING_SENT)
                raise _no_reply(step, problem, may_have_run=reached) from problem

    def _client(self) -> httpx2.AsyncClient:
        if self._given_client is not None:
            return self._given_client
        # Connections belong to the loop that opened them.
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            live = {k: v for k, v in self._clients.items() if not k.is_closed()}
            self._clients = {**live, loop: httpx2.AsyncClient(verify=_trust())}
        return self._clients[loop]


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
