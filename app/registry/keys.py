"""Finds the key that a token belongs to, in the file or among the tenants."""

import hashlib
import secrets
import time
from collections.abc import Sequence
from functools import lru_cache

from app.base.errors import Kind, Refusal, forbidden
from app.config.model import Key
from app.registry.tenants import Tenants
from app.store.tenants import EntryKind

KEPT_KEYS = 20_000


def new_token() -> str:
    return f"rbg_{secrets.token_urlsafe(32)}"


def digest_of(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()


@lru_cache(KEPT_KEYS)
def stored_key(text: str) -> Key:
    return Key.model_validate_json(text)


class Keys:
    """Keys are found by the digests of their tokens, so the time taken says nothing about any token."""

    def __init__(self, keys: Sequence[Key], tenants: Tenants | None = None) -> None:
        self._tenants = tenants
        self.use(keys)

    def use(self, keys: Sequence[Key]) -> None:
        self.all = keys
        """Those in the file."""
        self._by_digest = {digest: key for key in keys for digest in key.digests}

    async def find(self, token: str) -> Key | None:
        digest = digest_of(token)
        key = self._by_digest.get(digest) if token else None
        if key is None and token.startswith("rbg_"):
            key = await self._stored(digest.hex())
        return key if key and key.accepts(digest, time.time()) else None

    async def _stored(self, digest: str) -> Key | None:
        """Raises Unavailable, since a key that cannot be looked up is not known to be wrong."""
        if (tenants := self._tenants) is None:
            return None
        # Another process may have made the key a moment ago.
        await (tenants.fresh() if tenants.with_token(digest) else tenants.catch_up())
        entry = (place := tenants.with_token(digest)) and tenants.get(place)
        return stored_key(entry.text) if entry else None

    async def of_tenant(self, tenant: str) -> list[Key]:
        """Those that have not expired."""
        keys = [key for key in self.all if key.tenant == tenant]
        if self._tenants:
            await self._tenants.fresh()
            keys += [stored_key(entry.text) for entry in self._tenants.all(EntryKind.KEY, tenant).values()]
        return [key for key in keys if key.accepts(key.digest, time.time())]

    async def authenticate(self, authorization: str | None, *, admin: bool = False) -> Key:
        """An admin's key opens the admin routes and no others, and no other key opens those."""
        scheme, _, token = (authorization or "").partition(" ")
        if scheme.lower() != "bearer" or (key := await self.find(token.strip())) is None:
            raise Refusal(Kind.UNAUTHENTICATED, "unauthorized", "Send a valid key as `Authorization: Bearer <token>`.")
        if admin and key.role != "admin":
            raise forbidden("Only an admin's key may do this.")
        if key.role == "admin" and not admin:
            raise forbidden("An admin's key manages tenants, and has none of its own. Use a key of the tenant.")
        return key
