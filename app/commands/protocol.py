"""Uvicorn's HTTP protocol, with a limit on a request's head. Its own would hold a head of any size in memory."""

import orjson
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 64 * 1024
LINGER_SECONDS = 2.0

_PROBLEM = orjson.dumps(
    {
        "type": "urn:readback-gateway:problem:head_too_large",
        "title": "Request Header Fields Too Large",
        "status": 431,
        "code": "head_too_large",
        "detail": "The request's address and headers are larger than 64 KiB.",
    }
)
_REFUSAL = (
    b"HTTP/1.1 431 Request Header Fields Too Large\r\ncontent-type: application/problem+json\r\n"
    b"connection: close\r\ncontent-length: %d\r\n\r\n%s" % (len(_PROBLEM), _PROBLEM)
)


class BoundedProtocol(HttpToolsProtocol):
    _room: int | None = MAX_HEAD_BYTES
    """How much more the present head may take. None during a body."""
    _refused = False

    def data_received(self, data: bytes) -> None:
        while data and not (self._refused or self.transport.is_closing()):
            if self._room == 0:
                self._refuse()
                return
            size = self._room or len(data)
            piece, data = data[:size], data[size:]
            if self._room:
                self._room -= len(piece)
            super().data_received(piece)

    def _refuse(self) -> None:
        """What still arrives is dropped for a moment, since a close with unread data would lose the answer too."""
        self._refused = True
        self.transport.write(_REFUSAL)
        self.loop.call_later(LINGER_SECONDS, self.transport.close)

    def on_headers_complete(self) -> None:
        self._room = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._room = MAX_HEAD_BYTES
        super().on_message_complete()
