"""Three gateway processes on one database, and a way in that skips those known to be down."""

import asyncio
import signal

import orjson

from tests.chaos import actions
from tests.chaos.wire import BROKEN, message, receive
from tests.support.gateway import TOKENS, Gateway

COUNT = 3
START_TRIES = 5
TIMING = actions.TIMING | {"poll_max": "1s"}
"""The last slow read comes 60 times `poll_max` after a contradiction, and the run waits for it."""


class Replicas:
    def __init__(self, folder, database_url, provider_url, history):
        self._folder, self._database_url, self._provider_url = folder, database_url, provider_url
        self._history, self._started = history, []
        self.up = {}
        """By number, the replicas that take requests."""
        self._idle = {}

    async def start(self, number):
        """A start that meets a restart of Postgres may give up, and a supervisor would try again."""
        for _ in range(START_TRIES):
            config = actions.config(self._provider_url, number, timing=TIMING)
            gateway = Gateway(self._folder, config, self._database_url)
            self._started.append(gateway.launch())
            try:
                self.up[number] = await asyncio.to_thread(gateway.await_ready)
            except AssertionError:
                gateway.kill()
                self._history.happened["starts that gave up"] += 1
            else:
                gateway.http.close()
                return
        raise RuntimeError(f"replica {number} does not start:\n{gateway.log()[-2000:]}")

    def kill(self, number):
        gateway = self.up.pop(number)
        self._note_death(gateway)
        gateway.kill()
        for _, writer in self._idle.pop(gateway, ()):
            writer.close()

    def freeze(self, number):
        self.up[number].process.send_signal(signal.SIGSTOP)

    def thaw(self, number, gateway):
        gateway.process.send_signal(signal.SIGCONT)
        self.up[number] = gateway

    def _note_death(self, gateway):
        if gateway.process.poll() is not None:
            self._history.errors.append(f"a replica ended unbidden: see {gateway.log_path.name}")

    def close(self):
        for gateway in self.up.values():
            self._note_death(gateway)
        for gateway in self._started:
            gateway.kill()
            self._history.errors += [
                f"{gateway.log_path.name}: {line[:2000]}"
                for line in gateway.log().splitlines()
                if '"exception"' in line or "Traceback" in line
            ]

    async def call(self, dice, method, path, seconds, who, body=b"", headers=None):
        """The code and the body. Raises one of BROKEN, which is TimeoutError if no answer came in time."""
        if not self.up:
            raise ConnectionRefusedError
        gateway, writer = dice.choice(list(self.up.values())), None
        fields = {"host": "gateway", "authorization": f"Bearer {TOKENS[who]}"} | (headers or {})
        idle = self._idle.setdefault(gateway, [])
        try:
            async with asyncio.timeout(seconds):
                reader, writer = idle.pop() if idle else await asyncio.open_connection("127.0.0.1", gateway.port)
                writer.write(message(f"{method} {path} HTTP/1.1", body, fields))
                (_, code, *_), _, content = await receive(reader)
        except BROKEN:
            if writer:
                writer.transport.abort()
            raise
        idle.append((reader, writer))
        return int(code), content

    async def make(self, dice, call, wait_seconds, patience):
        """Make an agent's call over REST. Returns the code and the JSON, or None if no answer came."""
        method, path, headers = "POST", f"/v1/effects/{call.about}/{call.verb}", None
        wait = f"?wait_ms={round(wait_seconds * 1000)}"
        if call.verb == "submit":
            path, headers = f"/v1/effects{wait}", {"idempotency-key": call.key}
        elif call.verb == "get":
            method, path = "GET", f"/v1/effects/{call.about}{wait}"
        try:
            code, content = await self.call(dice, method, path, patience, call.who, call.body or b"", headers)
        except BROKEN as error:
            call.hung_up = isinstance(error, TimeoutError)
            return None
        return code, orjson.loads(content)
