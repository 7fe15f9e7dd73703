"""A few seconds of the simulation."""

import subprocess
import sys

import orjson
import pytest

from tests.simulation.regressions import REGRESSIONS, first_seed
from tests.simulation.search import judged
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
