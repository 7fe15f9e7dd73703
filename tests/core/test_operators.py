"""An operator's act never leaves an effect where neither the evidence nor a person can reach it."""

import pytest

from app.core import decisions, gates
from app.core.effect import Difference, Gate, GateKind, Rules, Status
from app.core.observations import Accepted, Lost, ReadResult
from tests.core.steps import queued, read, replied, sending, then

DEADLINE = Rules().deadline


def held(effect, kind, now):
    return then(effect, gates.obey(effect, gates.Hold(Gate(kind, "name")), now), now)


def held_with_its_case_closed(kind):
    effect = held(held(queued(), kind, 0), kind, DEADLINE)
    return then(effect, decisions.close(effect, "desk", "It can wait", DEADLINE + 1), DEADLINE + 1)


@pytest.mark.parametrize("kind", [GateKind.AFTER, GateKind.LANE, GateKind.RATE])
def test_write_that_is_still_held_a_deadline_after_its_case_was_closed_gets_another(kind):
    effect = held_with_its_case_closed(kind)

    assert not held(effect, kind, 2 * DEADLINE).open_handoff
    assert held(effect, kind, 2 * DEADLINE + 1).open_handoff


def test_closed_case_of_a_paused_write_stays_closed():
    assert not held(held_with_its_case_closed(GateKind.PAUSE), GateKind.PAUSE, 10 * DEADLINE).open_handoff


def test_word_that_corrects_an_earlier_word_yields_to_a_difference_that_was_never_shown():
    def differs(effect, now):
        return read(effect, ReadResult.DIFFERED, now, mismatches=(Difference("street", "new", "old", "street"),))

    effect = differs(replied(sending(queued(Rules(needs_reference=False))), Lost(evidence={}), 1), 2)
    for now, happened in ((3, False), (4, True)):
        effect = then(effect, decisions.resolve(effect, happened, "desk", "I looked", now), now)

    effect = differs(differs(effect, 10), 20)

    assert effect.status is Status.CONTRADICTED
    assert effect.open_handoff


def test_first_match_after_an_operators_word_is_watched_and_audited():
    effect = replied(sending(queued(Rules(watch=(10,), audits=True))), Accepted(reference="R"), 1)
    effect = then(effect, decisions.resolve(effect, True, "desk", "I looked", 2), 2)

    effect = read(effect, ReadResult.MATCHED, 12)

    assert (effect.read_at, effect.audit_at) == (22, 22)
