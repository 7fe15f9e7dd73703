"""The same requests against a small and a large store, and a thousand callers that wait."""

import asyncio
import random
import statistics
import time

import orjson
import uvloop

from bench.load import TOKEN, Client
from bench.rig import Rig
from tests.interfaces.console.support import signed_in
from tests.support.postgres import sql

SMALL, INBOX, WAITERS = 10_000, 100, 1000
REPEATS, ROUNDS = 60, 5

# Copies of real effects, with their evidence. Every tenth is of the one that is being watched.
_COPY = """
WITH copies AS (
    INSERT INTO effects (id, idempotency_key, duplicate_key, reference, record_key, subject, conversation, intent,
        tenant, action, connection, twin_number, turn, created_at, version, status, settled, matched_by, overdue,
        correction_owed, purged, updated_at, line, next_check_at, state)
    SELECT copy_id, md5(n || 'k'), md5(n || 'd'), 'C' || n, md5(n || 'r'), 'order ' || md5(n || 's'), 'talk-' || n / 3,
        replace(intent::text, id, copy_id)::json, tenant, action, connection, 0, 0, created_at, version, status,
        settled, matched_by, overdue, correction_owed, purged, updated_at, line,
        next_check_at + n * interval '1 s', state
    FROM generate_series($3::int, $4::int) AS n, format('eff_00%s', lpad(n::text, 24, '0')) AS copy_id,
        LATERAL (SELECT * FROM effects WHERE id = CASE WHEN n % 10 = 0 THEN $2 ELSE $1 END OFFSET 0) AS model
    RETURNING id
)
INSERT INTO events SELECT copies.id, number, at, type, status, data FROM copies, events WHERE effect_id = $1"""


async def post(client, action, key):
    body = orjson.dumps({"action": action, "input": {"order": key, "slot": "2027-03-02T15:00:00Z", "price": 1}})
    return orjson.loads(await client.call("POST", "/v1/effects?wait_ms=0", body, f"idempotency-key: {key}\r\n"))["id"]


async def _models(port):
    client = await Client.connect(port)
    for number in range(INBOX):
        await post(client, "book_on_approval", f"inbox-{number}")
    return [orjson.loads(await client.submit(action))["id"] for action in ("book", "book_watched_later")]


def _fill(target, count):
    plain, watched = uvloop.run(_models(target.port))
    for first in range(1, count + 1, 100_000):
        sql(target.database_url, _COPY, plain, watched, first, min(first + 99_999, count))
    for statement in ("TRUNCATE changed_effects", "VACUUM ANALYZE", "CHECKPOINT"):
        sql(target.database_url, statement)


def _session(target):
    """The header of an operator who has signed in to the console."""
    cookies = signed_in(target, TOKEN).http.cookies
    return f"cookie: {'; '.join(f'{name}={value}' for name, value in cookies.items())}\r\n"


def _requests(count, pick, session):
    return {
        "submit": lambda client: client.submit(),
        "get": lambda client: client.call("GET", f"/v1/effects/eff_00{pick.randint(1, count):024}"),
        "list": lambda client: client.call("GET", f"/v1/effects?after=eff_00{pick.randint(100, count):024}"),
        "list a conversation": lambda client: client.call(
            "GET", f"/v1/effects?conversation=talk-{pick.randrange(count // 3)}"
        ),
        "list a status": lambda client: client.call("GET", "/v1/effects?status=awaiting_approval"),
        "inbox": lambda client: client.call("GET", "/v1/effects?inbox=true"),
        "the console's inbox": lambda client: client.call("GET", "/console", headers=session),
        "scrape": lambda client: client.call("GET", "/metrics"),
    }


async def _time(targets):
    times = {}
    clients = {count: await Client.connect(target.port) for count, target in targets.items()}
    pick, sessions = random.Random(1), {count: _session(target) for count, target in targets.items()}
    for name in _requests(SMALL, pick, ""):
        for _ in range(ROUNDS):
            for count, client in clients.items():
                request = _requests(count, pick, sessions[count])[name]
                for _ in range(REPEATS):
                    began = time.perf_counter()
                    await request(client)
                    times.setdefault(name, {}).setdefault(count, []).append((time.perf_counter() - began) * 1000)
    return times


async def _wait(target):
    path = f"/v1/effects/{await post(await Client.connect(target.port), 'book_unfinished', 'waited-on')}?wait_ms=5000"
    clients = [await Client.connect(target.port) for _ in range(WAITERS)]
    waits = asyncio.gather(*(client.call("GET", path) for client in clients))
    await asyncio.sleep(3)
    query = """SELECT count(*), count(*) FILTER (WHERE state <> 'idle') FROM pg_stat_activity
               WHERE datname = current_database() AND pid <> pg_backend_pid()"""
    ((opened, busy),) = await asyncio.to_thread(sql, target.database_url, query)
    assert not waits.done()
    print(f"{WAITERS} callers waiting: {opened} database connections, {busy} busy; {target.megabytes():.0f} MB")
    await waits


def main(large):
    with Rig() as rig:
        targets = {count: rig.gateway() for count in (SMALL, large)}
        for count, target in targets.items():
            print(f"Storing {count:,} effects, {count // 10:,} of them watched...", flush=True)
            _fill(target, count)
        print(f"{'median ms':<22}{SMALL:>12,}{large:>12,}{'ratio':>8}")
        for name, by_count in uvloop.run(_time(targets)).items():
            small, big = (statistics.median(by_count[count]) for count in targets)
            print(f"{name:<22}{small:>12.2f}{big:>12.2f}{big / small:>8.2f}")
        print(f"{'memory, MB':<22}{targets[SMALL].megabytes():>12.0f}{targets[large].megabytes():>12.0f}")
        uvloop.run(_wait(targets[large]))
