"""What test_every_action.py needs to know of each built-in action. A new action gets a row here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from tests.actions.builtin.fakes.base import serial
from tests.actions.builtin.fakes.calcom import PLAIN
from tests.actions.builtin.fakes.github import MOVED
from tests.actions.builtin.fakes.hubspot import DEALS
from tests.actions.builtin.fakes.shopify import transaction
from tests.actions.builtin.steps import address, booking, email, event, issue, new_address, post, sms, ticket
from tests.support.http import Reply


@dataclass
class Row:
    """Each callable takes the fake. Those after `values` change its state."""

    values: Callable
    """Makes what the action needs at the provider, and gives the input."""
    says: str
    summary: str
    compares: str
    found_by: str
    drops: tuple[Callable, str] | None
    """Loses a part of what was written, and the field that then differs."""
    reverses: Callable
    fails: Callable | None = None
    """Turns the write down after accepting it, where the provider can."""
    stops: dict[str, Callable | dict] = field(default_factory=dict)
    """By the reason that a check before the write gives: a change to the provider, or to the input."""


def sets(**changes):
    return lambda fake: fake.change(**changes)


def lacks(name):
    return lambda fake: fake.change(name)


def has(**properties):
    return lambda fake: fake.set(**properties)


def erased(fake):
    fake.records.clear()


def edited(pattern, text=""):
    return lambda fake: fake.edit(pattern, text)


def nested(*path, **changes):
    def change(fake):
        part = fake.record
        for step in path:
            part = part[step]
        part.update(changes)

    return change


def on_subscription(**values):
    return lambda fake: {"subscription": fake.subscription(), "customer": "cus_ada", **values}


def on_order(**values):
    return lambda fake: {"order_id": fake.add()["id"], "email": "Ada@example.com", **values}


def on_booking(**values):
    start = datetime(2027, 3, 1, 14, tzinfo=UTC)
    return lambda fake: {"booking_uid": fake.add(PLAIN, start)["uid"], "attendee": "Ada@example.com", **values}


def on_ticket(**values):
    return lambda fake: {"ticket_id": fake.add()["id"], "requester": "Ada@example.com", **values}


def on_issue(**values):
    return lambda fake: {"owner": "acme", "repo": f"site-{serial()}", "number": fake.add()["number"], **values}


def on_contact(**values):
    ours = {"current_email": "Ada@example.com"}
    return lambda fake: {"contact_id": fake.add("contacts", email="ada@example.com")["id"], **ours, **values}


def paid_twice(fake):
    fake.record["transactions"].append(transaction("SALE", "5.0"))


def refund_is_pending(amount):
    def change(fake):
        (paid,) = fake.record["transactions"]
        fake.record["transactions"].append(transaction("REFUND", amount, "PENDING", paid["id"]))

    return change


def taken(fake):
    fake.add(start="20270302T141500Z", end="20270302T150000Z")


TIMES = {"start": "2027-03-02T15:00:00+01:00", "end": "2027-03-02T15:30:00+01:00"}
WHEN, WHEN_UTC = "Tuesday, March 2 at 3:00 PM UTC+01:00", "Tuesday, March 2 at 2:00 PM UTC"
GUEST = {"attendee": "Ada@example.com"}
STRANGER = "eve@example.com"
REFUND_TAKES_DAYS = "has been issued. It can take several days to show in your account."

SUBSCRIPTION_STOPS = {
    "The subscription could not be found": erased,
    "The subscription belongs to another account": {"customer": "cus_eve"},
    "The subscription has already ended": sets(status="canceled"),
}
ORDER_STOPS = {"The order could not be found": erased, "The order belongs to another account": {"email": STRANGER}}
EVENT_STOPS = {"The event could not be found": erased, "You are not on the event's guest list": {"attendee": STRANGER}}
GOOGLE_STOPS = EVENT_STOPS | {
    "The event is already canceled": lambda fake: fake.delete(),
    "The event is a whole series": sets(recurrence=["RRULE:FREQ=WEEKLY"]),
    "The event is organized by someone else": sets(organizer={"email": STRANGER}),
}
CALDAV_STOPS = EVENT_STOPS | {"The event is a whole series": edited("SUMMARY", "RRULE:FREQ=WEEKLY\r\nSUMMARY")}
CALDAV_CANCELED = edited("SUMMARY", "STATUS:CANCELLED\r\nSUMMARY")
BOOKING_STOPS = {
    "The booking could not be found": erased,
    "The booking belongs to someone else": {"attendee": STRANGER},
}
TICKET_STOPS = {
    "The ticket could not be found": erased,
    "The ticket is closed": sets(status="closed"),
    "The ticket belongs to someone else": {"requester": STRANGER},
}
ISSUE_STOPS = {"The issue could not be found": erased, "The issue has been moved": sets(answers=MOVED)}
CONTACT_STOPS = {
    "The contact could not be found": erased,
    "The contact details belong to someone else": {"current_email": STRANGER},
}

ROWS = {
    "stripe.refund": Row(
        lambda fake: {"payment": fake.payment(), "amount": 1250, "currency": "USD", "customer": "cus_ada"},
        f"Your refund of $12.50 {REFUND_TAKES_DAYS} Its reference is {{reference}}.",
        "Refund $12.50 of payment {payment} by cus_ada",
        "amount currency customer payment",
        "marker",
        (sets(amount=125), "amount"),
        sets(status="failed"),
        sets(status="failed", failure_reason="declined"),
        {
            "The payment could not be found": {"payment": "ch_0"},
            "The payment belongs to another account": {"customer": "cus_eve"},
            "The payment was made in another currency": {"currency": "eur"},
        },
    ),
    "stripe.cancel_subscription": Row(
        on_subscription(),
        f"Your subscription is canceled, and ends on {WHEN_UTC}.",
        "Cancel subscription {subscription} of cus_ada at the end of its period",
        "cancel_at_period_end",
        "state",
        None,
        sets(cancel_at_period_end=False),
        stops=SUBSCRIPTION_STOPS | {"The subscription is already set to end": sets(cancel_at_period_end=True)},
    ),
    "stripe.end_subscription": Row(
        on_subscription(),
        "Your subscription has ended.",
        "End subscription {subscription} of cus_ada now, with no refund",
        "status",
        "state",
        None,
        sets(status="active"),
        stops=SUBSCRIPTION_STOPS,
    ),
    "stripe.pause_subscription": Row(
        on_subscription(resumes_at="2094-03-02T15:00:00+01:00"),
        f"Payments for your subscription are paused until {WHEN}.",
        "Pause the payments of subscription {subscription} of cus_ada, until {resumes_at}",
        "pause_collection resumes_at",
        "state",
        (nested("pause_collection", resumes_at=None), "resumes_at"),
        sets(pause_collection=None),
        stops=SUBSCRIPTION_STOPS | {"That time has already passed": {"resumes_at": "2020-01-01T00:00:00Z"}},
    ),
    "stripe.change_subscription": Row(
        on_subscription(price="price_pro"),
        "I've changed your subscription. The price difference may show on an invoice.",
        "Change subscription {subscription} of cus_ada from price_basic to price_pro ($29.00 every 1 month)",
        "price quantity",
        "state",
        (nested("items", "data", 0, quantity=1), "quantity"),
        nested("items", "data", 0, price={"id": "price_basic"}),
        stops=SUBSCRIPTION_STOPS
        | {
            "The subscription has several parts": lambda fake: fake.record["items"]["data"].append({}),
            "That plan could not be found": {"price": "price_gold"},
            "That plan is not available": {"price": "price_retired"},
        },
    ),
    "stripe.credit_balance": Row(
        lambda fake: {"customer": fake.customer(), "amount": 1250, "currency": "USD", "description": "Late delivery"},
        "I've added a credit of $12.50 to your account. It counts toward future invoices.",
        "Credit $12.50 to {customer} (ada@example.com)",
        "amount currency description",
        "marker",
        (sets(amount=1250), "amount"),
        erased,
        stops={
            "The account could not be found": sets(deleted=True),
            "The account is billed in another currency": {"currency": "eur"},
        },
    ),
    "shopify.change_shipping_address": Row(
        lambda fake: new_address(fake.add()) | {"email": "Ada@example.com"},
        "The shipping address on order 1001 is now 12 Mill Lane, York. "
        "Tax depends on the address, so the total may change.",
        "Ship order #1001 to Okafor, 12 Mill Lane, York, GB",
        "address1 address2 city company countryCodeV2 firstName lastName phone zip",
        "state",
        (nested("shippingAddress", address2="Flat 9"), "address2"),
        nested("shippingAddress", address1="1 Old Road"),
        stops=ORDER_STOPS
        | {
            "The order was canceled": sets(cancelledAt="2026-01-02T03:04:05Z"),
            "The order has already shipped": sets(displayFulfillmentStatus="FULFILLED"),
            "The order has nothing to ship": sets(displayFulfillmentStatus="FULFILLMENT_NOT_REQUIRED"),
        },
    ),
    "shopify.cancel_order": Row(
        on_order(),
        "Order 1001 is canceled.",
        "Cancel order #1001 of $50.00, with no refund",
        "reason",
        "state",
        (sets(cancelReason="FRAUD"), "reason"),
        erased,
        lambda fake: fake.fail_job(),
        ORDER_STOPS
        | {
            "The order is already canceled": sets(cancelledAt="2026-01-02T03:04:05Z"),
            "The order has already shipped in whole or in part": sets(fulfillments=[{"status": "SUCCESS"}]),
        },
    ),
    "shopify.refund_order": Row(
        on_order(amount=19.99, currency="usd", note="Arrived broken"),
        f"Your refund of $19.99 for order 1001 {REFUND_TAKES_DAYS}",
        "Refund $19.99 of the $50.00 left on order #1001",
        "amount currency order_id",
        "marker",
        (sets(transactions={"nodes": []}), "amount"),
        nested("transactions", "nodes", 0, status="FAILURE"),
        nested("transactions", "nodes", 0, status="FAILURE"),
        ORDER_STOPS
        | {
            "The order was paid in another currency": {"currency": "eur"},
            "The order has nothing left to refund": refund_is_pending("50.0"),
            "The order was paid in several parts": paid_twice,
            "The payment has to be paid back by hand": nested("transactions", 0, manualPaymentGateway=True),
            "The amount is more than can be refunded": refund_is_pending("30.02"),
        },
    ),
    "google_calendar.create_event": Row(
        lambda fake: event(location="Shop 2", description="Tea & cake"),
        f"“Fitting” is on the calendar for {WHEN}.",
        "Schedule “Fitting” from {start} to {end}",
        "attendees description end location start summary",
        "marker",
        (lacks("attendees"), "attendees"),
        lambda fake: fake.delete(),
        sets(status="cancelled"),
    ),
    "google_calendar.move_event": Row(
        lambda fake: {"event_id": fake.add()["id"], **TIMES, **GUEST},
        f"The event is moved to {WHEN}.",
        "Move “Fitting” from 2027-03-01T09:00:00-08:00 to {start}",
        "end start",
        "state",
        (sets(end={"date": "2027-03-03"}), "end"),
        sets(start={"dateTime": "2027-03-01T09:00:00-08:00"}),
        sets(status="cancelled"),
        GOOGLE_STOPS,
    ),
    "google_calendar.cancel_event": Row(
        lambda fake: {"event_id": fake.add()["id"], **GUEST},
        "The event is canceled.",
        "Cancel “Fitting” of 2027-03-01T09:00:00-08:00. Guests: 2",
        "status",
        "state",
        None,
        sets(status="confirmed"),
        stops=GOOGLE_STOPS,
    ),
    "caldav.create_event": Row(
        lambda fake: event(location="Shop 2; upstairs", description="Tea, cake\nEND:VEVENT"),
        f"“Fitting” is on the calendar for {WHEN}.",
        "Schedule “Fitting” from {start} to {end}",
        "attendees description end location start summary",
        "marker",
        (edited(r"ATTENDEE.*\n"), "attendees"),
        erased,
        CALDAV_CANCELED,
        {"That time is not available": taken},
    ),
    "caldav.move_event": Row(
        lambda fake: {"event": fake.add()["name"], **TIMES, **GUEST},
        f"The event is moved to {WHEN}.",
        "Move “Fitting” from 2027-03-01T17:00:00Z to {start}",
        "end start",
        "state",
        (edited("T143000Z", "T150000Z"), "end"),
        edited("20270302", "20270301"),
        CALDAV_CANCELED,
        CALDAV_STOPS | {"That time is not available": taken, "The event is already canceled": CALDAV_CANCELED},
    ),
    "caldav.cancel_event": Row(
        lambda fake: {"event": fake.add()["name"], **GUEST},
        "The event is canceled.",
        "Cancel “Fitting” of 2027-03-01T17:00:00Z. Guests: 1",
        "exists",
        "state",
        None,
        lambda fake: fake.keep(fake.record["name"], fake.record),
        stops=CALDAV_STOPS,
    ),
    "calcom.create_booking": Row(
        lambda fake: booking(guests=["Bo@example.com"], length_minutes=45, notes="Step-free, please"),
        f"Your appointment is booked for {WHEN_UTC}.",
        "Book event type 1 for {attendee[email]} at {start}",
        "attendee event_type_id guests length_minutes notes start",
        "marker",
        (sets(bookingFieldsResponses={}), "notes"),
        sets(status="cancelled"),
        sets(status="rejected"),
    ),
    "calcom.move_booking": Row(
        on_booking(start=TIMES["start"]),
        f"Your appointment is moved to {WHEN}.",
        "Move the booking of ada@example.com from 2027-03-01T14:00:00.000Z to {start}",
        "booking_uid start",
        "content",
        (sets(start="2027-03-02T15:00:00.000Z"), "start"),
        sets(status="cancelled"),
        stops=BOOKING_STOPS
        | {
            "The booking has already been moved": sets(status="cancelled", rescheduledToUid="other"),
            "The booking is shared with other people": nested("attendees", 0, seatUid="seat"),
        },
    ),
    "calcom.cancel_booking": Row(
        on_booking(),
        "Your appointment for Monday, March 1 at 2:00 PM UTC is canceled.",
        "Cancel the booking of ada@example.com for 2027-03-01T14:00:00.000Z",
        "status",
        "state",
        (sets(rescheduledToUid="other"), "status"),
        sets(status="accepted"),
        stops=BOOKING_STOPS | {"The booking is no longer active": sets(status="cancelled")},
    ),
    "zendesk.create_ticket": Row(
        lambda fake: ticket(
            priority="high", type="incident", tags=["VIP"], group_id=77, custom_fields={"360001": 12.5}
        ),
        "I've opened a support ticket for you, number {reference}.",
        "Open the ticket “Printer offline” for {requester[email]}",
        "360001 body group_id priority requester subject tags type",
        "marker",
        (sets(priority=None), "priority"),
        erased,
    ),
    "zendesk.reply_to_ticket": Row(
        on_ticket(body="A new one is on its way, {{ticket.requester}}.", public=True),
        "The reply is on ticket {ticket_id}.",
        "Add a public reply to ticket {ticket_id}, “Printer offline”",
        "body public",
        "marker",
        (sets(public=False), "public"),
        sets(body="▇▇▇"),
        stops=TICKET_STOPS,
    ),
    "zendesk.update_ticket": Row(
        on_ticket(changes={"status": "solved", "add_tags": ["Refunded"]}),
        "I've updated ticket {ticket_id}.",
        'Set {{"status":"solved","add_tags":["Refunded"]}} on ticket {ticket_id}, “Printer offline”',
        "status tag:refunded",
        "state",
        (sets(tags=["vip"]), "tag:refunded"),
        sets(status="open"),
        stops=TICKET_STOPS,
    ),
    "github.create_issue": Row(
        lambda fake: issue(body="On Pay.", labels=["Bug", "ÜBEL"], assignees=["OCTOCAT"], milestone=3),
        "The issue is filed, as number 1.",
        "File “Checkout fails” in acme/{repo}",
        "assignees body labels milestone title",
        "marker",
        (sets(labels=[]), "labels"),
        sets(answers=Reply(410, {"message": "This issue was deleted"})),
    ),
    "github.comment": Row(
        on_issue(body="Fixed in 2.1."),
        "The comment is on issue 1.",
        "Comment on acme/{repo}#1, “Other”",
        "body number",
        "marker",
        (sets(body="Fixed"), "body"),
        erased,
        stops=ISSUE_STOPS | {"The issue is locked": sets(locked=True)},
    ),
    "github.close_issue": Row(
        on_issue(reason="not_planned"),
        "Issue 1 is closed.",
        "Close acme/{repo}#1, “Other”, as not_planned",
        "reason state",
        "state",
        (sets(state_reason="completed"), "reason"),
        sets(state="open", state_reason="reopened"),
        stops=ISSUE_STOPS
        | {"That number is a pull request": sets(pull_request={}), "The issue is already closed": sets(state="closed")},
    ),
    "hubspot.create_contact": Row(
        lambda fake: {"email": address().replace("@", "+news/1@"), "properties": {"jobtitle": "Buyer"}},
        "I've added {email} as a contact.",
        "Add {email} as a contact",
        "email jobtitle",
        "content",
        (has(jobtitle=None), "jobtitle"),
        sets(archived=True),
    ),
    "hubspot.update_contact": Row(
        on_contact(properties={"email": "Ada@Example.org", "phone": "+14155550123"}),
        "I've updated the email address and phone number.",
        'Set {{"email":"Ada@Example.org","phone":"+14155550123"}} on contact ada@example.com',
        "email phone",
        "state",
        (has(phone=None), "phone"),
        has(email="ada@example.com"),
        stops=CONTACT_STOPS,
    ),
    "hubspot.add_note": Row(
        on_contact(text="Wants <b>two</b> & a bag.\nCall back."),
        "I've added a note to the contact record.",
        "Add a note to contact ada@example.com",
        "contact_id text",
        "content",
        (lacks("associations"), "contact_id"),
        sets(archived=True),
        stops=CONTACT_STOPS,
    ),
    "hubspot.update_deal": Row(
        lambda fake: {
            "deal_id": fake.add(DEALS, dealname="Acme renewal")["id"],
            "properties": {"amount": 1200.5, "dealstage": "closedwon"},
        },
        "I've updated the amount and stage on the deal.",
        'Set {{"amount":1200.5,"dealstage":"closedwon"}} on deal “Acme renewal”',
        "amount dealstage",
        "state",
        (has(amount=None), "amount"),
        has(dealstage="contractsent"),
        stops={"There is no such deal": erased},
    ),
    "salesforce.create_record": Row(
        lambda fake: {"object": "Opportunity", "fields": {"Amount": 100, "NextStep": f"Call {serial()}"}},
        "I've created the opportunity record.",
        'Create a record of the kind Opportunity with {{"Amount":100,"NextStep":"{fields[NextStep]}"}}',
        "amount nextstep",
        "marker",
        (sets(Amount=None), "amount"),
        erased,
        stops={"That kind of record cannot be created": {"object": "LoginHistory"}},
    ),
    "salesforce.update_record": Row(
        lambda fake: {
            "object": "Opportunity",
            "id": fake.add(StageName="Prospecting")["Id"],
            "fields": {"StageName": "Closed Won", "Amount": 100},
        },
        "I've updated the amount and stage name on the opportunity record.",
        "On Opportunity {id}, set Amount from “” to “100”, StageName from “Prospecting” to “Closed Won”",
        "amount stagename",
        "state",
        (sets(Amount=None), "amount"),
        sets(StageName="Prospecting"),
        stops={"That record could not be found": erased},
    ),
    "resend.send_email": Row(
        lambda fake: email(),
        "The email to {to[0]} has been sent.",
        "Email “Your order” to {to[0]}",
        "bounced from subject text to",
        "marker",
        (sets(text="It ships"), "text"),
        sets(last_event="bounced"),
        sets(last_event="failed"),
    ),
    "gmail.send": Row(
        lambda fake: email(),
        "The email to {to[0]} has been sent.",
        "Email “Your order” to {to[0]}",
        "notices subject text to undeliverable",
        "marker",
        (lacks("Subject"), "subject"),
        lambda fake: fake.notify(fake.record, fake.record["To"]),
        lambda fake: fake.notify(fake.record, fake.record["To"]),
    ),
    "slack.post_message": Row(
        lambda fake: post(),
        "The message is posted in Slack.",
        "Post “{text}” in Slack channel {channel}",
        "text thread_ts",
        "marker",
        (sets(text="Order"), "text"),
        erased,
    ),
    "twilio.send_sms": Row(
        lambda fake: sms(),
        "The text to the number ending in 0123 has been sent.",
        "Text “Your order ships today.” to {to}",
        "body to",
        "content",
        (sets(body="Your order"), "body"),
        sets(status="undelivered"),
        sets(status="failed"),
    ),
}
