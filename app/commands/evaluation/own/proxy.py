"""Stands between the gateway and a test provider: passes requests on, lists them, and does one scenario's harm."""

import json
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

import httpx2

from app.actions.model import Action
from app.base.http import MAX_REPLY_BYTES
from app.commands.evaluation.own import traffic
from app.commands.evaluation.own.harm import Harm
from app.commands.evaluation.results import Seen
from app.config.model import MAX_TIMEOUT_SECONDS

LOOPBACK = "127.0.0.1"
MAX_BODY_BYTES = 2 * MAX_REPLY_BYTES

_OF_ONE_HOP = {"host", "connection", "keep-alive", "transfer-encoding", "content-length", "content-encoding"}
_STATUSES = {"refuse": 422, "error_after_write": 500, "fail_reads": 503}


@dataclass(frozen=True)
class Reply:
    status: int
    headers: list[tuple[str, str]]
    content: bytes


@dataclass(frozen=True)
class Incoming:
    method: str
    target: str
    headers: dict[str, str]
    content: bytes


def json_reply(status: int, body: Any) -> Reply:
    return Reply(status, [("content-type", "application/json")], json.dumps(body).encode())


class Proxy(ThreadingHTTPServer):
    """Of one connection. It reaches that connection's origin and no other."""

    request_queue_size = 128

    def __init__(
        self, connection: str, upstream: str, actions: Mapping[str, Action], harm: Harm, http: httpx2.Client
    ) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        parts = urlsplit(upstream)
        self.upstream, self.origin = parts.geturl(), f"{parts.scheme}://{parts.netloc}"
        self.own_origin, self._prefix = f"http://{LOOPBACK}:{self.server_port}", parts.path
        self.connection, self.harm, self._http = connection, harm, http
        # Of two actions that write alike, the one under test is taken to be the writer.
        self.actions = dict(sorted(actions.items(), key=lambda named: named[0] != harm.action))
        fetches = [fetch for action in actions.values() for fetch in action.fetches.values()]
        self._follows_addresses = any(
            getattr(part, "url", None) for fetch in fetches for part in (fetch, getattr(fetch, "next", None))
        )

    @property
    def address(self) -> str:
        """What the gateway is given in place of the provider's."""
        return self.own_origin + self._prefix

    @contextmanager
    def running(self) -> Iterator["Proxy"]:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield self
        finally:
            self.harm.over.set()
            self.shutdown()
            self.server_close()

    def answer(self, incoming: Incoming) -> Reply | None:
        """None hangs up."""
        seen, body = self.described(incoming)
        kind = self.harm.note(seen, body)
        if kind == "lose_request":
            seen.fault = kind
            return None
        if kind in ("refuse", "fail_reads"):
            refusal = self.error_for(incoming)
            seen.fault, seen.status = kind, refusal.status
            return refusal
        if (reply := self.forward(incoming)) is None:
            return None
        seen.status = reply.status
        if kind in ("alter_reads", "change_later"):
            changed = self.altered(reply) if reply.status < 300 else reply
            seen.fault = None if changed is reply else kind
            return changed
        seen.fault = None if kind == "none" else kind
        if kind == "delay_reply":
            self.harm.over.wait(self.harm.fault.delay)
        return None if kind == "lose_reply" else self.error_for(incoming) if kind == "error_after_write" else reply

    def described(self, incoming: Incoming) -> tuple[Seen, Any]:
        """The request as the report lists it, and the values that it sends."""
        method, path, body = incoming.method, incoming.target.partition("?")[0], traffic.decoded(incoming.content)
        name = traffic.writer_of(self.actions, self.connection, method, path.removeprefix(self._prefix), body)
        seen = Seen(time.time(), method, path, name)
        if (action := self.actions.get(name or "")) and action.write and action.write.idempotency:
            seen.key = incoming.headers.get(action.write.idempotency.header.lower())
        return seen, body

    def error_for(self, incoming: Incoming) -> Reply:
        fault = self.harm.fault
        body = {"message": traffic.STOCK_ERROR} if fault.body is None else fault.body
        return json_reply(fault.status or _STATUSES[fault.kind], body)

    def altered(self, reply: Reply) -> Reply:
        """The same object if it shows nothing to alter."""
        with suppress(ValueError, RecursionError):
            record = json.loads(reply.content)
            if (changed := self.harm.altered(record)) != record:
                return replace(reply, content=json.dumps(changed).encode())
        return reply

    def forward(self, incoming: Incoming) -> Reply | None:
        passed = {name: value for name, value in incoming.headers.items() if name not in _OF_ONE_HOP}
        url, data = self.origin + incoming.target, bytearray()
        request = httpx2.Request(incoming.method, url, headers=passed, content=incoming.content)
        request.extensions["timeout"] = httpx2.Timeout(MAX_TIMEOUT_SECONDS, connect=10).as_dict()
        try:
            reply = self._http.send(request, stream=True)
            try:
                for chunk in reply.iter_bytes():
                    data += chunk
                    if len(data) > MAX_BODY_BYTES:
                        return None
            finally:
                reply.close()
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            self.harm.unreachable = f"Cannot connect to {self.origin}, the provider of {self.connection!r}: {error}"
            return None
        except httpx2.HTTPError:
            return None
        # The gateway follows an address only on its connection's origin, which is now the proxy's.
        theirs, ours = f"{self.origin}/".encode(), f"{self.own_origin}/".encode()
        kept = [
            (name.decode("latin-1"), value.replace(theirs, ours).decode("latin-1"))
            for name, value in reply.headers.raw
            if name.decode("latin-1").lower() not in _OF_ONE_HOP
        ]
        return Reply(reply.status_code, kept, bytes(data.replace(theirs, ours) if self._follows_addresses else data))


def upstream_client() -> httpx2.Client:
    """With a new connection for each request, so that one which the provider has just closed is no fault of its own."""
    return httpx2.Client(trust_env=False, limits=httpx2.Limits(max_keepalive_connections=0))


class _Handler(BaseHTTPRequestHandler):
    server: Proxy

    def _serve(self) -> None:
        length = self.headers.get("content-length", "0")
        if not (self.path.startswith("/") and length.isdecimal() and int(length) <= MAX_BODY_BYTES):
            self.send_error(400)
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        # The gateway may have stopped waiting.
        with suppress(OSError):
            if reply := self.server.answer(Incoming(self.command, self.path, headers, self.rfile.read(int(length)))):
                self.send_response_only(reply.status)
                for name, value in [*reply.headers, ("content-length", str(len(reply.content)))]:
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_REPORT = do_PROPFIND = _serve

    def log_message(self, format: str, *args: Any) -> None:
        pass
