"""The report and the search over a million effects, and what keeping them up costs the write path."""

import os
import statistics
import time
from contextlib import suppress

import orjson
import psutil
import uvloop

from bench import load
from bench.rig import Rig
from tests.interfaces.console.support import signed_in
from tests.support.postgres import sql

ACTIONS, REPEATS, CLIENTS = 10, 7, 32
OLDEST = {"key": "Refund-A17-First", "reference": "Ref-Bk00169", "subject": "order A17-XK, Müllerstraße 4"}

# Copies of a real effect over 30 days, each with its own names and time to confirm. One in 50 is contradicted.
# Of the evidence, only the entries that the report reads are copied.
_COPY = f"""
WITH named AS (
    SELECT n, at, 'eff_' || (
            SELECT string_agg(substr('0123456789ABCDEFGHJKMNPQRSTVWXYZ', (ms >> 5 * place & 31)::int + 1, 1), '')
            FROM generate_series(9, 0, -1) AS place) || upper(left(md5(n || 'i'), 16)) AS copy_id,
        'action_' || n % {ACTIONS} AS name, CASE WHEN n % 50 = 7 THEN 'contradicted' ELSE 'confirmed' END AS outcome,
        CASE WHEN n = 1 THEN '{OLDEST["key"]}' ELSE md5(n || 'k')::uuid::text END AS key,
        CASE WHEN n = 1 THEN '{OLDEST["reference"]}' ELSE 're_' || left(md5(n || 'r'), 20) END AS ref,
        CASE WHEN n = 1 THEN '{OLDEST["subject"]}' ELSE 'order B' || n END AS about
    FROM generate_series($2::int, $3::int) AS n,
        LATERAL (SELECT $5::float8 - 29 * 86400 * (1 - n / $4::float8) AS at) AS a,
        LATERAL (SELECT (at * 1000)::bigint AS ms) AS m
), copies AS (
    INSERT INTO effects (id, idempotency_key, duplicate_key, reference, subject, conversation, action, status,
        created_at, intent, state, tenant, connection, twin_number, turn, version, settled, matched_by, overdue,
        correction_owed, purged, updated_at, line)
    SELECT copy_id, key, copy_id, ref, about, 'talk-' || n / 3, name, outcome, to_timestamp(at),
        format($6, copy_id, key, about, name, n / 3, at, n)::json,
        format($7, ref, outcome, CASE outcome WHEN 'confirmed' THEN 'read_matched' ELSE 'changed_later' END,
            at, at + 0.05 * exp(7 * random()))::json,
        tenant, connection, 0, 0, version, settled, matched_by, overdue, correction_owed, purged, updated_at, line
    FROM named, (SELECT * FROM effects WHERE id = $1 OFFSET 0) AS model
    RETURNING id, status
)
INSERT INTO events SELECT id, number, at, type, CASE type WHEN 'read' THEN copies.status ELSE events.status END, data
FROM copies, events WHERE effect_id = $1 AND (type = 'reply' OR (type = 'read' AND copies.status = 'contradicted'))"""
_INTENT = {
    "id": "%1$s",
    "idempotency_key": "%2$s",
    "subject": "%3$s",
    "action": "%4$s",
    "conversation": "talk-%5$s",
    "created_at": orjson.Fragment("%6$s"),
    "customer": {"contact": "customer%7$s@example.com"},
}
_STATE = {
    "reference": "%1$s",
    "status": "%2$s",
    "reason": "%3$s",
    "sent_at": orjson.Fragment("%4$s"),
    "confirmed_at": orjson.Fragment("%5$s"),
}


def _drain(target):
    while sql(target.database_url, "SELECT FROM changed_effects LIMIT 1"):
        time.sleep(1)


async def _model(port):
    return orjson.loads(await (await load.Client.connect(port)).submit())["id"]


def _fill(target, count):
    """The gateway digests them as they come, as it would an upgraded database."""
    model, now, began = uvloop.run(_model(target.port)), time.time(), time.perf_counter()
    (stored,) = sql(target.database_url, "SELECT intent, state FROM effects WHERE id = $1", model)
    forms = [
        orjson.dumps(orjson.loads(text.replace("%", "%%")) | own).decode()
        for text, own in zip(stored, (_INTENT, _STATE), strict=True)
    ]
    for first in range(1, count + 1, 20_000):
        sql(target.database_url, _COPY, model, first, min(first + 19_999, count), count, now, *forms)
    _drain(target)
    print(f"Stored and digested in {time.perf_counter() - began:.0f} s", flush=True)
    for statement in ("VACUUM ANALYZE effect_marks, tallies, search_blocks, changed_effects", "ANALYZE effects"):
        sql(target.database_url, statement)
    for table in ("search_blocks", "effect_marks", "tallies"):
        ((size,),) = sql(target.database_url, "SELECT pg_total_relation_size($1::text)", table)
        print(f"  {table}: {size / 2**20:.0f} MB")


def _row(name, get, path, expected, **query):
    times = []
    for _ in range(REPEATS):
        began = time.perf_counter()
        reply = get(path, params=query or None, headers={"authorization": f"Bearer {load.TOKEN}"})
        times.append((time.perf_counter() - began) * 1000)
        assert reply.status_code == 200, reply.text[:300]
        assert expected in reply.text, f"{name}: the answer lacks {expected}"
    print(f"{name:<44}{statistics.median(times):>10.0f}{max(times):>10.0f}", flush=True)


def reads(count):
    with Rig() as rig:
        target = rig.gateway()
        print(f"Storing {count:,} effects of {ACTIONS} actions over 30 days...", flush=True)
        _fill(target, count)
        get = signed_in(target, load.TOKEN).http.get
        ((oldest, day),) = sql(target.database_url, "SELECT id, created_at::date FROM effects ORDER BY id LIMIT 1")
        print(f"{f'load average {os.getloadavg()[0]:.1f}':<44}{'median ms':>10}{'slowest':>10}")
        _row("report, JSON", get, "/v1/report", f'"effects":{count + 1},')
        _row("report, CSV", get, "/v1/report?format=csv", "action_1")
        _row("report, the console's page", get, "/console/report", f"{count + 1:,}")
        _row("a figure's effects", get, "/v1/effects?figure=accepted_then_contradicted", "changed_later")
        _row("a figure that has none", get, "/v1/effects?figure=claims_sent", '"data":[]')
        _row("the oldest day's effects", get, f"/v1/effects?until={day}", "eff_")
        queries = ("refund-a17-first", "ref-bk00169", "00169", "A17 XK", "#A17-XK", "A17", "MÜLLER", oldest[-8:])
        for query in (*queries, "customer1@example.com", "order"):
            # A million random keys hold these five digits by chance, and one order's number does.
            _row(
                f"search: {query}", get, "/console/search", "<mark>" if query in ("order", "00169") else oldest, q=query
            )
        _row("search: nothing matches", get, "/console/search", "No effect matches.", q="no such thing")


def _postgres_seconds(target):
    """Of the server and all its processes, also those that have ended."""
    ((pid,),) = sql(target.database_url, "SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'")
    server, seconds = psutil.Process(pid).parent(), 0
    for process in (server, *server.children()):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def _round(target, is_kept_up, seconds):
    sql(target.database_url, f"ALTER TABLE effects {'ENABLE' if is_kept_up else 'DISABLE'} TRIGGER effects_changed")
    cpu = target.cpu_seconds() + _postgres_seconds(target)
    result = uvloop.run(load.run(target.port, CLIENTS, seconds))
    # What is still queued is part of the cost. Both kinds of round wait as long, since waiting costs a little too.
    time.sleep(2.5)
    return result.per_second, (target.cpu_seconds() + _postgres_seconds(target) - cpu) * 1000 / result.count


def writes(seconds, rounds):
    """One gateway, with the trigger on and off by turns. With it off, the background step finds nothing to do."""
    with Rig() as rig:
        target, results = rig.gateway(), {True: [], False: []}
        _round(target, True, 1)
        for number in range(2 * rounds):
            for is_kept_up in (True, False) if number % 2 else (False, True):
                results[is_kept_up].append(_round(target, is_kept_up, seconds))
        print(
            f"{f'{CLIENTS} clients, load average {os.getloadavg()[0]:.1f}':<36}{'without':>10}{'with':>10}{'ratio':>8}"
        )
        for at, name in enumerate(("effects a second", "CPU ms each, gateway and Postgres")):
            without, kept = (statistics.median(one[at] for one in results[which]) for which in (False, True))
            print(f"{name:<36}{without:>10.2f}{kept:>10.2f}{kept / without:>8.3f}", flush=True)


def main(count, seconds, rounds):
    writes(seconds, rounds)
    reads(count)
