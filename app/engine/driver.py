"""Takes an effect through the steps that are due: for the request that made it, and for background jobs."""

import asyncio
import math
from dataclasses import dataclass, field

from app.base.clock import Clock
from app.core import attempts, cases, consequences, decisions, findings, gates, lanes, queueing
from app.core.changes import changed
from app.core.effect import Effect, Reason, Status
from app.core.schedule import Step, next_step
from app.engine.checker import Checker
from app.engine.doubles import link_retries
from app.engine.ledger import Ledger, Run, Transition
from app.engine.successors import Successors
from app.engine.tasks import Tasks
from app.engine.writer import Writer
from app.store.store import Store
from app.transports.demand import Demand, Need, calling_for
from app.views import metrics

FIRST_SECONDS = 3.0
"""How long the process that set an effect going keeps it, before the timer on its row takes over."""
JOB_SECONDS = 0.25
MAX_STEPS = 200
SLOW_SECONDS = 0.5
UNHELD_WAIT_SECONDS = 1.0
CROWD = 100
"""Beside this many steps, a write that our own limit holds goes to its backlog, which takes up only what can go."""
PARK_SECONDS = 600.0
"""The longest that a parked effect goes unseen."""

_BY_THE_CLOCK: dict[Step, Transition] = {
    Step.DISCARD: queueing.discard,
    Step.LAPSE: attempts.lapse,
    Step.EXPIRE_APPROVAL: decisions.expire_approval,
    Step.ANNOUNCE: cases.announce,
    Step.TELL_PERSON: consequences.tell_person,
}
"""The steps that need neither a provider nor another effect."""


def _is_first_read(effect: Effect) -> bool:
    """The first after the write, or after a look-up has found the record."""
    is_just_found = effect.reason is Reason.RECORD_FOUND and effect.read_at == effect.updated_at
    return effect.read_started_at == 0 or is_just_found


def _without_reads(effect: Effect) -> Effect:
    return changed(effect, read_at=None, audit_at=None)


def _demand(effect: Effect, step: Step) -> Demand:
    if step is not Step.SEND:
        is_first = _is_first_read(effect)
        return Demand(effect.intent.tenant, effect.id, Need.FIRST_READ if is_first else Need.POLL, not is_first)
    # `send_within` runs until the write is stored as held at the rate gate, so a longer wait comes only after that.
    patience = None if gates.awaits_rate(effect) else min(UNHELD_WAIT_SECONDS, effect.rules.send_within / 10)
    return Demand(effect.intent.tenant, effect.id, Need.WRITE, patience=patience)


@dataclass
class Driver:
    store: Store
    successors: Successors
    ledger: Ledger
    writer: Writer
    checker: Checker
    tasks: Tasks
    clock: Clock
    stopping: bool = False
    """No further step is begun."""
    _steps: dict[int, tuple[Effect, float]] = field(default_factory=dict)

    def carry_on(self, effect: Effect) -> None:
        """Take an effect's due step now, ahead of the timer on its row."""
        now = self.clock.now()
        if (due := next_step(effect)) and due[0] <= now:
            self.tasks.spawn(effect.id, self.drive(effect, Run(until=now + FIRST_SECONDS)))

    async def take_up(self, effect: Effect, *, may_read: bool = True) -> None:
        """Go on with an effect whose timer this process has claimed."""
        now = self.clock.now()
        run = Run(until=now + JOB_SECONDS, holds_timer=True)
        if not (may_read or _is_first_read(effect)):
            await self._park(effect, run)
            return
        if (due := next_step(effect)) and due[0] <= now:
            metrics.LATENESS.observe(now - due[0])
        elif effect.status is Status.QUEUED and not self.stopping:
            # Woken early, by a pause or its end.
            effect = await self._watched_step(effect, Step.SEND, run)
        await self.drive(effect, run)

    async def _park(self, effect: Effect, run: Run) -> None:
        """The provider's reads are down. The other steps are taken on time, so the deadline still brings its case."""
        while (due := next_step(_without_reads(effect))) and due[0] <= self.clock.now() and not self.stopping:
            before, effect = effect, await self._watched_step(effect, due[1], run)
            if effect.version == before.version:
                break
        now, first = self.clock.now(), next_step(effect)
        if first and first[0] <= now and first[1] in (Step.CHECK, Step.AUDIT):
            await self.store.commits.park(effect, min(due[0] if due else math.inf, now + PARK_SECONDS))
        elif run.holds_timer:
            await self.store.commits.reschedule(effect)

    def slow_steps(self, now: float) -> dict[str, int]:
        """The effects that have been in one step for a while, with their versions. No one else should begin it."""
        return {effect.id: effect.version for effect, since in self._steps.values() if now - since > SLOW_SECONDS}

    async def _watched_step(self, effect: Effect, step: Step, run: Run) -> Effect:
        self._steps[id(run)] = effect, self.clock.now()
        try:
            with calling_for(_demand(effect, step)):
                return await self._step(effect, step, run)
        finally:
            del self._steps[id(run)]

    async def drive(self, effect: Effect, run: Run) -> Effect:
        for _ in range(MAX_STEPS):
            due = next_step(effect)
            if due is None or due[0] > run.until or self.stopping:
                break
            # A caller's long wait keeps the effect here only while the caller is there.
            is_left = run.waiter and not run.waiter.listening
            if is_left and due[0] > effect.intent.created_at + FIRST_SECONDS:
                break
            if (delay := due[0] - self.clock.now()) > 0:
                # The loop's timers may fire a millisecond early.
                await asyncio.sleep(min(delay + 0.002, 0.5))
                # A watch only reads, and its finding is put to the newest version in any case.
                if delay > 0.05 and not (due[1] is Step.CHECK and effect.status is Status.CONFIRMED):
                    effect = await self.store.effects.load(effect.id) or effect
                continue
            before, effect = effect, await self._watched_step(effect, due[1], run)
            is_in_crowd = run.waiter and gates.awaits_rate(effect) and len(self._steps) > CROWD
            if effect.version == before.version or is_in_crowd:
                break
        if run.holds_timer:
            await self.store.commits.reschedule(effect)
        return effect

    async def _step(self, effect: Effect, step: Step, run: Run) -> Effect:
        match step:
            case Step.SEND:
                return await self.writer.send(effect, run)
            case Step.REPLAY:
                return await self.writer.replay(effect, run)
            case Step.CHECK if effect.can_check:
                return await self.checker.check(effect, run)
            case Step.CHECK:
                return await self.ledger.apply(effect, lambda current, _: findings.without_read(current), run)
            case Step.AUDIT:
                return await self.checker.audit(effect, run)
            case Step.DEADLINE:
                return await self._deadline(effect, run)
            case Step.TELL_EARLIER:
                return await self._tell_earlier(effect, run)
        return await self.ledger.apply(effect, _BY_THE_CLOCK[step], run)

    async def _deadline(self, effect: Effect, run: Run) -> Effect:
        """A check that is due may yet settle it, and spare a person the case."""
        if effect.read_at is not None and effect.read_at <= self.clock.now():
            effect = await self.checker.recheck(effect, run)
        later = await self.successors.of(effect)
        return await self.ledger.apply(effect, lambda current, now: findings.deadline(current, now, later), run)

    async def _tell_earlier(self, effect: Effect, run: Run) -> Effect:
        await link_retries(self.store, self.ledger, effect, run)
        for earlier in await self.successors.before(effect):
            await self.ledger.apply(earlier, lambda current, now: lanes.after_later_settled(current, effect, now))
        return await self.ledger.apply(effect, lambda current, _: lanes.told_earlier(current, effect.status), run)
