"""The protocol of transports, over HTTP."""

import re
from dataclasses import replace
from typing import Any

from app.actions.expressions import Scope
from app.actions.requests import Fetch
from app.base.secrets import Secrets
from app.core.observations import Outcome
from app.transports.errors import CannotCheck
from app.transports.http import fetch, probe, write
from app.transports.http.link import Link, Slot
from app.transports.http.requests import Prepared
from app.transports.probing import Health
from app.transports.protocol import Reading, Reply, Writing

_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_REL = re.compile(r""";\s*rel\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;,]*))""", re.IGNORECASE)


def next_link(header: str) -> str | None:
    for url, parameters in _LINK.findall(header):
        if (rel := _REL.search(parameters)) and "next" in "".join(rel.groups("")).lower().split():
            return str(url)
    return None


class HttpTransport:
    def __init__(self, link: Link) -> None:
        self._link, self.name, self.connection = link, link.name, link.connection

    async def free_slot(self) -> Slot | None:
        return await self._link.free_slot()

    async def slot(self, *, after_401: bool = False) -> Slot:
        return await self._link.slot(after_401=after_401)

    async def write(self, slot: Slot, call: Prepared, writing: Writing) -> Outcome:
        return await write.send(slot, call, writing)

    async def read(self, call: Prepared, reading: Reading) -> Reply | None:
        return await fetch.get(self._link, call, reading)

    def page_at(self, call: Prepared, reply: Reply, address: Any) -> Prepared | None:
        if address is None and not (address := next_link(reply.headers.get("link", ""))):
            return None
        url = self._link.follow(call.target, address) if isinstance(address, str) else None
        if url is None:
            raise CannotCheck("the next page is not on the connection's origin")
        return replace(call, target=url)

    async def probe(self, fetch: Fetch | None, scope: Scope, secrets: Secrets) -> tuple[Health, str]:
        return await probe.run(self._link, fetch, scope, secrets)
