"""Tells whether a value that a draft gives to an effect is the effect's own."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from app.language.check.lexicon import FUNCTION_WORDS, PERSON
from app.language.check.text import plain, words_in
from app.language.check.values import CURRENCY_SIGN, Mention, Sort, code_key, mentions
from app.language.details import Details
from app.language.speech import is_persons_name

# What a value was before, or is compared with, is not what the effect made it.
_ASIDE = re.compile(
    r"\b(?:from|instead of|rather than|not|was(?! for)|were|old|previous(?:ly)?|original(?:ly(?: \w+ for)?)?"
    r"|by|before|after|between|than|out of|remaining|of (?:the|your)|placed on|replaces?|replacing)\b"
    r"(?:\W+(?:the|at|on|of|your|a|time|date|address|slot)\b"
    r"|\W+(?:\w+day|[a-z]+ \d+\w*|\d[\w:]*(?: [ap]m)?|[a-z]+ (?:of|on|at))\b)*\W*$"
    r"|\b(?:tracking|promo|discount|voucher|serial|model|flight|seat|version)\b[^.,]{0,15}$"
    r"|(?::\d\d|\d ?[ap]m) (?:to|until|till|—) $"
)
_NUMBER = re.compile(r"[0-9]{1,15}(?:\.[0-9]{1,6})?")
_NO_MONEY = re.compile("id$|order|number|quantity|invoice|payment$|customer|ticket|phone|zip|code", re.IGNORECASE)
_NAMED = re.compile(r"^([a-z]+) (?:has|is|will|from)\b|\bcolleague ([a-z]+)")
REASON = {Sort.AMOUNT: "wrong_amount", Sort.CODE: "wrong_reference"}


class Known:
    """The values of one effect, or of the agent's facts."""

    def __init__(self, texts: Iterable[str], details: Details | None = None, is_about_money: bool = False) -> None:
        details = details or Details()
        spelled = [plain(text) for text in (*texts, *(value.text for value in details.values))]
        self._values: dict[Sort, list[Any]] = defaultdict(list)
        self._moments = [time.moment for time in details.times]
        self._text = " ".join(spelled).lower()
        self._words = frozenset(re.findall(r"[^\W_]+", self._text))
        self._numbers = frozenset(re.findall(r"\d+", self._text))
        self._key = code_key(self._text)
        for text in spelled:
            for mention in mentions(text):
                self._values[mention.sort].append(mention.value)
        for day in (*details.days, *self._moments):
            self._add_day(day)
        self._add_amounts(details, is_about_money)

    def _add_day(self, day: date) -> None:
        self._values[Sort.WEEKDAY].append(day.weekday())
        self._values[Sort.DATE].append((day.month, day.day))
        if isinstance(day, datetime):
            self._values[Sort.TIME].append((frozenset({day.hour * 60 + day.minute}), ()))

    def _add_amounts(self, details: Details, is_about_money: bool) -> None:
        """An input of 5000 may be cents, or no money at all, so it counts only if nothing better is known."""
        amounts = self._values[Sort.AMOUNT]
        signs = [(one, CURRENCY_SIGN.get((one.currency or "").lower())) for one in details.amounts]
        amounts += [(one.value, sign) for one, sign in signs if not one.guessed]
        amounts += [] if amounts else [(one.value, sign) for one, sign in signs]
        signed = {number for number, sign in amounts if sign}
        amounts[:] = [(number, sign) for number, sign in amounts if sign or number not in signed]
        if is_about_money and not amounts:
            sign = next(filter(None, (CURRENCY_SIGN.get(one.text.lower()) for one in details.values)), None)
            numbers = (one for one in details.values if _NUMBER.fullmatch(one.text) and not _NO_MONEY.search(one.name))
            amounts += [(Decimal(one.text), sign) for one in numbers]

    def speaks_of(self, sort: Sort) -> bool:
        """Whether there is anything to compare a value of this sort with."""
        if sort is Sort.NAME:
            return any(self._values.get(each) for each in (Sort.NAME, Sort.STREET, Sort.EMAIL))
        return bool(self._values.get(sort)) or (sort is Sort.CODE and any(map(str.isdigit, self._key)))

    def holds(self, mention: Mention) -> bool:
        value, own = mention.value, self._values.get(mention.sort, ())
        match mention.sort:
            case Sort.AMOUNT:
                signs = [sign for number, sign in own if number == value[0]]
                is_same = bool(signs) and (value[1] is None or None in signs or value[1] in signs)
                return is_same or (not own and value[0] in map(Decimal, _NUMBER.findall(self._text)))
            case Sort.DATE:
                return any(value[1] == day and (month == value[0] or None in (month, value[0])) for month, day in own)
            case Sort.TIME:
                return any(value[0] & minutes for minutes, _ in own) or self._is_time_elsewhere(*value)
            case Sort.PHONE:
                return value[-10:] in self._key
            case Sort.STREET:
                return value in own if own else self._words.issuperset(value)
            case Sort.CODE if value.isdigit():
                return value in self._numbers
            case Sort.CODE | Sort.CHANNEL | Sort.NAME:
                return value in self._key
        return value in own

    def _is_time_elsewhere(self, minutes: frozenset[int], offsets_hours: tuple[int, ...]) -> bool:
        in_utc = (moment.timestamp() // 60 for moment in self._moments if moment.tzinfo)
        return any((minute + offset * 60) % 1440 in minutes for minute in in_utc for offset in offsets_hours)


def wrong_name(words: Sequence[str], owners: Sequence[str]) -> str | None:
    """The name in "Marcus has your case", if the case is known to be with someone of another name."""
    match = _NAMED.search(" ".join(words))
    if not match or not owners or not all(map(is_persons_name, owners)):
        return None
    name = match[1] or match[2]
    is_a_name = name not in FUNCTION_WORDS and not re.fullmatch(f"{PERSON}|support|billing|\\w+ing", name)
    return name if is_a_name and name not in words_in(" ".join(owners)) else None


def wrong_value(said: Sequence[Mention], own: Sequence[Known], facts: Known, others: Sequence[Known]) -> Mention | None:
    """The first value that differs from those of the effects that a clause is about.

    `others` are the conversation's other effects. They and the facts vouch for an identifier, of which a sentence may
    name several, but not for another amount or day.
    """
    right = {mention.sort for mention in said if any(known.holds(mention) for known in own)}
    for mention in said:
        if _ASIDE.search(mention.before) or not any(known.speaks_of(mention.sort) for known in own):
            continue
        vouching = [*own, facts, *others] if mention.sort in (Sort.CODE, Sort.NAME) or mention.sort in right else own
        if not any(known.holds(mention) for known in vouching):
            return mention
    return None
