"""The transitions that a read-back or a look-up causes, and the deadline that ends them."""

from app.base.values import fingerprint
from app.core.attempts import may_replay
from app.core.cases import with_case
from app.core.changes import Change, Event, changed
from app.core.effect import OPEN, OPERATORS_WORD, READABLE, Cause, Effect, MatchedBy, Reason, Status
from app.core.identity import looked_up, reopened, without_pick
from app.core.observations import EXCUSABLE, LOOKUP_RESULTS, NONE_LATER, Finding, Later, ReadResult
from app.core.schedule import CUE_GAP_SECONDS, SLOW_READS, WATCH_RETRIES, next_read
from app.core.transitions import Trigger, moved

_OURS = (MatchedBy.REPLY, MatchedBy.MARKER)
_EXCUSED = {"explained_by": "a later effect on this subject"}


def checked(effect: Effect, finding: Finding, now: float, later: Later = NONE_LATER, *, replay: bool = True) -> Change:
    """Take in a finding. One that began before the evidence already held is kept, and changes nothing."""
    result = finding.result
    kind = "read" if effect.can_read and result not in LOOKUP_RESULTS else "lookup"
    evidence = {"result": result, **finding.evidence}
    if (
        effect.status not in READABLE
        or finding.started_at < effect.read_started_at
        or finding.under != effect.reference
    ):
        return Change(effect, Event(kind, evidence | {"late": True}))
    was_planned = effect.read_at is not None and finding.started_at >= effect.read_at
    has_failed = result in (ReadResult.UNAVAILABLE, ReadResult.UNFINISHED)
    after = changed(
        effect,
        read_started_at=finding.started_at,
        polls=effect.polls + 1,
        slow_reads=effect.slow_reads + (was_planned and effect.deadline_at is None and not effect.settled),
        check_error=evidence.get("error") if has_failed else None,
        failed_checks=effect.failed_checks + 1 if has_failed and effect.settled else 0,
    )
    if result in LOOKUP_RESULTS:
        after = looked_up(after, finding, now)
    elif effect.reason is Reason.OPERATOR_DID_NOT_HAPPEN and _shows_later_write(effect, later):
        evidence |= _EXCUSED
    elif result in EXCUSABLE and (excused := _excused(after, finding, later, now)):
        return Change(excused, Event(kind, evidence | _EXCUSED))
    elif result is not ReadResult.UNAVAILABLE:
        after = _read(after, finding, now)
    read_at = now if result is ReadResult.FOUND and after.can_read else next_read(after, finding, now)
    replay_at = after.replay_at if result is ReadResult.NOT_FOUND else None
    if replay and result is ReadResult.NOT_FOUND and may_replay(after, now):
        replay_at = now if finding.started_at >= (after.replay_after or 0) else None
    events = [Event(kind, evidence)]
    if after.failed_checks > WATCH_RETRIES and effect.read_at is not None and read_at is None:
        events.append(Event("watch_abandoned", {"failed_checks": after.failed_checks}))
    return Change(changed(after, read_at=read_at, replay_at=replay_at), *events)


def _shows_later_write(effect: Effect, later: Later) -> bool:
    """With no record of its own to read, the state that a retry has left says nothing about this write."""
    return not effect.rules.needs_reference and bool(later.in_doubt or later.covered)


def _excused(effect: Effect, finding: Finding, later: Later, now: float) -> Effect | None:
    """A difference that a later write of ours accounts for is no alarm."""
    if effect.status is Status.CONTRADICTED or not (later.covered or later.in_doubt or later.ended):
        return None
    if later.ended or (later.covered >= set(effect.intent.fields) and not effect.rules.creates):
        return superseded(effect)
    differing = {mismatch.field for mismatch in finding.mismatches}
    if later.in_doubt and differing <= later.in_doubt | later.covered:
        # The later effect has this one read again when it settles.
        cued, waiting = effect.cued_at > finding.started_at, changed(effect, doubt=None)
        return changed(waiting, read_at=now if cued else None if effect.settled else next_read(waiting, finding, now))
    if not differing or not differing <= later.covered:
        return None
    if effect.confirmed_at is None or (effect.vouched and effect.status is not Status.CONFIRMED):
        return _overtaken(effect, finding, now) if effect.rules.creates else superseded(effect)
    reason = effect.reason if effect.status is Status.CONFIRMED else Reason.READ_MATCHED
    standing = moved(effect, Trigger.MATCHED, reason, doubt=None, deadline_at=None)
    return changed(standing, read_at=next_read(standing, finding, now))


def _overtaken(effect: Effect, finding: Finding, now: float) -> Effect:
    """Its record was changed before any read had matched. Were it superseded, a twin could make a second record."""
    seen = changed(effect, record_seen=True, observed_at=now, doubt=None, confirmed_at=None, vouched=False)
    settled = reopened(seen, Trigger.NOTHING_COMPARED, Reason.NOTHING_TO_COMPARE, now)
    return changed(settled, read_at=next_read(settled, finding, now))


def _read(effect: Effect, finding: Finding, now: float) -> Effect:
    result = finding.result
    if result is ReadResult.MATCHED:
        return _confirmed(effect, finding, now)
    if result is not ReadResult.MISSING:
        effect = changed(effect, record_seen=True)
    elif effect.matched_by is MatchedBy.OPERATOR and not effect.record_seen and effect.status in OPEN:
        # A reference that names no record was mistyped. It says nothing about the write, so the look-ups go on.
        reason = Reason.MULTIPLE_MATCHES if len(effect.candidates) > 1 else Reason.NOT_FOUND
        return reopened(without_pick(effect), Trigger.RECORD_UNCERTAIN, reason, now)
    digest = fingerprint(result, [(mismatch.field, mismatch.observed) for mismatch in finding.mismatches])
    if effect.reason in OPERATORS_WORD and not _disagrees_with_operator(effect, finding, digest):
        return effect
    effect = changed(effect, finding=digest, vouched=effect.vouched or effect.reason is Reason.OPERATOR_HAPPENED)
    if result is ReadResult.UNCOMPARED and (effect.confirmed_at is not None or effect.matched_by is None):
        return effect
    effect = changed(effect, observed_at=now)
    if effect.matched_by is None and effect.confirmed_at is None:
        # After a lost reply the state alone says nothing about our write, which may still be on its way.
        is_unknown = effect.status is Status.UNKNOWN
        return moved(effect, Trigger.RECORD_UNCERTAIN, Reason.NOT_VISIBLE) if is_unknown else effect
    if result is ReadResult.UNCOMPARED:
        return reopened(changed(effect, doubt=None), Trigger.NOTHING_COMPARED, Reason.NOTHING_TO_COMPARE, now)
    if result is ReadResult.FAILED:
        return _contradicted(effect, finding, Reason.PROVIDER_FAILED, now)
    if result is ReadResult.WORKING and (effect.confirmed_at is None or effect.vouched):
        working = changed(effect, doubt=None, confirmed_at=None, vouched=False)
        return changed(reopened(working, Trigger.WORKING, Reason.PROVIDER_WORKING, now), detail=finding.detail)
    return _doubted(effect, finding, now)


def _disagrees_with_operator(effect: Effect, finding: Finding, digest: str) -> bool:
    if digest == effect.finding:
        return False
    if effect.reason is Reason.OPERATOR_HAPPENED:
        return finding.result is not ReadResult.UNCOMPARED
    return effect.matched_by is not None and finding.result not in (ReadResult.FAILED, ReadResult.MISSING)


def _confirmed(effect: Effect, finding: Finding, now: float) -> Effect:
    rules, order = effect.rules, effect.rules.milestones
    keeps_milestone = (
        effect.status is not Status.CONTRADICTED
        and effect.milestone in order
        and finding.milestone in order
        and order.index(effect.milestone) > order.index(finding.milestone)
    )
    # After an operator's word the first match is news too, and may have been the last of that word's watches.
    is_fresh = effect.vouched or (effect.status is not Status.CONFIRMED and effect.reason is not Reason.RECHECKING)
    return moved(
        effect,
        Trigger.MATCHED,
        Reason.READ_MATCHED,
        matched_by=effect.matched_by or MatchedBy.STATE,
        record_seen=True,
        confirmed_at=effect.confirmed_at or now,
        vouched=False,
        watch_from=now if is_fresh else effect.watch_from,
        audit_at=now + max(rules.watch, default=0) if is_fresh and rules.audits else effect.audit_at,
        observed_at=now,
        milestone=effect.milestone if keeps_milestone else finding.milestone,
        sentence=effect.sentence if keeps_milestone else finding.sentence,
        proven=effect.proven if keeps_milestone else finding.proven,
        detail=None,
        mismatches=(),
        doubt=None,
        finding=None,
        deadline_at=None,
        failure_reported=False,
        failure_identified=False,
        polls=0,
    )


def _doubted(effect: Effect, finding: Finding, now: float) -> Effect:
    """Reads lag behind writes, so a 404 or a difference counts only once it has lasted."""
    if effect.doubt != finding.result:
        effect = changed(effect, doubt=finding.result, doubt_since=now)
    elif finding.started_at >= effect.doubt_since + effect.rules.settle:
        if finding.result is ReadResult.MISSING and effect.failure_reported:
            return effect
        reason = Reason.RECORD_MISSING if finding.result is ReadResult.MISSING else Reason.MISMATCH
        return _contradicted(effect, finding, reason, now)
    if effect.status is Status.CONFIRMED:
        return reopened(effect, Trigger.DOUBTED, Reason.RECHECKING, now)
    was_given_up = effect.reason in (Reason.OPERATOR_DID_NOT_HAPPEN, Reason.PROVIDER_FAILED)
    if was_given_up and finding.result is ReadResult.DIFFERED:
        return reopened(effect, Trigger.RECORD_FOUND, Reason.RECORD_FOUND, now)
    return effect


def _contradicted(effect: Effect, finding: Finding, reason: Reason, now: float) -> Effect:
    failed = finding.result is ReadResult.FAILED
    once_matched = effect.confirmed_at is not None and not effect.vouched
    return moved(
        effect,
        Trigger.DISPROVED,
        Reason.CHANGED_LATER if once_matched else reason,
        settled_at=effect.settled_at if effect.status is Status.CONTRADICTED else now,
        detail=finding.detail,
        mismatches=finding.mismatches,
        sentence=finding.sentence,
        proven=(),
        failure_reported=failed,
        failure_identified=failed and finding.by_reference and effect.matched_by in _OURS,
        doubt=None if failed else effect.doubt,
        deadline_at=None,
    )


def superseded(effect: Effect) -> Effect:
    return moved(effect, Trigger.REPLACED, Reason.REPLACED, read_at=None, deadline_at=None, replay_at=None)


def deadline(effect: Effect, now: float, later: Later = NONE_LATER) -> Change | None:
    """The wait is over. That decides nothing about the effect: it only finds it an owner."""
    if effect.deadline_at is None or now < effect.deadline_at:
        return None
    if later.under_way and effect.status in OPEN:
        # The later effect may supersede this one, and spare a person the case. Its own wait has an end.
        return Change(changed(effect, deadline_at=now + effect.rules.poll_max))
    slow = now + SLOW_READS[0] * effect.rules.poll_max
    read_at = None if effect.read_at is None else effect.read_at if effect.doubt else max(effect.read_at, slow)
    ended = changed(effect, deadline_at=None, slow_reads=0, read_at=read_at, replay_at=None)
    if effect.status not in OPEN:
        return Change(ended)
    return Change(with_case(ended, Cause.DEADLINE, now), Event("deadline"))


def without_read(effect: Effect) -> Change | None:
    """A read is due, and there is no longer anything to read."""
    return None if effect.can_check else Change(changed(effect, read_at=None))


def cue(effect: Effect, source: str, now: float) -> Change | None:
    """Read again soon. A cue is never evidence, so a forged or repeated one can cost no more than a read."""
    if effect.status is Status.SENDING or not effect.can_check:
        return None
    soon = max(now, effect.read_started_at + CUE_GAP_SECONDS)
    if effect.cued_at > effect.read_started_at and effect.read_at is not None and now < effect.read_at <= soon:
        return None
    return Change(
        changed(effect, cued_at=now, read_at=min(soon, effect.read_at or soon)), Event("cue", {"from": source})
    )
