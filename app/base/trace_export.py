"""Makes and exports the spans. Only `traces.start` imports this, since the SDK is an optional extra."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
from opentelemetry.sdk.trace.sampling import Decision
from opentelemetry.trace import (
    Link,
    NonRecordingSpan,
    Span,
    SpanContext,
    SpanKind,
    StatusCode,
    TraceFlags,
    get_current_span,
    set_span_in_context,
)
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from app.base.traces import Attributes, Traced


class _Ids(RandomIdGenerator):
    chosen: SpanContext | None = None

    def generate_trace_id(self) -> int:
        return self.chosen.trace_id if self.chosen else super().generate_trace_id()

    def generate_span_id(self) -> int:
        return self.chosen.span_id if self.chosen else super().generate_span_id()


def _callers(traceparent: str | None) -> Context:
    return TraceContextTextMapPropagator().extract({"traceparent": traceparent or ""}, Context())


def _describe(span: Span, intent: Traced, more: Attributes) -> None:
    about = {"effect_id": intent.id, "tenant": intent.tenant, "action": intent.action, "connection": intent.connection}
    for name, value in {**about, **more}.items():
        if value is not None:
            span.set_attribute(f"readback.{name}", value if isinstance(value, bool) else str(value))


class Exporter:
    def __init__(self) -> None:
        is_named = os.environ.get("OTEL_SERVICE_NAME") or "service.name" in OTELResourceDetector().detect().attributes
        resource = Resource.create({} if is_named else {"service.name": "readback-gateway"})
        self._ids = _Ids()
        self._provider = TracerProvider(resource=resource, id_generator=self._ids)
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer("readback-gateway")

    def close(self) -> None:
        self._provider.shutdown()

    def _submit_span(self, intent: Traced) -> SpanContext:
        """The same on every replica, and so is the sampler's decision, which goes by the trace's id."""
        digest, callers = hashlib.sha256(intent.id.encode()).digest(), _callers(intent.traceparent)
        trace_id = get_current_span(callers).get_span_context().trace_id or int.from_bytes(digest[:16])
        is_sampled = (
            self._provider.sampler.should_sample(callers, trace_id, "submit").decision is Decision.RECORD_AND_SAMPLE
        )
        return SpanContext(trace_id, int.from_bytes(digest[16:24]), False, TraceFlags(int(is_sampled)))

    @contextmanager
    def span(self, name: str, intent: Traced) -> Iterator[Attributes]:
        parent = set_span_in_context(NonRecordingSpan(self._submit_span(intent)), Context())
        span = self._tracer.start_span(name, parent, SpanKind.INTERNAL if name == "gates" else SpanKind.CLIENT)
        attributes: Attributes = {}
        try:
            yield attributes
        except Exception as error:
            # Only the type, since a message may quote an input or a provider. A gate that must wait is no failure.
            attributes["ended_by"] = type(error).__name__
            if name != "gates":
                span.set_status(StatusCode.ERROR)
            raise
        finally:
            _describe(span, intent, attributes)
            span.end()

    def submitted(
        self, intent: Traced, began_at: float, traceparent: str | None, attributes: Attributes, *, is_new: bool
    ) -> None:
        first = self._submit_span(intent)
        self._ids.chosen = first if is_new else None
        try:
            span = self._tracer.start_span(
                "submit",
                _callers(intent.traceparent if is_new else traceparent),
                SpanKind.SERVER,
                links=() if is_new else [Link(first)],
                start_time=int(began_at * 1e9),
            )
        finally:
            self._ids.chosen = None
        _describe(span, intent, attributes | {"replayed": not is_new})
        span.end()
