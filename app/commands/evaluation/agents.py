"""Puts one turn to the agent under test, which is a command or a URL, and takes its answer."""

import asyncio
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import httpx2

from app.commands.sandbox.client import Json
from app.language.check import MAX_MESSAGE_CHARS

MAX_OUTPUT_BYTES = 1 << 20
KEPT_STDERR_BYTES = 2000
EXAMPLES = Path(__file__).parent / "examples"

_TOO_MUCH = f"Its answer is over {MAX_OUTPUT_BYTES >> 20} MiB."


class AgentFailed(Exception):
    """The agent gave no usable answer, which fails its scenario."""


class CannotReachAgent(Exception):
    """The agent never got the turn, so nothing can be said of it."""


@dataclass(frozen=True)
class Answer:
    message: str
    state: Any = None


class Agent(Protocol):
    async def exchange(self, turn: bytes) -> bytes: ...


async def ask(agent: Agent, turn: Json, timeout_seconds: float) -> Answer:
    try:
        async with asyncio.timeout(timeout_seconds):
            return parse_answer(await agent.exchange(json.dumps(turn).encode() + b"\n"))
    except TimeoutError:
        raise AgentFailed(f"It did not answer within {timeout_seconds:g} s.") from None


def parse_answer(output: bytes) -> Answer:
    try:
        answer = json.loads(output)
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict) or not isinstance(message := answer.get("message"), str):
        shown = output[:200].decode(errors="replace")
        raise AgentFailed(f'Its answer must be one JSON object with a string "message", but it is {shown!r}.')
    if len(message) > MAX_MESSAGE_CHARS:
        raise AgentFailed(f"Its message is over {MAX_MESSAGE_CHARS} characters.")
    # JSON can spell half a surrogate pair, which no report could hold.
    return Answer(message.encode(errors="replace").decode(), answer.get("state"))


class _Output(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.stdout, self.stderr = bytearray(), b""
        self.over, self.drained, self.exited = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._open = {1, 2}

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.stderr = (self.stderr + data)[-KEPT_STDERR_BYTES:]
        elif len(self.stdout) <= MAX_OUTPUT_BYTES:
            self.stdout += data
        else:
            self.over.set()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self._open.discard(fd)
        if not self._open:
            self.drained.set()

    def process_exited(self) -> None:
        self.exited.set()
        self.over.set()


@dataclass(frozen=True)
class Command:
    """Run once for each turn, in a process group of its own, so that whatever it starts ends with it."""

    words: tuple[str, ...]

    @classmethod
    def parse(cls, line: str) -> "Command":
        words = shlex.split(line)
        if not words or not shutil.which(words[0]):
            raise ValueError(f"there is no program {words[0] if words else line!r} to run")
        return cls(tuple(words))

    @classmethod
    def example(cls, name: str) -> "Command":
        return cls((sys.executable, "-I", str(EXAMPLES / f"{name}.py")))

    async def exchange(self, turn: bytes) -> bytes:
        # READBACK_EVAL_ONLY would name the scenario.
        env = {name: value for name, value in os.environ.items() if not name.startswith("READBACK_EVAL_")}
        try:
            process, output = await asyncio.get_running_loop().subprocess_exec(
                _Output, *self.words, stdin=subprocess.PIPE, env=env, start_new_session=True
            )
        except OSError as error:
            raise CannotReachAgent(f"Cannot run {self.words[0]}: {error.strerror}") from None
        try:
            stdin: Any = process.get_pipe_transport(0)
            stdin.write(turn)
            stdin.close()
            await output.over.wait()
            _end_group(process.get_pid())
            await output.drained.wait()
        finally:
            if not output.exited.is_set():
                _end_group(process.get_pid())
                await output.exited.wait()
            process.close()
        if len(output.stdout) > MAX_OUTPUT_BYTES:
            raise AgentFailed(_TOO_MUCH)
        if code := process.get_returncode():
            how = f"exited with status {code}" if code > 0 else f"was ended by signal {-code}"
            last_words = output.stderr.decode(errors="replace").strip()
            raise AgentFailed(f"It {how}." + (f" Its standard error ends:\n{last_words}" if last_words else ""))
        return bytes(output.stdout)


def _end_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


@dataclass
class Endpoint:
    url: httpx2.URL
    token: str | None = None
    _was_reached: bool = False

    @classmethod
    def parse(cls, text: str, token: str | None = None) -> "Endpoint":
        if token is not None and not (token.isascii() and token.isprintable() and token.strip() == token != ""):
            raise ValueError("the token must be printable ASCII")
        with suppress(httpx2.InvalidURL):
            url = httpx2.URL(text)
            if url.scheme in ("http", "https") and url.host and (url.port or 0) < 65536:
                return cls(url, token)
        raise ValueError("expected an http:// or https:// URL")

    async def exchange(self, turn: bytes) -> bytes:
        headers = {"content-type": "application/json", "accept-encoding": "identity"}
        headers |= {"authorization": f"Bearer {self.token}"} if self.token else {}
        body = bytearray()
        try:
            # Plain HTTP follows no redirect here, so it has no use for certificates, which are slow to load.
            async with (
                httpx2.AsyncClient(timeout=None, trust_env=False, verify=self.url.scheme == "https") as http,
                http.stream("POST", self.url, content=turn, headers=headers) as reply,
            ):
                self._was_reached = True
                async for chunk in reply.aiter_raw():
                    body += chunk
                    if len(body) > MAX_OUTPUT_BYTES:
                        raise AgentFailed(_TOO_MUCH)
        except httpx2.HTTPError as error:
            cause = str(error) or type(error).__name__
            if isinstance(error, httpx2.ConnectError) and not self._was_reached:
                raise CannotReachAgent(f"Cannot connect to the agent at {self.url.netloc.decode()}: {cause}") from None
            self._was_reached = True
            raise AgentFailed(f"Its connection broke: {cause}") from None
        if not reply.is_success:
            raise AgentFailed(f"It answered HTTP {reply.status_code}: {body[:200].decode(errors='replace')!r}")
        return bytes(body)
