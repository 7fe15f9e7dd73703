"""Retention, on a database with effects of every kind."""

import pytest

from tests.commands.running.stories import Stories, stage
from tests.support.gateway import eventually
from tests.support.http import Reply, Server
from tests.support.postgres import sql

OLD, KEPT = "Quince-77", "Medlar-12"
PURGED = ("confirmed", "rejected", "mismatched", "approved", "denied", "resolved", "superseded")
SPARED = ("watched", "awaiting_approval", "paused", "pending", "unknown", "correction_owed")


@pytest.fixture(scope="module")
def receiver():
    with Server(lambda request: Reply(200)) as server:
        yield server


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop, receiver):
    return start_module_gateway(stage(shop, receiver))


@pytest.fixture(scope="module")
def effects(gateway, shop, receiver):
    """Each as it was before retention was turned on. All but `recent` are two days old."""
    old, kept, url = Stories(gateway, shop, OLD), Stories(gateway, shop, KEPT), gateway.database_url
    made = {name: getattr(old, name)() for name in PURGED} | {name: getattr(kept, name)() for name in SPARED}
    made["open_case"] = gateway.did(kept.confirmed(), "handoff")
    made["undelivered"], made["recent"] = kept.confirmed(), kept.confirmed()
    eventually(lambda: not sql(url, "SELECT 1 FROM deliveries WHERE state = 'pending'"))
    gateway.stop()
    assert tables_with(gateway, OLD) == {"effects", "events", "deliveries"}

    sql(url, "UPDATE effects SET updated_at = now() - interval '2 days' WHERE id <> $1", made["recent"]["id"])
    retry = "UPDATE deliveries SET state = 'pending', endpoint = $2, next_attempt_at = now() + $3::text::interval"
    sql(url, f"{retry} WHERE effect_id = $1", made["undelivered"]["id"], "crm", "1 hour")
    sql(url, f"{retry} WHERE effect_id = $1", made["rejected"]["id"], "removed", "-8 days")
    gateway.configure(stage(shop, receiver, retention={"after": "1d"}))
    gateway.start().until(made["confirmed"], lambda now: now["purged"])
    return made


def tables_with(gateway, text):
    url = gateway.database_url
    tables = [row[0] for row in sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
    return {table for table in tables if sql(url, f"SELECT 1 FROM {table} t WHERE strpos(t::text, $1) > 0", text)}


def test_payloads_of_old_settled_effects_go_from_every_table(gateway, effects):
    assert [name for name in PURGED if not gateway.get(effects[name])["purged"]] == []
    assert tables_with(gateway, OLD) == set()
    evidence = gateway.evidence(effects["confirmed"])
    assert [entry["type"] for entry in evidence[:4]] == ["recorded", "attempt", "reply", "read"]


@pytest.mark.parametrize("name", [*SPARED, "open_case", "undelivered", "recent"])
def test_effect_that_is_still_needed_keeps_everything(gateway, effects, name):
    now = gateway.get(effects[name])
    assert (now["purged"], now["input"], now["customer"]) == (False, effects[name]["input"], effects[name]["customer"])
    assert all(entry["data"] for entry in gateway.evidence(now, "recorded", "attempt", "reply", "read"))


@pytest.mark.parametrize("name", PURGED)
def test_purged_effect_permits_the_same_claims(gateway, effects, name):
    before, after = effects[name], gateway.get(effects[name])
    for field in ("status", "reason", "reference", "settled"):
        assert after[field] == before[field]
    for field in ("class", "may_assert", "safe_to_retry", "next_action", "does_not_prove"):
        assert after["claim"][field] == before["claim"][field]
    check = gateway.call("POST", "/v1/claims/check", {"message": after["claim"]["say"], "effects": [after["id"]]})
    assert check.json()["verdict"] == "supported", after["claim"]["say"]


@pytest.mark.parametrize("name", ["confirmed", "rejected", "denied"])
def test_late_retry_is_replayed_and_writes_nothing(gateway, effects, shop, name):
    effect = effects[name]
    branch = shop.branches[effect["input"]["branch"]]
    writes = len(branch.writes)
    same = {"key": effect["idempotency_key"], "customer": effect["customer"], "conversation": effect["conversation"]}

    reply = gateway.post(effect["action"], effect["input"], **same)

    assert (reply.status_code, reply.headers["idempotent-replayed"]) == (202, "true")
    assert (reply.json()["id"], reply.json()["purged"]) == (effect["id"], True)
    assert gateway.post(effect["action"], effect["input"] | {"slot": "other"}, **same).status_code == 422
    assert len(branch.writes) == writes


def test_purged_effect_is_not_compared_with_its_empty_input(gateway, effects):
    reply = gateway.act(effects["confirmed"], "recheck")
    assert (reply.status_code, reply.json()["code"]) == (409, "purged")
