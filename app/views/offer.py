"""An action as it is offered to agents: its input, what it proves, and its definition as a model's tool."""

import re
from functools import reduce
from operator import getitem
from typing import Any

import orjson
from pydantic import Field

from app.actions.model import Action
from app.base.values import fingerprint
from app.views.shapes import Shape

HOW_TO_SPEAK = (
    "This performs the action, at most once. Tell the customer only what the result's `claim.say` says: "
    "a result does not mean that it is done."
)
RESERVED_PREFIX = "readback_"

_PLAIN_KEYWORDS = frozenset(
    {"type", "description", "required", "additionalProperties", "patternProperties", "$defs", "definitions"}
)
_RULE_KEYWORDS = frozenset(
    {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "$ref", "enum", "const"}
    | {"dependentRequired", "dependentSchemas", "propertyNames", "minProperties", "maxProperties"}
)


class ToolDefinitions(Shape):
    openai: dict[str, Any]
    """For the `tools` of a Chat Completions request."""
    anthropic: dict[str, Any]
    """For the `tools` of a Messages request."""


class ActionOffer(Shape):
    name: str = Field(examples=["change_address"])
    tool_name: str
    """The name in a form that every model API takes."""
    description: str
    input_schema: dict[str, Any]
    proves: list[str]
    does_not_prove: list[str]
    can_confirm: bool
    """False if no read compares a field, so that an effect gets no further than acknowledged."""
    recovers_lost_reply: bool
    milestones: list[str]
    may_need_approval: bool
    replaces: bool
    allow_performed: bool
    tools: ToolDefinitions


class ActionList(Shape):
    data: list[ActionOffer]


def tool_name(name: str) -> str:
    """A suffix keeps `a.b` apart from `a_b`, and any action apart from the gateway's own tools."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    is_free = safe == name and not name.startswith(RESERVED_PREFIX) and not re.search(r"-[0-9a-f]{4}\Z", name)
    return name if is_free else f"{safe[:59]}-{fingerprint(name)[:4]}"


def tool_description(action: Action) -> str:
    return f"{action.description} {HOW_TO_SPEAK}".strip()


def _parts(root: dict[str, Any]) -> list[dict[str, Any]]:
    """The schema, and every branch that describes the same object."""
    parts = [root]
    for part in parts:
        inner = [branch for key in ("allOf", "anyOf", "oneOf") for branch in part.get(key, [])]
        inner += [part.get("then"), part.get("else")]
        if "$ref" in part:
            inner.append(reduce(getitem, part["$ref"][2:].split("/"), root))
        for branch in inner:
            if isinstance(branch, dict) and branch not in parts:
                parts.append(branch)
    return parts


def tool_schema(action: Action) -> dict[str, Any]:
    """The input as one plain object. A model API refuses the whole request over one tool with `anyOf` at its top.

    The rules that this leaves out are quoted in the description, and are still enforced.
    """
    schema = action.input.schema
    declared: dict[str, list[Any]] = {}
    for part in _parts(schema)[1:]:
        for name, field in part.get("properties", {}).items():
            declared.setdefault(name, []).append(field)
    hoisted = {name: fields[0] if len(fields) == 1 else {"anyOf": fields} for name, fields in declared.items()}
    plain = {key: value for key, value in schema.items() if key in _PLAIN_KEYWORDS}
    plain["properties"] = hoisted | schema.get("properties", {})
    if "unevaluatedProperties" in schema:
        plain.setdefault("additionalProperties", schema["unevaluatedProperties"])
    if rules := {key: value for key, value in schema.items() if key in _RULE_KEYWORDS}:
        quoted = f"The input must also match this JSON Schema: {orjson.dumps(rules).decode()}"
        plain["description"] = f"{schema.get('description', '')} {quoted}".strip()
    return plain


def proves(action: Action) -> list[str]:
    fields = [one.field or "fields that were set" for read in action.reads for one in read.expect if one.can_confirm]
    return action.wording.proves or ([f"that the provider's record matches in: {', '.join(fields)}"] if fields else [])


def offer_of(name: str, action: Action) -> dict[str, Any]:
    tool = {"name": tool_name(name), "description": tool_description(action)}
    schema = tool_schema(action)
    return {
        "name": name,
        "tool_name": tool["name"],
        "description": action.description,
        "input_schema": action.input.schema,
        "proves": proves(action),
        "does_not_prove": action.wording.does_not_prove,
        "can_confirm": any(read.expect_missing or any(one.can_confirm for one in read.expect) for read in action.reads),
        "recovers_lost_reply": action.lookup is not None or bool(action.reads and not action.needs_reference),
        "milestones": [milestone.name for milestone in action.milestones],
        "may_need_approval": action.approval is not None
        or action.duplicates.second == "approval"
        or any(budget.over == "approval" for budget in action.budgets),
        "replaces": action.replaces,
        "allow_performed": action.allow_performed,
        "tools": {
            "openai": {"type": "function", "function": tool | {"parameters": schema}},
            "anthropic": tool | {"input_schema": schema},
        },
    }
