"""Finds the records at a provider that no effect owns: writes that went round the gateway. It changes nothing."""

from dataclasses import dataclass

from app.actions.expressions import Scope
from app.actions.scopes import check_scope
from app.base.clock import iso
from app.core.claims import is_safe_to_retry
from app.core.effect import Effect
from app.registry.catalog import Catalog, Definition, NoDefinition
from app.store.owners import count_unmatched, possible_owners
from app.store.store import Store
from app.transports.providers import Providers, Record


@dataclass(frozen=True)
class Stray:
    record: Record
    note: str | None = None


@dataclass(frozen=True)
class Swept:
    records: int
    strays: list[Stray]
    unmatched: int
    """Effects whose write may have arrived, and whose record is not known. A stray may be one of theirs."""
    obstacle: str | None


def strays_among(records: list[Record], owned: set[str], named: dict[str, Effect]) -> list[Stray]:
    """`owned` holds references, and `named` the effects that markers name. Each effect accounts for one record."""
    strays, accounted = [], set()
    for record in (one for one in records if one.reference not in owned):
        effect = named.get(record.marker or "")
        if effect is None:
            note = f"its marker names {record.marker}, which is no effect here" if record.marker else None
        elif effect.reference is not None or effect.id in accounted:
            note = f"it has the marker of {effect.id}, which has another record"
        elif is_safe_to_retry(effect) or not (effect.sent_at or effect.intent.performed):
            note = f"it has the marker of {effect.id}, which is taken not to have happened"
        else:
            accounted.add(effect.id)
            continue
        strays.append(Stray(record, note))
    return strays


@dataclass
class Sweeps:
    catalog: Catalog
    providers: Providers
    store: Store

    async def run(self, definition: Definition, since: float, tenant: str, account: str | None) -> Swept:
        """Raises Refusal if the tenant has no credentials."""
        action, db = definition.action, self.store.db
        tenancy = await self.catalog.tenancy(tenant, account, definition)
        scope = Scope(vars=action.vars | (tenancy.vars or {}), since=iso(since))
        # The list comes first, so that the effect behind each of its records has been stored by the time we ask.
        records, obstacle = await self.providers.list_records(action, scope, tenant, account)
        references, markers = [one.reference for one in records], [one.marker for one in records if one.marker]
        effects = await possible_owners(db, action.connection, references, markers)
        effects = [one for one in effects if one.intent.realm == tenancy.realm]
        owned = {one.reference for one in effects if one.reference and await self._owns(one, definition, scope)}
        strays = strays_among(records, owned, {one.id: one for one in effects})
        return Swept(len(records), strays, await count_unmatched(db, action.connection, definition.name), obstacle)

    async def _owns(self, effect: Effect, swept: Definition, scope: Scope) -> bool:
        """An equal reference is not enough: issue 7 is not comment 7, nor another repository's issue 7."""
        try:
            action = await self.catalog.action(effect.intent.definition)
        except NoDefinition:
            return effect.intent.action == swept.name
        if effect.intent.action != swept.name and not self.providers.writes_alike(action, swept.action):
            return False
        if effect.purged:
            return True
        own = check_scope(action, effect)
        here = own.plus(vars=own.variables["vars"] | scope.variables["vars"])
        keys = {self.providers.record_key(effect.intent, action, one, effect.reference or "") for one in (own, here)}
        return len(keys) == 1
