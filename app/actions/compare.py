"""The ways in which an observed value can equal the expected one.

A comparison has three results. A value that is there and is another one differs. A value that cannot be read as
the kind being compared raises `Incomparable`: it could be another spelling of the same thing, so it proves nothing.
"""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from email.utils import getaddresses
from typing import Any, Literal

import phonenumbers

from app.actions.instants import parse_instant
from app.base.values import fingerprint

Comparison = Literal["exact", "text", "casefold", "decimal", "instant", "emails", "phone", "set", "contains", "loose"]

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,4})?", re.ASCII)
# No sign of a postcode or a phone number, where a leading zero or plus matters.
_QUANTITY = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?", re.ASCII)


class Incomparable(ValueError):
    """One of the values is not of the kind that the comparison reads."""


def _text(value: Any) -> str:
    if isinstance(value, dict | list):
        raise Incomparable("the value is not text")
    text = str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)
    return " ".join(unicodedata.normalize("NFC", text).split())


def _decimal(value: Any) -> Decimal:
    if isinstance(value, bool) or not _NUMBER.fullmatch(text := _text(value)):
        raise Incomparable("the value is not a number")
    return Decimal(text)


def _instant(value: Any) -> Any:
    try:
        return parse_instant(value)
    except ValueError as error:
        raise Incomparable(str(error)) from None


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _emails(value: Any) -> frozenset[str]:
    found: set[str] = set()
    for item in _items(value):
        if not isinstance(item, str):
            raise Incomparable("the value is not an email address or a list of them")
        try:
            addresses = [address for _, address in getaddresses([item]) if address]
        except RecursionError:
            addresses = []
        # What does not parse is compared whole, so that two different faulty values never look the same.
        parsed = addresses and all("@" in address for address in addresses)
        found.update(address.lower() for address in (addresses if parsed else [_text(item)]) if address)
    return frozenset(found)


def _same_phone(expected: Any, observed: Any) -> bool:
    texts = [_text(expected), _text(observed)]
    if texts[0] == texts[1]:
        return True
    try:
        # A national number is read in the country of the other one.
        known = next((phonenumbers.parse(text) for text in texts if "+" in text), None)
        if known is None:
            digits = [re.sub(r"[\s().\-/]", "", text) for text in texts]
            return digits[0] == digits[1]
        region = phonenumbers.region_code_for_country_code(known.country_code or 0)
        return phonenumbers.parse(texts[0], region) == phonenumbers.parse(texts[1], region)
    except phonenumbers.NumberParseException:
        raise Incomparable("the value is not a phone number") from None


def _same(expected: Any, observed: Any) -> bool:
    if isinstance(expected, str):
        return bool(expected == observed)
    return fingerprint(expected) == fingerprint(observed)


def _members(value: Any) -> set[str]:
    return {fingerprint(item) for item in _items(value)}


def _contains(expected: Any, observed: Any) -> bool:
    if isinstance(observed, str):
        return all(_text(part) in _text(observed) for part in _items(expected))
    if isinstance(observed, dict) and isinstance(expected, dict):
        return all(key in observed and _same(value, observed[key]) for key, value in expected.items())
    if isinstance(observed, list) or observed is None:
        return _members(expected) <= _members(observed)
    raise Incomparable("the value is not text, a list or a map")


def _loosely(expected: Any, observed: Any) -> bool:
    if isinstance(expected, list) and not isinstance(observed, dict):
        parts = observed.split(";") if isinstance(observed, str) else _items(observed)
        return {_text(part) for part in expected} - {""} == {_text(part) for part in parts} - {""}
    if isinstance(expected, dict) or isinstance(observed, dict | list):
        return _same(expected, observed)
    texts = _text(expected), _text(observed)
    if texts[0] == texts[1]:
        return True
    sides = zip((expected, observed), texts, strict=True)
    if all(isinstance(value, float) or _QUANTITY.fullmatch(text) for value, text in sides):
        return Decimal(texts[0]) == Decimal(texts[1])
    # Two runs of digits are not two spellings of a time. The one with a leading zero is somebody's number.
    if all(re.fullmatch(r"[0-9.]+", text) for text in texts):
        return False
    try:
        # A day is stored as its midnight in UTC.
        first, second = (parse_instant(re.sub(r"^\d{4}-\d\d-\d\d$", r"\g<0>T00:00Z", text)) for text in texts)
    except ValueError:
        return False
    return first == second


def _unless_blank(same: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    """A value that was dropped differs, although nothing cannot be read as a number or a time."""

    def compare(expected: Any, observed: Any) -> bool:
        blank = [value is None or value == "" for value in (expected, observed)]
        return all(blank) if any(blank) else same(expected, observed)

    return compare


def _by(read: Callable[[Any], Any]) -> Callable[[Any, Any], bool]:
    return lambda expected, observed: bool(read(expected) == read(observed))


COMPARISONS: dict[Comparison, Callable[[Any, Any], bool]] = {
    "exact": _same,
    "text": _by(_text),
    "casefold": _by(lambda value: _text(value).casefold()),
    "decimal": _unless_blank(_by(_decimal)),
    "instant": _unless_blank(_by(_instant)),
    "emails": _by(_emails),
    "phone": _unless_blank(_same_phone),
    "set": _by(_members),
    "contains": _contains,
    "loose": _loosely,
}


def proves_something(how: Comparison, expected: Any) -> bool:
    """Everything contains nothing, so such a comparison cannot count towards a confirmation."""
    return how != "contains" or any(part != {} and str(part).strip() for part in _items(expected))
