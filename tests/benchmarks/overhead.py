"""What a read costs over plain httpx2, and whether memory grows with calls."""

import asyncio
import gc
import multiprocessing
import os
import sys
import tempfile
import time
from statistics import median

import httpx2

from tests.benchmarks.checks import expect, finish
from tests.benchmarks.notes_api import build_notes
from tests.support.server import Server

ROUNDS, CALLS, MEMORY_CALLS = 10, 200, 20_000
NOTE = {
    "id": 7,
    "title": "Order more rye flour",
    "body": "The mill is closed next week, so order twice the usual amount.",
    "state": "open",
    "author": {"id": 3, "login": "baker", "avatar_url": "https://example.com/a.png"},
    "labels": [{"id": 1, "name": "stock"}, {"id": 2, "name": "urgent"}],
    "created_at": "2024-05-31T09:30:00Z",
    "closed_at": None,
    "url": "https://example.com/notes/7",
}


def serve(pipe):
    with Server() as server:
        server.on("GET /notes/*", NOTE)
        pipe.send(server.url)
        pipe.recv()


async def milliseconds(call):
    """Of this process's CPU time: the server runs in another."""
    start = time.process_time()
    for number in range(CALLS):
        await call(number)
    return (time.process_time() - start) / CALLS * 1000


async def measure(package, url):
    box = package.toolbox(url, credentials={"key": "dummy-key"})
    async with (
        box,
        httpx2.AsyncClient(headers={"Authorization": "Bearer dummy-key"}) as client,
    ):

        async def plain(number):
            (await client.get(f"{url}/notes/{number}")).json()

        async def tool(number):
            ids = {"turn_id": str(number), "caller": str(number)}
            result = await box.call("notes_get_note", {"note_id": number}, **ids)
            assert not result.is_error, result.text

        rounds = [
            (await milliseconds(plain), await milliseconds(tool)) for _ in range(ROUNDS)
        ]
        bare, ours = map(median, zip(*rounds, strict=True))
        print(
            f"CPU ms a read: httpx2 {bare:.2f}, toolbox {ours:.2f}, over {ours - bare:.2f}"
        )
        print("calls  allocated blocks")
        blocks = []
        for number in range(MEMORY_CALLS + 1):
            await tool(number)
            if number % (MEMORY_CALLS // 4) == 0:
                gc.collect()
                blocks.append(sys.getallocatedblocks())
                print(f"{number:>5}  {blocks[-1]:,}")
        # A leak keeps a block for each call. Caches of 8,192 names fill in the first half.
        expect(blocks[-1] - blocks[2] < MEMORY_CALLS // 4, "memory stays flat")


def main():
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=[theirs], daemon=True)
    server.start()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        asyncio.run(measure(build_notes(folder), ours.recv()))
    ours.send("stop")
    server.join()


if __name__ == "__main__":
    main()
    finish()
