"""The gateway at its limits."""

import http.client
import json
from contextlib import ExitStack, closing

import pytest

from tests.commands.running.support import Scrape, only_record, slot, writes_held
from tests.support.gateway import AGENT, TOKENS, eventually
from tests.support.postgres import sql
from tests.support.shop import TIMING, booking, config

LIMITS = {"in_flight": 3, "waiters": 200, "database_connections": 4}
CONNECTIONS = """
SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'readback-gateway'"""


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop):
    actions = {"book": booking(timing=TIMING | {"watch": ["1h"]})}
    return start_module_gateway(config(shop, actions, {"timeout": "60s"}, limits=LIMITS))


def keys(gateway):
    return {row[0] for row in sql(gateway.database_url, "SELECT idempotency_key FROM effects")}


def test_request_past_the_limit_is_refused_before_anything_is_recorded(gateway, branch):
    with writes_held(branch):
        taken = [gateway.submit("book", slot(branch, f"{hour}:00"), wait_ms=0) for hour in range(3)]

        refused = gateway.post("book", slot(branch), key="one-too-many")

        assert (refused.status_code, refused.json()["code"]) == (503, "over_capacity")
        assert refused.headers["retry-after"] == "1"
        assert "one-too-many" not in keys(gateway)
        assert gateway.get(taken[0])["status"] == "sending"
        assert Scrape(gateway)("refusals_total", code="over_capacity") == 1
    for effect in taken:
        gateway.until(effect, "confirmed")
    assert len(branch.writes) == 3

    eventually(lambda: gateway.post("book", slot(branch), key="one-too-many").status_code == 202)
    eventually(lambda: len(branch.writes) == 4)


def test_waiting_callers_hold_no_database_connection(gateway, branch):
    branch.keeps_as(state="working")
    effect = gateway.until(gateway.submit("book", slot(branch), wait_ms=0), "pending")
    with ExitStack() as stack:
        callers = []
        for _ in range(LIMITS["waiters"]):
            callers.append(stack.enter_context(closing(http.client.HTTPConnection("127.0.0.1", gateway.port, 60))))
            key = {"authorization": f"Bearer {TOKENS[AGENT]}"}
            callers[-1].request("GET", f"/v1/effects/{effect['id']}?wait_ms=30000", headers=key)
        # The refusal shows that every one of them is waiting. Until it comes, this is merely an unknown action.
        eventually(lambda: gateway.post("no_such_action", {}).status_code == 503)

        assert 0 < sql(gateway.database_url, CONNECTIONS)[0][0] <= LIMITS["database_connections"]
        assert gateway.http.get("/readyz").status_code == 200

        only_record(branch)["state"] = "done"
        assert {json.load(caller.getresponse())["status"] for caller in callers} == {"confirmed"}
