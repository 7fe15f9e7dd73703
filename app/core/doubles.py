"""An effect that was safe to retry has turned up after all. If it was retried meanwhile, it may exist twice."""

from collections.abc import Sequence
from dataclasses import replace

from app.core.cases import with_case
from app.core.changes import Change, Event, changed
from app.core.claims import is_safe_to_retry
from app.core.effect import Cause, Effect

GRACE_SECONDS = 5.0
"""A retry that was being recorded as the first effect turned up had already been let through."""


def awaits_links(effect: Effect) -> bool:
    """In a lane a repeat sets the same fields again, and makes no second record."""
    return effect.retry_invited_until is not None and effect.intent.lane is None and not is_safe_to_retry(effect)


def doubling(effect: Effect, later: Sequence[Effect]) -> list[Effect]:
    """Those of its later twins and retries that it invited, and that have happened or may yet."""
    until = (effect.retry_invited_until or 0) + GRACE_SECONDS
    return [
        one for one in later if one.intent.created_at <= until and not one.intent.second and not is_safe_to_retry(one)
    ]


def linked(effect: Effect, others: Sequence[str]) -> Change | None:
    if not (new := [one for one in others if one not in effect.doubled_by]):
        return None
    return Change(changed(effect, doubled_by=(*effect.doubled_by, *new)), Event("doubled", {"effects": new}))


def linked_with_case(effect: Effect, retries: Sequence[str], now: float) -> Change | None:
    """The pair has one case, on the first effect. Under this cause only a person closes it."""
    if (change := linked(effect, retries)) is None:
        return None
    after = with_case(change.effect, Cause.DISAGREEMENT, now)
    assert after.handoff is not None
    return Change(changed(after, handoff=replace(after.handoff, cause=Cause.DISAGREEMENT)), *change.events)
