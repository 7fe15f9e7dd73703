"""What all the keyed routes share: the key is checked first, and a body is bounded and parsed strictly."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

import orjson
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.types import Message, Receive

from app.base.values import BadJson, parse_strictly
from app.config.model import Key
from app.engine.waiting import DEPARTURE
from app.interfaces.errors import Problem
from app.interfaces.rest.problems import MEDIA_TYPE

if TYPE_CHECKING:
    from app.engine.gateway import Gateway

MAX_BODY_BYTES = 1024 * 1024
BODY_SECONDS = 30.0

Handler = Callable[[Request], Coroutine[Any, Any, Response]]

_MEANINGS = {
    400: "The request cannot be read.",
    401: "There is no valid key.",
    403: "The key may not do this.",
    404: "The tenant has no such thing.",
    409: "The present state, or a twin of the effect, does not allow this.",
    413: "The body is larger than 1 MiB.",
    422: "A value is wrong; `errors` names the field.",
    503: "The gateway is at its capacity, or its database is away. Repeat the request after `Retry-After`.",
}


def gateway_of(request: Request) -> "Gateway":
    gateway: Gateway = request.app.state.gateway
    return gateway


def caller_of(request: Request) -> Key:
    caller: Key = request.scope["caller"]
    return caller


async def authenticate(request: Request, *, admin: bool = False) -> None:
    authorization = request.headers.get("authorization")
    request.scope["caller"] = await gateway_of(request).keys.authenticate(authorization, admin=admin)


def end_waits_on_hang_up(request: Request) -> None:
    """For the waits of the present task. The request's body must have been read."""

    async def departure() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    DEPARTURE.set(departure)


def answer(body: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(orjson.dumps(body), status, headers, "application/json")


def page(request: Request, data: list[Any], cursor: str | None) -> Response:
    following = cursor and f"{request.url.path}?{urlencode({**request.query_params, 'after': cursor})}"
    return answer({"data": data, "next": following, "cursor": cursor})


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": _MEANINGS[status], "content": content} for status in statuses}


async def bounded_body(request: Request) -> bytes:
    """The body, however it is framed. A little excess is read and dropped, so that the sender gets to see the 413."""
    body, size = bytearray(), 0
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                size += len(chunk)
                if size <= MAX_BODY_BYTES:
                    body += chunk
                elif size > 16 * MAX_BODY_BYTES:
                    break
    except TimeoutError:
        raise Problem(400, "body_too_slow", f"The body did not arrive within {BODY_SECONDS:g} seconds.") from None
    if size > MAX_BODY_BYTES:
        raise Problem(413, "body_too_large", "The body is larger than 1 MiB.")
    return bytes(body)


def replaying(body: bytes, receive: Receive) -> Receive:
    """For handing on a request whose body has been read."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive_again() -> Message:
        return unread.pop() if unread else await receive()

    return receive_again


def parse_body(body: bytes) -> Any:
    try:
        return parse_strictly(body)
    except BadJson as error:
        raise Problem(400, "bad_json", f"The body is not acceptable JSON: {error}.") from None


def refuse_nul(request: Request) -> None:
    if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
        raise Problem(400, "bad_address", "The address holds a NUL character.")


class _ParsedRequest(Request):
    def __init__(self, request: Request, body: bytes) -> None:
        # curl -d calls JSON a form. These routes take no cookie, so the type need not guard against other sites.
        headers = [header for header in request.scope["headers"] if header[0] != b"content-type"]
        super().__init__(
            {**request.scope, "headers": [*headers, (b"content-type", b"application/json")]}, request.receive
        )
        self._body = body if body.strip() else b""
        self._json = parse_body(body) if self._body else None


class KeyedRoute(APIRoute):
    for_admins = False

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            await authenticate(request, admin=self.for_admins)
            refuse_nul(request)
            return await handle(
                request if request.method == "GET" else _ParsedRequest(request, await bounded_body(request))
            )

        return guarded


class _AdminRoute(KeyedRoute):
    for_admins = True


def keyed_router(tag: str) -> APIRouter:
    return APIRouter(prefix="/v1", tags=[tag], route_class=KeyedRoute, responses=problems(400, 401, 403, 422, 503))


def admin_router(tag: str) -> APIRouter:
    return APIRouter(prefix="/v1", tags=[tag], route_class=_AdminRoute, responses=problems(400, 401, 403, 422, 503))
