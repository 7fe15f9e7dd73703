"""Opening, closing and chasing an effect's handoff."""

from app.core import handoffs
from app.core.changes import Change, Event, changed
from app.core.effect import Cause, Effect, Resolution

WAITING_CAUSES = (Cause.DEADLINE, Cause.MULTIPLE_MATCHES, Cause.PAUSED)
"""A case with one of these only waits for the outcome."""


def with_case(effect: Effect, cause: Cause, now: float, note: str | None = None) -> Effect:
    """Ask for an owner, unless one has been asked for already."""
    if effect.open_handoff:
        return effect
    return changed(effect, handoff=handoffs.requested(cause, note, effect.rules.overdue_after, now), replay_at=None)


def without_case(
    effect: Effect, resolution: Resolution, now: float, by: str | None = None, note: str | None = None
) -> Effect:
    if not (handoff := effect.open_handoff):
        return effect
    return changed(effect, handoff=handoffs.resolved(handoff, resolution, by, note, now))


def announce(effect: Effect, now: float) -> Change | None:
    if (reminded := handoffs.reminded(effect.handoff, effect.rules.overdue_after, now)) is None:
        return None
    return Change(changed(effect, handoff=reminded), Event("handoff_overdue", {"announcement": reminded.announcements}))
