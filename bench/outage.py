"""Many effects are pending on a provider that goes down and comes back. Its connection allows 600 calls a second."""

import time

import uvloop

from bench.load import Client
from bench.rig import Rig
from bench.scale import post
from tests.support.gateway import eventually
from tests.support.postgres import sql

DOWN_SECONDS = 10

# Copies of one real effect. They all read its record, so the provider need not be sent their writes.
_COPY = """
INSERT INTO effects (id, idempotency_key, duplicate_key, intent, next_check_at, tenant, action, connection, twin_number,
    turn, created_at, version, status, settled, reference, matched_by, overdue, correction_owed, purged, updated_at,
    line, state)
SELECT copy_id, md5(n || 'k'), md5(n || 'd'), replace(intent::text, id, copy_id)::json, now(), tenant, action,
    connection, 0, 0, created_at, version, status, settled, reference, matched_by, overdue, correction_owed, purged,
    updated_at, line, state
FROM generate_series(1, $2::int) AS n, format('eff_00%s', lpad(n::text, 24, '0')) AS copy_id, effects WHERE id = $1"""


async def _model(port):
    return await post(await Client.connect(port), "book_shaky", "model")


def main(count):
    with Rig() as rig:
        gateway, sizes = rig.gateway(), []

        def seconds_until_none(condition):
            began = time.monotonic()
            while sql(gateway.database_url, f"SELECT FROM effects WHERE {condition} LIMIT 1"):
                sizes.append(gateway.megabytes())
                time.sleep(1)
            return time.monotonic() - began

        model = uvloop.run(_model(gateway.port))
        eventually(lambda: sql(gateway.database_url, "SELECT FROM effects WHERE status = 'pending'"))
        rig.ask_provider("/become/down")
        sql(gateway.database_url, _COPY, model, count - 1)
        sql(gateway.database_url, "TRUNCATE changed_effects")
        parking = seconds_until_none("next_check_at < now()")
        before = sum(rig.ask_provider("/become/down").values())
        print(f"{count:,} pending. All were parked after {parking:.0f} s and {before:,} failed reads.", flush=True)

        cpu = gateway.cpu_seconds()
        time.sleep(DOWN_SECONDS)
        cpu, probes = gateway.cpu_seconds() - cpu, sum(rig.ask_provider("/become/done").values())
        print(f"The next {DOWN_SECONDS} s of the outage took {probes} reads and {cpu:.1f} CPU-seconds.", flush=True)

        settling = seconds_until_none("NOT settled")
        reads = rig.ask_provider("/become/done").values()
        ((confirmed,),) = sql(gateway.database_url, "SELECT count(*) FROM effects WHERE status = 'confirmed'")
        print(f"{confirmed:,} were confirmed {settling:.0f} s after it came back, by {sum(reads):,} reads.")
        print(f"At most {max(reads)} reads in one second, and {max(sizes):.0f} MB.")
