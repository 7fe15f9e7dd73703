"""Functions that see through the ways in which providers respell what they store."""

import re
import unicodedata
from decimal import Decimal
from typing import Any

from app.actions.functions.registry import cel_function
from app.base.values import in_words


@cel_function
def fold(text: str) -> str:
    """The text without differences of case or spacing, for keys and comparisons."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


@cel_function
def alphanumeric(text: str) -> str:
    """Only the text's letters and digits, case-folded: `SW1A 1AA` and `sw1a-1aa` give the same."""
    # Marks stay, since many scripts write their vowels with them.
    return "".join(char for char in fold(text) if unicodedata.category(char)[0] in "LMN")


@cel_function
def fold_keys(mapping: dict[str, Any]) -> dict[str, Any]:
    """The map with `fold` applied to its keys. Two keys that differ only in case are an error."""
    folded = {fold(key): value for key, value in mapping.items()}
    if len(folded) < len(mapping):
        raise ValueError("two names differ only in case")
    return folded


@cel_function
def spoken_name(name: str) -> str:
    """A field's name as it is spoken: `Next_Step__c` and `nextStep` are "next step"."""
    return in_words(name)


def _as_string(value: Any) -> str:
    if isinstance(value, list):
        return ";".join(map(_as_string, value))
    if isinstance(value, dict):
        raise ValueError("a map cannot be written as a string")
    if isinstance(value, float):
        return format(Decimal(repr(value)).normalize(), "f")
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)


@cel_function
def string_values(mapping: dict[str, Any]) -> dict[str, str]:
    """The map with every value as a string: null is empty, and a list is joined with semicolons."""
    return {key: _as_string(value) for key, value in mapping.items()}


@cel_function
def join_lists(mapping: dict[str, Any]) -> dict[str, Any]:
    """The map with each list joined with semicolons, and other values as they are."""
    return {key: _as_string(value) if isinstance(value, list) else value for key, value in mapping.items()}


@cel_function
def as_fields(prefix: str, names: list[Any]) -> dict[str, str]:
    """A map for an expectation's `fields`, with each name as a value under the prefix and the name."""
    return {prefix + name: name for name in names}


@cel_function
def total(numbers: list[Any]) -> int:
    """The sum of whole numbers, such as amounts from `minor_units`."""
    if not all(type(number) is int for number in numbers):
        raise ValueError("total() adds only whole numbers")
    return int(sum(numbers))


@cel_function
def no_placeholders(text: str) -> str:
    """The text with a space inside each `{{` and `{%`, for a provider that would run it as a template."""
    return re.sub(r"\{(?=[{%])", "{ ", text)


@cel_function
def cannot_check(why: str) -> None:
    """Fail with this cause, so that a value which the provider hides counts as unchecked, not as different."""
    raise ValueError(why)
