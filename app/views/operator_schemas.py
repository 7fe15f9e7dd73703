"""The shapes of the operator routes' requests and answers."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, StringConstraints

from app.config.model import EventType
from app.views.schemas import Page
from app.views.shapes import Label, Reference, Shape, Strict

MAX_NOTE_CHARS = 4000

DeliveryState = Literal["pending", "delivered", "failed"]
PauseKind = Literal["connection", "action"]
NoteText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NOTE_CHARS)]


class Note(Strict):
    note: Annotated[str, StringConstraints(max_length=MAX_NOTE_CHARS)] | None = None


class RequiredNote(Strict):
    note: NoteText


class ResolveRequest(RequiredNote):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"outcome": "did_not_happen", "note": "The depot has no such booking."}]}
    )

    outcome: Literal["happened", "did_not_happen"]


class PickRequest(Note):
    reference: Reference
    """The provider's id for the right record."""


class Pause(Shape):
    kind: PauseKind
    name: str
    paused_by: str
    paused_at: datetime
    note: str | None
    """The note of a later pause of the same thing follows on a line of its own, after its author's name."""
    holds: list[str] = []
    """The actions whose writes it holds. None does on a connection that is only read from."""


class PauseList(Shape):
    data: list[Pause]


class _Outbound(Shape):
    id: str
    """Sent as `webhook-id`, and the same on every retry and replay."""
    endpoint: str
    endpoint_removed: bool = False
    """The endpoint is no longer configured, so the event will not be sent, and cannot be replayed."""
    number: int
    """The event's place among those about the same thing."""
    state: DeliveryState
    attempts: int
    last_result: str | None
    created_at: datetime
    next_attempt_at: datetime | None
    payload: dict[str, Any]


class Delivery(_Outbound):
    effect_id: str
    type: EventType


class Announcement(_Outbound):
    """An outbound event that is about no single effect."""

    about: str
    type: str = Field(examples=["conversation.handoff_requested"])


class DeliveryPage(Page):
    data: list[Delivery | Announcement]


class DeliveryFilter(Strict):
    effect: Label | None = None
    state: DeliveryState | None = None
    announcements: bool = False
    """Also list the events that are about no single effect."""
    after: Label | None = None
    limit: int = Field(50, ge=1, le=200)
