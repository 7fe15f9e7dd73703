"""Finds the amounts, days, times, addresses and identifiers that a text mentions."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from enum import Enum, auto
from typing import Any, NamedTuple

from dateutil.parser import parse, parserinfo
from price_parser import Price
from text_to_num import alpha2digit


class Sort(Enum):
    AMOUNT = auto()  # (value, currency sign or None)
    WEEKDAY = auto()  # 0 for Monday
    DATE = auto()  # (month or None, day)
    TIME = auto()  # (the minutes after midnight that it may mean, hours from UTC if it names a zone)
    EMAIL = auto()
    PHONE = auto()  # its digits, or the last of them
    STREET = auto()  # (number, first word of the name)
    CHANNEL = auto()
    CODE = auto()
    UNIT = auto()  # the number of a flat or a room
    NAME = auto()  # of a person, a town or a plan, after "to"


class Mention(NamedTuple):
    sort: Sort
    value: Any
    text: str
    before: str
    """The few words in front of it, in lower case."""


_SIGNS = {
    "$": "usd cad aud nzd dollar dollars buck bucks",
    "€": "eur euro euros",
    "£": "gbp pound pounds quid",
    "¥": "jpy yen",
    "₹": "inr rupees",
    **{code: "" for code in ("chf", "sek", "nok", "dkk", "pln", "brl", "zar", "mxn")},  # noqa: C420
}
CURRENCY_SIGN = {name: sign for sign, names in _SIGNS.items() for name in (sign, *names.split())}
_ZONES = {
    **dict.fromkeys(("utc", "gmt"), (0,)),
    **dict.fromkeys(("et", "est", "edt", "eastern"), (-5, -4)),
    **dict.fromkeys(("ct", "cst", "cdt", "central"), (-6, -5, 1, 2)),
    **dict.fromkeys(("pt", "pst", "pdt", "pacific"), (-8, -7)),
    **dict.fromkeys(("cet", "cest", "bst"), (1, 2)),
}
_CALENDAR = parserinfo()
_CURRENCY = "|".join(rf"(?<![a-z]){name}\b" if name.isalpha() else re.escape(name) for name in CURRENCY_SIGN)
_NUMBER = r"(?<![\d.,])\d{1,15}(?:[.,]\d{1,3}){0,5}"
_MONTH = "|".join(name for names in _CALENDAR.MONTHS for name in names)
_DAY = r"(?:[12]\d|3[01]|0?[1-9])"
_NTH = "(?:st|nd|rd|th)"
_STREETS = "street|st|road|rd|avenue|ave|lane|ln|drive|dr|way|boulevard|blvd|court|ct|place|close|terrace|square|row"
_LABELS = "order|ticket|issue|case|reference|ref|confirmation|booking|number|id|code"
_NUMBER_WORD = re.compile(
    r"\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twel|thir|fi[fr]|for?ty|twenty|second|ninth"
    r"|hundred|thousand)",
    re.IGNORECASE,
)
_SPELLED_DIGITS = re.compile(
    r"\b0?\d(?:,?[ -](?:0?\d|oh)\b){2,20}"
    r"|(?:(?<=issue )|(?<=number is )|(?<=reference is )|(?<=order )|(?<=ticket ))\d\d?(?: \d\d?){1,3}\b"
    r"|\b\d\d? \d\d(?= [A-Z][a-z]+ [A-Z])"
)


def _amount(match: re.Match[str]) -> tuple[Decimal, str | None]:
    parts = match.groupdict()
    value = Price.fromstring(parts["number"]).amount or Decimal(0)
    return value + Decimal(parts.get("cents") or 0) / 100, CURRENCY_SIGN.get(parts.get("unit", "").lower())


def _time(match: re.Match[str]) -> tuple[frozenset[int], tuple[int, ...]]:
    parts = defaultdict(str, {name: (text or "").lower() for name, text in match.groupdict().items()})
    hour, half = int(parts["hour"]), parts["half"]
    minutes = {"half past": 30, "quarter past": 15, "quarter to": -15}.get(parts["part"], int(parts["minute"] or 0))
    if half:
        hours = [hour % 12 + (0 if half.startswith("a") or "morning" in half else 12)]
    else:
        hours = [hour] if hour > 12 or parts["hour"].startswith("0") else [hour % 12, hour % 12 + 12]
    return frozenset(each * 60 + minutes for each in hours), _ZONES.get(parts["zone"], ())


def _date(match: re.Match[str]) -> tuple[int | None, int]:
    day = parse(match[0], default=datetime(2000, 1, 1), fuzzy=True)
    return day.month, day.day


def _code(match: re.Match[str]) -> str:
    return code_key(match["code"])


def code_key(code: str) -> str:
    return re.sub(r"[\W_]", "", code.lower())


# Each stretch of text goes to the first pattern that matches it. A sort of None marks what only looks like a value.
_PATTERNS: list[tuple[Sort | None, str, Callable[[re.Match[str]], Any]]] = [
    (None, r"https?://\S+|\bUTC[+-][\d:]+|\b24/7|\d{4}-\d\d-\d\dT\S+", str),
    (Sort.EMAIL, r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+", lambda match: match[0].lower()),
    (
        Sort.EMAIL,
        r"\b(?:\w{1,30} dot ){0,3}\w{1,30} at \w{1,30}(?: dot \w{1,30}){1,3}",
        lambda match: match[0].lower().replace(" dot ", ".").replace(" at ", "@"),
    ),
    (
        Sort.AMOUNT,
        rf"(?P<number>{_NUMBER})[ -]?(?P<unit>{_CURRENCY})(?! ?\d+\.)"
        r"(?: (?:and )?(?P<cents>\d\d?)(?= cents?| pence|(?<=\d\d)(?:\W*$| (?:to|back|is|has|on|for)\b)))?",
        _amount,
    ),
    (Sort.AMOUNT, rf"(?P<unit>{_CURRENCY}) ?(?P<number>{_NUMBER})", _amount),
    (None, r"(?:card|visa|mastercard|amex|account)\b[^.\d]{0,25}\d{4}\b", str),
    (Sort.PHONE, r"(?:ending|ends) (?:in |with )?(?P<code>\d{3,4})\b", _code),
    (Sort.DATE, r"\b\d{4}-\d\d-\d\d\b", _date),
    (Sort.PHONE, r"(?<![\w#-])(?P<code>\+\d{8,15}|(?:\+?\d{1,3}[ -])?(?:\(?\d{3}\)?[ .-]){1,2}\d{4})\b", _code),
    (
        Sort.DATE,
        rf"\b(?:{_MONTH})\.? (?:the )?{_DAY}{_NTH}?\b(?!:)|(?<![:\d]){_DAY}{_NTH}? (?:of )?(?:{_MONTH})\b",
        _date,
    ),
    (Sort.DATE, rf"(?<=the )({_DAY}){_NTH}\b(?= (?:at|of|from|and|instead)|\W*$|,)", lambda day: (None, int(day[1]))),
    (Sort.UNIT, r"\b(?:apt|apartment|flat|suite|unit|room)\.? #?(?P<code>\d{1,4}[a-z]?)\b", _code),
    (Sort.WEEKDAY, r"\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b", lambda match: _CALENDAR.weekday(match[0])),
    (Sort.WEEKDAY, r"\b(?-i:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b", lambda match: _CALENDAR.weekday(match[0])),
    (
        Sort.STREET,
        rf"\b(\d{{1,5}}[a-z]?),? ((?-i:[A-Z])[a-z']+)(?<! [ap]m) (?:(?-i:[A-Z])\w+ ){{0,2}}(?:{_STREETS})\b",
        lambda match: (match[1].lower(), match[2].lower()),
    ),
    (
        Sort.TIME,
        r"(?P<at>\bat )?(?:(?P<part>half past|quarter past|quarter to) )?(?<![\w.:#])(?P<hour>2[0-3]|[01]?\d)"
        r"(?:(?:(?P<colon>:)|[. ])(?P<minute>[0-5]\d))?(?P<clock> o'clock)?"
        r"(?P<end> ?[-–] ?\d\d?(?::\d\d)?(?: ?[ap]m)?)?"
        r"(?: ?(?P<half>[ap]\.?m\b\.?|(?<=\s)in the (?:morning|afternoon|evening)))?"
        r"(?(half)|(?(colon)|(?(clock)|(?(part)|(?(at)(?=\W*$|,| on | and | is )|(?!))))))"
        rf"(?: \(?(?P<zone>{'|'.join(_ZONES)})\b(?![+-]))?",
        _time,
    ),
    (Sort.TIME, r"(?<![\w.])(?P<hour>1[0-2]|[1-9]) (?P<minute>15|30|45)\b(?= on |\W*$)", _time),
    (Sort.TIME, r"\b(?:noon|midday)\b", lambda _: (frozenset({720}), ())),
    (Sort.CHANNEL, r"(?<!\w)#(?P<code>[a-z][a-z_-]+)\b(?!\d)", _code),
    (Sort.AMOUNT, r"(?<![\w.])(?P<number>\d{1,4})[ .](?P<cents>\d\d)\b(?![.%]\d| ?%| [a-z]+s\b)", _amount),
    (None, r"\b\d{1,4}(?:-\d{1,4})?-?(?:[a-z]{1,2}|[a-z]{3,8}\b)\b", str),
    (Sort.CODE, r"#(?P<code>\w*\d[\w-]*)", _code),
    (Sort.CODE, r"(?<![\w-])(?=[\w-]{0,40}\d)(?=[\w-]{0,40}[a-z])(?P<code>\w[\w-]{2,60})", _code),
    (Sort.CODE, rf"\b(?:{_LABELS})(?: is|:)? (?P<code>\d{{2,20}}\b(?! [a-z]+s\b)|(?-i:[A-Z]{{5,12}})\b)", _code),
    (
        Sort.NAME,
        rf"(?:(?<=\bto )|(?<=\bto the )|(?<=~ in )|(?<=\bon the )(?=\w+ (?:plan|tier)))"
        rf"(?!(?:{_MONTH}|\w+days?|dr|mr|ms|mrs)\b)(?P<code>(?-i:[A-Z][a-z]{{2,}}))\b",
        _code,
    ),
]
_COMPILED = [(sort, re.compile(pattern, re.IGNORECASE), read) for sort, pattern, read in _PATTERNS]
_MAY_HOLD_ONE = re.compile(r"[\d@#]|day\b|noon| dot |\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b|[A-Z]{5}|\b(?:to|the) [A-Z]")


def in_digits(text: str) -> str:
    """ "Forty-nine dollars" as "49 dollars", and "four four seven one" as "4471"."""
    if not _NUMBER_WORD.search(text):
        return text
    digits = str(alpha2digit(re.sub(r"\b[Aa] (?=hundred|thousand)", "one ", text), "en", 0))
    return _SPELLED_DIGITS.sub(lambda match: re.sub(r"\D", "", match[0].replace("oh", "0")), digits)


def mentions(cleaned: str) -> Iterator[Mention]:
    whole = left = in_digits(cleaned)
    if not _MAY_HOLD_ONE.search(whole):
        return
    for sort, pattern, read in _COMPILED:
        for match in list(pattern.finditer(left)):
            start, end = match.span()
            left = f"{left[:start]}{'~' * (end - start)}{left[end:]}"
            if sort:
                # "February 31" is no date.
                with suppress(ValueError, OverflowError):
                    yield Mention(sort, read(match), match[0].strip(), whole[max(0, start - 40) : start].lower())
