"""All that is stored about one tenant, for its export and its deletion. A test holds every table to be in both."""

from collections.abc import AsyncIterator
from typing import Any

import orjson

from app.core.effect import Effect
from app.store.digests import DROP_TENANT
from app.store.effects import StoredEffects, effects_where
from app.store.pool import Database
from app.store.tables import NEEDS_PERSON, OPEN_CASE
from app.store.tenants import LOCK, RECORD, Entry, EntryKind, Place

BATCH = 200
DELETE_SECONDS = 60.0

_ENTRIES = f"""
SELECT kind, tenant, name, account, value, extract(epoch FROM updated_at)::float8 FROM tenant_entries
WHERE kind = $1 AND tenant = $2 AND (name, account) > ($3, $4) ORDER BY name, account LIMIT {BATCH}"""
# Each is a kind of line, the rows of tenant $1, and the columns that put them in order.
_OTHERS = (
    (
        "conversation",
        """SELECT id, state, (SELECT coalesce(json_agg(e ORDER BY number), '[]') FROM (
            SELECT number, at, type, data FROM conversation_entries WHERE digest = c.digest) AS e) AS entries
        FROM conversations AS c WHERE tenant = $1""",
        ("id",),
    ),
    ("conversation_link", "SELECT * FROM conversation_links WHERE tenant = $1", ("conversation", "effect_id")),
    ("delivery", "SELECT * FROM deliveries WHERE tenant = $1", ("id",)),
    ("spend", "SELECT * FROM spends WHERE tenant = $1", ("budget_key", "number")),
    ("pause", "SELECT * FROM pauses WHERE tenant = $1", ("kind", "name")),
    ("catch", "SELECT * FROM catches WHERE tenant = $1", ("about", "figure", "digest")),
    ("change", "SELECT * FROM tenant_changes WHERE tenant = $1", ("number",)),
)
_OPEN_WORK = f"""
SELECT EXISTS (SELECT FROM effects WHERE tenant = $1 AND {NEEDS_PERSON})
    OR EXISTS (SELECT FROM effects WHERE tenant = $1 AND NOT settled
        AND status IN ('queued', 'sending', 'pending', 'acknowledged'))
    OR EXISTS (SELECT FROM conversations WHERE tenant = $1 AND {OPEN_CASE})"""
# No name of a tenant holds a slash, and `0` is the character after it.
_GRANTS = "DELETE FROM oauth_tokens WHERE grant_key > $1 || '/' AND grant_key < $1 || '0'"
_BEGIN = (
    "DELETE FROM tenant_entries WHERE tenant = $1",
    _GRANTS,
    """INSERT INTO tenant_entries (kind, tenant, name, account, value, updated_at)
    VALUES ('tenant', $1, '', '', '{"deleted": true}', now())""",
)
# The lock makes one replica at a time do the work, and none once the name has been freed and perhaps taken again.
_IS_DUE = """
SELECT true FROM tenant_entries WHERE (kind, tenant, name, account) = ('tenant', $1, '', '')
    AND value ->> 'deleted' = 'true' AND updated_at < now() - make_interval(secs => $2) FOR UPDATE SKIP LOCKED"""
_EFFECTS = f"""
DELETE FROM effects WHERE id = ANY(ARRAY(SELECT id FROM effects WHERE tenant = $1 LIMIT {10 * BATCH})) RETURNING id"""
_CONVERSATIONS = f"""
DELETE FROM conversations WHERE digest = ANY(ARRAY(
    SELECT digest FROM conversations WHERE tenant = $1 LIMIT {10 * BATCH}))
RETURNING digest"""
_MAY_DELETE_EVIDENCE = "SET LOCAL readback.deleting_tenant = 'on'"
_DEPENDANTS = (
    "DELETE FROM events WHERE effect_id = ANY($1)",
    "DELETE FROM twin_aliases WHERE effect_id = ANY($1)",
    "DELETE FROM spends WHERE effect_id = ANY($1)",
    "DELETE FROM deliveries WHERE effect_id = ANY($1)",
    "DELETE FROM erasures WHERE id = ANY($1)",
    "DELETE FROM conversation_entries WHERE digest = ANY($1)",
)
_REST = (
    *DROP_TENANT,
    "DELETE FROM conversation_links WHERE tenant = $1",
    "DELETE FROM deliveries WHERE tenant = $1",
    "DELETE FROM pauses WHERE tenant = $1",
    "DELETE FROM rate_limits WHERE split_part(split_part(connection, ' ', 2), '/', 1) = $1",
    "DELETE FROM outages WHERE split_part(realm, '/', 1) = $1",
    "UPDATE outages SET told = array_remove(told, $1) WHERE $1 = ANY(told)",
    _GRANTS,
    "DELETE FROM tenant_entries WHERE tenant = $1",
)
# The record of the deletion stays. A replica that missed the other changes learns all that it needs from that one.
_CHANGES = "DELETE FROM tenant_changes WHERE tenant = $1 AND (kind <> 'tenant' OR change NOT IN ('deleted', 'removed'))"


class TenantData:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def entries(self, tenant: str) -> AsyncIterator[tuple[Place, Entry]]:
        for kind in (EntryKind.KEY, EntryKind.CONNECTION, EntryKind.ACCOUNT, EntryKind.ENDPOINT):
            place = Place(kind, tenant)
            while rows := await self._db.fetch(_ENTRIES, *place):
                for row in rows:
                    place = Place(*row[:4])
                    yield place, Entry(row[4], None, row[5])

    async def effects(self, tenant: str) -> AsyncIterator[tuple[Effect, list[dict[str, Any]]]]:
        """Oldest first, each with its evidence."""
        after, stored = "", StoredEffects(self._db)
        while batch := await effects_where(
            self._db, f"tenant = $1 AND id > $2 ORDER BY id LIMIT {BATCH}", tenant, after
        ):
            for effect in batch:
                after = effect.id
                yield effect, await stored.evidence(effect.id, 0, effect.events)

    async def others(self, tenant: str) -> AsyncIterator[tuple[str, dict[str, Any]]]:
        for kind, rows, order in _OTHERS:
            columns, places = ", ".join(order), ", ".join(f"${at}" for at in range(2, len(order) + 2))
            after: list[Any] = [-1 if column == "number" else "" for column in order]
            sql = (
                f"SELECT to_json(t) FROM ({rows}) AS t WHERE ({columns}) > ({places}) ORDER BY {columns} LIMIT {BATCH}"
            )
            while batch := await self._db.fetch(sql, tenant, *after, seconds=DELETE_SECONDS):
                for (text,) in batch:
                    row = orjson.loads(text)
                    after = [row[column] for column in order]
                    yield kind, row

    async def has_open_work(self, tenant: str) -> bool:
        return bool((await self._db.fetch(_OPEN_WORK, tenant))[0][0])

    async def begin_deleting(self, tenant: str, change: str, by: str) -> None:
        async def work(connection: Any) -> None:
            async with connection.transaction():
                await connection.execute(LOCK)
                for statement in _BEGIN:
                    await connection.execute(statement, tenant)
                await connection.execute(RECORD, *Place(EntryKind.TENANT, tenant), change, by)

        await self._db.run(work, DELETE_SECONDS)

    async def delete_some(self, tenant: str, after_seconds: float) -> bool:
        """Whether anything was removed. Nothing is until the deletion began this long ago."""

        async def work(connection: Any) -> bool:
            async with connection.transaction():
                return bool(
                    await connection.fetchval(_IS_DUE, tenant, after_seconds) and await _batch(connection, tenant)
                )

        return await self._db.run(work, DELETE_SECONDS)

    async def finish_deleting(self, tenant: str, after_seconds: float) -> None:
        """Free the name, if nothing of the tenant's is left."""

        async def work(connection: Any) -> None:
            async with connection.transaction():
                await connection.execute(LOCK)
                if await connection.fetchval(_IS_DUE, tenant, after_seconds) and not await _batch(connection, tenant):
                    await connection.execute(RECORD, *Place(EntryKind.TENANT, tenant), "removed", "gateway")
                    for statement in (*_REST, _CHANGES):
                        await connection.execute(statement, tenant)

        await self._db.run(work, DELETE_SECONDS)


async def _batch(connection: Any, tenant: str) -> int:
    ids = [row[0] for statement in (_EFFECTS, _CONVERSATIONS) for row in await connection.fetch(statement, tenant)]
    await connection.execute(_MAY_DELETE_EVIDENCE)
    for statement in _DEPENDANTS if ids else ():
        await connection.execute(statement, ids)
    return len(ids)
