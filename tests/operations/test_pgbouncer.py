"""The gateway behind a real PgBouncer in transaction mode."""

import shutil
import socket
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import pytest

from app.commands.postgres.account import Account
from app.commands.postgres.cluster import scratch_dir
from tests.commands.running.stories import Stories, stage
from tests.commands.running.support import Scrape, logged, only_record, slot
from tests.support.forked import run
from tests.support.gateway import KEYS, OPERATOR, Gateway, eventually
from tests.support.http import Reply, Server, free_port
from tests.support.postgres import sql

PASSWORD = "pooled-password"
SETTINGS = """
[databases]
* = host={sockets}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = {folder}/users.txt
pool_mode = transaction
; Few connections, taken in turn, so that anything left on one meets another client.
default_pool_size = 3
server_round_robin = 1
{more}
"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def pooled_database(postgres, more="", tuned=True):
    """The URL, through PgBouncer, of a new database with an ordinary role of its own."""
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    assert program, "run `make test-operations`, which installs PgBouncer"
    name, port = f"pooled_{uuid.uuid4().hex[:8]}", free_port()
    sql(postgres.url, f"CREATE ROLE {name} LOGIN")
    sql(postgres.url, f"CREATE DATABASE {name} OWNER {name}")
    for setting in ("enable_seqscan", "jit") if tuned else ():
        sql(postgres.url, f"ALTER ROLE {name} SET {setting} = off")
    (sockets,) = parse_qs(urlsplit(postgres.url).query)["host"]
    with scratch_dir() as folder, (folder / "log").open("wb") as log:
        (folder / "users.txt").write_text(f'"{name}" "{PASSWORD}"\n')
        (folder / "pgbouncer.ini").write_text(SETTINGS.format(sockets=sockets, port=port, folder=folder, more=more))
        # It refuses to run as root, and only Postgres's own account can reach the socket.
        account = Account.for_directory(postgres.data_dir)
        for path in folder.iterdir():
            account.take(path)
        with account.spawn([program, str(folder / "pgbouncer.ini")], log) as process:
            try:
                eventually(lambda: process.poll() is not None or is_listening(port))
                assert process.poll() is None, (folder / "log").read_text()
                yield f"postgresql://{name}:{PASSWORD}@127.0.0.1:{port}/{name}"
            finally:
                process.kill()


@pytest.fixture(scope="module")
def receiver():
    with Server(lambda request: Reply(200)) as server:
        yield server


@pytest.fixture(scope="module")
def replicas(postgres, shop, receiver, tmp_path_factory):
    """An API and a worker, which start together on an empty database."""
    folder, settings = tmp_path_factory.mktemp("pooled"), stage(shop, receiver, retention={"after": "1d"})
    settings["connections"]["shop"] |= {"limits": {"rate": 1000}, "tenants": ["acme", "other"]}
    with pooled_database(postgres) as url:
        both = [
            Gateway(folder, settings, url, "--behind-pooler", "--no-worker").launch(),
            Gateway(folder, settings, url, "--behind-pooler", subcommand="worker").launch(),
        ]
        try:
            yield [replica.await_ready() for replica in both]
        finally:
            for replica in both:
                replica.stop()
    assert [entry for replica in both for entry in logged(replica) if entry["level"] != "info"] == []


def test_every_story_plays_out_and_is_announced(replicas, shop, receiver):
    api, worker = replicas
    stories = Stories(api, shop)
    names = ("confirmed", "rejected", "mismatched", "approved", "denied", "resolved", "superseded", "correction_owed")
    ids = {getattr(stories, name)()["id"] for name in names}

    eventually(lambda: ids <= {request.json["data"]["effect"]["id"] for request in receiver.requests})
    assert ids <= {effect["id"] for effect in api.read("/v1/effects?limit=100")["data"]}
    assert Scrape(worker)("corrections_owed") == 1
    assert Scrape(worker)("event_deliveries_total", result="delivered") > 0


def test_worker_reads_back_and_purges_what_the_api_has_left(replicas, postgres, shop):
    api, _ = replicas
    direct = postgres.url.replace("/postgres?", f"{urlsplit(api.database_url).path}?")
    stories = Stories(api, shop)
    old, paused, pending = stories.confirmed(), stories.paused(), stories.pending()
    sql(direct, "UPDATE effects SET updated_at = now() - interval '2 days' WHERE id = $1", old["id"])
    api.stop()
    only_record(stories.branch_of(pending))["state"] = "done"
    status = "SELECT 1 FROM effects WHERE id = $1 AND status = 'confirmed'"
    eventually(lambda: sql(direct, status, pending["id"]))

    api.start().call("POST", "/v1/actions/book_paused/resume", who=OPERATOR).raise_for_status()

    api.until(paused, "confirmed")
    assert len(stories.branch_of(paused).writes) == 1
    api.until(old, lambda now: now["purged"], seconds=90)


def test_concurrent_requests_write_once_for_each_key(replicas, branch):
    api, _ = replicas
    with ThreadPoolExecutor(16) as pool:
        keys = [f"key-{number // 2}" for number in range(60)]
        effects = list(pool.map(lambda key: api.submit("book", slot(branch, key), key=key), keys))
    for effect in effects:
        api.until(effect, "confirmed")
    assert sorted(write["slot"] for write in branch.writes) == sorted(set(keys))


def test_migrate_can_be_repeated_through_the_pooler(replicas):
    # More runs than the pooler has connections, so that one meets whatever an earlier run left behind.
    for _ in range(4):
        result = run("migrate", "--database-url", replicas[0].database_url)
        assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("more", ["", "ignore_startup_parameters = enable_seqscan,jit"])
def test_forgotten_flag_is_named(postgres, shop, tmp_path, more):
    with pooled_database(postgres, more) as url:
        path = Gateway(tmp_path, stage(shop) | {"keys": KEYS[:1]}, url).config_path
        result = run("serve", "--config", path, "--port", 0, "--database-url", url)
    assert result.returncode == 1
    assert result.stderr == "The database URL leads to a connection pooler such as PgBouncer. Add --behind-pooler.\n"


def test_role_without_its_settings_is_warned_of(postgres, shop, start_gateway):
    with pooled_database(postgres, tuned=False) as url:
        gateway = start_gateway(stage(shop), "--behind-pooler", database_url=url)
        gateway.stop()
    assert "enable_seqscan = off" in logged(gateway, "database.untuned")[0]["advice"]
