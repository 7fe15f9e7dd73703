"""Keeps a long message check from holding up writes, or another tenant's checks."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar
from weakref import WeakValueDictionary

INLINE_CHARS = 2000

T = TypeVar("T")

# The loop's own threads also look up providers' addresses, so checks must not fill them.
_pool = ThreadPoolExecutor(2, "message-check")
_locks: WeakValueDictionary[tuple[asyncio.AbstractEventLoop, str], asyncio.Lock] = WeakValueDictionary()


async def run(tenant: str, size_chars: float, work: Callable[[], T]) -> T:
    """Short work is done at once. Longer work is done off the event loop, one piece at a time for each tenant."""
    if size_chars < INLINE_CHARS:
        return work()
    loop = asyncio.get_running_loop()
    async with _locks.setdefault((loop, tenant), asyncio.Lock()):
        return await loop.run_in_executor(_pool, work)
