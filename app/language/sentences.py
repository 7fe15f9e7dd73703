"""The sentence for the customer in each state: a pure function of the stored effect and the catalogues."""

import re
from dataclasses import dataclass
from functools import lru_cache

from app.actions.functions.spoken import fill, joined
from app.core.claims import MayAssert, NextAction, is_at_work, is_transferred, may_assert, row_of
from app.core.effect import Effect, GateKind, HandoffState, Reason, Status
from app.core.words import UNNAMED_ATTEMPT, Translated, Words
from app.language.catalog import is_english, language_for, messages, stock
from app.language.details import details, seen_reference
from app.language.sentences_stock import Line
from app.language.speech import as_data, business_reason, clause, is_persons_name, is_prose, needs_quotes
from app.language.voice import aloud, is_speakable

MAX_SPOKEN_PARTS = 5


@dataclass(frozen=True)
class Stock:
    """`say` is one sentence, to which what happens next may be added. The others stand in for it."""

    say: Line
    while_working: Line | None = None
    """As long as the gateway is still at work on the effect, and the action has no `follow_up`."""
    with_reason: Line | None = None
    with_parts: Line | None = None


_CANNOT_SEND = Stock(Line.NOT_SENT_YET, Line.STILL_SENDING)
_UNKNOWN = Stock(Line.UNKNOWN, Line.UNKNOWN_CHECKING)
_ASKED = Stock(Line.ASKED, Line.ASKED_CHECKING)
_FAILED = Stock(Line.FAILED, with_reason=Line.FAILED_BECAUSE)

STOCK: dict[tuple[Status, Reason], Stock] = {
    (Status.AWAITING_APPROVAL, Reason.APPROVAL_REQUIRED): Stock(Line.NEEDS_APPROVAL),
    (Status.QUEUED, Reason.READY): Stock(Line.WAITING),
    (Status.QUEUED, Reason.BEHIND_EARLIER): Stock(Line.WAITING),
    (Status.QUEUED, Reason.PAUSED): Stock(Line.ON_HOLD),
    (Status.QUEUED, Reason.UNREACHABLE): _CANNOT_SEND,
    (Status.QUEUED, Reason.THROTTLED): _CANNOT_SEND,
    (Status.QUEUED, Reason.CREDENTIALS_UNAVAILABLE): _CANNOT_SEND,
    (Status.SENDING, Reason.IN_FLIGHT): Stock(Line.TRYING),
    (Status.UNKNOWN, Reason.NO_REPLY): _UNKNOWN,
    (Status.UNKNOWN, Reason.UNCLEAR_REPLY): _UNKNOWN,
    (Status.UNKNOWN, Reason.NOT_FOUND): _UNKNOWN,
    (Status.UNKNOWN, Reason.NOT_VISIBLE): _UNKNOWN,
    (Status.UNKNOWN, Reason.REPORTED): _UNKNOWN,
    (Status.UNKNOWN, Reason.RESTORED): Stock(Line.RESTORED, Line.RESTORED_CHECKING),
    (Status.UNKNOWN, Reason.MULTIPLE_MATCHES): Stock(Line.SEVERAL_FOUND),
    (Status.UNKNOWN, Reason.UNPROVEN_MATCH): Stock(Line.ONE_FOUND),
    (Status.PENDING, Reason.PROVIDER_WORKING): _ASKED,
    (Status.ACKNOWLEDGED, Reason.ACCEPTED): _ASKED,
    (Status.ACKNOWLEDGED, Reason.RECORD_FOUND): _ASKED,
    (Status.ACKNOWLEDGED, Reason.RECHECKING): Stock(Line.IN_DOUBT, Line.IN_DOUBT_CHECKING),
    (Status.ACKNOWLEDGED, Reason.NOTHING_TO_COMPARE): Stock(Line.RECEIVED),
    (Status.CONFIRMED, Reason.READ_MATCHED): Stock(Line.DONE),
    (Status.CONFIRMED, Reason.OPERATOR_HAPPENED): Stock(Line.DONE_SAYS_COLLEAGUE),
    (Status.CONTRADICTED, Reason.PROVIDER_FAILED): _FAILED,
    (Status.CONTRADICTED, Reason.MISMATCH): Stock(Line.DIFFERS, with_parts=Line.DIFFERS_IN),
    (Status.CONTRADICTED, Reason.CHANGED_LATER): Stock(
        Line.CHANGED, with_reason=Line.CHANGED_BECAUSE, with_parts=Line.CHANGED_IN
    ),
    (Status.CONTRADICTED, Reason.RECORD_MISSING): Stock(Line.NO_RECORD),
    (Status.CONTRADICTED, Reason.OPERATOR_DID_NOT_HAPPEN): Stock(Line.FAILED_SAYS_COLLEAGUE),
    (Status.REJECTED, Reason.PROVIDER_REFUSED): _FAILED,
    (Status.REJECTED, Reason.GATEWAY_MISCONFIGURED): Stock(Line.FAILED_ON_OUR_SIDE),
    (Status.CANCELED, Reason.DENIED): Stock(Line.NOT_APPROVED),
    (Status.CANCELED, Reason.APPROVAL_EXPIRED): Stock(Line.NOT_APPROVED_IN_TIME),
    (Status.CANCELED, Reason.WITHDRAWN): Stock(Line.WITHDRAWN),
    (Status.CANCELED, Reason.REPLACED): Stock(Line.REPLACED_UNSENT),
    (Status.CANCELED, Reason.SEND_EXPIRED): Stock(Line.NOT_SENT_IN_TIME),
    (Status.CANCELED, Reason.NOT_RECORDED): Stock(Line.NEVER_SENT),
    (Status.SUPERSEDED, Reason.REPLACED): Stock(Line.REPLACED),
}
AT_GATE: dict[tuple[GateKind, Reason], Stock] = {
    (GateKind.AFTER, Reason.BEHIND_EARLIER): Stock(Line.AFTER_HOLDS),
    (GateKind.AFTER, Reason.DENIED): Stock(Line.AFTER_STOPPED),
    (GateKind.BEFORE, Reason.UNREACHABLE): Stock(Line.BEFORE_HOLDS),
    (GateKind.BEFORE, Reason.DENIED): Stock(Line.BEFORE_STOPPED, with_reason=Line.FAILED_BECAUSE),
    (GateKind.BUDGET, Reason.APPROVAL_REQUIRED): Stock(Line.BUDGET_HOLDS),
    (GateKind.BUDGET, Reason.DENIED): Stock(Line.BUDGET_STOPPED),
    **{(kind, Reason.DENIED): Stock(Line.NEVER_SENT) for kind in (GateKind.PAUSE, GateKind.LANE, GateKind.RATE)},
}
_UNNAMED = {Line.ASKED: Line.ASKED_UNNAMED, Line.ASKED_CHECKING: Line.ASKED_CHECKING_UNNAMED}
_UNTRANSLATED = Translated()
# German closes {request} with a comma, which the sentence's own punctuation replaces.
_SPARE_COMMA = re.compile(r",(?=[.,:]( |$))")


def language_of(effect: Effect) -> str:
    """The language of `say`, unless another is asked for."""
    return language_for(effect.words.language)


def _wording(words: Words, language: str) -> Words | Translated:
    if is_english(language):
        return words
    return words.translated if words.translated and _is_customers(words, language) else _UNTRANSLATED


def _is_customers(words: Words, language: str) -> bool:
    return language.partition("-")[0] == words.language.partition("-")[0]


def _heard(effect: Effect, text: str | None) -> str | None:
    # A purged effect no longer knows its channel.
    return aloud(text) if effect.words.voice or effect.purged else text


def _translate(effect: Effect, language: str, *spellings: str) -> str | None:
    """A label or a reason, both of which are stored in English."""
    wording = _wording(effect.words, language)
    if isinstance(wording, Words):
        return spellings[0]
    found = (known.get(text) for known in (wording.phrases, messages(language)) for text in spellings)
    return next(filter(None, found), None)


def _own_sentence(effect: Effect, language: str) -> str | None:
    return _heard(effect, effect.sentence) if _is_customers(effect.words, language) else None


def _repeats_the_customer(reason: str, effect: Effect) -> bool:
    """Whether the provider's reason holds an input that wording would have put in quotes."""
    given = (value.text.strip(".!? ") for value in details(effect).values)
    return any(text.lower() in reason.lower() and needs_quotes(text) for text in given)


def _reason(effect: Effect, language: str) -> str | None:
    if effect.reason is Reason.DENIED:
        # The detail has the same `else`, but with the customer's values as they came.
        own = _own_sentence(effect, language)
        return own and (own.rstrip(".") if language.startswith("de") else clause(own))
    if not (english := business_reason(effect.detail)) or _repeats_the_customer(english, effect):
        return None
    capital = english[0].upper() + english[1:]
    text = _heard(effect, _translate(effect, language, english, capital, f"{capital}."))
    return text and clause(text)


def _parts(effect: Effect, language: str) -> str | None:
    """The labels of the fields that differ. One may be a name from the input, and so any text."""
    labels = [
        None if is_prose(label) else _heard(effect, _translate(effect, language, as_data(label)))
        for label in dict.fromkeys(mismatch.label for mismatch in effect.mismatches)
    ]
    named = list(dict.fromkeys(filter(None, labels)))
    if named and (not all(labels) or len(named) > MAX_SPOKEN_PARTS):
        named[MAX_SPOKEN_PARTS - 1 :] = [stock(Line.OTHER_DETAILS, language)]
    return joined(named, language) if named else None


def _what_is_next(effect: Effect, language: str) -> str | None:
    if is_transferred(effect):
        return stock(Line.OWNER_ACCEPTED, language)
    if effect.status is Status.CONFIRMED:
        # Once the case is closed, a person has dealt with the second record.
        return stock(Line.ALSO_DOUBLED, language) if effect.doubles and effect.open_handoff else None
    wording = _wording(effect.words, language)
    if not effect.settled:
        if effect.open_handoff:
            return stock(Line.OWNER_ASKED_FOR, language)
        return _heard(effect, wording.follow_up) if is_at_work(effect) else None
    # Beside a record that exists, an offer of something else would invite a second one.
    has_failed = MayAssert.FAILED in may_assert(effect) and row_of(effect).next_action is not NextAction.CONTINUE
    return _heard(effect, wording.recovery) if has_failed else None


@lru_cache(maxsize=1024)
def _about(pattern: str, request: str) -> str:
    """The pattern with {request} spelled out, which leaves only the effect's own holes."""
    text = _SPARE_COMMA.sub("", fill(pattern, {"request": request}))
    return text[0].upper() + text[1:]


def _stock_sentence(effect: Effect, language: str, is_followed: bool, among_others: bool) -> str:
    row = (effect.gate and AT_GATE.get((effect.gate.kind, effect.reason))) or STOCK[effect.status, effect.reason]
    line, holes = row.say, {}
    if effect.doubles and effect.reason is Reason.MULTIPLE_MATCHES:
        line = Line.DOUBLED
    elif row.while_working and not is_followed and is_at_work(effect):
        line = row.while_working
    elif row.with_parts and (parts := _parts(effect, language)):
        line, holes = row.with_parts, {"parts": parts}
    elif row.with_reason and not effect.mismatches and (reason := _reason(effect, language)):
        line, holes = row.with_reason, {"reason": reason}
    attempt, request = _heard(effect, _wording(effect.words, language).attempt), Line.REQUEST
    if not attempt or attempt == UNNAMED_ATTEMPT:
        line, request = _UNNAMED.get(line, line), Line.ONE_REQUEST if among_others else Line.YOUR_REQUEST
        attempt = stock(Line.ONE_ATTEMPT if among_others else Line.UNNAMED_ATTEMPT, language)
    pattern = _about(stock(line, language), stock(request, language))
    return fill(pattern, holes | {"attempt": attempt}) if holes else pattern.replace("{attempt}", attempt)


def pattern_of(status: Status, reason: Reason) -> str:
    """A state's English, with {attempt} for the action's own words."""
    row = STOCK[status, reason]
    return _about(row.while_working or row.say, Line.REQUEST)


def _reference(effect: Effect, language: str) -> str | None:
    reference = seen_reference(effect)
    if not reference or not (reference.isalnum() or (as_data(reference) == reference and not is_prose(reference))):
        return None
    if (effect.words.voice or effect.purged) and not is_speakable(reference):
        return None
    return stock(Line.REFERENCE, language, reference=reference)


def say(effect: Effect, language: str | None = None, *, among_others: bool = False) -> str:
    """The sentence in the customer's language, or in the one that is nearest to the tag `language`.

    `among_others` is for a text about several effects, in which "your request is done" would speak for them all.
    """
    language = language_for(language or effect.words.language)
    following = _what_is_next(effect, language)
    has_own_words = effect.reason is Reason.READ_MATCHED or (
        effect.status is Status.CONTRADICTED and effect.failure_reported
    )
    if not (lead := _own_sentence(effect, language) if has_own_words else None):
        lead = _stock_sentence(effect, language, following is not None, among_others)
        if effect.status is Status.CONFIRMED and not following:
            following = _reference(effect, language)
    return f"{lead} {following}" if following else lead


def correction(effect: Effect, language: str | None = None) -> str | None:
    if not effect.correction_owed:
        return None
    return f"{stock(Line.CORRECTION, language or language_of(effect))} {say(effect, language)}"


def say_handoff(state: HandoffState | None, language: str | None, owner: str | None = None) -> str:
    """The sentence for a conversation's own handoff, or for having none."""
    if state is HandoffState.REQUESTED:
        return stock(Line.HANDOFF_ASKED_FOR, language)
    if state is HandoffState.ACCEPTED and owner and is_persons_name(owner):
        return stock(Line.HANDOFF_ACCEPTED_BY, language, owner=owner)
    if state is HandoffState.ACCEPTED:
        return stock(Line.HANDOFF_ACCEPTED, language)
    # A closed handoff was passed on, and nobody has it now.
    return stock(Line.CANNOT_CONFIRM if state else Line.NO_HANDOFF, language)
