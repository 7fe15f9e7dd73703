"""The one place that knows which kinds of connection there are."""

from typing import Any

from app.actions.expressions import ExpressionError, Scope
from app.actions.model import Action
from app.actions.requests import Fetch, Request
from app.base.secrets import Secrets
from app.config.model import Connection
from app.core.observations import Outcome, Refused
from app.transports.circuit import Circuit, Slot
from app.transports.http import requests
from app.transports.http.link import Link
from app.transports.http.link import Slot as HttpSlot
from app.transports.http.oauth import OAuthTokens
from app.transports.http.transport import HttpTransport
from app.transports.mcp.link import ToolLink, ToolSlot, prepare_call
from app.transports.mcp.session import Dial, dial
from app.transports.protocol import Call, Transport, Writing
from app.transports.sql.link import SqlLink, prepare_query

AnyLink = Link | ToolLink | SqlLink


def other_link(
    name: str,
    connection: Connection,
    circuit: Circuit,
    secrets: Secrets,
    dial: Dial = dial,
    oauth: OAuthTokens | None = None,
) -> ToolLink | SqlLink:
    """The link of a connection that has no `base_url`."""
    return (
        ToolLink(connection, circuit, secrets, dial, oauth)
        if connection.mcp
        else SqlLink(name, connection, circuit, secrets)
    )


def can_stay(link: ToolLink | SqlLink, connection: Connection) -> bool:
    """Whether the link serves an edited config as it is, so that a reload need not start a second server."""
    keys = ("mcp", "postgres", "auth", "headers", "timeout", "limits", "per_tenant")
    return all(getattr(link.connection, key) == getattr(connection, key) for key in keys)


def transport_of(link: AnyLink) -> Transport:
    return HttpTransport(link) if isinstance(link, Link) else link


def prepare(request: Request, scope: Scope, more: Any = None, more_json: Any = None, *, base_url: str = "") -> Call:
    """Pure. `more` goes into the query, or into a tool's arguments. Raises ExpressionError."""
    if request.tool:
        return prepare_call(request.tool, request, scope, more)
    if isinstance(request, Fetch) and request.sql:
        return prepare_query(request.sql, request, scope)
    return requests.prepare(request, scope, more, more_json, base_url=base_url)


def prepare_write(action: Action, scope: Scope) -> Call:
    if action.write is None:
        raise ExpressionError("this action has no `write`, so only its caller can make it")
    return prepare(action.write, scope) if action.write.tool else requests.prepare_write(action.write, scope)


async def write_through(slot: Slot, call: Call, action: Action, scope: Scope, refreshed: bool) -> Outcome:
    """An effect keeps its action's definition, and the connection of that name may since have changed its kind."""
    assert isinstance(slot, HttpSlot | ToolSlot) and action.write
    if slot.link.connection.kind != action.write.kind:
        cause = f"the connection {slot.link.name!r} is no longer of the kind that this write needs"
        return Refused(detail=cause, internal=True, evidence={"error": cause})
    return await transport_of(slot.link).write(slot, call, Writing(action, scope, slot.link.secrets, refreshed))
