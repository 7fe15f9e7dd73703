"""Starts the third-party servers that `scripts/tools.sh localstripe node emulate radicale` installs, on loopback."""

import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from tests.support.gateway import eventually
from tests.support.http import free_port
from tests.support.paths import ROOT

TOOLS = ROOT / ".tools"
SERVICES = ("github", "google", "slack", "resend", "twilio")
START_WITHIN_SECONDS = 120

# localstripe's own command listens on every interface, and keeps its state in a fixed temporary file.
LOCALSTRIPE = """
import sys
from aiohttp import web
from localstripe.server import app, store
type(store).dump_to_disk = lambda self: None
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]))
"""
SEED = """
tokens:
  github-token-0123456789: {login: octocat, scopes: [repo, user]}
  google-token-0123456789: {login: me@example.com}
github:
  users: [{login: octocat}]
  repos: [{owner: octocat, name: demo, auto_init: true}]
google:
  users: [{email: me@example.com, name: Me}]
slack:
  channels: [{name: general}]
"""


def _installed(path):
    assert (TOOLS / path).exists(), f".tools/{path} is missing: `make test-providers` installs it"
    return TOOLS / path


def _free_ports(count):
    """emulate gives its services consecutive ports."""
    for _ in range(100):
        first = free_port()
        with ExitStack() as stack:
            try:
                for port in range(first, first + count):
                    stack.enter_context(socket.create_server(("127.0.0.1", port)))
            except (OSError, OverflowError):
                continue
            return range(first, first + count)
    raise AssertionError(f"found no {count} free ports in a row")


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def _running(command, ports, folder):
    log_path = folder / "server.log"
    with log_path.open("wb") as log:
        process = subprocess.Popen(command, cwd=folder, env={"PATH": os.defpath}, stdout=log, stderr=log)

    def is_ready():
        assert process.poll() is None, log_path.read_text()
        return all(map(_listens, ports))

    try:
        eventually(is_ready, START_WITHIN_SECONDS)
        yield [f"http://127.0.0.1:{port}" for port in ports]
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def localstripe(tmp_path_factory):
    """Its address."""
    ports = _free_ports(1)
    command = [_installed("localstripe/bin/python"), "-c", LOCALSTRIPE, str(ports[0])]
    with _running(command, ports, tmp_path_factory.mktemp("localstripe")) as (url,):
        yield url


@pytest.fixture(scope="session")
def radicale(tmp_path_factory):
    """Its address. It takes any password."""
    ports = _free_ports(1)
    flags = ["--config", "", "--hosts", f"127.0.0.1:{ports[0]}", "--auth-type", "none"]
    command = [_installed("radicale/bin/python"), "-m", "radicale", *flags, "--storage-filesystem-folder", "calendars"]
    with _running(command, ports, tmp_path_factory.mktemp("radicale")) as (url,):
        yield url


@pytest.fixture(scope="session")
def emulate(tmp_path_factory):
    """Each service's address, by name."""
    folder, ports = tmp_path_factory.mktemp("emulate"), _free_ports(len(SERVICES))
    (folder / "seed.yaml").write_text(SEED)
    program = [_installed("node/bin/node"), _installed("emulate/node_modules/emulate/dist/index.js"), "start"]
    flags = ["--host", "127.0.0.1", "--port", str(ports[0]), "--service", ",".join(SERVICES), "--seed", "seed.yaml"]
    with _running([*program, *flags], ports, folder) as urls:
        yield dict(zip(SERVICES, urls, strict=True))
