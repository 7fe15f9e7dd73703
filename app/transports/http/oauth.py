"""OAuth access tokens. Replicas share them through the database, and only one refreshes at a time, since some
providers revoke everything when a refresh token is used twice."""

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any
from urllib.parse import urlencode

import orjson

from app.base.http import Client, NeverSent, NoReply
from app.base.sealing import CannotOpen, Sealer
from app.base.secrets import Secrets, basic_token
from app.base.values import fingerprint
from app.config.model import OAuth
from app.store.grants import Grants
from app.store.pool import Unavailable

EXPIRY_MARGIN_SECONDS = 60.0
FAILURE_PAUSE_SECONDS = 2.0
STORE_WITHIN_SECONDS = 60.0
LEASE_MARGIN_SECONDS = 10.0
REFRESH_SECONDS = 20.0
"""A refresh gets at least this long, since a reply that is given up on takes the rotated token with it."""
DEFAULT_LIFETIME_SECONDS = 3600.0
FUTILE_REFRESH_SECONDS = 10.0
"""Once a fresh token could not read either, for this long no read asks for another."""


class NoCredentials(Exception):
    """No access token could be had. The message holds no secret."""


@dataclass(frozen=True)
class Tokens:
    access: str = field(repr=False)
    refresh: str | None = field(repr=False)
    good_until: float


def _lifetime(expires_in: Any) -> float:
    return float(expires_in) if re.fullmatch(r"[0-9]{1,10}(\.[0-9]+)?", str(expires_in)) else DEFAULT_LIFETIME_SECONDS


class OAuthTokens:
    def __init__(
        self,
        oauth: OAuth,
        timeout: float,
        sealer: Sealer,
        grants: Grants,
        secrets: Secrets,
        new_client: Callable[[], Client],
        grant_key: str | None = None,
    ) -> None:
        self._oauth, self._timeout, self._grants, self._secrets = oauth, timeout, grants, secrets
        self._sealer, self._new_client, self._refresh_seconds = sealer, new_client, max(timeout, REFRESH_SECONDS)
        # Connections that share a grant share its tokens, and a new refresh token in the config starts afresh.
        self.grant_key = grant_key or fingerprint(oauth.token_url, oauth.client_id, oauth.refresh_token, oauth.scope)
        self._tokens: Tokens | None = None
        self._refused: str | None = None
        self._unsaved: tuple[int, Tokens] | None = None
        self._obtaining: asyncio.Task[Tokens] | None = None
        self._failure = (0.0, "")

    async def access_token(self, *, latest: bool = False) -> str:
        """With `latest` the token in memory is passed over, since another replica may have seen it refused."""
        if not latest and self._tokens and self._is_good(self._tokens):
            return self._tokens.access
        if time.time() < self._failure[0]:
            raise NoCredentials(self._failure[1])
        if self._obtaining is None or self._obtaining.done():
            self._obtaining = asyncio.create_task(self._obtain())
            # It can fail after its last caller has left.
            self._obtaining.add_done_callback(lambda task: task.cancelled() or task.exception())
        # Waiting does not cancel it: a refresh that is abandoned half way would lose the rotated token.
        done, _ = await asyncio.wait([self._obtaining], timeout=self._timeout)
        if not done:
            raise NoCredentials(f"the token refresh has not finished within {self._timeout:g} s")
        return done.pop().result().access

    def header(self, access_token: str) -> dict[str, str]:
        name = self._oauth.header
        return {name.lower(): access_token} if name else {"authorization": f"Bearer {access_token}"}

    async def refused(self, access_token: str) -> None:
        """Have the next call refresh, on whichever replica it is made."""
        if not self._tokens or self._tokens.access != access_token:
            return
        self._refused = access_token
        with suppress(Unavailable, NoCredentials):
            version, stored = await self._stored()
            if stored and stored.access == access_token and stored.good_until and self._refused == access_token:
                await self._grants.rewrite(self.grant_key, version, self._seal(replace(stored, good_until=0)))

    async def keep_alive(self) -> None:
        """Use the refresh token now, although no call needs an access token."""
        if self._oauth.refresh_token:
            _, stored = await self._stored()
            self._refused = stored.access if stored else None
            await self.access_token(latest=True)

    async def finish(self) -> None:
        """Wait for a refresh that is under way, whose token would otherwise be lost."""
        if self._obtaining:
            await asyncio.gather(self._obtaining, return_exceptions=True)

    def _is_good(self, tokens: Tokens) -> bool:
        return tokens.access != self._refused and time.time() < tokens.good_until

    async def _obtain(self) -> Tokens:
        try:
            tokens = await self._shared_or_fresh()
        except (NoCredentials, Unavailable) as error:
            self._failure = (time.time() + FAILURE_PAUSE_SECONDS, str(error))
            raise NoCredentials(str(error)) from None
        self._secrets.issued(self.grant_key, tokens.access, tokens.refresh)
        self._tokens, self._refused = tokens, None
        return tokens

    async def _shared_or_fresh(self) -> Tokens:
        await self._store_unsaved()
        lease_seconds = self._refresh_seconds + LEASE_MARGIN_SECONDS
        give_up_at = time.time() + self._timeout
        while time.time() < give_up_at:
            version, stored = await self._stored()
            if stored and self._is_good(stored):
                return stored
            if await self._grants.lease(self.grant_key, version, lease_seconds):
                try:
                    tokens = await self._refresh(stored.refresh if stored else self._oauth.refresh_token)
                except NoCredentials:
                    await self._grants.give_up(self.grant_key, version, FAILURE_PAUSE_SECONDS)
                    raise
                self._unsaved = version, tokens
                await self._store_unsaved()
                return tokens
            await asyncio.sleep(0.05)
        raise NoCredentials("another replica's token refresh has failed or not finished")

    async def _stored(self) -> tuple[int, Tokens | None]:
        version, sealed = await self._grants.read(self.grant_key)
        return version, self._unseal(sealed)

    async def _store_unsaved(self) -> None:
        give_up_at = time.time() + STORE_WITHIN_SECONDS
        while self._unsaved:
            version, tokens = self._unsaved
            try:
                await self._grants.store_refreshed(self.grant_key, version, self._seal(tokens))
                self._unsaved = None
            except Unavailable:
                if time.time() > give_up_at:
                    raise
                await asyncio.sleep(0.25)

    def _seal(self, tokens: Tokens) -> bytes:
        return self._sealer.seal(asdict(tokens))

    def _unseal(self, sealed: bytes | None) -> Tokens | None:
        try:
            return Tokens(**self._sealer.open(sealed)) if sealed else None
        except CannotOpen:
            # Falling back on the config's refresh token could reuse a spent one, and so revoke the live ones.
            raise NoCredentials("the stored tokens were encrypted with another `encryption_key`") from None

    async def _refresh(self, refresh_token: str | None) -> Tokens:
        oauth = self._oauth
        fields = (
            {"grant_type": "refresh_token", "refresh_token": refresh_token}
            if refresh_token
            else {"grant_type": "client_credentials"}
        )
        fields |= {"scope": oauth.scope} if oauth.scope else {}
        headers = {"content-type": "application/json" if oauth.body == "json" else "application/x-www-form-urlencoded"}
        if oauth.client_auth == "basic":
            headers["authorization"] = f"Basic {basic_token(oauth.client_id, oauth.client_secret)}"
        else:
            fields |= {"client_id": oauth.client_id, "client_secret": oauth.client_secret}
        content = orjson.dumps(fields) if oauth.body == "json" else urlencode(fields).encode()
        # Refreshes are far apart, and each of thousands of grants would keep a socket open between them.
        client = self._new_client()
        try:
            response = await client.call("POST", oauth.token_url, headers, content, self._refresh_seconds)
        except (NeverSent, NoReply) as error:
            raise NoCredentials(f"the token refresh failed: {error}") from None
        finally:
            await client.close()
        self._secrets.issued(self.grant_key, refresh_token)
        body: dict[str, Any] = response.body if isinstance(response.body, dict) else {}
        access, rotated = body.get("access_token"), body.get("refresh_token")
        if not (response.ok and isinstance(access, str) and re.fullmatch(r"[\x21-\x7e]+", access)):
            cause = self._secrets.text(str(body.get("error", "no access token")), 100)
            raise NoCredentials(f"the token refresh was answered {response.status}: {cause}")
        lifetime = _lifetime(body.get("expires_in"))
        good_until = time.time() + lifetime - min(EXPIRY_MARGIN_SECONDS, lifetime / 2)
        keeps = rotated if isinstance(rotated, str) and rotated and refresh_token else refresh_token
        return Tokens(access, keeps, good_until)
