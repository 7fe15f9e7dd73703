"""What a write would take from each of its action's budgets. Pure."""

from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

from app.actions.expressions import Expression, ExpressionError, Scope
from app.actions.model import Action, Budget
from app.base.values import fingerprint
from app.core.effect import Intent

MAX_DIGITS = 40


@dataclass(frozen=True)
class Charge:
    budget: Budget
    key: str
    amount: Decimal | None
    """None if it cannot be worked out, which is over any budget."""
    limit: Decimal


def _number(expression: Expression, scope: Scope) -> Decimal | None:
    """A negative amount would refill the budget, so it is no amount."""
    with suppress(ExpressionError, InvalidOperation):
        number = Decimal(str(expression.value(scope)).strip())
        if number.is_finite() and number >= 0 and abs(number.adjusted()) < MAX_DIGITS:
            return number
    return None


def _charge(budget: Budget, intent: Intent, scope: Scope, canonical: Scope) -> Charge:
    amount, limit, by = _number(budget.amount, scope), _number(budget.max, scope), None
    try:
        by = budget.by.value(canonical) if budget.by else None
    except ExpressionError:
        # Otherwise a caller could get a fresh budget by leaving out what it goes by.
        amount = None
    key = fingerprint(intent.tenant, intent.action, budget.name, by)
    return Charge(budget, key, None if limit is None else amount, limit or Decimal(0))


def charges_of(action: Action, intent: Intent, scope: Scope) -> list[Charge]:
    if not action.budgets:
        return []
    # "USD" and "usd" are one currency, and so one budget.
    canonical = scope.plus(input=action.input.canonical(intent.input))
    return [_charge(budget, intent, scope, canonical) for budget in action.budgets]
