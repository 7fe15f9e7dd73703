"""Builds the real engine on the simulation's store, HTTP client and clock."""

from contextlib import asynccontextmanager
from functools import cache

import orjson

from app.commands.wiring import secrets_of, wire
from app.config.load import loads
from app.engine.background.worker import Worker
from app.engine.engine import Engine
from app.registry.catalog import Catalog
from app.store.migrate import migrate
from app.store.timers import Timers
from app.transports.links import Links
from app.transports.providers import Providers
from tests.chaos import actions
from tests.simulation.network import ToolSession
from tests.support.gateway import KEYS

BASE_URL = "https://provider.example"
WINDOW_SECONDS = 60
EDITIONS = 3
SECOND_AGENT = {"name": "night-agent", "tenant": "acme", "role": "agent", "token": "night-agent-token-0123456789"}


@cache
def config(edition):
    """The second edition renames an action and lets operators exceed a budget. The third also changes a twin key."""
    source = actions.config(BASE_URL, 0, window=f"{WINDOW_SECONDS}s", per_second=5) | {"keys": [*KEYS, SECOND_AGENT]}
    if edition > 0:
        source["actions"]["reserve"] = source["actions"].pop("book")
        source["actions"]["spend"]["budgets"][0]["over"] = "approval"
    if edition > 1:
        source["actions"]["pay"]["duplicates"]["key"] = "input.wish"
    return loads(orjson.dumps(source), "simulation.yaml", {})


def key_of(name):
    return next(key for key in config(0).config.keys if key.name == name)


def new_engine(edition, store, http_client, clock):
    async def dial(connection, _token):
        return ToolSession(http_client, connection)

    loaded = config(edition)
    secrets = secrets_of(loaded)
    providers = Providers(Links(loaded.config, store, secrets, lambda: http_client, dial=dial), secrets, clock)
    return Engine(store, Catalog(loaded, store.definitions, secrets), providers, clock)


def new_worker(engine):
    worker = Worker(engine, engine.providers.links.circuits.health, deliveries=None)
    worker._timers = engine.store.timers
    return worker


@asynccontextmanager
async def real_store(database_url):
    await migrate(database_url)
    gateway = wire(config(0), database_url)
    async with gateway.connected():
        gateway.store.timers = Timers(gateway.store.db)
        yield gateway.store
