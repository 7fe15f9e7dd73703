import pytest

from tests.actions.builtin.fakes.hubspot import DEALS
from tests.actions.builtin.steps import (
    ALARMS,
    address,
    compared,
    confirmed,
    contradicted,
    differing,
    rejected,
    replies,
    say,
    unsettled,
)
from tests.support.http import HANG_UP, Reply

DEAL, CONTACT = "hubspot.update_deal", "hubspot.create_contact"


def on_deal(deal, **properties):
    return {"deal_id": deal["id"], "properties": properties or {"dealstage": "closedwon"}}


def test_hubspots_strings_raise_no_alarm(gateway, hubspot):
    deal = hubspot.add(DEALS, dealstage="contractsent", hs_next_step="Call")
    properties = {
        "amount": 1200,
        "closedate": "2027-01-15T09:00:00-05:00",
        "regions": ["west", "east"],
        "is_renewal": True,
        "hs_next_step": None,
        "dealname": " {{ effect.id }} & Co ",
    }
    effect = confirmed(gateway, DEAL, on_deal(deal, **properties))
    assert compared(gateway, effect) == sorted(properties)
    assert deal["properties"]["dealname"] == "{{ effect.id }} & Co"
    assert say(effect) == "I've updated the details on the deal."


def test_deal_update_is_refused_with_the_reason(gateway, hubspot):
    deal = hubspot.add(DEALS, dealstage="contractsent", hs_next_step="Call")
    assert say(rejected(gateway, DEAL, on_deal(deal, dealstage="Won"))) == (
        "I couldn't update the deal: Won is not a valid pipeline stage. I can ask a colleague to look at the deal."
    )


def test_hidden_deal_property_is_unchecked(gateway, hubspot):
    deal = hubspot.add(DEALS, dealstage="contractsent", hs_next_step="Call")
    deal["hidden"] = ["amount"]
    effect = unsettled(gateway, DEAL, on_deal(deal, dealstage="closedwon", amount=5), "acknowledged")
    assert say(effect) == (
        "I've asked to update the deal, but that isn't confirmed yet. I'm still checking whether the change was saved."
    )


@pytest.mark.parametrize("status", [423, 477])
def test_hubspots_ways_of_saying_later_are_waited_out(gateway, hubspot, status):
    email = address().title()
    deal = hubspot.add(DEALS, dealstage="contractsent", hs_next_step="Call")
    for action, values in ((DEAL, on_deal(deal)), (CONTACT, {"email": email})):
        hubspot.answers(Reply(status, {"errorType": "RATE_LIMIT"}, {"retry-after": 0}))
        assert replies(gateway, confirmed(gateway, action, values)) == ["not_delivered", "accepted"]


def test_later_update_of_a_deal_supersedes_and_a_respelled_one_is_a_duplicate(gateway, hubspot):
    deal = hubspot.add(DEALS, dealstage="contractsent", hs_next_step="Call")
    first = confirmed(gateway, DEAL, on_deal(deal, amount=5))
    assert gateway.post(DEAL, on_deal(deal, amount="5")).status_code == 409
    confirmed(gateway, DEAL, on_deal(deal, amount=6))
    gateway.until(first, "superseded", never=ALARMS)


def test_contact_is_confirmed_with_every_property(gateway, hubspot):
    email = address().title()
    hubspot.after_write(lambda: hubspot.record["properties"].update(phone="+14155550123"))
    properties = {"firstname": "Ada", "phone": "(415) 555-0123", "website": "example.com"}
    effect = confirmed(gateway, CONTACT, {"email": email, "properties": properties})
    assert say(effect) == f"I've added {email} as a contact."
    assert (effect["reference"], compared(gateway, effect)) == (hubspot.record["id"], ["email", *properties])


def test_another_website_still_differs(gateway, hubspot):
    email = address().title()
    hubspot.after_write(lambda: hubspot.record["properties"].update(website="http://example.org"))
    effect = contradicted(gateway, CONTACT, {"email": email, "properties": {"website": "example.com"}})
    assert differing(effect) == ["website"]


def test_contact_with_a_known_address_is_refused_without_naming_the_other(gateway, hubspot):
    email = address().title()
    hubspot.add("contacts", email=email.lower())
    assert say(rejected(gateway, CONTACT, {"email": email})) == (
        f"I couldn't add {email} as a contact: there is already a contact with that address. "
        "I can ask a colleague to look at the contact details."
    )


def test_contact_cannot_be_given_a_second_address_among_its_properties(gateway):
    email = address().title()
    assert gateway.post(CONTACT, {"email": email, "properties": {"email": "b@example.com"}}).status_code == 422


@pytest.mark.parametrize("has_older", [False, True])
def test_lost_reply_never_takes_an_older_contact_for_ours(gateway, hubspot, has_older):
    email = address().title()
    if has_older:
        hubspot.add("contacts", seconds_ago=60, email=email.lower())
    hubspot.answers(HANG_UP)
    effect = unsettled(gateway, CONTACT, {"email": email}, "unknown")
    assert (effect["reason"], effect["reference"], len(hubspot.writes)) == ("not_found", None, 1)


def test_note_is_stored_as_inert_html_and_found_among_notes_like_it(gateway, hubspot):
    contact = hubspot.add("contacts")["id"]

    def others():
        ours = hubspot.record
        for _ in range(4):
            earlier = ours["properties"] | {"hs_timestamp": "2026-01-02T03:04:05Z"}
            hubspot.add("notes", **earlier)["associations"] = ours["associations"]

    hubspot.writes_then(HANG_UP, others)
    effect = confirmed(gateway, "hubspot.add_note", {"contact_id": contact, "text": "<a href='x'>Pay</a>\nnow"})
    stored = hubspot.records[effect["reference"]]["properties"]
    assert stored["hs_note_body"] == "<p>&lt;a href='x'&gt;Pay&lt;/a&gt;<br>now</p>"
    assert gateway.evidence(effect, "lookup")[-1]["data"]["pages"] == 2
