"""The outbound events that a commit causes. They are stored by that same commit."""

from collections.abc import Callable, Sequence
from typing import Any

from app.base.clock import iso
from app.base.values import REDACTED, fingerprint
from app.config.model import Endpoint
from app.core.consequences import Commit
from app.core.effect import Effect
from app.views.effect import view_of
from app.views.outage import Outage, covers

FOR_A_TEAM = frozenset({"approval.needed", "handoff.requested", "handoff.overdue", "correction.owed"})
"""What a Slack endpoint is sent unless it lists its own types."""


def wants(endpoint: Endpoint, kind: str, effect: Effect) -> bool:
    if endpoint.tenant != effect.intent.tenant or (endpoint.queues and effect.rules.queue not in endpoint.queues):
        return False
    return kind in endpoint.types if endpoint.types is not None else endpoint.format == "standard" or kind in FOR_A_TEAM


def event_id(about: str, number: int, endpoint: Endpoint, at: float) -> str:
    """The time keeps an id from being used twice if the database is ever restored to an earlier state."""
    return f"evt_{int(at * 1000):012x}{fingerprint(about, number, endpoint.name)[:20]}"


def outside_view(effect: Effect) -> dict[str, Any]:
    """A sensitive input can turn up reworded in any sentence or read, so all of those are withheld along with it."""
    view, intent = view_of(effect), effect.intent
    if not intent.sensitive:
        return view
    withheld = {
        "input": {name: REDACTED if name in intent.sensitive else value for name, value in intent.input.items()},
        "subject": REDACTED if intent.subject_is_sensitive else intent.subject,
        "mismatches": [{"field": one.field, "expected": REDACTED, "observed": REDACTED} for one in effect.mismatches],
        "candidates": [],
        "doubles": [],
        "claim": view["claim"] | {"say": REDACTED, "must_not_claim": []},
    }
    withheld |= {name: view[name] and REDACTED for name in ("detail", "correction", "reference", "check_error")}
    if view["approval"]:
        withheld["approval"] = view["approval"] | {"note": None, "summary": view["approval"]["summary"] and REDACTED}
    if view["handoff"]:
        withheld["handoff"] = view["handoff"] | {"note": None, "resolution_note": None, "known": [], "candidates": []}
    return view | withheld


class Outbox:
    def __init__(self, own: Callable[[str], Sequence[Endpoint]]) -> None:
        """`own` gives a tenant's endpoints, as this process knows them."""
        self._own = own
        self.elsewhere: Sequence[Endpoint] = ()
        """The endpoints of replicas on another config. They deliver what this process stores for them."""
        self.outages: Sequence[Outage] = ()

    def endpoints_of(self, tenant: str) -> list[Endpoint]:
        by_name = {one.name: one for one in (*self.elsewhere, *self._own(tenant)) if one.tenant == tenant}
        return list(by_name.values())

    def _is_old_news(self, endpoint: Endpoint, kind: str, effect: Effect) -> bool:
        """People who were told of an outage get no message for each of its cases. A program still gets every event."""
        if endpoint.format != "slack" or kind not in ("handoff.requested", "handoff.overdue"):
            return False
        was_told = endpoint.types is None or "outage.started" in endpoint.types
        return was_told and any(covers(outage, effect) for outage in self.outages)

    def deliveries(self, commit: Commit) -> list[dict[str, Any]]:
        effect = commit.effect
        endpoints = self.endpoints_of(effect.intent.tenant) if commit.notices else ()
        wanted = [
            (number, kind, one)
            for number, kind in enumerate(commit.notices, effect.notices - len(commit.notices) + 1)
            for one in endpoints
            if wants(one, kind, effect) and not self._is_old_news(one, kind, effect)
        ]
        if not wanted:
            return []
        data = {"effect": outside_view(effect), "previous_status": commit.before.status if commit.before else None}
        return [
            {
                "id": event_id(effect.id, number, endpoint, effect.updated_at),
                "endpoint": endpoint.name,
                "number": number,
                "type": kind,
                "payload": {"type": kind, "timestamp": iso(effect.updated_at), "data": {"number": number, **data}},
            }
            for number, kind, endpoint in wanted
        ]
