"""One kept-alive connection to a server. A request goes out in one piece, and `httptools` parses the reply.

The HTTP libraries that we measured either repeat requests by themselves, or cost a third of an effect's processor time.
"""

import asyncio
import select
import socket
import ssl
import time
from dataclasses import dataclass, field
from typing import NamedTuple, cast

import httpcore2
import httptools

MAX_REPLY_BYTES = 8 * 1024 * 1024
MAX_HEAD_BYTES = 100 * 1024
# Under the five seconds of common servers. A write on a connection that is just closing would become unknown.
KEEPALIVE_SECONDS = 3.0


class NeverSent(Exception):
    """No byte of the request left."""


class NoReply(Exception):
    """The request may have arrived, and no whole reply came back."""


class Origin(NamedTuple):
    host: str
    port: int
    is_secure: bool


@dataclass
class RawReply:
    status: int = 0
    """0 until the head of the final reply is whole."""
    headers: list[tuple[bytes, bytes]] = field(default_factory=list)
    body: bytearray = field(default_factory=bytearray)

    @property
    def runs_until_close(self) -> bool:
        return not any(name.lower() in (b"content-length", b"transfer-encoding") for name, _ in self.headers)


class Connection(asyncio.Protocol):
    """After anything unexpected it closes, so that no reply can be taken for that of a later request."""

    def __init__(self, origin: Origin, raw: socket.socket) -> None:
        self.origin, self._socket = origin, raw
        self._reply = RawReply()
        self._answer: asyncio.Future[RawReply] | None = None
        self._usable_until, self._head_bytes = 0.0, 0
        self._parser = httptools.HttpResponseParser(self)
        # Servers really send these, and none can make a reply pass for whole.
        self._parser.set_dangerous_leniencies(
            lenient_headers=True,
            lenient_chunked_length=True,
            lenient_optional_cr_before_lf=True,
            lenient_spaces_after_chunk_size=True,
        )

    @property
    def is_usable(self) -> bool:
        if self._transport.is_closing() or time.monotonic() > self._usable_until:
            return False
        # The loop may not have seen a close yet.
        poller = select.poll()
        poller.register(self._socket, select.POLLIN)
        return not poller.poll(0)

    async def exchange(self, request: bytes, seconds: float) -> RawReply:
        """Raises TimeoutError, NoReply or NeverSent."""
        if self._transport.is_closing():
            raise NeverSent("could not connect: the server spoke or hung up first")
        loop = asyncio.get_running_loop()
        answer: asyncio.Future[RawReply] = loop.create_future()
        self._answer = answer
        timer = loop.call_later(seconds, self._fail, TimeoutError())
        try:
            self._transport.write(request)
            return await answer
        except BaseException:
            self.close()
            raise
        finally:
            timer.cancel()

    def close(self) -> None:
        # A plain close would go on sending what is left of a request that has been given up on.
        self._transport.abort()

    def _fail(self, error: Exception) -> None:
        answer, self._answer = self._answer, None
        if answer and not answer.done():
            answer.set_exception(error)
        self.close()

    def _succeed(self) -> None:
        answer, reply = self._answer, self._reply
        self._answer, self._reply, self._head_bytes = None, RawReply(), 0
        if answer and not answer.done():
            answer.set_result(reply)

    # The event loop calls these.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast("asyncio.Transport", transport)

    def data_received(self, data: bytes) -> None:
        if self._answer is None:
            self.close()
            return
        self._head_bytes += len(data)
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._fail(NoReply("the reply is not valid HTTP"))
        if self._head_bytes > MAX_HEAD_BYTES:
            self._fail(NoReply("the reply's headers are larger than 100 KiB"))

    def eof_received(self) -> None:
        self._ended(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._ended(exc)
        # It refers back to us, which would leave both to the garbage collector.
        del self._parser

    def _ended(self, exc: Exception | None) -> None:
        if exc is None and self._reply.status and self._reply.runs_until_close:
            self._succeed()
        self._fail(NoReply(f"the exchange broke off: the connection was {'reset' if exc else 'closed'}"))

    # The parser calls these.

    def on_message_begin(self) -> None:
        if self._answer is None:
            self.close()

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self._reply.status:
            self._reply.headers.append((name, value.strip()))

    def on_headers_complete(self) -> None:
        if (status := self._parser.get_status_code()) >= 200:
            self._reply.status, self._head_bytes = status, 0

    def on_body(self, body: bytes) -> None:
        self._reply.body += body
        self._head_bytes = 0
        if len(self._reply.body) > MAX_REPLY_BYTES:
            self._fail(NoReply("the reply is larger than 8 MiB"))

    def on_message_complete(self) -> None:
        if not self._reply.status:
            # An interim reply, such as 103 Early Hints.
            self._reply = RawReply()
            return
        self._succeed()
        if self._parser.should_keep_alive() and not self._transport.get_write_buffer_size():
            self._usable_until = time.monotonic() + KEEPALIVE_SECONDS
        else:
            self.close()


async def connect(
    network: httpcore2.AsyncNetworkBackend, origin: Origin, tls: ssl.SSLContext | None, seconds: float
) -> Connection:
    """`network` tries the host's addresses. TCP and TLS each have `seconds`. Raises NeverSent."""
    try:
        stream = await network.connect_tcp(origin.host, origin.port, seconds)
        try:
            raw = stream.get_extra_info("socket").dup()
        finally:
            await stream.aclose()
        async with asyncio.timeout(seconds):
            made = await asyncio.get_running_loop().create_connection(
                lambda: Connection(origin, raw), sock=raw, ssl=tls, server_hostname=origin.host if tls else None
            )
    except Exception as error:
        # Not only the libraries' own errors: a reset just after the connect comes out as AttributeError.
        raise NeverSent(f"could not connect: {str(error) or type(error).__name__}") from None
    return made[1]
