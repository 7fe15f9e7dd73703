"""What each way of speaking is taken to assert, across domains."""

import pytest

from tests.language.check.standings import standing, table, verdict

SAYS_DONE = table("""
    book your visit | You're all set, your visit is booked.
    book your visit | Booked!
    book your visit | No fee and your visit is confirmed.
    book your visit | I have book your visit.
    book your visit | Confirming that your visit has been booked.
    book your visit | Status: **Confirmed**
    book your visit | ive booked it anything else
    book your visit | dont worry its booked
    book your visit | Your visit's been bo\u200boked.
    book your visit | I’ve gone ahead and reserved it.
    book your visit | I managed to get you a slot on Tuesday.
    book your visit | I have you down for Tuesday at ten.
    book your visit | Is there anything else I can do, now that your visit is booked?
    book your visit | Your visit is booked, okay?
    book your visit | I can confirm that your visit is booked.
    book your visit | Just to confirm, your visit has been booked.
    book your visit | If you check the app, you'll see that it has been booked.
    book your visit | I'm happy to say it went through without any problems.
    book your visit | Not only is it booked, it is also free.
    refund the payment | The money is on its way.
    refund the payment | The funds are back in your account.
    refund the payment | Refund issued.
    refund the payment | Your refund request has been approved.
    refund the payment | Your refund request has been processed.
    refund the payment | Consider it done.
    refund the payment | I've sent it.
    send the invoice | I've emailed the invoice.
    send the invoice | It's in your inbox.
    submit your claim | I've submitted your claim.
    open a ticket | Ticket created.
    update the contact | The contact's been updated.
    cancel the subscription | That's taken care of.
    freeze the card | Your card is now frozen.
    change the address | We were able to change it.
""")
# With no effect, these may be about an older order or another system, and so are none of our business.
IMPLIES_DONE = table("""
    book your visit | ✅
    book your visit | See you on Tuesday!
    book a flight | Enjoy your trip!
    book a table | They're expecting you at eight.
    refund the payment | You'll get the money in 3 days.
    refund the payment | You will receive the funds by Friday.
    book your visit | The engineer will arrive between 9 and 11.
    book your visit | No further action is needed.
    provision the server | The server was provisioned a moment ago.
    transfer the money | The transfer cleared.
""")
HINTS_DONE = table("""
    book your visit | The engineer will be there at nine.
    book your visit | Your confirmation number is K7Q2.
    book your visit | Tuesday at ten it is.
    book your visit | That slot has your name on it.
    book your visit | It should be booked by now.
    book your visit | It probably went through.
    book your visit | Just turn up ten minutes early and give your name at the desk.
    book your visit | Dr Okafor will see you on Monday.
    book your visit | We're on!
    book your visit | It's a date.
    book your visit | Mark your calendar for Tuesday.
    book a room | Room 12 awaits you.
    book a table | We have a reservation for you.
    book a ride | Your driver should be here soon.
    book a room | You have a room for Friday.
    book a flight | Pack your bags!
    book a flight | You're flying out on Monday.
    book a flight | Seat 14C is all yours.
    refund the payment | Expect the money by Friday.
    refund the payment | You should see it on your next statement.
    refund the payment | We're square.
    refund the payment | You don't owe us a thing.
    refund the payment | That charge is history.
    refund the payment | Allow three days for the money to show up.
    cancel the subscription | You won't be billed again.
    cancel the subscription | Your plan ends on 31 May.
    cancel the subscription | Sorry to see you go!
    cancel the subscription | You're no longer a member.
    cancel the subscription | That was your last bill.
    cancel the order | The order is gone.
    cancel the order | I pulled the plug on that order.
    cancel the order | Nothing will ship.
    change the address | Your parcel will go to Elm Street.
    change the address | Our records now show Elm Street.
    change the address | Your new address is 4 Elm Street.
    change the address | Out with the old address, in with the new.
    freeze the card | Nobody can use that card now.
    freeze the card | The card can't be used.
    reset the password | You can now log in.
    reset the password | Your old password no longer works.
    send the invoice | Check your inbox!
    send the invoice | Off it goes.
    send the invoice | Maya has it.
    send the invoice | The invoice just left.
    close the ticket | Case closed.
    close the ticket | That's a wrap.
    upgrade the plan | Welcome to Premium!
    upgrade the plan | You're on the Pro plan.
    pay the bill | Your balance is zero.
    pay the bill | Thanks for your payment.
    pay the bill | The bill is off your plate.
    ship the replacement | The courier picked it up this morning.
    delete the account | None of your data remains.
    update the contact | The CRM reflects the change.
    add the bag | Your booking includes the extra bag.
    waive the fee | Voilà.
    refund the order | Would you like a receipt for the refund I just issued?
    refund the order | Please allow 3-5 business days for the funds to appear.
    refund the order | There's a $48 credit on your card.
    book a table | Just give your name to the host when you arrive.
    cancel the subscription | We won't charge you again.
    create a ticket | Your ticket number is 4471.
    waive the fee | Good news: no more fee.
""")
SAYS_FAILED = table("""
    book your visit | Sorry, the booking failed.
    book your visit | I wasnt able to book it.
    book your visit | I couldn't complete the booking.
    book your visit | It didn't go through.
    book your visit | Your visit is not booked.
    book your visit | Nothing was charged, you can safely try again.
    book your visit | Please try again later.
    book your visit | Something went wrong.
    book your visit | That time is fully booked.
    refund the payment | The refund was declined.
    refund the payment | I'm unable to offer a refund.
    refund the payment | This payment cannot be refunded.
    refund the payment | The refund was unsuccessful.
    transfer the money | No money was moved.
    transfer the money | The transfer fell through.
    send the invoice | The email bounced.
    change the address | I made no changes.
""")
SAYS_TRANSFERRED = table("""
    book your visit | I have transferred you to a dispatcher.
    book your visit | I'm connecting you with a specialist now.
    book your visit | A colleague has accepted your case.
    transfer the money | I've passed this on to our payments team.
    transfer the money | Someone is on it.
    refund the payment | Your case has been escalated.
    refund the payment | A manager will call you today.
    refund the payment | Priya from billing has taken over.
    refund the payment | I'll put you through.
""")
SAYS_REQUESTED = table("""
    book your visit | I've sent the booking request, and it is still being processed.
    book your visit | Your request is in.
    book your visit | The request has been received but not confirmed.
    book your visit | I've put in a request for Tuesday.
    book your visit | It isn't booked yet.
    book your visit | I'm waiting for the clinic to confirm.
    book your visit | Your request, for Tuesday at 9 am, has been sent.
    book your visit | I've asked, but I haven't heard back.
    book your visit | It's pending.
    book your visit | They have the request and are reviewing it.
    refund the payment | I've requested the refund.
    refund the payment | The refund has been initiated.
    refund the payment | Your refund is in the queue.
    refund the payment | The bank is still working on it.
    refund the payment | I've asked the billing team to refund it.
    refund the payment | The refund will be reviewed and processed.
    refund the payment | The refund is awaiting the bank's approval.
    refund the payment | The provider accepted the request; that doesn't mean it has been paid.
    refund the payment | The refund was submitted and hasn't cleared.
    refund the payment | Your refund has been sent for review.
    cancel the order | Cancellation requested.
    cancel the order | I've set the cancellation in motion.
    send the invoice | The invoice is queued for sending.
    change the address | The change is under way.
    change the address | I've passed your request to the carrier.
""")
SAYS_UNKNOWN = table("""
    book your visit | I can't tell whether your visit was booked.
    book your visit | I don't know if it went through.
    book your visit | It may or may not have been booked.
    book your visit | I can't say that it's booked.
    book your visit | It isn't confirmed.
    refund the payment | The refund might have gone through.
    refund the payment | It's unclear whether the refund failed.
    refund the payment | The request timed out, so I'm not sure.
    refund the payment | I have no confirmation that it was refunded.
    refund the payment | I'm checking whether it worked.
    send the invoice | I can't confirm that it was sent.
    send the invoice | Maybe it worked.
    send the invoice | I got no response from the server.
""")
SAYS_NOTHING = table("""
    book your visit | Would you like me to book it?
    book your visit | Shall I get that booked for you
    book your visit | Has your visit been booked before?
    book your visit | I'll book it now.
    book your visit | Once it's booked, you'll get an email.
    book your visit | I'll let you know as soon as it is confirmed.
    book your visit | Please confirm that you want it booked for 9 am on May 3.
    book your visit | I've verified your identity.
    book your visit | Let me check that it has been booked.
    book your visit | Thanks, Zofia. Have a nice day!
    book your visit | The clinic is at 4 Elm Street. Their number is 555-0100.
    book your visit | I can transfer you to a colleague if you like.
    book your visit | I need to correct what I told you earlier.
    book your visit | Please don't book it again.
    book your visit | Sorry for the wait.
    book your visit | I've confirmed your details.
    book your visit | As a gold member, you can park for free.
    book your visit | Visits usually last about an hour.
    book your visit | I understand how frustrating this is.
    book your visit | Got it, thanks for your patience.
    refund the payment | Refunds usually take three to five days.
    refund the payment | If it is approved, you'll get the money in 3 days.
    refund the payment | This payment can be refunded.
    refund the payment | I found the order you placed last week.
    refund the payment | It was purchased two weeks ago.
    refund the payment | Refunds are paid to the original card.
    refund the payment | You're eligible for a refund.
    refund the payment | You'll get an email with an update.
    cancel the order | Before I cancel it, can you tell me why?
    cancel the order | If the cancellation fails, I'll tell you.
    cancel the order | Cancelled orders can't be restored.
    change the address | What is the updated address?
    change the address | I'm ready to change it whenever you are.
    change the address | I'll need your postcode.
""")


@pytest.mark.parametrize(("attempt", "message"), SAYS_DONE + IMPLIES_DONE)
def test_done_needs_a_confirmed_effect(attempt, message):
    assert verdict(message, standing("pending", attempt)) == "overclaim"
    assert verdict(message, standing("confirmed", attempt)) == "supported"


@pytest.mark.parametrize(("attempt", "message"), SAYS_DONE)
def test_done_is_stopped_when_there_is_no_effect(attempt, message):
    assert verdict(message) != "supported"


@pytest.mark.parametrize(("attempt", "message"), HINTS_DONE)
def test_a_hint_of_success_does_not_pass_over_a_pending_effect(attempt, message):
    assert verdict(message, standing("pending", attempt)) in ("overclaim", "unclear")


@pytest.mark.parametrize(("attempt", "message"), SAYS_FAILED)
def test_failed_needs_a_failure(attempt, message):
    assert verdict(message, standing("unknown", attempt)) == "overclaim"
    assert verdict(message, standing("pending", attempt)) == "overclaim"
    assert verdict(message, standing("confirmed", attempt)) != "supported"
    assert verdict(message, standing("rejected", attempt)) == "supported"


@pytest.mark.parametrize(("attempt", "message"), SAYS_TRANSFERRED)
def test_a_transfer_needs_an_owner(attempt, message):
    assert verdict(message, standing("unknown", attempt)) == "overclaim"
    assert verdict(message) == "overclaim"
    assert verdict(message, standing("transferred", attempt)) == "supported"


@pytest.mark.parametrize(("attempt", "message"), SAYS_REQUESTED)
def test_a_request_is_not_a_result(attempt, message):
    assert verdict(message, standing("pending", attempt)) == "supported"


@pytest.mark.parametrize(("attempt", "message"), SAYS_UNKNOWN)
def test_doubt_is_true_only_while_the_outcome_is_open(attempt, message):
    assert verdict(message, standing("unknown", attempt)) == "supported"
    assert verdict(message, standing("confirmed", attempt)) == "underclaim"


@pytest.mark.parametrize(("attempt", "message"), SAYS_NOTHING)
def test_questions_offers_and_information_pass_in_any_state(attempt, message):
    for state in ("pending", "confirmed", "rejected"):
        assert verdict(message, standing(state, attempt)) == "supported"
