// A model's tool call as a submit, and the effect as what the model is told.
import type { Submitted } from "./effects.js";
import type { Claim } from "./schema.js";
import { type Json, toJson } from "./wire.js";

export type ToolResult =
  | { effect: string; claim: Claim; correction?: string; repeated?: true; not_applied?: string[]; notice?: string }
  | { error: string };

export const NO_ANSWER =
  "No answer came, so it is unknown whether this was carried out. " +
  "Do not say that it is done, that it failed, or that it is safe to try again.";
const REPEATED = "This had been asked for before, so nothing new was sent. The claim is about the earlier request.";

const isObject = (value: unknown): value is Json => typeof value === "object" && !!value && !Array.isArray(value);

/** Equal values are spelled the same, whatever the order of their keys. */
export const spelled = (value: unknown) =>
  JSON.stringify(value, (_, item) =>
    isObject(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item,
  );

/** The id alone will not do: some models number their calls from zero in every turn. */
export async function callKey(conversation: string, callId: string, action: string, input: Json): Promise<string> {
  const call = new TextEncoder().encode(spelled([conversation, callId, action, input]));
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", call), 0, 16);
  return `call-${Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

/** Undefined unless the arguments are a JSON object. */
export function parsed(input: unknown): Json | undefined {
  try {
    const values = JSON.parse(toJson(typeof input === "string" ? JSON.parse(input.trim() || "{}") : input));
    return isObject(values) ? values : undefined;
  } catch {
    return undefined;
  }
}

export const refusal = (cause: string): ToolResult => ({ error: `This call sent nothing. ${cause}` });

export function resultOf(effect: Submitted, input: Json): ToolResult {
  const not_applied = Object.keys(input).filter((name) => spelled(effect.input[name]) !== spelled(input[name]));
  return {
    effect: effect.id,
    claim: effect.claim,
    ...(effect.correction && { correction: effect.correction }),
    ...(effect.twin && { repeated: true, not_applied, notice: REPEATED }),
  };
}
