"""The shapes of the claim routes' requests and answers."""

import json
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, StrictBool, StringConstraints, field_validator, model_validator

from app.base.catalogs import language_tag
from app.core.claims import ClaimClass, MayAssert, NextAction
from app.core.effect import Reason, Status
from app.language.check import MAX_MESSAGE_CHARS, Asserts, Verdict
from app.views.claim import Claim
from app.views.shapes import Label, Shape, Strict

MAX_FACTS = 100
MAX_FACTS_BYTES = 50_000
MAX_FACT_DEPTH = 20

_Text = Annotated[str, StringConstraints(max_length=MAX_MESSAGE_CHARS)]


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    return levels == 0 or any(
        _is_deeper(one, levels - 1) for one in (value.values() if isinstance(value, dict) else value)
    )


class OwnAssertion(Strict):
    effect: Label | None = None
    """Null for a handover, or for a deed that has no effect."""
    asserts: Asserts
    milestone: Label | None = None


class CheckRequest(Strict):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"message": "You're all set, your visit is booked.", "conversation": "call-9"}]}
    )

    message: Annotated[str, StringConstraints(min_length=1, max_length=MAX_MESSAGE_CHARS)]
    effects: list[Label] | None = Field(None, max_length=100)
    """The ids of the effects that the message is about. Give these or a conversation."""
    conversation: Label | None = None
    record: StrictBool = False
    """The customer is being told this. If evidence later makes it untrue, a correction is owed."""
    customer_message: _Text | None = None
    """The turn that the draft answers, so that "Yes." asserts something."""
    facts: list[Any] | None = Field(None, max_length=MAX_FACTS)
    """Texts or JSON values that the agent has read elsewhere, 50,000 bytes in all. What they support is no claim."""
    already_said: _Text | None = None
    """For a streamed reply, the part that has gone out, or "" at first. It is not judged, and is not repeated."""
    language: Annotated[str, StringConstraints(max_length=35)] | None = None
    """Of the draft and its suggestion. By default, that of the latest effect's customer."""
    asserts: list[OwnAssertion] | None = Field(None, min_length=1, max_length=100)
    """Your own word for what the message says. It is compared with the evidence, and the text is not read."""

    @field_validator("language")
    @classmethod
    def _is_a_language(cls, tag: str | None) -> str | None:
        return tag if tag is None else language_tag(tag)

    @field_validator("facts")
    @classmethod
    def _is_within_limits(cls, facts: list[Any] | None) -> list[Any] | None:
        if any(_is_deeper(fact, MAX_FACT_DEPTH) for fact in facts or ()):
            raise ValueError(f"a fact may be nested at most {MAX_FACT_DEPTH} levels deep")
        if len(json.dumps(facts, ensure_ascii=False).encode(errors="replace")) > MAX_FACTS_BYTES:
            raise ValueError(f"the facts are limited to {MAX_FACTS_BYTES} bytes of JSON in all")
        return facts

    @model_validator(mode="after")
    def _names_its_effects(self) -> Self:
        if (self.effects is None) == (self.conversation is None):
            raise ValueError("give either `effects` or `conversation`")
        return self


class Assertion(Shape):
    effect: str | None
    asserts: Asserts
    milestone: str | None


class CheckedSentence(Shape):
    text: str
    start: int
    end: int
    assertions: list[Assertion]
    verdict: Verdict
    reason: str
    explanation: str
    replacement: str | None
    judged: bool
    """The configured judge read this sentence."""


class CheckResult(Shape):
    verdict: Verdict
    sentences: list[CheckedSentence]
    suggestion: str | None
    """The message with true sentences in place of the others. Null if it is supported."""
    effects: list[str]
    recorded: bool
    """The statement was stored, with an effect or with the conversation."""


class ConversationPart(Shape):
    effect: str
    action: str
    subject: str | None
    status: Status
    counts: bool
    """False if a later effect replaced or retried it."""
    correction: str | None
    claim: Claim


class ConversationClaim(Shape):
    conversation: str
    claim_class: ClaimClass = Field(alias="class")
    say: str
    language: str
    may_assert: list[MayAssert]
    """What may be said of all the parts at once."""
    must_not_claim: list[str]
    safe_to_retry: bool
    next_action: NextAction
    does_not_prove: list[str]
    correction_owed: bool
    parts: list[ConversationPart]


class ClaimRule(Shape):
    status: Status
    reason: Reason
    claim_class: ClaimClass = Field(alias="class")
    may_assert: list[MayAssert]
    safe_to_retry: bool
    next_action: NextAction
    say: str
    only_if: str | None


class ClaimTable(Shape):
    data: list[ClaimRule]
    transferred: str
