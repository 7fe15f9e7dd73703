"""The engine as one process runs it: with its keys, tenants, message check and background work."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from app.base.clock import Clock
from app.config.load import Loaded
from app.config.model import Config
from app.config.secrets import configured_secrets
from app.engine.background.deliveries import Deliveries
from app.engine.background.loops import Background, repeat
from app.engine.engine import Engine
from app.engine.erasure import Eraser
from app.engine.exposure import Exposure
from app.engine.messages.judge import Judge
from app.engine.messages.statements import Statements
from app.engine.neighbours import Neighbourhood
from app.engine.receipts import Receipts
from app.engine.tenants.admin import Admin
from app.engine.tenants.whole import WholeTenants
from app.language import catalog as languages
from app.registry.catalog import Catalog
from app.registry.endpoints import Endpoints
from app.registry.keys import Keys
from app.registry.tenants import FOLLOW_SECONDS, Tenants
from app.store.store import Store
from app.transports.providers import Providers
from app.views import metrics

DRAIN_MARGIN_SECONDS = 5.0
SWEEP_SECONDS = 1.0
IDLE_GRANTS_SECONDS = 600.0


def drain_seconds(config: Config) -> float:
    """How long a stop waits for the calls in flight."""
    return max((connection.timeout for connection in config.connections.values()), default=0) + DRAIN_MARGIN_SECONDS


class Gateway(Engine):
    def __init__(self, store: Store, catalog: Catalog, providers: Providers, clock: Clock, tenants: Tenants) -> None:
        super().__init__(store, catalog, providers, clock)
        config = catalog.config
        self.tenants, self.keys, self.secrets = tenants, Keys(config.keys, tenants), providers.secrets
        self._judges = [Judge(config.judge)] if config.judge else []
        self.statements = self._statements()
        self.deliveries = Deliveries(catalog, Endpoints(catalog, tenants), store)
        self.admin = Admin(catalog, tenants, clock)
        self.whole_tenants = WholeTenants(self.admin, tenants, store)
        self.eraser = Eraser(store, self.ledger)
        self.receipts = Receipts(catalog, self.effects, store, clock)
        self._background = Background(self, self.deliveries)
        self.exposure = Exposure(catalog, providers)
        self.stopping = False

    @property
    def config(self) -> Config:
        return self.catalog.config

    def _statements(self) -> Statements:
        judge = self._judges[-1] if self.config.judge else None
        return Statements(self.config, self.effects, self.ledger, judge, self.conversations)

    async def adopt_config(self) -> None:
        await super().adopt_config()
        await self.receipts.publish(self.config)

    async def reload(self, loaded: Loaded) -> None:
        """Run under another config from now on. Effects that exist keep the definitions that they have."""
        former, config = self.config, loaded.config
        # What can fail comes first, and leaves the former config in force.
        coming = Catalog(loaded, self.store.definitions, self.secrets)
        await coming.publish()
        await Neighbourhood(coming, self.store, self.clock).alias_older_effects()
        await self.receipts.publish(config)
        # Nothing is awaited in this step, so no request sees half of each config.
        self.secrets.add(*configured_secrets(config), *loaded.secrets)
        self.catalog.use(loaded)
        self.keys.use(config.keys)
        self.tenants.use_keys(config.encryption_keys)
        self.providers.links.use(config)
        languages.use(loaded.catalogs)
        if config.judge and config.judge != former.judge:
            self._judges.append(Judge(config.judge))
        self.statements = self._statements()
        metrics.start_at_zero(self.catalog.current)

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        """Open to the database and providers, with no work of its own going on."""
        await self.store.db.open()
        try:
            yield
        finally:
            await self.providers.close()
            await self.deliveries.close()
            await self.tenants.close()
            for judge in self._judges:
                await judge.close()
            await self.store.db.close()

    @asynccontextmanager
    async def running(self, *, work: bool = True) -> AsyncIterator[None]:
        """Starts with the database down, too. The caller has called `adopt_config`."""
        async with self.connected(), self.exposure.kept_fresh():
            metrics.start_at_zero(self.catalog.current)
            steps = [self._follow_tenants, *((self._sweep, self._renew_grants) if work else ())]
            loops = [asyncio.create_task(repeat(step)) for step in steps]
            self._background.start(work=work)
            try:
                yield
            finally:
                self.begin_stopping()
                for loop in loops:
                    loop.cancel()
                seconds = drain_seconds(self.config)
                await asyncio.gather(self.tasks.finish(seconds), self._background.finish(seconds), asyncio.wait(loops))

    def begin_stopping(self) -> None:
        """Answer the waiting callers and begin nothing new. Writes in flight go on until `running` ends."""
        self.stopping = True
        self.waiters.release_all()
        self.driver.stopping = True
        self._background.stop_taking_work()

    async def _follow_tenants(self) -> float:
        await self.tenants.catch_up()
        await self.providers.links.close_retired()
        return FOLLOW_SECONDS

    async def _sweep(self) -> float:
        await self.eraser.sweep()
        return 0 if await self.whole_tenants.sweep() else SWEEP_SECONDS

    async def _renew_grants(self) -> float:
        return SWEEP_SECONDS if await self.providers.links.refresh_idle() else IDLE_GRANTS_SECONDS
