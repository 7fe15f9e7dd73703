"""The console's words for the gateway's codes. A tone picks a colour, and always comes with an icon and a word."""

from app.core.effect import OPERATORS_WORD, Cause, Effect, GateKind, Resolution, Status
from app.store.inbox import Rank

STATUSES = {
    Status.AWAITING_APPROVAL: ("ask", "hand"),
    Status.QUEUED: ("plain", "clock"),
    Status.SENDING: ("plain", "arrow"),
    Status.UNKNOWN: ("doubt", "question"),
    Status.PENDING: ("plain", "clock"),
    Status.ACKNOWLEDGED: ("plain", "dots"),
    Status.CONFIRMED: ("good", "check"),
    Status.CONTRADICTED: ("bad", "alert"),
    Status.REJECTED: ("bad", "cross"),
    Status.CANCELED: ("plain", "cross"),
    Status.SUPERSEDED: ("plain", "arrow"),
}
CAUSES = {
    Cause.AGENT: "A person was asked for",
    Cause.DEADLINE: "Still unsettled at its deadline",
    Cause.MULTIPLE_MATCHES: "Several records match",
    Cause.BAD_NEWS: "Bad news came after the agent's last answer",
    Cause.CORRECTION: "The customer was told something untrue",
    Cause.DISAGREEMENT: "New evidence disagrees with an earlier outcome",
    Cause.PAUSED: "Held by a pause past its deadline",
    Cause.OPERATOR: "An operator stepped in",
}
RESOLUTIONS = {
    Resolution.CONFIRMED: "A read confirmed it",
    Resolution.HAPPENED: "An operator says that it happened",
    Resolution.DID_NOT_HAPPEN: "An operator says that it did not happen",
    Resolution.CUSTOMER_TOLD: "The customer was told",
    Resolution.CLOSED: "An operator closed it",
    Resolution.NO_LONGER_NEEDED: "It was no longer needed",
}
GATES = {
    GateKind.AFTER: "the earlier step",
    GateKind.BEFORE: "the check",
    GateKind.APPROVAL: "the approval",
    GateKind.BUDGET: "the budget",
    GateKind.PAUSE: "the pause of",
    GateKind.LANE: "the earlier write",
    GateKind.RATE: "the rate limit of",
}
RANKS = {
    Rank.OUTAGE: "Outages",
    Rank.OVERDUE: "Overdue",
    Rank.CORRECTION: "Corrections owed",
    Rank.CONTRADICTED: "Contradicted",
    Rank.APPROVAL: "Awaiting approval",
    Rank.UNOWNED: "Other cases with no owner",
    Rank.OWNED: "Cases with an owner",
    Rank.CHECKING: "Unknown, with no case",
    Rank.WITHOUT_CASE: "No open case, newest first",
}


def gate_of(kind: GateKind, name: str | None) -> str:
    return f"{GATES[kind]} {name or ''}".strip()


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def words(code: object) -> str:
    return str(code).replace("_", " ")


def is_operators_word(effect: Effect) -> bool:
    return effect.reason in OPERATORS_WORD
