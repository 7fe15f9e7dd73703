"""Removes the payloads of old settled effects, and old conversations."""

import asyncio

from app.core.effect import Effect
from app.core.retention import purged
from app.engine.engine import Engine

BATCH = 200


async def purge(engine: Engine, after_seconds: float) -> int:
    """Purge one batch, and say how large it was."""

    async def unless_changed(effect: Effect) -> None:
        await engine.ledger.apply(effect, lambda current, _: purged(current) if current is effect else None)

    before = engine.clock.now() - after_seconds
    effects = await engine.store.effects.purgeable(before, BATCH)
    await asyncio.gather(*map(unless_changed, effects))
    return max(len(effects), await engine.store.conversations.purge(before))
