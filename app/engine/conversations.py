"""What agents and people can do with a conversation's own case, with the checks of who may."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from app.base.clock import Clock
from app.base.errors import forbidden
from app.base.logs import log
from app.base.paging import page_of
from app.config.model import Key
from app.core import conversations
from app.core.changes import Event
from app.core.conversations import Conversation, ConversationChange
from app.engine.ledger import MAX_CONFLICTS
from app.store.pool import Unavailable
from app.store.store import Store
from app.views import metrics
from app.views.conversation_case import ConversationFilter, ConversationHandoffRequest

Transition = Callable[[Conversation, float], ConversationChange | None]


def _require_full_view(caller: Key) -> None:
    if caller.visible_actions is not None:
        raise forbidden("A conversation's messages and cases can tell of any action, and this key has `reads: own`.")


@dataclass
class Conversations:
    store: Store
    clock: Clock

    async def get(self, caller: Key, conversation: str) -> Conversation:
        return await self.store.conversations.load(caller.tenant, conversation)

    async def cases(self, caller: Key, wanted: ConversationFilter) -> tuple[list[Conversation], str | None]:
        _require_full_view(caller)
        found = await self.store.conversations.cases(
            caller.tenant, wanted.handoff, wanted.after or "", wanted.limit + 1
        )
        return page_of(found, wanted.limit, lambda one: one.id)

    async def entries(
        self, caller: Key, conversation: str, after: int, limit: int
    ) -> tuple[list[dict[str, Any]], str | None]:
        _require_full_view(caller)
        found = await self.store.conversations.entries(caller.tenant, conversation, after, limit + 1)
        return page_of(found, limit, lambda one: one["number"])

    async def request_handoff(
        self, caller: Key, conversation: str, request: ConversationHandoffRequest
    ) -> Conversation:
        customer = request.customer.model_dump(exclude_none=True) if request.customer else None

        def requested(one: Conversation, now: float) -> ConversationChange | None:
            one, note = replace(one, customer=customer or one.customer), request.note or None
            return conversations.request_owner(
                one, caller.name, note, request.queue, request.overdue_after_seconds, now
            )

        return await self._apply(await self.get(caller, conversation), requested)

    async def record(
        self,
        caller: Key,
        conversation: str,
        message: str,
        *,
        supported: bool,
        unbacked: Sequence[str],
        customer: dict[str, str] | None = None,
    ) -> Conversation:
        """`unbacked` holds the sentences that claim something with no effect behind it."""

        def recorded(one: Conversation, now: float) -> ConversationChange:
            one = replace(one, customer=one.customer or customer)
            return conversations.record(one, caller.name, message, supported, unbacked, now)

        return await self._apply(await self.get(caller, conversation), recorded)

    async def accept(self, caller: Key, conversation: str, owner: str | None = None) -> Conversation:
        one = await self._for_operator(caller, conversation)
        return await self._apply(one, lambda current, now: conversations.accept(current, caller.name, owner, now))

    async def release(self, caller: Key, conversation: str, note: str | None = None) -> Conversation:
        one = await self._for_operator(caller, conversation)
        return await self._apply(one, lambda current, now: conversations.release(current, caller.name, note, now))

    async def close(self, caller: Key, conversation: str, note: str) -> Conversation:
        one = await self._for_operator(caller, conversation)
        return await self._apply(one, lambda current, now: conversations.close(current, caller.name, note, now))

    async def note(self, caller: Key, conversation: str, event: Event) -> None:
        """Add an entry that changes nothing else."""
        await self._apply(await self.get(caller, conversation), lambda one, _: ConversationChange(one, (event,)))

    async def announce_overdue(self) -> None:
        """Every replica may do this at once: only one's change is stored."""
        for one in await self.store.conversations.due(self.clock.now()):
            await self._apply(one, conversations.announce)

    async def _for_operator(self, caller: Key, conversation: str) -> Conversation:
        if caller.role != "operator":
            raise forbidden("Only an operator's key may do this.")
        return await self.get(caller, conversation)

    async def _apply(self, before: Conversation, transition: Transition) -> Conversation:
        for _ in range(MAX_CONFLICTS):
            now = self.clock.now()
            if (change := transition(before, now)) is None:
                return before
            entries = before.events + len(change.events)
            after = replace(change.conversation, version=before.version + 1, events=entries, updated_at=now)
            if await self.store.conversations.save(replace(change, conversation=after)):
                if after.open_handoff and not before.open_handoff:
                    metrics.HANDOFFS.labels(after.open_handoff.cause).inc()
                if change.notice:
                    log.info(change.notice, tenant=after.tenant, queue=after.queue)
                return after
            before = await self.store.conversations.load(before.tenant, before.id)
        raise Unavailable("the conversation is being changed too often")
