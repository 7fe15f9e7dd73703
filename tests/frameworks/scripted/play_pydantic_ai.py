import json

import with_pydantic_ai
from plays import CALL_IDS, perform, pieces, tokens_of
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import DeltaToolCall, FunctionModel


async def play(chat, entry, arguments, draft):
    seen = []

    def next_call(messages):
        seen[:] = [part.content for one in messages for part in one.parts if isinstance(part, ToolReturnPart)]
        return CALL_IDS[len(seen) :]

    def whole(messages, info):
        left = next_call(messages)
        return ModelResponse([ToolCallPart("book", arguments, left[0]) if left else TextPart(draft)])

    async def streamed(messages, info):
        left = next_call(messages)
        for piece in (
            [{0: DeltaToolCall("book", json.dumps(arguments), tool_call_id=left[0])}] if left else tokens_of(draft)
        ):
            yield piece

    return await pieces(with_pydantic_ai, entry, chat, FunctionModel(whole, stream_function=streamed)), seen


perform(play)
