"""The MCP server under the official conformance suite, and under concurrent calls.

The suite comes from npm, and needs Node 22.
"""

import asyncio
import re
import subprocess
import sys
import tempfile
import time

from mcp import Client, StdioServerParameters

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


def measure(scratch, api):
    package = build_pets(scratch)
    stdio = StdioServerParameters(
        command=sys.executable,
        args=["-m", package.path.name, "serve", "--base-url", api.url],
        cwd=package.path.parent,
    )
    with serving(package, "--base-url", api.url) as config:
        yield from conformance(config["url"], scratch)
        for transport, server in {"HTTP": config["url"], "stdio": stdio}.items():
            for mode in ("auto", "legacy"):
                outcome = asyncio.run(concurrent_calls(server, mode))
                yield f"at once, {transport}, {mode}", *outcome


def main():
    with tempfile.TemporaryDirectory() as scratch, Server() as api:
        rows = list(measure(scratch, stock(api)))
    for name, passed, verdict in rows:
        print(f"{name:<28}{'ok' if passed else 'FAILED':<8}{verdict}")
    return int(not all(passed for _, passed, _ in rows))


if __name__ == "__main__":
    sys.exit(main())
