"""A real HTTP server on loopback whose every answer a test decides."""

import json
import socket
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

HANG_UP = None
"""A handler returns this to close the connection with no reply."""


@dataclass
class Request:
    method: str
    target: str
    headers: dict
    content: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.content)

    @property
    def form(self):
        return dict(parse_qsl(self.content.decode(), keep_blank_values=True))


@dataclass
class Reply:
    """`body` is a JSON value, bytes, or an iterator of bytes to send piece by piece."""

    status: int = 200
    body: Any = b""
    headers: dict = field(default_factory=dict)


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, content)
        self.server.requests.append(request)
        reply = self.server.handle(request)
        if reply is HANG_UP:
            return
        body, headers = reply.body, {"content-type": "application/json", "connection": "close"}
        if not hasattr(body, "__next__"):
            body = [body if isinstance(body, bytes) else json.dumps(body).encode()]
            headers["content-length"] = len(body[0])
        self.send_response(reply.status)
        for name, value in (headers | {name.lower(): value for name, value in reply.headers.items()}).items():
            self.send_header(name, str(value))
        self.end_headers()
        for piece in body:
            self.wfile.write(piece)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_PROPFIND = do_REPORT = serve

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """`handle(request)` gives a Reply or HANG_UP. `requests` is the server's own record of what arrived."""

    request_queue_size = 512

    def __init__(self, handle, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.handle, self.requests = handle, []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        # Connections are broken on purpose here, but a fault in a test's handler must be seen.
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
