"""What erasure leaves of an effect."""

from dataclasses import fields, replace

from app.core.effect import Approval, Cause, Effect, Handoff, HandoffState, Intent, Reason, Status
from app.core.retention import erased, pseudonym
from app.core.schedule import next_step

PRIVATE = "private"
# Ids, digests, and names from the config. A field that can hold anyone's words must be cleared instead.
KEPT = {
    Intent: """id tenant idempotency_key fingerprint action definition connection submitted_by retry_of sensitive after
        realm read_realms duplicate_key input_key doubt_key lane fields""",
    Effect: "told milestone proven finding reference record_key doubles doubled_by attempt_token before_seen",
    Approval: "budgets decision decided_by",
    Handoff: "owner resolved_by",
}


def filled(kind, **values):
    texts = [field.name for field in fields(kind) if "str" in str(field.type)]
    return kind(**{name: "kept" if name in KEPT[kind].split() else PRIVATE for name in texts} | values)


def test_every_field_of_text_is_cleared_or_known_to_be_harmless():
    intent = filled(Intent, created_at=0)
    words = replace(intent.words, attempt=PRIVATE)
    effect = filled(
        Effect,
        intent=replace(intent, words=words),
        status=Status.CONFIRMED,
        reason=Reason.READ_MATCHED,
        reworded=words,
        mismatches=(PRIVATE,),
        approval=filled(Approval, expires_at=0),
        handoff=filled(Handoff, state=HandoffState.RESOLVED, cause=Cause.AGENT, requested_at=0),
        read_at=100,
        audit_at=100,
    )

    after = erased(effect).effect

    assert PRIVATE not in repr(after)
    assert (after.status, next_step(after)) == (Status.CONFIRMED, None)
    assert after.intent.conversation == pseudonym("kept", PRIVATE)
