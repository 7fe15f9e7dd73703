"""Finds the effects that could own a provider's records."""

from collections.abc import Sequence

from app.core.effect import Effect
from app.store.effects import effects_where
from app.store.pool import Database

BATCH = 500
_UNMATCHED = """SELECT count(*) FROM effects
WHERE NOT settled AND status IN ('sending', 'unknown') AND connection = $1 AND action = $2 AND reference IS NULL"""


async def possible_owners(db: Database, connection: str, references: Sequence[str], ids: Sequence[str]) -> list[Effect]:
    """Of every tenant, since tenants can share a connection."""
    found: dict[str, Effect] = {}
    for column, values in (("reference", references), ("id", ids)):
        for start in range(0, len(values), BATCH):
            condition = f"{column} = ANY($1::text[]) AND connection = $2"
            found |= {
                one.id: one for one in await effects_where(db, condition, values[start : start + BATCH], connection)
            }
    return list(found.values())


async def count_unmatched(db: Database, connection: str, action: str) -> int:
    """The writes that may have made a record which nobody has found yet."""
    return int((await db.fetch(_UNMATCHED, connection, action))[0][0])
