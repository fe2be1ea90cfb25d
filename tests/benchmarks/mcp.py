"""The MCP server under the official conformance suite, and under concurrent calls.

The suite comes from npm, and needs Node 22.
"""

import asyncio
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.data import CACHE
from tests.support.pets import build_pets, serving, stock
from tests.support.server import Server

SUITE = "@modelcontextprotocol/conformance@0.2.0-alpha.12"
# The others need the suite's own tools, prompts or resources on the server.
SCENARIOS = (
    "server-initialize",
    "ping",
    "tools-list",
    "dns-rebinding-protection",
    "http-header-validation",
)
CALLS = 200
QUIET = ("--log-level", "warning")


async def relay(config, reader, writer):
    """Passes a connection on with the token, since the suite can send no header."""

    async def copy(source, sink, added=b""):
        with suppress(ConnectionError):
            while data := await source.read(1 << 16):
                sink.write(data.replace(b" HTTP/1.1\r\n", b" HTTP/1.1\r\n" + added))
        sink.close()

    url = urlsplit(config["url"])
    replies, server = await asyncio.open_connection(url.hostname, url.port)
    header = f"Authorization: {config['headers']['Authorization']}\r\n".encode()
    # A connection that the suite leaves open is cancelled at the end.
    with suppress(asyncio.CancelledError):
        await asyncio.gather(copy(reader, server, header), copy(replies, writer))


async def relayed_conformance(config, scratch):
    async with await asyncio.start_server(partial(relay, config), "127.0.0.1") as front:
        url = f"http://127.0.0.1:{front.sockets[0].getsockname()[1]}/mcp"
        return await asyncio.to_thread(list, conformance(url, scratch))


def conformance(url, scratch):
    home = CACHE / "conformance"
    program = home / "node_modules" / ".bin" / "conformance"
    if not program.exists():
        subprocess.run(["npm", "install", "-s", "--prefix", home, SUITE], check=True)
    for scenario in SCENARIOS:
        command = [program, "server", "--url", url, "--scenario", scenario]
        done = subprocess.run(
            command, cwd=scratch, capture_output=True, text=True, check=False
        )
        passed = re.search(r"Passed: (\d+/\d+)", done.stdout)
        verdict = f"{passed[1]} checks pass" if passed else done.stderr[-300:]
        yield scenario, done.returncode == 0, verdict


async def concurrent_calls(server, mode):
    async with Client(server, mode=mode) as client:
        await client.list_tools()
        pets = [number % 9 + 1 for number in range(CALLS)]
        start = time.perf_counter()
        results = await asyncio.gather(
            *(client.call_tool("shop_get_pet", {"pet_id": pet}) for pet in pets)
        )
        seconds = time.perf_counter() - start
    right = sum(
        result.structured_content.get("id") == pet
        for result, pet in zip(results, pets, strict=True)
    )
    return right == CALLS, f"{right}/{CALLS} right in {seconds:.1f} s"


async def concurrent_over_http(config, mode):
    async with httpx2.AsyncClient(headers=config["headers"], timeout=60) as client:
        transport = streamable_http_client(config["url"], http_client=client)
        return await concurrent_calls(transport, mode)


async def beside_a_large_reply(config, api):
    """A small call should not wait for the seconds that a large one takes."""
    api.on("GET /pets/10", {"name": "step one: done " * 1_000_000})

    async def seconds(client, pet):
        start = time.perf_counter()
        await client.call_tool("shop_get_pet", {"pet_id": pet})
        return time.perf_counter() - start

    async with (
        httpx2.AsyncClient(headers=config["headers"], timeout=120) as web,
        Client(streamable_http_client(config["url"], http_client=web)) as client,
    ):
        await seconds(client, 1)
        large, waits = asyncio.create_task(seconds(client, 10)), []
        while not large.done():
            waits.append(await seconds(client, 1))
    return (
        True,
        f"the slowest small call took {max(waits) / large.result():.0%} of its time",
    )


def measure(scratch, api):
    package = build_pets(scratch)
    stdio = StdioServerParameters(
        command=sys.executable,
        args=["-m", package.path.name, "serve", "--base-url", api.url, *QUIET],
        cwd=package.path.parent,
    )
    with serving(package, "--base-url", api.url) as config:
        yield from asyncio.run(relayed_conformance(config, scratch))
        yield "beside a 15 MB reply", *asyncio.run(beside_a_large_reply(config, api))
        for mode in ("auto", "legacy"):
            over_http = asyncio.run(concurrent_over_http(config, mode))
            yield f"at once, HTTP, {mode}", *over_http
            yield f"at once, stdio, {mode}", *asyncio.run(concurrent_calls(stdio, mode))


def main():
    with tempfile.TemporaryDirectory() as scratch, Server() as api:
        rows = list(measure(scratch, stock(api)))
    for name, passed, verdict in rows:
        print(f"{name:<28}{'ok' if passed else 'FAILED':<8}{verdict}")
    return int(not all(passed for _, passed, _ in rows))


if __name__ == "__main__":
    sys.exit(main())
