"""Reads lists from servers that are put together at random. None may be wrong."""

import asyncio
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.checks import expect, finish
from tests.support.paging_parts import verdict

RUNS = 2_000


async def main():
    with TemporaryDirectory() as folder:
        verdicts = [await verdict(seed, Path(folder)) for seed in range(RUNS)]
    counts = Counter(verdicts)
    wrong = RUNS - counts["whole"] - counts["partial"]
    for seed, found in enumerate(verdicts):
        if found not in ("whole", "partial"):
            print(f"seed {seed}: {found}")
    print(f"{RUNS:,} runs")
    print(f"  whole              {counts['whole']}")
    print(f"  honestly partial   {counts['partial']}")
    print(f"  wrong              {wrong}")
    expect(not wrong, "no list is wrong")
    expect(counts["whole"] >= RUNS * 0.7, "seven lists in ten are read whole")


if __name__ == "__main__":
    asyncio.run(main())
    finish()
