"""Finds the live connection that an effect's call goes through: the shared one, or its tenant's or account's own."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakSet

from cachetools import LRUCache

from app.base.addresses import GuardedClient
from app.base.http import Client
from app.base.logs import log
from app.base.sealing import CannotOpen, Sealer
from app.base.secrets import Secrets
from app.config.model import Config, Connection
from app.config.secrets import connection_secrets
from app.core.effect import Intent, Reason
from app.registry.connections import Unfit, connection_of, grant_key_of, has_own_token_url, realm_of
from app.registry.tenants import Tenants
from app.store.store import Store
from app.store.tenants import Entry, EntryKind, Place
from app.transports.circuit import Circuits
from app.transports.errors import NotReady
from app.transports.http.link import Link
from app.transports.http.oauth import NoCredentials, OAuthTokens
from app.transports.kinds import AnyLink, can_stay, other_link
from app.transports.mcp.link import ToolLink
from app.transports.mcp.session import Dial, dial
from app.transports.sql.link import SqlLink

KEPT_LINKS = 10_000
RETIRED_SECONDS = 600.0
"""How long after a reload a call may still be using a client of the former config."""
IDLE_GRANT_SECONDS = 86400.0
IDLE_SESSION_SECONDS = 600.0
"""A tenant's session with an MCP server is closed once it has not been asked for in this time, longer than any call."""


_Holder = tuple[str, str, str | None]
"""A connection, a tenant and an account."""


class _Own(NamedTuple):
    link: Link | ToolLink
    realm: str
    made_from: tuple[Entry | None, Entry]


def _unavailable(cause: str) -> NotReady:
    return NotReady(Reason.CREDENTIALS_UNAVAILABLE, cause)


class Links:
    def __init__(
        self,
        config: Config,
        store: Store,
        secrets: Secrets,
        new_client: Callable[[], Client] = Client,
        tenants: Tenants | None = None,
        dial: Dial = dial,
    ) -> None:
        self._dial = dial
        self.others: dict[str, ToolLink | SqlLink] = {}
        """The MCP servers and the databases."""
        self._store, self._secrets, self._new_client = store, secrets, new_client
        self._tenants = tenants or Tenants(store.tenants, Sealer(config.encryption_keys))
        self.circuits = Circuits(store.rates)
        self._clients: list[Client] = []
        self._retired: list[tuple[float, Client | ToolLink | SqlLink]] = []
        self._grants = WeakSet[OAuthTokens]()
        self._sessions = OrderedDict[ToolLink, tuple[_Holder, float]]()
        """The tenants' own links to MCP servers, with when each was last asked for. The longest idle comes first."""
        self.use(config)

    def use(self, config: Config) -> None:
        """Calls in flight finish on the links that they have."""
        self._retired += [(time.monotonic(), client) for client in self._clients]
        self._config, self._own = config, LRUCache[_Holder, _Own](KEPT_LINKS)
        self._guarded = GuardedClient(config.tenants.private_networks)
        self.by_name = {
            name: self._shared_link(name, one) for name, one in config.connections.items() if one.kind == "http"
        }
        """A `per_tenant` connection's link here has no credentials, and only lends its client to the tenants' links."""
        self._clients = [self._guarded, *(link.client for link in self.by_name.values())]
        former = self.others
        self.others = {
            name: self._other_link(name, one) for name, one in config.connections.items() if one.kind != "http"
        }
        self._retired += [(time.monotonic(), one) for name, one in former.items() if self.others.get(name) is not one]

    def _other_link(self, name: str, connection: Connection) -> ToolLink | SqlLink:
        if (link := self.others.get(name)) and can_stay(link, connection):
            link.connection = connection
            return link
        tokens, circuit = self._tokens(connection, self._secrets, Client), self.circuits.of(name, "", connection.limits)
        return other_link(name, connection, circuit, self._secrets, self._dial, tokens)

    async def get(self, name: str, intent: Intent) -> AnyLink:
        """Connections are resolved at each use, so an effect can outlive its own. Nobody else's ever stands in."""
        link, realm = await self.of(name, intent.tenant, intent.account)
        if intent.realm_on(name) not in (None, realm):
            raise _unavailable(f"the connection {name!r} now leads to another account than it did for this effect")
        return link

    async def of(self, name: str, tenant: str, account: str | None) -> tuple[AnyLink, str]:
        """The link that this tenant would get now, and its realm."""
        link, realm = self.by_name.get(name) or self.others.get(name), ""
        if link is None or not link.connection.serves(tenant):
            raise _unavailable(f"the connection {name!r} is no longer open to this tenant")
        if link.connection.per_tenant:
            link, realm, _ = await self._own_link(name, tenant, account)
            if isinstance(link, ToolLink):
                self._sessions[link] = (name, tenant, account), time.monotonic()
                self._sessions.move_to_end(link)
        return link, realm

    def _tokens(
        self, connection: Connection, secrets: Secrets, new_client: Callable[[], Client], grant_key: str | None = None
    ) -> OAuthTokens | None:
        if not (connection.auth and (oauth := connection.auth.oauth)):
            return None
        sealer, grants = self._tenants.sealer, self._store.grants
        self._grants.add(
            tokens := OAuthTokens(oauth, connection.timeout, sealer, grants, secrets, new_client, grant_key)
        )
        return tokens

    def _shared_link(self, name: str, connection: Connection) -> Link:
        tokens, circuit = self._tokens(connection, self._secrets, Client), self.circuits.of(name, "", connection.limits)
        return Link(connection, self._secrets, self._new_client(), circuit, tokens)

    async def _own_link(self, name: str, tenant: str, account: str | None) -> _Own:
        credentials = await self._tenants.credentials(tenant, name, account)
        shared = self._config.connections.get(name)
        if credentials is None or not (shared and shared.per_tenant):
            raise _unavailable(f"the {'account' if account else 'tenant'} has no credentials for {name!r}")
        place = Place(EntryKind.CONNECTION, tenant, name)
        settings, key = self._tenants.get(place), (name, tenant, account)
        if (own := self._own.get(key)) and own.made_from == (settings, credentials):
            return own
        try:
            values = self._tenants.open(place, settings) if settings else {}
            if account:
                values |= self._tenants.open(Place(EntryKind.ACCOUNT, tenant, name, account), credentials)
            realm = realm_of(tenant, account, values.get("base_url"))
            own = self._own[key] = _Own(self._link_of(*key, realm, values), realm, (settings, credentials))
        except CannotOpen:
            raise _unavailable("the credentials were encrypted with another `encryption_key`") from None
        except Unfit as error:
            raise _unavailable(f"the tenant's settings for {name!r} no longer fit the config: {error}") from None
        return own

    def _link_of(
        self, name: str, tenant: str, account: str | None, realm: str, values: dict[str, Any]
    ) -> Link | ToolLink:
        shared = self._config.connections[name]
        connection = connection_of(self._config, shared, values)
        if connection.auth is None:
            raise _unavailable(f"the tenant has no credentials for {name!r}")
        secrets, tokens = Secrets(connection_secrets(connection), self._secrets), None
        if oauth := connection.auth.oauth:
            guarded = partial(GuardedClient, self._config.tenants.private_networks)
            new_client = guarded if has_own_token_url(shared, oauth) else Client
            tokens = self._tokens(connection, secrets, new_client, grant_key_of(tenant, account, oauth))
        circuit = self.circuits.of(name, realm, connection.limits)
        if connection.mcp:
            return ToolLink(connection, circuit, secrets, self._dial, tokens)
        client = self.by_name[name].client if connection.base_url == shared.base_url else self._guarded
        return Link(connection, secrets, client, circuit, tokens)

    async def refresh_idle(self) -> bool:
        """Providers drop a refresh token that lies unused. Renews a batch, and says whether there may be more."""
        shared = (link for link in (*self.by_name.values(), *self.others.values()) if not isinstance(link, SqlLink))
        in_file = {link.oauth.grant_key: link.oauth for link in shared if link.oauth}
        idle = await self._store.grants.claim_idle(list(in_file), IDLE_GRANT_SECONDS)

        async def renew(grant_key: str, place: Place | None) -> None:
            tokens = in_file.get(grant_key)
            try:
                if place:
                    tokens = (await self._own_link(place.name, place.tenant, place.account or None)).link.oauth
                if tokens:
                    await tokens.keep_alive()
            except (NotReady, NoCredentials) as error:
                log.warning("oauth.not_renewed", tenant=place and place.tenant, cause=str(error))

        await asyncio.gather(*(renew(*one) for one in idle))
        return bool(idle)

    async def close_retired(self) -> None:
        while self._retired and self._retired[0][0] < time.monotonic() - RETIRED_SECONDS:
            await self._retired.pop(0)[1].close()
        await asyncio.gather(*(link.close() for link in self._take_idle()))

    def _take_idle(self) -> list[ToolLink]:
        """They are forgotten before they are closed, so that a call meanwhile gets a new one."""
        idle, since = [], time.monotonic() - IDLE_SESSION_SECONDS
        for link, (holder, asked_at) in self._sessions.items():
            if asked_at >= since:
                break
            idle.append(link)
            if (own := self._own.get(holder)) and own.link is link:
                del self._own[holder]
        for link in idle:
            del self._sessions[link]
        return idle

    async def close(self) -> None:
        for tokens in list(self._grants):
            await tokens.finish()
        await asyncio.gather(*(link.close() for link in self._sessions))
        for client in (*self._clients, *self.others.values(), *(client for _, client in self._retired)):
            await client.close()
