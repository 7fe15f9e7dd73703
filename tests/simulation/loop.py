"""An event loop whose time jumps to the next timer, and the clock that the engine reads from it."""

import asyncio
import itertools
from contextvars import ContextVar, copy_context
from copy import copy

from app.base.clock import Clock

EPOCH = 1_000_000_000.0
PROCESS = ContextVar("process", default=None)
"""The simulated process that the running code belongs to. Its tasks end when it is killed."""


class Stuck(Exception):
    """Every task waits, and no timer will wake one."""


class VirtualLoop(asyncio.BaseEventLoop):
    """It has no sockets and no threads, so nothing outside the seed can change the order of events."""

    def __init__(self):
        super().__init__()
        self._now, self._selector = 0.0, self

    def time(self):
        return self._now

    def select(self, timeout):
        if timeout is None:
            raise Stuck
        self._now += timeout
        return ()

    def _process_events(self, _events):
        pass

    def _write_to_self(self):
        pass

    def create_task(self, coro, *, name=None, context=None):
        task = super().create_task(coro, name=name, context=context)
        if process := (PROCESS.get() if context is None else context.get(PROCESS)):
            process.adopt(task)
        return task


def spawn(work, process=None):
    """Start a task in that process, or outside all of them."""
    context = copy_context()
    context.run(PROCESS.set, process)
    return asyncio.get_running_loop().create_task(work, context=context)


class VirtualClock(Clock):
    def __init__(self, loop):
        self._loop, self._tokens, self._ids = loop, itertools.count(), itertools.count()
        self._skew = 0.0

    def now(self):
        return EPOCH + self._skew + self._loop.time()

    def token(self):
        return f"token-{next(self._tokens)}"

    def new_id(self, prefix):
        return f"{prefix}_{next(self._ids):05}"

    def skewed(self, seconds):
        """Another machine's clock. Its ids still never meet this one's."""
        clock = copy(self)
        clock._skew = seconds
        return clock
