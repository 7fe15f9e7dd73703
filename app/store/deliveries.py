"""The outbound events, and how their delivery has gone."""

from collections.abc import Sequence
from typing import Any

import asyncpg
import orjson
from sqlalchemy import func
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from app.base.clock import iso
from app.store.pool import Database
from app.store.tables import DeliveryRow, EffectRow
from app.views.operator_schemas import DeliveryFilter

_EFFECT_PREFIX = "eff_"
_LOAD = "SELECT endpoint, tenant, effect_id, attempts, payload FROM deliveries WHERE id = $1 AND state = 'pending'"
_NOTE = """
UPDATE deliveries SET attempts = $2 + 1, state = $3, last_result = $4,
    next_attempt_at = now() + make_interval(secs => $5)
WHERE id = $1 AND attempts = $2 AND state = 'pending'"""
_REPLAY = """
UPDATE deliveries SET state = 'pending', attempts = 0, next_attempt_at = now()
WHERE id = $1 AND tenant = $2 RETURNING *"""

_FAILED = f"""
SELECT id FROM deliveries WHERE tenant = $1 AND state = 'failed' AND endpoint = ANY($2) AND CASE
    WHEN NOT starts_with(effect_id, '{_EFFECT_PREFIX}') THEN $4
    ELSE $3::text[] IS NULL OR (SELECT action FROM effects WHERE id = effect_id) = ANY($3) END
ORDER BY id LIMIT $5"""


def _visible(tenant: str, actions: Sequence[str] | None) -> SelectOfScalar[DeliveryRow]:
    query = select(DeliveryRow).where(DeliveryRow.tenant == tenant)
    action = select(EffectRow.action).where(EffectRow.id == DeliveryRow.effect_id).scalar_subquery()
    return query if actions is None else query.where(action.in_(actions))


def _matching(tenant: str, wanted: DeliveryFilter, actions: Sequence[str] | None) -> SelectOfScalar[DeliveryRow]:
    query = _visible(tenant, actions)
    query = query.where(DeliveryRow.effect_id == wanted.effect) if wanted.effect else query
    query = query.where(DeliveryRow.state == wanted.state) if wanted.state else query
    return query if wanted.announcements else query.where(func.starts_with(DeliveryRow.effect_id, _EFFECT_PREFIX))


def _view(row: Any) -> dict[str, Any]:
    plain = ("id", "endpoint", "number", "type", "state", "attempts", "last_result")
    return {name: row[name] for name in plain} | {
        "effect_id" if row["effect_id"].startswith(_EFFECT_PREFIX) else "about": row["effect_id"],
        "created_at": iso(row["created_at"].timestamp()),
        "next_attempt_at": row["next_attempt_at"] and iso(row["next_attempt_at"].timestamp()),
        "payload": orjson.loads(row["payload"]),
    }


class StoredDeliveries:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def pending(self, delivery_id: str) -> asyncpg.Record | None:
        return next(iter(await self._db.fetch(_LOAD, delivery_id)), None)

    async def note(self, delivery_id: str, attempts: int, state: str, result: str, wait: float | None) -> None:
        """Store an attempt's result, unless another attempt has done so since there were `attempts`."""
        await self._db.fetch(_NOTE, delivery_id, attempts, state, result, wait)

    async def get(self, tenant: str, delivery_id: str, actions: Sequence[str] | None) -> dict[str, Any] | None:
        query = _visible(tenant, actions).where(DeliveryRow.id == delivery_id)
        return next(map(_view, await self._db.select(query)), None)

    async def page(
        self, tenant: str, wanted: DeliveryFilter, limit: int, actions: Sequence[str] | None = None
    ) -> list[dict[str, Any]]:
        """Newest first. With `actions`, only the events about effects of those."""
        query = _matching(tenant, wanted, actions)
        query = query.where(DeliveryRow.id < wanted.after) if wanted.after else query
        return [_view(row) for row in await self._db.select(query.order_by(col(DeliveryRow.id).desc()).limit(limit))]

    async def cursor_before(self, tenant: str, wanted: DeliveryFilter, actions: Sequence[str] | None) -> str | None:
        newer = _matching(tenant, wanted, actions).where(DeliveryRow.id >= (wanted.after or ""))
        rows = await self._db.select(newer.order_by(col(DeliveryRow.id)).offset(wanted.limit).limit(1))
        return rows[0]["id"] if rows else None

    async def failed(
        self, tenant: str, endpoints: Sequence[str], actions: Sequence[str] | None, announcements: bool, limit: int
    ) -> list[str]:
        return [row["id"] for row in await self._db.fetch(_FAILED, tenant, endpoints, actions, announcements, limit)]

    async def replay(self, tenant: str, delivery_id: str) -> dict[str, Any] | None:
        return next(map(_view, await self._db.fetch(_REPLAY, delivery_id, tenant)), None)
