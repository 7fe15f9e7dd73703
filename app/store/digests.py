"""Works changed effects into the report's tallies and the search's text, away from the write path.

A batch leaves the queue in the commit that digests it, so no change is lost or counted twice.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from datetime import date
from typing import Any

import asyncpg
import orjson

from app.core import figures
from app.core.effect import Effect
from app.core.figures import Entry, History
from app.core.search import line_of
from app.store.pool import Database
from app.store.search_blocks import Line, Place, put_lines

BATCH = 1000
ROWS_AT_A_TIME = 10
"""Between these, requests get their turn."""
BATCH_SECONDS = 20.0
IDLE_SECONDS = 2.0
BEHIND_SECONDS = 0.02
CATCH_UP_SECONDS = 0.5
"""How long a reader works on the queue before it answers with what there is."""
LOCK = int.from_bytes(b"digested", "big")

# One process digests at a time. The server ends its turn if it freezes.
_BEGIN = f"""BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL idle_in_transaction_session_timeout = '{BATCH_SECONDS:g}s'; SET LOCAL jit = off"""
_TAKE = f"""
DELETE FROM changed_effects WHERE ctid = ANY(ARRAY(SELECT ctid FROM changed_effects LIMIT {BATCH}))
RETURNING tenant, id"""
_READ = f"""
SELECT c.tenant, c.id, coalesce(e.action, m.action) AS action, coalesce(e.created_at, m.created_at) AS created_at,
    e.intent, e.state, m.marks,
    (SELECT json_agg(json_build_array(type, status, date_part('epoch', at),
            CASE WHEN type IN ('reply', 'statement', 'handoff_resolved') THEN data ELSE '{{}}' END) ORDER BY number)
        FROM events WHERE effect_id = c.id
            AND (type IN {figures.TYPES} OR status IN {tuple(map(str, figures.STATUSES))})
    ) AS evidence,
    ARRAY(SELECT figure FROM catches WHERE tenant = c.tenant AND about = c.id) AS catches
FROM unnest($1::text[], $2::text[]) AS c(tenant, id)
    LEFT JOIN LATERAL (SELECT * FROM effects WHERE id = c.id LIMIT 1) AS e ON e.tenant = c.tenant
    LEFT JOIN LATERAL (SELECT * FROM effect_marks WHERE tenant = c.tenant AND id = c.id LIMIT 1) AS m ON true
WHERE e.id IS NOT NULL OR m.id IS NOT NULL"""
_MARK = """
INSERT INTO effect_marks (tenant, id, action, created_at, marks, notable)
SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::timestamptz[], $5::text[], $6::bool[])
ON CONFLICT (tenant, id) DO UPDATE SET marks = excluded.marks, notable = excluded.notable"""
_UNMARK = "DELETE FROM effect_marks WHERE (tenant, id) IN (SELECT * FROM unnest($1::text[], $2::text[]))"
_TALLY = """
INSERT INTO tallies AS old (tenant, day, action, mark, count)
SELECT * FROM unnest($1::text[], $2::date[], $3::text[], $4::text[], $5::int[])
ON CONFLICT (tenant, day, action, mark) DO UPDATE SET count = old.count + excluded.count"""
# An effect is in the queue once for each of its changes.
_BEHIND = """
SELECT least(count(DISTINCT id), $2::int)
FROM (SELECT id FROM changed_effects WHERE tenant = $1 LIMIT 10 * $2::int) AS waiting"""
MAX_BEHIND = 10_000
DROP_TENANT = (
    f"SELECT $1::text FROM pg_advisory_xact_lock({LOCK})",
    *(
        f"DELETE FROM {table} WHERE tenant = $1"
        for table in ("changed_effects", "effect_marks", "tallies", "search_blocks", "catches")
    ),
)
"""For the transaction that ends a tenant's deletion."""


def _marks(row: asyncpg.Record, state: dict[str, Any], earlier: Sequence[str]) -> list[str]:
    evidence = [Entry(*entry) for entry in orjson.loads(row["evidence"] or "[]")]
    marks = figures.marks_of(History(state, evidence, row["catches"]))
    return figures.with_earlier(marks, earlier) if state.get("purged") else marks


async def _digest(connection: Any, changed: Iterable[tuple[str, str]]) -> None:
    lines: dict[Place, Line | None] = {}
    tallies: Counter[tuple[str, date, str, str]] = Counter()
    marked, gone = [], []
    for number, row in enumerate(await connection.fetch(_READ, *zip(*sorted(changed), strict=True)), 1):
        if number % ROWS_AT_A_TIME == 0:
            await asyncio.sleep(0)
        tenant, effect_id, action, created_at = row[:4]
        earlier, marks, line = (row["marks"] or "").split(), [], None
        if row["state"]:
            state = orjson.loads(row["state"])
            marks, line = _marks(row, state, earlier), line_of(orjson.loads(row["intent"]), state.get("reference"))
        lines[tenant, action, effect_id] = line
        if marks == earlier:
            continue
        if marks:
            marked.append((tenant, effect_id, action, created_at, " ".join(marks), figures.is_notable(marks)))
        else:
            gone.append((tenant, effect_id))
        for step, some in ((1, marks), (-1, earlier)):
            for mark in some:
                tallies[tenant, created_at.date(), action, mark] += step
    moved = [(*key, count) for key, count in tallies.items() if count]
    for statement, rows in ((_MARK, marked), (_UNMARK, gone), (_TALLY, moved)):
        if rows:
            await connection.execute(statement, *zip(*rows, strict=True))
    if lines:
        await put_lines(connection, lines)


class Digests:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def _in_turn(self, work: Callable[[Any], Awaitable[bool | None]], *, wait: bool) -> bool:
        """What `work` says, or False if it is another process's turn."""

        async def run(connection: Any) -> bool:
            await connection.execute(_BEGIN)
            lock = f"true FROM pg_advisory_xact_lock({LOCK})" if wait else f"pg_try_advisory_xact_lock({LOCK})"
            said = await connection.fetchval(f"SELECT {lock}") and await work(connection)
            await connection.execute("COMMIT")
            return bool(said)

        async def run_or_drop(connection: Any) -> bool:
            try:
                return await run(connection)
            except Exception:
                # The pool resets nothing, so a connection must never go back to it inside a transaction.
                connection.terminate()
                raise

        return await self._db.run(run_or_drop, BATCH_SECONDS)

    async def _batch(self) -> bool:
        """Whether every change that was committed before this call is now digested."""

        async def work(connection: Any) -> bool:
            if taken := await connection.fetch(_TAKE):
                await _digest(connection, set(map(tuple, taken)))
            return len(taken) < BATCH

        return not await self._db.fetch("SELECT FROM changed_effects LIMIT 1") or await self._in_turn(work, wait=False)

    async def keep_up(self) -> float:
        """A background step. It says how long to wait before the next."""
        return IDLE_SECONDS if await self._batch() else BEHIND_SECONDS

    async def catch_up(self, tenant: str) -> int:
        """How many of the tenant's effects are still left out or out of date, counting at most MAX_BEHIND."""
        give_up_at = time.monotonic() + CATCH_UP_SECONDS
        if not await self._db.fetch("SELECT FROM changed_effects WHERE tenant = $1 LIMIT 1", tenant):
            return 0
        while not await self._batch():
            if time.monotonic() > give_up_at:
                return int((await self._db.fetch(_BEHIND, tenant, MAX_BEHIND))[0][0])
            await asyncio.sleep(0.005)
        return 0

    async def refresh(self, effects: Sequence[Effect]) -> None:
        """Digest these now, however long the queue is. An erasure must leave nothing behind when it answers."""
        if changed := {(effect.intent.tenant, effect.id) for effect in effects}:
            await self._in_turn(lambda connection: _digest(connection, changed), wait=True)
