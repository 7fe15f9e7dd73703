"""The tools as a model is shown them."""

from mcp.types import Tool, ToolAnnotations

from app.interfaces.mcp.shapes import (
    EffectQuery,
    EffectResult,
    HandoffRequest,
    Options,
    ToolWriteResult,
    TransferRequest,
    WriteResult,
    portable,
    schema_of,
)
from app.registry.catalog import Definition
from app.views.check_schemas import CheckRequest, CheckResult
from app.views.conversation_case import ConversationCase
from app.views.offer import RESERVED_PREFIX, tool_description, tool_schema

INSTRUCTIONS = (
    "Each action's tool sends a write at most once and reads it back. A result never means that it is done: tell the "
    f"customer what `claim.say` says, and follow `claim.next_action`. To see how an effect stands, call "
    f"{RESERVED_PREFIX}check_effect, not the action again. Put your own wording through {RESERVED_PREFIX}check_message."
)

CHECK_EFFECT = Tool(
    name=f"{RESERVED_PREFIX}check_effect",
    title="Check an effect",
    description="Only looks, and never performs or repeats an action. Gives the present state of an effect that an "
    "action's tool returned, and what you may say of it.",
    input_schema=schema_of(EffectQuery),
    output_schema=schema_of(EffectResult),
    annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False),
)
CHECK_MESSAGE = Tool(
    name=f"{RESERVED_PREFIX}check_message",
    title="Check a reply",
    description="Never performs an action, and sends nothing to the customer. Judges a draft reply against the "
    "evidence: use the draft only if the verdict is `supported`, and otherwise the `suggestion`. Set `record` only on "
    "the text that the customer gets.",
    input_schema=schema_of(CheckRequest),
    output_schema=schema_of(CheckResult),
    annotations=ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False),
)
REQUEST_HANDOFF = Tool(
    name=f"{RESERVED_PREFIX}request_handoff",
    title="Ask for a person",
    description="Never performs an action. Asks for a person to take over an effect, with a note for them. Nobody has "
    "the case until `handoff.state` is `accepted`.",
    input_schema=schema_of(HandoffRequest),
    output_schema=schema_of(EffectResult),
    annotations=ToolAnnotations(
        read_only_hint=False, destructive_hint=False, idempotent_hint=True, open_world_hint=False
    ),
)
TRANSFER = Tool(
    name=f"{RESERVED_PREFIX}transfer_conversation",
    title="Ask for a person to take over",
    description="Never performs an action. Asks for a person to take over the whole conversation. Call it again to see "
    "whether anyone has: nobody has the case until `state` is `accepted`. Tell the customer what `say` says.",
    input_schema=schema_of(TransferRequest),
    output_schema=schema_of(ConversationCase),
    annotations=REQUEST_HANDOFF.annotations,
)
OWN_TOOLS = (CHECK_EFFECT, CHECK_MESSAGE, REQUEST_HANDOFF, TRANSFER)

FORMER_OPTIONS_NAME = "_readback"
"""Still accepted, and no longer offered: frameworks that build a Pydantic model refuse a leading underscore."""

_OPTIONS, _WRITE_RESULT, _TOOL_WRITE_RESULT = schema_of(Options), schema_of(WriteResult), schema_of(ToolWriteResult)


def options_name(definition: Definition, name: str = "readback") -> str:
    """The argument that holds the gateway's options: a name that the action's input does not declare."""
    declared = tool_schema(definition.action)["properties"]
    while name in declared:
        name += "_"
    return name


def is_of_a_tool(definition: Definition) -> bool:
    write = definition.action.write
    return bool(write and write.tool)


def write_tool(definition: Definition, name: str) -> Tool:
    schema = tool_schema(definition.action)
    return Tool(
        name=name,
        title=f"Perform {definition.name}",
        description=f"{tool_description(definition.action)} To see how it went, call {CHECK_EFFECT.name}.",
        input_schema=portable(schema | {"properties": schema["properties"] | {options_name(definition): _OPTIONS}}),
        output_schema=_TOOL_WRITE_RESULT if is_of_a_tool(definition) else _WRITE_RESULT,
        annotations=ToolAnnotations(
            read_only_hint=False, destructive_hint=True, idempotent_hint=True, open_world_hint=True
        ),
    )
