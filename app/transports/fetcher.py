"""Makes the calls of one check, on connections of any kind, and keeps their trail. It has no way to write."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import Any

from app.actions.expressions import Scope
from app.actions.requests import Fetch
from app.base.secrets import Secrets
from app.transports.errors import CannotCheck, NotReady
from app.transports.kinds import prepare
from app.transports.protocol import MAX_SHOWN_TARGET_CHARS, Call, Reading, Reply, Transport

MAX_TRAIL = 20

Resolve = Callable[[str], Awaitable[Transport]]
"""Finds a connection by its name. Raises NotReady."""


class Fetcher:
    """Raises CannotCheck, or ExpressionError if a request or a condition cannot be worked out."""

    def __init__(self, resolve: Resolve, connection: str, secrets: Secrets, started_at: float) -> None:
        self._resolve, self._connection = resolve, connection
        self.secrets, self.started_at = secrets, started_at
        self.not_before = 0.0
        """A cached copy from before this time is older than what is already known."""
        self.trail: list[dict[str, Any]] = []
        """The latest calls, oldest first. A caller may add to the last."""

    async def transport_for(self, fetch: Fetch) -> Transport:
        try:
            transport = await self._resolve(fetch.connection or self._connection)
        except NotReady as error:
            raise CannotCheck(str(error)) from None
        if transport.connection.kind != fetch.kind:
            raise CannotCheck(f"the connection {transport.name!r} is no longer of the kind that this read needs")
        return transport

    async def get(
        self, fetch: Fetch, scope: Scope, call: Call | None = None, *, held: AsyncExitStack | None = None
    ) -> Reply | None:
        """The reply, or None if the provider says that there is no such record.

        A caller that will keep the body for long gives `held`, and closes it once it has let go of the body.
        """
        transport = await self.transport_for(fetch)
        call = call or prepare(fetch, scope, base_url=transport.connection.base_url)
        target = self.secrets.text(call.target, MAX_SHOWN_TARGET_CHARS)
        evidence: dict[str, Any] = {"connection": transport.name, "method": call.method, "path": target}
        self.trail = [*self.trail[1 - MAX_TRAIL :], evidence]
        reading = Reading(fetch, scope, self.secrets, evidence, self.started_at, self.not_before, held)
        try:
            return await transport.read(call, reading)
        except NotReady as error:
            raise CannotCheck(str(error), error.retry_after) from None
