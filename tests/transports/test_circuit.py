import asyncio

import pytest

from app.config.model import ConnectionLimits
from app.transports.circuit import Circuits, Slot
from app.transports.demand import Demand, Need, calling_for
from app.transports.errors import NotReady
from app.transports.fair import FairQueue
from app.transports.health import Health, Side, Spot, Trouble

READS = Spot("shop", "", Side.READS)


def test_tenants_take_turns_however_long_ones_backlog_is():
    queue = FairQueue()
    for number in range(400):
        queue.add("busy", Need.WRITE, f"busy {number}")
    for number in range(2):
        queue.add("quiet", Need.WRITE, f"quiet {number}")
    assert [queue.take() for _ in range(5)] == ["busy 0", "quiet 0", "busy 1", "quiet 1", "busy 2"]


def test_writes_go_before_polls_and_polls_get_a_share():
    queue = FairQueue()
    for need in (Need.POLL, Need.WRITE):
        for number in range(100):
            queue.add("acme", need, (need, number))
    taken = [queue.take()[0] for _ in range(40)]
    assert (taken[0], taken.count(Need.WRITE), taken.count(Need.POLL)) == (Need.WRITE, 30, 10)


def test_waiter_that_gives_up_or_is_canceled_takes_no_slot_with_it():
    async def story():
        circuit = Circuits(None).of("shop", "", ConnectionLimits(concurrency=1))
        assert circuit.enter_at_once()
        with calling_for(Demand(patience=0.01)) as demand, pytest.raises(NotReady, match="concurrency"):
            await circuit.enter(Side.WRITES)
        assert demand.was_held
        waiter = asyncio.create_task(circuit.enter(Side.WRITES))
        await asyncio.sleep(0)
        Slot(circuit, 1).release()
        waiter.cancel()
        await asyncio.gather(waiter, return_exceptions=True)
        assert [circuit.enter_at_once(), circuit.enter_at_once()] == [True, False]

    asyncio.run(story())


def test_realms_have_their_own_slots_and_a_circuit_takes_on_new_limits():
    circuits = Circuits(None)
    one, other = (circuits.of("shop", realm, ConnectionLimits(concurrency=1)) for realm in ("a", "b"))
    assert [one.enter_at_once(), one.enter_at_once(), other.enter_at_once()] == [True, False, True]
    assert circuits.of("shop", "a", ConnectionLimits(concurrency=2)) is one
    assert [one.enter_at_once(), one.enter_at_once()] == [True, False]


@pytest.mark.parametrize(
    ("trouble", "effects", "seconds", "is_down"),
    [
        (Trouble.SERVER_ERRORS, 1, 3600, False),
        (Trouble.SERVER_ERRORS, 100, 4, False),
        (Trouble.SERVER_ERRORS, 5, 6, True),
        (Trouble.NO_REPLY, 2, 30, False),
        (Trouble.NO_REPLY, 2, 61, True),
        (Trouble.CREDENTIALS, 2, 0, False),
        (Trouble.CREDENTIALS, 3, 0, True),
    ],
)
def test_outage_takes_several_effects_and_some_time(trouble, effects, seconds, is_down):
    health = Health()
    for call in range(101):
        health.failed(READS, trouble, "acme", f"effect {call % effects}", seconds * call / 100)
    assert bool(health.down(READS)) is is_down


def test_one_probe_goes_at_a_time_and_one_success_ends_the_wait():
    health = Health()
    for number in range(6):
        health.failed(READS, Trouble.UNREACHABLE, "acme", str(number), number)
    assert [health.wait_for_probe(READS, "acme", now) for now in (5.5, 6, 6)] == [0.5, 0, 1]
    health.succeeded(READS)
    assert (health.wait_for_probe(READS, "acme", 6), health.mended, health.streaks) == (0, {READS}, {})
