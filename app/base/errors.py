"""The refusals that the gateway explains to its callers. Each interface has its own way to show them."""

from enum import Enum, auto
from typing import Any


class Kind(Enum):
    MALFORMED = auto()
    INVALID = auto()
    UNAUTHENTICATED = auto()
    FORBIDDEN = auto()
    NOT_FOUND = auto()
    CONFLICT = auto()
    BUSY = auto()


class Refusal(Exception):
    """A request that cannot be served. `code` is stable; `detail` names the cause for a person."""

    def __init__(self, kind: Kind, code: str, detail: str, **extra: Any) -> None:
        super().__init__(detail)
        self.kind, self.code, self.detail, self.extra = kind, code, detail, extra


def invalid(field: str, message: str) -> Refusal:
    return invalid_fields([{"field": field, "message": message}])


def invalid_fields(faults: list[dict[str, str]]) -> Refusal:
    detail = "; ".join(f"{fault['field']}: {fault['message']}" for fault in faults)
    return Refusal(Kind.INVALID, "invalid_request", detail, errors=faults)


def conflict(code: str, detail: str) -> Refusal:
    return Refusal(Kind.CONFLICT, code, detail)


def forbidden(detail: str) -> Refusal:
    return Refusal(Kind.FORBIDDEN, "forbidden", detail)


def not_found(detail: str) -> Refusal:
    return Refusal(Kind.NOT_FOUND, "not_found", detail)


def busy(code: str, detail: str) -> Refusal:
    return Refusal(Kind.BUSY, code, detail)
