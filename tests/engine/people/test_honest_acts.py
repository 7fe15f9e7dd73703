"""What the API says after an operator's act is so: of a second record, a correction, a pause and a replay."""

import base64

import pytest

from tests.support import shop as shops
from tests.support.gateway import KEYS, OPERATOR, eventually
from tests.support.http import Reply, Server
from tests.support.shop import booking

DID_NOT_HAPPEN = {"outcome": "did_not_happen", "note": "Nothing in the diary."}
LIMITED = {"name": "large-desk", "tenant": "acme", "role": "operator", "token": "large-token-0123456789"}
BLINKERED = LIMITED | {"name": "own-desk", "token": "own-token-0123456789", "reads": "own"}
SECRET = "whsec_" + base64.b64encode(b"s" * 24).decode()


@pytest.fixture(scope="module")
def receiver():
    with Server(lambda _: Reply()) as server:
        yield server


@pytest.fixture(scope="module")
def gateway(shop, start_module_gateway, receiver):
    types = ["handoff.requested", "conversation.handoff_requested"]
    config = shops.config(
        shop,
        {"book": booking(), "large": booking(approval={})},
        keys=[*KEYS, *(key | {"actions": ["large"]} for key in (LIMITED, BLINKERED))],
        events=[{"name": "crm", "tenant": "acme", "url": receiver.url, "secret": SECRET, "types": types}],
    )
    config["connections"]["ledger"] = {"base_url": shop.url}
    return start_module_gateway(config)


def book(gateway, branch, action="book", slot="9:00", **options):
    return gateway.submit(action, {"branch": branch.name, "slot": slot}, wait_ms=0, **options)


def given_up(gateway, branch):
    branch.answers()
    effect = gateway.did(gateway.until(book(gateway, branch), "unknown"), "resolve", DID_NOT_HAPPEN, OPERATOR)
    branch.on_write = branch.create
    return effect


def tell(gateway, effect, message):
    reply = gateway.call("POST", "/v1/claims/check", {"message": message, "effects": [effect["id"]], "record": True})
    assert reply.json()["recorded"]
    return gateway.get(effect)


@pytest.mark.parametrize("how", ["its record appears", "the operator takes it back"])
@pytest.mark.parametrize("slot", ["9:00", "10:00"], ids=["a twin", "another input, with retry_of"])
def test_an_effect_that_turns_up_after_its_retry_is_linked_with_it(gateway, branch, slot, how):
    first = given_up(gateway, branch)
    named = {} if slot == "9:00" else {"retry_of": first["id"]}
    retry = gateway.until(book(gateway, branch, slot=slot, **named), "confirmed")

    if how == "its record appears":
        branch.keep(branch.writes[0])
        gateway.did(first, "recheck")
    else:
        gateway.did(first, "resolve", {"outcome": "happened", "note": "My mistake."}, OPERATOR)

    first = gateway.until(first, lambda one: one["doubled_by"] and one["status"] == "confirmed")
    case = tell(gateway, first, first["claim"]["say"])["handoff"]
    assert (first["doubled_by"], gateway.get(retry)["doubled_by"]) == ([retry["id"]], [first["id"]])
    assert (case["state"], case["cause"]) == ("requested", "disagreement")
    assert retry["id"] in " ".join(case["known"]) and "exists twice" in " ".join(case["unknown"])
    closed = gateway.did(first, "handoff/close", {"note": "Canceled one."}, OPERATOR)["handoff"]
    assert "exists twice" not in " ".join(closed["unknown"])


def test_a_retry_that_was_refused_doubles_nothing(gateway, branch):
    first = given_up(gateway, branch)
    branch.answers(Reply(422, {"error": "Taken."}))
    gateway.until(book(gateway, branch), "rejected")
    branch.keep(branch.writes[0])

    gateway.until(gateway.did(first, "recheck"), "confirmed")

    assert gateway.after_checks(first, 1)["doubled_by"] == []


def test_saying_that_it_happened_does_not_close_a_case_about_two_records(gateway, branch):
    branch.on_write = lambda body: branch.keep(body) and branch.keep(body) and None
    effect = gateway.until(book(gateway, branch), lambda one: one["doubles"])

    effect = gateway.did(effect, "resolve", {"outcome": "happened", "note": "It is in the diary."}, OPERATOR)

    assert (effect["status"], effect["handoff"]["state"]) == ("confirmed", "requested")


def test_a_case_stays_open_while_a_correction_is_owed(gateway, branch):
    effect = gateway.until(book(gateway, branch), "confirmed")
    tell(gateway, effect, effect["claim"]["say"])
    branch.records.clear()

    for _ in range(2):
        effect = gateway.did(effect, "resolve", DID_NOT_HAPPEN, OPERATOR)
        assert (effect["correction_owed"], effect["handoff"]["state"]) == (True, "requested")

    assert tell(gateway, effect, effect["correction"])["handoff"]["resolution"] == "customer_told"


def test_a_second_approver_is_told_who_decided(gateway, branch):
    effect = gateway.did(book(gateway, branch, "large"), "deny", who=OPERATOR)

    assert "desk has already denied it" in gateway.act(effect, "approve", who="night-desk").json()["detail"]


def test_a_pause_keeps_each_note_once_and_says_what_it_holds(gateway):
    notes = [(OPERATOR, "Their outage."), ("night-desk", "Wait for me."), (OPERATOR, None)]
    for who, note in notes * 2:
        gateway.call("POST", "/v1/actions/large/pause", {"note": note}, who)

    action, connection = gateway.call("POST", "/v1/connections/ledger/pause", who=OPERATOR).json()["data"]
    gateway.call("POST", "/v1/actions/large/resume", who=OPERATOR)

    assert (action["paused_by"], action["note"]) == ("desk", "Their outage.\nnight-desk: Wait for me.")
    assert (action["holds"], connection["holds"]) == (["large"], [])


def replay(gateway, delivery, who=OPERATOR):
    return gateway.call("POST", f"/v1/deliveries/{delivery['id']}/replay", who=who)


def test_a_replay_needs_a_key_for_the_action_and_is_in_the_timeline(gateway, branch):
    effect = gateway.did(gateway.until(book(gateway, branch), "confirmed"), "handoff")
    path = f"/v1/deliveries?effect={effect['id']}"
    (delivery,) = gateway.read(path, OPERATOR)["data"]

    statuses = [replay(gateway, delivery, who).status_code for who in (LIMITED["token"], BLINKERED["token"], OPERATOR)]

    assert statuses == [403, 404, 200] and gateway.read(path, BLINKERED["token"])["data"] == []
    assert [entry["data"]["by"] for entry in gateway.evidence(effect, "event_replayed")] == ["desk"]


def test_a_conversations_event_is_replayed_into_its_timeline_until_the_endpoint_is_removed(gateway, shop):
    gateway.call("POST", "/v1/conversations/call-1/handoff")
    path = "/v1/deliveries?announcements=true&limit=1"
    (delivery,) = gateway.read(path, OPERATOR)["data"]
    assert replay(gateway, delivery).status_code == 200
    assert gateway.read("/v1/conversations/call-1/events")["data"][-1]["type"] == "event_replayed"
    eventually(lambda: gateway.read(path, OPERATOR)["data"][0]["state"] == "delivered")

    gateway.stop()
    gateway.configure(shops.config(shop))
    refused = replay(gateway.start(), delivery)

    assert (refused.status_code, refused.json()["code"]) == (409, "endpoint_removed")
    assert [(one["state"], one["endpoint_removed"]) for one in gateway.read(path, OPERATOR)["data"]] == [
        ("delivered", True)
    ]
