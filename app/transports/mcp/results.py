"""What a tool's result holds, and what it shows. Pure."""

import json
from dataclasses import dataclass, field
from typing import Any

from app.actions.parts import uses
from app.base.http import LARGE_REPLY_BYTES
from app.base.values import BadJson, clean, parse_tolerantly
from app.core.observations import Outcome
from app.transports.errors import CannotCheck
from app.transports.outcomes import MAX_KEPT_REPLY_CHARS, Signs, outcome_of
from app.transports.protocol import Reading, Writing
from app.transports.values import answered


@dataclass(frozen=True)
class ToolResult:
    body: Any
    text: str
    is_error: bool
    is_large: bool
    headers: dict[str, str] = field(default_factory=dict)

    def as_variable(self) -> dict[str, Any]:
        return {"body": self.body, "text": self.text, "is_error": self.is_error}


def result_of(wire: dict[str, Any]) -> ToolResult:
    """The body is the structured content, or else the text: parsed if it is JSON."""
    text = clean("\n".join(part["text"] for part in wire.get("content", ()) if part.get("type") == "text"))
    structured = wire.get("structuredContent")
    # Going through text gives it the limits of any other reply: on depth, on numbers, and on what can be stored.
    source = text if structured is None else json.dumps(structured)
    try:
        body = parse_tolerantly(source)
    except BadJson:
        body = source or None
    return ToolResult(body, text, bool(wire.get("isError")), len(source) > LARGE_REPLY_BYTES)


def outcome(result: ToolResult, writing: Writing) -> Outcome:
    """A tool can fail after it has done its work, so an error is a refusal only where the action says so."""
    secrets = writing.secrets

    def kept() -> dict[str, Any]:
        return {name: secrets.excerpt(value, MAX_KEPT_REPLY_CHARS) for name, value in result.as_variable().items()}

    evidence = {"is_error": result.is_error, "body": secrets.excerpt(result.body)}
    return outcome_of(writing, result, Signs(ok=not result.is_error), evidence, kept)


def record(result: ToolResult, reading: Reading) -> ToolResult | None:
    """The result if it is a record, and None if it says that there is none. Raises CannotCheck or ExpressionError."""
    fetch, seen = reading.fetch, answered(reading.scope, result)
    reading.evidence["is_error"] = result.is_error
    if fetch.throttled_when and fetch.throttled_when.holds(seen):
        raise CannotCheck("the provider is throttling us", 1.0)
    # A condition that was written for a record, such as that it lacks our line, would hold for any error's text too.
    applies = not result.is_error or uses(fetch.missing_when, "response", "is_error")
    if fetch.missing_when and applies and fetch.missing_when.holds(seen):
        return None
    if result.is_error or (fetch.unavailable_when and fetch.unavailable_when.holds(seen)):
        reading.evidence["body"] = reading.secrets.excerpt(result.body, 500)
        raise CannotCheck("the tool answered with an error")
    return result
