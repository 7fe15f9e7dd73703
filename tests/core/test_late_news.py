"""What is learnt late, after the effect or a person has moved on."""

import pytest

from app.core import attempts, decisions, findings
from app.core.effect import Cause, Reason, Rules, Status
from app.core.observations import Accepted, Later, Lost, ReadResult, Refused, Undelivered
from tests.core.steps import queued, read, replied, sending, then

THROTTLED = Undelivered(reason=Reason.THROTTLED)
UPDATE = Rules(needs_reference=False, looks_up=False)


def given_up_for_dead(effect):
    """Its worker has stalled past the lease, with the reply in hand."""
    effect = sending(effect)
    return then(effect, attempts.lapse(effect, 10), 10)


def test_update_whose_throttling_is_learnt_late_is_not_sent_after_the_next_one():
    effect = replied(given_up_for_dead(queued(UPDATE, lane="lane")), THROTTLED, 11)

    assert (effect.status, effect.reason) == (Status.CANCELED, Reason.SEND_EXPIRED)


@pytest.mark.parametrize("proof", [Refused(), THROTTLED])
def test_late_proof_against_an_operators_confirmation_reaches_a_person(proof):
    effect = given_up_for_dead(queued())
    effect = then(effect, decisions.resolve(effect, True, "desk", "I looked", 11), 11)

    effect = replied(effect, proof, 12)

    assert effect.status in (Status.REJECTED, Status.CANCELED)
    assert effect.open_handoff


def test_write_that_failed_and_then_went_through_stays_before_a_person():
    effect = replied(sending(queued()), Accepted(reference="R"), 1)

    for now, result in enumerate((ReadResult.FAILED, ReadResult.WORKING, ReadResult.MATCHED), 2):
        effect = read(effect, result, now, by_reference=True)

    assert effect.status is Status.CONFIRMED
    assert effect.open_handoff.cause is Cause.DISAGREEMENT


def test_deadline_that_waited_for_a_later_update_comes_again_once_that_is_refused():
    effect = replied(sending(queued(UPDATE, lane="lane")), Lost(), 1)

    for later in (Later(under_way=True), Later()):
        assert not effect.open_handoff
        effect = then(effect, findings.deadline(effect, effect.deadline_at, later), effect.deadline_at)

    assert effect.open_handoff
