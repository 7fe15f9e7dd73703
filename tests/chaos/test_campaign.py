"""The campaign's last look at the gateway."""

import asyncio
from dataclasses import replace

import pytest

from tests.chaos.campaign import at_rest
from tests.chaos.checker import violations
from tests.chaos.history import History, Read, Standing, Write

OWNED = Standing("eff_1", "key-1", "book", "W", "S", "unknown", "not_found", settled=False, case="open")
CONFIRMED = replace(OWNED, status="confirmed", reason="read_matched", settled=True, reference="R1", case="confirmed")


def judged(*listings):
    """The kinds of violation, if the gateway answers its listings in this order."""
    answers = iter(listings)

    async def listed(_only):
        return next(answers)

    history = History(writes=[Write(1, "eff_1", "book", "W", "reply_lost", "R1")])
    history.reads = [Read(2, "eff_1", "done", "R1", "W")]
    history.final, history.inbox = asyncio.run(at_rest(lambda: asyncio.sleep(0), listed))
    return [violation.kind for violation in violations(history)]


def test_effect_that_is_confirmed_between_the_listings_is_not_called_abandoned():
    assert judged([OWNED], [], [CONFIRMED], [CONFIRMED], [], [CONFIRMED]) == []


def test_open_case_that_stays_out_of_the_inbox_is_abandoned():
    assert judged([OWNED], [], [OWNED]) == ["abandoned effect"]


def test_listings_that_never_agree_end_the_run():
    with pytest.raises(TimeoutError, match="still changing"):
        judged(*[[OWNED], [], [CONFIRMED]] * 100)
