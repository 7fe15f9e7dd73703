import ast
import json

from livekit.agents import DEFAULT_API_CONNECT_OPTIONS, AgentSession, llm
from plays import CALL_IDS, QUESTION, perform, tokens_of
from with_livekit import GuardedAgent


async def play(chat, entry, arguments, draft):
    seen = []

    class Stream(llm.LLMStream):
        async def _run(self):
            outputs = [item.output for item in self._chat_ctx.items if item.type == "function_call_output"]
            seen[:] = map(ast.literal_eval, outputs)
            deltas = [{"content": token} for token in tokens_of(draft)]
            if left := CALL_IDS[len(seen) :]:
                deltas = [
                    {
                        "tool_calls": [
                            llm.FunctionToolCall(name="book", arguments=json.dumps(arguments), call_id=left[0])
                        ]
                    }
                ]
            for delta in deltas:
                self._event_ch.send_nowait(llm.ChatChunk(id="1", delta=llm.ChoiceDelta(role="assistant", **delta)))

    class Scripted(llm.LLM):
        def chat(self, *, chat_ctx, tools=None, **options):
            return Stream(self, chat_ctx=chat_ctx, tools=tools or [], conn_options=DEFAULT_API_CONNECT_OPTIONS)

    async with AgentSession(llm=Scripted(), vad=None, turn_handling={"turn_detection": "manual"}) as session:
        await session.start(GuardedAgent(chat, await chat.actions()))
        run = await session.run(user_input=QUESTION)
    return [event.item.text_content for event in run.events if event.type == "message"], seen


perform(play)
