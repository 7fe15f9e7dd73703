"""Everything that is kept in Postgres, by subject."""

from app.store.budgets import Budgets
from app.store.catches import Catches
from app.store.commits import Commits
from app.store.conversations import StoredConversations
from app.store.definitions import Definitions
from app.store.deliveries import StoredDeliveries
from app.store.digests import Digests
from app.store.effects import StoredEffects
from app.store.erasures import Erasures
from app.store.gauges import Gauges
from app.store.grants import Grants
from app.store.outages import Outages
from app.store.outbox import Outbox
from app.store.pauses import StoredPauses
from app.store.pool import Database
from app.store.rates import Rates
from app.store.receipt_keys import ReceiptKeys
from app.store.related import RelatedEffects
from app.store.sessions import StoredSessions
from app.store.tenant_data import TenantData
from app.store.tenants import StoredTenants


class Store:
    """Every call can raise Unavailable."""

    def __init__(self, db: Database, outbox: Outbox) -> None:
        self.db = db
        self.commits = Commits(db, outbox)
        self.effects = StoredEffects(db)
        self.related = RelatedEffects(db)
        self.conversations = StoredConversations(db, outbox)
        self.budgets = Budgets(db)
        self.pauses = StoredPauses(db)
        self.definitions = Definitions(db)
        self.deliveries = StoredDeliveries(db)
        self.rates = Rates(db)
        self.grants = Grants(db)
        self.sessions = StoredSessions(db)
        self.tenants = StoredTenants(db)
        self.tenant_data = TenantData(db)
        self.erasures = Erasures(db)
        self.receipt_keys = ReceiptKeys(db)
        self.digests = Digests(db)
        self.catches = Catches(db)
        self.gauges = Gauges(db)
        self.outages = Outages(db, outbox)
