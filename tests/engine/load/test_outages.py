"""A provider that is down is one outage, with one message at each end. Two replicas share it."""

import time

import pytest

from tests.commands.running.support import Scrape
from tests.engine.people.test_events import SECRET, Receiver, endpoint
from tests.support.gateway import eventually
from tests.support.http import Reply
from tests.support.postgres import sql
from tests.support.shop import TIMING, booking, config

EFFECTS = 30


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture(scope="module")
def whole(shop, receiver):
    timing = TIMING | {"watch": [], "deadline": "14s", "poll_max": "20s"}
    whole = config(shop, {name: booking(connection=name, timing=timing) for name in ("shop", "locked")})
    whole["connections"]["locked"] = whole["connections"]["shop"]
    return whole | {
        "events": [
            endpoint("team", receiver.url, format="slack"),
            endpoint("others", receiver.url, format="slack", tenant="other"),
            endpoint("all", receiver.url),
            endpoint("pager", receiver.url, types=["outage.started", "outage.ended"], secret=SECRET),
        ]
    }


@pytest.fixture(scope="module")
def replicas(start_module_gateway, whole):
    first = start_module_gateway(whole)
    return first, start_module_gateway(whole, database_url=first.database_url)


def sent(receiver, name, about=""):
    return [one.json for one in receiver.requests if one.path == f"/{name}" and about.encode() in one.content]


def submit(gateway, action, branch, slot, **options):
    return gateway.submit(action, {"branch": branch.name, "slot": str(slot)}, **options)


def test_dead_credential_is_announced_once(replicas, receiver, branch):
    gateway = replicas[0]
    branch.answers(Reply(401, {"error": "key revoked"}))
    for slot in range(6):
        gateway.until(submit(gateway, "locked", branch, slot), "rejected")
    (message,) = eventually(lambda: sent(receiver, "team", "connection locked"))
    assert "refuses the gateway's credentials" in message["text"]
    eventually(lambda: Scrape(replicas[1])("connection_up", connection="locked") == 0)

    branch.on_write = branch.create
    replicas[1].until(submit(replicas[1], "locked", branch, "after"), "confirmed")
    eventually(lambda: Scrape(gateway)("connection_up", connection="locked") == 1)


def test_reads_that_are_down_back_off_as_one_and_people_get_two_messages(replicas, receiver, branch):
    gateway = replicas[0]
    branch.on_read = lambda name: Reply(503)
    effects = [submit(replicas[slot % 2], "shop", branch, slot, wait_ms=0) for slot in range(EFFECTS)]
    (started,) = eventually(lambda: sent(receiver, "team", "connection shop"))
    assert "it answers with errors" in started["text"]
    eventually(lambda: sql(gateway.database_url, "SELECT FROM effects WHERE line LIKE '% parked'"))
    calls, since = len(branch.requests), time.monotonic()

    for effect in effects:
        waiting = gateway.until(effect, lambda now: now["handoff"])
        assert (waiting["status"], waiting["handoff"]["cause"]) == ("acknowledged", "deadline")
    # Each replica probes once a second, and may have had a read under way.
    assert len(branch.requests) - calls <= 2 * (time.monotonic() - since) + 6
    assert Scrape(gateway)("connection_up", connection="shop") == 0

    branch.on_read = branch.fetch
    ended = eventually(lambda: sent(receiver, "team", "connection shop")[1:], 90)
    assert f"{EFFECTS} cases closed" in ended[0]["text"] and "0 cases open, and 0 effects unsettled" in ended[0]["text"]
    assert {gateway.get(effect)["status"] for effect in effects} == {"confirmed"}
    assert len(branch.writes) == EFFECTS
    assert len(sent(receiver, "team", "shop")) == 2 and sent(receiver, "others") == []
    assert len(sent(receiver, "all", "handoff.requested")) >= EFFECTS and sent(receiver, "all", "outage.") == []
    paged = eventually(lambda: (found := sent(receiver, "pager", "connection shop"))[1:] and found)
    assert [event["type"] for event in paged] == ["outage.started", "outage.ended"]
    assert paged[1]["data"]["counts"]["closed_cases"] == EFFECTS


def test_replica_on_the_old_config_stores_the_events_of_a_new_endpoint(
    replicas, start_gateway, whole, receiver, branch
):
    old = replicas[0]
    assert Scrape(old)("configs_in_use") == 1
    added = whole | {"events": [*whole["events"], endpoint("added", receiver.url)]}
    new = start_gateway(added, database_url=old.database_url)
    eventually(lambda: Scrape(old)("configs_in_use") == 2)
    hashes = [
        [one.labels for one in Scrape(each).samples if one.name == "readback_config_info"] for each in (*replicas, new)
    ]
    assert hashes[0] == hashes[1] != hashes[2]
    seen = sql(old.database_url, "SELECT now()")[0][0]
    eventually(lambda: not sql(old.database_url, "SELECT FROM replicas WHERE seen_at < $1::timestamptz + '1 s'", seen))

    effect = submit(old, "shop", branch, 0)
    old.did(effect, "handoff", {})
    receiver.await_event(effect, "handoff.requested", "/added")
    new.stop()
    assert Scrape(old)("configs_in_use") == 1
