"""Every way in which an effect's status can change. The manual's state diagram is drawn from this table."""

from collections.abc import Set
from enum import StrEnum
from typing import Any

from app.core.changes import copied
from app.core.claims import TABLE
from app.core.effect import FATE_UNKNOWN, FINAL, OPEN, READABLE, UNSENT, Effect, Reason, Status


class Trigger(StrEnum):
    HELD = "held by a gate"
    APPROVAL_NEEDED = "approval needed"
    APPROVED = "approved"
    CANCELED = "stopped, withdrawn or expired"
    ATTEMPT_BEGUN = "attempt committed"
    REPORTED = "caller reports its write"
    RESTORED = "backup restored"

    ACCEPTED = "write accepted"
    REFUSED = "write refused"
    NOT_DELIVERED = "provably not delivered"
    REPLY_LOST = "reply lost or unclear"

    WORKING = "provider still working"
    RECORD_FOUND = "record found or picked"
    RECORD_UNCERTAIN = "record not identified"
    MATCHED = "read matched"
    DOUBTED = "read differed once"
    NOTHING_COMPARED = "nothing to compare"
    DISPROVED = "failed, or differs for good"
    REPLACED = "later write confirmed"

    SAID_TO_HAVE_HAPPENED = "operator: happened"
    SAID_NOT_TO_HAVE_HAPPENED = "operator: did not happen"
    PURGED = "payload removed"


class IllegalTransition(Exception):
    """A fault of the gateway's own. Nothing is stored."""


def _rows(trigger: Trigger, sources: Set[Status], target: Status) -> dict[tuple[Status, Trigger], Status]:
    return {(source, trigger): target for source in sorted(sources)}


_S, _T = Status, Trigger

# A reply can come after an operator has given their word, so some replies lead away from a final status.
TRANSITIONS: dict[tuple[Status, Trigger], Status] = {
    **_rows(_T.HELD, {_S.QUEUED}, _S.QUEUED),
    **_rows(_T.APPROVAL_NEEDED, {_S.QUEUED}, _S.AWAITING_APPROVAL),
    **_rows(_T.APPROVED, {_S.AWAITING_APPROVAL}, _S.QUEUED),
    **_rows(_T.CANCELED, UNSENT, _S.CANCELED),
    **_rows(_T.ATTEMPT_BEGUN, {_S.QUEUED}, _S.SENDING),
    **_rows(_T.REPORTED, FATE_UNKNOWN | {_S.QUEUED, _S.CONTRADICTED}, _S.UNKNOWN),
    **_rows(_T.RESTORED, UNSENT | FATE_UNKNOWN, _S.UNKNOWN),
    **_rows(_T.ACCEPTED, FATE_UNKNOWN | {_S.CONTRADICTED}, _S.ACKNOWLEDGED),
    **_rows(_T.REFUSED, FATE_UNKNOWN | {_S.CONFIRMED}, _S.REJECTED),
    **_rows(_T.NOT_DELIVERED, FATE_UNKNOWN | {_S.CONFIRMED}, _S.QUEUED),
    **_rows(_T.REPLY_LOST, {_S.SENDING}, _S.UNKNOWN),
    **_rows(_T.WORKING, READABLE | {_S.SENDING}, _S.PENDING),
    **_rows(_T.RECORD_FOUND, READABLE, _S.ACKNOWLEDGED),
    **_rows(_T.RECORD_UNCERTAIN, READABLE, _S.UNKNOWN),
    **_rows(_T.MATCHED, READABLE, _S.CONFIRMED),
    **_rows(_T.DOUBTED, {_S.CONFIRMED}, _S.ACKNOWLEDGED),
    **_rows(_T.NOTHING_COMPARED, OPEN | {_S.CONTRADICTED}, _S.ACKNOWLEDGED),
    **_rows(_T.DISPROVED, READABLE, _S.CONTRADICTED),
    **_rows(_T.REPLACED, OPEN | {_S.CONFIRMED}, _S.SUPERSEDED),
    **_rows(_T.SAID_TO_HAVE_HAPPENED, READABLE | {_S.REJECTED}, _S.CONFIRMED),
    **_rows(_T.SAID_NOT_TO_HAVE_HAPPENED, READABLE | {_S.REJECTED}, _S.CONTRADICTED),
    **{(status, _T.PURGED): status for status in sorted(FINAL | {_S.ACKNOWLEDGED})},
}


def moved(effect: Effect, trigger: Trigger, reason: Reason, **changes: Any) -> Effect:
    """The effect in its next status. Only a state that has a row in the claim table can be reached."""
    status = TRANSITIONS.get((effect.status, trigger))
    if status is None or (status, reason) not in TABLE:
        raise IllegalTransition(effect.status, trigger, reason)
    return copied(effect, changes | {"status": status, "reason": reason})
