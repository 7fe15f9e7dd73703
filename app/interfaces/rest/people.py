"""The routes that act on an effect, pause writes, and replay outbound events."""

from typing import Annotated, Any

from fastapi import Query, Request, Response

from app.engine.outbound import Outbound
from app.interfaces.rest.routing import answer, caller_of, gateway_of, keyed_router, page, problems
from app.views.effect import view_of
from app.views.operator_schemas import (
    Announcement,
    Delivery,
    DeliveryFilter,
    DeliveryPage,
    Note,
    PauseKind,
    PauseList,
    PickRequest,
    RequiredNote,
    ResolveRequest,
)
from app.views.pause import with_holds
from app.views.schemas import EffectView

router = keyed_router("people")

_ON_EFFECT: dict[str, Any] = {"response_model": EffectView, "responses": problems(403, 404, 409, 413)}
_ON_PAUSE: dict[str, Any] = {"response_model": PauseList, "responses": problems(403, 404, 413)}


def _note(body: Note | None) -> str | None:
    return (body.note or None) if body else None


@router.post("/effects/{id}/recheck", **_ON_EFFECT)
async def recheck_effect(request: Request, id: str) -> Response:
    """Read the provider back now. This never writes."""
    return answer(view_of(await gateway_of(request).acts.recheck(caller_of(request), id)))


@router.post("/effects/{id}/cancel", **_ON_EFFECT)
async def cancel_effect(request: Request, id: str, body: Note | None = None) -> Response:
    """Withdraw an effect that is not yet sent."""
    return answer(view_of(await gateway_of(request).acts.cancel(caller_of(request), id, _note(body))))


@router.post("/effects/{id}/handoff", **_ON_EFFECT)
async def request_handoff(request: Request, id: str, body: Note | None = None) -> Response:
    """Ask for an owner. The agent may announce a transfer only once one has accepted."""
    return answer(view_of(await gateway_of(request).acts.request_handoff(caller_of(request), id, _note(body))))


@router.post("/effects/{id}/approve", **_ON_EFFECT)
async def approve_effect(request: Request, id: str, body: Note | None = None) -> Response:
    """Operators only, and never for a key's own effect."""
    return answer(view_of(await gateway_of(request).acts.approve(caller_of(request), id, _note(body))))


@router.post("/effects/{id}/deny", **_ON_EFFECT)
async def deny_effect(request: Request, id: str, body: Note | None = None) -> Response:
    """Operators only. The effect is canceled, and never sent."""
    return answer(view_of(await gateway_of(request).acts.deny(caller_of(request), id, _note(body))))


@router.post("/effects/{id}/handoff/accept", **_ON_EFFECT)
async def accept_handoff(request: Request, id: str) -> Response:
    """Operators only. The first to accept owns the case."""
    return answer(view_of(await gateway_of(request).acts.accept(caller_of(request), id)))


@router.post("/effects/{id}/handoff/release", **_ON_EFFECT)
async def release_handoff(request: Request, id: str, body: Note | None = None) -> Response:
    """The owner puts the case back in its queue."""
    return answer(view_of(await gateway_of(request).acts.release(caller_of(request), id, _note(body))))


@router.post("/effects/{id}/handoff/close", **_ON_EFFECT)
async def close_handoff(request: Request, id: str, body: RequiredNote) -> Response:
    """Operators only. Ends a case whose outcome is known, once the customer has been put right."""
    return answer(view_of(await gateway_of(request).acts.close(caller_of(request), id, body.note)))


@router.post("/effects/{id}/resolve", **_ON_EFFECT)
async def resolve_effect(request: Request, id: str, body: ResolveRequest) -> Response:
    """Operators only. Records the operator's word, which is never shown as a read-back."""
    happened = body.outcome == "happened"
    return answer(view_of(await gateway_of(request).acts.resolve(caller_of(request), id, happened, body.note)))


@router.post("/effects/{id}/pick", **_ON_EFFECT)
async def pick_record(request: Request, id: str, body: PickRequest) -> Response:
    """Operators only. Names the effect's record, which the gateway then reads back."""
    return answer(view_of(await gateway_of(request).acts.pick(caller_of(request), id, body.reference, _note(body))))


@router.get("/pauses", response_model=PauseList)
async def list_pauses(request: Request) -> Response:
    """The tenant's paused connections and actions."""
    gateway = gateway_of(request)
    return answer({"data": with_holds(await gateway.pauses.in_force(caller_of(request)), gateway.catalog.current)})


async def _pause(request: Request, kind: PauseKind, name: str, body: Note | None) -> Response:
    await gateway_of(request).pauses.pause(caller_of(request), kind, name, _note(body))
    return await list_pauses(request)


async def _resume(request: Request, kind: PauseKind, name: str) -> Response:
    await gateway_of(request).pauses.resume(caller_of(request), kind, name)
    return await list_pauses(request)


@router.post("/connections/{name}/pause", **_ON_PAUSE)
async def pause_connection(request: Request, name: str, body: Note | None = None) -> Response:
    """Operators only. The tenant's writes to the connection queue up; reads go on."""
    return await _pause(request, "connection", name, body)


@router.post("/connections/{name}/resume", **_ON_PAUSE)
async def resume_connection(request: Request, name: str) -> Response:
    """Operators only."""
    return await _resume(request, "connection", name)


@router.post("/actions/{name}/pause", **_ON_PAUSE)
async def pause_action(request: Request, name: str, body: Note | None = None) -> Response:
    """Operators only. The tenant's writes of the action queue up; reads go on."""
    return await _pause(request, "action", name, body)


@router.post("/actions/{name}/resume", **_ON_PAUSE)
async def resume_action(request: Request, name: str) -> Response:
    """Operators only."""
    return await _resume(request, "action", name)


@router.get("/deliveries", response_model=DeliveryPage, responses=problems(403))
async def list_deliveries(request: Request, wanted: Annotated[DeliveryFilter, Query()]) -> Response:
    """Operators only. Outbound events, newest first."""
    return page(request, *await Outbound(gateway_of(request), caller_of(request)).page(wanted))


@router.post("/deliveries/{id}/replay", response_model=Delivery | Announcement, responses=problems(403, 404, 409, 413))
async def replay_delivery(request: Request, id: str) -> Response:
    """Operators only. Sends an outbound event again, under the same id, and notes that in the timeline."""
    return answer(await Outbound(gateway_of(request), caller_of(request)).replay(id))
