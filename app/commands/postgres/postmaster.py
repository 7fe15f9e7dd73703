"""Recognises a running Postgres from its pid file, whoever started it."""

import contextlib
import socket
from dataclasses import dataclass
from pathlib import Path

import psutil

PID_FILE = "postmaster.pid"
PORT = 5432
PROBE_TIMEOUT = 5.0


@dataclass(frozen=True)
class Postmaster:
    pid: int
    ready: bool


def running(pgdata: Path, sockets: Path) -> Postmaster | None:
    """The live server of this cluster. After a reboot, the pid file may name someone else's process."""
    try:
        lines = (pgdata / PID_FILE).read_text(errors="replace").split("\n")
        pid = int(lines[0])
    except (FileNotFoundError, ValueError):
        return None
    command = command_line(pid) if pid > 0 else ""
    listening = _listening(sockets)
    if "postgres" not in command or not (listening or f" -D {pgdata} " in f"{command} "):
        return None
    return Postmaster(pid, ready=listening and len(lines) > 7 and lines[7].strip() == "ready")


def clear_stale_files(pgdata: Path, sockets: Path) -> None:
    """Postgres refuses to start while any process, even a zombie, has the pid that these files name.

    Leftover backends are still caught: the server checks for users of the cluster's shared memory.
    """
    (pgdata / PID_FILE).unlink(missing_ok=True)
    (sockets / f".s.PGSQL.{PORT}.lock").unlink(missing_ok=True)


def command_line(pid: int) -> str:
    """Empty for a process that has ended, reaped or not."""
    try:
        return " ".join(psutil.Process(pid).cmdline())
    except psutil.Error:
        return ""


def _listening(sockets: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe, contextlib.suppress(OSError):
        probe.settimeout(PROBE_TIMEOUT)
        probe.connect(str(sockets / f".s.PGSQL.{PORT}"))
        return True
    return False
