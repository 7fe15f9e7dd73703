"""Ways to look at a running gateway from outside: its metrics, its log and its processes."""

import json
import threading
from contextlib import contextmanager

from prometheus_client.parser import text_string_to_metric_families

from app.commands.postgres.postmaster import command_line
from tests.support.gateway import PATIENCE_SECONDS


class Scrape:
    def __init__(self, gateway):
        # A connection of its own, so that any worker may take it.
        reply = gateway.http.get("/metrics", headers={"connection": "close"})
        assert reply.status_code == 200, reply.text
        self.text = reply.text
        self.samples = [sample for family in text_string_to_metric_families(reply.text) for sample in family.samples]

    def __call__(self, name, **labels):
        """The sum of the series with these labels, of which there must be one."""
        found = [one for one in self.samples if one.name == f"readback_{name}" and labels.items() <= one.labels.items()]
        assert found, f"no series {name} {labels}"
        return sum(one.value for one in found)


def logged(gateway, *events):
    """The whole lines of the log so far, each of which must be JSON."""
    entries = [json.loads(line) for line in gateway.log().split("\n")[:-1]]
    return [entry for entry in entries if not events or entry["event"] in events]


def is_alive(pid):
    return bool(command_line(pid))


def slot(branch, name="Tue 9:00"):
    return {"branch": branch.name, "slot": name}


def only_record(branch):
    (record,) = branch.records.values()
    return record


@contextmanager
def writes_held(branch):
    """The shop carries each write out at once, and answers when the block ends."""
    released = threading.Event()

    def held(body):
        reply = branch.create(body)
        released.wait(2 * PATIENCE_SECONDS)
        return reply

    branch.on_write = held
    try:
        yield
    finally:
        released.set()
        branch.on_write = branch.create


def client_program(cluster, name):
    """One of Postgres's client programs, which some packagers keep apart from the server."""
    beside = (cluster.bin_dir / "postgres").resolve().with_name(name)
    return beside if beside.exists() else name
