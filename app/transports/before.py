"""Makes an action's `before` reads, and checks what they require."""

from typing import Any

import orjson

from app.actions.expressions import Expression, ExpressionError, Omitted, Scope, narrowed
from app.actions.model import Action
from app.actions.parts import expressions_in
from app.actions.requests import Before
from app.actions.templates import Template
from app.base.values import in_words, map_text
from app.core.observations import Preconditions
from app.language.wording import filled, sentence_for
from app.transports.errors import CannotCheck
from app.transports.fetcher import Fetcher
from app.transports.values import answered

MAX_KEPT_CHARS = 256_000


class _Forbidden(Exception):
    def __init__(self, wording: Template | None, scope: Scope, otherwise: str) -> None:
        self.wording, self.scope, self.otherwise = wording, scope, otherwise


async def read_before(fetcher: Fetcher, action: Action, scope: Scope) -> Preconditions:
    records: dict[str, Any] = {"headers": {}} if action.keeps_before_headers else {}
    found = Preconditions()
    for read in action.before:
        try:
            if await _take(fetcher, read, scope, records):
                found.seen += (read.name,)
            if read is action.before[-1]:
                found.records = _kept(fetcher, action, records)
            continue
        except (CannotCheck, ExpressionError) as error:
            found.error = fetcher.secrets.text(str(error))
            found.retry_after = error.retry_after if isinstance(error, CannotCheck) else None
        except _Forbidden as stop:
            sentence = sentence_for(action, stop.wording, stop.scope)
            found.detail = fetcher.secrets.text(filled(stop.wording, stop.scope) or stop.otherwise)
            found.sentence = sentence and fetcher.secrets.text(sentence)
        found.obstacle = read.name
        break
    found.calls = fetcher.trail
    return found


def _holds(condition: Expression, scope: Scope) -> bool | None:
    """None if it is about an optional input that was left out."""
    try:
        return condition.holds(scope)
    except Omitted:
        return None


async def _take(fetcher: Fetcher, read: Before, scope: Scope, records: dict[str, Any]) -> bool:
    """Add the read's record to `records`. False if the read is skipped."""
    scope = scope.plus(before=records)
    if read.when and not _holds(read.when, scope):
        return False
    try:
        response = await fetcher.get(read, scope)
    except CannotCheck as error:
        if not (read.optional and error.is_denied):
            raise
        fetcher.trail[-1] |= {"name": read.name, "skipped": "the credentials may not read it"}
        return False
    call = fetcher.trail[-1]
    call["name"] = read.name
    record = None
    if response is not None:
        scope = answered(scope, response)
        record = read.record.value(scope) if read.record else response.body
    if response is None or (read.record and record is None):
        raise _Forbidden(read.missing, scope, f"The {in_words(read.name)} was not found.")
    records[read.name] = record
    if "headers" in records:
        records["headers"][read.name] = dict(response.headers)
    scope = scope.plus(record=record, before=records)
    for requirement in read.require:
        holds = _holds(requirement.that, scope)
        call.setdefault("required", []).append({"that": requirement.that.source, "holds": holds})
        if holds is False:
            raise _Forbidden(requirement.otherwise, scope, f"`{requirement.that.source}` does not hold.")
    return True


def _kept(fetcher: Fetcher, action: Action, records: dict[str, Any]) -> dict[str, Any]:
    """Only what the rest of the action uses is stored with the effect: a record holds much that is not our business."""
    paths = [
        path[1:]
        for at, expression in expressions_in(action)
        for path in expression.paths
        if path[0] == "before" and at[0] != "before"
    ]
    kept = narrowed(records, paths)
    if len(orjson.dumps(kept)) > MAX_KEPT_CHARS:
        raise CannotCheck(f"the action uses over {MAX_KEPT_CHARS} characters of its `before` records")
    redacted: dict[str, Any] = map_text(kept, lambda text: fetcher.secrets.text(text, MAX_KEPT_CHARS))
    return redacted
