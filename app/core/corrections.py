"""What the customer was told, and whether the evidence has since made it untrue."""

from collections.abc import Set

from app.core.cases import WAITING_CAUSES, without_case
from app.core.changes import Change, Event, changed
from app.core.claims import may_assert
from app.core.effect import ADVERSE, Cause, Effect, HandoffState, Reason, Resolution, Status

OUTCOMES = frozenset({"done", "failed", "differs"})
# "I sent the request" is true beside any outcome, and so takes none back.
_STANDINGS = OUTCOMES | {"unknown", "waiting"}
_FOR_TELLING = (Cause.BAD_NEWS, Cause.CORRECTION)


def is_untrue(effect: Effect) -> bool:
    """Only evidence makes a statement untrue. While the outcome is open, one that went too far is merely unproven."""
    if not effect.told or effect.status is Status.SUPERSEDED or effect.reason is Reason.REPLACED:
        return False
    if effect.status is Status.CONFIRMED:
        return bool(set(effect.told) - {"done"})
    if effect.status not in ADVERSE:
        # A doubt that is being checked neither raises a correction nor clears one.
        return effect.correction_owed
    untrue = set(effect.told) - set(may_assert(effect))
    # A customer who was rightly told that it failed loses nothing by having heard that it differs.
    return bool(untrue) and not (untrue == {"differs"} and "failed" in effect.told)


def _telling_closes_case(effect: Effect) -> bool:
    """Not if an owner has accepted it: the customer has just been told that they have. Nor over a second record."""
    handoff = effect.open_handoff
    if not handoff or handoff.state is HandoffState.ACCEPTED or effect.may_exist_twice:
        return False
    # A case that waited for the outcome is kept open past it only by the correction.
    is_for_telling = handoff.cause in _FOR_TELLING or (effect.correction_owed and handoff.cause in WAITING_CAUSES)
    return is_for_telling and effect.settled and effect.reason is not Reason.RECORD_MISSING


def record(effect: Effect, asserts: Set[str], supported: bool, message: str, by: str, say: str, now: float) -> Change:
    """Store a statement beside the state at that moment. `asserts` is what it says of this effect."""
    moment = {"status": effect.status, "reason": effect.reason, "say": say}
    event = Event(
        "statement", {"by": by, "message": message, "asserts": sorted(asserts), "supported": supported, **moment}
    )
    if not supported:
        # Its true parts could outweigh an earlier untruth, and it must clear nothing.
        told = asserts & (OUTCOMES - set(may_assert(effect)) if effect.correction_owed else OUTCOMES)
        return Change(changed(effect, told=tuple(sorted(told | set(effect.told)))) if told else effect, event)
    if not asserts & _STANDINGS & set(may_assert(effect)):
        return Change(effect, event)
    after = changed(effect, told=tuple(sorted(asserts & OUTCOMES & set(may_assert(effect)))), correction_owed=False)
    if _telling_closes_case(effect):
        after = without_case(after, Resolution.CUSTOMER_TOLD, now)
    return Change(after, event)
