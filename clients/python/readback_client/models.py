"""The gateway's requests and answers. Generated from the OpenAPI spec by scripts/client_types.py: do not edit."""

from __future__ import annotations

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, Field, StringConstraints

from readback_client.base import Model


class AcceptRequest(Model):
    owner: str | None = None
    """Who has the case on your own help desk. By default, the key's name."""


class Announcement(Model):
    """An outbound event that is about no single effect."""

    id: str
    """Sent as `webhook-id`, and the same on every retry and replay."""
    endpoint: str
    endpoint_removed: bool = False
    """The endpoint is no longer configured, so the event will not be sent, and cannot be replayed."""
    number: int
    """The event's place among those about the same thing."""
    state: Literal["pending", "delivered", "failed"]
    attempts: int
    last_result: str | None
    created_at: AwareDatetime
    next_attempt_at: AwareDatetime | None
    payload: dict[str, Any]
    about: str
    type: str


class Approval(Model):
    expires_at: AwareDatetime
    summary: str | None = None
    """What the approver is asked, in the action's own words."""
    decision: Literal["approved", "denied"] | None
    decided_by: str | None
    decided_at: AwareDatetime | None
    note: str | None


class BasicCredentials(Model):
    username: str
    password: str | None = None


class ConversationEntry(Model):
    number: int
    at: AwareDatetime
    type: str
    data: dict[str, Any]


class ConversationEntryPage(Model):
    next: str | None
    """The path of the next page."""
    cursor: str | None
    """The `after` value for the next page."""
    data: list[ConversationEntry]


class Customer(Model):
    id: str | None = None
    """Your own id for the customer, by which their effects can be listed and erased."""
    contact: str | None = None
    """How a person who takes over can reach the customer."""
    locale: str | None = None
    """A language tag, such as en-GB, for the way that money is written."""
    timezone: str | None = None
    """An IANA zone, such as Europe/Berlin, in which times are spoken."""
    language: str | None = None
    """A language tag, such as es or pt-BR, for the sentences. One that has no catalogue gets English."""
    channel: Literal["text", "voice"] | None = None
    """With `voice`, no sentence holds an id, a UTC offset or a URL."""


class Delivery(Model):
    id: str
    """Sent as `webhook-id`, and the same on every retry and replay."""
    endpoint: str
    endpoint_removed: bool = False
    """The endpoint is no longer configured, so the event will not be sent, and cannot be replayed."""
    number: int
    """The event's place among those about the same thing."""
    state: Literal["pending", "delivered", "failed"]
    attempts: int
    last_result: str | None
    created_at: AwareDatetime
    next_attempt_at: AwareDatetime | None
    payload: dict[str, Any]
    effect_id: str
    type: Literal[
        "effect.status_changed",
        "effect.milestone_reached",
        "approval.needed",
        "handoff.requested",
        "handoff.accepted",
        "handoff.overdue",
        "handoff.resolved",
        "correction.owed",
    ]


class DeliveryPage(Model):
    next: str | None
    """The path of the next page."""
    cursor: str | None
    """The `after` value for the next page."""
    data: list[Delivery | Announcement]


class EndpointRequest(Model):
    url: str
    """It must match `tenants.event_hosts` in the config."""
    secret: str | None = None
    previous_secret: str | None = None
    format: Literal["standard", "slack"] = "standard"
    types: list[str] | None = None
    queues: list[str] | None = None


class ErasureRequest(Model):
    contacts: list[str] = []
    """Also erase the effects that have no `customer.id`, and one of these as `customer.contact`."""


class FieldError(Model):
    field: str
    message: str


class Gate(Model):
    kind: str
    name: str | None
    """The effect, read, budget, action or connection in question."""


class GateVerdict(Model):
    kind: str
    name: str | None
    verdict: Literal["open", "holds", "needs_approval", "stops", "not_asked"]
    detail: str | None
    """The approval's summary, the `else` of a requirement, or why a read could not run."""


class HeaderCredentials(Model):
    name: str | None = None
    value: str


class Health(Model):
    status: Literal["ok"]


class KeyRequest(Model):
    name: str
    role: Literal["agent", "operator"]
    actions: list[str] | None = None
    reads: Literal["all", "own"] = "all"
    """With `own`, the key sees only the effects of its `actions`."""
    expires_at: AwareDatetime | None = None


class Links(Model):
    self: str
    claim: str
    events: str


class Mismatch(Model):
    field: str
    expected: Any
    observed: Any


class NewKey(Model):
    name: str
    role: str
    actions: list[str] | None
    reads: str
    expires_at: AwareDatetime | None
    previous_expires_at: AwareDatetime | None
    """When the token from before the last rotation stops working."""
    token: str
    """Shown only this once."""


class Note(Model):
    note: str | None = None


class OAuthCredentials(Model):
    """What is left out is taken from the connection's `auth.oauth` in the config."""

    token_url: str | None = None
    client_id: str | None = None
    client_secret: str | None = None
    refresh_token: str | None = None
    scope: str | None = None
    body: Literal["form", "json"] | None = None
    client_auth: Literal["body", "basic"] | None = None
    header: str | None = None


class OwnAssertion(Model):
    effect: str | None = None
    """Null for a handover, or for a deed that has no effect."""
    asserts: Literal[
        "done", "failed", "differs", "submitted", "attempted", "waiting", "unknown", "transferred", "nothing"
    ]
    """What a clause says about an effect. All but `nothing` are the words of `claim.may_assert`."""
    milestone: str | None = None


class Pause(Model):
    kind: Literal["connection", "action"]
    name: str
    paused_by: str
    paused_at: AwareDatetime
    note: str | None
    """The note of a later pause of the same thing follows on a line of its own, after its author's name."""
    holds: list[str] = []
    """The actions whose writes it holds. None does on a connection that is only read from."""


class PauseList(Model):
    data: list[Pause]


class PendingErasure(Model):
    effect: str | None
    conversation: str | None
    until: str
    """What it waits for. It is then erased with no further request."""


class Performed(Model):
    reference: str
    """The provider's id for the record that the caller made."""


class PermitView(Model):
    token: str
    """For the report."""
    marker: str
    """Put it in the write, so that a look-up can find the record."""
    expires_at: AwareDatetime
    """Do not begin the write after this time."""


class PickRequest(Model):
    note: str | None = None
    reference: str
    """The provider's id for the right record."""


class PublicKey(Model):
    kty: str
    crv: str
    x: str
    kid: str
    alg: str
    use: str


class PublicKeys(Model):
    keys: list[PublicKey]


class Receipt(Model):
    jws: str
    """In compact form, signed with Ed25519."""
    key_id: str


class ReportCount(Model):
    count: int
    effects: int
    """How many effects `link` lists. One effect can draw several duplicates or claims."""
    link: str | None
    """Null for messages that had no effect behind them."""


class ReportRequest(Model):
    token: str
    outcome: Literal["accepted", "refused", "not_sent", "unknown"]
    """Say `refused` or `not_sent` only if the write certainly took no effect."""
    reference: str | None = None
    detail: str | None = None


class ReportTime(Model):
    effects: int
    median_seconds: float | None
    """Half of the effects took at most this long."""
    p95_seconds: float | None
    link: str


class RequiredNote(Model):
    note: str


class Resealed(Model):
    resealed: int
    """How many values were under a spare key, and are now under `encryption_key`."""
    unreadable: int
    """How many no key in the config opens."""


class ResolveRequest(Model):
    note: str
    outcome: Literal["happened", "did_not_happen"]


class RotationRequest(Model):
    overlap_seconds: int = 86400
    """For how long the token that is replaced goes on working."""
    expires_at: AwareDatetime | None = None
    """By default the key keeps its expiry."""


class Sentences(Model):
    """What the agent could say. Wording that needs the provider's record is shown as the stock sentence."""

    first: str
    """Once the gates have been asked."""
    unknown: str
    pending: str
    rejected: str
    confirmed: str


class Tenant(Model):
    name: str
    vars: dict[str, dict[str, Any]]
    deleting: bool
    """Its keys and credentials are gone, and its effects are being removed."""
    updated_at: AwareDatetime | None
    """Null for a tenant that only the config file names."""


class TenantAccount(Model):
    connection: str
    account: str
    auth: str
    """Only the kind."""
    updated_at: AwareDatetime


class TenantChange(Model):
    number: int
    at: AwareDatetime
    by: str
    tenant: str
    kind: str
    name: str | None
    account: str | None
    change: str


class TenantChangePage(Model):
    next: str | None
    """The path of the next page."""
    cursor: str | None
    """The `after` value for the next page."""
    data: list[TenantChange]


class TenantConnection(Model):
    name: str
    auth: str | None
    """Only the kind."""
    base_url: str | None
    headers: list[str]
    """Only the names."""
    webhook_path: str | None
    """Where the provider sends this tenant's webhooks."""
    updated_at: AwareDatetime


class TenantConnectionList(Model):
    data: list[TenantConnection]


class TenantEndpoint(Model):
    name: str
    host: str
    """The rest of the address may be a secret."""
    format: str
    types: list[str] | None
    queues: list[str] | None
    updated_at: AwareDatetime


class TenantEndpointList(Model):
    data: list[TenantEndpoint]


class TenantKey(Model):
    name: str
    role: str
    actions: list[str] | None
    reads: str
    expires_at: AwareDatetime | None
    previous_expires_at: AwareDatetime | None
    """When the token from before the last rotation stops working."""


class TenantKeyList(Model):
    data: list[TenantKey]


class TenantPage(Model):
    next: str | None
    """The path of the next page."""
    cursor: str | None
    """The `after` value for the next page."""
    data: list[Tenant]


class TenantRequest(Model):
    vars: dict[Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}$")], dict[str, Any]] = {}
    """By action, the tenant's own values for that action's `vars`."""


class ToolDefinitions(Model):
    openai: dict[str, Any]
    """For the `tools` of a Chat Completions request."""
    anthropic: dict[str, Any]
    """For the `tools` of a Messages request."""


class WebhookReceipt(Model):
    effects: int
    """How many effects the webhook names."""
    challenge: str | None = None
    """Only in the answer to Slack's `url_verification`."""


class WebhookSecret(Model):
    scheme: str | None = None
    """By default the connection's `webhook.scheme` in the config."""
    secret: str


class ActionOffer(Model):
    name: str
    tool_name: str
    """The name in a form that every model API takes."""
    description: str
    input_schema: dict[str, Any]
    proves: list[str]
    does_not_prove: list[str]
    can_confirm: bool
    """False if no read compares a field, so that an effect gets no further than acknowledged."""
    recovers_lost_reply: bool
    milestones: list[str]
    may_need_approval: bool
    replaces: bool
    allow_performed: bool
    tools: ToolDefinitions


class Assertion(Model):
    effect: str | None
    asserts: Literal[
        "done", "failed", "differs", "submitted", "attempted", "waiting", "unknown", "transferred", "nothing"
    ]
    """What a clause says about an effect. All but `nothing` are the words of `claim.may_assert`."""
    milestone: str | None


class CheckRequest(Model):
    message: str
    effects: list[str] | None = None
    """The ids of the effects that the message is about. Give these or a conversation."""
    conversation: str | None = None
    record: bool = False
    """The customer is being told this. If evidence later makes it untrue, a correction is owed."""
    customer_message: str | None = None
    """The turn that the draft answers, so that "Yes." asserts something."""
    facts: list[Any] | None = None
    """Texts or JSON values that the agent has read elsewhere, 50,000 bytes in all. What they support is no claim."""
    already_said: str | None = None
    """For a streamed reply, the part that has gone out, or "" at first. It is not judged, and is not repeated."""
    language: str | None = None
    """Of the draft and its suggestion. By default, that of the latest effect's customer."""
    asserts: list[OwnAssertion] | None = None
    """Your own word for what the message says. It is compared with the evidence, and the text is not read."""


class CheckedSentence(Model):
    text: str
    start: int
    end: int
    assertions: list[Assertion]
    verdict: Literal["supported", "overclaim", "underclaim", "unclear"]
    reason: str
    explanation: str
    replacement: str | None
    judged: bool
    """The configured judge read this sentence."""


class Claim(Model):
    """What the agent may truthfully say."""

    class_: Annotated[
        Literal[
            "not_started",
            "unresolved",
            "submitted",
            "confirmed",
            "contradicted",
            "not_sent",
            "superseded",
            "transferred",
        ],
        Field(alias="class"),
    ]
    say: str
    """One or two sentences for the customer."""
    language: str
    """The language that `say` is in: the customer's, or `en` if there is no catalogue for theirs."""
    may_assert: list[
        Literal["waiting", "attempted", "submitted", "unknown", "done", "differs", "failed", "transferred"]
    ]
    must_not_claim: list[str]
    safe_to_retry: bool
    """Whether a new effect, under a new key, cannot make the same thing happen twice."""
    next_action: Literal["continue", "wait", "await_approval", "offer_recovery", "request_handoff", "await_owner"]
    does_not_prove: list[str]
    milestone: str | None


class ClaimRule(Model):
    status: Literal[
        "awaiting_approval",
        "queued",
        "sending",
        "unknown",
        "pending",
        "acknowledged",
        "confirmed",
        "contradicted",
        "rejected",
        "canceled",
        "superseded",
    ]
    reason: Literal[
        "approval_required",
        "ready",
        "unreachable",
        "throttled",
        "credentials_unavailable",
        "paused",
        "behind_earlier",
        "in_flight",
        "no_reply",
        "unclear_reply",
        "not_found",
        "multiple_matches",
        "unproven_match",
        "not_visible",
        "reported",
        "restored",
        "provider_working",
        "accepted",
        "record_found",
        "rechecking",
        "nothing_to_compare",
        "read_matched",
        "operator_happened",
        "provider_failed",
        "mismatch",
        "changed_later",
        "record_missing",
        "operator_did_not_happen",
        "provider_refused",
        "gateway_misconfigured",
        "denied",
        "withdrawn",
        "approval_expired",
        "send_expired",
        "not_recorded",
        "replaced",
    ]
    class_: Annotated[
        Literal[
            "not_started",
            "unresolved",
            "submitted",
            "confirmed",
            "contradicted",
            "not_sent",
            "superseded",
            "transferred",
        ],
        Field(alias="class"),
    ]
    may_assert: list[
        Literal["waiting", "attempted", "submitted", "unknown", "done", "differs", "failed", "transferred"]
    ]
    safe_to_retry: bool
    next_action: Literal["continue", "wait", "await_approval", "offer_recovery", "request_handoff", "await_owner"]
    say: str
    only_if: str | None


class ClaimTable(Model):
    data: list[ClaimRule]
    transferred: str


class ConversationCase(Model):
    conversation: str
    state: Literal["requested", "accepted", "resolved"]
    owner: str | None
    queue: str
    cause: Literal[
        "agent", "deadline", "multiple_matches", "bad_news", "correction", "disagreement", "paused", "operator"
    ]
    """`agent` if it was asked for. `correction` if a recorded message claimed something with no effect behind it."""
    note: str | None
    unbacked: list[str]
    """The latest such sentences."""
    overdue: bool
    requested_at: AwareDatetime
    accepted_at: AwareDatetime | None
    resolved_at: AwareDatetime | None
    resolved_by: str | None
    resolution: Literal["confirmed", "happened", "did_not_happen", "customer_told", "closed", "no_longer_needed"] | None
    resolution_note: str | None
    customer: Customer | None
    say: str
    """What the agent may tell the customer about the handoff."""


class ConversationCasePage(Model):
    next: str | None
    """The path of the next page."""
    cursor: str | None
    """The `after` value for the next page."""
    data: list[ConversationCase]


class ConversationHandoffRequest(Model):
    note: str | None = None
    customer: Customer | None = None
    queue: str = "default"
    overdue_after_seconds: int = 900
    """If nobody has accepted the case by then, it is announced again."""


class ConversationPart(Model):
    effect: str
    action: str
    subject: str | None
    status: Literal[
        "awaiting_approval",
        "queued",
        "sending",
        "unknown",
        "pending",
        "acknowledged",
        "confirmed",
        "contradicted",
        "rejected",
        "canceled",
        "superseded",
    ]
    counts: bool
    """False if a later effect replaced or retried it."""
    correction: str | None
    claim: Claim


class Credentials(Model):
    """Exactly one of the four."""

    bearer: str | None = None
    basic: BasicCredentials | None = None
    header: HeaderCredentials | None = None
    oauth: OAuthCredentials | None = None


class EffectRequest(Model):
    action: str
    input: dict[str, Any] = {}
    """Checked against the action's input schema."""
    conversation: str | None = None
    customer: Customer | None = None
    account: str | None = None
    """The end user whose own credentials the write goes with, on a `per_tenant` connection."""
    retry_of: str | None = None
    """An earlier effect that this one stands in for in the conversation's claim."""
    allow_duplicate: bool = False
    """A second effect with the same business fields is intended."""
    performed: Performed | None = None
    """The caller made the write itself, and the gateway only verifies it."""
    by_caller: bool = False
    """The caller will make the write itself, once it has the effect's permit."""
    after: list[str] = []
    """Effects that must be confirmed first. If one settles otherwise, this one is never sent."""


class Erasure(Model):
    erased: list[str]
    """The effects that this request erased."""
    conversations_erased: int
    pending: list[PendingErasure]


class Evidence(Model):
    number: int
    at: AwareDatetime
    type: str
    status: Literal[
        "awaiting_approval",
        "queued",
        "sending",
        "unknown",
        "pending",
        "acknowledged",
        "confirmed",
        "contradicted",
        "rejected",
        "canceled",
        "superseded",
    ]
    """The effect's status once this was taken in."""
    data: dict[str, Any]


class EvidencePage(Model):
    next: str | None
    """The path of the next page."""
    cursor: str | None
    """The `after` value for the next page."""
    data: list[Evidence]


class Handoff(Model):
    """An effect's case. The action, input and reference are on the effect around it."""

    state: Literal["requested", "accepted", "resolved"]
    owner: str | None
    queue: str
    cause: Literal[
        "agent", "deadline", "multiple_matches", "bad_news", "correction", "disagreement", "paused", "operator"
    ]
    note: str | None
    overdue: bool
    requested_at: AwareDatetime
    accepted_at: AwareDatetime | None
    resolved_at: AwareDatetime | None
    resolved_by: str | None
    resolution: Literal["confirmed", "happened", "did_not_happen", "customer_told", "closed", "no_longer_needed"] | None
    resolution_note: str | None
    contact: str | None
    candidates: list[str]
    known: list[str]
    unknown: list[str]
    safe_to_retry: bool


class ReportAction(Model):
    effects: int
    link: str
    outcomes: dict[str, ReportCount]
    """By the status that the effects have now."""
    figures: dict[str, ReportCount]
    """By the figure's name, such as `accepted_then_contradicted`."""
    time_to_confirm: ReportTime
    time_to_owner: ReportTime
    action: str


class ReportDay(Model):
    effects: int
    link: str
    outcomes: dict[str, ReportCount]
    """By the status that the effects have now."""
    figures: dict[str, ReportCount]
    """By the figure's name, such as `accepted_then_contradicted`."""
    time_to_confirm: ReportTime
    time_to_owner: ReportTime
    day: date


class ReportFigures(Model):
    effects: int
    link: str
    outcomes: dict[str, ReportCount]
    """By the status that the effects have now."""
    figures: dict[str, ReportCount]
    """By the figure's name, such as `accepted_then_contradicted`."""
    time_to_confirm: ReportTime
    time_to_owner: ReportTime


class ReportView(Model):
    """An effect counts on the UTC day on which it was submitted, with all that has happened to it since."""

    since: AwareDatetime
    until: AwareDatetime
    """The first moment after the period."""
    behind: int
    """Effects that are not counted yet, or not as they are now. It is 0 except after an upgrade or a long outage."""
    total: ReportFigures
    actions: list[ReportAction]
    days: list[ReportDay]


class AccountRequest(Model):
    auth: Credentials


class ActionList(Model):
    data: list[ActionOffer]


class CheckResult(Model):
    verdict: Literal["supported", "overclaim", "underclaim", "unclear"]
    sentences: list[CheckedSentence]
    suggestion: str | None
    """The message with true sentences in place of the others. Null if it is supported."""
    effects: list[str]
    recorded: bool
    """The statement was stored, with an effect or with the conversation."""


class ConnectionRequest(Model):
    auth: Credentials | None = None
    """Leave it out if only end users' accounts have credentials."""
    base_url: str | None = None
    """It must match the connection's `allowed_hosts`."""
    headers: dict[Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9!#$%&'*+.^_|~-]{1,100}$")], str] = {}
    webhook: WebhookSecret | None = None


class ConversationClaim(Model):
    conversation: str
    class_: Annotated[
        Literal[
            "not_started",
            "unresolved",
            "submitted",
            "confirmed",
            "contradicted",
            "not_sent",
            "superseded",
            "transferred",
        ],
        Field(alias="class"),
    ]
    say: str
    language: str
    may_assert: list[
        Literal["waiting", "attempted", "submitted", "unknown", "done", "differs", "failed", "transferred"]
    ]
    """What may be said of all the parts at once."""
    must_not_claim: list[str]
    safe_to_retry: bool
    next_action: Literal["continue", "wait", "await_approval", "offer_recovery", "request_handoff", "await_owner"]
    does_not_prove: list[str]
    correction_owed: bool
    parts: list[ConversationPart]


class Effect(Model):
    id: str
    action: str
    idempotency_key: str
    conversation: str | None
    subject: str | None
    input: dict[str, Any]
    customer: Customer | None
    account: str | None = None
    retry_of: str | None
    after: list[str] = []
    by_caller: bool = False
    submitted_by: str
    traceparent: str | None
    status: Literal[
        "awaiting_approval",
        "queued",
        "sending",
        "unknown",
        "pending",
        "acknowledged",
        "confirmed",
        "contradicted",
        "rejected",
        "canceled",
        "superseded",
    ]
    settled: bool
    """Whether the gateway has its answer. A confirmed effect is still watched, and can be contradicted later."""
    reason: Literal[
        "approval_required",
        "ready",
        "unreachable",
        "throttled",
        "credentials_unavailable",
        "paused",
        "behind_earlier",
        "in_flight",
        "no_reply",
        "unclear_reply",
        "not_found",
        "multiple_matches",
        "unproven_match",
        "not_visible",
        "reported",
        "restored",
        "provider_working",
        "accepted",
        "record_found",
        "rechecking",
        "nothing_to_compare",
        "read_matched",
        "operator_happened",
        "provider_failed",
        "mismatch",
        "changed_later",
        "record_missing",
        "operator_did_not_happen",
        "provider_refused",
        "gateway_misconfigured",
        "denied",
        "withdrawn",
        "approval_expired",
        "send_expired",
        "not_recorded",
        "replaced",
    ]
    detail: str | None
    """The provider's own explanation, or that of the gate which stopped the write."""
    gate: Gate | None = None
    """The gate that holds the write back, or stopped it."""
    check_error: str | None = None
    """Why the latest read or look-up could not run."""
    reference: str | None
    matched_by: Literal["reply", "marker", "content", "state", "caller", "operator"] | None
    candidates: list[str]
    """Records that a look-up could not choose between."""
    doubles: list[str] = []
    """Records that all carry this effect's marker: it may have happened twice."""
    doubled_by: list[str] = []
    """Effects that may have done the same thing: this one was safe to retry, was retried, and then turned up."""
    mismatches: list[Mismatch]
    milestone: str | None
    attempts: int
    created_at: AwareDatetime
    updated_at: AwareDatetime
    sent_at: AwareDatetime | None
    observed_at: AwareDatetime | None
    next_check_at: AwareDatetime | None
    approval: Approval | None
    handoff: Handoff | None
    correction_owed: bool
    correction: str | None
    """What to tell a customer who was told something that is now untrue."""
    purged: bool
    """Retention has removed the input and the evidence."""
    claim: Claim
    links: Links


class EffectPage(Model):
    next: str | None
    """The path of the next page."""
    cursor: str | None
    """The `after` value for the next page."""
    data: list[Effect]


class Preview(Model):
    would_send: bool
    """No twin and no gate is in the way, as things are now."""
    request: dict[str, Any] | None
    """The write, without headers or credentials. Null if the caller makes it, or it needs a read that failed."""
    gates: list[GateVerdict]
    twin: Effect | None
    """The effect for which a submit would be refused as a duplicate."""
    sentences: Sentences


class Problem(Model):
    type: str
    title: str
    status: int
    code: str
    """A stable name for the cause."""
    detail: str
    errors: list[FieldError] | None = None
    existing: Effect | None = None
    """With `duplicate_effect`: the twin to speak from. With `not_permitted`: the effect itself."""
