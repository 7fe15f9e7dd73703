"""Runs `demo` or `eval` as a user would, and sees which processes it starts."""

import os
import subprocess
from contextlib import contextmanager

import psutil

from tests.support import forked
from tests.support.gateway import COMMAND, eventually

PATIENCE_SECONDS = 240


def environment(**more):
    ours = {name for name in os.environ if name.startswith("READBACK_")} - {"READBACK_PG_BIN"}
    return {name: value for name, value in os.environ.items() if name not in ours} | more


@contextmanager
def started(*words, command=COMMAND, **env):
    with subprocess.Popen(
        [*command, *map(str, words)],
        env=environment(**env),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def run(*words, command=None, **env):
    if command is None:
        return forked.run(*words, env=env, timeout=PATIENCE_SECONDS)
    with started(*words, command=command, **env) as process:
        stdout, stderr = process.communicate(timeout=PATIENCE_SECONDS)
    return subprocess.CompletedProcess(words, process.returncode, stdout, stderr)


def _processes():
    """Each live process's id, parent and command line."""
    found = [one.info for one in psutil.process_iter(["pid", "ppid", "status", "cmdline"])]
    return [(one["pid"], one["ppid"], " ".join(one["cmdline"] or ())) for one in found if one["status"] != "zombie"]


def child(process, part):
    """The id and command line of a child whose command line holds `part`, once there is one."""

    def look():
        assert process.poll() is None, process.communicate()
        # Between fork and exec a child still has its parent's command line.
        children = [(pid, command) for pid, parent, command in _processes() if parent == process.pid]
        return [(pid, command) for pid, command in children if part in command and process.args[0] not in command]

    return eventually(look, PATIENCE_SECONDS)[0]


def is_running(pid):
    return any(found == pid for found, _, _ in _processes())
