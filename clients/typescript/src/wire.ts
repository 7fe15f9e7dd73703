// One request to the gateway: how it is spelled, when it is repeated, and what its answer means.
import { GatewayError, Unreachable } from "./errors.js";
import type { Problem } from "./schema.js";

const JSON_LINES = "application/jsonl";
const FIRST_PAUSE_MS = 100;
const MAX_PAUSE_MS = 2000;
const NEVER_LEFT = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];

export type Json = Record<string, unknown>;
export type Query = Record<string, string | number | boolean | null | undefined>;

export interface ClientOptions {
  /** By default READBACK_URL. */
  url?: string;
  /** By default READBACK_TOKEN. */
  token?: string;
  /** How long one try may take, on top of any wait that the request asks for. By default 10,000. */
  timeoutMs?: number;
  /** How long a failed request is repeated, on top of that wait. By default 15,000. */
  repeatForMs?: number;
  fetch?: typeof fetch;
  /** Is told of the failures that the client goes on past. By default `console.warn`. */
  warn?: (message: string, error: unknown) => void;
}

interface CallOptions {
  body?: object;
  query?: Query;
  key?: string;
  waitMs?: number;
  /** If false, the request is tried again only while it provably has not left. */
  repeatable?: boolean;
}

export const sleep = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));

/** Each part stays one segment, whatever it holds. */
export function path(...parts: string[]): string {
  const unfit = parts.find((part) => ["", ".", ".."].includes(part));
  if (unfit !== undefined) throw new TypeError(`"${unfit}" cannot be a name or an id.`);
  return `/v1/${parts.map(encodeURIComponent).join("/")}`;
}

/** JSON.stringify alone would send NaN, such as a miscalculated amount, as null. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, (name, item) => {
    if (typeof item === "number" && !Number.isFinite(item))
      throw new TypeError(`${name} is ${item}, not a JSON number.`);
    return item;
  });
}

function setting(value: string | undefined, name: string): string {
  const variable = `READBACK_${name.toUpperCase()}`;
  const found = (value ?? globalThis.process?.env[variable] ?? "").trim();
  if (!found) throw new TypeError(`Pass \`${name}\`, or set ${variable}.`);
  return found;
}

/** A header holds bytes, and the gateway reads them as UTF-8. */
function keyHeader(key: string): string {
  if (!key.trim() || /\p{Cc}/u.test(key)) {
    throw new TypeError("An idempotency key is made of printable characters, and is not blank.");
  }
  return Array.from(new TextEncoder().encode(key.trim()), (byte) => String.fromCharCode(byte)).join("");
}

/** Undefined if this is no answer of the gateway's, such as a proxy's error page. */
function parsed(response: Response, text: string): Json | undefined {
  if (response.status === 204) return {};
  try {
    if (response.headers.get("content-type")?.startsWith(JSON_LINES)) {
      const lines = text
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line));
      // An export that was cut short lacks its last line.
      return lines.pop().type === "end" ? { lines } : undefined;
    }
    const body = JSON.parse(text);
    return typeof body === "object" && body && (response.ok || (body.code && body.detail)) ? body : undefined;
  } catch {
    return undefined;
  }
}

export class Wire {
  readonly warn: (message: string, error: unknown) => void;
  readonly #url: string;
  readonly #token: string;
  readonly #options: ClientOptions;

  constructor(options: ClientOptions) {
    this.#url = setting(options.url, "url").replace(/\/+$/, "");
    this.#token = setting(options.token, "token");
    this.#options = options;
    this.warn = options.warn ?? console.warn;
    if (!/^https?:\/\//i.test(this.#url)) {
      throw new TypeError(`The gateway's URL must start with http:// or https://, and is "${this.#url}".`);
    }
    if (/[^ -~]/.test(this.#token)) throw new TypeError("The token has a character that no token has.");
  }

  async call<T = Json>(method: string, target: string, options: CallOptions = {}): Promise<T> {
    const { waitMs = 0, repeatable = true } = options;
    const { timeoutMs = 10_000, repeatForMs = 15_000, fetch: send = fetch } = this.#options;
    const [url, request] = this.#request(method, target, options);
    const end = performance.now() + waitMs + repeatForMs;
    let inDoubt = false;
    let cause: string;
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, MAX_PAUSE_MS)) {
      let askedPause = 0;
      try {
        const response = await send(url, { ...request, signal: AbortSignal.timeout(Math.ceil(timeoutMs + waitMs)) });
        const [status, answer] = [response.status, parsed(response, await response.text())];
        if (answer && response.ok) return answer as T;
        cause = `${status} ${answer?.detail ?? "from something other than the gateway"}`;
        if (status < 500 && status !== 408 && status !== 429) {
          // A key that was revoked between two tries says nothing of what the first try did.
          if (!answer || (inDoubt && (status === 401 || status === 403))) break;
          throw new GatewayError(status, answer as Problem);
        }
        inDoubt = true;
        askedPause = Number(response.headers.get("retry-after")) * 1000 || 0;
      } catch (error) {
        if (error instanceof GatewayError) throw error;
        const code = (error as { cause?: { code?: string } }).cause?.code;
        cause = code ?? String(error);
        inDoubt ||= !NEVER_LEFT.includes(cause);
      }
      const ms = Math.max(askedPause, pause * (0.5 + Math.random() / 2));
      if ((inDoubt && !repeatable) || performance.now() + ms >= end) break;
      await sleep(ms);
    }
    throw new Unreachable(`${method} ${target} got no usable answer from the gateway: ${cause}`);
  }

  #request(method: string, target: string, { body, query, key, waitMs }: CallOptions): [URL, RequestInit] {
    const url = new URL(this.#url + target);
    for (const [name, value] of Object.entries({ ...query, wait_ms: waitMs && Math.round(waitMs) })) {
      if (value != null) url.searchParams.set(name, String(value));
    }
    const headers = {
      authorization: `Bearer ${this.#token}`,
      ...(body && { "content-type": "application/json" }),
      ...(key !== undefined && { "idempotency-key": keyHeader(key) }),
    };
    return [url, { method, headers, body: body && toJson(body), redirect: "manual" }];
  }
}
