"""The transitions that a person or an agent asks for. One that is not allowed now raises a `Refusal`."""

import hmac
from dataclasses import replace

from app.base.errors import conflict, forbidden
from app.core import attempts, handoffs, queueing
from app.core.cases import with_case, without_case
from app.core.changes import Change, Event, changed
from app.core.corrections import is_untrue
from app.core.effect import UNSENT, Cause, Effect, Gate, GateKind, MatchedBy, Reason, Resolution, Status
from app.core.identity import reopened, without_pick
from app.core.observations import Outcome
from app.core.schedule import watch_times
from app.core.transitions import Trigger, moved


def _decided(effect: Effect, decision: str, by: str, note: str | None, now: float) -> Effect:
    if effect.status is not Status.AWAITING_APPROVAL or effect.approval is None:
        given = effect.approval
        who = f"{given.decided_by} has already {given.decision} it. " if given and given.decided_by else ""
        raise conflict("not_awaiting_approval", f"{who}The effect is {effect.status}, not awaiting approval.")
    if now >= effect.approval.expires_at:
        raise conflict("approval_expired", "The time to approve this effect has run out.")
    approval = replace(effect.approval, decision=decision, decided_by=by, decided_at=now, note=note)
    return changed(effect, approval=approval)


def approve(effect: Effect, by: str, note: str | None, now: float) -> Change:
    if by == effect.intent.submitted_by:
        raise forbidden("A key cannot approve its own effect.")
    decided, send_by = _decided(effect, "approved", by, note, now), now + effect.rules.send_within
    approved = moved(decided, Trigger.APPROVED, Reason.READY, gate=None, send_at=now, send_by=send_by)
    return Change(approved, Event("approved", {"by": by, "note": note}))


def deny(effect: Effect, by: str, note: str | None, now: float) -> Change | None:
    denied = changed(_decided(effect, "denied", by, note, now), gate=Gate(GateKind.APPROVAL))
    return queueing.cancel(denied, Reason.DENIED, by=by, note=note)


def expire_approval(effect: Effect, now: float) -> Change | None:
    if effect.status is not Status.AWAITING_APPROVAL or effect.approval is None or now < effect.approval.expires_at:
        return None
    return queueing.cancel(effect, Reason.APPROVAL_EXPIRED)


def withdraw(effect: Effect, by: str, note: str | None) -> Change | None:
    if effect.status not in UNSENT:
        raise conflict(
            "not_cancelable", f"The effect is {effect.status}; only one that is not yet sent can be canceled."
        )
    return queueing.cancel(effect, Reason.WITHDRAWN, by=by, note=note)


def request_owner(effect: Effect, by: str, note: str | None, now: float) -> Change | None:
    if effect.purged:
        raise conflict("purged", "Retention has removed this effect's details, so there is nothing to hand over.")
    if not (handoff := effect.open_handoff):
        return Change(with_case(effect, Cause.AGENT, now, note), Event("note", {"by": by, "note": note}))
    # Telling the customer closes a case of bad news, and must not close one that the agent has asked for.
    cause = handoff.cause if handoff.cause is Cause.DISAGREEMENT else Cause.AGENT
    asked = replace(handoff, cause=cause, note=note or handoff.note)
    return None if asked == handoff else Change(changed(effect, handoff=asked), Event("note", {"by": by, "note": note}))


def accept(effect: Effect, by: str, now: float) -> Change | None:
    if not (handoff := effect.open_handoff):
        raise conflict("no_open_handoff", "The effect has no open handoff.")
    if (accepted := handoffs.accepted(handoff, by, now)) is None:
        return None
    return Change(changed(effect, handoff=accepted), Event("handoff_accepted", {"by": by}))


def release(effect: Effect, by: str, note: str | None, now: float) -> Change:
    released = handoffs.released(effect.open_handoff, by, effect.rules.overdue_after, now)
    return Change(changed(effect, handoff=released), Event("handoff_released", {"by": by, "note": note}))


def close(effect: Effect, by: str, note: str, now: float) -> Change:
    """End a case whose outcome is known. The operator answers for having put the customer right."""
    # Release 0.1 could store a correction that is owed with no open case.
    if not (effect.open_handoff or effect.correction_owed):
        raise conflict("no_open_handoff", "The effect has no open handoff.")
    if not effect.settled and effect.status not in UNSENT:
        raise conflict("unsettled", "The outcome is not established. Resolve the effect, or release the case.")
    put_right = with_case(changed(effect, told=(), correction_owed=False), Cause.CORRECTION, now)
    return Change(without_case(put_right, Resolution.CLOSED, now, by, note))


def _require_sent(effect: Effect) -> None:
    if effect.status in UNSENT | {Status.CANCELED}:
        raise conflict("not_sent", f"The effect is {effect.status}: it has not been sent.")
    if effect.lease_until is not None:
        raise conflict("in_flight", "The write is in flight. Wait for its reply.")
    if effect.status is Status.SUPERSEDED or effect.purged:
        raise conflict("closed", f"The effect is {'purged' if effect.purged else 'superseded'}.")


def resolve(effect: Effect, happened: bool, by: str, note: str, now: float) -> Change:
    """Take an operator's word. Reads go on for a while, and new evidence that disagrees reopens the case."""
    _require_sent(effect)
    resolution = Resolution.HAPPENED if happened else Resolution.DID_NOT_HAPPEN
    event = Event("operator_resolved", {"by": by, "outcome": resolution, "note": note})
    is_known = happened and effect.reason is Reason.READ_MATCHED
    resolved = with_case(effect if is_known else _on_operators_word(effect, happened, now), Cause.OPERATOR, now)
    assert resolved.handoff is not None
    if happened and effect.may_exist_twice and effect.open_handoff:
        # That it happened does not say what became of the second record.
        return Change(resolved, event)
    if is_untrue(resolved):
        # The case stays with its owner until the customer has been put right.
        return Change(changed(resolved, handoff=replace(resolved.handoff, cause=Cause.CORRECTION)), event)
    return Change(without_case(resolved, resolution, now, by, note), event)


def _on_operators_word(effect: Effect, happened: bool, now: float) -> Effect:
    if not happened and effect.matched_by is MatchedBy.OPERATOR:
        effect = without_pick(effect)
    # Their word outranks only a finding that the effect showed them. Any other that disagrees reopens the case.
    shows_finding = effect.status in (Status.CONTRADICTED, Status.PENDING, Status.CONFIRMED)
    was_shown = not happened or (shows_finding and effect.reason is not Reason.OPERATOR_DID_NOT_HAPPEN)
    resolved = moved(
        effect,
        Trigger.SAID_TO_HAVE_HAPPENED if happened else Trigger.SAID_NOT_TO_HAVE_HAPPENED,
        Reason.OPERATOR_HAPPENED if happened else Reason.OPERATOR_DID_NOT_HAPPEN,
        confirmed_at=now if happened else None,
        vouched=happened,
        settled_at=now,
        milestone=next(iter(effect.rules.milestones), None) if happened else None,
        finding=effect.finding if was_shown else None,
        detail=None,
        sentence=None,
        proven=(),
        mismatches=(),
        failure_reported=False,
        doubt=None,
        deadline_at=None,
        replay_at=None,
        read_started_at=now,
        watch_from=now,
        polls=0,
        failed_checks=0,
    )
    return changed(resolved, read_at=min(watch_times(resolved, now), default=None) if resolved.can_check else None)


def pick(effect: Effect, reference: str, record_key: str | None, by: str, note: str | None, now: float) -> Change:
    """An operator names the record. Whether it is what was asked for is still for a read to say."""
    _require_sent(effect)
    if not effect.rules.needs_reference:
        raise conflict("nothing_to_pick", "This action's reads take no reference.")
    if effect.status is Status.REJECTED or (
        effect.reference is not None and effect.matched_by is not MatchedBy.OPERATOR
    ):
        raise conflict("already_identified", "The provider has already said what became of this write.")
    picked = changed(
        effect,
        reference=reference,
        record_key=record_key,
        matched_by=MatchedBy.OPERATOR,
        record_seen=False,
        confirmed_at=None,
        vouched=False,
        milestone=None,
        doubt=None,
        replay_at=None,
        replay_after=None,
        read_at=now,
        read_started_at=now,
        polls=0,
        slow_reads=0,
    )
    reading = reopened(picked, Trigger.RECORD_FOUND, Reason.RECORD_FOUND, now)
    return Change(reading, Event("operator_picked", {"by": by, "reference": reference, "note": note}))


def require_permit(effect: Effect, token: str) -> None:
    if not effect.intent.by_caller or effect.attempt_token is None:
        raise conflict("no_permit", f"The effect is {effect.status}, and no permit is waiting for its report.")
    if not hmac.compare_digest(effect.attempt_token.encode(), token.encode()):
        raise forbidden("That is not the token of this effect's permit.")


def report(effect: Effect, token: str, outcome: Outcome, now: float) -> Change:
    """The holder of the permit says how its own write went."""
    require_permit(effect, token)
    return attempts.replied(effect, token, outcome, now)
