"""The simulation's tables answer as Postgres does: a world's statements are run again on the real store."""

import asyncio
from collections import Counter

import pytest

from app.core.effect import Effect
from app.store.commits import BudgetMoved, RecordTaken
from tests.simulation import wiring
from tests.simulation.world import simulate
from tests.support.postgres import create_database

SEEDS = (3, 4, 7)
IN_ANY_ORDER = (
    "possible_twins",
    "rivals",
    "stranded",
    "newer_than",
    "ids_under_other_definitions",
    "ids_without_known_fate",
)
ON_POSTGRES_CLOCK = ("reserve", "hold")
_WOKEN_NOW = "UPDATE effects SET next_check_at = to_timestamp($1) WHERE next_check_at > now() - interval '1 day'"


def comparable(method, result):
    if method == "in_force":
        return [(pause["kind"], pause["name"]) for pause in result]
    if method == "due":
        return pytest.approx(result.backlogs, abs=1e-5, rel=0)
    if method in ("claim", "claim_probe"):
        return {effect.id: (backlog, effect) for backlog, effect in result}
    if method in IN_ANY_ORDER:
        return sorted(result, key=lambda one: one.id if isinstance(one, Effect) else one)
    return result


def is_free_choice(method, arguments, result):
    """Postgres may take any of the rows when a probe is drawn, or when more are due than there is room for."""
    taken = Counter(backlog for backlog, _ in result) if method == "claim" else {}
    return method == "claim_probe" or any(room in taken.values() for room, _ in arguments[1].values())


async def replay(url, statements, tables):
    has_same_timers = True
    async with wiring.real_store(url) as store:
        for at, part, method, arguments, options, expected in statements:
            if method in ON_POSTGRES_CLOCK or (part == "timers" and not has_same_timers):
                continue
            try:
                result = await getattr(getattr(store, part), method)(*arguments, **options)
            except (RecordTaken, BudgetMoved) as error:
                result = type(error)
            if method in ("pause", "resume"):
                await store.db.fetch(_WOKEN_NOW, at)
            if (result.backlogs if method == "due" else comparable(method, result)) != comparable(method, expected):
                assert method.startswith("claim"), (part, method, arguments, result, expected)
                assert len(result) == len(expected)
                assert is_free_choice(method, arguments, result)
                has_same_timers = False
        inbox = await store.effects.page("acme", {}, inbox=True, limit=1000)
        assert sorted(effect.id for effect in inbox) == sorted(tables.effects.inbox())


@pytest.mark.parametrize("seed", SEEDS)
def test_every_statement_of_a_world_gives_the_same_on_postgres(postgres, seed):
    statements = []
    world = simulate(seed, statements)

    asyncio.run(replay(create_database(postgres.url), statements, world.tables))

    outcomes = Counter((method, result) for _, _, method, *_, result in statements if isinstance(result, bool))
    assert all(outcomes[method, landed] for method in ("insert", "save") for landed in (True, False))
