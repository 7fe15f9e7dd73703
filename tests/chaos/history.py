"""What a run of the campaign or the simulation leaves for the checker. All times come from the run's own clock."""

from collections import Counter
from dataclasses import dataclass, field

NEVER = float("inf")

# Kinds of write. `actions.py` has an action for each.
CREATES = ("book", "pay", "text", "note", "spend", "own", "tool", "fire")
BOOK, PAY, TEXT, NOTE, SPEND, OWN, TOOL, FIRE = CREATES
UPDATE, DELETE = "update", "delete"
REVISE, VOID = "revise", "void"
OTHER_NAMES = {"reserve": BOOK} | dict.fromkeys(("restore", "amend", REVISE, VOID), UPDATE)


@dataclass(slots=True)
class Write:
    """A write as the provider saw it arrive. `wish` names what the customer wanted, whichever effect carries it."""

    at: float
    effect: str
    kind: str
    wish: str
    fate: str
    record: str | None = None
    """The record that it made or changed. None if it changed nothing."""
    failed_at: float | None = None
    reverted_at: float | None = None
    is_wrong: bool = False
    """The provider kept something other than what was asked for."""


@dataclass(slots=True)
class Read:
    """A read that the gateway made for an effect, and what the provider showed."""

    at: float
    effect: str
    shown: str
    """Of a record: done, working, failed or missing. Of a list: listed. Of an order: open or closed. Or else: fault."""
    record: str | None = None
    wish: str | None = None
    """The wish that the record fulfils."""


@dataclass(slots=True)
class Standing:
    """The gateway's account of an effect."""

    id: str
    key: str
    kind: str
    wish: str
    subject: str
    status: str
    reason: str
    settled: bool
    submitted_by: str = "support-agent"
    attempts: int = 1
    reference: str | None = None
    may_assert: tuple[str, ...] = ()
    safe_to_retry: bool = False
    case: str | None = None
    """`open`, or how its latest case was resolved."""
    is_unchecked: bool = False
    """It says that its latest check could not run."""

    @classmethod
    def of(cls, view):
        claim, case = view["claim"], view["handoff"]
        return cls(
            view["id"],
            view["idempotency_key"],
            OTHER_NAMES.get(view["action"], view["action"]),
            wish_of(view),
            view["input"]["subject"],
            str(view["status"]),
            str(view["reason"]),
            view["settled"],
            view["submitted_by"],
            view["attempts"],
            view["reference"],
            tuple(map(str, claim["may_assert"])),
            claim["safe_to_retry"],
            case and str(case["resolution"] if case["state"] == "resolved" else "open"),
            view["check_error"] is not None,
        )


def wish_of(request):
    """The same text to another contact is another wish."""
    return request["input"]["wish"] + (request.get("customer") or {}).get("contact", "")


@dataclass(slots=True)
class Call:
    """A request of an agent or an operator. One that got no answer may have taken effect all the same."""

    verb: str
    """`submit`, `get`, `pause`, `resume`, the last part of a route under an effect, or `event` if nobody asked."""
    asked_at: float = 0
    at: float = NEVER
    code: int | None = None
    effect: Standing | None = None
    about: str | None = None
    """The effect, or the action that is paused."""
    key: str | None = None
    body: dict | None = None
    who: str = "support-agent"
    over_mcp: bool = False
    sent_nothing: bool = False
    """The answer was an error which said so."""
    hung_up: bool = False
    """The caller left, and the gateway may not have noticed."""
    edition: int = 0
    """Which version of the config served it."""


@dataclass(slots=True)
class Limits:
    """What the config promises. Durations are seconds."""

    budget: int = 0
    budget_per: float = NEVER
    approval_above: int = 0
    settle: float = 1
    transit: float = 15
    """The longest that a write takes from its gates to the provider's record, a frozen replica's included."""


@dataclass(slots=True)
class History:
    limits: Limits = field(default_factory=Limits)
    writes: list[Write] = field(default_factory=list)
    reads: list[Read] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    final: list[Standing] = field(default_factory=list)
    inbox: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """Exceptions in the replicas' logs, replicas that died unbidden, and waits that ran out."""
    happened: Counter = field(default_factory=Counter)
    required: dict[str, int] = field(default_factory=dict)
    """The least that must have happened for the run to count."""
