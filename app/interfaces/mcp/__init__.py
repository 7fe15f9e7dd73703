"""MCP at /mcp. The SDK takes most of a second to import, so the first request that has a key loads it."""

import asyncio
import re
from importlib import import_module
from urllib.parse import urlsplit

from cachetools import LRUCache
from fastapi import FastAPI, Request
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from app.config.model import Config, Key
from app.engine.gateway import Gateway
from app.interfaces.errors import Problem
from app.interfaces.rest.routing import bounded_body, parse_body, replaying

_LOCAL_PAGE = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:[0-9]{1,5})?")


def is_own_origin(origin: str | None, public_url: str | None) -> bool:
    """Only browsers send one. It is not compared with Host, which DNS rebinding makes agree with it."""
    if origin is None or _LOCAL_PAGE.fullmatch(origin):
        return True
    public = urlsplit(public_url or "")
    default_port = ":443" if public.scheme == "https" else ":80"
    return (
        bool(public_url) and origin.lower() == f"{public.scheme}://{public.netloc.lower().removesuffix(default_port)}"
    )


KEPT_SERVERS = 500


class Endpoint:
    """Checks the key and the body as the REST routes do, before the SDK sees either."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._servers = LRUCache[bytes, tuple[Key, Config, ASGIApp]](KEPT_SERVERS)
        self._loading = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        if not is_own_origin(request.headers.get("origin"), self._gateway.config.public_url):
            raise Problem(403, "bad_origin", "A web page may call /mcp only from `public_url`, or from localhost.")
        caller = await self._gateway.keys.authenticate(request.headers.get("authorization"))
        if request.method != "POST":
            raise HTTPException(405, "This server keeps no session and opens no stream; send POST", {"allow": "POST"})
        body = await bounded_body(request)
        parse_body(body)
        server = await self._server(caller)
        await server(scope, replaying(body.removeprefix(b"\xef\xbb\xbf"), receive), send)

    async def _server(self, caller: Key) -> ASGIApp:
        async with self._loading:
            config, kept = self._gateway.config, self._servers.get(caller.digest)
            # A reload can change both the actions and what the key may do.
            if not kept or kept[0] != caller or kept[1] is not config:
                # In a thread, so that writes in flight go on meanwhile.
                module = await asyncio.to_thread(import_module, "app.interfaces.mcp.server")
                kept = self._servers[caller.digest] = caller, config, module.KeyServer(self._gateway, caller)
            return kept[2]


def install(app: FastAPI, gateway: Gateway) -> None:
    # First, since trying each REST route in turn would take a seventh of the time that a tool call costs us.
    app.router.routes.insert(0, Route("/mcp", Endpoint(gateway), include_in_schema=False))
