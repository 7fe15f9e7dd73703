// The TypeScript client of Readback Gateway.
import { Conversation, type ConversationOptions } from "./conversation.js";
import { type PerformOptions, type Write, performer } from "./performing.js";
import { AdminCalls } from "./tenants.js";

export { Conversation, type ConversationOptions };
export type { CheckOptions, SubmitOptions, Submitted } from "./effects.js";
export { GatewayError, NotSent, Refused, Unreachable } from "./errors.js";
export type { PerformOptions, WithResult } from "./performing.js";
export type { CheckContext } from "./reply.js";
export type * from "./schema.js";
export type { ToolResult } from "./tools.js";
export type { ClientOptions } from "./wire.js";

export class Readback extends AdminCalls {
  conversation(id: string, options: ConversationOptions = {}): Conversation {
    return new Conversation(this, id, options);
  }

  /**
   * Wraps a function that makes the action's write itself, so that it runs only with the gateway's permit.
   * A call gives the effect, with what the function returned under `result`.
   */
  performs<Input extends object, Result>(
    action: string,
    write: Write<Input, Result>,
    options: PerformOptions<Input, Result> = {},
  ) {
    return performer(this, this, action, write, options);
  }
}
