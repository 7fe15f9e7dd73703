"""The private Postgres that the gateway runs when it is given no database URL."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from app.commands.postgres import binaries, datadir, postmaster
from app.commands.postgres.account import Account
from app.commands.postgres.binaries import ClusterError
from app.commands.postgres.datadir import default_data_dir, scratch_dir

__all__ = ["Cluster", "ClusterError", "default_data_dir", "scratch_dir"]

Mode = Literal["fast", "immediate"]

SUPERUSER = "readback"
DEFAULTS = {"max_connections": "200", "fsync": "on", "timezone": "UTC", "log_timezone": "UTC"}
SIGNALS = {"fast": signal.SIGINT, "immediate": signal.SIGQUIT}

INIT_TIMEOUT = 120.0
# Long enough for crash recovery, which starts over if it is interrupted.
START_TIMEOUT = 300.0
STOP_TIMEOUT = 30.0
POLL = 0.02

# How Postgres says that processes of an earlier run have yet to end.
EARLIER_RUN = ("is still in use", "already exists")


def url_at(sockets: Path) -> str:
    return f"postgresql://{SUPERUSER}@/postgres?host={sockets}&port={postmaster.PORT}"


@dataclass(frozen=True)
class _Held:
    """What a started cluster holds until it stops."""

    lock: int
    account: Account
    sockets: Path


class Cluster:
    """A Postgres in `data_dir`, on a private socket. Its methods block.

    `settings` are server parameters. A server left running by a killed gateway is taken over as it
    is, and gets them at its next start.
    """

    def __init__(self, data_dir: Path, settings: Mapping[str, str] | None = None) -> None:
        self.data_dir = Path(os.path.realpath(os.path.expanduser(data_dir)))
        self.pgdata = self.data_dir / "pgdata"
        self.log_file = self.data_dir / "postgres.log"
        self._settings = {**DEFAULTS, **(settings or {})}
        self._held: _Held | None = None
        self._child: subprocess.Popen[bytes] | None = None
        self._bin_dir: Path | None = None
        self._url: str | None = None

    @property
    def url(self) -> str:
        """The same for every start of this data directory."""
        if self._url is None:
            raise ClusterError("The private Postgres has not been started.")
        return self._url

    @property
    def bin_dir(self) -> Path:
        if self._bin_dir is None:
            self._bin_dir = binaries.find(self._major()).bin_dir
        return self._bin_dir

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> str:
        """Creates, starts or takes over the cluster, and returns its URL once it accepts connections."""
        with self._explained():
            try:
                held = self._held = self._held or self._acquire()
                if not self.pgdata.exists():
                    self._initialise(held)
                self._run(held)
            except BaseException:
                self.stop()
                raise
        self._url = url_at(held.sockets)
        return self._url

    def stop(self) -> None:
        """Shuts the server down and frees the directory. Does nothing unless this object started it."""
        held, self._held = self._held, None
        if held is None:
            return
        with self._explained():
            try:
                self._halt(held, "fast")
                with contextlib.suppress(OSError):
                    held.sockets.rmdir()
            finally:
                os.close(held.lock)

    def restart(self, mode: Mode = "fast") -> str:
        """`immediate` skips the checkpoint, so the server recovers as after a crash."""
        if mode not in SIGNALS:
            raise ValueError(f"mode must be 'fast' or 'immediate', not {mode!r}")
        if self._held:
            with self._explained():
                self._halt(self._held, mode)
        return self.start()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, subprocess.TimeoutExpired) as error:
            raise ClusterError(f"Cannot run Postgres in {self.data_dir}: {error}") from error

    def _major(self) -> int | None:
        if not self.pgdata.exists():
            return None
        try:
            return int((self.pgdata / "PG_VERSION").read_text())
        except (FileNotFoundError, ValueError):
            raise ClusterError(f"{self.pgdata} is damaged: its PG_VERSION is missing or unreadable.") from None

    def _acquire(self) -> _Held:
        account = Account.for_directory(self.data_dir)
        account.must_reach(self.bin_dir, "Install Postgres elsewhere, or run as an ordinary user.")
        lock = datadir.claim(self.data_dir, account)
        try:
            return _Held(lock, account, datadir.socket_dir(self.data_dir, account))
        except BaseException:
            os.close(lock)
            raise

    def _initialise(self, held: _Held) -> None:
        """Builds the cluster under another name, so that `pgdata` is either whole or absent."""
        for abandoned in self.data_dir.glob("initdb-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        # A fresh name each time: a killed gateway's initdb may still be writing.
        draft = Path(tempfile.mkdtemp(prefix="initdb-", dir=self.data_dir))
        held.account.take(draft)
        command = [str(self.bin_dir / "initdb"), "-D", str(draft), "-U", SUPERUSER, "--encoding=UTF8", "--locale=C"]
        command += ["--auth-local=trust", "--auth-host=reject"]
        if self._settings["fsync"] == "off":
            command.append("--no-sync")
        with held.account.spawn(command, subprocess.PIPE) as initdb:
            try:
                output, _ = initdb.communicate(timeout=INIT_TIMEOUT)
            except BaseException:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(initdb.pid, signal.SIGKILL)
                raise
        if initdb.returncode != 0:
            raise ClusterError(f"initdb could not create a cluster in {self.data_dir}:\n{_last_lines(output)}")
        draft.rename(self.pgdata)
        # A power cut must not undo the rename: the next start would take the data for an abandoned draft.
        directory = os.open(self.data_dir, os.O_RDONLY)
        try:
            os.fsync(directory)
        finally:
            os.close(directory)

    def _run(self, held: _Held) -> None:
        """Waits for a ready server, launching one whenever there is none. An earlier one may be on its way out."""
        deadline = time.monotonic() + START_TIMEOUT
        if self._child and self._child.poll() is not None:
            self._child = None
        while time.monotonic() < deadline:
            server = postmaster.running(self.pgdata, held.sockets)
            if server and server.ready:
                return
            if self._child and self._child.poll() is not None:
                self._child = None
                log = self._log_tail()
                if not any(phrase in log for phrase in EARLIER_RUN):
                    raise ClusterError(f"Postgres did not start. {self.log_file} ends:\n{log}")
                time.sleep(0.25)
            elif server is None and self._child is None:
                self._launch(held)
            time.sleep(POLL)
        raise ClusterError(f"Postgres was not ready in {START_TIMEOUT:g} s. {self.log_file} ends:\n{self._log_tail()}")

    def _launch(self, held: _Held) -> None:
        postmaster.clear_stale_files(self.pgdata, held.sockets)
        private = {"listen_addresses": "", "unix_socket_directories": held.sockets, "port": postmaster.PORT}
        command = [str(self.bin_dir / "postgres"), "-D", str(self.pgdata)]
        for name, value in {**self._settings, **private}.items():
            command += ["-c", f"{name}={value}"]
        with contextlib.suppress(FileNotFoundError):
            self.log_file.replace(self.log_file.with_suffix(".log.1"))
        descriptor = os.open(self.log_file, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o600)
        with open(descriptor, "ab") as log:
            held.account.take(self.log_file)
            self._child = held.account.spawn(command, log)

    def _halt(self, held: _Held, mode: Mode) -> None:
        if self._child and self._child.poll() is None:
            pid = self._child.pid
        elif server := postmaster.running(self.pgdata, held.sockets):
            pid, self._child = server.pid, None
        else:
            return
        for attempt in (mode, "immediate"):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, SIGNALS[attempt])
            deadline = time.monotonic() + STOP_TIMEOUT
            while time.monotonic() < deadline:
                alive = self._child.poll() is None if self._child else postmaster.command_line(pid)
                if not alive:
                    return
                time.sleep(POLL)
        raise ClusterError(f"Postgres (process {pid}) did not stop in {2 * STOP_TIMEOUT:g} s. See {self.log_file}.")

    def _log_tail(self) -> str:
        with contextlib.suppress(OSError), self.log_file.open("rb") as log:
            log.seek(max(0, self.log_file.stat().st_size - 4096))
            return _last_lines(log.read())
        return ""


def _last_lines(output: bytes) -> str:
    return "\n".join(output.decode(errors="replace").strip().splitlines()[-8:])
