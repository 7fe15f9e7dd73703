"""The digests by which an effect's twins are found, and how alike two twins are. Pure."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from app.actions.expressions import Expression, ExpressionError, Omitted, Scope
from app.actions.model import Action
from app.actions.parts import expressions_in
from app.actions.scopes import intent_scope
from app.base.values import fingerprint
from app.core.effect import Intent
from app.core.twins import Likeness
from app.registry.catalog import Definition


@dataclass(frozen=True)
class TwinKeys:
    duplicate: str
    former: str
    """The key as release 0.1 worked it out, from the input as it was typed."""
    input: str
    doubt: str | None


def _value(key: Expression, scope: Scope) -> Any:
    """An input that the key reads, and the caller left out, counts as null: the guard must not lapse for it."""
    values = scope.variables["input"]
    try:
        return key.value(scope)
    except Omitted:
        absent = {path[1]: None for path in key.paths if path[0] == "input" and len(path) > 1}
        with suppress(ExpressionError):
            return key.value(scope.plus(input=absent | values))
        return {name: values.get(name) for name in absent}


def _spelled_one_way(key: Expression, typed: Scope, canonical: Scope) -> Any:
    # A key that takes an input apart may work only on the form in which it was typed.
    with suppress(ExpressionError):
        return _value(key, canonical)
    return _value(key, typed)


def keys_of(definition: Definition, owner: str, scope: Scope) -> TwinKeys:
    """`owner` is the tenant, or one account of it. Raises ExpressionError."""
    action, name, rule = definition.action, definition.name, definition.action.duplicates
    values, customer = scope.variables["input"], scope.variables["customer"]
    spelled = action.input.canonical(values)
    canonical = scope if spelled == values else scope.plus(input=spelled)
    addressee = [{field: customer.get(field, "") for field in action.customer_fields}] if action.customer_fields else []
    value = _spelled_one_way(rule.key, scope, canonical)
    duplicate = fingerprint(owner, name, value, *(addressee if rule.key.source == "input" else ()))
    is_as_typed = canonical is scope and not addressee
    return TwinKeys(
        duplicate=duplicate,
        former=duplicate if is_as_typed else fingerprint(owner, name, _value(rule.key, scope)),
        input=fingerprint(owner, action.connection, spelled, *addressee),
        doubt=fingerprint(owner, name, _spelled_one_way(rule.in_doubt, scope, canonical)) if rule.in_doubt else None,
    )


def keys_under(definition: Definition, intent: Intent) -> TwinKeys | None:
    """The keys that a stored effect would get if it were submitted now, as this action. None if it could not be."""
    if definition.action.input.faults(intent.input):
        return None
    with suppress(ExpressionError):
        return keys_of(definition, intent.owner, intent_scope(definition.action, intent))
    return None


def differing_inputs(action: Action, one: dict[str, Any], other: dict[str, Any]) -> list[str]:
    first, second = action.input.canonical(one), action.input.canonical(other)
    return sorted(name for name in {*first, *second} if fingerprint(first.get(name)) != fingerprint(second.get(name)))


def likeness(action: Action, new: Intent, twin: Intent, *, is_purged: bool) -> Likeness:
    if twin.input_key == new.input_key or (is_purged and twin.input_key is None):
        return Likeness.SAME
    addressees = [[(intent.customer or {}).get(field) for field in action.customer_fields] for intent in (new, twin)]
    if is_purged or addressees[0] != addressees[1]:
        return Likeness.DIFFERENT
    if not (differing := differing_inputs(action, new.input, twin.input)):
        return Likeness.SAME
    checks = [action.reads, action.milestones]
    read = {path[1:2] for _, one in expressions_in(checks) for path in one.paths if path[0] == "input"}
    is_compared = () in read or any((name,) in read for name in differing)
    return Likeness.DIFFERENT if is_compared else Likeness.REWORDED
