"""The one HTTP client. It follows no redirect, keeps no cookie, never retries, and bounds time and size."""

import asyncio
import codecs
import math
import re
import ssl
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from typing import Any

import httpcore2
import httpx2

from app.base.connection import MAX_REPLY_BYTES as MAX_REPLY_BYTES
from app.base.connection import Connection, Origin, RawReply, connect
from app.base.connection import NeverSent as NeverSent
from app.base.connection import NoReply as NoReply
from app.base.values import BadJson, clean, parse_tolerantly

LARGE_REPLY_BYTES = 256 * 1024
"""Parsing more than this would hold up other work."""
KEPT_ORIGINS = 1024
# TCP and TLS each get this share, so that a slow connect fails as one, and not as a write of unknown fate.
CONNECT_SHARE = 0.45
COMMON_HEADERS = {"user-agent": "readback-gateway", "accept": "application/json", "accept-encoding": "gzip"}

_WITH_BODY = frozenset({"POST", "PUT", "PATCH", "QUERY"})
_URL = re.compile(r"([^/?#]+//[^/?#]*)(.*)", re.DOTALL)
_NORMAL_TARGET = re.compile(r"(?!.*/\.)/[\w.~/?&=+,:@%-]*", re.ASCII)
"""One that the URL library would leave as it is."""
_HEADER_NAME, _HEADER_TEXT = re.compile(r"[a-z0-9!#$%&'*+.^_`|~-]+"), re.compile(r"[\t\x20-\x7e]*")
_ZONE = re.compile(r"%.*]")
"""Of an IPv6 address. It has a meaning only on this machine."""
_CHARSET = re.compile(r""";\s*charset\s*=\s*["']?([^\s"';,]+)""", re.IGNORECASE)
_XML_ENCODING = re.compile(rb"""<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w.:-]+)""")
# Python has these as codecs, and they are no charsets.
_NOT_CHARSETS = frozenset({"idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined"})
# One thread, since each parse in progress takes ten times its text in memory.
_PARSER = ThreadPoolExecutor(1, thread_name_prefix="parser")


class Response:
    """Made with a `body`, or with the bytes of one, which are decoded once, when they are first needed."""

    __slots__ = ("_body", "_data", "_undecodable", "headers", "is_large", "status")

    def __init__(
        self, status: int, headers: dict[str, str], body: Any = None, *, data: bytes | bytearray = b""
    ) -> None:
        self.status, self.headers, self.is_large = status, headers, len(data) > LARGE_REPLY_BYTES
        self._body, self._data, self._undecodable = body, data, False

    def _decode(self) -> None:
        if data := self._data:
            text, self._undecodable = _text(data, self.headers.get("content-type", ""))
            self._body, self._data = _parse(text), b""

    async def load(self) -> None:
        """Call this before using `body`, so that a large one is parsed while other work goes on."""
        if self.is_large and self._data:
            await asyncio.get_running_loop().run_in_executor(_PARSER, self._decode)

    @property
    def body(self) -> Any:
        """Parsed if it is JSON, else text; None if empty."""
        self._decode()
        return self._body

    @property
    def undecodable(self) -> bool:
        """Whether the bytes are not in their declared charset, so that `body` has gaps."""
        self._decode()
        return self._undecodable

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def as_variable(self) -> dict[str, Any]:
        return {"status": self.status, "headers": self.headers, "body": self.body}


@cache
def _tls() -> ssl.SSLContext:
    context = httpx2.create_ssl_context()
    context.set_alpn_protocols(["http/1.1"])
    return context


def _text(data: bytes | bytearray, content_type: str) -> tuple[str, bool]:
    """The text in its declared charset, which is UTF-8 by default, and whether any of it was lost."""
    in_header, in_xml = _CHARSET.search(content_type), _XML_ENCODING.match(data)
    charset = in_header[1] if in_header else in_xml[1].decode() if in_xml else "utf-8"
    try:
        return data.decode("ascii" if codecs.lookup(charset).name in _NOT_CHARSETS else charset), False
    except LookupError:
        # Under a name such as `utf8mb4` or `binary`, only ASCII is beyond doubt.
        return data.decode(errors="replace"), not data.isascii()
    except ValueError:
        return data.decode(errors="replace"), True


def _parse(text: str) -> Any:
    try:
        return parse_tolerantly(text)
    except BadJson:
        return clean(text)


def _inflate(data: bytearray) -> bytes:
    inflater = zlib.decompressobj(wbits=32 + zlib.MAX_WBITS)
    try:
        plain = inflater.decompress(data, MAX_REPLY_BYTES)
    except zlib.error:
        raise NoReply("the compressed reply is damaged") from None
    if not inflater.eof or inflater.unused_data.strip(b"\0"):
        raise NoReply("the compressed reply is cut short, in several parts, or larger than 8 MiB")
    return plain


@lru_cache(KEPT_ORIGINS)
def _origin(scheme_and_host: str) -> tuple[Origin, str]:
    """With the value of the Host header."""
    url = httpx2.URL(scheme_and_host)
    if url.scheme not in ("http", "https") or not url.raw_host:
        raise httpx2.InvalidURL("not an http or https address")
    is_secure = url.scheme == "https"
    origin = Origin(url.raw_host.decode(), url.port or (443 if is_secure else 80), is_secure)
    return origin, _ZONE.sub("]", url.netloc.decode())


def _request(method: str, url: str, headers: dict[str, str], content: bytes) -> tuple[Origin, bytes]:
    """Raises NeverSent."""
    try:
        if (parts := _URL.fullmatch(url)) is None:
            raise httpx2.InvalidURL("not a whole address")
        (origin, host), target = _origin(parts[1]), parts[2]
        if not _NORMAL_TARGET.fullmatch(target):
            target = httpx2.URL(url).raw_path.decode()
    except (httpx2.InvalidURL, UnicodeError) as error:
        raise NeverSent(f"the request is malformed ({type(error).__name__})") from None
    named = {"host": host, **COMMON_HEADERS} | {name.lower(): value for name, value in headers.items()}
    # The body's length is ours to state.
    for name in ("transfer-encoding", "content-length"):
        named.pop(name, None)
    if content or method in _WITH_BODY:
        named["content-length"] = str(len(content))
    if not (all(map(_HEADER_NAME.fullmatch, named)) and _HEADER_TEXT.fullmatch("".join(named.values()))):
        raise NeverSent("the request is malformed (a header holds a character that it cannot)")
    lines = "".join([f"{name}: {value}\r\n" for name, value in named.items()])
    return origin, f"{method} {target} HTTP/1.1\r\n{lines}\r\n".encode() + content


def _response(reply: RawReply) -> Response:
    headers = {name: clean(value) for name, value in httpx2.Headers(reply.headers).items()}
    is_packed = reply.body and headers.get("content-encoding", "").lower() in ("gzip", "deflate")
    return Response(reply.status, headers, data=_inflate(reply.body) if is_packed else reply.body)


class Client:
    def __init__(self, network: httpcore2.AsyncNetworkBackend | None = None, max_idle: float = math.inf) -> None:
        self._network, self._max_idle = network or httpcore2.AnyIOBackend(), max_idle
        self._idle: list[Connection] = []

    async def call(
        self, method: str, url: str, headers: dict[str, str], content: bytes | None, seconds: float
    ) -> Response:
        """Raises NeverSent or NoReply."""
        origin, request = _request(method.upper(), url, headers, content or b"")
        give_up_at = time.monotonic() + seconds
        connection = self._take(origin) or await connect(
            self._network, origin, _tls() if origin.is_secure else None, seconds * CONNECT_SHARE
        )
        if (seconds_left := give_up_at - time.monotonic()) <= 0:
            # This process stalled. The write's lease may be over by now.
            connection.close()
            raise NeverSent(f"could not connect within {seconds:g} s")
        try:
            reply = await connection.exchange(request, seconds_left)
        except TimeoutError:
            raise NoReply(f"no whole reply within {seconds:g} s") from None
        if headers.get("connection", "").lower() == "close":
            connection.close()
        self._idle.append(connection)
        if len(self._idle) > self._max_idle:
            self._idle.pop(0).close()
        return _response(reply)

    def _take(self, origin: Origin) -> Connection | None:
        for at in reversed(range(len(self._idle))):
            if self._idle[at].origin == origin:
                if (connection := self._idle.pop(at)).is_usable:
                    return connection
                connection.close()
        return None

    async def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
