"""Fills in an action's requests. Pure, so that the same effect always gives the same bytes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode, urljoin

import orjson

from app.actions.expressions import ExpressionError, Scope
from app.actions.requests import Fetch, Request, Write
from app.actions.templates import Template, as_text
from app.transports.values import MAX_BODY_BYTES, fill, merged

MAX_TARGET_CHARS = 16_000


@dataclass(frozen=True)
class Prepared:
    method: str
    target: str
    """The path and query under the connection's base address, or a whole address on its origin."""
    headers: dict[str, str]
    content: bytes | None
    body: Any


def _pairs(value: Any, name: str) -> Iterator[tuple[str, str]]:
    """Form encoding: a map nests as `a[b]`, a list repeats its name, and null is left out."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _pairs(item, f"{name}[{key}]" if name else key)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _pairs(item, f"{name}[{index}]" if isinstance(item, dict | list) else name)
    elif value is not None:
        yield name, as_text(value)


def _encode(value: Any) -> str:
    if not isinstance(value, dict):
        raise ExpressionError("a query or a form must be a map")
    return urlencode(list(_pairs(value, "")), quote_via=quote)


def _address(fetch: Fetch, url: Template, scope: Scope, base_url: str) -> str:
    """A whole address. Whoever sends the request checks that it is on the connection's origin."""
    address = url.address(scope).partition("#")[0]
    if url.source.startswith("/"):
        return base_url + address
    try:
        if fetch.relative_to:
            return urljoin(base_url + fetch.relative_to.path(scope), address)
        # A name such as `things:7` has no scheme.
        return urljoin(
            base_url + "/", address if re.match(r"[A-Za-z][A-Za-z0-9+.-]*://|/", address) else "./" + address
        )
    except ValueError:
        raise ExpressionError("the provider's address is malformed") from None


def prepare(
    request: Request, scope: Scope, more_query: Any = None, more_json: Any = None, *, base_url: str = ""
) -> Prepared:
    """Raises ExpressionError if a value cannot be worked out or cannot stand where it is put."""
    if isinstance(request, Fetch) and request.url:
        target = _address(request, request.url, scope, base_url)
    else:
        target = request.path.path(scope)
    if (query := merged(fill(request.query, scope), more_query)) and (encoded := _encode(query)):
        target += ("&" if "?" in target else "?") + encoded
    headers: dict[str, str] = {}
    content = None
    if (body := merged(fill(request.json_body, scope), more_json)) is not None:
        content, headers["content-type"] = orjson.dumps(body), "application/json"
    elif (body := fill(request.form, scope)) is not None:
        content, headers["content-type"] = _encode(body).encode(), "application/x-www-form-urlencoded"
    elif request.body:
        body = request.body.render(scope)
        content, headers["content-type"] = body.encode(), request.body.type
    for name, shape in request.headers.items():
        if (value := fill(shape, scope)) is not None:
            headers[name.lower()] = as_text(value).strip(" ")
            if re.search(r"[^\x20-\x7e]", headers[name.lower()]):
                raise ExpressionError(f"the {name} header can hold only printable ASCII")
    if len(target) > MAX_TARGET_CHARS or len(content or b"") > MAX_BODY_BYTES:
        raise ExpressionError(f"a request is limited to {MAX_TARGET_CHARS} characters of address and 8 MiB of body")
    return Prepared(request.method, target, headers, content, body)


def prepare_write(write: Write, scope: Scope) -> Prepared:
    prepared = prepare(write, scope)
    if write.idempotency:
        prepared.headers[write.idempotency.header.lower()] = scope.variables["effect"]["id"]
    return prepared
