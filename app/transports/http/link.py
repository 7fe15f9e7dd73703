"""A live connection to one provider: its address and credentials."""

import time
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

from app.actions.expressions import ExpressionError, Scope
from app.base.http import Client, NeverSent, NoReply, Response
from app.base.secrets import Secrets
from app.config.model import Connection
from app.core.effect import Reason
from app.transports.circuit import Circuit, Fault
from app.transports.circuit import Slot as AnySlot
from app.transports.errors import NotReady
from app.transports.health import Side, Trouble
from app.transports.http.oauth import FUTILE_REFRESH_SECONDS, NoCredentials, OAuthTokens
from app.transports.http.requests import Prepared


def _origin(url: str) -> tuple[str, str | None, int, str | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80), parts.username


def _fault(status: int) -> Fault:
    if status in (401, 429):
        return Fault.DENIED if status == 401 else Fault.THROTTLED
    return Fault.SERVER if status >= 500 else Fault.CLIENT if status >= 400 else Fault.REDIRECT


class Link:
    def __init__(
        self, connection: Connection, secrets: Secrets, client: Client, circuit: Circuit, oauth: OAuthTokens | None
    ) -> None:
        """`secrets` holds all that must be kept out of what its replies leave behind."""
        self.name, self.connection, self.secrets = circuit.name, connection, secrets
        self.client, self.circuit, self.oauth = client, circuit, oauth
        self.headers = {header.lower(): value for header, value in connection.headers.items()}
        self.credentials = connection.auth.fixed_header() if connection.auth else {}
        self._futile_until = 0.0

    async def free_slot(self) -> "Slot | None":
        """A slot, if one can be had with no wait and no cost to the provider's limits."""
        return Slot(self, self.credentials) if not self.oauth and self.circuit.enter_at_once() else None

    async def slot(self, *, after_401: bool = False, side: Side = Side.WRITES) -> "Slot":
        """Everything that could delay a call happens here, before a write is marked as being sent."""
        if self.oauth is None:
            await self.circuit.enter(side)
            return Slot(self, self.credentials)
        # A refresh comes before the turn, or the calls that had waited for it would all go at once.
        await self._access_token(self.oauth, side, latest=after_401)
        await self.circuit.enter(side)
        try:
            token = await self._access_token(self.oauth, side)
        except BaseException:
            self.circuit.leave()
            raise
        return Slot(self, self.oauth.header(token), token)

    async def _access_token(self, oauth: OAuthTokens, side: Side, *, latest: bool = False) -> str:
        try:
            return await oauth.access_token(latest=latest)
        except NoCredentials as error:
            self.circuit.report(side, Trouble.CREDENTIALS)
            raise NotReady(Reason.CREDENTIALS_UNAVAILABLE, str(error)) from None

    async def read(self, request: Prepared) -> Response:
        """Make a call that changes nothing, and so can be repeated at once with a fresh token."""
        with await self.slot(side=Side.READS) as slot:
            response = await slot.call(request, "read")
        if not self.oauth or not self.is_refusal_of_token(response) or time.monotonic() < self._futile_until:
            return response
        await slot.refused()
        with await self.slot(side=Side.READS) as slot:
            response = await slot.call(request, "read")
        if self.is_refusal_of_token(response):
            # The grant may not read. A refresh for every poll would keep revoking the token that writes are using.
            self._futile_until = time.monotonic() + FUTILE_REFRESH_SECONDS
        return response

    def is_refusal_of_token(self, response: Response) -> bool:
        """Some providers say in a 200 that the token has expired. A server's error never promises that much."""
        expired_when = self.connection.expired_when
        if expired_when and response.status < 500 and not response.is_large:
            with suppress(ExpressionError):
                return response.status == 401 or expired_when.holds(Scope(response=response.as_variable()))
        return response.status == 401

    def url_of(self, target: str) -> str:
        return target if target.startswith(("http://", "https://")) else self.connection.base_url + target

    def follow(self, target: str, address: str) -> str | None:
        """Resolve an address that the provider gave in its reply to `target`. None if it leaves our origin."""
        with suppress(ValueError):
            url = urljoin(self.url_of(target), address)
            if url.isprintable() and "\\" not in url and _origin(url) == _origin(self.connection.base_url):
                return url
        return None

    async def throttled(self, seconds: float | None) -> None:
        await self.circuit.throttled(seconds)


class Slot(AnySlot):
    def __init__(self, link: Link, credentials: dict[str, str], access_token: str | None = None) -> None:
        super().__init__(link.circuit, link.connection.timeout)
        self.link, self._credentials, self._access_token = link, credentials, access_token

    async def call(self, request: Prepared, purpose: str) -> Response:
        link, began = self.link, time.perf_counter()
        headers = link.headers | request.headers | self._credentials
        try:
            response = await link.client.call(
                request.method, link.url_of(request.target), headers, request.content, self.timeout
            )
        except (NeverSent, NoReply) as error:
            fault = Fault.CONNECT if isinstance(error, NeverSent) else Fault.NO_REPLY
            self.called(purpose, time.perf_counter() - began, fault)
            raise
        self.called(purpose, time.perf_counter() - began, None if response.ok else _fault(response.status))
        return response

    async def refused(self) -> None:
        """The provider answered 401 to this slot's credentials."""
        if self.link.oauth and self._access_token:
            await self.link.oauth.refused(self._access_token)
