"""Offers the tools of the MCP servers that have `expose`: each that writes as an action, and the others as they are."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from app.actions.model import Action
from app.base.logs import log
from app.base.values import shorten
from app.config.model import Config, Key
from app.registry import exposed
from app.registry.catalog import Catalog
from app.store.pool import Unavailable
from app.transports.errors import NotReady
from app.transports.providers import Providers, Tool

REFRESH_SECONDS = 5.0
PATIENCE_SECONDS = 10.0
"""How long a start, or a caller who lists the tools, waits for a server."""


class Exposure:
    def __init__(self, catalog: Catalog, providers: Providers) -> None:
        self._catalog, self._providers = catalog, providers
        self._listed: dict[str, tuple[Config, dict[str, Tool]]] = {}
        self._read_only: dict[str, list[Tool]] = {}
        self._refreshing: dict[str, asyncio.Task[None]] = {}
        self.troubles: dict[str, str] = {}
        """Why a connection's tools could not be listed lately. Those that it had stay on offer, and writes queue."""
        self.version = 0
        """Grows whenever the tools on offer change."""

    @property
    def connections(self) -> list[str]:
        return [name for name, one in self._catalog.config.connections.items() if one.expose]

    def read_only_for(self, caller: Key) -> list[tuple[str, Tool]]:
        config = self._catalog.config
        return [
            (name, tool)
            for name in self.connections
            for tool in self._read_only.get(name, ())
            if exposed.is_open(config, name, tool.name)
            and config.connections[name].serves(caller.tenant)
            and caller.may_use(exposed.action_name(name, tool.name))
        ]

    async def pass_through(self, caller: Key, connection: str, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """For a tool from `read_only_for`. Raises CannotCheck or NotReady."""
        return await self._providers.pass_through(caller.tenant, connection, tool, arguments)

    async def refresh(self) -> None:
        for name in self.connections:
            if name not in self._refreshing or self._refreshing[name].done():
                self._refreshing[name] = asyncio.create_task(self._refresh(name))
        if self._refreshing:
            await asyncio.wait(self._refreshing.values(), timeout=PATIENCE_SECONDS)

    async def _refresh(self, connection: str) -> None:
        try:
            tools = await self._providers.tools(connection)
            config, listed = self._listed.get(connection, (None, None))
            if tools is not listed or config is not self._catalog.config:
                await self._adopt(connection, tools)
        except (NotReady, Unavailable) as error:
            if self.troubles.get(connection) != str(error):
                log.warning("expose.not_listed", connection=connection, cause=str(error))
            self.troubles[connection] = str(error)
        else:
            self.troubles.pop(connection, None)

    async def _adopt(self, connection: str, tools: dict[str, Tool]) -> None:
        config = self._catalog.config
        offered = [tool for tool in tools.values() if exposed.is_open(config, connection, tool.name)]
        actions = {}
        for tool in (one for one in offered if not one.is_read_only):
            try:
                source = exposed.source_of(connection, tool.listing)
                action = Action.model_validate(source)
            except (ValueError, RecursionError) as error:
                cause = shorten(str(error), 500)
                log.warning("expose.tool_left_out", connection=connection, tool=shorten(tool.name, 128), cause=cause)
            else:
                actions[exposed.action_name(connection, tool.name)] = exposed.as_stored(source), action
        await self._catalog.expose(connection, actions)
        self._listed[connection] = config, tools
        self._read_only[connection] = [one for one in offered if one.is_read_only]
        self.version += 1
        log.info(
            "expose.listed", connection=connection, actions=len(actions), read_only=len(self._read_only[connection])
        )

    async def _keep_fresh(self) -> None:
        while True:
            await asyncio.sleep(REFRESH_SECONDS)
            await self.refresh()

    @asynccontextmanager
    async def kept_fresh(self) -> AsyncIterator[None]:
        await self.refresh()
        loop = asyncio.create_task(self._keep_fresh())
        try:
            yield
        finally:
            tasks = [loop, *self._refreshing.values()]
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
