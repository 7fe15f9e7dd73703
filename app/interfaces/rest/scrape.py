"""A scrape: every process's counters, and gauges read from the database through its partial indexes."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily, InfoMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector

from app.core.effect import FINAL, Status
from app.engine.background.loops import hash_of
from app.engine.gateway import Gateway
from app.store.pool import Unavailable
from app.store.replicas import Replicas
from app.views import metrics
from app.views.outage import Outage

_MEANINGS = {
    "handoffs_requested": "Cases that nobody has accepted.",
    "handoffs_accepted": "Cases that an owner is working on.",
    "handoffs_overdue": "Cases that nobody accepted in time.",
    "corrections_owed": "Effects of which a customer was told something that is now untrue.",
    "oldest_unknown_seconds": "How long ago the oldest unknown effect was sent.",
    "oldest_due_seconds": "How long the most overdue piece of background work has waited.",
    "events_undelivered": "Outbound events whose retries ran out.",
}


@dataclass
class _Snapshot:
    families: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.families


def _by_connection(name: str, meaning: str, values: dict[str, int]) -> Metric:
    family = GaugeMetricFamily(f"readback_{name}", meaning, labels=["connection"])
    for connection, value in values.items():
        family.add_metric([connection], value)
    return family


def _health(connections: Iterable[str], outages: list[Outage]) -> list[Metric]:
    """A tenant's own account gets no label, since there may be thousands."""
    down = Counter((one.connection, bool(one.realm)) for one in outages if one.recovered_at is None)
    return [
        _by_connection(
            "connection_up",
            "0 during an outage of the connection's shared account.",
            {name: int(not down[name, False]) for name in connections},
        ),
        _by_connection(
            "connection_accounts_down",
            "Tenants' and end users' own accounts that have an outage.",
            {name: down[name, True] for name in connections},
        ),
    ]


async def _gauges(gateway: Gateway) -> list[Metric]:
    up = "readback_database_up", "Whether the database answered this scrape, and would take a write."
    store, actions = gateway.store, gateway.catalog.current
    try:
        await store.db.ping()
        stored, backlog = await store.gauges.unsettled(), await store.gauges.backlog()
        configs = await Replicas(store.db).configs_in_use()
    except Unavailable:
        return [GaugeMetricFamily(*up, value=0)]
    counts = {(action, str(status)): 0 for action in actions for status in Status if status not in FINAL}
    unsettled = GaugeMetricFamily("readback_effects_unsettled", "Effects not yet settled.", labels=["action", "status"])
    for labels, count in (counts | stored).items():
        unsettled.add_metric(labels, count)
    return [
        GaugeMetricFamily(*up, value=1),
        unsettled,
        *(GaugeMetricFamily(f"readback_{name}", meaning, value=backlog[name]) for name, meaning in _MEANINGS.items()),
        *_health(gateway.catalog.config.connections, list(store.commits.outbox.outages)),
        GaugeMetricFamily("readback_configs_in_use", "Different configs among the running processes.", value=configs),
    ]


async def scrape(gateway: Gateway) -> bytes:
    registry = metrics.REGISTRY
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    config = InfoMetricFamily("readback_config", "The hash of this process's config.", {"hash": hash_of(gateway)})
    return generate_latest(registry) + generate_latest(_Snapshot([config, *await _gauges(gateway)]))
