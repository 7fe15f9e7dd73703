"""An effect as it is stored. Times are Unix seconds.

`Intent` and `Effect` are stored as JSON, so a new field needs a default, and no field is ever renamed.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from app.core.words import Words


class Status(StrEnum):
    AWAITING_APPROVAL = "awaiting_approval"
    QUEUED = "queued"
    SENDING = "sending"
    UNKNOWN = "unknown"
    PENDING = "pending"
    ACKNOWLEDGED = "acknowledged"
    CONFIRMED = "confirmed"
    CONTRADICTED = "contradicted"
    REJECTED = "rejected"
    CANCELED = "canceled"
    SUPERSEDED = "superseded"


class Reason(StrEnum):
    APPROVAL_REQUIRED = "approval_required"

    READY = "ready"
    UNREACHABLE = "unreachable"
    THROTTLED = "throttled"
    CREDENTIALS_UNAVAILABLE = "credentials_unavailable"
    PAUSED = "paused"
    BEHIND_EARLIER = "behind_earlier"

    IN_FLIGHT = "in_flight"

    NO_REPLY = "no_reply"
    UNCLEAR_REPLY = "unclear_reply"
    NOT_FOUND = "not_found"
    MULTIPLE_MATCHES = "multiple_matches"
    UNPROVEN_MATCH = "unproven_match"
    NOT_VISIBLE = "not_visible"
    REPORTED = "reported"
    RESTORED = "restored"

    PROVIDER_WORKING = "provider_working"

    ACCEPTED = "accepted"
    RECORD_FOUND = "record_found"
    RECHECKING = "rechecking"
    NOTHING_TO_COMPARE = "nothing_to_compare"

    READ_MATCHED = "read_matched"
    OPERATOR_HAPPENED = "operator_happened"

    PROVIDER_FAILED = "provider_failed"
    MISMATCH = "mismatch"
    CHANGED_LATER = "changed_later"
    RECORD_MISSING = "record_missing"
    OPERATOR_DID_NOT_HAPPEN = "operator_did_not_happen"

    PROVIDER_REFUSED = "provider_refused"
    GATEWAY_MISCONFIGURED = "gateway_misconfigured"

    DENIED = "denied"
    WITHDRAWN = "withdrawn"
    APPROVAL_EXPIRED = "approval_expired"
    SEND_EXPIRED = "send_expired"
    NOT_RECORDED = "not_recorded"

    REPLACED = "replaced"


class MatchedBy(StrEnum):
    """How the record that is read back was tied to this effect."""

    REPLY = "reply"
    MARKER = "marker"
    CONTENT = "content"
    STATE = "state"
    CALLER = "caller"
    OPERATOR = "operator"


class HandoffState(StrEnum):
    REQUESTED = "requested"
    ACCEPTED = "accepted"
    RESOLVED = "resolved"


class Cause(StrEnum):
    AGENT = "agent"
    DEADLINE = "deadline"
    MULTIPLE_MATCHES = "multiple_matches"
    BAD_NEWS = "bad_news"
    CORRECTION = "correction"
    DISAGREEMENT = "disagreement"
    PAUSED = "paused"
    OPERATOR = "operator"


class Resolution(StrEnum):
    CONFIRMED = "confirmed"
    HAPPENED = "happened"
    DID_NOT_HAPPEN = "did_not_happen"
    CUSTOMER_TOLD = "customer_told"
    CLOSED = "closed"
    NO_LONGER_NEEDED = "no_longer_needed"


UNSENT = frozenset({Status.AWAITING_APPROVAL, Status.QUEUED})
OPEN = frozenset({Status.UNKNOWN, Status.PENDING, Status.ACKNOWLEDGED})
"""Sent, or possibly sent, with the outcome not established."""
ADVERSE = frozenset({Status.CONTRADICTED, Status.REJECTED, Status.CANCELED})
FINAL = ADVERSE | {Status.CONFIRMED, Status.SUPERSEDED}
READABLE = OPEN | {Status.CONFIRMED, Status.CONTRADICTED}
FATE_UNKNOWN = frozenset({Status.SENDING, Status.UNKNOWN})
OPERATORS_WORD = frozenset({Reason.OPERATOR_HAPPENED, Reason.OPERATOR_DID_NOT_HAPPEN})


@dataclass(frozen=True, kw_only=True)
class Rules:
    """What the transitions need to know of the action. Durations are seconds."""

    settle: float = 2
    poll_max: float = 60
    deadline: float = 900
    watch: tuple[float, ...] = (10, 300)
    send_within: float = 300
    replay_within: float | None = None
    reads: bool = True
    judges: bool = True
    """Whether any read has a condition or an expectation."""
    needs_reference: bool = True
    looks_up: bool = True
    milestones: tuple[str, ...] = ()
    queue: str = "default"
    overdue_after: float = 900
    read_connections: tuple[str, ...] = ()
    audits: bool = False
    """Whether the look-up runs once more at the last watch, to find a record that was made twice."""
    budgeted: bool = False
    creates: bool = False
    """Whether later effects can name its record by its reference."""
    ends: bool = False
    """Whether the write does away with the record that it changes."""


@dataclass(frozen=True, kw_only=True)
class Intent:
    """What the agent asked for. Only retention ever changes it."""

    id: str
    tenant: str
    idempotency_key: str
    fingerprint: str
    action: str
    definition: str
    connection: str
    submitted_by: str
    created_at: float
    input: dict[str, Any]
    customer: dict[str, str] | None = None
    conversation: str | None = None
    subject: str | None = None
    retry_of: str | None = None
    performed: bool = False
    traceparent: str | None = None
    sensitive: tuple[str, ...] = ()
    subject_is_sensitive: bool = False
    by_caller: bool = False
    """The caller makes the write itself, once it has been given the permit."""
    after: tuple[str, ...] = ()
    account: str | None = None
    realm: str = ""
    """Whose account at the provider it goes to. Empty on a connection that all tenants share."""
    read_realms: dict[str, str] | None = None
    """The same for each other connection that its reads go through."""
    vars: dict[str, Any] | None = None
    """The tenant's own values for the action's `vars`, as they were when it was submitted."""
    duplicate_key: str = ""
    """Shared by twins, which `twin_number` puts in order."""
    twin_number: int = 0
    input_key: str | None = None
    """A digest of the connection and the input, which outlasts a change to the action's name or key."""
    doubt_key: str | None = None
    second: bool = False
    """The caller said that a second effect is intended, and there was a first."""
    lane: str | None = None
    """Shared by the `replaces` effects on one subject, which `turn` puts in order."""
    turn: int = 0
    changes: str | None = None
    """The reference of the record that the write changes, which an earlier effect may have created."""
    fields: tuple[str, ...] = ()
    rules: Rules = Rules()
    words: Words = field(default_factory=Words)

    @property
    def owner(self) -> str:
        return owner_of(self.tenant, self.account)

    def realm_on(self, connection: str) -> str | None:
        """None for an effect that was stored without it."""
        return self.realm if connection == self.connection else (self.read_realms or {}).get(connection)


def owner_of(tenant: str, account: str | None) -> str:
    """Whose effect it is, for twins and lanes. A tenant's name holds no slash."""
    return tenant if account is None else f"{tenant}/{account}"


@dataclass(frozen=True)
class Difference:
    field: str
    expected: Any
    observed: Any
    label: str


class GateKind(StrEnum):
    """In the order in which the gates stand before a send."""

    AFTER = "after"
    BEFORE = "before"
    APPROVAL = "approval"
    BUDGET = "budget"
    PAUSE = "pause"
    LANE = "lane"
    RATE = "rate"


@dataclass(frozen=True)
class Gate:
    """The gate that holds a write back, or stopped it."""

    kind: GateKind
    name: str | None = None


@dataclass(frozen=True, kw_only=True)
class Approval:
    expires_at: float
    summary: str | None = None
    budgets: tuple[str, ...] = ()
    """The budgets that the approver is asked to exceed."""
    decision: str | None = None
    decided_by: str | None = None
    decided_at: float | None = None
    note: str | None = None


@dataclass(frozen=True, kw_only=True)
class Handoff:
    state: HandoffState
    cause: Cause
    requested_at: float
    note: str | None = None
    owner: str | None = None
    accepted_at: float | None = None
    announce_at: float | None = None
    announcements: int = 0
    resolution: Resolution | None = None
    resolved_by: str | None = None
    resolved_at: float | None = None
    resolution_note: str | None = None


# The stored form is flat, so the groups of an effect's fields are its base classes.


@dataclass(frozen=True, kw_only=True)
class _Queueing:
    """The wait before a send."""

    provisional_until: float | None = None
    """Set until the request that stored the effect knows that it is stored. Nothing is sent meanwhile."""
    gate: Gate | None = None
    approval: Approval | None = None
    before: dict[str, Any] | None = None
    """The records of the `before` reads, as far as the action goes on to use them."""
    before_seen: tuple[str, ...] = ()
    """The `before` reads that found their record."""
    reworded: Words | None = None
    """The action's wording, filled in again because it names a `before` read."""
    send_at: float | None = None
    send_by: float | None = None
    not_before: float = 0
    """The end of the provider's Retry-After, which outlasts a pause."""
    paused_since: float | None = None
    """Since when one of our own gates has stopped the clock of `send_within`."""
    deferrals: int = 0
    refreshed_credentials: bool = False
    displaces: bool = False
    """It has canceled, or is about to cancel, an earlier write in its lane."""


@dataclass(frozen=True, kw_only=True)
class _Attempts:
    attempts: int = 0
    attempt_token: str | None = None
    """Known only to whoever makes the latest attempt, so that nobody else can report on it."""
    lease_until: float | None = None
    sent_at: float | None = None
    replays: int = 0
    replay_at: float | None = None
    replay_after: float | None = None
    reply: dict[str, Any] | None = None


@dataclass(frozen=True, kw_only=True)
class _Record:
    """Which record at the provider is this effect's."""

    reference: str | None = None
    record_key: str | None = None
    matched_by: MatchedBy | None = None
    record_seen: bool = False
    """A read has found a record under the present reference."""
    candidates: tuple[str, ...] = ()
    doubles: tuple[str, ...] = ()
    """Several records that all carry this effect's marker."""
    retry_invited_until: float | None = None
    """It was safe to retry until then, and has turned out not to be."""
    doubled_by: tuple[str, ...] = ()
    """Effects that may have done the same thing: its retries, or the effect that it is a retry of."""


@dataclass(frozen=True, kw_only=True)
class _Polling:
    read_at: float | None = None
    read_started_at: float = 0
    cued_at: float = 0
    polls: int = 0
    slow_reads: int = 0
    deadline_at: float | None = None
    audit_at: float | None = None
    audits: int = 0
    check_error: str | None = None
    """Why the latest check could not run."""
    failed_checks: int = 0
    """How many checks in a row could not run, since it settled."""
    doubt: str | None = None
    """A 404 or a difference that has not yet lasted for `settle`."""
    doubt_since: float = 0
    finding: str | None = None
    """A digest of the latest finding, to tell new evidence from what an operator had already seen."""


@dataclass(frozen=True, kw_only=True)
class _Outcome:
    detail: str | None = None
    observed_at: float | None = None
    settled_at: float | None = None
    confirmed_at: float | None = None
    vouched: bool = False
    """The confirmation was an operator's word, and no read has matched since."""
    watch_from: float | None = None
    milestone: str | None = None
    proven: tuple[str, ...] = ()
    sentence: str | None = None
    """The action's own wording for the present outcome, filled in from the read that showed it."""
    mismatches: tuple[Difference, ...] = ()
    failure_reported: bool = False
    failure_identified: bool = False


@dataclass(frozen=True, kw_only=True)
class _Telling:
    """Who has been told of the outcome, and who has yet to be."""

    lane_due: bool = False
    """The earlier effects in its lane or on its record, or with no lane its retries, have yet to learn its outcome."""
    unheard_at: float | None = None
    """When bad news goes to a person, unless the waiting agent's answer has carried it by then."""
    handoff: Handoff | None = None
    told: tuple[str, ...] = ()
    correction_owed: bool = False


@dataclass(frozen=True, kw_only=True)
class Effect(_Queueing, _Attempts, _Record, _Polling, _Outcome, _Telling):
    intent: Intent
    status: Status
    reason: Reason
    version: int = 0
    events: int = 0
    notices: int = 0
    updated_at: float = 0
    purged: bool = False

    @property
    def id(self) -> str:
        return self.intent.id

    @property
    def rules(self) -> Rules:
        return self.intent.rules

    @property
    def words(self) -> Words:
        return self.reworded or self.intent.words

    @property
    def settled(self) -> bool:
        return self.status in FINAL or self.reason is Reason.NOTHING_TO_COMPARE

    @property
    def open_handoff(self) -> Handoff | None:
        return self.handoff if self.handoff and self.handoff.state is not HandoffState.RESOLVED else None

    @property
    def may_exist_twice(self) -> bool:
        return bool(self.doubles or self.doubled_by)

    @property
    def can_read(self) -> bool:
        """Whether there is a record to read, as opposed to one to look up."""
        return self.rules.reads and (self.reference is not None or not self.rules.needs_reference)

    @property
    def can_check(self) -> bool:
        can_look_up = self.rules.looks_up and self.reference is None
        return self.status in READABLE and not self.purged and (self.can_read or can_look_up)
