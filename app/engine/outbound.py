"""What an operator can see of the outbound events, and their replay."""

from dataclasses import dataclass
from typing import Any

from app.base.errors import conflict, forbidden, not_found
from app.base.logs import log
from app.base.paging import page_of
from app.config.model import Key
from app.core.changes import Change, Event
from app.engine.engine import Engine
from app.views.operator_schemas import DeliveryFilter

MAX_REPLAYS = 200
"""How many failed events one request replays."""


@dataclass
class Outbound:
    engine: Engine
    caller: Key

    def __post_init__(self) -> None:
        if self.caller.role != "operator":
            raise forbidden("Only an operator's key may see or replay outbound events.")
        self._stored = self.engine.store.deliveries
        self._endpoints = [one.name for one in self.engine.store.commits.outbox.endpoints_of(self.caller.tenant)]

    def _shown(self, delivery: dict[str, Any]) -> dict[str, Any]:
        return delivery | {"endpoint_removed": delivery["endpoint"] not in self._endpoints}

    async def page(self, wanted: DeliveryFilter) -> tuple[list[dict[str, Any]], str | None]:
        """Newest first, and the cursor for the next page if there is one."""
        limit = wanted.limit
        rows = await self._stored.page(self.caller.tenant, wanted, limit + 1, self.caller.visible_actions)
        return page_of(list(map(self._shown, rows)), limit, lambda one: one["id"])

    async def cursor_before(self, wanted: DeliveryFilter) -> str | None:
        """The cursor of the page before this one. None if that is the first."""
        return await self._stored.cursor_before(self.caller.tenant, wanted, self.caller.visible_actions)

    async def replayable_failures(self) -> list[str]:
        """The ids of the failed events that this key can send again, oldest first. At most MAX_REPLAYS + 1."""
        if not self._endpoints:
            return []
        caller = self.caller
        sees_announcements = caller.visible_actions is None
        return await self._stored.failed(
            caller.tenant, self._endpoints, caller.actions, sees_announcements, MAX_REPLAYS + 1
        )

    async def replay(self, delivery_id: str) -> dict[str, Any]:
        engine, caller = self.engine, self.caller
        delivery = await self._stored.get(caller.tenant, delivery_id, caller.visible_actions)
        if delivery is None:
            raise not_found("There is no such delivery.")
        effect = await engine.acts.open(caller, delivery["effect_id"]) if "effect_id" in delivery else None
        if delivery["endpoint"] not in self._endpoints:
            detail = f"The endpoint {delivery['endpoint']} has been removed, so the event cannot be sent again."
            raise conflict("endpoint_removed", detail)
        facts = {name: delivery[name] for name in ("type", "number", "endpoint")}
        entry = Event("event_replayed", {"by": caller.name, **facts})
        # Recorded first, so that a crash cannot leave a replay that the timeline does not show.
        if effect:
            await engine.ledger.apply(effect, lambda current, _: Change(current, entry))
        elif case := delivery["payload"]["data"].get("case"):
            await engine.conversations.note(caller, case["conversation"], entry)
        log.info("event.replayed", tenant=caller.tenant, by=caller.name, delivery=delivery_id)
        if (replayed := await self._stored.replay(caller.tenant, delivery_id)) is None:
            raise not_found("There is no such delivery.")
        return self._shown(replayed)
