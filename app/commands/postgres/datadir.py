"""The private cluster's directories: where they go, who may use them, and the lock on them."""

import contextlib
import fcntl
import hashlib
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from app.commands.postgres.account import Account
from app.commands.postgres.binaries import ClusterError

# Its presence also marks the directory as ours.
LOCK_FILE = "readback-gateway.lock"

# What a file system or a file browser leaves in a directory that is otherwise empty.
LITTER = {"lost+found", ".DS_Store"}

# A socket's path holds 103 bytes on macOS, and Postgres adds 14. Other characters would need
# quoting in both the server's directory list and the URL.
FIT_FOR_A_SOCKET = re.compile(r"[A-Za-z0-9_./-]{1,89}")


def default_data_dir() -> Path:
    if os.geteuid() == 0:
        # Root's home is closed to the account that runs Postgres.
        return Path("/var/lib/readback-gateway")
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    if not state.is_absolute():
        state = Path.home() / ("Library/Application Support" if sys.platform == "darwin" else ".local/state")
    return state / "readback-gateway"


@contextlib.contextmanager
def scratch_dir() -> Iterator[Path]:
    """An empty directory, removed afterwards. A cluster can live in it or under it, also for root."""
    account = Account.for_directory(Path("/"))
    parent = Path(tempfile.gettempdir()).resolve()
    directory = Path(tempfile.mkdtemp(prefix="readback-", dir="/tmp" if account.obstacle(parent) else parent))
    try:
        account.take(directory)
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)


def claim(directory: Path, account: Account) -> int:
    """Creates the directory if need be and locks it. Returns the lock's descriptor, which no child inherits."""
    account.must_reach(directory.parent, f"Choose another --data-dir, such as {default_data_dir()}.")
    _create(directory, account)
    entries = set(os.listdir(directory)) - LITTER
    if entries and LOCK_FILE not in entries:
        raise ClusterError(
            f"{directory} is not empty and is not a Readback Gateway data directory. Choose a new or empty one."
        )
    lock = os.open(directory / LOCK_FILE, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW | os.O_CLOEXEC, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        account.take(directory / LOCK_FILE)
        account.take(directory)
    except BlockingIOError:
        os.close(lock)
        raise ClusterError(
            f"Another gateway is using {directory}. Stop it, or choose another --data-dir. "
            "Gateways share a database through --database-url."
        ) from None
    except OSError:
        os.close(lock)
        raise
    return lock


def socket_dir(directory: Path, account: Account) -> Path:
    """Creates the directory for the cluster's socket. Its mode is all that guards the database."""
    sockets = directory / "socket"
    if not FIT_FOR_A_SOCKET.fullmatch(str(sockets)):
        # The name is derived, not random, so that the URL survives a stop and a start.
        sockets = Path("/tmp") / f"readback-{account.uid}-{hashlib.sha256(bytes(directory)).hexdigest()[:16]}"
    with contextlib.suppress(FileExistsError):
        sockets.mkdir(mode=0o700)
    status = sockets.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid not in (account.uid, os.geteuid()) or status.st_mode & 0o077:
        raise ClusterError(f"{sockets} must be a directory that only `{account.name}` can enter. Remove it and retry.")
    account.take(sockets)
    return sockets


def _create(directory: Path, account: Account) -> None:
    for parent in reversed(directory.parents):
        if not parent.exists():
            parent.mkdir(exist_ok=True)
            if account.borrowed:
                # Made just now, perhaps under a umask that would shut the account out.
                parent.chmod(0o755)
    with contextlib.suppress(FileExistsError):
        directory.mkdir(mode=0o700)
