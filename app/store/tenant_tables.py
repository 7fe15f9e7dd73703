"""The tables of what is set up while the gateway runs, of erasures, and of receipts' keys."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, Column, DateTime, Index, Text
from sqlmodel import Field, SQLModel


def _text(*, key: bool = False, null: bool = False) -> Any:
    return Field(sa_column=Column(Text(collation="C"), primary_key=key, nullable=null))


def _time() -> Any:
    return Field(sa_column=Column(DateTime(timezone=True), nullable=False))


class TenantEntryRow(SQLModel, table=True):
    """A tenant, or one of its keys, connections, end users' accounts or event endpoints."""

    __tablename__ = "tenant_entries"
    __table_args__ = (Index("tenant_entries_tenant", "tenant", "grant_key"),)

    kind: str = _text(key=True)
    tenant: str = _text(key=True)
    name: str = _text(key=True)
    account: str = _text(key=True)
    value: dict[str, Any] = Field(sa_column=Column(JSON, nullable=False))
    """What may be shown. Credentials are in `sealed`."""
    sealed: bytes | None = None
    grant_key: str | None = _text(null=True)
    updated_at: datetime = _time()


class TenantChangeRow(SQLModel, table=True):
    """Who changed an entry. Numbers are committed in order, so replicas follow this table to stay current."""

    __tablename__ = "tenant_changes"
    __table_args__ = (Index("tenant_changes_tenant", "tenant", "number"),)

    number: int = Field(sa_column=Column(BigInteger, primary_key=True, autoincrement=False))
    kind: str = _text()
    tenant: str = _text()
    name: str = _text()
    account: str = _text()
    change: str = _text()
    made_by: str = _text()
    at: datetime = _time()


class ErasureRow(SQLModel, table=True):
    """An effect or a conversation that is to be erased, and has not been yet."""

    __tablename__ = "erasures"

    id: str = _text(key=True)


class ReceiptKeyRow(SQLModel, table=True):
    """The public half of each key that receipts have been signed with."""

    __tablename__ = "receipt_keys"

    key_id: str = _text(key=True)
    public: str = _text()
    added_at: datetime = _time()
