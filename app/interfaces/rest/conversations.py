"""The routes for a conversation's own case, which has no write behind it."""

from typing import Annotated, Any

from fastapi import Path, Query, Request, Response

from app.base.errors import not_found
from app.core.conversations import Conversation
from app.interfaces.rest.routing import answer, caller_of, gateway_of, keyed_router, page, problems
from app.views.conversation_case import (
    AcceptRequest,
    ConversationCase,
    ConversationCasePage,
    ConversationEntryPage,
    ConversationFilter,
    ConversationHandoffRequest,
    case_of,
)
from app.views.operator_schemas import Note, RequiredNote

router = keyed_router("conversations")

Id = Annotated[str, Path(min_length=1, max_length=255)]
_HANDOFF = "/conversations/{conversation:path}/handoff"
_ON_CASE: dict[str, Any] = {"response_model": ConversationCase, "responses": problems(403, 404, 409, 413)}


def _case(conversation: Conversation) -> Response:
    if conversation.handoff is None:
        raise not_found("The conversation has no handoff of its own.")
    return answer(case_of(conversation, conversation.handoff))


@router.get("/conversations", response_model=ConversationCasePage)
async def list_conversation_cases(request: Request, wanted: Annotated[ConversationFilter, Query()]) -> Response:
    """The conversations that have a case of their own."""
    found, cursor = await gateway_of(request).conversations.cases(caller_of(request), wanted)
    return page(request, [case_of(one, one.handoff) for one in found if one.handoff], cursor)


@router.get("/conversations/{conversation:path}/events", response_model=ConversationEntryPage, responses=problems(404))
async def list_conversation_entries(
    request: Request,
    conversation: Id,
    after: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    limit: Annotated[int, Query(ge=1, le=500)] = 200,
) -> Response:
    """The messages that were recorded in the conversation, and the steps of its case, oldest first."""
    return page(
        request, *await gateway_of(request).conversations.entries(caller_of(request), conversation, after, limit)
    )


@router.get(_HANDOFF, response_model=ConversationCase, responses=problems(404))
async def get_conversation_handoff(request: Request, conversation: Id) -> Response:
    """The conversation's latest case."""
    return _case(await gateway_of(request).conversations.get(caller_of(request), conversation))


@router.post(_HANDOFF, **_ON_CASE)
async def request_conversation_handoff(
    request: Request, conversation: Id, body: ConversationHandoffRequest | None = None
) -> Response:
    """Ask for a person. The agent may announce a transfer only once one has accepted."""
    wanted = body or ConversationHandoffRequest()
    return _case(await gateway_of(request).conversations.request_handoff(caller_of(request), conversation, wanted))


@router.post(f"{_HANDOFF}/accept", **_ON_CASE)
async def accept_conversation_handoff(
    request: Request, conversation: Id, body: AcceptRequest | None = None
) -> Response:
    """Operators only. The first to accept owns the case. A help desk's key may name the owner."""
    owner = body.owner if body else None
    return _case(await gateway_of(request).conversations.accept(caller_of(request), conversation, owner))


@router.post(f"{_HANDOFF}/release", **_ON_CASE)
async def release_conversation_handoff(request: Request, conversation: Id, body: Note | None = None) -> Response:
    """The owner, or the key that accepted for them, puts the case back in its queue."""
    note = (body.note or None) if body else None
    return _case(await gateway_of(request).conversations.release(caller_of(request), conversation, note))


@router.post(f"{_HANDOFF}/close", **_ON_CASE)
async def close_conversation_handoff(request: Request, conversation: Id, body: RequiredNote) -> Response:
    """Operators only. Ends the case."""
    return _case(await gateway_of(request).conversations.close(caller_of(request), conversation, body.note))
