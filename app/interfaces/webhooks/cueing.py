"""Has the effects that a webhook names read again."""

import asyncio
import time
from typing import TYPE_CHECKING, Any

from app.core import findings
from app.core.changes import Change
from app.core.effect import Effect
from app.core.schedule import CUE_GAP_SECONDS
from app.interfaces.webhooks.content import names_in

if TYPE_CHECKING:
    from app.engine.gateway import Gateway


async def cue_named(gateway: "Gateway", connection: str, webhook: dict[str, Any], tenant: str) -> int:
    """How many effects the webhook names, of one tenant or of all. It returns once their cues are stored."""
    arrived_at = time.time()
    effects: list[Effect] = []
    for name, definition in gateway.catalog.current.items():
        if connection in definition.action.connections and any(names := names_in(webhook, definition.action)):
            effects += await gateway.store.related.named(name, *names, tenant)

    def cue(effect: Effect, now: float) -> Change | None:
        is_covered = max(effect.cued_at, effect.read_started_at) >= arrived_at
        return None if is_covered else findings.cue(effect, connection, now)

    # A burst waits out the gap and then shares one cue. Dropping it instead could miss the change that it tells of.
    for effect in sorted(effects, key=lambda effect: effect.cued_at):
        wait = min(effect.cued_at, arrived_at) + CUE_GAP_SECONDS - time.time()
        if wait > 0 and effect.cued_at < arrived_at:
            await asyncio.sleep(wait)
            effect = await gateway.store.effects.load(effect.id) or effect
        await gateway.ledger.apply(effect, cue)
    return len(effects)
