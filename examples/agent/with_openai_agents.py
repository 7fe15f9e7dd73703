"""The OpenAI Agents SDK. `chat` is `AsyncReadback().conversation(...)`."""

from agents import Agent, Runner

from readback_client.adapters.openai_agents import tokens, tools


async def answer(chat, model, message):
    agent = Agent(name="Support", model=model, tools=await tools(chat))
    run = await Runner.run(agent, message)
    return await chat.reply(run.final_output, customer_message=message)


async def answer_in_sentences(chat, model, message):
    agent = Agent(name="Support", model=model, tools=await tools(chat))
    async for sentence in chat.stream(tokens(Runner.run_streamed(agent, message)), customer_message=message):
        yield sentence
