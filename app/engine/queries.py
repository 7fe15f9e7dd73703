"""What a key can see of its tenant's effects."""

from dataclasses import dataclass
from typing import Any

from app.base.errors import Kind, Refusal, forbidden, not_found
from app.base.paging import page_of
from app.config.model import Key
from app.core.effect import Effect
from app.engine.waiting import Waiters, is_answerable
from app.store.listing import conditions_of
from app.store.store import Store
from app.views.schemas import EffectFilter

MAX_CONVERSATION_EFFECTS = 500
_EQUAL = ("idempotency_key", "conversation", "action", "status", "subject", "reference", "handoff")


@dataclass
class Effects:
    store: Store
    waiters: Waiters
    max_waiters: int

    async def get(self, caller: Key, effect_id: str, wait_seconds: float = 0) -> Effect:
        effect = await self.store.effects.load(effect_id)
        if effect is None or effect.intent.tenant != caller.tenant or not caller.may_see(effect.intent.action):
            raise not_found("There is no such effect.")
        if wait_seconds <= 0 or is_answerable(effect) or not self.waiters.has_room(caller.tenant, self.max_waiters):
            return effect
        with self.waiters.on(effect) as waiter:
            return await waiter.wait(wait_seconds)

    async def page(self, caller: Key, wanted: EffectFilter) -> tuple[list[Effect], str | None]:
        """Newest first, and the cursor for the next page if there is one."""
        equal = {name: str(value) for name in _EQUAL if (value := getattr(wanted, name)) is not None}
        equal |= {"customer_id": wanted.customer} if wanted.customer else {}
        if wanted.figure:
            await self.store.digests.catch_up(caller.tenant)
        found = await self.store.effects.page(
            caller.tenant,
            equal,
            actions=caller.visible_actions,
            conditions=conditions_of(caller.tenant, wanted),
            inbox=wanted.inbox,
            after=wanted.after,
            limit=wanted.limit + 1,
        )
        return page_of(found, wanted.limit, lambda one: one.id)

    async def in_conversation(self, caller: Key, conversation: str) -> list[Effect]:
        """Oldest first. A claim over only some of them could be too large, so there is a limit and no paging."""
        effects = await self.store.effects.in_conversation(caller.tenant, conversation, MAX_CONVERSATION_EFFECTS + 1)
        if len(effects) > MAX_CONVERSATION_EFFECTS:
            detail = f"The conversation has over {MAX_CONVERSATION_EFFECTS} effects."
            raise Refusal(Kind.INVALID, "conversation_too_long", detail)
        if not all(caller.may_see(effect.intent.action) for effect in effects):
            raise forbidden("The conversation has an effect that this key may not see, so it cannot speak for it.")
        return effects

    async def evidence(self, effect: Effect, after: int, limit: int) -> tuple[list[dict[str, Any]], str | None]:
        entries = await self.store.effects.evidence(effect.id, after, limit + 1)
        return page_of(entries, limit, lambda one: one["number"])
