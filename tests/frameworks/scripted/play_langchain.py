import json

import with_langchain
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from plays import CALL_IDS, QUESTION, perform

from readback_client import Readback


class Scripted(FakeMessagesListChatModel):
    seen: list = []

    def bind_tools(self, tools, **options):
        assert convert_to_openai_tool(tools[0])["function"]["parameters"]["required"] == ["branch", "slot"]
        return self

    def _generate(self, messages, *args, **options):
        self.seen = [json.loads(one.content) for one in messages if isinstance(one, ToolMessage)]
        return super()._generate(messages, *args, **options)


async def play(chat, entry, arguments, draft):
    calls = [AIMessage("", tool_calls=[{"name": "book", "args": arguments, "id": call_id}]) for call_id in CALL_IDS]
    if entry == "answer":
        model = Scripted(responses=[*calls, AIMessage(draft)])
        with Readback() as gateway:
            return [with_langchain.answer(gateway.conversation(chat.id, **chat._options), model, QUESTION)], model.seen
    blocks = [
        {"type": "reasoning", "reasoning": "Hm."},
        *({"type": "text", "text": part} for part in (draft[:9], draft[9:])),
    ]
    model = Scripted(responses=[*calls, AIMessage(blocks)])
    return [await with_langchain.answer_async(chat, model, QUESTION)], model.seen


perform(play)
