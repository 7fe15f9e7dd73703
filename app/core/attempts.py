"""The transitions of an attempt to write, up to its reply. A write goes out again only if it provably never arrived."""

from dataclasses import dataclass
from typing import Any

from app.core import queueing
from app.core.changes import Change, Event, Spend, changed
from app.core.effect import FATE_UNKNOWN, UNSENT, Effect, Intent, MatchedBy, Reason, Status
from app.core.observations import Accepted, Lost, Outcome, Refused, Undelivered
from app.core.transitions import Trigger, moved

LEASE_MARGIN_SECONDS = 3.0
"""A lease outlasts the connection's timeout by this much, which covers its own commit."""
MAX_REPLAYS = 3

_RESULTS = {Accepted: "accepted", Refused: "refused", Undelivered: "not_delivered", Lost: "unknown"}


@dataclass(frozen=True)
class Attempt:
    token: str
    timeout: float
    request: dict[str, Any]
    """The write, as the evidence shows it."""
    spends: tuple[Spend, ...] = ()


def performed(intent: Intent, reference: str, record_key: str | None) -> Change:
    """The caller says that it made the write itself. That is not the provider's word, so nothing is known yet."""
    unsent = changed(queueing.recorded(intent).effect, send_at=None, send_by=None, sent_at=intent.created_at)
    effect = _reported(unsent, reference, record_key, intent.created_at)
    return Change(effect, Event("recorded", {"by": intent.submitted_by, "performed": reference}))


def _reported(effect: Effect, reference: str | None, record_key: str | None, now: float) -> Effect:
    is_tied = reference is not None or not effect.rules.needs_reference
    matched_by = MatchedBy.CALLER if is_tied else None
    reported = moved(
        effect, Trigger.REPORTED, Reason.REPORTED, reference=reference, record_key=record_key, matched_by=matched_by
    )
    return _checking(reported, now)


def begin(effect: Effect, attempt: Attempt, now: float) -> Change | None:
    """Take the one right to send. The caller must commit this before a byte leaves."""
    if effect.status is not Status.QUEUED or effect.provisional_until is not None:
        return None
    if queueing.is_too_late(effect, now):
        return queueing.expire(effect, now)
    if effect.not_before > now:
        return None
    sending = moved(
        queueing.with_clock_running(effect, now),
        Trigger.ATTEMPT_BEGUN,
        Reason.IN_FLIGHT,
        gate=None,
        attempts=effect.attempts + 1,
        attempt_token=attempt.token,
        lease_until=now + attempt.timeout + LEASE_MARGIN_SECONDS,
        sent_at=now,
        send_at=None,
    )
    return Change(sending, Event("attempt", {"attempt": sending.attempts, **attempt.request}), spends=attempt.spends)


def may_replay(effect: Effect, at: float) -> bool:
    """Whether the provider's idempotency contract still covers a repeat that reaches it at `at`."""
    window = effect.rules.replay_within
    return (
        window is not None
        and not effect.intent.by_caller
        and effect.status is Status.UNKNOWN
        and effect.reason is Reason.NOT_FOUND
        and effect.replay_after is not None
        and effect.replays < MAX_REPLAYS
        and effect.handoff is None
        and effect.lease_until is None
        and at < (effect.sent_at or 0) + window
    )


def begin_replay(effect: Effect, attempt: Attempt, now: float) -> Change | None:
    """The effect stays unknown throughout, since the first attempt may still turn out to have arrived."""
    if effect.replay_at is None:
        return None
    lease_until = now + attempt.timeout + LEASE_MARGIN_SECONDS
    if not may_replay(effect, lease_until):
        return skip_replay(effect)
    replaying = changed(
        effect,
        attempts=effect.attempts + 1,
        replays=effect.replays + 1,
        attempt_token=attempt.token,
        lease_until=lease_until,
        replay_at=None,
    )
    return Change(replaying, Event("attempt", {"attempt": replaying.attempts, "replay": True, **attempt.request}))


def skip_replay(effect: Effect) -> Change:
    return Change(changed(effect, replay_at=None))


def _checking(effect: Effect, now: float) -> Effect:
    deadline_at = None if effect.settled else (effect.sent_at or now) + effect.rules.deadline
    return changed(effect, read_at=now if effect.can_check else None, deadline_at=deadline_at, polls=0)


def _accepted(effect: Effect, outcome: Accepted, now: float) -> Effect:
    if effect.intent.by_caller and effect.rules.judges:
        return _reported(effect, outcome.reference, outcome.record_key, now)
    trigger, reason = Trigger.ACCEPTED, Reason.ACCEPTED if effect.rules.judges else Reason.NOTHING_TO_COMPARE
    if outcome.pending:
        trigger, reason = Trigger.WORKING, Reason.PROVIDER_WORKING
    matched_by = MatchedBy.REPLY if outcome.reference else None
    accepted = moved(
        effect,
        trigger,
        reason,
        reference=outcome.reference,
        record_key=outcome.record_key,
        matched_by=matched_by if effect.rules.needs_reference or not effect.rules.reads else MatchedBy.STATE,
        reply=outcome.reply,
        candidates=(),
        replay_at=None,
    )
    return _checking(accepted, now)


def _lost(effect: Effect, reason: Reason, now: float) -> Effect:
    return _checking(moved(effect, Trigger.REPLY_LOST, reason, replay_after=now + effect.rules.settle), now)


def _refused(effect: Effect, outcome: Refused, now: float) -> Effect:
    return moved(
        effect,
        Trigger.REFUSED,
        Reason.GATEWAY_MISCONFIGURED if outcome.internal else Reason.PROVIDER_REFUSED,
        detail=outcome.detail,
        observed_at=now,
        read_at=None,
        deadline_at=None,
        replay_at=None,
    )


def _undelivered(effect: Effect, outcome: Undelivered, now: float) -> Effect:
    refreshed = effect.refreshed_credentials or outcome.reason is Reason.CREDENTIALS_UNAVAILABLE
    again = queueing.requeued(
        changed(effect, refreshed_credentials=refreshed, replay_at=None), Trigger.NOT_DELIVERED, outcome, now
    )
    # Once it was given up for unknown, a person may be acting on it, or a later write in its lane may have gone.
    if effect.status is not Status.SENDING and (effect.handoff or effect.intent.lane):
        return moved(again, Trigger.CANCELED, Reason.SEND_EXPIRED, send_at=None)
    return again


def _after_reply(effect: Effect, outcome: Outcome, now: float) -> Effect:
    undecided = effect.status in FATE_UNKNOWN
    if isinstance(outcome, Accepted):
        disagrees = effect.reason is Reason.OPERATOR_DID_NOT_HAPPEN and effect.reference is None
        return _accepted(effect, outcome, now) if undecided or disagrees else effect
    # Proof that the only attempt took no effect outweighs an operator's word that it did.
    if effect.reason is Reason.OPERATOR_HAPPENED and not effect.replays and not isinstance(outcome, Lost):
        effect = changed(effect, confirmed_at=None, vouched=False, milestone=None)
    elif not undecided:
        return effect
    if effect.replays:
        # Whatever became of the replay, it says nothing about the first attempt.
        wait = max(effect.rules.settle, outcome.retry_after or 0 if isinstance(outcome, Undelivered) else 0)
        return changed(effect, replay_after=None if isinstance(outcome, Refused) else now + wait)
    if isinstance(outcome, Refused):
        return _refused(effect, outcome, now)
    if isinstance(outcome, Undelivered):
        return _undelivered(effect, outcome, now)
    return _lost(effect, outcome.reason, now) if effect.status is Status.SENDING else effect


def replied(effect: Effect, token: str, outcome: Outcome, now: float) -> Change:
    """Take in an attempt's outcome. One that comes after a newer result is kept as evidence, and changes nothing."""
    evidence = {"result": _RESULTS[type(outcome)], **outcome.evidence}
    if effect.attempt_token != token:
        return Change(effect, Event("reply", evidence | {"late": True}))
    event = Event("reply", evidence if effect.lease_until is not None else evidence | {"late": True})
    return Change(_after_reply(changed(effect, attempt_token=None, lease_until=None), outcome, now), event)


def not_made(effect: Effect, token: str, now: float, *, is_first_commit: bool) -> Change | None:
    """The attempt's commit was not acknowledged, so its owner did not send. Saying so spares a person the case."""
    if effect.attempt_token != token:
        return None
    why = Undelivered(reason=Reason.READY, evidence={"error": "the attempt's commit was not acknowledged"})
    change = replied(effect, token, why, now)
    # The caller was told that nothing is sent.
    if is_first_commit and (canceled := queueing.cancel(change.effect, Reason.NOT_RECORDED)):
        return Change(canceled.effect, *change.events, *canceled.events)
    return change


def lapse(effect: Effect, now: float) -> Change | None:
    """The attempt's owner never reported. It may have sent the write, so all that is left is to look."""
    if effect.lease_until is None or now < effect.lease_until:
        return None
    effect = changed(effect, lease_until=None, replay_after=now + effect.rules.settle)
    after = _lost(effect, Reason.NO_REPLY, now) if effect.status is Status.SENDING else effect
    return Change(after, Event("lease_expired", {"attempt": effect.attempts}))


def restored(effect: Effect, now: float) -> Change | None:
    """A backup cannot know what was sent after it was taken, be it a first attempt or a replay."""
    if effect.status not in UNSENT | FATE_UNKNOWN:
        return None
    unknown = moved(
        effect,
        Trigger.RESTORED,
        effect.reason if effect.status is Status.UNKNOWN else Reason.RESTORED,
        sent_at=effect.sent_at or effect.intent.created_at,
        gate=None,
        send_at=None,
        paused_since=None,
        provisional_until=None,
        attempt_token=None,
        lease_until=None,
        replay_at=None,
        replay_after=None,
    )
    looking = changed(_checking(unknown, now), deadline_at=now + effect.rules.deadline)
    return Change(looking, Event("restored", {"was": effect.status}))
