"""Finds stored effects, and their evidence."""

from collections.abc import Mapping, Sequence
from typing import Any

import asyncpg
import orjson
from pydantic import TypeAdapter
from sqlalchemy import false, text
from sqlmodel import col, select

from app.base.clock import iso
from app.core.effect import Effect
from app.core.retention import pseudonym
from app.store.listing import Condition
from app.store.pool import Database
from app.store.tables import NEEDS_PERSON, PURGEABLE, EffectRow, EventRow

SCAN_SECONDS = 120.0
"""For a search at the start. A database that was just restored has no statistics, and nothing in its cache."""
ABANDONED = "7 days"
"""An outbound event that has been due this long is for an endpoint that no config names any more."""

_EFFECT = TypeAdapter(Effect)
_NEWER = """
SELECT e.intent, e.state FROM unnest($1::text[], $2::int[]) AS seen(id, version),
LATERAL (SELECT * FROM effects WHERE id = seen.id AND version > seen.version LIMIT 1) AS e"""
_IN_CONVERSATION = """id = ANY(ARRAY(
    (SELECT id FROM effects WHERE tenant = $1 AND conversation = $2 ORDER BY id LIMIT $3)
    UNION ALL (SELECT id FROM effects WHERE tenant = $1 AND conversation = $4 ORDER BY id LIMIT $3)
    UNION ALL (SELECT effect_id FROM conversation_links
        WHERE tenant = $1 AND conversation IN ($2, $4) LIMIT $3)))
ORDER BY id LIMIT $3"""
_JOIN = "INSERT INTO conversation_links (tenant, conversation, effect_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING"
_MAY_HAVE_GONE = """
SELECT id FROM effects WHERE NOT settled AND status IN ('awaiting_approval', 'queued', 'sending', 'unknown')"""
_OF_OTHER_DEFINITIONS = """
SELECT id FROM effects WHERE NOT settled
    AND (input_key IS NULL OR (action, intent ->> 'definition')
        NOT IN (SELECT * FROM unnest($2::text[], $1::text[])))"""
_PURGEABLE = f"""{PURGEABLE} AND updated_at < to_timestamp($1) AND {NEEDS_PERSON} IS NOT TRUE
AND NOT EXISTS (SELECT FROM deliveries WHERE effect_id = effects.id AND state = 'pending'
                AND next_attempt_at > now() - interval '{ABANDONED}')
ORDER BY updated_at LIMIT $2"""


def effect_of(row: asyncpg.Record) -> Effect:
    return _EFFECT.validate_json(f'{{"intent":{row["intent"]},{row["state"][1:]}')


async def effects_where(db: Database, condition: str, *arguments: Any) -> list[Effect]:
    """`condition` is SQL of our own, never a caller's text."""
    return [
        effect_of(row) for row in await db.fetch(f"SELECT intent, state FROM effects WHERE {condition}", *arguments)
    ]


class StoredEffects:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def load(self, effect_id: str) -> Effect | None:
        return next(iter(await effects_where(self._db, "id = $1", effect_id)), None)

    async def load_all(self, ids: Sequence[str]) -> list[Effect]:
        """Those that exist, oldest first."""
        return await effects_where(self._db, "id = ANY($1) ORDER BY id", ids)

    async def by_key(self, tenant: str, key: str) -> Effect | None:
        return next(iter(await effects_where(self._db, "tenant = $1 AND idempotency_key = $2", tenant, key)), None)

    async def newer_than(self, ids: Sequence[str], versions: Sequence[int]) -> list[Effect]:
        return [effect_of(row) for row in await self._db.fetch(_NEWER, ids, versions)]

    async def page(
        self,
        tenant: str,
        equal: Mapping[str, str],
        *,
        actions: Sequence[str] | None = None,
        conditions: Sequence[Condition] = (),
        inbox: bool = False,
        after: str | None = None,
        limit: int,
    ) -> list[Effect]:
        """Newest first. `equal` gives the values of columns."""
        query = select(col(EffectRow.intent), col(EffectRow.state)).where(EffectRow.tenant == tenant, *conditions)
        for name, value in equal.items():
            query = query.where(getattr(EffectRow, name) == value)
        if actions is not None:
            query = query.where(col(EffectRow.action).in_(actions) if actions else false())
        if inbox:
            query = query.where(text(NEEDS_PERSON))
        if after:
            query = query.where(EffectRow.id < after)
        return [effect_of(row) for row in await self._db.select(query.order_by(col(EffectRow.id).desc()).limit(limit))]

    async def in_conversation(self, tenant: str, conversation: str, limit: int) -> list[Effect]:
        """Oldest first: those that were submitted in it, and those that joined it."""
        return await effects_where(
            self._db, _IN_CONVERSATION, tenant, conversation, limit, pseudonym(tenant, conversation)
        )

    async def join(self, effect: Effect, conversation: str) -> None:
        """A late retry of an erased effect must not bring its conversation's id back."""
        tenant = effect.intent.tenant
        await self._db.fetch(
            _JOIN, tenant, pseudonym(tenant, conversation) if effect.purged else conversation, effect.id
        )

    async def evidence(self, effect_id: str, after: int, limit: int) -> list[dict[str, Any]]:
        query = select(EventRow).where(EventRow.effect_id == effect_id, EventRow.number > after)
        return [
            {
                "number": row["number"],
                "at": iso(row["at"].timestamp()),
                "type": row["type"],
                "status": row["status"],
                "data": orjson.loads(row["data"]),
            }
            for row in await self._db.select(query.order_by(col(EventRow.number)).limit(limit))
        ]

    async def ids_without_known_fate(self) -> list[str]:
        return [row["id"] for row in await self._db.fetch(_MAY_HAVE_GONE, seconds=SCAN_SECONDS)]

    async def ids_under_other_definitions(self, digests: Sequence[str], names: Sequence[str]) -> list[str]:
        """The unsettled effects whose twin keys were not worked out as these definitions, under these names, would."""
        return [row["id"] for row in await self._db.fetch(_OF_OTHER_DEFINITIONS, digests, names, seconds=SCAN_SECONDS)]

    async def purgeable(self, before: float, limit: int) -> list[Effect]:
        """An effect that is still watched, needs anyone, or has an outbound event to deliver is left alone."""
        return await effects_where(self._db, _PURGEABLE, before, limit)
