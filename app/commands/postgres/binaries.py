"""Finds the Postgres programs installed on this machine."""

import glob
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from app.store.migrate import OLDEST_MAJOR

VERSION_TIMEOUT = 10.0

# Packagers keep the server programs off PATH so that several major versions can coexist.
USUAL_PLACES = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/usr/libexec/postgresql*",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
)


class ClusterError(Exception):
    """The private Postgres cannot be used. The message is fit to show a user."""


@dataclass(frozen=True)
class Installation:
    bin_dir: Path
    major: int


def find(major: int | None = None) -> Installation:
    """The installation of that major version, or the newest. READBACK_PG_BIN wins wherever it fits."""
    chosen = os.environ.get("READBACK_PG_BIN")
    if chosen:
        installation = inspect(Path(chosen))
        if installation is None:
            raise ClusterError(f"READBACK_PG_BIN is {chosen}, which holds no working `postgres` and `initdb`.")
        if installation.major < OLDEST_MAJOR:
            raise ClusterError(
                f"READBACK_PG_BIN holds Postgres {installation.major}; {OLDEST_MAJOR} or newer is needed."
            )
        if major in (None, installation.major):
            return installation
    found = [each for each in map(inspect, dict.fromkeys(_candidates())) if each]
    fitting = [each for each in found if each.major >= OLDEST_MAJOR and major in (None, each.major)]
    if fitting:
        return max(fitting, key=lambda each: each.major)
    problem = (
        f"The data directory was made by Postgres {major}, which is not installed"
        if major
        else f"Postgres {OLDEST_MAJOR} or newer is not installed"
    )
    others = ", ".join(str(each) for each in sorted({each.major for each in found}))
    raise ClusterError(
        f"{problem}{f' (found: {others})' if others else ''}. Install it with `{install_command(major)}`, "
        "set READBACK_PG_BIN to the directory that holds its `initdb`, or give --database-url."
    )


def inspect(bin_dir: Path) -> Installation | None:
    """The server in `bin_dir`, if one runs. Client-only packages have no `postgres`."""
    if not all(os.access(bin_dir / name, os.X_OK) for name in ("postgres", "initdb")):
        return None
    try:
        reply = subprocess.run(
            [bin_dir.absolute() / "postgres", "--version"], capture_output=True, text=True, timeout=VERSION_TIMEOUT
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    version = re.search(r"\(PostgreSQL\) (\d+)", reply.stdout)
    return Installation(bin_dir.absolute(), int(version[1])) if version else None


def install_command(major: int | None = None) -> str:
    """The command that installs Postgres here."""
    sudo = "" if os.geteuid() == 0 else "sudo "
    if sys.platform == "darwin" or shutil.which("brew"):
        return f"brew install postgresql@{major or 17}"
    if shutil.which("apt-get"):
        return f"{sudo}apt-get install postgresql{f'-{major}' if major else ''}"
    if shutil.which("dnf"):
        return f"{sudo}dnf install postgresql{major or ''}-server"
    if shutil.which("apk"):
        return f"{sudo}apk add postgresql{major or ''}"
    return f"conda install -c conda-forge postgresql{f'={major}' if major else ''}"


def _candidates() -> Iterator[Path]:
    directories = [entry for entry in os.get_exec_path() if os.path.isabs(entry)]
    directories += [match for pattern in USUAL_PLACES for match in sorted(glob.glob(pattern))]
    directories += [f"{prefix}/bin" for prefix in (os.environ.get("CONDA_PREFIX"), sys.base_prefix) if prefix]
    return (Path(os.path.realpath(directory)) for directory in directories)
