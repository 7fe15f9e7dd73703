"""What is done to all of a tenant at once, or to all tenants: export, deletion, and a change of encryption key."""

from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from app.base.errors import conflict
from app.base.logs import log
from app.base.sealing import CannotOpen
from app.config.model import Key
from app.engine.tenants.admin import Admin, entry_view
from app.registry.tenants import DELETED, Tenants
from app.store.store import Store
from app.store.tenants import EntryKind, Place
from app.views.effect import view_of

GRACE_SECONDS = 3.0
"""By now every replica refuses a deleted tenant's keys."""
FREE_AFTER_SECONDS = 15.0
"""By now the requests that were let in before have stored what they were going to."""


@dataclass
class WholeTenants:
    admin: Admin
    tenants: Tenants
    store: Store

    async def export(self, by: Key, tenant: str) -> AsyncIterator[dict[str, Any]]:
        """Raises Refusal at once, and not when the lines are read."""
        view = await self.admin.tenant(tenant)
        await self.tenants.stored.note(Place(EntryKind.TENANT, tenant), "exported", by.name)
        return self._lines(tenant, view)

    async def _lines(self, tenant: str, view: dict[str, Any]) -> AsyncIterator[dict[str, Any]]:
        yield {"type": "tenant", "data": view}
        async for place, entry in self.store.tenant_data.entries(tenant):
            yield {"type": place.kind, "data": entry_view(place, entry)}
        async for effect, evidence in self.store.tenant_data.effects(tenant):
            yield {"type": "effect", "data": view_of(effect) | {"before": effect.before, "evidence": evidence}}
        async for kind, row in self.store.tenant_data.others(tenant):
            yield {"type": kind, "data": row}
        # The status has gone out long before, so only this tells a whole export from one that was cut short.
        yield {"type": "end", "data": {}}

    async def delete(self, by: Key, tenant: str, *, force: bool) -> dict[str, Any]:
        """Keys and credentials go at once. `sweep` removes the rest."""
        if (view := await self.admin.tenant(tenant))["deleting"]:
            return view
        if tenant in self.admin.in_file():
            raise conflict("tenant_in_config", "The config file has keys of this tenant. Remove them there first.")
        if not force and await self.store.tenant_data.has_open_work(tenant):
            detail = "The tenant has an effect that is unsettled, or a case that is open. End it, or say `force=true`."
            raise conflict("tenant_busy", detail)
        await self.store.tenant_data.begin_deleting(tenant, DELETED, by.name)
        log.info("tenant.changed", tenant=tenant, kind=EntryKind.TENANT, change=DELETED, by=by.name)
        await self.tenants.catch_up()
        return view | {"vars": {}, "deleting": True}

    async def sweep(self) -> bool:
        """Remove one batch of each deleted tenant's data, and say whether there is more."""
        is_behind = False
        for tenant in self.tenants.being_deleted():
            if await self.store.tenant_data.delete_some(tenant, GRACE_SECONDS):
                is_behind = True
            else:
                await self.store.tenant_data.finish_deleting(tenant, FREE_AFTER_SECONDS)
        return is_behind

    async def reseal(self, by: Key) -> dict[str, int]:
        """Put under `encryption_key` all that is under a spare key."""
        counts = Counter(resealed=0, unreadable=0)

        async def renew(sealed: bytes, store: Callable[[bytes, bytes], Awaitable[None]]) -> None:
            try:
                if renewed := self.tenants.sealer.resealed(sealed):
                    await store(sealed, renewed)
                    counts["resealed"] += 1
            except CannotOpen:
                counts["unreadable"] += 1

        async for place, entry in self.tenants.stored.entries(with_accounts=True):
            if entry.sealed:
                await renew(entry.sealed, partial(self.tenants.stored.reseal, place))
        async for grant_key, sealed in self.store.grants.all():
            await renew(sealed, partial(self.store.grants.reseal, grant_key))
        log.info("encryption.resealed", by=by.name, **counts)
        return dict(counts)
