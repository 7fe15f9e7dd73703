"""What is due for an effect, and when. Pure: even the jitter comes from the effect."""

import zlib
from enum import StrEnum

from app.core.effect import OPERATORS_WORD, Effect, HandoffState, Reason, Status
from app.core.observations import Finding

FIRST_POLL_SECONDS = 0.1
SLOW_READS = (2, 10, 60)
"""The gaps between the reads after the deadline, as multiples of `poll_max`."""
SECOND_LOOK_SECONDS = 30.0
"""A contradiction is read again within this time."""
QUICK_RETRIES = 5
WATCH_RETRIES = 40
"""A watch that could not run is made up for. With gaps that grow to an hour, these tries take about a day."""
LONGEST_RETRY_SECONDS = 3600.0
CUE_GAP_SECONDS = 1.0
"""However many webhooks arrive, they cause at most one read in this time."""


class Step(StrEnum):
    DISCARD = "discard"
    LAPSE = "lapse"
    TELL_EARLIER = "tell_earlier"
    EXPIRE_APPROVAL = "expire_approval"
    DEADLINE = "deadline"
    ANNOUNCE = "announce"
    TELL_PERSON = "tell_person"
    SEND = "send"
    REPLAY = "replay"
    CHECK = "check"
    AUDIT = "audit"


def next_step(effect: Effect) -> tuple[float, Step] | None:
    if effect.provisional_until is not None:
        return effect.provisional_until, Step.DISCARD
    if effect.lease_until is not None:
        return effect.lease_until, Step.LAPSE
    if effect.lane_due:
        return effect.updated_at, Step.TELL_EARLIER
    handoff, approval = effect.handoff, effect.approval
    timers = (
        (approval.expires_at if approval and effect.status is Status.AWAITING_APPROVAL else None, Step.EXPIRE_APPROVAL),
        (effect.deadline_at, Step.DEADLINE),
        (handoff.announce_at if handoff and handoff.state is HandoffState.REQUESTED else None, Step.ANNOUNCE),
        (effect.unheard_at, Step.TELL_PERSON),
        (effect.send_at, Step.SEND),
        (effect.replay_at, Step.REPLAY),
        (effect.read_at, Step.CHECK),
        (effect.audit_at, Step.AUDIT),
    )
    first = None
    for at, step in timers:
        if at is not None and (first is None or at < first[0]):
            first = at, step
    return first


def backlog_of(effect: Effect, step: Step) -> str:
    """Due work waits in one backlog per set of providers, so that a slow provider holds up only its own."""
    if step in (Step.CHECK, Step.AUDIT) or (step is Step.DEADLINE and effect.can_check):
        return "+".join(effect.rules.read_connections) or effect.intent.connection
    return effect.intent.connection if step in (Step.SEND, Step.REPLAY) else ""


def backoff(effect: Effect, tries: int, longest: float) -> float:
    jitter = 0.75 + zlib.crc32(f"{effect.id}/{tries}".encode()) / 2**34
    return min(longest, FIRST_POLL_SECONDS * (1 << min(tries, 40))) * jitter


def next_read(effect: Effect, finding: Finding, now: float) -> float | None:
    """When to read again, after `finding` has left the effect as it is."""
    if not effect.can_check:
        return None
    times = [_planned_read(effect, finding, now)]
    if effect.doubt and (decisive := effect.doubt_since + effect.rules.settle) >= finding.started_at:
        times = [decisive] if effect.reason is Reason.RECHECKING else [*times, decisive]
    if effect.cued_at > finding.started_at:
        times.append(finding.started_at + CUE_GAP_SECONDS)
    soonest = min((time for time in times if time is not None), default=None)
    return None if soonest is None else max(soonest, now + (finding.retry_after or 0))


def watch_times(effect: Effect, now: float) -> list[float]:
    """The reads that follow an outcome. A contradiction is watched too, since a stale copy may have caused it."""
    rules, times = effect.rules, []
    if effect.status is Status.CONFIRMED or effect.reason in OPERATORS_WORD:
        times += [(effect.watch_from or now) + offset for offset in rules.watch]
    if effect.status is Status.CONTRADICTED:
        first, *rest = (multiple * rules.poll_max for multiple in SLOW_READS)
        times += [(effect.settled_at or now) + gap for gap in (min(first, SECOND_LOOK_SECONDS), *rest)]
    return times


def _retry_gap(effect: Effect) -> float:
    longest = effect.rules.poll_max * (1 << max(effect.failed_checks - QUICK_RETRIES, 0))
    return backoff(effect, 4 + 2 * effect.failed_checks, min(longest, LONGEST_RETRY_SECONDS))


def _planned_read(effect: Effect, finding: Finding, now: float) -> float | None:
    rules = effect.rules
    if effect.status in (Status.CONFIRMED, Status.CONTRADICTED):
        watches = watch_times(effect, now)
        if 0 < effect.failed_checks <= WATCH_RETRIES:
            watches.append(now + _retry_gap(effect))
        return min((time for time in watches if time > finding.started_at), default=None)
    if effect.settled:
        return None
    if effect.deadline_at is not None:
        return now + backoff(effect, max(effect.polls - 1, 0), rules.poll_max)
    if effect.slow_reads < len(SLOW_READS):
        return now + SLOW_READS[effect.slow_reads] * rules.poll_max
    return None
