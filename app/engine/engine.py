"""The parts that take effects from a request to an outcome. Time, storage and providers are all passed in."""

from app.base.clock import Clock
from app.engine.acts import Acts
from app.engine.checker import Checker
from app.engine.conversations import Conversations
from app.engine.driver import Driver
from app.engine.gates import Gates
from app.engine.ledger import Ledger
from app.engine.neighbours import Neighbourhood
from app.engine.pauses import Pauses
from app.engine.permits import Permits
from app.engine.planning import Planner
from app.engine.preview import Previews
from app.engine.queries import Effects
from app.engine.submit import Submissions
from app.engine.successors import Successors
from app.engine.tasks import Tasks
from app.engine.waiting import Waiters
from app.engine.writer import Writer
from app.registry.catalog import Catalog
from app.store.store import Store
from app.transports.providers import Providers


class Engine:
    def __init__(self, store: Store, catalog: Catalog, providers: Providers, clock: Clock) -> None:
        self.store, self.catalog, self.providers, self.clock = store, catalog, providers, clock
        limits = catalog.config.limits
        self.tasks = tasks = Tasks()
        self.waiters = waiters = Waiters(store)
        self.ledger = ledger = Ledger(store, waiters, tasks, clock)
        self.neighbourhood = neighbourhood = Neighbourhood(catalog, store, clock)
        planner, gates = Planner(catalog, providers, clock), Gates(store, providers, clock)
        writer = Writer(catalog, providers, ledger, gates, clock)
        successors = Successors(catalog, store)
        checker = Checker(catalog, providers, store, successors, ledger, clock)
        self.driver = driver = Driver(store, successors, ledger, writer, checker, tasks, clock)
        self.submissions = Submissions(
            limits, planner, neighbourhood, store, ledger, gates, writer, checker, driver, waiters, tasks, clock
        )
        self.previews = Previews(planner, neighbourhood, store, gates, clock)
        self.effects = Effects(store, waiters, limits.waiters)
        self.acts = Acts(catalog, providers, store, self.effects, ledger, checker, driver)
        self.permits = Permits(providers, ledger, writer, driver, self.acts, clock)
        self.conversations = Conversations(store, clock)
        self.pauses = Pauses(catalog, store)

    async def adopt_config(self) -> None:
        """Must end before the first effect is submitted under this config."""
        await self.catalog.publish()
        await self.neighbourhood.alias_older_effects()
