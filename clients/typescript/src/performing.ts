// Puts a function that writes through the caller's own SDK between a permit and a report.
import { DEFAULT_WAIT_MS, PAUSE_MS, type EffectCalls, type Submitted } from "./effects.js";
import { GatewayError, NotSent, Refused, Unreachable } from "./errors.js";
import type { PermitView, ReportRequest } from "./schema.js";
import { spelled } from "./tools.js";
import { sleep } from "./wire.js";

const MAX_DETAIL_CHARS = 500;

export type Write<Input, Result> = (input: Input, permit: { marker: string }) => Result | Promise<Result>;
export type WithResult<Result> = Submitted & {
  /** What the function returned, if it ran. */
  result?: Result;
};

export interface PerformOptions<Input, Result> {
  /** Takes the provider's id for the record from what the function returned. */
  reference?: (result: Result) => string | number | null | undefined;
  /** Makes the idempotency key from the input. */
  key?: (input: Input) => string;
  /** Whether this error means that the provider certainly did not carry out the write. */
  refused?: (error: unknown) => boolean;
  /** Whether this error means that the write certainly never left. */
  notSent?: (error: unknown) => boolean;
  /** How long to wait for the gates, and then for the read-back. */
  waitMs?: number;
}

type Report = Omit<ReportRequest, "token">;

export function performer<Input extends object, Result>(
  gateway: EffectCalls,
  submitter: Pick<EffectCalls, "submit">,
  action: string,
  write: Write<Input, Result>,
  options: PerformOptions<Input, Result>,
): (input: Input) => Promise<WithResult<Result>> {
  const { waitMs = DEFAULT_WAIT_MS } = options;

  function failure(error: unknown): Report {
    if (error instanceof Refused || options.refused?.(error)) {
      const message = error instanceof Error ? error.message : String(error);
      return { outcome: "refused", detail: [...message].slice(0, MAX_DETAIL_CHARS).join("") || undefined };
    }
    // Only a provider's refusal is meant for the customer. Other errors may quote addresses and credentials.
    if (error instanceof NotSent || options.notSent?.(error)) return { outcome: "not_sent" };
    gateway.wire.warn(`The write of ${action} threw, so its outcome is unknown.`, error);
    return { outcome: "unknown" };
  }

  /** An error is not passed on: a framework would tell the model that the tool failed, which nobody knows. */
  async function attempt(input: Input, { marker, expires_at }: PermitView): Promise<[Report, Result?]> {
    if (Date.now() >= Date.parse(expires_at)) {
      gateway.wire.warn(
        `The permit for ${action} came expired: the network is slow, or this clock is ahead.`,
        expires_at,
      );
      return [{ outcome: "not_sent" }];
    }
    let result: Result;
    try {
      result = await write(input, { marker });
    } catch (error) {
      return [failure(error)];
    }
    try {
      return [{ outcome: "accepted", reference: options.reference?.(result)?.toString() }, result];
    } catch (error) {
      gateway.wire.warn(`The write of ${action} returned, and its reference could not be read.`, error);
      return [{ outcome: "unknown" }, result];
    }
  }

  async function reported(id: string, token: string, report: Report) {
    try {
      const effect = await gateway.report(id, { token, ...report });
      // A write that never left is queued again, and nothing more will happen until the function is called again.
      if (effect.status === "queued") return effect;
    } catch (error) {
      if (!(error instanceof GatewayError)) throw error;
      // The write has been tried, so this must not look like its failure. The gateway looks it up by itself.
      gateway.wire.warn(`The report on ${id} was not taken.`, error);
    }
    return gateway.wait(id, waitMs);
  }

  return async (input) => {
    let effect = await submitter.submit(action, input, { key: options.key?.(input), waitMs: 0, by_caller: true });
    const end = performance.now() + waitMs;
    // A twin's permit covers the twin's input, and no other.
    while (
      effect.by_caller &&
      effect.status === "queued" &&
      !(effect.twin && spelled(effect.input) !== spelled(input))
    ) {
      const permit = await gateway.permit(effect).catch((error) => {
        if (!(error instanceof GatewayError && error.status === 409)) throw error;
      });
      if (permit) {
        const [report, result] = await attempt(input, permit);
        try {
          return { ...(await reported(effect.id, permit.token, report)), twin: false, result };
        } catch (error) {
          if (error instanceof Unreachable) error.result = result;
          throw error;
        }
      }
      if (performance.now() >= end) break;
      await sleep(PAUSE_MS);
      effect = { ...effect, ...(await gateway.wait(effect, end - performance.now())) };
    }
    return { ...effect, ...(await gateway.wait(effect, end - performance.now())) };
  };
}
