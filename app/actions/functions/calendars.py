"""Functions that change the time of an iCalendar event."""

from datetime import UTC, date, datetime

from app.actions.functions.documents import MAX_ICAL_CHARS, ical_time
from app.actions.functions.registry import cel_function
from app.actions.instants import parse_instant


def _moment(time: str) -> date:
    return date.fromisoformat(time) if len(time) == len("2027-03-02") else parse_instant(time).astimezone(UTC)


@cel_function
def ical_span(start: str, end: str) -> list[str]:
    """Both as `ical_time` gives them, or an error unless they are two moments or two dates, in order."""
    first, last = _moment(start), _moment(end)
    if isinstance(first, datetime) != isinstance(last, datetime):
        raise ValueError("the start and the end must both be dates, or both have a time")
    if last <= first:
        raise ValueError("the end must be after the start")
    return [ical_time(start), ical_time(end)]


@cel_function
def ical_moved(text: str, start: str, end: str, now: str) -> str:
    """An iCalendar with its one event at another time, as its next revision. All else in it stays."""
    import icalendar

    if len(text) > MAX_ICAL_CHARS:
        raise ValueError("ical_moved() reads up to 256 KiB")
    try:
        calendar = icalendar.Calendar.from_ical(text.lstrip("\ufeff \t\r\n").encode())
    finally:
        # The library remembers each VTIMEZONE by name, and would apply one provider's to another's reply.
        icalendar.use_zoneinfo()  # type: ignore[no-untyped-call]
    events = calendar.walk("VEVENT")
    if len(events) != 1 or any(part.errors for part in calendar.walk()):
        raise ValueError("expected one event, all of which can be read")
    # Guests' calendars ignore a new time unless its sequence number is higher.
    revised = {
        "sequence": int(events[0].get("sequence", 0)) + 1,
        "dtstamp": _moment(now),
        "last-modified": _moment(now),
    }
    events[0].pop("duration", None)
    for name, value in ({"dtstart": _moment(start), "dtend": _moment(end)} | revised).items():
        events[0].pop(name, None)
        events[0].add(name, value)
    return str(calendar.to_ical().decode())
