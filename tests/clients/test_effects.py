"""Keys, repeats, twins and waiting."""

import json
import threading
from decimal import Decimal

import pytest

from readback_client import GatewayError, Readback, Unreachable, models
from readback_client.effects import CheckOptions, SubmitOptions
from tests.clients.rig import BUSY, slot
from tests.support.gateway import OPERATOR
from tests.support.http import HANG_UP, Reply, free_port


def test_lost_reply_and_503_are_repeated_under_one_key_and_write_once(client, relay, branch):
    relay.answers("/effects", BUSY, Reply(502, b"<html>Bad gateway</html>"))
    relay.loses_reply("/effects")
    effect = client.submit("book", slot(branch), wait=30)
    assert (effect.status, effect.twin, len(branch.writes)) == ("confirmed", False, 1)
    assert [one.headers["idempotency-key"] for one in relay.seen("/effects")] == [effect.idempotency_key] * 4


def test_try_that_times_out_is_repeated(connect, relay, branch):
    over = threading.Event()
    relay.faults.append(("/effects", lambda request: over.wait(60) and HANG_UP))
    client = connect(timeout=0.5, repeat_for=60)
    assert client.wait(client.submit("book", slot(branch), wait=0)).status == "confirmed"
    over.set()
    assert len(branch.writes) == 1


def test_outage_gives_the_key_to_go_on_with(connect, relay, branch):
    relay.loses_reply("/effects")
    with pytest.raises(Unreachable) as outage:
        connect(repeat_for=0).submit("book", slot(branch), wait=0)
    effect = connect().submit("book", slot(branch), key=outage.value.key, wait=30)
    assert (effect.status, effect.twin, len(branch.writes)) == ("confirmed", False, 1)


def test_refusal_of_a_repeat_is_not_taken_for_a_refusal_of_the_first_try(client, relay, branch):
    relay.loses_reply("/effects")
    relay.answers("/effects", Reply(401, {"code": "unauthorized", "detail": "No such key."}))
    with pytest.raises(Unreachable, match="No such key"):
        client.submit("book", slot(branch))


@pytest.mark.parametrize("reply", [Reply(404, b"nginx"), Reply(302, b"", {"location": "/login"}), Reply(200, b"<p>")])
def test_answer_from_something_else_is_no_verdict(client, relay, branch, reply):
    relay.answers("/effects", reply)
    with pytest.raises(Unreachable, match="something other than the gateway"):
        client.submit("book", slot(branch))
    assert len(relay.requests) == 1


def test_closed_port_is_unreachable(connect):
    with pytest.raises(Unreachable, match="ConnectError"):
        connect(url=f"http://127.0.0.1:{free_port()}", repeat_for=0.2).actions()


def test_retry_after_beyond_the_limit_ends_the_repeats(client, relay):
    relay.answers("/actions", Reply(503, BUSY.body, {"retry-after": "3600"}))
    with pytest.raises(Unreachable, match="capacity"):
        client.actions()


def test_fresh_key_for_the_same_thing_gets_the_twin_and_waits_for_it(client, branch):
    branch.keeps_as(state="working")
    first = client.submit("book", slot(branch), wait=0)
    assert client.wait(first, 0.2).settled is False
    branch.on_read = lambda name: Reply(200, branch.records[name] | {"state": "done"})
    again = client.submit("book", slot(branch), wait=90)
    assert (again.id, again.twin, again.claim.class_, len(branch.writes)) == (first.id, True, "confirmed", 1)


def test_refusal_names_its_cause_and_is_not_repeated(client, relay, branch):
    with pytest.raises(GatewayError, match=r"input\.slot") as refused:
        client.submit("book", slot(branch, slot=7))
    assert (refused.value.status, len(relay.requests), branch.writes) == (422, 1, [])


def test_names_and_values_arrive_as_they_were_given(client, branch):
    values, key = slot(branch, slot=Decimal("12.50")), f"clé 日本 {branch.name}"
    effect = client.submit("book", values, key=key, customer=models.Customer(contact="ada@example.com"))
    assert (effect.idempotency_key, effect.input["slot"]) == (key, "12.50")
    assert effect.customer.contact == "ada@example.com"
    assert [one.id for one in client.effects(idempotency_key=key).data] == [effect.id]
    with pytest.raises(GatewayError, match="404"):
        client.effect("../actions")
    for bad in {"input": slot(branch, price=float("nan"))}, {"key": "a\r\nb"}, {"key": ""}:
        with pytest.raises(ValueError):
            client.submit("book", **bad)


def test_preview_shows_the_request_and_writes_nothing(client, branch):
    preview = client.preview("book", slot(branch))
    assert (preview.would_send, "bay A" in str(preview.request), branch.writes) == (True, True, [])


def test_operator_approves_and_a_lost_act_is_not_repeated(connect, relay, branch):
    agent, desk = connect(), connect(OPERATOR)
    effect = agent.submit("book.approved", slot(branch), wait=90)
    assert effect.status == "awaiting_approval"
    relay.loses_reply("/approve")
    with pytest.raises(Unreachable):
        desk.approve(effect)
    assert (agent.wait(effect).status, len(relay.seen("/approve"))) == ("confirmed", 1)
    assert agent.recheck(effect).status == "confirmed"
    assert {"attempt", "read"} <= {entry.type for entry in agent.evidence(effect)}


def test_unsent_effect_is_denied_or_withdrawn(connect, branch):
    agent = connect()
    assert connect(OPERATOR).deny(agent.submit("book.approved", slot(branch)), "No.").reason == "denied"
    assert agent.cancel(agent.submit("book.approved", slot(branch))).reason == "withdrawn"


def test_case_goes_from_the_agent_to_an_owner_and_is_resolved(connect, gateway, branch):
    agent, desk = connect(), connect(OPERATOR)
    branch.answers(HANG_UP)
    effect = agent.submit("book", slot(branch), wait=0)
    gateway.until(effect.model_dump(), "unknown")
    assert agent.handoff(effect, "Please look.").handoff.state == "requested"
    assert desk.accept_handoff(effect).claim.class_ == "transferred"
    assert desk.release_handoff(effect).handoff.state == "requested"
    assert desk.resolve(effect, "did_not_happen", "Not in the diary.").claim.safe_to_retry


def test_missing_or_mistyped_setting_is_named(monkeypatch):
    monkeypatch.delenv("READBACK_TOKEN", raising=False)
    with pytest.raises(ValueError, match="READBACK_TOKEN"):
        Readback("http://127.0.0.1:1")
    with pytest.raises(ValueError, match="http://"):
        Readback("localhost:8080", "token")


def test_field_from_a_later_gateway_is_kept(gateway, branch):
    answer = gateway.submit("book", slot(branch)) | {"new": 1}
    dumped = json.loads(models.Effect.model_validate(answer).model_dump_json())
    assert (dumped["new"], dumped["claim"]) == (1, answer["claim"])


def test_options_are_the_fields_of_the_requests():
    assert {*SubmitOptions.__annotations__, "action", "input"} == {*models.EffectRequest.model_fields}
    assert {*CheckOptions.__annotations__, "message"} == {*models.CheckRequest.model_fields}
