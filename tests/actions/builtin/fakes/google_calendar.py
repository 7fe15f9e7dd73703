"""Google Calendar's events: ids chosen by the client, times in the calendar's zone, and the organiser as a guest."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from tests.actions.builtin.fakes.base import serial
from tests.actions.builtin.fakes.google import Google, error
from tests.support.http import Reply

EVENTS = "/calendars/primary/events"
ZONE = ZoneInfo("America/Los_Angeles")
ORGANISER = {"email": "desk@example.com", "organizer": True, "self": True, "responseStatus": "accepted"}


def _edge(stored, asked):
    edge = {key: value for key, value in (stored | asked).items() if value}
    if "dateTime" in edge:
        edge["dateTime"] = datetime.fromisoformat(edge["dateTime"]).astimezone(ZONE).isoformat()
    return edge


class GoogleCalendar(Google):
    def add(self, **fields):
        event = {"id": f"event{serial()}", "status": "confirmed", "etag": '"1"', "organizer": ORGANISER}
        event |= {"summary": "Fitting", "attendees": [ORGANISER, {"email": "ada@example.com"}]}
        event |= {"start": {"dateTime": "2027-03-01T09:00:00-08:00"}, "end": {"dateTime": "2027-03-01T10:00:00-08:00"}}
        return self.keep(event["id"], event | fields)

    def delete(self):
        self.keep(self.record["id"], {"id": self.record["id"], "status": "cancelled", "etag": f'"{serial()}"'})

    def write(self, request):
        if request.method == "POST":
            return self._insert(request.json)
        self.record = self.records[request.path.removeprefix(f"{EVENTS}/")]
        if self.record["status"] == "cancelled":
            return error(410, "deleted", "Resource has been deleted")
        if request.headers["if-match"] != self.record["etag"]:
            return error(412, "conditionNotMet", "Precondition Failed")
        if request.method == "DELETE":
            self.delete()
            return Reply(204)
        return self._save(self.record, request.json)

    def _insert(self, event):
        if not re.fullmatch(r"[a-v0-9]{5,1024}", event["id"]):
            return error(400, "invalid", "Invalid resource id value.")
        if event["id"] in self.records:
            return error(409, "duplicate", "The requested identifier already exists.")
        if guests := event.pop("attendees", None):
            invited = [{"email": guest["email"].lower(), "responseStatus": "needsAction"} for guest in guests]
            event["attendees"] = [ORGANISER, *reversed(invited)]
        return self._save(event | {"status": "confirmed", "organizer": ORGANISER}, event)

    def _save(self, event, asked):
        start, end = (_edge(event[edge], asked[edge]) for edge in ("start", "end"))
        forms = {form for edge in (start, end) for form in ("date", "dateTime") if form in edge}
        if len(forms) != 1:
            return error(400, "invalid", "Start and end times must either both be date or both be dateTime.")
        if end[form := forms.pop()] <= start[form]:
            return error(400, "timeRangeEmpty", "The specified time range is empty.")
        return Reply(200, self.keep(event["id"], event | {"start": start, "end": end, "etag": f'"{serial()}"'}))

    def read(self, request):
        if request.path == EVENTS:
            return Reply(200, {"items": list(self.records.values())})
        event = self.records.get(request.path.removeprefix(f"{EVENTS}/"))
        return Reply(200, event) if event else error(404, "notFound", "Not Found")
