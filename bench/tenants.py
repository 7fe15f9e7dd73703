"""What 10,000 tenants with their own credentials cost, beside one tenant on a shared connection.

`python -m bench.tenants`. Every request is from the next tenant in turn, which is the worst case for any cache.
"""

import argparse
import asyncio
import itertools
import json
import statistics
import time
import uuid
from contextlib import ExitStack
from datetime import UTC, datetime

import asyncpg
import orjson
import psutil
import uvloop
import yaml

from app.base.sealing import Sealer
from app.registry.keys import digest_of, new_token
from app.registry.tenants import Tenants
from app.store.migrate import migrate
from app.store.tenants import Place
from bench.load import TOKEN, Client
from bench.rig import CONFIG, Rig
from tests.support.gateway import Gateway
from tests.support.postgres import create_database

CLIENTS = 32
ADMIN, ENCRYPTION_KEY = "bench-admin-0123456789", "k" * 32


async def _call(client, token, method, path, body):
    content = orjson.dumps(body)
    head = f"{method} {path} HTTP/1.1\r\nhost: bench\r\nauthorization: Bearer {token}\r\n"
    head += f"idempotency-key: {uuid.uuid4().hex}\r\ncontent-length: {len(content)}\r\n\r\n"
    client.writer.write(head.encode() + content)
    head = await client.reader.readuntil(b"\r\n\r\n")
    answer = await client.reader.readexactly(int(head.partition(b"content-length: ")[2].split()[0]))
    if not head.startswith(b"HTTP/1.1 2"):
        raise RuntimeError(f"{method} {path}: {answer[:300]}")
    return answer


async def _onboard(url, count):
    """The tenants' tokens. Their rows are copied in, since 30,000 requests would take longer than the measuring."""
    tenants, tokens, rows = Tenants(None, Sealer([ENCRYPTION_KEY])), [new_token() for _ in range(count)], []
    for number, token in enumerate(tokens):
        place = Place("connection", f"shop-{number}", "stub")
        key = {"name": "bot", "tenant": place.tenant, "role": "agent", "token_sha256": digest_of(token).hex()}
        shown = {"auth": "bearer", "base_url": None, "headers": [], "webhook_path": None}
        sealed = tenants.seal(place, {"auth": {"bearer": f"sk_{uuid.uuid4().hex}"}, "headers": {}})
        rows += [
            (*Place("tenant", place.tenant), json.dumps({"vars": {}}), None),
            (*Place("key", place.tenant, "bot"), json.dumps(key), None),
            (*place, json.dumps(shown), sealed),
        ]
    connection, now = await asyncpg.connect(url), datetime.now(UTC)
    await connection.copy_records_to_table("tenant_entries", records=[(*row, None, now) for row in rows])
    await connection.close()
    return tokens


async def _book(client, token):
    values = {"order": uuid.uuid4().hex, "slot": "2027-03-02T15:00:00Z", "price": 12.5}
    answer = await _call(client, token, "POST", "/v1/effects?wait_ms=30000", {"action": "book", "input": values})
    if b'"status":"confirmed"' not in answer:
        raise RuntimeError(f"not confirmed: {answer[:600]}")


async def _each(port, work, items):
    items, results = iter(items), []

    async def loop():
        client = await Client.connect(port)
        for item in items:
            results.append(await work(client, item))
        client.close()

    await asyncio.gather(*(loop() for _ in range(CLIENTS)))
    return results


def _round(rig, gateway, tokens, count):
    """Effects per second, and per second of the gateway's own CPU time, which other work disturbs less."""
    process = psutil.Process(gateway.process.pid)
    writes, began, cpu = rig.writes(), time.perf_counter(), sum(process.cpu_times()[:2])
    uvloop.run(_each(gateway.port, _book, itertools.islice(tokens, count)))
    assert rig.writes() - writes == count, "the provider's count of writes differs from the answers"
    return count / (time.perf_counter() - began), count / (sum(process.cpu_times()[:2]) - cpu)


def main(tenants=10_000, rounds=10):
    shared = yaml.safe_load(CONFIG.read_text())
    own = shared | {"keys": [{"name": "platform", "role": "admin", "token": ADMIN}], "encryption_key": ENCRYPTION_KEY}
    own["connections"] = {name: one | {"auth": None, "per_tenant": True} for name, one in shared["connections"].items()}
    with Rig() as rig, ExitStack() as stack:
        environ = {"PROVIDER_URL": rig.provider_url}
        one, many = (
            Gateway(rig.folder, whole, create_database(rig.cluster.url), env=environ) for whole in (shared, own)
        )
        asyncio.run(migrate(many.database_url))
        tokens = asyncio.run(_onboard(many.database_url, tenants))
        for gateway in (one, many):
            stack.callback(gateway.launch().stop)
        for gateway in (one, many):
            gateway.await_ready()
        turns = {one: itertools.repeat(TOKEN), many: itertools.cycle(tokens)}
        print(f"{tenants:,} tenants, {CLIENTS} clients{'per second':>22}{'x one tenant':>14}{'by CPU time':>13}")
        for name in ("each one's first effect", "each one's second effect"):
            pairs = [[_round(rig, *turn, tenants // rounds) for turn in turns.items()] for _ in range(rounds)]
            wall, cpu = (statistics.median(theirs[at] / ours[at] for ours, theirs in pairs) for at in (0, 1))
            rate = statistics.median(theirs[0] for _, theirs in pairs)
            print(f"  {name:<36}{rate:>10.0f}{wall:>14.2f}{cpu:>13.2f}", flush=True)
        for name, gateway in (("one tenant", one), (f"{tenants:,} tenants", many)):
            megabytes = psutil.Process(gateway.process.pid).memory_info().rss / 2**20
            series = sum(not line.startswith("#") for line in gateway.http.get("/metrics").text.splitlines())
            print(f"{name}: {megabytes:.0f} MB, {series} series of metrics")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.tenants", description=__doc__)
    parser.add_argument("--tenants", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=10)
    main(**vars(parser.parse_args()))
