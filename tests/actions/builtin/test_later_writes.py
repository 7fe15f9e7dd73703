"""A record that one built-in action made or changed, and that another then changes through the gateway."""

import pytest

from tests.actions.builtin.fakes.calcom import NEEDS_APPROVAL, error
from tests.actions.builtin.steps import (
    ALARMS,
    after_settling,
    booking,
    confirmed,
    event,
    issue,
    new_address,
    outcome,
    rejected,
    reversed_later,
    say,
    ticket,
)
from tests.support.http import Reply

LATER = {"start": "2027-03-04T15:00:00+01:00", "end": "2027-03-04T15:30:00+01:00"}
PAUSE = {"resumes_at": "2094-03-02T15:00:00+01:00"}


def booked(effect, **values):
    return {"booking_uid": effect["reference"], **values}


def moved(effect):
    return booked(effect, start=LATER["start"])


def same(name, **values):
    return lambda effect: {name: effect["input"][name], **values}


def made(name, **values):
    return lambda effect: {name: effect["reference"], **values}


def subscription(**values):
    return lambda fake: {"subscription": fake.subscription(), **values}


def quiet(gateway, effect, status):
    """The effect, which has this status after further reads, and never raised an alarm."""
    effect = gateway.until(after_settling(gateway, gateway.get(effect)), status, never=ALARMS, seconds=0)
    assert (effect["handoff"], effect["correction_owed"]) == (None, False)
    return effect


def tell(gateway, effect):
    told = {"conversation": gateway.tag, "message": say(effect), "record": True}
    assert gateway.call("POST", "/v1/claims/check", told).json()["verdict"] == "supported"


# Each step is an action and its input, from the fake or from the effect before it. Only the last effect stays done.
REPLACED = {
    "calcom": [
        [("create_booking", lambda _: booking(notes="Hi")), ("cancel_booking", booked)],
        [("create_booking", lambda _: booking()), ("move_booking", moved), ("cancel_booking", booked)],
        [
            ("create_booking", lambda _: booking()),
            ("move_booking", moved),
            ("move_booking", made("booking_uid", start="2027-03-05T09:00:00Z")),
        ],
    ],
    "google_calendar": [
        [("create_event", lambda _: event()), ("cancel_event", made("event_id"))],
        [
            ("create_event", lambda _: event(location="Shop 2", description="Tea")),
            ("move_event", made("event_id", **LATER)),
            ("cancel_event", same("event_id")),
        ],
    ],
    "caldav": [
        [("create_event", lambda _: event()), ("cancel_event", made("event"))],
        [
            ("create_event", lambda _: event(location="Shop 2", description="Tea")),
            ("move_event", made("event", **LATER)),
            ("cancel_event", same("event")),
        ],
    ],
    "stripe": [
        [(first, subscription(**values)), ("end_subscription", same("subscription"))]
        for first, values in (
            ("pause_subscription", PAUSE),
            ("change_subscription", {"price": "price_pro"}),
            ("cancel_subscription", {}),
        )
    ],
    "shopify": [
        [("change_shipping_address", lambda fake: new_address(fake.add())), ("cancel_order", same("order_id"))]
    ],
}


@pytest.mark.parametrize(
    ("provider", "steps"),
    [
        pytest.param(provider, steps, id=f"{provider}: {', '.join(name for name, _ in steps)}")
        for provider, flows in REPLACED.items()
        for steps in flows
    ],
)
def test_write_that_undoes_an_earlier_one_supersedes_it_with_no_read(gateway, fakes, provider, steps):
    earlier = None
    for name, values in steps:
        effect = confirmed(gateway, f"{provider}.{name}", values(earlier or fakes[provider]))
        tell(gateway, effect)
        if earlier:
            earlier = gateway.until(earlier, "superseded", never=ALARMS, seconds=5)
            assert (earlier["handoff"], earlier["correction_owed"]) == (None, False)
            assert earlier["claim"]["may_assert"] == ["attempted"]
        earlier = effect
    assert len(fakes[provider].writes) == len(steps)


def opportunity(length):
    return lambda effect: {"object": "opportunity", "id": effect["reference"][:length], "fields": {"amount": 250}}


NEW_OPPORTUNITY = {"object": "Opportunity", "fields": {"Amount": 100}}
STILL_TRUE = {
    "zendesk": (
        ("zendesk.create_ticket", lambda _: ticket(priority="high", group_id=77, custom_fields={"360001": 12.5})),
        (
            "zendesk.update_ticket",
            lambda effect: {
                "ticket_id": int(effect["reference"]),
                "changes": {"priority": "low", "group_id": 78, "custom_fields": {"360001": 3}},
            },
        ),
    ),
    "github": (
        ("github.create_issue", lambda _: issue()),
        ("github.close_issue", lambda one: {"owner": "acme", "repo": one["input"]["repo"], "number": 1}),
    ),
    "hubspot": (
        ("hubspot.create_contact", lambda _: {"email": "ada.later@example.com"}),
        ("hubspot.update_contact", made("contact_id", properties={"email": "ada@example.org"})),
    ),
    "salesforce": (
        ("salesforce.create_record", lambda _: NEW_OPPORTUNITY),
        ("salesforce.update_record", opportunity(18)),
    ),
    "salesforce, by the short id": (
        ("salesforce.create_record", lambda _: {"object": "Opportunity", "fields": {"Amount": 101}}),
        ("salesforce.update_record", opportunity(15)),
    ),
    "stripe, paused": (
        ("stripe.pause_subscription", subscription(**PAUSE)),
        ("stripe.cancel_subscription", same("subscription")),
    ),
    "stripe, changed": (
        ("stripe.change_subscription", subscription(price="price_pro")),
        ("stripe.cancel_subscription", same("subscription")),
    ),
}


@pytest.mark.parametrize("name", STILL_TRUE)
def test_change_leaves_the_earlier_effect_confirmed_and_guarding_its_twins(gateway, fakes, name):
    (first, first_values), (second, second_values) = STILL_TRUE[name]
    fake = fakes[name.partition(",")[0]]
    earlier = confirmed(gateway, first, first_values(fake))

    confirmed(gateway, second, second_values(earlier))

    quiet(gateway, earlier, "confirmed")
    assert gateway.post(first, earlier["input"]).json()["existing"]["id"] == earlier["id"]
    assert len(fake.writes) == 2


def test_outside_change_of_another_field_is_still_caught(gateway, zendesk):
    opened = confirmed(gateway, "zendesk.create_ticket", ticket(priority="high", group_id=77))
    confirmed(gateway, "zendesk.update_ticket", {"ticket_id": int(opened["reference"]), "changes": {"priority": "low"}})

    zendesk.change(group_id=5)

    assert reversed_later(gateway, opened)["handoff"]["cause"] == "bad_news"


def test_refused_cancellation_does_not_excuse_an_outside_one(gateway, calcom):
    effect = confirmed(gateway, "calcom.create_booking", booking())
    calcom.answers(error(400, "Not now"))
    rejected(gateway, "calcom.cancel_booking", booked(effect))
    quiet(gateway, effect, "confirmed")

    calcom.change(status="cancelled")

    assert reversed_later(gateway, effect)["handoff"]["cause"] == "bad_news"


def test_booking_that_was_found_only_after_its_move_was_canceled_raises_no_alarm(gateway, calcom):
    calcom.writes_then(change=lambda: setattr(calcom, "reads_get", Reply(403)))
    first = outcome(gateway, "calcom.create_booking", booking(NEEDS_APPROVAL), "unknown")
    uid, read = calcom.record["uid"], calcom.read
    calcom.read = lambda request: Reply(403) if request.path == "/bookings" else read(request)
    calcom.reads_get = None
    move = outcome(gateway, "calcom.move_booking", {"booking_uid": uid, "start": LATER["start"]}, "pending")
    confirmed(gateway, "calcom.cancel_booking", booked(move))

    calcom.read = read

    for effect in (move, gateway.did(first, "recheck")):
        assert gateway.until(effect, "superseded", never=ALARMS)["handoff"] is None
    assert len(calcom.writes) == 3
