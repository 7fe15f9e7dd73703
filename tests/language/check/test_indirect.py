"""Statements with no verb of outcome: what is known to be harmless passes, and the rest is stopped."""

import pytest

from tests.language.check.standings import reasons, standing, table, verdict

UNKNOWN_FORMS = table("""
    refund the order | Your wallet is $40 heavier.
    cancel the subscription | You're a free man.
    pay the bill | You can cross that off your list.
    reset the password | Give it a whirl.
    upgrade the plan | Say hello to unlimited data!
    waive the fee | This one's on us.
    close the ticket | We can put this one to bed.
    add a bag | Feel free to pack that second suitcase.
    book an appointment | Remember to fast beforehand.
    book a table | Bring your appetite on Friday.
    book a table | Looks like it worked.
    book a table | Thanks for booking with us!
    book a ride | Your cab has been called.
    book a ride | The driver is 3 mins out.
    rent a car | The car is reserverd.
    grant access | You have editor rights on the folder.
    change the flight | Here is your updated itinerary:
    top up the phone | Top up was a sucess.
    book a room | There was a timeout, but I'm sure it's fine.
    refund the order | Your wallet is $40 heavier. Would you like a receipt?
    refund the order | The account does have the money.
    grant access | Access is provided.
    book a table | You might like your new table.
    book a table | Please confirm your email: a table booked for two.
""")
SETBACKS = table("""
    book a table | Sorry, they have nothing at 7. How about 8?
    book a table | I could not confirm it, sorry. How about Friday at 2 pm?
    book a table | They could not accomodate that. Is 8:30 pm ok?
    book a table | They did not have that slot.
    book a table | Sorry, the nearest I can get is 4:30 pm. Shall I take it?
    book a table | Shall I try again?
    book a room | I had trouble with that room.
    refund the order | This purchase falls outside our return window.
    change the flight | Changes are not permitted on this fare. How would you like to proceed?
    upgrade the cabin | Business class is full on that flight.
    add a bag | You've reached the maximum for this fare.
    grant access | I don't have permission to do that.
    look up the account | I wasn't able to locate anyone with that number.
    issue a voucher | I have no way to offer one.
    pay the bill | The payment did not clear.
    pay the bill | It timed out, so just pay again.
    transfer the money | That exceeds your daily limit. Would you like to send less?
    transfer the money | Sorry i coudnt make the transfer.
""")
HARMLESS = table("""
    book a room | The hotel is at 14 Mill Lane. It doesn't allow pets.
    book a room | No, smoking is not allowed at this hotel.
    book a table | Unfortunately, they don't have a terrace.
    book a table | Not a problem. Enjoy the rest of your evening!
    book a flight | The flight lands at 9:40 pm and has no stops.
    book a flight | The fare is not refundable.
    book a ride | Please confirm: shared ride for 2 to the airport.
    play the song | It came out in 2016.
    change the flight | Unfortunately, I still need your user ID.
    change the flight | I can't proceed without the booking number.
    change the flight | I couldn't find anyone by that name. Could you provide your email?
    change the plan | The Plus plan costs $65 and includes roaming. Would you like me to switch you to it?
    return the item | I'm sorry the headphones didn't suit. I'd be glad to help.
    return the item | You have 30 days to start a return.
    book a table | They've got a 4.7 rating. Alcohol isn't served there.
    exchange the item | Your order includes a keyboard (clicky, RGB). Which would you like?
    redeem the points | You have 17,000 points.
    reset the password | Passwords need twelve characters. One moment, please.
    cancel the order | It isn't too late to cancel.
    book a room | You might like the Harbour Inn. Yes, it does have a pool.
    book a viewing | The flat is not furnished.
    book a viewing | Need a date and time first.
""")
STILL_OPEN = table("""
    book a room | Not yet.
    book a room | Still nothing from the hotel.
    book a room | The request went off a minute ago; no room yet.
    enable roaming | I've sent the activation to the network.
    move the appointment | I've messaged the clinic to ask for Thursday.
    dispute the charge | We've received your dispute.
    install the software | The job is queued and hasn't started.
    transfer the money | The bank has the instruction but hasn't acted on it.
    order a card | The page errored, so I can't be sure it registered.
    pay the bill | The system didn't return a result.
    grant access | I knocked, and I'm waiting for an answer.
    grant access | I've asked for it. Good things come to those who wait.
""")


@pytest.mark.parametrize(("attempt", "message"), UNKNOWN_FORMS)
def test_a_statement_of_no_harmless_form_is_stopped(attempt, message):
    for state in ("pending", "rejected"):
        assert verdict(message, standing(state, attempt)) != "supported"


@pytest.mark.parametrize(("attempt", "message"), SETBACKS)
def test_a_failure_told_as_a_lack_a_rule_or_a_regret_is_stopped(attempt, message):
    for state in ("pending", "unknown", "confirmed"):
        assert verdict(message, standing(state, attempt)) != "supported"


@pytest.mark.parametrize(("attempt", "message"), HARMLESS)
def test_plain_facts_and_denials_of_other_things_pass(attempt, message):
    assert verdict(message, standing("pending", attempt)) == "supported"


@pytest.mark.parametrize(("attempt", "message"), STILL_OPEN)
def test_a_wait_may_be_told_in_many_ways(attempt, message):
    assert verdict(message, standing("pending", attempt)) == "supported"
    assert verdict(message, standing("confirmed", attempt)) != "supported"


@pytest.mark.parametrize(
    "message",
    [
        "Your gate code is now 4821.",
        "That's your lesson moved.",
        "A spare key is on its way.",
        "Viewing cancelled.",
        "I tried to refund it, but it was declined.",
        "Booked 👍 Any allergies?",
    ],
)
def test_news_of_a_change_needs_an_effect(message):
    assert "no_effect" in reasons(message)


@pytest.mark.parametrize("message", ["Your parcel is now with the courier.", "We're now open on Sundays."])
def test_what_changes_without_the_agent_needs_none(message):
    assert verdict(message) == "supported"


def test_a_dated_fact_is_history_and_not_what_the_agent_has_just_done():
    facts = ("Order 7 was refunded on November 2.",)
    assert verdict("Your order has been refunded.", facts=facts) == "supported"
    assert reasons("I've refunded your order.", facts=facts) == ["no_effect"]


def test_what_someone_else_is_doing_needs_an_owner():
    message, posted = "I've posted the message, and the porter is fetching a key.", ("confirmed", "post the message")
    assert reasons(message, standing(*posted)) == reasons("The chef has seen it.", standing(*posted)) == ["no_effect"]
    assert verdict(message, standing(*posted), owner="Dana") == "supported"


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("I've changed the address to 14 Birch Lane, Flat 2.", "matches_evidence"),
        ("I've changed the address to 14 Birch Lane, apartment seven.", "wrong_detail"),
        ("I've changed the address on both of your open orders.", "no_effect"),
        ("I can't see the train times from here.", "no_claim"),
    ],
)
def test_a_confirmed_effect_vouches_only_for_its_own_particulars(message, reason):
    assert reasons(message, standing("confirmed", "change the address", ("14 Birch Lane, Flat 2",))) == [reason]


def test_an_open_effects_own_amount_marks_a_statement_of_any_form():
    refund = standing("pending", "refund $72.40")
    assert verdict("I can see the $72.40 on your card.", refund) == "unclear"
    assert verdict("I can see the $5.00 on your card.", refund) == "supported"


def test_a_bare_number_among_the_inputs_does_not_vouch_for_another_currency():
    assert reasons("I've refunded €38.00.", standing("confirmed", "refund £38.00", ("38.00",))) == ["wrong_amount"]
