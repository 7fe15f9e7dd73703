"""Two requests for the same thing make one write, and two for different things never share a "done"."""

import pytest

from tests.support import shop as shops
from tests.support.gateway import OPERATOR
from tests.support.http import HANG_UP, Reply
from tests.support.shop import TIMING, booking

UNWATCHED = TIMING | {"watch": []}


def _typed(**changes):
    """Its twins go by the default key."""
    action = booking(**{"duplicates": {}} | changes)
    action["input"]["properties"] |= {"at": {"type": "string", "format": "date-time"}, "note": {"type": "string"}}
    return action


def _mailing():
    action = _typed()
    action["write"]["json"]["to"] = "{{ customer.contact }}"
    return action


@pytest.fixture(scope="module")
def gateway(shop, start_module_gateway):
    actions = {
        "book": _typed(),
        "mail": _mailing(),
        "brief_window": booking(duplicates={"window": "2s"}),
        "unwatched": booking(timing=UNWATCHED | {"settle": "0s"}),
        "update": shops.update(timing=UNWATCHED | {"settle": "0s"}),
        "update_settling": shops.update(timing=UNWATCHED | {"settle": "1h"}),
        "in_doubt": booking(duplicates={"in_doubt": "[input.branch, effect.conversation]"}),
        "second_by_leave": booking(duplicates={"second": "approval"}),
    }
    return start_module_gateway(shops.config(shop, actions))


def slot(branch, name="9:00", **more):
    return {"branch": branch.name, "slot": name, **more}


def refused_for(reply):
    assert (reply.status_code, reply.json()["code"]) == (409, "duplicate_effect"), reply.text
    return reply.json()["existing"]


@pytest.mark.parametrize("status", ["unknown", "confirmed"])
def test_a_retry_of_what_may_have_happened_is_refused_whatever_its_input(gateway, branch, status):
    if status == "unknown":
        branch.answers(HANG_UP)
    first = gateway.until(gateway.submit("book", slot(branch), wait_ms=0), status)
    assert refused_for(gateway.post("book", slot(branch, "10:00"), retry_of=first["id"]))["id"] == first["id"]
    intended = gateway.post("book", slot(branch, "10:00"), retry_of=first["id"], allow_duplicate=True)
    assert intended.status_code == (409 if status == "unknown" else 202)


def test_a_failed_effect_is_retried_only_once_however_the_retries_are_worded(gateway, branch):
    branch.answers(Reply(409, {"error": "taken"}))
    failed = gateway.until(gateway.submit("book", slot(branch)), "rejected")
    gateway.until(gateway.submit("book", slot(branch, "10:00"), retry_of=failed["id"]), "rejected")
    branch.keeps_then(HANG_UP)

    retry = gateway.submit("book", slot(branch, "11:00"), retry_of=failed["id"], wait_ms=0)

    assert refused_for(gateway.post("book", slot(branch, "11 am"), retry_of=failed["id"]))["id"] == retry["id"]


def test_the_window_runs_from_when_the_twin_settled(gateway, branch):
    branch.keeps_as(state="working")
    first = gateway.submit("brief_window", slot(branch), wait_ms=2100)
    branch.records[gateway.until(first, "pending")["reference"]]["state"] = "done"
    gateway.did(first, "recheck")
    refused_for(gateway.post("brief_window", slot(branch)))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"at": "2027-03-02T15:00:00Z"}, {"at": "2027-03-02T16:00:00+01:00"}),
        ({"price": 10}, {"price": 10.0}),
        ({}, {"note": None}),
    ],
)
def test_equal_inputs_are_twins_however_they_are_spelled(gateway, branch, one, other):
    gateway.submit("book", slot(branch, **one))
    refused_for(gateway.post("book", slot(branch, **other)))


def test_a_repeat_may_say_null_for_what_the_first_left_out(gateway, branch):
    first = gateway.submit("book", slot(branch), key=branch.name)
    assert gateway.submit("book", slot(branch, note=None), key=branch.name)["id"] == first["id"]


def test_two_customers_are_twins_only_if_the_write_does_not_tell_them_apart(gateway, branch):
    ada, bo = ({"contact": f"{name}@example.com"} for name in ("ada", "bo"))
    for customer in (ada, bo):
        gateway.until(gateway.submit("mail", slot(branch), customer=customer), "confirmed")
    refused_for(gateway.post("mail", slot(branch), customer=bo))
    gateway.submit("book", slot(branch), customer=ada)
    refused_for(gateway.post("book", slot(branch), customer=bo))


def test_a_confirmed_twin_is_read_again_before_it_is_handed_over(gateway, branch):
    first = gateway.until(gateway.submit("unwatched", slot(branch)), "confirmed")
    branch.records[first["reference"]]["slot"] = "another"
    assert "done" not in refused_for(gateway.post("unwatched", slot(branch)))["claim"]["may_assert"]


def test_a_created_twin_that_cannot_be_read_is_handed_over_and_says_so(gateway, branch):
    gateway.until(gateway.submit("unwatched", slot(branch)), "confirmed")
    branch.on_read = lambda name: Reply(503)
    twin = refused_for(gateway.post("unwatched", slot(branch)))
    assert (twin["status"], twin["check_error"], len(branch.writes)) == ("confirmed", "the provider answered 503", 1)


@pytest.mark.parametrize("action", ["update", "update_settling"])
def test_a_state_that_cannot_be_read_again_is_not_handed_over_as_done(gateway, branch, action):
    request = {"branch": branch.name, "record": "A1", "fields": {"state": "closed"}}
    first = gateway.until(gateway.submit(action, request), "confirmed")
    branch.on_read = lambda name: Reply(503)
    gateway.did(first, "recheck", who=OPERATOR)

    reply = gateway.post(action, request)

    assert (reply.status_code, reply.json()["code"], len(branch.writes)) == (503, "twin_unreadable", 1)
    branch.on_read = branch.fetch
    assert refused_for(gateway.post(action, request))["id"] == first["id"]


@pytest.mark.parametrize("has_reply", [True, False])
def test_an_intended_second_effect_is_not_confirmed_by_the_record_of_the_first(gateway, branch, has_reply):
    branch.keeps_as(id="same")
    gateway.until(gateway.submit("book", slot(branch)), "confirmed")
    if not has_reply:
        branch.keeps_then(HANG_UP, id="same")

    second = gateway.submit("book", slot(branch), allow_duplicate=True, wait_ms=0)

    second = gateway.after_checks(gateway.until(second, lambda effect: effect["handoff"], never={"confirmed"}))
    assert (second["status"], second["reason"], second["candidates"]) == ("unknown", "unproven_match", ["same"])


def test_a_similar_request_is_refused_only_while_the_first_is_in_doubt(gateway, branch):
    gateway.until(gateway.submit("in_doubt", slot(branch, "8:00"), conversation="a"), "confirmed")
    branch.answers(HANG_UP)
    lost = gateway.until(gateway.submit("in_doubt", slot(branch), conversation="a", wait_ms=0), "unknown")
    branch.on_write = branch.create

    assert refused_for(gateway.post("in_doubt", slot(branch, "9 am"), conversation="a"))["id"] == lost["id"]

    gateway.submit("in_doubt", slot(branch, "10:00"), conversation="b")
    gateway.submit("in_doubt", slot(branch, "11:00"), conversation="a", allow_duplicate=True)


def test_only_a_real_second_effect_goes_to_an_operator(gateway, branch):
    gateway.until(gateway.submit("second_by_leave", slot(branch), allow_duplicate=True), "confirmed")
    second = gateway.submit("second_by_leave", slot(branch), allow_duplicate=True)
    assert (second["status"], len(branch.writes)) == ("awaiting_approval", 1)
    gateway.until(gateway.did(second, "approve", who=OPERATOR), "confirmed")


def test_an_unsettled_effect_guards_its_twins_across_a_config_edit(start_gateway, shop, branch):
    before = start_gateway(shops.config(shop, {"rekeyed": _typed(), "old_name": _typed()}))
    branch.answers(HANG_UP)
    for action, name in ("rekeyed", "9:00"), ("old_name", "10:00"):
        before.until(before.submit(action, slot(branch, name, note="first"), wait_ms=0), "unknown")

    narrowed = _typed(duplicates={"key": "[input.branch, input.slot]"})
    after = start_gateway(
        shops.config(shop, {"rekeyed": narrowed, "new_name": _typed()}), database_url=before.database_url
    )

    refused_for(after.post("rekeyed", slot(branch, "9:00", note="second")))
    refused_for(after.post("new_name", slot(branch, "10:00", note="first")))
    # During a rolling restart, each replica also has to know the twins that the other makes from now on.
    before.submit("rekeyed", slot(branch, "11:00"), wait_ms=0)
    refused_for(after.post("rekeyed", slot(branch, "11:00")))
    after.submit("new_name", slot(branch, "12:00"), wait_ms=0)
    refused_for(before.post("old_name", slot(branch, "12:00")))
