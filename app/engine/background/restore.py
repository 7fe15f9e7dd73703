"""Makes a restored database safe to run on."""

import asyncio

from app.core import attempts
from app.engine.engine import Engine

BATCH = 100


async def doubt_unsent(engine: Engine) -> int:
    """Whatever was unsent in the backup may have gone out since. Make it unknown, so that it is looked up."""
    ids = await engine.store.effects.ids_without_known_fate()
    for start in range(0, len(ids), BATCH):
        effects = await engine.store.effects.load_all(ids[start : start + BATCH])
        await asyncio.gather(*(engine.ledger.apply(effect, attempts.restored) for effect in effects))
    return len(ids)
