"""A few seconds of the simulation."""

import asyncio
import random
import subprocess
import sys
from types import SimpleNamespace

import orjson
import pytest

from app.store.timers import Backlog
from tests.simulation.loop import VirtualClock, VirtualLoop
from tests.simulation.regressions import REGRESSIONS, first_seed
from tests.simulation.replicas import Fleet
from tests.simulation.search import judged
from tests.simulation.timers import Timers
from tests.simulation.world import simulate
from tests.support.paths import ROOT

_PRINT_HISTORY = """
import sys, orjson
from tests.simulation.world import simulate
sys.stdout.buffer.write(orjson.dumps(simulate(4).history))"""


@pytest.mark.parametrize("seed", range(1, 7))
def test_seed_passes(seed):
    _, happened, violations = judged(seed)

    assert violations == [], f"python -m tests.simulation --explain {seed}"
    assert happened["ended: confirmed"] > 0


def test_one_seed_gives_one_history_in_any_process():
    elsewhere = subprocess.run([sys.executable, "-c", _PRINT_HISTORY], cwd=ROOT, capture_output=True, check=True)

    assert elsewhere.stdout == orjson.dumps(simulate(4).history) != orjson.dumps(simulate(5).history)


def test_fault_is_found_when_its_fix_is_taken_out():
    assert first_seed(REGRESSIONS["A second customer's request is taken for a twin"], range(1, 20))


@pytest.mark.parametrize("is_parked", [True, False])
def test_resting_replica_is_woken_before_a_timer_only_for_a_parked_backlog(is_parked):
    async def is_woken():
        dice, clock = random.Random(1), VirtualClock(asyncio.get_running_loop())
        fleet, has_work = Fleet(dice, clock, internet=None), asyncio.Event()
        fleet.up.append(SimpleNamespace(has_work=has_work))
        backlog = Backlog(("provider",), "reads", "acme", is_parked=is_parked)
        Timers({}, dice, fleet.on_timer).set("eff_1", backlog.name, clock.now() + 600)
        await asyncio.sleep(1)
        return has_work.is_set()

    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        assert runner.run(is_woken()) is is_parked
