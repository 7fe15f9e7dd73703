"""`serve --workers N`, and stopping with and without workers."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import pytest

from app.commands.postgres.cluster import scratch_dir
from tests.commands.running.support import Scrape, is_alive, logged, slot, writes_held
from tests.support.gateway import COMMAND, Gateway, eventually
from tests.support.postgres import sql
from tests.support.shop import config


def workers_of(gateway):
    return [entry["pid"] for entry in logged(gateway, "worker.started") if is_alive(entry["pid"])]


@contextmanager
def only(gateway, pid):
    """A new connection can reach just this worker."""
    others = set(workers_of(gateway)) - {pid}
    for other in others:
        os.kill(other, signal.SIGSTOP)
    gateway.http = httpx2.Client(base_url=gateway.url, timeout=90, trust_env=False, verify=False)
    try:
        yield
    finally:
        for other in others:
            os.kill(other, signal.SIGCONT)


def refuses_connections(gateway):
    try:
        httpx2.get(f"{gateway.url}/healthz", trust_env=False, verify=False, timeout=1)
    except httpx2.TransportError as error:
        return isinstance(error, httpx2.ConnectError)
    return False


def test_every_worker_reports_the_counts_of_all_and_a_killed_one_is_replaced(start_gateway, shop, branch):
    gateway = start_gateway(config(shop), "--workers", "2")
    first, second = workers_of(gateway)
    for pid in (first, second):
        with only(gateway, pid):
            effect = gateway.submit("book", slot(branch, f"by {pid}"))
        gateway.until(effect, "confirmed")
    for pid in (first, second):
        with only(gateway, pid):
            assert Scrape(gateway)("submissions_total", action="book") == 2

    os.kill(first, signal.SIGKILL)

    (third,) = eventually(lambda: set(workers_of(gateway)) - {first, second})
    assert [(entry["pid"], entry["exit_code"]) for entry in logged(gateway, "worker.died")] == [(first, -9)]
    with only(gateway, third):
        effect = gateway.submit("book", slot(branch, "by the third"))
        assert Scrape(gateway)("submissions_total", action="book") == 3
    gateway.until(effect, "confirmed")
    assert len(branch.writes) == 3


def test_workers_end_and_clean_up_when_their_parent_is_killed(start_gateway, shop, tmp_path):
    gateway = start_gateway(config(shop), "--workers", "2", env={"TMPDIR": str(tmp_path)})
    assert len(workers_of(gateway)) == 2
    assert list(tmp_path.glob("readback-*"))

    gateway.kill()

    eventually(lambda: not workers_of(gateway), 60)
    assert refuses_connections(gateway)
    assert not list(tmp_path.glob("readback-*"))


@pytest.mark.parametrize(("workers", "how"), [("1", signal.SIGTERM), ("2", signal.SIGTERM), ("2", signal.SIGINT)])
def test_stop_answers_the_caller_and_lets_its_write_finish(start_gateway, shop, branch, workers, how):
    gateway = start_gateway(config(shop, connection={"timeout": "60s"}), "--workers", workers)
    with ThreadPoolExecutor() as pool, writes_held(branch):
        caller = pool.submit(gateway.submit, "book", slot(branch), wait_ms=30_000)
        eventually(lambda: branch.writes)

        gateway.process.send_signal(how)

        assert caller.result(20)["status"] == "sending"
        eventually(lambda: refuses_connections(gateway))
        assert gateway.process.poll() is None

    assert gateway.process.wait(60) == 0
    assert workers_of(gateway) == []
    stored = sql(gateway.database_url, "SELECT status, reference FROM effects")
    assert [tuple(row) for row in stored] == [("acknowledged", *branch.records)]
    assert len(branch.writes) == 1


def test_stop_ends_the_private_postgres_only_after_the_reply_is_stored(shop, branch, tmp_path):
    class Private(Gateway):
        def launch(self):
            self._logged = len(self.log())
            command = [*COMMAND, "serve", "--config", self.config_path, "--port", "0", "--data-dir", folder / "data"]
            with self.log_path.open("ab") as log:
                self.process = subprocess.Popen(command, env=self.env, stderr=log)
            return self

    env = {name: value for name, value in os.environ.items() if name == "READBACK_PG_BIN"}
    with scratch_dir() as folder:
        gateway = Private(tmp_path, config(shop, connection={"timeout": "60s"}), None, env=env)
        try:
            gateway.start()
            postmaster = int((folder / "data/pgdata/postmaster.pid").read_text().split()[0])
            with writes_held(branch):
                effect = gateway.submit("book", slot(branch), wait_ms=0)
                eventually(lambda: branch.writes)
                gateway.process.terminate()
                eventually(lambda: refuses_connections(gateway))
                assert is_alive(postmaster)
            assert gateway.process.wait(60) == 0
            assert not is_alive(postmaster)

            assert gateway.start().until(effect, "confirmed", never=["unknown"])["matched_by"] == "reply"
        finally:
            gateway.stop()
