"""The routes that make and show effects."""

import re
from typing import Annotated, Any

from fastapi import Query, Request, Response
from starlette.background import BackgroundTask

from app.base.clock import iso
from app.engine.planning import Submission
from app.interfaces.errors import Problem
from app.interfaces.rest.routing import (
    answer,
    caller_of,
    end_waits_on_hang_up,
    gateway_of,
    keyed_router,
    page,
    problems,
)
from app.views.claim import Claim, claim_of
from app.views.effect import view_of
from app.views.preview import Preview
from app.views.schemas import (
    DEFAULT_WAIT_MS,
    MAX_WAIT_MS,
    EffectFilter,
    EffectPage,
    EffectRequest,
    EffectView,
    EvidencePage,
    PermitView,
    ReportRequest,
)

MAX_KEY_CHARS = 255

router = keyed_router("effects")

WaitMs = Annotated[
    int | None,
    Query(
        ge=0,
        le=MAX_WAIT_MS,
        description="How long to wait for the effect to settle or need approval: by default 3000 on POST and 0 on GET. "
        "It bounds the answer, never the work. `Prefer: wait=SECONDS` does the same.",
    ),
]
_PREFER_WAIT = re.compile(r'(?:^|[,;])\s*wait\s*=\s*"?([0-9]{1,9})', re.IGNORECASE)
_HEADERS: list[dict[str, Any]] = [
    {
        "name": "Idempotency-Key",
        "in": "header",
        "required": True,
        "description": "Unique per tenant. The same key with the same body returns the same effect, as it is now.",
        "schema": {"type": "string", "minLength": 1, "maxLength": MAX_KEY_CHARS},
        "example": "A17-1",
    },
    {"name": "traceparent", "in": "header", "description": "Kept with the effect.", "schema": {"type": "string"}},
]
_RECORDED = {
    "description": "The effect is recorded. This never means done: read `claim`.",
    "headers": {
        "Location": {"description": "The effect's path.", "schema": {"type": "string"}},
        "Idempotent-Replayed": {
            "description": "`true` if the key already had this effect.",
            "schema": {"type": "string"},
        },
    },
}


def _wait_seconds(request: Request, wait_ms: int | None, default_ms: int) -> float:
    """How long the caller will wait. The wait also ends if it hangs up."""
    if wait_ms is None:
        preferred = _PREFER_WAIT.search(request.headers.get("prefer", ""))
        wait_ms = min(int(preferred[1]) * 1000, MAX_WAIT_MS) if preferred else default_ms
    end_waits_on_hang_up(request)
    return wait_ms / 1000


@router.post(
    "/effects",
    status_code=202,
    response_model=EffectView,
    responses={202: _RECORDED, **problems(403, 409, 413)},
    openapi_extra={"parameters": _HEADERS},
)
async def submit_effect(request: Request, body: EffectRequest, wait_ms: WaitMs = None) -> Response:
    """Record an intended effect. The gateway sends its write at most once, and reads it back."""
    submissions, headers = gateway_of(request).submissions, request.headers
    key = parse_key([_as_sent(value) for value in headers.getlist("idempotency-key")])
    submission = Submission(caller=caller_of(request), key=key, request=body, traceparent=headers.get("traceparent"))
    submitted = await submissions.submit(submission, _wait_seconds(request, wait_ms, DEFAULT_WAIT_MS))
    view = view_of(submitted.effect)
    replayed = {"idempotent-replayed": "true"} if submitted.replayed else {}
    response = answer(view, 202, {"location": view["links"]["self"], **replayed})
    if submitted.effect.unheard_at is not None and not await request.is_disconnected():

        async def note_heard() -> None:
            submissions.answered(submission, submitted.effect)

        response.background = BackgroundTask(note_heard)
    return response


@router.post("/effects/preview", response_model=Preview, responses=problems(403, 413))
async def preview_effect(request: Request, body: EffectRequest) -> Response:
    """What a submit of this body would do. It stores and writes nothing, but makes the action's `before` reads."""
    return answer(
        await gateway_of(request).previews.preview(Submission(caller=caller_of(request), key="", request=body))
    )


@router.post("/effects/{id}/permit", response_model=PermitView, responses=problems(403, 404, 409, 413))
async def permit_effect(request: Request, id: str) -> Response:
    """The one permission to make a `by_caller` write. On any other answer, or none, do not make it."""
    permit = await gateway_of(request).permits.permit(caller_of(request), id)
    return answer({"token": permit.token, "marker": permit.marker, "expires_at": iso(permit.expires_at)})


@router.post("/effects/{id}/report", response_model=EffectView, responses=problems(403, 404, 409, 413))
async def report_effect(request: Request, id: str, body: ReportRequest) -> Response:
    """Say how a permitted write went. The gateway then reads it back, as it does its own."""
    return answer(view_of(await gateway_of(request).permits.report(caller_of(request), id, body)))


def parse_key(headers: list[str]) -> str:
    """An idempotency key, bare or as a quoted string."""
    if len(headers) != 1:
        code = "bad_idempotency_key" if headers else "missing_idempotency_key"
        raise Problem(400, code, "Send one Idempotency-Key header, and the same one when you repeat the request.")
    key = headers[0].strip()
    if quoted := re.fullmatch(r'"((?:[^"\\]|\\["\\])*)"', key):
        key = re.sub(r"\\(.)", r"\1", quoted[1])
    if not 0 < len(key) <= MAX_KEY_CHARS or re.search(r"[\x00-\x1f\x7f]", key):
        raise Problem(400, "bad_idempotency_key", f"An Idempotency-Key has 1 to {MAX_KEY_CHARS} printable characters.")
    return key


def _as_sent(header: str) -> str:
    """Headers are read as Latin-1, and most clients write UTF-8."""
    try:
        return header.encode("latin-1").decode()
    except UnicodeError:
        return header


@router.get("/effects", response_model=EffectPage)
async def list_effects(request: Request, wanted: Annotated[EffectFilter, Query()]) -> Response:
    """The tenant's effects, newest first."""
    effects, cursor = await gateway_of(request).effects.page(caller_of(request), wanted)
    return page(request, [view_of(effect) for effect in effects], cursor)


@router.get("/effects/{id}", response_model=EffectView, responses=problems(404))
async def get_effect(request: Request, id: str, wait_ms: WaitMs = None) -> Response:
    """The effect as it is now. With `wait_ms`, waits while it is unsettled."""
    wait_seconds = _wait_seconds(request, wait_ms, 0)
    return answer(view_of(await gateway_of(request).effects.get(caller_of(request), id, wait_seconds)))


@router.get("/effects/{id}/claim", response_model=Claim, responses=problems(404))
async def get_claim(request: Request, id: str, wait_ms: WaitMs = None) -> Response:
    """What the agent may say of the effect."""
    wait_seconds = _wait_seconds(request, wait_ms, 0)
    return answer(claim_of(await gateway_of(request).effects.get(caller_of(request), id, wait_seconds)))


@router.get("/effects/{id}/events", response_model=EvidencePage, responses=problems(404))
async def list_evidence(
    request: Request,
    id: str,
    after: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    limit: Annotated[int, Query(ge=1, le=500)] = 200,
) -> Response:
    """What was sent and observed, oldest first. Entries are only ever added."""
    effects = gateway_of(request).effects
    return page(request, *await effects.evidence(await effects.get(caller_of(request), id), after, limit))
