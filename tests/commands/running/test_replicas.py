"""Several processes on one database."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import asyncpg
import pytest

from app.store.migrate import LOCK
from tests.commands.running.support import Scrape, only_record, slot
from tests.support.gateway import OPERATOR, Gateway, eventually
from tests.support.postgres import create_database, sql
from tests.support.shop import TIMING, booking, config

WAITING_FOR_THE_LOCK = """
SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'"""


@contextmanager
def migration_lock(url):
    with asyncio.Runner() as runner:
        connection = runner.run(asyncpg.connect(url))
        runner.run(connection.execute("SELECT pg_advisory_lock($1)", LOCK))
        try:
            yield
        finally:
            runner.run(connection.close())


@pytest.fixture(scope="module")
def settings(shop):
    return config(shop, {"book": booking(timing=TIMING | {"watch": ["50ms"]})}, {"tenants": ["acme", "other"]})


@pytest.fixture(scope="module")
def replicas(postgres, settings, tmp_path_factory):
    """Two that do no background work, which reach an empty database at the same moment."""
    url, folder = create_database(postgres.url), tmp_path_factory.mktemp("replicas")
    # Under this default a replica that has waited would not see the tables that the other made.
    name = sql(url, "SELECT current_database()")[0][0]
    sql(url, f"ALTER DATABASE {name} SET default_transaction_isolation = 'repeatable read'")
    both = [Gateway(folder, settings, url, "--no-worker") for _ in range(2)]
    try:
        with migration_lock(url):
            for replica in both:
                replica.launch()
            eventually(lambda: sql(url, WAITING_FOR_THE_LOCK)[0][0] == 2, 90)
            sql(url, f"ALTER DATABASE {name} RESET default_transaction_isolation")
        yield [replica.await_ready() for replica in both]
    finally:
        for replica in both:
            replica.stop()


def test_replicas_that_start_together_migrate_once_and_share_their_keys(replicas, branch):
    assert len(sql(replicas[0].database_url, "SELECT * FROM alembic_version")) == 1
    with ThreadPoolExecutor() as pool:
        effects = list(pool.map(lambda replica: replica.submit("book", slot(branch), key="shared"), replicas * 3))
    assert len({effect["id"] for effect in effects}) == 1
    eventually(lambda: branch.writes)
    assert len(branch.writes) == 1


def test_waiter_hears_of_a_change_made_on_another_replica(replicas, branch):
    here, there = replicas
    branch.keeps_as(state="working")
    effect = there.until(there.submit("book", slot(branch), wait_ms=0), "pending")
    with ThreadPoolExecutor() as pool:
        waiter = pool.submit(here.read, f"/v1/effects/{effect['id']}?wait_ms=30000")
        polls = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND query LIKE '%AS seen(id%'"
        eventually(lambda: len(sql(here.database_url, f"{polls} AND pid <> pg_backend_pid()")))
        assert not waiter.done()

        only_record(branch)["state"] = "done"
        there.did(effect, "recheck")

        assert waiter.result(20)["status"] == "confirmed"


def test_worker_does_the_background_work_and_serves_no_api(replicas, start_gateway, settings, branch):
    api = replicas[0]
    api.call("POST", "/v1/actions/book/pause", who=OPERATOR).raise_for_status()
    effect = api.until(api.submit("book", slot(branch), wait_ms=0), lambda now: now["reason"] == "paused")
    # Only a process that does background work would take up a timer that is this overdue.
    overdue = "SELECT FROM effects WHERE id = $1 AND next_check_at < now() - interval '1 second'"
    eventually(lambda: len(sql(api.database_url, overdue, effect["id"])))
    assert Scrape(api)("oldest_due_seconds") > 1
    api.call("POST", "/v1/actions/book/resume", who=OPERATOR).raise_for_status()

    worker = start_gateway(settings, database_url=api.database_url, subcommand="worker")

    api.until(effect, "confirmed")
    assert len(branch.writes) == 1
    assert Scrape(worker)("provider_request_seconds_count", purpose="write") == 1
    assert worker.post("book", slot(branch, "Wed 9:00")).status_code == 404


def test_stop_ends_a_start_that_waits_for_another_replicas_migration(postgres, settings, tmp_path):
    url = create_database(postgres.url)
    gateway = Gateway(tmp_path, settings, url)
    with migration_lock(url):
        try:
            gateway.launch()
            eventually(lambda: sql(url, WAITING_FOR_THE_LOCK)[0][0], 90)
        finally:
            gateway.stop()
    assert (gateway.process.returncode, gateway.log()) == (0, "")
    assert sql(url, "SELECT to_regclass('effects')")[0][0] is None
