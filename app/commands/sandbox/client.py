"""Calls a gateway over HTTP, as an agent would."""

import asyncio
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import httpx2

Json = dict[str, Any]

PATIENCE_SECONDS = 45
POLL_SECONDS = 0.1


class SandboxError(Exception):
    """The sandbox or its gateway did not do as it should. The message is fit to show a user."""


@dataclass(frozen=True)
class Client:
    http: httpx2.AsyncClient
    token: str

    async def call(
        self, method: str, path: str, body: Json | None = None, key: str | None = None, refused_with: int | None = None
    ) -> Json:
        headers = {"authorization": f"Bearer {self.token}"} | ({"idempotency-key": key} if key else {})
        try:
            reply = await self.http.request(method, path, json=body, headers=headers)
        except httpx2.HTTPError as error:
            raise SandboxError(f"The gateway did not answer {method} {path}: {error!r}") from None
        if not (reply.status_code == refused_with if refused_with else reply.is_success):
            raise SandboxError(f"The gateway answered {reply.status_code} to {method} {path}: {reply.text[:300]}")
        answer: Json = reply.json()
        return answer

    async def submit(self, action: str, values: Json, **more: Any) -> Json:
        body = {"action": action, "input": values, **more}
        return await self.call("POST", "/v1/effects?wait_ms=0", body, key=uuid.uuid4().hex)

    async def evidence(self, effect: Json) -> list[Json]:
        entries: list[Json] = (await self.call("GET", f"{effect['links']['events']}?limit=500"))["data"]
        return entries

    async def until(self, effect: Json, wanted: Callable[[Json], bool], what: str) -> Json:
        give_up_at = time.monotonic() + PATIENCE_SECONDS
        while not wanted(effect):
            if time.monotonic() > give_up_at:
                raise SandboxError(
                    f"{effect['action']} should be {what}, but after {PATIENCE_SECONDS} s "
                    f"it is {effect['status']} ({effect['reason']})."
                )
            await asyncio.sleep(POLL_SECONDS)
            effect = await self.call("GET", effect["links"]["self"])
        return effect

    async def until_reason(self, effect: Json, status: str, reason: str) -> Json:
        return await self.until(
            effect, lambda now: (now["status"], now["reason"]) == (status, reason), f"{status} ({reason})"
        )
