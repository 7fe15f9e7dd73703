"""The rate limits of connections, which all replicas share through one row each."""

from app.store.pool import Database

_RESERVE = """
WITH reserved AS (
    INSERT INTO rate_limits AS r (connection, free_at) VALUES ($1, clock_timestamp() + make_interval(secs => $2))
    ON CONFLICT (connection) DO UPDATE SET free_at = greatest(r.free_at, clock_timestamp()) + make_interval(secs => $2)
    WHERE r.free_at <= clock_timestamp() + make_interval(secs => $3)
    RETURNING free_at - make_interval(secs => $2) AS at
)
SELECT true AS granted, extract(epoch FROM at - clock_timestamp())::float8 AS wait FROM reserved
UNION ALL
SELECT false, extract(epoch FROM free_at - clock_timestamp())::float8 FROM rate_limits
WHERE connection = $1 AND NOT EXISTS (SELECT FROM reserved)"""
_PAUSE = "UPDATE rate_limits SET free_at = greatest(free_at, now() + make_interval(secs => $2)) WHERE connection = $1"


class Rates:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def reserve(self, name: str, gap_seconds: float, patience: float) -> tuple[bool, float]:
        """Whether a call was granted, and the wait: until it may be made, or else until one is free."""
        rows = await self._db.fetch(_RESERVE, name, gap_seconds, patience)
        return (rows[0]["granted"], rows[0]["wait"]) if rows else (False, 0.0)

    async def hold(self, name: str, seconds: float) -> None:
        await self._db.fetch(_PAUSE, name, seconds)
