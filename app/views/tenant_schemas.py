"""The shapes of the admin routes' requests and answers, and of erasure's. No answer holds a credential."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from app.actions.fields import BaseUrl, HeaderName, HeaderValue, HttpUrl, Name, PersonName
from app.config.model import Moment
from app.views.schemas import Page
from app.views.shapes import Label, Reference, Shape, Strict

MAX_OVERLAP_SECONDS = 90 * 86400

Credential = Annotated[str, StringConstraints(min_length=1, max_length=16_000)]
HeaderText = Annotated[HeaderValue, StringConstraints(max_length=16_000)]


class TenantRequest(Strict):
    vars: dict[Name, dict[str, Any]] = {}
    """By action, the tenant's own values for that action's `vars`."""


class Tenant(Shape):
    name: str
    vars: dict[str, dict[str, Any]]
    deleting: bool
    """Its keys and credentials are gone, and its effects are being removed."""
    updated_at: datetime | None
    """Null for a tenant that only the config file names."""


class TenantPage(Page):
    data: list[Tenant]


class TenantFilter(Strict):
    after: Label | None = None
    limit: int = Field(50, ge=1, le=200)


class KeyRequest(Strict):
    name: PersonName
    role: Literal["agent", "operator"]
    actions: list[Name] | None = Field(None, max_length=1000)
    reads: Literal["all", "own"] = "all"
    """With `own`, the key sees only the effects of its `actions`."""
    expires_at: Moment | None = None


class RotationRequest(Strict):
    overlap_seconds: int = Field(86400, ge=0, le=MAX_OVERLAP_SECONDS)
    """For how long the token that is replaced goes on working."""
    expires_at: Moment | None = None
    """By default the key keeps its expiry."""


class TenantKey(Shape):
    name: str
    role: str
    actions: list[str] | None
    reads: str
    expires_at: datetime | None
    previous_expires_at: datetime | None
    """When the token from before the last rotation stops working."""


class NewKey(TenantKey):
    token: str
    """Shown only this once."""


class TenantKeyList(Shape):
    data: list[TenantKey]


class BasicCredentials(Strict):
    username: Credential
    password: Annotated[str, StringConstraints(max_length=16_000)] | None = None


class HeaderCredentials(Strict):
    name: HeaderName | None = None
    value: HeaderText


class OAuthCredentials(Strict):
    """What is left out is taken from the connection's `auth.oauth` in the config."""

    token_url: HttpUrl | None = None
    client_id: Credential | None = None
    client_secret: Credential | None = None
    refresh_token: Credential | None = None
    scope: Credential | None = None
    body: Literal["form", "json"] | None = None
    client_auth: Literal["body", "basic"] | None = None
    header: HeaderName | None = None


class Credentials(Strict):
    """Exactly one of the four."""

    bearer: HeaderText | None = None
    basic: BasicCredentials | None = None
    header: HeaderCredentials | None = None
    oauth: OAuthCredentials | None = None


class AccountRequest(Strict):
    auth: Credentials


class WebhookSecret(Strict):
    scheme: Label | None = None
    """By default the connection's `webhook.scheme` in the config."""
    secret: Credential


class ConnectionRequest(Strict):
    auth: Credentials | None = None
    """Leave it out if only end users' accounts have credentials."""
    base_url: BaseUrl | None = None
    """It must match the connection's `allowed_hosts`."""
    headers: dict[HeaderName, HeaderText] = Field({}, max_length=20)
    webhook: WebhookSecret | None = None


class TenantConnection(Shape):
    name: str
    auth: str | None = Field(examples=["bearer", "basic", "header", "oauth"])
    """Only the kind."""
    base_url: str | None
    headers: list[str]
    """Only the names."""
    webhook_path: str | None
    """Where the provider sends this tenant's webhooks."""
    updated_at: datetime


class TenantConnectionList(Shape):
    data: list[TenantConnection]


class TenantAccount(Shape):
    connection: str
    account: str
    auth: str
    """Only the kind."""
    updated_at: datetime


class EndpointRequest(Strict):
    url: Annotated[HttpUrl, StringConstraints(max_length=2000)]
    """It must match `tenants.event_hosts` in the config."""
    secret: Credential | None = None
    previous_secret: Credential | None = None
    format: Literal["standard", "slack"] = "standard"
    types: list[Label] | None = Field(None, max_length=100)
    queues: list[Name] | None = Field(None, max_length=100)


class TenantEndpoint(Shape):
    name: str
    host: str
    """The rest of the address may be a secret."""
    format: str
    types: list[str] | None
    queues: list[str] | None
    updated_at: datetime


class TenantEndpointList(Shape):
    data: list[TenantEndpoint]


class TenantChange(Shape):
    number: int
    at: datetime
    by: str
    tenant: str
    kind: str = Field(examples=["tenant", "key", "connection", "account", "endpoint", "customer"])
    name: str | None
    account: str | None
    change: str = Field(examples=["set", "rotated", "removed", "exported", "deleted", "erased"])


class TenantChangePage(Page):
    data: list[TenantChange]


class TenantChangeFilter(Strict):
    tenant: Name | None = None
    after: int | None = Field(None, ge=1, lt=2**63)
    limit: int = Field(50, ge=1, le=200)


class Resealed(Shape):
    resealed: int
    """How many values were under a spare key, and are now under `encryption_key`."""
    unreadable: int
    """How many no key in the config opens."""


class ErasureRequest(Strict):
    contacts: list[Reference] = Field([], max_length=20)
    """Also erase the effects that have no `customer.id`, and one of these as `customer.contact`."""


class PendingErasure(Shape):
    effect: str | None
    conversation: str | None
    until: str = Field(examples=["settled", "case_closed", "next_sweep"])
    """What it waits for. It is then erased with no further request."""


class Erasure(Shape):
    erased: list[str]
    """The effects that this request erased."""
    conversations_erased: int
    pending: list[PendingErasure]
