"""Keeps one working session with an MCP server, and knows its tools."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from app.config.model import Connection
from app.transports.mcp.session import Dial, NeverCalled, NoResult, Session, Tool
from app.transports.mcp.token import Token

LIST_SECONDS = 10.0
"""For how long a list of tools is believed, since not every server announces a change."""
RETRY_SECONDS = 1.0
"""After a failed start, so that a server which dies at once is not started for every waiting effect."""

T = TypeVar("T")


def _now() -> float:
    return asyncio.get_running_loop().time()


class Server:
    def __init__(self, connection: Connection, dial: Dial, token: Token | None) -> None:
        self._connection, self._dial, self._token = connection, dial, token
        self._session: Session | None = None
        self.tools: dict[str, Tool] = {}
        """As they were last listed. It is replaced only when they differ."""
        self._believed_until, self._changes = 0.0, 0
        self._checking: asyncio.Task[Session | str] | None = None
        self._retry_at = 0.0
        self._tasks: set[asyncio.Task[Any]] = set()
        self.writes = 0
        """How many are in flight."""

    def at_once(self) -> Session | None:
        session = self._session
        is_fresh = session and session.is_open and session.changes == self._changes and _now() < self._believed_until
        return session if is_fresh else None

    async def session(self, seconds: float | None) -> Session:
        """One that has lately answered with its tools. A start goes on beyond `seconds`. Raises NeverCalled."""
        if session := self.at_once():
            return session
        if self._checking is None or (self._checking.done() and _now() >= self._retry_at):
            self._checking = self._spawn(self._check())
        checking = self._checking
        await asyncio.wait([checking], timeout=seconds)
        if not checking.done() or checking.cancelled():
            raise NeverCalled("the server is starting, or is not answering")
        if isinstance(found := checking.result(), str):
            raise NeverCalled(found)
        return found

    def doubt(self) -> None:
        """Have the server show that it is alive, and list its tools, before the next call."""
        self._believed_until = 0

    def forget_failure(self) -> None:
        """What kept the last start from working has changed, so the next need not wait."""
        self._retry_at = 0

    async def _check(self) -> Session | str:
        """The session, or why there is none."""
        try:
            if self._session and self._session.is_open:
                try:
                    return await self._list(self._session)
                except (NeverCalled, NoResult):
                    # A server that does one thing at a time is only busy, and closing it would cut that write off.
                    if self.writes and self._session.is_open:
                        raise
            if self._session:
                await self._session.close()
            self._session = await self._dial(self._connection, self._token)
            return await self._list(self._session)
        except (NeverCalled, NoResult) as error:
            self._retry_at = _now() + RETRY_SECONDS
            return str(error)

    async def _list(self, session: Session) -> Session:
        changes = session.changes
        tools = {tool.name: tool for tool in await self.within_timeout(session.tools())}
        self.tools = self.tools if tools == self.tools else tools
        self._believed_until, self._changes = _now() + LIST_SECONDS, changes
        return session

    async def within_timeout(self, work: Coroutine[Any, Any, T]) -> T:
        """It does not wait for the SDK to tell the server that a call is given up, which can take seconds more."""
        task, seconds = self._spawn(work), self._connection.timeout
        try:
            await asyncio.wait([task], timeout=seconds)
            if not task.done() or task.cancelled():
                raise NoResult(f"no result within {seconds:g} s")
            return task.result()
        finally:
            task.cancel()

    def _spawn(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: "asyncio.Task[Any]") -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            # Nobody waits for a call that was given up, and asyncio would log its error.
            task.exception()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._session:
            await self._session.close()
