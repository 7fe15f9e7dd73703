"""Which record at the provider is an effect's own: what a look-up establishes, and what undoes that."""

from app.core.cases import with_case
from app.core.changes import Change, Event, changed
from app.core.effect import Cause, Effect, MatchedBy, Reason, Status
from app.core.observations import Finding, ReadResult
from app.core.transitions import Trigger, moved

MAX_AUDITS = 3

_UNMATCHED = {
    ReadResult.NOT_FOUND: Reason.NOT_FOUND,
    ReadResult.SEVERAL: Reason.MULTIPLE_MATCHES,
    ReadResult.UNPROVEN: Reason.UNPROVEN_MATCH,
}


def reopened(effect: Effect, trigger: Trigger, reason: Reason, now: float) -> Effect:
    """Move to an open status. If the effect had settled, the wait that now begins needs its own end."""
    after = moved(effect, trigger, reason, mismatches=(), detail=None, failure_reported=False)
    if after.settled:
        return changed(after, deadline_at=None)
    return changed(after, deadline_at=now + effect.rules.deadline, polls=0, slow_reads=0) if effect.settled else after


def without_pick(effect: Effect) -> Effect:
    """Forget a reference that did not turn out to be this effect's, so that the look-ups can go on."""
    return changed(
        effect, reference=None, record_key=None, matched_by=None, record_seen=False, doubt=None, finding=None
    )


def needs_own_record(effect: Effect) -> bool:
    """A provider may answer an intended second effect with the record of the first, which then proves nothing."""
    return (
        effect.intent.second and effect.intent.lane is None and effect.rules.needs_reference and not effect.record_seen
    )


def _found(effect: Effect, finding: Finding, now: float) -> Effect:
    found = changed(
        effect,
        reference=finding.candidates[0],
        record_key=finding.record_key,
        matched_by=finding.matched_by,
        record_seen=True,
        candidates=(),
        doubles=(),
        observed_at=now,
        polls=0,
        slow_reads=0,
    )
    if effect.status is Status.CONFIRMED or effect.status is Status.PENDING:
        return found
    reason = Reason.RECORD_FOUND if effect.rules.judges else Reason.NOTHING_TO_COMPARE
    return reopened(found, Trigger.RECORD_FOUND, reason, now)


def looked_up(effect: Effect, finding: Finding, now: float) -> Effect:
    result = finding.result
    if result is ReadResult.FOUND:
        return _found(effect, finding, now)
    is_news = not set(finding.candidates) <= set(effect.candidates)
    if effect.reason is Reason.OPERATOR_DID_NOT_HAPPEN and is_news:
        effect = reopened(effect, Trigger.RECORD_UNCERTAIN, _UNMATCHED.get(result, Reason.UNPROVEN_MATCH), now)
    if result is ReadResult.UNFINISHED:
        return changed(effect, candidates=finding.candidates or effect.candidates)
    is_doubled = result is ReadResult.SEVERAL and finding.matched_by is MatchedBy.MARKER
    effect = changed(effect, candidates=finding.candidates, doubles=finding.candidates if is_doubled else ())
    if effect.settled:
        return effect
    if finding.is_twins_record:
        effect = without_pick(effect)
    if effect.status is Status.UNKNOWN or result is not ReadResult.NOT_FOUND:
        effect = moved(effect, Trigger.RECORD_UNCERTAIN, _UNMATCHED[result])
    # A record that may be this effect's own rules out a replay for good.
    effect = changed(effect, replay_after=None) if finding.candidates else effect
    needs_person = result is ReadResult.SEVERAL or (finding.is_twins_record and is_news)
    return with_case(effect, Cause.MULTIPLE_MATCHES, now) if needs_person else effect


def audited(effect: Effect, finding: Finding, now: float) -> Change | None:
    """Take in the last look-up of a confirmed effect. A second record with its marker opens a case."""
    if effect.audit_at is None:
        return None
    event = Event("audit", {"result": finding.result, **finding.evidence})
    after = changed(effect, audit_at=None, audits=effect.audits + 1)
    records = tuple(dict.fromkeys(filter(None, (effect.reference, *finding.candidates))))
    if len(records) > 1 and not set(records) <= set(effect.doubles):
        return Change(with_case(changed(after, doubles=records), Cause.MULTIPLE_MATCHES, now), event)
    if finding.result in (ReadResult.UNFINISHED, ReadResult.UNAVAILABLE) and after.audits < MAX_AUDITS:
        after = changed(after, audit_at=now + max(effect.rules.poll_max, finding.retry_after or 0))
    return Change(after, event)
