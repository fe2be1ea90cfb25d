"""Two replicas that share one Valkey, under 50 users, while one is killed and restarted.

FastMCP then does the same jobs in the same way. Needs valkey-server on PATH. A smaller
run: `python -m tests.benchmarks.replicas 500`.
"""

import asyncio
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import quantiles

import httpx2

from tests.benchmarks.checks import expect, finish
from tests.benchmarks.replicas_api import CONFIG, SPEC, Desk, running
from tests.benchmarks.replicas_users import FAULTS, TOKEN, PeerUser, User
from tests.benchmarks.speed import PEER, peer_python
from tests.support.packages import build_package
from tests.support.valkey import valkey

USERS, CALLS = 50, 5000
KILLS = {"POST": 0.2, "PATCH": 0.45, "DELETE": 0.7}
"""After this share of the calls, a replica dies while the API holds such a write of its."""
MOST_GROWTH = 0.05
_PEER_SERVER = """
import json, sys
import httpx2
from fastmcp import FastMCP
from fastmcp.server.dependencies import get_http_headers

spec, api, port, number = sys.argv[1:]

async def as_the_caller(request):
    request.headers["authorization"] = "Bearer " + get_http_headers()["x-desk-token"]

client = httpx2.AsyncClient(
    base_url=api, headers={"x-replica": number}, event_hooks={"request": [as_the_caller]}
)
FastMCP.from_openapi(json.load(open(spec)), client=client).run(
    "http", host="127.0.0.1", port=int(port), show_banner=False, log_level="warning"
)
"""


class Replica:
    def __init__(self, command, folder, environment):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url, self._command = f"http://127.0.0.1:{port}/mcp", command(str(port))
        self._folder, self._environment = folder, os.environ | environment
        self.start()

    def start(self):
        with open(self._folder / "servers.log", "a") as log:
            self._process = subprocess.Popen(
                self._command,
                cwd=self._folder,
                env=self._environment,
                stdout=log,
                stderr=log,
            )

    def kill(self):
        self._process.kill()
        self._process.wait()

    async def ready(self):
        async with httpx2.AsyncClient(trust_env=False, timeout=60) as web:
            while self._process.poll() is None:
                with suppress(httpx2.ConnectError):
                    return await web.get(self.url.replace("/mcp", "/health"))
                await asyncio.sleep(0.2)
        sys.exit((self._folder / "servers.log").read_text()[-3000:])

    def megabytes(self):
        command = ["ps", "-o", "rss=", "-p", str(self._process.pid)]
        return int(subprocess.check_output(command)) / 1024


async def load(kind, desk, replicas, calls):
    """The figures of one run. The second replica lives throughout, to show its memory."""
    await asyncio.gather(*(replica.ready() for replica in replicas))
    urls = [replica.url for replica in replicas]
    users = [kind(number, urls) for number in range(1, USERS + 1)]
    seconds, memory, kills = [], [], dict(KILLS)

    def on_write(replica, method):
        if replica == 0 and len(seconds) >= kills.get(method, 2) * calls:
            del kills[method]
            replicas[0].kill()
            replicas[0].start()

    async def work(user):
        for number in range(calls // USERS):
            began = time.perf_counter()
            await user.call(number)
            seconds.append(time.perf_counter() - began)
            if len(seconds) % (calls // 5) == 0:
                memory.append(replicas[1].megabytes())
        await user.client.web.aclose()

    desk.on_write, began = on_write, time.perf_counter()
    await asyncio.gather(*map(work, users))
    took, percentiles = time.perf_counter() - began, quantiles(seconds, n=100)
    verdicts = Counter(it for user in users for it in user.verdicts(desk.writes))
    return (
        verdicts,
        memory,
        {
            "calls": len(seconds),
            "calls a second": round(len(seconds) / took, 1),
            "median, ms": round(percentiles[49] * 1000),
            "99th percentile, ms": round(percentiles[98] * 1000),
            "kills": len(KILLS) - len(kills),
            "requests cut off, and retried": sum(user.client.retries for user in users),
            "requests as the wrong user": desk.as_wrong_user,
        },
    )


async def run(kind, command, folder, environment, calls):
    async with running(desk := Desk()) as api:
        replicas = [
            Replica(lambda port, n=n: command(api, port, n), folder, environment)
            for n in "01"
        ]
        try:
            return await load(kind, desk, replicas, calls)
        finally:
            for replica in replicas:
                replica.kill()


def measure(scratch, calls):
    package = build_package(SPEC, scratch, config=CONFIG).path
    folder, python = package.parent, peer_python()
    (folder / "spec.json").write_text(json.dumps(SPEC))

    def ours(api, port, number):
        return [
            *(sys.executable, "-m", package.name, "serve", "--http", port),
            *("--credential-header", "token=X-Desk-Token", "--base-url", api),
            *("--header", f"X-Replica: {number}"),
        ]

    def theirs(*given):
        return [python, "-c", _PEER_SERVER, "spec.json", *given]

    with valkey() as ledger:
        environment = {
            "TOOLC_DESK_LEDGER": ledger,
            "TOOLC_DESK_AUDIT_LOG": str(folder / "audit.jsonl"),
            "TOOLC_DESK_MCP_TOKEN": TOKEN,
            "TOOLC_DESK_TOKEN": "the-operators-own-credential",
        }
        yield asyncio.run(run(User, ours, folder, environment, calls))
    environment = {"FASTMCP_CHECK_FOR_UPDATES": "off"}
    yield asyncio.run(run(PeerUser, theirs, folder, environment, calls))


def main(calls=CALLS):
    with tempfile.TemporaryDirectory() as scratch:
        verdicts, memory, figures = zip(
            *measure(Path(scratch), int(calls)), strict=True
        )
    print(f"{'':<48}{'toolc':>10}{PEER:>18}")
    for name in figures[0]:
        print(f"{name:<48}{figures[0][name]:>10,}{figures[1][name]:>18,}")
    for name in dict.fromkeys((*FAULTS, *sorted(verdicts[0] + verdicts[1]))):
        print(f"{name:<48}{verdicts[0][name]:>10,}{verdicts[1][name]:>18,}")
    for n, (ours, theirs) in enumerate(zip(*memory, strict=True), 1):
        print(
            f"{f'memory after {n * 20}% of the calls, MB':<48}{ours:>10.1f}{theirs:>18.1f}"
        )
    expect(not figures[0]["requests as the wrong user"], "each request is its user's")
    for fault in FAULTS:
        expect(not verdicts[0][fault], f"no {fault}")
    if calls == CALLS:
        expect(figures[0]["kills"] == len(KILLS), "a replica is killed in each write")
        # By 40% it has carried every user alone, which is its peak load.
        expect(memory[0][-1] <= memory[0][1] * (1 + MOST_GROWTH), "memory is flat")
    finish()


if __name__ == "__main__":
    main(*sys.argv[1:])
