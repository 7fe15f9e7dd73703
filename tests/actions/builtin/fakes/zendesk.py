"""Zendesk's tickets, their audits, and the identities of their requesters."""

import re

from tests.actions.builtin.fakes.base import Fake, page_from, serial
from tests.support.http import Reply

CUSTOM_FIELDS = (360001, 360002)
NOT_FOUND = Reply(404, {"error": "RecordNotFound", "description": "Not found"})
PLAIN_FIELDS = ("external_id", "priority", "type", "group_id", "assignee_id", "status")


def _expanded(text):
    return re.sub(r"\{\{.*?\}\}|\{%.*?%\}", "ACCOUNT DATA", text).strip()


def _set(ticket, asked):
    values = {field["id"]: field["value"] for field in ticket["custom_fields"] + asked.get("custom_fields", [])}
    ticket["custom_fields"] = [{"id": field, "value": values.get(field)} for field in CUSTOM_FIELDS]
    ticket["tags"] = sorted({tag.lower() for tag in asked.get("tags", ticket["tags"])} | {"via_api"})
    ticket |= {name: asked[name] for name in PLAIN_FIELDS if name in asked} | {"updated_at": f"stamp {serial()}"}


class Zendesk(Fake):
    throttle = Reply(429, b"Number of allowed API requests per minute exceeded", {"retry-after": 0})
    forbidden = Reply(403, {"error": "Forbidden", "description": "You are missing the following required scopes"})

    def __init__(self, url=""):
        super().__init__(url)
        self.users, self.suspended = [], set()

    def _user_id(self, email):
        if not any(email in addresses for addresses in self.users):
            self.users.append([email])
        return next(index for index, addresses in enumerate(self.users, 1) if email in addresses)

    def add(self, email="ada@example.com", **fields):
        ticket = dict.fromkeys(PLAIN_FIELDS) | {"id": serial(), "status": "new", "subject": "Printer offline"}
        ticket |= {"requester_id": self._user_id(email), "tags": ["vip"], "custom_fields": [], "updated_at": "stamp"}
        return self.keep(ticket["id"], ticket | fields)

    def audit(self, number, asked):
        events = [{"type": "Notification"}]
        if comment := asked.get("comment"):
            events += [comment | {"type": "Comment", "body": _expanded(comment["body"]) + "\n\nAcme Support"}]
        audit = {
            "id": serial(),
            "ticket_id": number,
            "events": events,
            "metadata": {"custom": asked.get("metadata", {})},
        }
        self.records[audit["id"]] = audit
        return audit

    def write(self, request):
        asked = request.json["ticket"]
        if request.method == "PUT":
            return self._update(self.records[int(request.path.rpartition("/")[2])], asked)
        email = asked["requester"]["email"].lower()
        if email in self.suspended:
            details = {"requester": [{"description": "The requester is suspended."}]}
            return Reply(422, {"error": "RecordInvalid", "description": "Record validation errors", "details": details})
        texts = {"subject": _expanded(asked["subject"]), "description": _expanded(asked["comment"]["body"])}
        _set(self.add(email, tags=[], **texts), asked)
        return Reply(201, {"ticket": self.record})

    def _update(self, ticket, asked):
        if asked.get("safe_update") and asked["updated_stamp"] != ticket["updated_at"]:
            return Reply(409, {"error": "UpdateConflict", "description": "Safe Update prevented the update"})
        _set(ticket, asked)
        audit = self.audit(ticket["id"], asked)
        self.record = audit["events"][-1] if "comment" in asked else ticket
        return Reply(200, {"ticket": ticket, "audit": audit})

    def read(self, request):
        match request.path.removeprefix("/api/v2/").split("/"):
            case ["tickets"]:
                found = self.newest_first(external_id=request.query["external_id"])
                return Reply(200, {"tickets": found, "meta": {"has_more": False}, "links": {"next": None}})
            case ["tickets", number] if int(number) in self.records:
                return Reply(200, {"ticket": self.records[int(number)]})
            case ["tickets", number, "audits"]:
                rows, after = page_from(self.newest_first(ticket_id=int(number))[::-1], request.query.get("after"))
                links = {"next": f"{self.url}{request.path}?after={after}"}
                return Reply(200, {"audits": rows, "meta": {"has_more": bool(after)}, "links": links})
            case ["tickets", _, "audits", number] if int(number) in self.records:
                return Reply(200, {"audit": self.records[int(number)]})
            case ["users", number, "identities"] if int(number) <= len(self.users):
                return Reply(200, {"identities": [{"type": "email", "value": e} for e in self.users[int(number) - 1]]})
        return NOT_FOUND
