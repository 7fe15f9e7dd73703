"""The route of the report."""

from typing import Annotated

from fastapi import Query, Request, Response

from app.engine.reports import report_for
from app.interfaces.rest.routing import answer, caller_of, gateway_of, keyed_router
from app.views.report import ReportQuery, ReportView

CSV = "text/csv"

router = keyed_router("report")


@router.get("/report", response_model=ReportView, responses={200: {"content": {CSV: {"schema": {"type": "string"}}}}})
async def get_report(request: Request, wanted: Annotated[ReportQuery, Query()]) -> Response:
    """What became of a period's effects, and what the gateway caught: in total, by action and by day."""
    report = await report_for(gateway_of(request), caller_of(request), wanted)
    prefers_csv = request.headers.get("accept", "").lower().startswith(CSV)
    if wanted.format == "csv" or (wanted.format is None and prefers_csv):
        return Response(report.as_csv(), media_type=CSV, headers=report.download)
    return answer(report.view())
