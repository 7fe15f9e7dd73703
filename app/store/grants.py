"""The sealed tokens of OAuth grants, and the lease that lets one replica at a time refresh them."""

from collections.abc import AsyncIterator, Sequence

from app.store.pool import Database
from app.store.tenants import KNOW_GRANTS, Place

BATCH = 1000
IDLE_BATCH = 20
IDLE_SEARCH_SECONDS = 60.0

_READ = "SELECT sealed, version FROM oauth_tokens WHERE grant_key = $1"
_LEASE = """
INSERT INTO oauth_tokens AS t (grant_key, version, lease_until) VALUES ($1, 0, now() + make_interval(secs => $3))
ON CONFLICT (grant_key) DO UPDATE SET lease_until = excluded.lease_until WHERE t.version = $2 AND t.lease_until <= now()
RETURNING true"""
_STORE = (
    "UPDATE oauth_tokens SET sealed = $3, version = $2 + 1, lease_until = now() WHERE grant_key = $1 AND version = $2"
)
_EXPIRE = "UPDATE oauth_tokens SET sealed = $3 WHERE grant_key = $1 AND version = $2"
_GIVE_UP = (
    "UPDATE oauth_tokens SET lease_until = now() + make_interval(secs => $3) WHERE grant_key = $1 AND version = $2"
)
# Every refresh, and every try at one, leaves its time in `lease_until`.
_CLAIM_IDLE = f"""
WITH claimed AS (
    UPDATE oauth_tokens SET lease_until = now() WHERE grant_key = ANY(ARRAY(
        SELECT grant_key FROM oauth_tokens WHERE lease_until < now() - make_interval(secs => $2)
            AND (grant_key = ANY($1) OR strpos(grant_key, '/') > 0) LIMIT {IDLE_BATCH} FOR UPDATE SKIP LOCKED))
    RETURNING grant_key
)
SELECT grant_key, e.* FROM claimed LEFT JOIN LATERAL (
    SELECT kind, tenant, name, account FROM tenant_entries
    WHERE tenant = split_part(claimed.grant_key, '/', 1) AND grant_key = claimed.grant_key LIMIT 1) AS e ON true"""
_ALL = (
    f"SELECT grant_key, sealed FROM oauth_tokens WHERE grant_key > $1 AND sealed IS NOT NULL ORDER BY 1 LIMIT {BATCH}"
)
_RESEAL = "UPDATE oauth_tokens SET sealed = $3 WHERE grant_key = $1 AND sealed = $2"


class Grants:
    """Each change is made only if the grant is still at `version`."""

    def __init__(self, db: Database) -> None:
        self._db = db

    async def read(self, grant_key: str) -> tuple[int, bytes | None]:
        rows = await self._db.fetch(_READ, grant_key)
        return (rows[0]["version"], rows[0]["sealed"]) if rows else (0, None)

    async def lease(self, grant_key: str, version: int, seconds: float) -> bool:
        return bool(await self._db.fetch(_LEASE, grant_key, version, seconds))

    async def store_refreshed(self, grant_key: str, version: int, sealed: bytes) -> None:
        await self._db.fetch(_STORE, grant_key, version, sealed)

    async def rewrite(self, grant_key: str, version: int, sealed: bytes) -> None:
        """Unlike a refresh, this keeps the version and the lease."""
        await self._db.fetch(_EXPIRE, grant_key, version, sealed)

    async def give_up(self, grant_key: str, version: int, seconds: float) -> None:
        await self._db.fetch(_GIVE_UP, grant_key, version, seconds)

    async def claim_idle(self, in_file: Sequence[str], seconds: float) -> list[tuple[str, Place | None]]:
        """Some grants that nobody has refreshed for so long, and for a tenant's, the entry that holds it."""
        await self._db.fetch(KNOW_GRANTS, in_file)
        rows = await self._db.fetch(_CLAIM_IDLE, in_file, seconds, seconds=IDLE_SEARCH_SECONDS)
        return [(row[0], Place(*row[1:]) if row[1] else None) for row in rows]

    async def all(self) -> AsyncIterator[tuple[str, bytes]]:
        after = ""
        while rows := await self._db.fetch(_ALL, after):
            after = rows[-1][0]
            for grant_key, sealed in rows:
                yield grant_key, sealed

    async def reseal(self, grant_key: str, former: bytes, sealed: bytes) -> None:
        """A grant that has been refreshed since is left alone."""
        await self._db.fetch(_RESEAL, grant_key, former, sealed)
