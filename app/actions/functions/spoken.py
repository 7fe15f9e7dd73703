"""Functions that put values into words for a customer. Inside wording, they follow the customer's language."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from babel import Locale, UnknownLocaleError
from babel.dates import format_date, format_time, get_timezone_location, get_timezone_name
from babel.lists import format_list
from babel.numbers import format_currency, get_currency_precision, get_currency_symbol

from app.actions.functions.registry import cel_function
from app.actions.instants import parse_instant

DAY = "{weekday}, {month} {day}"
DAY_AND_TIME = "{weekday}, {month} {day} at {time}"

_HOLE = re.compile(r"\{(\w+)\}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_OFFSET = re.compile(r"[+\-−]\d")


@dataclass
class Listener:
    """The customer for whom wording is being filled in."""

    language: str = "en"
    voice: bool = False
    timezone: str = ""
    phrases: Mapping[str, str] | None = None
    """Translations by their English. None in English."""
    own: list[str] = field(default_factory=list)
    """The text that these functions have made so far, which is thus not the customer's."""


LISTENER: ContextVar[Listener | None] = ContextVar("listener", default=None)


def _listener() -> Listener:
    return LISTENER.get() or Listener()


def _own(text: str) -> str:
    _listener().own.append(text)
    return text


def fill(pattern: str, values: Mapping[str, str]) -> str:
    """Unlike `str.format`, this gives a catalogue's text no access to attributes, and takes any other brace as text."""
    return _HOLE.sub(lambda hole: values.get(hole[1], hole[0]), pattern)


def _locale(name: str) -> Locale:
    return Locale.parse(name.replace("-", "_") or "en_US")


@lru_cache(maxsize=256)
def _locale_of(language: str) -> Locale:
    with suppress(ValueError, UnknownLocaleError):
        return _locale(language)
    return _locale(language.partition("-")[0])


@cel_function
def phrase(english: str, values: list[Any] = ()) -> str:  # type: ignore[assignment]
    """English inside a hole, marked for translation: `phrase('{1} people', [size(input.to)])`."""
    listener = _listener()
    pattern = english if listener.phrases is None else listener.phrases.get(english)
    if pattern is None:
        raise ValueError(f"there is no translation of {english!r}")
    if listener.phrases is not None:
        listener.own += _HOLE.split(pattern)[::2]
    return fill(pattern, {str(number): str(value) for number, value in enumerate(values, 1)})


@cel_function
def money(amount: int | float | str, currency: str, locale: str = "") -> str:
    """An amount in whole units, in its currency: `money(12.5, 'usd')` is $12.50."""
    try:
        number = Decimal(str(amount))
    except InvalidOperation:
        raise ValueError("the amount is not a number") from None
    listener = _listener()
    in_english = listener.phrases is None
    code, place = currency.upper(), _locale(locale) if locale or in_english else _locale_of(listener.language)
    # English has no symbol for most currencies, and "ISK12" cannot be read aloud.
    by_name = in_english and place.language == "en" and get_currency_symbol(code, place) == code
    text = format_currency(
        number, code, locale=place, format_type="name" if by_name else "standard", decimal_quantization=False
    )
    # Babel repeats a code that it does not know, and the code may be any text of the customer's.
    return _own(text) if len(code) == 3 else text


@cel_function
def money_minor(amount: int, currency: str, locale: str = "", decimals: int = -1) -> str:
    """An amount in the currency's smallest unit: 1250 is $12.50, but ¥1,250. `decimals` overrides the unit's size."""
    places = get_currency_precision(currency.upper()) if decimals < 0 else decimals
    return money(str(Decimal(amount).scaleb(-places).normalize()), currency, locale)


def _zone_name(moment: datetime, zone: str, listener: Listener) -> str:
    locale = _locale_of(listener.language if listener.phrases is not None else "en-US")
    name = get_timezone_name(moment, locale=locale) if zone else moment.tzname() or "UTC"
    if not (listener.voice and _OFFSET.search(name)):
        return name
    has_city = "/" in zone and not zone.startswith("Etc/")
    return get_timezone_location(moment, locale=locale) if has_city else ""


def _day_parts(day: date, locale: Locale) -> dict[str, str]:
    return {"weekday": format_date(day, "EEEE", locale), "month": format_date(day, "MMMM", locale), "day": str(day.day)}


def _spoken_day(day: date, listener: Listener) -> str:
    if listener.phrases is None:
        return f"{day:%A, %B} {day.day}"
    return fill(listener.phrases[DAY], _day_parts(day, _locale_of(listener.language)))


@cel_function
def spoken_time(time: str | int | float, zone: str = "") -> str:
    """A time as a person says it, in the IANA zone if there is one, else at the offset that it came with.

    A date with no time is just that day, in any zone.
    """
    listener = _listener()
    if isinstance(time, str) and _DATE.fullmatch(time):
        return _own(_spoken_day(date.fromisoformat(time), listener))
    moment = parse_instant(time)
    zone = zone or (listener.timezone if listener.voice else "")
    if zone:
        moment = moment.astimezone(ZoneInfo(zone))
    elif isinstance(time, str) and "T" in time:
        moment = datetime.fromisoformat(time)
    place = _zone_name(moment, zone, listener)
    if listener.phrases is None:
        clock = f"{moment.hour % 12 or 12}:{moment.minute:02} {'AM' if moment.hour < 12 else 'PM'}"
        return _own(f"{_spoken_day(moment, listener)} at {clock} {place}".rstrip())
    locale = _locale_of(listener.language)
    parts = _day_parts(moment, locale) | {"time": format_time(moment.time(), "short", locale=locale)}
    return _own(fill(listener.phrases[DAY_AND_TIME], parts) + (f" ({place})" if place else ""))


def joined(words: Sequence[str], language: str) -> str:
    if language.partition("-")[0] != "en":
        return format_list(words, locale=_locale_of(language))
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


@cel_function
def spoken_list(items: list[Any]) -> str:
    """Items joined as in a sentence: "a, b and c"."""
    return joined([str(item) for item in items], _listener().language)
