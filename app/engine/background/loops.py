"""The loops that a process runs beside its requests."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from app.base import traces
from app.base.logs import log
from app.engine.background import retention
from app.engine.background.deliveries import Deliveries
from app.engine.background.outages import OutageWatch
from app.engine.background.worker import Worker
from app.engine.engine import Engine
from app.engine.waiting import POLL_SECONDS
from app.store.pool import Unavailable
from app.store.replicas import Replicas, config_hash
from app.store.timers import RENEW_SECONDS

CONVERSATION_SECONDS = 1.0
SHARE_SECONDS = 1.0
STRANDED_SECONDS = 1.0
HOUSEKEEPING_SECONDS = 30.0


def hash_of(engine: Engine) -> str:
    catalog = engine.catalog
    return config_hash(catalog.config, {name: one.digest for name, one in sorted(catalog.current.items())})


class Background:
    def __init__(self, engine: Engine, deliveries: Deliveries) -> None:
        self._engine, self._id = engine, engine.clock.new_id("rep")
        health = engine.providers.links.circuits.health
        self._worker, self._outages = Worker(engine, health, deliveries), OutageWatch(engine, health)
        self._replicas = Replicas(engine.store.db)
        self._taking: list[asyncio.Task[None]] = []
        self._lasting: list[asyncio.Task[None]] = []

    def start(self, *, work: bool) -> None:
        """Without `work` the process leaves due effects and outbound events to others."""
        traces.start()
        working = (
            self._worker.take_due,
            self._hold_stranded,
            self._wind_up,
            self._chase_conversations,
            self._keep_house,
            self._engine.store.digests.keep_up,
        )
        taking = (self._poll_waiters, self._share_outages, *(working if work else ()))
        self._taking = [asyncio.create_task(repeat(step)) for step in taking]
        self._lasting = [asyncio.create_task(repeat(step)) for step in (self._renew, self._beat)]

    def stop_taking_work(self) -> None:
        for loop in self._taking:
            loop.cancel()

    async def finish(self, seconds: float) -> None:
        """Let the jobs in hand end. Their claims are renewed until then."""
        self.stop_taking_work()
        await asyncio.gather(*self._taking, return_exceptions=True)
        await self._worker.finish(seconds)
        for loop in self._lasting:
            loop.cancel()
        await asyncio.gather(*self._lasting, return_exceptions=True)
        with suppress(Unavailable):
            await self._replicas.leave(self._id)
        await asyncio.to_thread(traces.stop)

    async def _poll_waiters(self) -> float:
        await self._engine.waiters.poll()
        return POLL_SECONDS

    async def _renew(self) -> float:
        await self._worker.renew()
        return RENEW_SECONDS

    async def _hold_stranded(self) -> float:
        return 0.1 if await self._worker.hold_stranded() else STRANDED_SECONDS

    async def _share_outages(self) -> float:
        await self._outages.share()
        return SHARE_SECONDS

    async def _wind_up(self) -> float:
        await self._outages.wind_up()
        return SHARE_SECONDS

    async def _beat(self) -> float:
        events = self._engine.catalog.config.events
        others = await self._replicas.beat(self._id, hash_of(self._engine), events)
        self._engine.store.commits.outbox.elsewhere = others
        return SHARE_SECONDS

    async def _chase_conversations(self) -> float:
        await self._engine.conversations.announce_overdue()
        return CONVERSATION_SECONDS

    async def _keep_house(self) -> float:
        await self._engine.store.budgets.prune()
        if not (settings := self._engine.catalog.config.retention):
            return HOUSEKEEPING_SECONDS
        is_behind = await retention.purge(self._engine, settings.after) == retention.BATCH
        return 0.1 if is_behind else min(HOUSEKEEPING_SECONDS, settings.after)


async def repeat(step: Callable[[], Awaitable[float]]) -> None:
    """Each step says how long to wait before the next."""
    while True:
        try:
            pause = await step()
        except Unavailable:
            pause = 0.5
        except Exception:
            log.exception("background.failed", step=step.__name__)
            pause = 1
        await asyncio.sleep(pause)
