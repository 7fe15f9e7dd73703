// One conversation with a customer: its writes, and the guard on its replies.
import type { CheckOptions, EffectCalls, EffectOptions, SubmitOptions, Submitted } from "./effects.js";
import { GatewayError, Unreachable } from "./errors.js";
import { type PerformOptions, type Write, performer } from "./performing.js";
import { type CheckContext, Reply } from "./reply.js";
import type * as api from "./schema.js";
import { NO_ANSWER, type ToolResult, callKey, parsed, refusal, resultOf } from "./tools.js";
import { path } from "./wire.js";

export interface ConversationOptions extends Pick<EffectOptions, "customer" | "account"> {
  /** How long a submit or a tool call waits for its effect to settle. */
  waitMs?: number;
  /** With no gateway to check a reply, `hold` (the default) throws Unreachable, and `send` lets it out unchecked. */
  ifUnreachable?: "hold" | "send";
  /** The `twins` of an earlier object for the same conversation. */
  twins?: Iterable<string>;
}

export type ReplyOptions = CheckContext & { record?: boolean };

export class Conversation {
  /** Effects of other conversations that this one asked for again, and so may speak of. */
  readonly twins: string[];
  #actions?: api.ActionOffer[];

  constructor(
    private readonly gateway: EffectCalls,
    readonly id: string,
    private readonly options: ConversationOptions = {},
  ) {
    this.twins = [...(options.twins ?? [])];
  }

  /** The actions to offer to the model. They are fetched once. */
  async actions(): Promise<api.ActionOffer[]> {
    return (this.#actions ??= await this.gateway.actions());
  }

  /** Submits in this conversation, and asks for a person if the claim says to. */
  async submit(action: string, input: object = {}, options: SubmitOptions = {}): Promise<Submitted> {
    const { customer, account, waitMs } = this.options;
    const all = { customer, account, waitMs, ...options, conversation: this.id };
    const effect = await this.gateway.submit(action, input, all);
    if (effect.conversation !== this.id && !this.twins.includes(effect.id)) this.twins.push(effect.id);
    if (effect.claim.next_action !== "request_handoff") return effect;
    try {
      return { ...effect, ...(await this.gateway.handoff(effect)) };
    } catch (error) {
      // The effect exists, so this must not pass for a refusal of the submit.
      this.gateway.wire.warn(`No handoff was opened for ${effect.id}.`, error);
      return effect;
    }
  }

  /** Carries out a model's tool call. Give the result to the model as JSON: it has a `claim` or an `error`. */
  async callTool(name: string, input: unknown, callId: string): Promise<ToolResult> {
    const values = parsed(input);
    if (!values) return refusal("The arguments must be a JSON object.");
    try {
      const action = (await this.actions()).find((one) => one.tool_name === name)?.name ?? name;
      const key = await callKey(this.id, callId, action, values);
      return resultOf(await this.submit(action, values, { key }), values);
    } catch (error) {
      if (error instanceof Unreachable) {
        this.gateway.wire.warn("A tool call got no answer.", error);
        return { error: NO_ANSWER };
      }
      if (!(error instanceof GatewayError) || error.status !== 422 || error.code === "idempotency_key_reused")
        throw error;
      return refusal(error.detail);
    }
  }

  /** As `Readback.performs`, in this conversation. */
  performs<Input extends object, Result>(
    action: string,
    write: Write<Input, Result>,
    options: PerformOptions<Input, Result> = {},
  ) {
    return performer(this.gateway, this, action, write, options);
  }

  /** One claim over the conversation's effects. A conversation with none is a 404. */
  async claim(): Promise<api.ConversationClaim> {
    return this.gateway.wire.call("GET", path("conversations", this.id, "claim"));
  }

  /** Asks for a person, with no write behind the request. */
  async handoff(note?: string, options: api.ConversationHandoffRequest = {}) {
    return this.#case({ note, customer: this.options.customer, ...options });
  }

  /** The handoff as it is now. A conversation with none is a 404. */
  async case(): Promise<api.ConversationCase> {
    return this.gateway.wire.call("GET", path("conversations", this.id, "handoff"));
  }

  /** For an operator's key. `owner` names the person in your own help desk. */
  async acceptHandoff(owner?: string) {
    return this.#case({ owner }, "accept");
  }

  async releaseHandoff(note?: string) {
    return this.#case({ note }, "release");
  }

  async closeHandoff(note: string) {
    return this.#case({ note }, "close");
  }

  /** The gateway's verdict on a draft, sentence by sentence. */
  async check(message: string, options: CheckOptions = {}): Promise<api.CheckResult> {
    return this.gateway.check(message, { ...(await this.#about()), ...options });
  }

  /**
   * The draft, with true sentences in place of any others. It is recorded as told to the customer.
   * If you may yet not send it, pass `record: false`, and call `record` once you have.
   */
  async reply(draft: string, { record = true, ...context }: ReplyOptions = {}): Promise<string> {
    const reply = this.startReply(context);
    const safe = await reply.safe(draft);
    if (record) await reply.record();
    return safe;
  }

  /** Stores what the customer was told, so that a correction is owed if it turns out untrue. */
  async record(message: string, context: CheckContext = {}): Promise<void> {
    await this.startReply(context).record(message);
  }

  /** Takes a model's tokens, and gives sentences that are safe to say. What it gave is recorded when it ends. */
  async *stream(
    tokens: AsyncIterable<string> | Iterable<string>,
    { record = true, ...context }: ReplyOptions = {},
  ): AsyncGenerator<string, void> {
    const reply = this.startReply(context);
    try {
      for await (const token of tokens) yield* reply.take(token);
      yield* reply.take("", true);
    } finally {
      if (record) await reply.record();
    }
  }

  /** The guard behind `stream`, for an adapter whose tokens are mixed with other things. */
  startReply(context: CheckContext = {}): Reply {
    const goOn = (error: Unreachable) => this.gateway.wire.warn("A reply goes out unchecked or unrecorded.", error);
    return new Reply(
      (message, options) => this.check(message, { ...context, ...options }),
      this.options.ifUnreachable === "send" ? goOn : undefined,
    );
  }

  /** A check takes a conversation or a list, so with twins from elsewhere the list is spelled out. */
  async #about(): Promise<CheckOptions> {
    if (!this.twins.length) return { conversation: this.id };
    const claim = await this.claim().catch((error) => {
      if (!(error instanceof GatewayError && error.status === 404)) throw error;
    });
    const parts = claim?.parts.filter((part) => part.counts || part.correction) ?? [];
    return { effects: [...parts.map((part) => part.effect), ...this.twins] };
  }

  #case(body: object, ...verb: string[]): Promise<api.ConversationCase> {
    const target = path("conversations", this.id, "handoff", ...verb);
    return this.gateway.wire.call("POST", target, { body, repeatable: !verb.length });
  }
}
