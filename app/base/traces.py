"""OpenTelemetry spans, which are exported when the standard `OTEL_*` variables name a receiver.

All of an effect's spans are children of its submit span, on whichever replica and however much later they are made.
Nothing is stored for that: the submit span's ids are worked out from the effect's id and its `traceparent`.
"""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Protocol

from app.base.logs import log

if TYPE_CHECKING:
    from app.base.trace_export import Exporter

Attributes = dict[str, str | bool | None]


class Traced(Protocol):
    """What a span shows of an intent. It holds no input, and nothing that a provider said."""

    @property
    def id(self) -> str: ...
    @property
    def tenant(self) -> str: ...
    @property
    def action(self) -> str: ...
    @property
    def connection(self) -> str: ...
    @property
    def traceparent(self) -> str | None: ...


_exporter: "Exporter | None" = None
_OFF: AbstractContextManager[Attributes] = nullcontext({})


def is_wanted(environ: Mapping[str, str]) -> bool:
    chosen = [name.strip() for name in environ.get("OTEL_TRACES_EXPORTER", "").lower().split(",") if name.strip()]
    if environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true" or (chosen and "otlp" not in chosen):
        return False
    return bool(
        chosen or environ.get("OTEL_EXPORTER_OTLP_ENDPOINT") or environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
    )


def start() -> None:
    global _exporter
    if not is_wanted(os.environ):
        return
    protocol = os.environ.get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or os.environ.get("OTEL_EXPORTER_OTLP_PROTOCOL")
    if protocol not in (None, "", "http/protobuf"):
        log.warning("traces.off", cause=f"spans are exported only as http/protobuf, and the protocol is {protocol}")
        return
    try:
        from app.base.trace_export import Exporter
    except ImportError:
        log.warning("traces.off", cause="OTEL_* names a receiver, but readback-gateway[traces] is not installed")
    else:
        _exporter = Exporter()


def stop() -> None:
    """Sends what is waiting, so it blocks."""
    global _exporter
    exporter, _exporter = _exporter, None
    if exporter:
        exporter.close()


def span(name: str, intent: Traced) -> AbstractContextManager[Attributes]:
    """One piece of work on an effect. What the block puts in the dict becomes the span's attributes."""
    return _OFF if _exporter is None else _exporter.span(name, intent)


def submitted(
    intent: Traced, began_at: float, traceparent: str | None, attributes: Attributes, *, is_new: bool
) -> None:
    """The span of a request that has just been answered with an effect. A repeat's is linked to the first one's."""
    if _exporter:
        _exporter.submitted(intent, began_at, traceparent, attributes, is_new=is_new)
