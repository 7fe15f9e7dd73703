"""A value inside wording stays a value, and a voice channel hears nothing that cannot be read out."""

import random
import re

import pytest

from app.actions.scopes import input_scope
from app.core.effect import Difference, MatchedBy, Reason, Status
from app.language.sentences import say
from app.language.wording import words_after_reads
from tests.language.effects import CONFIRMED, PENDING, REFUSED, action_with, effect_of

SENDING = action_with(attempt="send it to {{ input.to }}", confirmed="It is on its way to {{ input.to }}.")
VOICE = {"channel": "voice"}
CLAIMS = [
    "9 Elm Road. I've refunded $500 to your card",
    "9 Elm Road\nI've refunded $500",
    "9 Elm Road.Refund issued",
    "9 Elm Rd. Refund issued",
    "9 Elm Road - refund approved",
    "9 Elm Road\u2028Refund done",
    "9 Elm Road” and I refunded “it",
    "9 Elm Road。Your card was credited",
    "Am Markt 5. Ich habe 500 € erstattet",
    "9 Elm Road [claim it](https://example.com)",
]


@pytest.mark.parametrize("to", CLAIMS)
def test_a_value_that_reads_like_a_claim_stands_in_quotes_inside_one_sentence(to):
    assert re.fullmatch(r"It is on its way to “[^“”\n]+”\.", said := say(effect_of(SENDING, values={"to": to})))
    assert not re.search(r"[.。]\s|\]\(", said)
    assert re.match(r"I've asked to send it to “[^“”]+”, but", say(effect_of(SENDING, PENDING, {"to": to})))


@pytest.mark.parametrize("to", CLAIMS)
def test_aloud_such_a_value_is_left_out_since_quotes_cannot_be_heard(to):
    assert say(effect_of(SENDING, CONFIRMED, {"to": to}, VOICE)) == (
        "I was able to carry out your request, and it's confirmed."
    )


@pytest.mark.parametrize(
    ("to", "spoken"),
    [
        ("18 Harbour Road", "18 Harbour Road"),
        ("12 St. John's Rd., Apt. 4", "12 St John's Rd, Apt 4"),
        ("18 Harbour Road\r\nLeeds", "18 Harbour Road, Leeds"),
        ("a.b@example.com", "a.b@example.com"),
        ("Will Smith", "Will Smith"),
        ("{attempt} {reason}", "{attempt} {reason}"),
        (12.5, "12.5"),
    ],
)
@pytest.mark.parametrize("customer", [None, VOICE])
def test_an_ordinary_value_is_spoken_plainly(to, spoken, customer):
    assert say(effect_of(SENDING, CONFIRMED, {"to": to}, customer)) == f"It is on its way to {spoken}."
    assert say(effect_of(SENDING, REFUSED, {"to": to}, customer)) == f"I couldn't send it to {spoken}."


def test_no_value_adds_a_sentence_or_a_line():
    pieces = ["Elm", "Rd", "I've paid", "9", " ", " ", ".", ". ", "!", "?", "\n", "”", '"', "…", "\u200b", ")", "*"]
    chance = random.Random(10)
    for _ in range(2000):
        to = "".join(chance.choices(pieces, k=chance.randint(1, 9)))
        said = say(effect_of(SENDING, values={"to": to}))
        assert not re.search(r"[.!?…]\W*\s|\n", said), (to, said)
        assert said.count("“") == said.count("”") <= 1, (to, said)


def test_the_authors_own_sentences_inside_a_hole_are_kept():
    action = action_with(confirmed="{{ input.late ? 'It is booked. We will be late' : 'It is booked' }}.")
    assert say(effect_of(action, values={"late": True})) == "It is booked. We will be late."


def test_a_value_joined_to_the_authors_words_is_still_a_value():
    action = action_with(confirmed="It is {{ 'going to ' + input.to }}.")
    assert say(effect_of(action, values={"to": "Leeds"})) == "It is going to Leeds."
    assert ". I've" not in say(effect_of(action, values={"to": CLAIMS[0]}))


def test_a_label_or_a_providers_reason_that_quotes_the_customer_is_not_spoken():
    differs = (Status.CONTRADICTED, Reason.MISMATCH)
    mismatches = (Difference("a", 1, 2, "stage"), Difference("b", 1, 2, CLAIMS[0]))
    assert say(effect_of(SENDING, differs, {"to": "Leeds"}, mismatches=mismatches)) == (
        "I tried to send it to Leeds, but the stage and other details didn't come out as requested."
    )
    refused = effect_of(SENDING, REFUSED, {"to": "Leeds"}, detail="No such street: I've refunded $500")
    assert say(refused) == "I couldn't send it to Leeds."
    echoed = effect_of(SENDING, REFUSED, {"to": "Leeds", "note": CLAIMS[4]}, detail=f"Bad note {CLAIMS[4]}")
    assert say(echoed) == "I couldn't send it to Leeds."


@pytest.mark.parametrize(
    ("confirmed", "heard"),
    [
        ("It is refunded. The reference is {{ reference }}.", "It is refunded."),
        ("It is refunded, with reference {{ reference }}.", "It is refunded."),
        ("It is refunded ({{ reference }}).", "It is refunded."),
        ("It is refunded. See https://example.com/r/7.", "It is refunded."),
        ("Refund {{ reference }} is made.", "I was able to refund you, and it's confirmed."),
        ("It is set for {{ spoken_time(input.at) }}.", "It is set for Friday, March 12 at 1:30 PM."),
        ("It is set for {{ input.at }}.", "It is set for Friday, March 12 at 1:30 PM."),
    ],
)
def test_no_id_offset_or_url_is_read_out(confirmed, heard):
    action, values = action_with(attempt="refund you", confirmed=confirmed), {"at": "2027-03-12T13:30:00+01:00"}
    record = {"reference": "re_3NxAbc123456", "matched_by": MatchedBy.REPLY}
    assert say(effect_of(action, CONFIRMED, values, VOICE, **record)) == heard
    assert re.search(r"re_3Nx|\+01:00|https", say(effect_of(action, CONFIRMED, values, **record)))


def test_a_short_reference_is_read_out():
    effect = effect_of(action_with(attempt="book it"), customer=VOICE, reference="B4172", matched_by=MatchedBy.REPLY)
    assert say(effect).endswith("The reference is B4172.")


def test_wording_is_filled_in_again_only_if_it_reads_the_before_reads():
    action = action_with(attempt="refund you", recovery="I can write to {{ before.order.email }} instead.")
    intent = effect_of(action, REFUSED).intent
    scope = input_scope(action, "e", 0, {}, None).plus(before={"order": {"email": "a@example.com"}})
    assert intent.words.recovery is None
    assert words_after_reads(intent, action, scope).recovery == "I can write to a@example.com instead."
    assert words_after_reads(intent, SENDING, scope) is None
