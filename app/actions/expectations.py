"""Compares what a read returned with what was asked for."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from app.actions.compare import COMPARISONS, Incomparable, proves_something
from app.actions.expressions import ExpressionError, Omitted, Scope
from app.actions.model import Action
from app.actions.requests import Expectation
from app.base.values import in_words

MAX_FIELDS = 200


@dataclass(frozen=True)
class Compared:
    field: str
    expected: Any
    observed: Any
    same: bool
    label: str = ""


def _entries(expectation: Expectation, scope: Scope) -> Iterator[tuple[str, Scope]]:
    if expectation.fields is None:
        yield expectation.field or "", scope
        return
    fields = expectation.fields.value(scope)
    if not isinstance(fields, dict) or len(fields) > MAX_FIELDS:
        raise ExpressionError(f"`{expectation.fields.source}` must be a map of at most {MAX_FIELDS} fields")
    yield from ((field, scope.plus(field=field, value=value)) for field, value in fields.items())


def _compare(expectation: Expectation, field: str, scope: Scope) -> Compared | None:
    if expectation.when and not expectation.when.holds(scope):
        return None
    how = expectation.field_as.get(field, expectation.how)
    expected = expectation.equals.value(scope) if expectation.equals else scope.variables["value"]
    if not proves_something(how, expected):
        return None
    observed = expectation.observed.value(scope)
    if COMPARISONS[how](expected, observed):
        return Compared(field, expected, observed, True) if expectation.can_confirm else None
    label = in_words(field)
    with suppress(ExpressionError):
        label = expectation.label.text(scope) if expectation.label else label
    return Compared(field, expected, observed, False, label)


def compare_all(expectations: Sequence[Expectation], scope: Scope) -> tuple[list[Compared], list[str]]:
    """The comparisons that ran, and why the others could not. One that reads an omitted input is in neither."""
    compared, errors = [], []
    for expectation in expectations:
        try:
            entries = list(_entries(expectation, scope))
        except ExpressionError as error:
            entries = []
            errors += [] if isinstance(error, Omitted) else [str(error)]
        for field, entry in entries:
            try:
                if result := _compare(expectation, field, entry):
                    compared.append(result)
            except Omitted:
                continue
            except (ExpressionError, Incomparable) as error:
                errors.append(f"{field}: {error}")
    return compared, errors


def fields_set(action: Action, scope: Scope) -> tuple[str, ...]:
    """The fields that an effect with this input answers for. With nothing to compare, those are its inputs."""
    fields: list[str] = []
    for expectation in (expectation for read in action.reads for expectation in read.expect):
        with suppress(ExpressionError):
            fields += [field for field, entry in _entries(expectation, scope) if _applies(expectation, entry)]
    return tuple(sorted({*(fields or scope.variables["input"]), *action.also_replaces}))


def _applies(expectation: Expectation, scope: Scope) -> bool:
    try:
        if expectation.when and not expectation.when.holds(scope):
            return False
        if expectation.equals:
            expectation.equals.value(scope)
    except ExpressionError as error:
        # Any other error comes from needing a read, which has not been made yet.
        return not isinstance(error, Omitted)
    return True
