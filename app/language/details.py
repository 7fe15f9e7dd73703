"""The particulars of an effect that a draft can get wrong: its amounts, times and other values."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

from babel.numbers import get_currency_precision

from app.actions import wording
from app.actions.expressions import Expression, ExpressionError, Scope
from app.actions.instants import parse_instant
from app.actions.templates import as_text
from app.base.values import in_words
from app.core.effect import Effect, MatchedBy, Reason
from app.core.words import Detail

MAX_VALUES = 200
MAX_VALUE_CHARS = 500

_MONEY_NAME = re.compile(r"\b(?:amount|price|total|subtotal|fee|cost|balance|cents)(?: (?:minor|[a-z]{3}))?$")
_MINOR_NAME = re.compile(r"\b(?:cents|minor)$")
_NUMBER = re.compile(r"-?\d{1,20}(?:\.\d{1,20})?")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_TIME = re.compile(r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d")
# ZoneInfo raises KeyError for an unknown name, and OSError for the name of a folder.
_UNREADABLE = (ValueError, ArithmeticError, KeyError, OSError)


@dataclass(frozen=True)
class Amount:
    value: Decimal
    """In whole units."""
    currency: str | None = None
    guessed: bool = False
    """Whether only the input's name says that this is money, and in which unit."""


@dataclass(frozen=True)
class Time:
    moment: datetime
    """On the customer's clock if their zone is known, else at the offset that it came with, if any."""
    zone: str | None = None


@dataclass(frozen=True)
class Value:
    name: str
    text: str


@dataclass(frozen=True)
class Details:
    amounts: tuple[Amount, ...] = ()
    times: tuple[Time, ...] = ()
    days: tuple[date, ...] = ()
    values: tuple[Value, ...] = ()
    reference: str | None = None
    sentence: str | None = None


def seen_reference(effect: Effect) -> str | None:
    """The reference, if the provider gave it or has shown a record under it. Anyone else may have mistyped it."""
    is_providers = effect.matched_by in (MatchedBy.REPLY, MatchedBy.STATE) and not effect.intent.performed
    was_looked_up = effect.matched_by in (MatchedBy.MARKER, MatchedBy.CONTENT)
    was_read = effect.rules.needs_reference and (effect.record_seen or effect.reason is Reason.READ_MATCHED)
    return effect.reference if is_providers or was_looked_up or was_read else None


def _optional(expression: Expression | None, scope: Scope) -> str | None:
    with suppress(ExpressionError):
        return (as_text(expression.value(scope)) or None) if expression else None
    return None


def _in_whole_units(amount: Decimal, currency: str | None, decimals: str | None = None) -> Decimal:
    return amount.scaleb(-(int(decimals) if decimals else get_currency_precision(currency or "USD")))


def _declared(detail: wording.Detail, scope: Scope) -> Detail | None:
    source = detail.amount or detail.time or detail.value
    if source is None or (text := _optional(source, scope)) is None:
        return None
    inputs = tuple(".".join(path[1:]) for path in source.paths if path[0] == "input")
    if detail.amount:
        if not _NUMBER.fullmatch(text):
            return None
        currency = (_optional(detail.currency, scope) or "").upper() or None
        if detail.units == "minor":
            text = f"{_in_whole_units(Decimal(text), currency, _optional(detail.decimals, scope)):f}"
        return Detail(kind="amount", value=text, unit=currency, inputs=inputs)
    if detail.time:
        return Detail(kind="time", value=text[:MAX_VALUE_CHARS], unit=_optional(detail.zone, scope), inputs=inputs)
    return Detail(kind="value", value=text[:MAX_VALUE_CHARS], inputs=inputs)


def declared(listed: Sequence[wording.Detail], scope: Scope) -> tuple[Detail, ...]:
    """An action's `wording.details` for one input. One that reads an input that was left out is skipped."""
    found = []
    for detail in listed:
        with suppress(*_UNREADABLE):
            found.append(_declared(detail, scope))
    return tuple(filter(None, found))


def _scalars(value: Any, name: str = "") -> Iterator[Value]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _scalars(item, f"{name}.{key}" if name else key)
    elif isinstance(value, list):
        for item in value:
            yield from _scalars(item, name)
    elif value is not None and not isinstance(value, bool):
        yield Value(name, as_text(value)[:MAX_VALUE_CHARS])


def _named(values: Sequence[Value], *endings: str) -> str | None:
    return next((value.text for value in values if in_words(value.name).endswith(endings)), None)


def _time(text: str, own_zone: str | None, customers_zone: str | None) -> Time:
    moment = datetime.fromisoformat(text.upper()) if _TIME.match(text) else parse_instant(text)
    zone = customers_zone or own_zone
    with suppress(*_UNREADABLE):
        if own_zone and moment.tzinfo is None:
            moment = moment.replace(tzinfo=ZoneInfo(own_zone))
        if zone and moment.tzinfo:
            return Time(moment.astimezone(ZoneInfo(zone)), zone)
    return Time(moment)


def _guess(value: Value, effect: Effect, currency: str | None, zone: str | None) -> Amount | Time | date | Value:
    name = in_words(value.name)
    with suppress(*_UNREADABLE):
        if _DAY.fullmatch(value.text):
            return date.fromisoformat(value.text)
        if _TIME.match(value.text):
            return _time(value.text, zone, (effect.intent.customer or {}).get("timezone"))
        if _MONEY_NAME.search(name) and _NUMBER.fullmatch(value.text):
            is_minor = _MINOR_NAME.search(name) or (effect.words.minor_units and "." not in value.text)
            number = Decimal(value.text)
            return Amount(_in_whole_units(number, currency) if is_minor else number, currency, guessed=not is_minor)
    return value


def _stored(detail: Detail, effect: Effect) -> Amount | Time | date | Value:
    with suppress(*_UNREADABLE):
        if detail.kind == "amount":
            return Amount(Decimal(detail.value), detail.unit)
        if detail.kind == "time" and _DAY.fullmatch(detail.value):
            return date.fromisoformat(detail.value)
        if detail.kind == "time":
            return _time(detail.value, detail.unit, (effect.intent.customer or {}).get("timezone"))
    return Value(detail.inputs[0] if detail.inputs else "", detail.value)


def details(effect: Effect) -> Details:
    stored = effect.words.details
    explained = {name for detail in stored for name in detail.inputs}
    inputs = list(islice(_scalars(effect.intent.input), MAX_VALUES))
    currency, zone = _named(inputs, "currency", "currency code"), _named(inputs, "timezone", "time zone")
    found = [_stored(detail, effect) for detail in stored]
    found += [_guess(one, effect, currency and currency.upper(), zone) for one in inputs if one.name not in explained]
    return Details(
        amounts=tuple(one for one in found if isinstance(one, Amount)),
        times=tuple(one for one in found if isinstance(one, Time)),
        days=tuple(one for one in found if isinstance(one, date)),
        values=tuple(one for one in found if isinstance(one, Value)),
        reference=seen_reference(effect),
        sentence=effect.sentence if effect.reason is Reason.READ_MATCHED else None,
    )
