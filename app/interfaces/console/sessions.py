"""Sign-ins. They live in Postgres, so every replica knows them, and the table's contents let nobody in."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass

from app.config.model import Key
from app.registry.keys import Keys
from app.store.sessions import StoredSessions

SESSION_SECONDS = 12 * 3600


def new_cookie() -> str:
    return secrets.token_urlsafe(32)


def _derived(cookie: str, purpose: bytes) -> str:
    return hmac.new(cookie.encode(), purpose, hashlib.sha256).hexdigest()


def form_token(cookie: str) -> str:
    """What a form must carry. Only someone who holds the cookie can work it out, and it does not reveal the cookie."""
    return _derived(cookie, b"form")


def signature(cookie: str, text: str) -> str:
    return _derived(cookie, b"notice " + text.encode())


@dataclass(frozen=True)
class Session:
    key: Key
    cookie: str


@dataclass
class Sessions:
    stored: StoredSessions
    keys: Keys

    async def begin(self, key: Key) -> Session:
        # The cookie names the tenant, so that finding its key does not mean trying every tenant's.
        cookie = f"{new_cookie()}.{key.tenant.encode().hex()}"
        # Keyed by the cookie, so that a backup of the table cannot be used to test guesses at a token.
        await self.stored.begin(_derived(cookie, b"session"), _derived(cookie, key.digest), SESSION_SECONDS)
        return Session(key, cookie)

    async def find(self, cookie: str) -> Session | None:
        """The key is looked up anew, so removing, demoting or rotating it, or its expiry, ends its sessions."""
        if key_digest := await self.stored.key_digest(_derived(cookie, b"session")):
            tenant = bytes.fromhex(cookie.partition(".")[2]).decode()
            for key in await self.keys.of_tenant(tenant) if tenant else self.keys.all:
                if key.role == "operator" and hmac.compare_digest(_derived(cookie, key.digest), key_digest):
                    return Session(key, cookie)
            await self.end(cookie)
        return None

    async def end(self, cookie: str) -> None:
        await self.stored.end(_derived(cookie, b"session"))
