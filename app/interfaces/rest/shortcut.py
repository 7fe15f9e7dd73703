"""Takes the usual submit straight to its endpoint, past the routers. FastAPI gets any other, and words its errors."""

import re

from fastapi import Request, Response
from pydantic import ValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from app.base.values import BadJson, parse_strictly
from app.interfaces.rest import problems
from app.interfaces.rest.effects import submit_effect
from app.interfaces.rest.routing import authenticate, bounded_body, replaying
from app.views.schemas import MAX_WAIT_MS, EffectRequest

_USUAL_QUERY = re.compile(rb"(?:wait_ms=([0-9]{1,9}))?")


class Shortcut:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_submit = scope.get("path") == "/v1/effects" and scope.get("method") == "POST"
        query = _USUAL_QUERY.fullmatch(scope["query_string"]) if is_submit else None
        wait_ms = int(query[1]) if query and query[1] else None
        if not query or (wait_ms or 0) > MAX_WAIT_MS:
            await self._app(scope, receive, send)
            return
        request, body = Request(scope, receive), b""
        try:
            await authenticate(request)
            response = await _submit(request, body := await bounded_body(request), wait_ms)
        except problems.EXPECTED as error:
            response = await problems.answer_to(request, error)
        await (response or self._app)(scope, receive if response else replaying(body, receive), send)


async def _submit(request: Request, body: bytes, wait_ms: int | None) -> Response | None:
    try:
        wanted = EffectRequest.model_validate(parse_strictly(body))
    except (BadJson, ValidationError):
        return None
    return await submit_effect(request, wanted, wait_ms)
