// What an agent's or an operator's key can do.
import { GatewayError, Unreachable } from "./errors.js";
import type * as api from "./schema.js";
import { type ClientOptions, type Query, Wire, path, sleep } from "./wire.js";

export const DEFAULT_WAIT_MS = 3000;
export const PAUSE_MS = 100;
const MAX_POLL_MS = 30_000;

export type EffectOrId = { id: string } | string;
export type EffectOptions = Omit<api.EffectRequest, "action" | "input">;
export type SubmitOptions = EffectOptions & { key?: string; waitMs?: number };
export type CheckOptions = Omit<api.CheckRequest, "message">;
export type Submitted = api.Effect & {
  /** The same thing had been asked for under another key. This is that effect, and the request made no new one. */
  twin: boolean;
};

const onEffect = (effect: EffectOrId, ...rest: string[]) =>
  path("effects", typeof effect === "string" ? effect : effect.id, ...rest);
/** Nothing more will happen unless someone acts. */
const isAtRest = (effect: api.Effect) =>
  effect.settled || effect.status === "awaiting_approval" || (effect.by_caller && effect.reason === "ready");

export class EffectCalls {
  /** Makes any request, with the client's key and its repeats. */
  readonly wire: Wire;

  constructor(options: ClientOptions = {}) {
    this.wire = new Wire(options);
  }

  /** The actions that this key may use, each with its definition as a model's tool. */
  async actions(): Promise<api.ActionOffer[]> {
    return (await this.wire.call<api.ActionList>("GET", path("actions"))).data;
  }

  /**
   * Records an effect, and waits up to `waitMs` for it to settle. A result never means done: read `claim`.
   * If the same thing has been asked for before, the result is that effect, with `twin` set.
   */
  async submit(action: string, input: object = {}, options: SubmitOptions = {}): Promise<Submitted> {
    const { key = crypto.randomUUID(), waitMs = DEFAULT_WAIT_MS, ...rest } = options;
    const end = performance.now() + waitMs;
    const request = { body: { action, input, ...rest }, key, waitMs: Math.min(waitMs, MAX_POLL_MS) };
    try {
      const effect = await this.wire.call<api.Effect>("POST", path("effects"), request).then(
        (made) => ({ ...made, twin: false }),
        (error) => {
          if (!(error instanceof GatewayError && error.code === "duplicate_effect")) throw error;
          return { ...error.problem.existing!, twin: true };
        },
      );
      if (isAtRest(effect) || !(effect.twin || waitMs > MAX_POLL_MS)) return effect;
      return { ...effect, ...(await this.wait(effect, end - performance.now())) };
    } catch (error) {
      if (error instanceof Unreachable) error.key = key;
      throw error;
    }
  }

  /** What a submit would send, and what would hold it. Stores and writes nothing. */
  async preview(action: string, input: object = {}, options: EffectOptions = {}): Promise<api.Preview> {
    return this.wire.call("POST", path("effects", "preview"), { body: { action, input, ...options } });
  }

  /** The effect as it is now. */
  async effect(effect: EffectOrId): Promise<api.Effect> {
    return this.wire.call("GET", onEffect(effect));
  }

  /** The effect once it has settled, needs approval or may be permitted, or as it is after `ms`. */
  async wait(effect: EffectOrId, ms = MAX_POLL_MS): Promise<api.Effect> {
    const end = performance.now() + ms;
    for (;;) {
      const waitMs = Math.min(Math.max(end - performance.now(), 0), MAX_POLL_MS);
      const now = await this.wire.call<api.Effect>("GET", onEffect(effect), { waitMs });
      if (isAtRest(now) || performance.now() >= end) return now;
      // A gateway that is shutting down answers at once.
      await sleep(PAUSE_MS);
    }
  }

  /** A page of effects, newest first. For the next, pass its `cursor` as `after`. */
  async effects(filters: Query = {}): Promise<api.EffectPage> {
    return this.wire.call("GET", path("effects"), { query: filters });
  }

  /** All that was sent and observed, oldest first. */
  async evidence(effect: EffectOrId): Promise<api.Evidence[]> {
    const entries: api.Evidence[] = [];
    for (let after: string | null = null; ;) {
      const page: api.EvidencePage = await this.wire.call("GET", onEffect(effect, "events"), { query: { after } });
      entries.push(...page.data);
      if (page.next === null) return entries;
      after = page.cursor;
    }
  }

  /** A signed account of what was asked, observed and told. */
  async receipt(effect: EffectOrId): Promise<api.Receipt> {
    return this.wire.call("GET", onEffect(effect, "receipt"));
  }

  /** Reads the provider back now. This never writes. */
  async recheck(effect: EffectOrId): Promise<api.Effect> {
    return this.wire.call("POST", onEffect(effect, "recheck"));
  }

  /** Withdraws an effect that is not yet sent. */
  async cancel(effect: EffectOrId, note?: string) {
    return this.#once(onEffect(effect, "cancel"), { note });
  }

  /** Asks for a person. Announce a transfer only once the claim's class is `transferred`. */
  async handoff(effect: EffectOrId, note?: string): Promise<api.Effect> {
    return this.wire.call("POST", onEffect(effect, "handoff"), { body: { note } });
  }

  /** Judges a draft reply against its `effects` or its `conversation`. */
  async check(message: string, options: CheckOptions): Promise<api.CheckResult> {
    return this.wire.call("POST", path("claims", "check"), { body: { message, ...options } });
  }

  /** Leave to make a `by_caller` effect's write. It is given once, so a repeat cannot lead to a second write. */
  async permit(effect: EffectOrId): Promise<api.PermitView> {
    return this.wire.call("POST", onEffect(effect, "permit"));
  }

  /** Says how a permitted write went. The gateway then reads it back. */
  async report(effect: EffectOrId, report: api.ReportRequest): Promise<api.Effect> {
    return this.wire.call("POST", onEffect(effect, "report"), { body: report });
  }

  // The rest need an operator's key.

  async approve(effect: EffectOrId, note?: string) {
    return this.#once(onEffect(effect, "approve"), { note });
  }

  async deny(effect: EffectOrId, note?: string) {
    return this.#once(onEffect(effect, "deny"), { note });
  }

  /** Records the operator's word on an effect that the gateway could not settle. */
  async resolve(effect: EffectOrId, outcome: api.ResolveRequest["outcome"], note: string) {
    return this.#once(onEffect(effect, "resolve"), { outcome, note });
  }

  async acceptHandoff(effect: EffectOrId) {
    return this.#once(onEffect(effect, "handoff", "accept"), {});
  }

  async releaseHandoff(effect: EffectOrId, note?: string) {
    return this.#once(onEffect(effect, "handoff", "release"), { note });
  }

  async closeHandoff(effect: EffectOrId, note: string) {
    return this.#once(onEffect(effect, "handoff", "close"), { note });
  }

  /** Removes what is personal from the effects with this `customer.id`, or with none and one of `contacts`. */
  async erase(customer: string, contacts: string[] = []): Promise<api.Erasure> {
    return this.wire.call("POST", path("customers", customer, "erase"), { body: { contacts } });
  }

  /** An act whose answer was lost is not repeated, as a second one would be refused. */
  #once(target: string, body: object): Promise<api.Effect> {
    return this.wire.call("POST", target, { body, repeatable: false });
  }
}
