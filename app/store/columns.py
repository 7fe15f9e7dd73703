"""The kinds of column that the tables share."""

from typing import Any

from sqlalchemy import JSON, Column, DateTime, Text
from sqlmodel import Field


def text(*, key: bool = False, null: bool = False) -> Any:
    return Field(sa_column=Column(Text(collation="C"), primary_key=key, nullable=null))


def time(*, null: bool = False) -> Any:
    return Field(sa_column=Column(DateTime(timezone=True), nullable=null))


def json() -> Any:
    # `json` keeps a caller's numbers and key order as they came, which `jsonb` does not.
    return Field(sa_column=Column(JSON, nullable=False))
