"""LangChain. `chat` is `Readback().conversation(...)`, or for `ainvoke` the same from AsyncReadback."""

from langchain.agents import create_agent

from readback_client.adapters.langchain import ReadbackMiddleware


def answer(chat, model, message):
    agent = create_agent(model, middleware=[ReadbackMiddleware(chat, chat.actions())])
    return agent.invoke({"messages": [message]})["messages"][-1].text


async def answer_async(chat, model, message):
    agent = create_agent(model, middleware=[ReadbackMiddleware(chat, await chat.actions())])
    return (await agent.ainvoke({"messages": [message]}))["messages"][-1].text
