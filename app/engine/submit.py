"""Records an effect once per key, and sets it going."""

from dataclasses import dataclass, field, replace

from app.base import traces
from app.base.clock import Clock
from app.base.errors import Kind, Refusal, busy, conflict
from app.config.model import Limits
from app.core import attempts, consequences, gates, queueing, twins
from app.core.changes import Change
from app.core.effect import UNSENT, Effect, Intent
from app.core.gates import Ask, Hold
from app.core.twins import Duplicate, Likeness, Repeat
from app.engine.capacity import Shares
from app.engine.checker import Checker
from app.engine.driver import FIRST_SECONDS, Driver
from app.engine.gates import Gates, Passage, Purpose, WouldWait
from app.engine.ledger import Ledger, Run
from app.engine.neighbours import Neighbourhood, twin_request
from app.engine.planning import Plan, Planner, Submission, request_fingerprint
from app.engine.tasks import Tasks
from app.engine.turnstile import Turnstile
from app.engine.twin_keys import likeness
from app.engine.waiting import Waiters
from app.engine.writer import Writer, attempt_of
from app.store.pool import Unavailable
from app.store.store import Store
from app.views.effect import view_of

MAX_RACES = 200
_UNREADABLE = (
    "The same request was confirmed earlier, as {}, and the provider cannot be read to see whether that still holds. "
    "This request sent nothing. Claim neither success nor failure, and repeat it."
)


@dataclass(frozen=True)
class Submitted:
    effect: Effect
    replayed: bool


@dataclass(frozen=True)
class _Recorded:
    effect: Effect
    passage: Passage | None = None
    """With the slot and the write, if the same commit began the attempt."""


@dataclass
class Submissions:
    limits: Limits
    planner: Planner
    neighbourhood: Neighbourhood
    store: Store
    ledger: Ledger
    gates: Gates
    writer: Writer
    checker: Checker
    driver: Driver
    waiters: Waiters
    tasks: Tasks
    clock: Clock
    _in_flight: Shares = field(default_factory=Shares)

    def __post_init__(self) -> None:
        self._turnstile = Turnstile(lambda: self.store.commits.unanswered)

    async def submit(self, submission: Submission, wait_seconds: float) -> Submitted:
        """Raises Refusal, having stored nothing, or Unavailable, in which case this request never leads to a write."""
        tenant = submission.caller.tenant
        try:
            return await self._submit(submission, wait_seconds - await self._turnstile.enter(tenant))
        finally:
            self._turnstile.leave(tenant)

    async def _submit(self, submission: Submission, wait_seconds: float) -> Submitted:
        tenant, limits = submission.caller.tenant, self.limits
        may_wait = wait_seconds <= 0 or self.waiters.has_room(tenant, limits.waiters)
        if not (may_wait and self._in_flight.has_room(tenant, limits.in_flight)):
            raise busy("over_capacity", "The gateway is at its capacity. This request recorded nothing; repeat it.")
        now = self.clock.now()
        answer_at = now + wait_seconds
        run = Run(until=max(answer_at, now + FIRST_SECONDS))
        self._in_flight.take(tenant)
        try:
            recorded = await self._record(submission, run)
            was_provisional = recorded.effect.provisional_until is not None
            effect = await self._acknowledge(recorded.effect, run) if was_provisional else recorded.effect
        finally:
            self._in_flight.give_back(tenant)
        with self.waiters.on(effect) as waiter:
            if isinstance(recorded, _Recorded):
                run.waiter, waiter.is_driven_here = waiter, True
                self._set_going(effect, recorded.passage, run)
            elif was_provisional:
                self._set_going(effect, None, run)
            effect = await waiter.wait(answer_at - self.clock.now())
        is_new = isinstance(recorded, _Recorded)
        traces.submitted(effect.intent, now, submission.traceparent, {"status": effect.status}, is_new=is_new)
        return Submitted(effect, replayed=not is_new)

    def _set_going(self, effect: Effect, passage: Passage | None, run: Run) -> None:
        self._in_flight.take(effect.intent.tenant)
        self.tasks.spawn(effect.id, self._go(effect, passage, run))

    def answered(self, submission: Submission, effect: Effect) -> None:
        """The answer that shows `effect` has gone out. Bad news for which this is never called goes to a person."""
        if effect.unheard_at is not None and submission.caller.name == effect.intent.submitted_by:
            self.tasks.spawn(effect.id, self.ledger.apply(effect, lambda e, _: consequences.heard(e, effect)))

    async def _go(self, effect: Effect, passage: Passage | None, run: Run) -> None:
        try:
            if passage and passage.slot and passage.write:
                effect = await self.writer.deliver(effect, passage.slot, passage.write, run)
            await self.driver.drive(effect, run)
        finally:
            self._in_flight.give_back(effect.intent.tenant)
            if run.waiter:
                run.waiter.is_driven_here = False

    async def _acknowledge(self, effect: Effect, run: Run) -> Effect:
        """This commit may land unacknowledged too, so from here on the caller is answered with the effect."""
        try:
            return await self.ledger.apply(effect, lambda current, _: queueing.acknowledge(current), run)
        except Unavailable:
            self.ledger.follow_up(effect.id, lambda current, _: queueing.acknowledge(current))
            return effect

    async def _record(self, submission: Submission, run: Run) -> _Recorded | Repeat:
        try:
            plan = await self.planner.plan(submission)
            names_others = await self.neighbourhood.named(submission)
        except Refusal as refusal:
            return await self._despite(refusal, submission)
        # The first try takes it that the key is new and that there is no twin. The insert fails if that is wrong.
        must_look = bool(names_others or plan.record_key or plan.intent.doubt_key)
        intent = plan.intent
        for race in range(MAX_RACES):
            if has_looked := must_look or race > 0:
                if existing := await self.store.effects.by_key(intent.tenant, intent.idempotency_key):
                    return await self._join(submission, _same_request(existing, submission, plan))
                placed = await self._placed(submission, plan)
                if isinstance(placed, Repeat):
                    return await self._join(submission, placed)
                intent = placed
            if recorded := await self._insert(submission, plan, intent, run, has_looked=has_looked, at_once=race <= 1):
                return recorded
        raise busy("over_capacity", "Too many requests are racing for the same subject. Repeat this one.")

    async def _despite(self, refusal: Refusal, submission: Submission) -> Repeat:
        """The config may have changed since the key was first used, and a repeat must still get its effect."""
        if refusal.kind is Kind.FORBIDDEN:
            raise refusal
        try:
            existing = await self.store.effects.by_key(submission.caller.tenant, submission.key)
        except Unavailable:
            raise refusal from None
        if existing is None:
            raise refusal
        return _same_request(existing, submission, None)

    async def _join(self, submission: Submission, repeat: Repeat) -> Repeat:
        conversation = submission.request.conversation
        if conversation not in (None, repeat.effect.intent.conversation):
            await self.store.effects.join(repeat.effect, conversation or "")
        return repeat

    async def _placed(self, submission: Submission, plan: Plan, *, may_read: bool = True) -> Intent | Repeat:
        """The intent, behind the twins and the lane that it has now. Raises Refusal if one of them forbids it."""
        # In this order, a twin that gets in between is either seen or makes the insert fail.
        twin_number, turn = await self.store.related.next_numbers(plan.intent)
        request, near = twin_request(submission, plan), await self.neighbourhood.around(plan)
        for effect in (*(twin.effect for twin in near.twins), *near.same_doubt_key, *near.other_retries):
            if effect.intent.idempotency_key == submission.key:
                return _same_request(effect, submission, plan)
        verdict = twins.verdict(request, near, self.clock.now())
        if verdict and may_read and twins.is_stale(verdict.effect, self.clock.now()):
            await self.checker.recheck(verdict.effect)
            return await self._placed(submission, plan, may_read=False)
        if verdict and twins.may_be_undone(verdict.effect):
            raise busy("twin_unreadable", _UNREADABLE.format(verdict.effect.id))
        if verdict:
            await self.store.catches.duplicate(verdict.effect, submission.key, submission.caller.name)
        if isinstance(verdict, Duplicate):
            raise Refusal(Kind.CONFLICT, "duplicate_effect", verdict.detail, existing=view_of(verdict.effect))
        if verdict:
            return verdict
        performed = submission.request.performed
        claimed = {performed.reference: plan.record_key} if performed and plan.record_key else {}
        if claimed and await self.store.related.owned(claimed, plan.intent.id):
            raise conflict("reference_owned", "performed.reference: another effect owns that record.")
        second = twins.is_second(request, near, self.clock.now())
        return replace(plan.intent, twin_number=twin_number, turn=turn, second=second)

    async def _insert(
        self, submission: Submission, plan: Plan, intent: Intent, run: Run, *, has_looked: bool, at_once: bool
    ) -> _Recorded | None:
        token, effect, recorded = self.clock.token(), None, queueing.recorded(intent)
        passage = Passage(recorded.effect, plan.action, plan.scope, Purpose.AT_ONCE, plan.write)
        try:
            if performed := submission.request.performed:
                change = attempts.performed(intent, performed.reference, plan.record_key)
            else:
                change = await self._first_change(recorded, passage, token, at_once=at_once)
            effect = await self.ledger.record(change, run, unless_twin_of=None if has_looked else plan.former_key)
        except Unavailable:
            self.ledger.follow_up(intent.id, lambda e, now: attempts.not_made(e, token, now, is_first_commit=True))
            raise
        finally:
            if passage.slot and not (effect and effect.attempt_token == token):
                passage.slot.release()
        return _Recorded(effect, passage if effect.attempt_token == token else None) if effect else None

    async def _first_change(self, recorded: Change, passage: Passage, token: str, *, at_once: bool) -> Change:
        """What the first commit stores. It may land after the caller was told that nothing is sent, and that must hold.

        So it is either an attempt, which only this request could send, or provisional until a second commit.
        """
        effect, then = recorded.effect, None
        now = max(self.clock.now(), effect.intent.created_at)
        # A replay would send an attempt whose caller had been told that nothing was sent.
        may_begin = at_once and not effect.intent.by_caller and effect.rules.replay_within is None
        try:
            verdict = await self.gates.ask(passage, gates.ORDER if may_begin else gates.ORDER[:-1])
        except WouldWait:
            pass
        else:
            if verdict is None and may_begin:
                then = attempts.begin(effect, attempt_of(passage, token), now)
            elif isinstance(verdict, Ask | Hold):
                then = gates.obey(effect, verdict, now)
        effect, events = (then.effect, recorded.events + then.events) if then else (effect, recorded.events)
        return Change(queueing.provisional(effect, now) if effect.status in UNSENT else effect, *events)


def _same_request(existing: Effect, submission: Submission, plan: Plan | None) -> Repeat:
    """The key's effect, if the request is the one that made it. A model may have reworded it."""
    stored = existing.intent
    if stored.fingerprint in (request_fingerprint(submission.request), plan and plan.intent.fingerprint):
        return Repeat(existing)
    if plan and submission.memory is not None:
        is_twin = stored.duplicate_key in (plan.intent.duplicate_key, plan.former_key)
        if is_twin and likeness(plan.action, plan.intent, stored, is_purged=existing.purged) is not Likeness.DIFFERENT:
            return Repeat(existing)
    detail = f"This Idempotency-Key was first used with another request, which made {existing.id}."
    raise Refusal(Kind.INVALID, "idempotency_key_reused", detail)
