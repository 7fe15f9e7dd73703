"""The tables behind the report and the search. All but `catches` are worked out from the effects."""

from datetime import date, datetime

from sqlalchemy import Column, Index, Table, Text, text
from sqlmodel import Field, SQLModel

from app.store import columns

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

    tenant: str = columns.text(key=True)
    id: str = columns.text(key=True)
    action: str = columns.text()
    created_at: datetime = columns.time()
    marks: str = columns.text()
    notable: bool


class TallyRow(SQLModel, table=True):
    __tablename__ = "tallies"

    tenant: str = columns.text(key=True)
    day: date = Field(primary_key=True)
    action: str = columns.text(key=True)
    mark: str = columns.text(key=True)
    count: int


class SearchBlockRow(SQLModel, table=True):
    """The searchable text of an action's effects, from the id `first` up to the next block's: a line for each."""

    __tablename__ = "search_blocks"

    tenant: str = columns.text(key=True)
    action: str = columns.text(key=True)
    first: str = columns.text(key=True)
    codes: str = columns.text()
    words: str = columns.text()


class CatchRow(SQLModel, table=True):
    """A duplicate or an unfounded claim. `about` is an effect's id or a conversation's digest. No text is kept."""

    __tablename__ = "catches"
    __table_args__ = (Index("catches_when", "tenant", "figure", "at"),)

    tenant: str = columns.text(key=True)
    about: str = columns.text(key=True)
    figure: str = columns.text(key=True)
    digest: str = columns.text(key=True)
    made_by: str = columns.text()
    at: datetime = columns.time()
