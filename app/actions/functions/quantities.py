"""Decimal arithmetic and local times, which CEL's doubles and timestamps get wrong."""

import re
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from babel.core import get_global
from babel.numbers import is_currency

from app.actions.functions.registry import cel_function
from app.base.values import shorten

MAX_PLACES = 12

_NUMBER = re.compile(r"[+-]?(\d{1,18}\.?\d{0,18}|\.\d{1,18})", re.ASCII)
# ISO 4217, which payment APIs follow. Babel gives the digits that people write, which for some are fewer.
_CURRENCIES_BY_DECIMALS = {
    0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF",
    3: "BHD IQD JOD KWD LYD OMR TND",
    4: "CLF UYW",
}
_DECIMALS = {code: places for places, codes in _CURRENCIES_BY_DECIMALS.items() for code in codes.split()}


def currency_decimals(currency: str) -> int:
    """How many decimal places the currency's smallest unit has."""
    code = currency.strip().upper()
    if not is_currency(code):
        raise ValueError(f"{shorten(currency, 20)!r} is not a currency code")
    return _DECIMALS.get(code, 2)


def _decimal(number: int | float | str) -> Decimal:
    if isinstance(number, str) and not _NUMBER.fullmatch(number.strip()):
        raise ValueError(f"{shorten(number, 30)!r} is not a number such as 1234.50")
    # A double holds 15 digits. What follows them is the noise of arithmetic, as in 0.1 + 0.2.
    exact = Decimal(f"{number:.15g}" if isinstance(number, float) else number)
    if not exact.is_finite() or abs(exact) >= 10**15:
        raise ValueError("the number has more than 15 digits before the point")
    return exact


def _unit(places: int) -> Decimal:
    if not 0 <= places <= MAX_PLACES:
        raise ValueError(f"the number of decimal places must be 0 to {MAX_PLACES}")
    return Decimal(1).scaleb(-places)


@cel_function
def minor_units(amount: int | float | str, currency: str, decimals: int = -1) -> int:
    """An amount in its currency's smallest unit: 19.99 USD is 1999. A finer amount is an error. `decimals` overrides
    the unit's size."""
    units = _decimal(amount) / _unit(currency_decimals(currency) if decimals < 0 else decimals)
    if units != units.to_integral_value():
        raise ValueError(f"{amount} has more decimal places than {currency.upper()} has")
    return int(units)


@cel_function
def round(number: int | float | str, places: int = 0) -> float:
    """The number rounded in decimal, with a half going away from zero: `round(2.675, 2)` is 2.68."""
    return float(_decimal(number).quantize(_unit(places), ROUND_HALF_UP))


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(str(get_global("windows_zone_mapping").get(name, name)))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"there is no time zone {shorten(name, 60)!r}") from None


@cel_function
def at(clock_time: str, zone: str) -> str:
    """The moment when clocks in an IANA or Windows zone show `2027-03-02T15:00`, as RFC 3339. A time that they skip
    or show twice is an error."""
    place = _zone(zone.strip())
    try:
        shown = datetime.fromisoformat(clock_time.strip().upper())
    except ValueError:
        raise ValueError(f"{shorten(clock_time, 40)!r} is not a clock time such as 2027-03-02T15:00") from None
    if shown.tzinfo:
        return shown.astimezone(place).isoformat()
    first, second = (shown.replace(tzinfo=place, fold=fold) for fold in (0, 1))
    if first.astimezone(UTC) != second.astimezone(UTC):
        raise ValueError(f"the clocks change in {zone}, so {clock_time} is not one moment")
    return first.isoformat()
