"""Finds the expressions in any part of an action's definition."""

from collections.abc import Iterator
from typing import Any

from app.actions.expressions import Expression, reads
from app.actions.fields import (
    Section,
)
from app.actions.templates import Structure, Template

Place = tuple[str | int, ...]


def expressions_in(part: Any, at: Place = ()) -> Iterator[tuple[Place, Expression]]:
    """Every expression in a part of a definition, with the keys that lead to it."""
    if isinstance(part, Expression):
        yield at, part
    elif isinstance(part, Template):
        yield from ((at, expression) for expression in part.expressions())
    elif isinstance(part, Structure):
        for inner, template in part.templates():
            yield from expressions_in(template, at + inner)
    elif isinstance(part, Section):
        for name, field in type(part).model_fields.items():
            yield from expressions_in(getattr(part, name), (*at, field.alias or name))
    elif isinstance(part, list | dict):
        for key, item in part.items() if isinstance(part, dict) else enumerate(part):
            yield from expressions_in(item, (*at, key))


def uses(part: Any, *prefix: str) -> bool:
    return reads((expression for _, expression in expressions_in(part)), *prefix)
