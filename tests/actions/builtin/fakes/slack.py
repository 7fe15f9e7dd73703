"""Slack's messages: errors with HTTP 200, text that is stored with markup, and threads that history leaves out."""

import itertools
import re
import time

from tests.actions.builtin.fakes.base import Fake, page_from
from tests.support.http import Reply

CHANNEL = "C0123456789"
EMOJI = {"🎉": ":tada:", "👍🏽": ":+1::skin-tone-4:", "⚠️": ":warning:"}

_serial = itertools.count()


def error(code):
    return Reply(200, {"ok": False, "error": code})


def _stored(text):
    text = re.sub(r"https?://\S+", r"<\g<0>>", text)
    text = re.sub(r"(?<!\S)www\.\S+", r"<http://\g<0>|\g<0>>", text)
    text = re.sub(r"\w+@\w+\.\w+", r"<mailto:\g<0>|\g<0>>", text)
    return re.sub("|".join(EMOJI), lambda found: EMOJI[found[0]], text).strip()


class Slack(Fake):
    throttle = Reply(429, {"ok": False, "error": "ratelimited"}, {"retry-after": "0"})
    forbidden = error("missing_scope")
    scopes = "chat:write,channels:history"

    def is_write(self, request):
        return request.path == "/chat.postMessage"

    def write(self, request):
        body = request.json
        if body["channel"] != CHANNEL:
            return error("channel_not_found")
        message = self.post(body["text"], body.get("thread_ts"), metadata=body.get("metadata"))
        return Reply(200, {"ok": True, "channel": CHANNEL, "ts": message["ts"], "message": message})

    def post(self, text, thread=None, **more):
        """A reply to a message that is not there goes to the channel."""
        message = {"type": "message", "ts": f"{int(time.time())}.{next(_serial):06}", "text": _stored(text), **more}
        if thread in self.records:
            message["thread_ts"] = self.records[thread]["thread_ts"] = thread
        return self.keep(message["ts"], message)

    def read(self, request):
        asked = request.query | request.form
        if request.path == "/auth.test":
            return Reply(200, {"ok": True}, {"x-oauth-scopes": self.scopes})
        if "channels:history" not in self.scopes:
            return error("missing_scope")
        if asked["channel"] != CHANNEL:
            return error("channel_not_found")
        if request.path == "/conversations.history":
            rows = [one for one in self.newest_first() if one.get("thread_ts", one["ts"]) == one["ts"]]
        elif asked["ts"] in self.records:
            rows = [one for one in self.records.values() if asked["ts"] in (one["ts"], one.get("thread_ts"))]
        else:
            return error("thread_not_found")
        rows = [one for one in rows if float(one["ts"]) > float(asked.get("oldest", 0))]
        rows, cursor = page_from(rows, asked.get("cursor"))
        if asked.get("include_all_metadata") != "true":
            rows = [{key: value for key, value in one.items() if key != "metadata"} for one in rows]
        more = {"response_metadata": {"next_cursor": cursor}} if cursor else {}
        return Reply(200, {"ok": True, "messages": rows, "has_more": bool(cursor), **more})
