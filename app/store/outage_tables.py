"""The tables through which replicas tell each other of outages, and of their configs."""

from datetime import datetime
from typing import Any

from sqlalchemy import ARRAY, JSON, Column, DateTime, Index, Text, text
from sqlmodel import Field, SQLModel


def _text(*, key: bool = False) -> Any:
    return Field(sa_column=Column(Text(collation="C"), primary_key=key, nullable=False))


def _time(*, null: bool = False) -> Any:
    return Field(sa_column=Column(DateTime(timezone=True), nullable=null))


class OutageRow(SQLModel, table=True):
    """An outage that has not ended. The unique index lets only one replica begin it."""

    __tablename__ = "outages"
    __table_args__ = (Index("outages_account", "connection", "realm", unique=True),)

    id: str = _text(key=True)
    connection: str = _text()
    realm: str = _text()
    reads: bool
    writes: bool
    trouble: str = _text()
    told: list[str] = Field(sa_column=Column(ARRAY(Text), nullable=False, server_default=text("'{}'")))
    began_at: datetime = _time()
    recovered_at: datetime | None = _time(null=True)


class ReplicaRow(SQLModel, table=True):
    """A running process. `listeners` says which events its endpoints take, and holds no address or secret."""

    __tablename__ = "replicas"

    id: str = _text(key=True)
    config_hash: str = _text()
    listeners: list[dict[str, Any]] = Field(sa_column=Column(JSON, nullable=False))
    seen_at: datetime = _time()
