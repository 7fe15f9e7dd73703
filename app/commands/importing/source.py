"""Gets a spec from a file or an address, and reads its JSON or YAML into plain values."""

import asyncio
import json
import re
from pathlib import Path
from typing import Any

import httpx2
import yaml

MAX_SPEC_BYTES = 100 * 1024 * 1024
MAX_DEPTH = 200
FETCH_SECONDS = 60

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_TOO_DEEP = f"it nests deeper than {MAX_DEPTH} levels"


class SpecError(Exception):
    """The message is fit to show a user."""


def is_address(spec: str) -> bool:
    return spec.lower().startswith(("http://", "https://"))


def read(spec: str) -> Any:
    try:
        if is_address(spec):
            data = asyncio.run(asyncio.wait_for(_fetch(spec), FETCH_SECONDS))
        else:
            with Path(spec).open("rb") as file:
                data = file.read(MAX_SPEC_BYTES + 1)
    except TimeoutError:
        raise SpecError(f"it did not arrive within {FETCH_SECONDS} s") from None
    except (OSError, httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise SpecError(getattr(error, "strerror", None) or str(error) or type(error).__name__) from None
    return parse(data)


async def _fetch(url: str) -> bytes:
    data = bytearray()
    async with httpx2.AsyncClient(timeout=None, trust_env=False) as http, http.stream("GET", url) as reply:
        if not reply.is_success:
            onward = f", and points to {reply.headers['location']!r}" if reply.has_redirect_location else ""
            raise SpecError(f"the server answered {reply.status_code}{onward}")
        async for chunk in reply.aiter_bytes():
            data += chunk
            if len(data) > MAX_SPEC_BYTES:
                break
    return bytes(data)


def parse(data: bytes) -> Any:
    if len(data) > MAX_SPEC_BYTES:
        raise SpecError(f"it is larger than {MAX_SPEC_BYTES >> 20} MiB")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise SpecError("it is not UTF-8") from None
    try:
        return json.loads(text)
    except RecursionError:
        raise SpecError(_TOO_DEEP) from None
    except ValueError as error:
        if re.match(r'\s*\{\s*"', text):
            raise SpecError(f"malformed JSON: {error}") from None
    try:
        return _from_yaml(text)
    except yaml.YAMLError as error:
        raise SpecError(f"malformed YAML: {' '.join(str(error).split())}") from None


def _scalar(event: yaml.ScalarEvent) -> Any:
    """By YAML 1.2, which OpenAPI prescribes. Under 1.1 the country `NO` is false, and a version is a date."""
    if event.style or event.tag:
        return event.value
    if _NUMBER.fullmatch(event.value):
        return json.loads(event.value)
    return _WORDS.get(event.value.lower(), event.value)


def _mapping(items: list[Any]) -> dict[str, Any]:
    if any(isinstance(key, dict | list) for key in items[::2]):
        raise SpecError("a YAML key is not text")
    names = (key if isinstance(key, str) else json.dumps(key) for key in items[::2])
    own = dict(zip(names, items[1::2], strict=True))
    parents = own.pop("<<", [])
    for parent in parents if isinstance(parents, list) else [parents]:
        own = parent | own if isinstance(parent, dict) else own
    return own


def _from_yaml(text: str) -> Any:
    """From the parser's events, since the library's own tree of a large spec takes several times the memory."""
    anchors: dict[str | None, Any] = {}
    unfinished: list[tuple[str | None, list[Any]]] = [(None, [])]
    for event in yaml.parse(text, Loader=yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            unfinished.append((event.anchor, []))
            if len(unfinished) > MAX_DEPTH:
                raise SpecError(_TOO_DEEP)
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            anchor, items = unfinished.pop()
            value = anchors[anchor] = _mapping(items) if isinstance(event, yaml.MappingEndEvent) else items
        elif isinstance(event, yaml.ScalarEvent):
            value = anchors[event.anchor] = _scalar(event)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise SpecError(f"the YAML alias *{event.anchor} holds itself, or has no anchor before it")
            value = anchors[event.anchor]
        else:
            continue
        unfinished[-1][1].append(value)
    return next(iter(unfinished[0][1]), None)
