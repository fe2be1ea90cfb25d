"""Masking megabytes takes seconds, which the other calls should not wait for."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from anyio import to_thread

from ..response import LARGE_BYTES
from ..values import leaves

T = TypeVar("T")


class Load(Protocol):
    """A reply, or a call with its arguments."""

    @property
    def is_large(self) -> bool: ...


def holds_much_text(value: Any) -> bool:
    return sum(len(it) for it in leaves(value) if isinstance(it, str)) > LARGE_BYTES


async def aside_if_large(load: Load, work: Callable[..., T], *values: Any) -> T:
    # Not in one of asyncio's few threads, which the ledger needs.
    return await to_thread.run_sync(work, *values) if load.is_large else work(*values)
