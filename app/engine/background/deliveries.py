"""Delivers outbound events as Standard Webhooks: at least once and with backoff."""

import random
from datetime import UTC, datetime

import orjson
from standardwebhooks import Webhook

from app.base.addresses import GuardedClient, Network
from app.base.http import Client, NeverSent, NoReply
from app.base.logs import log
from app.base.retry_after import retry_after
from app.config.model import Endpoint
from app.registry.catalog import Catalog
from app.registry.connections import Unfit
from app.registry.endpoints import Endpoints, is_tenants_own
from app.store.store import Store
from app.views import metrics, slack

TENANTS_OWN = "(tenant)"
"""The one label for all endpoints that are not in the file, so that tenants add no series."""


class Deliveries:
    def __init__(self, catalog: Catalog, endpoints: Endpoints, store: Store) -> None:
        self._catalog, self._endpoints, self._stored = catalog, endpoints, store.deliveries
        self._clients: dict[str | tuple[Network, ...], Client] = {}

    def _client(self, name: str) -> Client:
        if not is_tenants_own(name):
            return self._clients.setdefault(name, Client())
        networks = tuple(self._catalog.config.tenants.private_networks)
        return self._clients.setdefault(networks, GuardedClient(networks))

    async def deliver(self, delivery_id: str) -> None:
        if (row := await self._stored.pending(delivery_id)) is None:
            return
        name, attempts = row["endpoint"], row["attempts"]
        try:
            # A replica with another config may know an endpoint that this one does not.
            if (endpoint := await self._endpoints.named(name)) is None:
                return
        except Unfit as error:
            await self._stored.note(delivery_id, attempts, "failed", str(error), None)
            return
        if endpoint.tenant != row["tenant"]:
            await self._stored.note(delivery_id, attempts, "failed", "the endpoint has changed tenant", None)
            return
        delivered, result, asked_wait = await self._post(self._client(name), endpoint, delivery_id, row["payload"])
        state, wait = "delivered" if delivered else "failed", None
        if not delivered and attempts < len(endpoint.retries):
            state, wait = "pending", max(endpoint.retries[attempts] * random.uniform(0.8, 1), asked_wait or 0)
        await self._stored.note(delivery_id, attempts, state, result, wait)
        label = TENANTS_OWN if is_tenants_own(name) else name
        metrics.DELIVERIES.labels(label, "retried" if state == "pending" else state).inc()
        if state == "failed":
            log.warning("event.undelivered", effect_id=row["effect_id"], endpoint=name, result=result)

    async def _post(
        self, client: Client, endpoint: Endpoint, delivery_id: str, payload: str
    ) -> tuple[bool, str, float | None]:
        if endpoint.format == "slack":
            payload = orjson.dumps(slack.message(orjson.loads(payload), self._catalog.config.public_url)).decode()
        headers = {"content-type": "application/json"}
        if endpoint.secret:
            now = datetime.now(UTC)
            headers["webhook-id"], headers["webhook-timestamp"] = delivery_id, str(int(now.timestamp()))
            secrets = filter(None, (endpoint.secret, endpoint.previous_secret))
            headers["webhook-signature"] = " ".join(Webhook(one).sign(delivery_id, now, payload) for one in secrets)
        try:
            response = await client.call("POST", endpoint.url, headers, payload.encode(), endpoint.timeout)
        except (NeverSent, NoReply) as error:
            return False, str(error), None
        return response.ok, f"answered {response.status}", retry_after(response)

    async def close(self) -> None:
        for client in self._clients.values():
            await client.close()
