"""What follows from any change, whichever transition made it: cases, corrections, and what to announce."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from app.core.cases import WAITING_CAUSES, with_case, without_case
from app.core.changes import Change, Event, Spend, changed
from app.core.claims import is_safe_to_retry
from app.core.corrections import is_untrue
from app.core.doubles import awaits_links
from app.core.effect import ADVERSE, Cause, Effect, HandoffState, MatchedBy, Reason, Resolution, Status

HEARING_SECONDS = 5.0
"""How long the answer that carries bad news to a waiting agent may take."""


class Agent(Enum):
    """Where the agent that submitted the effect is, as a change is made."""

    AWAY = auto()
    WAITING = auto()
    """Its request is open, so the answer will carry the change unless the process dies first."""
    ASKING = auto()
    """It asked for this very change."""


@dataclass(frozen=True)
class Commit:
    """All that one statement stores."""

    before: Effect | None
    effect: Effect
    events: tuple[Event, ...]
    notices: tuple[str, ...]
    """The types of the outbound events, which take the numbers up to `effect.notices`."""
    spends: tuple[Spend, ...] = ()

    @property
    def is_attempt(self) -> bool:
        return self.effect.attempts > (self.before.attempts if self.before else 0)

    @property
    def moves_budget(self) -> bool:
        """An effect holds what it has spent for as long as it is not safe to retry."""
        if self.before is None or not self.effect.rules.budgeted:
            return False
        return bool(self.spends) or is_safe_to_retry(self.before) != is_safe_to_retry(self.effect)


def conclude(before: Effect | None, change: Change, now: float, agent: Agent = Agent.AWAY) -> Commit:
    after, events = change.effect, change.events
    if before is not None:
        if (before.status, before.reason) != (after.status, after.reason):
            after = _follow_outcome(before, after, now, agent)
        after = _follow_statement(after, now)
    events += _case_events(before, after)
    notices = _notices(before, after)
    numbered = changed(
        after,
        version=after.version + 1,
        events=after.events + len(events),
        notices=after.notices + len(notices),
        updated_at=now if events else after.updated_at,
    )
    return Commit(before, numbered, events, notices, change.spends)


def is_bad_news(effect: Effect) -> bool:
    return effect.status in ADVERSE and effect.reason not in (Reason.REPLACED, Reason.OPERATOR_DID_NOT_HAPPEN)


def heard(effect: Effect, answered: Effect) -> Change | None:
    """The agent's answer has gone out, and showed the effect as `answered`."""
    is_same = (effect.status, effect.reason) == (answered.status, answered.reason)
    return Change(changed(effect, unheard_at=None)) if effect.unheard_at is not None and is_same else None


def tell_person(effect: Effect, now: float) -> Change | None:
    """No answer is known to have carried the bad news, so it gets the case that it was spared."""
    if effect.unheard_at is None or now < effect.unheard_at:
        return None
    return Change(with_case(changed(effect, unheard_at=None), Cause.BAD_NEWS, now))


def _follow_bad_news(after: Effect, now: float, agent: Agent) -> Effect:
    handoff = after.open_handoff
    was_waiting = handoff is not None and handoff.cause in WAITING_CAUSES
    # An agent that withdraws a write does not learn that the earlier one which it had displaced is lost too.
    if agent is Agent.AWAY or after.reason is Reason.RECORD_MISSING or (agent is Agent.ASKING and after.displaces):
        if handoff and was_waiting:
            return changed(after, handoff=replace(handoff, cause=Cause.BAD_NEWS))
        return with_case(after, Cause.BAD_NEWS, now)
    if agent is Agent.WAITING:
        after = changed(after, unheard_at=now + HEARING_SECONDS)
    return without_case(after, Resolution.NO_LONGER_NEEDED, now) if was_waiting else after


def _follow_outcome(before: Effect, after: Effect, now: float, agent: Agent) -> Effect:
    has_turned_up = is_safe_to_retry(before) and not is_safe_to_retry(after)
    if has_turned_up:
        after = changed(after, retry_invited_until=now)
    has_earlier = after.intent.turn > 0 or after.intent.changes is not None
    after = changed(
        after,
        settled_at=now if after.settled else None,
        lane_due=after.lane_due or (has_earlier and after.settled) or awaits_links(after),
        unheard_at=None,
    )
    by_operator = after.handoff != before.handoff and after.open_handoff is None
    if by_operator:
        return after
    handoff = after.open_handoff
    picked = after.matched_by is MatchedBy.OPERATOR and after.reason is Reason.RECORD_FOUND
    overruled = before.reason is Reason.OPERATOR_HAPPENED and after.status is not Status.CONFIRMED and not picked
    # Someone may have acted on "safe to retry", so a person must learn that the first write exists after all.
    if (overruled and after.status is not Status.SUPERSEDED) or has_turned_up:
        # Under another cause, a case that is open already could close without a person.
        if handoff:
            return changed(after, handoff=replace(handoff, cause=Cause.DISAGREEMENT))
        return with_case(after, Cause.DISAGREEMENT, now)
    if is_bad_news(after):
        return _follow_bad_news(after, now, agent)
    if handoff is None or handoff.cause is Cause.DISAGREEMENT or after.may_exist_twice or is_untrue(after):
        return after
    if after.status is Status.CONFIRMED and not (before.reason is Reason.RECHECKING and handoff.cause is Cause.AGENT):
        return without_case(after, Resolution.CONFIRMED, now)
    if after.reason is Reason.REPLACED and handoff.cause is not Cause.AGENT:
        return without_case(after, Resolution.NO_LONGER_NEEDED, now)
    return after


def _follow_statement(after: Effect, now: float) -> Effect:
    """A correction that is owed always has an open case, whatever has just tried to close it."""
    owed = is_untrue(after)
    if owed != after.correction_owed:
        after = changed(after, correction_owed=owed)
    return with_case(after, Cause.CORRECTION, now) if owed else after


def _opened(before: Effect | None, after: Effect) -> bool:
    now_open, was_open = after.open_handoff, before.open_handoff if before else None
    return now_open is not None and (was_open is None or was_open.requested_at != now_open.requested_at)


def _case_events(before: Effect | None, after: Effect) -> tuple[Event, ...]:
    if before is None:
        return ()
    events = []
    if after.correction_owed and not before.correction_owed:
        events.append(Event("correction_owed", {"told": list(after.told)}))
    if (handoff := after.handoff) and handoff != before.handoff:
        if _opened(before, after):
            events.append(Event("handoff_requested", {"cause": handoff.cause, "queue": after.rules.queue}))
        elif handoff.state is HandoffState.RESOLVED and before.open_handoff:
            closed = {"resolution": handoff.resolution, "by": handoff.resolved_by, "note": handoff.resolution_note}
            events.append(Event("handoff_resolved", closed))
    return tuple(events)


def _notices(before: Effect | None, after: Effect) -> tuple[str, ...]:
    notices = []
    if before is None or before.status is not after.status:
        notices.append("effect.status_changed")
        if after.status is Status.AWAITING_APPROVAL:
            notices.append("approval.needed")
    elif after.status is Status.CONFIRMED and after.milestone != before.milestone:
        notices.append("effect.milestone_reached")
    if after.correction_owed and not (before and before.correction_owed):
        notices.append("correction.owed")
    was = before.open_handoff if before else None
    if handoff := after.handoff:
        if _opened(before, after):
            notices.append("handoff.requested")
        elif was and handoff.state is not was.state:
            notices.append(f"handoff.{handoff.state}")
        elif was and handoff.announcements > was.announcements:
            notices.append("handoff.overdue")
    return tuple(notices)
