"""The tables of what is set up while the gateway runs, of erasures, and of receipts' keys."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, Column, Index
from sqlmodel import Field, SQLModel

from app.store import columns


class TenantEntryRow(SQLModel, table=True):
    """A tenant, or one of its keys, connections, end users' accounts or event endpoints."""

    __tablename__ = "tenant_entries"
    __table_args__ = (Index("tenant_entries_tenant", "tenant", "grant_key"),)

    kind: str = columns.text(key=True)
    tenant: str = columns.text(key=True)
    name: str = columns.text(key=True)
    account: str = columns.text(key=True)
    value: dict[str, Any] = columns.json()
    """What may be shown. Credentials are in `sealed`."""
    sealed: bytes | None = None
    grant_key: str | None = columns.text(null=True)
    updated_at: datetime = columns.time()


class TenantChangeRow(SQLModel, table=True):
    """Who changed an entry. Numbers are committed in order, so replicas follow this table to stay current."""

    __tablename__ = "tenant_changes"
    __table_args__ = (Index("tenant_changes_tenant", "tenant", "number"),)

    number: int = Field(sa_column=Column(BigInteger, primary_key=True, autoincrement=False))
    kind: str = columns.text()
    tenant: str = columns.text()
    name: str = columns.text()
    account: str = columns.text()
    change: str = columns.text()
    made_by: str = columns.text()
    at: datetime = columns.time()


class ErasureRow(SQLModel, table=True):
    """An effect or a conversation that is to be erased, and has not been yet."""

    __tablename__ = "erasures"

    id: str = columns.text(key=True)


class ReceiptKeyRow(SQLModel, table=True):
    """The public half of each key that receipts have been signed with."""

    __tablename__ = "receipt_keys"

    key_id: str = columns.text(key=True)
    public: str = columns.text()
    added_at: datetime = columns.time()
