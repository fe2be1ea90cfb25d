"""Time and memory of mining one file in which every episode is open until near its end."""

import gzip
import json
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

from tests.benchmarks.checks import expect
from tests.support.scripted import line, shop
from toolc.config.model import Config
from toolc.workflows.mined.mine import mine

FILLER = {
    f"field_{letter}": "some text of a usual length" for letter in "abcdefghijklmnop"
}
SCRIPT = (
    lambda n: line(f"GET /orders/{n}", {"id": n, "customer_id": f"cus-{n}", **FILLER}),
    lambda n: line("GET /health", {"up": "yes"}),
    lambda n: line(f"GET /customers/cus-{n}", {"id": f"cus-{n}", **FILLER}),
    lambda n: line(
        f"GET /orders/{n}/items", [{"id": k, "name": f"item {k}"} for k in range(8)]
    ),
    lambda n: line(f"POST /orders/{n}/items", {"id": 9}, send={"sku": f"sku-{n}"}),
)


def measure(folder, file):
    api = shop(folder)
    started = time.process_time()
    mined = mine(api, [file], Config())
    seconds = time.process_time() - started
    return (
        mined.calls,
        seconds,
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    )


def main():
    for calls in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "calls.jsonl.gz")
            with gzip.open(file, "wt", compresslevel=1) as lines:
                for step in SCRIPT:
                    for n in range(calls // len(SCRIPT)):
                        print(json.dumps({**step(n), "episode": n}), file=lines)
            # A fresh process, so that the peak is mining's alone.
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                figures = pool.apply(measure, (Path(scratch), file))
        print("{:>9,} calls: {:6.1f} s of CPU, {:4.0f} MB".format(*figures), flush=True)
        expect(figures[0] == calls, "every call is mined")
