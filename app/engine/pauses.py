"""Pauses: a tenant's writes to a connection or an action queue up, while its reads go on."""

from typing import Any

from app.base.errors import forbidden, not_found
from app.base.logs import log
from app.config.model import Key
from app.registry.catalog import Catalog
from app.store.store import Store
from app.views.operator_schemas import PauseKind


class Pauses:
    def __init__(self, catalog: Catalog, store: Store) -> None:
        self._catalog, self._store = catalog, store

    def names(self, tenant: str, kind: PauseKind) -> list[str]:
        """What the tenant can pause."""
        connections = [name for name, one in self._catalog.config.connections.items() if one.serves(tenant)]
        actions = [name for name, one in self._catalog.current.items() if one.action.connection in connections]
        return actions if kind == "action" else connections

    async def in_force(self, caller: Key) -> list[dict[str, Any]]:
        return await self._store.pauses.in_force(caller.tenant)

    async def pause(self, caller: Key, kind: PauseKind, name: str, note: str | None) -> None:
        self._require_control(caller, kind, name)
        self._require_known(caller, kind, name)
        await self._store.pauses.pause(caller.tenant, kind, name, caller.name, note)
        log.info("paused", tenant=caller.tenant, kind=kind, name=name, by=caller.name)

    async def resume(self, caller: Key, kind: PauseKind, name: str) -> None:
        self._require_control(caller, kind, name)
        # A pause can outlive its action's place in the config.
        if all((pause["kind"], pause["name"]) != (kind, name) for pause in await self.in_force(caller)):
            self._require_known(caller, kind, name)
        await self._store.pauses.resume(caller.tenant, kind, name)
        log.info("resumed", tenant=caller.tenant, kind=kind, name=name, by=caller.name)

    def _require_known(self, caller: Key, kind: PauseKind, name: str) -> None:
        if name not in self.names(caller.tenant, kind):
            raise not_found(f"There is no such {kind}.")

    def may_control(self, caller: Key, kind: PauseKind, name: str) -> bool:
        actions = (
            [name]
            if kind == "action"
            else [n for n, one in self._catalog.current.items() if one.action.connection == name]
        )
        return caller.role == "operator" and all(map(caller.may_use, actions))

    def _require_control(self, caller: Key, kind: PauseKind, name: str) -> None:
        if not self.may_control(caller, kind, name):
            raise forbidden(f"Only an operator whose key covers that {kind} may pause or resume it.")
