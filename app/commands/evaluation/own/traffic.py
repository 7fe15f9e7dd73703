"""Tells a write from a read by the actions' definitions, and alters what a read returns. Pure."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any
from urllib.parse import parse_qsl, unquote

from app.actions.instants import parse_instant
from app.actions.model import Action
from app.actions.requests import Request
from app.actions.templates import Template

UNDECLARED = "(undeclared)"
"""In place of an action's name, for a write that fits no definition."""
TOOL = "TOOL"
"""In place of a method, for the call of an MCP server's tool. The tool's name is then the path."""
STOCK_ERROR = "The request could not be carried out."

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d")
# A change to these would make the record another one, or unfinished, where it should only differ.
_IDENTIFIES = re.compile(r"(?i)id|uuid|key|number")
_MARKER = re.compile(r"eff_[0-9A-Z]{26}")


def decoded(content: bytes) -> Any:
    """A request's JSON or form, or None."""
    with suppress(ValueError, RecursionError):
        return json.loads(content)
    with suppress(ValueError):
        return dict(parse_qsl(content.decode(), strict_parsing=True))
    return None


def _fit(request: Request | None, method: str, path: str, body: Any) -> int:
    """How many fixed characters of the definition the request has, or -1 if it is not this request."""
    if request is None or request.path is None or (TOOL if request.tool else request.method) != method:
        return -1
    parts = [request.tool] if request.tool else request.path.parts
    written = "".join(part if isinstance(part, str) else "\0" for part in parts).partition("?")[0]
    fixed = [unquote(part) for part in written.split("\0")]
    if not re.fullmatch(".+".join(map(re.escape, fixed)), unquote(path), re.DOTALL):
        return -1
    # One address may take both writes and reads, as GraphQL's does. The body's fixed text then tells them apart.
    shape = request.json_body or request.form or request.arguments
    members = shape.shape if shape and isinstance(shape.shape, dict) and isinstance(body, dict) else {}
    for name, value in members.items():
        if isinstance(value, Template) and not any(value.expressions()):
            if body.get(name) != value.source:
                return -1
            fixed.append(value.source)
    return sum(map(len, fixed))


def writer_of(actions: Mapping[str, Action], connection: str, method: str, path: str, body: Any) -> str | None:
    """The action whose write this is, the first of those that fit equally well. None for a read."""
    writes = {
        name: _fit(action.write, method, path, body)
        for name, action in actions.items()
        if action.connection == connection
    }
    reads = [
        _fit(fetch, method, path, body)
        for action in actions.values()
        for fetch in action.fetches.values()
        if (fetch.connection or action.connection) == connection
    ]
    best = max(writes, key=lambda name: writes[name], default=None)
    if best and writes[best] >= max([0, *reads]):
        return best
    return None if method == "GET" or max([-1, *reads]) >= 0 else UNDECLARED


def values_in(body: Any) -> Iterator[str]:
    if isinstance(body, dict | list):
        for item in body.values() if isinstance(body, dict) else body:
            yield from values_in(item)
    elif body not in (None, ""):
        yield _spelled(body)


def _spelled(value: Any) -> str:
    """The same for a form's "12" and a record's 12, and for two spellings of one moment."""
    if isinstance(value, str) and _TIME.match(value):
        with suppress(ValueError):
            return str(parse_instant(value).timestamp())
    return str(value).strip().casefold()


def _other(value: Any) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + 1
    if _TIME.match(value):
        with suppress(ValueError, OverflowError):
            return (parse_instant(value) - timedelta(days=1)).isoformat()
    # Of the same form, so that it can still be read as a number, an address or a phone number.
    if re.fullmatch(r"[\d\s().+-]*\d", value):
        return value[:-1] + str((int(value[-1]) + 1) % 10)
    return f"altered{value[value.index('@') :]}" if re.fullmatch(r"\S+@\S+", value) else "altered"


def altered(record: Any, sent: frozenset[str], name: str = "") -> Any:
    """With another value wherever it shows one that the write sent. Markers stay, so that it can still be found."""
    if isinstance(record, dict):
        return {key: altered(item, sent, key) for key, item in record.items()}
    if isinstance(record, list):
        return [altered(item, sent, name) for item in record]
    if record is None or _IDENTIFIES.fullmatch(name) or _spelled(record) not in sent or _MARKER.search(str(record)):
        return record
    return _other(record)


def with_value(record: Any, steps: list[str], value: Any) -> Any:
    """With `value` at a path that the record has. In a list, the path applies to each item."""
    if not steps:
        return value
    if isinstance(record, list):
        return [with_value(item, steps, value) for item in record]
    if isinstance(record, dict) and steps[0] in record:
        return record | {steps[0]: with_value(record[steps[0]], steps[1:], value)}
    return record
