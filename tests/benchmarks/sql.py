"""What a query over a long list costs: tokens, time beside plain code, and stalls."""

import asyncio
import multiprocessing
import tempfile
import time
from collections import Counter
from pathlib import Path

import httpx2

from tests.benchmarks.checks import expect, finish
from tests.support.designed import designed
from tests.support.server import Server
from tests.support.sketch import NUMBER, TEXT, call, many, record
from tests.support.texts import real_tokens

QUERY = 'SELECT "picker.name", sum(kg) AS kg FROM rows GROUP BY 1 ORDER BY 1'
PICKERS = ("Amara", "Bo", "Chen", "Dagny", "Emeka", "Farah", "Gus", "Hana")


def pick(n):
    return {
        "id": n,
        "state": ("ripe", "green", "bruised")[n % 3],
        "kg": n % 37,
        "price": f"{n % 90}.{n % 100:02}",
        "picker": {"id": n % 8, "name": PICKERS[n % 8]},
        "tags": ["apple", f"row-{n % 40}"],
        "note": f"Crate {n} from the north slope, weighed at the barn before noon.",
        "picked_at": f"2026-09-{n % 28 + 1:02}T{n % 24:02}:{n % 60:02}:00+02:00",
        "closed_at": None,
        "url": f"https://example.com/picks/{n}",
    }


def serve(pipe):
    def page(request):
        total, start = int(request.query["of"]), int(request.query.get("offset", 0))
        end = min(start + int(request.query["limit"]), total)
        return {"items": [pick(n) for n in range(start, end)], "total": total}

    with Server() as server:
        server.on("GET /picks", page)
        pipe.send(server.url)
        pipe.recv()


async def plain(url, count):
    sums = Counter()
    async with httpx2.AsyncClient() as client:
        for offset in range(0, count, 100):
            asked = {"of": count, "offset": offset, "limit": 100}
            for row in (await client.get(f"{url}/picks", params=asked)).json()["items"]:
                sums[row["picker"]["name"]] += row["kg"]
    return sorted(map(list, sums.items()))


async def measure(package, url, count):
    start = time.monotonic()
    right = await plain(url, count)
    peer, stall = time.monotonic() - start, 0
    async with package.toolbox(url) as box:
        start = time.monotonic()
        asked = asyncio.create_task(
            box.call("x_list_picks", {"of": count, "sql": QUERY})
        )
        while not asked.done():
            tick = time.monotonic()
            await asyncio.sleep(0.01)
            stall = max(stall, time.monotonic() - tick)
        seconds, result = time.monotonic() - start, asked.result()
    tokens = real_tokens(result.text)
    print(
        f"{count} rows: {tokens} tokens, {seconds:.1f} s ({seconds / peer:.1f} times"
        f" plain httpx2), longest stall {stall:.2f} s"
    )
    is_right = result.data.get("rows") == right and "partial" not in result.data
    expect(is_right, "the sums are right, and over every row")
    expect(tokens < 150, "the answer takes under 150 tokens")


def main():
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=[theirs], daemon=True).start()
    url = ours.recv()
    page = record(items=many(record(id=NUMBER, state=TEXT, kg=NUMBER)), total=NUMBER)
    query = {"of": NUMBER, "offset": NUMBER, "limit": NUMBER}
    with tempfile.TemporaryDirectory() as folder:
        package = designed(Path(folder), {"GET /picks": call(page, query=query)})
        for count in (5_000, 50_000):
            asyncio.run(measure(package, url, count))
    finish()


if __name__ == "__main__":
    main()
