"""A conversation's own case, as callers see it."""

from datetime import datetime
from typing import Any
from urllib.parse import quote

from pydantic import Field

from app.actions.fields import Name, PersonName
from app.core.conversations import Conversation
from app.core.effect import Cause, Handoff, HandoffState, Resolution, Rules
from app.language.sentences import say_handoff
from app.views.customer import Customer
from app.views.effect import handoff_fields
from app.views.operator_schemas import Note
from app.views.schemas import Page
from app.views.shapes import Label, Shape, Strict

_HEADLINES = {
    "conversation.handoff_requested": "A conversation needs an owner",
    "conversation.handoff_accepted": "A conversation's case was accepted",
    "conversation.handoff_overdue": "A conversation's case is overdue, and still has no owner",
    "conversation.handoff_resolved": "A conversation's case was closed",
}


class ConversationHandoffRequest(Note):
    customer: Customer | None = None
    queue: Name = Rules.queue
    overdue_after_seconds: int = Field(int(Rules.overdue_after), ge=1, le=7 * 86400)
    """If nobody has accepted the case by then, it is announced again."""


class AcceptRequest(Strict):
    owner: PersonName | None = None
    """Who has the case on your own help desk. By default, the key's name."""


class ConversationCase(Shape):
    conversation: str
    state: HandoffState
    owner: str | None
    queue: str
    cause: Cause
    """`agent` if it was asked for. `correction` if a recorded message claimed something with no effect behind it."""
    note: str | None
    unbacked: list[str]
    """The latest such sentences."""
    overdue: bool
    requested_at: datetime
    accepted_at: datetime | None
    resolved_at: datetime | None
    resolved_by: str | None
    resolution: Resolution | None
    resolution_note: str | None
    customer: Customer | None
    say: str
    """What the agent may tell the customer about the handoff."""


class ConversationCasePage(Page):
    data: list[ConversationCase]


class ConversationFilter(Strict):
    handoff: HandoffState | None = None
    """By default, the cases that are open."""
    after: Label | None = None
    limit: int = Field(50, ge=1, le=200)


class ConversationEntry(Shape):
    number: int
    at: datetime
    type: str = Field(examples=["statement", "handoff_requested"])
    data: dict[str, Any]


class ConversationEntryPage(Page):
    data: list[ConversationEntry]


def case_of(conversation: Conversation, handoff: Handoff) -> dict[str, Any]:
    return {
        "conversation": conversation.id,
        **handoff_fields(handoff),
        "queue": conversation.queue,
        "unbacked": conversation.unbacked,
        "customer": conversation.customer,
        "say": say_handoff(handoff.state, (conversation.customer or {}).get("language"), conversation.owner),
    }


def announcement_of(kind: str, conversation: Conversation, handoff: Handoff) -> dict[str, Any]:
    lines = [f"{_HEADLINES[kind]}: {conversation.id}", f"Queue: {conversation.queue}"]
    if conversation.unbacked:
        lines.append("The agent told the customer something that no effect stands behind.")
    return {
        "case": case_of(conversation, handoff),
        "text": "\n".join(lines),
        "path": f"/console/conversations/{quote(conversation.id, safe='')}",
    }
