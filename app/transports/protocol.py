"""What every kind of connection can do. Reading back, look-ups and `before` reads are written against this alone."""

from collections.abc import Hashable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any, Protocol

from app.actions.expressions import Scope
from app.actions.model import Action
from app.actions.requests import Fetch
from app.actions.templates import as_text
from app.base.secrets import Secrets
from app.base.values import one_line, shorten
from app.config.model import Connection
from app.core.observations import Outcome
from app.transports.circuit import Slot
from app.transports.errors import CannotCheck, NotReady
from app.transports.probing import MAX_QUOTED_CHARS, Health

MAX_SHOWN_TARGET_CHARS = 1000


class Call(Protocol):
    """A request that is filled in."""

    @property
    def method(self) -> str:
        """An HTTP method, `TOOL` or `SQL`."""

    @property
    def target(self) -> str:
        """An address, a tool's name or a statement."""

    @property
    def body(self) -> Any:
        """The values that go with it: a body, arguments or parameters."""

    @property
    def headers(self) -> Mapping[str, str]: ...

    @property
    def content(self) -> bytes | None:
        """The body as it is sent."""


class Reply(Protocol):
    @property
    def body(self) -> Any: ...

    @property
    def headers(self) -> Mapping[str, str]: ...

    @property
    def is_large(self) -> bool: ...

    def as_variable(self) -> dict[str, Any]:
        """The value of `reply` or `response` in an expression."""


@dataclass(frozen=True)
class Reading:
    """One call that changes nothing."""

    fetch: Fetch
    scope: Scope
    secrets: Secrets
    evidence: dict[str, Any]
    """The call's entry in the trail, to which the transport adds how it was answered."""
    started_at: float
    not_before: float
    """A copy from before this time is older than what is already known."""
    held: AsyncExitStack | None
    """From a caller that keeps the body for long, and closes this once it has let go of it."""


@dataclass(frozen=True)
class Writing:
    action: Action
    scope: Scope
    secrets: Secrets
    refreshed: bool
    """Whether this effect has already been given fresh credentials once."""


class Transport(Protocol):
    """One live connection. It is only ever given calls of its own kind."""

    @property
    def name(self) -> str: ...

    @property
    def connection(self) -> Connection: ...

    async def free_slot(self) -> Slot | None:
        """The right to make one write, if it can be had with no wait."""

    async def slot(self, *, after_401: bool = False) -> Slot:
        """Does everything that could delay a write. Raises NotReady."""

    async def write(self, slot: Any, call: Any, writing: Writing) -> Outcome:
        """Make one call through a slot of this transport's, and never a second. It ends within the slot's timeout."""

    async def read(self, call: Any, reading: Reading) -> Reply | None:
        """None if the provider says that there is no such record. Raises CannotCheck or ExpressionError."""

    def page_at(self, call: Any, reply: Reply, address: Any) -> Call | None:
        """The call for the next page at an address that the provider gave, or else at the reply's own link to it."""

    async def probe(self, fetch: Fetch | None, scope: Scope, secrets: Secrets) -> tuple[Health, str]:
        """One harmless call, to learn whether reads would work, and what it showed."""


def identity(call: Call) -> Hashable:
    return call.method, call.target, call.content, *sorted(call.headers.items())


def shown(connection: str, call: Call, secrets: Secrets) -> dict[str, Any]:
    """A write as evidence. Headers are left out, since credentials travel in them."""
    target = secrets.text(call.target, MAX_SHOWN_TARGET_CHARS)
    evidence = {"connection": connection, "method": call.method, "path": target}
    return evidence if call.body is None else evidence | {"body": secrets.excerpt(call.body)}


async def probe_by_reading(
    transport: Transport, call: Call, fetch: Fetch, scope: Scope, secrets: Secrets
) -> tuple[Health, str]:
    """For a transport whose probe is an ordinary read. Raises ExpressionError."""
    evidence: dict[str, Any] = {}
    try:
        await transport.read(call, Reading(fetch, scope, secrets, evidence, 0, 0, None))
    except NotReady as error:
        return Health.UNREACHABLE, str(error)
    except CannotCheck as error:
        quoted = f" {as_text(secrets.excerpt(body, MAX_QUOTED_CHARS))}" if (body := evidence.get("body")) else ""
        return Health.CANNOT_READ if error.is_denied else Health.FAILED, f"{error}{quoted}"
    return Health.OK, f"{call.method} {shorten(one_line(call.target), MAX_QUOTED_CHARS)} answered"
