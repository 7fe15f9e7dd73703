// Gathers a model's tokens into whole sentences.

export const MAX_MESSAGE_CHARS = 20_000;

const CLOSERS = "[\"'”’)\\]*_`」]*";
// A sentence is known to be over only once the next has begun: "12." may go on as "12.50", and "p.m. " as "p.m. today".
const END = new RegExp(`(?:([.!?…])${CLOSERS}\\s+|\\n\\s*|[。！？]${CLOSERS}\\s*)(?=[^\\s。！？」”])`, "gu");
const NO_END =
  /(?<=(?<![\p{L}\p{N}_'’])(?:dr|mrs?|ms|prof|st|mt|vs|approx|ref|no|nr|sra?|\p{L})|(?:^|\n)[ \t]{0,4}\d{1,3})/iuy;

function isEnd(text: string, end: RegExpExecArray): boolean {
  if (end[1] === undefined || end[0].includes("\n")) return true;
  if (/\p{Ll}/u.test(text[end.index + end[0].length])) return false;
  NO_END.lastIndex = end.index;
  return end[1] !== "." || !NO_END.test(text);
}

/** The whole sentences at the start of `text`, as many as one check takes, and the rest. */
export function cut(text: string): [string, string] {
  const head = text.slice(0, MAX_MESSAGE_CHARS + 1);
  const last = [...head.matchAll(END)].findLast((end) => isEnd(head, end));
  let at = last ? last.index + last[0].length : 0;
  if (!at && text.length > MAX_MESSAGE_CHARS) {
    // The gateway refuses half of a surrogate pair.
    at = MAX_MESSAGE_CHARS - Number(text.codePointAt(MAX_MESSAGE_CHARS - 1)! > 0xffff);
  }
  return [text.slice(0, at), text.slice(at)];
}

/** As much of the end of `text` as one check takes. */
export const tail = (text: string) => text.slice(-MAX_MESSAGE_CHARS).replace(/^\p{Cs}/u, "");
