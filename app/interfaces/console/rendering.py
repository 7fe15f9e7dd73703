"""Templates and static files. Every value is escaped, and no template marks one as safe."""

import hashlib
import json
import time
import unicodedata
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined

from app.base.values import clean, shorten
from app.core.effect import Effect, GateKind, Intent, Status
from app.core.handoffs import is_overdue
from app.engine.outbound import MAX_REPLAYS
from app.interfaces.console import labels
from app.store.inbox import MAX_GROUP
from app.store.search import MAX_QUERY_CHARS
from app.views import brief, outage
from app.views.operator_schemas import MAX_NOTE_CHARS

_MEDIA_TYPES = {
    "console.css": "text/css",
    "report.css": "text/css",
    "console.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}
ASSETS = {name: ((Path(__file__).parent / "static" / name).read_bytes(), kind) for name, kind in _MEDIA_TYPES.items()}
ASSETS_VERSION = hashlib.sha256(b"".join(content for content, _ in ASSETS.values())).hexdigest()[:12]


def _moment(at: str | float) -> datetime:
    return datetime.fromisoformat(at) if isinstance(at, str) else datetime.fromtimestamp(at, UTC)


def utc(at: str | float, pattern: str = "%d %b %Y, %H:%M:%S UTC") -> str:
    return _moment(at).strftime(pattern)


def span(seconds: float) -> str:
    minutes = int(abs(seconds) // 60)
    if minutes < 60:
        return f"{minutes} min" if minutes else "under a minute"
    return (
        f"{minutes // 60} h {minutes % 60} min".removesuffix(" 0 min")
        if minutes < 48 * 60
        else f"{minutes // 1440} days"
    )


def relative(at: str | float) -> str:
    seconds = time.time() - _moment(at).timestamp()
    return f"in {span(seconds)}" if seconds < 0 else f"{span(seconds)} ago" if seconds >= 60 else "just now"


def _visible(text: str) -> str:
    """Spell out the characters that draw nothing or reorder their neighbours: an approver must see what is there."""
    if text.replace("\n", "").isprintable():
        return text
    hidden = {one for one in set(text) - {"\n"} if unicodedata.category(one) in ("Cc", "Cf", "Cs", "Zl", "Zp")}
    return text.translate({ord(one): json.dumps(one)[1:-1] for one in hidden})


def as_json(value: Any) -> str:
    return _visible(json.dumps(value, ensure_ascii=False, indent=2))


def as_text(value: Any) -> str:
    return _visible(value) if isinstance(value, str) and value else as_json(value)


def preview(intent: Intent) -> str:
    """The short inputs on one line. A list is read over shoulders, so the sensitive ones wait for the effect's page."""
    parts = [
        f"{as_text(name)}: {as_text(value)}"
        for name, value in intent.input.items()
        if name not in intent.sensitive and isinstance(value, str | int | float) and len(str(value)) <= 40
    ]
    return shorten(" · ".join(parts), 160)


def _summary(effect: Effect) -> str | None:
    return effect.approval.summary if effect.approval and effect.status is Status.AWAITING_APPROVAL else None


def headline(effect: Effect) -> str:
    """A summary is free to quote a sensitive input, and a list is read over shoulders."""
    summary = None if effect.intent.sensitive else _summary(effect)
    return as_text(summary or effect.intent.subject or effect.intent.action)


def byline(effect: Effect) -> str:
    if effect.status is not Status.AWAITING_APPROVAL or (effect.gate and effect.gate.kind is GateKind.BUDGET):
        return brief.why(effect)
    is_summed_up = _summary(effect) and not effect.intent.sensitive
    return as_text(effect.intent.subject or brief.why(effect)) if is_summed_up else preview(effect.intent)


def address(path: str, **query: str | int | None) -> str:
    encoded = urlencode({name: value for name, value in query.items() if value})
    return f"/console{path}?{encoded}" if encoded else f"/console{path}"


def conversation_path(conversation: str) -> str:
    return f"/conversations/{quote(conversation, safe='')}"


_TEMPLATES = Environment(
    loader=PackageLoader("app.interfaces.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(
    utc=utc,
    relative=relative,
    span=span,
    as_json=as_json,
    as_text=as_text,
    headline=headline,
    byline=byline,
    words=labels.words,
    counted=labels.counted,
)
_TEMPLATES.globals.update(
    labels=labels,
    why=brief.why,
    outage_sentence=outage.sentence,
    address=address,
    is_overdue=is_overdue,
    now=time.time,
    version=ASSETS_VERSION,
    conversation_path=conversation_path,
    MAX_GROUP=MAX_GROUP,
    MAX_REPLAYS=MAX_REPLAYS,
    MAX_NOTE_CHARS=MAX_NOTE_CHARS,
    MAX_QUERY_CHARS=MAX_QUERY_CHARS,
)


def render(template: str, values: dict[str, Any]) -> str:
    return clean(_TEMPLATES.get_template(template).render(values))
