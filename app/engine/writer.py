"""Sends an effect's write: ask the gates, commit the attempt, check the lease, call the provider, keep the reply."""

import asyncio
from dataclasses import dataclass

from app.actions.scopes import intent_scope
from app.base import traces
from app.base.clock import Clock
from app.core import attempts, gates, lanes, queueing
from app.core.attempts import Attempt
from app.core.effect import Effect, Gate, GateKind, Reason, Status
from app.core.gates import Hold, Verdict
from app.core.observations import Outcome, Undelivered
from app.engine.gates import Gates, Passage, Purpose, deferral
from app.engine.ledger import OUTAGE_SECONDS, RETRY_SECONDS, Ledger, Paused, Run
from app.registry.catalog import Catalog, NoDefinition
from app.store.commits import BudgetMoved
from app.store.pool import Unavailable
from app.transports.errors import NotReady
from app.transports.providers import Providers, Slot, Write

LEASE_RESERVE_SECONDS = 0.25
MAX_BUDGET_RACES = 50


def _gates_to_ask_first(effect: Effect, now: float) -> tuple[GateKind, ...]:
    """While one of these holds the write, asking the earlier gates again would only cost the provider reads."""
    kind = effect.gate.kind if effect.gate else None
    if kind is GateKind.AFTER:
        return (kind,)
    if kind is GateKind.LANE:
        return GateKind.PAUSE, kind
    return () if effect.reason is Reason.READY and (effect.send_at or 0) <= now else (GateKind.PAUSE,)


@dataclass
class Writer:
    catalog: Catalog
    providers: Providers
    ledger: Ledger
    gates: Gates
    clock: Clock

    async def send(self, effect: Effect, run: Run, *, permit: str | None = None) -> Effect:
        """Take a queued write as far as its gates allow.

        A write that the caller makes itself begins only when the token of its `permit` is given, and goes no further.
        """
        if effect.status is not Status.QUEUED or effect.provisional_until is not None:
            return effect
        try:
            passage = await self._passage(
                effect, Purpose.INQUIRY if effect.intent.by_caller and not permit else Purpose.SEND
            )
        except NotReady as error:
            later = deferral(error)
            return await self.ledger.apply(
                effect, lambda e, now: queueing.expire(e, now) or gates.obey(e, later, now), run
            )
        with passage:
            if verdict := await self.gates.ask(passage, _gates_to_ask_first(effect, self.clock.now())):
                return await self._obey(passage, verdict, run)
            if not gates.awaits_rate(effect):
                passage.effect = effect = await self.ledger.apply(effect, gates.release, run)
            if queueing.is_too_late(effect, self.clock.now()):
                return await self.ledger.apply(effect, queueing.expire, run)
            due_at = effect.not_before if permit else effect.send_at or 0
            if effect.status is not Status.QUEUED or due_at > self.clock.now():
                return effect
            if verdict := await self.gates.ask(passage):
                return await self._obey(passage, verdict, run)
            if passage.purpose is Purpose.INQUIRY:
                return await self.ledger.apply(effect, passage.then(gates.await_permit), run)
            if verdict := await self._displace(passage, run):
                return await self._obey(passage, verdict, run)
            return await self._attempt(passage, permit or self.clock.token(), run)

    async def replay(self, effect: Effect, run: Run) -> Effect:
        """Repeat the write under the same provider key. If anything is in the way, the next look-up tries again."""
        try:
            passage = await self._passage(effect, Purpose.REPLAY)
        except NotReady:
            return await self.ledger.apply(effect, lambda current, _: attempts.skip_replay(current), run)
        with passage:
            if verdict := await self.gates.ask(passage):
                return await self._obey(passage, verdict, run)
            return await self._attempt(passage, self.clock.token(), run)

    async def _passage(self, effect: Effect, purpose: Purpose) -> Passage:
        try:
            action = await self.catalog.action(effect.intent.definition)
        except NoDefinition as error:
            raise NotReady(Reason.CREDENTIALS_UNAVAILABLE, self.providers.secrets.text(str(error))) from None
        return Passage(effect, action, intent_scope(action, effect.intent), purpose)

    async def _obey(self, passage: Passage, verdict: Verdict, run: Run) -> Effect:
        if passage.purpose is Purpose.REPLAY:
            return await self.ledger.apply(passage.effect, lambda current, _: attempts.skip_replay(current), run)
        return await self.ledger.apply(passage.effect, passage.then(lambda e, now: gates.obey(e, verdict, now)), run)

    async def _displace(self, passage: Passage, run: Run) -> Verdict | None:
        """Cancel the earlier writes that this one replaces. Only now, with every gate open, is it sure enough to go."""
        if not passage.displaced:
            return None
        version = passage.effect.version + (not passage.effect.displaces)
        effect = await self.ledger.apply(passage.effect, lambda current, _: lanes.about_to_displace(current), run)
        if effect.version != version or not effect.displaces or effect.status is not Status.QUEUED:
            return Hold(Gate(GateKind.LANE, passage.displaced[0].id))
        passage.effect = effect
        for one in passage.displaced:
            if lanes.blocks(await self.ledger.apply(one, lambda current, _: lanes.make_way(current, effect))):
                return Hold(Gate(GateKind.LANE, one.id))
        return None

    async def _attempt(self, passage: Passage, token: str, run: Run) -> Effect:
        try:
            effect = await self._commit(passage, token, run)
        except Paused:
            verdict = await self.gates.ask(passage, (GateKind.PAUSE,))
            return await self._obey(passage, verdict, run) if verdict else passage.effect
        except Unavailable:
            self.ledger.follow_up(
                passage.effect.id, lambda e, now: attempts.not_made(e, token, now, is_first_commit=False)
            )
            raise
        if effect.attempt_token != token or not (passage.slot and passage.write):
            return effect
        return await self.deliver(effect, passage.slot, passage.write, run)

    async def _commit(self, passage: Passage, token: str, run: Run) -> Effect:
        """No byte leaves before this. After a crash, recovery has to find the attempt and look, not send again."""
        begin = attempts.begin_replay if passage.purpose is Purpose.REPLAY else attempts.begin
        transition = passage.then(lambda current, now: begin(current, attempt_of(passage, token), now))
        for _ in range(MAX_BUDGET_RACES):
            async with self.gates.reserving(passage) as verdict:
                if verdict:
                    return await self._obey(passage, verdict, run)
                try:
                    return await self.ledger.apply(passage.effect, transition, run)
                except BudgetMoved:
                    continue
        return passage.effect

    async def deliver(self, effect: Effect, slot: Slot, write: Write, run: Run) -> Effect:
        """Make the call for an attempt that this process has just committed."""
        token = effect.attempt_token or ""
        outcome: Outcome
        with slot:
            # A worker that stalled after its commit may already have been given up for dead.
            if self.clock.now() + slot.timeout + LEASE_RESERVE_SECONDS > (effect.lease_until or 0):
                outcome = Undelivered(reason=Reason.READY, evidence={"error": "too little of the lease was left"})
            else:
                with traces.span("write", effect.intent) as shown:
                    outcome = await self.providers.write(slot, write, effect)
                    shown["outcome"] = type(outcome).__name__.lower()
        give_up_at = self.clock.now() + OUTAGE_SECONDS
        while True:
            try:
                return await self.ledger.apply(effect, lambda e, now: attempts.replied(e, token, outcome, now), run)
            except Unavailable:
                if self.clock.now() > give_up_at:
                    raise
                await asyncio.sleep(RETRY_SECONDS)


def attempt_of(passage: Passage, token: str) -> Attempt:
    assert passage.slot is not None
    shown = passage.write.shown if passage.write else {"connection": passage.action.connection, "by_caller": True}
    return Attempt(token, passage.slot.timeout, shown, passage.spends)
