"""The routes for claims over more than one effect, and for checking a draft reply."""

from typing import Annotated

from fastapi import Path, Request, Response

from app.interfaces.errors import Problem
from app.interfaces.rest.routing import answer, caller_of, gateway_of, keyed_router, problems
from app.views.check_schemas import CheckRequest, CheckResult, ClaimTable, ConversationClaim
from app.views.claim import claim_table
from app.views.conversation import conversation_claim

router = keyed_router("claims")


@router.post("/claims/check", response_model=CheckResult, responses=problems(403, 404, 413))
async def check_message(request: Request, body: CheckRequest) -> Response:
    """Judge a draft reply against the state of its effects at this moment."""
    return answer(await gateway_of(request).statements.check(caller_of(request), body))


@router.get("/conversations/{conversation:path}/claim", response_model=ConversationClaim, responses=problems(404))
async def get_conversation_claim(request: Request, conversation: Annotated[str, Path(max_length=255)]) -> Response:
    """One claim over a conversation's effects and its own handoff, as strong as the weakest of them."""
    gateway, caller = gateway_of(request), caller_of(request)
    effects = await gateway.effects.in_conversation(caller, conversation)
    own = await gateway.conversations.get(caller, conversation)
    if not effects and not own.handoff:
        raise Problem(404, "not_found", "No effect and no handoff has been recorded in this conversation.")
    language = None if effects else (own.customer or {}).get("language")
    return answer(conversation_claim(conversation, effects, own.handoff, language))


@router.get("/claims/table", response_model=ClaimTable)
async def get_claim_table() -> Response:
    """What may be said in each status, for each reason."""
    return answer(claim_table())
