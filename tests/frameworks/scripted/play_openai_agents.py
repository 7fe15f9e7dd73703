import json

import with_openai_agents
from agents import set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call
from plays import CALL_IDS, perform, pieces


async def play(chat, entry, arguments, draft):
    calls = [[function_call("book", json.dumps(arguments), call_id=call_id)] for call_id in CALL_IDS]
    model = ScriptedModel([*calls, [assistant_message(draft)]])
    said = await pieces(with_openai_agents, entry, chat, model)
    return said, [json.loads(item["output"]) for item in model.last_call.input if "output" in item]


set_tracing_disabled(True)
perform(play)
