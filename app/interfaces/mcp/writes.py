"""An action's tool: a call as a submission, and what a model is told of a repeat."""

from typing import Any

from app.base.clock import Clock
from app.config.model import Key
from app.core.claims import is_safe_to_retry
from app.core.effect import FATE_UNKNOWN, Effect
from app.core.twins import MODELS_MEMORY_SECONDS
from app.engine.planning import Submission
from app.engine.twin_keys import differing_inputs
from app.interfaces.mcp.shapes import Options
from app.registry.catalog import Definition
from app.views.schemas import EffectRequest


def submission_of(
    caller: Key,
    definition: Definition,
    values: dict[str, Any],
    options: Options,
    traceparent: str | None,
    clock: Clock,
    account: str | None = None,
) -> Submission:
    request = EffectRequest(
        action=definition.name,
        input=values,
        conversation=options.conversation,
        customer=options.customer,
        account=account,
        retry_of=options.retry_of,
        after=options.after or [],
        allow_duplicate=options.second_of is not None,
    )
    return Submission(
        caller=caller,
        key=options.idempotency_key or clock.new_id("mcp"),
        request=request,
        traceparent=traceparent,
        memory=MODELS_MEMORY_SECONDS,
        second_of=options.second_of,
    )


def not_applied(definition: Definition, earlier: Effect, values: dict[str, Any]) -> list[str]:
    return [] if earlier.purged else differing_inputs(definition.action, earlier.intent.input, values)


def repeat_notice(definition: Definition, earlier: Effect, options_name: str) -> str:
    """It does not say how to get a second effect without an operator: a model that is shown the way takes it."""
    notice = "This call sent nothing: it repeats an earlier request, whose effect this is. Speak from its claim."
    if earlier.status in FATE_UNKNOWN:
        return f"{notice} It may have happened, so it cannot be sent again: check it later, or ask for a handoff."
    how = f"call with {options_name}.{{}} = {earlier.id} and no idempotency_key"
    if is_safe_to_retry(earlier):
        return f"{notice} To try again, {how.format('retry_of')}."
    if definition.action.duplicates.second == "approval":
        return (
            f"{notice} If the customer has asked for a second one, {how.format('second_of')}; a person must approve it."
        )
    return f"{notice} Do not call it again."
