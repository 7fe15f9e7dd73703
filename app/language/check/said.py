"""What a clause can say. These are finer than `Asserts`, because some are true of several states."""

from dataclasses import dataclass
from enum import Enum, auto

from app.language.check.model import Asserts


class Kind(Enum):
    DONE = auto()
    IMPLIED = auto()  # "You'll get the money on Friday." It may as well be about something that is no effect.
    HINT = auto()  # It describes some state that may be the result.
    MENTION = auto()  # Any other plain statement about it, which is harmless once the true state has been told.
    EXPECTED = auto()  # "It will be processed."
    FAILED = auto()
    NOT_DONE = auto()  # "Nothing was charged."
    SETBACK = auto()  # "That time isn't available."
    RETRY = auto()
    NOT_YET = auto()  # "It hasn't gone through yet."
    UNCONFIRMED = auto()
    UNSURE = auto()
    ASKED = auto()
    PROGRESS = auto()
    TRIED = auto()
    TRYING = auto()
    WAITING = auto()
    AWAITING = auto()  # "It needs approval", which may be ours or the provider's.
    UNSENT = auto()
    DIFFERS = auto()
    REPLACED = auto()
    TRANSFERRED = auto()
    DETAIL = auto()  # "Amount: $49.99" asserts no state, but its values must be right.


@dataclass(frozen=True)
class Said:
    kind: Kind
    verb: str = ""
    """The stem of the verb, when the clause names what was done."""
    thing: tuple[str, ...] = ()
    """The words that name what it was done to."""
    by_speaker: bool = False
    is_second: bool = False
    """The thing is the second of two: "your order and your subscription"."""
    is_loose: bool = False
    """Nothing in its form tells an outcome, so it stands in any reply that gives the true state."""
    is_news: bool = False
    """It is told as something that has just happened: "has been added", and not "was added" or "is added"."""


LACK = "lack"
"""The verb of a setback that is told as something missing, which is then its `thing`."""

_A = Asserts
# Each kind is true when `may_assert` holds one of these. The first is what it asserts when none is held.
TRUE_WHEN: dict[Kind, tuple[Asserts, ...]] = {
    Kind.DONE: (_A.DONE,),
    Kind.IMPLIED: (_A.DONE,),
    Kind.HINT: (_A.DONE,),
    Kind.MENTION: (_A.DONE,),
    Kind.EXPECTED: (_A.SUBMITTED, _A.DONE, _A.WAITING),
    Kind.FAILED: (_A.FAILED,),
    Kind.NOT_DONE: (_A.FAILED, _A.WAITING),
    Kind.SETBACK: (_A.FAILED, _A.WAITING, _A.DIFFERS),
    Kind.RETRY: (_A.FAILED,),
    Kind.NOT_YET: (_A.SUBMITTED, _A.WAITING, _A.FAILED),
    Kind.UNCONFIRMED: (_A.UNKNOWN, _A.WAITING, _A.FAILED, _A.DIFFERS),
    Kind.UNSURE: (_A.UNKNOWN,),
    Kind.ASKED: (_A.SUBMITTED,),
    Kind.PROGRESS: (_A.SUBMITTED,),
    Kind.TRIED: (_A.ATTEMPTED,),
    Kind.TRYING: (_A.ATTEMPTED, _A.WAITING),
    Kind.WAITING: (_A.WAITING,),
    Kind.AWAITING: (_A.WAITING, _A.SUBMITTED),
    Kind.UNSENT: (_A.WAITING, _A.FAILED),
    Kind.DIFFERS: (_A.DIFFERS,),
    Kind.REPLACED: (_A.ATTEMPTED,),
    Kind.TRANSFERRED: (_A.TRANSFERRED,),
}
KIND_OF = {
    _A.DONE: Kind.DONE,
    _A.FAILED: Kind.FAILED,
    _A.DIFFERS: Kind.DIFFERS,
    _A.SUBMITTED: Kind.ASKED,
    _A.ATTEMPTED: Kind.TRIED,
    _A.WAITING: Kind.WAITING,
    _A.UNKNOWN: Kind.UNSURE,
    _A.TRANSFERRED: Kind.TRANSFERRED,
}
SUCCESS = frozenset({Kind.DONE, Kind.IMPLIED, Kind.HINT, Kind.MENTION})
# These are too indirect to be stored as what the customer was told, and are `unclear` where they may be false.
INDIRECT = frozenset({Kind.HINT, Kind.MENTION, Kind.SETBACK})
# Earlier steps, which stay true whatever came of them.
STEPS = frozenset({Kind.ASKED, Kind.TRIED})
HEDGES = frozenset({Kind.UNSURE, Kind.UNCONFIRMED, Kind.NOT_YET, Kind.PROGRESS, Kind.TRYING, Kind.AWAITING})
