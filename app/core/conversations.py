"""A conversation's own case, which has no write behind it, and the messages that were recorded in it.

`Conversation` is stored as JSON, so a new field needs a default, and no field is ever renamed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from app.base.errors import conflict
from app.core import handoffs
from app.core.changes import Event
from app.core.effect import Cause, Handoff, HandoffState, Resolution, Rules


@dataclass(frozen=True, kw_only=True)
class Conversation:
    tenant: str
    id: str
    version: int = 0
    events: int = 0
    updated_at: float = 0
    customer: dict[str, str] | None = None
    queue: str = Rules.queue
    overdue_after: float = Rules.overdue_after
    handoff: Handoff | None = None
    accepted_by: str | None = None
    """The key that accepted the case, which may have named an owner on another help desk."""
    unbacked: tuple[str, ...] = ()
    """The latest sentences of the open case that claimed something with no effect behind it."""

    @property
    def open_handoff(self) -> Handoff | None:
        return self.handoff if self.handoff and self.handoff.state is not HandoffState.RESOLVED else None

    @property
    def owner(self) -> str | None:
        return self.handoff.owner if self.handoff and self.handoff.state is HandoffState.ACCEPTED else None


@dataclass(frozen=True)
class ConversationChange:
    conversation: Conversation
    events: tuple[Event, ...]
    notice: str | None = None
    """The type of the outbound event."""


MAX_UNBACKED = 10


def _with_case(
    conversation: Conversation, cause: Cause, note: str | None, first: Event, now: float
) -> ConversationChange:
    handoff = handoffs.requested(cause, note, conversation.overdue_after, now)
    opened = Event("handoff_requested", {"cause": cause, "queue": conversation.queue})
    return ConversationChange(replace(conversation, handoff=handoff), (first, opened), "conversation.handoff_requested")


def _open_handoff(conversation: Conversation) -> Handoff:
    if not (handoff := conversation.open_handoff):
        raise conflict("no_open_handoff", "The conversation has no open handoff.")
    return handoff


def request_owner(
    conversation: Conversation, by: str, note: str | None, queue: str, overdue_after: float, now: float
) -> ConversationChange | None:
    """A case that is open already keeps its queue and its timer."""
    event = Event("note", {"by": by, "note": note})
    if not (handoff := conversation.open_handoff):
        return _with_case(
            replace(conversation, queue=queue, overdue_after=overdue_after), Cause.AGENT, note, event, now
        )
    if not note or note == handoff.note:
        return None
    return ConversationChange(replace(conversation, handoff=replace(handoff, note=note)), (event,))


def accept(conversation: Conversation, by: str, owner: str | None, now: float) -> ConversationChange | None:
    if (handoff := handoffs.accepted(_open_handoff(conversation), owner or by, now)) is None:
        return None
    event = Event("handoff_accepted", {"by": by, "owner": handoff.owner})
    after = replace(conversation, handoff=handoff, accepted_by=by)
    return ConversationChange(after, (event,), "conversation.handoff_accepted")


def release(conversation: Conversation, by: str, note: str | None, now: float) -> ConversationChange:
    speaks_for = conversation.owner if by == conversation.accepted_by else None
    handoff = handoffs.released(conversation.open_handoff, speaks_for or by, conversation.overdue_after, now)
    after = replace(conversation, handoff=handoff, accepted_by=None)
    event = Event("handoff_released", {"by": by, "note": note})
    return ConversationChange(after, (event,), "conversation.handoff_requested")


def close(conversation: Conversation, by: str, note: str, now: float) -> ConversationChange:
    handoff = handoffs.resolved(_open_handoff(conversation), Resolution.CLOSED, by, note, now)
    event = Event("handoff_resolved", {"resolution": Resolution.CLOSED, "by": by, "note": note})
    after = replace(conversation, handoff=handoff, accepted_by=None, unbacked=())
    return ConversationChange(after, (event,), "conversation.handoff_resolved")


def announce(conversation: Conversation, now: float) -> ConversationChange | None:
    if (handoff := handoffs.reminded(conversation.handoff, conversation.overdue_after, now)) is None:
        return None
    event = Event("handoff_overdue", {"announcement": handoff.announcements})
    return ConversationChange(replace(conversation, handoff=handoff), (event,), "conversation.handoff_overdue")


def record(
    conversation: Conversation, by: str, message: str, supported: bool, unbacked: Sequence[str], now: float
) -> ConversationChange:
    """Store what the customer was told. A claim that no effect stands behind goes to a person."""
    event = Event("statement", {"by": by, "message": message, "supported": supported, "unbacked": list(unbacked)})
    if not unbacked:
        return ConversationChange(conversation, (event,))
    after = replace(conversation, unbacked=tuple(dict.fromkeys((*conversation.unbacked, *unbacked)))[-MAX_UNBACKED:])
    if conversation.open_handoff:
        return ConversationChange(after, (event,))
    return _with_case(after, Cause.CORRECTION, None, event, now)
