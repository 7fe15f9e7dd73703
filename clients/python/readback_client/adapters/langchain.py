"""For LangChain's `create_agent`."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import StructuredTool

from readback_client.conversation import AsyncConversation, Conversation, ConversationCalls
from readback_client.models import ActionOffer
from readback_client.steps import Steps
from readback_client.tools import definition


class ReadbackMiddleware(AgentMiddleware[Any, Any]):
    """Adds the actions as tools, and mends each of the model's messages before it joins the history.

    `invoke` needs a Conversation, and `ainvoke` an AsyncConversation. Tokens from `stream_mode="messages"` come
    straight from the model: pass those through `chat.stream`.
    """

    def __init__(self, chat: Conversation | AsyncConversation, actions: list[ActionOffer]) -> None:
        self._chat = chat
        # These only describe the tools. The calls are taken in wrap_tool_call, where their ids are known.
        self.tools = [
            StructuredTool(name=name, description=description, args_schema=schema)
            for name, description, schema in map(definition, actions)
        ]
        self._names = {tool.name for tool in self.tools}

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        if request.tool_call["name"] not in self._names:
            return handler(request)
        return self._blocking()._run(self._call(request))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        if request.tool_call["name"] not in self._names:
            return await handler(request)
        return await self._awaiting()._run(self._call(request))

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return self._blocking()._run(self._mended(request, handler(request)))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return await self._awaiting()._run(self._mended(request, await handler(request)))

    def _blocking(self) -> Conversation:
        if not isinstance(self._chat, Conversation):
            raise TypeError("This middleware has an AsyncConversation, so call the agent with `ainvoke`.")
        return self._chat

    def _awaiting(self) -> AsyncConversation:
        if not isinstance(self._chat, AsyncConversation):
            raise TypeError("`ainvoke` needs a conversation from AsyncReadback.")
        return self._chat

    def _call(self, request: ToolCallRequest) -> Steps[ToolMessage]:
        call = request.tool_call
        result = yield from ConversationCalls.call_tool.steps(self._chat, call["name"], call["args"], call["id"] or "")
        return ToolMessage(json.dumps(result, ensure_ascii=False), tool_call_id=call["id"], name=call["name"])

    def _mended(self, request: ModelRequest[Any], response: ModelResponse[Any]) -> Steps[ModelResponse[Any]]:
        # Structured output is data for the program, and not words for the customer.
        if response.structured_response is not None:
            return response
        asked = next((str(one.text) for one in reversed(request.messages) if isinstance(one, HumanMessage)), None)
        messages = []
        for message in response.result:
            if isinstance(message, AIMessage):
                draft = str(message.text)
                safe = yield from ConversationCalls.reply.steps(self._chat, draft, customer_message=asked or None)
                if safe != draft:
                    message = message.model_copy(update={"content": _with_text(message.content, safe)})
            messages.append(message)
        return replace(response, result=messages)


def _with_text(content: str | list[Any], text: str) -> str | list[Any]:
    """Blocks of reasoning and tool use stay, since a provider wants them back as they were."""
    if isinstance(content, str):
        return text
    is_text = [isinstance(block, str) or block.get("type") == "text" for block in content]
    first = is_text.index(True)
    rest = [block for block, dropped in zip(content[first:], is_text[first:], strict=True) if not dropped]
    return [*content[:first], {"type": "text", "text": text}, *rest]
