"""A change to an effect: its new values, with the evidence and the spending that are committed with them."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from app.core.effect import Effect


@dataclass(frozen=True)
class Event:
    """One entry of an effect's evidence."""

    type: str
    data: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Spend:
    """An amount that an attempt takes from a budget. Two that take the same `number` cannot both be committed."""

    budget_key: str
    number: int
    amount: Decimal
    per: float


class Change:
    """What a transition decides: the effect as it should be, and the evidence for that."""

    __slots__ = ("effect", "events", "spends")

    def __init__(self, effect: Effect, *events: Event, spends: tuple[Spend, ...] = ()) -> None:
        self.effect, self.events, self.spends = effect, events, spends


def changed(effect: Effect, **changes: Any) -> Effect:
    """A copy with other values. A change of status or reason goes through `transitions.moved` instead."""
    if "status" in changes or "reason" in changes:
        raise TypeError("only a transition changes the status")
    return copied(effect, changes)


def copied(effect: Effect, changes: dict[str, Any]) -> Effect:
    """`dataclasses.replace`, which is ten times slower on a class this wide, and is called often for each write."""
    copy = object.__new__(Effect)
    copy.__dict__.update(effect.__dict__)
    copy.__dict__.update(changes)
    if len(copy.__dict__) != len(effect.__dict__):
        raise TypeError(f"an effect has no {set(changes) - set(effect.__dict__)}")
    return copy
