"""What read-backs and look-ups establish, and what they do not."""

import pytest

from tests.support import shop as shops
from tests.support.gateway import eventually
from tests.support.http import Reply
from tests.support.shop import TIMING, booking

WRONG = {"contradicted", "rejected"}
(READ,) = booking()["reads"]
STOCK = {
    "name": "stock",
    "connection": "depot",
    "path": "/{{ input.branch }}/records/stock-{{ reads.booking.id }}",
    "expect": [{"field": "slot", "observed": "record.slot", "equals": "input.slot"}],
}


@pytest.fixture(scope="module")
def gateway(shop, start_module_gateway):
    actions = {
        "book": booking(),
        "update": shops.update(),
        "patient": booking(timing=TIMING | {"settle": "1h"}),
        "hasty": booking(timing=TIMING | {"deadline": "1s", "poll_max": "20ms"}),
        "unwatched": booking(timing=TIMING | {"watch": []}),
        "two_systems": booking(reads=[READ | {"expect": []}, STOCK]),
        "unread": booking(reads=[], lookup=None, allow_performed=False),
        "uncompared": booking(reads=[READ | {"expect": []}]),
        "price_only": booking(reads=[READ | {"expect": READ["expect"][1:]}]),
        "blind": booking(lookup=None, timing=TIMING | {"deadline": "1s"}),
    }
    config = shops.config(shop, actions)
    config["connections"]["depot"] = config["connections"]["shop"]
    return start_module_gateway(config)


def book(gateway, branch, action="book", **more):
    return gateway.submit(action, {"branch": branch.name, "slot": "9:00", "price": 30}, wait_ms=0, **more)


def record_of(branch):
    return eventually(lambda: next(iter(branch.records.values()), None))


def test_a_reply_that_echoes_the_request_does_not_confirm(gateway, branch):
    branch.on_write = lambda body: Reply(201, {**body, "id": "R1", "state": "done"})
    branch.on_read = lambda name: Reply(503)
    effect = gateway.after_checks(book(gateway, branch))
    assert (effect["status"], effect["settled"], effect["observed_at"]) == ("acknowledged", False, None)


@pytest.mark.parametrize(
    "answer", [None, Reply(500), Reply(403), Reply(200, b"<html>"), Reply(200, {"state": "done"}), Reply(301)]
)
def test_a_check_that_cannot_run_proves_nothing(gateway, branch, answer):
    branch.on_read = lambda name: answer
    effect = gateway.after_checks(book(gateway, branch), 4)
    assert effect["status"] == "acknowledged"
    assert {entry["data"]["result"] for entry in gateway.evidence(effect, "read")} == {"could_not_check"}
    branch.on_read = branch.fetch
    gateway.until(effect, "confirmed", never=WRONG)


def test_a_202_is_pending_until_a_read_says_that_it_is_done(gateway, branch):
    branch.on_write = lambda body: Reply(202, {"id": branch.keep(body, state="working")["id"]})
    effect = gateway.after_checks(book(gateway, branch))
    assert (effect["status"], effect["reason"], effect["claim"]["next_action"]) == (
        "pending",
        "provider_working",
        "wait",
    )
    assert effect["next_check_at"] > effect["observed_at"]
    record_of(branch)["state"] = "done"
    gateway.until(effect, "confirmed", never=WRONG)


def test_a_late_refusal_is_safe_to_retry_and_opens_a_case(gateway, branch):
    branch.keeps_as(state="working")
    effect = gateway.until(book(gateway, branch), "pending")
    record_of(branch).update(why="the mechanic is away", state="refused")
    effect = gateway.until(effect, "contradicted")
    assert (effect["reason"], effect["claim"]["safe_to_retry"]) == ("provider_failed", True)
    assert effect["claim"]["say"] == "I couldn't book your repair: the mechanic is away."
    assert (effect["handoff"]["state"], effect["handoff"]["cause"]) == ("requested", "bad_news")


def test_bad_news_in_the_agents_own_answer_opens_no_case(gateway, branch):
    branch.keeps_as(state="refused")
    effect = gateway.submit("book", {"branch": branch.name, "slot": "9:00"}, wait_ms=20_000)
    assert (effect["status"], effect["handoff"]) == ("contradicted", None)


def test_a_difference_names_its_part_and_is_not_called_a_failure(gateway, branch):
    branch.keeps_as(price="45.00")
    effect = gateway.until(book(gateway, branch), "contradicted", never={"confirmed"})
    assert effect["mismatches"] == [{"field": "price", "expected": 30, "observed": "45.00"}]
    assert effect["claim"]["say"].endswith("but the price didn't come out as requested.")
    assert (effect["claim"]["may_assert"], effect["claim"]["safe_to_retry"]) == (["attempted", "differs"], False)
    assert gateway.post("book", effect["input"]).status_code == 409


@pytest.mark.parametrize("early", [Reply(404), Reply(200, {"state": "done", "slot": "old", "price": 30})])
def test_a_404_or_a_difference_that_does_not_last_is_lag(gateway, branch, early):
    branch.on_read = lambda name: early
    effect = gateway.after_checks(book(gateway, branch, "patient"))
    assert (effect["status"], effect["mismatches"]) == ("acknowledged", [])
    branch.on_read = branch.fetch
    gateway.until(effect, "confirmed", never=WRONG)


def test_a_404_that_lasts_leaves_the_outcome_unknown_and_goes_to_a_person(gateway, branch):
    branch.answers(Reply(201, {"id": "gone"}))
    effect = gateway.submit("book", {"branch": branch.name, "slot": "9:00"}, wait_ms=20_000)
    assert (effect["reason"], effect["claim"]["may_assert"]) == ("record_missing", ["attempted", "unknown"])
    assert not effect["claim"]["safe_to_retry"] and effect["handoff"]["state"] == "requested"


def test_the_second_system_decides(gateway, branch):
    branch.answers(Reply(201, {"id": "R1"}))
    branch.records.update({"R1": {"id": "R1", "state": "done"}, "stock-R1": {"slot": "11:00"}})
    effect = gateway.until(book(gateway, branch, "two_systems"), "contradicted", never={"confirmed"})
    assert [call["connection"] for call in gateway.evidence(effect, "read")[-1]["data"]["calls"]] == ["shop", "depot"]
    branch.records["stock-R1"]["slot"] = "9:00"
    assert gateway.did(effect, "recheck")["status"] == "confirmed"


@pytest.mark.parametrize("action", ["unread", "uncompared", "price_only"])
def test_with_no_field_compared_it_settles_as_acknowledged(gateway, branch, action):
    effect = gateway.submit(action, {"branch": branch.name, "slot": "9:00"}, wait_ms=20_000)
    assert (effect["status"], effect["settled"], effect["claim"]["class"]) == ("acknowledged", True, "submitted")
    assert "still checking" not in effect["claim"]["say"] and effect["next_check_at"] is None


@pytest.mark.parametrize("reply", [None, Reply(502), Reply(200, {"id": None}), Reply(201, b"created")])
def test_the_look_up_recovers_a_write_whose_reference_was_lost(gateway, branch, reply):
    for _ in range(7):
        branch.keep({"tag": "another"})
    branch.keeps_then(reply)
    effect = gateway.until(book(gateway, branch), "confirmed", never=WRONG)
    assert (effect["matched_by"], branch.records[effect["reference"]]["tag"]) == ("marker", effect["id"])
    assert len(branch.writes) == 1


def test_several_matches_go_to_a_person_at_once(gateway, branch):
    branch.on_write = lambda body: branch.keep(body) and branch.keep(body) and None
    effect = gateway.until(book(gateway, branch), lambda effect: effect["handoff"], never={"confirmed"})
    assert (effect["status"], effect["reason"]) == ("unknown", "multiple_matches")
    assert set(effect["handoff"]["candidates"]) == set(branch.records)


def test_an_update_is_read_straight_away_after_a_lost_reply_and_a_difference_stays_unknown(gateway, branch):
    branch.records["A"] = {"tier": "basic"}
    branch.on_update = lambda name, body: None
    effect = gateway.submit("update", {"branch": branch.name, "record": "A", "fields": {"tier": "gold"}}, wait_ms=0)
    assert gateway.after_checks(effect, 6)["status"] == "unknown"
    branch.records["A"]["tier"] = "gold"
    assert gateway.until(effect, "confirmed", never=WRONG)["matched_by"] == "state"


@pytest.mark.parametrize(
    ("change", "permitted"),
    [({"price": 99}, ["differs"]), ({"state": "refused"}, ["differs", "failed"]), ({"state": "working"}, ["differs"])],
)
def test_any_reversal_after_confirmation_is_changed_later_and_never_safe_to_retry(gateway, branch, change, permitted):
    effect = gateway.until(book(gateway, branch), "confirmed")
    record_of(branch).update(change)
    effect = gateway.until(effect, "contradicted")
    assert (effect["reason"], effect["claim"]["may_assert"]) == ("changed_later", ["attempted", *permitted])
    assert not effect["claim"]["safe_to_retry"] and effect["handoff"]["cause"] == "bad_news"


def test_a_passing_difference_drops_to_rechecking_and_comes_back(gateway, branch):
    effect = gateway.until(book(gateway, branch, "patient"), "confirmed")
    record_of(branch)["price"] = 99
    doubted = gateway.did(effect, "recheck")
    assert (doubted["status"], doubted["reason"], doubted["settled"]) == ("acknowledged", "rechecking", False)
    record_of(branch)["price"] = 30
    restored = gateway.until(gateway.did(effect, "recheck"), "confirmed", never=WRONG)
    assert restored["handoff"] is None


def test_a_re_read_that_cannot_run_leaves_it_confirmed_as_of_before(gateway, branch):
    effect = gateway.until(book(gateway, branch, "unwatched"), "confirmed")
    assert effect["next_check_at"] is None
    branch.on_read = lambda name: Reply(500)
    again = gateway.did(effect, "recheck")
    assert (again["status"], again["observed_at"]) == ("confirmed", effect["observed_at"])


def test_the_deadline_finds_an_owner_and_the_reads_come_to_an_end(gateway, branch):
    branch.keeps_as(state="working")
    effect = gateway.until(
        book(gateway, branch, "hasty"), lambda effect: effect["handoff"] and not effect["next_check_at"]
    )
    assert (effect["status"], effect["handoff"]["cause"], effect["claim"]["next_action"]) == (
        "pending",
        "deadline",
        "await_owner",
    )
    types = [entry["type"] for entry in gateway.evidence(effect)]
    assert 3 <= types[types.index("deadline") :].count("read") <= 4
    assert "still checking" not in effect["claim"]["say"] and "nobody has accepted" in effect["claim"]["say"]
    record_of(branch)["state"] = "done"
    assert gateway.did(effect, "recheck")["handoff"]["resolution"] == "confirmed"


def test_a_lost_reply_with_no_way_to_look_promises_no_checking(gateway, branch):
    branch.keeps_then()
    effect = gateway.until(book(gateway, branch, "blind"), "unknown")
    assert "checking" not in effect["claim"]["say"]
    assert gateway.until(effect, lambda effect: effect["handoff"])["status"] == "unknown"


def test_a_write_that_the_caller_made_is_only_verified(gateway, branch):
    reference = branch.keep({"slot": "9:00", "price": 30})["id"]
    effect = gateway.until(book(gateway, branch, performed={"reference": reference}), "confirmed")
    assert (effect["matched_by"], effect["attempts"], branch.writes) == ("caller", 0, [])


def test_a_failed_record_that_the_caller_named_is_not_safe_to_retry(gateway, branch):
    reference = branch.keep({"slot": "9:00"}, state="refused")["id"]
    effect = gateway.until(book(gateway, branch, performed={"reference": reference}), "contradicted")
    assert (effect["reason"], effect["claim"]["safe_to_retry"]) == ("provider_failed", False)


def test_a_reference_that_another_effect_owns_is_refused(gateway, branch):
    owned = {"reference": gateway.until(book(gateway, branch), "confirmed")["reference"]}
    reply = gateway.post("patient", {"branch": branch.name, "slot": "9:00"}, performed=owned)
    assert (reply.status_code, reply.json()["code"]) == (409, "reference_owned")
    assert gateway.post("unread", {"branch": branch.name, "slot": "9"}, performed={"reference": "R"}).status_code == 422
