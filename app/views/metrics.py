"""The counters and histograms that each process keeps. Every label comes from the config or from a fixed list."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, disable_created_metrics

from app.core.effect import Cause, Effect, Reason, Status

disable_created_metrics()  # type: ignore[no-untyped-call]

REGISTRY = CollectorRegistry()

_FAST = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_SLOW = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 900, 3600, 86400)
_CONTRADICTIONS = (
    Reason.PROVIDER_FAILED,
    Reason.MISMATCH,
    Reason.CHANGED_LATER,
    Reason.RECORD_MISSING,
    Reason.OPERATOR_DID_NOT_HAPPEN,
)


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(f"readback_{name}", meaning, labels, registry=REGISTRY)


def _histogram(name: str, meaning: str, buckets: tuple[float, ...], *labels: str) -> Histogram:
    return Histogram(f"readback_{name}", meaning, labels, buckets=buckets, registry=REGISTRY)


SUBMITTED = _counter("submissions_total", "Effects recorded.", "action")
EFFECTS = _counter("effects_total", "Times that an effect entered a status.", "action", "status")
CONTRADICTIONS = _counter("contradictions_total", "Times that an effect was contradicted.", "action", "reason")
HANDOFFS = _counter("handoffs_total", "Handoffs opened.", "cause")
GATES = _counter(
    "gate_verdicts_total", "Times that a gate began to hold a write, or stopped it.", "action", "gate", "status"
)
PROVIDER_ERRORS = _counter("provider_errors_total", "Calls that got no 2xx.", "connection", "purpose", "kind")
REFUSALS = _counter("refusals_total", "Requests that were answered with a problem.", "code")
MESSAGE_CHECKS = _counter("message_checks_total", "Draft replies checked.", "verdict")
WEBHOOKS = _counter("webhooks_total", "Webhooks received from providers.", "connection", "result")
DELIVERIES = _counter("event_deliveries_total", "Attempts to deliver an outbound event.", "endpoint", "result")
CONFIRMATION = _histogram("time_to_confirmation_seconds", "From the send to the first confirmation.", _SLOW, "action")
PROVIDER_LATENCY = _histogram("provider_request_seconds", "Calls to providers.", _FAST, "connection", "purpose")
LATENESS = _histogram("check_lateness_seconds", "How long after its time a piece of background work began.", _SLOW)


@cache
def _series(metric: Any, *labels: str) -> Any:
    return metric.labels(*labels)


def start_at_zero(actions: Iterable[str]) -> None:
    """Prometheus cannot see the first increase of a series that was not there before it."""
    for cause in Cause:
        _series(HANDOFFS, cause)
    for action in actions:
        _series(SUBMITTED, action)
        _series(CONFIRMATION, action)
        for status in Status:
            _series(EFFECTS, action, status)
        for reason in _CONTRADICTIONS:
            _series(CONTRADICTIONS, action, reason)


def provider_call(connection: str, purpose: str, seconds: float) -> None:
    _series(PROVIDER_LATENCY, connection, purpose).observe(seconds)


def provider_error(connection: str, purpose: str, kind: str) -> None:
    _series(PROVIDER_ERRORS, connection, purpose, kind).inc()


def committed(before: Effect | None, after: Effect) -> None:
    action = after.intent.action
    if before is None:
        _series(SUBMITTED, action).inc()
    if before is None or before.status is not after.status:
        _series(EFFECTS, action, after.status).inc()
        if after.status is Status.CONTRADICTED:
            _series(CONTRADICTIONS, action, after.reason).inc()
    if after.gate and (before is None or (before.gate, before.status) != (after.gate, after.status)):
        _series(GATES, action, after.gate.kind, after.status).inc()
    if before and before.confirmed_at is None and after.confirmed_at and after.sent_at:
        # The two times may come from different replicas' clocks.
        _series(CONFIRMATION, action).observe(max(after.confirmed_at - after.sent_at, 0))
    if after.open_handoff and not (before and before.open_handoff):
        _series(HANDOFFS, after.open_handoff.cause).inc()
