"""What a write's reply does and does not show, by the action's conditions and the transport's own signs. Pure."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from app.actions.expressions import Expression, ExpressionError, Scope
from app.actions.requests import Write
from app.base.retry_after import bounded_delay
from app.core.effect import Reason
from app.core.observations import Accepted, Lost, Outcome, Refused, Undelivered
from app.transports.protocol import Reply, Writing
from app.transports.values import detail_of, record_key, reference_of

MAX_KEPT_REPLY_CHARS = 64_000


@dataclass(frozen=True, kw_only=True)
class Signs:
    """What a reply means in its transport, before the action's conditions are asked."""

    ok: bool
    can_be_refusal: bool = True
    """False where the work may have gone on behind the error, whatever a condition says."""
    can_be_throttling: bool = True
    refused: bool = False
    throttled: bool = False
    pending: bool = False
    internal: bool = False
    """A refusal would be the fault of our own configuration."""
    expired: bool = False
    can_refresh: bool = False
    undecodable: bool = False
    retry_after: float | None = None


def _holds(condition: Expression | None, scope: Scope, signs: Signs) -> bool:
    """For a condition that says that nothing was done. Where it cannot be applied, an error's own signs decide."""
    try:
        return condition is not None and condition.holds(scope)
    except ExpressionError:
        if signs.ok:
            raise
        return False


def _delay(write: Write, scope: Scope, signs: Signs) -> float | None:
    with suppress(ExpressionError, ValueError, TypeError):
        if write.retry_after:
            return bounded_delay(float(write.retry_after.value(scope)))
    return signs.retry_after


def outcome_of(
    writing: Writing, reply: Reply, signs: Signs, evidence: dict[str, Any], kept: Callable[[], dict[str, Any]]
) -> Outcome:
    """`kept` gives the reply as it is stored, for an action that looks at it later."""
    action, secrets, write = writing.action, writing.secrets, writing.action.write
    assert write is not None
    answered = writing.scope.plus(reply=reply.as_variable())
    answered.is_large = reply.is_large
    try:
        # It guards against a refusal that is none, so a reply that it cannot be applied to is in doubt too.
        if write.unknown_when and (signs.undecodable or write.unknown_when.holds(answered)):
            return Lost(reason=Reason.UNCLEAR_REPLY, evidence=evidence)
        throttled = signs.can_be_throttling and _holds(write.throttled_when, answered, signs)
        rejected = not throttled and signs.can_be_refusal and _holds(write.rejected_when, answered, signs)
        if throttled or (signs.throttled and not rejected):
            return Undelivered(reason=Reason.THROTTLED, retry_after=_delay(write, answered, signs), evidence=evidence)
        if signs.expired and signs.can_refresh and signs.can_be_refusal:
            return Undelivered(reason=Reason.CREDENTIALS_UNAVAILABLE, evidence=evidence)
        if rejected or ((signs.expired or signs.refused) and signs.can_be_refusal):
            internal = signs.internal
            with suppress(ExpressionError):
                internal = write.internal_when.holds(answered) if write.internal_when else internal
            detail = detail_of(write.detail, answered, secrets)
            return Refused(detail=detail, internal=internal or signs.expired, evidence=evidence)
        if not signs.ok:
            return Lost(reason=Reason.UNCLEAR_REPLY, evidence=evidence)
        pending = write.pending_when.holds(answered) if write.pending_when else signs.pending
    except ExpressionError as error:
        return Lost(reason=Reason.UNCLEAR_REPLY, evidence=evidence | {"error": secrets.text(str(error))})
    reference = reference_of(write.reference, answered, secrets)
    return Accepted(
        reference=reference,
        record_key=record_key(action, writing.scope, reference) if reference else None,
        pending=pending,
        reply=kept() if action.keeps_reply else None,
        evidence=evidence,
    )
