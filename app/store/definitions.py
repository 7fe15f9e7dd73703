"""The definitions of actions, by digest, for replicas that run another config, now or later."""

from typing import Any

import orjson

from app.store.pool import Database

_PUBLISH = "INSERT INTO definitions (digest, source) VALUES ($1, $2::text::json) ON CONFLICT DO NOTHING"


class Definitions:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def publish(self, digest: str, source: Any) -> None:
        await self._db.fetch(_PUBLISH, digest, orjson.dumps(source).decode())

    async def source(self, digest: str) -> Any | None:
        rows = await self._db.fetch("SELECT source FROM definitions WHERE digest = $1", digest)
        return orjson.loads(rows[0]["source"]) if rows else None
