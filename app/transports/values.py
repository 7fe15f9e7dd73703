"""The values that go into a call and come out of its reply, whatever carries them. Pure."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import orjson

from app.actions.expressions import Expression, ExpressionError, Omitted, Scope
from app.actions.model import Action
from app.actions.requests import Read
from app.actions.templates import Structure, as_text
from app.base.secrets import Secrets
from app.base.values import fingerprint
from app.transports.protocol import Reply

MAX_BODY_BYTES = 8 * 1024 * 1024
MAX_REFERENCE_CHARS = 500
MAX_DETAIL_CHARS = 1000


@dataclass(frozen=True)
class PlainCall:
    """A name and its values, which is all there is to a tool's call or a query."""

    method: str
    target: str
    body: Any
    content: bytes
    headers: dict[str, str] = field(default_factory=dict)


def plain_call(method: str, target: str, body: Any) -> PlainCall:
    if len(content := orjson.dumps(body)) > MAX_BODY_BYTES:
        raise ExpressionError("a call is limited to 8 MiB of values")
    return PlainCall(method, target, body, content)


def fill(shape: Structure | None, scope: Scope) -> Any:
    with suppress(Omitted):
        return shape.value(scope) if shape else None
    return None


def merged(base: Any, changes: Any) -> Any:
    if isinstance(base, dict) and isinstance(changes, dict):
        return base | {key: merged(base.get(key), value) for key, value in changes.items()}
    return base if changes is None else changes


def answered(scope: Scope, reply: Reply) -> Scope:
    seen = scope.plus(response=reply.as_variable(), record=reply.body, page=reply.body)
    seen.is_large = scope.is_large or reply.is_large
    return seen


def detail_of(expression: Expression | None, scope: Scope, secrets: Secrets) -> str | None:
    with suppress(ExpressionError):
        if expression:
            return secrets.text(as_text(expression.value(scope)), MAX_DETAIL_CHARS) or None
    return None


def reference_of(expression: Expression | None, scope: Scope, secrets: Secrets) -> str | None:
    """The reference, if it is one that can be stored as it is and put in a path."""
    with suppress(ExpressionError):
        value = expression.value(scope) if expression else None
        if isinstance(value, str | int | float) and not isinstance(value, bool):
            text = as_text(value)
            if text.strip(". ") and "\ufffd" not in text and secrets.text(text, MAX_REFERENCE_CHARS) == text:
                return text
    return None


def _place(read: Read, scope: Scope) -> Any:
    if read.kind == "http":
        return read.path.path(scope)
    return [read.place, fill(read.arguments, scope), [fill(one, scope) for one in read.params]]


def record_key(action: Action, scope: Scope, reference: str) -> str:
    """Names the record itself, where a reference alone may not: each repository numbers its issues from 1."""
    read = next((read for read in action.reads if read.by_reference), None)
    with suppress(ExpressionError):
        if read:
            place = _place(read, scope.plus(reference=reference))
            return fingerprint(read.connection or action.connection, place, reference)
    return fingerprint(action.connection, reference)
