"""Shows what a long command is doing, and stays out of the way of a short one."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 2


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    if sys.stderr.isatty():
        from rich.console import Console

        with Console(stderr=True).status("Starting") as status:
            yield status.update
        return
    last = time.monotonic()

    def log(stage: str) -> None:
        nonlocal last
        if time.monotonic() - last >= _QUIET_SECONDS:
            last = time.monotonic()
            print(f"{stage}...", file=sys.stderr)

    yield log
