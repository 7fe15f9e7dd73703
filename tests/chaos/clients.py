"""The campaign's load."""

import asyncio
import itertools

CLIENTS = 64


class Clients:
    """They begin a story only while `begun` is below `allowed`, which keeps the load in step with the faults."""

    def __init__(self, agents):
        self._agents, self._numbers = agents, itertools.count()
        self.allowed, self.is_last_round = 0, False

    @property
    def begun(self):
        return self._agents.wishes

    async def run(self):
        async with asyncio.TaskGroup() as group:
            for _ in range(CLIENTS):
                group.create_task(self._client())

    async def _client(self):
        while self.begun < self.allowed or not self.is_last_round:
            if self.begun >= self.allowed:
                await asyncio.sleep(0.1)
            else:
                await self._agents.serve(next(self._numbers))
