"""The report's figures, and which of them an effect counts in."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from app.core.effect import MatchedBy, Resolution, Status


class Figure(StrEnum):
    ACCEPTED_THEN_CONTRADICTED = "accepted_then_contradicted"
    REPLIES_LOST = "replies_lost"
    REPLIES_RECOVERED = "replies_recovered"
    DUPLICATES_REFUSED = "duplicates_refused"
    CLAIMS_STOPPED = "claims_stopped"
    CLAIMS_SENT = "claims_sent"
    CORRECTIONS_OWED = "corrections_owed"
    CORRECTIONS_MADE = "corrections_made"
    CORRECTIONS_OPEN = "corrections_open"
    CASES_OPENED = "cases_opened"
    TIME_TO_CONFIRM = "time_to_confirm"
    TIME_TO_OWNER = "time_to_owner"


class Baseless(StrEnum):
    """The figures of messages that reported a deed with no effect behind it."""

    STOPPED = "baseless_stopped"
    SENT = "baseless_sent"


TIMES = (Figure.TIME_TO_CONFIRM, Figure.TIME_TO_OWNER)
COUNTS = tuple(figure for figure in Figure if figure not in TIMES)
AGAIN, WITHIN = "+", "@"
"""A mark is a status or a figure. `figure+` is a further time for the same effect, and `figure@250` a time in ms."""

_SECOND, _MINUTE, _HOUR, _DAY = 1000, 60_000, 3_600_000, 86_400_000
STEPS_MS = (
    *(10, 15, 20, 25, 30, 40, 50, 60, 80, 100, 120, 150, 200, 250, 300, 400, 500, 600, 800),
    *(int(n * _SECOND) for n in (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50)),
    *(int(n * _MINUTE) for n in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50)),
    *(int(n * _HOUR) for n in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 12, 15, 20)),
    *(int(n * _DAY) for n in (1, 1.5, 2, 3, 4, 5, 7)),
)
"""Times are rounded up to these, so that they can be added up by day, and "within" is always true of them."""

_FOUND_BY_US = (MatchedBy.REPLY, MatchedBy.MARKER, MatchedBy.CONTENT, MatchedBy.STATE)


class Entry(NamedTuple):
    """One entry of the evidence. Its `data` is empty once retention has been."""

    type: str
    status: str
    at: float
    data: Mapping[str, Any]


@dataclass(frozen=True)
class History:
    state: Mapping[str, Any]
    """The effect as it is stored, by any release."""
    evidence: Sequence[Entry] = ()
    """Oldest first. Only the entries that TYPES and STATUSES name are needed."""
    catches: Sequence[str] = ()
    """A figure for each duplicate and each unfounded claim."""


TYPES = ("reply", "correction_owed", "statement", "handoff_requested", "handoff_accepted", "handoff_resolved")
STATUSES = (Status.UNKNOWN, Status.CONTRADICTED)


def rounded_up(seconds: float) -> int:
    ms = seconds * 1000
    at = bisect_left(STEPS_MS, ms)
    return STEPS_MS[at] if at < len(STEPS_MS) else -int(-ms // _DAY) * _DAY


def _is_acceptance(entry: Entry) -> bool:
    if entry.type != "reply":
        return False
    return entry.data["result"] == "accepted" if entry.data else entry.status in (Status.ACKNOWLEDGED, Status.PENDING)


def _was_contradicted_by_read(evidence: Sequence[Entry]) -> bool:
    """A read that follows an operator's "did not happen" carries the status too, and did not cause it."""
    for entry in evidence:
        if entry.status == Status.CONTRADICTED and entry.type in ("read", "operator_resolved"):
            return entry.type == "read"
    return False


def _is_loss(entry: Entry) -> bool:
    is_end_of_attempt = entry.type in ("reply", "lease_expired") and not _is_acceptance(entry)
    return is_end_of_attempt and entry.status == Status.UNKNOWN


def _puts_right(entry: Entry) -> bool:
    if entry.type == "statement":
        return not entry.data or bool(entry.data["supported"] and entry.data["asserts"])
    return entry.type == "handoff_resolved" and entry.data.get("resolution") == Resolution.CLOSED


def _corrections(history: History) -> list[str]:
    """A correction also lapses when the evidence turns back, and then nobody has made it."""
    owed = [at for at, entry in enumerate(history.evidence) if entry.type == "correction_owed"]
    if history.state.get("correction_owed"):
        return [Figure.CORRECTIONS_OWED, Figure.CORRECTIONS_OPEN]
    if not owed:
        return []
    first, *later = history.evidence[owed[-1] :]
    was_good_news = first.status == Status.CONFIRMED
    is_made = any(_puts_right(entry) and (entry.status == Status.CONFIRMED) == was_good_news for entry in later)
    return [Figure.CORRECTIONS_OWED, Figure.CORRECTIONS_MADE] if is_made else [Figure.CORRECTIONS_OWED]


def _cases(evidence: Sequence[Entry]) -> list[str]:
    asked_at = None
    for entry in evidence:
        if entry.type == "handoff_requested":
            asked_at = entry.at
        elif entry.type == "handoff_accepted" and asked_at is not None:
            return [Figure.CASES_OPENED, f"{Figure.TIME_TO_OWNER}{WITHIN}{rounded_up(entry.at - asked_at)}"]
    return [] if asked_at is None else [Figure.CASES_OPENED]


def marks_of(history: History) -> list[str]:
    """What the effect adds to the report. Its status comes first."""
    state, evidence = history.state, history.evidence
    marks = [state["status"]]
    if state.get("confirmed_at") and state.get("sent_at") and not state.get("vouched"):
        marks.append(f"{Figure.TIME_TO_CONFIRM}{WITHIN}{rounded_up(state['confirmed_at'] - state['sent_at'])}")
    if _was_contradicted_by_read(evidence) and any(map(_is_acceptance, evidence)):
        marks.append(Figure.ACCEPTED_THEN_CONTRADICTED)
    if any(map(_is_loss, evidence)):
        marks.append(Figure.REPLIES_LOST)
        if state.get("matched_by") in _FOUND_BY_US and state["status"] != Status.UNKNOWN:
            marks.append(Figure.REPLIES_RECOVERED)
    marks += _corrections(history) + _cases(evidence)
    for figure in sorted(set(history.catches)):
        marks += [figure, *[figure + AGAIN] * (history.catches.count(figure) - 1)]
    return marks


def with_earlier(marks: Sequence[str], earlier: Sequence[str]) -> list[str]:
    """For a purged effect: what was known while its evidence was whole stays known."""
    kept = (Figure.ACCEPTED_THEN_CONTRADICTED, Figure.CORRECTIONS_MADE)
    return [*marks, *(mark for mark in earlier if mark in kept and mark not in marks)]


def is_notable(marks: Sequence[str]) -> bool:
    """Whether there is more to say than the outcome, and how soon it was confirmed."""
    return any(not mark.startswith(Figure.TIME_TO_CONFIRM) for mark in marks[1:])


@dataclass
class Tally:
    """The marks of many effects, added up."""

    marks: Counter[str] = field(default_factory=Counter)

    @property
    def effects(self) -> int:
        return sum(self.marks[status] for status in Status)

    def times(self, figure: str) -> int:
        return self.marks[figure] + self.marks[figure + AGAIN]

    def spread(self, figure: Figure) -> list[tuple[int, int]]:
        """Milliseconds, and how many effects took that long. The shortest come first."""
        start = figure + WITHIN
        return sorted((int(mark[len(start) :]), n) for mark, n in self.marks.items() if n and mark.startswith(start))


def within(spread: Sequence[tuple[int, int]], percent: int) -> float | None:
    """The seconds within which at least this share of the effects came."""
    total, seen = sum(count for _, count in spread), 0
    for ms, count in spread:
        seen += count
        if seen * 100 >= total * percent:
            return ms / 1000
    return None
