"""The variables that an action's expressions see for one effect."""

from typing import Any

from app.actions.expressions import Scope
from app.actions.model import Action
from app.base.clock import iso
from app.core.effect import Effect, Intent

NO_CUSTOMER = {"id": "", "contact": "", "locale": "", "timezone": "", "language": "", "channel": ""}


def input_scope(
    action: Action,
    effect_id: str,
    created_at: float,
    values: Any,
    customer: dict[str, str] | None,
    conversation: str | None = None,
    own_vars: dict[str, Any] | None = None,
) -> Scope:
    effect = {"id": effect_id, "created_at": iso(created_at), "conversation": conversation or ""}
    variables = action.vars | own_vars if own_vars else action.vars
    return Scope(input=values, effect=effect, customer=NO_CUSTOMER | (customer or {}), vars=variables)


def intent_scope(action: Action, intent: Intent) -> Scope:
    scope = input_scope(
        action, intent.id, intent.created_at, intent.input, intent.customer, intent.conversation, intent.vars
    )
    scope.variables["effect"]["language"] = intent.words.language
    return scope


def write_scope(action: Action, effect: Effect) -> Scope:
    """With the `before` records as they were when the write was let through."""
    scope = intent_scope(action, effect.intent)
    return scope.plus(before=effect.before or {}) if action.before else scope


def check_scope(action: Action, effect: Effect) -> Scope:
    scope = write_scope(action, effect)
    scope.variables["effect"]["sent_at"] = iso(effect.sent_at or effect.intent.created_at)
    known = {"reference": effect.reference, "reply": effect.reply}
    return scope.plus(**{name: value for name, value in known.items() if value is not None})
