"""Sets up tenants, their keys, credentials and event endpoints. The caller has been checked to be an admin."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from app.base.clock import Clock, iso, iso_or_none
from app.base.errors import busy, conflict, invalid, not_found
from app.base.logs import log
from app.base.paging import page_of
from app.config.model import Connection, Key
from app.registry.catalog import Catalog
from app.registry.connections import Unfit, auth_of, connection_of, endpoint_of, grant_key_of, validated
from app.registry.keys import digest_of, new_token, stored_key
from app.registry.tenants import DELETED, REMOVED, Tenants
from app.store.commits import dump
from app.store.tenants import Entry, EntryKind, Overtaken, Place
from app.views import tenant_schemas as shapes

MAX_RACES = 50
MAX_ENTRIES = {EntryKind.KEY: 1000, EntryKind.ENDPOINT: 20}
MAX_VARS_BYTES = 16 * 1024

View = dict[str, Any]
_KINDS_OF_VALUE = {
    bool: "true or false",
    int: "a number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "a map",
}


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Unfit as error:
        raise invalid(error.field, error.cause) from None


def _tenant_view(name: str, entry: Entry | None) -> View:
    value, updated_at = (entry.value, entry.updated_at) if entry else ({}, None)
    return {
        "name": name,
        "vars": value.get("vars", {}),
        "deleting": DELETED in value,
        "updated_at": iso_or_none(updated_at),
    }


def _key_view(key: Key) -> View:
    return key.model_dump(mode="json", include=set(shapes.TenantKey.model_fields))


def entry_view(place: Place, entry: Entry) -> View:
    """What may be shown of any entry."""
    if place.kind == EntryKind.TENANT:
        return _tenant_view(place.tenant, entry)
    if place.kind == EntryKind.KEY:
        return _key_view(stored_key(entry.text))
    names = {"connection": place.name, "account": place.account} if place.account else {"name": place.name}
    return names | entry.value | {"updated_at": iso(entry.updated_at)}


@dataclass
class Admin:
    catalog: Catalog
    tenants: Tenants
    clock: Clock

    def in_file(self) -> set[str]:
        return {key.tenant for key in self.catalog.config.keys if key.tenant}

    async def tenant(self, name: str) -> View:
        await self.tenants.catch_up()
        if (entry := self.tenants.get(Place(EntryKind.TENANT, name))) is None and name not in self.in_file():
            raise not_found("There is no such tenant.")
        return _tenant_view(name, entry)

    async def page(self, wanted: shapes.TenantFilter) -> tuple[list[View], str | None]:
        after, limit = wanted.after or "", wanted.limit
        stored = dict(await self.tenants.stored.tenants(after, limit + 1))
        names = sorted({*stored, *(name for name in self.in_file() if name > after)})
        shown, cursor = page_of(names, limit, str)
        return [_tenant_view(name, stored.get(name)) for name in shown], cursor

    async def changes(self, wanted: shapes.TenantChangeFilter) -> tuple[list[View], str | None]:
        limit = wanted.limit
        found = await self.tenants.stored.changes(wanted.tenant, wanted.after or 2**63 - 1, limit + 1)
        return page_of(found, limit, lambda one: one["number"])

    async def entries(self, kind: EntryKind, tenant: str) -> list[View]:
        await self.tenant(tenant)
        found = sorted(self.tenants.all(kind, tenant).items())
        return [entry_view(Place(kind, tenant, name), entry) for name, entry in found]

    async def entry(self, place: Place) -> View:
        if (entry := await self.tenants.stored.entry(place)) is None:
            raise not_found(f"There is no such {place.kind}.")
        return entry_view(place, entry)

    async def put_tenant(self, by: Key, name: str, request: shapes.TenantRequest) -> View:
        self._check_vars(request.vars)
        return await self._set(by, Place(EntryKind.TENANT, name), lambda: Entry(dump({"vars": request.vars})))

    def _check_vars(self, own: dict[str, dict[str, Any]]) -> None:
        if len(dump(own).encode()) > MAX_VARS_BYTES:
            raise invalid("vars", "they are limited to 16 KiB")
        for name, values in own.items():
            if (action := self.catalog.config.actions.get(name)) is None:
                raise invalid(f"vars.{name}", "there is no such action")
            for variable, value in values.items():
                if variable not in action.vars:
                    cause = f"the action has no such variable; it has: {', '.join(action.vars) or 'none'}"
                    raise invalid(f"vars.{name}.{variable}", cause)
                if (wanted := _KINDS_OF_VALUE.get(type(action.vars[variable]))) != _KINDS_OF_VALUE.get(type(value)):
                    raise invalid(f"vars.{name}.{variable}", f"expected {wanted}, as in the config")

    async def add_key(self, by: Key, tenant: str, request: shapes.KeyRequest) -> View:
        if unknown := sorted(set(request.actions or ()) - set(self.catalog.config.actions)):
            raise invalid("actions", f"there is no action {unknown[0]!r}")
        place, token = Place(EntryKind.KEY, tenant, request.name), new_token()

        def added() -> Entry:
            if self.tenants.get(place) or any((key.tenant, key.name) == place[1:3] for key in self.catalog.config.keys):
                raise conflict("key_exists", "The tenant has a key of this name. Rotate it, or delete it first.")
            return self._key_entry(request.model_dump() | {"tenant": tenant}, token)

        return await self._set(by, place, added) | {"token": token}

    async def rotate_key(self, by: Key, tenant: str, name: str, request: shapes.RotationRequest) -> View:
        place, token = Place(EntryKind.KEY, tenant, name), new_token()

        def rotated() -> Entry:
            if (entry := self.tenants.get(place)) is None:
                raise not_found("There is no such key. One in the config file is rotated there.")
            former, until = stored_key(entry.text), self.clock.now() + request.overlap_seconds
            # A later expiry is for the new token. It must not revive the old one.
            until = min(until, former.expires_at.timestamp()) if former.expires_at else until
            previous = {"previous_token_sha256": former.token_sha256, "previous_expires_at": iso(until)}
            return self._key_entry(
                entry.value | previous | {"expires_at": request.expires_at or former.expires_at}, token
            )

        return await self._set(by, place, rotated, "rotated") | {"token": token}

    def _key_entry(self, fields: dict[str, Any], token: str) -> Entry:
        with _explained():
            key = validated(Key, fields | {"token_sha256": digest_of(token).hex()})
        if not key.accepts(key.digest, self.clock.now()):
            raise invalid("expires_at", "the time has passed; give a later one")
        return Entry(key.model_dump_json(exclude_defaults=True))

    def _per_tenant(self, tenant: str, name: str) -> Connection:
        if (connection := self.catalog.config.connections.get(name)) is None or not connection.serves(tenant):
            raise not_found("The config has no connection of this name that is open to the tenant.")
        if not connection.per_tenant:
            raise conflict("not_per_tenant", "Tenants share this connection. Give it `per_tenant: true` in the config.")
        return connection

    async def put_connection(self, by: Key, tenant: str, name: str, request: shapes.ConnectionRequest) -> View:
        place, own = Place(EntryKind.CONNECTION, tenant, name), request.model_dump(exclude_none=True)
        with _explained():
            auth = connection_of(self.catalog.config, self._per_tenant(tenant, name), own).auth
        shown = {
            "auth": next(iter(own.get("auth", ())), None),
            "base_url": request.base_url,
            "headers": sorted(request.headers),
            "webhook_path": request.webhook and f"/v1/webhooks/{name}/{tenant}",
        }
        grant_key = grant_key_of(tenant, None, auth.oauth) if auth and auth.oauth else None
        return await self._set(by, place, lambda: self._sealed(place, shown, own), grant_key=grant_key)

    async def put_account(self, by: Key, place: Place, request: shapes.AccountRequest) -> View:
        own, shared = request.model_dump(exclude_none=True), self._per_tenant(place.tenant, place.name)
        with _explained():
            oauth = auth_of(self.catalog.config, shared, own["auth"]).oauth

        def entry() -> Entry:
            has_address = shared.base_url or shared.mcp
            if not (has_address or self.tenants.get(Place(EntryKind.CONNECTION, place.tenant, place.name))):
                raise conflict("not_connected", "Set the tenant's `base_url` for this connection first.")
            return self._sealed(place, {"auth": next(iter(own["auth"]))}, own)

        grant_key = grant_key_of(place.tenant, place.account, oauth) if oauth else None
        return await self._set(by, place, entry, grant_key=grant_key)

    async def put_endpoint(self, by: Key, tenant: str, name: str, request: shapes.EndpointRequest) -> View:
        place, own = Place(EntryKind.ENDPOINT, tenant, name), request.model_dump(exclude_none=True)
        with _explained():
            endpoint_of(self.catalog.config, tenant, name, own)
        shown = {"host": urlsplit(request.url).hostname} | request.model_dump(include={"format", "types", "queues"})
        return await self._set(by, place, lambda: self._sealed(place, shown, own))

    def _sealed(self, place: Place, shown: View, secret: dict[str, Any]) -> Entry:
        if not self.tenants.sealer.has_key:
            raise conflict("no_encryption_key", "The config needs an `encryption_key`; `keys secret` makes one.")
        return Entry(dump(shown), self.tenants.seal(place, secret))

    async def remove(self, by: Key, place: Place) -> None:
        await self.entry(place)
        await self._change(by, place, lambda: None, REMOVED)

    async def _set(
        self, by: Key, place: Place, decide: Callable[[], Entry], change: str = "set", *, grant_key: str | None = None
    ) -> View:
        entry = await self._change(by, place, decide, change, grant_key)
        assert entry is not None
        return entry_view(place, entry._replace(updated_at=self.clock.now()))

    async def _change(
        self, by: Key, place: Place, decide: Callable[[], Entry | None], change: str, grant_key: str | None = None
    ) -> Entry | None:
        """`decide` looks at the tenant as it is now, and is asked again if another change comes first."""
        for _ in range(MAX_RACES):
            await self.tenants.catch_up()
            self._require_room(place)
            entry, seen = decide(), self.tenants.seen
            try:
                await self.tenants.stored.change(place, entry, change, by.name, seen=seen, grant_key=grant_key)
            except Overtaken:
                continue
            log.info("tenant.changed", tenant=place.tenant, kind=place.kind, name=place.name, change=change, by=by.name)
            await self.tenants.catch_up()
            return entry
        raise busy("over_capacity", "Too many requests are changing this tenant. Repeat this one.")

    def _require_room(self, place: Place) -> None:
        if self.tenants.all(DELETED, place.tenant):
            raise conflict(
                "tenant_deleting", "The tenant is being deleted. Its name is free once it is no longer listed."
            )
        is_known = self.tenants.get(Place(EntryKind.TENANT, place.tenant)) or place.tenant in self.in_file()
        if not is_known and place.kind != EntryKind.TENANT:
            raise not_found(f"There is no such tenant. PUT /v1/tenants/{place.tenant} makes it.")
        siblings, most = self.tenants.all(place.kind, place.tenant), MAX_ENTRIES.get(EntryKind(place.kind))
        if most and len(siblings) >= most and place.name not in siblings:
            raise conflict("too_many", f"A tenant can have at most {most} {place.kind}s.")
