"""Builds a gateway from a config, on Postgres, real providers and the real clock."""

from app.base.clock import Clock
from app.base.sealing import Sealer
from app.base.secrets import Secrets
from app.config.load import Loaded
from app.config.secrets import configured_secrets
from app.engine.gateway import Gateway
from app.language import catalog as languages
from app.registry.catalog import Catalog
from app.registry.endpoints import Endpoints
from app.registry.tenants import Tenants
from app.store.definitions import Definitions
from app.store.outbox import Outbox
from app.store.pool import Database
from app.store.store import Store
from app.store.tenants import StoredTenants
from app.transports.links import Links
from app.transports.providers import Providers


def secrets_of(loaded: Loaded) -> Secrets:
    return Secrets([*configured_secrets(loaded.config), *loaded.secrets])


def wire(loaded: Loaded, database_url: str, *, behind_pooler: bool = False) -> Gateway:
    config, secrets, clock = loaded.config, secrets_of(loaded), Clock()
    languages.use(loaded.catalogs)
    db = Database(database_url, config.limits.database_connections, behind_pooler=behind_pooler)
    tenants = Tenants(StoredTenants(db), Sealer(config.encryption_keys))
    catalog = Catalog(loaded, Definitions(db), secrets, tenants)
    store = Store(db, Outbox(Endpoints(catalog, tenants).of))
    providers = Providers(Links(config, store, secrets, tenants=tenants), secrets, clock)
    return Gateway(store, catalog, providers, clock, tenants)
