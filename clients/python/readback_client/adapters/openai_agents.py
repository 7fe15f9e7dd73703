"""For the OpenAI Agents SDK, whose own guardrails can stop a reply but not mend it."""

import json
from collections.abc import AsyncIterator
from typing import Any

from agents import FunctionTool, RunResultStreaming, Tool
from agents.tool_context import ToolContext

from readback_client.conversation import AsyncConversation
from readback_client.tools import definition


async def tools(chat: AsyncConversation) -> list[Tool]:
    """The key's actions, for `Agent(tools=...)`. Pass the run's `final_output` through `chat.reply`."""

    def tool(name: str, description: str, schema: dict[str, Any]) -> Tool:
        async def invoke(context: ToolContext[Any], arguments: str) -> str:
            return json.dumps(await chat.call_tool(name, arguments, context.tool_call_id), ensure_ascii=False)

        # Strict mode would make every optional field required.
        return FunctionTool(name, description, schema, invoke, strict_json_schema=False)

    return [tool(*definition(action)) for action in await chat.actions()]


async def tokens(run: RunResultStreaming) -> AsyncIterator[str]:
    """The text of `Runner.run_streamed`, for `chat.stream`."""
    between_messages = ""
    async for event in run.stream_events():
        if event.type != "raw_response_event":
            continue
        if event.data.type == "response.output_text.delta":
            yield between_messages + event.data.delta
            between_messages = ""
        elif event.data.type == "response.output_text.done":
            between_messages = "\n"
