"""The protocol of transports, over an MCP server's tools."""

import time
from typing import Any

from app.actions.expressions import ExpressionError, Scope
from app.actions.requests import Fetch, Request
from app.base.secrets import Secrets
from app.config.model import Connection
from app.core.effect import Reason
from app.core.observations import Lost, Outcome, Refused, Undelivered
from app.transports.circuit import Circuit, Fault, Slot
from app.transports.errors import CannotCheck, NotReady
from app.transports.health import Side, Trouble
from app.transports.http.oauth import NoCredentials, OAuthTokens
from app.transports.mcp import results
from app.transports.mcp.results import ToolResult
from app.transports.mcp.server import Server
from app.transports.mcp.session import Dial, NeverCalled, NoResult, Session, Tool, TurnedAway
from app.transports.mcp.token import Token
from app.transports.probing import Health
from app.transports.protocol import Reading, Reply, Writing, probe_by_reading
from app.transports.values import PlainCall, fill, merged, plain_call


def prepare_call(tool: str, request: Request, scope: Scope, more: Any = None) -> PlainCall:
    arguments = merged(fill(request.arguments, scope), more)
    if not isinstance(arguments, dict | None):
        raise ExpressionError("a tool's `arguments` must be a map")
    return plain_call("TOOL", tool, arguments or {})


def _fault(error: NeverCalled | NoResult) -> Fault:
    if isinstance(error, TurnedAway):
        return {401: Fault.DENIED, 429: Fault.THROTTLED}.get(error.status, Fault.CLIENT)
    return Fault.CONNECT if isinstance(error, NeverCalled) else Fault.NO_REPLY


class ToolSlot(Slot):
    def __init__(self, link: "ToolLink", session: Session) -> None:
        super().__init__(link.circuit, link.connection.timeout)
        self.link, self.session = link, session


class ToolLink:
    def __init__(
        self, connection: Connection, circuit: Circuit, secrets: Secrets, dial: Dial, oauth: OAuthTokens | None
    ) -> None:
        self.name, self.connection, self.circuit, self.oauth = circuit.name, connection, circuit, oauth
        self._token = Token(oauth) if oauth else None
        self._server, self.secrets = Server(connection, dial, self._token), secrets

    async def free_slot(self) -> ToolSlot | None:
        session = None if self.oauth else self._server.at_once()
        return ToolSlot(self, session) if session and self.circuit.enter_at_once() else None

    async def slot(self, *, after_401: bool = False, side: Side = Side.WRITES) -> ToolSlot:
        try:
            # A refresh comes before the turn, or the calls that had waited for it would all go at once.
            await self._obtain_token(latest=after_401)
            await self.circuit.enter(side)
            try:
                return ToolSlot(self, await self._session(self.connection.timeout))
            except BaseException:
                self.circuit.leave()
                raise
        except (NeverCalled, NoCredentials) as error:
            self.circuit.report(side, Trouble.CREDENTIALS if isinstance(error, NoCredentials) else Trouble.UNREACHABLE)
            raise self._not_ready(error) from None

    def _not_ready(self, error: NeverCalled | NoCredentials) -> NotReady:
        reason = Reason.CREDENTIALS_UNAVAILABLE if isinstance(error, NoCredentials) else Reason.UNREACHABLE
        return NotReady(reason, self.secrets.text(str(error)))

    async def _obtain_token(self, *, latest: bool = False) -> None:
        if self._token and await self._token.obtain(latest=latest):
            self._server.forget_failure()

    async def _session(self, seconds: float | None) -> Session:
        """Raises NeverCalled or NoCredentials."""

        async def attempt() -> Session:
            await self._obtain_token()
            return await self._server.session(seconds)

        return await (self._token.again_if_refused(attempt) if self._token else attempt())

    async def tools(self) -> dict[str, Tool]:
        """The same object for as long as they stay the same. Raises NotReady."""
        try:
            await self._session(None)
        except (NeverCalled, NoCredentials) as error:
            raise self._not_ready(error) from None
        return self._server.tools

    async def _call(self, slot: ToolSlot, call: PlainCall, purpose: str) -> dict[str, Any]:
        began = time.perf_counter()
        try:
            wire = await self._server.within_timeout(slot.session.call(call.target, call.body))
        except (NeverCalled, NoResult) as error:
            self._server.doubt()
            slot.called(purpose, time.perf_counter() - began, _fault(error))
            if isinstance(error, TurnedAway) and error.status == 429:
                await self.circuit.throttled(error.retry_after)
            raise
        slot.called(purpose, time.perf_counter() - began, None)
        return wire

    def _lacks(self, call: PlainCall) -> str | None:
        if call.target in self._server.tools:
            return None
        self._server.doubt()
        return f"the server has no tool {call.target!r}"

    async def write(self, slot: ToolSlot, call: PlainCall, writing: Writing) -> Outcome:
        if cause := self._lacks(call):
            return Refused(detail=cause, internal=True, evidence={"error": cause})
        self._server.writes += 1
        try:
            wire = await self._call(slot, call, "write")
        except (NeverCalled, NoResult) as error:
            evidence = {"error": writing.secrets.text(str(error))}
            if isinstance(error, TurnedAway) and error.status == 429:
                return Undelivered(reason=Reason.THROTTLED, retry_after=error.retry_after, evidence=evidence)
            # Only the status of the call's own request proves that no tool ran. An error in a result does not.
            if isinstance(error, TurnedAway) and error.status == 401 and self._token:
                await self._token.give_up()
                if not writing.refreshed:
                    return Undelivered(reason=Reason.CREDENTIALS_UNAVAILABLE, evidence=evidence | {"status": 401})
            if isinstance(error, TurnedAway):
                return Refused(internal=True, evidence=evidence | {"status": error.status})
            if isinstance(error, NeverCalled):
                return Undelivered(reason=Reason.UNREACHABLE, evidence=evidence)
            return Lost(evidence=evidence)
        finally:
            self._server.writes -= 1
        return results.outcome(results.result_of(wire), writing)

    async def _read(self, call: PlainCall, *, only_if_marked: bool = False) -> dict[str, Any]:
        async def attempt() -> dict[str, Any]:
            with await self.slot(side=Side.READS) as slot:
                if cause := self._lacks(call):
                    raise CannotCheck(cause)
                if only_if_marked and not self._server.tools[call.target].is_read_only:
                    raise CannotCheck(f"the server no longer marks {call.target!r} as read-only")
                return await self._call(slot, call, "read")

        try:
            return await (self._token.again_if_refused(attempt) if self._token else attempt())
        except TurnedAway as error:
            raise CannotCheck(str(error), error.retry_after, is_denied=error.status in (401, 403)) from None
        except (NeverCalled, NoResult) as error:
            raise CannotCheck(str(error)) from None

    async def read(self, call: PlainCall, reading: Reading) -> ToolResult | None:
        return results.record(results.result_of(await self._read(call)), reading)

    async def pass_through(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """The result, as it is, of a tool that the server marks as read-only. Raises CannotCheck or NotReady."""
        return await self._read(plain_call("TOOL", tool, arguments), only_if_marked=True)

    def page_at(self, call: PlainCall, reply: Reply, address: Any) -> None:
        raise CannotCheck("a tool's next page has no address")

    async def probe(self, fetch: Fetch | None, scope: Scope, secrets: Secrets) -> tuple[Health, str]:
        try:
            tools = await self.tools()
        except NotReady as error:
            return Health.UNREACHABLE, str(error)
        if fetch is None or fetch.tool is None:
            return Health.OK, f"the server lists {len(tools)} tools"
        return await probe_by_reading(self, prepare_call(fetch.tool, fetch, scope), fetch, scope, secrets)

    async def close(self) -> None:
        await self._server.close()
