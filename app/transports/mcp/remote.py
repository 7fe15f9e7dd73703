"""The HTTP under the SDK's client. It sees each call's one POST, so it knows what was never sent."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import httpx2
from mcp.client.streamable_http import MCP_SESSION_ID, streamable_http_client

from app.base.connection import KEEPALIVE_SECONDS
from app.base.http import CONNECT_SHARE, MAX_REPLY_BYTES, Response
from app.base.retry_after import retry_after
from app.config.model import Connection
from app.transports.mcp.session import NeverCalled, NoResult, TurnedAway
from app.transports.mcp.token import Token

TURNED_AWAY = frozenset({401, 403, 405, 406, 407, 411, 413, 414, 415, 421, 426, 429, 431})
"""Not 400 or 404, which can also carry the error of a tool that has run."""
_NO_SUCH_SESSION = (400, 404)


@dataclass
class Exchange:
    """How the POSTs of one call went. The SDK carries it from the caller's task to the request's."""

    is_single: bool = True
    posts: int = 0
    fault: NeverCalled | NoResult | None = None
    has_lost_session: bool = False


EXCHANGE: ContextVar[Exchange] = ContextVar("exchange")


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: Any, exchange: Exchange) -> None:
        self._stream, self._exchange = stream, exchange

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_REPLY_BYTES:
                self._exchange.fault = NoResult("the reply is larger than 8 MiB")
                raise httpx2.ReadError("too large")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


class _Watched(httpx2.AsyncBaseTransport):
    def __init__(self, concurrency: int, token: Token | None) -> None:
        self._token = token
        limits = httpx2.Limits(
            max_connections=None, max_keepalive_connections=concurrency, keepalive_expiry=KEEPALIVE_SECONDS
        )
        self._inner = httpx2.AsyncHTTPTransport(limits=limits, retries=0)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        exchange = EXCHANGE.get(None) or Exchange()
        if not (request.method == "POST" and (b'"tools/call"' in request.content or not exchange.is_single)):
            # Such as the notice that a call is given up, whose fate says nothing of the call's.
            exchange = Exchange(is_single=False)
        elif exchange.is_single and exchange.posts:
            exchange.fault = NoResult("the SDK would have sent the call again")
            raise httpx2.WriteError("a repeat")
        exchange.posts += 1
        if token := self._token:
            request.headers.update(token.header(value := token.value))
        try:
            response = await self._inner.handle_async_request(request)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            exchange.fault = NeverCalled(f"could not connect: {error or type(error).__name__}")
            raise
        except httpx2.RequestError:
            raise
        except Exception as error:
            # A reset just after the connect comes out as AttributeError, which would end the whole session.
            raise httpx2.ReadError(type(error).__name__) from None
        exchange.fault = _fault(request, response, exchange)
        if token and request.method == "POST" and response.status_code == 401:
            token.was_refused(value)
        is_packed = response.headers.get("content-encoding", "identity").lower() != "identity"
        if response.is_redirect or is_packed:
            await response.aclose()
            exchange.fault = exchange.fault or NoResult("the reply is compressed, which was not asked for")
            raise httpx2.ReadError("not read")
        response.stream = _Bounded(response.stream, exchange)
        return response

    async def aclose(self) -> None:
        # The session's task may be ending by cancellation.
        await asyncio.shield(self._inner.aclose())


def _fault(request: httpx2.Request, response: httpx2.Response, exchange: Exchange) -> NeverCalled | NoResult | None:
    status = response.status_code
    if status in TURNED_AWAY:
        return TurnedAway(status, retry_after(Response(status, dict(response.headers))))
    if status in _NO_SUCH_SESSION and MCP_SESSION_ID in request.headers:
        # A server that keeps sessions gives a tool's errors with a 200.
        exchange.has_lost_session = True
        return NeverCalled("the server no longer knows our session")
    if response.is_redirect:
        place = response.headers.get("location", "").partition("?")[0]
        return NoResult(f"the server redirects to {place or 'another address'}; give that as the `url`")
    return NoResult(f"the server answered {status}") if status >= 500 or status == 404 else None


def _headers(connection: Connection) -> dict[str, str]:
    headers = {"user-agent": "readback-gateway"} | {name.lower(): one for name, one in connection.headers.items()}
    credentials = connection.auth.fixed_header() if connection.auth else {}
    return headers | credentials | {"accept-encoding": "identity"}


@asynccontextmanager
async def streams(connection: Connection, url: str, token: Token | None) -> AsyncIterator[Any]:
    async with (
        httpx2.AsyncClient(
            transport=_Watched(connection.limits.concurrency, token),
            headers=_headers(connection),
            timeout=httpx2.Timeout(None, connect=connection.timeout * CONNECT_SHARE),
            trust_env=False,
        ) as client,
        streamable_http_client(
            url, http_client=client, max_sse_event_size=MAX_REPLY_BYTES, keep_open_on_network_error=True
        ) as both,
    ):
        yield both
