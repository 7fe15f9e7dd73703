"""Stands between the gateway and a third-party server, to lose replies and to count the writes that got through."""

import re

import httpx2

from tests.actions.builtin.steps import TIMING
from tests.support.http import HANG_UP, Reply, Server

_PER_HOP = {"host", "connection", "content-length", "content-encoding", "transfer-encoding", "date", "server"}


def _passed_on(headers):
    return {name: value for name, value in headers.items() if name not in _PER_HOP}


class FaultProxy(Server):
    """A write is a request whose method and path match `writes`. `direct` is a client that goes around the proxy."""

    def __init__(self, upstream, writes, **client_options):
        super().__init__(self._relay)
        self._writes = re.compile(writes)
        self.direct = httpx2.Client(base_url=upstream, timeout=30, trust_env=False, verify=False, **client_options)
        self._client = httpx2.Client(base_url=upstream, timeout=30, trust_env=False, verify=False)
        self.reset()

    def reset(self):
        self.writes, self.loses_reply = [], False
        self.tamper = lambda content: content
        """Changes a write's body on its way, as a provider that stores something else would."""
        return self

    def __exit__(self, *error):
        super().__exit__(*error)
        self.direct.close()
        self._client.close()

    def _relay(self, request):
        is_write = self._writes.fullmatch(f"{request.method} {request.path}")
        content = self.tamper(request.content) if is_write else request.content
        self.writes += [request] if is_write else []
        reply = self._client.request(
            request.method, request.target, headers=_passed_on(request.headers), content=content
        )
        if is_write and self.loses_reply:
            return HANG_UP
        return Reply(reply.status_code, reply.content, _passed_on(reply.headers))


def connection(preset, url, **auth):
    return {"use": preset, "base_url": url, "auth": auth, "limits": {"rate": 1000, "per": "1s"}}


def action(builtin, **changes):
    return {"use": builtin, "timing": TIMING, **changes}
