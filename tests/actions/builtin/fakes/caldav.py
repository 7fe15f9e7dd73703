"""One CalDAV calendar: events as text under their names, ETags, and a query by time."""

import re
from xml.sax.saxutils import escape

from tests.actions.builtin.fakes.base import Fake, serial
from tests.support.http import Reply

ICAL, XML = {"content-type": "text/calendar; charset=utf-8"}, {"content-type": "application/xml"}
NOT_FOUND = Reply(404, b"Not found", {"content-type": "text/plain"})


def calendar_text(*lines, start="20270301T170000Z", end="20270301T180000Z"):
    event = [f"UID:{serial()}", "DTSTAMP:20260101T000000Z", "SUMMARY:Fitting", f"DTSTART:{start}", f"DTEND:{end}"]
    event += ["ATTENDEE;CN=Ada:MAILTO:ada@example.com", *lines]
    parts = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Test//EN", "BEGIN:VEVENT", *event, "END:VEVENT"]
    return "\r\n".join([*parts, "END:VCALENDAR", ""])


def _multistatus(properties):
    responses = "".join(f"<response><propstat><prop>{one}</prop></propstat></response>" for one in properties)
    body = f'<multistatus xmlns="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav">{responses}</multistatus>'
    return Reply(207, body.encode(), XML)


class CalDav(Fake):
    forbidden = Reply(403, b"Forbidden", {"content-type": "text/plain"})

    def is_write(self, request):
        return request.method in ("PUT", "DELETE")

    def add(self, *lines, **times):
        name = f"{serial()}.ics"
        return self.keep(name, {"name": name, "text": calendar_text(*lines, **times), "etag": '"1"'})

    def edit(self, pattern, text):
        self.change(text=re.sub(pattern, text, self.record["text"]), etag=f'"{serial()}"')

    def write(self, request):
        name = request.path[1:]
        held = self.records.get(name)
        if request.method == "DELETE" and not held:
            return NOT_FOUND
        if request.headers.get("if-match") != (held and held["etag"]):
            return Reply(412)
        if request.method == "DELETE":
            self.record = self.records.pop(name)
            return Reply(204)
        self.keep(name, {"name": name, "text": request.content.decode(), "etag": f'"{serial()}"'})
        return Reply(204 if held else 201)

    def read(self, request):
        if request.method == "PROPFIND":
            return _multistatus(["<resourcetype><collection/><C:calendar/></resourcetype>"])
        if request.method == "REPORT":
            start, end = re.search(r'start="(\w+)" end="(\w+)"', request.content.decode()).groups()
            texts = [one["text"] for one in self.records.values()]
            spans = [(text, dict(re.findall(r"DT(START|END)[^:]*:(\w+)", text))) for text in texts]
            found = [text for text, span in spans if span["START"] < end and start < span["END"]]
            return _multistatus(f"<C:calendar-data>{escape(text)}</C:calendar-data>" for text in found)
        event = self.records.get(request.path[1:])
        return Reply(200, event["text"].encode(), ICAL | {"etag": event["etag"]}) if event else NOT_FOUND
