"""Every error as an RFC 9457 problem body."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ConfigDict
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app.base.errors import Refusal
from app.base.values import clean, map_text, shorten
from app.interfaces.errors import Problem, problem_of
from app.store.pool import Unavailable
from app.views import metrics
from app.views.schemas import EffectView
from app.views.shapes import Shape

MEDIA_TYPE = "application/problem+json"
MAX_REPORTED_ERRORS = 20
EXPECTED = (Refusal, RequestValidationError, Unavailable, ClientDisconnect, HTTPException)
"""Any other exception is our own fault, and is logged too."""


class FieldError(Shape):
    field: str
    message: str


class ProblemBody(Shape):
    model_config = ConfigDict(title="Problem")

    type: str
    title: str
    status: int
    code: str
    """A stable name for the cause."""
    detail: str
    errors: list[FieldError] | None = None
    existing: EffectView | None = None
    """With `duplicate_effect`: the twin to speak from. With `not_permitted`: the effect itself."""


def problem_response(problem: Problem, headers: dict[str, str] | None = None) -> Response:
    metrics.REFUSALS.labels(problem.code).inc()
    body = {
        "type": f"urn:readback-gateway:problem:{problem.code}",
        "title": HTTPStatus(problem.status).phrase,
        "status": problem.status,
        "code": problem.code,
        "detail": problem.detail,
        **problem.extra,
    }
    standard = {401: {"www-authenticate": "Bearer"}, 413: {"connection": "close"}, 503: {"retry-after": "1"}}
    content = orjson.dumps(map_text(body, clean))
    return Response(content, problem.status, standard.get(problem.status, {}) | (headers or {}), MEDIA_TYPE)


def invalid_fields(faults: Sequence[Any]) -> Problem:
    """A problem from pydantic's errors, without the offending values."""
    found = [
        {
            "field": shorten(".".join(str(step) for at, step in enumerate(fault["loc"]) if at or step != "body"), 200)
            or "body",
            "message": fault["msg"].removeprefix("Value error, "),
        }
        for fault in faults[:MAX_REPORTED_ERRORS]
    ]
    detail = "; ".join(f"{fault['field']}: {fault['message']}" for fault in found)
    return Problem(422, "invalid_request", detail, errors=found)


def database_down(request: Request) -> Problem:
    """Only a submit can promise that nothing came of it. An approval, say, may have been stored all the same."""
    detail = "The database is not answering. Repeat the request."
    if request.method == "POST" and request.url.path == "/v1/effects":
        detail = (
            "The database is not answering, so this request sent nothing. Repeat it, with the same Idempotency-Key."
        )
    elif request.method != "GET":
        detail = "The database is not answering, and may or may not have stored this. Look, and repeat it if need be."
    return Problem(503, "database_unavailable", detail)


async def answer_to(request: Request, error: Exception) -> Response:
    match error:
        case Refusal():
            return problem_response(problem_of(error))
        case RequestValidationError():
            return problem_response(invalid_fields(error.errors()))
        case Unavailable():
            return problem_response(database_down(request))
        case ClientDisconnect():
            return problem_response(Problem(400, "body_cut_short", "The request's body was cut short."))
        case HTTPException():
            code = HTTPStatus(error.status_code).name.lower()
            return problem_response(Problem(error.status_code, code, f"{error.detail}."), dict(error.headers or {}))
    return problem_response(Problem(500, "internal_error", "The gateway failed. Whatever it had recorded is kept."))


def install(app: FastAPI) -> None:
    for kind in (*EXPECTED, Exception):
        app.add_exception_handler(kind, answer_to)
