"""Erases a customer. What cannot go yet stays on a list, which a background sweep works through."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from app.base.errors import forbidden
from app.base.logs import log
from app.config.model import Key
from app.core.effect import Effect
from app.core.retention import erased, erasure_waits_for
from app.engine.ledger import Ledger
from app.store.erasures import BATCH
from app.store.store import Store
from app.store.tenants import Place

MAX_AT_ONCE = 1000
"""A request leaves the effects beyond this many to the sweep."""
NEXT_SWEEP = "next_sweep"


@dataclass
class Eraser:
    store: Store
    ledger: Ledger

    async def erase(self, caller: Key, customer: str, contacts: Sequence[str]) -> dict[str, Any]:
        if caller.role != "operator" or caller.actions is not None:
            raise forbidden("Only an operator whose key covers every action may erase a customer.")
        ids = await self.store.erasures.mark(caller.tenant, customer, contacts)
        await self.store.tenants.note(Place("customer", caller.tenant), "erased", caller.name)
        effect_ids = [one for one in ids if one.startswith("eff_")]
        effects = await self._erase(await self.store.effects.load_all(effect_ids[:MAX_AT_ONCE]))
        waiting = {one.id: erasure_waits_for(one) or NEXT_SWEEP for one in effects if not one.purged}
        waiting |= dict.fromkeys(effect_ids[MAX_AT_ONCE:], NEXT_SWEEP)
        await self.store.erasures.erase_conversations(ids)
        with_cases = await self.store.erasures.conversations(ids)
        conversations = len(ids) - len(effect_ids) - len(with_cases)
        pending: list[dict[str, str | None]] = [
            {"effect": effect_id, "conversation": None, "until": until} for effect_id, until in waiting.items()
        ]
        for name in with_cases:
            pending.append({"effect": None, "conversation": name, "until": "case_closed"})
        done = [effect.id for effect in effects if effect.purged]
        log.info("customer.erased", tenant=caller.tenant, by=caller.name, effects=len(done), pending=len(pending))
        return {"erased": done, "conversations_erased": conversations, "pending": pending}

    async def sweep(self) -> None:
        await self.store.erasures.erase_conversations()
        effects = await self._erase(await self.store.erasures.ready(""))
        while len(effects) == BATCH:
            effects = await self._erase(await self.store.erasures.ready(effects[-1].id))

    async def _erase(self, effects: Sequence[Effect]) -> list[Effect]:
        effects = [await self.ledger.apply(effect, lambda current, _: erased(current)) for effect in effects]
        if purged := [effect for effect in effects if effect.purged]:
            await self.store.digests.refresh(purged)
            await self.store.erasures.finish(purged)
        return effects
