"""These tests assert only that waits are long enough, which a slow machine cannot make false."""

import threading
import time
from email.utils import formatdate

import pytest

from tests.support.gateway import eventually
from tests.support.http import Reply
from tests.support.shop import TIMING, booking, config

LIMITS = {
    "shop": {},
    "narrow": {"concurrency": 2},
    "paced": {"rate": 5},
    "shared": {"rate": 1000},
    "slow": {"concurrency": 4},
}


@pytest.fixture(scope="module")
def whole(shop):
    whole = config(shop, {name: booking(connection=name, timing=TIMING | {"watch": []}) for name in LIMITS})
    base = whole["connections"]["shop"] | {"timeout": "60s"}
    return whole | {"connections": {name: base | {"limits": limits} for name, limits in LIMITS.items()}}


@pytest.fixture(scope="module")
def gateway(start_module_gateway, whole):
    return start_module_gateway(whole)


def submit(gateway, action, branch, slot=0):
    return gateway.submit(action, {"branch": branch.name, "slot": str(slot)}, wait_ms=0)


def answers_first(branch, hook, reply):
    """The times at which the hook was called."""
    times, usual = [], getattr(branch, hook)

    def answer(argument):
        times.append(time.time())
        return reply() if len(times) == 1 else usual(argument)

    setattr(branch, hook, answer)
    return times


def test_calls_beyond_the_concurrency_limit_wait_unsent(gateway, branch):
    release = threading.Event()
    branch.on_write = lambda body: release.wait(50) and branch.create(body)
    effects = [submit(gateway, "narrow", branch, slot) for slot in range(5)]
    eventually(lambda: len(branch.writes) == 2)
    assert sorted(gateway.get(effect)["status"] for effect in effects) == ["queued"] * 3 + ["sending"] * 2

    release.set()
    for effect in effects:
        gateway.until(effect, "confirmed", never=["unknown"])
    assert len(branch.writes) == 5


@pytest.mark.parametrize("hook", ["on_write", "on_read"])
@pytest.mark.parametrize("form", ["seconds", "date"])
def test_retry_after_is_honoured(gateway, branch, hook, form):
    def throttled():
        return Reply(
            429, headers={"retry-after": "1" if form == "seconds" else formatdate(time.time() + 2, usegmt=True)}
        )

    times = answers_first(branch, hook, throttled)
    gateway.until(submit(gateway, "shop", branch), "confirmed", never=["unknown", "rejected"])
    assert times[1] - times[0] >= 1
    assert len(branch.records) == 1


def test_retry_after_holds_back_a_whole_rate_limited_connection(gateway, branch):
    times = answers_first(branch, "on_write", lambda: Reply(429, headers={"retry-after": "2"}))
    first = gateway.until(submit(gateway, "shared", branch), lambda effect: gateway.evidence(effect, "reply"))
    for effect in (submit(gateway, "shared", branch, 1), first):
        gateway.until(effect, "confirmed")
    assert min(times[1:]) - times[0] >= 2


def test_provider_that_hangs_does_not_hold_up_anothers_checks(gateway, shop, branch):
    stuck, release = shop.branch(), threading.Event()
    stuck.keeps_as(state="working")
    waiting = [gateway.until(submit(gateway, "slow", stuck, slot), "pending") for slot in range(8)]
    held = []
    stuck.on_read = lambda name: held.append(name) or (release.wait(50) and stuck.fetch(name))
    try:
        eventually(lambda: len(held) >= 2)
        branch.keeps_as(state="working")
        effect = gateway.until(submit(gateway, "shop", branch), "pending")
        # By then the background queue, and not the request, is doing the checks.
        effect = gateway.after_checks(effect, 25)
        branch.records[effect["reference"]]["state"] = "done"
        gateway.until(effect, "confirmed")
        assert len(held) <= 4
    finally:
        for record in stuck.records.values():
            record["state"] = "done"
        release.set()
    for effect in waiting:
        gateway.until(effect, "confirmed")


def test_replicas_share_one_rate(gateway, start_gateway, whole, branch):
    replicas = gateway, start_gateway(whole, database_url=gateway.database_url)
    began = time.monotonic()
    for effect in [submit(replicas[slot % 2], "paced", branch, slot) for slot in range(8)]:
        gateway.until(effect, "confirmed")
    assert time.monotonic() - began >= 15 / 5
    assert len(branch.writes) == 8 and len(branch.requests) >= 16
