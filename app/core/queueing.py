"""The transitions of an effect that is not yet sent: being recorded, waiting, and being canceled."""

from typing import Any

from app.core.changes import Change, Event, changed
from app.core.effect import UNSENT, Effect, Intent, Reason, Status
from app.core.observations import Undelivered
from app.core.schedule import backoff
from app.core.transitions import Trigger, moved

LONGEST_RESEND_GAP_SECONDS = 30.0
PROVISIONAL_SECONDS = 10.0


def recorded(intent: Intent) -> Change:
    now = intent.created_at
    effect = Effect(
        intent=intent, status=Status.QUEUED, reason=Reason.READY, send_at=now, send_by=now + intent.rules.send_within
    )
    return Change(effect, Event("recorded", {"by": intent.submitted_by}))


def provisional(effect: Effect, now: float) -> Effect:
    """A commit can land after its caller was told that nothing is sent. Such a row is never sent, and is canceled."""
    return changed(effect, provisional_until=now + PROVISIONAL_SECONDS)


def acknowledge(effect: Effect) -> Change | None:
    """A request knows that the effect is stored, and is going to answer with it."""
    return None if effect.provisional_until is None else Change(changed(effect, provisional_until=None))


def discard(effect: Effect, now: float) -> Change | None:
    if effect.provisional_until is None or now < effect.provisional_until:
        return None
    return cancel(effect, Reason.NOT_RECORDED) or acknowledge(effect)


def cancel(effect: Effect, reason: Reason, **evidence: Any) -> Change | None:
    if effect.status not in UNSENT:
        return None
    # A gate is shown on a canceled effect only if it is what stopped it.
    gate = effect.gate if reason in (Reason.DENIED, Reason.APPROVAL_EXPIRED) else None
    canceled = moved(
        effect, Trigger.CANCELED, reason, gate=gate, send_at=None, paused_since=None, provisional_until=None
    )
    return Change(canceled, Event("canceled", {"reason": reason, **evidence}))


def with_clock_running(effect: Effect, now: float) -> Effect:
    """Time that was spent at one of our own gates does not count towards `send_within`."""
    if effect.paused_since is None:
        return effect
    return changed(effect, paused_since=None, send_by=(effect.send_by or now) + now - effect.paused_since)


def requeued(effect: Effect, trigger: Trigger, why: Undelivered, now: float) -> Effect:
    effect = with_clock_running(effect, now)
    longest = min(effect.rules.poll_max, LONGEST_RESEND_GAP_SECONDS)
    gap = max(backoff(effect, effect.deferrals + 1, longest), why.retry_after or 0)
    return moved(
        effect,
        trigger,
        why.reason,
        gate=None,
        deferrals=effect.deferrals + 1,
        # At `send_by` the effect is canceled, not sent, so this never cuts a Retry-After short.
        send_at=min(now + gap, effect.send_by or now),
        not_before=now + why.retry_after if why.retry_after else 0,
        sent_at=None,
        read_at=None,
        deadline_at=None,
    )


def is_too_late(effect: Effect, now: float) -> bool:
    """A gate stops the clock of `send_within`, but gives back no time that had run out by then."""
    clock = now if effect.paused_since is None else effect.paused_since
    return effect.status is Status.QUEUED and effect.send_by is not None and clock >= effect.send_by


def expire(effect: Effect, now: float) -> Change | None:
    return cancel(effect, Reason.SEND_EXPIRED, last_obstacle=effect.reason) if is_too_late(effect, now) else None
