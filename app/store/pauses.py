"""The pauses that are in force."""

from typing import Any

from sqlmodel import col, select

from app.base.clock import iso
from app.core.effect import Effect, Intent
from app.store.effects import effects_where
from app.store.pool import Database
from app.store.tables import PauseRow
from app.views.operator_schemas import PauseKind

MAX_NOTES_CHARS = 20_000
"""Of all the notes on one pause. Beyond it, the oldest text goes."""

# Waking the queued effects starts or stops their `send_within` clocks without delay.
_WAKE = """
UPDATE effects SET next_check_at = now() WHERE id IN (
    SELECT id FROM effects WHERE tenant = $1 AND status = 'queued' AND NOT settled
        AND $3 = CASE $2 WHEN 'action' THEN action ELSE connection END
    LIMIT 10000 FOR UPDATE SKIP LOCKED)"""
_SIGNED = "$4 || ': ' || $5"
# A request that is repeated adds nothing.
_IS_KEPT = f"""strpos(concat(chr(10), old.paused_by, ': ', old.note, chr(10)), chr(10) || {_SIGNED} || chr(10)) > 0"""
_PAUSE = f"""
WITH paused AS (
    INSERT INTO pauses AS old (tenant, kind, name, paused_by, paused_at, note)
    VALUES ($1::text, $2::text, $3::text, $4::text, now(), $5::text)
    ON CONFLICT (tenant, kind, name)
    DO UPDATE SET note = right(concat_ws(chr(10), old.note, {_SIGNED}), {MAX_NOTES_CHARS})
    WHERE $5 IS NOT NULL AND NOT ({_IS_KEPT})
) {_WAKE}"""
_RESUME = f"WITH resumed AS (DELETE FROM pauses WHERE tenant = $1 AND kind = $2 AND name = $3) {_WAKE}"
_HOLDING = """
SELECT name FROM pauses WHERE tenant = $1 AND (kind, name) IN (('action', $2), ('connection', $3)) ORDER BY kind"""

_QUEUED = "tenant = $1 AND status = 'queued' AND NOT settled"
_UNDER = f"{_QUEUED} AND $3 = CASE $2 WHEN 'action' THEN action ELSE connection END"
_COUNTS = f"SELECT action, connection, count(*) FROM effects WHERE {_QUEUED} GROUP BY 1, 2"


class StoredPauses:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def holding(self, intent: Intent) -> str | None:
        """The name of the paused action or connection that holds this write."""
        return next(
            (row[0] for row in await self._db.fetch(_HOLDING, intent.tenant, intent.action, intent.connection)), None
        )

    async def in_force(self, tenant: str) -> list[dict[str, Any]]:
        query = select(PauseRow).where(PauseRow.tenant == tenant).order_by(col(PauseRow.kind), col(PauseRow.name))
        return [
            {name: row[name] for name in ("kind", "name", "paused_by", "note")}
            | {"paused_at": iso(row["paused_at"].timestamp())}
            for row in await self._db.select(query)
        ]

    async def queued(self, tenant: str, kind: PauseKind, name: str, limit: int) -> list[Effect]:
        """The unsent writes of an action, or to a connection, oldest first."""
        return await effects_where(self._db, f"{_UNDER} ORDER BY created_at LIMIT $4", tenant, kind, name, limit)

    async def queued_counts(self, tenant: str) -> dict[tuple[str, str], int]:
        """By action and connection."""
        return {(action, connection): count for action, connection, count in await self._db.fetch(_COUNTS, tenant)}

    async def pause(self, tenant: str, kind: PauseKind, name: str, by: str, note: str | None) -> None:
        await self._db.fetch(_PAUSE, tenant, kind, name, by, note)

    async def resume(self, tenant: str, kind: PauseKind, name: str) -> None:
        await self._db.fetch(_RESUME, tenant, kind, name)
