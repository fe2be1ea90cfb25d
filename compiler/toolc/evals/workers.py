"""Runs an eval's jobs, a few at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


async def run_each(
    run: Callable[[_Job], Awaitable[_Result]],
    jobs: Sequence[_Job],
    at_once: int,
    done: Callable[[int], None],
) -> list[_Result]:
    """The results, in the jobs' order. The first failure stops the others."""
    waiting, results = iter(enumerate(jobs)), dict[int, _Result]()

    async def work() -> None:
        for number, job in waiting:
            results[number] = await run(job)
            done(len(results))

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(at_once):
                group.create_task(work())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [results[number] for number in range(len(jobs))]
