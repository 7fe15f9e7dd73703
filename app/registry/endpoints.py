"""The receivers of a tenant's outbound events: those in the file, and its own."""

from functools import lru_cache

import orjson

from app.base.sealing import CannotOpen
from app.config.model import Endpoint
from app.registry.catalog import Catalog
from app.registry.connections import Unfit, endpoint_of
from app.registry.tenants import Tenants
from app.store.tenants import EntryKind, Place

KEPT_ENDPOINTS = 20_000


def is_tenants_own(name: str) -> bool:
    """Deliveries know a tenant's own endpoint as `TENANT/NAME`. No name in the file holds a slash."""
    return "/" in name


@lru_cache(KEPT_ENDPOINTS)
def _subscription(tenant: str, name: str, text: str) -> Endpoint:
    """Without address and secret. A commit only asks what an endpoint wants, and must not fail over a key."""
    value = orjson.loads(text)
    wishes = {field: value.get(field) for field in ("format", "types", "queues")}
    return Endpoint.model_construct(name=f"{tenant}/{name}", tenant=tenant, url="", **wishes)


class Endpoints:
    def __init__(self, catalog: Catalog, tenants: Tenants) -> None:
        self._catalog, self._tenants = catalog, tenants

    def of(self, tenant: str) -> list[Endpoint]:
        own = self._tenants.all(EntryKind.ENDPOINT, tenant)
        in_file = [endpoint for endpoint in self._catalog.config.events if endpoint.tenant == tenant]
        return in_file + [_subscription(tenant, name, entry.text) for name, entry in own.items()]

    async def named(self, name: str) -> Endpoint | None:
        """None if this process's config lacks it. Raises Unfit for a tenant's own that cannot be used."""
        config = self._catalog.config
        if not is_tenants_own(name):
            return next((endpoint for endpoint in config.events if endpoint.name == name), None)
        place = Place(EntryKind.ENDPOINT, *name.split("/"))
        await (self._tenants.fresh() if self._tenants.get(place) else self._tenants.catch_up())
        if (entry := self._tenants.get(place)) is None:
            raise Unfit("endpoint", "it has been removed")
        try:
            return endpoint_of(config, place.tenant, place.name, self._tenants.open(place, entry))
        except CannotOpen:
            raise Unfit("endpoint", "it was encrypted with another `encryption_key`") from None
