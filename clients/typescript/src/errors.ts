// What the client throws, and what a wrapped function may throw to it.
import type { Problem } from "./schema.js";

/** The gateway refused the request, which therefore stored and sent nothing. */
export class GatewayError extends Error {
  override name = "GatewayError";
  readonly code: string;
  readonly detail: string;

  constructor(
    readonly status: number,
    readonly problem: Problem,
  ) {
    super(`${problem.detail} (${status} ${problem.code})`);
    this.code = problem.code;
    this.detail = problem.detail;
  }
}

/** No usable answer came. This never means that the request failed: it may have been carried out. */
export class Unreachable extends Error {
  override name = "Unreachable";
  /** After a submit, the idempotency key to submit again with. */
  key?: string;
  /** After a function under `performs` has run, what it returned. */
  result?: unknown;
}

/** For a function under `performs`: the provider answered, and certainly did not carry out the write. */
export class Refused extends Error {
  override name = "Refused";
}

/** For a function under `performs`: the write certainly never left. */
export class NotSent extends Error {
  override name = "NotSent";
}
