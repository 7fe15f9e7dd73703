"""The report, as JSON and as CSV."""

import csv
import io
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal
from urllib.parse import urlencode

from app.base.clock import iso
from app.core.effect import Status
from app.core.figures import COUNTS, TIMES, Baseless, Figure, Tally, within
from app.views.period import Moment, Period
from app.views.shapes import Label, Shape, Strict

_FORMULA_STARTS = tuple("=+-@\t\r\n＝＋－＠")


class ReportQuery(Strict):
    since: Moment | None = None
    """A UTC date or a time. By default, 30 days before the end."""
    until: Moment | None = None
    """A UTC date, which is included, or a time, which is not. By default, today."""
    action: Label | None = None
    format: Literal["json", "csv"] | None = None
    """`Accept: text/csv` also asks for CSV."""


class ReportCount(Shape):
    count: int
    effects: int
    """How many effects `link` lists. One effect can draw several duplicates or claims."""
    link: str | None
    """Null for messages that had no effect behind them."""


class ReportTime(Shape):
    effects: int
    median_seconds: float | None
    """Half of the effects took at most this long."""
    p95_seconds: float | None
    link: str


class ReportFigures(Shape):
    effects: int
    link: str
    outcomes: dict[str, ReportCount]
    """By the status that the effects have now."""
    figures: dict[str, ReportCount]
    """By the figure's name, such as `accepted_then_contradicted`."""
    time_to_confirm: ReportTime
    time_to_owner: ReportTime


class ReportAction(ReportFigures):
    action: str


class ReportDay(ReportFigures):
    day: date


class ReportView(Shape):
    """An effect counts on the UTC day on which it was submitted, with all that has happened to it since."""

    since: datetime
    until: datetime
    """The first moment after the period."""
    behind: int
    """Effects that are not counted yet, or not as they are now. It is 0 except after an upgrade or a long outage."""
    total: ReportFigures
    actions: list[ReportAction]
    days: list[ReportDay]


@dataclass(frozen=True)
class Report:
    period: Period
    action: str | None
    cells: Mapping[tuple[date, str], Tally]
    behind: int

    def view(self, path: str = "/v1/effects") -> dict[str, Any]:
        """The links lead to `path`."""
        total, days = Tally(), {day: Tally() for day in self.period.days}
        actions: dict[str, Tally] = defaultdict(Tally)
        for (day, action), cell in self.cells.items():
            for tally in (total, days[day], actions[action]):
                tally.marks.update(cell.marks)
        return {
            "since": iso(self.period.start.timestamp()),
            "until": iso(self.period.end.timestamp()),
            "behind": self.behind,
            "total": _figures(total, path, self.period, self.action),
            "actions": [
                {"action": action, **_figures(tally, path, self.period, action)}
                for action, tally in sorted(actions.items())
                if action
            ],
            "days": [
                {"day": day.isoformat(), **_figures(tally, path, self.period.on(day), self.action)}
                for day, tally in days.items()
            ],
        }

    def as_csv(self) -> bytes:
        """A row for each day and action. The mark at the start makes Excel read it as UTF-8."""
        out = io.StringIO()
        writer = csv.writer(out)
        times = [f"{figure}_{part}" for figure in TIMES for part in ("effects", "median_seconds", "p95_seconds")]
        writer.writerow(["day", "action", "effects", *Status, *COUNTS, *Baseless, *times])
        for (day, action), tally in sorted(self.cells.items()):
            counts = [tally.times(name) for name in (*Status, *COUNTS, *Baseless)]
            spans = [value for figure in TIMES for value in _time(tally, figure).values()]
            writer.writerow([day, as_plain_cell(action), tally.effects, *counts, *spans])
        return out.getvalue().encode("utf-8-sig")

    @property
    def download(self) -> dict[str, str]:
        """The headers of the CSV, which has no other place to say that it is incomplete."""
        name = f"readback-report-{self.period.days[0]}-to-{self.period.days[-1]}{'-incomplete' * bool(self.behind)}"
        return {"content-disposition": f'attachment; filename="{name}.csv"', "readback-behind": str(self.behind)}


def as_plain_cell(text: str) -> str:
    """A spreadsheet would run a formula, and turn what begins like a number into one, or into a date."""
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) or text[:1].isdigit() else text


def _time(tally: Tally, figure: Figure) -> dict[str, Any]:
    spread = tally.spread(figure)
    effects = sum(count for _, count in spread)
    return {"effects": effects, "median_seconds": within(spread, 50), "p95_seconds": within(spread, 95)}


def _figures(tally: Tally, path: str, period: Period, action: str | None) -> dict[str, Any]:
    link = f"{path}?{urlencode(period.query | ({'action': action} if action else {}))}"

    def count(name: str, by: str) -> dict[str, Any]:
        return {"count": tally.times(name), "effects": tally.marks[name], "link": f"{link}&{by}={name}"}

    return {
        "effects": tally.effects,
        "link": link,
        "outcomes": {status.value: count(status, "status") for status in Status},
        "figures": {figure.value: count(figure, "figure") for figure in COUNTS}
        | {figure.value: {"count": tally.times(figure), "effects": 0, "link": None} for figure in Baseless},
        **{figure.value: _time(tally, figure) | {"link": f"{link}&figure={figure}"} for figure in TIMES},
    }
