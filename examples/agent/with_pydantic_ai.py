"""Pydantic AI. `chat` is `AsyncReadback().conversation(...)`."""

from pydantic_ai import Agent

from readback_client.adapters.pydantic_ai import guard, tools


async def answer(chat, model, message):
    agent = Agent(model, tools=await tools(chat))
    agent.output_validator(guard(chat))
    return (await agent.run(message)).output


async def answer_in_sentences(chat, model, message):
    async with Agent(model, tools=await tools(chat)).run_stream(message) as run:
        async for sentence in chat.stream(run.stream_text(delta=True), customer_message=message):
            yield sentence
