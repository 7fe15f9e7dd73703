"""A person can be asked for in a conversation that has no write."""

import uuid
from urllib.parse import quote

import pytest

from tests.commands.running.stories import SIGNING_SECRET
from tests.support import shop as shops
from tests.support.gateway import AGENT, OPERATOR, eventually
from tests.support.http import Reply, Server

KINDS = [f"conversation.handoff_{kind}" for kind in ("requested", "accepted", "overdue", "resolved")]


@pytest.fixture(scope="module")
def receiver():
    received = []
    with Server(lambda request: received.append(request) or Reply(200, {})) as server:
        server.bodies = lambda path: [request.json for request in received if request.path == path]
        yield server


@pytest.fixture(scope="module")
def gateway(shop, receiver, start_module_gateway):
    def endpoint(name, **more):
        return {"name": name, "tenant": "acme", "url": f"{receiver.url}/{name}", "secret": SIGNING_SECRET, **more}

    events = [endpoint("old"), endpoint("new", types=KINDS), endpoint("slack", format="slack")]
    return start_module_gateway(shops.config(shop, events=events, public_url="https://gateway.example.com"))


@pytest.fixture
def talk(gateway):
    def call(verb="", body=None, who=AGENT, method="POST"):
        return gateway.call(method, f"{call.path}/handoff{verb}", body, who)

    call.id = f"chat/{uuid.uuid4().hex} é"
    call.path = f"/v1/conversations/{quote(call.id, safe='')}"
    return call


def test_case_is_requested_accepted_released_and_closed(gateway, talk):
    asked = talk(body={"note": "Wants a person", "queue": "billing"}).json()
    assert (asked["state"], asked["owner"], asked["queue"], asked["cause"]) == ("requested", None, "billing", "agent")
    assert talk().json() == asked
    assert asked in gateway.read("/v1/conversations?limit=200")["data"]

    assert talk("/accept").status_code == 403
    assert talk("/accept", {"owner": "Tier 2"}, OPERATOR).json()["owner"] == "Tier 2"
    assert talk("/accept", who="night-desk").json()["code"] == "already_owned"
    assert talk("/release", who="night-desk").status_code == 403
    assert talk("/release", who=OPERATOR).json()["state"] == "requested"
    assert talk("/close", {"note": "Rang her."}, "night-desk").json()["resolved_by"] == "night-desk"

    assert talk("/close", {"note": "Again."}, OPERATOR).json()["code"] == "no_open_handoff"
    assert talk.id not in [case["conversation"] for case in gateway.read("/v1/conversations?limit=200")["data"]]
    steps = [entry["type"].removeprefix("handoff_") for entry in gateway.read(f"{talk.path}/events")["data"]]
    assert steps == ["note", "requested", "accepted", "released", "resolved"]


def test_another_tenant_sees_nothing_of_it(gateway, talk):
    talk(body={"note": "private"})

    assert talk(method="GET", who="other-desk").status_code == 404
    assert talk("/accept", who="other-desk").json()["code"] == "no_open_handoff"
    assert gateway.read("/v1/conversations", "other-desk")["data"] == []
    assert gateway.read(f"{talk.path}/events", "other-desk")["data"] == []


def test_overdue_case_is_announced_only_to_slack_and_to_endpoints_that_ask(gateway, receiver, talk):
    talk(body={"overdue_after_seconds": 1})

    def announced():
        return [one["type"] for one in receiver.bodies("/new") if one["data"]["case"]["conversation"] == talk.id]

    eventually(lambda: "conversation.handoff_overdue" in announced())
    assert "conversation.handoff_requested" in announced()
    assert talk(method="GET").json()["overdue"]
    (first, *_) = eventually(lambda: [one["text"] for one in receiver.bodies("/slack") if talk.id in one["text"]])
    assert first.endswith(f"https://gateway.example.com/console/conversations/{quote(talk.id, safe='')}")
    assert receiver.bodies("/old") == []
    assert gateway.read("/v1/deliveries", OPERATOR)["data"] == []
    listed = gateway.read("/v1/deliveries?announcements=true", OPERATOR)["data"]
    assert listed and {one["type"] for one in listed} <= set(KINDS)
    assert "readback_handoffs_overdue 0.0" not in gateway.http.get("/metrics").text
