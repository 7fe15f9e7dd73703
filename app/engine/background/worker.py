"""Takes up the effects and outbound events that are due, and gives each backlog its share of this process."""

import asyncio
import math
import random
from collections import Counter
from collections.abc import Coroutine
from typing import Any

from app.core import gates
from app.core.changes import Change
from app.core.effect import Effect, Gate, GateKind
from app.core.gates import Hold
from app.core.queueing import is_too_late
from app.engine.background.deliveries import Deliveries
from app.engine.engine import Engine
from app.engine.tasks import Tasks
from app.registry.endpoints import is_tenants_own
from app.store.timers import Backlog, Due, Timers, backlog_named
from app.transports.health import Health, Side, Spot

MAX_JOBS = 1000
CLOCK_JOBS = 200
"""For a backlog whose steps call no provider."""
DELIVERY_JOBS = 16
IDLE_SECONDS = 0.1
BUSY_SECONDS = 0.02
SCAN_SHARE = 0.2
"""With thousands of backlogs, the search for due ones takes no more than this share of the time."""
STRANDED_SECONDS = 2.0
STRANDED_BATCH = 200
_ANY_TIME = 1e11


def _held_by_our_rate(effect: Effect, now: float) -> Change | None:
    if is_too_late(effect, now) or (effect.gate and effect.gate.kind is not GateKind.RATE):
        return None
    return gates.obey(effect, Hold(Gate(GateKind.RATE, effect.intent.connection)), now)


class Worker:
    def __init__(self, engine: Engine, health: Health, deliveries: Deliveries) -> None:
        self._engine, self._health, self._deliveries = engine, health, deliveries
        self._timers = Timers(engine.store.db)
        self._jobs = Tasks()
        self._by_backlog: Counter[str] = Counter()
        self._by_endpoint: Counter[str] = Counter()
        self._delivering: dict[str, int] = {}
        self._probing: set[Spot] = set()
        self._clogged: list[str] = []

    async def take_due(self) -> float:
        """Start what there is room for, and say how long to wait before the next look."""
        due = await self._timers.due(self._engine.clock.now())
        now = self._engine.clock.now()
        await self._probe(due, now)
        is_busy = await self._take_effects(due, now) | await self._take_deliveries(due, now)
        return max(BUSY_SECONDS if is_busy else IDLE_SECONDS, due.seconds / SCAN_SHARE)

    async def renew(self) -> None:
        now = self._engine.clock.now()
        await self._timers.renew(now, self._engine.driver.slow_steps(now))
        await self._timers.renew_deliveries(now, self._delivering)

    async def hold_stranded(self) -> bool:
        """A write at the back of a long backlog waits for our own limits too, though it has not come to their gate.

        So it is held there, which stops `send_within` and brings its case in time. Whether there may be more.
        """
        now, has_more = self._engine.clock.now(), False
        for name in self._clogged:
            effects = await self._timers.stranded(name, now - STRANDED_SECONDS, now, STRANDED_BATCH)
            await asyncio.gather(*(self._engine.ledger.apply(effect, _held_by_our_rate) for effect in effects))
            has_more |= len(effects) == STRANDED_BATCH
        return has_more

    async def finish(self, seconds: float) -> None:
        await self._jobs.finish(seconds)

    def _down(self, backlog: Backlog) -> Spot | None:
        """What keeps the backlog's reads from being made."""
        if backlog.side != Side.READS or not self._health.streaks:
            return None
        # A read may go to a shared connection although the write went to a tenant's own.
        spots = (Spot(name, realm, Side.READS) for name in backlog.connections for realm in {backlog.realm, ""})
        return next((spot for spot in spots if self._health.down(spot)), None)

    def _budget(self, backlog: Backlog) -> int:
        """Half of a connection's slots stay free for new writes, and no more jobs wait than a second of its rate."""
        known = self._engine.catalog.config.connections
        if self._down(backlog):
            return CLOCK_JOBS
        budgets = []
        for limits in (known[name].limits for name in backlog.connections if name in known):
            budgets += [limits.concurrency // 2, *([math.ceil(limits.rate / limits.per)] if limits.rate else [])]
        return max(min(budgets, default=CLOCK_JOBS), 1)

    def _rooms(self, names: list[str]) -> dict[str, int]:
        """How many more jobs each backlog may start. Those that go to the same account divide its budget."""
        backlogs = {name: backlog_named(name).unparked for name in (*names, *self._by_backlog)}
        account = {one: (one.connections, one.side, one.realm) for one in backlogs.values()}
        rivals, running = Counter(account.values()), Counter[object]()
        for name, count in self._by_backlog.items():
            running[account[backlogs[name]]] += count
        rooms, left, started = {}, MAX_JOBS - len(self._jobs.running), Counter(self._by_backlog)
        for name in sorted(names, key=lambda name: started[backlogs[name].name]):
            backlog = backlogs[name]
            budget, key = self._budget(backlog), account[backlog]
            share = max(min(budget // rivals[key], MAX_JOBS // (len(account) + 1)), 1)
            # A newcomer's share does not wait for the others to fall back to theirs.
            mine = self._by_backlog[name] if not backlog.side else started[backlog.name]
            if (room := min(share - mine, 2 * budget - running[key], left)) > 0:
                rooms[name], left = room, left - room
                running[key] += room
                started[backlog.name] += room
        return rooms

    async def _take_effects(self, due: Due, now: float) -> bool:
        due_by = {}
        for name, at in due.backlogs.items():
            backlog = backlog_named(name)
            if backlog.is_parked and not self._down(backlog):
                due_by[name] = _ANY_TIME
            elif at <= now:
                due_by[name] = now
        rooms = self._rooms(list(due_by)) if due_by else {}
        self._clogged = [
            name
            for name in due_by
            if backlog_named(name).side == Side.WRITES and due.backlogs[name] < now - STRANDED_SECONDS
        ]
        if rooms:
            for name, effect in await self._timers.claim(now, {one: (rooms[one], due_by[one]) for one in rooms}):
                if spot := self._down(backlog_named(name)):
                    self._health.affects(spot, effect.intent.tenant)
                work = self._engine.driver.take_up(effect, may_read=spot is None)
                self._start(effect.id, work, self._by_backlog, name)
        return bool(due_by)

    async def _probe(self, due: Due, now: float) -> None:
        """One parked effect's read finds out for all of them whether the provider is back."""
        parked = [name for name in due.backlogs if backlog_named(name).is_parked]
        for name in random.sample(parked, len(parked)):
            spot = self._down(backlog_named(name))
            if (
                spot
                and spot not in self._probing
                and self._health.is_probe_due(spot, asyncio.get_running_loop().time())
            ):
                for unparked, effect in await self._timers.claim_probe(now, name):
                    self._probing.add(spot)
                    self._start(effect.id, self._run_probe(spot, effect), self._by_backlog, unparked)

    async def _run_probe(self, spot: Spot, effect: Effect) -> None:
        try:
            await self._engine.driver.take_up(effect)
        finally:
            self._probing.discard(spot)

    async def _take_deliveries(self, due: Due, now: float) -> bool:
        # A replica with another config may know an endpoint that this one does not.
        configured = {endpoint.name for endpoint in self._engine.catalog.config.events}
        names = [name for name in due.endpoints if name in configured or is_tenants_own(name)]
        share = max(min(DELIVERY_JOBS, MAX_JOBS // (len(names) + len(self._by_endpoint) + 1)), 1)
        rooms, left = {}, MAX_JOBS - len(self._delivering)
        for name in names:
            if (room := min(share - self._by_endpoint[name], left)) > 0:
                rooms[name], left = room, left - room
        for endpoint, delivery_id, attempts in await self._timers.claim_deliveries(now, rooms) if rooms else ():
            if delivery_id not in self._delivering:
                self._delivering[delivery_id] = attempts
                self._start(delivery_id, self._deliver(delivery_id), self._by_endpoint, endpoint)
        return bool(names)

    async def _deliver(self, delivery_id: str) -> None:
        try:
            await self._deliveries.deliver(delivery_id)
        finally:
            del self._delivering[delivery_id]

    def _start(self, about: str, work: Coroutine[Any, Any, Any], counts: Counter[str], name: str) -> None:
        def ended(_: asyncio.Task[None]) -> None:
            counts[name] -= 1
            if not counts[name]:
                del counts[name]

        counts[name] += 1
        self._jobs.spawn(about, work).add_done_callback(ended)
