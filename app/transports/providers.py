"""All that the engine can ask of a provider: to write, to read and to look up. No transport's shapes get past it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from app.actions.expressions import Scope
from app.actions.model import Action
from app.actions.requests import Lookup
from app.base.clock import Clock
from app.base.secrets import Secrets
from app.base.values import fingerprint
from app.core.effect import Effect, Intent, Reason
from app.core.observations import Accepted, Finding, Outcome, Preconditions, Search
from app.transports.before import read_before
from app.transports.circuit import Slot as Slot
from app.transports.demand import Demand, Need, calling_for
from app.transports.errors import NotReady
from app.transports.fetcher import Fetcher
from app.transports.kinds import AnyLink, prepare_write, transport_of, write_through
from app.transports.links import Links
from app.transports.lookup import search
from app.transports.mcp.link import ToolLink
from app.transports.mcp.session import Tool as Tool
from app.transports.protocol import Call, Transport, shown
from app.transports.read import read_back
from app.transports.sweep import Record as Record
from app.transports.sweep import list_records
from app.transports.values import record_key


@dataclass(frozen=True)
class Write:
    """A write that is filled in, and ready to go."""

    action: Action
    scope: Scope
    request: Call
    shown: dict[str, Any]
    """The write as evidence, without credentials."""


def _in_realm(intent: Intent, key: str) -> str:
    return fingerprint(intent.realm, key) if intent.realm else key


def _to_write(intent: Intent, *, is_repeat: bool = False) -> Demand:
    return Demand(intent.tenant, intent.id, Need.WRITE, is_repeat)


class Providers:
    def __init__(self, links: Links, secrets: Secrets, clock: Clock) -> None:
        self.links, self.secrets, self._clock = links, secrets, clock

    def prepare(self, action: Action, scope: Scope) -> Write:
        """Pure, so the same effect always gives the same write. Raises ExpressionError."""
        request = prepare_write(action, scope)
        return Write(action, scope, request, shown(action.connection, request, self.secrets))

    async def free_slot(self, intent: Intent) -> Slot | None:
        """The right to make one write, if it can be had with no wait. Raises NotReady."""
        return await (await self.links.get(intent.connection, intent)).free_slot()

    async def slot(self, effect: Effect) -> Slot:
        """Everything that could delay a write happens here, before it is marked as being sent. Raises NotReady."""
        link = await self.links.get(effect.intent.connection, effect.intent)
        with calling_for(_to_write(effect.intent, is_repeat=effect.reason is Reason.UNREACHABLE)):
            return await link.slot(after_401=effect.refreshed_credentials)

    async def write(self, slot: Slot, write: Write, effect: Effect) -> Outcome:
        """Make one call, and never a second. It ends within the slot's timeout."""
        outcome = await write_through(slot, write.request, write.action, write.scope, effect.refreshed_credentials)
        with calling_for(_to_write(effect.intent)):
            slot.wrote(outcome)
        if isinstance(outcome, Accepted) and outcome.record_key and effect.intent.realm:
            return replace(outcome, record_key=_in_realm(effect.intent, outcome.record_key))
        return outcome

    async def read_before(self, intent: Intent, action: Action, scope: Scope) -> Preconditions:
        with calling_for(_to_write(intent)):
            return await read_before(self._fetcher(intent), action, scope)

    async def read_back(self, effect: Effect, action: Action) -> Finding:
        return await read_back(self._fetcher(effect.intent), action, effect)

    async def search(self, intent: Intent, lookup: Lookup, scope: Scope) -> Search:
        return await search(self._fetcher(intent), lookup, scope)

    async def list_records(
        self, action: Action, scope: Scope, tenant: str, account: str | None
    ) -> tuple[list[Record], str | None]:
        """What the action's sweep lists, and why it did not reach the end, if it did not."""

        async def find(name: str) -> AnyLink:
            return (await self.links.of(name, tenant, account))[0]

        assert action.sweep is not None
        return await list_records(self._fetcher_on(action.connection, find), action.sweep, scope)

    def record_key(self, intent: Intent, action: Action, scope: Scope, reference: str) -> str:
        """Names a record among all providers' records, so that no two effects can own it."""
        return _in_realm(intent, record_key(action, scope, reference))

    def lists_alike(self, one: Lookup, other: Lookup) -> bool:
        """Whether two look-ups go through the same list."""
        return one.place == other.place

    def writes_alike(self, one: Action, other: Action) -> bool:
        """Whether two actions may make the same kind of record. A caller's own write could make any."""
        if one.write is None or other.write is None:
            return True
        return (one.write.method, one.write.place) == (other.write.method, other.write.place)

    async def tools(self, connection: str) -> dict[str, Tool]:
        """An MCP server's tools: the same object for as long as they stay the same. Raises NotReady."""
        return await self._server(connection).tools()

    async def pass_through(self, tenant: str, connection: str, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """The result of a tool that its server marks as read-only. Raises CannotCheck or NotReady."""
        with calling_for(Demand(tenant, "", Need.WRITE)):
            return await self._server(connection).pass_through(tool, arguments)

    def _server(self, connection: str) -> ToolLink:
        if not isinstance(link := self.links.others.get(connection), ToolLink):
            raise NotReady(Reason.CREDENTIALS_UNAVAILABLE, f"the connection {connection!r} is no MCP server any more")
        return link

    def _fetcher(self, intent: Intent) -> Fetcher:
        return self._fetcher_on(intent.connection, lambda name: self.links.get(name, intent))

    def _fetcher_on(self, connection: str, find: Callable[[str], Awaitable[AnyLink]]) -> Fetcher:
        secrets = Secrets((), self.secrets)

        async def resolve(name: str) -> Transport:
            link = await find(name)
            secrets.include(link.secrets)
            return transport_of(link)

        return Fetcher(resolve, connection, secrets, self._clock.now())

    async def close(self) -> None:
        await self.links.close()
