"""The gateway's own limits cost no tenant its write. Order is judged at the provider, so a slow machine is fine."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from app.engine.driver import CROWD
from tests.support.gateway import AGENT, TOKENS, eventually
from tests.support.postgres import sql
from tests.support.shop import TIMING, booking, config, update

BEFORE = [{"name": "list", "path": "/{{ input.branch }}/records"}]
ONCE = TIMING | {"watch": []}


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop):
    actions = {
        "paced": booking(connection="paced", timing=ONCE | {"send_within": "2s"}),
        "checked": booking(connection="paced", before=BEFORE, timing=ONCE | {"send_within": "2s"}),
        "crawling": booking(connection="crawling", timing=ONCE | {"send_within": "2s", "deadline": "2s"}),
        "book": booking(timing=ONCE),
        "update": update(timing=ONCE),
    }
    whole = config(shop, actions, limits={"waiters": 6})
    base = whole["connections"]["shop"] | {"timeout": "60s"}
    limits = {"shop": {}, "paced": {"rate": 20}, "crawling": {"rate": 1, "per": "1h"}}
    return start_module_gateway(whole | {"connections": {name: base | {"limits": limits[name]} for name in limits}})


def submit(gateway, action, branch, slot, **options):
    return gateway.submit(action, {"branch": branch.name, "slot": str(slot)}, wait_ms=0, **options)


def test_backlog_and_its_polls_cancel_no_write_and_leave_another_tenant_its_turn(gateway, branch):
    branch.keeps_as(state="working")
    assert gateway.call("POST", "/v1/actions/paced/pause", who="desk").status_code == 200
    backlog = [submit(gateway, "paced", branch, slot) for slot in range(60)]
    gateway.call("POST", "/v1/actions/paced/resume", who="desk")
    submit(gateway, "paced", branch, "other", who="other-agent")

    eventually(lambda: len(branch.writes) == 61, 60)
    assert [write["slot"] for write in branch.writes].index("other") < 45
    methods = [request.method for request in branch.requests]
    assert "GET" in methods[:40]
    for record in branch.records.values():
        record["state"] = "done"
    for effect in backlog:
        gateway.until(effect, "confirmed", never=["canceled"])


def test_before_read_that_waits_for_our_rate_does_not_run_down_send_within(gateway, branch):
    for effect in [submit(gateway, "checked", branch, slot) for slot in range(30)]:
        gateway.until(effect, "confirmed", never=["canceled"], seconds=60)
    assert len(branch.writes) == 30


def test_wait_for_our_rate_ends_in_a_case(gateway, branch):
    effects = [submit(gateway, "crawling", branch, slot) for slot in range(4)]
    eventually(lambda: len(branch.writes) == 1)
    # Each is told to come back in an hour, and its deadline is sooner.
    for effect in (one for one in effects if one["input"]["slot"] != branch.writes[0]["slot"]):
        held = gateway.until(effect, lambda now: now["handoff"], never=["canceled"])
        assert (held["status"], held["gate"]["kind"], held["handoff"]["cause"]) == ("queued", "rate", "deadline")


def test_crowd_of_waiting_callers_that_our_limit_holds_is_written_once_and_answered(start_gateway, shop, branch):
    callers, release = CROWD + 30, threading.Event()
    branch.on_write = lambda body: release.wait(50) and branch.create(body)
    narrow = {"timeout": "60s", "limits": {"concurrency": 4}}
    gateway = start_gateway(config(shop, {"book": booking(timing=ONCE | {"deadline": "5m"})}, narrow))

    def wait_for(slot):
        body, key = {"action": "book", "input": {"branch": branch.name, "slot": str(slot)}}, str(slot)
        with httpx2.Client(base_url=gateway.url, timeout=60, trust_env=False, verify=False) as http:
            headers = {"authorization": f"Bearer {TOKENS[AGENT]}", "idempotency-key": key}
            return http.post("/v1/effects?wait_ms=30000", json=body, headers=headers).json()["status"]

    held = "SELECT FROM effects WHERE state -> 'gate' ->> 'kind' = 'rate'"
    with ThreadPoolExecutor(callers) as pool:
        statuses = pool.map(wait_for, range(callers))
        eventually(lambda: len(sql(gateway.database_url, held)) == callers - 4)
        release.set()
    assert (list(statuses), len(branch.writes)) == (["confirmed"] * callers, callers)


def is_full(gateway, branch):
    """A refusal for want of room comes before the one for a bad input, so asking stores nothing."""
    return gateway.post("book", {"branch": branch.name}).status_code == 503


def test_one_tenants_waiters_leave_room_for_another(gateway, branch, shop):
    branch.keeps_as(state="working")
    effect = submit(gateway, "book", branch, 0)
    with ThreadPoolExecutor(6) as pool:
        for _ in range(6):
            pool.submit(gateway.read, f"/v1/effects/{effect['id']}?wait_ms=30000")
        eventually(lambda: is_full(gateway, branch))
        other = gateway.post("book", {"branch": shop.branch().name, "slot": "0"}, who="other-agent")
        next(iter(branch.records.values()))["state"] = "done"
    assert other.status_code == 202


def test_caller_who_hung_up_holds_nothing_and_is_not_taken_to_have_heard(gateway, branch):
    release = threading.Event()
    branch.on_write = lambda body: release.wait(50) and branch.create(body, state="refused")

    def hang_up(slot):
        body, key = {"action": "book", "input": {"branch": branch.name, "slot": str(slot)}}, f"{branch.name}{slot}"
        with contextlib.suppress(httpx2.ReadTimeout):
            gateway.call("POST", "/v1/effects?wait_ms=30000", body, headers={"idempotency-key": key}, timeout=1)
        return key

    with ThreadPoolExecutor(6) as pool:
        keys = list(pool.map(hang_up, range(6)))
    eventually(lambda: len(branch.writes) == 6)
    eventually(lambda: not is_full(gateway, branch), 15)
    release.set()
    (effect,) = gateway.read(f"/v1/effects?idempotency_key={keys[0]}")["data"]
    assert gateway.until(effect, "contradicted")["handoff"]["cause"] == "bad_news"


def test_caller_who_hung_up_on_a_tool_call_holds_nothing(gateway, branch):
    branch.keeps_as(state="working")
    arguments = {"id": submit(gateway, "book", branch, 0)["id"], "wait_ms": 30000}
    params = {"name": "readback_check_effect", "arguments": arguments}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    headers = {"accept": "application/json, text/event-stream"}

    def hang_up():
        with pytest.raises(httpx2.ReadTimeout):
            gateway.call("POST", "/mcp", call, headers=headers, timeout=3)

    assert gateway.call("POST", "/mcp", call | {"method": "tools/list"}, headers=headers).status_code == 200
    with ThreadPoolExecutor(6) as pool:
        callers = [pool.submit(hang_up) for _ in range(6)]
        eventually(lambda: is_full(gateway, branch))
    for caller in callers:
        caller.result()
    eventually(lambda: not is_full(gateway, branch), 15)
    next(iter(branch.records.values()))["state"] = "done"


def test_slow_read_is_not_begun_a_second_time(gateway, branch):
    release, reads = threading.Event(), []
    branch.on_read = lambda name: reads.append(name) or (release.wait(4.5), branch.fetch(name))[1]
    gateway.until(submit(gateway, "book", branch, 0), "confirmed")
    assert len(reads) == 1
