"""A model's tool call as a submit, and the effect as what the model is told."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from readback_client.effects import Submitted
from readback_client.models import ActionOffer

NO_ANSWER = {
    "error": "No answer came, so it is unknown whether this was carried out. "
    "Do not say that it is done, that it failed, or that it is safe to try again."
}
REPEATED = "This had been asked for before, so nothing new was sent. The claim is about the earlier request."


def call_key(conversation: str, call_id: str, action: str, arguments: Mapping[str, Any]) -> str:
    """The id alone will not do: some models number their calls from zero in every turn."""
    call = json.dumps([conversation, call_id, action, arguments], sort_keys=True, default=str)
    return f"call-{hashlib.sha256(call.encode()).hexdigest()[:32]}"


def parsed(arguments: Mapping[str, Any] | str) -> Mapping[str, Any] | None:
    """None unless they are a JSON object."""
    try:
        text = (arguments.strip() or "{}") if isinstance(arguments, str) else json.dumps(dict(arguments), default=str)
        values = json.loads(text)
        json.dumps(values, allow_nan=False)
    except (ValueError, TypeError, RecursionError):
        return None
    return values if isinstance(values, dict) else None


def refusal(cause: str) -> dict[str, Any]:
    return {"error": f"This call sent nothing. {cause}"}


def result_of(effect: Submitted, arguments: Mapping[str, Any]) -> dict[str, Any]:
    result: dict[str, Any] = {"effect": effect.id, "claim": effect.claim.model_dump(mode="json")}
    if effect.correction:
        result["correction"] = effect.correction
    if effect.twin:
        differing = [name for name, value in arguments.items() if effect.input.get(name) != value]
        result |= {"repeated": True, "not_applied": differing, "notice": REPEATED}
    return result


def definition(action: ActionOffer) -> tuple[str, str, dict[str, Any]]:
    """The tool's name, description and schema."""
    tool = action.tools.anthropic
    return tool["name"], tool["description"], tool["input_schema"]
