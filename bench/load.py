"""Closed-loop clients, each on a connection of its own. They are lean, since they share the machine."""

import asyncio
import re
import statistics
import time
import uuid
from dataclasses import dataclass

import orjson

TOKEN, NOISY_TOKEN = "bench-token-0123456789", "noisy-token-0123456789"
_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


class Client:
    @classmethod
    async def connect(cls, port, token=TOKEN):
        client = cls()
        client.token = token
        client.reader, client.writer = await asyncio.open_connection("127.0.0.1", port, limit=2**24)
        return client

    async def call(self, method, path, body=b"", headers=""):
        head = f"{method} {path} HTTP/1.1\r\nhost: bench\r\nauthorization: Bearer {self.token}\r\n{headers}"
        self.writer.write(
            f"{head}content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n".encode() + body
        )
        head = await self.reader.readuntil(b"\r\n\r\n")
        content = await self.reader.readexactly(int(_LENGTH.search(head)[1]))
        if not head.startswith(b"HTTP/1.1 2"):
            raise RuntimeError(f"{method} {path}: {head[:12]} {content[:300]}")
        return content

    async def submit(self, action="book"):
        key = uuid.uuid4().hex
        body = orjson.dumps({"action": action, "input": {"order": key, "slot": "2027-03-02T15:00:00Z", "price": 12.5}})
        content = await self.call("POST", "/v1/effects?wait_ms=30000", body, f"idempotency-key: {key}\r\n")
        if b'"status":"confirmed"' not in content:
            raise RuntimeError(f"not confirmed: {content[:600]}")
        return content

    def close(self):
        self.writer.close()


@dataclass
class Result:
    count: int
    per_second: float
    median_ms: float
    p99_ms: float
    cpu_ms: float = 0


async def run(port, clients, seconds, action="book", token=TOKEN):
    """Every answer must be `confirmed`."""
    connections = [await Client.connect(port, token) for _ in range(clients)]
    latencies, began = [], time.perf_counter()

    async def loop(client):
        while (start := time.perf_counter()) < began + seconds:
            await client.submit(action)
            latencies.append((time.perf_counter() - start) * 1000)
        client.close()

    await asyncio.gather(*map(loop, connections))
    elapsed = time.perf_counter() - began
    latencies.sort()
    return Result(
        len(latencies), len(latencies) / elapsed, statistics.median(latencies), latencies[int(len(latencies) * 0.99)]
    )
