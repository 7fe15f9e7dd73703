"""Approvals and pauses: nothing leaves until a person says so."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import shop as shops
from tests.support.gateway import AGENT, OPERATOR
from tests.support.shop import TIMING, booking


@pytest.fixture(scope="module")
def gateway(shop, start_module_gateway):
    actions = {
        "book": booking(approval={"when": "input.price > 100"}),
        "book_fleeting": booking(approval={"expires": "700ms"}),
        "book_soon": booking(approval={}, timing=TIMING | {"send_within": "3s"}),
        "pausable": booking(timing=TIMING | {"send_within": "3s", "deadline": "4s"}),
        "on_side": booking(connection="side"),
    }
    config = shops.config(shop, actions)
    config["connections"]["side"] = config["connections"]["shop"]
    return start_module_gateway(config)


def book(gateway, branch, action="book", slot="9:00", who=AGENT, wait_ms=0, **more):
    return gateway.submit(action, {"branch": branch.name, "slot": slot, **more}, who=who, wait_ms=wait_ms)


def test_what_is_approved_is_what_is_sent(gateway, branch):
    effect = book(gateway, branch, price=900, wait_ms=30_000)
    assert (effect["status"], effect["claim"]["next_action"], branch.writes) == (
        "awaiting_approval",
        "await_approval",
        [],
    )
    approved = gateway.did(effect, "approve", {"note": "A regular."}, OPERATOR)
    assert (approved["approval"]["decision"], approved["approval"]["decided_by"]) == ("approved", "desk")
    gateway.until(approved, "confirmed")
    assert branch.writes == [{"slot": "9:00", "price": 900, "tag": effect["id"]}]
    assert gateway.act(effect, "approve", who=OPERATOR).status_code == 409


def test_a_condition_that_is_false_needs_no_approval_and_one_that_cannot_be_worked_out_does(gateway, branch):
    assert book(gateway, branch, price=5)["approval"] is None
    assert book(gateway, branch, slot="no price")["status"] == "awaiting_approval"


def test_only_another_operator_of_the_tenant_can_approve(gateway, branch):
    effect = book(gateway, branch, price=900, who=OPERATOR)
    refusals = [gateway.act(effect, "approve", who=who).status_code for who in (AGENT, OPERATOR, "other-desk")]
    assert refusals == [403, 403, 404]
    gateway.until(gateway.did(effect, "approve", who="night-desk"), "confirmed")


def test_a_denial_or_an_expiry_is_bad_news_and_a_withdrawal_is_not(gateway, branch):
    denied = gateway.did(book(gateway, branch, slot="1", price=900), "deny", {"note": "Too dear."}, OPERATOR)
    withdrawn = gateway.did(book(gateway, branch, slot="2", price=900), "cancel")
    expired = gateway.until(book(gateway, branch, "book_fleeting"), "canceled")
    outcomes = [(effect["reason"], bool(effect["handoff"])) for effect in (denied, withdrawn, expired)]
    assert outcomes == [("denied", True), ("withdrawn", False), ("approval_expired", True)]
    assert "Too dear" not in denied["claim"]["say"] and branch.writes == []


def test_a_race_between_approve_cancel_and_expiry_has_one_winner(gateway, branch):
    def race(number):
        effect = book(gateway, branch, "book_fleeting", slot=str(number))
        with ThreadPoolExecutor(3) as pool:
            verbs = ["approve", "deny", "approve"] if number % 2 else ["deny", "approve", "deny"]
            replies = list(pool.map(lambda verb: gateway.act(effect, verb, who=OPERATOR), verbs))
        withdrawal = gateway.act(effect, "cancel")
        assert sum(reply.status_code == 200 for reply in replies) <= 1
        return gateway.until(effect, lambda effect: effect["settled"]), withdrawal.status_code

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(race, range(12)))
    sent = [write["tag"] for write in branch.writes]
    for effect, withdrawal in results:
        assert sent.count(effect["id"]) == (effect["status"] == "confirmed")
        assert (withdrawal == 200) == (effect["reason"] == "withdrawn")


def test_a_pause_queues_writes_stops_their_clock_and_in_the_end_asks_for_a_person(gateway, branch):
    waiting = book(gateway, branch, "book_soon")
    assert gateway.call("POST", "/v1/actions/pausable/pause", who=AGENT).status_code == 403
    paused = gateway.call("POST", "/v1/actions/pausable/pause", {"note": "Stocktaking."}, OPERATOR).json()
    assert [(pause["name"], pause["paused_by"]) for pause in paused["data"]] == [("pausable", "desk")]
    effect = gateway.until(book(gateway, branch, "pausable"), lambda effect: effect["handoff"])
    assert (effect["status"], effect["reason"], branch.writes) == ("queued", "paused", [])
    gateway.until(book(gateway, branch, "pausable", who="other-agent"), "confirmed")
    assert gateway.call("POST", "/v1/actions/pausable/resume", who=OPERATOR).json() == {"data": []}
    assert gateway.until(effect, "confirmed", never={"canceled"})["handoff"]["state"] == "resolved"
    # More than its `send_within` has passed, which is counted from approval.
    gateway.until(gateway.did(waiting, "approve", who=OPERATOR), "confirmed", never={"canceled"})


def test_reads_go_on_while_a_connection_is_paused(gateway, branch):
    branch.keeps_as(state="working")
    pending = gateway.until(book(gateway, branch, "on_side"), "pending")
    gateway.call("POST", "/v1/connections/side/pause", who=OPERATOR)
    held = book(gateway, branch, "on_side", slot="later")
    branch.records[pending["reference"]]["state"] = "done"
    gateway.until(pending, "confirmed")
    assert (gateway.get(held)["status"], len(branch.writes)) == ("queued", 1)
    gateway.call("POST", "/v1/connections/side/resume", who=OPERATOR)
    gateway.until(held, "pending")
    assert gateway.call("POST", "/v1/connections/nowhere/pause", who=OPERATOR).status_code == 404
