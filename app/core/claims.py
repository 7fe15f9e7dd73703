"""What may be claimed in each status, for each reason. `language.sentences` has the words for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from app.core.effect import UNSENT, Effect, HandoffState, Reason, Status


class ClaimClass(StrEnum):
    NOT_STARTED = "not_started"
    UNRESOLVED = "unresolved"
    SUBMITTED = "submitted"
    CONFIRMED = "confirmed"
    CONTRADICTED = "contradicted"
    NOT_SENT = "not_sent"
    SUPERSEDED = "superseded"
    TRANSFERRED = "transferred"


class MayAssert(StrEnum):
    WAITING = "waiting"
    ATTEMPTED = "attempted"
    SUBMITTED = "submitted"
    UNKNOWN = "unknown"
    DONE = "done"
    DIFFERS = "differs"
    FAILED = "failed"
    TRANSFERRED = "transferred"


class NextAction(StrEnum):
    CONTINUE = "continue"
    WAIT = "wait"
    AWAIT_APPROVAL = "await_approval"
    OFFER_RECOVERY = "offer_recovery"
    REQUEST_HANDOFF = "request_handoff"
    AWAIT_OWNER = "await_owner"


@dataclass(frozen=True)
class Row:
    claim_class: ClaimClass
    may_assert: tuple[MayAssert, ...]
    next_action: NextAction
    safe_to_retry: bool = False


_A, _C, _N = MayAssert, ClaimClass, NextAction

_QUEUED = Row(_C.NOT_STARTED, (_A.WAITING,), _N.WAIT)
_UNKNOWN = Row(_C.UNRESOLVED, (_A.ATTEMPTED, _A.UNKNOWN), _N.WAIT)
_SUBMITTED = Row(_C.SUBMITTED, (_A.ATTEMPTED, _A.SUBMITTED, _A.UNKNOWN), _N.WAIT)
_CONFIRMED = Row(_C.CONFIRMED, (_A.DONE,), _N.CONTINUE)
_FAILED = Row(_C.CONTRADICTED, (_A.ATTEMPTED, _A.FAILED), _N.OFFER_RECOVERY, safe_to_retry=True)
_DIFFERS = Row(_C.CONTRADICTED, (_A.ATTEMPTED, _A.DIFFERS), _N.REQUEST_HANDOFF)
_NOT_SENT = Row(_C.NOT_SENT, (_A.FAILED,), _N.OFFER_RECOVERY, safe_to_retry=True)

TABLE: dict[tuple[Status, Reason], Row] = {
    (Status.AWAITING_APPROVAL, Reason.APPROVAL_REQUIRED): replace(_QUEUED, next_action=_N.AWAIT_APPROVAL),
    (Status.QUEUED, Reason.READY): _QUEUED,
    (Status.QUEUED, Reason.BEHIND_EARLIER): _QUEUED,
    (Status.QUEUED, Reason.PAUSED): _QUEUED,
    (Status.QUEUED, Reason.UNREACHABLE): _QUEUED,
    (Status.QUEUED, Reason.THROTTLED): _QUEUED,
    (Status.QUEUED, Reason.CREDENTIALS_UNAVAILABLE): _QUEUED,
    (Status.SENDING, Reason.IN_FLIGHT): _UNKNOWN,
    (Status.UNKNOWN, Reason.NO_REPLY): _UNKNOWN,
    (Status.UNKNOWN, Reason.UNCLEAR_REPLY): _UNKNOWN,
    (Status.UNKNOWN, Reason.NOT_FOUND): _UNKNOWN,
    (Status.UNKNOWN, Reason.NOT_VISIBLE): _UNKNOWN,
    (Status.UNKNOWN, Reason.REPORTED): _UNKNOWN,
    (Status.UNKNOWN, Reason.RESTORED): _UNKNOWN,
    (Status.UNKNOWN, Reason.MULTIPLE_MATCHES): _UNKNOWN,
    (Status.UNKNOWN, Reason.UNPROVEN_MATCH): replace(_UNKNOWN, next_action=_N.REQUEST_HANDOFF),
    (Status.PENDING, Reason.PROVIDER_WORKING): _SUBMITTED,
    (Status.ACKNOWLEDGED, Reason.ACCEPTED): _SUBMITTED,
    (Status.ACKNOWLEDGED, Reason.RECORD_FOUND): _SUBMITTED,
    (Status.ACKNOWLEDGED, Reason.RECHECKING): _SUBMITTED,
    (Status.ACKNOWLEDGED, Reason.NOTHING_TO_COMPARE): replace(_SUBMITTED, next_action=_N.CONTINUE),
    (Status.CONFIRMED, Reason.READ_MATCHED): _CONFIRMED,
    (Status.CONFIRMED, Reason.OPERATOR_HAPPENED): _CONFIRMED,
    (Status.CONTRADICTED, Reason.PROVIDER_FAILED): _FAILED,
    (Status.CONTRADICTED, Reason.MISMATCH): _DIFFERS,
    (Status.CONTRADICTED, Reason.CHANGED_LATER): _DIFFERS,
    (Status.CONTRADICTED, Reason.RECORD_MISSING): replace(_DIFFERS, may_assert=(_A.ATTEMPTED, _A.UNKNOWN)),
    (Status.CONTRADICTED, Reason.OPERATOR_DID_NOT_HAPPEN): _FAILED,
    (Status.REJECTED, Reason.PROVIDER_REFUSED): _FAILED,
    (Status.REJECTED, Reason.GATEWAY_MISCONFIGURED): replace(_FAILED, next_action=_N.REQUEST_HANDOFF),
    (Status.CANCELED, Reason.DENIED): _NOT_SENT,
    (Status.CANCELED, Reason.APPROVAL_EXPIRED): _NOT_SENT,
    (Status.CANCELED, Reason.WITHDRAWN): replace(_NOT_SENT, next_action=_N.CONTINUE),
    (Status.CANCELED, Reason.REPLACED): replace(_NOT_SENT, next_action=_N.CONTINUE),
    (Status.CANCELED, Reason.SEND_EXPIRED): _NOT_SENT,
    (Status.CANCELED, Reason.NOT_RECORDED): _NOT_SENT,
    (Status.SUPERSEDED, Reason.REPLACED): Row(_C.SUPERSEDED, (_A.ATTEMPTED,), _N.CONTINUE),
}


def row_of(effect: Effect) -> Row:
    return TABLE[effect.status, effect.reason]


def is_safe_to_retry(effect: Effect) -> bool:
    """A failure makes a retry safe only if the failed record is known to be this effect's own."""
    return row_of(effect).safe_to_retry and (effect.reason is not Reason.PROVIDER_FAILED or effect.failure_identified)


def is_transferred(effect: Effect) -> bool:
    accepted = effect.handoff is not None and effect.handoff.state is HandoffState.ACCEPTED
    return accepted and effect.status is not Status.CONFIRMED


def is_at_work(effect: Effect) -> bool:
    """Whether the gateway still has something planned that could settle the effect."""
    return not effect.settled and (
        effect.read_at is not None or effect.status in UNSENT or effect.status is Status.SENDING
    )


def class_of(effect: Effect) -> ClaimClass:
    return ClaimClass.TRANSFERRED if is_transferred(effect) else row_of(effect).claim_class


def may_assert(effect: Effect) -> list[MayAssert]:
    permitted = list(row_of(effect).may_assert)
    if effect.reason is Reason.CHANGED_LATER and effect.failure_reported:
        permitted.append(MayAssert.FAILED)
    return [*permitted, MayAssert.TRANSFERRED] if is_transferred(effect) else permitted


def milestones_ahead(effect: Effect) -> tuple[str, ...]:
    order = effect.rules.milestones
    reached = order.index(effect.milestone) if effect.status is Status.CONFIRMED and effect.milestone in order else 0
    return order[reached + 1 :]


def next_action(effect: Effect) -> NextAction:
    action = row_of(effect).next_action
    if is_transferred(effect) or (effect.open_handoff and action in (NextAction.WAIT, NextAction.REQUEST_HANDOFF)):
        return NextAction.AWAIT_OWNER
    return NextAction.REQUEST_HANDOFF if action is NextAction.WAIT and not is_at_work(effect) else action


def counted(effects: Sequence[Effect]) -> list[Effect]:
    """The effects that a conversation's claim is about: all but those that a later one has replaced or retried.

    A retried effect still counts if it may have happened. If only replaced ones are left, they are all there is.
    """
    retried = {effect.intent.retry_of for effect in effects}
    current = [effect for effect in effects if effect.id not in retried or not is_safe_to_retry(effect)]
    return [effect for effect in current if effect.reason is not Reason.REPLACED] or current
