"""For Pydantic AI."""

from collections.abc import Awaitable, Callable
from typing import Any

from pydantic_ai import RunContext, Tool

from readback_client.conversation import AsyncConversation
from readback_client.tools import definition


async def tools(chat: AsyncConversation) -> list[Tool[Any]]:
    """The key's actions, for `Agent(tools=...)`."""

    def tool(name: str, description: str, schema: dict[str, Any]) -> Tool[Any]:
        async def invoke(context: RunContext[Any], /, **arguments: Any) -> dict[str, Any]:
            return await chat.call_tool(name, arguments, context.tool_call_id or "")

        return Tool.from_schema(invoke, name, description, schema, takes_ctx=True)

    return [tool(*definition(action)) for action in await chat.actions()]


def guard(chat: AsyncConversation) -> Callable[[RunContext[Any], str], Awaitable[str]]:
    """For `agent.output_validator(...)`. To stream, pass `stream_text(delta=True)` through `chat.stream` instead."""

    async def validate(context: RunContext[Any], draft: str) -> str:
        asked = context.prompt if isinstance(context.prompt, str) else None
        return await chat.reply(draft, record=not context.partial_output, customer_message=asked or None)

    return validate
