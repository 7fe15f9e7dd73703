"""One spelling for values that mean the same, so that a repeated request is known as one.

Two values that could mean different things stay apart: `1.10` and `1.1` may be versions, and `Ab` and `ab` ids.
"""

import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal
from typing import Any

import orjson

from app.actions.instants import parse_instant

_EMAIL = re.compile(r"[^\s@<>/:]+@[^\s@<>/:.]+(\.[^\s@<>/:.]+)+")
_INSTANT = re.compile(r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d(:\d\d(\.\d{1,6}0*)?)?([Zz]|[+-]\d\d:?\d\d)", re.ASCII)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_DECIMAL = re.compile(r"[+-]?(\d{1,15}\.?\d{0,12}|\.\d{1,12})", re.ASCII)
_CASELESS = frozenset({"casefold", "emails", "email", "idn-email", "hostname", "currency"})
_PHONE = re.compile(r"\+?[\d ().\-/]+", re.ASCII)


def _text(text: str, kinds: Collection[str]) -> Any:
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n").strip()
    if _INSTANT.fullmatch(text):
        with suppress(ValueError):
            return parse_instant(text).isoformat().replace("+00:00", "Z")
    if "decimal" in kinds and _DECIMAL.fullmatch(text):
        return format(Decimal(text).normalize() + 0, "f")
    if "phone" in kinds and _PHONE.fullmatch(text):
        return re.sub(r"[^+\d]", "", text)
    if "text" in kinds or "casefold" in kinds:
        text = " ".join(text.split())
    is_caseless = not _CASELESS.isdisjoint(kinds)
    return text.lower() if is_caseless or _EMAIL.fullmatch(text) or _UUID.fullmatch(text) else text


def one_spelling(value: Any, kinds: Collection[str]) -> Any:
    """`kinds` holds what is known of the value: its formats, its types, and the comparisons that the reads apply."""
    if isinstance(value, str):
        value = _text(value, kinds)
        # Where the schema takes a number or its text, they are one value.
        if ("number" in kinds or "integer" in kinds) and re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", value, re.ASCII):
            is_exact = len(value) <= 15 and ("decimal" in kinds or "." not in value)
            value = float(value) if is_exact else value
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        return int(value)
    if isinstance(value, list):
        are_recipients = all(isinstance(item, str) and _EMAIL.fullmatch(item) for item in value)
        if "set" in kinds or "emails" in kinds or are_recipients:
            return sorted(value, key=lambda item: orjson.dumps(item, option=orjson.OPT_SORT_KEYS))
    return value
