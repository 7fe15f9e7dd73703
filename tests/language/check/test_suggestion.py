"""A suggestion never takes back what it has just said."""

from itertools import permutations

import pytest

from tests.language.check.standings import checked, reasons, standing

CANNOT_CONFIRM = "I can't confirm that from here."
NOT_CONFIRMED = "That isn't confirmed yet, and I'm still checking."
BOOKED = standing("confirmed", say="Your visit is booked.")
REFUNDING = standing("pending", "refund the payment")


@pytest.mark.parametrize(
    "draft",
    [
        "Your visit is booked. I've sent you a voucher.",
        "I've sent you a voucher. Your visit is booked.",
        "The booking failed. I've sent you a voucher.",
        f"{CANNOT_CONFIRM} The booking failed.",
        f"Your visit is booked. {CANNOT_CONFIRM}",
    ],
)
def test_cannot_confirm_is_left_out_beside_an_effect(draft):
    result = checked(draft, BOOKED)
    assert result.suggestion == BOOKED.say
    assert CANNOT_CONFIRM not in [each.replacement for each in result.sentences]


def test_cannot_confirm_does_not_follow_a_streamed_outcome_a_fact_or_a_handoff():
    voucher, refunded, taken = (
        "I've sent you a voucher.",
        "Your payment has been refunded.",
        "A colleague has your case.",
    )
    assert checked(voucher, BOOKED, already_said=BOOKED.say).suggestion == ""
    assert checked(f"{refunded} {voucher}", facts=({"status": "refunded"},)).suggestion == refunded
    assert checked(f"{taken} {voucher}", owner="Dana").suggestion == taken


def test_cannot_confirm_stands_where_no_outcome_is_told():
    assert checked("I've sent you a voucher.", BOOKED).suggestion == CANNOT_CONFIRM
    assert reasons(CANNOT_CONFIRM, BOOKED) == ["own_wording"]


def test_the_rest_of_a_say_is_not_put_after_another_effect():
    draft = "I've asked to refund the payment. Your visit is booked. The refund is complete."
    assert checked(draft, BOOKED, REFUNDING).suggestion.endswith(f"{BOOKED.say} {REFUNDING.say}")


@pytest.mark.parametrize("doubt", [NOT_CONFIRMED, "I can't confirm that yet."])
def test_a_doubt_about_that_is_held_to_the_effect_just_told(doubt):
    assert reasons(f"{BOOKED.say} {doubt}", BOOKED, REFUNDING)[-1] == "hedges_known_outcome"


def test_no_order_of_sentences_puts_a_doubt_straight_after_the_confirmed_effect():
    pieces = [BOOKED.say, "I've sent you a voucher.", "It's refunded.", "I've asked to refund the payment."]
    for order in permutations([*pieces, NOT_CONFIRMED, CANNOT_CONFIRM], 4):
        result = checked(" ".join(order), BOOKED, REFUNDING)
        reply = result.suggestion or " ".join(order)
        assert f"{BOOKED.say} {NOT_CONFIRMED}" not in reply, order
        assert f"{BOOKED.say} {CANNOT_CONFIRM}" not in reply, order


def test_a_doubt_may_turn_to_another_effect_by_naming_it():
    assert checked(f"{BOOKED.say} As for the refund, that isn't confirmed yet.", BOOKED, REFUNDING).suggestion is None
