"""Single rules of the contract: twins, clocks, picking, cases and their events."""

import base64
from datetime import datetime

import pytest

from tests.support import shop as shops
from tests.support.gateway import OPERATOR, eventually
from tests.support.http import Reply, Server
from tests.support.shop import TIMING, booking, update

SECRET = "whsec_" + base64.b64encode(b"a secret for the tests' receiver").decode()
MILESTONES = [{"name": "booked"}, {"name": "collected", "reached_when": "has(record.van)", "say": "It was collected."}]


@pytest.fixture(scope="module")
def receiver():
    with Server(lambda request: Reply(204)) as server:
        yield server


@pytest.fixture(scope="module")
def gateway(shop, receiver, start_module_gateway):
    actions = {
        "book": booking(),
        "update": update(),
        "guarded": booking(approval={"when": "has(input.price)"}, timing=TIMING | {"deadline": "1s"}),
        "tracked": booking(milestones=MILESTONES),
    }
    events = [{"name": "all", "tenant": "acme", "url": receiver.url, "secret": SECRET}]
    return start_module_gateway(shops.config(shop, actions, events=events))


def book(gateway, branch, action="book", slot="9:00", more=None, **options):
    return gateway.submit(action, {"branch": branch.name, "slot": slot} | (more or {}), wait_ms=0, **options)


def change(gateway, branch, **fields):
    return gateway.submit("update", {"branch": branch.name, "record": "A1", "fields": fields}, wait_ms=0)


def announced(receiver, effect, kind):
    def look():
        payloads = (request.json for request in receiver.requests)
        return [one["data"] for one in payloads if (one["type"], one["data"]["effect"]["id"]) == (kind, effect["id"])]

    return eventually(look)[0]


def moment(text):
    return datetime.fromisoformat(text).timestamp()


def test_an_agent_may_repeat_a_confirmed_write_on_purpose(gateway, branch):
    first = gateway.until(book(gateway, branch), "confirmed")
    second = gateway.until(book(gateway, branch, allow_duplicate=True), "confirmed")
    assert [write["tag"] for write in branch.writes] == [first["id"], second["id"]]
    assert first["reference"] != second["reference"]


def test_a_superseded_twin_does_not_block_a_change_back(gateway, branch):
    first = gateway.until(change(gateway, branch, plan="gold"), "confirmed")
    change(gateway, branch, plan="basic")
    gateway.until(first, "superseded")
    gateway.until(change(gateway, branch, plan="gold"), "confirmed")
    assert [write["plan"] for write in branch.writes] == ["gold", "basic", "gold"]


def test_the_deadline_is_counted_from_the_send_and_not_from_the_request(gateway, branch):
    branch.keeps_as(state="working")
    waiting = book(gateway, branch, "guarded", more={"price": 900})
    # Once a later effect has met its deadline, the first is older than that too.
    gateway.until(book(gateway, branch, "guarded", slot="10:00"), lambda effect: effect["handoff"])
    assert gateway.get(waiting)["handoff"] is None
    effect = gateway.until(gateway.did(waiting, "approve", who=OPERATOR), lambda effect: effect["handoff"])
    assert effect["handoff"]["cause"] == "deadline"
    assert moment(effect["handoff"]["requested_at"]) - moment(effect["sent_at"]) > 0.99


def test_a_throttled_read_is_put_off_for_its_retry_after(gateway, branch):
    branch.on_read = lambda name: Reply(429, {}, {"retry-after": "600"})
    effect = book(gateway, branch)
    eventually(lambda: gateway.evidence(effect, "read"))
    effect = gateway.get(effect)
    assert effect["status"] == "acknowledged"
    assert moment(effect["next_check_at"]) - moment(effect["sent_at"]) > 599


def test_a_withdrawal_by_an_operator_is_bad_news_for_the_customer(gateway, branch):
    effect = gateway.did(book(gateway, branch, "guarded", more={"price": 900}), "cancel", who=OPERATOR)
    assert (effect["reason"], effect["handoff"]["state"], effect["handoff"]["cause"]) == (
        "withdrawn",
        "requested",
        "bad_news",
    )
    assert branch.writes == []


def test_a_record_cannot_be_picked_over_the_providers_own_word(gateway, branch):
    named = gateway.until(book(gateway, branch), "confirmed")
    updated = gateway.until(change(gateway, branch, plan="gold"), "confirmed")
    unsent = book(gateway, branch, "guarded", more={"price": 900})
    branch.answers(Reply(409, {"error": "That slot is taken."}))
    refused = gateway.until(book(gateway, branch, slot="10:00"), "rejected")
    replies = [gateway.act(one, "pick", {"reference": "R1"}, OPERATOR) for one in (named, refused, updated, unsent)]
    assert [(reply.status_code, reply.json()["code"]) for reply in replies] == [
        (409, "already_identified"),
        (409, "already_identified"),
        (409, "nothing_to_pick"),
        (409, "not_sent"),
    ]


def test_a_later_milestone_is_announced_although_the_status_stays(gateway, receiver, branch):
    effect = gateway.until(book(gateway, branch, "tracked"), "confirmed")
    assert effect["milestone"] == "booked"
    branch.records[effect["reference"]]["van"] = 7
    gateway.did(effect, "recheck")
    event = announced(receiver, effect, "effect.milestone_reached")
    assert (event["previous_status"], event["effect"]["milestone"]) == ("confirmed", "collected")


def test_a_correction_that_is_owed_is_announced_with_its_words(gateway, receiver, branch):
    effect = gateway.until(book(gateway, branch), "confirmed")
    told = {"message": effect["claim"]["say"], "effects": [effect["id"]], "record": True}
    assert gateway.call("POST", "/v1/claims/check", told).json()["verdict"] == "supported"
    branch.records[effect["reference"]]["state"] = "refused"
    gateway.did(effect, "recheck")
    shown = announced(receiver, effect, "correction.owed")["effect"]
    assert shown["reason"] == "changed_later"
    assert shown["correction"].endswith(shown["claim"]["say"])
