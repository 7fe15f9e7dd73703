"""Runs an MCP server as a child process, for the SDK's client.

The SDK's own launcher passes on part of our environment, and buffers a line of any length.
"""

import asyncio
import os
import shutil
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCError, JSONRPCResponse, jsonrpc_message_adapter

from app.base.http import MAX_REPLY_BYTES
from app.base.values import one_line
from app.config.kinds import McpServer
from app.transports.mcp.session import NeverCalled

MAX_UNASKED_LINES = 10_000
"""Between two answers, in at most `FLOOD_SECONDS`."""
FLOOD_SECONDS = 10.0
KEPT_STDERR_BYTES = 4096
GRACE_SECONDS = 1.0

Incoming = SessionMessage | Exception


class Child:
    def __init__(self, server: McpServer, ended: Callable[[str], None]) -> None:
        self._server, self._ended, self._stderr = server, ended, b""

    @property
    def last_words(self) -> str:
        """The last whole line on its standard error, where a server that cannot start says why."""
        lines = self._stderr.decode(errors="replace").strip().splitlines()
        # The first line may have lost its start, and half a secret would not be recognised as one.
        return one_line("".join(lines[len(self._stderr) == KEPT_STDERR_BYTES :][-1:]))

    async def _spawn(self) -> asyncio.subprocess.Process:
        server = self._server
        program, *arguments = server.command or [""]
        path = program if os.sep in program else shutil.which(program, path=server.env.get("PATH"))
        if path is None:
            raise NeverCalled(f"the program {program!r} is not on the PATH")
        pipe = asyncio.subprocess.PIPE
        try:
            return await asyncio.create_subprocess_exec(
                path,
                *arguments,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env=server.env,
                cwd=server.cwd,
                limit=MAX_REPLY_BYTES,
                start_new_session=True,
            )
        except OSError as error:
            raise NeverCalled(f"the program {program!r} cannot be started: {error.strerror}") from None

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        process = await self._spawn()
        assert process.stdin and process.stdout and process.stderr
        to_client, incoming = anyio.create_memory_object_stream[Incoming](0)
        outgoing, from_client = anyio.create_memory_object_stream[SessionMessage](0)
        pumps = [
            asyncio.create_task(self._read(process.stdout, to_client)),
            asyncio.create_task(self._write(process.stdin, from_client)),
            asyncio.create_task(self._overhear(process.stderr)),
        ]
        try:
            yield incoming, outgoing
        finally:
            with anyio.CancelScope(shield=True):
                await _stop(process)
                await asyncio.wait(pumps[-1:], timeout=GRACE_SECONDS)
                for pump in pumps:
                    pump.cancel()
                await asyncio.wait(pumps)

    async def _read(self, stdout: asyncio.StreamReader, to_client: MemoryObjectSendStream[Incoming]) -> None:
        with to_client, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            self._ended(await self._pass_on(stdout, to_client))

    async def _pass_on(self, stdout: asyncio.StreamReader, to_client: MemoryObjectSendStream[Incoming]) -> str:
        """Returns why nothing more will be read."""
        clock = asyncio.get_running_loop().time
        unasked, since = 0, clock()
        while unasked < MAX_UNASKED_LINES:
            try:
                line = await stdout.readline()
            except ValueError:
                return "the server wrote a message larger than 8 MiB"
            if not line:
                return "the server's process ended"
            message = None
            # Many servers print a banner.
            with suppress(ValueError):
                message = jsonrpc_message_adapter.validate_json(line, by_name=False)
            # Reading from a full buffer never lets other work run.
            await (to_client.send(SessionMessage(message)) if message else asyncio.sleep(0))
            unasked += 1
            if isinstance(message, JSONRPCResponse | JSONRPCError) or clock() > since + FLOOD_SECONDS:
                unasked, since = 0, clock()
        return f"the server flooded its output with {MAX_UNASKED_LINES} lines that answer nothing"

    async def _write(self, stdin: asyncio.StreamWriter, from_client: MemoryObjectReceiveStream[SessionMessage]) -> None:
        with from_client:
            try:
                async for one in from_client:
                    stdin.write(one.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")
                    await stdin.drain()
            except (OSError, RuntimeError):
                self._ended("the server's process ended")

    async def _overhear(self, stderr: asyncio.StreamReader) -> None:
        while chunk := await stderr.read(65_536):
            self._stderr = (self._stderr + chunk)[-KEPT_STDERR_BYTES:]


async def _stop(process: asyncio.subprocess.Process) -> None:
    """In the order that the specification gives. Signals go to the group, since `npx` and `uvx` start the real one."""
    assert process.stdin
    process.stdin.close()
    for how in (signal.SIGTERM, signal.SIGKILL):
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), GRACE_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, how)
