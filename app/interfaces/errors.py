"""A refusal as HTTP shows it. The REST routes, the webhooks and the console share this."""

from typing import Any

from app.base.errors import Kind, Refusal

_STATUSES = {
    Kind.MALFORMED: 400,
    Kind.UNAUTHENTICATED: 401,
    Kind.FORBIDDEN: 403,
    Kind.NOT_FOUND: 404,
    Kind.CONFLICT: 409,
    Kind.INVALID: 422,
    Kind.BUSY: 503,
}
_KINDS = {status: kind for kind, status in _STATUSES.items()}


class Problem(Refusal):
    def __init__(self, status: int, code: str, detail: str, **extra: Any) -> None:
        super().__init__(_KINDS.get(status, Kind.MALFORMED), code, detail, **extra)
        self.status = status


def problem_of(refusal: Refusal) -> Problem:
    if isinstance(refusal, Problem):
        return refusal
    return Problem(_STATUSES[refusal.kind], refusal.code, refusal.detail, **refusal.extra)
