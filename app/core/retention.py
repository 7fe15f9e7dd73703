"""Removes an effect's payload. Its keys stay, so that a late retry still cannot write twice."""

from dataclasses import replace

from app.base.values import fingerprint
from app.core.changes import Change, changed
from app.core.effect import Effect
from app.core.transitions import Trigger, moved
from app.core.words import Words

ERASED = "erased:"


def purged(effect: Effect) -> Change:
    """The outcome stays. All that an agent, a customer, an operator or a provider wrote goes, but the reference."""
    # The caveats are the action's own fixed text, and without them the claim would grow.
    words = Words(does_not_prove=effect.words.does_not_prove, language=effect.words.language)
    emptied = replace(effect.intent, input={}, customer=None, account=None, vars=None, subject=None, changes=None)
    return Change(
        moved(
            effect,
            Trigger.PURGED,
            effect.reason,
            intent=replace(emptied, words=words),
            purged=True,
            detail=None,
            reply=None,
            before=None,
            reworded=None,
            sentence=None,
            check_error=None,
            mismatches=(),
            candidates=(),
            read_at=None,
            audit_at=None,
            deadline_at=None,
            doubt=None,
            approval=effect.approval and replace(effect.approval, note=None, summary=None),
            handoff=effect.handoff and replace(effect.handoff, note=None, resolution_note=None),
        )
    )


def pseudonym(tenant: str, conversation: str) -> str:
    """A conversation's id is often a phone number. Its erased effects still count in it, and are found by this."""
    return ERASED + fingerprint(tenant, conversation)[:32]


def erasure_waits_for(effect: Effect) -> str | None:
    """A purged effect never changes again, so it must have its outcome, and need nobody."""
    if not effect.settled or effect.lease_until is not None or effect.lane_due:
        return "settled"
    if effect.open_handoff or effect.correction_owed or effect.unheard_at is not None:
        return "case_closed"
    return None


def erased(effect: Effect) -> Change | None:
    """Unlike retention, it does not wait for the watch to end."""
    if effect.purged or erasure_waits_for(effect):
        return None
    intent = effect.intent
    conversation = intent.conversation and pseudonym(intent.tenant, intent.conversation)
    return purged(changed(effect, intent=replace(intent, conversation=conversation, traceparent=None)))
