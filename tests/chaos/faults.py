"""The faults outside the provider, in an order that the seed decides, spread evenly through the load."""

import asyncio
import random
from collections import Counter
from contextlib import contextmanager, suppress

import asyncpg
import psutil

from app.commands.postgres.postmaster import PID_FILE
from tests.chaos.actions import TIMEOUT_SECONDS

KILL, FREEZE = "replica killed", "replica frozen"
FAST, IMMEDIATE = "postgres restarted: fast", "postgres restarted: immediate"
DATABASE_CUT, PROVIDER_DOWN = "database connections cut", "provider down"
HANG = "postgres hung"

FREEZE_SECONDS = TIMEOUT_SECONDS + 5
"""Two seconds more than a lease."""
NOTICE_SECONDS = 0.3
"""How long requests still go to a frozen replica, as they would behind a load balancer."""
AIM_SECONDS = 3
HANG_SECONDS = 6
"""Two seconds more than the gateway waits for a statement."""
_CUT = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'readback-gateway'"


def planned(kills):
    one_in = {FREEZE: 7, FAST: 20, IMMEDIATE: 20, HANG: 10, DATABASE_CUT: 10, PROVIDER_DOWN: 10}
    return Counter({KILL: kills} | {fault: max(kills // share, 1) for fault, share in one_in.items()})


async def until(condition):
    while not condition():
        await asyncio.sleep(0.02)


async def fetch(database_url, statement):
    connection = await asyncpg.connect(database_url)
    try:
        return await connection.fetch(statement)
    finally:
        await connection.close()


@contextmanager
def hung(cluster):
    """Statements that were sent meanwhile wait in the sockets, and run afterwards."""
    postmaster = psutil.Process(int((cluster.pgdata / PID_FILE).read_text().split()[0]))
    postmaster.suspend()
    backends = postmaster.children()
    try:
        for backend in backends:
            with suppress(psutil.NoSuchProcess):
                backend.suspend()
        yield
    finally:
        for process in (*backends, postmaster):
            with suppress(psutil.NoSuchProcess):
                process.resume()


class Faults:
    def __init__(self, seed, cluster, replicas, server, clients, history):
        self._dice, self._history = random.Random(seed), history
        self._cluster, self._replicas, self._clients = cluster, replicas, clients
        self._server, self._provider = server, server.provider

    async def run(self, wishes, kills):
        """Ends when every fault has been injected, and every replica is back."""
        schedule, clients = list(planned(kills).elements()), self._clients
        self._dice.shuffle(schedule)
        stretch = wishes / (len(schedule) + 1)
        async with asyncio.TaskGroup() as self._recoveries:
            for number, fault in enumerate(schedule, 1):
                await until(lambda: len(self._replicas.up) > 1)
                clients.allowed = stretch * number
                moment = clients.allowed - stretch * self._dice.uniform(0.2, 0.6)
                await until(lambda moment=moment: clients.begun >= moment)
                await self._inject(fault)
                self._history.happened[fault] += 1
            clients.allowed, clients.is_last_round = wishes, True

    async def _inject(self, fault):
        replicas = self._replicas
        if fault == KILL:
            number = await self._strike(replicas.kill, in_a_write=self._history.happened[KILL] % 2 == 0)
            self._recoveries.create_task(replicas.start(number))
        elif fault == FREEZE:
            number = await self._strike(replicas.freeze, in_a_write=self._history.happened[FREEZE] % 2 == 0)
            await asyncio.sleep(NOTICE_SECONDS)
            self._recoveries.create_task(self._thaw_later(number, replicas.up.pop(number)))
        elif fault == DATABASE_CUT:
            await fetch(self._cluster.url, _CUT)
        elif fault == PROVIDER_DOWN:
            await self._server.go_down(0.5)
        elif fault == HANG:
            await self._hang(with_a_kill=self._history.happened[HANG] % 2 == 0)
        else:
            await asyncio.to_thread(self._cluster.restart, "fast" if fault == FAST else "immediate")

    async def _hang(self, *, with_a_kill):
        """A replica that has answered 503 and then dies cannot take back what it had sent to the database."""
        with hung(self._cluster):
            await asyncio.sleep(HANG_SECONDS)
            if with_a_kill:
                number = await self._strike(self._replicas.kill, in_a_write=False)
                self._recoveries.create_task(self._replicas.start(number))

    async def _strike(self, blow, *, in_a_write):
        """Strike the replica whose write is the next to arrive, before it has its reply, or else any that is up."""
        struck = asyncio.get_running_loop().create_future()
        choice = self._dice.random()

        def on_write(number):
            if number in self._replicas.up:
                blow(number)
                struck.set_result(number)
            else:
                self._provider.on_write = on_write

        if in_a_write:
            self._provider.on_write = on_write
            await asyncio.wait([struck], timeout=AIM_SECONDS)
        if not struck.done():
            up = sorted(self._replicas.up)
            on_write(up[int(choice * len(up))])
        self._provider.on_write = None
        return struck.result()

    async def _thaw_later(self, number, gateway):
        await asyncio.sleep(FREEZE_SECONDS)
        self._replicas.thaw(number, gateway)
