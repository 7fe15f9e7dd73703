"""The checker passes sound histories, and rejects each kind of bad one that is planted in them."""

from collections import Counter
from dataclasses import replace

import pytest

from tests.chaos.checker import CHECKS, violations
from tests.chaos.history import Call, History, Limits, Read, Standing, Write

WRITE = Write(10, "eff_1", "book", "W", "sound", "R1")
SHOWN = Read(20, "eff_1", "done", "R1", "W")
DIFFERS = replace(SHOWN, at=50, wish="something else")
UNKNOWN = Standing("eff_1", "key-1", "book", "W", "S", "unknown", "no_reply", settled=False)
CONFIRMED = replace(UNKNOWN, status="confirmed", reason="read_matched", settled=True, reference="R1")
VOUCHED = replace(CONFIRMED, reason="operator_happened")
MISMATCH = replace(UNKNOWN, status="contradicted", reason="mismatch", settled=True, case="open")
FAILED = replace(MISMATCH, status="rejected", reason="provider_refused", may_assert=("failed",), safe_to_retry=True)
DENIED = replace(FAILED, status="contradicted", reason="operator_did_not_happen", case="did_not_happen")
WITHDRAWN = replace(FAILED, status="canceled", reason="withdrawn", attempts=0, case=None)
SECOND = {"id": "eff_2", "key": "key-2"}
SECOND_WRITE = replace(WRITE, at=40, effect="eff_2", record="R2")
SECOND_OWNED = replace(UNKNOWN, **SECOND, case="open")

UPDATE_WRITE = replace(WRITE, kind="update", record="S")
UPDATE_SHOWN = replace(SHOWN, record="S")
UPDATED = replace(CONFIRMED, kind="update", reference=None)
SUPERSEDED = replace(UPDATED, status="superseded", reason="replaced")
LATER = replace(UPDATED, **SECOND, wish="X")
LATER_WRITE = replace(UPDATE_WRITE, at=40, effect="eff_2", wish="X")
LATER_SHOWN = Read(41, "eff_2", "done", "S", "X")
LATER_DENIED = replace(WITHDRAWN, **SECOND, kind="update", wish="X", reason="denied", case="open")
CHANGE = replace(LATER, subject="R1")


def submit(key="key-1", at=9, code=202, effect=None, values=None, more=None, **fields):
    body = {"action": "book", "input": {"wish": "W"} | (values or {})} | (more or {})
    return Call("submit", at, at + 0.5, code, effect, key=key, body=body, **fields)


def said(effect, at=15, **fields):
    return Call("get", at - 1, at, 200, effect, effect.id, **fields)


def act(verb, at=12, about="eff_1", who="desk", code=200, **body):
    return Call(verb, at, at + 0.5, code, about=about, body=body, who=who)


def history(*calls, **changes):
    sound = History(
        Limits(budget=100, budget_per=1000, approval_above=70),
        writes=[WRITE],
        reads=[SHOWN],
        calls=list(calls) or [submit(effect=UNKNOWN), said(CONFIRMED, at=30)],
        final=[CONFIRMED],
        inbox=["eff_2"],
        happened=Counter(kills=1),
        required={"kills": 1},
    )
    return replace(sound, **changes)


def twice(*calls, **changes):
    return history(*calls, **{"writes": [WRITE, SECOND_WRITE], "final": [CONFIRMED, SECOND_OWNED]} | changes)


def retried(standing, **values):
    retry = submit("key-2", 30, values=values, more={"retry_of": "eff_1"})
    writes = [replace(WRITE, is_wrong=True), SECOND_WRITE]
    return twice(submit(), said(standing), retry, writes=writes, final=[MISMATCH, SECOND_OWNED])


def updates(*final, calls=(), **changes):
    parts = {"writes": [UPDATE_WRITE], "reads": [UPDATE_SHOWN], "final": list(final)} | changes
    return history(submit(), *calls, **parts)


def reverted_update(*final):
    return updates(UPDATED, *final, writes=[replace(UPDATE_WRITE, reverted_at=20)], reads=[UPDATE_SHOWN, DIFFERS])


def changed_booking(booking, change=CHANGE, action="revise", *, is_applied=True):
    """The second effect is asked to change the record of the first."""
    writes = [WRITE, replace(LATER_WRITE, record="R1")] if is_applied else [WRITE]
    reads = [SHOWN, DIFFERS, replace(LATER_SHOWN, record="R1")]
    asked = submit("key-2", 30, values={"wish": "X"}, more={"action": action})
    return history(submit(), asked, writes=writes, reads=reads, final=[booking, change])


def booked_again(at, action):
    """A third effect makes the first one's booking again. The second changes that booking at 40."""
    sound = changed_booking(replace(SUPERSEDED, kind="book", reference="R1"), action=action)
    writes = sorted([*sound.writes, replace(WRITE, at=at, effect="eff_3", record="R3")], key=lambda write: write.at)
    third = replace(SECOND_OWNED, id="eff_3", key="key-3")
    return replace(sound, writes=writes, final=[*sound.final, third], inbox=["eff_3"])


def spends(*calls, purse="P", at=40, first=WRITE):
    asked = [submit(values={"amount": 60, "purse": "P"}), submit("key-2", values={"amount": 60, "purse": purse})]
    writes = [replace(first, kind="spend"), replace(SECOND_WRITE, kind="spend", wish="X", at=at)]
    return twice(*asked, *calls, writes=writes)


def delete(*reads, calls=(), earlier=()):
    writes = [*earlier, replace(WRITE, kind="delete", at=19)]
    return history(submit(), *calls, writes=writes, reads=[*(Read(at, "eff_1", shown) for at, shown in reads), SHOWN])


def chain(at):
    second = submit("key-2", more={"after": ["eff_1"]})
    return twice(second, writes=[WRITE, replace(SECOND_WRITE, wish="X", at=at)])


DEAR = submit(values={"amount": 80})
TOLD_NOTHING_WENT = submit(at=5, code=503, sent_nothing=True)
PAUSE = act("pause", at=-20, about="book")

SOUND = {
    "a confirmed write": history(),
    "a write sent again after throttling": history(writes=[replace(WRITE, at=5, fate="throttled", record=None), WRITE]),
    "a replay that the provider absorbs": history(
        writes=[replace(WRITE, kind="pay"), replace(WRITE, kind="pay", record=None)]
    ),
    "a retry after the provider failed": twice(
        said(FAILED), writes=[replace(WRITE, failed_at=12), SECOND_WRITE], final=[FAILED, SECOND_OWNED]
    ),
    "a retry on an operator's wrong word": twice(act("resolve", outcome="did_not_happen"), said(DENIED)),
    "a correction of a write that came out wrong": retried(MISMATCH, amount=1),
    "an intended second write": twice(submit("key-2", more={"allow_duplicate": True})),
    "a settled effect, made again after an edit": twice(submit(), submit("key-2", at=39, edition=1)),
    "an operator's word": history(act("resolve", outcome="happened"), reads=[], final=[VOUCHED]),
    "an operator's word against a difference that they were shown": history(
        said(MISMATCH),
        act("resolve", at=16, outcome="happened"),
        writes=[],
        reads=[replace(DIFFERS, at=11), DIFFERS],
        final=[VOUCHED],
    ),
    "two like records that an operator swapped": twice(
        submit("key-2", more={"allow_duplicate": True}),
        act("pick", about="eff_2", reference="R1"),
        reads=[replace(SHOWN, record="R2")],
        final=[replace(CONFIRMED, reference="R2"), SECOND_OWNED],
    ),
    "a reversal behind a write that may have been sent": reverted_update(replace(SECOND_OWNED, kind="update")),
    "a booking that a later effect changed": changed_booking(CONFIRMED),
    "a booking that a later effect ended": changed_booking(
        replace(SUPERSEDED, kind="book", reference="R1"), action="void"
    ),
    "a booking that was ended, and made again": booked_again(60, "void"),
    "a write after the key was repeated": history(TOLD_NOTHING_WENT, submit(code=None)),
    "a write after a model repeated the call": history(
        TOLD_NOTHING_WENT, submit("key-2", effect=UNKNOWN, over_mcp=True)
    ),
    "a write under a permit that was asked for": history(TOLD_NOTHING_WENT, act("permit", at=9)),
    "an update lost to a later one, which has the case": updates(
        replace(WITHDRAWN, kind="update", reason="replaced"), LATER_DENIED, writes=[]
    ),
    "an update lost to a later one, which a read showed to hold already": updates(
        replace(WITHDRAWN, kind="update", reason="replaced"), replace(LATER, attempts=0), writes=[], reads=[LATER_SHOWN]
    ),
    "an update that a later one superseded": updates(
        SUPERSEDED, LATER, writes=[UPDATE_WRITE, LATER_WRITE], reads=[LATER_SHOWN]
    ),
    "an alarm about a write that was kept wrong": history(
        submit(), writes=[replace(WRITE, is_wrong=True)], reads=[DIFFERS], final=[MISMATCH]
    ),
    "bad news that the agent heard": history(said(WITHDRAWN), writes=[], final=[WITHDRAWN]),
    "the agent's own cancel": history(act("cancel", who="support-agent", code=None), writes=[], final=[WITHDRAWN]),
    "a refusal that the agent itself reported": history(
        act("report", who="support-agent", code=None, outcome="refused"), writes=[], final=[replace(FAILED, case=None)]
    ),
    "a chain in order": chain(at=40),
    "a delete after its read": delete((18, "open")),
    "an approved write": history(DEAR, act("approve", at=9.5)),
    "a write after a pause has ended": history(submit(), PAUSE, act("resume", at=9, about="book")),
    "two purses": spends(purse="Q"),
    "a budget that has rolled on": spends(at=1000),
    "a budget that was given back": spends(first=replace(WRITE, failed_at=30)),
}
PLANTED = {
    "duplicate write": {
        "applied twice": history(writes=[WRITE, replace(WRITE, record="R2")]),
        "sent again after it was dropped": history(writes=[replace(WRITE, fate="dropped", record=None), WRITE]),
        "replayed under another key": history(writes=[replace(WRITE, kind="pay", failed_at=1)] * 2),
        "replayed without end": history(submit(), writes=[replace(WRITE, kind="pay", record=None)] * 5, final=[FAILED]),
        "made again under a fresh key": twice(),
        "made again before it was ended": booked_again(35, "void"),
        "made again after it was only changed": booked_again(60, "revise"),
        "retried as it was, after it came out wrong": retried(MISMATCH),
        "retried in other words while it was unknown": retried(UNKNOWN, amount=1),
        "made again before the operator's word": twice(act("resolve", at=45, outcome="did_not_happen")),
        "made again on a word that was refused": twice(act("resolve", code=409, outcome="did_not_happen")),
        "unsettled, and made again after an edit": twice(
            submit(), submit("key-2", at=39, edition=1), reads=[replace(SHOWN, at=45)]
        ),
    },
    "false confirmed": {
        "never read": history(reads=[]),
        "said before the read": history(said(CONFIRMED)),
        "done in the claim alone": history(said(replace(UNKNOWN, may_assert=("done",)))),
        "by another's record": history(writes=[]),
        "by another's read": history(reads=[replace(SHOWN, effect="eff_2")]),
        "an update that no read showed": updates(UPDATED, reads=[]),
        "on nobody's word": history(final=[VOUCHED]),
    },
    "wrong twin": {
        "another customer's": history(submit("key-2", 30, 409, CONFIRMED, more={"customer": {"contact": "@bo"}})),
        "another text, over MCP": history(submit("key-2", 30, 200, CONFIRMED, {"wish": "X"}, over_mcp=True)),
        "an update that was overwritten": updates(
            SUPERSEDED,
            LATER,
            calls=[submit("key-3", 90, 409, UPDATED)],
            writes=[UPDATE_WRITE, LATER_WRITE],
            reads=[UPDATE_SHOWN, LATER_SHOWN],
        ),
    },
    "missed reversal": {
        "never watched": history(writes=[replace(WRITE, reverted_at=20)]),
        "by a watch that failed, and was not made up for": history(
            writes=[replace(WRITE, reverted_at=20)], reads=[SHOWN, Read(50, "eff_1", "fault")]
        ),
        "a booking that was ended": changed_booking(CONFIRMED, action="void"),
        "behind a change that was never sent": changed_booking(
            CONFIRMED, replace(LATER_DENIED, subject="R1"), is_applied=False
        ),
        "an update, through its watch": reverted_update(),
        "behind a write that is queued again": reverted_update(replace(SECOND_OWNED, kind="update", status="queued")),
        "behind a write that was never sent": reverted_update(LATER_DENIED),
        "an operator's word, through reads that differ": history(
            act("resolve", outcome="happened"), writes=[], reads=[replace(DIFFERS, at=11), DIFFERS], final=[VOUCHED]
        ),
    },
    "false safe_to_retry": {
        "of a write that was made": history(said(replace(UNKNOWN, safe_to_retry=True))),
        "of a write that is made later": history(said(FAILED, at=5)),
        "before the provider failed": history(said(FAILED), writes=[replace(WRITE, failed_at=16)]),
        "failed in the claim alone": history(said(replace(UNKNOWN, may_assert=("failed",)))),
        "queued after it was made": history(said(replace(UNKNOWN, status="queued"))),
        "on nobody's word": history(said(DENIED)),
        "with only a mistyped pick read since the word": history(
            act("resolve", outcome="did_not_happen"), reads=[Read(20, "eff_1", "missing", "typo")], final=[DENIED]
        ),
    },
    "false sent nothing": {
        "and then the write": history(TOLD_NOTHING_WENT),
        "and the write after a twin was refused": history(TOLD_NOTHING_WENT, submit("key-2", 7, 409, UNKNOWN)),
        "and the write before the key was repeated": history(TOLD_NOTHING_WENT, submit(at=30)),
    },
    "lost effect": {
        "answered and gone": history(said(replace(UNKNOWN, **SECOND))),
        "sent and never stored": history(submit(), final=[]),
        "not found for a while": history(Call("get", 14, 15, 404, about="eff_1")),
        "a key with two effects": history(final=[CONFIRMED, replace(FAILED, id="eff_2")]),
    },
    "lost write": {
        "superseded with no later effect": updates(SUPERSEDED),
        "superseded by one that was never confirmed": updates(SUPERSEDED, LATER_DENIED),
        "superseded by an earlier one": updates(
            SUPERSEDED, LATER, calls=[said(LATER, at=5)], reads=[replace(LATER_SHOWN, at=4)]
        ),
        "replaced by one that was never sent": updates(
            replace(WITHDRAWN, kind="update", reason="replaced"),
            replace(LATER_DENIED, case=None),
            calls=[said(LATER_DENIED)],
            writes=[],
        ),
    },
    "abandoned effect": {
        "with no case": history(final=[UNKNOWN], inbox=["eff_1"]),
        "missing from the inbox": history(final=[replace(UNKNOWN, case="open")]),
        "behind a later update's case": updates(replace(UNKNOWN, kind="update"), replace(SECOND_OWNED, kind="update")),
    },
    "unheard bad news": {
        "after a better answer": history(submit(effect=UNKNOWN), writes=[], final=[replace(FAILED, case=None)]),
        "stored for a caller whose replica died": history(
            submit(code=None), writes=[], final=[replace(FAILED, case=None)]
        ),
        "canceled by another agent": history(
            act("cancel", who="night-agent"), said(WITHDRAWN, who="night-agent"), writes=[], final=[WITHDRAWN]
        ),
        "whose case closed by itself": history(submit(), writes=[], final=[replace(FAILED, case="no_longer_needed")]),
    },
    "false alarm": {
        "at the end": history(final=[MISMATCH]),
        "for a while": history(said(MISMATCH)),
        "after our own change": changed_booking(replace(MISMATCH, reference="R1")),
    },
    "gate bypassed": {
        "before its predecessor was confirmed": chain(at=15),
        "with no read before it": delete(),
        "after a read that failed": delete((18, "closed")),
        "long after its read": delete((1, "open")),
        "with no read since the approval": delete((15, "open"), calls=[act("approve", at=17)]),
        "with no read since it was throttled": delete(
            (15, "open"), earlier=[replace(WRITE, kind="delete", at=16, fate="throttled", record=None)]
        ),
        "never approved": history(DEAR),
        "a second payment that nobody approved": twice(
            submit("key-2", 30, more={"allow_duplicate": True}),
            writes=[replace(write, kind="pay") for write in (WRITE, SECOND_WRITE)],
        ),
        "approved afterwards": history(DEAR, act("approve", at=11)),
        "approved by its own key": history(DEAR, act("approve", at=9.5, who="support-agent")),
        "during a pause": history(submit(), PAUSE, act("resume", at=30, about="book")),
    },
    "budget overspent": {
        "by two writes": spends(),
        "on an approval that cannot lift it": spends(act("approve", about="eff_2")),
        "before the first had failed": spends(first=replace(WRITE, failed_at=45)),
    },
    "error": {
        "a 500": history(Call("get", 1, 2, 500)),
        "an exception in a log": history(errors=["KeyError"]),
    },
    "too few faults": {"no kill": history(happened=Counter())},
}


@pytest.mark.parametrize("name", SOUND)
def test_sound_history_passes(name):
    assert violations(SOUND[name]) == []


@pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind in CHECKS for name in PLANTED[kind]])
def test_planted_fault_is_rejected_as_what_it_is(kind, name):
    assert {violation.kind for violation in violations(PLANTED[kind][name])} == {kind}
