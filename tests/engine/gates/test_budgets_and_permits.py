"""Budgets, and the writes that a caller makes itself under a permit."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.gateway import OPERATOR, eventually
from tests.support.http import HANG_UP, Reply


def test_writes_that_race_on_two_replicas_cannot_overspend(gateway, start_gateway, branch, book):
    replicas = [gateway, start_gateway(gateway.config_path.read_text(), database_url=gateway.database_url)]
    with ThreadPoolExecutor(12) as pool:
        effects = list(pool.map(lambda n: book("budgeted", f"{n}:00", 19.99, to=replicas[n % 2]), range(12)))

    settled = [gateway.until(effect, lambda effect: effect["settled"]) for effect in effects]

    assert [effect["gate"] for effect in settled if effect["gate"]] == [{"kind": "budget", "name": "daily"}] * 10
    assert len(branch.writes) == 2


def test_a_budget_is_given_back_only_while_the_effect_is_safe_to_retry(gateway, branch, book, stopped):
    branch.answers(Reply(422, {"error": "no"}))
    gateway.until(book("budgeted", "9:00", 40), "rejected")
    branch.answers(HANG_UP)
    lost = gateway.until(book("budgeted", "10:00", 40), "unknown")
    stopped(book("budgeted", "11:00", 40), "budget")

    gateway.did(lost, "resolve", {"outcome": "did_not_happen", "note": "Looked."}, OPERATOR)
    branch.on_write = branch.create
    gateway.until(book("budgeted", "12:00", 20), "confirmed")

    branch.keep(branch.writes[1])
    gateway.until(gateway.did(lost, "recheck"), "confirmed")
    stopped(book("budgeted", "13:00", 1), "budget")


def test_an_attempt_that_never_arrived_is_paid_for_once(gateway, branch, book):
    branch.on_write = lambda body: Reply(429) if len(branch.writes) < 3 else branch.create(body)
    gateway.until(book("budgeted", "9:00", 30), "confirmed")
    gateway.until(book("budgeted", "10:00", 20), "confirmed")


@pytest.mark.parametrize("price", [None, -5, 50.01])
def test_an_amount_that_is_missing_negative_or_too_large_is_over_the_budget(branch, book, stopped, price):
    stopped(book("budgeted", price=price), "budget")


def test_each_tenant_has_its_own_budget_and_it_rolls(gateway, branch, book):
    gateway.until(book("budgeted_briefly", price=50), "confirmed")
    gateway.until(book("budgeted_briefly", price=50, who="other-agent"), "confirmed")
    eventually(lambda: book("budgeted_briefly", "10:00", 50, wait_ms=30_000)["status"] == "confirmed")
    assert len(branch.writes) == 3


def test_an_operator_may_let_one_write_exceed_a_budget(gateway, branch, book):
    effect = gateway.until(book("budgeted_by_leave", price=60), "awaiting_approval")
    assert (effect["gate"], branch.writes) == ({"kind": "budget", "name": "daily"}, [])
    gateway.until(gateway.did(effect, "approve", who=OPERATOR), "confirmed")
    gateway.until(book("budgeted_by_leave", "10:00", 1), "awaiting_approval")


@pytest.fixture
def permitted(gateway, book):
    def begin(action="callers_own", slot="9:00", price=10):
        effect = book(action, slot, price, by_caller=True)
        return effect, gateway.did(effect, "permit")

    return begin


def report(gateway, effect, permit, outcome, **more):
    return gateway.act(effect, "report", {"token": permit["token"], "outcome": outcome, **more})


def test_one_of_many_gets_the_permit_and_its_write_is_read_back(gateway, branch, book):
    effect = book(price=10, by_caller=True)
    with ThreadPoolExecutor(8) as pool:
        replies = sorted(pool.map(lambda _: gateway.act(effect, "permit"), range(8)), key=lambda one: one.status_code)
    assert [reply.status_code for reply in replies] == [200] + [409] * 7
    permit = replies[0].json()
    made = branch.keep({"slot": "9:00", "price": 10, "tag": permit["marker"]})

    assert report(gateway, effect, {"token": "guessed"}, "refused").status_code == 403
    assert report(gateway, effect, permit, "accepted", reference=made["id"]).json()["status"] != "confirmed"

    assert gateway.until(effect, "confirmed")["reference"] == made["id"]
    assert report(gateway, effect, permit, "refused").json()["code"] == "no_permit"
    assert branch.writes == []


def test_a_report_cannot_name_another_effects_record(gateway, branch, book, permitted):
    taken = gateway.until(book(slot="8:00"), "confirmed")["reference"]
    effect, permit = permitted()
    assert report(gateway, effect, permit, "accepted", reference=taken).json()["code"] == "reference_owned"


def test_with_no_report_the_write_is_looked_up_and_never_permitted_again(gateway, branch, permitted):
    effect, permit = permitted()
    gateway.until(effect, "unknown")
    assert gateway.act(effect, "permit").json()["existing"]["status"] == "unknown"
    branch.keep({"slot": "9:00", "price": 10, "tag": permit["marker"]})
    assert gateway.until(effect, "confirmed")["matched_by"] == "marker"


def test_only_a_write_that_was_not_sent_gets_another_permit(gateway, permitted):
    effect, first = permitted()
    assert report(gateway, effect, first, "not_sent").json()["status"] == "queued"
    second = gateway.did(effect, "permit")
    refused = report(gateway, effect, second, "refused", detail="The slot is taken.").json()
    assert (refused["status"], refused["detail"], refused["handoff"]) == ("rejected", "The slot is taken.", None)
    assert gateway.act(effect, "permit").status_code == 409


def test_a_permit_stands_behind_the_same_gates_and_twins(gateway, branch, book, permitted):
    permitted(price=50)
    assert gateway.post("callers_own", {"branch": branch.name, "slot": "9:00"}, by_caller=True).status_code == 409
    over = gateway.act(book("callers_own", "10:00", 1, by_caller=True), "permit").json()
    assert (over["code"], over["existing"]["gate"]["kind"]) == ("not_permitted", "budget")

    gateway.call("POST", "/v1/actions/pausable/pause", who=OPERATOR).raise_for_status()
    held = book("pausable", by_caller=True)
    assert gateway.act(held, "permit").json()["existing"]["reason"] == "paused"
    gateway.call("POST", "/v1/actions/pausable/resume", who=OPERATOR).raise_for_status()
    gateway.did(held, "permit")
    assert branch.writes == []


def test_who_makes_the_write_is_settled_at_the_submit(gateway, branch, book):
    assert (
        gateway.post("callers_own", {"branch": branch.name, "slot": "9:00"}).json()["errors"][0]["field"] == "by_caller"
    )
    assert gateway.act(book(), "permit").json()["code"] == "not_by_caller"
