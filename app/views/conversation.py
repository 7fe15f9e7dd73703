"""One claim over all the effects of a conversation."""

from collections.abc import Sequence
from typing import Any

from app.core.claims import ClaimClass, MayAssert, NextAction, counted
from app.core.effect import Effect, Handoff, HandoffState, Reason
from app.language.catalog import language_for
from app.language.sentences import correction, language_of, say, say_handoff
from app.views.claim import A_PERSON_HAS_IT, claim_of

WEAKEST_FIRST = (
    ClaimClass.CONTRADICTED,
    ClaimClass.UNRESOLVED,
    ClaimClass.TRANSFERRED,
    ClaimClass.NOT_SENT,
    ClaimClass.NOT_STARTED,
    ClaimClass.SUBMITTED,
    ClaimClass.CONFIRMED,
    ClaimClass.SUPERSEDED,
)


def _of_handoff(handoff: Handoff | None, language: str, is_alone: bool) -> dict[str, Any] | None:
    """What the conversation's own handoff adds to its claim, in the shape of an effect's."""
    state = handoff.state if handoff else None
    is_open, is_owned = state in (HandoffState.REQUESTED, HandoffState.ACCEPTED), state is HandoffState.ACCEPTED
    if not (is_open or is_alone):
        return None
    return {
        "class": ClaimClass.TRANSFERRED if is_owned else ClaimClass.NOT_STARTED,
        "say": say_handoff(state, language, handoff.owner if handoff else None),
        "may_assert": [MayAssert.TRANSFERRED] if is_owned else [MayAssert.WAITING] if is_open else [],
        "must_not_claim": [] if is_owned else [A_PERSON_HAS_IT],
        "next_action": NextAction.AWAIT_OWNER if is_open else NextAction.CONTINUE,
        "does_not_prove": [],
    }


def conversation_claim(
    conversation: str, effects: Sequence[Effect], handoff: Handoff | None = None, language: str | None = None
) -> dict[str, Any]:
    """`handoff` is the conversation's own. `language` is by default that of the latest effect."""
    claims = {effect.id: claim_of(effect) for effect in effects}
    current = {effect.id: claims[effect.id] for effect in counted(effects)}
    # One language for the whole, even if the customer changed theirs along the way.
    latest = max(effects, key=lambda effect: effect.intent.created_at, default=None)
    language = language_for(language or (language_of(latest) if latest else None))
    sentences = [say(one, language, among_others=len(current) > 1) for one in effects if one.id in current]
    own = _of_handoff(handoff, language, is_alone=not effects)
    is_owned = own is not None and own["class"] is ClaimClass.TRANSFERRED
    pieces = [*current.values(), *filter(None, [own])]
    # Asking for a person changes nothing about how the effects stand.
    ranked = pieces if is_owned or not current else list(current.values())
    weakest = min(ranked, key=lambda claim: WEAKEST_FIRST.index(claim["class"]))
    shared = [word for word in MayAssert if all(word in claim["may_assert"] for claim in current.values() or pieces)]

    def joined(name: str) -> list[str]:
        return list(dict.fromkeys(text for claim in pieces for text in claim[name]))

    return {
        "conversation": conversation,
        "class": weakest["class"],
        "say": " ".join(dict.fromkeys([*sentences, own["say"]] if own else sentences)),
        "language": language,
        "may_assert": [word for word in MayAssert if word in shared or (is_owned and word is MayAssert.TRANSFERRED)],
        "must_not_claim": [text for text in joined("must_not_claim") if not (is_owned and text == A_PERSON_HAS_IT)],
        # An effect that a later one stands in for may have happened all the same.
        "safe_to_retry": all(
            claims[one.id]["safe_to_retry"] for one in effects if one.id in current or one.reason is not Reason.REPLACED
        ),
        "next_action": (own or weakest)["next_action"],
        "does_not_prove": joined("does_not_prove"),
        "correction_owed": any(effect.correction_owed for effect in effects),
        "parts": [
            {
                "effect": effect.id,
                "action": effect.intent.action,
                "subject": effect.intent.subject,
                "status": effect.status,
                "counts": effect.id in current,
                "correction": correction(effect),
                "claim": claims[effect.id],
            }
            for effect in effects
        ],
    }
