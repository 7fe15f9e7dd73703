"""An effect as callers see it. `schemas` describes these values, which are built as plain dicts for speed."""

from typing import Any

from app.base.clock import iso, iso_or_none
from app.core.claims import is_safe_to_retry
from app.core.effect import Effect, Handoff, Status
from app.core.handoffs import is_overdue
from app.language.sentences import correction
from app.views import brief
from app.views.claim import claim_of


def handoff_fields(handoff: Handoff) -> dict[str, Any]:
    return {
        "state": handoff.state,
        "owner": handoff.owner,
        "cause": handoff.cause,
        "note": handoff.note,
        "overdue": is_overdue(handoff),
        "requested_at": iso(handoff.requested_at),
        "accepted_at": iso_or_none(handoff.accepted_at),
        "resolved_at": iso_or_none(handoff.resolved_at),
        "resolved_by": handoff.resolved_by,
        "resolution": handoff.resolution,
        "resolution_note": handoff.resolution_note,
    }


def _handoff(effect: Effect, handoff: Handoff) -> dict[str, Any]:
    return {
        **handoff_fields(handoff),
        "queue": effect.rules.queue,
        "contact": (effect.intent.customer or {}).get("contact"),
        "candidates": effect.candidates,
        "known": brief.known(effect),
        "unknown": brief.unknown(effect),
        "safe_to_retry": is_safe_to_retry(effect),
    }


def view_of(effect: Effect) -> dict[str, Any]:
    intent, approval = effect.intent, effect.approval
    path = f"/v1/effects/{intent.id}"
    claim = claim_of(effect)
    return {
        "id": intent.id,
        "action": intent.action,
        "idempotency_key": intent.idempotency_key,
        "conversation": intent.conversation,
        "subject": intent.subject,
        "input": intent.input,
        "customer": intent.customer,
        "retry_of": intent.retry_of,
        "account": intent.account,
        "after": intent.after,
        "by_caller": intent.by_caller,
        "submitted_by": intent.submitted_by,
        "traceparent": intent.traceparent,
        "status": effect.status,
        "settled": effect.settled,
        "reason": effect.reason,
        "detail": effect.detail,
        "gate": effect.gate and {"kind": effect.gate.kind, "name": effect.gate.name},
        "check_error": effect.check_error,
        "reference": effect.reference,
        "matched_by": effect.matched_by,
        "candidates": effect.candidates,
        "doubles": effect.doubles,
        "doubled_by": effect.doubled_by,
        "mismatches": [
            {"field": one.field, "expected": one.expected, "observed": one.observed} for one in effect.mismatches
        ],
        "milestone": claim["milestone"],
        "attempts": effect.attempts,
        "created_at": iso(intent.created_at),
        "updated_at": iso(effect.updated_at),
        "sent_at": iso_or_none(effect.sent_at),
        "observed_at": iso_or_none(effect.observed_at),
        "next_check_at": iso_or_none(effect.send_at if effect.status is Status.QUEUED else effect.read_at),
        "approval": approval
        and {
            "expires_at": iso(approval.expires_at),
            "summary": approval.summary,
            "decision": approval.decision,
            "decided_by": approval.decided_by,
            "decided_at": iso_or_none(approval.decided_at),
            "note": approval.note,
        },
        "handoff": effect.handoff and _handoff(effect, effect.handoff),
        "correction_owed": effect.correction_owed,
        "correction": correction(effect),
        "purged": effect.purged,
        "claim": claim,
        "links": {"self": path, "claim": f"{path}/claim", "events": f"{path}/events"},
    }
