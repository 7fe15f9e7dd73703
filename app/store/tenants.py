"""Tenants' entries, and the record of changes to them."""

from collections.abc import AsyncIterator
from enum import StrEnum
from typing import Any, NamedTuple

import asyncpg
import orjson

from app.base.clock import iso
from app.store.pool import Database

BATCH = 2000


class EntryKind(StrEnum):
    TENANT = "tenant"
    KEY = "key"
    CONNECTION = "connection"
    ACCOUNT = "account"
    ENDPOINT = "endpoint"


class Place(NamedTuple):
    """Names one entry. An account's `name` is that of its connection."""

    kind: str
    tenant: str
    name: str = ""
    account: str = ""


class Entry(NamedTuple):
    """Left as text, since a process holds thousands and uses few."""

    text: str
    sealed: bytes | None = None
    updated_at: float = 0

    @property
    def value(self) -> dict[str, Any]:
        value: dict[str, Any] = orjson.loads(self.text)
        return value


class Overtaken(Exception):
    """The tenant was changed after the caller last looked. Nothing was stored."""


_PLACE = "kind, tenant, name, account"
_ENTRY = "value, sealed, extract(epoch FROM updated_at)::float8"
_AT = f"({_PLACE}) = ($1, $2, $3, $4)"
_LATEST = "SELECT coalesce(max(number), 0) FROM tenant_changes"
_ENTRIES = (
    f"SELECT {_PLACE}, {_ENTRY} FROM tenant_entries WHERE ({_PLACE}) > ($1, $2, $3, $4) ORDER BY {_PLACE} LIMIT {BATCH}"
)
_SINCE = f"""
SELECT {_PLACE}, {_ENTRY}, number, change
FROM (SELECT * FROM tenant_changes WHERE number > $1 ORDER BY number LIMIT {BATCH}) AS c
LEFT JOIN LATERAL (SELECT value, sealed, updated_at FROM tenant_entries
    WHERE ({_PLACE}) = (c.kind, c.tenant, c.name, c.account) LIMIT 1) AS e ON true
ORDER BY number"""
LOCK = "SELECT pg_advisory_xact_lock(hashtext('readback-gateway tenant_changes'))"
"""Held until the commit, so that changes are committed in the order of their numbers."""
RECORD = f"""
INSERT INTO tenant_changes (number, {_PLACE}, change, made_by, at)
VALUES (({_LATEST}) + 1, $1, $2, $3, $4, $5, $6, now())"""
_OVERTAKEN = "SELECT EXISTS (SELECT FROM tenant_changes WHERE tenant = $1 AND number > $2 AND kind <> 'account')"
_PUT = f"""
INSERT INTO tenant_entries ({_PLACE}, value, sealed, grant_key, updated_at)
VALUES ($1, $2, $3, $4, $5::text::json, $6, $7, now()) ON CONFLICT ({_PLACE}) DO UPDATE
SET value = excluded.value, sealed = excluded.sealed, grant_key = excluded.grant_key, updated_at = now()"""
_REMOVE = f"DELETE FROM tenant_entries WHERE {_AT}"
_REMOVE_ACCOUNTS = "DELETE FROM tenant_entries WHERE (kind, tenant, name) = ('account', $1, $2) RETURNING grant_key"
_UNUSED_GRANTS = """
DELETE FROM oauth_tokens AS t WHERE grant_key = ANY($2)
    AND NOT EXISTS (SELECT FROM tenant_entries WHERE tenant = $1 AND grant_key = t.grant_key)"""
KNOW_GRANTS = """
INSERT INTO oauth_tokens (grant_key, version, lease_until) SELECT unnest($1::text[]), 0, now() ON CONFLICT DO NOTHING"""
"""A grant has its row before its first use, so that it is kept alive even if it has none."""
_CHANGES = "SELECT * FROM tenant_changes WHERE {} number < $1 ORDER BY number DESC LIMIT $2"
_TENANTS = f"SELECT tenant, {_ENTRY} FROM tenant_entries WHERE kind = 'tenant' AND tenant > $1 ORDER BY tenant LIMIT $2"
_RESEAL = f"UPDATE tenant_entries SET sealed = $6 WHERE {_AT} AND sealed = $5"


def change_view(row: asyncpg.Record) -> dict[str, Any]:
    return {
        "number": row["number"],
        "at": iso(row["at"].timestamp()),
        "by": row["made_by"],
        "tenant": row["tenant"],
        "kind": row["kind"],
        "name": row["name"] or None,
        "account": row["account"] or None,
        "change": row["change"],
    }


class StoredTenants:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def latest(self) -> int:
        return int((await self._db.fetch(_LATEST))[0][0])

    async def entries(self, *, with_accounts: bool) -> AsyncIterator[tuple[Place, Entry]]:
        # Accounts sort before every other kind.
        after = Place("" if with_accounts else EntryKind.CONNECTION, "")
        while rows := await self._db.fetch(_ENTRIES, *after):
            for row in rows:
                after = Place(*row[:4])
                yield after, Entry(*row[4:])

    async def since(self, number: int) -> list[tuple[int, str, Place, Entry | None]]:
        """At most BATCH changes, oldest first, each with its entry as that is now."""
        return [
            (row["number"], row["change"], Place(*row[:4]), Entry(*row[4:7]) if row["value"] else None)
            for row in await self._db.fetch(_SINCE, number)
        ]

    async def entry(self, place: Place) -> Entry | None:
        rows = await self._db.fetch(f"SELECT {_ENTRY} FROM tenant_entries WHERE {_AT}", *place)
        return Entry(*rows[0]) if rows else None

    async def tenants(self, after: str, limit: int) -> list[tuple[str, Entry]]:
        return [(row[0], Entry(*row[1:])) for row in await self._db.fetch(_TENANTS, after, limit)]

    async def change(
        self, place: Place, entry: Entry | None, change: str, by: str, *, seen: int, grant_key: str | None = None
    ) -> None:
        """Set or remove an entry, and record that. `seen` is the latest change that the caller's decision took in."""

        async def work(connection: Any) -> None:
            async with connection.transaction():
                await connection.execute(LOCK)
                if await connection.fetchval(_OVERTAKEN, place.tenant, seen):
                    raise Overtaken
                former = await connection.fetch(f"SELECT grant_key FROM tenant_entries WHERE {_AT}", *place)
                if entry:
                    await connection.execute(_PUT, *place, entry.text, entry.sealed, grant_key)
                else:
                    await connection.execute(_REMOVE, *place)
                    if place.kind == EntryKind.CONNECTION:
                        former += await connection.fetch(_REMOVE_ACCOUNTS, place.tenant, place.name)
                if grant_key:
                    await connection.execute(KNOW_GRANTS, [grant_key])
                if grant_keys := [row[0] for row in former if row[0]]:
                    await connection.execute(_UNUSED_GRANTS, place.tenant, grant_keys)
                await connection.execute(RECORD, *place, change, by)

        await self._db.run(work)

    async def note(self, place: Place, change: str, by: str) -> None:
        """Record an act that changes no entry."""

        async def work(connection: Any) -> None:
            async with connection.transaction():
                await connection.execute(LOCK)
                await connection.execute(RECORD, *place, change, by)

        await self._db.run(work)

    async def changes(self, tenant: str | None, before: int, limit: int) -> list[dict[str, Any]]:
        """Newest first."""
        condition, tenants = ("tenant = $3 AND", [tenant]) if tenant else ("", [])
        return list(map(change_view, await self._db.fetch(_CHANGES.format(condition), before, limit, *tenants)))

    async def reseal(self, place: Place, former: bytes, sealed: bytes) -> None:
        """An entry that has been set again since is left alone."""
        await self._db.fetch(_RESEAL, *place, former, sealed)
