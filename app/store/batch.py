"""Lets concurrent callers of one statement share a commit. Each still waits until its own row is durable."""

import asyncio
import time
from collections.abc import Sequence
from typing import Any

import asyncpg

from app.store.pool import Database, Unavailable

MAX_BATCH = 100
MAX_FLUSHES = 2
SLOW_SECONDS = 0.25
"""A batch that has taken this long gets a second beside it. Before that, waiting makes for fewer and larger ones."""

Entry = tuple[str, Sequence[Any], "asyncio.Future[bool]"]


class Batcher:
    """The statement must give exactly one row, whose first column says whether it took effect."""

    def __init__(self, db: Database, sql: str) -> None:
        self._db, self._sql = db, sql
        self._waiting: list[Entry] = []
        self._flushes: set[asyncio.Task[None]] = set()
        self._running = 0
        self._began_at = 0.0
        self.unanswered = 0
        """How many rows are waiting, or on their way."""

    def run(self, order: str, arguments: Sequence[Any]) -> "asyncio.Future[bool]":
        """`order` names the row. Every batch takes its locks in that order, so that two cannot deadlock."""
        result: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._waiting.append((order, arguments, result))
        self.unanswered += 1
        now = time.monotonic()
        if not self._running or (self._running < MAX_FLUSHES and now - self._began_at > SLOW_SECONDS):
            self._running, self._began_at = self._running + 1, now
            task = asyncio.create_task(self._drain())
            self._flushes.add(task)
            task.add_done_callback(self._flushes.discard)
        return result

    async def _drain(self) -> None:
        try:
            while self._waiting:
                self._began_at = time.monotonic()
                batch, self._waiting = self._waiting[:MAX_BATCH], self._waiting[MAX_BATCH:]
                await self._flush(sorted(batch, key=lambda entry: entry[0]))
        finally:
            self._running -= 1

    async def _flush(self, batch: list[Entry]) -> None:
        try:
            rows = await self._db.fetch_each(self._sql, [arguments for _, arguments, _ in batch])
        except Exception as error:
            if isinstance(error, asyncpg.PostgresError) and len(batch) > 1:
                # The server rolled the batch back. One row's fault must not become its neighbours'.
                for entry in batch:
                    await self._flush([entry])
                return
            if isinstance(error, Unavailable):
                # Those behind us would each wait out the same outage in turn.
                batch, self._waiting = batch + self._waiting, []
            self.unanswered -= len(batch)
            for _, _, result in batch:
                if not result.done():
                    result.set_exception(error)
        else:
            self.unanswered -= len(batch)
            for (_, _, result), row in zip(batch, rows, strict=True):
                if not result.done():
                    result.set_result(bool(row[0]))
