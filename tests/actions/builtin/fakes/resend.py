"""Resend's emails: idempotency keys, a list without filters or tags, and one `last_event` an email."""

import uuid
from datetime import UTC, datetime

from tests.actions.builtin.fakes.base import Fake, page_after
from tests.support.http import Reply

LISTED = ("id", "to", "from", "created_at", "subject", "cc", "bcc", "last_event")


def error(status, name, message, headers=None):
    return Reply(status, {"statusCode": status, "name": name, "message": message}, headers or {})


class Resend(Fake):
    throttle = error(429, "rate_limit_exceeded", "Too many requests.", {"retry-after": "0"})
    forbidden = error(403, "validation_error", "The example.com domain is not verified.")

    def __init__(self, url=""):
        super().__init__(url)
        self.results = {}

    def write(self, request):
        key = request.headers.get("idempotency-key") or uuid.uuid4().hex
        if key not in self.results:
            self.results[key] = request.json, self.send(request.json)
        body, reply = self.results[key]
        return reply if body == request.json else error(409, "invalid_idempotent_request", "Another payload")

    def send(self, body, at=None):
        if any(address.endswith(".invalid") for address in body["to"]):
            return error(422, "validation_error", "Invalid `to` field. The email address needs to follow the format.")
        name = str(uuid.uuid4())
        unset = dict.fromkeys(("cc", "bcc", "reply_to", "html", "scheduled_at", "tags"))
        created = f"{at or datetime.now(UTC):%Y-%m-%d %H:%M:%S.%f}+00"
        self.keep(name, unset | body | {"object": "email", "id": name, "created_at": created, "last_event": "sent"})
        return Reply(200, {"id": name})

    def read(self, request):
        if request.path == "/emails":
            rows, more = page_after(self.newest_first(), request.query.get("after"))
            data = [{key: row.get(key) for key in LISTED} for row in rows]
            return Reply(200, {"object": "list", "has_more": more, "data": data})
        email = self.records.get(request.path.removeprefix("/emails/"))
        return Reply(200, email) if email else error(404, "not_found", "Email not found")
