"""Reads XML and iCalendar replies into maps and lists. The parsers load at first use, since few configs need them."""

import re
from datetime import date, timedelta
from typing import Any
from xml.parsers.expat import ExpatError

from app.actions.functions.registry import cel_function
from app.actions.instants import parse_instant
from app.base.values import MAX_DEPTH, clean

# Parsing holds up all other work.
MAX_XML_CHARS = 2 * 1024 * 1024
MAX_ICAL_CHARS = 256 * 1024

_REPEATABLE = frozenset({"attach", "attendee", "categories", "comment", "contact", "exdate", "rdate", "related-to"})


def _local(name: str) -> str:
    return ("@" if name.startswith("@") else "") + name.removeprefix("@").rpartition(":")[2]


@cel_function
def xml(text: str, lists: list[str] | None = None) -> dict[str, Any]:
    """An XML document as maps, without namespace prefixes. An attribute is `@name`, and text beside one is `#text`. An
    element is a list if it repeats, or if `lists` names it."""
    import xmltodict

    def renamed(path: Any, name: str, value: Any) -> tuple[str, Any] | None:
        if len(path) > MAX_DEPTH:
            raise ValueError(f"the XML is nested deeper than {MAX_DEPTH} levels")
        if name == "@xmlns" or name.startswith("@xmlns:"):
            return None
        # An element whose only attributes declare namespaces is as plain as one that has none.
        if isinstance(value, dict) and value.keys() == {"#text"}:
            value = value["#text"]
        return _local(name), {} if value is None and len(path) == 1 else value

    if len(text) > MAX_XML_CHARS:
        raise ValueError("xml() reads up to 2 MiB")
    try:
        return dict(xmltodict.parse(text.lstrip("\ufeff \t\r\n"), postprocessor=renamed, force_list=tuple(lists or ())))
    except ExpatError as error:
        raise ValueError(f"the text is not XML: {error}") from None


def _values(value: Any) -> list[Any]:
    """One line of iCalendar can hold several dates or categories."""
    # A single date has `dts` too, and is its only member.
    if hasattr(value, "dts") and not any(part is value for part in value.dts):
        return [one for part in value.dts for one in _values(part)]
    if hasattr(value, "cats"):
        return [clean(str(category)) for category in value.cats]
    moment = getattr(value, "dt", None)
    if isinstance(moment, date):
        return [moment.isoformat().replace("+00:00", "Z")]
    if isinstance(moment, timedelta):
        return [int(moment.total_seconds())]
    if isinstance(value, int):
        return [int(value)]
    written = value if isinstance(value, str) else value.to_ical()
    return [clean(written.decode() if isinstance(written, bytes) else str(written))]


def _component(component: Any, depth: int) -> dict[str, Any]:
    if depth > MAX_DEPTH // 2:
        raise ValueError(f"components are nested deeper than {MAX_DEPTH // 2} levels")
    if component.errors:
        raise ValueError(f"a line of {component.name} cannot be read")
    found: dict[str, Any] = {"params": {}}
    for name, lines in ((name.lower(), lines) for name, lines in component.items()):
        entries = [
            (value, {key.lower(): item for key, item in getattr(line, "params", {}).items()})
            for line in (lines if isinstance(lines, list) else [lines])
            for value in _values(line)
        ]
        values, params = [value for value, _ in entries], [params for _, params in entries]
        is_list = name in _REPEATABLE or len(values) != 1
        found[name], found["params"][name] = (values, params) if is_list else (values[0], params[0])
    inner: dict[str, list[Any]] = {}
    for part in component.subcomponents:
        inner.setdefault(part.name.lower(), []).append(_component(part, depth + 1))
    return found | inner


@cel_function
def ical(text: str) -> dict[str, Any]:
    """An iCalendar as maps with lower-case names: `ical(record).vevent[0].summary`. Times are RFC 3339, durations are
    seconds, and a property's parameters are under `params`."""
    import icalendar

    if len(text) > MAX_ICAL_CHARS:
        raise ValueError("ical() reads up to 256 KiB")
    text = text.lstrip("\ufeff \t\r\n")
    if not text[:15].upper().startswith("BEGIN:VCALENDAR"):
        raise ValueError("the text is not iCalendar")
    try:
        return _component(icalendar.Calendar.from_ical(text.encode()), 0)
    finally:
        # The library remembers each VTIMEZONE by name, and would apply one provider's to another's reply.
        icalendar.use_zoneinfo()  # type: ignore[no-untyped-call]


@cel_function
def ical_time(time: str | int | float) -> str:
    """A moment as iCalendar writes it, `20270302T200000Z`, or a date as `20270302`."""
    if isinstance(time, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", time):
        return date.fromisoformat(time).isoformat().replace("-", "")
    return re.sub(r"[-:]", "", parse_instant(time).isoformat(timespec="seconds")[:19]) + "Z"
