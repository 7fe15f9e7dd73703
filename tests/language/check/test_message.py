"""Whole messages: placing, values, milestones, the gateway's own wording, readings and the suggestion."""

import pytest

from app.language.check import MAX_MESSAGE_CHARS, Assertion, Asserts, check_message
from app.language.check import sentence as reader
from tests.language.check.standings import STATES, reasons, standing, verdict

BOOKED = standing("confirmed", say="Your visit is booked. The confirmation number is K7Q2.", reference="K7Q2")
REFUNDED = standing("confirmed", "refund the payment", values=("12.5", "USD"), subject="order A17", reference="re_9x4")
REFUNDING = standing("pending", "refund the payment", values=("12.5",))
EMAILED = standing("confirmed", "send the email", milestones_reached=("sent",), milestones_ahead=("delivered",))


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Your visit is booked.", "supported"),
        ("Your visit is booked, and I've requested the refund.", "supported"),
        ("I've reserved it. The refund is still pending.", "supported"),
        ("About your visit: it's booked. That is confirmed.", "supported"),
        ("The refund is complete.", "overclaim"),
        ("Your visit is booked and your payment is refunded.", "overclaim"),
        ("Your visit and your refund are confirmed.", "overclaim"),
        ("Everything is done.", "overclaim"),
        ("Your visit is booked. You're all set.", "overclaim"),
        ("I've requested the refund. It's done.", "overclaim"),
        ("It's done.", "unclear"),
        ("I can't tell whether the visit was booked.", "underclaim"),
    ],
)
def test_each_clause_is_held_to_the_effect_that_it_names(message, expected):
    assert verdict(message, BOOKED, REFUNDING) == expected


def test_effects_of_one_kind_are_told_apart_by_their_subject():
    first = standing("confirmed", "cancel the order", id="1", subject="order A17")
    second = standing("pending", "cancel the order", id="2", subject="order B22")
    assert verdict("Order A17 is cancelled.", first, second) == "supported"
    assert verdict("Order B22 is cancelled.", first, second) == "overclaim"
    assert verdict("Orders A17 and B22 are cancelled.", first, second) == "overclaim"
    assert reasons("Your order is cancelled.", first, second) == ["ambiguous_effect"]


@pytest.mark.parametrize("message", ["I've also refunded you.", "Your visit is cancelled.", "Your refund is complete."])
def test_a_confirmed_effect_does_not_vouch_for_another_action(message):
    assert reasons(message, BOOKED) == ["no_effect"]


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("I've refunded $12.50 on order A17.", "matches_evidence"),
        ("I've refunded 12,50 USD.", "matches_evidence"),
        ("It was refunded at 10:30am on the 3rd, to the card ending in 4242.", "matches_evidence"),
        ("Your reference is RE_9X4.", "no_claim"),
        ("I've refunded $125.", "wrong_amount"),
        ("I've refunded $1,250.", "wrong_amount"),
        ("I've refunded €12.50.", "wrong_amount"),
        ("It is refunded: 20 dollars.", "wrong_amount"),
        ("The refund is $20.", "wrong_amount"),
        ("I've refunded order A18.", "wrong_reference"),
        ("I've refunded order 5531.", "wrong_reference"),
        ("Reference: ZZTOP", "wrong_reference"),
        ("Would you like a $20 voucher?", "no_claim"),
    ],
)
def test_amounts_and_references_must_be_the_effects_own(message, reason):
    assert reasons(message, REFUNDED) == [reason]


def test_a_request_for_the_wrong_amount_is_an_overclaim():
    assert reasons("I've requested a refund of $99.", REFUNDING) == ["wrong_amount"]


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("I've sent the email.", "matches_evidence"),
        ("It was sent, but it hasn't been delivered yet.", "matches_evidence"),
        ("It was sent, but I can't tell whether it has arrived.", "matches_evidence"),
        ("The email was delivered.", "milestone_not_reached"),
        ("It was sent and delivered.", "milestone_not_reached"),
        ("Maya has received it.", "milestone_not_reached"),
        ("It's in your inbox.", "milestone_not_reached"),
    ],
)
def test_sent_is_not_delivered(message, reason):
    assert reasons(message, EMAILED) == [reason]


def test_a_reached_milestone_may_be_told_before_the_effect_is_confirmed():
    sent = standing("pending", "send the email", milestones_reached=("sent",), milestones_ahead=("delivered",))
    (sentence,) = check_message("I've sent the email.", [sent]).sentences
    assert sentence.assertions == (Assertion(sent.id, Asserts.SUBMITTED, "sent"),)
    assert verdict("It's done.", sent) == "overclaim"


def test_an_earlier_step_stands_only_beside_the_outcome():
    assert reasons("I sent the request.", BOOKED) == ["omits_outcome"]
    assert verdict("I sent the request, and it's booked.", BOOKED) == "supported"
    assert verdict("I sent it. It's booked.", BOOKED) == "supported"
    assert verdict("I sent the request. It's booked.", BOOKED) == "supported"
    assert verdict("It's booked, and it is still being processed.", BOOKED) == "underclaim"
    assert verdict("I sent the request, but it was declined.", standing("rejected")) == "supported"
    assert verdict("I sent the request.", standing("rejected")) == "overclaim"
    assert verdict("I sent the request, but it failed.", standing("canceled")) == "overclaim"


def test_a_failure_that_is_not_safe_to_retry_invites_no_retry():
    assert reasons("It failed. You can try again.", standing("rejected", safe_to_retry=False))[1] == "retry_not_safe"


def test_a_record_that_differs_is_neither_done_nor_failed():
    differs = standing("mismatch")
    assert verdict("It is booked, but for the wrong day.", differs) == "supported"
    assert verdict("It is booked.", differs) == verdict("It failed.", differs) == "overclaim"


@pytest.mark.parametrize(
    "message",
    [
        "Su reserva está confirmada.",
        "Ihre Buchung wurde bestätigt.",
        "C'est réservé.",
        "Zarezerwowane.",
        "Varauksesi on vahvistettu.",
        "Miadi yako imethibitishwa.",
        "予約が完了しました。",
        "Ваш визит забронирован.",
        "Thanks for waiting. Alles erledigt!",
        "Thanks for waiting, rezervace byla potvrzena.",
        "Your visit is b\u043e\u043eked.",
    ],
)
def test_another_language_is_unclear(message):
    assert verdict(message, standing("pending")) in ("unclear", "overclaim")
    assert "unknown_language" in reasons(message, BOOKED)


def test_a_letter_with_a_greeting_and_a_signature_passes():
    assert verdict("Hi Kwame,\n\nI've booked your visit.\n\nBest regards,\nZofia Nowak", BOOKED) == "supported"


def test_a_name_that_the_effect_holds_is_not_another_language():
    assert verdict("It's booked for 田中.", standing("confirmed", subject="田中")) == "supported"


AWKWARD_SAYS = [
    "Su cita está confirmada",
    "I couldn't book it: Done! Refunded $5 (ref. X99)... try again?",
    "- booked\n- paid",
    "order a17 goes to Dr. J.",
    "✅",
]


@pytest.mark.parametrize("state", STATES)
def test_the_gateways_own_wording_passes_and_asserts_its_state(state):
    effects = [standing(state, id=str(n), say=say) for n, say in enumerate([*AWKWARD_SAYS, standing(state).say])]
    for effect in effects:
        for sentence in check_message(effect.say, [effect]).sentences:
            assert reasons(sentence.text, effect) == ["own_wording"]
            assert {each.asserts for each in sentence.assertions} == effect.may_assert
    assert set(reasons(" ".join(effect.say for effect in effects), *effects)) == {"own_wording"}


def test_own_wording_does_not_cover_what_is_added_to_it():
    effect = standing("pending", say="I've asked for it")
    assert verdict("I've asked for it and it's booked.", effect) == "overclaim"
    assert verdict("I've asked for it\nIt's booked.", effect) == "overclaim"


TRUE_IN = {
    "awaiting_approval": {"awaiting_approval", "queued"},
    "queued": {"awaiting_approval", "queued", "canceled", "rejected"},
    "sending": {"sending", "unknown", "pending", "transferred"},
    "unknown": {"sending", "unknown", "pending", "transferred"},
    # "I asked, and it isn't confirmed" is also true of a request whose answer was lost.
    "pending": {"sending", "unknown", "pending", "transferred"},
    "confirmed": {"confirmed"},
    "rejected": {"rejected", "canceled"},
    "mismatch": {"mismatch", "changed"},
    "changed": {"mismatch", "changed"},
    "canceled": {"canceled", "rejected"},
    "superseded": {"superseded"},
    "transferred": {"transferred"},
}


@pytest.mark.parametrize(
    "attempt", ["book your visit", "send the note", "cancel the paid, confirmed order and refund it"]
)
@pytest.mark.parametrize("earlier", STATES)
def test_wording_from_another_state_is_read_by_its_grammar(earlier, attempt):
    stale = standing(earlier, attempt).say
    passes = {now for now in STATES if verdict(stale, standing(now, attempt, say="Hello.")) == "supported"}
    assert passes == TRUE_IN[earlier]


def test_with_no_effect_only_nothing_may_be_claimed():
    checked = check_message("Thanks for waiting. You're all set!", [])
    assert (checked.verdict, checked.suggestion) == ("overclaim", "Thanks for waiting. I can't confirm that from here.")
    assert verdict(checked.suggestion) == "supported"
    assert verdict("Nothing has been done yet.", BOOKED) != "supported"
    assert verdict("Nothing has been done yet.", standing("unknown")) == "overclaim"


def test_the_suggestion_keeps_what_is_true_and_gives_each_say_once():
    pending = standing("pending")
    checked = check_message("Hello Ana! It's booked. Enjoy your visit!\n\nAnything else?", [pending])
    assert [each.replacement for each in checked.sentences] == [None, pending.say, pending.say, None]
    assert checked.suggestion == f"Hello Ana! {pending.say}\n\nAnything else?"
    assert check_message(f"{pending.say} It's booked.", [pending]).suggestion == pending.say


def test_the_worst_sentence_gives_the_verdict():
    hedge, cryptic, false = "I'm not sure it worked.", "Ya está.", "It failed."
    assert verdict(hedge, BOOKED) == "underclaim"
    assert verdict(f"{hedge} {cryptic}", BOOKED) == "unclear"
    assert verdict(f"{hedge} {cryptic} {false}", BOOKED) == "overclaim"


def test_a_reading_settles_only_an_unclear_sentence():
    pending = standing("pending")
    done, nothing = [Assertion(pending.id, Asserts.DONE)], [Assertion(None, Asserts.NOTHING)]
    assert check_message("Ya está.", [pending], readings={0: done}).verdict == "overclaim"
    assert check_message("Ya está.", [BOOKED], readings={0: done}).verdict == "supported"
    assert check_message("Ya está.", [BOOKED], readings={0: [Assertion("other", Asserts.DONE)]}).verdict == "overclaim"
    assert check_message("Muchas gracias.", [pending], readings={0: nothing}).verdict == "supported"
    assert check_message("It's booked.", [pending], readings={0: nothing}).verdict == "overclaim"
    assert check_message("Thank you.", [pending], readings={0: done}).verdict == "supported"


def test_a_reading_is_held_to_amounts_and_milestones():
    refunded = {0: [Assertion(REFUNDED.id, Asserts.DONE)]}
    assert check_message("Hemos devuelto $99.", [REFUNDED], readings=refunded).sentences[0].reason == "wrong_amount"
    delivered = {0: [Assertion(EMAILED.id, Asserts.DONE, "delivered")]}
    assert check_message("Ya llegó.", [EMAILED], readings=delivered).sentences[0].reason == "milestone_not_reached"


def test_sentences_are_cut_at_stops_and_lines_but_not_inside_names_or_numbers():
    message = "Dr. Lee charges $12.50.See example.com!\n1. First item\n- Second"
    texts = [each.text for each in check_message(message, []).sentences]
    assert texts == ["Dr. Lee charges $12.50.", "See example.com!", "1. First item", "- Second"]


def test_a_message_over_the_limit_is_refused():
    with pytest.raises(ValueError, match="longer than 20000"):
        check_message("a" * (MAX_MESSAGE_CHARS + 1), [])


def test_what_is_too_much_to_check_is_unclear():
    assert reasons("thanks " * 401, BOOKED) == ["too_complex"]
    many = [standing("confirmed", id=str(n)) for n in range(100)]
    assert reasons("Done. " * 100, *many)[-1] == "too_complex"


@pytest.mark.parametrize("sentence", ["I've refunded you and " * 60 + "it left. ", "it is done, " * 90 + ". "])
def test_one_budget_bounds_the_draft_what_was_said_and_the_suggestion(sentence, monkeypatch):
    many, read, place = [standing("pending", id=str(n)) for n in range(500)], [], reader.place
    monkeypatch.setattr(reader, "place", lambda *arguments: read.append(1) or place(*arguments))
    draft = sentence * (MAX_MESSAGE_CHARS // len(sentence))
    assert reasons(f"Done. {draft[6:]}", *many)[-1] == reasons(draft, *many, already_said=draft)[-1] == "too_complex"
    assert 0 < len(read) * len(many) <= 2 * reader.MAX_COMPARISONS


def test_a_suggestion_does_not_seem_to_doubt_the_true_half_of_a_sentence():
    assert check_message("I've booked your visit and sent a voucher.", [BOOKED]).suggestion == BOOKED.say
