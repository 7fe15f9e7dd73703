"""Starts the processes that are measured, each on a database of its own in one Postgres."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import psutil

from app.commands.postgres.cluster import Cluster, scratch_dir
from tests.support.http import free_port
from tests.support.postgres import create_database

CONFIG = Path(__file__).with_name("gateway.yaml")


@dataclass
class Target:
    port: int
    process: subprocess.Popen
    database_url: str

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def megabytes(self):
        return psutil.Process(self.process.pid).memory_info().rss / 2**20

    def cpu_seconds(self):
        """Of its own processes, without Postgres."""
        first = psutil.Process(self.process.pid)
        return sum(sum(one.cpu_times()[:2]) for one in (first, *first.children()))

    def stop(self):
        self.process.terminate()
        self.process.wait(60)


class Rig(ExitStack):
    """Postgres has its default settings, fsync included."""

    def __enter__(self):
        super().__enter__()
        self.folder = self.enter_context(scratch_dir())
        self.cluster = self.enter_context(Cluster(self.folder / "postgres"))
        port = free_port()
        self.provider_url = f"http://127.0.0.1:{port}"
        self._start(port, "", ["bench.stub", str(port)])
        return self

    def _start(self, port, database_url, arguments):
        log = self.folder / f"{port}.log"
        environ = os.environ | {"PROVIDER_URL": self.provider_url}
        with log.open("wb") as output:
            process = subprocess.Popen([sys.executable, "-m", *arguments], env=environ, stdout=output, stderr=output)
        target = Target(port, process, database_url)
        self.callback(target.stop)
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return target
            if process.poll() is not None:
                break
            time.sleep(0.1)
        raise RuntimeError(f"{arguments[0]} did not start:\n{log.read_text()[-2000:]}")

    def gateway(self, *flags):
        port, url = free_port(), create_database(self.cluster.url)
        where = ["--config", str(CONFIG), "--port", str(port), "--database-url", url]
        return self._start(port, url, ["app", "serve", *where, *flags])

    def peer(self, module, path=""):
        port, url = free_port(), create_database(self.cluster.url)
        return self._start(port, url, [module, str(port), url, self.provider_url + path])

    def ask_provider(self, path):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.provider_url + path) as reply:
            return json.load(reply)

    def writes(self):
        return self.ask_provider("/count")
