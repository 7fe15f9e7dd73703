"""How a later write bears on an earlier one.

They meet in a lane, which holds the `replaces` writes to one subject, in order. Or the later one changes a record that
the earlier one created.
"""

import hashlib
from collections.abc import Sequence

from app.core.changes import Change, Event, changed
from app.core.effect import OPEN, UNSENT, Effect, Reason, Status
from app.core.findings import superseded
from app.core.observations import Later
from app.core.queueing import cancel


def lane_of(owner: str, connection: str, subject: str) -> str:
    """Migration 0002 works out the same digest in SQL."""
    return hashlib.sha256("\n".join((owner, connection, subject)).encode()).hexdigest()


def follows(later: Effect, creator: Effect, subject: str | None) -> bool:
    """Whether it changes the record that `creator` made, and that is known as `subject` since."""
    theirs, ours = later.intent, creator.intent
    if subject is None or (theirs.subject, theirs.changes) != (subject, creator.reference) or later.id == creator.id:
        return False
    # A provider may answer a create with a record that it had already. What was done to that before excuses nothing.
    is_later = later.sent_at is None or later.sent_at >= (creator.sent_at or 0)
    return is_later and (theirs.owner, theirs.connection, theirs.realm) == (ours.owner, ours.connection, ours.realm)


def _is_comparable(later: Effect, earlier: Effect) -> bool:
    """An action that compares nothing has its inputs for fields, and those mean nothing to another action."""
    return later.intent.action == earlier.intent.action or (later.rules.judges and earlier.rules.judges)


def covers(later: Effect, earlier: Effect) -> bool:
    """Whether the later write leaves nothing of the earlier. A record that was created outlasts its fields' values."""
    if not _is_comparable(later, earlier) or later.intent.realm != earlier.intent.realm:
        return False
    return later.rules.ends or (not earlier.rules.creates and set(earlier.intent.fields) <= set(later.intent.fields))


def _has_happened(later: Effect) -> bool:
    """A move that made a new record has given up the old one, also if the new one has since been replaced in turn."""
    has_moved = later.rules.ends and later.rules.creates and later.reference is not None
    return later.status is Status.CONFIRMED or (later.status is Status.SUPERSEDED and has_moved)


def _touched(later: Effect, earlier: Effect) -> frozenset[str]:
    """The earlier effect's fields that the later write may set."""
    if later.intent.realm != earlier.intent.realm:
        return frozenset()
    fields = frozenset(earlier.intent.fields)
    return fields if later.rules.ends or not _is_comparable(later, earlier) else fields & frozenset(later.intent.fields)


def is_overwritten(earlier: Effect, later: Sequence[Effect]) -> bool:
    """Whether it has settled as done, and a later effect has set, or may yet set, one of its fields."""
    is_done = earlier.status is Status.CONFIRMED or earlier.reason is Reason.NOTHING_TO_COMPARE
    return is_done and any(_touched(one, earlier) for one in later)


def is_displaced(earlier: Effect, later: Effect) -> bool:
    """Whether sending the later write would make the unsent earlier one pointless."""
    return earlier.status in UNSENT and covers(later, earlier)


def blocks(earlier: Effect) -> bool:
    return earlier.status in UNSENT or earlier.lease_until is not None


def about_to_displace(effect: Effect) -> Change | None:
    """Stored before the earlier write is canceled, so that withdrawing this one too cannot go unnoticed."""
    return Change(changed(effect, displaces=True)) if effect.status is Status.QUEUED and not effect.displaces else None


def make_way(earlier: Effect, later: Effect) -> Change | None:
    return cancel(earlier, Reason.REPLACED, by=later.id) if is_displaced(earlier, later) else None


def _is_under_way(effect: Effect) -> bool:
    return not (effect.settled or effect.open_handoff or effect.status is Status.AWAITING_APPROVAL)


def summarise(earlier: Effect, later: Sequence[Effect]) -> Later:
    confirmed = [one for one in later if _has_happened(one) and _is_comparable(one, earlier)]
    in_doubt = [one for one in later if not one.settled and one.status not in UNSENT]
    return Later(
        under_way=any(map(_is_under_way, later)),
        in_doubt=frozenset(field for one in in_doubt for field in _touched(one, earlier)),
        covered=frozenset(field for one in confirmed for field in _touched(one, earlier)),
        ended=any(one.rules.ends and covers(one, earlier) for one in confirmed),
    )


def after_later_settled(earlier: Effect, later: Effect, now: float) -> Change | None:
    """The earlier effect is superseded, or else is read again if the later one may have excused a difference."""
    replaces = _has_happened(later) and covers(later, earlier)
    if earlier.status in UNSENT:
        return make_way(earlier, later) if replaces else None
    if earlier.status not in OPEN | {Status.CONFIRMED}:
        return None
    if replaces:
        return Change(superseded(earlier), Event("superseded", {"by": later.id}))
    if earlier.can_check and _touched(later, earlier):
        return Change(changed(earlier, cued_at=now, read_at=now))
    return None


def told_earlier(effect: Effect, status: Status) -> Change | None:
    """`status` is the one that the earlier effects were told of."""
    return Change(changed(effect, lane_due=False)) if effect.status is status else None
