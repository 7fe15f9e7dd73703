"""Stores a database as this release leaves it, for later releases to open: `python -m tests.store.release_fixture`.

Run it once for each release, and never again for one that has been published.
"""

import json
import re
import subprocess
from importlib.metadata import version
from pathlib import Path

from app.commands.postgres.cluster import Cluster, scratch_dir
from tests.commands.running.stories import UNWATCHED, Stories, stage
from tests.commands.running.support import client_program, writes_held
from tests.support.gateway import OPERATOR, Gateway, eventually
from tests.support.http import Reply, Server
from tests.support.postgres import create_database, sql
from tests.support.shop import TOKEN, Shop, booking

RELEASES = Path(__file__).parent / "releases"
ENCRYPTION_KEY = "an encryption key for the stored releases"
GRANT = {"client_id": "example-client", "client_secret": "example-secret", "refresh_token": "example-refresh"}
STORIES = (
    "confirmed",
    "watched",
    "rejected",
    "mismatched",
    "awaiting_approval",
    "approved",
    "denied",
    "paused",
    "superseded",
    "correction_owed",
    "resolved",
    "owned",
    "unknown",
    "pending",
    "acknowledged",
)
# What pg_dump writes for psql, or for its own version of Postgres alone.
_UNPORTABLE = re.compile(r"^(--.*|\\.*|SET (?!standard_conforming|client_encoding).*|SELECT .*set_config.*|)\n", re.M)


def settings(shop, receiver, token_url, **sections):
    whole = stage(shop, receiver, encryption_key=ENCRYPTION_KEY, **sections)
    whole["connections"]["granted"] = {"base_url": shop.url, "auth": {"oauth": GRANT | {"token_url": token_url}}}
    whole["actions"]["book_granted"] = booking(connection="granted", timing=UNWATCHED)
    return whole


def _receive(request):
    return Reply(500 if request.json["type"] == "correction.owed" else 200)


def _grant(request):
    return Reply(200, {"access_token": TOKEN, "refresh_token": "example-rotated", "expires_in": 3650 * 86400})


def _play(gateway, shop, without_retention):
    stories = Stories(gateway, shop, "Dienstag 9:00, Café ‘l'Étoile’")
    effects = {"purged": gateway.until(stories.confirmed(), lambda now: now["purged"])}
    gateway.stop()
    gateway.configure(without_retention)
    gateway.start()
    effects |= {name: getattr(stories, name)() for name in STORIES}
    effects["granted"] = gateway.until(stories.begin("book_granted"), "confirmed")
    eventually(lambda: not sql(gateway.database_url, "SELECT 1 FROM deliveries WHERE state = 'pending'"))
    with writes_held(branch := shop.branch()):
        effects["sending"] = stories.begin(branch=branch)
        eventually(lambda: branch.writes)
        gateway.kill()
    return {name: effect["id"] for name, effect in effects.items()}


def answers(gateway):
    """All that the API says of the stored data."""
    effects = gateway.read("/v1/effects?limit=200")["data"]
    return {
        "effects": {effect["id"]: effect for effect in effects},
        "evidence": {effect["id"]: gateway.evidence(effect) for effect in effects},
        "deliveries": gateway.read("/v1/deliveries?limit=200", OPERATOR)["data"],
        "pauses": gateway.read("/v1/pauses", OPERATOR)["data"],
    }


def _facts(said):
    """A later release may word its sentences differently."""
    for effect in said["effects"].values():
        effect["claim"] = {name: effect["claim"][name] for name in ("class", "may_assert", "safe_to_retry")}
        del effect["correction"]
        if effect["handoff"]:
            del effect["handoff"]["known"], effect["handoff"]["unknown"]
    for delivery in said["deliveries"]:
        delivery["payload"] = {"type": delivery["payload"]["type"]}
    return said


def make(target):
    with (
        scratch_dir() as folder,
        Cluster(folder / "postgres", {"fsync": "off"}) as cluster,
        Shop() as shop,
        Server(_receive) as receiver,
        Server(_grant) as issuer,
    ):
        url, token_url = create_database(cluster.url), f"{issuer.url}/token"
        gateway = Gateway(folder, settings(shop, receiver, token_url, retention={"after": "500ms"}), url)
        try:
            names = _play(gateway.start(), shop, settings(shop, receiver, token_url))
            gateway.flags = ("--no-worker",)
            expected = _facts(answers(gateway.start()))
        finally:
            gateway.stop()
        options = ["--no-owner", "--no-privileges", "--rows-per-insert=1000", "--exclude-table-data=pgqueuer_log"]
        dump = subprocess.run(
            [client_program(cluster, "pg_dump"), *options, url], check=True, stdout=subprocess.PIPE
        ).stdout
        records = {name: branch.records for name, branch in shop.branches.items()}
    target.mkdir(parents=True, exist_ok=True)
    (target / "database.sql").write_text(_UNPORTABLE.sub("", dump.decode()), encoding="utf-8")
    stored = {"names": names, "token_url": token_url, "records": records, "answers": expected}
    (target / "expected.json").write_text(json.dumps(stored, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    make(RELEASES / version("readback-gateway"))
