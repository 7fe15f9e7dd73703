"""Outbound events that are about no single effect, such as a conversation's case or an outage.

A receiver that was written for the effects' events may fail on a type that it has not met. So these go only to Slack,
and to endpoints that name them in `types`. In the table, `effect_id` holds an id that is no effect's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from app.base.clock import iso
from app.config.model import Endpoint
from app.store.outbox import event_id

ONLY_ON_REQUEST = frozenset({"conversation.handoff_accepted", "conversation.handoff_resolved"})
"""Slack is sent the others unless it lists its own types."""

ANNOUNCE = """
announced AS (
    INSERT INTO deliveries (id, tenant, endpoint, effect_id, number, type, payload, state, attempts,
        created_at, next_attempt_at)
    SELECT d.id, d.tenant, d.endpoint, d.about, d.number, d.type, d.payload, 'pending', 0, now(), now()
    FROM stored, json_to_recordset(:announcements::text::json)
        AS d(id text, tenant text, endpoint text, about text, number int, type text, payload json)
)"""
"""Part of a `Named` statement. It stores `deliveries_of` an announcement if the part called `stored` gives a row."""


@dataclass(frozen=True, kw_only=True)
class Announcement:
    type: str
    tenant: str
    about: str
    """An id that does not start with `eff_`."""
    number: int
    at: float
    data: dict[str, Any]
    """It must have `text`, for Slack, and `path`, of a console page."""
    queue: str | None = None


def _wants(endpoint: Endpoint, one: Announcement) -> bool:
    if endpoint.tenant != one.tenant or (one.queue and endpoint.queues and one.queue not in endpoint.queues):
        return False
    if endpoint.types is not None:
        return one.type in endpoint.types
    return endpoint.format == "slack" and one.type not in ONLY_ON_REQUEST


def deliveries_of(one: Announcement, endpoints: Sequence[Endpoint]) -> list[dict[str, Any]]:
    payload = {"type": one.type, "timestamp": iso(one.at), "data": {"number": one.number, **one.data}}
    common = {"tenant": one.tenant, "about": one.about, "number": one.number, "type": one.type, "payload": payload}
    return [
        {"id": event_id(one.about, one.number, endpoint, one.at), "endpoint": endpoint.name, **common}
        for endpoint in endpoints
        if _wants(endpoint, one)
    ]
