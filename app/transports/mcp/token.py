"""The OAuth token of an MCP connection. A session outlasts it, so each request takes the latest."""

import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from app.transports.http.oauth import FUTILE_REFRESH_SECONDS, OAuthTokens
from app.transports.mcp.session import NeverCalled

T = TypeVar("T")


class Token:
    """It is obtained ahead of a call, so that nothing can delay a request once its write is marked as being sent."""

    def __init__(self, oauth: OAuthTokens) -> None:
        self._oauth = oauth
        self.value = ""
        self._refused, self._refusals = "", 0
        self._futile_until = 0.0

    async def obtain(self, *, latest: bool = False) -> bool:
        """Whether it is another one than before. Raises NoCredentials."""
        former, self.value = self.value, await self._oauth.access_token(latest=latest)
        return self.value != former

    def header(self, value: str) -> dict[str, str]:
        return self._oauth.header(value)

    def was_refused(self, value: str) -> None:
        """The server answered 401 to a request that had this value."""
        self._refused, self._refusals = value, self._refusals + 1

    async def give_up(self) -> None:
        """Have the next `obtain` replace the value that was refused, on whichever replica."""
        await self._oauth.refused(self._refused)

    async def again_if_refused(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Make an attempt that changes nothing, and once more if it never reached a tool because of the token."""
        seen = self._refusals
        try:
            return await attempt()
        except NeverCalled:
            if self._refusals == seen or time.monotonic() < self._futile_until:
                raise
        await self.give_up()
        seen = self._refusals
        try:
            return await attempt()
        except NeverCalled:
            if self._refusals != seen:
                self._futile_until = time.monotonic() + FUTILE_REFRESH_SECONDS
            raise
