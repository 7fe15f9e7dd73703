"""What the tools take and give. A model reads these descriptions."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, StringConstraints, model_validator

from app.core.effect import HandoffState, Reason, Status
from app.views.claim import Claim
from app.views.conversation_case import ConversationHandoffRequest
from app.views.customer import Customer
from app.views.operator_schemas import Note
from app.views.schemas import DEFAULT_WAIT_MS, MAX_AFTER, MAX_WAIT_MS, Gate
from app.views.shapes import Label, Shape, Strict


class Options(Strict):
    """For the gateway, and never sent to the provider. All are optional."""

    conversation: Label | None = None
    """The id of this conversation with the customer."""
    customer: Customer | None = None
    idempotency_key: Annotated[Label, StringConstraints(pattern=r"^[^\x00-\x1f\x7f]+$")] | None = None
    """Your own name for this request. A repeat is recognised without one."""
    retry_of: Label | None = None
    """To try again: the id of an effect whose `claim.safe_to_retry` is true."""
    second_of: Label | None = None
    """Only if the customer wants the same thing done once more: the id of the effect that did it last."""
    after: list[Label] | None = Field(None, max_length=MAX_AFTER)
    """The ids of effects that must be confirmed first. If one of them fails, this one is never sent."""

    @model_validator(mode="after")
    def _has_one_purpose(self) -> Self:
        if self.retry_of and self.second_of:
            raise ValueError("give `retry_of` or `second_of`, not both")
        return self


class EffectQuery(Strict):
    id: Label
    """The effect's id."""
    wait_ms: int = Field(DEFAULT_WAIT_MS, ge=0, le=MAX_WAIT_MS)
    """How long to wait while it is unsettled."""


class HandoffRequest(Note):
    id: Label
    """The effect's id."""


class TransferRequest(ConversationHandoffRequest):
    conversation: Label
    """The id of this conversation with the customer."""


class Owner(Shape):
    state: HandoffState
    owner: str | None


class EffectResult(Shape):
    claim: Claim
    correction: str | None
    """If present, tell the customer this: what they were told earlier is no longer true."""
    id: str
    action: str
    subject: str | None
    status: Status
    reason: Reason
    settled: bool
    gate: Gate | None = None
    reference: str | None
    created_at: datetime
    handoff: Owner | None


class WriteResult(EffectResult):
    repeated: bool
    """True if this call sent nothing, and this is the effect of an earlier call."""
    not_applied: list[str]
    """The arguments in which a repeated call differs from the earlier one. Their new values went nowhere."""
    notice: str


class ToolResult(Shape):
    is_error: bool
    body: Any


class ToolWriteResult(WriteResult):
    tool_result: ToolResult | None
    """What the tool behind the gateway returned. It proves nothing: an error does not show that nothing was done."""


_BY_NAME = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")
_VALUES = ("const", "default", "enum", "examples")


def portable(schema: dict[str, Any]) -> dict[str, Any]:
    """Without a boolean `additionalProperties`, on which Google's SDK fails. Unknown arguments are still refused."""

    def within(value: Any) -> Any:
        if isinstance(value, list):
            return [within(item) for item in value]
        return portable(value) if isinstance(value, dict) else value

    # AutoGen refuses a union whose branches leave their type to the schema around them.
    for union in {"anyOf", "oneOf"} & schema.keys() if "type" in schema else ():
        branches = [{"type": schema["type"]} | one if isinstance(one, dict) else one for one in schema[union]]
        schema = schema | {union: branches}
    return {
        key: {name: within(part) for name, part in value.items()}
        if key in _BY_NAME
        else value
        if key in _VALUES
        else within(value)
        for key, value in schema.items()
        if not (key == "additionalProperties" and isinstance(value, bool))
    }


def schema_of(shape: type[BaseModel]) -> dict[str, Any]:
    """With no references, which some model APIs refuse, and no titles, which only cost tokens."""
    schema = shape.model_json_schema()
    named = schema.pop("$defs", {})

    def inline(part: Any) -> Any:
        if isinstance(part, list):
            return [inline(item) for item in part]
        if not isinstance(part, dict):
            return part
        whole = named[part["$ref"].rpartition("/")[2]] | part if "$ref" in part else part
        return {
            key: {name: inline(item) for name, item in value.items()} if key == "properties" else inline(value)
            for key, value in whole.items()
            if key not in ("$ref", "title", "examples")
        }

    return portable(inline(schema))
