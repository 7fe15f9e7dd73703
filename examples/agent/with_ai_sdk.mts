// Vercel's AI SDK. `chat` is `new Readback().conversation(...)`.
import { generateText, isStepCount, streamText, wrapLanguageModel } from "ai";
import type { Conversation } from "readback-client";
import { guard, tools } from "readback-client/ai-sdk";

type Model = Parameters<typeof wrapLanguageModel>[0]["model"];

async function guarded(chat: Conversation, model: Model) {
  return {
    model: wrapLanguageModel({ model, middleware: guard(chat) }),
    tools: await tools(chat),
    stopWhen: isStepCount(5),
  };
}

export async function answer(chat: Conversation, model: Model, prompt: string) {
  return (await generateText({ ...(await guarded(chat, model)), prompt })).text;
}

export async function answerInSentences(chat: Conversation, model: Model, prompt: string) {
  return streamText({ ...(await guarded(chat, model)), prompt }).textStream;
}
