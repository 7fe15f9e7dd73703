"""For whom, and how urgently, the present task calls a provider. A circuit shares out its slots by this."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import Enum, auto


class Need(Enum):
    WRITE = auto()
    """A write, or a `before` read that it waits for."""
    FIRST_READ = auto()
    """A read that somebody is probably waiting for."""
    POLL = auto()


@dataclass(slots=True)
class Demand:
    tenant: str = ""
    effect_id: str = ""
    need: Need = Need.FIRST_READ
    is_repeat: bool = False
    """While the provider is down, a first try still goes, and a repeat goes only as the probe."""
    patience: float | None = None
    """How long a call may wait for its turn, if that is to be less than usual."""
    was_held: bool = False
    """Set when one of our own limits has turned a call away."""


_CURRENT: ContextVar[Demand | None] = ContextVar("demand", default=None)


def current() -> Demand:
    return _CURRENT.get() or Demand()


@contextmanager
def calling_for(demand: Demand) -> Iterator[Demand]:
    """It travels with the task, so that no transport has to hand it down to each of its calls.

    A demand within another has that one's patience, and tells it if it was held.
    """
    if outer := _CURRENT.get():
        demand.patience = outer.patience
    token = _CURRENT.set(demand)
    try:
        yield demand
    finally:
        _CURRENT.reset(token)
        if outer:
            outer.was_held |= demand.was_held
