"""The system account that runs Postgres, which refuses to run as root."""

import os
import pwd
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from app.commands.postgres.binaries import ClusterError

CHECK_TIMEOUT = 10.0

# Everything else is withheld: providers' credentials, and PG* variables meant for another server.
PASSED_ON = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int

    @classmethod
    def for_directory(cls, directory: Path) -> "Account":
        """Ourselves. For root: the directory's unprivileged owner, else `postgres`, else `nobody`."""
        if os.geteuid() != 0:
            return cls(os.geteuid(), os.getegid())
        if directory.exists() and (status := directory.stat()).st_uid != 0:
            try:
                return cls(status.st_uid, pwd.getpwuid(status.st_uid).pw_gid)
            except KeyError:
                return cls(status.st_uid, status.st_gid)
        for name in ("postgres", "nobody"):
            try:
                entry = pwd.getpwnam(name)
            except KeyError:
                continue
            return cls(entry.pw_uid, entry.pw_gid)
        raise ClusterError(
            "Postgres cannot run as root, and there is no `postgres` or `nobody` user. "
            "Run as an ordinary user, or give --database-url."
        )

    @property
    def borrowed(self) -> bool:
        return self.uid != os.geteuid()

    @property
    def name(self) -> str:
        try:
            return pwd.getpwuid(self.uid).pw_name
        except KeyError:
            return str(self.uid)

    def take(self, path: Path) -> None:
        if self.borrowed:
            os.chown(path, self.uid, self.gid, follow_symlinks=False)

    def spawn(self, command: list[str], output: IO[bytes] | int) -> subprocess.Popen[bytes]:
        """Starts a program in a session of its own, where a Ctrl-C meant for the gateway does not reach it."""
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            cwd="/",
            env={name: os.environ[name] for name in PASSED_ON if name in os.environ} | {"LC_ALL": "C"},
            start_new_session=True,
            user=self.uid if self.borrowed else None,
            group=self.gid if self.borrowed else None,
            extra_groups=[] if self.borrowed else None,
        )

    def obstacle(self, directory: Path) -> Path | None:
        """The first existing directory, on the way to this one, that the account cannot enter."""
        if not self.borrowed:
            return None
        for step in [*reversed(directory.parents), directory]:
            # Asking as the account covers groups and ACLs, which mode bits alone do not.
            command = ["/bin/sh", "-c", 'cd "$1"', "sh", str(step)]
            if step.is_dir() and self.spawn(command, subprocess.DEVNULL).wait(CHECK_TIMEOUT) != 0:
                return step
        return None

    def must_reach(self, directory: Path, advice: str) -> None:
        if obstacle := self.obstacle(directory):
            raise ClusterError(
                f"Postgres cannot run as root, so it runs as `{self.name}`, who cannot enter {obstacle}. {advice}"
            )
