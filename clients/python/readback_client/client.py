"""The two clients. They have the same methods."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Self, Unpack

import httpx2

from readback_client.conversation import AsyncConversation, Conversation, ConversationOptions
from readback_client.effects import EffectCalls, Submitted
from readback_client.people import OperatorCalls
from readback_client.performing import Performer, PerformOptions
from readback_client.steps import Awaiting, Blocking
from readback_client.tenants import AdminCalls
from readback_client.wire import Wire

TIMEOUT_SECONDS = 10.0
REPEAT_FOR_SECONDS = 15.0


class _Calls(OperatorCalls, AdminCalls):
    def _performer(self, action: str, options: PerformOptions) -> Performer:
        return Performer(self, partial(EffectCalls.submit.steps, self), action, options)


class Readback(_Calls, Blocking):
    """`url` and `token` default to READBACK_URL and READBACK_TOKEN.

    A try may take `timeout` seconds, and a failed one is repeated for `repeat_for` seconds. Both are on top of any
    wait that the request asks for. Pass your own `http` client for a proxy or a private certificate authority.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float = TIMEOUT_SECONDS,
        repeat_for: float = REPEAT_FOR_SECONDS,
        http: httpx2.Client | None = None,
    ) -> None:
        self._wire = Wire(url, token, timeout, repeat_for)
        self._http = http or httpx2.Client()

    def conversation(self, id: str, **options: Unpack[ConversationOptions]) -> Conversation:
        return Conversation(self, id, options)

    def performs(
        self, action: str, **options: Unpack[PerformOptions]
    ) -> Callable[[Callable[..., Any]], Callable[..., Submitted]]:
        """Decorates a function that makes the action's write itself, so that it runs only with the gateway's permit.

        The function's arguments are the input, and one named `marker` is given the effect's marker. A call returns
        the effect, with what the function returned under `result`.
        """
        return partial(self._performer(action, options).wrap, self)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncReadback(_Calls, Awaiting):
    """`Readback` for asyncio."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float = TIMEOUT_SECONDS,
        repeat_for: float = REPEAT_FOR_SECONDS,
        http: httpx2.AsyncClient | None = None,
    ) -> None:
        self._wire = Wire(url, token, timeout, repeat_for)
        self._http = http or httpx2.AsyncClient()

    def conversation(self, id: str, **options: Unpack[ConversationOptions]) -> AsyncConversation:
        return AsyncConversation(self, id, options)

    def performs(
        self, action: str, **options: Unpack[PerformOptions]
    ) -> Callable[[Callable[..., Any]], Callable[..., Awaitable[Submitted]]]:
        """As `Readback.performs`. A function that is not async runs in a thread."""
        return partial(self._performer(action, options).wrap, self)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
