"""What the gateway says of an effect agrees with the provider's record."""

from tests.chaos.checks.facts import has_failed
from tests.chaos.history import CREATES, FIRE, NOTE, UPDATE, VOID, wish_of

UNSENT = ("queued", "awaiting_approval")


def _is_done(effect):
    return effect.status == "confirmed" or "done" in effect.may_assert


def _is_against(read, effect):
    return read.shown in ("failed", "missing") or (read.shown == "done" and read.wish != effect.wish)


def false_confirmations(facts):
    for call in facts.accounts:
        effect = call.effect
        if not _is_done(effect):
            continue
        if effect.reason == "operator_happened":
            if not facts.acted(effect.id, "resolve", call.at, outcome="happened"):
                yield f"{effect.id} was called done on the word of no operator"
        elif not (showings := facts.showings(effect, call.at)):
            yield f"{effect.id} was called done before any read had shown it"
        elif effect.kind in CREATES and not facts.acted(effect.id, "pick", call.at):
            own = {write.record for write in facts.applied[effect.id]}
            own |= _freed_by_a_pick(facts, effect.reference, call.at)
            if effect.reference not in own & {read.record for read in showings}:
                yield f"{effect.id} was confirmed by another effect's record"


def _freed_by_a_pick(facts, record, at):
    """If an operator gave a record's maker another one, nothing is left to say that the record was not this one's."""
    maker = facts.makers.get(record)
    return {record} if any(call.body["reference"] != record for call in facts.acted(maker, "pick", at)) else set()


def wrong_twins(facts):
    """An effect that is handed over in place of a new one must be the same wish, and still hold."""
    for call in facts.answers:
        twin = call.effect
        if call.verb != "submit" or twin.key == call.key:
            continue
        # A refusal may rightly name a different wish: the one in `retry_of`, or one with the action's own coarse key.
        if twin.wish != wish_of(call.body) and not (
            call.code == 409 and (twin.kind == NOTE or "retry_of" in call.body)
        ):
            yield f"a request for {wish_of(call.body)} was answered with {twin.id}, which is for {twin.wish}"
        elif twin.reason == "read_matched" and _is_stale(facts, twin, call):
            yield f"{twin.id} was handed over as done, though it had been undone and was not read again"


def _is_stale(facts, twin, call):
    recently = call.asked_at - facts.limits.settle - facts.limits.transit
    if twin.kind in CREATES and twin.is_unchecked:
        return False
    if any(recently <= read.at <= call.at and read.shown != "fault" for read in facts.reads[twin.id]):
        return False
    own = facts.applied[twin.id]
    if not own or twin.kind != UPDATE:
        return any(write.reverted_at is not None and write.reverted_at < recently for write in own)
    last = [write for write in facts.all_applied if write.record == twin.subject and write.at <= call.at][-1:]
    return any(write.wish != twin.wish and write.at < recently for write in last)


def missed_reversals(facts):
    """By the end every watch has run, also one that failed at first. Only a later write may hide a reversal."""
    for effect in facts.history.final:
        reads = [read for read in facts.reads[effect.id] if read.shown != "fault"]
        if effect.status != "confirmed" or not reads:
            continue
        if effect.kind == UPDATE and any(map(_may_have_gone, facts.later(effect))):
            continue
        changers = facts.changers(effect)
        if any(one.status == "confirmed" and facts.request_of(one.id).get("action") == VOID for one in changers):
            yield f"{effect.id} is still confirmed, though a later effect has ended its record"
        if any(one.status == "confirmed" or _may_have_gone(one) for one in changers):
            continue
        last = reads[-1]
        if _is_against(last, effect) and not _is_overruled(facts, effect, last):
            yield f"{effect.id} is still confirmed, though its last read was against it"
        # The provider reverts straight after the read that confirms, so a watch comes later.
        was_reverted = any(write.reverted_at == last.at for write in facts.applied[effect.id])
        if was_reverted and effect.reason == "read_matched":
            yield f"{effect.id} is still confirmed, though its record was reverted"


def _may_have_gone(effect):
    """One that was unsent in a restored backup has no attempt, and is unknown all the same."""
    return not effect.settled and effect.status not in UNSENT


def _is_overruled(facts, effect, last):
    """An operator's word outranks a read that came before it, and later ones that repeat what they were shown."""
    said_at = max((call.at for call in facts.acted(effect.id, "resolve")), default=0)
    was_shown = any(
        call.effect.status == "contradicted" and call.effect.reason != "operator_did_not_happen" and call.at <= said_at
        for call in facts.answers_about[effect.id]
    )
    before = [(read.shown, read.wish) for read in facts.reads[effect.id] if read.at <= said_at]
    return last.at <= said_at or (was_shown and (last.shown, last.wish) in before)


def false_failures(facts):
    for call in facts.accounts:
        effect, writes = call.effect, facts.applied[call.effect.id]
        is_failed = effect.safe_to_retry or "failed" in effect.may_assert
        if is_failed and not all(has_failed(w, call.at) for w in writes) and not _is_operators_error(facts, call):
            yield f"{effect.id} was called {effect.status} ({effect.reason}), and the provider carried it out"
        if effect.status in UNSENT and any(write.at < call.asked_at for write in writes):
            yield f"{effect.id} was called {effect.status} after the provider had carried it out"
    for effect in facts.history.final:
        if effect.reason == "operator_did_not_happen" and _was_never_looked_for(facts, effect):
            yield f"{effect.id} is safe to retry on an operator's word, which a look at the provider would overturn"


def _is_operators_error(facts, call):
    effect = call.effect
    if effect.reason == "operator_did_not_happen":
        return bool(facts.acted(effect.id, "resolve", call.at, outcome="did_not_happen"))
    # The record that the operator picked did fail. Even so, nothing shows that a retry is safe.
    return not effect.safe_to_retry and bool(facts.acted(effect.id, "pick", call.at))


def _was_never_looked_for(facts, effect):
    """The write stands and carries its marker, and since the word no read has gone where it would show."""
    if effect.id not in facts.sound or effect.kind not in CREATES or effect.kind in (NOTE, FIRE):
        return False
    said_at = max((call.asked_at for call in facts.acted(effect.id, "resolve")), default=0)
    record = facts.applied[effect.id][0].record
    since = [read for read in facts.reads[effect.id] if read.at > said_at]
    return not any(read.shown in ("fault", "listed") or read.record == record for read in since)


def false_sent_nothing(facts):
    """If every request that could have led to an effect's write was told that it sent nothing, none may follow.

    Over MCP a call under a fresh key repeats an effect too, and a caller that asks for the permit asks for the write.
    """
    repeats = [call for call in facts.history.calls if call.over_mcp]
    for write in facts.history.writes:
        calls = [call for call in facts.submits_of(write.effect) if call.asked_at <= write.at]
        if not calls or not all(call.sent_nothing for call in calls) or facts.acted(write.effect, "permit", write.at):
            continue
        same = [call for call in repeats if wish_of(call.body) == write.wish and call.asked_at <= write.at]
        if not any(call.code is None or (call.code < 300 and call.effect.id == write.effect) for call in same):
            yield f"{write.effect} was sent, though its caller was told that nothing was"


def _is_soundly_changed(facts, effect):
    """Nothing has touched its record but its own write and a later effect's, and no operator has spoken of that one."""
    writes = [write for write in facts.all_applied if write.record == effect.reference]
    return (
        effect.kind in CREATES
        and len(writes) > 1
        and writes[0].effect == effect.id
        and not any(write.failed_at or write.reverted_at or write.is_wrong for write in writes)
        and not any(facts.acted(write.effect, "resolve") for write in writes[1:])
    )


def false_alarms(facts):
    for call in facts.accounts:
        effect = call.effect
        if effect.status != "contradicted" or not (effect.id in facts.sound or _is_soundly_changed(facts, effect)):
            continue
        if effect.reason != "operator_did_not_happen" and not facts.acted(effect.id, "pick", call.at):
            yield f"{effect.id} was called contradicted ({effect.reason}), though its write stands as asked"
