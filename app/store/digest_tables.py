"""The tables behind the report and the search. All but `catches` are worked out from the effects."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import Column, DateTime, Index, Table, Text, text
from sqlmodel import Field, SQLModel


def _text(*, key: bool = False) -> Any:
    return Field(sa_column=Column(Text(collation="C"), primary_key=key, nullable=False))


def _time() -> Any:
    return Field(sa_column=Column(DateTime(timezone=True), nullable=False))


CHANGED_EFFECTS = Table(
    "changed_effects",
    SQLModel.metadata,
    Column("tenant", Text(collation="C"), nullable=False),
    Column("id", Text(collation="C"), nullable=False),
)
"""What is yet to be digested. A trigger adds to it, in the commit of the change. It has no index to keep up."""


class EffectMarksRow(SQLModel, table=True):
    """What one effect has added to the tallies."""

    __tablename__ = "effect_marks"
    __table_args__ = (Index("effect_marks_notable", "tenant", "id", postgresql_where=text("notable")),)

    tenant: str = _text(key=True)
    id: str = _text(key=True)
    action: str = _text()
    created_at: datetime = _time()
    marks: str = _text()
    notable: bool


class TallyRow(SQLModel, table=True):
    __tablename__ = "tallies"

    tenant: str = _text(key=True)
    day: date = Field(primary_key=True)
    action: str = _text(key=True)
    mark: str = _text(key=True)
    count: int


class SearchBlockRow(SQLModel, table=True):
    """The searchable text of an action's effects, from the id `first` up to the next block's: a line for each."""

    __tablename__ = "search_blocks"

    tenant: str = _text(key=True)
    action: str = _text(key=True)
    first: str = _text(key=True)
    codes: str = _text()
    words: str = _text()


class CatchRow(SQLModel, table=True):
    """A duplicate or an unfounded claim. `about` is an effect's id or a conversation's digest. No text is kept."""

    __tablename__ = "catches"
    __table_args__ = (Index("catches_when", "tenant", "figure", "at"),)

    tenant: str = _text(key=True)
    about: str = _text(key=True)
    figure: str = _text(key=True)
    digest: str = _text(key=True)
    made_by: str = _text()
    at: datetime = _time()
