"""A LiveKit voice agent that speaks only checked sentences. In your entry point:

chat = AsyncReadback().conversation(ctx.room.name, customer={"channel": "voice"}, wait=1)
await session.start(GuardedAgent(chat, await chat.actions()), room=ctx.room)

The session needs separate speech-to-text, LLM and text-to-speech: a speech-to-speech model has no draft to check.
"""

import asyncio

from livekit.agents import Agent, RunContext, function_tool, llm

from readback_client import Unreachable

HOLDING = "I'm sorry, I can't check on that right now."


def tool_for(chat, action):
    async def call(raw_arguments: dict[str, object], context: RunContext):
        return await chat.call_tool(action.tool_name, raw_arguments, context.function_call.call_id)

    return function_tool(call, raw_schema=action.tools.openai["function"])


class GuardedAgent(Agent):
    def __init__(self, chat, actions):
        instructions = "You help customers on the phone. Keep your answers short."
        super().__init__(instructions=instructions, tools=[tool_for(chat, action) for action in actions])
        self.chat, self.recording = chat, set()

    async def on_enter(self):
        self.session.on("conversation_item_added", self.record)

    async def on_exit(self):
        self.session.off("conversation_item_added", self.record)
        await asyncio.gather(*self.recording)

    def record(self, event):
        """Only the session knows what was really spoken: a caller may interrupt, and a reply may be thrown away."""
        if event.item.type == "message" and event.item.role == "assistant":
            task = asyncio.create_task(self.chat.record(event.item.text_content or ""))
            self.recording.add(task)
            task.add_done_callback(self.recording.discard)

    async def llm_node(self, chat_ctx, tools, model_settings):
        asked = [message.text_content for message in chat_ctx.messages() if message.role == "user"]
        calls = []

        async def tokens():
            async for chunk in Agent.default.llm_node(self, chat_ctx, tools, model_settings):
                if chunk.delta:
                    calls.extend(chunk.delta.tool_calls)
                    yield chunk.delta.content or ""

        try:
            async for sentence in self.chat.stream(
                tokens(), record=False, customer_message=asked[-1] if asked else None
            ):
                yield sentence
        except Unreachable:
            yield HOLDING
        else:
            yield llm.ChatChunk(id="calls", delta=llm.ChoiceDelta(role="assistant", tool_calls=calls))
