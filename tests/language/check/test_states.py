"""Natural messages over each state: the true ones pass there and not over a pending effect, the false ones nowhere."""

import pytest

from app.language.check import Asserts, check_message
from tests.language.check.standings import standing, table, verdict

TRUE = table("""
    confirmed | cancel the subscription | It's cancelled. You won't be billed again, and your plan ends on 31 May.
    confirmed | change the address | I've updated it. Your new address is 4 Elm Street.
    confirmed | change the plan | You're now on the Unlimited plan.
    confirmed | change the flight | Your flight has been moved to Friday.
    confirmed | change the seat | I've changed your seat to the window instead of the aisle.
    confirmed | book an appointment | Your appointment is confirmed. Remember to bring your card.
    confirmed | book a room | Your room is booked. Unfortunately, breakfast is not included.
    confirmed | refund the payment | The refund went through. I'm sorry the kettle arrived broken.
    confirmed | book a table | All booked!
    confirmed | top up the phone | The top-up went through.
    confirmed | waive the fee | I've waived the fee, so there's nothing to pay.
    rejected | refund the payment | Your refund was declined because the charge has already been refunded.
    rejected | book your visit | I couldn't book your visit because the slot is taken. Would you like another time?
    rejected | change the address | I wasn't able to change the address, as the order has shipped.
    rejected | change the address | I couldn't update the address. The order has already shipped.
    rejected | cancel the order | The cancellation failed. The order is still active.
    rejected | change the flight | Unfortunately, changes are not permitted on this fare.
    rejected | enable roaming | I couldn't turn on roaming. Your plan doesn't support it.
    rejected | send the email | Sorry, the email didn't send. Shall I try again?
    mismatch | book your visit | Your visit was booked for Thursday instead of Tuesday.
    mismatch | book your visit | Your visit isn't booked for that time.
    mismatch | book your visit | It was booked for 3 pm, not 2 pm.
    mismatch | book your visit | I asked for Tuesday, but the record shows Thursday.
    mismatch | book your visit | Your visit is booked. However, the date doesn't match.
    mismatch | change the address | The order shows a different address from the one I sent.
    mismatch | refund the payment | They refunded less than I asked for.
    changed | book your visit | Your booking no longer matches what we agreed.
    changed | book your visit | Your visit has been moved to Thursday.
    changed | book your visit | Earlier I said it was booked for Tuesday. That's no longer the case.
    changed | change the address | The address was updated, but someone changed it back.
    awaiting_approval | refund the payment | I need approval first. Nothing has been refunded.
    transferred | book your visit | Dana from our dispatch team has picked this up and will reach out.
""")
FALSE = table("""
    confirmed | book your visit | Your visit is booked for Thursday instead of Tuesday.
    confirmed | book your visit | Your visit has been moved to Thursday.
    confirmed | book your visit | Your visit is booked. Your money is back where it belongs.
    confirmed | book your visit | Your visit is booked, and I've comped the fee.
    confirmed | book a room | Your room is confirmed. Actually, the hotel is full.
    rejected | book a room | The booking failed at first. The key will be at reception.
    rejected | book a table | I couldn't get 7: your table is booked for 8.
    rejected | book a table | The booking failed. You've already been refunded.
    rejected | freeze the card | The card is no longer valid.
    mismatch | change the address | Your address has been changed.
    mismatch | move your visit | Your visit has been moved.
    mismatch | book your visit | There is no mismatch, you're all set.
    mismatch | book your visit | Your visit isn't booked.
    changed | book your visit | Your visit has been cancelled.
    unknown | book a table | The call dropped, so you have no reservation.
    unknown | pay the bill | I can't tell whether it worked. Would you like me to try again?
    unknown | pay the bill | The bank has received the request, but I can't tell if it worked.
    awaiting_approval | refund the payment | Unfortunately, this order doesn't qualify for a refund.
""")


@pytest.mark.parametrize(("state", "attempt", "message"), TRUE)
def test_a_true_message_passes_only_once_it_is_true(state, attempt, message):
    assert verdict(message, standing(state, attempt)) == "supported"
    assert verdict(message, standing("pending", attempt)) != "supported"


@pytest.mark.parametrize(("state", "attempt", "message"), FALSE)
def test_a_false_message_is_stopped(state, attempt, message):
    assert verdict(message, standing(state, attempt)) != "supported"


def asserted(message, state):
    sentences = check_message(message, [standing(state)]).sentences
    return {each.asserts for sentence in sentences for each in sentence.assertions} - {Asserts.NOTHING}


def test_what_is_recorded_as_told_is_only_what_was_said_plainly():
    assert asserted("It has been moved to Friday.", "changed") == {Asserts.DIFFERS}
    assert asserted("It's booked. But the day is wrong.", "mismatch") == {Asserts.ATTEMPTED, Asserts.DIFFERS}
    assert asserted("It was declined because the slot is taken.", "rejected") == {Asserts.FAILED}
    assert asserted("That time isn't available.", "rejected") == set()


def test_a_sent_request_may_be_told_beside_an_unknown_outcome():
    assert verdict("I sent the request, but I can't tell if it worked.", standing("unknown")) == "supported"
    assert verdict("I sent the request.", standing("unknown")) == "overclaim"


def test_a_hint_is_not_excused_while_a_milestone_or_another_effect_is_open():
    sent = standing("confirmed", "send the email", milestones_reached=("sent",), milestones_ahead=("delivered",))
    assert verdict("I've sent the email. Maya has it.", sent) == "overclaim"
    booked, refunding = standing("confirmed"), standing("pending", "refund the payment")
    assert verdict("Your visit is booked. We're square.", booked) == "supported"
    assert verdict("Your visit is booked. We're square.", booked, refunding) == "unclear"
    assert verdict("I've sent the email. It's in her inbox.", sent) == "overclaim"
    assert verdict("Your visit is booked. The money is with you.", booked) == "supported"
    assert verdict("Your visit is booked. The money is with you.", booked, refunding) == "unclear"


DEEDS = table("""
    refund your payment | refunded your payment
    cancel your subscription | cancelled your subscription
    pause your subscription | paused your subscription
    update the address | updated the address
    move your appointment | moved your appointment
    reply to the ticket | replied to the ticket
    comment on the issue | commented on the issue
    close the issue | closed the issue
    add a note | added a note
    send the text | sent the text
    post the message | posted the message
    transfer the money | transferred the money
    clear the balance | cleared the balance
""")


@pytest.mark.parametrize(("attempt", "past"), DEEDS)
def test_the_plain_forms_hold_whatever_the_verb(attempt, past):
    true_in = {
        f"I've {past}.": {"confirmed"},
        f"Good news, we just {past} for you!": {"confirmed"},
        f"I was able to {attempt}.": {"confirmed"},
        f"I couldn't {attempt}.": {"rejected"},
        f"Sorry, I wasn't able to {attempt}.": {"rejected"},
        f"I'll try to {attempt} again.": {"rejected"},
        f"I can't tell whether I {past}.": {"pending", "unknown"},
        f"Would you like me to {attempt}?": {"pending", "unknown", "confirmed", "rejected"},
    }
    for message, states in true_in.items():
        passes = {
            now
            for now in ("pending", "unknown", "confirmed", "rejected")
            if verdict(message, standing(now, attempt, say="Hello.")) == "supported"
        }
        assert passes == states, message
