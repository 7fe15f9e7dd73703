"""Turns what each process has seen of a provider's health into one outage, which all share and announce once."""

import asyncio

from app.base.logs import log
from app.core import findings
from app.core.changes import Change
from app.core.effect import Effect
from app.engine.engine import Engine
from app.store.timers import Timers, backlog_named
from app.transports.health import Health, Side, Spot, Trouble
from app.views.outage import Outage

STEADY_SECONDS = 10.0
"""A provider that fails again within this time is still in the same outage."""
CATCH_UP_SECONDS = 600.0
"""The longest that the message at the end waits for the reads that were held up."""
OVERDUE_SECONDS = 2.0
ORPHAN_SECONDS = 3600.0
"""After this long, the outage of a connection that is no longer in the config is dropped."""
CUE_BATCH = 200


def _spots(outage: Outage) -> list[Spot]:
    sides = (Side.READS,) * outage.reads + (Side.WRITES,) * outage.writes
    return [Spot(outage.connection, outage.realm, side) for side in sides]


def _read_again(effect: Effect, now: float) -> Change | None:
    return findings.cue(effect, "the end of an outage", now)


class OutageWatch:
    def __init__(self, engine: Engine, health: Health) -> None:
        self._engine, self._health, self._clock = engine, health, engine.clock
        self._outbox = engine.store.commits.outbox
        self._stored, self._timers = engine.store.outages, Timers(engine.store.db)
        self._cued: set[tuple[str, float | None]] = set()

    async def share(self) -> None:
        """Store what this process has found, and take in what the others have."""
        for spot in list(self._health.mended):
            await self._stored.recover(spot.connection, spot.realm, self._clock.now())
            self._health.mended.discard(spot)
        outages = await self._stored.all()
        if await self._store_failures({(one.connection, one.realm): one for one in outages}):
            outages = await self._stored.all()
        self._outbox.outages = outages
        for outage in outages:
            if outage.recovered_at is None:
                self._adopt(outage)
                await self._tell(outage)

    def _loop_time(self, at: float) -> float:
        return asyncio.get_running_loop().time() + at - self._clock.now()

    async def _store_failures(self, outages: dict[tuple[str, str], Outage]) -> bool:
        has_stored = False
        for spot, streak in [(spot, streak) for spot, streak in self._health.streaks.items() if streak.is_down]:
            outage = outages.get((spot.connection, spot.realm))
            if outage and outage.recovered_at is None and spot in _spots(outage):
                streak.is_shared = True
            elif streak.is_shared:
                # A call has succeeded since, here or elsewhere. What is still down has to show that again.
                self._health.streaks.pop(spot, None)
            else:
                since = self._clock.now() - (asyncio.get_running_loop().time() - streak.began_at)
                new_id, is_reads = self._clock.new_id("out"), spot.side is Side.READS
                await self._stored.fail(new_id, spot.connection, spot.realm, streak.trouble, since, reads=is_reads)
                log.warning("connection.down", connection=spot.connection, side=spot.side, trouble=streak.trouble)
                streak.is_shared = has_stored = True
        return has_stored

    def _adopt(self, outage: Outage) -> None:
        began_at, now = self._loop_time(outage.began_at), asyncio.get_running_loop().time()
        for spot in _spots(outage):
            if spot not in self._health.mended:
                self._health.adopt(spot, Trouble(outage.trouble), began_at, now)

    async def _tell(self, outage: Outage) -> None:
        touched = {one for spot in _spots(outage) if (streak := self._health.down(spot)) for one in streak.tenants}
        if untold := touched - {"", *outage.told}:
            for tenant in sorted(untold):
                await self._stored.tell(outage, tenant, self._clock.now())
            self._outbox.outages = await self._stored.all()

    async def wind_up(self) -> None:
        """End the outages that are over. The message waits for the overdue reads, so that its counts mean something."""
        outages = self._outbox.outages
        self._cued &= {(one.id, one.recovered_at) for one in outages}
        for outage in outages:
            now = self._clock.now()
            if outage.recovered_at is None:
                is_orphan = outage.connection not in self._engine.catalog.config.connections
                if is_orphan and now > outage.began_at + ORPHAN_SECONDS:
                    await self._stored.end(outage, now)
            elif (outage.id, outage.recovered_at) not in self._cued:
                await self._cue_cases(outage)
                self._cued.add((outage.id, outage.recovered_at))
            elif await self._is_over(outage, now - outage.recovered_at) and await self._stored.end(outage, now):
                log.info("connection.up", connection=outage.connection)

    async def _cue_cases(self, outage: Outage) -> None:
        """Reads are rare after an effect's deadline. Without this, its case would stay open for minutes more."""
        for tenant in outage.told:
            after = ""
            while effects := await self._stored.unread(outage, tenant, after, CUE_BATCH):
                await asyncio.gather(*(self._engine.ledger.apply(effect, _read_again) for effect in effects))
                after = effects[-1].id

    async def _is_over(self, outage: Outage, seconds: float) -> bool:
        if not STEADY_SECONDS <= seconds < CATCH_UP_SECONDS:
            return seconds >= CATCH_UP_SECONDS
        overdue = await self._timers.due(self._clock.now() - OVERDUE_SECONDS)
        return not any(
            outage.connection in backlog.connections and outage.realm in ("", backlog.realm)
            for backlog in map(backlog_named, overdue.backlogs)
        )
