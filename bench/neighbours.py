"""A quiet tenant's latency alone, beside a tenant that floods, and beside one whose provider hangs."""

import asyncio
import multiprocessing
import statistics
import time
from contextlib import suppress

import uvloop

from bench import load
from bench.load import NOISY_TOKEN, Client
from bench.rig import Rig

FLOODERS, WAITERS = 256, 1100
SETTLE_SECONDS = 3


async def _wait_on_hung_provider(port, seconds):
    """More callers than `limits.in_flight` allows. One that is refused comes back after its Retry-After."""

    async def caller(client):
        while True:
            with suppress(RuntimeError):
                await client.submit("book_hung")
            await asyncio.sleep(1)

    clients = [await Client.connect(port, NOISY_TOKEN) for _ in range(WAITERS)]
    with suppress(TimeoutError):
        await asyncio.wait_for(asyncio.gather(*map(caller, clients)), seconds)


def _flood(port, seconds):
    print(
        f"  (the flood got {uvloop.run(load.run(port, FLOODERS, seconds, token=NOISY_TOKEN)).per_second:.0f} a second)"
    )


def _hang(port, seconds):
    uvloop.run(_wait_on_hung_provider(port, seconds))


def _beside(noise, port, seconds):
    """The noise has a process of its own, or its clients would hold up the one that is timed."""
    process = multiprocessing.get_context("fork").Process(target=noise, args=(port, seconds + SETTLE_SECONDS + 0.5))
    process.start()
    time.sleep(SETTLE_SECONDS)
    result = uvloop.run(load.run(port, 1, seconds))
    process.join()
    assert process.exitcode == 0
    return result


def main(seconds, rounds):
    results = {"alone": [], f"beside {FLOODERS} clients": [], f"beside {WAITERS} on a hung provider": []}
    alone, flooded, hung = results.values()
    with Rig() as rig:
        for _ in range(rounds):
            # A new one each time, since the hung provider's effects would go on into the next round.
            gateway = rig.gateway()
            uvloop.run(load.run(gateway.port, 8, 1))
            alone.append(uvloop.run(load.run(gateway.port, 1, seconds)))
            flooded.append(_beside(_flood, gateway.port, seconds))
            hung.append(_beside(_hang, gateway.port, seconds))
            gateway.process.kill()
    print(f"{'one quiet client':<32}{'median ms':>11}{'p99 ms':>9}{'x alone':>9}")
    base = statistics.median(one.p99_ms for one in alone)
    for name, runs in results.items():
        median, p99 = statistics.median(one.median_ms for one in runs), statistics.median(one.p99_ms for one in runs)
        print(f"{name:<32}{median:>11.1f}{p99:>9.1f}{p99 / base:>9.2f}")
