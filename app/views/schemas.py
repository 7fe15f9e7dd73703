"""The shapes of the effect routes' requests and answers."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field, StrictBool, StringConstraints

from app.core.effect import Cause, HandoffState, MatchedBy, Reason, Resolution, Status
from app.core.figures import Figure
from app.views.claim import Claim
from app.views.customer import Customer
from app.views.period import Moment
from app.views.shapes import Label, Reference, Shape, Strict

MAX_WAIT_MS = 30_000
DEFAULT_WAIT_MS = 3000
MAX_AFTER = 20


class Performed(Strict):
    reference: Reference
    """The provider's id for the record that the caller made."""


class EffectRequest(Strict):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "action": "change_address",
                    "input": {"order": "A17", "address": "9 Elm Road"},
                    "conversation": "call-9",
                    "customer": {"contact": "ada@example.com", "timezone": "Europe/London"},
                }
            ]
        }
    )

    action: Label
    input: dict[str, Any] = {}
    """Checked against the action's input schema."""
    conversation: Label | None = None
    customer: Customer | None = None
    account: Label | None = None
    """The end user whose own credentials the write goes with, on a `per_tenant` connection."""
    retry_of: Label | None = None
    """An earlier effect that this one stands in for in the conversation's claim."""
    allow_duplicate: StrictBool = False
    """A second effect with the same business fields is intended."""
    performed: Performed | None = None
    """The caller made the write itself, and the gateway only verifies it."""
    by_caller: StrictBool = False
    """The caller will make the write itself, once it has the effect's permit."""
    after: list[Label] = Field([], max_length=MAX_AFTER)
    """Effects that must be confirmed first. If one settles otherwise, this one is never sent."""


class PermitView(Shape):
    token: str
    """For the report."""
    marker: str
    """Put it in the write, so that a look-up can find the record."""
    expires_at: datetime
    """Do not begin the write after this time."""


class ReportRequest(Strict):
    token: Label
    outcome: Literal["accepted", "refused", "not_sent", "unknown"]
    """Say `refused` or `not_sent` only if the write certainly took no effect."""
    reference: Reference | None = None
    detail: Annotated[str, StringConstraints(max_length=4000)] | None = None


class Gate(Shape):
    kind: str = Field(examples=["after", "before", "approval", "budget", "pause", "lane", "rate"])
    name: str | None
    """The effect, read, budget, action or connection in question."""


class Mismatch(Shape):
    field: str
    expected: Any
    observed: Any


class Approval(Shape):
    expires_at: datetime
    summary: str | None = None
    """What the approver is asked, in the action's own words."""
    decision: Literal["approved", "denied"] | None
    decided_by: str | None
    decided_at: datetime | None
    note: str | None


class Handoff(Shape):
    """An effect's case. The action, input and reference are on the effect around it."""

    state: HandoffState
    owner: str | None
    queue: str
    cause: Cause
    note: str | None
    overdue: bool
    requested_at: datetime
    accepted_at: datetime | None
    resolved_at: datetime | None
    resolved_by: str | None
    resolution: Resolution | None
    resolution_note: str | None
    contact: str | None
    candidates: list[str]
    known: list[str]
    unknown: list[str]
    safe_to_retry: bool


class Links(Shape):
    self: str
    claim: str
    events: str


class EffectView(Shape):
    model_config = ConfigDict(title="Effect")

    id: str = Field(examples=["eff_01J9Z3K8Q4N6W2R5T7V0X1Y3AB"])
    action: str = Field(examples=["change_address"])
    idempotency_key: str = Field(examples=["A17-1"])
    conversation: str | None
    subject: str | None = Field(examples=["order A17"])
    input: dict[str, Any]
    customer: Customer | None
    account: str | None = None
    retry_of: str | None
    after: list[str] = []
    by_caller: bool = False
    submitted_by: str
    traceparent: str | None
    status: Status
    settled: bool
    """Whether the gateway has its answer. A confirmed effect is still watched, and can be contradicted later."""
    reason: Reason
    detail: str | None
    """The provider's own explanation, or that of the gate which stopped the write."""
    gate: Gate | None = None
    """The gate that holds the write back, or stopped it."""
    check_error: str | None = None
    """Why the latest read or look-up could not run."""
    reference: str | None
    matched_by: MatchedBy | None
    candidates: list[str]
    """Records that a look-up could not choose between."""
    doubles: list[str] = []
    """Records that all carry this effect's marker: it may have happened twice."""
    doubled_by: list[str] = []
    """Effects that may have done the same thing: this one was safe to retry, was retried, and then turned up."""
    mismatches: list[Mismatch]
    milestone: str | None
    attempts: int
    created_at: datetime
    updated_at: datetime
    sent_at: datetime | None
    observed_at: datetime | None
    next_check_at: datetime | None
    approval: Approval | None
    handoff: Handoff | None
    correction_owed: bool
    correction: str | None
    """What to tell a customer who was told something that is now untrue."""
    purged: bool
    """Retention has removed the input and the evidence."""
    claim: Claim
    links: Links


class Page(Shape):
    next: str | None
    """The path of the next page."""
    cursor: str | None
    """The `after` value for the next page."""


class EffectPage(Page):
    data: list[EffectView]


class Evidence(Shape):
    number: int
    at: datetime
    type: str = Field(examples=["attempt", "reply", "read", "lookup"])
    status: Status
    """The effect's status once this was taken in."""
    data: dict[str, Any]


class EvidencePage(Page):
    data: list[Evidence]


def _a_figure(name: str) -> str:
    if name not in list(Figure):
        raise ValueError(f"expected one of {', '.join(Figure)}")
    return name


class EffectFilter(Strict):
    idempotency_key: Label | None = None
    conversation: Label | None = None
    customer: Label | None = None
    """A `customer.id`."""
    action: Label | None = None
    status: Status | None = None
    subject: Reference | None = None
    reference: Reference | None = None
    handoff: HandoffState | None = None
    reason: Reason | None = None
    correction_owed: bool | None = None
    since: Moment | None = None
    """Submitted on or after this UTC date, or this time."""
    until: Moment | None = None
    """Submitted on or before this UTC date, or before this time."""
    figure: Annotated[str, AfterValidator(_a_figure)] | None = None
    """Only those that count in this figure of the report, such as `accepted_then_contradicted`."""
    inbox: bool = False
    """Only those that need a person: an open case, an approval, an unknown outcome or a correction."""
    after: Label | None = None
    limit: int = Field(50, ge=1, le=200)
