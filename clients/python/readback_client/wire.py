"""One request to the gateway: how it is spelled, when it is repeated, and what its answer means."""

import json
import os
import random
import time
from collections.abc import Mapping
from typing import Any, TypeVar
from urllib.parse import quote

import httpx2
from pydantic_core import to_jsonable_python

from readback_client.base import Model
from readback_client.errors import GatewayError, Unreachable
from readback_client.steps import Sleep, Steps

M = TypeVar("M", bound=Model)

JSON_LINES = "application/jsonl"
FIRST_PAUSE_SECONDS = 0.1
MAX_PAUSE_SECONDS = 2.0
_NEVER_LEFT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)


def path(*parts: str) -> str:
    """Each part stays one segment, whatever it holds."""
    if unfit := [part for part in parts if part in ("", ".", "..")]:
        raise ValueError(f"{unfit[0]!r} cannot be a name or an id.")
    return "/v1/" + "/".join(quote(part, safe="") for part in parts)


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _setting(value: str | None, name: str) -> str:
    if found := (os.environ.get(f"READBACK_{name.upper()}", "") if value is None else value).strip():
        return found
    raise ValueError(f"Pass `{name}`, or set READBACK_{name.upper()}.")


def _parsed(response: httpx2.Response) -> dict[str, Any] | None:
    """None if this is no answer of the gateway's, such as a proxy's error page."""
    if response.status_code == 204:
        return {}
    try:
        if response.headers.get("content-type", "").startswith(JSON_LINES):
            lines = [json.loads(line) for line in response.content.splitlines()]
            # An export that was cut short lacks its last line.
            return {"lines": lines[:-1]} if lines and lines[-1].get("type") == "end" else None
        body = response.json()
    except ValueError:
        return None
    is_ours = isinstance(body, dict) and (response.is_success or {"code", "detail"} <= body.keys())
    return body if is_ours else None


class Wire:
    def __init__(self, url: str | None, token: str | None, timeout: float, repeat_for: float) -> None:
        self.url, self._token = _setting(url, "url").rstrip("/"), _setting(token, "token")
        self.timeout, self.repeat_for = timeout, repeat_for
        if not self.url.lower().startswith(("http://", "https://")):
            raise ValueError(f"The gateway's URL must start with http:// or https://, and is {self.url!r}.")
        if not (self._token.isascii() and self._token.isprintable()):
            raise ValueError("The token has a character that no token has.")

    def get(self, model: type[M], target: str, /, **query: Any) -> Steps[M]:
        return model.model_validate((yield from self.call("GET", target, query=query)))

    def send(
        self, model: type[M], method: str, target: str, body: Mapping[str, Any] | None = None, repeatable: bool = True
    ) -> Steps[M]:
        return model.model_validate((yield from self.call(method, target, body, repeatable=repeatable)))

    def call(
        self,
        method: str,
        target: str,
        body: Mapping[str, Any] | None = None,
        *,
        query: Mapping[str, Any] | None = None,
        key: str | None = None,
        wait: float | None = None,
        repeatable: bool = True,
    ) -> Steps[dict[str, Any]]:
        """A request that is not `repeatable` is tried again only while it provably has not left."""
        request = self._request(method, target, body, query or {}, key, wait)
        end, pause, in_doubt = time.monotonic() + (wait or 0) + self.repeat_for, FIRST_PAUSE_SECONDS, False
        while True:
            asked_pause = 0.0
            try:
                response: httpx2.Response = yield request
            except httpx2.RequestError as error:
                cause = f"{type(error).__name__}: {error}".removesuffix(": ")
                in_doubt |= not isinstance(error, _NEVER_LEFT)
            else:
                status, answer = response.status_code, _parsed(response)
                if answer is not None and response.is_success:
                    return answer
                cause = f"{status} {answer['detail'] if answer else 'from something other than the gateway'}"
                if status < 500 and status not in (408, 429):
                    # A key that was revoked between two tries says nothing of what the first try did.
                    if answer is None or (in_doubt and status in (401, 403)):
                        break
                    raise GatewayError(status, answer)
                in_doubt, after = True, response.headers.get("retry-after", "")
                asked_pause = float(after) if after.isdecimal() else 0.0
            seconds = max(asked_pause, pause * random.uniform(0.5, 1))
            if (in_doubt and not repeatable) or time.monotonic() + seconds >= end:
                break
            yield Sleep(seconds)
            pause = min(pause * 2, MAX_PAUSE_SECONDS)
        raise Unreachable(f"{method} {target} got no usable answer from the gateway: {cause}", key)

    def _request(
        self,
        method: str,
        target: str,
        body: Mapping[str, Any] | None,
        query: Mapping[str, Any],
        key: str | None,
        wait: float | None,
    ) -> httpx2.Request:
        headers = {b"authorization": f"Bearer {self._token}".encode()}
        content = None
        if body is not None:
            # Pydantic alone would turn NaN into null or leave it bare, and neither is what the caller meant.
            content = json.dumps(to_jsonable_python(_given(body)), allow_nan=False).encode()
            headers[b"content-type"] = b"application/json"
        if key is not None:
            if not key.strip() or not key.isprintable():
                raise ValueError("An idempotency key is made of printable characters, and is not blank.")
            headers[b"idempotency-key"] = key.strip().encode()
        return httpx2.Request(
            method,
            self.url + target,
            params=_given({**query, "wait_ms": None if wait is None else round(wait * 1000)}),
            headers=headers,
            content=content,
            extensions={"timeout": httpx2.Timeout(self.timeout, read=self.timeout + (wait or 0)).as_dict()},
        )
