"""Shows that the simulation finds faults: `python -m tests.simulation.regressions`.

Each fault here was once in the gateway, or is one guard away. Its fix is taken out of the running code, and seeds are
played until the checker reports it. The same seed must then pass with the fix back in.
"""

import sys
from contextlib import AbstractContextManager
from typing import NamedTuple
from unittest.mock import patch

from app.actions.model import Action
from app.base import http
from app.core import consequences, lanes, queueing, schedule, twins
from app.core.changes import changed
from app.core.consequences import Agent
from app.engine import acts
from app.transports.http import fetch, write
from tests.simulation import tables
from tests.simulation.search import judged

MAX_SEEDS = 300


class Regression(NamedTuple):
    violation: str
    without_fix: AbstractContextManager


def _window_from_the_request(twin, window, now, stands=twins._stands):
    return stands(twin, window, now) and now - twin.effect.intent.created_at < window


def _heard_once_stored(after, now, agent, follow=consequences._follow_bad_news):
    return changed(follow(after, now, agent), unheard_at=None)


def _no_race_for_budgets(self, commit, delay=0, save=tables.Commits.save):
    for spend in commit.spends:
        spends = self.tables.spends[spend.budget_key]
        if spend.number in spends:
            spends[max(spends) + 1] = spends.pop(spend.number)
    return save(self, commit, delay)


REGRESSIONS = {
    "`retry_of` may name an unknown effect": Regression(
        "duplicate write", patch.object(twins, "_may_be_done", lambda _: False)
    ),
    "The twin window runs out while the twin is unsettled": Regression(
        "duplicate write", patch.object(twins, "_stands", _window_from_the_request)
    ),
    "A second customer's request is taken for a twin": Regression(
        "wrong twin", patch.object(Action, "customer_fields", property(lambda _: ()))
    ),
    "Over MCP, a different text is taken for a repeat": Regression(
        "wrong twin", patch.object(twins, "_repeats", lambda *_: True)
    ),
    "Status 499 is a refusal": Regression(
        "false safe_to_retry", patch.object(write, "GIVEN_UP", write.GIVEN_UP - {499})
    ),
    "A commit that lands after its 503 is sent": Regression(
        "false sent nothing", patch.object(queueing, "provisional", lambda effect, _: effect)
    ),
    "A cancel by another agent's key opens no case": Regression(
        "unheard bad news", patch.object(acts, "agent_of", lambda *_: Agent.ASKING)
    ),
    "Bad news counts as heard before the answer has gone out": Regression(
        "unheard bad news", patch.object(consequences, "_follow_bad_news", _heard_once_stored)
    ),
    "A proxy's 404 page shows a missing record": Regression(
        "false alarm", patch.object(fetch, "is_providers_own", lambda *_: True)
    ),
    "A cached read is believed": Regression("false alarm", patch.object(fetch, "predates", lambda *_: False)),
    "Every reply is read as UTF-8": Regression(
        "false alarm", patch.object(http, "_text", lambda data, _: (data.decode(errors="replace"), False))
    ),
    "Our own change of a created record is a reversal": Regression(
        "false alarm", patch.object(lanes, "follows", lambda *_: False)
    ),
    "A watch gives up after five failed reads": Regression(
        "missed reversal", patch.object(schedule, "WATCH_RETRIES", schedule.QUICK_RETRIES)
    ),
    "Two replicas may spend the same rest of a budget": Regression(
        "budget overspent", patch.object(tables.Commits, "save", _no_race_for_budgets)
    ),
}


def first_seed(regression, seeds):
    """The first seed that shows the violation without the fix, and none with it."""
    for seed in seeds:
        with regression.without_fix:
            *_, violations = judged(seed)
        if any(one.kind == regression.violation for one in violations) and not judged(seed)[2]:
            return seed
    return None


def main():
    seeds = {}
    for name, regression in REGRESSIONS.items():
        seeds[name] = seed = first_seed(regression, range(1, MAX_SEEDS + 1))
        print(f"{name}: {f'{regression.violation}, at seed {seed}' if seed else 'NOT FOUND'}", flush=True)
    sys.exit(None in seeds.values())


if __name__ == "__main__":
    main()
