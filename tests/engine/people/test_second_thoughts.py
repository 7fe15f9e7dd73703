"""An operator's word or pick, a contradiction and a confirmation are each looked at again. Bad news reaches someone."""

import pytest

from tests.support import shop as shops
from tests.support.gateway import KEYS, OPERATOR, eventually
from tests.support.http import HANG_UP, Reply
from tests.support.shop import TIMING, booking, update

DID_NOT_HAPPEN = {"outcome": "did_not_happen", "note": "Nothing in the diary."}
COLLEAGUE = {"name": "second-agent", "tenant": "acme", "role": "agent", "token": "second-token-0123456789"}


def _audited():
    action = booking(timing=TIMING | {"watch": ["300ms"]})
    action["lookup"]["audit"] = True
    return action


@pytest.fixture(scope="module")
def gateway(shop, start_module_gateway):
    actions = {
        "book": booking(),
        "update": update(),
        "approved": booking(approval={}),
        "audited": _audited(),
        "late": booking(timing=TIMING | {"deadline": "1ms"}),
    }
    return start_module_gateway(shops.config(shop, actions, keys=[*KEYS, COLLEAGUE]))


def book(gateway, branch, action="book", slot="9:00", wait_ms=0):
    return gateway.submit(action, {"branch": branch.name, "slot": slot}, wait_ms=wait_ms)


def test_a_mistyped_pick_is_never_spoken_and_does_not_end_the_look_ups(gateway, branch):
    branch.keeps_then(HANG_UP)
    branch.on_list = lambda request: Reply(200, {"rows": [], "more": False})
    effect = gateway.until(book(gateway, branch), "unknown")

    picked = gateway.did(effect, "pick", {"reference": "B9999typo"}, OPERATOR)

    assert (picked["status"], picked["reference"], "typo" in picked["claim"]["say"]) == ("unknown", None, False)
    gateway.did(effect, "resolve", DID_NOT_HAPPEN, OPERATOR)
    branch.on_list = branch.page
    assert gateway.until(effect, "confirmed")["handoff"]["cause"] == "disagreement"


def test_happened_does_not_stand_against_reads_that_differ_and_never_matched(gateway, branch):
    branch.records["A"], branch.on_update = {"id": "A", "plan": "basic"}, lambda name, body: HANG_UP
    effect = gateway.submit("update", {"branch": branch.name, "record": "A", "fields": {"plan": "gold"}}, wait_ms=0)
    gateway.until(effect, lambda effect: effect["reason"] == "not_visible")

    effect = gateway.until(
        gateway.did(effect, "resolve", {"outcome": "happened", "note": "Sure."}, OPERATOR), "contradicted"
    )

    assert (effect["reason"], effect["handoff"]["state"]) == ("mismatch", "requested")
    assert "since" not in effect["claim"]["say"]


def test_a_contradiction_is_read_again_unasked(gateway, branch):
    branch.keeps_as(slot="stale")
    effect = gateway.until(book(gateway, branch), "contradicted")
    branch.records[effect["reference"]]["slot"] = "9:00"
    gateway.until(effect, "confirmed")


def test_a_cancel_opens_a_case_unless_it_is_by_the_key_that_submitted(gateway, branch):
    own, others = (book(gateway, branch, "approved", slot) for slot in ("9:00", "10:00"))
    assert gateway.did(own, "cancel")["handoff"] is None
    assert gateway.did(others, "cancel", who=COLLEAGUE["token"])["handoff"]["cause"] == "bad_news"


def test_a_record_that_was_made_twice_opens_a_case_at_the_last_watch(gateway, shop):
    single, doubled = shop.branch(), shop.branch()
    doubled.on_write = lambda body: doubled.keep(body) and doubled.create(body)
    fine, twice = (book(gateway, branch, "audited") for branch in (single, doubled))

    twice = gateway.until(twice, lambda effect: effect["handoff"])
    eventually(lambda: gateway.evidence(fine, "audit"))

    assert (twice["status"], sorted(twice["doubles"])) == ("confirmed", sorted(doubled.records))
    assert gateway.get(fine)["handoff"] is None


def test_an_effect_is_looked_up_and_read_before_its_deadline_opens_a_case(gateway, branch):
    branch.keeps_then(HANG_UP)
    assert gateway.until(book(gateway, branch, "late"), "confirmed")["handoff"] is None


def test_an_effect_says_why_its_check_cannot_run(gateway, branch):
    branch.on_read = lambda name: Reply(200, {"status": "done"})
    effect = gateway.until(book(gateway, branch), lambda effect: effect["check_error"])
    assert "record.state" in effect["check_error"]
    branch.on_read = branch.fetch
    assert gateway.until(effect, "confirmed")["check_error"] is None
