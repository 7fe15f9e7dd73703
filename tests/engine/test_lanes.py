"""`replaces: true`: writes on one subject go out in order, and a deliberate later change is no alarm."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import shop as shops
from tests.support.gateway import OPERATOR, eventually
from tests.support.http import Reply

WRONG = {"contradicted", "rejected"}


@pytest.fixture(scope="module")
def gateway(shop, start_module_gateway):
    actions = {"update": shops.update(), "guarded": shops.update(approval={"when": "has(input.fields.credit)"})}
    actions["brief"] = shops.update(timing=shops.TIMING | {"deadline": "3s"})
    actions |= {"pausable": shops.update(), "unwatched": shops.update(timing=shops.TIMING | {"watch": []})}
    return start_module_gateway(shops.config(shop, actions, {"timeout": "20s"}))


@pytest.fixture
def update(gateway, branch):
    def submit(action="update", record="A", wait_ms=0, **fields):
        return gateway.submit(action, {"branch": branch.name, "record": record, "fields": fields}, wait_ms=wait_ms)

    return submit


def hold_writes(branch):
    release = threading.Event()
    branch.on_update = lambda name, body: release.wait(15) and branch.update(name, body)
    return release


def test_a_confirmed_later_change_supersedes_the_earlier_one(gateway, update):
    first = gateway.until(update(tier="silver"), "confirmed")
    assert update(tier="gold", wait_ms=20_000)["status"] == "confirmed"
    first = gateway.until(gateway.get(first), "superseded", never=WRONG, seconds=0)
    assert (first["claim"]["class"], first["handoff"], first["next_check_at"]) == ("superseded", None, None)
    gateway.until(update(tier="silver"), "confirmed")


def test_a_refused_later_change_leaves_the_earlier_one_standing_and_watched(gateway, branch, update):
    first = gateway.until(update(tier="silver"), "confirmed")
    branch.on_update = lambda name, body: Reply(422, {"error": "not eligible"})
    gateway.until(update(tier="gold"), "rejected")
    assert gateway.did(first, "recheck")["status"] == "confirmed"
    branch.records["A"]["tier"] = "basic"
    assert gateway.until(first, "contradicted")["reason"] == "changed_later"


def test_the_earlier_one_raises_no_alarm_while_the_later_one_is_unsettled(gateway, branch, update):
    first = gateway.until(update(tier="silver"), "confirmed")
    branch.on_update = lambda name, body: branch.update(name, {"tier": "in between"}) and None
    second = gateway.until(update(tier="gold"), "unknown")
    gateway.after_checks(second, 5)
    assert gateway.did(first, "recheck")["status"] == "confirmed"
    gateway.did(second, "resolve", {"outcome": "did_not_happen", "note": "Looked."}, OPERATOR)
    assert gateway.until(first, "contradicted")["reason"] == "changed_later"


def test_an_unsettled_change_behind_an_unsettled_later_one_gets_a_case_after_it(gateway, branch, update):
    branch.on_update = lambda name, body: branch.update(name, {"tier": "in between"}) and None
    first = gateway.until(update("brief", tier="silver"), "unknown")
    second = update("brief", tier="gold")
    had_case = gateway.get(first)["handoff"]

    first = gateway.until(first, lambda now: now["handoff"], never=WRONG)

    assert first["handoff"]["cause"] == "deadline"
    assert had_case or gateway.get(second)["handoff"]["requested_at"] <= first["handoff"]["requested_at"]
    branch.records["A"]["tier"] = "gold"
    assert gateway.did(second, "recheck")["status"] == "confirmed"
    assert gateway.until(first, "superseded")["handoff"]["resolution"] == "no_longer_needed"


def test_a_later_change_of_other_fields_supersedes_nothing_and_excuses_only_its_own(gateway, branch, update):
    first = gateway.until(update(tier="silver", owner="north"), "confirmed")
    gateway.until(update(tier="gold"), "confirmed")
    assert gateway.did(first, "recheck")["status"] == "confirmed"
    branch.records["A"]["owner"] = "south"
    gateway.until(gateway.did(first, "recheck"), "contradicted")


def test_writes_go_out_one_at_a_time_and_in_order(gateway, branch, update):
    release = hold_writes(branch)
    first = update(tier="bronze")
    eventually(lambda: branch.writes)
    second = gateway.until(update(tier="silver"), lambda effect: effect["reason"] == "behind_earlier")
    third = update(tier="gold")
    gateway.until(third, lambda effect: effect["reason"] == "behind_earlier")
    assert (gateway.get(second)["status"], branch.writes) == ("queued", [{"tier": "bronze"}])
    release.set()
    gateway.until(third, "confirmed")
    second = gateway.until(second, lambda effect: effect["status"] in ("canceled", "superseded"))
    assert (second["reason"], second["handoff"]) == ("replaced", None)
    gateway.until(first, "superseded", never=WRONG)
    assert [write["tier"] for write in branch.writes] in (["bronze", "gold"], ["bronze", "silver", "gold"])


def test_only_a_write_that_is_about_to_go_cancels_an_earlier_one(gateway, branch, update):
    gateway.call("POST", "/v1/actions/pausable/pause", who=OPERATOR).raise_for_status()
    first, withdrawn = (update("pausable", tier=tier) for tier in ("silver", "gold"))
    gateway.did(withdrawn, "cancel")
    replaced = update("pausable", record="B", tier="silver")
    gateway.until(update(record="B", tier="gold"), "confirmed")
    gateway.call("POST", "/v1/actions/pausable/resume", who=OPERATOR).raise_for_status()

    gateway.until(first, "confirmed", never={"canceled"})

    assert (gateway.get(replaced)["status"], gateway.get(replaced)["reason"]) == ("canceled", "replaced")
    assert branch.writes == [{"tier": "gold"}, {"tier": "silver"}]


def test_doing_undoing_and_doing_again_under_two_names_makes_three_writes(gateway, branch, update):
    steps = [("update", "closed"), ("brief", "open"), ("update", "closed")]
    effects = [gateway.until(update(action, state=state), "confirmed") for action, state in steps]
    assert [write["state"] for write in branch.writes] == ["closed", "open", "closed"]
    assert [gateway.until(effect, "superseded", never=WRONG)["handoff"] for effect in effects[:2]] == [None, None]


def test_changes_to_different_fields_are_each_read_once(gateway, branch, update):
    for number in range(12):
        gateway.until(update("unwatched", wait_ms=30_000, **{f"field_{number}": 1}), "confirmed")
    assert sum(request.method == "GET" for request in branch.requests) == 12


def test_an_unsent_change_of_other_fields_is_not_lost(gateway, branch, update):
    release = hold_writes(branch)
    effects = [update(tier="gold"), update(owner="north"), update(region="west")]
    gateway.until(effects[2], lambda effect: effect["reason"] == "behind_earlier")
    release.set()
    for effect in effects:
        gateway.until(effect, "confirmed", never=WRONG)
    assert branch.writes == [{"tier": "gold"}, {"owner": "north"}, {"region": "west"}]


def test_another_subject_does_not_wait(gateway, branch, update):
    release = threading.Event()
    branch.on_update = lambda name, body: (name == "B" or release.wait(15)) and branch.update(name, body)
    update(tier="gold")
    gateway.until(update(record="B", tier="gold"), "confirmed")
    assert "A" not in branch.records
    release.set()


def test_a_later_change_that_is_denied_replaces_nothing(gateway, update):
    first = update("guarded", credit=100)
    second = update("guarded", credit=200)
    gateway.did(second, "deny", who=OPERATOR)
    gateway.until(gateway.did(first, "approve", who=OPERATOR), "confirmed")


def test_racing_changes_end_with_one_that_stands_and_matches_the_record(gateway, branch, update):
    with ThreadPoolExecutor(8) as pool:
        effects = list(pool.map(lambda number: update(tier=number), range(8)))

    def standing():
        now = [gateway.get(effect) for effect in effects]
        assert not any(effect["handoff"] for effect in now)
        left = [effect for effect in now if effect["status"] not in ("superseded", "canceled")]
        return [effect["status"] for effect in left] == ["confirmed"] and left[0]

    assert eventually(standing)["input"]["fields"]["tier"] == branch.records["A"]["tier"]
