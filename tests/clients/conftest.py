"""Every test that uses `connect` runs once with each Python client."""

import asyncio
import inspect

import pytest

from readback_client import AsyncConversation, AsyncReadback, Readback
from tests.clients.rig import gateway, relay  # noqa: F401
from tests.support.gateway import AGENT, TOKENS


class Awaited:
    """An async client, conversation or function, called as if it were a blocking one."""

    def __init__(self, target, run):
        self._target, self._run = target, run

    def __getattr__(self, name):
        found = getattr(self._target, name)
        return Awaited(found, self._run) if callable(found) else found

    def __call__(self, *args, **kwargs):
        if inspect.isasyncgenfunction(self._target):
            return self._sentences(*args, **kwargs)
        result = self._target(*args, **kwargs)
        if inspect.iscoroutine(result):
            return self._run(result)
        assert isinstance(result, AsyncConversation) or callable(result), "an async client's method blocked"
        return Awaited(result, self._run)

    def _sentences(self, tokens, **options):
        async def arriving():
            for token in tokens:
                yield token

        sentences = self._target(arriving(), **options)
        try:
            while sentence := self._run(anext(sentences, None)):
                yield sentence
        finally:
            self._run(sentences.aclose())


@pytest.fixture(params=["sync", "async"])
def connect(request, relay):  # noqa: F811
    clients, loop = [], asyncio.new_event_loop()

    def make(who=AGENT, url=relay.url, **options):
        if request.param == "sync":
            clients.append(Readback(url, TOKENS.get(who, who), **options))
        else:
            clients.append(Awaited(AsyncReadback(url, TOKENS.get(who, who), **options), loop.run_until_complete))
        return clients[-1]

    yield make
    for client in clients:
        client.close()
    loop.close()


@pytest.fixture
def client(connect):
    return connect()


@pytest.fixture
def chat(client, branch):
    return client.conversation(f"call/{branch.name}?é", wait=30)
