"""The tables. A test holds the migrations equal to these."""

from datetime import datetime
from decimal import Decimal
from typing import Any

from sqlalchemy import BigInteger, CheckConstraint, Column, Index, Numeric, text
from sqlmodel import Field, SQLModel

from app.store import columns
from app.store import digest_tables as digest_tables
from app.store import outage_tables as outage_tables
from app.store import tenant_tables as tenant_tables

NEEDS_PERSON = "(handoff IN ('requested', 'accepted') OR status IN ('awaiting_approval', 'unknown') OR correction_owed)"
OPEN_CASE = "handoff IN ('requested', 'accepted')"
CLAIMED = "matched_by IN ('caller', 'operator', 'content')"
UNNAMED = (
    "settled AND reference IS NULL AND status IN ('confirmed', 'acknowledged', 'contradicted')"
    " AND (lane IS NULL OR matched_by IS NULL)"
)
"""It may have made a record, and settled without naming one. An update that is known by its state made none."""
PURGEABLE = "settled AND NOT purged AND next_check_at IS NULL"


def _index(name: str, *names: str, where: str | None = None, unique: bool = False) -> Index:
    return Index(name, *names, unique=unique, postgresql_where=text(where) if where else None)


class EffectRow(SQLModel, table=True):
    """`intent` and `state` hold the effect. The other columns repeat the parts that are searched or kept unique."""

    __tablename__ = "effects"
    __table_args__ = (
        # These four settle the races: one effect per key, per twin, per turn in a lane, and per claimed record.
        _index("effects_key", "tenant", "idempotency_key", unique=True),
        _index("effects_twin", "duplicate_key", "twin_number", unique=True),
        _index("effects_turn", "lane", "turn", where="lane IS NOT NULL", unique=True),
        _index("effects_claimed", "record_key", where=CLAIMED, unique=True),
        _index("effects_due", "line", "next_check_at", where="next_check_at IS NOT NULL"),
        _index("effects_tenant", "tenant", "id"),
        _index("effects_action", "tenant", "action", "id"),
        _index("effects_status", "tenant", "status", "id"),
        _index("effects_conversation", "tenant", "conversation", "id", where="conversation IS NOT NULL"),
        _index("effects_subject", "subject", "tenant", "id", where="subject IS NOT NULL"),
        _index("effects_reference", "reference", where="reference IS NOT NULL"),
        _index("effects_handoff", "tenant", "handoff", "id", where="handoff IS NOT NULL"),
        _index("effects_inbox", "tenant", "id", where=NEEDS_PERSON),
        _index("effects_unsettled", "status", "connection", where="NOT settled"),
        _index("effects_unnamed", "connection", "status", "updated_at", where=UNNAMED),
        _index("effects_purgeable", "updated_at", where=PURGEABLE),
        _index("effects_input", "input_key", where="NOT settled"),
        _index("effects_doubt", "doubt_key", where="doubt_key IS NOT NULL AND NOT settled"),
        _index("effects_customer", "tenant", "customer_id", "id", where="customer_id IS NOT NULL"),
        CheckConstraint("fence = version", name="effects_fence"),
    )

    id: str = columns.text(key=True)
    tenant: str = columns.text()
    idempotency_key: str = columns.text()
    action: str = columns.text()
    connection: str = columns.text()
    conversation: str | None = columns.text(null=True)
    customer_id: str | None = columns.text(null=True)
    subject: str | None = columns.text(null=True)
    duplicate_key: str = columns.text()
    twin_number: int
    input_key: str | None = columns.text(null=True)
    doubt_key: str | None = columns.text(null=True)
    lane: str | None = columns.text(null=True)
    turn: int
    created_at: datetime = columns.time()
    version: int
    fence: int | None = None
    """Equal to the version, or null. Release 0.1 does not move it, so it cannot change a row that has one."""
    status: str = columns.text()
    settled: bool
    reference: str | None = columns.text(null=True)
    record_key: str | None = columns.text(null=True)
    matched_by: str | None = columns.text(null=True)
    handoff: str | None = columns.text(null=True)
    overdue: bool
    correction_owed: bool
    purged: bool
    updated_at: datetime = columns.time()
    line: str = columns.text()
    """The backlog that the next step waits in. The column keeps the name that release 0.1 writes to."""
    next_check_at: datetime | None = columns.time(null=True)
    intent: dict[str, Any] = columns.json()
    state: dict[str, Any] = columns.json()


class EventRow(SQLModel, table=True):
    """Evidence. A trigger refuses every change to it but retention's, which empties `data`, and a tenant's deletion."""

    __tablename__ = "events"

    effect_id: str = columns.text(key=True)
    number: int = Field(primary_key=True)
    at: datetime = columns.time()
    type: str = columns.text()
    status: str = columns.text()
    data: dict[str, Any] = columns.json()


class TwinAliasRow(SQLModel, table=True):
    """A twin key that an effect would get under a later config."""

    __tablename__ = "twin_aliases"

    duplicate_key: str = columns.text(key=True)
    effect_id: str = columns.text(key=True)


class ConversationLinkRow(SQLModel, table=True):
    """An effect that belongs to a second conversation, in which it was asked for again."""

    __tablename__ = "conversation_links"

    tenant: str = columns.text(key=True)
    conversation: str = columns.text(key=True)
    effect_id: str = columns.text(key=True)


class ConversationRow(SQLModel, table=True):
    """A conversation that has a case of its own, or a recorded message. `state` holds it."""

    __tablename__ = "conversations"
    __table_args__ = (
        _index("conversations_handoff", "tenant", "handoff", "id"),
        _index("conversations_open", "handoff", where=OPEN_CASE),
        _index("conversations_customer", "tenant", "customer_id", where="customer_id IS NOT NULL"),
        _index("conversations_due", "announce_at", where="announce_at IS NOT NULL"),
        _index("conversations_old", "updated_at"),
    )

    digest: str = columns.text(key=True)
    tenant: str = columns.text()
    id: str = columns.text()
    version: int
    customer_id: str | None = columns.text(null=True)
    handoff: str | None = columns.text(null=True)
    overdue: bool
    announce_at: datetime | None = columns.time(null=True)
    updated_at: datetime = columns.time()
    state: dict[str, Any] = columns.json()


class ConversationEntryRow(SQLModel, table=True):
    __tablename__ = "conversation_entries"

    digest: str = columns.text(key=True)
    number: int = Field(primary_key=True)
    at: datetime = columns.time()
    type: str = columns.text()
    data: dict[str, Any] = columns.json()


class SpendRow(SQLModel, table=True):
    """What one attempt took from one budget. The key settles the race for what is left."""

    __tablename__ = "spends"
    __table_args__ = (
        _index("spends_window", "budget_key", "at"),
        _index("spends_effect", "effect_id"),
        _index("spends_old", "keep_until"),
    )

    budget_key: str = columns.text(key=True)
    number: int = Field(sa_column=Column(BigInteger, primary_key=True, autoincrement=False))
    effect_id: str = columns.text()
    tenant: str = columns.text()
    amount: Decimal = Field(sa_column=Column(Numeric, nullable=False))
    given_back: bool
    at: datetime = columns.time()
    keep_until: datetime = columns.time()


class DeliveryRow(SQLModel, table=True):
    """One outbound event, for one endpoint."""

    __tablename__ = "deliveries"
    __table_args__ = (
        _index("deliveries_due", "endpoint", "next_attempt_at", where="next_attempt_at IS NOT NULL"),
        _index("deliveries_effect", "effect_id"),
        _index("deliveries_tenant", "tenant", "id"),
        _index("deliveries_failed", "tenant", "id", where="state = 'failed'"),
    )

    id: str = columns.text(key=True)
    tenant: str = columns.text()
    endpoint: str = columns.text()
    effect_id: str = columns.text()
    number: int
    type: str = columns.text()
    state: str = columns.text()
    attempts: int
    last_result: str | None = columns.text(null=True)
    created_at: datetime = columns.time()
    next_attempt_at: datetime | None = columns.time(null=True)
    payload: dict[str, Any] = columns.json()


class DefinitionRow(SQLModel, table=True):
    __tablename__ = "definitions"

    digest: str = columns.text(key=True)
    source: dict[str, Any] = columns.json()


class PauseRow(SQLModel, table=True):
    __tablename__ = "pauses"

    tenant: str = columns.text(key=True)
    kind: str = columns.text(key=True)
    name: str = columns.text(key=True)
    paused_by: str = columns.text()
    paused_at: datetime = columns.time()
    note: str | None = columns.text(null=True)


class OAuthTokenRow(SQLModel, table=True):
    __tablename__ = "oauth_tokens"

    grant_key: str = columns.text(key=True)
    version: int
    sealed: bytes | None = None
    lease_until: datetime = columns.time()


class RateLimitRow(SQLModel, table=True):
    __tablename__ = "rate_limits"

    connection: str = columns.text(key=True)
    free_at: datetime = columns.time()


class ConsoleSessionRow(SQLModel, table=True):
    """A sign-in to the console. Only digests are kept, of the cookie and of the key's token."""

    __tablename__ = "console_sessions"

    digest: str = columns.text(key=True)
    key_digest: str = columns.text()
    expires_at: datetime = columns.time()
