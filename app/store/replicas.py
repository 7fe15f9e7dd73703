"""What the running processes tell each other of their configs.

While a restart rolls out a new endpoint, a process on the old config has to store that endpoint's events too.
"""

from collections.abc import Sequence

import orjson

from app.base.values import fingerprint
from app.config.model import Config, Endpoint
from app.store.commits import dump
from app.store.pool import Database

ALIVE_SECONDS = 30
_ALIVE = f"seen_at > now() - interval '{ALIVE_SECONDS} seconds'"
_BEAT = f"""
WITH mine AS (
    INSERT INTO replicas (id, config_hash, listeners, seen_at) VALUES ($1, $2, $3::text::json, now())
    ON CONFLICT (id) DO UPDATE SET config_hash = $2, listeners = excluded.listeners, seen_at = now()
)
SELECT DISTINCT ON (config_hash) listeners FROM replicas WHERE config_hash <> $2 AND id <> $1 AND {_ALIVE}"""
_LEAVE = "DELETE FROM replicas WHERE id = $1 OR seen_at < now() - interval '1 hour'"
_IN_USE = f"SELECT count(DISTINCT config_hash) FROM replicas WHERE {_ALIVE}"

_LISTENER = {"name", "tenant", "format", "types", "queues"}
_HASHED = {
    "keys": {"__all__": {"name", "tenant", "role", "actions"}},
    "connections": {"__all__": {"timeout", "tenants", "limits"}},
    "events": {"__all__": _LISTENER},
    "retention": True,
    "public_url": True,
}


def config_hash(config: Config, definitions: dict[str, str]) -> str:
    """It is shown to whoever can scrape, so no secret and no address of a provider or a receiver goes into it."""
    return fingerprint(config.model_dump(mode="json", include=_HASHED), definitions)[:12]  # type: ignore[arg-type]


class Replicas:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def beat(self, replica_id: str, config: str, endpoints: Sequence[Endpoint]) -> list[Endpoint]:
        """Say that this process runs. Gives the endpoints of those on other configs, with no address or secret."""
        listeners = dump([endpoint.model_dump(mode="json", include=_LISTENER) for endpoint in endpoints])
        rows = await self._db.fetch(_BEAT, replica_id, config, listeners)
        return list(
            {one["name"]: Endpoint.model_construct(**one) for row in rows for one in orjson.loads(row[0])}.values()
        )

    async def leave(self, replica_id: str) -> None:
        await self._db.fetch(_LEAVE, replica_id, seconds=1)

    async def configs_in_use(self) -> int:
        return int((await self._db.fetch(_IN_USE))[0][0])
