"""The config file's sections other than actions."""

import base64
import binascii
import hashlib
import re
from datetime import UTC, datetime
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    IPvAnyNetwork,
    StringConstraints,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from app.actions.fields import (
    BaseUrl,
    Cel,
    HeaderName,
    HeaderValue,
    HttpUrl,
    Name,
    PersonName,
    PositiveSeconds,
    Secret,
    Section,
    default,
)
from app.actions.model import Action
from app.actions.requests import Fetch, Kind
from app.base.secrets import basic_token
from app.config.judge import JudgeSettings
from app.config.kinds import Database, McpServer, check_kind

MAX_TIMEOUT_SECONDS = 300

EventType = Literal[
    "effect.status_changed",
    "effect.milestone_reached",
    "approval.needed",
    "handoff.requested",
    "handoff.accepted",
    "handoff.overdue",
    "handoff.resolved",
    "correction.owed",
]
AnnouncementType = Literal[
    "conversation.handoff_requested",
    "conversation.handoff_accepted",
    "conversation.handoff_overdue",
    "conversation.handoff_resolved",
    "outage.started",
    "outage.ended",
]
"""The events that are about no single effect."""
WebhookScheme = Literal[
    "stripe", "standard", "svix", "github", "slack", "twilio", "hubspot", "shopify", "calcom", "zendesk"
]


def _or_empty(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    return value if value == "" else validate(value)


def _not_always_required(field: str) -> ConfigDict:
    """For a field that a validator fills in where it may be left out."""
    return ConfigDict(json_schema_extra=lambda schema: schema["required"].remove(field))


def _host_pattern(pattern: str) -> str:
    if not re.fullmatch(r"\*|(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*|[0-9a-f]*:[0-9a-f]*:[0-9a-f:]*", pattern.lower()):
        raise ValueError("expected a host such as api.example.com or *.example.com, with no scheme, port or path")
    return pattern


Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-fA-F]{64}$")]
Moment = Annotated[datetime, AfterValidator(lambda at: at if at.tzinfo else at.replace(tzinfo=UTC))]
HostPattern = Annotated[str, AfterValidator(_host_pattern)]
EncryptionKey = Annotated[str, StringConstraints(min_length=32)]


def _digest(token: str | None, sha256: str | None) -> bytes:
    return hashlib.sha256(token.encode()).digest() if token else bytes.fromhex(sha256 or "")


class Key(Section):
    model_config = _not_always_required("tenant")

    name: PersonName
    tenant: Annotated[Name, WrapValidator(_or_empty)]
    """An admin has none."""
    role: Literal["agent", "operator", "admin"]
    token: HeaderValue | None = Field(None, repr=False)
    token_sha256: Sha256 | None = None
    previous_token: HeaderValue | None = Field(None, repr=False)
    """It works as well, while callers move to the new token."""
    previous_token_sha256: Sha256 | None = None
    previous_expires_at: Moment | None = None
    expires_at: Moment | None = None
    actions: list[Name] | None = None
    reads: Literal["all", "own"] = "all"
    """With `own`, the key sees only the effects of its `actions`."""

    @model_validator(mode="before")
    @classmethod
    def _admin_needs_no_tenant(cls, value: Any) -> Any:
        return {"tenant": ""} | value if isinstance(value, dict) and value.get("role") == "admin" else value

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.token is None) == (self.token_sha256 is None):
            raise ValueError("give either `token` or `token_sha256`")
        if self.previous_token and self.previous_token_sha256:
            raise ValueError("give either `previous_token` or `previous_token_sha256`")
        if self.role == "admin" and (self.tenant or self.actions is not None):
            raise ValueError("an admin's key has no `tenant` and no `actions`")
        if self.role != "admin" and not self.tenant:
            raise ValueError("the `tenant` is empty")
        if self.reads == "own" and self.actions is None:
            raise ValueError("`reads: own` needs the list of the key's `actions`")
        return self

    @cached_property
    def digest(self) -> bytes:
        return _digest(self.token, self.token_sha256)

    @property
    def digests(self) -> set[bytes]:
        return {self.digest, _digest(self.previous_token, self.previous_token_sha256)} - {b""}

    def accepts(self, digest: bytes, now: float) -> bool:
        """Whether one of its `digests` has not expired."""
        ends = self.expires_at, None if digest == self.digest else self.previous_expires_at
        return all(end is None or now < end.timestamp() for end in ends)

    def may_use(self, action: str) -> bool:
        return self.actions is None or action in self.actions

    @property
    def visible_actions(self) -> list[str] | None:
        """The actions whose effects it may see. None if it may see all of its tenant's."""
        return self.actions if self.reads == "own" else None

    def may_see(self, action: str) -> bool:
        return self.reads == "all" or self.may_use(action)


class Basic(Section):
    username: str
    password: str = Field("", repr=False)


class Header(Section):
    name: HeaderName
    value: HeaderValue = Field(repr=False)


class OAuth(Section):
    """Without a `refresh_token`, the client-credentials grant is used."""

    token_url: HttpUrl
    client_id: Secret
    client_secret: Secret = Field(repr=False)
    refresh_token: Secret | None = Field(None, repr=False)
    scope: str | None = None
    body: Literal["form", "json"] = "form"
    client_auth: Literal["body", "basic"] = "body"
    header: HeaderName | None = None


class Auth(Section):
    bearer: HeaderValue | None = Field(None, repr=False)
    basic: Basic | None = None
    header: Header | None = None
    oauth: OAuth | None = None

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        if sum(kind is not None for kind in (self.bearer, self.basic, self.header, self.oauth)) != 1:
            raise ValueError("give one of `bearer`, `basic`, `header` and `oauth`")
        return self

    def fixed_header(self) -> dict[str, str]:
        """The header that carries the credentials. Empty for OAuth, whose token changes."""
        if self.bearer:
            return {"authorization": f"Bearer {self.bearer}"}
        if self.basic:
            return {"authorization": f"Basic {basic_token(self.basic.username, self.basic.password)}"}
        return {self.header.name.lower(): self.header.value} if self.header else {}


class ConnectionLimits(Section):
    concurrency: int = Field(100, ge=1, le=1000)
    rate: int | None = Field(None, ge=1, le=100_000)
    per: PositiveSeconds = default("1s")


class InboundWebhook(Section):
    """Without a `secret` the connection takes no webhooks, so a preset can name just the scheme."""

    scheme: WebhookScheme
    secret: Secret | None = Field(None, repr=False)

    @model_validator(mode="after")
    def _can_verify(self) -> Self:
        is_encoded = self.secret is None or re.fullmatch(r"(whsec_)?[A-Za-z0-9+/]{2,}={0,2}", self.secret)
        if self.scheme in ("standard", "svix") and not is_encoded:
            raise ValueError("this scheme's `secret` is whsec_ followed by base64")
        return self


def _check_auth_defaults(auth: dict[str, Any]) -> None:
    shared = {
        "header": {"name"},
        "oauth": set(OAuth.model_fields) - {"refresh_token"},
    }
    for kind, details in auth.items():
        if kind not in shared or not isinstance(details, dict) or set(details) - shared[kind]:
            raise ValueError(
                "with `per_tenant` each tenant brings its own credentials, so `auth` may hold only a `header`'s `name`"
                " and the fields of `oauth` other than `refresh_token`"
            )
    filled = {
        "header": {"name": "a", "value": "a"},
        "oauth": {"token_url": "https://a", "client_id": "a", "client_secret": "a"},
    }
    for kind, details in auth.items():
        try:
            Auth.model_validate({kind: filled[kind] | details})
        except ValidationError as error:
            fault = error.errors()[0]
            raise ValueError(f"auth.{kind}.{fault['loc'][-1]}: {fault['msg'].removeprefix('Value error, ')}") from None


class Connection(Section):
    model_config = _not_always_required("base_url")

    base_url: Annotated[BaseUrl, WrapValidator(_or_empty)]
    """With `per_tenant` it may be left to each tenant."""
    mcp: McpServer | None = None
    expose: bool | list[str] = False
    """Offer the MCP server's tools to agents: all of them, or those named."""
    postgres: Database | None = None
    auth: Auth | None = None
    headers: dict[HeaderName, HeaderValue] = {}
    timeout: Annotated[PositiveSeconds, Field(le=MAX_TIMEOUT_SECONDS)] = default("10s")
    tenants: list[Name] | None = None
    limits: ConnectionLimits = default({})
    webhook: InboundWebhook | None = None
    probe: Fetch | None = None
    expired_when: Cel | None = None
    per_tenant: bool = False
    """Each tenant, or each of its end users, has its own credentials, which an admin sets."""
    allowed_hosts: list[HostPattern] = []
    """The hosts that a tenant's own `base_url` or `token_url` may name."""
    auth_defaults: SkipJsonSchema[dict[str, Any]] = Field({}, repr=False)
    """The file's `auth` on a `per_tenant` connection, which is incomplete: each tenant's own is laid over it."""

    @model_validator(mode="before")
    @classmethod
    def _leave_to_tenants(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        if value.get("per_tenant") is True:
            return {"base_url": ""} | value | {"auth": None, "auth_defaults": value.get("auth") or {}}
        return {"base_url": ""} | value if any(value.get(key) is not None for key in ("mcp", "postgres")) else value

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        check_kind(self)
        if not self.per_tenant and (self.allowed_hosts or self.auth_defaults):
            raise ValueError("`allowed_hosts` is for a connection with `per_tenant: true`")
        if self.per_tenant and self.auth:
            raise ValueError("write `per_tenant: true`, without quotes")
        if self.kind == "http" and not self.base_url and not self.allowed_hosts:
            raise ValueError("give a `base_url`" + (", or `allowed_hosts` for tenants' own" if self.per_tenant else ""))
        _check_auth_defaults(self.auth_defaults)
        return self

    @property
    def kind(self) -> Kind:
        return "mcp" if self.mcp else "sql" if self.postgres else "http"

    def serves(self, tenant: str) -> bool:
        return self.tenants is None or tenant in self.tenants


class Endpoint(Section):
    """A receiver of outbound events."""

    name: Name
    tenant: Name
    url: HttpUrl = Field(repr=False)
    secret: Secret | None = Field(None, repr=False)
    previous_secret: Secret | None = Field(None, repr=False)
    """Events are signed with this one too, while the receiver moves to the new secret."""
    format: Literal["standard", "slack"] = "standard"
    types: list[Literal[EventType, AnnouncementType]] | None = None
    queues: list[Name] | None = None
    timeout: Annotated[PositiveSeconds, Field(le=60)] = default("10s")
    retries: list[PositiveSeconds] = Field(default(["1s", "5s", "30s", "5m", "30m", "2h", "8h", "24h"]), max_length=50)

    @model_validator(mode="after")
    def _can_sign(self) -> Self:
        for field, secret in (("secret", self.secret), ("previous_secret", self.previous_secret)):
            is_needed = field == "secret" and (self.format == "standard" or self.previous_secret)
            if (secret or is_needed) and len(_signing_key(secret or "")) < 16:
                raise ValueError(
                    f"`{field}` must be whsec_ and the base64 of 16 bytes or more; `keys secret` makes one"
                )
        return self


def _signing_key(secret: str) -> bytes:
    try:
        return base64.b64decode(secret.removeprefix("whsec_"), validate=True)
    except (binascii.Error, ValueError):
        return b""


class TenantAddresses(Section):
    """The rules for addresses that tenants supply. Those in this file are trusted as they are."""

    event_hosts: list[HostPattern] = []
    """The hosts that a tenant's own event endpoint may name."""
    private_networks: list[IPvAnyNetwork] = []
    """Private, loopback and link-local addresses are refused unless they are in one of these."""
    allow_http: bool = False


class ReceiptSettings(Section):
    key: EncryptionKey | None = Field(None, repr=False)
    """The secret that the signing key is derived from. By default `encryption_key`."""
    revoked: list[str] = []
    """The ids of signing keys that are no longer published."""


class Retention(Section):
    after: PositiveSeconds


class Limits(Section):
    in_flight: int = Field(1000, ge=1, le=100_000)
    waiters: int = Field(10_000, ge=1, le=1_000_000)
    database_connections: int = Field(10, ge=3, le=200)


class Config(Section):
    keys: list[Key] = Field(min_length=1)
    connections: dict[Name, Connection] = {}
    actions: dict[Name, Action] = {}
    events: list[Endpoint] = []
    judge: JudgeSettings | None = None
    catalogs: Annotated[str, StringConstraints(min_length=1, max_length=1000)] | None = None
    """A folder of .po files with more translations. A relative path starts at this file's folder."""
    retention: Retention | None = None
    limits: Limits = default({})
    public_url: BaseUrl | None = None
    encryption_key: EncryptionKey | None = Field(None, repr=False)
    spare_encryption_keys: list[EncryptionKey] = Field([], repr=False, max_length=10)
    """They decrypt and never encrypt: the next key before a rotation, and the former one after it."""
    tenants: TenantAddresses = default({})
    receipts: ReceiptSettings = default({})

    @property
    def encryption_keys(self) -> list[str]:
        return [self.encryption_key, *self.spare_encryption_keys] if self.encryption_key else []
