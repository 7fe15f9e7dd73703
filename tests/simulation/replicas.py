"""Simulated processes, each with an engine of its own, and its own background work."""

import asyncio
from contextlib import suppress
from functools import partial

from app.engine.background.restore import doubt_unsent
from app.engine.waiting import POLL_SECONDS
from app.store.pool import Unavailable
from app.store.timers import RENEW_SECONDS
from tests.chaos.faults import FREEZE_SECONDS
from tests.simulation import wiring
from tests.simulation.loop import spawn
from tests.simulation.network import HttpClient, RemoteStore

MAX_SKEW_SECONDS = 0.02
LOOK_SECONDS = 0.1
RETRY_SECONDS = 0.5
MAX_BROKEN_RESTORES = 20
"""A restore begins again after any fault, so among the harshest odds a long one might never end."""


class Replica:
    def __init__(self, fleet, clock):
        self._fleet, self._loop, self.edition = fleet, asyncio.get_running_loop(), fleet.edition
        self._tasks, self._is_dead, self._frozen_until, self._poller = {}, False, 0.0, None
        self.requests = 0
        store = RemoteStore(partial(fleet.database.run, self))
        client = HttpClient(fleet.internet, self, wiring.BASE_URL)
        self.engine = wiring.new_engine(self.edition, store, client, clock)
        self._worker, self.has_work = wiring.new_worker(self.engine), asyncio.Event()

    def adopt(self, task):
        self._tasks[task] = None
        task.add_done_callback(self._tasks.pop)
        if self._is_dead:
            self._loop.call_soon(task.cancel)

    async def running(self):
        """Stands at each call to the outside. So no clean-up of a killed process is ever seen by anyone."""
        while (left := self._frozen_until - self._loop.time()) > 0 and not self._is_dead:
            await asyncio.sleep(left + 1e-6)
        if self._is_dead:
            raise asyncio.CancelledError

    def freeze(self):
        self._frozen_until = self._loop.time() + FREEZE_SECONDS

    def kill(self):
        if not self._is_dead:
            self._is_dead = True
            self._loop.call_soon(self._cancel_tasks)
            self._fleet.replace(self)

    def _cancel_tasks(self):
        for task in list(self._tasks):
            task.cancel()

    def begin_work(self):
        self.has_work.set()
        spawn(self._take_due(), self)
        spawn(self._keep_claims(), self)

    async def _take_due(self):
        """A real process looks ten times a second. This one is spared the looks that would find nothing."""
        while await self.has_work.wait():
            pause = RETRY_SECONDS
            with suppress(Unavailable):
                pause = await self._worker.take_due()
            await asyncio.sleep(pause)
            if not self._fleet.is_anything_due():
                self.has_work.clear()

    async def _keep_claims(self):
        while True:
            await asyncio.sleep(RENEW_SECONDS)
            with suppress(Unavailable):
                if self.engine.driver.slow_steps(self.engine.clock.now()):
                    await self._worker.renew()
                await self._worker.hold_stranded()

    def poll_for_waiters(self):
        if self._poller is None or self._poller.done():
            self._poller = spawn(self._poll(), self)

    async def _poll(self):
        await asyncio.sleep(POLL_SECONDS)
        while self.requests:
            with suppress(Unavailable):
                await self.engine.waiters.poll()
            await asyncio.sleep(POLL_SECONDS)


class Fleet:
    def __init__(self, dice, clock, internet):
        self._dice, self.clock, self.internet = dice, clock, internet
        self.up, self.edition, self.database = [], 0, None
        self._timers, self._starting = {}, set()
        self._is_restored, self._restoring = False, asyncio.Lock()
        self._restores = 0

    def start(self, after_seconds=0):
        task = spawn(self._start(after_seconds))
        self._starting.add(task)
        task.add_done_callback(self._starting.discard)

    async def _start(self, after_seconds):
        await asyncio.sleep(after_seconds)
        replica = Replica(self, self.clock.skewed(self._dice.uniform(-1, 1) * MAX_SKEW_SECONDS))
        spawn(self._adopt_config(replica), replica)

    async def _adopt_config(self, replica):
        try:
            await replica.engine.adopt_config()
            async with self._restoring:
                if self._is_restored:
                    self._restores += 1
                    if self._restores > MAX_BROKEN_RESTORES:
                        self.database.harshness = min(self.database.harshness, 0.5)
                    await doubt_unsent(replica.engine)
                    self._is_restored = False
        except Unavailable:
            replica.kill()
        else:
            self.up.append(replica)
            replica.begin_work()

    def restore(self):
        """From a backup that happens to have lost nothing, which the gateway cannot know."""
        self._is_restored = True
        for replica in list(self.up):
            replica.kill()

    def replace(self, replica):
        if replica in self.up:
            self.up.remove(replica)
        self.start(self._dice.uniform(0.2, 2))

    def on_timer(self, effect_id, due_at):
        if timer := self._timers.pop(effect_id, None):
            timer.cancel()
        if due_at is not None:
            wait = max(due_at - self.clock.now(), 0) + self._dice.random() * LOOK_SECONDS
            self._timers[effect_id] = asyncio.get_running_loop().call_later(wait, self._wake)

    def _wake(self):
        for replica in self.up:
            replica.has_work.set()

    def is_anything_due(self):
        return bool(self.database.tables.timers.due(self.clock.now()).backlogs)
