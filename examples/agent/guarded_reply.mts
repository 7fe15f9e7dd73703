// Usage: node guarded_reply.mts CALL_ID ORDER ADDRESS DRAFT
import { Readback } from "readback-client";

const [callId, order, address, draft] = process.argv.slice(2);

const chat = new Readback().conversation(`chat-${order}`);
await chat.submit("change_address", { order, address }, { key: callId });
console.log(await chat.reply(draft));
