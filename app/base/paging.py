"""Cuts a page from a list that was fetched with one item to spare."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def page_of(found: list[T], limit: int, cursor_of: Callable[[T], object]) -> tuple[list[T], str | None]:
    """The first `limit` items, and the cursor of the last of them if more follow."""
    return found[:limit], str(cursor_of(found[limit - 1])) if len(found) > limit else None
