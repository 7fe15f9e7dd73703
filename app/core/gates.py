"""What a gate can say of a write, and what each verdict does to the effect. `GateKind` gives the gates' order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from app.core import queueing
from app.core.cases import with_case
from app.core.changes import Change, Event, changed
from app.core.effect import Approval, Cause, Effect, Gate, GateKind, Reason, Status
from app.core.observations import Preconditions, Undelivered
from app.core.transitions import Trigger, moved
from app.core.words import Words

ORDER = tuple(GateKind)

_WAITING = {
    GateKind.AFTER: (Reason.BEHIND_EARLIER, 0.1, 10.0),
    GateKind.PAUSE: (Reason.PAUSED, 1.0, 30.0),
    GateKind.LANE: (Reason.BEHIND_EARLIER, 0.1, 10.0),
    GateKind.RATE: (Reason.THROTTLED, 0.1, 5.0),
}
"""For each gate that can hold a write: the reason shown, and the shortest and longest gap before it is asked again."""


@dataclass(frozen=True)
class Hold:
    """The write waits for the gateway itself, so the clock of `send_within` stops. The deadline brings a case."""

    gate: Gate
    retry_after: float | None = None


@dataclass(frozen=True)
class Defer:
    """The write waits for the provider, and is canceled at `send_within`."""

    why: Undelivered
    gate: Gate | None = None


@dataclass(frozen=True)
class Ask:
    """The write needs an operator's approval."""

    gate: Gate
    expires: float
    summary: str | None = None


@dataclass(frozen=True)
class Stop:
    gate: Gate
    detail: str | None = None
    sentence: str | None = None
    evidence: dict[str, Any] = field(default_factory=dict)


Verdict = Hold | Defer | Ask | Stop


def after_verdict(steps: Sequence[Effect]) -> Verdict | None:
    """`steps` are the effects that must be confirmed first."""
    if failed := next((one for one in steps if one.settled and one.status is not Status.CONFIRMED), None):
        return Stop(Gate(GateKind.AFTER, failed.id), evidence={"its_status": failed.status})
    waited = next((one for one in steps if one.status is not Status.CONFIRMED), None)
    return Hold(Gate(GateKind.AFTER, waited.id)) if waited else None


def before_verdict(found: Preconditions) -> Verdict | None:
    gate = Gate(GateKind.BEFORE, found.obstacle)
    if found.error:
        why = Undelivered(reason=Reason.UNREACHABLE, retry_after=found.retry_after, evidence={"error": found.error})
        return Defer(why, gate)
    return Stop(gate, found.detail, found.sentence) if found.obstacle else None


def informed(
    effect: Effect, found: Preconditions | None, words: Words | None, transition: Callable[[Effect], Change | None]
) -> Change | None:
    """The transition, made on the effect with what its `before` reads showed, and with those reads as evidence."""
    if found is None:
        return transition(effect)
    seen = {"before": found.records or None, "before_seen": found.seen, "reworded": words or effect.reworded}
    change = transition(changed(effect, check_error=found.error, **seen))
    result = "could_not_check" if found.error else "forbids" if found.obstacle else "passed"
    evidence = {"result": result, "calls": found.calls} | ({"error": found.error} if found.error else {})
    return change and Change(change.effect, Event("before", evidence), *change.events, spends=change.spends)


def approval_verdict(effect: Effect, is_needed: bool, summary: str | None, expires: float) -> Verdict | None:
    """An approval is for the summary that the operator saw. If that has changed, they are asked again."""
    given = effect.approval
    if given and given.decision == "approved":
        is_needed = given.summary != summary
    return Ask(Gate(GateKind.APPROVAL), expires, summary) if is_needed else None


def budget_verdict(effect: Effect, name: str, amount: Decimal | None, left: Decimal, ask: Ask | None) -> Verdict | None:
    """An amount that cannot be worked out is over any budget. `ask` is given if an operator may let it exceed."""
    if amount is not None and amount <= left:
        return None
    if ask is None:
        return Stop(
            Gate(GateKind.BUDGET, name), evidence={"amount": None if amount is None else str(amount), "left": str(left)}
        )
    given = effect.approval
    return None if given and given.decision == "approved" and name in given.budgets else ask


def obey(effect: Effect, verdict: Verdict, now: float) -> Change | None:
    if effect.status is not Status.QUEUED:
        return None
    match verdict:
        case Hold():
            return _hold(effect, verdict, now)
        case Defer(why, gate):
            later = changed(queueing.requeued(effect, Trigger.HELD, why, now), gate=gate)
            is_news = (why.reason, gate) != (effect.reason, effect.gate)
            return (
                Change(later, Event("deferred", {"reason": why.reason, **why.evidence})) if is_news else Change(later)
            )
        case Ask():
            return _ask(effect, verdict, now)
        case Stop(gate, detail, sentence, evidence):
            stopped = changed(effect, gate=gate, detail=detail, sentence=sentence)
            return queueing.cancel(stopped, Reason.DENIED, gate=gate.kind, name=gate.name, **evidence)


def _hold(effect: Effect, hold: Hold, now: float) -> Change:
    kind = hold.gate.kind
    reason, shortest, longest = _WAITING[kind]
    since = now if effect.paused_since is None else effect.paused_since
    gap = max(min(max((now - since) / 10, shortest), longest), hold.retry_after or 0)
    if (to_deadline := since + effect.rules.deadline - now) > 0:
        gap = min(gap, max(to_deadline, shortest))
    held = moved(effect, Trigger.HELD, reason, gate=hold.gate, paused_since=since, send_at=now + gap)
    closed_at, deadline = (effect.handoff.resolved_at if effect.handoff else None) or 0, effect.rules.deadline
    # A pause is a person's own decision. Behind any other gate, a write whose case was closed would be forgotten.
    is_accepted = kind is GateKind.PAUSE and closed_at >= since + deadline
    if now >= max(since, closed_at) + deadline and not is_accepted:
        held = with_case(held, Cause.PAUSED if kind is GateKind.PAUSE else Cause.DEADLINE, now)
    if effect.gate == hold.gate:
        return Change(held)
    evidence = {"reason": reason, "gate": kind, "name": hold.gate.name}
    return Change(held, Event("paused") if kind is GateKind.PAUSE else Event("deferred", evidence))


def _ask(effect: Effect, ask: Ask, now: float) -> Change:
    earlier = effect.approval
    budgets = earlier.budgets if earlier and earlier.summary == ask.summary else ()
    if ask.gate.kind is GateKind.BUDGET and ask.gate.name:
        budgets += (ask.gate.name,)
    waiting = moved(
        effect,
        Trigger.APPROVAL_NEEDED,
        Reason.APPROVAL_REQUIRED,
        gate=ask.gate,
        approval=Approval(expires_at=now + ask.expires, summary=ask.summary, budgets=budgets),
        send_at=None,
        send_by=None,
        paused_since=None,
    )
    if effect.version == 0:
        return Change(waiting)
    return Change(
        waiting, Event("approval_needed", {"gate": ask.gate.kind, "name": ask.gate.name, "again": bool(earlier)})
    )


def release(effect: Effect, now: float) -> Change | None:
    """The gate that held the write has opened, and the others have yet to be asked again."""
    if effect.status is not Status.QUEUED or effect.paused_since is None:
        return None
    running = queueing.with_clock_running(effect, now)
    send_at = max(now, min(effect.not_before, running.send_by or now))
    ready = moved(running, Trigger.HELD, Reason.READY, gate=None, send_at=send_at)
    return Change(ready, Event("resumed")) if effect.reason is Reason.PAUSED else Change(ready)


def await_permit(effect: Effect, now: float) -> Change | None:
    """Every gate is open to a write that the caller makes itself. It has until `send_within` to ask for the permit."""
    if effect.status is not Status.QUEUED:
        return None
    running = queueing.with_clock_running(effect, now)
    return Change(moved(running, Trigger.HELD, Reason.READY, gate=None, send_at=running.send_by))


def awaits_rate(effect: Effect) -> bool:
    """Whether one of our own limits on its connection holds it."""
    return effect.gate is not None and effect.gate.kind is GateKind.RATE


def awaits_permit(effect: Effect) -> bool:
    return effect.intent.by_caller and effect.reason is Reason.READY and effect.send_at == effect.send_by
