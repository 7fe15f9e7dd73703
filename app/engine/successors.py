"""Finds the effects whose writes may change what another wrote: in its lane, or on the record that it created."""

from contextlib import suppress
from dataclasses import dataclass

from app.actions.expressions import ExpressionError
from app.actions.scopes import check_scope
from app.base.values import shorten
from app.core import lanes
from app.core.effect import Effect
from app.core.observations import Later
from app.engine.planning import MAX_SUBJECT_CHARS
from app.registry.catalog import Catalog, NoDefinition
from app.store.store import Store


@dataclass
class Successors:
    catalog: Catalog
    store: Store

    async def of(self, effect: Effect) -> Later:
        """What the later writes mean for this effect."""
        later = await self.store.related.later(effect.intent)
        if subject := await self._created(effect):
            changers = await self.store.related.changers(effect.intent.tenant, subject)
            later = [*later, *(one for one in changers if lanes.follows(one, effect, subject))]
        return lanes.summarise(effect, later)

    async def before(self, effect: Effect) -> list[Effect]:
        """The earlier effects that have to take in this one's outcome."""
        intent, related = effect.intent, self.store.related
        earlier = await related.earlier(intent) if intent.turn > 0 else []
        if intent.changes is not None:
            holders = await related.holders(intent.tenant, intent.changes)
            return earlier + [one for one in holders if lanes.follows(effect, one, await self._created(one))]
        return earlier

    async def _created(self, effect: Effect) -> str | None:
        """The subject under which later writes know the effect's record."""
        if effect.rules.creates and effect.reference is not None:
            with suppress(NoDefinition, ExpressionError):
                action = await self.catalog.action(effect.intent.definition)
                if action.creates:
                    return shorten(action.creates.text(check_scope(action, effect)), MAX_SUBJECT_CHARS)
        return None
