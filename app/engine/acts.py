"""What people and agents can do to an effect, with the checks of who may. The API, console and MCP all call this."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from app.actions.scopes import check_scope
from app.base.errors import conflict, forbidden
from app.config.model import Key
from app.core import decisions
from app.core.changes import changed
from app.core.consequences import Agent
from app.core.effect import Effect, MatchedBy
from app.core.observations import Finding
from app.engine.checker import Checker
from app.engine.driver import Driver
from app.engine.ledger import Ledger, Transition
from app.engine.queries import Effects
from app.registry.catalog import Catalog, NoDefinition
from app.store.commits import RecordTaken
from app.store.store import Store
from app.transports.providers import Providers

CANDIDATE_SECONDS = 4.0


@dataclass
class Acts:
    catalog: Catalog
    providers: Providers
    store: Store
    effects: Effects
    ledger: Ledger
    checker: Checker
    driver: Driver

    async def open(self, caller: Key, effect_id: str, *, operators_only: bool = True) -> Effect:
        """The effect, if the key may act on it."""
        effect = await self.effects.get(caller, effect_id)
        if operators_only and caller.role != "operator":
            raise forbidden("Only an operator's key may do this.")
        if not caller.may_use(effect.intent.action):
            raise forbidden(f"This key may not use the action {effect.intent.action!r}.")
        return effect

    async def _apply(self, effect: Effect, transition: Transition, agent: Agent = Agent.AWAY) -> Effect:
        effect = await self.ledger.apply(effect, transition, agent=agent)
        self.driver.carry_on(effect)
        return effect

    async def recheck(self, caller: Key, effect_id: str) -> Effect:
        """Read back now. This never writes to the provider."""
        effect = await self.open(caller, effect_id, operators_only=False)
        if effect.purged:
            raise conflict("purged", "Retention has removed this effect's input, so there is nothing to compare.")
        return await self.checker.recheck(effect)

    async def cancel(self, caller: Key, effect_id: str, note: str | None = None) -> Effect:
        effect = await self.open(caller, effect_id, operators_only=False)
        return await self._apply(
            effect, lambda e, _: decisions.withdraw(e, caller.name, note), agent_of(caller, effect)
        )

    async def request_handoff(self, caller: Key, effect_id: str, note: str | None = None) -> Effect:
        effect = await self.open(caller, effect_id, operators_only=False)
        return await self._apply(effect, lambda e, now: decisions.request_owner(e, caller.name, note, now))

    async def approve(self, caller: Key, effect_id: str, note: str | None = None) -> Effect:
        effect = await self.open(caller, effect_id)
        return await self._apply(effect, lambda e, now: decisions.approve(e, caller.name, note, now))

    async def deny(self, caller: Key, effect_id: str, note: str | None = None) -> Effect:
        effect = await self.open(caller, effect_id)
        return await self._apply(effect, lambda e, now: decisions.deny(e, caller.name, note, now))

    async def accept(self, caller: Key, effect_id: str) -> Effect:
        effect = await self.open(caller, effect_id)
        return await self._apply(effect, lambda e, now: decisions.accept(e, caller.name, now))

    async def release(self, caller: Key, effect_id: str, note: str | None = None) -> Effect:
        effect = await self.open(caller, effect_id)
        return await self._apply(effect, lambda e, now: decisions.release(e, caller.name, note, now))

    async def close(self, caller: Key, effect_id: str, note: str) -> Effect:
        effect = await self.open(caller, effect_id)
        return await self._apply(effect, lambda e, now: decisions.close(e, caller.name, note, now))

    async def resolve(self, caller: Key, effect_id: str, happened: bool, note: str) -> Effect:
        effect = await self.open(caller, effect_id)
        return await self._apply(effect, lambda e, now: decisions.resolve(e, happened, caller.name, note, now))

    async def pick(self, caller: Key, effect_id: str, reference: str, note: str | None = None) -> Effect:
        effect = await self.open(caller, effect_id)
        picked = await self.claim_record(
            effect, reference, lambda key: lambda e, now: decisions.pick(e, reference, key, caller.name, note, now)
        )
        return await self.checker.recheck(picked)

    async def read_candidates(self, caller: Key, effect_id: str, references: Sequence[str]) -> dict[str, Finding]:
        """Read each record as if it had been picked. Nothing is stored. One that takes too long is left out."""
        effect, found = await self.open(caller, effect_id), {}

        async def read(reference: str) -> None:
            as_picked = changed(effect, reference=reference, matched_by=MatchedBy.OPERATOR, failure_reported=False)
            with suppress(TimeoutError, NoDefinition):
                async with asyncio.timeout(CANDIDATE_SECONDS):
                    action = await self.catalog.action(effect.intent.definition)
                    found[reference] = await self.providers.read_back(as_picked, action)

        await asyncio.gather(*map(read, references))
        return found

    async def claim_record(self, effect: Effect, reference: str, given_key: Callable[[str], Transition]) -> Effect:
        """Apply a transition that ties the effect to a record on somebody's word, unless another effect owns it."""
        try:
            action = await self.catalog.action(effect.intent.definition)
        except NoDefinition as error:
            raise conflict("no_definition", f"The record cannot be read: {error}.") from None
        key = self.providers.record_key(effect.intent, action, check_scope(action, effect), reference)
        if not await self.store.related.owned({reference: key}, effect.id):
            with suppress(RecordTaken):
                return await self.ledger.apply(effect, given_key(key))
        raise conflict("reference_owned", "Another effect owns that record.")


def agent_of(caller: Key, effect: Effect) -> Agent:
    """Only the key that submitted an effect is talking to its customer."""
    return Agent.ASKING if caller.name == effect.intent.submitted_by else Agent.AWAY
