"""Every sentence that the gateway produces passes its own check, and none passes once it is stale."""

from itertools import product

import pytest

from app.core.changes import changed
from app.core.claims import TABLE, may_assert
from app.core.corrections import is_untrue, record
from app.core.effect import UNSENT, Cause, Effect, Handoff, HandoffState, Intent, Reason, Status
from app.core.words import Words
from app.engine.messages.standings import standing_of
from app.engine.messages.statements import said_of
from app.language.check import check_message
from app.language.sentences import correction, say
from app.views.conversation import conversation_claim

PLAIN = Words(attempt="book your repair")
WORDY = Words(
    attempt="refund $12.50 on order A17",
    follow_up="You'll get a text as soon as it's done.",
    recovery="I can book another day, or give you a voucher.",
)
CASES = [None, *(Handoff(state=state, cause=Cause.AGENT, requested_at=0) for state in HandoffState)]


def effect_in(status, reason, words=PLAIN, name="eff_1", **state):
    names = dict.fromkeys(["tenant", "idempotency_key", "fingerprint", "definition", "connection", "submitted_by"], "x")
    intent = Intent(**names, id=name, action="act", created_at=0, input={}, words=words)
    return Effect(intent=intent, status=status, reason=reason, **state)


def variants(status, reason):
    for words, handoff, read_at, detail in product((PLAIN, WORDY), CASES, (None, 1), (None, "The slot is taken")):
        yield effect_in(status, reason, words, handoff=handoff, read_at=read_at, detail=detail, reference="R42")


@pytest.mark.parametrize(("status", "reason"), TABLE)
def test_say_and_correction_pass_their_own_check(status, reason):
    for effect in variants(status, reason):
        for message in (say(effect), correction(changed(effect, correction_owed=True))):
            checked = check_message(message, [standing_of(effect)])
            assert checked.verdict == "supported", checked


@pytest.mark.parametrize(("status", "reason"), TABLE)
def test_any_correction_that_can_be_owed_is_cleared_by_its_own_sentence(status, reason):
    for told in ("done", "failed", "differs"):
        owing = effect_in(status, reason, told=(told,), correction_owed=True)
        if is_untrue(owing):
            asserts = said_of(owing.id, check_message(correction(owing), [standing_of(owing)]))
            assert not is_untrue(record(owing, asserts, True, "", "agent", "", 0).effect)
        else:
            assert told in may_assert(owing) or reason is Reason.REPLACED


@pytest.mark.parametrize("words", [PLAIN, WORDY])
def test_say_of_one_outcome_is_stopped_in_every_later_state_that_does_not_allow_it(words):
    effects = [effect_in(status, reason, words) for status, reason in TABLE]
    passed = [
        (say(before), after.status, after.reason)
        for before, after in product(effects, effects)
        if ({"done", "failed", "differs"} & set(may_assert(before))) - set(may_assert(after))
        if after.status not in UNSENT  # No outcome leads back to these.
        if check_message(say(before), [standing_of(after)]).verdict == "supported"
    ]
    assert passed == []


@pytest.mark.parametrize("words", [PLAIN, WORDY])
def test_say_from_before_the_outcome_is_stopped_once_it_is_confirmed(words):
    confirmed = standing_of(effect_in(Status.CONFIRMED, Reason.READ_MATCHED, words))
    earlier = [effect_in(status, reason, words, read_at=1) for status, reason in TABLE]
    says = {say(effect) for effect in earlier if not effect.settled}
    assert [text for text in says if check_message(text, [confirmed]).verdict == "supported"] == []


def test_say_of_a_conversation_passes_its_own_check():
    states = {row.claim_class: state for state, row in TABLE.items() if state[1] is not Reason.REPLACED}.values()
    for first, second, words in product(states, states, (PLAIN, WORDY)):
        effects = [effect_in(*first), effect_in(*second, words, "eff_2")]
        checked = check_message(conversation_claim("call", effects)["say"], [standing_of(one) for one in effects])
        assert checked.verdict == "supported", checked
