"""Reads an effect back: the action's reads in order, then its later milestones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from app.actions.expectations import Compared, compare_all
from app.actions.expressions import ExpressionError, Scope
from app.actions.model import Action
from app.actions.requests import Milestone, Read
from app.actions.scopes import check_scope
from app.actions.templates import Template
from app.core.effect import Difference, Effect, MatchedBy
from app.core.observations import Finding, ReadResult
from app.language.wording import sentence_for
from app.transports.errors import CannotCheck
from app.transports.fetcher import Fetcher
from app.transports.values import answered, detail_of

MAX_VALUE_CHARS = 1000
MAX_SENTENCE_CHARS = 1000


@dataclass(frozen=True)
class Round:
    result: ReadResult
    scope: Scope
    mismatches: tuple[Difference, ...] = ()
    detail: str | None = None
    by_reference: bool = False
    sentence: str | None = None
    milestone: str | None = None
    proven: tuple[str, ...] = ()
    unchecked: CannotCheck | ExpressionError | None = None
    """Why a later milestone could not be read."""


async def read_back(fetcher: Fetcher, action: Action, effect: Effect) -> Finding:
    started_at, fetcher.not_before = fetcher.started_at, effect.observed_at or 0.0
    try:
        scope, existed = check_scope(action, effect), _existed(action, effect)
        last = await read_all(fetcher, action, scope, existed, has_failed=effect.failure_reported)
    except (CannotCheck, ExpressionError) as error:
        return Finding(
            result=ReadResult.UNAVAILABLE,
            started_at=started_at,
            under=effect.reference,
            retry_after=error.retry_after if isinstance(error, CannotCheck) else None,
            evidence={"error": fetcher.secrets.text(str(error)), "calls": fetcher.trail},
        )
    return Finding(
        result=last.result,
        started_at=started_at,
        under=effect.reference,
        mismatches=last.mismatches,
        detail=last.detail,
        by_reference=last.by_reference,
        sentence=last.sentence,
        milestone=last.milestone,
        proven=last.proven,
        retry_after=last.unchecked.retry_after if isinstance(last.unchecked, CannotCheck) else None,
        evidence={"matched_by": effect.matched_by or "state", "calls": fetcher.trail}
        | ({"milestone": last.milestone} if last.milestone else {})
        | ({"milestone_error": fetcher.secrets.text(str(last.unchecked))} if last.unchecked else {})
        | ({"detail": last.detail} if last.detail else {}),
    )


async def read_all(
    fetcher: Fetcher, action: Action, scope: Scope, existed: Callable[[Read], bool], *, has_failed: bool = False
) -> Round:
    """`has_failed` says that an earlier read reported a failure. Raises CannotCheck or ExpressionError."""
    first = await _run(fetcher, action.reads, scope.plus(reads={}), existed)
    if first.result is not ReadResult.MATCHED:
        return first
    return await _furthest(fetcher, action, first.scope, existed, has_failed)


def _existed(action: Action, effect: Effect) -> Callable[[Read], bool]:
    """Whether a read's record is known to have been there. A wrong id or a lost permission gives a 404 too."""
    provider_knew_it = effect.matched_by not in (None, MatchedBy.CALLER, MatchedBy.OPERATOR)
    return lambda read: provider_knew_it or not action.sightings(read).isdisjoint(effect.before_seen)


async def _run(fetcher: Fetcher, reads: Sequence[Read], scope: Scope, existed: Callable[[Read], bool]) -> Round:
    has_compared = False
    for read in reads:
        if read.when and not read.when.holds(scope):
            continue
        response = await fetcher.get(read, scope)
        call = fetcher.trail[-1]
        call["name"] = read.name
        seen = answered(scope, response) if response else scope
        record = None if response is None else read.record.value(seen) if read.record else response.body
        if response is None or (read.record and record is None):
            if not read.expect_missing:
                return Round(ReadResult.MISSING, scope)
            if existed(read) and (response is None or read.can_show_absence):
                call["compared"] = [{"field": "exists", "expected": False, "observed": False, "same": True}]
                has_compared = True
            else:
                call["doubt"] = "the record is missing, but nothing shows that it was ever there"
            scope = scope.plus(reads=scope.variables["reads"] | {read.name: None})
            continue
        scope = seen.plus(record=record, reads=scope.variables["reads"] | {read.name: record})
        failed = read.failed_when is not None and read.failed_when.holds(scope)
        if failed or (read.done_when and not read.done_when.holds(scope)):
            call["record"] = fetcher.secrets.excerpt(record, MAX_VALUE_CHARS)
            detail = detail_of(read.detail, scope, fetcher.secrets)
            return Round(
                ReadResult.FAILED if failed else ReadResult.WORKING,
                scope,
                detail=detail,
                by_reference=read.by_reference,
            )
        compared, errors = compare_all(read.expect, scope)
        compared += [Compared("exists", False, True, False, "deletion")] if read.expect_missing else []
        excerpt = fetcher.secrets.excerpt
        shown = [
            (one, excerpt(one.expected, MAX_VALUE_CHARS), excerpt(one.observed, MAX_VALUE_CHARS)) for one in compared
        ]
        call["compared"] = [
            {"field": one.field, "expected": expected, "observed": observed, "same": one.same}
            for one, expected, observed in shown
        ]
        mismatches = tuple(
            Difference(one.field, expected, observed, fetcher.secrets.text(one.label, 100))
            for one, expected, observed in shown
            if not one.same
        )
        if mismatches:
            return Round(ReadResult.DIFFERED, scope, mismatches)
        if errors:
            raise CannotCheck("; ".join(errors))
        has_compared = has_compared or bool(compared)
    return Round(ReadResult.MATCHED if has_compared else ReadResult.UNCOMPARED, scope)


def _words(fetcher: Fetcher, action: Action, template: Template | None, scope: Scope) -> str | None:
    words = sentence_for(action, template, scope)
    return words and fetcher.secrets.text(words, MAX_SENTENCE_CHARS)


async def _furthest(
    fetcher: Fetcher, action: Action, scope: Scope, existed: Callable[[Read], bool], has_failed: bool
) -> Round:
    first = action.milestones[0].name if action.milestones else None
    result = Round(
        ReadResult.MATCHED, scope, sentence=_words(fetcher, action, action.wording.confirmed, scope), milestone=first
    )
    unchecked = None
    for milestone in action.milestones[1:]:
        try:
            own = await _run(fetcher, milestone.reads, scope, existed)
            if own.result is ReadResult.MISSING and has_failed:
                raise CannotCheck(f"the record of the milestone {milestone.name!r} is missing")
            outcome = _milestone(fetcher, action, milestone, own)
        except (CannotCheck, ExpressionError) as error:
            # An earlier milestone stands without a later one, but cannot undo the failure that a later one showed.
            if has_failed:
                raise
            unchecked = unchecked or error
            continue
        scope = scope.plus(reads=own.scope.variables["reads"])
        if outcome and outcome.result is ReadResult.FAILED:
            return outcome
        if outcome:
            result = replace(
                outcome, sentence=outcome.sentence or result.sentence, proven=result.proven + outcome.proven
            )
    return replace(result, unchecked=unchecked) if unchecked else result


def _milestone(fetcher: Fetcher, action: Action, milestone: Milestone, own: Round) -> Round | None:
    """What the milestone's own reads show: that it is reached, that it failed, or nothing yet."""
    scope = own.scope
    if own.result is ReadResult.MISSING:
        return None
    if own.result is ReadResult.FAILED or (milestone.failed_when and milestone.failed_when.holds(scope)):
        by_reference = any(read.by_reference for read in milestone.reads or action.reads)
        detail = detail_of(milestone.detail, scope, fetcher.secrets) or own.detail
        words = _words(fetcher, action, milestone.say_failed, scope)
        return Round(ReadResult.FAILED, scope, detail=detail, by_reference=by_reference, sentence=words)
    if own.result not in (ReadResult.MATCHED, ReadResult.UNCOMPARED) or not milestone.can_be_reached:
        return None
    if not (milestone.reached_when.holds(scope) if milestone.reached_when else own.result is ReadResult.MATCHED):
        return None
    words = _words(fetcher, action, milestone.say, scope)
    return Round(ReadResult.MATCHED, scope, sentence=words, milestone=milestone.name, proven=tuple(milestone.proves))
