"""The process's connections to Postgres. Every statement is its own transaction, and every wait has an end."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from typing import Any, TypeVar

import asyncpg
from sqlalchemy import ClauseElement
from sqlalchemy.dialects.postgresql.asyncpg import PGDialect_asyncpg

STATEMENT_SECONDS = 4.0
PING_SECONDS = 2.0
RESERVED_FOR_COMMITS = 2
"""Connections that other statements leave free, so that no effect's commit waits behind a burst of queries."""
TICK_SECONDS = 0.1
CONNECT_SECONDS = 60.0
"""Never reached: a connect is part of a statement, whose time is up sooner."""

Result = TypeVar("Result")

_DIALECT = PGDialect_asyncpg()  # type: ignore[no-untyped-call]
OUTAGES = (
    OSError,
    TimeoutError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.ReadOnlySQLTransactionError,
    asyncpg.InvalidAuthorizationSpecificationError,
    asyncpg.InvalidCatalogNameError,
    asyncpg.ObjectNotInPrerequisiteStateError,
    asyncpg.PostgresSystemError,
)


class Unavailable(Exception):
    """The database did not answer. A statement that had been sent may still have been committed."""


async def _no_reset(connection: Any) -> None:
    """We leave no session state behind, so the pool's reset query would only cost a round trip."""


class _Patience:
    """Gives up on statements. It leaves out the time in which this process was too busy to see an answer."""

    def __init__(self) -> None:
        self._spent = 0.0
        self._ends: dict[asyncio.Timeout, float] = {}
        self._is_ticking = False

    def begin(self, timeout: asyncio.Timeout, seconds: float) -> None:
        self._ends[timeout] = self._spent + seconds
        if not self._is_ticking:
            self._is_ticking = True
            asyncio.get_running_loop().call_later(TICK_SECONDS, self._tick)

    def end(self, timeout: asyncio.Timeout) -> None:
        self._ends.pop(timeout, None)

    def _tick(self) -> None:
        # A tick that comes late still counts as one.
        self._spent += TICK_SECONDS
        for timeout in [timeout for timeout, end in self._ends.items() if end <= self._spent]:
            self.end(timeout)
            timeout.reschedule(0)
        self._is_ticking = bool(self._ends)
        if self._is_ticking:
            asyncio.get_running_loop().call_later(TICK_SECONDS, self._tick)


class Database:
    def __init__(self, url: str, size: int, *, behind_pooler: bool = False) -> None:
        self.url, self._size = url, size
        self.options: dict[str, Any] = {"timeout": STATEMENT_SECONDS}
        if behind_pooler:
            self.options["statement_cache_size"] = 0
        else:
            # A plan that was cached while a table was nearly empty must not go on scanning it as it grows.
            settings = {"application_name": "readback-gateway", "enable_seqscan": "off", "jit": "off"}
            self.options["server_settings"] = settings

    async def open(self) -> None:
        options: dict[str, Any] = self.options | {"timeout": CONNECT_SECONDS}
        self._patience = _Patience()
        self._unreserved = asyncio.Semaphore(self._size - min(RESERVED_FOR_COMMITS, self._size // 2))
        self._pool = await asyncpg.create_pool(self.url, min_size=0, max_size=self._size, reset=_no_reset, **options)

    async def close(self) -> None:
        try:
            await asyncio.wait_for(self._pool.close(), STATEMENT_SECONDS)
        except OUTAGES:
            self._pool.terminate()

    async def run(
        self, work: Callable[[Any], Awaitable[Result]], seconds: float = STATEMENT_SECONDS, *, is_commit: bool = False
    ) -> Result:
        try:
            async with asyncio.timeout(None) as timeout:
                self._patience.begin(timeout, seconds)
                try:
                    async with nullcontext() if is_commit else self._unreserved:
                        return await self._on_a_connection(work)
                finally:
                    self._patience.end(timeout)
        except asyncpg.ReadOnlySQLTransactionError as error:
            raise Unavailable("the database is read-only") from error
        except OUTAGES as error:
            raise Unavailable(f"the database did not answer ({type(error).__name__})") from error

    async def _on_a_connection(self, work: Callable[[Any], Awaitable[Result]]) -> Result:
        connection = await self._pool.acquire()
        try:
            return await work(connection)
        except (asyncio.CancelledError, asyncpg.ReadOnlySQLTransactionError):
            # Releasing would wait for a server that may be frozen. After a failover, a new one may reach the primary.
            connection.terminate()
            raise
        finally:
            await self._pool.release(connection)

    async def ping(self) -> None:
        """Raises Unavailable unless the database would take a write. The statement changes no row."""
        await self.fetch("DELETE FROM pauses WHERE false", seconds=PING_SECONDS)

    async def fetch(self, sql: str, *arguments: Any, seconds: float = STATEMENT_SECONDS) -> list[asyncpg.Record]:
        rows: list[asyncpg.Record] = await self.run(lambda connection: connection.fetch(sql, *arguments), seconds)
        return rows

    async def fetch_each(self, sql: str, arguments: Sequence[Sequence[Any]]) -> list[asyncpg.Record]:
        """Run the statement once per set of arguments, in one round trip and one commit."""
        rows: list[asyncpg.Record] = await self.run(
            lambda connection: connection.fetchmany(sql, arguments), is_commit=True
        )
        return rows

    async def select(self, statement: ClauseElement) -> list[asyncpg.Record]:
        """Run a query that was built from the models."""
        compiled = statement.compile(dialect=_DIALECT, compile_kwargs={"render_postcompile": True})
        values = compiled.params or {}
        return await self.fetch(str(compiled), *(values[name] for name in getattr(compiled, "positiontup", ())))
