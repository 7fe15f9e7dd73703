"""Sign-ins to the console, by digest."""

from app.store.pool import Database

_BEGIN = """
WITH pruned AS (DELETE FROM console_sessions WHERE expires_at <= now())
INSERT INTO console_sessions (digest, key_digest, expires_at) VALUES ($1, $2, now() + make_interval(secs => $3))"""
_FIND = "SELECT key_digest FROM console_sessions WHERE digest = $1 AND expires_at > now()"
_END = "DELETE FROM console_sessions WHERE digest = $1"


class StoredSessions:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def begin(self, digest: str, key_digest: str, seconds: float) -> None:
        await self._db.fetch(_BEGIN, digest, key_digest, seconds)

    async def key_digest(self, digest: str) -> str | None:
        return next((row["key_digest"] for row in await self._db.fetch(_FIND, digest)), None)

    async def end(self, digest: str) -> None:
        await self._db.fetch(_END, digest)
