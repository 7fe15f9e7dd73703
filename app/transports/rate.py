"""A connection's rate limit, which all processes share."""

import asyncio
import math
from collections.abc import Callable

from app.store.rates import Rates

LONGEST_SHARED_PAUSE_SECONDS = 300.0
RESERVE_SECONDS = 0.05
"""One statement reserves this much of the rate, so a high rate does not cost a statement for each call."""


class Rate:
    """Calls are spaced evenly, so that no window of the provider's, wherever it starts, sees too many."""

    def __init__(self, key: str, gap_seconds: float, rates: Rates) -> None:
        self._key, self.gap_seconds, self._rates = key, gap_seconds, rates

    async def pace(self, wanted: int, patience: float, admit: Callable[[], None]) -> float | None:
        """Call `admit` at each of the next moments at which a call may be made: at least once, at most `wanted` times.

        If the first is over `patience` seconds away, return the time to come back in.
        """
        calls = min(wanted, math.ceil(RESERVE_SECONDS / self.gap_seconds))
        granted, wait = await self._rates.reserve(self._key, calls * self.gap_seconds, patience)
        if not granted:
            return max(wait, self.gap_seconds)
        loop = asyncio.get_running_loop()
        first_at = loop.time() + max(wait, 0)
        for call in range(calls):
            await asyncio.sleep(max(first_at + call * self.gap_seconds - loop.time(), 0))
            admit()
        return None

    async def pause(self, seconds: float) -> None:
        await self._rates.hold(self._key, min(seconds, LONGEST_SHARED_PAUSE_SECONDS))
