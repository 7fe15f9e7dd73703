"""Any transition may meet an effect in any state, and none breaks a promise.

The simulation plays only what a plausible provider does with its own actions. Here the evidence is arbitrary, and the
actions have every shape: no look-up, no comparison, no reads, or a lane whose writes share only some fields.
"""

import random
from contextlib import suppress
from dataclasses import replace

import pytest

from app.base.errors import Refusal
from app.core import attempts, cases, consequences, corrections, decisions, findings, lanes, queueing
from app.core.claims import may_assert
from app.core.consequences import conclude
from app.core.effect import Difference, MatchedBy, Reason, Rules, Status
from app.core.observations import LOOKUP_RESULTS, Accepted, Finding, Later, Lost, ReadResult, Refused, Undelivered
from app.store import commits, effects
from app.views.effect import view_of
from tests.core.steps import START, queued
from tests.simulation.promises import broken_by

HISTORIES = 200
STEPS = 40
_CREATE = Rules(settle=2, poll_max=8, deadline=40, watch=(5, 30), send_within=200)
SHAPES = {
    "create": _CREATE,
    "replay": replace(_CREATE, replay_within=60),
    "update": replace(_CREATE, needs_reference=False, looks_up=False),
    "no_lookup": replace(_CREATE, looks_up=False, watch=()),
    "no_comparison": replace(_CREATE, judges=False),
    "no_reads": replace(_CREATE, reads=False, judges=False, needs_reference=False, looks_up=False),
}
READS = [result for result in ReadResult if result not in LOOKUP_RESULTS]
FIELDS = [frozenset(), frozenset(), frozenset("a"), frozenset("ab")]


def any_reply(effect, dice, now):
    reference = dice.choice(("R", None)) if effect.rules.needs_reference else None
    accepted = Accepted(reference=reference, pending=effect.rules.judges and dice.random() < 0.3)
    outcome = dice.choice((accepted, Lost(), Lost(), Refused(), Undelivered(reason=Reason.THROTTLED)))
    return attempts.replied(effect, "token", outcome, now)


def any_finding(effect, dice, now):
    if not effect.can_check:
        return findings.without_read(effect)
    reads = READS if effect.rules.judges else (ReadResult.UNCOMPARED, ReadResult.MISSING, ReadResult.UNAVAILABLE)
    result = dice.choice(reads if effect.can_read else sorted(LOOKUP_RESULTS))
    finding = Finding(
        result=result,
        started_at=now - dice.choice((0, 0, 3)),
        under=effect.reference,
        mismatches=(Difference(dice.choice("ab"), 1, 2, "field"),) * (result is ReadResult.DIFFERED),
        by_reference=effect.rules.needs_reference,
        candidates={ReadResult.FOUND: ("R",), ReadResult.UNPROVEN: ("R",), ReadResult.SEVERAL: ("R", "Q")}.get(
            result, ()
        ),
        matched_by=dice.choice((MatchedBy.MARKER, MatchedBy.CONTENT)),
    )
    later = Later(in_doubt=dice.choice(FIELDS), covered=dice.choice(FIELDS)) if effect.intent.lane else Later()
    return findings.checked(effect, finding, now, later)


def any_attempt(effect, _dice, now):
    begin = attempts.begin if effect.status is Status.QUEUED else attempts.begin_replay
    return begin(effect, attempts.Attempt("token", 1, {}), now)


def any_statement(effect, dice, now):
    words = dice.choice(("done", "failed", "differs", "unknown", "attempted"))
    return corrections.record(effect, {words}, words in may_assert(effect), words, "agent", "", now)


def any_act(effect, dice, now):
    return dice.choice((
        lambda: decisions.resolve(effect, dice.random() < 0.5, "desk", "I looked", now),
        lambda: decisions.pick(effect, "R", "R", "desk", None, now),
        lambda: decisions.close(effect, "desk", "I rang them", now),
        lambda: decisions.accept(effect, "desk", now),
        lambda: decisions.release(effect, "desk", None, now),
        lambda: decisions.request_owner(effect, "agent", None, now),
        lambda: decisions.withdraw(effect, "agent", None),
        lambda: findings.cue(effect, "webhook", now),
        lambda: attempts.restored(effect, now),
    ))()  # fmt: skip


def any_timer(effect, dice, now):
    timers = (attempts.lapse, findings.deadline, queueing.expire, cases.announce, consequences.tell_person)
    return dice.choice(timers)(effect, now)


def later_write_settles(effect, dice, now):
    later = replace(queued(effect.rules, fields=tuple(dice.choice(FIELDS))), status=Status.CONFIRMED)
    return lanes.after_later_settled(effect, later, now) if effect.intent.lane else None


EVENTS = {
    any_attempt: 3,
    any_reply: 3,
    any_finding: 8,
    any_act: 5,
    any_timer: 4,
    any_statement: 1,
    later_write_settles: 0.3,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_no_order_of_events_breaks_a_promise(shape):
    endings = set()
    for seed in range(HISTORIES):
        dice, now, trail = random.Random(seed), START, []
        effect = queued(SHAPES[shape], **({"lane": "lane", "fields": ("a", "b")} if shape == "update" else {}))
        if dice.random() < 0.1:
            effect = conclude(None, attempts.performed(effect.intent, "R", "R"), now).effect
        for event in dice.choices(list(EVENTS), list(EVENTS.values()), k=STEPS):
            now += dice.choice((0.1, 0.1, 1, 3, 15))
            with suppress(Refusal):
                if change := event(effect, dice, now):
                    commit = conclude(effect, change, now)
                    effect = commit.effect
                    trail.append(f"{[one.data.get('result', one.type) for one in commit.events]} {effect.reason}")
                    assert not [*broken_by(commit)], "\n".join([f"seed {seed}", *trail])
        claim = view_of(effect)["claim"]
        assert claim["say"]
        assert ("done" in claim["may_assert"]) == (effect.status is Status.CONFIRMED)
        assert effects.effect_of({"intent": commits.dump(effect.intent), "state": commits.state_of(effect)}) == effect
        endings.add(effect.status)

    assert endings >= {Status.CONFIRMED, Status.CONTRADICTED, Status.UNKNOWN, Status.REJECTED}
