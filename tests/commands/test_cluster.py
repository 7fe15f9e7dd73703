import asyncio
import contextlib
import os
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import asyncpg
import pytest

from app.commands.postgres import binaries, postmaster
from app.commands.postgres.cluster import Cluster, ClusterError, default_data_dir, scratch_dir
from tests.support.paths import ROOT

QUICK = {"fsync": "off"}
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root runs Postgres under another account")

OWNER = """
import sys, time
from app.commands.postgres.cluster import Cluster
try:
    print(Cluster(sys.argv[1], {"fsync": "off"}).start(), flush=True)
    time.sleep(60)
except KeyboardInterrupt:
    pass
"""


def ask(url, query):
    async def run():
        connection = await asyncpg.connect(url, timeout=10)
        try:
            return await connection.fetchval(query)
        finally:
            await connection.close()

    return asyncio.run(run())


def server_pid(directory):
    return int((directory / "pgdata/postmaster.pid").read_text().split()[0])


def socket_dir(url):
    return Path(parse_qs(urlsplit(url).query)["host"][0])


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def scratch():
    with scratch_dir() as directory:
        yield directory


@pytest.fixture(scope="module")
def cluster():
    with scratch_dir() as directory, Cluster(directory / "new/data", {"work_mem": "7MB"}) as running:
        yield running


@pytest.fixture(scope="module")
def stopped():
    """The directory of a stopped cluster that holds one row."""
    with scratch_dir() as directory:
        with Cluster(directory, QUICK) as first:
            ask(first.url, "create table kept as select 17 as n")
        yield directory


@contextlib.contextmanager
def other_gateway(directory):
    command = [sys.executable, "-c", OWNER, directory]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()
            process.wait()
            if (directory / "pgdata/postmaster.pid").exists():
                with Cluster(directory, QUICK):
                    pass


def test_cluster_is_durable_utf8_and_ours_to_administer(cluster):
    assert ask(cluster.url, "show server_encoding") == "UTF8"
    assert ask(cluster.url, "show fsync") == "on"
    assert ask(cluster.url, "show is_superuser") == "on"
    assert int(ask(cluster.url, "show max_connections")) >= 200


def test_settings_reach_the_server(cluster):
    assert ask(cluster.url, "show work_mem") == "7MB"


def test_only_a_private_socket_leads_to_the_server(cluster):
    assert ask(cluster.url, "show listen_addresses") == ""
    assert mode(socket_dir(cluster.url)) == 0o700


def test_second_gateway_is_refused_and_leaves_the_first_running(cluster):
    with pytest.raises(ClusterError, match="Another gateway is using"):
        Cluster(cluster.data_dir).start()
    assert ask(cluster.url, "select 1") == 1


@pytest.mark.parametrize("how", ["fast", "immediate"])
def test_restart_keeps_the_data_and_the_url(stopped, how):
    with Cluster(stopped, QUICK) as cluster:
        url, before = cluster.url, server_pid(stopped)
        cluster.restart(how)

        assert server_pid(stopped) != before
        assert ask(url, "select n from kept") == 17
        assert ("automatic recovery" in cluster.log_file.read_text()) == (how == "immediate")


@pytest.mark.parametrize("name", ["d" * 150, "my data, it's 100% café & more"], ids=["long", "punctuated"])
def test_path_unfit_for_a_socket_still_gets_a_private_lasting_one(scratch, name):
    with Cluster(scratch / name, QUICK) as cluster:
        url = cluster.url
        assert mode(socket_dir(url)) == 0o700
        cluster.stop()
        assert not socket_dir(url).exists()
        assert cluster.start() == url
        assert ask(url, "select 1") == 1


def test_server_of_a_killed_gateway_is_taken_over_and_stopped(stopped):
    with other_gateway(stopped) as (gateway, url):
        orphan = server_pid(stopped)
        gateway.kill()
        gateway.wait()

        with Cluster(stopped, QUICK) as cluster:
            assert (cluster.url, server_pid(stopped)) == (url, orphan)
            assert ask(url, "select n from kept") == 17
        assert postmaster.command_line(orphan) == ""


def test_ctrl_c_leaves_the_server_up_for_the_gateway_to_drain(stopped):
    with other_gateway(stopped) as (gateway, url):
        assert os.getsid(server_pid(stopped)) != gateway.pid
        os.killpg(gateway.pid, signal.SIGINT)
        gateway.wait(10)
        assert ask(url, "select n from kept") == 17


def test_cluster_recovers_when_gateway_and_server_were_both_killed(stopped):
    with other_gateway(stopped) as (gateway, _):
        dead = server_pid(stopped)
        gateway.kill()
        gateway.wait()
        os.kill(dead, signal.SIGKILL)

        with Cluster(stopped, QUICK) as cluster:
            assert server_pid(stopped) != dead
            assert ask(cluster.url, "select n from kept") == 17


def test_server_that_is_shutting_down_is_waited_for_and_replaced(stopped):
    with other_gateway(stopped) as (gateway, url):
        leaving = server_pid(stopped)
        gateway.kill()
        gateway.wait()
        # A smart shutdown lasts as long as a client stays connected.
        loop = asyncio.new_event_loop()
        client = loop.run_until_complete(asyncpg.connect(url))
        loop.run_until_complete(client.execute("set idle_session_timeout = '1s'"))
        os.kill(leaving, signal.SIGTERM)
        deadline = time.monotonic() + 10
        while (server := postmaster.running(stopped / "pgdata", stopped / "socket")) and server.ready:
            assert time.monotonic() < deadline
            time.sleep(0.01)

        with Cluster(stopped, QUICK) as cluster:
            assert server_pid(stopped) != leaving
            assert ask(cluster.url, "select n from kept") == 17
        client.terminate()
        loop.run_until_complete(asyncio.sleep(0))
        loop.close()


@pytest.mark.parametrize("content", ["{pid}\n", "", "\0\0\0"], ids=["pid-reused", "empty", "zeroed"])
def test_stale_pid_file_is_cleared_and_harms_no_bystander(stopped, content):
    with subprocess.Popen(["sleep", "60"]) as bystander:
        try:
            (stopped / "pgdata/postmaster.pid").write_text(content.format(pid=bystander.pid))
            with Cluster(stopped, QUICK) as cluster:
                assert ask(cluster.url, "select n from kept") == 17
            assert bystander.poll() is None
        finally:
            bystander.kill()


def test_half_finished_initdb_is_thrown_away(scratch):
    (scratch / "readback-gateway.lock").touch()
    (scratch / "initdb-abc").mkdir()
    (scratch / "initdb-abc/PG_VERSION").write_text("15\n")

    with Cluster(scratch, QUICK) as cluster:
        assert ask(cluster.url, "select 1") == 1
    assert not list(scratch.glob("initdb-*"))


def test_failed_start_gives_the_cause_and_frees_the_directory(stopped):
    with pytest.raises(ClusterError, match='unrecognized configuration parameter "no_such_setting"'):
        Cluster(stopped, {"no_such_setting": "1"}).start()
    with Cluster(stopped, QUICK) as cluster:
        assert ask(cluster.url, "select n from kept") == 17


def test_directory_that_is_not_ours_is_refused_untouched(scratch):
    theirs = scratch / "photos"
    theirs.mkdir()
    (theirs / "cat.jpg").touch()

    with pytest.raises(ClusterError, match="is not empty"):
        Cluster(theirs).start()
    assert (os.listdir(theirs), theirs.stat().st_uid) == (["cat.jpg"], os.geteuid())


@pytest.mark.parametrize("path", ["file", "file/below"])
def test_file_in_place_of_a_directory_is_named_as_such(scratch, path):
    (scratch / "file").touch()
    with pytest.raises(ClusterError, match=r"[Nn]ot a directory"):
        Cluster(scratch / path).start()


def test_socket_directory_open_to_others_is_refused(scratch):
    (scratch / "readback-gateway.lock").touch()
    (scratch / "socket").mkdir()
    (scratch / "socket").chmod(0o755)
    with pytest.raises(ClusterError, match="must be a directory that only"):
        Cluster(scratch).start()


@as_root
def test_root_runs_the_server_unprivileged_whatever_its_umask(scratch):
    before = os.umask(0o077)
    try:
        with Cluster(scratch / "a/b/data", QUICK) as cluster:
            assert (cluster.pgdata / "postmaster.pid").stat().st_uid != 0
    finally:
        os.umask(before)


@as_root
def test_root_is_told_which_directory_is_closed_and_it_stays_closed(scratch):
    closed = scratch / "closed"
    closed.mkdir(mode=0o700)

    with pytest.raises(ClusterError, match=f"cannot enter {closed}"):
        Cluster(closed / "data").start()
    assert (mode(closed), closed.stat().st_uid, os.listdir(closed)) == (0o700, 0, [])


def test_default_directory_is_per_user_and_outside_roots_home(monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", "/home/ada/state")
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    assert default_data_dir() == Path("/home/ada/state/readback-gateway")
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    assert default_data_dir() == Path("/var/lib/readback-gateway")


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Hides the machine's Postgres, and installs stand-ins that only know their version."""
    monkeypatch.delenv("READBACK_PG_BIN", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "base_prefix", str(tmp_path))
    monkeypatch.setattr(binaries, "USUAL_PLACES", (f"{tmp_path}/pg*",))

    def add(major):
        directory = tmp_path / f"pg{major}"
        directory.mkdir()
        for name in ("postgres", "initdb"):
            (directory / name).write_text(f"#!/bin/sh\necho '{name} (PostgreSQL) {major}.1'\n")
            (directory / name).chmod(0o755)
        return directory

    return add


def made_by(major, directory):
    (directory / "pgdata").mkdir()
    (directory / "pgdata/PG_VERSION").write_text(f"{major}\n")
    return Cluster(directory)


def test_new_cluster_takes_the_newest_version_and_an_old_one_its_own(install, scratch):
    _, older, newest = install(9), install(15), install(17)
    assert Cluster(scratch).bin_dir == newest
    assert made_by(15, scratch).bin_dir == older


def test_chosen_directory_wins_unless_the_cluster_needs_another_version(install, scratch, monkeypatch):
    chosen, newest = install(15), install(17)
    monkeypatch.setenv("READBACK_PG_BIN", str(chosen))
    assert Cluster(scratch).bin_dir == chosen
    assert made_by(17, scratch).bin_dir == newest


def test_chosen_directory_without_postgres_is_an_error_not_a_fallback(install, tmp_path, monkeypatch):
    install(17)
    monkeypatch.setenv("READBACK_PG_BIN", str(tmp_path / "typo"))
    with pytest.raises(ClusterError, match=r"READBACK_PG_BIN is .*typo"):
        binaries.find()


def test_cluster_whose_version_is_gone_names_that_version(install, scratch):
    install(17)
    with pytest.raises(ClusterError, match=r"made by Postgres 15, which is not installed \(found: 17\)"):
        made_by(15, scratch).start()


@pytest.mark.parametrize(
    ("platform", "program", "command"),
    [
        ("linux", "apt-get", "apt-get install postgresql"),
        ("linux", "dnf", "dnf install postgresql-server"),
        ("linux", "other", "conda install -c conda-forge postgresql"),
        ("darwin", "other", "brew install postgresql@17"),
    ],
)
def test_missing_or_too_old_postgres_names_the_install_command(
    install, tmp_path, scratch, monkeypatch, platform, program, command
):
    install(13)
    (tmp_path / program).touch(mode=0o755)
    monkeypatch.setattr(sys, "platform", platform)

    with pytest.raises(ClusterError, match=f"14 or newer is not installed.*{command}`"):
        Cluster(scratch).start()
    assert os.listdir(scratch) == []
