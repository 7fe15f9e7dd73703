"""An effect's claim, as the agent gets it."""

from typing import Any

from pydantic import Field

from app.core.claims import (
    TABLE,
    ClaimClass,
    MayAssert,
    NextAction,
    class_of,
    is_safe_to_retry,
    may_assert,
    milestones_ahead,
    next_action,
)
from app.core.effect import Effect, Reason, Status
from app.language.sentences import language_of, pattern_of, say
from app.language.sentences_stock import Line
from app.views.shapes import Shape

A_PERSON_HAS_IT = "that a person has the case"


class Claim(Shape):
    """What the agent may truthfully say."""

    claim_class: ClaimClass = Field(alias="class")
    say: str
    """One or two sentences for the customer."""
    language: str
    """The language that `say` is in: the customer's, or `en` if there is no catalogue for theirs."""
    may_assert: list[MayAssert]
    must_not_claim: list[str]
    safe_to_retry: bool
    """Whether a new effect, under a new key, cannot make the same thing happen twice."""
    next_action: NextAction
    does_not_prove: list[str]
    milestone: str | None


def _must_not_claim(effect: Effect, permitted: list[MayAssert], safe_to_retry: bool) -> list[str]:
    request = f"that the request to {effect.words.attempt}"
    forbidden = [
        (MayAssert.DONE not in permitted, f"{request} is done"),
        (MayAssert.FAILED not in permitted, f"{request} failed"),
        (MayAssert.ATTEMPTED not in permitted and MayAssert.DONE not in permitted, f"{request} was sent"),
        (not safe_to_retry and MayAssert.DONE not in permitted, "that it is safe to try again"),
        (effect.open_handoff is not None and MayAssert.TRANSFERRED not in permitted, A_PERSON_HAS_IT),
        (effect.may_exist_twice, "that it happened only once"),
        (effect.reason is Reason.OPERATOR_HAPPENED, "that the provider's record confirms it"),
        *((True, f"that it was {milestone}") for milestone in milestones_ahead(effect)),
    ]
    return [text for applies, text in forbidden if applies]


def claim_of(effect: Effect) -> dict[str, Any]:
    permitted, safe_to_retry = may_assert(effect), is_safe_to_retry(effect)
    return {
        "class": class_of(effect),
        "say": say(effect),
        "language": language_of(effect),
        "may_assert": permitted,
        "must_not_claim": _must_not_claim(effect, permitted, safe_to_retry),
        "safe_to_retry": safe_to_retry,
        "next_action": next_action(effect),
        "does_not_prove": [text for text in effect.words.does_not_prove if text not in effect.proven],
        "milestone": effect.milestone if effect.status is Status.CONFIRMED else None,
    }


_ONLY_IF = {
    Reason.PROVIDER_FAILED: "Safe to retry only if our own reply or marker identified the record.",
    Reason.CHANGED_LATER: "May assert failed too, if the provider reports failure.",
}


def claim_table() -> dict[str, Any]:
    rules = [
        {
            "status": status,
            "reason": reason,
            "class": row.claim_class,
            "may_assert": row.may_assert,
            "safe_to_retry": row.safe_to_retry,
            "next_action": row.next_action,
            "say": pattern_of(status, reason),
            "only_if": _ONLY_IF.get(reason),
        }
        for (status, reason), row in TABLE.items()
    ]
    transferred = (
        "While an owner has accepted the handoff, and the effect is not confirmed, the class is transferred, "
        f"transferred may be asserted, and the agent adds: {Line.OWNER_ACCEPTED}"
    )
    return {"data": rules, "transferred": transferred}
