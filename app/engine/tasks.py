"""Work that outlives the request that began it. If it fails, the timer on the effect's row brings it back."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from app.base.logs import log
from app.store.pool import Unavailable


async def _guarded(effect_id: str, work: Coroutine[Any, Any, Any]) -> None:
    try:
        await work
    except Unavailable as error:
        log.warning("work.interrupted", effect_id=effect_id, cause=str(error))
    except Exception:
        log.exception("work.failed", effect_id=effect_id)


class Tasks:
    def __init__(self) -> None:
        self.running: set[asyncio.Task[None]] = set()

    def spawn(self, effect_id: str, work: Coroutine[Any, Any, Any]) -> asyncio.Task[None]:
        task = asyncio.create_task(_guarded(effect_id, work))
        self.running.add(task)
        task.add_done_callback(self.running.discard)
        return task

    async def finish(self, seconds: float) -> None:
        """Let the calls in flight end, and their replies be stored."""
        if self.running:
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(*self.running), seconds)
