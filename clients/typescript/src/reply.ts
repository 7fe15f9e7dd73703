// The guard on one reply, which may arrive a token at a time.
import type { CheckOptions } from "./effects.js";
import { Unreachable } from "./errors.js";
import type { CheckResult } from "./schema.js";
import { MAX_MESSAGE_CHARS, cut, tail } from "./sentences.js";

export type CheckContext = Pick<CheckOptions, "customer_message" | "facts" | "language">;
type Check = (message: string, options: CheckOptions) => Promise<CheckResult>;

export class Reply {
  #said = "";
  #waiting = "";
  #unchecked = false;

  /** With `goOn`, an outage is passed to it, and the rest of the reply goes unchecked. */
  constructor(
    private readonly check: Check,
    private readonly goOn?: (error: Unreachable) => void,
  ) {}

  /** Takes a token, and gives what has become safe to say. `ended` says that its sentence is over. */
  async *take(token: string, ended = false): AsyncGenerator<string, void> {
    this.#waiting += token;
    while (this.#waiting) {
      const fits = ended && this.#waiting.length <= MAX_MESSAGE_CHARS;
      const [ready, rest] = fits ? [this.#waiting, ""] : cut(this.#waiting);
      if (!ready) return;
      this.#waiting = rest;
      const safe = await this.safe(ready, true);
      if (safe) yield safe;
    }
  }

  /** The text, with true sentences in place of any others. It counts as said. */
  async safe(text: string, streamed = false): Promise<string> {
    const already_said = streamed || this.#said ? tail(this.#said) : undefined;
    const checked = text.trim() ? await this.#checked(text, { already_said }) : undefined;
    if (checked && checked.verdict !== "supported") {
      // An empty suggestion means that the true sentence has been said already.
      text = checked.suggestion ? checked.suggestion + text.slice(text.trimEnd().length) : "";
    }
    this.#said += text;
    return text;
  }

  async record(message = this.#said): Promise<void> {
    for (let rest = message.trim(), part; rest;) {
      [part, rest] = rest.length <= MAX_MESSAGE_CHARS ? [rest, ""] : cut(rest);
      await this.#checked(part, { record: true });
    }
  }

  /** One outage is waited out once for a reply, not once for each sentence. */
  async #checked(text: string, options: CheckOptions): Promise<CheckResult | undefined> {
    if (this.#unchecked) return undefined;
    try {
      return await this.check(text, options);
    } catch (error) {
      if (!(error instanceof Unreachable && this.goOn)) throw error;
      this.goOn(error);
      this.#unchecked = true;
      return undefined;
    }
  }
}
