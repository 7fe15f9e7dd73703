import asyncio
import time

from app.engine import turnstile
from app.engine.turnstile import Turnstile


def test_lone_tenant_never_waits():
    async def story():
        gate = Turnstile(lambda: 100)
        return [await gate.enter("acme") for _ in range(50)]

    assert asyncio.run(story()) == [0] * 50


def test_flood_waits_while_the_loop_is_busy_and_a_quiet_tenant_does_not(monkeypatch):
    monkeypatch.setattr(turnstile, "LONGEST_GAP_SECONDS", 60)
    monkeypatch.setattr(turnstile, "PATIENCE_SECONDS", 60)
    monkeypatch.setattr(turnstile, "IDLE_SECONDS", 0.001)

    async def story():
        gate = Turnstile(lambda: 0)
        await gate.enter("quiet")
        gate.leave("quiet")
        flood = [asyncio.create_task(gate.enter("noisy")) for _ in range(20)]
        await asyncio.sleep(0)
        for _ in range(20):
            time.sleep(0.002)
            await asyncio.sleep(0)
        assert (sum(one.done() for one in flood), await gate.enter("quiet")) == (1, 0)
        # Nobody has left, as when a provider is slow. An idle loop is enough.
        await asyncio.wait_for(asyncio.gather(*flood), 30)

    asyncio.run(story())


def test_waiting_for_the_database_is_not_idleness_beside_a_quiet_tenant(monkeypatch):
    monkeypatch.setattr(turnstile, "LONGEST_GAP_SECONDS", 60)
    monkeypatch.setattr(turnstile, "PATIENCE_SECONDS", 60)
    monkeypatch.setattr(turnstile, "QUIET_SECONDS", 60)
    monkeypatch.setattr(turnstile, "IDLE_SECONDS", 0.001)

    async def story():
        commits = [None] * turnstile.FEW_COMMITS
        gate = Turnstile(commits.__len__)
        await gate.enter("noisy")
        await gate.enter("quiet")
        flood = [asyncio.create_task(gate.enter("noisy")) for _ in range(20)]
        await asyncio.sleep(0.1)
        assert not any(one.done() for one in flood)
        commits.pop()
        await asyncio.wait_for(asyncio.gather(*flood), 30)

    asyncio.run(story())
