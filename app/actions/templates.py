"""Strings and JSON structures with `{{ expression }}` holes. A value that fills a hole is never evaluated again."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Any
from urllib.parse import quote

import orjson

from app.actions.expressions import STRING_LITERAL, Expression, ExpressionError, Omitted, Scope

FROM_THE_PROVIDER = ("reply", "reference", "reads", "before", "item")


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        raise ExpressionError("null cannot be written as text")
    if isinstance(value, float):
        return format(Decimal(repr(value)).normalize(), "f")
    return orjson.dumps(value).decode()


def _end_of_hole(source: str, start: int) -> int:
    """Find the closing braces, which CEL's own strings and maps may also hold."""
    at, depth = start, 0
    while at < len(source):
        if literal := STRING_LITERAL.match(source, at):
            at = literal.end()
            continue
        if depth == 0 and source.startswith("}}", at):
            return at
        depth += {"{": 1, "}": -1}.get(source[at], 0)
        at += 1
    raise ValueError("a `{{` has no closing `}}`")


@lru_cache(maxsize=4096)
def _written_path(text: str) -> str:
    return quote(text, safe="/?&=:@!$'()*+,;%[]")


class Template:
    def __init__(self, source: str) -> None:
        self.source = source
        self.parts: list[str | Expression] = []
        at = 0
        while (start := source.find("{{", at)) >= 0:
            end = _end_of_hole(source, start + 2)
            self.parts += [source[at:start], Expression(source[start + 2 : end])]
            at = end + 2
        self.parts = [part for part in [*self.parts, source[at:]] if part != ""]

    def expressions(self) -> Iterator[Expression]:
        return (part for part in self.parts if isinstance(part, Expression))

    def value(self, scope: Scope) -> Any:
        """A lone hole keeps its type."""
        if len(self.parts) == 1 and isinstance(self.parts[0], Expression):
            return self.parts[0].value(scope)
        return self.text(scope)

    def text(self, scope: Scope) -> str:
        return "".join(part if isinstance(part, str) else as_text(part.value(scope)) for part in self.parts)

    def path(self, scope: Scope) -> str:
        """Fill a URL path so that each value stays inside its segment."""
        path = ""
        for part in self.parts:
            if isinstance(part, str):
                path += _written_path(part)
                continue
            try:
                text = as_text(part.value(scope))
            except Omitted as error:
                raise ExpressionError(str(error)) from None
            if not text:
                raise ExpressionError(f"`{part.source}` is empty, and cannot stand in a path")
            path += text if text.isascii() and text.isalnum() else quote(text, safe="")
        if {".", ".."} & set(path.partition("?")[0].split("/")):
            raise ExpressionError("`.` and `..` cannot stand in a path")
        return path

    def address(self, scope: Scope) -> str:
        """Fill a `url`. What the provider gave stands as it is, and any other value stays inside its segment."""
        address = ""
        for part in self.parts:
            if isinstance(part, str):
                address += part
                continue
            try:
                text = as_text(part.value(scope)).strip()
            except Omitted as error:
                raise ExpressionError(str(error)) from None
            is_given = any(path[0] in FROM_THE_PROVIDER for path in part.paths)
            if not text or not (is_given or text.strip(".")):
                raise ExpressionError(f"`{part.source}` is empty or only dots, and cannot stand in an address")
            address += text if is_given else quote(text, safe="")
        return address


class Structure:
    """A JSON value whose strings are templates. A member that reads an omitted input is dropped."""

    def __init__(self, source: Any) -> None:
        self.shape = self._compile(source)
        self.written = "".join(orjson.dumps(source, option=orjson.OPT_SORT_KEYS).decode().split())
        """The same for two structures that differ only in layout."""

    def _compile(self, source: Any) -> Any:
        if isinstance(source, dict):
            if any("{{" in key for key in source):
                raise ValueError("a key holds `{{`: quote a value that starts with it")
            return {key: self._compile(item) for key, item in source.items()}
        if isinstance(source, list):
            return [self._compile(item) for item in source]
        return Template(source) if isinstance(source, str) else source

    def templates(self, shape: Any = ..., at: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Template]]:
        """Each template, with the keys and indexes that lead to it."""
        shape = self.shape if shape is ... else shape
        if isinstance(shape, Template):
            yield at, shape
        elif isinstance(shape, dict | list):
            for key, item in shape.items() if isinstance(shape, dict) else enumerate(shape):
                yield from self.templates(item, (*at, key))

    def value(self, scope: Scope) -> Any:
        return _fill(self.shape, scope)


def _fill(shape: Any, scope: Scope) -> Any:
    if isinstance(shape, Template):
        return shape.value(scope)
    if isinstance(shape, dict):
        members = {}
        for key, item in shape.items():
            with suppress(Omitted):
                members[key] = _fill(item, scope)
        return members
    if isinstance(shape, list):
        items = []
        for item in shape:
            with suppress(Omitted):
                items.append(_fill(item, scope))
        return items
    return shape
