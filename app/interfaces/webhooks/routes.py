"""Takes providers' webhooks. The signature stands in for a key, and a webhook is only ever a cue to read again."""

import time
from contextlib import suppress

from fastapi import APIRouter, Request, Response
from pydantic import Field

from app.base.sealing import CannotOpen
from app.config.model import Connection, InboundWebhook
from app.engine.gateway import Gateway
from app.interfaces.errors import Problem
from app.interfaces.rest.routing import answer, bounded_body, gateway_of, problems
from app.interfaces.webhooks import content
from app.interfaces.webhooks.cueing import cue_named
from app.interfaces.webhooks.signatures import TOLERANCE_SECONDS, Inbound, Verdict, verify
from app.registry.connections import Unfit, webhook_of
from app.store.tenants import EntryKind, Place
from app.views import metrics
from app.views.shapes import Shape

NO_CONNECTION = "(none)"
"""The label for every name that the config lacks, so that callers cannot add series."""

router = APIRouter(prefix="/v1", tags=["webhooks"])

_PROBLEMS = problems(400, 401, 404, 413, 503)
_PROBLEMS[401]["description"] = "The signature is missing, wrong or stale."
_PROBLEMS[404]["description"] = "No connection of this name has a `webhook.secret`."
# Declared by hand: the signature covers the raw bytes, and no value here can be invalid.
_REQUEST = {
    "parameters": [{"name": "connection", "in": "path", "required": True, "schema": {"type": "string"}}],
    "requestBody": {
        "description": "The provider's own event, as JSON or a form, signed by the connection's `webhook.scheme`.",
        "content": {"application/json": {"schema": {}}},
    },
}
_TENANT = {"name": "tenant", "in": "path", "required": True, "schema": {"type": "string"}}
_TENANTS_REQUEST = _REQUEST | {"parameters": [*_REQUEST["parameters"], _TENANT]}


class WebhookReceipt(Shape):
    effects: int = Field(description="How many effects the webhook names.")
    challenge: str | None = Field(None, description="Only in the answer to Slack's `url_verification`.")


@router.post("/webhooks/{connection}", response_model=WebhookReceipt, responses=_PROBLEMS, openapi_extra=_REQUEST)
async def receive_webhook(request: Request) -> Response:
    """Read again the effects that a provider's signed webhook names. Its content is never taken as evidence."""
    return await _receive(request, "")


@router.post(
    "/webhooks/{connection}/{tenant}",
    response_model=WebhookReceipt,
    responses=_PROBLEMS,
    openapi_extra=_TENANTS_REQUEST,
)
async def receive_tenant_webhook(request: Request) -> Response:
    """The same, signed with a tenant's own secret. It can name only that tenant's effects."""
    return await _receive(request, request.path_params["tenant"])


async def _tenants_hook(gateway: Gateway, tenant: str, name: str, shared: Connection) -> InboundWebhook | None:
    await gateway.tenants.fresh()
    place = Place(EntryKind.CONNECTION, tenant, name)
    if shared.per_tenant and (entry := gateway.tenants.get(place)) and entry.value["webhook_path"]:
        with suppress(CannotOpen, Unfit):
            return webhook_of(gateway.config, shared, gateway.tenants.open(place, entry)["webhook"])
    return None


async def _receive(request: Request, tenant: str) -> Response:
    gateway, name, hook = gateway_of(request), request.path_params["connection"], None
    if connection := gateway.config.connections.get(name):
        hook = await _tenants_hook(gateway, tenant, name, connection) if tenant else connection.webhook
    if not (hook and hook.secret):
        metrics.WEBHOOKS.labels(name if connection else NO_CONNECTION, "not_configured").inc()
        raise Problem(404, "not_found", "No connection of this name takes webhooks.")
    # Behind a proxy the request's own host and scheme are not the ones that the provider signed.
    url = (gateway.config.public_url or "") + request.scope["raw_path"].decode("latin-1")
    if query := request.scope["query_string"].decode("latin-1"):
        url += f"?{query}"
    inbound = Inbound(url, dict(request.headers.items()), await bounded_body(request))
    if (verdict := verify(hook.scheme, hook.secret, inbound, time.time())) is not Verdict.GENUINE:
        metrics.WEBHOOKS.labels(name, verdict).inc()
        if verdict is Verdict.STALE:
            raise Problem(401, "stale_signature", f"The signed time is over {TOLERANCE_SECONDS} seconds from ours.")
        raise Problem(401, "bad_signature", "The signature is missing or wrong.")
    webhook = content.as_variable(inbound)
    if hook.scheme == "slack" and (challenge := content.slack_challenge(webhook["body"])) is not None:
        metrics.WEBHOOKS.labels(name, "challenge").inc()
        return answer({"effects": 0, "challenge": challenge})
    named = await cue_named(gateway, name, webhook, tenant)
    metrics.WEBHOOKS.labels(name, "cued" if named else "unmatched").inc()
    return answer({"effects": named})
