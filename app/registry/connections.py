"""Lays a tenant's own settings over what the file says. Pure, and used both to check them and to connect."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from app.actions.library import override
from app.base.addresses import host_matches
from app.base.values import fingerprint
from app.config.credentials import without_scheme
from app.config.model import Auth, Config, Connection, Endpoint, InboundWebhook, OAuth

Model = TypeVar("Model", bound=BaseModel)

# With one of these a tenant could reach another site behind an allowed address, or break a request's framing.
_OWN_HEADERS = frozenset({"host", "content-length", "transfer-encoding", "connection", "upgrade"})


class Unfit(Exception):
    """A tenant's settings do not fit the config. The message holds no secret."""

    def __init__(self, field: str, cause: str) -> None:
        super().__init__(f"{field}: {cause}")
        self.field, self.cause = field, cause


def validated(model: type[Model], value: Any, *at: str) -> Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(map(str, (*at, *fault["loc"]))) or "body"
        raise Unfit(field, fault["msg"].removeprefix("Value error, ")) from None


def _require_allowed(field: str, url: str, hosts: Sequence[str], setting: str, config: Config) -> None:
    if not host_matches(url, hosts):
        raise Unfit(field, f"the host is not in {setting}, which has: {', '.join(hosts) or 'none'}")
    if not (url.startswith("https://") or config.tenants.allow_http):
        raise Unfit(field, "the address must start with https://")


def _require_plain(field: str, header: str | None) -> None:
    if header and header.lower() in _OWN_HEADERS:
        raise Unfit(field, f"the gateway sets the header {header} itself")


def auth_of(config: Config, shared: Connection, own: Mapping[str, Any]) -> Auth:
    """The file may say how the provider takes credentials, and name the OAuth client. It never stands in for them."""
    if "bearer" in own:
        own = {**own, "bearer": without_scheme(("bearer",), own["bearer"])[0]}
    auth = validated(Auth, {kind: override(shared.auth_defaults.get(kind), own[kind]) for kind in own}, "auth")
    _require_plain("auth.header.name", auth.header.name if auth.header else None)
    if oauth := auth.oauth:
        _require_plain("auth.oauth.header", oauth.header)
        if has_own_token_url(shared, oauth):
            _require_allowed("auth.oauth.token_url", oauth.token_url, shared.allowed_hosts, "`allowed_hosts`", config)
        elif not (oauth.refresh_token or "client_secret" in own["oauth"]):
            raise Unfit("auth.oauth", "give a `refresh_token`, or the tenant's own `client_id` and `client_secret`")
    return auth


def has_own_token_url(shared: Connection, oauth: OAuth) -> bool:
    return bool(oauth.token_url != shared.auth_defaults.get("oauth", {}).get("token_url"))


def grant_key_of(tenant: str, account: str | None, oauth: OAuth) -> str:
    """A tenant's connections share a grant's tokens. Another tenant gets none of them by naming the same client."""
    holder = oauth.refresh_token or [account]
    return f"{tenant}/{fingerprint(oauth.token_url, oauth.client_id, holder, oauth.scope)}"


def realm_of(tenant: str, account: str | None, base_url: str | None) -> str:
    """At another address a record's id means another record, so the address is part of it."""
    return tenant if account is None and base_url is None else f"{tenant}/{fingerprint(account, base_url)[:32]}"


def webhook_of(config: Config, shared: Connection, own: Mapping[str, Any]) -> InboundWebhook:
    scheme = {"scheme": shared.webhook.scheme} if shared.webhook else {}
    webhook = validated(InboundWebhook, {**scheme, **own}, "webhook")
    if webhook.scheme in ("twilio", "hubspot") and not config.public_url:
        raise Unfit("webhook", "this scheme signs the address, so the config needs a `public_url`")
    return webhook


def connection_of(config: Config, shared: Connection, own: Mapping[str, Any]) -> Connection:
    """`own` is what an admin set. The rules are applied at each use, since the config may have changed."""
    if base_url := own.get("base_url"):
        if shared.mcp:
            raise Unfit("base_url", "this connection is an MCP server, whose address is the config's")
        if base_url != shared.base_url:
            _require_allowed("base_url", base_url, shared.allowed_hosts, "`allowed_hosts`", config)
    elif not (shared.base_url or shared.mcp):
        raise Unfit("base_url", "the config leaves this connection's address to each tenant")
    for header in own.get("headers", ()):
        _require_plain("headers", header)
    changes = {
        "base_url": base_url or shared.base_url,
        "auth": auth_of(config, shared, own["auth"]) if "auth" in own else None,
        "webhook": webhook_of(config, shared, own["webhook"]) if "webhook" in own else None,
        "headers": shared.headers | own["headers"] if own.get("headers") else shared.headers,
    }
    return shared.model_copy(update=changes)


def endpoint_of(config: Config, tenant: str, name: str, own: Mapping[str, Any]) -> Endpoint:
    _require_allowed("url", own["url"], config.tenants.event_hosts, "`tenants.event_hosts`", config)
    return validated(Endpoint, {"name": name, "tenant": tenant, **own})
