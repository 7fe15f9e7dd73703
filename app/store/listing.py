"""The conditions of a list of effects that are more than a column's value. Each leads to an index."""

from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, TextClause, any_, func, literal, not_, text
from sqlmodel import col, select
from ulid import ULID

from app.core.claims import TABLE
from app.core.effect import FINAL, Reason
from app.core.figures import AGAIN, WITHIN, Figure
from app.store.digest_tables import EffectMarksRow
from app.store.tables import EffectRow
from app.views.period import bounds_of
from app.views.schemas import EffectFilter

Condition = ColumnElement[bool] | TextClause

_ID_SLACK = timedelta(minutes=5)
"""An id and `created_at` are read from one clock, one after the other."""


def _id_at(moment: datetime) -> str:
    return f"eff_{str(ULID.from_datetime(moment))[:10]}"


def id_range(start: datetime | None, end: datetime | None) -> tuple[str, str]:
    """Ids sort by time, so a period needs no index of its own."""
    return _id_at(start - _ID_SLACK) if start else "", _id_at(end + _ID_SLACK) if end else "~"


def _with_reason(reason: Reason) -> list[Condition]:
    statuses = [status for status, one in TABLE if one is reason]
    conditions: list[Condition] = [
        col(EffectRow.status).in_(statuses),
        text("state ->> 'reason' = :reason").bindparams(reason=str(reason)),
    ]
    # These are rare among the effects of a status that may have millions.
    if reason is Reason.OPERATOR_HAPPENED:
        conditions.append(text("handoff IS NOT NULL"))
    elif not FINAL.intersection(statuses) and reason is not Reason.NOTHING_TO_COMPARE:
        conditions.append(text("NOT settled"))
    return conditions


def _in_figure(tenant: str, wanted: EffectFilter, low: str, high: str) -> Condition:
    marks = func.string_to_array(func.translate(EffectMarksRow.marks, AGAIN + WITHIN, "  "), " ")
    marked = select(EffectMarksRow.id).where(
        EffectMarksRow.tenant == tenant,
        EffectMarksRow.id >= low,
        EffectMarksRow.id < min(high, wanted.after or high),
        literal(wanted.figure) == any_(marks),
    )
    return col(EffectRow.id).in_(marked if wanted.figure == Figure.TIME_TO_CONFIRM else marked.where(text("notable")))


def conditions_of(tenant: str, wanted: EffectFilter) -> list[Condition]:
    start, end = bounds_of(wanted.since, wanted.until)
    low, high = id_range(start, end)
    conditions: list[Condition] = []
    if start:
        conditions += [col(EffectRow.created_at) >= start, col(EffectRow.id) >= low]
    if end:
        conditions += [col(EffectRow.created_at) < end, col(EffectRow.id) < high]
    if wanted.reason:
        conditions += _with_reason(wanted.reason)
    if wanted.correction_owed is not None:
        conditions.append(text("correction_owed") if wanted.correction_owed else not_(col(EffectRow.correction_owed)))
    if wanted.figure:
        conditions.append(_in_figure(tenant, wanted, low, high))
    return conditions
