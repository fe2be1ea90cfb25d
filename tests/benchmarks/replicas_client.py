"""One user's MCP client, as if behind a balancer that sends each request elsewhere.

It speaks the wire itself, since the SDK's client keeps to one server and would take much
of the CPU that is being measured.
"""

import asyncio
import json
from itertools import count

import httpx2

NEW, OLD = "2026-07-28", "2025-11-25"
_ABOUT = {"name": "benchmark", "version": "1"}
_CAPABILITIES = {"elicitation": {"form": {}}}
_META = {
    "io.modelcontextprotocol/protocolVersion": NEW,
    "io.modelcontextprotocol/clientInfo": _ABOUT,
    "io.modelcontextprotocol/clientCapabilities": _CAPABILITIES,
}
_MOST_TRIES, _MOST_QUESTIONS = 10, 5


class Dropped(Exception):
    """The replica went away, or came back without the session."""


class Client:
    def __init__(self, urls, headers, revision):
        self._urls, self._revision, self._sessions = urls, revision, {}
        self._turns, self._ids = count(), count()
        self.retries = 0
        headers = headers | {"accept": "application/json, text/event-stream"}
        self.web = httpx2.AsyncClient(
            headers=headers, timeout=120, verify=False, trust_env=False
        )

    async def call(self, tool, arguments, answer=None):
        """The result's data. `answer` is called for each question that the user is asked."""
        params = {"name": tool, "arguments": arguments}
        for _ in range(_MOST_QUESTIONS):
            result = await self._request(params, answer)
            if "inputRequests" not in result:
                return _data(result)
            params |= {
                "requestState": result["requestState"],
                "inputResponses": {
                    key: _form(answer) for key in result["inputRequests"]
                },
            }
        return {"error": "asked_without_end"}

    async def _request(self, params, answer):
        send = self._stateless if self._revision == NEW else self._in_session
        for tried in range(_MOST_TRIES):
            url = self._urls[next(self._turns) % len(self._urls)]
            try:
                return await send(url, params, answer)
            except (httpx2.TransportError, Dropped) as problem:
                self._sessions.pop(url, None)
                self.retries += not isinstance(problem, httpx2.ConnectError)
                await asyncio.sleep(0.05 * tried)
        raise Dropped("No replica answers.")

    async def _stateless(self, url, params, _):
        headers = {
            "mcp-protocol-version": NEW,
            "mcp-method": "tools/call",
            "mcp-name": params["name"],
        }
        _, result = await self._post(
            url, headers, "tools/call", params | {"_meta": _META}
        )
        return result

    async def _in_session(self, url, params, answer):
        if not (headers := self._sessions.get(url)):
            hello = {
                "protocolVersion": OLD,
                "capabilities": _CAPABILITIES,
                "clientInfo": _ABOUT,
            }
            session, _ = await self._post(url, {}, "initialize", hello)
            headers = {"mcp-protocol-version": OLD, "mcp-session-id": session}
            ready = {"jsonrpc": "2.0", "method": "notifications/initialized"}
            await self.web.post(url, headers=headers, json=ready)
            self._sessions[url] = headers
        return (await self._post(url, headers, "tools/call", params, answer))[1]

    async def _post(self, url, headers, method, params, answer=None):
        body = {
            "jsonrpc": "2.0",
            "id": next(self._ids),
            "method": method,
            "params": params,
        }
        result = None
        async with self.web.stream("POST", url, headers=headers, json=body) as reply:
            if reply.status_code == 404:
                raise Dropped
            async for line in reply.aiter_lines():
                if not (text := line.removeprefix("data: ")).startswith("{"):
                    continue
                message = json.loads(text)
                assert "error" not in message, message
                result = message.get("result", result)
                if message.get("method") == "elicitation/create":
                    said = {
                        "jsonrpc": "2.0",
                        "id": message["id"],
                        "result": _form(answer),
                    }
                    await self.web.post(url, headers=headers, json=said)
        if result is None:
            raise Dropped
        return reply.headers.get("mcp-session-id"), result


def _form(answer):
    return {"action": "accept", "content": {"approve": answer()}}


def _data(result):
    data = result.get("structuredContent") or {}
    if result.get("isError") and "error" not in data:
        return {"error": result["content"][0]["text"][:60]}
    return data
