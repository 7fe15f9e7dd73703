"""The actions on offer now, and the earlier definitions that unfinished effects still run under."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import ValidationError

from app.actions.model import Action
from app.base.errors import Kind, Refusal
from app.base.secrets import Secrets
from app.base.values import fingerprint
from app.config.environment import Expansion
from app.config.load import Loaded
from app.config.model import Key
from app.core.effect import Rules
from app.registry.connections import realm_of
from app.registry.exposed import is_open
from app.registry.tenants import Tenants
from app.store.definitions import Definitions
from app.store.tenants import EntryKind, Place


class NoDefinition(Exception):
    """An effect's definition cannot be used by this process."""


@dataclass(frozen=True)
class Definition:
    name: str
    digest: str
    action: Action
    rules: Rules


class Tenancy(NamedTuple):
    """What is the tenant's own in one use of an action."""

    realm: str
    vars: dict[str, Any] | None
    read_realms: dict[str, str] | None = None


def _not_connected(detail: str) -> Refusal:
    return Refusal(Kind.INVALID, "not_connected", detail)


def rules_of(action: Action) -> Rules:
    timing, idempotency = action.timing, action.write.idempotency if action.write else None
    checks = [fetch for at, fetch in action.fetches.items() if at[0] not in ("probe", "before")]
    return Rules(
        settle=timing.settle,
        poll_max=timing.poll_max,
        deadline=timing.deadline,
        watch=tuple(timing.watch),
        send_within=timing.send_within,
        replay_within=idempotency.replay_within if idempotency else None,
        reads=bool(action.reads),
        judges=any(read.expect or read.expect_missing or read.done_when or read.failed_when for read in action.reads),
        needs_reference=action.needs_reference,
        looks_up=action.lookup is not None,
        milestones=tuple(milestone.name for milestone in action.milestones),
        queue=action.handoff.queue,
        overdue_after=action.handoff.overdue_after,
        audits=bool(action.lookup and action.lookup.audit and action.lookup.matches_by == "marker"),
        budgeted=bool(action.budgets),
        creates=action.creates is not None,
        ends=action.ends,
        read_connections=tuple(sorted({fetch.connection or action.connection for fetch in checks})),
    )


class Catalog:
    def __init__(self, loaded: Loaded, stored: Definitions, secrets: Secrets, tenants: Tenants | None = None) -> None:
        self._stored, self._secrets, self._tenants = stored, secrets, tenants
        self._by_digest: dict[str, Action] = {}
        self._exposed: dict[str, list[Definition]] = {}
        self.use(loaded)

    def use(self, loaded: Loaded) -> None:
        self._loaded, self.config = loaded, loaded.config
        self.current = {
            name: Definition(name, fingerprint(loaded.definitions[name]), action, rules_of(action))
            for name, action in loaded.config.actions.items()
        }
        for connection, definitions in self._exposed.items():
            still = (one for one in definitions if is_open(self.config, connection, one.name[len(connection) + 1 :]))
            self.current |= {one.name: one for one in still}
        self._by_digest |= {definition.digest: definition.action for definition in self.current.values()}

    async def expose(self, connection: str, actions: dict[str, tuple[dict[str, Any], Action]]) -> None:
        """Replace the actions that stand for a connection's tools. Each comes with its source, to be stored."""
        for source, _ in actions.values():
            await self._stored.publish(fingerprint(source), source)
        self._exposed[connection] = [
            Definition(name, fingerprint(source), action, rules_of(action))
            for name, (source, action) in actions.items()
        ]
        self.use(self._loaded)

    async def tenancy(self, tenant: str, account: str | None, definition: Definition) -> Tenancy:
        """Raises Refusal unless the tenant, or this account of it, has all the credentials that the action needs."""
        action, connections = definition.action, self.config.connections
        realms = dict.fromkeys(action.connections, "")
        own = sorted(name for name in action.connections if connections[name].per_tenant)
        if account is not None and not own:
            raise _not_connected("account: this action's connection is shared, so it has no accounts.")
        if (tenants := self._tenants) is None:
            return Tenancy("", None)
        # Only an admin can have given a tenant its own `vars`.
        if own or (action.vars and any(key.role == "admin" for key in self.config.keys)):
            await tenants.fresh()
        for name in own:
            if not await tenants.is_connected(tenant, name, account):
                who = "tenant" if account is None else "account"
                raise _not_connected(
                    f"This {who} has no credentials for the connection {name!r}. This request sent nothing."
                )
            settings = tenants.get(Place(EntryKind.CONNECTION, tenant, name))
            realms[name] = realm_of(tenant, account, settings.value["base_url"] if settings else None)
        values = tenants.vars(tenant, definition.name) if action.vars else {}
        own_vars = {name: value for name, value in values.items() if name in action.vars}
        return Tenancy(realms.pop(action.connection), own_vars or None, realms or None)

    def permits(self, key: Key, definition: Definition) -> bool:
        connections = self.config.connections
        return key.may_use(definition.name) and all(
            connections[name].serves(key.tenant) for name in definition.action.connections
        )

    def offered_to(self, key: Key) -> list[Definition]:
        return [definition for definition in self.current.values() if self.permits(key, definition)]

    async def publish(self) -> None:
        """Store the current definitions, for replicas that run another config, now or later."""
        for name, source in self._loaded.definitions.items():
            await self._stored.publish(self.current[name].digest, source)

    async def action(self, digest: str) -> Action:
        if digest not in self._by_digest:
            if (stored := await self._stored.source(digest)) is None:
                raise NoDefinition("the action's definition is not stored")
            expansion = Expansion(self._loaded.environ)
            source = expansion.expand(stored)
            if expansion.faults:
                raise NoDefinition(f"the action's definition cannot be filled in: {expansion.faults[0][1]}")
            self._secrets.add(*expansion.secrets)
            try:
                self._by_digest[digest] = Action.model_validate(source)
            except ValidationError:
                raise NoDefinition("the action's definition is not valid in this environment") from None
        return self._by_digest[digest]
