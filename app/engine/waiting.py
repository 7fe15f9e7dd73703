"""Callers that wait for an effect to settle. None holds a database connection.

A change made in this process wakes them at once. One query, ten times a second, finds the changes made elsewhere,
which needs neither NOTIFY's lock at commit nor a session that a pooler would have to keep.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from app.core.effect import Effect, Status
from app.core.gates import awaits_permit
from app.engine.capacity import Shares
from app.store.store import Store

POLL_SECONDS = 0.1
DRIVEN_POLLS = 20
"""For this many, an effect that this process is taking through its first steps is not looked for elsewhere."""

DEPARTURE: ContextVar[Callable[[], Awaitable[object]] | None] = ContextVar("departure", default=None)
"""Set by an interface for one request: a call that returns once the caller has hung up."""


def is_answerable(effect: Effect) -> bool:
    is_up_to_others = effect.status is Status.AWAITING_APPROVAL or awaits_permit(effect)
    return (effect.settled and not effect.lane_due) or is_up_to_others


class Waiter:
    def __init__(self, effect: Effect) -> None:
        self.effect = effect
        self.listening = True
        self.polls, self.is_driven_here = 0, False
        self._woken = asyncio.Event()
        self._departure = DEPARTURE.get()
        self._watch: asyncio.Task[None] | None = None

    def watch_caller(self) -> None:
        """A caller who has left holds nothing, and is not counted on to hear bad news."""
        if self._departure and self.listening and self._watch is None:
            self._watch = asyncio.create_task(self._leave_with_caller(self._departure))

    async def _leave_with_caller(self, departure: Callable[[], Awaitable[object]]) -> None:
        await departure()
        self.listening = False
        self.wake()

    def hear(self, effect: Effect) -> None:
        if effect.version >= self.effect.version:
            self.effect = effect
            if is_answerable(effect):
                self._woken.set()

    def wake(self) -> None:
        self._woken.set()

    async def wait(self, seconds: float) -> Effect:
        if seconds > 0 and not is_answerable(self.effect):
            timer = asyncio.get_running_loop().call_later(seconds, self.wake)
            try:
                await self._woken.wait()
            finally:
                timer.cancel()
                if self._watch:
                    self._watch.cancel()
        self.listening = False
        return self.effect


class Waiters:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._by_effect: dict[str, set[Waiter]] = {}
        self._shares = Shares()
        self._closing = False

    @property
    def count(self) -> int:
        return self._shares.total

    def has_room(self, tenant: str, limit: int) -> bool:
        return self._shares.has_room(tenant, limit)

    @contextmanager
    def on(self, effect: Effect) -> Iterator[Waiter]:
        waiter = Waiter(effect)
        if self._closing:
            waiter.wake()
        self._by_effect.setdefault(effect.id, set()).add(waiter)
        self._shares.take(effect.intent.tenant)
        try:
            yield waiter
        finally:
            waiter.listening = False
            self._shares.give_back(effect.intent.tenant)
            self._by_effect[effect.id].discard(waiter)
            if not self._by_effect[effect.id]:
                del self._by_effect[effect.id]

    def publish(self, effect: Effect) -> None:
        for waiter in self._by_effect.get(effect.id, ()):
            waiter.hear(effect)

    async def poll(self) -> None:
        versions: dict[str, int] = {}
        for effect_id, waiters in self._by_effect.items():
            for waiter in waiters:
                waiter.polls += 1
                # Most effects settle here within moments, and need no query.
                if waiter.polls > 1:
                    waiter.watch_caller()
                if waiter.polls > (DRIVEN_POLLS if waiter.is_driven_here else 1):
                    versions[effect_id] = min(waiter.effect.version, versions.get(effect_id, waiter.effect.version))
        if versions:
            for effect in await self._store.effects.newer_than(list(versions), list(versions.values())):
                self.publish(effect)

    def release_all(self) -> None:
        """Answer everyone now, since the process is stopping."""
        self._closing = True
        for waiters in self._by_effect.values():
            for waiter in waiters:
                waiter.wake()
