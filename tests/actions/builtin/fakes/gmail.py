"""Gmail's messages: raw MIME in, its own Message-ID and From put on, and a search that gives only ids."""

import base64
import time
import uuid
from email import message_from_bytes, policy
from email.message import EmailMessage
from urllib.parse import parse_qs, urlsplit

from tests.actions.builtin.fakes.base import page_from
from tests.actions.builtin.fakes.google import Google, error
from tests.support.http import Reply

ROOT = "/gmail/v1/users/me"
DAEMON = "Mail Delivery Subsystem <mailer-daemon@googlemail.com>"


def _shown(record, query):
    shown = {"id": record["id"], "threadId": record["threadId"], "labelIds": record["labelIds"]}
    if query.get("format") == ["raw"]:
        message = EmailMessage(policy.SMTP)
        for name, value in record.items():
            if name[0].isupper():
                message[name] = value
        message.set_content(record["text"], cte="quoted-printable")
        return shown | {"raw": base64.urlsafe_b64encode(message.as_bytes()).decode().rstrip("=")}
    headers = [{"name": name, "value": record[name]} for name in query.get("metadataHeaders", []) if name in record]
    return shown | {"payload": {"mimeType": "text/plain"} | ({"headers": headers} if headers else {})}


class Gmail(Google):
    """In a record, the capitalised keys are the message's headers."""

    def write(self, request):
        message = message_from_bytes(base64.urlsafe_b64decode(request.json["raw"]), policy=policy.default)
        if ".invalid" in message["To"]:
            return error(400, "invalidArgument", "Invalid To header")
        headers = {name: str(value) for name, value in message.items() if not name.startswith(("Content-", "MIME-"))}
        record = self.add(headers | {"text": message.get_content(), "From": "Support <support@example.com>"})
        return Reply(200, _shown(record, {}) | {"payload": None})

    def add(self, fields):
        name = uuid.uuid4().hex[:16]
        own = {"id": name, "threadId": name, "labelIds": ["SENT"], "Message-ID": f"<{name}@mail.gmail.com>"}
        return self.keep(name, own | {"at": time.time(), "text": ""} | fields)

    def notify(self, sent, failed=None, sender=DAEMON, subject=None):
        """A notice in the sent message's thread: by default of failure, or of a delay if nobody failed."""
        subject = subject or f"Delivery Status Notification ({'Failure' if failed else 'Delay'})"
        notice = {"threadId": sent["threadId"], "labelIds": ["INBOX"], "From": sender, "Subject": subject}
        self.add(notice | {"In-Reply-To": sent["Message-ID"]} | ({"X-Failed-Recipients": failed} if failed else {}))

    def read(self, request):
        query = parse_qs(urlsplit(request.target).query)
        kind, _, name = request.path.removeprefix(f"{ROOT}/").partition("/")
        if not name:
            return self._search(dict(term.split(":", 1) for term in request.query["q"].split()), request.query)
        if kind == "messages" and name in self.records:
            return Reply(200, _shown(self.records[name], query))
        thread = [_shown(one, query) for one in self.records.values() if one["threadId"] == name]
        if kind == "threads" and thread:
            return Reply(200, {"id": name, "messages": thread})
        return error(404, "notFound", "Requested entity was not found.")

    def _search(self, terms, query):
        hits = [
            {"id": one["id"], "threadId": one["threadId"]}
            for one in self.newest_first()
            if terms["in"].upper() in one["labelIds"]
            and terms.get("to", "").lower() in one["To"].lower()
            and int(terms.get("after", 0)) <= one["at"] < int(terms.get("before", 2**40))
        ]
        rows, token = page_from(hits, query.get("pageToken"))
        found = {"messages": rows, "nextPageToken": token}
        return Reply(200, {"resultSizeEstimate": len(hits)} | {key: value for key, value in found.items() if value})
