"""Masking a large reply takes seconds, which the other calls should not wait for."""

from collections.abc import Callable
from typing import Any, TypeVar

from anyio import to_thread

from ..response import Response

T = TypeVar("T")


async def aside_if_large(response: Response, work: Callable[..., T], *values: Any) -> T:
    # Not in one of asyncio's few threads, which the ledger needs.
    return (
        await to_thread.run_sync(work, *values) if response.is_large else work(*values)
    )
