"""The migrations equal the models, and open every database that a release has left behind."""

import asyncio
import json
from importlib.metadata import version
from types import SimpleNamespace

import asyncpg
import pytest
from sqlmodel import SQLModel

from app.base.values import fingerprint
from app.core.effect import Status
from app.store import tables
from app.store.migrate import engine_for, migrate
from tests.commands.running.support import only_record
from tests.store.release_fixture import GRANT, RELEASES, answers, settings
from tests.support.gateway import OPERATOR
from tests.support.http import Reply, Server
from tests.support.postgres import create_database, sql
from tests.support.shop import Branch, Shop

SCHEMA = """
SELECT relname::text, concat_ws(' ', attname, format_type(atttypid, atttypmod), attcollation::regcollation,
    CASE WHEN attnotnull THEN 'NOT NULL' END, pg_get_expr(adbin, adrelid))
FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND attnum > 0 AND NOT attisdropped
UNION ALL SELECT tablename, indexdef FROM pg_indexes WHERE schemaname = 'public'
UNION ALL SELECT conrelid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint
WHERE connamespace = 'public'::regnamespace"""
TRIGGERS = "SELECT pg_get_triggerdef(oid), pg_get_functiondef(tgfoid) FROM pg_trigger WHERE NOT tgisinternal ORDER BY 1"
REMAKE = "add a migration or, if the release is unpublished, run `python -m tests.store.release_fixture`"


def schema_of(url):
    return {tuple(row) for row in sql(url, SCHEMA)}


def own_part(schema):
    return {part for part in schema if not part[0].startswith(("pgqueuer", "alembic"))}


@pytest.fixture(scope="module")
def migrated(postgres):
    url = create_database(postgres.url)
    asyncio.run(migrate(url))
    return url


def test_migrations_make_the_tables_that_the_models_describe(postgres, migrated):
    async def create(url):
        async with engine_for(url).begin() as connection:
            await connection.run_sync(SQLModel.metadata.create_all)

    asyncio.run(create(url := create_database(postgres.url)))

    described = schema_of(url)
    assert own_part(schema_of(migrated)) == described
    assert any(table == tables.EffectRow.__tablename__ and "WHERE (NOT settled)" in part for table, part in described)


def test_second_migration_changes_nothing(migrated):
    before = schema_of(migrated)
    asyncio.run(migrate(migrated))
    assert schema_of(migrated) == before


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM events",
        "TRUNCATE events",
        """UPDATE events SET data = '{"result": "matched"}'""",
        "UPDATE events SET data = '{}', status = 'confirmed'",
        "UPDATE events SET data = '{}', type = 'reply'",
        "UPDATE events SET data = '{}', at = at - interval '1 day'",
        "UPDATE events SET data = '{}', number = 2",
        "UPDATE events SET data = '{}', effect_id = 'eff_2'",
    ],
)
def test_evidence_is_append_only(migrated, change):
    sql(migrated, "INSERT INTO events VALUES ('eff_1', 1, now(), 'read', 'pending', '[1]') ON CONFLICT DO NOTHING")
    with pytest.raises(asyncpg.RaiseError, match="evidence is append-only"):
        sql(migrated, change)


def test_this_release_has_a_stored_database():
    assert (RELEASES / version("readback-gateway")).is_dir(), "run `python -m tests.store.release_fixture`"


async def load(url, script):
    connection = await asyncpg.connect(url)
    await connection.execute(script)
    await connection.close()


def with_later_actions(whole):
    """If an old effect ran under these, and not under its own definition, its record would show it."""
    for action in whole["actions"].values():
        if "tag" in action["write"]["json"]:
            action["write"]["json"]["made_under"] = "the later definition"
    return whole


@pytest.fixture(scope="module", params=sorted(path.name for path in RELEASES.glob("*/")))
def release(request, postgres, start_module_gateway):
    """The stored database, opened by a gateway that leaves its timers alone."""
    url, folder = create_database(postgres.url), RELEASES / request.param
    stored = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    asyncio.run(load(url, (folder / "database.sql").read_text(encoding="utf-8")))
    with Shop() as shop, Server(lambda _: Reply(200)) as receiver, Server(lambda _: Reply(400)) as issuer:
        for name, records in stored["records"].items():
            shop.branches[name] = Branch()
            shop.branches[name].records = records
        # A grant is known by its issuer's address, whose port differs from run to run.
        token_url = f"{issuer.url}/token"
        keys = [
            fingerprint(at, GRANT["client_id"], GRANT["refresh_token"], None) for at in (stored["token_url"], token_url)
        ]
        assert sql(url, "UPDATE oauth_tokens SET grant_key = $2 WHERE grant_key = $1 RETURNING true", *keys)
        config = with_later_actions(settings(shop, receiver, token_url))
        gateway = start_module_gateway(config, "--no-worker", database_url=url)
        effects = {name: stored["answers"]["effects"][effect_id] for name, effect_id in stored["names"].items()}
        branches = {name: shop.branches.get(effect["input"].get("branch")) for name, effect in effects.items()}
        yield SimpleNamespace(
            gateway=gateway,
            config=config,
            issuer=issuer,
            effects=effects,
            branches=branches,
            expected=stored["answers"],
            opened=answers(gateway),
        )
        gateway.stop()


def known_part(found, expected):
    """A later release may add fields."""
    if isinstance(found, dict) and isinstance(expected, dict):
        return {name: known_part(found[name], expected[name]) for name in expected if name in found}
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return list(map(known_part, found, expected))
    return found


def test_stored_database_migrates_to_the_schema_of_a_new_one(release, migrated):
    url = release.gateway.database_url
    assert schema_of(url) == schema_of(migrated), REMAKE
    assert sql(url, TRIGGERS) == sql(migrated, TRIGGERS), REMAKE


def test_stored_database_opens_whole(release):
    assert {effect["status"] for effect in release.effects.values()} == set(Status)
    assert {delivery["state"] for delivery in release.expected["deliveries"]} == {"pending", "delivered", "failed"}
    assert known_part(release.opened, release.expected) == release.expected


def test_stored_key_is_replayed(release):
    effect = release.effects["confirmed"]
    same = {name: effect[name] for name in ("customer", "conversation")}
    reply = release.gateway.post(effect["action"], effect["input"], effect["idempotency_key"], **same)
    assert (reply.json()["id"], reply.headers["idempotent-replayed"]) == (effect["id"], "true")
    assert release.branches["confirmed"].writes == []


def test_stored_effect_still_blocks_its_twin(release):
    effect = release.effects["unknown"]
    reply = release.gateway.post(effect["action"], effect["input"])
    assert (reply.status_code, reply.json()["existing"]["id"]) == (409, effect["id"])


def test_stored_lane_goes_on_in_order(release):
    """The lane's key has changed since, from the action's name to its connection."""
    (earlier,) = [
        one for one in release.opened["effects"].values() if (one["action"], one["status"]) == ("update", "confirmed")
    ]
    release.gateway.submit("update", earlier["input"] | {"fields": {"visit": "later still"}})
    release.gateway.until(earlier, "superseded", never={"contradicted"})


def test_replica_of_the_first_release_cannot_change_an_effect_whose_gates_it_does_not_know(release):
    gateway, step = release.gateway, release.effects["unknown"]
    held = gateway.submit("book", step["input"] | {"slot": "later"}, after=[step["id"]], wait_ms=0)
    with pytest.raises(asyncpg.CheckViolationError):
        sql(
            gateway.database_url,
            "UPDATE effects SET version = version + 1, status = 'sending' WHERE id = $1",
            held["id"],
        )


def test_stored_access_token_is_used(release):
    gateway, branch = release.gateway, release.branches["granted"]
    assert gateway.did(release.effects["granted"], "recheck")["status"] == "confirmed"
    assert (len(branch.requests), release.issuer.requests) == (1, [])


def test_stored_effects_go_on_under_their_own_definitions(release, start_gateway):
    gateway, effects, branches = release.gateway, release.effects, release.branches
    only_record(branches["pending"])["state"] = "done"
    gateway.did(effects["awaiting_approval"], "approve", who=OPERATOR)
    gateway.call("POST", "/v1/actions/book_paused/resume", who=OPERATOR).raise_for_status()

    start_gateway(release.config, database_url=gateway.database_url, subcommand="worker")

    writes = {"awaiting_approval": 1, "paused": 1, "sending": 0, "pending": 0, "acknowledged": 0}
    for name in writes:
        gateway.until(effects[name], "confirmed", seconds=60)
        assert only_record(branches[name]).keys() == {"id", "state", "slot", "tag"}
    assert {name: len(branches[name].writes) for name in writes} == writes
