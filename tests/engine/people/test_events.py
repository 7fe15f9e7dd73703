"""Outbound events, at a real receiver that verifies their signatures."""

import base64
import json

import pytest
from standardwebhooks import Webhook

from tests.support import shop as shops
from tests.support.gateway import OPERATOR, eventually
from tests.support.http import Reply, Server, free_port
from tests.support.shop import booking

SECRET = "whsec_" + base64.b64encode(b"a secret for the tests' receiver").decode()


class Receiver(Server):
    def __init__(self, port=0):
        super().__init__(lambda request: Reply(500 if self.fails(request) else 204), port)
        self.fails = lambda request: False

    def events(self, effect, path="/all"):
        about = [
            request for request in self.requests if request.path == path and effect["id"].encode() in request.content
        ]
        return sorted(
            (Webhook(SECRET).verify(one.content, one.headers) for one in about),
            key=lambda event: event["data"]["number"],
        )

    def await_event(self, effect, kind, path="/all"):
        return eventually(lambda: next((event for event in self.events(effect, path) if event["type"] == kind), None))


def endpoint(name, url, **more):
    return {
        "name": name,
        "tenant": "acme",
        "url": f"{url}/{name}",
        "secret": SECRET,
        "retries": ["100ms", "200ms"],
        **more,
    }


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture(scope="module")
def gateway(shop, receiver, start_module_gateway):
    private = booking(approval={}, wording={"attempt": "book {{ input.slot }}"})
    private["input"]["properties"]["slot"]["sensitive"] = True
    actions = {
        "book": booking(),
        "guarded": booking(approval={}, handoff={"queue": "money", "overdue_after": "300ms"}),
        "private": private,
    }
    events = [
        endpoint("all", receiver.url),
        endpoint("money", receiver.url, queues=["money"], types=["handoff.overdue"]),
        endpoint("theirs", receiver.url, tenant="other"),
        endpoint("chat", receiver.url, format="slack", secret=None),
    ]
    return start_module_gateway(shops.config(shop, actions, events=events, public_url="https://gateway.example"))


def book(gateway, branch, action="book", slot="9:00"):
    return gateway.submit(action, {"branch": branch.name, "slot": slot})


def test_each_change_of_status_is_signed_numbered_and_sent_to_its_tenant_alone(gateway, branch, receiver):
    effect = gateway.until(book(gateway, branch), "confirmed")
    eventually(lambda: len(receiver.events(effect)) == 3)
    changes = [
        (e["data"]["number"], e["data"]["previous_status"], e["data"]["effect"]["status"])
        for e in receiver.events(effect)
    ]
    assert changes == [(1, None, "sending"), (2, "sending", "acknowledged"), (3, "acknowledged", "confirmed")]
    deliveries = gateway.read(f"/v1/deliveries?effect={effect['id']}", OPERATOR)["data"]
    assert {delivery["endpoint"] for delivery in deliveries} == {"all"}
    assert gateway.read(f"/v1/deliveries?effect={effect['id']}", "other-desk")["data"] == []
    assert gateway.call("GET", "/v1/deliveries").status_code == 403


def test_approvals_and_cases_are_announced_to_the_endpoints_that_ask_for_them(gateway, branch, receiver):
    effect = book(gateway, branch, "guarded")
    receiver.await_event(effect, "approval.needed")
    gateway.did(effect, "deny", who=OPERATOR)
    assert receiver.await_event(effect, "handoff.requested")["data"]["effect"]["handoff"]["queue"] == "money"
    receiver.await_event(effect, "handoff.overdue", "/money")
    assert {event["type"] for event in receiver.events(effect, "/money")} == {"handoff.overdue"}
    gateway.did(effect, "handoff/accept", who=OPERATOR)
    receiver.await_event(effect, "handoff.accepted")
    gateway.did(effect, "handoff/close", {"note": "Told them."}, OPERATOR)
    receiver.await_event(effect, "handoff.resolved")


def test_a_team_channel_gets_a_link_and_no_mention_that_an_agent_wrote(gateway, branch, receiver):
    effect = book(gateway, branch, "guarded", slot="<!channel> & co")
    request = eventually(
        lambda: next((r for r in receiver.requests if r.path == "/chat" and effect["id"].encode() in r.content), None)
    )
    assert request.json["text"].startswith("Approval needed: guarded · repair at &lt;!channel&gt; &amp; co\n")
    assert request.json["text"].endswith(f"https://gateway.example/console/effects/{effect['id']}")
    gateway.did(effect, "cancel")


def test_a_failed_delivery_is_retried_under_one_id_and_can_be_replayed(gateway, branch, receiver):
    receiver.fails = lambda request: branch.name.encode() in request.content
    effect = book(gateway, branch, "guarded")

    def failed():
        listed = gateway.read(f"/v1/deliveries?effect={effect['id']}&state=failed", OPERATOR)["data"]
        return next((one for one in listed if (one["endpoint"], one["number"]) == ("all", 1)), None)

    def arrivals():
        return [request for request in receiver.requests if request.headers.get("webhook-id") == delivery["id"]]

    delivery = eventually(failed)
    assert (delivery["attempts"], delivery["last_result"], len(arrivals())) == (3, "answered 500", 3)
    receiver.fails = lambda request: False
    assert gateway.call("POST", f"/v1/deliveries/{delivery['id']}/replay", who="other-desk").status_code == 404
    assert gateway.call("POST", f"/v1/deliveries/{delivery['id']}/replay", who=OPERATOR).json()["state"] == "pending"
    eventually(lambda: len(arrivals()) == 4)
    assert len({request.content for request in arrivals()}) == 1


def test_a_sensitive_input_reaches_no_event_and_no_log(gateway, branch, receiver):
    branch.keeps_as(slot="SECRET-SLOT, as reworded")
    effect = gateway.did(
        book(gateway, branch, "private", slot="secret-slot"), "approve", {"note": "secret-slot is fine"}, OPERATOR
    )
    event = receiver.await_event(effect, "handoff.requested")
    assert event["data"]["effect"]["input"] == {"branch": branch.name, "slot": "[redacted]"}
    stored = json.dumps(gateway.read(f"/v1/deliveries?effect={effect['id']}", OPERATOR))
    assert "secret-slot" not in f"{stored}{[request.content for request in receiver.requests]}{gateway.log()}".lower()
    assert gateway.get(effect)["input"]["slot"] == "secret-slot"


def test_an_event_committed_just_before_a_kill_is_delivered_after_it(shop, branch, start_gateway):
    port = free_port()
    events = [endpoint("all", f"http://127.0.0.1:{port}", retries=["500ms"] * 50)]
    gateway = start_gateway(shops.config(shop, {"guarded": booking(approval={})}, events=events))
    effect = book(gateway, branch, "guarded")
    gateway.kill()
    with Receiver(port) as receiver:
        gateway.start()
        assert receiver.await_event(effect, "approval.needed")["data"]["effect"]["input"] == effect["input"]
