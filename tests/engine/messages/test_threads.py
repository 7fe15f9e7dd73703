"""A long check holds up neither the event loop nor another tenant."""

import asyncio
import threading

from app.engine.messages import threads

LONG = threads.INLINE_CHARS


def test_a_tenants_long_checks_wait_for_each_other_and_nobody_else_does():
    asyncio.run(flooded())


async def flooded():
    begun, release = [], threading.Event()

    def slow():
        begun.append(threading.current_thread())
        return release.wait(30)

    flood = [asyncio.create_task(threads.run("acme", LONG, slow)) for _ in range(10)]
    try:
        while not begun:
            await asyncio.sleep(0.001)
        assert await asyncio.wait_for(threads.run("globex", LONG, lambda: "checked"), 10) == "checked"
        assert await threads.run("acme", 100, threading.current_thread) is threading.current_thread()
        assert len(begun) == 1
        assert begun[0] is not threading.current_thread()
    finally:
        release.set()
    assert await asyncio.gather(*flood) == [True] * 10
