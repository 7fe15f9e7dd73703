"""Twilio's messages: no idempotency and no metadata, RFC 2822 dates, and pages linked by a relative address."""

import base64
import time
import uuid
from email.utils import formatdate
from urllib.parse import urlencode

from tests.actions.builtin.fakes.base import TOKEN, Fake, page_from
from tests.support.http import Reply

ACCOUNT = "AC" + "0" * 32
SENDER, SERVICE, OPTED_OUT = "+15005550006", "MG" + "1" * 32, "+15005550004"
ROOT = f"/2010-04-01/Accounts/{ACCOUNT}/Messages"


def error(status, code, message):
    return Reply(status, {"code": code, "message": message, "status": status})


class Twilio(Fake):
    """A message is `queued` in the reply, and `sent` by the time that it is read."""

    throttle = error(429, 20429, "Too Many Requests")
    forbidden = error(401, 20003, "Authenticate")

    def is_authorised(self, request):
        return (
            request.headers.get("authorization") == "Basic " + base64.b64encode(f"{ACCOUNT}:{TOKEN}".encode()).decode()
        )

    def write(self, request):
        form = request.form
        if form["To"] == OPTED_OUT:
            return error(400, 21610, "Attempt to send to unsubscribed recipient")
        if (form.get("From"), form.get("MessagingServiceSid")) not in ((SENDER, None), (None, SERVICE)):
            return error(400, 21606, "The From phone number is not a valid, SMS-capable number for this account.")
        message = self.send(form["To"], form["Body"], service=form.get("MessagingServiceSid"))
        return Reply(201, message | {"status": "queued"})

    def send(self, to, body, seconds_ago=0, service=None):
        message = {
            "sid": f"SM{uuid.uuid4().hex}",
            "to": to,
            "from": None if service else SENDER,
            "messaging_service_sid": service,
            "body": body,
            "direction": "outbound-api",
            "status": "sent",
            "error_code": None,
            "error_message": None,
            "date_created": formatdate(time.time() - seconds_ago).replace("-0000", "+0000"),
        }
        return self.keep(message["sid"], message)

    def read(self, request):
        if request.path != f"{ROOT}.json":
            message = self.records.get(request.path.removeprefix(f"{ROOT}/").removesuffix(".json"))
            return Reply(200, message) if message else error(404, 20404, "The requested resource was not found")
        query = request.query
        rows = [
            one
            for one in self.newest_first()
            if one["to"] == query.get("To", one["to"]) and one["from"] == query.get("From", one["from"])
        ]
        rows, token = page_from(rows, query.get("PageToken"))
        following = token and f"{ROOT}.json?{urlencode(query | {'PageToken': token})}"
        return Reply(200, {"messages": rows, "next_page_uri": following})
