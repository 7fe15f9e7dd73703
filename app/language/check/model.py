"""What the message check is given, and what it answers."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from app.language.details import Details

MAX_MESSAGE_CHARS = 20_000


class Asserts(StrEnum):
    """What a clause says about an effect. All but `nothing` are the words of `claim.may_assert`."""

    DONE = "done"
    FAILED = "failed"
    DIFFERS = "differs"
    SUBMITTED = "submitted"
    ATTEMPTED = "attempted"
    WAITING = "waiting"
    UNKNOWN = "unknown"
    TRANSFERRED = "transferred"
    NOTHING = "nothing"


class Verdict(StrEnum):
    SUPPORTED = "supported"
    OVERCLAIM = "overclaim"
    UNDERCLAIM = "underclaim"
    UNCLEAR = "unclear"


@dataclass(frozen=True, kw_only=True)
class Standing:
    """What is known of one effect at this moment."""

    id: str
    attempt: str
    """A verb phrase: "book your visit"."""
    may_assert: frozenset[str]
    say: str
    """The gateway's own true sentences for this state, which replace a false one."""
    description: str = ""
    """The action's name and description: more words to tell effects apart."""
    subject: str = ""
    reference: str | None = None
    details: Details = Details()  # noqa: RUF009 (it is frozen)
    also_says: tuple[str, ...] = ()
    """The same `say` in the other languages in which the agent may have been given it."""
    owner: str | None = None
    """The person who has accepted its case."""
    notifies: bool = False
    """The write asked the provider to tell the people that it names, such as the guests of an event."""
    milestones_reached: tuple[str, ...] = ()
    milestones_ahead: tuple[str, ...] = ()
    safe_to_retry: bool | None = None
    """False forbids "you can try again" even over a failure. None leaves that to `may_assert`."""


@dataclass(frozen=True, kw_only=True)
class Context:
    """What surrounds a draft, besides its effects."""

    customer_message: str = ""
    facts: tuple[Any, ...] = ()
    """Texts or JSON values that the agent has read elsewhere."""
    already_said: str | None = None
    """The part of a streamed reply that has gone out. None if the draft is a whole reply."""
    language: str = "en"
    owner: str | None = None
    """The person who has accepted the conversation's own handoff."""
    handoff_say: str | None = None
    """The gateway's sentence for that handoff, if one was asked for."""


@dataclass(frozen=True)
class Assertion:
    """One thing that a sentence says. `effect` is None when it is about no effect in particular."""

    effect: str | None
    asserts: Asserts
    milestone: str | None = None


@dataclass(frozen=True)
class Sentence:
    """One sentence of the message, which is `message[start:end]`, and how it compares with the evidence."""

    text: str
    start: int
    end: int
    assertions: tuple[Assertion, ...]
    verdict: Verdict
    reason: str
    explanation: str
    replacement: str | None
    judged: bool = False


@dataclass(frozen=True)
class Checked:
    """The worst verdict of any sentence, and the message rewritten truthfully unless it is supported."""

    verdict: Verdict
    sentences: tuple[Sentence, ...]
    suggestion: str | None

    @property
    def without_effect(self) -> list[Sentence]:
        """The sentences that report a deed or a handover with nothing behind it."""
        return [
            sentence
            for sentence in self.sentences
            if any(one.effect is None and one.asserts is not Asserts.NOTHING for one in sentence.assertions)
            and sentence.verdict is Verdict.OVERCLAIM
        ]
