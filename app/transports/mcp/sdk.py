"""A session through the official SDK."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import Context
from importlib.metadata import version
from typing import Any

import anyio
from mcp import Client, MCPError
from mcp.client.session import ClientSession
from mcp.types import Implementation, PaginatedRequestParams, ToolListChangedNotification

from app.config.model import Connection
from app.transports.mcp import remote
from app.transports.mcp.remote import EXCHANGE, Exchange
from app.transports.mcp.session import NeverCalled, NoResult, Tool
from app.transports.mcp.stdio import Child
from app.transports.mcp.token import Token

MAX_TOOLS = 1000
MAX_PAGES = 100
FAREWELL_SECONDS = 2.0

# Its client logs whole messages of the server's, with tracebacks. Each fault reaches the evidence anyway.
for _name in ("mcp.client", "client"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, MCPError):
        return f"{error.message} ({error.code})"
    return str(error) if isinstance(error, NeverCalled) else f"the exchange broke off ({type(error).__name__})"


class SdkSession:
    """The SDK's client has to be entered and left by one task, so each session has its own."""

    def __init__(self, connection: Connection, token: Token | None) -> None:
        assert connection.mcp is not None
        self._connection, self._server, self._token = connection, connection.mcp, token
        self._child = Child(self._server, self._end) if self._server.command else None
        self._ready: asyncio.Future[ClientSession] = asyncio.get_running_loop().create_future()
        self._over, self._why = asyncio.Event(), ""
        self._scope = anyio.CancelScope()
        self.changes = 0
        self._task = asyncio.create_task(self._hold(), context=Context())

    @property
    def is_open(self) -> bool:
        return not self._over.is_set()

    def _end(self, why: str) -> None:
        self._why = self._why or why
        self._over.set()

    async def _hold(self) -> None:
        handshake = Exchange(is_single=False)
        EXCHANGE.set(handshake)
        streams = (
            self._child.streams()
            if self._child
            else remote.streams(self._connection, self._server.url or "", self._token)
        )
        us = Implementation(name="readback-gateway", version=version("readback-gateway"))
        try:
            with self._scope:
                async with Client(
                    streams, client_info=us, message_handler=self._notified, cache=None, validate_tool_results=False
                ) as client:
                    # Calls go to the session, since `Client.call_tool` sends some of them again.
                    self._ready.set_result(client.session)
                    await self._over.wait()
                    self._scope.deadline = anyio.current_time() + FAREWELL_SECONDS
        except Exception as error:
            self._end(str(handshake.fault or _cause(error)))
        finally:
            self._end("the session is closed")

    async def _notified(self, message: Any) -> None:
        self.changes += isinstance(message, ToolListChangedNotification)

    async def opened(self) -> None:
        seconds = self._server.start_timeout
        try:
            either: list[asyncio.Future[Any]] = [self._ready, self._task]
            await asyncio.wait(either, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            if not self._ready.done():
                self._end(f"the server did not answer the handshake within {seconds:g} s")
                await self.close()
        if not self.is_open:
            said = self._child and self._child.last_words
            raise NeverCalled(f"{self._why}; it said: {said}" if said else self._why)

    @asynccontextmanager
    async def _exchange(self, *, is_single: bool) -> AsyncIterator[ClientSession]:
        if not self.is_open:
            raise NeverCalled(self._why)
        exchange = Exchange(is_single)
        token = EXCHANGE.set(exchange)
        try:
            yield self._ready.result()
        except Exception as error:
            fault = exchange.fault or NoResult(self._why or _cause(error))
            if exchange.has_lost_session:
                self._end(str(fault))
            raise fault from None
        finally:
            EXCHANGE.reset(token)

    async def tools(self) -> list[Tool]:
        found: list[Tool] = []
        cursor = None
        for _ in range(MAX_PAGES):
            async with self._exchange(is_single=False) as session:
                page = await session.list_tools(params=PaginatedRequestParams(cursor=cursor) if cursor else None)
            for tool in page.tools:
                is_read_only = bool(tool.annotations and tool.annotations.read_only_hint)
                found.append(
                    Tool(tool.name, is_read_only, tool.model_dump(mode="json", by_alias=True, exclude_none=True))
                )
            if len(found) > MAX_TOOLS:
                break
            if not (cursor := page.next_cursor):
                return found
        raise NoResult(f"the server lists over {MAX_TOOLS} tools, or over {MAX_PAGES} pages of them")

    async def call(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        async with self._exchange(is_single=True) as session:
            result = await session.call_tool(tool, arguments)
            return result.model_dump(mode="json", by_alias=True, exclude_none=True)

    async def close(self) -> None:
        self._end("the session is closed")
        if not self._ready.done():
            self._scope.cancel()
        await asyncio.wait([self._task])


async def open_session(connection: Connection, token: Token | None) -> SdkSession:
    session = SdkSession(connection, token)
    await session.opened()
    return session
