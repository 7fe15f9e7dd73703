"""What an admin's key can do. Keyword `settings` are the other fields of the route's body."""

from collections.abc import Mapping
from typing import Any, Literal

from readback_client import models
from readback_client.steps import Steps, operation
from readback_client.wire import Wire, path


class AdminCalls:
    _wire: Wire

    def _delete(self, *parts: str) -> Steps[None]:
        yield from self._wire.call("DELETE", path("tenants", *parts), repeatable=False)

    @operation
    def tenants(self, *, after: str | None = None, limit: int | None = None) -> Steps[models.TenantPage]:
        """A page of tenants. For the next, pass its `cursor` as `after`."""
        return self._wire.get(models.TenantPage, path("tenants"), after=after, limit=limit)

    @operation
    def tenant(self, tenant: str) -> Steps[models.Tenant]:
        return self._wire.get(models.Tenant, path("tenants", tenant))

    @operation
    def put_tenant(self, /, tenant: str, **settings: Any) -> Steps[models.Tenant]:
        """Creates a tenant, or replaces its `vars`."""
        return self._wire.send(models.Tenant, "PUT", path("tenants", tenant), settings)

    @operation
    def delete_tenant(self, tenant: str, *, force: bool = False) -> Steps[models.Tenant]:
        """Its keys and credentials go at once, and its effects in the background."""
        answer = yield from self._wire.call("DELETE", path("tenants", tenant), query={"force": force}, repeatable=False)
        return models.Tenant.model_validate(answer)

    @operation
    def export_tenant(self, tenant: str) -> Steps[list[dict[str, Any]]]:
        """All that is stored of the tenant but its credentials, as `{type, data}` records. It must fit in memory."""
        answer = yield from self._wire.call("GET", path("tenants", tenant, "export"))
        return list(answer["lines"])

    @operation
    def tenant_changes(
        self, tenant: str | None = None, *, after: str | None = None, limit: int | None = None
    ) -> Steps[models.TenantChangePage]:
        """A page of who changed what."""
        return self._wire.get(models.TenantChangePage, path("tenant-changes"), tenant=tenant, after=after, limit=limit)

    @operation
    def reseal(self) -> Steps[models.Resealed]:
        """Moves every stored credential to the present `encryption_key`."""
        return self._wire.send(models.Resealed, "POST", path("encryption", "reseal"))

    @operation
    def tenant_keys(self, tenant: str) -> Steps[list[models.TenantKey]]:
        return (yield from self._wire.get(models.TenantKeyList, path("tenants", tenant, "keys"))).data

    @operation
    def create_key(
        self, /, tenant: str, name: str, role: Literal["agent", "operator"] = "agent", **settings: Any
    ) -> Steps[models.NewKey]:
        """The answer has the key's token, which is never shown again."""
        body = {"name": name, "role": role, **settings}
        return self._wire.send(models.NewKey, "POST", path("tenants", tenant, "keys"), body, repeatable=False)

    @operation
    def rotate_key(self, /, tenant: str, name: str, **settings: Any) -> Steps[models.NewKey]:
        """Gives the key a new token. The old one goes on working for `overlap_seconds`."""
        target = path("tenants", tenant, "keys", name, "rotate")
        return self._wire.send(models.NewKey, "POST", target, settings, repeatable=False)

    @operation
    def delete_key(self, tenant: str, name: str) -> Steps[None]:
        return self._delete(tenant, "keys", name)

    @operation
    def connections(self, tenant: str) -> Steps[list[models.TenantConnection]]:
        return (yield from self._wire.get(models.TenantConnectionList, path("tenants", tenant, "connections"))).data

    @operation
    def connection(self, tenant: str, name: str) -> Steps[models.TenantConnection]:
        """Credentials are never given back."""
        return self._wire.get(models.TenantConnection, path("tenants", tenant, "connections", name))

    @operation
    def put_connection(self, /, tenant: str, name: str, **settings: Any) -> Steps[models.TenantConnection]:
        """Sets the tenant's own `auth`, `base_url`, `headers` and `webhook` for a connection."""
        return self._wire.send(models.TenantConnection, "PUT", path("tenants", tenant, "connections", name), settings)

    @operation
    def delete_connection(self, tenant: str, name: str) -> Steps[None]:
        return self._delete(tenant, "connections", name)

    @operation
    def put_account(
        self, tenant: str, connection: str, account: str, auth: models.Credentials | Mapping[str, Any]
    ) -> Steps[models.TenantAccount]:
        """Sets one end user's credentials. A submit picks them with `account`."""
        target = path("tenants", tenant, "connections", connection, "accounts", account)
        return self._wire.send(models.TenantAccount, "PUT", target, {"auth": auth})

    @operation
    def delete_account(self, tenant: str, connection: str, account: str) -> Steps[None]:
        return self._delete(tenant, "connections", connection, "accounts", account)

    @operation
    def endpoints(self, tenant: str) -> Steps[list[models.TenantEndpoint]]:
        return (yield from self._wire.get(models.TenantEndpointList, path("tenants", tenant, "endpoints"))).data

    @operation
    def put_endpoint(self, /, tenant: str, name: str, url: str, **settings: Any) -> Steps[models.TenantEndpoint]:
        """Sets an address for the tenant's own outbound events."""
        target = path("tenants", tenant, "endpoints", name)
        return self._wire.send(models.TenantEndpoint, "PUT", target, {"url": url, **settings})

    @operation
    def delete_endpoint(self, tenant: str, name: str) -> Steps[None]:
        return self._delete(tenant, "endpoints", name)
