"""The route that lists the actions."""

from fastapi import Request, Response

from app.interfaces.rest.routing import answer, caller_of, gateway_of, keyed_router
from app.views.offer import ActionList, offer_of

router = keyed_router("actions")


@router.get("/actions", response_model=ActionList)
async def list_actions(request: Request) -> Response:
    """The actions that this key may use, with what each proves, and tool definitions for a model."""
    offered = gateway_of(request).catalog.offered_to(caller_of(request))
    return answer({"data": [offer_of(definition.name, definition.action) for definition in offered]})
