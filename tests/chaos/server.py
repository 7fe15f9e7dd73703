"""Serves the provider over real sockets."""

import asyncio
import socket
from contextlib import suppress

from tests.chaos.provider import HANG_UP, NOT_HTTP
from tests.chaos.tools import WithTools
from tests.chaos.wire import BROKEN, message, receive


class Server:
    def __init__(self, provider):
        self.provider, self._connections = provider, set()

    async def __aenter__(self):
        # This socket keeps the port ours while the server refuses connections.
        self._holder = socket.socket()
        self._holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        self._holder.bind(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._holder.getsockname()[1]}"
        await self._listen()
        return self

    async def __aexit__(self, *_):
        self._close()
        self._holder.close()

    async def _listen(self):
        self._server = await asyncio.start_server(
            self._serve, *self._holder.getsockname(), reuse_port=True, backlog=1024
        )

    def _close(self):
        self._server.close()
        for writer in self._connections:
            writer.transport.abort()

    async def go_down(self, seconds):
        self._close()
        await asyncio.sleep(seconds)
        await self._listen()

    async def _serve(self, reader, writer):
        self._connections.add(writer)
        with suppress(*BROKEN, asyncio.CancelledError):
            while True:
                (method, target, _), headers, body = await receive(reader)
                if (answer := await WithTools(self.provider).answer(method, target, headers, body)) is HANG_UP:
                    break
                if answer is not NOT_HTTP:
                    answer = message(f"HTTP/1.1 {answer.status} Reply", answer.content, answer.headers)
                writer.write(answer)
        self._connections.discard(writer)
        writer.close()
