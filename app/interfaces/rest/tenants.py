"""The admin routes: tenants, and their keys, credentials and event endpoints."""

from typing import Annotated, Any

import orjson
from fastapi import Path, Query, Request, Response
from fastapi.responses import StreamingResponse

from app.actions.fields import NAME_PATTERN
from app.engine.tenants.admin import Admin
from app.interfaces.rest.routing import admin_router, answer, caller_of, gateway_of, page, problems
from app.store.tenants import EntryKind, Place
from app.views import tenant_schemas as shapes

router = admin_router("tenants")

Name = Annotated[str, Path(pattern=NAME_PATTERN)]
Label = Annotated[str, Path(min_length=1, max_length=255)]

JSON_LINES = "application/jsonl"
TEXT = "text/plain"
"""On request, since some generators of clients drop an answer whose type they do not know."""
_READING: dict[str, Any] = {"responses": problems(404)}
_SETTING: dict[str, Any] = {"responses": problems(404, 409, 413)}
_REMOVING: dict[str, Any] = {"status_code": 204, "responses": problems(404, 409)}
_ACCOUNT = "/tenants/{tenant}/connections/{name}/accounts/{account:path}"
_SECRET = {"cache-control": "no-store"}


def _admin(request: Request) -> Admin:
    return gateway_of(request).admin


async def _remove(request: Request, place: Place) -> Response:
    await _admin(request).remove(caller_of(request), place)
    return Response(status_code=204)


@router.get("/tenants", response_model=shapes.TenantPage)
async def list_tenants(request: Request, wanted: Annotated[shapes.TenantFilter, Query()]) -> Response:
    """By name, with those that the config file's keys name."""
    return page(request, *await _admin(request).page(wanted))


@router.put("/tenants/{tenant}", response_model=shapes.Tenant, **_SETTING)
async def put_tenant(request: Request, tenant: Name, body: shapes.TenantRequest | None = None) -> Response:
    """Make the tenant, or replace its `vars`."""
    return answer(await _admin(request).put_tenant(caller_of(request), tenant, body or shapes.TenantRequest()))


@router.get("/tenants/{tenant}", response_model=shapes.Tenant, **_READING)
async def get_tenant(request: Request, tenant: Name) -> Response:
    return answer(await _admin(request).tenant(tenant))


@router.delete("/tenants/{tenant}", status_code=202, response_model=shapes.Tenant, responses=problems(404, 409))
async def delete_tenant(request: Request, tenant: Name, force: bool = False) -> Response:
    """Remove its keys and credentials now, and all of its data soon after. `force` gives up its unsettled effects."""
    return answer(await gateway_of(request).whole_tenants.delete(caller_of(request), tenant, force=force), 202)


@router.get(
    "/tenants/{tenant}/export",
    response_class=Response,
    responses={
        200: {"content": {kind: {"schema": {"type": "string"}} for kind in (JSON_LINES, TEXT)}},
        **problems(404),
    },
)
async def export_tenant(request: Request, tenant: Name) -> Response:
    """All that is stored of the tenant but its credentials, as `{type, data}` on each line. The last type is `end`."""
    lines = await gateway_of(request).whole_tenants.export(caller_of(request), tenant)
    media_type = TEXT if request.headers.get("accept") == TEXT else JSON_LINES
    return StreamingResponse((orjson.dumps(line) + b"\n" async for line in lines), media_type=media_type)


@router.get("/tenants/{tenant}/keys", response_model=shapes.TenantKeyList, **_READING)
async def list_keys(request: Request, tenant: Name) -> Response:
    """Those that were made here. The config file's are not listed."""
    return answer({"data": await _admin(request).entries(EntryKind.KEY, tenant)})


@router.post("/tenants/{tenant}/keys", status_code=201, response_model=shapes.NewKey, **_SETTING)
async def create_key(request: Request, tenant: Name, body: shapes.KeyRequest) -> Response:
    """The answer is the only place where the token is ever shown."""
    return answer(await _admin(request).add_key(caller_of(request), tenant, body), 201, _SECRET)


@router.post("/tenants/{tenant}/keys/{name:path}/rotate", status_code=201, response_model=shapes.NewKey, **_SETTING)
async def rotate_key(
    request: Request, tenant: Name, name: Label, body: shapes.RotationRequest | None = None
) -> Response:
    """Give the key a new token. The one that it replaces works for `overlap_seconds` more."""
    rotation = body or shapes.RotationRequest()
    return answer(await _admin(request).rotate_key(caller_of(request), tenant, name, rotation), 201, _SECRET)


@router.delete("/tenants/{tenant}/keys/{name:path}", **_REMOVING)
async def delete_key(request: Request, tenant: Name, name: Label) -> Response:
    return await _remove(request, Place(EntryKind.KEY, tenant, name))


@router.get("/tenants/{tenant}/connections", response_model=shapes.TenantConnectionList, **_READING)
async def list_connections(request: Request, tenant: Name) -> Response:
    return answer({"data": await _admin(request).entries(EntryKind.CONNECTION, tenant)})


@router.put("/tenants/{tenant}/connections/{name}", response_model=shapes.TenantConnection, **_SETTING)
async def put_connection(request: Request, tenant: Name, name: Name, body: shapes.ConnectionRequest) -> Response:
    """Set the tenant's side of a `per_tenant` connection, in place of what it had."""
    return answer(await _admin(request).put_connection(caller_of(request), tenant, name, body))


@router.get("/tenants/{tenant}/connections/{name}", response_model=shapes.TenantConnection, **_READING)
async def get_connection(request: Request, tenant: Name, name: Name) -> Response:
    return answer(await _admin(request).entry(Place(EntryKind.CONNECTION, tenant, name)))


@router.delete("/tenants/{tenant}/connections/{name}", **_REMOVING)
async def delete_connection(request: Request, tenant: Name, name: Name) -> Response:
    """Its end users' accounts go with it."""
    return await _remove(request, Place(EntryKind.CONNECTION, tenant, name))


@router.put(_ACCOUNT, response_model=shapes.TenantAccount, **_SETTING)
async def put_account(
    request: Request, tenant: Name, name: Name, account: Label, body: shapes.AccountRequest
) -> Response:
    """Set one end user's credentials. `account` in a submit picks them."""
    place = Place(EntryKind.ACCOUNT, tenant, name, account)
    return answer(await _admin(request).put_account(caller_of(request), place, body))


@router.get(_ACCOUNT, response_model=shapes.TenantAccount, **_READING)
async def get_account(request: Request, tenant: Name, name: Name, account: Label) -> Response:
    return answer(await _admin(request).entry(Place(EntryKind.ACCOUNT, tenant, name, account)))


@router.delete(_ACCOUNT, **_REMOVING)
async def delete_account(request: Request, tenant: Name, name: Name, account: Label) -> Response:
    return await _remove(request, Place(EntryKind.ACCOUNT, tenant, name, account))


@router.get("/tenants/{tenant}/endpoints", response_model=shapes.TenantEndpointList, **_READING)
async def list_endpoints(request: Request, tenant: Name) -> Response:
    return answer({"data": await _admin(request).entries(EntryKind.ENDPOINT, tenant)})


@router.put("/tenants/{tenant}/endpoints/{name}", response_model=shapes.TenantEndpoint, **_SETTING)
async def put_endpoint(request: Request, tenant: Name, name: Name, body: shapes.EndpointRequest) -> Response:
    """Set a receiver of the tenant's outbound events."""
    return answer(await _admin(request).put_endpoint(caller_of(request), tenant, name, body))


@router.delete("/tenants/{tenant}/endpoints/{name}", **_REMOVING)
async def delete_endpoint(request: Request, tenant: Name, name: Name) -> Response:
    return await _remove(request, Place(EntryKind.ENDPOINT, tenant, name))


@router.get("/tenant-changes", response_model=shapes.TenantChangePage)
async def list_tenant_changes(request: Request, wanted: Annotated[shapes.TenantChangeFilter, Query()]) -> Response:
    """Who changed what, newest first."""
    return page(request, *await _admin(request).changes(wanted))


@router.post("/encryption/reseal", response_model=shapes.Resealed, responses=problems(413))
async def reseal(request: Request) -> Response:
    """Encrypt again, with `encryption_key`, all that is under one of `spare_encryption_keys`."""
    return answer(await gateway_of(request).whole_tenants.reseal(caller_of(request)))
