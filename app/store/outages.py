"""The outages that have not ended. Each change, and the events that announce it, is one statement."""

from collections.abc import Mapping
from typing import Any

from app.core.effect import Effect
from app.store.announcements import ANNOUNCE, Announcement, deliveries_of
from app.store.commits import dump
from app.store.effects import effects_where
from app.store.named import Named
from app.store.outbox import Outbox
from app.store.pool import Database
from app.store.tables import NEEDS_PERSON, OPEN_CASE
from app.views.outage import Counts, Outage, announcement_of

COUNT_SECONDS = 30.0

_ALL = """
SELECT id, connection, realm, reads, writes, trouble, told, extract(epoch FROM began_at)::float8 AS began_at,
    extract(epoch FROM recovered_at)::float8 AS recovered_at FROM outages"""
_FAIL = """
INSERT INTO outages AS old (id, connection, realm, reads, writes, trouble, began_at)
VALUES ($1, $2, $3, $4, NOT $4, $5, to_timestamp($6))
ON CONFLICT (connection, realm) DO UPDATE SET trouble = excluded.trouble, recovered_at = NULL,
    reads = excluded.reads OR (old.reads AND old.recovered_at IS NULL),
    writes = excluded.writes OR (old.writes AND old.recovered_at IS NULL)"""
_RECOVER = """
UPDATE outages SET recovered_at = to_timestamp($3) WHERE connection = $1 AND realm = $2 AND recovered_at IS NULL"""
_TELL = Named(f"""
WITH stored AS (
    UPDATE outages SET told = told || :tenant::text WHERE id = :id AND :tenant <> ALL(told) RETURNING id
), {ANNOUNCE} SELECT""")
_END = Named(f"""
WITH stored AS (
    DELETE FROM outages WHERE id = :id AND (recovered_at IS NULL) = :is_failing AND cardinality(told) = :told
    RETURNING id
), {ANNOUNCE} SELECT EXISTS (SELECT FROM stored)""")
_TOUCHED = """tenant = $1 AND (connection = $2 OR (intent -> 'rules' -> 'read_connections')::jsonb ? $2)
    AND ($3 = '' OR intent ->> 'realm' = $3)"""
_SINCE = "updated_at >= to_timestamp($4)"
_OPEN = "('awaiting_approval', 'queued', 'sending', 'unknown', 'pending', 'acknowledged')"
_COUNTS = f"""
SELECT (SELECT count(*) FROM effects WHERE status IN {_OPEN} AND NOT settled AND {_TOUCHED}),
       (SELECT count(*) FROM effects WHERE {OPEN_CASE} AND {_TOUCHED}),
       (SELECT count(*) FROM effects WHERE handoff = 'resolved' AND {_SINCE} AND {_TOUCHED}
            AND (state -> 'handoff' ->> 'requested_at')::float8 >= $4),
       (SELECT count(*) FROM effects WHERE status IN ('rejected', 'canceled') AND {_SINCE} AND {_TOUCHED}
            AND (state ->> 'settled_at')::float8 >= $4)"""
_UNREAD = f"""{NEEDS_PERSON} AND NOT settled AND {_TOUCHED} AND id > $4 AND next_check_at > now()
    AND line NOT LIKE '% parked' AND state ->> 'check_error' IS NOT NULL ORDER BY id LIMIT $5"""


class Outages:
    def __init__(self, db: Database, outbox: Outbox) -> None:
        self._db, self._outbox = db, outbox

    async def all(self) -> list[Outage]:
        return await self._found(_ALL)

    async def open_for(self, tenant: str) -> list[Outage]:
        return await self._found(f"{_ALL} WHERE $1 = ANY(told) ORDER BY id", tenant)

    async def _found(self, sql: str, *arguments: Any) -> list[Outage]:
        return [Outage(**row) for row in await self._db.fetch(sql, *arguments)]

    async def fail(self, new_id: str, connection: str, realm: str, trouble: str, since: float, *, reads: bool) -> None:
        """Begin an outage of the reads or of the writes, or add that to the one that has not ended."""
        await self._db.fetch(_FAIL, new_id, connection, realm, reads, trouble, since)

    async def recover(self, connection: str, realm: str, now: float) -> None:
        await self._db.fetch(_RECOVER, connection, realm, now)

    async def counts(self, outage: Outage, tenant: str) -> Counts:
        arguments = tenant, outage.connection, outage.realm, outage.began_at
        (row,) = await self._db.fetch(_COUNTS, *arguments, seconds=COUNT_SECONDS)
        return Counts(*row)

    async def unread(self, outage: Outage, tenant: str, after: str, limit: int) -> list[Effect]:
        """Effects that need a person, whose last read failed, and whose next is not due. In the order of their ids."""
        return await effects_where(self._db, _UNREAD, tenant, outage.connection, outage.realm, after, limit)

    async def tell(self, outage: Outage, tenant: str, now: float) -> None:
        """Announce the start to a tenant, unless another replica has."""
        announcements = await self._deliveries(outage, tenant, now, has_ended=False)
        await self._run(_TELL, {"id": outage.id, "tenant": tenant, "announcements": dump(announcements)})

    async def end(self, outage: Outage, now: float) -> bool:
        """False if it has changed since it was read. Only one that has recovered is announced as over."""
        is_failing, announcements = outage.recovered_at is None, []
        for tenant in () if is_failing else outage.told:
            announcements += await self._deliveries(outage, tenant, now, has_ended=True)
        values = {"id": outage.id, "is_failing": is_failing, "told": len(outage.told)}
        return bool((await self._run(_END, values | {"announcements": dump(announcements)}))[0][0])

    async def _run(self, statement: Named, values: Mapping[str, Any]) -> list[Any]:
        return await self._db.fetch(statement.sql, *statement.arguments(values))

    async def _deliveries(self, outage: Outage, tenant: str, now: float, *, has_ended: bool) -> list[dict[str, Any]]:
        if not (endpoints := self._outbox.endpoints_of(tenant)):
            return []
        announcement = Announcement(
            type="outage.ended" if has_ended else "outage.started",
            tenant=tenant,
            about=outage.id,
            number=1 + has_ended,
            at=now,
            data=announcement_of(outage, await self.counts(outage, tenant), has_ended=has_ended),
        )
        return deliveries_of(announcement, endpoints)
