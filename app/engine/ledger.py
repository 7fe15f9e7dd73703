"""Applies transitions to stored effects. Every change to an effect goes through here."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from app.base.clock import Clock
from app.base.logs import log
from app.core.changes import Change
from app.core.consequences import Agent, Commit, conclude
from app.core.effect import Effect
from app.core.schedule import next_step
from app.engine.tasks import Tasks
from app.engine.waiting import Waiter, Waiters
from app.store.pool import Unavailable
from app.store.store import Store
from app.views import metrics

HOLD_SECONDS = 3.0
"""How long background workers leave a due step to the process that said it would take it."""
MAX_CONFLICTS = 100
OUTAGE_SECONDS = 120.0
"""How long a change is held in memory while the database is away."""
RETRY_SECONDS = 0.25

Transition = Callable[[Effect, float], Change | None]


@dataclass
class Run:
    """One process's stretch of work on an effect."""

    until: float = 0
    """It takes the steps that fall due up to this time itself, with no queue hop."""
    waiter: Waiter | None = None
    """The request that created the effect."""
    holds_timer: bool = False


class Paused(Exception):
    """An attempt was not stored, because its action or connection is paused."""


class Ledger:
    def __init__(self, store: Store, waiters: Waiters, tasks: Tasks, clock: Clock) -> None:
        self._store, self._waiters, self._tasks, self._clock = store, waiters, tasks, clock

    async def record(self, change: Change, run: Run, *, unless_twin_of: str | None = None) -> Effect | None:
        """Store a new effect. None if a unique index, a pause or a possible twin stands in its way."""
        commit = conclude(None, change, change.effect.intent.created_at)
        if not await self._store.commits.insert(commit, _hold(commit.effect, run), unless_twin_of=unless_twin_of):
            return None
        self._announce(commit)
        return commit.effect

    async def apply(
        self, effect: Effect, transition: Transition, run: Run | None = None, *, agent: Agent = Agent.AWAY
    ) -> Effect:
        """If another change came first, the transition is put to the newer effect, so it never overwrites one."""
        run = run or Run()
        for _ in range(MAX_CONFLICTS):
            now = self._clock.now()
            # Retention may have got in first, and would never come back for what was stored after it.
            if (change := transition(effect, now)) is None or effect.purged:
                return effect
            commit = conclude(effect, change, now, Agent.WAITING if run.waiter and run.waiter.listening else agent)
            if await self._store.commits.save(commit, _hold(commit.effect, run)):
                self._announce(commit)
                return commit.effect
            if (newer := await self._store.effects.load(effect.id)) is None:
                raise Unavailable("the effect is no longer in the database")
            if commit.is_attempt and newer.version == effect.version:
                raise Paused
            effect = newer
            self._waiters.publish(effect)
        raise Unavailable("the effect is being changed too often")

    def follow_up(self, effect_id: str, transition: Transition) -> None:
        """After a commit that was not acknowledged, apply a transition once the database is back.

        No promise rests on this, since the process may die first. It only spares a person a case.
        """
        self._tasks.spawn(effect_id, self._follow_up(effect_id, transition))

    async def _follow_up(self, effect_id: str, transition: Transition) -> None:
        give_up_at, answers = self._clock.now() + OUTAGE_SECONDS, 0
        # A server that has just woken may answer this query before it runs the statement that we gave up on.
        while answers < 2 and self._clock.now() < give_up_at:
            with suppress(Unavailable):
                if effect := await self._store.effects.load(effect_id):
                    await self.apply(effect, transition)
                answers += 1
            await asyncio.sleep(RETRY_SECONDS)

    def _announce(self, commit: Commit) -> None:
        before, effect = commit.before, commit.effect
        self._waiters.publish(effect)
        metrics.committed(before, effect)
        if commit.notices:
            intent = effect.intent
            log.info(
                commit.notices[-1],
                effect_id=intent.id,
                tenant=intent.tenant,
                action=intent.action,
                status=effect.status,
                reason=effect.reason,
                traceparent=intent.traceparent,
            )


def _hold(effect: Effect, run: Run) -> float:
    due = next_step(effect)
    run.holds_timer = due is not None and due[0] <= run.until
    return HOLD_SECONDS if run.holds_timer else 0
