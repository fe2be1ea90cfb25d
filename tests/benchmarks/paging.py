"""Reads lists from servers that are put together at random, and counts wrong results.

A server has a style, a first page, a cap, an envelope and a total, and over half have a
fault on some page. One that misleads has a total that counts only its page, a cap below
the spec's promise, filtered pages, or a fault that hides a page. Its replies can be
exactly those of a shorter list, so some of its lists must come out wrong.
"""

import asyncio
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.checks import expect, finish
from tests.support.paging_parts import List, verdict

RUNS = 2_000
MOST_MISLED = {False: 64, True: 25}
"""By `strict`, how many lists are known to be wrong, so that the number cannot grow."""


async def measure(folder, strict):
    plain, misleading = Counter(), Counter()
    for seed in range(RUNS):
        found = await verdict(seed, folder, strict)
        counts = misleading if List(seed).misleads else plain
        counts[found if found in ("whole", "partial") else "wrong"] += 1
        if counts is plain and found not in ("whole", "partial"):
            print(f"seed {seed}: {found}")
    both = plain + misleading
    print(
        f"{RUNS:,} runs, {'for a write, a query or a script' if strict else 'as a list'}"
    )
    for name, counts in {"all": both, "plain": plain, "misleading": misleading}.items():
        print(
            f"  {name:12} whole {counts['whole']:5}"
            f"  honestly partial {counts['partial']:4}  wrong {counts['wrong']:3}"
        )
    expect(not plain["wrong"], "no list is wrong unless its server misleads")
    expect(misleading["wrong"] <= MOST_MISLED[strict], "no more lists are misread")
    expect(both["whole"] >= RUNS * 0.7, "seven lists in ten are read whole")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        for strict in (False, True):
            asyncio.run(measure(Path(folder), strict))
    finish()
