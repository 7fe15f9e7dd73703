"""What a call to a provider can show. The transports make these; the transitions judge them."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from app.core.effect import Difference, MatchedBy, Reason


@dataclass(frozen=True, kw_only=True)
class Accepted:
    reference: str | None = None
    record_key: str | None = None
    pending: bool = False
    reply: dict[str, Any] | None = None
    evidence: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Refused:
    detail: str | None = None
    internal: bool = False
    """Our own credentials or configuration are at fault, which is no business of the customer's."""
    evidence: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Undelivered:
    """The write provably took no effect, so it may be sent again."""

    reason: Reason
    retry_after: float | None = None
    evidence: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Lost:
    """The write may have arrived."""

    reason: Reason = Reason.NO_REPLY
    evidence: dict[str, Any] = field(default_factory=dict)


Outcome = Accepted | Refused | Undelivered | Lost


class ReadResult(StrEnum):
    UNAVAILABLE = "could_not_check"

    MATCHED = "matched"
    UNCOMPARED = "nothing_compared"
    WORKING = "provider_working"
    FAILED = "provider_failed"
    DIFFERED = "differed"
    MISSING = "missing"

    FOUND = "found"
    NOT_FOUND = "not_found"
    SEVERAL = "multiple_matches"
    UNPROVEN = "unproven_match"
    UNFINISHED = "unfinished"


LOOKUP_RESULTS = frozenset(
    {ReadResult.FOUND, ReadResult.NOT_FOUND, ReadResult.SEVERAL, ReadResult.UNPROVEN, ReadResult.UNFINISHED}
)
EXCUSABLE = frozenset({ReadResult.FAILED, ReadResult.DIFFERED, ReadResult.MISSING, ReadResult.WORKING})
"""The results that a later write of ours may account for."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    """The result of one round of reads, or of one look-up."""

    result: ReadResult
    started_at: float
    under: str | None = None
    """The reference that the effect had when the check began."""
    mismatches: tuple[Difference, ...] = ()
    detail: str | None = None
    by_reference: bool = False
    sentence: str | None = None
    milestone: str | None = None
    proven: tuple[str, ...] = ()
    candidates: tuple[str, ...] = ()
    record_key: str | None = None
    matched_by: MatchedBy | None = None
    is_twins_record: bool = False
    """The record that the reply or the look-up named was made by this effect's twin."""
    retry_after: float | None = None
    evidence: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Later:
    """What later effects on the same subject mean for this one."""

    under_way: bool = False
    """One of them may yet settle without a person."""
    in_doubt: frozenset[str] = frozenset()
    """This effect's fields that an unsettled later write, which may have been sent, sets too."""
    covered: frozenset[str] = frozenset()
    """This effect's fields that confirmed later effects have set."""
    ended: bool = False
    """One of them has done away with the record."""


NONE_LATER = Later()


MAX_MATCHES = 20


@dataclass
class Search:
    """What a look-up came across, before it is judged."""

    matches: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By reference: the `item`, `record` and `page` that each was seen in."""
    pages: int = 0
    items: int = 0
    fetches: int = 0
    obstacle: str | None = None
    """Why the search did not reach the end of the list."""
    retry_after: float | None = None
    calls: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Preconditions:
    """What an action's `before` reads showed. `obstacle` names the read at which they ended, if one was in the way."""

    records: dict[str, Any] = field(default_factory=dict)
    """The value of `before`, as far as the rest of the action uses it."""
    seen: tuple[str, ...] = ()
    obstacle: str | None = None
    error: str | None = None
    """Why that read could not run. Without an error, the read ran and forbids the write."""
    retry_after: float | None = None
    detail: str | None = None
    sentence: str | None = None
    calls: list[dict[str, Any]] = field(default_factory=list)
