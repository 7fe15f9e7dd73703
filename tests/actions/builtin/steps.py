"""Steps and inputs that the tests of the built-in actions share."""

import itertools
import time

from tests.actions.builtin.fakes.base import serial
from tests.actions.builtin.fakes.slack import CHANNEL

SETTLE_SECONDS = 0.2
# Nothing is watched, and reads back off as usual, so that finished tests make little work. A test asks for a recheck.
TIMING = {"settle": "200ms", "watch": []}
KEEPING_TRACK = "I'm keeping track of it, so there's no need to ask again."
WEBHOOK_SECRET = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3"
PUBLIC_URL = "https://gateway.example.com"
ALARMS = ("contradicted", "rejected", "canceled")
ENDS = ("confirmed", *ALARMS)

_exchanges = itertools.count(200)


def outcome(gateway, action, values, status, **options):
    """The effect once it has this status. It must have come to no other end on the way."""
    effect = gateway.submit(action, values, wait_ms=5000 if status in ENDS else 0, **options)
    return gateway.until(effect, status, never=[end for end in ENDS if end != status])


def confirmed(gateway, action, values, **options):
    return outcome(gateway, action, values, "confirmed", **options)


def contradicted(gateway, action, values, **options):
    return outcome(gateway, action, values, "contradicted", **options)


def rejected(gateway, action, values, **options):
    return outcome(gateway, action, values, "rejected", **options)


def stopped(gateway, action, values, **options):
    """The reason for which a check before the write stopped it."""
    effect = outcome(gateway, action, values, "canceled", **options)
    assert (effect["gate"]["kind"], effect["claim"]["safe_to_retry"]) == ("before", True)
    return effect["detail"].rstrip(".")


def reread(gateway, effect, wanted=None):
    """The effect after one more read or look-up, or once `wanted` holds."""
    effect = gateway.did(effect, "recheck")
    return gateway.until(effect, wanted) if wanted else effect


def after_settling(gateway, effect):
    """The effect after two checks that are further apart than a difference needs to count."""
    reread(gateway, effect)
    time.sleep(SETTLE_SECONDS)
    return reread(gateway, effect)


def unsettled(gateway, action, values, status, **options):
    """The effect, which has this status and keeps it."""
    effect = after_settling(gateway, outcome(gateway, action, values, status, **options))
    assert effect["status"] == status, effect
    return effect


def reversed_later(gateway, effect):
    effect = reread(gateway, effect, "contradicted")
    assert effect["reason"] == "changed_later"
    return effect


def say(effect):
    return effect["claim"]["say"]


def differing(effect):
    return sorted(mismatch["field"] for mismatch in effect["mismatches"])


def last_read(gateway, effect):
    return gateway.evidence(effect, "read")[-1]["data"]


def matched_by(gateway, effect):
    return last_read(gateway, effect)["matched_by"]


def compared(gateway, effect):
    return sorted(one["field"] for call in last_read(gateway, effect)["calls"] for one in call.get("compared", []))


def replies(gateway, effect):
    """How each reply to the write was classed."""
    return [entry["data"]["result"] for entry in gateway.evidence(effect, "reply")]


def address():
    return f"ada{serial()}@example.com"


def phone():
    """A new number, which always ends in 0123."""
    return f"+1415{next(_exchanges)}0123"


def email(**changes):
    return {"to": [address()], "subject": "Your order", "text": "It ships today.\n\nAcme"} | changes


def event(**changes):
    times = {"start": "2027-03-02T15:00:00+01:00", "end": "2027-03-02T15:30:00+01:00"}
    return {"summary": "Fitting", "attendees": [address()], **times} | changes


def post(**changes):
    return {"channel": CHANNEL, "text": f"Order {serial()} needs a look"} | changes


def sms(**changes):
    return {"to": phone(), "body": "Your order ships today."} | changes


def booking(kind=1, **changes):
    attendee = {"name": "Ada Okafor", "email": address().title()}
    return {"event_type_id": kind, "start": "2027-03-02T14:00:00Z", "attendee": attendee} | changes


def new_address(order, **changes):
    parts = {"last_name": "Okafor", "address1": "12 Mill Lane", "city": "York", "zip": "YO1 7HH", "country_code": "GB"}
    return {"order_id": order["id"], "address": parts | changes}


def issue(**changes):
    return {"owner": "acme", "repo": f"site-{serial()}", "title": "Checkout fails"} | changes


def ticket(**changes):
    requester = {"name": "Ada Okafor", "email": address().title()}
    return {"subject": "Printer offline", "body": "It stopped.\nPlease help. ", "requester": requester} | changes
