"""This process's copy of the tenants in Postgres. It follows their changes, so a request costs no query."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from typing import Any

from cachetools import LRUCache

from app.base.sealing import CannotOpen, Sealer
from app.store.tenants import BATCH, Entry, EntryKind, Place, StoredTenants

FOLLOW_SECONDS = 0.5
TRUSTED_SECONDS = 1.5
"""A copy that is older than this is not used until it has caught up."""
KEPT_ACCOUNTS = 20_000
DELETED, REMOVED = "deleted", "removed"

_NOTHING: Mapping[str, Entry] = {}


class Tenants:
    """End users' accounts may run to millions, so they are fetched as they are used. All else is held whole."""

    def __init__(self, stored: StoredTenants, sealer: Sealer) -> None:
        self.stored, self.sealer = stored, sealer
        self.seen = -1
        """The number of the latest change that the copy holds."""
        self._entries: dict[str, dict[str, dict[str, Entry]]] = {}
        self._tokens: dict[str, Place] = {}
        self._accounts = LRUCache[Place, Entry](KEPT_ACCOUNTS)
        self._as_of = float("-inf")
        self._following: asyncio.Task[None] | None = None
        self._starts_over = True

    def get(self, place: Place) -> Entry | None:
        return self.all(place.kind, place.tenant).get(place.name)

    def all(self, kind: str, tenant: str) -> Mapping[str, Entry]:
        """A tenant's entries of one kind, by name."""
        return self._entries[kind].get(tenant, _NOTHING) if kind in self._entries else _NOTHING

    def with_token(self, digest: str) -> Place | None:
        return self._tokens.get(digest)

    def being_deleted(self) -> list[str]:
        return list(self._entries.get(DELETED, ()))

    def vars(self, tenant: str, action: str) -> dict[str, Any]:
        entry = self.get(Place(EntryKind.TENANT, tenant))
        return dict(entry.value.get("vars", {}).get(action, {})) if entry else {}

    async def credentials(self, tenant: str, connection: str, account: str | None) -> Entry | None:
        await self.fresh()
        if account is None:
            return self.get(Place(EntryKind.CONNECTION, tenant, connection))
        place, seen = Place(EntryKind.ACCOUNT, tenant, connection, account), self.seen
        if self.all(DELETED, tenant):
            return None
        if (entry := self._accounts.get(place)) is None:
            entry = await self.stored.entry(place)
            # A change that was taken in meanwhile may have been to this very account.
            if entry and seen == self.seen:
                self._accounts[place] = entry
        return entry

    async def is_connected(self, tenant: str, connection: str, account: str | None) -> bool:
        """Before it says no, it looks for credentials that another process has only just stored."""

        async def is_known() -> bool:
            entry = await self.credentials(tenant, connection, account)
            return bool(entry and entry.value["auth"])

        if await is_known():
            return True
        await self.catch_up()
        return await is_known()

    def seal(self, place: Place, secret: Any) -> bytes:
        return self.sealer.seal([place[:], secret])

    def open(self, place: Place, entry: Entry) -> Any:
        """Raises CannotOpen, also for what was sealed for another place and copied here."""
        sealed_for, secret = self.sealer.open(entry.sealed or b"")
        if tuple(sealed_for) != place:
            raise CannotOpen
        return secret

    async def fresh(self) -> None:
        """Raises Unavailable if the copy is too old to trust and the database is away."""
        if time.monotonic() - self._as_of > TRUSTED_SECONDS:
            await self.catch_up()

    async def catch_up(self) -> None:
        """Take in every change that was committed before this call. Callers at the same time share one query."""
        asked_at = time.monotonic()
        while self._as_of < asked_at:
            if self._following is None or self._following.done():
                self._following = asyncio.create_task(self._follow())
                # It can fail after its last caller has left.
                self._following.add_done_callback(lambda task: task.cancelled() or task.exception())
            await asyncio.shield(self._following)

    def use_keys(self, encryption_keys: Sequence[str]) -> None:
        """Resealing is no change, so the copy may hold what only a former key opens. It is loaded again."""
        if self.sealer.use(encryption_keys):
            self._starts_over, self._as_of = True, float("-inf")

    async def close(self) -> None:
        if self._following:
            self._following.cancel()
            await asyncio.wait([self._following])

    async def _follow(self) -> None:
        if self._starts_over:
            seen = await self.stored.latest()
            loaded = [one async for one in self.stored.entries(with_accounts=False)]
            self._entries, self._tokens, self.seen, self._starts_over = {}, {}, seen, False
            self._accounts.clear()
            for place, entry in loaded:
                self._take(place, entry)
        while True:
            began = time.monotonic()
            changes = await self.stored.since(self.seen)
            for number, change, place, changed in changes:
                if (place.kind, change) == (EntryKind.TENANT, DELETED):
                    self._forget(place.tenant)
                elif place.kind == EntryKind.CONNECTION and change == REMOVED:
                    self._accounts.clear()
                self._take(place, changed)
                self.seen = number
            if len(changes) < BATCH:
                self._as_of = self._as_of if self._starts_over else began
                return

    def _take(self, place: Place, entry: Entry | None) -> None:
        if place.kind == EntryKind.ACCOUNT:
            self._accounts.pop(place, None)
            return
        if place.kind == EntryKind.KEY:
            former = self.get(place)
            for digest in _digests(former):
                self._tokens.pop(digest, None)
            self._tokens.update(dict.fromkeys(_digests(entry), place))
        if place.kind == EntryKind.TENANT:
            self._set(Place(DELETED, place.tenant), entry if entry and entry.value.get(DELETED) else None)
        self._set(place, entry)

    def _set(self, place: Place, entry: Entry | None) -> None:
        tenants = self._entries.setdefault(place.kind, {})
        if entry:
            tenants.setdefault(place.tenant, {})[place.name] = entry
        elif place.tenant in tenants:
            tenants[place.tenant].pop(place.name, None)
            if not tenants[place.tenant]:
                del tenants[place.tenant]

    def _forget(self, tenant: str) -> None:
        self._accounts.clear()
        for kind in list(self._entries):
            for name in list(self.all(kind, tenant)):
                self._take(Place(kind, tenant, name), None)


def _digests(key: Entry | None) -> list[str]:
    value = key.value if key else {}
    return [value[name] for name in ("token_sha256", "previous_token_sha256") if value.get(name)]
