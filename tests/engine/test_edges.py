"""Rules of the contract at the places where two features meet."""

import json
import socket

import pytest

from tests.support import shop as shops
from tests.support.gateway import AGENT, OPERATOR, TOKENS, eventually
from tests.support.http import HANG_UP, Reply
from tests.support.shop import TIMING, booking, update

BRIEF = TIMING | {"deadline": "1s"}
DID_NOT_HAPPEN = {"outcome": "did_not_happen", "note": "Nothing in the diary."}


def _inviting():
    action = booking(timing=BRIEF)
    action["reads"][0]["expect"][0]["as"] = "emails"
    return action


def _with_a_note():
    """An update whose `note` is written and cannot be read back."""
    action = update()
    action["input"]["properties"]["note"] = {"type": "string"}
    action["input"]["required"].remove("fields")
    action["write"]["json"] = "{{ has(input.fields) ? input.fields : {'note': input.note} }}"
    return action


@pytest.fixture(scope="module")
def gateway(shop, start_module_gateway):
    actions = {
        "book": booking(),
        "book_briefly": booking(timing=BRIEF),
        "book_pausable": booking(approval={}, timing=BRIEF),
        "invite": _inviting(),
        "update": update(),
        "update_or_note": _with_a_note(),
        "update_unread": update(reads=[], timing=BRIEF),
        "update_approved": update(approval={"when": "has(input.fields.limit)"}),
        "update_performed": update(allow_performed=True),
    }
    return start_module_gateway(shops.config(shop, actions))


def book(gateway, branch, action="book", slot="9:00", **options):
    return gateway.submit(action, {"branch": branch.name, "slot": slot}, **{"wait_ms": 0} | options)


def change(gateway, branch, fields, action="update", **options):
    values = {"branch": branch.name, "record": "A1", "fields": fields}
    return gateway.submit(action, values, **{"wait_ms": 0} | options)


def test_a_value_that_breaks_a_comparison_is_no_500_and_still_finds_an_owner(gateway, branch):
    effect = book(gateway, branch, "invite", slot="(" * 2000)
    gateway.until(effect, lambda effect: effect["handoff"] or effect["settled"], seconds=15)
    assert gateway.act(effect, "recheck").status_code == 200


def test_a_zone_inside_a_file_is_422(gateway, branch):
    reply = gateway.post("book", {"branch": branch.name, "slot": "9:00"}, customer={"timezone": "__init__/x"})
    assert reply.status_code == 422


def test_did_not_happen_does_not_outlive_a_match_in_an_unfinished_look_up(gateway, branch):
    branch.answers(HANG_UP)
    effect = gateway.until(book(gateway, branch), lambda effect: effect["reason"] == "not_found")
    assert gateway.did(effect, "resolve", DID_NOT_HAPPEN, OPERATOR)["claim"]["safe_to_retry"]
    first_page = Reply(200, {"rows": [{"id": "R1", "tag": effect["id"]}], "more": True, "from": 1})
    branch.on_list = lambda request: Reply(500) if "from" in request.query else first_page
    effect = gateway.did(effect, "recheck")
    assert effect["candidates"] == ["R1"]
    assert (effect["status"], effect["claim"]["safe_to_retry"]) == ("unknown", False)
    assert (effect["handoff"]["state"], effect["handoff"]["cause"]) == ("requested", "disagreement")


def test_a_retry_that_works_does_not_confirm_the_update_that_did_not_happen(gateway, branch):
    branch.records["A1"] = {"id": "A1", "plan": "basic"}
    branch.on_update = lambda name, body: HANG_UP
    lost = gateway.until(change(gateway, branch, {"plan": "gold"}), lambda effect: effect["reason"] == "not_visible")
    gateway.did(lost, "resolve", DID_NOT_HAPPEN, OPERATOR)
    branch.on_update = branch.update
    gateway.until(change(gateway, branch, {"plan": "gold"}, retry_of=lost["id"]), "confirmed")
    lost = gateway.did(lost, "recheck")
    assert (lost["status"] == "confirmed", lost["handoff"]["state"]) == (False, "resolved")


def test_a_later_change_with_nothing_to_compare_does_not_hide_a_reversal_of_other_fields(gateway, branch):
    first = gateway.until(change(gateway, branch, {"plan": "gold"}, "update_or_note"), "confirmed")
    note = gateway.submit("update_or_note", {"branch": branch.name, "record": "A1", "note": "Rang back."})
    gateway.until(note, lambda effect: effect["reason"] == "nothing_to_compare")
    branch.records["A1"]["plan"] = "basic"
    assert gateway.did(first, "recheck")["status"] != "confirmed"
    assert gateway.until(first, "contradicted")["reason"] == "changed_later"


def test_an_open_change_behind_one_with_nothing_to_compare_still_comes_to_an_end(gateway, branch):
    branch.on_update = lambda name, body: Reply(202, {})
    first = gateway.until(change(gateway, branch, {"plan": "gold"}, "update_unread"), "pending")
    branch.on_update = branch.update
    gateway.until(change(gateway, branch, {"seats": 3}, "update_unread"), lambda effect: effect["settled"])
    gateway.until(first, lambda effect: effect["settled"] or effect["handoff"], seconds=10)


def test_a_later_change_that_awaits_approval_excuses_no_difference_and_stops_no_reads(gateway, branch):
    branch.records["A1"] = {"id": "A1", "plan": "basic"}
    later = []
    branch.on_read = lambda name: branch.fetch(name) if later else Reply(503)
    branch.on_update = lambda name, body: Reply(202, {})
    first = gateway.until(change(gateway, branch, {"plan": "gold"}, "update_approved"), "pending")
    later.append(change(gateway, branch, {"limit": 9000}, "update_approved"))
    gateway.until(first, "contradicted")
    branch.records["A1"]["plan"] = "gold"
    gateway.until(first, "confirmed", seconds=10)


def test_a_change_back_is_not_answered_with_a_twin_that_no_longer_holds(gateway, branch):
    gateway.until(change(gateway, branch, {"plan": "gold", "seats": 3}), "confirmed")
    gateway.until(change(gateway, branch, {"plan": "basic"}), "confirmed")
    gateway.until(change(gateway, branch, {"plan": "gold", "seats": 3}), "confirmed")
    assert branch.records["A1"]["plan"] == "gold"


def test_a_conversation_is_not_safe_to_retry_while_a_retried_effect_may_have_happened(gateway, branch):
    branch.answers(HANG_UP)
    lost = gateway.until(book(gateway, branch, conversation=branch.name), "unknown")
    branch.answers(Reply(409, {"error": "That slot is taken."}))
    gateway.until(
        book(
            gateway,
            branch,
            slot="10:00",
            conversation=branch.name,
            retry_of=lost["id"],
            allow_duplicate=True,
            who=OPERATOR,
        ),
        "rejected",
    )
    assert gateway.read(f"/v1/conversations/{branch.name}/claim")["safe_to_retry"] is False


def test_bad_news_after_the_deadline_reaches_someone_although_the_caller_hung_up(gateway, branch):
    branch.keeps_as(state="working")
    body = json.dumps({"action": "book_briefly", "input": {"branch": branch.name, "slot": "9:00"}})
    with socket.create_connection(("127.0.0.1", gateway.port)) as caller:
        caller.sendall(
            f"POST /v1/effects?wait_ms=30000 HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {TOKENS[AGENT]}\r\n"
            f"Idempotency-Key: {branch.name}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        (effect,) = eventually(lambda: gateway.read(f"/v1/effects?idempotency_key={branch.name}")["data"])
    effect = gateway.until(effect, lambda effect: effect["handoff"])
    branch.records[effect["reference"]]["state"] = "refused"
    effect = gateway.until(effect, "contradicted")
    gateway.until(effect, lambda effect: effect["handoff"]["state"] == "requested", seconds=5)


def test_picking_the_record_of_an_effect_that_happened_is_no_disagreement(gateway, branch):
    branch.keeps_then(HANG_UP, tag="dropped")
    effect = gateway.until(book(gateway, branch), lambda effect: effect["reason"] == "not_found")
    gateway.did(effect, "resolve", {"outcome": "happened", "note": "It is in the diary."}, OPERATOR)
    picked = gateway.did(effect, "pick", {"reference": next(iter(branch.records))}, OPERATOR)
    assert (picked["reason"], picked["handoff"]["state"]) == ("read_matched", "resolved")


def test_a_long_pause_asks_for_a_person_although_an_earlier_case_was_closed(gateway, branch):
    effect = gateway.did(book(gateway, branch, "book_pausable"), "handoff")
    gateway.did(effect, "handoff/close", {"note": "Explained the approval."}, OPERATOR)
    gateway.call("POST", "/v1/actions/book_pausable/pause", who=OPERATOR)
    effect = gateway.did(effect, "approve", who=OPERATOR)
    gateway.until(effect, lambda effect: effect["handoff"]["cause"] == "paused", seconds=8)


def test_the_end_of_a_pause_does_not_cut_a_retry_after_short(gateway, branch):
    branch.answers(Reply(429, {}, {"retry-after": "120"}))
    effect = gateway.until(book(gateway, branch, "book_briefly"), lambda effect: effect["reason"] == "throttled")
    gateway.call("POST", "/v1/actions/book_briefly/pause", who=OPERATOR)
    paused = gateway.until(effect, lambda effect: effect["reason"] == "paused")
    gateway.call("POST", "/v1/actions/book_briefly/resume", who=OPERATOR)
    resumed = gateway.until(paused, lambda effect: effect["reason"] != "paused")
    assert (resumed["attempts"], resumed["next_check_at"] >= effect["next_check_at"]) == (1, True)


def test_a_reference_that_no_read_used_is_not_given_to_the_customer(gateway, branch):
    branch.records["A1"] = {"id": "A1", "plan": "gold"}
    effect = change(gateway, branch, {"plan": "gold"}, "update_performed", performed={"reference": "MADE-UP-7"})
    assert "MADE-UP-7" not in gateway.until(effect, "confirmed")["claim"]["say"]
