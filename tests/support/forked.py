"""Runs the real command in a process of its own, forked from one that has already imported the package.

Importing takes most of a gateway's start, and the tests start hundreds. Tests of the start itself use `subprocess`.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.support.preloaded"])


def _run(arguments, env, out_path, err_path):
    from app.commands.cli import main

    for stream, path in ((sys.stdout, out_path), (sys.stderr, err_path)):
        with open(path, "ab") as file:
            os.dup2(file.fileno(), stream.fileno())
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["readback-gateway", *arguments]
    main()


class Forked:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, arguments, env, out_path, err_path=None):
        self._process = _CONTEXT.Process(target=_run, args=(arguments, env, out_path, err_path or out_path))
        self._process.start()
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired("readback-gateway", timeout)
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def run(*arguments, env=None, timeout=240):
    """The command, run to its end. Of the caller's READBACK_ settings it sees only where Postgres is."""
    ours = {name for name in os.environ if name.startswith("READBACK_")} - {"READBACK_PG_BIN"}
    plain = {name: value for name, value in os.environ.items() if name not in ours}
    with tempfile.NamedTemporaryFile("r") as out, tempfile.NamedTemporaryFile("r") as err:
        process = Forked([*map(str, arguments)], plain | (env or {}), out.name, err.name)
        try:
            return subprocess.CompletedProcess(arguments, process.wait(timeout), out.read(), err.read())
        finally:
            process.terminate()
