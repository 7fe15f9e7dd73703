"""Asks the gates, in their order, whether a write may go. Every path to a write passes through `Gates.ask`."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from enum import Enum, auto
from types import TracebackType
from typing import Self
from weakref import WeakValueDictionary

from app.actions.expressions import ExpressionError, Scope
from app.actions.model import Action
from app.actions.scopes import write_scope
from app.base import traces
from app.base.clock import Clock
from app.core import gates, lanes
from app.core.changes import Change, Spend
from app.core.effect import Effect, Gate, GateKind, Reason
from app.core.gates import Ask, Defer, Hold, Verdict
from app.core.observations import Preconditions, Undelivered
from app.core.words import Words
from app.engine.budgets import Charge, charges_of
from app.engine.ledger import Transition
from app.language.wording import filled, words_after_reads
from app.store.store import Store
from app.transports import demand
from app.transports.errors import NotReady
from app.transports.providers import Providers, Slot, Write

APPROVAL_SECONDS = 3600.0
"""How long an operator has, where the action has no `approval` section to say so."""


class Purpose(Enum):
    AT_ONCE = auto()
    """The effect is not stored yet. If no gate has to wait, one commit both records it and begins its attempt."""
    SEND = auto()
    REPLAY = auto()
    INQUIRY = auto()
    """Nothing is going to be sent now, so no slot is taken."""


class WouldWait(Exception):
    """A gate cannot answer at once. The effect has to be stored first."""


@dataclass
class Passage:
    """One way through the gates, and what it gathers. As a context manager, it gives back the slot that it took."""

    effect: Effect
    action: Action
    scope: Scope
    purpose: Purpose
    write: Write | None = None
    found: Preconditions | None = None
    words: Words | None = None
    displaced: tuple[Effect, ...] = ()
    """The unsent earlier writes in its lane that it makes pointless."""
    spends: tuple[Spend, ...] = ()
    slot: Slot | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        if self.slot:
            self.slot.release()

    def then(self, transition: Transition) -> Transition:
        """What the gates said holds only for the effect as they saw it. If that has changed, they are asked again."""

        def guarded(current: Effect, now: float) -> Change | None:
            if current.version != self.effect.version:
                return None
            return gates.informed(current, self.found, self.words, lambda informed: transition(informed, now))

        return guarded


def deferral(error: NotReady, gate: Gate | None = None) -> Defer:
    return Defer(Undelivered(reason=error.reason, retry_after=error.retry_after, evidence={"error": str(error)}), gate)


def _summary(passage: Passage) -> str | None:
    return filled(passage.action.approval.summary, passage.scope) if passage.action.approval else None


def _approval_seconds(action: Action) -> float:
    return action.approval.expires if action.approval else APPROVAL_SECONDS


class Gates:
    def __init__(self, store: Store, providers: Providers, clock: Clock) -> None:
        self._store, self._providers, self._clock = store, providers, clock
        self._budget_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._by_kind: dict[GateKind, Callable[[Passage], Awaitable[Verdict | None]]] = {
            GateKind.AFTER: self._after,
            GateKind.BEFORE: self._before,
            GateKind.APPROVAL: self._approval,
            GateKind.BUDGET: self._budget,
            GateKind.PAUSE: self._pause,
            GateKind.LANE: self._lane,
            GateKind.RATE: self._rate,
        }

    async def ask(self, passage: Passage, kinds: tuple[GateKind, ...] = gates.ORDER) -> Verdict | None:
        """The verdict of the first gate that is not open. A write may go only if all of `gates.ORDER` are."""
        if not kinds:
            return None
        with traces.span("gates", passage.effect.intent) as shown:
            for kind in kinds:
                if verdict := await self._by_kind[kind](passage):
                    shown["gate"], shown["verdict"] = kind, type(verdict).__name__.lower()
                    return verdict
        return None

    @asynccontextmanager
    async def reserving(self, passage: Passage) -> AsyncIterator[Verdict | None]:
        """Ask the budgets once more, for the commit that spends from them.

        Postgres settles the race between processes. The locks only spare this process's writes from racing each other.
        """
        async with AsyncExitStack() as locks:
            for key in sorted({charge.key for charge in self._charges(passage)}):
                await locks.enter_async_context(self._budget_locks.setdefault(key, asyncio.Lock()))
            yield await self._budget(passage)

    async def _after(self, passage: Passage) -> Verdict | None:
        steps = passage.effect.intent.after
        return gates.after_verdict(await self._store.effects.load_all(steps)) if steps else None

    async def _before(self, passage: Passage) -> Verdict | None:
        """Makes the reads, and then fills in the write from them."""
        action, effect = passage.action, passage.effect
        if action.before:
            if passage.purpose is Purpose.AT_ONCE:
                raise WouldWait
            found = await self._providers.read_before(effect.intent, action, passage.scope)
            if found.error and demand.current().was_held:
                return Hold(Gate(GateKind.RATE, effect.intent.connection), found.retry_after)
            passage.scope = passage.scope.plus(before=found.records)
            # A replay repeats the first attempt byte for byte, so it keeps the records that went into that.
            if passage.purpose is not Purpose.REPLAY:
                passage.found, passage.words = found, words_after_reads(effect.intent, action, passage.scope)
            if verdict := gates.before_verdict(found):
                return verdict
        if passage.write or effect.intent.by_caller:
            return None
        try:
            scope = write_scope(action, effect) if passage.purpose is Purpose.REPLAY else passage.scope
            passage.write = self._providers.prepare(action, scope)
        except ExpressionError as error:
            cause = f"the write cannot be filled in: {self._providers.secrets.text(str(error))}"
            if passage.found is None:
                return deferral(NotReady(Reason.CREDENTIALS_UNAVAILABLE, cause))
            passage.found.error = cause
            return gates.before_verdict(passage.found)
        return None

    async def _approval(self, passage: Passage) -> Verdict | None:
        action, effect = passage.action, passage.effect
        is_needed = effect.intent.second and action.duplicates.second == "approval"
        if action.approval and not is_needed:
            # A condition that cannot be worked out asks for approval: a refund with no amount may be the largest.
            is_needed = True
            with suppress(ExpressionError):
                is_needed = action.approval.when.holds(passage.scope)
        if not (is_needed or effect.approval):
            return None
        return gates.approval_verdict(effect, is_needed, _summary(passage), _approval_seconds(action))

    def _charges(self, passage: Passage) -> list[Charge]:
        """A replay is the same write again, and has been paid for."""
        if passage.purpose is Purpose.REPLAY:
            return []
        return charges_of(passage.action, passage.effect.intent, passage.scope)

    async def _budget(self, passage: Passage) -> Verdict | None:
        effect, spends = passage.effect, []
        for charge in self._charges(passage):
            if passage.purpose is Purpose.AT_ONCE:
                raise WouldWait
            budget, ask = charge.budget, None
            spent, number = await self._store.budgets.spent(charge.key, self._clock.now() - budget.per, effect.id)
            if budget.over == "approval":
                ask = Ask(Gate(GateKind.BUDGET, budget.name), _approval_seconds(passage.action), _summary(passage))
            if verdict := gates.budget_verdict(effect, budget.name, charge.amount, charge.limit - spent, ask):
                return verdict
            spends.append(
                Spend(charge.key, number, charge.limit if charge.amount is None else charge.amount, budget.per)
            )
        passage.spends = tuple(spends)
        return None

    async def _pause(self, passage: Passage) -> Verdict | None:
        if passage.purpose is Purpose.AT_ONCE:
            # The statement that stores an attempt refuses it during a pause, which saves this query.
            return None
        name = await self._store.pauses.holding(passage.effect.intent)
        return Hold(Gate(GateKind.PAUSE, name)) if name else None

    async def _lane(self, passage: Passage) -> Verdict | None:
        effect, related = passage.effect, self._store.related
        if passage.purpose is Purpose.REPLAY:
            later = await related.later(effect.intent)
            return Hold(Gate(GateKind.LANE, later[0].id)) if later else None
        if effect.intent.turn == 0:
            return None
        if passage.purpose is Purpose.AT_ONCE:
            raise WouldWait
        earlier = await related.earlier(effect.intent)
        passage.displaced = tuple(one for one in earlier if lanes.is_displaced(one, effect))
        ahead = next((one for one in earlier if lanes.blocks(one) and not lanes.is_displaced(one, effect)), None)
        return Hold(Gate(GateKind.LANE, ahead.id)) if ahead else None

    async def _rate(self, passage: Passage) -> Verdict | None:
        intent = passage.effect.intent
        try:
            if passage.purpose is Purpose.AT_ONCE:
                if (slot := await self._providers.free_slot(intent)) is None:
                    raise WouldWait
                passage.slot = slot
            elif passage.purpose is not Purpose.INQUIRY:
                passage.slot = await self._providers.slot(passage.effect)
        except NotReady as error:
            is_our_limit = error.reason is Reason.THROTTLED
            return Hold(Gate(GateKind.RATE, intent.connection), error.retry_after) if is_our_limit else deferral(error)
        return None
