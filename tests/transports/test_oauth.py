import base64
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.support.gateway import eventually
from tests.support.http import Reply
from tests.support.postgres import sql
from tests.support.shop import TIMING, booking
from tests.transports.issuer import CLIENT_SECRET, ENCRYPTION_KEY, Issuer

MACHINE = {"refresh_token": None, "scope": "repairs", "client_auth": "basic", "body": "json", "header": "X-Token"}
GRANTS = {name: {} for name in ("race", "expiry", "resend", "refusing", "unreadable", "failing", "echo", "slow")}
GRANTS["machine"] = MACHINE
ACTION = booking(timing=TIMING | {"watch": []})


@pytest.fixture(scope="module")
def issuers():
    """A grant is shared state, so each test has its own."""
    with ExitStack() as stack:
        yield {name: stack.enter_context(Issuer()) for name in GRANTS}


def config_for(connections):
    actions = {name: ACTION | {"connection": name} for name in connections}
    return {"connections": connections, "actions": actions, "encryption_key": ENCRYPTION_KEY}


@pytest.fixture(scope="module")
def replicas(start_module_gateway, issuers):
    whole = config_for({name: issuers[name].connection(**changes) for name, changes in GRANTS.items()})
    whole["connections"]["slow"]["timeout"] = "1s"
    first = start_module_gateway(whole)
    return first, start_module_gateway(whole, database_url=first.database_url)


def book(gateway, action, branch, slot="9:00", wanted="confirmed", **options):
    effect = gateway.submit(action, {"branch": branch.name, "slot": slot}, **options)
    return gateway.until(effect, wanted, never={"rejected"} - {wanted})


def test_two_replicas_refresh_once_between_them(replicas, issuers):
    issuer = issuers["race"]
    issuer.refresh_seconds, branch = 0.4, issuer.branch()
    for round_number in (1, 2):
        with ThreadPoolExecutor(8) as pool:
            slots = [(replicas[n % 2], f"{round_number}:{n}") for n in range(8)]
            list(pool.map(lambda one: book(one[0], "race", branch, one[1]), slots))
        assert (len(issuer.refreshes), issuer.revoked, len(branch.writes)) == (round_number, False, 8 * round_number)
        issuer.access = None


def test_token_is_replaced_before_it_expires(replicas, issuers):
    issuer = issuers["expiry"]
    issuer.lifetime, branch = 0, issuer.branch()
    book(replicas[0], "expiry", branch)
    assert len(issuer.refreshes) >= 2
    assert (issuer.refusals, issuer.revoked) == ([], False)


def test_write_that_gets_401_is_sent_once_more_even_by_the_other_replica(replicas, issuers):
    issuer, (first, second) = issuers["resend"], replicas
    branch = issuer.branch()
    book(first, "resend", branch, "1")
    book(second, "resend", branch, "2")
    pause = lambda verb: first.call("POST", f"/v1/actions/resend/{verb}", who="desk")  # noqa: E731
    spent = issuer.access
    issuer.refuses = lambda request: spent in request.headers["authorization"] and pause("pause").is_success

    effect = book(second, "resend", branch, "3", wanted=lambda effect: effect["reason"] == "paused", wait_ms=0)
    second.stop()
    pause("resume")
    first.until(effect, "confirmed", never=["rejected"])
    second.start()

    assert [entry["data"]["status"] for entry in first.evidence(effect, "reply")] == [401, 201]
    assert (len(issuer.refreshes), len(branch.writes)) == (2, 3)


def test_second_401_is_a_rejection_that_the_customer_is_not_told_the_cause_of(replicas, issuers):
    issuer = issuers["refusing"]
    issuer.refuses = lambda request: True
    effect = book(replicas[0], "refusing", issuer.branch(), wanted="rejected")
    assert effect["reason"] == "gateway_misconfigured"
    assert "valid" not in effect["claim"]["say"]
    assert len({request.headers["authorization"] for request in issuer.refusals}) == len(issuer.refusals) == 2


def test_grant_that_cannot_read_is_not_refreshed_for_every_poll(replicas, issuers):
    issuer, gateway = issuers["unreadable"], replicas[0]
    issuer.refuses = lambda request: request.method == "GET"
    effect = gateway.after_checks(book(gateway, "unreadable", issuer.branch(), wanted="acknowledged"), 8)
    assert effect["status"] == "acknowledged"
    assert 2 <= len(issuer.refreshes) < 8


def test_failing_refresh_leaves_the_effect_queued_until_it_works(replicas, issuers):
    issuer, gateway = issuers["failing"], replicas[0]
    issuer.failure, branch = 400, issuer.branch()
    effect = book(gateway, "failing", branch, wanted=lambda one: one["reason"] == "credentials_unavailable", wait_ms=0)
    assert (effect["status"], effect["claim"]["class"], branch.requests) == ("queued", "not_started", [])
    assert "cannot take [redacted] from [redacted]" in json.dumps(gateway.evidence(effect, "deferred"))

    issuer.failure = None
    gateway.until(effect, "confirmed")
    assert len(branch.writes) == 1


def test_refresh_that_outlasts_the_timeout_keeps_its_rotated_token(replicas, issuers):
    issuer = issuers["slow"]
    issuer.refresh_seconds = 1.5
    book(replicas[0], "slow", issuer.branch())
    assert (len(issuer.refreshes), issuer.revoked) == (1, False)


def test_client_credentials(replicas, issuers):
    issuer = issuers["machine"]
    branch = issuer.branch()
    effect = book(replicas[0], "machine", branch)
    issuer.access = None
    assert replicas[0].did(effect, "recheck")["observed_at"] > effect["observed_at"]

    assert [request.json for request in issuer.refreshes] == [
        {"grant_type": "client_credentials", "scope": "repairs"}
    ] * 2
    assert base64.b64decode(issuer.refreshes[0].headers["authorization"][6:]).decode() == f"gateway:{CLIENT_SECRET}"
    assert branch.requests[-1].headers["x-token"] == issuer.access


def test_tokens_that_a_provider_echoes_are_kept_nowhere(replicas, issuers):
    issuer, gateway = issuers["echo"], replicas[0]
    branch = issuer.branch()
    book(gateway, "echo", branch)
    issuer.access = None
    branch.on_write = lambda body: Reply(422, {"error": " ".join([*issuer.issued, CLIENT_SECRET])})
    effect = book(gateway, "echo", branch, "10:00", wanted="rejected")

    tables = [sql(gateway.database_url, f"SELECT * FROM {table}") for table in ("effects", "events", "oauth_tokens")]
    kept = f"{[[tuple(row) for row in rows] for rows in tables]} {effect} {gateway.log()}"
    assert effect["detail"].startswith("[redacted] [redacted]")
    assert [secret for secret in [*issuer.issued, CLIENT_SECRET] if secret in kept] == []


def test_rotated_token_survives_a_crash_and_needs_the_same_encryption_key(start_gateway):
    with Issuer() as issuer:
        whole, branch = config_for({"shop": issuer.connection()}), issuer.branch()
        gateway = start_gateway(whole)
        book(gateway, "shop", branch, "1")
        gateway.kill()
        issuer.access = None
        book(gateway.start(), "shop", branch, "2")
        assert [request.form["refresh_token"] for request in issuer.refreshes] == issuer.issued[0:3:2]

        gateway.stop()
        gateway.configure(whole | {"encryption_key": ENCRYPTION_KEY[::-1]})
        effect = gateway.start().submit("shop", {"branch": branch.name, "slot": "3"}, wait_ms=0)
        assert "encryption_key" in eventually(lambda: gateway.evidence(effect, "deferred"))[0]["data"]["error"]
        assert (len(issuer.refreshes), issuer.revoked, len(branch.writes)) == (2, False, 2)
