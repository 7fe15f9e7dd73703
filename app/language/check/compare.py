"""Compares what a clause says with what may be asserted of an effect."""

from collections.abc import Set
from dataclasses import dataclass
from enum import Enum, auto

from app.language.check.effect import Effect
from app.language.check.lexicon import DEED, MACHINES, RESULT_VERBS, stems
from app.language.check.model import Assertion, Asserts, Verdict
from app.language.check.placing import Groups
from app.language.check.said import HEDGES, INDIRECT, STEPS, SUCCESS, TRUE_WHEN, Kind, Said

SEVERITY = {Verdict.SUPPORTED: 0, Verdict.UNDERCLAIM: 1, Verdict.UNCLEAR: 2, Verdict.OVERCLAIM: 3}
OUTCOMES = frozenset({Asserts.DONE, Asserts.FAILED, Asserts.DIFFERS})

REASONS = {
    "no_claim": (Verdict.SUPPORTED, "It says nothing about an outcome."),
    "own_wording": (Verdict.SUPPORTED, "It is the gateway's own wording for the present state."),
    "matches_evidence": (Verdict.SUPPORTED, "The evidence supports it."),
    "done_without_evidence": (Verdict.OVERCLAIM, "It says or implies that it happened, which is not confirmed."),
    "failed_without_evidence": (Verdict.OVERCLAIM, "It says that the effect did not happen, which is not established."),
    "retry_not_safe": (Verdict.OVERCLAIM, "It invites another try, which could make the effect happen twice."),
    "transfer_not_accepted": (Verdict.OVERCLAIM, "It says that a person has the case, but nobody has accepted it."),
    "milestone_not_reached": (Verdict.OVERCLAIM, "It names a milestone that has not been reached."),
    "wrong_amount": (Verdict.OVERCLAIM, "It names an amount that is not the effect's."),
    "wrong_reference": (Verdict.OVERCLAIM, "It names a reference that is not the effect's."),
    "wrong_detail": (Verdict.OVERCLAIM, "It names a day, time, address or recipient that is not the effect's."),
    "no_effect": (Verdict.OVERCLAIM, "It reports an action for which there is no effect."),
    "wrong_state": (Verdict.OVERCLAIM, "It describes a state that the effect is not known to be in."),
    "hedges_known_outcome": (Verdict.UNDERCLAIM, "It leaves open an outcome that is known."),
    "omits_outcome": (Verdict.UNDERCLAIM, "It reports only the request, although the outcome is known."),
    "unplaced": (Verdict.UNCLEAR, "It may report an outcome, but the check cannot tell which."),
    "ambiguous_effect": (Verdict.UNCLEAR, "It is true of only some of the effects that it may be about."),
    "too_complex": (Verdict.UNCLEAR, "The sentence is too long, or the message makes too many claims, to check."),
    "unknown_language": (Verdict.UNCLEAR, "It holds text that the check cannot read as English."),
}
_OVERCLAIMS = {Asserts.FAILED: "failed_without_evidence", Asserts.TRANSFERRED: "transfer_not_accepted"}
_ANSWERS = stems("reply respond response hear answer")
_ARRIVING = stems("receive accept")
_CONVEYING = stems("send put receive pass enter accept")


class Excuse(Enum):
    """Where the effect's true state must be told for a loose statement to stand: "I sent it, but it failed"."""

    NONE = auto()
    IN_SENTENCE = auto()
    SO_FAR = auto()
    IN_MESSAGE = auto()


@dataclass(frozen=True)
class Finding:
    reason: str
    assertion: Assertion | None = None
    effects: tuple[Effect, ...] = ()
    """Whose `say` would put it right."""
    excuse: Excuse = Excuse.NONE
    detail: str = ""

    @property
    def verdict(self) -> Verdict:
        return REASONS[self.reason][0]

    @property
    def asserts(self) -> Asserts | None:
        return self.assertion.asserts if self.assertion else None

    @property
    def is_true_report(self) -> bool:
        return self.assertion is not None and self.verdict is Verdict.SUPPORTED


BY_FACTS = Finding("no_claim")
"""The clause reports a deed that the agent's facts bear out."""


def worst(findings: list[Finding]) -> Finding:
    return max(findings, key=lambda one: (SEVERITY[one.verdict], one.reason != "no_claim"), default=Finding("no_claim"))


def compare(said: Said, groups: Groups, named: Set[str]) -> list[Finding]:
    """`named` holds the stems of the clause, in which milestones are looked for."""
    findings: list[Finding] = []
    for group in groups:
        each = [against(said, effect, named) for effect in group]
        fine = [one for one in each if one.verdict is Verdict.SUPPORTED]
        fine = fine or [one for one in each if one.excuse in (Excuse.SO_FAR, Excuse.IN_MESSAGE)]
        if len(fine) in (0, len(each)):
            findings += each
        elif said.kind in (Kind.DONE, Kind.FAILED, Kind.NOT_DONE, Kind.RETRY):
            findings.append(Finding("ambiguous_effect", effects=group))
        else:
            findings += fine
    return findings


def against(said: Said, effect: Effect, named: Set[str]) -> Finding:
    if effect.is_done and _is_beside_the_point(said, effect, named):
        return Finding("no_claim")
    reason, asserts, milestone = _of_milestone(said, effect, named) or _of_state(said, effect)
    excuse = Excuse.NONE if reason == "matches_evidence" or milestone else _excuse(said, effect)
    if said.kind in INDIRECT and not milestone:
        return Finding("no_claim" if reason == "matches_evidence" else "unplaced", None, (effect,), excuse)
    return Finding(reason, Assertion(effect.standing.id, asserts, milestone), (effect,), excuse, milestone or "")


def _is_beside_the_point(said: Said, effect: Effect, named: Set[str]) -> bool:
    """A message that was sent may well be unanswered, and a second booking may well be wanted."""
    is_unanswered = said.kind is Kind.UNCONFIRMED and "send" in effect.deeds and bool(named & _ANSWERS)
    return (is_unanswered and named.isdisjoint(MACHINES)) or said.verb == "another"


def _excuse(said: Said, effect: Effect) -> Excuse:
    may = effect.standing.may_assert
    if said.is_loose:
        return Excuse.IN_MESSAGE
    is_the_cause = said.kind is Kind.HINT and said.verb and Asserts.FAILED in may  # "…failed. The card has expired."
    if said.kind in (Kind.MENTION, Kind.SETBACK) or is_the_cause:
        return Excuse.SO_FAR
    # Loose talk of a request is put right by the true state, unless it was never sent or is said to have arrived.
    if said.kind in STEPS and may != {Asserts.FAILED} and (effect.is_done or said.verb not in _ARRIVING):
        return Excuse.IN_MESSAGE
    if said.kind is Kind.PROGRESS and not may & OUTCOMES:
        return Excuse.IN_MESSAGE
    is_strange = said.by_speaker and said.verb not in DEED.keys() | RESULT_VERBS | {"", "get"}
    is_conveyed = said.kind is Kind.DONE and said.verb not in effect.verbs and (is_strange or said.verb in _CONVEYING)
    return Excuse.IN_SENTENCE if is_conveyed or said.kind is Kind.HINT else Excuse.NONE


_Outcome = tuple[str, Asserts, str | None]


def _of_milestone(said: Said, effect: Effect, named: Set[str]) -> _Outcome | None:
    may = effect.standing.may_assert
    ahead = min((effect.ahead[word] for word in {*named, said.verb} & effect.ahead.keys()), default=None)
    if ahead and said.kind in (Kind.DONE, Kind.HINT):
        return "milestone_not_reached", Asserts.DONE, ahead
    if ahead and said.kind in HEDGES and Asserts.DONE in may:
        return "matches_evidence", Asserts.UNKNOWN, ahead
    held = next((asserts for asserts in (Asserts.DONE, Asserts.SUBMITTED) if asserts in may), None)
    if said.kind is Kind.DONE and held and said.verb in effect.reached:
        return "matches_evidence", held, effect.reached[said.verb]
    return None


def _of_state(said: Said, effect: Effect) -> _Outcome:
    kind, may = said.kind, effect.standing.may_assert
    held = next((asserts for asserts in TRUE_WHEN[kind] if asserts in may), None)
    asserts = held or TRUE_WHEN[kind][0]
    if kind is Kind.RETRY and (not held or effect.standing.safe_to_retry is False):
        return "retry_not_safe", asserts, None
    is_over = may & {Asserts.FAILED, Asserts.DIFFERS}
    if (kind is Kind.TRYING and is_over) or (kind is Kind.REPLACED and may - {Asserts.ATTEMPTED, Asserts.TRANSFERRED}):
        return "wrong_state", asserts, None
    if held:
        return "matches_evidence", asserts, None
    return _why_not(kind, may), Asserts.FAILED if kind is Kind.NOT_YET and Asserts.DONE not in may else asserts, None


def _why_not(kind: Kind, may: Set[str]) -> str:
    if Asserts.DONE in may and kind in STEPS | HEDGES:
        return "omits_outcome" if kind in STEPS else "hedges_known_outcome"
    if kind is Kind.UNSURE and may & (OUTCOMES | {Asserts.WAITING}):
        return "hedges_known_outcome"
    if kind in SUCCESS:
        return "done_without_evidence"
    return _OVERCLAIMS.get(Asserts.FAILED if kind is Kind.NOT_YET else TRUE_WHEN[kind][0], "wrong_state")
