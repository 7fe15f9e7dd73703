// As plays.py, for Vercel's AI SDK. The draft comes in two parts that meet in mid-sentence.
import { simulateReadableStream } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { Readback, Unreachable } from "readback-client";
import * as example from "./with_ai_sdk.mts";

const usage = { inputTokens: {}, outputTokens: {} };

function heldBack(error) {
  if (!(error instanceof Unreachable)) throw error;
  return [[], []];
}

async function play({ id, wait, entry, input, draft }) {
  let seen;
  function next({ prompt }) {
    seen = prompt.filter((one) => one.role === "tool").flatMap((one) => one.content.map((part) => part.output.value));
    const call = {
      type: "tool-call",
      toolCallId: `call_${seen.length}`,
      toolName: "book",
      input: JSON.stringify(input),
    };
    const texts = [draft.slice(0, -9), draft.slice(-9)].map((text) => ({ type: "text", text }));
    const [content, unified] = seen.length < 2 ? [[call], "tool-calls"] : [texts, "stop"];
    return { content, finishReason: { unified }, usage, warnings: [] };
  }
  const streamed = (part, id) =>
    part.type !== "text"
      ? [part]
      : [
          { type: "text-start", id },
          ...(part.text.match(/.{1,3}/g) ?? []).map((delta) => ({ type: "text-delta", id, delta })),
          { type: "text-end", id },
        ];
  const model = new MockLanguageModelV4({
    doGenerate: async (options) => next(options),
    async doStream(options) {
      const { content, finishReason } = next(options);
      const chunks = [
        ...content.flatMap((part, at) => streamed(part, `t${at}`)),
        { type: "finish", finishReason, usage },
      ];
      return { stream: simulateReadableStream({ chunks }) };
    },
  });
  const chat = new Readback().conversation(id, { waitMs: wait * 1000 });
  const answer = await example[entry](chat, model, "So is my repair booked?");
  return [typeof answer === "string" ? [answer] : await Array.fromAsync(answer), seen];
}

console.log(JSON.stringify(await Promise.all(JSON.parse(process.argv[2]).map((one) => play(one).catch(heldBack)))));
