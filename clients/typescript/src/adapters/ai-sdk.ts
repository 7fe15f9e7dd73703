// For Vercel's AI SDK.
import { type LanguageModelMiddleware, type ToolSet, dynamicTool, jsonSchema } from "ai";
import type { Conversation } from "../conversation.js";
import type { CheckContext, Reply } from "../reply.js";

type WrapStream = NonNullable<LanguageModelMiddleware["wrapStream"]>;
type CallOptions = Parameters<WrapStream>[0]["params"];
type Part = Awaited<ReturnType<WrapStream>>["stream"] extends ReadableStream<infer One> ? One : never;

/** The key's actions, for the `tools` of `generateText` or `streamText`. */
export async function tools(chat: Conversation): Promise<ToolSet> {
  const entries = (await chat.actions()).map(({ tool_name, tools: { anthropic } }) => [
    tool_name,
    dynamicTool({
      description: anthropic.description as string,
      inputSchema: jsonSchema(anthropic.input_schema as Parameters<typeof jsonSchema>[0]),
      execute: (input, { toolCallId }) => chat.callTool(tool_name, input, toolCallId),
    }),
  ]);
  return Object.fromEntries(entries);
}

/** For `wrapLanguageModel`. It mends the model's text, whole or streamed, before the SDK or its history sees it. */
export function guard(chat: Conversation, context: CheckContext = {}): LanguageModelMiddleware {
  const start = (params: CallOptions) => chat.startReply({ customer_message: lastAsked(params), ...context });
  // Structured output is data for the program, and not words for the customer.
  const isData = (params: CallOptions) => params.responseFormat?.type === "json";
  return {
    specificationVersion: "v4",
    async wrapGenerate({ doGenerate, params }) {
      const result = await doGenerate();
      if (isData(params)) return result;
      const reply = start(params);
      const content = [];
      for (const part of joined(result.content)) {
        content.push(part.type === "text" ? { ...part, text: await reply.safe(part.text) } : part);
      }
      await reply.record();
      return { ...result, content };
    },
    async wrapStream({ doStream, params }) {
      const result = await doStream();
      return isData(params) ? result : { ...result, stream: streamOf(mended(result.stream, start(params))) };
    },
  };
}

function lastAsked({ prompt }: CallOptions): string | undefined {
  const parts = prompt.findLast((message) => message.role === "user")?.content ?? [];
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n") || undefined;
}

/** A provider may end a part in mid-sentence, as it does around a citation. */
function joined<One extends { type: string; text?: string }>(parts: One[]): One[] {
  const whole: One[] = [];
  for (const part of parts) {
    const last = whole.at(-1);
    if (last?.type === "text" && part.type === "text")
      whole[whole.length - 1] = { ...last, text: last.text! + part.text! };
    else whole.push(part);
  }
  return whole;
}

async function* mended(parts: AsyncIterable<Part>, reply: Reply): AsyncGenerator<Part, void> {
  // For the same reason a text's end is held back until something other than text follows.
  let open: string | undefined;
  let ending: Part | undefined;
  async function* say(token: string, ended = false): AsyncGenerator<Part> {
    for await (const delta of reply.take(token, ended)) yield { type: "text-delta", id: open!, delta };
  }
  async function* end(): AsyncGenerator<Part> {
    if (open === undefined) return;
    yield* say("", true);
    yield { ...ending, type: "text-end", id: open };
    open = ending = undefined;
  }
  try {
    for await (const part of parts) {
      if (part.type === "text-start" || part.type === "text-delta") {
        if (open === undefined)
          yield { ...(part.type === "text-start" && part), type: "text-start", id: (open = part.id) };
        if (part.type === "text-delta") yield* say(part.delta);
      } else if (part.type === "text-end") {
        ending = part;
      } else {
        if (part.type === "finish" || part.type.startsWith("tool-")) yield* end();
        yield part;
      }
    }
    yield* end();
  } finally {
    await reply.record();
  }
}

function streamOf<One>(source: AsyncGenerator<One, void>): ReadableStream<One> {
  return new ReadableStream({
    async pull(controller) {
      const next = await source.next();
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
    async cancel() {
      await source.return();
    },
  });
}
