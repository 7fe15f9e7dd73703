"""The one policy on twins: effects that ask for the same thing under different idempotency keys.

A program repeats its idempotency key, so for it a twin is a mistake, and is refused. A model rewords its arguments and
makes up a new key, so over MCP a twin is remembered for longer, and a call that only repeats it is answered with it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from app.base.errors import conflict, invalid
from app.core.claims import is_safe_to_retry
from app.core.effect import FATE_UNKNOWN, Effect, Intent, Reason, Status

MODELS_MEMORY_SECONDS = 24 * 3600
IN_DOUBT_AFTER_SECONDS = 2.0
"""A write that has had no reply for this long is in doubt, like one that is unknown."""


class Likeness(Enum):
    """How a twin's input compares with the new request's."""

    SAME = auto()
    REWORDED = auto()
    """It differs only in what no read compares."""
    DIFFERENT = auto()


@dataclass(frozen=True)
class Twin:
    effect: Effect
    likeness: Likeness = Likeness.SAME
    overwritten: bool = False
    """A later write in its lane has undone it, or may yet."""


@dataclass(frozen=True, kw_only=True)
class Request:
    intent: Intent
    window: float
    is_operator: bool = False
    allow_duplicate: bool = False
    second_of: str | None = None
    memory: float | None = None
    """For how long a call with the same arguments is taken for a repeat. None for a caller that keeps its keys."""


@dataclass(frozen=True, kw_only=True)
class Neighbours:
    """The stored effects that bear on a request."""

    twins: Sequence[Twin] = ()
    """Newest first."""
    retried: Effect | None = None
    other_retries: Sequence[Effect] = ()
    """The effects that name the same one in `retry_of`."""
    same_doubt_key: Sequence[Effect] = ()


@dataclass(frozen=True)
class Duplicate:
    """The request is refused because of `effect`."""

    effect: Effect
    detail: str


@dataclass(frozen=True)
class Repeat:
    """The request makes nothing new, and is answered with `effect`."""

    effect: Effect


def _is_undone(twin: Twin) -> bool:
    return twin.overwritten or twin.effect.reason is Reason.REPLACED


def _stands(twin: Twin, window: float, now: float) -> bool:
    """Whether it may have happened, and is unsettled or settled within the window."""
    effect = twin.effect
    if is_safe_to_retry(effect) or _is_undone(twin):
        return False
    return not effect.settled or now - (effect.settled_at or effect.confirmed_at or effect.updated_at) < window


def _is_in_doubt(effect: Effect, now: float) -> bool:
    is_slow = effect.status is Status.SENDING and now - (effect.sent_at or now) > IN_DOUBT_AFTER_SECONDS
    return is_slow or effect.status is Status.UNKNOWN


def _may_be_done(effect: Effect) -> bool:
    return not effect.settled or effect.status in (Status.CONFIRMED, Status.ACKNOWLEDGED)


def _repeats(request: Request, twin: Twin) -> bool:
    conversation = request.intent.conversation
    in_conversation = conversation is not None and conversation == twin.effect.intent.conversation
    return twin.likeness is Likeness.SAME or (twin.likeness is Likeness.REWORDED and in_conversation)


def _remembered(request: Request, latest: Twin, memory: float, now: float) -> bool:
    """To get past the latest twin, a call has to name it. That permits one write, since it is then no longer latest."""
    effect, intent = latest.effect, request.intent
    if effect.status in FATE_UNKNOWN:
        return True
    if _is_undone(latest) or request.second_of == effect.id or intent.retry_of == effect.id:
        return False
    in_conversation = intent.conversation is not None and intent.conversation == effect.intent.conversation
    # An approval can take days, so the time runs from the send, if there was one.
    return in_conversation or now - max(effect.intent.created_at, effect.sent_at or 0) < memory


def _refused(request: Request, effect: Effect, lead: str) -> Duplicate:
    advice = "Speak from its claim. If a second one is intended, say allow_duplicate: true."
    if request.allow_duplicate:
        advice = "Only an operator may send a second one while its fate is unknown."
    elif request.memory is not None:
        advice = "This call's values went nowhere, so do not tell the customer that it is done."
    return Duplicate(effect, f"{lead} {effect.id}, which is {effect.status}. {advice}")


def _models_verdict(request: Request, near: Neighbours, memory: float, now: float) -> Repeat | None:
    if near.retried and not is_safe_to_retry(near.retried):
        detail = (
            f"{near.retried.id} is {near.retried.status} and not safe to retry. Check it, and speak from its claim."
        )
        raise conflict("retry_not_safe", detail)
    if not near.twins:
        return None
    latest = near.twins[0]
    if _remembered(request, latest, memory, now) and _repeats(request, latest):
        return Repeat(latest.effect)
    if request.second_of not in (None, latest.effect.id):
        raise invalid("second_of", f"the latest effect with these arguments is {latest.effect.id}")
    return None


def verdict(request: Request, near: Neighbours, now: float) -> Duplicate | Repeat | None:
    """None if the effect may be recorded. Raises Refusal if the request names an effect that it may not."""
    is_model = request.memory is not None
    if request.memory is not None and (repeat := _models_verdict(request, near, request.memory, now)):
        return repeat

    def forbids(effect: Effect) -> bool:
        may_overrule = request.is_operator and not is_model
        return not request.allow_duplicate or (effect.status in FATE_UNKNOWN and not may_overrule)

    if near.retried and _may_be_done(near.retried) and forbids(near.retried):
        return _refused(request, near.retried, "A retry could do it twice: `retry_of` names")
    standing = [twin for twin in near.twins if _stands(twin, request.window, now) and forbids(twin.effect)]
    if standing:
        twin = min(standing, key=lambda one: (one.effect.status not in FATE_UNKNOWN, not _may_be_done(one.effect)))
        if is_model and _repeats(request, twin):
            return Repeat(twin.effect)
        lead = "A request that differs only in its details was" if is_model else "The same effect was"
        return _refused(request, twin.effect, f"{lead} already requested as")
    for effect in near.other_retries:
        if _may_be_done(effect) and forbids(effect):
            return _refused(request, effect, "The effect that `retry_of` names has already been retried as")
    if not request.allow_duplicate:
        for effect in near.same_doubt_key:
            if _is_in_doubt(effect, now):
                return _refused(request, effect, "A similar request may already have been carried out:")
    return None


def is_second(request: Request, near: Neighbours, now: float) -> bool:
    """Whether the request got past an effect that may have happened, by saying that a second one is intended."""
    return request.allow_duplicate and (
        any(not is_safe_to_retry(twin.effect) and not _is_undone(twin) for twin in near.twins)
        # An edit of the config can hide a settled twin, and the call still says that there is one.
        or (request.second_of is not None and not near.twins)
        or (near.retried is not None and _may_be_done(near.retried))
        or any(map(_may_be_done, near.other_retries))
        or any(_is_in_doubt(effect, now) for effect in near.same_doubt_key)
    )


def is_stale(twin: Effect, now: float) -> bool:
    """Whether a confirmed twin must be read again before a caller is told to speak from it."""
    is_fresh = twin.check_error is None and now - twin.read_started_at < twin.rules.settle
    return twin.status is Status.CONFIRMED and twin.can_check and not is_fresh


def may_be_undone(twin: Effect) -> bool:
    """Whether a confirmed twin set a state that cannot be read now. Being asked again hints that it no longer holds.

    A record that was created is another matter: that it was made stays true.
    """
    sets_state = twin.intent.lane is not None or not twin.rules.needs_reference
    return twin.status is Status.CONFIRMED and sets_state and twin.check_error is not None
