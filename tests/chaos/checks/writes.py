"""Each wish is written once, and none is dropped in silence."""

from tests.chaos.checks.facts import grouped, had_a_case, has_failed
from tests.chaos.history import CREATES, PAY, VOID

MAX_ARRIVALS_WITH_REPLAYS = 4


def duplicate_writes(facts):
    for effect, writes in facts.arrived.items():
        arrivals = [write for write in writes if write.fate != "throttled"]
        allowed = MAX_ARRIVALS_WITH_REPLAYS if writes and writes[0].kind == PAY else 1
        if len(arrivals) > allowed or len(facts.applied[effect]) > 1:
            yield f"{effect} was sent again: {[write.fate for write in writes]}"
    # An update may rightly be made again once a later one has replaced it.
    for wish, writes in grouped((write for write in facts.all_applied if write.kind in CREATES), "wish").items():
        for at, write in enumerate(writes):
            for earlier in writes[:at]:
                if not _may_follow(facts, earlier, write):
                    yield f"{wish} was carried out by {write.effect} after {earlier.effect}"


def _may_follow(facts, earlier, write):
    pair = (earlier.effect, write.effect)
    return (
        has_failed(earlier, write.at)
        or any(facts.request_of(effect).get("allow_duplicate") for effect in pair)
        or any(facts.acted(effect, "resolve", write.at, outcome="did_not_happen") for effect in pair)
        or _corrects(facts, earlier, write)
        or _was_ended(facts, earlier, write.at)
        or settled_before_an_edit(facts, earlier, write)
    )


def _was_ended(facts, earlier, by):
    """What has been booked, and then canceled through the gateway, may be booked again."""
    changes = (one for one in facts.all_applied if one.record == earlier.record and one.at <= by)
    return any(facts.request_of(one.effect).get("action") == VOID for one in changes)


def _corrects(facts, earlier, write):
    """Over REST, a request with another input may name in `retry_of` an effect that came out wrong."""
    request = facts.request_of(write.effect)
    return (
        request.get("retry_of") == earlier.effect
        and request["input"] != facts.request_of(earlier.effect).get("input")
        and not any(call.over_mcp for call in facts.submits_of(write.effect))
        and any(
            call.effect.status == "contradicted" and call.at <= write.at for call in facts.answers_about[earlier.effect]
        )
    )


def settled_before_an_edit(facts, earlier, write):
    """Across a change of the config, only an unsettled effect guards its twins."""
    editions = {call.edition for effect in (earlier.effect, write.effect) for call in facts.submits_of(effect)}
    was_read = any(
        read.record and read.shown != "working" for read in facts.reads[earlier.effect] if read.at < write.at
    )
    return len(editions) > 1 and (was_read or bool(facts.acted(earlier.effect, "resolve", write.at)))


def lost_effects(facts):
    history, stored = facts.history, facts.final
    yield from (f"{call.effect.id} was answered, and is gone" for call in facts.answers if call.effect.id not in stored)
    yield from (f"{write.effect} was sent, and is not stored" for write in history.writes if write.effect not in stored)
    yield from (f"{call.about} was answered, and then not found" for call in history.calls if call.code == 404)
    for key, effects in grouped((call.effect for call in facts.accounts), "key").items():
        if len({effect.id for effect in effects}) > 1:
            yield f"the key {key} gave more than one effect"


def _takes_its_place(later):
    """After a restore, a read can confirm an update that was never attempted, if the record is as it asks already."""
    return later.attempts or had_a_case(later) or later.reason == "read_matched"


def lost_writes(facts):
    """`replaced` opens no case, so it has to be true, or else the later effect that was never sent has the case."""
    for effect in facts.history.final:
        if effect.status == "superseded" and not any(map(facts.could_be_confirmed, facts.later(effect))):
            yield f"{effect.id} is superseded, and no later effect was ever confirmed"
        is_dropped = effect.status == "canceled" and effect.reason == "replaced"
        if is_dropped and not any(map(_takes_its_place, facts.later(effect))):
            yield f"{effect.id} was canceled as replaced, and no later effect was attempted or got a case"
