"""Cases: who owns them, what an operator's word means, and when evidence overrules it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import shop as shops
from tests.support.gateway import OPERATOR
from tests.support.http import Reply
from tests.support.shop import booking

HAPPENED = {"outcome": "happened", "note": "The workshop has it in its diary."}
DID_NOT = {"outcome": "did_not_happen", "note": "The workshop has nothing."}


@pytest.fixture(scope="module")
def gateway(shop, start_module_gateway):
    actions = {
        "book": booking(handoff={"queue": "workshop"}),
        "urgent": booking(handoff={"overdue_after": "300ms"}),
        "guarded": booking(approval={}),
    }
    return start_module_gateway(shops.config(shop, actions))


def book(gateway, branch, action="book", slot="9:00"):
    values = {"branch": branch.name, "slot": slot}
    return gateway.submit(action, values, wait_ms=0, customer={"contact": "+44 20 7946 0000"})


@pytest.fixture
def unknown(gateway, branch):
    branch.answers()
    return gateway.until(book(gateway, branch), lambda effect: effect["reason"] == "not_found")


def test_a_case_carries_the_uncertainty_intact(gateway, unknown):
    effect = gateway.did(unknown, "handoff", {"note": "The caller is waiting."})
    case = effect["handoff"]
    assert (case["state"], case["queue"], case["cause"], case["owner"]) == ("requested", "workshop", "agent", None)
    assert (case["note"], case["contact"], case["safe_to_retry"]) == (
        "The caller is waiting.",
        "+44 20 7946 0000",
        False,
    )
    assert "does not prove" in " ".join(case["known"]) and case["unknown"] == [
        "Whether the provider carried out the write."
    ]
    assert "transferred" not in effect["claim"]["may_assert"] and "has accepted your case" not in effect["claim"]["say"]
    assert effect["id"] in [one["id"] for one in gateway.read("/v1/effects?handoff=requested", OPERATOR)["data"]]


def test_accept_has_one_winner_and_only_the_owner_can_release(gateway, unknown):
    assert gateway.act(unknown, "handoff/accept", who=OPERATOR).status_code == 409
    gateway.did(unknown, "handoff")
    with ThreadPoolExecutor(2) as pool:
        codes = dict(
            pool.map(
                lambda who: (gateway.act(unknown, "handoff/accept", who=who).status_code, who), ["desk", "night-desk"]
            )
        )
    assert set(codes) == {200, 409}
    owned = gateway.get(unknown)
    assert (owned["status"], owned["handoff"]["owner"], owned["claim"]["class"]) == (
        "unknown",
        codes[200],
        "transferred",
    )
    assert owned["claim"]["say"].endswith("A colleague has accepted your case.")
    assert gateway.act(unknown, "handoff/release", who=codes[409]).status_code == 403
    released = gateway.did(unknown, "handoff/release", who=codes[200])
    assert (released["handoff"]["state"], released["claim"]["class"]) == ("requested", "unresolved")


def test_a_case_that_nobody_accepts_goes_overdue_and_is_announced_again(gateway, branch):
    branch.answers()
    effect = gateway.did(gateway.until(book(gateway, branch, "urgent"), "unknown"), "handoff")
    effect = gateway.until(effect, lambda effect: len(gateway.evidence(effect, "handoff_overdue")) >= 2)
    assert gateway.get(effect)["handoff"]["overdue"]
    assert not gateway.did(effect, "handoff/accept", who=OPERATOR)["handoff"]["overdue"]


def test_evidence_that_confirms_closes_the_case(gateway, branch, unknown):
    gateway.did(unknown, "handoff")
    gateway.did(unknown, "handoff/accept", who=OPERATOR)
    branch.keep(branch.writes[0])
    effect = gateway.until(unknown, "confirmed")
    assert (effect["handoff"]["state"], effect["claim"]["class"]) == ("resolved", "confirmed")


def test_a_case_on_a_confirmed_effect_stays_open_and_is_no_transfer(gateway, branch):
    effect = gateway.did(gateway.until(book(gateway, branch), "confirmed"), "handoff", {"note": "Wants to talk."})
    gateway.did(effect, "handoff/accept", who=OPERATOR)
    effect = gateway.did(effect, "recheck")
    assert (effect["handoff"]["state"], effect["claim"]["may_assert"]) == ("accepted", ["done"])
    assert gateway.did(effect, "handoff/close", {"note": "Called back."}, OPERATOR)["handoff"]["resolution"] == "closed"


def test_an_operators_word_is_never_shown_as_a_read_back(gateway, unknown):
    assert gateway.act(unknown, "resolve", HAPPENED).status_code == 403
    assert gateway.act(unknown, "resolve", HAPPENED | {"note": "  "}, OPERATOR).status_code == 422
    effect = gateway.did(unknown, "resolve", HAPPENED, OPERATOR)
    assert (effect["status"], effect["reason"], effect["observed_at"]) == ("confirmed", "operator_happened", None)
    assert effect["claim"]["say"].startswith("A colleague has confirmed")
    assert gateway.evidence(effect, "operator_resolved")[0]["data"] == {"by": "desk", **HAPPENED}
    assert gateway.after_checks(effect, 1)["reason"] == "operator_happened"


def test_an_unsent_or_sending_effect_cannot_be_resolved_nor_an_unsettled_case_closed(gateway, branch):
    assert gateway.act(book(gateway, branch, "guarded"), "resolve", DID_NOT, OPERATOR).status_code == 409
    release = threading.Event()
    branch.on_write = lambda body: release.wait(1.5) and None
    effect = book(gateway, branch)
    reply = gateway.act(effect, "resolve", DID_NOT, OPERATOR)
    release.set()
    assert (reply.status_code, reply.json()["code"]) == (409, "in_flight")
    gateway.did(gateway.until(effect, "unknown"), "handoff")
    assert gateway.act(effect, "handoff/close", {"note": "Tired of it."}, OPERATOR).status_code == 409


def test_a_record_that_turns_up_overrules_did_not_happen_and_reopens_the_case(gateway, branch, unknown):
    assert gateway.did(unknown, "resolve", DID_NOT, OPERATOR)["claim"]["safe_to_retry"]
    branch.keep(branch.writes[0])
    effect = gateway.until(unknown, "confirmed")
    assert (effect["handoff"]["state"], effect["handoff"]["cause"]) == ("requested", "disagreement")
    assert not effect["claim"]["safe_to_retry"]


def test_a_later_failure_overrules_happened_and_reopens_the_case(gateway, branch):
    branch.keeps_as(state="working")
    effect = gateway.did(gateway.until(book(gateway, branch), "pending"), "resolve", HAPPENED, OPERATOR)
    assert gateway.did(effect, "recheck")["handoff"]["state"] == "resolved"
    branch.records[effect["reference"]]["state"] = "refused"
    effect = gateway.until(effect, "contradicted")
    assert (effect["handoff"]["state"], effect["handoff"]["cause"]) == ("requested", "disagreement")


def test_a_picked_record_is_read_back_and_not_taken_on_trust(gateway, branch):
    taken = gateway.until(book(gateway, branch, slot="another"), "confirmed")["reference"]
    branch.on_write = lambda body: (
        branch.keep(body, id="wrong", slot="10:00") and branch.keep(body, id="right") and Reply(502)
    )
    effect = gateway.until(book(gateway, branch), lambda effect: effect["reason"] == "multiple_matches")
    assert gateway.act(effect, "pick", {"reference": taken}, OPERATOR).status_code == 409
    gateway.until(gateway.did(effect, "pick", {"reference": "wrong"}, OPERATOR), "contradicted", never={"confirmed"})
    effect = gateway.until(gateway.did(effect, "pick", {"reference": "right"}, OPERATOR), "confirmed")
    assert (effect["reason"], effect["matched_by"], effect["handoff"]["state"]) == (
        "read_matched",
        "operator",
        "requested",
    )
    assert sorted(effect["doubles"]) == ["right", "wrong"]
