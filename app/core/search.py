"""What a search compares. Text is folded here and not in SQL, so the database's locale plays no part."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from app.core.effect import Effect

MIN_CODE_CHARS = 5
"""Anything shorter turns up by chance in thousands of ids and random keys, so it is not looked for in them."""
MAX_ADDRESSES = 20

_NOT_ALNUM = re.compile(r"[\W_]+")
_ASCII_NOT_ALNUM = bytes(code for code in range(128) if not chr(code).isalnum())
_UNDECOMPOSED = str.maketrans({"Ø": "O", "Ł": "L", "Đ": "D", "Ð": "D", "Ħ": "H", "Æ": "AE", "Œ": "OE", "Þ": "TH"})
_RANDOM = re.compile(r"[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}|(?=[A-Za-z]*[0-9])[0-9A-Za-z]{16,}")
_ADDRESS = re.compile(r"[^\s@]{1,64}@[^\s@]{1,255}")
_ID_PREFIX = "eff_"
_CODED = ("Key", "Reference", "Conversation", "Customer id")


def fold(text: str) -> str:
    """Letters and digits only, in capitals, with no accents: `#a17-xk` is `A17XK`, and `Müller` is `MULLER`."""
    if text.isascii():
        return text.encode().translate(None, _ASCII_NOT_ALNUM).upper().decode()
    # Casefolding can compose again, and a mark that it would turn into a letter must be gone by then.
    bare = _NOT_ALNUM.sub("", unicodedata.normalize("NFKD", text))
    return _NOT_ALNUM.sub("", unicodedata.normalize("NFKD", bare.casefold().upper())).translate(_UNDECOMPOSED)


def needle_of(query: str) -> str:
    is_id = query.lower().startswith(_ID_PREFIX) and len(query) >= len(_ID_PREFIX) + MIN_CODE_CHARS
    return fold(query[len(_ID_PREFIX) :] if is_id else query)


def _addresses(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        if "@" in value and _ADDRESS.fullmatch(value):
            yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _addresses(inner)


def fields_of(intent: Mapping[str, Any], reference: str | None) -> list[tuple[str, str]]:
    """The labels and values by which an effect is found, besides its id. None comes from a sensitive input."""
    customer, sensitive = intent.get("customer") or {}, intent.get("sensitive") or ()
    fields = [
        ("Subject", None if intent.get("subject_is_sensitive") else intent.get("subject")),
        ("Reference", reference),
        ("Key", intent["idempotency_key"]),
        ("Contact", customer.get("contact")),
        ("Customer id", customer.get("id")),
        ("Conversation", intent.get("conversation")),
    ]
    inputs = (
        (f"Input {name}", address)
        for name, value in intent["input"].items()
        if name not in sensitive
        for address in _addresses(value)
    )
    return [(label, value) for label, value in (*fields, *islice(inputs, MAX_ADDRESSES)) if value]


def _parts(label: str, value: str) -> list[str]:
    """The value without its random stretches."""
    return _RANDOM.split(value) if label in _CODED and len(value) >= 16 else [value]


def line_of(intent: Mapping[str, Any], reference: str | None) -> tuple[str, str]:
    """An effect's codes, which begin with its id, and its words. Tabs keep a match inside one value."""
    codes, words = [intent["id"]], []
    for label, value in fields_of(intent, reference):
        if len(parts := _parts(label, value)) > 1:
            codes.append(fold(value))
        words += [fold(part) for part in parts if part]
    return "\t".join(codes), "\t".join(filter(None, dict.fromkeys(words)))


@dataclass(frozen=True)
class Match:
    label: str
    before: str
    found: str
    after: str


def _match(label: str, value: str, needle: str) -> Match | None:
    folded = [fold(character) for character in value]
    if (start := "".join(folded).find(needle)) < 0:
        return None
    origin = [at for at, letters in enumerate(folded) for _ in letters]
    first, end = origin[start], origin[start + len(needle) - 1] + 1
    while end < len(value) and unicodedata.combining(value[end]):
        end += 1
    return Match(label, value[:first], value[first:end], value[end:])


def matches_of(effect: Effect, query: str) -> list[Match]:
    """Where the query is in the effect. A sensitive subject matches only whole, as the operator has just typed it."""
    intent, needle, found = effect.intent, needle_of(query), list[Match]()
    is_long = len(needle) >= MIN_CODE_CHARS
    for label, value in [*fields_of(vars(intent), effect.reference), ("Id", intent.id)]:
        may_match = is_long or (label != "Id" and any(needle in fold(part) for part in _parts(label, value)))
        if value == query:
            found.append(Match(label, "", value, ""))
        elif needle and may_match and (match := _match(label, value, needle)):
            found.append(match)
    return (
        [Match("Subject", "", query, ""), *found] if intent.subject_is_sensitive and intent.subject == query else found
    )
