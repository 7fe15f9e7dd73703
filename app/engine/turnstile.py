"""Keeps a tenant that floods the process from slowing the others down.

The event loop gives every request in progress an equal turn, so beside 200 others a request takes 200 times as long.
Here a tenant's further submissions wait outside until the loop has nothing else to do. They would have finished no
sooner inside, and a request that waits for a provider keeps nobody out, since it leaves the loop idle.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable

from app.transports.demand import Need
from app.transports.fair import FairQueue

SHARED_SECONDS = 3600.0
"""For this long after two tenants have submitted, the process counts as shared. Otherwise nobody waits here."""
IDLE_SECONDS = 0.00006
"""A round of the loop that is shorter than this has done nothing else."""
FEW_COMMITS = 3
"""With this many waiting, the loop is idle only until the database answers. Then they all go on at once."""
QUIET_SECONDS = 5.0
"""Holding to that costs throughput, so it is done only this long after a quiet tenant has submitted."""
LONGEST_GAP_SECONDS = 0.025
"""However busy the loop is with other work, one submission is let in for each such time."""
NAP_SECONDS = 0.001
PATIENCE_SECONDS = 5.0


class Turnstile:
    def __init__(self, commits_waiting: Callable[[], int]) -> None:
        self._commits_waiting = commits_waiting
        self._inside: Counter[str] = Counter()
        self._waiting: FairQueue[asyncio.Future[None]] = FairQueue()
        self._last_tenant: str | None = None
        self._shared_until = self._quiet_until = self._round_at = self._admitted_at = 0.0
        self._is_turning = False

    async def enter(self, tenant: str) -> float:
        """How long it took. Call `leave` afterwards, also if this was canceled."""
        began = time.perf_counter()
        if self._last_tenant not in (None, tenant):
            self._shared_until = began + SHARED_SECONDS
        if tenant not in self._inside and self._inside:
            self._quiet_until = began + QUIET_SECONDS
        self._last_tenant = tenant
        self._inside[tenant] += 1
        if began > self._shared_until or self._inside[tenant] == 1:
            return 0
        loop = asyncio.get_running_loop()
        turn: asyncio.Future[None] = loop.create_future()
        self._waiting.add(tenant, Need.WRITE, turn)
        if not self._is_turning:
            self._is_turning, self._round_at, self._admitted_at = True, began, began
            loop.call_soon(self._round)
        try:
            await asyncio.wait([turn], timeout=PATIENCE_SECONDS)
        finally:
            self._waiting.discard(tenant, Need.WRITE, turn)
        return time.perf_counter() - began

    def leave(self, tenant: str) -> None:
        self._inside[tenant] -= 1
        if not self._inside[tenant]:
            del self._inside[tenant]

    def _round(self) -> None:
        now = time.perf_counter()
        awaits_database = now < self._quiet_until and self._commits_waiting() >= FEW_COMMITS
        is_idle = now - self._round_at < IDLE_SECONDS and not awaits_database
        due = max(int((now - self._admitted_at) / LONGEST_GAP_SECONDS), is_idle)
        for _ in range(min(due, len(self._waiting))):
            self._waiting.take().set_result(None)
        # One that was let in needs a round or two to wake, which must not pass for idleness.
        self._round_at, self._admitted_at = (0, now) if due else (now, self._admitted_at)
        self._is_turning = bool(self._waiting)
        if self._is_turning and not awaits_database:
            asyncio.get_running_loop().call_soon(self._round)
        elif self._is_turning:
            # Going round and round would take the processor from the database.
            asyncio.get_running_loop().call_later(NAP_SECONDS, self._round)
