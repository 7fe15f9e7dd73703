"""A database that goes away and comes back. It is reached with a password, as a real one would be."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import pytest

from app.commands.postgres.cluster import Cluster, scratch_dir
from tests.commands.running.support import Scrape, logged, only_record, slot, writes_held
from tests.support.forked import run
from tests.support.gateway import Gateway, eventually
from tests.support.postgres import sql
from tests.support.shop import config

PASSWORD = "p@ss/word#1 ü"


@pytest.fixture(scope="module")
def cluster():
    with scratch_dir() as folder, Cluster(folder / "postgres", {"fsync": "off"}) as own:
        sql(own.url, f"CREATE ROLE app LOGIN PASSWORD '{PASSWORD}'")
        sql(own.url, "CREATE DATABASE app OWNER app")
        rules = own.pgdata / "pg_hba.conf"
        rules.write_text(f"local all app scram-sha-256\n{rules.read_text()}")
        own.restart()
        yield own


@pytest.fixture(scope="module")
def url(cluster):
    return cluster.url.replace("readback@/postgres?", "app@/app?")


@pytest.fixture(scope="module")
def gateway(url, shop, tmp_path_factory):
    settings = config(shop, connection={"timeout": "20s"})
    gateway = Gateway(tmp_path_factory.mktemp("outage"), settings, url, env={"PGPASSWORD": PASSWORD})
    try:
        yield gateway.start()
    finally:
        gateway.stop()
    assert [entry for entry in logged(gateway) if "exception" in entry] == []


@contextmanager
def stopped(cluster):
    cluster.stop()
    try:
        yield
    finally:
        cluster.start()


@contextmanager
def frozen(cluster):
    def send(number, pids):
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    postmaster = int((cluster.pgdata / "postmaster.pid").read_text().split()[0])
    pids = [postmaster]
    try:
        send(signal.SIGSTOP, pids)
        # With the postmaster stopped, no new child can appear.
        pids += map(int, subprocess.run(["pgrep", "-P", str(postmaster)], capture_output=True).stdout.split())
        send(signal.SIGSTOP, pids)
        yield
    finally:
        send(signal.SIGCONT, pids)


def await_recovery(gateway):
    eventually(lambda: gateway.http.get("/readyz").status_code == 200)


def test_password_comes_from_pgpassword_and_a_wrong_one_is_not_shown(gateway, url, branch):
    gateway.until(gateway.submit("book", slot(branch)), "confirmed")

    result = run("migrate", "--database-url", url, env={"PGPASSWORD": "not-the-password"})

    assert result.returncode == 1
    assert result.stderr == 'The database cannot be used: password authentication failed for user "app"\n'


@pytest.mark.parametrize("outage", [stopped, frozen])
def test_outage_is_answered_with_503_sends_nothing_and_passes(gateway, cluster, shop, branch, outage):
    earlier = shop.branch()
    earlier.keeps_as(state="working")
    pending = gateway.until(gateway.submit("book", slot(earlier), wait_ms=0), "pending")

    with outage(cluster), ThreadPoolExecutor(8) as pool:
        calls = [
            pool.submit(gateway.post, "book", slot(branch), key=branch.name),
            pool.submit(gateway.call, "GET", f"/v1/effects/{pending['id']}"),
            pool.submit(gateway.http.get, "/readyz"),
        ]
        scrape = Scrape(gateway)
        for reply in (call.result(20) for call in calls):
            assert (reply.status_code, reply.json()["code"]) == (503, "database_unavailable")
            assert reply.headers["retry-after"] == "1"
        assert gateway.http.get("/healthz").status_code == 200
        assert scrape("database_up") == 0
        assert scrape("submissions_total") > 0
        assert "readback_handoffs_overdue" not in scrape.text
        only_record(earlier)["state"] = "done"

    await_recovery(gateway)
    gateway.until(pending, "confirmed", seconds=60)
    assert Scrape(gateway)("database_up") == 1
    assert branch.writes == []

    # A frozen server may run the refused request's statement when it wakes. That effect is then canceled.
    repeated = gateway.until(gateway.submit("book", slot(branch), key=branch.name), lambda now: now["settled"])
    assert (repeated["reason"], len(branch.writes)) in {("read_matched", 1), ("not_recorded", 0)}


def test_reply_that_comes_during_an_outage_is_stored_afterwards(gateway, cluster, branch):
    def calls():
        return [one.value for one in Scrape(gateway).samples if one.name.endswith("_count") and one.labels == write]

    write = {"connection": "shop", "purpose": "write"}
    with ExitStack() as outage:
        with writes_held(branch):
            effect = gateway.submit("book", slot(branch), wait_ms=0)
            eventually(lambda: branch.writes)
            before = calls()
            outage.enter_context(stopped(cluster))
        eventually(lambda: calls() != before)

    await_recovery(gateway)
    assert gateway.until(effect, "confirmed", seconds=60)["matched_by"] == "reply"
    assert len(branch.writes) == 1


def test_workers_that_start_during_an_outage_serve_and_recover(url, cluster, shop, branch, tmp_path):
    gateway = Gateway(tmp_path, config(shop), url, "--workers", "2", env={"PGPASSWORD": PASSWORD})
    try:
        gateway.start()
        with stopped(cluster):
            for entry in logged(gateway):
                if entry["event"] == "worker.started":
                    os.kill(entry["pid"], signal.SIGKILL)
            eventually(lambda: gateway.log().count("worker.died") >= 2)
            assert gateway.http.get("/readyz").status_code == 503
        await_recovery(gateway)
        gateway.until(gateway.submit("book", slot(branch)), "confirmed")
    finally:
        gateway.stop()
    assert [entry for entry in logged(gateway) if "exception" in entry] == []
