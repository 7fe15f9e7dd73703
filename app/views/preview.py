"""What a submit would do, as callers see it."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from app.core import gates
from app.core.changes import copied
from app.core.effect import Effect, GateKind, Reason, Status
from app.core.gates import Ask, Defer, Hold, Stop, Verdict
from app.language.sentences import say
from app.views.effect import view_of
from app.views.schemas import EffectView
from app.views.shapes import Shape

_OUTCOMES = {
    "unknown": (Status.UNKNOWN, Reason.NO_REPLY),
    "pending": (Status.PENDING, Reason.PROVIDER_WORKING),
    "rejected": (Status.REJECTED, Reason.PROVIDER_REFUSED),
    "confirmed": (Status.CONFIRMED, Reason.READ_MATCHED),
}


class GateVerdict(Shape):
    kind: str = Field(examples=["before"])
    name: str | None
    verdict: Literal["open", "holds", "needs_approval", "stops", "not_asked"]
    detail: str | None
    """The approval's summary, the `else` of a requirement, or why a read could not run."""


class Sentences(Shape):
    """What the agent could say. Wording that needs the provider's record is shown as the stock sentence."""

    first: str
    """Once the gates have been asked."""
    unknown: str
    pending: str
    rejected: str
    confirmed: str


class Preview(Shape):
    would_send: bool
    """No twin and no gate is in the way, as things are now."""
    request: dict[str, Any] | None
    """The write, without headers or credentials. Null if the caller makes it, or it needs a read that failed."""
    gates: list[GateVerdict]
    twin: EffectView | None
    """The effect for which a submit would be refused as a duplicate."""
    sentences: Sentences


def _said(verdict: Verdict | None) -> tuple[str, str | None]:
    match verdict:
        case Hold():
            return "holds", None
        case Defer(why):
            return "holds", why.evidence.get("error")
        case Ask(summary=summary):
            return "needs_approval", summary
        case Stop(detail=detail):
            return "stops", detail
    return "open", None


def _gate(kind: GateKind, verdicts: Mapping[GateKind, Verdict | None]) -> dict[str, Any]:
    verdict = verdicts.get(kind)
    word, detail = _said(verdict) if kind in verdicts else ("not_asked", None)
    return {
        "kind": kind,
        "name": verdict.gate.name if verdict and verdict.gate else None,
        "verdict": word,
        "detail": detail,
    }


def preview_of(
    effect: Effect,
    request: dict[str, Any] | None,
    verdicts: Mapping[GateKind, Verdict | None],
    twin: Effect | None,
    confirmed: str | None,
    now: float,
) -> dict[str, Any]:
    first = next(filter(None, verdicts.values()), None)
    obeyed = gates.obey(effect, first, now) if first else None
    # These states are only worded, never stored, so they need no transition.
    imagined = {
        name: copied(
            effect, {"status": status, "reason": reason, "sentence": confirmed if name == "confirmed" else None}
        )
        for name, (status, reason) in _OUTCOMES.items()
    }
    return {
        "would_send": first is None and twin is None,
        "request": request,
        "gates": [_gate(kind, verdicts) for kind in gates.ORDER],
        "twin": twin and view_of(twin),
        "sentences": {"first": say(obeyed.effect if obeyed else effect)} | {n: say(one) for n, one in imagined.items()},
    }
