"""What an effect's page works out for its reader: whether the customer knows, and how the candidates compare. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from app.core.claims import may_assert
from app.core.effect import Effect, Resolution
from app.core.observations import Finding, ReadResult
from app.interfaces.console.timeline import compared

_VERDICTS = {
    ReadResult.MATCHED: ("good", "Matches"),
    ReadResult.DIFFERED: ("bad", "Differs"),
    ReadResult.MISSING: ("bad", "No such record"),
    ReadResult.FAILED: ("bad", "Failed at the provider"),
    ReadResult.WORKING: ("plain", "Not finished"),
    ReadResult.UNCOMPARED: ("plain", "Nothing to compare"),
}
_NO_OUTCOME = {"attempted", "transferred"}


@dataclass(frozen=True)
class Told:
    tone: str
    answer: str
    statement: dict[str, Any] | None = None
    """The latest recorded message that spoke of the effect."""


def told(effect: Effect, statements: Sequence[dict[str, Any]]) -> Told:
    """Only a recorded message counts, or the word of whoever closed the case."""
    last = statements[-1] if statements else None
    if effect.correction_owed:
        return Told("bad", "No. They heard something untrue", last)
    standing = next((one for one in reversed(statements) if set(one["data"]["asserts"]) - _NO_OUTCOME), None)
    if standing and set(standing["data"]["asserts"]) - _NO_OUTCOME <= set(may_assert(effect)):
        return Told("good", "Yes" if effect.settled else "Yes, that it is not settled", standing)
    if (case := effect.handoff) and case.resolution is Resolution.CLOSED:
        return Told("plain", f"Not on record. {case.resolved_by} closed the case", last)
    if effect.purged:
        return Told("plain", "No longer on record")
    return Told("doubt", "Not of how it stands now" if last else "No message is on record", last)


def is_doubled(effect: Effect, twins: Sequence[Effect]) -> bool:
    """Until a person has closed the case. A retry has none of its own: the first effect's is about them both."""
    cases = [one for one in (effect, *twins) if one.handoff]
    return effect.may_exist_twice and (not cases or any(one.open_handoff for one in cases))


@dataclass(frozen=True)
class Candidate:
    reference: str
    tone: str
    verdict: str
    remark: str | None
    rows: list[dict[str, Any]]


def candidate(reference: str, finding: Finding | None) -> Candidate:
    if finding is None or finding.result not in _VERDICTS:
        cause = finding.evidence.get("error") if finding else "The provider did not answer in time."
        return Candidate(reference, "doubt", "Could not be read", cause, [])
    return Candidate(reference, *_VERDICTS[finding.result], finding.detail, compared(finding.evidence))
