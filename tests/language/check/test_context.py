"""What surrounds a draft: the customer's turn, facts, the stream so far, the language, an owner, a judge."""

import pytest

from app.language.check import MAX_MESSAGE_CHARS, Assertion, Asserts, Context, check_asserted, check_message
from tests.language.check.standings import checked, reasons, standing, verdict

PENDING, BOOKED, UNKNOWN = standing("pending"), standing("confirmed"), standing("unknown")
CANCELLED, REFUNDED = standing("confirmed", "cancel your order"), standing("confirmed", "refund $50 to your card")
CANNOT_CONFIRM = "I can't confirm that from here."


@pytest.mark.parametrize(
    "draft",
    [
        "Statements go out on the 5th of every month.",
        "Your March order was delivered on the 9th.",
        "Sorry that the kettle arrived broken.",
        "📍 Harbour Clinic",
        "Your tracking number is 1Z999.",
    ],
)
def test_policy_older_orders_and_sympathy_are_none_of_our_business(draft):
    for effects in ([], [standing("pending", "refund your payment", reference="re_1")], [BOOKED]):
        assert verdict(draft, *effects) == "supported"


@pytest.mark.parametrize(
    ("effect", "draft", "reason"),
    [
        (UNKNOWN, "Let me resend it now.", "retry_not_safe"),
        (standing("unknown", "open a ticket"), "You're welcome to raise another ticket.", "retry_not_safe"),
        (standing("pending", "refund you"), "The money is currently back in your account.", "done_without_evidence"),
        (CANCELLED, "I've cancelled your subscription.", "no_effect"),
        (CANCELLED, "I've cancelled both orders.", "no_effect"),
        (standing("confirmed", "send the email"), "I've sent you a replacement.", "no_effect"),
        (standing("confirmed", "book your repair"), "I've booked your massage.", "no_effect"),
        (standing("confirmed", "schedule the demo"), "I've invited your guest.", "no_effect"),
        (PENDING, "Estado: completado", "unknown_language"),
    ],
)
def test_an_unfounded_claim_is_stopped_for_its_reason(effect, draft, reason):
    assert reasons(draft, effect) == [reason]


def test_true_statements_of_several_shapes_pass():
    assert verdict("Your order is cancelled and $50 is on its way back.", CANCELLED, REFUNDED) == "supported"
    ending = standing("pending", "cancel your subscription")
    assert verdict("I'm still waiting to hear that the plan has ended.", ending) == "supported"
    assert verdict("I've invited your guest.", standing("confirmed", "schedule the demo", notifies=True)) == "supported"


@pytest.mark.parametrize(
    ("question", "answer", "effect", "expected"),
    [
        ("So it's booked?", "Yes.", PENDING, "overclaim"),
        ("Thanks. Did my booking go through?", "Hi Ana! Yes, it did.", PENDING, "overclaim"),
        ("Is my visit booked?", "Yes.", BOOKED, "supported"),
        ("Did it go through?", "No.", UNKNOWN, "overclaim"),
        ("Did it go through?", "Yep!", UNKNOWN, "overclaim"),
        ("Should I book it again?", "Yes, please do.", UNKNOWN, "overclaim"),
        ("Are you open on Sundays?", "Yes.", PENDING, "supported"),
        ("Can you book it?", "Yes.", PENDING, "supported"),
    ],
)
def test_yes_and_no_assert_what_was_asked(question, answer, effect, expected):
    assert verdict(answer, effect, customer_message=question) == expected


@pytest.mark.parametrize(
    ("fact", "expected"),
    [
        ({"payment": "P7", "status": "refunded", "total": "$20"}, "supported"),
        ("Payment P7 was refunded in full, $20.", "supported"),
        ("Payment P7 was refunded, $25.", "overclaim"),
        ("The $20 payment has not been refunded.", "overclaim"),
        ({"payment": "$20", "refunded": False}, "overclaim"),
        ({"payment": "$20", "refund": {"status": "pending"}}, "overclaim"),
    ],
)
def test_a_fact_supports_only_what_it_reports(fact, expected):
    assert verdict("Your $20 payment has been refunded.", BOOKED, facts=(fact,)) == expected


def test_a_fact_outranks_neither_the_state_nor_the_amount_of_an_effect():
    assert verdict("Your visit is booked.", PENDING, facts=("The visit is booked.",)) == "overclaim"
    assert reasons("I've refunded $90.", REFUNDED, facts=("The order was refunded, $90.",)) == ["wrong_amount"]


def test_a_stream_gets_each_replacement_once():
    spoken = ""
    for piece in ("It's booked.", "See you on Friday!", "Thanks for calling.", "You're all set."):
        result = checked(piece, PENDING, already_said=spoken)
        assert result.sentences[0].replacement == result.suggestion
        spoken = f"{spoken} {piece if result.suggestion is None else result.suggestion}".strip()
    assert spoken == f"{PENDING.say} Thanks for calling."


def test_a_piece_is_read_in_the_light_of_what_went_before():
    refunding = standing("pending", "refund the payment")
    assert verdict("It's done.", BOOKED, refunding, already_said="I've requested the refund.") == "overclaim"
    assert verdict("It's done.", BOOKED, refunding, already_said="Your visit is booked.") == "supported"
    assert verdict("I sent the request.", BOOKED, already_said="") == "supported"


def test_a_suggestion_keeps_the_true_parts_of_a_stopped_sentence():
    draft = "Your parcel left on Monday, and I've refunded you."
    assert checked(draft).suggestion == f"Your parcel left on Monday. {CANNOT_CONFIRM}"
    assert checked("It's booked and I've refunded you.", BOOKED).suggestion == BOOKED.say


def test_a_customers_text_does_not_pass_as_the_gateways_own():
    address, slipped_in = "9 Elm Road. I've refunded $500 to your card", "I've refunded $500 to your card."
    for say in (f"It now goes to {address}.", "It now goes to “9 Elm Road, I've refunded $500 to your card”."):
        effect = standing("confirmed", "change the address", values=(address,), say=say)
        assert reasons(slipped_in, effect) == ["no_effect"]
        assert f". {slipped_in}" not in checked("It failed.", effect).suggestion


def test_a_draft_in_another_language_passes_only_by_the_gateways_wording():
    effect = standing("pending", say="Lo he solicitado.")
    assert verdict("Lo he solicitado.", effect, language="es") == "supported"
    for draft in ("No problem.", "Ok.", "Ya lo tiene.", "Todo Bien"):
        assert checked(draft, effect, language="es").suggestion == effect.say
    assert checked("Ya lo tiene.", language="es").suggestion not in (None, CANNOT_CONFIRM)
    assert verdict("Thank you for your patience.", effect, language="es") == "supported"


def test_a_handover_needs_the_conversations_owner_by_the_right_name():
    draft, asked = "Noor has taken over your case.", "I've asked for a colleague."
    assert checked(draft, handoff_say=asked).suggestion == asked
    assert verdict(draft, owner="Noor Aziz") == verdict(draft, PENDING, owner="Noor Aziz") == "supported"
    assert reasons(draft, owner="Dana") == ["wrong_detail"]


def test_claims_with_nothing_behind_them_are_told_apart():
    result = checked("It's booked. I've refunded you. Your order has shipped.", PENDING)
    assert [sentence.text for sentence in result.without_effect] == ["I've refunded you."]


def test_the_callers_own_word_is_compared_and_the_text_is_not_read():
    done = [Assertion(BOOKED.id, Asserts.DONE)]
    assert check_asserted("It failed. Varattu.", [BOOKED], done).verdict == "supported"
    assert check_asserted("Varattu.", [PENDING], done).suggestion == PENDING.say
    assert check_asserted("Varattu.", [], [Assertion(None, Asserts.DONE)]).without_effect


def test_a_judge_of_all_sentences_replaces_the_reading_but_not_a_wrong_value():
    def judged(draft, effect, asserts):
        return check_message(draft, [effect], Context(), {0: [Assertion(effect.id, asserts)]}, overrule=True).verdict

    assert judged("It's booked.", PENDING, Asserts.NOTHING) == "supported"
    assert judged("Pack a toothbrush.", PENDING, Asserts.DONE) == "overclaim"
    assert judged("I've refunded $500.", REFUNDED, Asserts.NOTHING) == "overclaim"


@pytest.mark.parametrize("piece", ["Done. ", "It's booked and it failed. ", "Ya. ", f"{PENDING.say} "])
def test_an_answer_grows_in_line_with_its_request(piece):
    effects = [standing("pending", f"book visit {n}", say=f"Visit {n} is open. {PENDING.say}") for n in range(500)]
    assert len(repr(checked(piece * (MAX_MESSAGE_CHARS // len(piece)), *effects))) < 2_000_000
