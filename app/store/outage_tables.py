"""The tables through which replicas tell each other of outages, and of their configs."""

from datetime import datetime
from typing import Any

from sqlalchemy import ARRAY, Column, Index, Text, text
from sqlmodel import Field, SQLModel

from app.store import columns


class OutageRow(SQLModel, table=True):
    """An outage that has not ended. The unique index lets only one replica begin it."""

    __tablename__ = "outages"
    __table_args__ = (Index("outages_account", "connection", "realm", unique=True),)

    id: str = columns.text(key=True)
    connection: str = columns.text()
    realm: str = columns.text()
    reads: bool
    writes: bool
    trouble: str = columns.text()
    told: list[str] = Field(sa_column=Column(ARRAY(Text), nullable=False, server_default=text("'{}'")))
    began_at: datetime = columns.time()
    recovered_at: datetime | None = columns.time(null=True)


class ReplicaRow(SQLModel, table=True):
    """A running process. `listeners` says which events its endpoints take, and holds no address or secret."""

    __tablename__ = "replicas"

    id: str = columns.text(key=True)
    config_hash: str = columns.text()
    listeners: list[dict[str, Any]] = columns.json()
    seen_at: datetime = columns.time()
