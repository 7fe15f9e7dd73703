"""A session with an MCP server, as the link sees it. The SDK takes a second to import, so it stays behind this."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

from app.config.model import Connection

if TYPE_CHECKING:
    from app.transports.mcp.token import Token


class NeverCalled(Exception):
    """The call provably did not reach the tool."""


class TurnedAway(NeverCalled):
    """The server, or what stands before it, answered the HTTP request with a refusal."""

    def __init__(self, status: int, retry_after: float | None = None) -> None:
        super().__init__(f"the server answered {status}")
        self.status, self.retry_after = status, retry_after


class NoResult(Exception):
    """The call may have run, and no result came back."""


@dataclass(frozen=True)
class Tool:
    name: str
    is_read_only: bool = False
    """By the server's own word."""
    listing: dict[str, Any] = field(default_factory=dict)
    """Its entry in `tools/list`."""


class Session(Protocol):
    """No method repeats a request, or has a time limit: the link cancels what takes too long."""

    @property
    def is_open(self) -> bool: ...

    @property
    def changes(self) -> int:
        """How often the server has said that its tools changed."""

    async def tools(self) -> list[Tool]:
        """Raises NeverCalled or NoResult."""

    async def call(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """The result of `tools/call`, as it is on the wire. Raises NeverCalled or NoResult."""

    async def close(self) -> None: ...


Dial = Callable[[Connection, "Token | None"], Awaitable[Session]]
"""Opens a session within the connection's `start_timeout`. Raises NeverCalled."""


async def dial(connection: Connection, token: "Token | None") -> Session:
    # In a thread, so that writes in flight go on meanwhile.
    sdk = await asyncio.to_thread(import_module, "app.transports.mcp.sdk")
    session: Session = await sdk.open_session(connection, token)
    return session
