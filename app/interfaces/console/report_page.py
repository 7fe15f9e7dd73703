"""The report's page, its CSV, and the list behind each figure."""

from datetime import UTC, datetime
from typing import Any, TypeVar

from fastapi import Response
from pydantic import BaseModel, ValidationError

from app.base.errors import Refusal, invalid, invalid_fields
from app.core.figures import Baseless, Figure
from app.engine.reports import report_for
from app.interfaces.console import report_charts
from app.interfaces.console.visit import Visit
from app.store.digests import MAX_BEHIND
from app.store.report import Tallies
from app.views.period import DAY, Period
from app.views.report import ReportQuery
from app.views.schemas import EffectFilter

Query = TypeVar("Query", bound=BaseModel)

LIST = "/console/report/effects"
PAGE_SIZE = 50
SPANS = {"Today": 1, "7 days": 7, "30 days": 30, "90 days": 90}
TITLES: dict[str, str] = {
    Figure.ACCEPTED_THEN_CONTRADICTED: "Accepted, then contradicted",
    Figure.REPLIES_LOST: "Replies lost",
    Figure.REPLIES_RECOVERED: "Lost replies recovered",
    Figure.DUPLICATES_REFUSED: "Duplicates refused",
    Figure.CLAIMS_STOPPED: "Unfounded claims stopped",
    Figure.CLAIMS_SENT: "Unfounded claims sent",
    Figure.CORRECTIONS_OWED: "Corrections owed",
    Figure.CORRECTIONS_MADE: "Corrections made",
    Figure.CORRECTIONS_OPEN: "Corrections still owed",
    Figure.CASES_OPENED: "Needed a person",
    Baseless.STOPPED: "Claims with no effect, stopped",
    Baseless.SENT: "Claims with no effect, sent",
    Figure.TIME_TO_CONFIRM: "Time to confirm",
    Figure.TIME_TO_OWNER: "Time to an owner",
}


def duration(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60), ("s", 1)):
        if seconds >= size:
            return f"{seconds / size:g} {unit}"
    return f"{seconds * 1000:g} ms"


def _asked(visit: Visit, shape: type[Query], *names: str) -> Query:
    """A form sends its empty fields too."""
    try:
        return shape(**{name: value for name in ("since", "until", "action", *names) if (value := visit.asked(name))})
    except ValidationError as error:
        faults = [
            {"field": str(one["loc"][0]), "message": one["msg"].removeprefix("Value error, ")} for one in error.errors()
        ]
        raise invalid_fields(faults) from None


async def show(visit: Visit) -> Response:
    problem = None
    try:
        report = await report_for(visit.gateway, visit.caller, _asked(visit, ReportQuery))
    except Refusal as refusal:
        problem, report = refusal, None
    today = datetime.fromtimestamp(visit.gateway.clock.now(), UTC).date()
    view = report.view(LIST) if report else None
    names = {name for name in visit.gateway.config.actions if visit.caller.may_see(name)}
    names.update(one["action"] for one in (view["actions"] if view else ()))
    return await visit.page(
        "report.html",
        problem,
        report=view,
        period=report.period.query if report else {name: visit.asked(name) for name in ("since", "until")},
        action=visit.asked("action"),
        actions=sorted(names | {visit.asked("action")} - {""}),
        spans={name: {"since": str(today - DAY * (days - 1)), "until": str(today)} for name, days in SPANS.items()},
        charts=report_charts,
        duration=duration,
        TITLES=TITLES,
        MAX_BEHIND=MAX_BEHIND,
    )


async def download(visit: Visit) -> Response:
    report = await report_for(visit.gateway, visit.caller, _asked(visit, ReportQuery))
    return Response(report.as_csv(), media_type="text/csv", headers=report.download)


async def _messages(visit: Visit, period: Period, figure: Baseless) -> dict[str, Any]:
    after = visit.asked("after") or "0"
    if not (after.isdecimal() and len(after) < 10):
        raise invalid("after", "it is not a place in the list")
    tallies = Tallies(visit.gateway.store.db, visit.caller)
    found = await tallies.messages(period, figure, int(after), PAGE_SIZE + 1)
    return {"messages": found[:PAGE_SIZE], "effects": [], "cursor": len(found) > PAGE_SIZE and int(after) + PAGE_SIZE}


async def show_list(visit: Visit) -> Response:
    asked = _asked(visit, ReportQuery)
    period, figure = Period.of(asked.since, asked.until, visit.gateway.clock.now()), visit.asked("figure")
    if figure in list(Baseless):
        values = await _messages(visit, period, Baseless(figure))
    else:
        wanted = _asked(visit, EffectFilter, "status", "figure", "after").model_copy(update=period.query)
        effects, cursor = await visit.gateway.effects.page(visit.caller, wanted)
        values = {"messages": [], "effects": effects, "cursor": cursor}
    status = visit.asked("status")
    return await visit.page(
        "report_list.html",
        title=TITLES.get(figure) or status.replace("_", " ").capitalize() or "All effects",
        scope=period.query | {"action": asked.action},
        chosen={"status": status, "figure": figure},
        after=visit.asked("after"),
        **values,
    )
