"""The life of a handoff, be it an effect's or a conversation's. A move that is not allowed now raises a `Refusal`."""

from dataclasses import replace

from app.base.errors import conflict, forbidden
from app.core.effect import Cause, Handoff, HandoffState, Resolution

LONGEST_ANNOUNCEMENT_GAP_SECONDS = 86400


def requested(cause: Cause, note: str | None, overdue_after: float, now: float) -> Handoff:
    return Handoff(
        state=HandoffState.REQUESTED, cause=cause, requested_at=now, note=note, announce_at=now + overdue_after
    )


def accepted(handoff: Handoff, owner: str, now: float) -> Handoff | None:
    """None if this owner has it already."""
    if handoff.state is not HandoffState.ACCEPTED:
        return replace(handoff, state=HandoffState.ACCEPTED, owner=owner, accepted_at=now, announce_at=None)
    if handoff.owner != owner:
        raise conflict("already_owned", f"{handoff.owner} has already accepted this case.")
    return None


def released(handoff: Handoff | None, by: str, overdue_after: float, now: float) -> Handoff:
    if not handoff or handoff.state is not HandoffState.ACCEPTED:
        raise conflict("not_accepted", "Nobody holds this case.")
    if handoff.owner != by:
        raise forbidden(f"Only {handoff.owner}, who holds this case, can release it.")
    announce_at = now + overdue_after
    return replace(
        handoff, state=HandoffState.REQUESTED, owner=None, accepted_at=None, announce_at=announce_at, announcements=0
    )


def resolved(handoff: Handoff, resolution: Resolution, by: str | None, note: str | None, now: float) -> Handoff:
    return replace(
        handoff,
        state=HandoffState.RESOLVED,
        resolution=resolution,
        owner=handoff.owner or by,
        resolved_by=by,
        resolved_at=now,
        resolution_note=note,
        announce_at=None,
    )


def reminded(handoff: Handoff | None, overdue_after: float, now: float) -> Handoff | None:
    """None unless nobody has accepted it in time. Each reminder waits twice as long as the one before."""
    if not handoff or handoff.state is not HandoffState.REQUESTED or now < (handoff.announce_at or now):
        return None
    count = handoff.announcements + 1
    gap = min(overdue_after * 2 ** min(count, 30), max(overdue_after, LONGEST_ANNOUNCEMENT_GAP_SECONDS))
    return replace(handoff, announcements=count, announce_at=now + gap)


def is_overdue(handoff: Handoff | None) -> bool:
    return handoff is not None and handoff.state is HandoffState.REQUESTED and handoff.announcements > 0
