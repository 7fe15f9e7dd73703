"""`since` and `until`, as people write them. Days are UTC's."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated

from pydantic import AfterValidator

from app.base.errors import invalid

DAY = timedelta(days=1)
DEFAULT_DAYS, MAX_DAYS = 30, 366
YEARS = range(1971, 9000)

_DATE = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})|([0-9]{4})([0-9]{2})([0-9]{2})")
# An offset's "+" that was not escaped arrives as a space.
_LOST_PLUS = re.compile(r"(:[0-9]{2}(?:[.,][0-9]+)?) ([0-9]{2}(?::?[0-9]{2})?)$")


def midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def moment_of(text: str, *, is_end: bool = False) -> datetime:
    """A date is its whole day, so as an end it means the next midnight. A time with no offset is in UTC."""
    try:
        if parts := _DATE.fullmatch(text.strip()):
            moment = midnight(date(*map(int, filter(None, parts.groups())))) + DAY * is_end
        else:
            moment = datetime.fromisoformat(_LOST_PLUS.sub(r"\1+\2", text.strip().upper()))
        if moment.year in YEARS:
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        pass
    raise ValueError("expected a date with its year first, such as 2027-03-02, or a time such as 2027-03-02T15:00:00Z")


def _readable(text: str) -> str:
    moment_of(text)
    return text


Moment = Annotated[str, AfterValidator(_readable)]


def bounds_of(since: str | None, until: str | None) -> tuple[datetime | None, datetime | None]:
    """From the first up to, but not including, the second."""
    start, end = moment_of(since) if since else None, moment_of(until, is_end=True) if until else None
    if start and end and end <= start:
        raise invalid("until", "it must come after `since`")
    return start, end


def spelled(moment: datetime, *, is_end: bool = False) -> str:
    """The shortest text that `moment_of` reads as this moment."""
    if moment.time() == time():
        return (moment - DAY * is_end).date().isoformat()
    return moment.isoformat().replace("+00:00", "Z")


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime

    @classmethod
    def of(cls, since: str | None, until: str | None, now: float) -> "Period":
        """By default it ends with today, and has DEFAULT_DAYS days."""
        start, end = bounds_of(since, until)
        end = end or midnight(datetime.fromtimestamp(now, UTC).date()) + DAY
        period = cls(start or end - DEFAULT_DAYS * DAY, end)
        if period.end <= period.start:
            raise invalid("since", "it is after today")
        if period.end - period.start > MAX_DAYS * DAY:
            raise invalid("since", f"a report covers at most {MAX_DAYS} days")
        return period

    @property
    def days(self) -> list[date]:
        first, last = self.start.date(), (self.end - timedelta.resolution).date()
        return [first + DAY * number for number in range((last - first).days + 1)]

    @property
    def query(self) -> dict[str, str]:
        return {"since": spelled(self.start), "until": spelled(self.end, is_end=True)}

    def on(self, day: date) -> "Period":
        return Period(max(self.start, midnight(day)), min(self.end, midnight(day) + DAY))
