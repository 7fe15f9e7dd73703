"""Cal.com's bookings, in the format of 2024-08-13. Each event type's id says how it behaves."""

import uuid
from datetime import datetime, timedelta

from tests.actions.builtin.fakes.base import Fake, now, serial
from tests.support.http import Reply

PLAIN, NEEDS_APPROVAL, SEATED, RECURRING = 1, 2, 3, 4
HOST = "host@example.com"
BLOCKED_GUEST = "blocked@example.com"


def error(status, message):
    return Reply(status, {"status": "error", "error": {"code": "BadRequestException", "message": message}})


def _time(moment):
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class CalCom(Fake):
    forbidden = error(403, "Insufficient permissions")

    def add(self, event_type, start, minutes=30, **fields):
        booking = {
            "id": serial(),
            "uid": uuid.uuid4().hex[:22],
            "status": "pending" if event_type == NEEDS_APPROVAL else "accepted",
            "start": _time(start),
            "end": _time(start + timedelta(minutes=minutes)),
            "duration": minutes,
            "eventType": {"id": event_type},
            "hosts": [{"email": HOST}],
            "attendees": [{"email": "ada@example.com"}],
            "createdAt": now(),
        } | fields
        series = {"recurringBookingUid": "series"} if event_type == RECURRING else {}
        return self.keep(booking["uid"], booking | series)

    def write(self, request):
        asked = request.json
        if request.headers.get("cal-api-version") != "2024-08-13" or not asked.get("start", "Z").endswith("Z"):
            return error(400, "start property is wrong")
        match request.path.split("/")[2:]:
            case [uid, "cancel"]:
                self.records[uid].update(status="cancelled", cancellationReason=asked["cancellationReason"])
                return Reply(200, {"status": "success", "data": self.records[uid]})
            case [uid, "reschedule"]:
                return self._move(self.records[uid], datetime.fromisoformat(asked["start"]))
        return self._book(asked)

    def _move(self, old, start):
        if self.newest_first(start=_time(start), status="accepted"):
            return error(400, "User either already has booking at this time or is not available")
        new = self.add(old["eventType"]["id"], start, attendees=old["attendees"], rescheduledFromUid=old["uid"])
        old.update(status="cancelled", rescheduledToUid=new["uid"])
        return Reply(201, {"status": "success", "data": new})

    def _book(self, asked):
        kind, start = asked["eventTypeId"], datetime.fromisoformat(asked["start"])
        if kind not in (PLAIN, NEEDS_APPROVAL, SEATED, RECURRING):
            return error(404, f"Event type with id {kind} not found.")
        attendee = asked["attendee"] | {"email": asked["attendee"]["email"].lower()}
        clash = next((one for one in self.records.values() if one["start"] == _time(start)), None)
        if kind == SEATED:
            booking = clash or self.add(kind, start, attendees=[])
            booking["attendees"].append(attendee | {"metadata": asked["metadata"], "seatUid": uuid.uuid4().hex})
            return Reply(201, {"status": "success", "data": booking | {"seatUid": uuid.uuid4().hex}})
        if clash:
            return error(400, "User either already has booking at this time or is not available")
        guests = asked.get("guests", [])
        attendees = [attendee, *({"email": guest} for guest in guests if guest not in (HOST, BLOCKED_GUEST))]
        fields = {"attendees": attendees, "guests": guests, "metadata": asked["metadata"]}
        fields["bookingFieldsResponses"] = asked.get("bookingFieldsResponses", {})
        made = [
            self.add(kind, start + timedelta(days=day), asked.get("lengthInMinutes", 30), **fields)
            for day in range(3 if kind == RECURRING else 1)
        ]
        return Reply(201, {"status": "success", "data": made if kind == RECURRING else made[0]})

    def read(self, request):
        if request.headers.get("cal-api-version") != "2024-08-13":
            return Reply(200, {"status": "success", "data": {"bookings": []}})
        if uid := request.path.removeprefix("/bookings").strip("/"):
            booking = self.records.get(uid) or self.newest_first(recurringBookingUid=uid)
            return Reply(200, {"status": "success", "data": booking}) if booking else error(404, "Booking not found")
        query = request.query
        listed = [
            booking
            for booking in self.records.values()
            if str(booking["eventType"]["id"]) == query.get("eventTypeId")
            and query["afterStart"] <= booking["start"]
            and booking["end"] <= query["beforeEnd"]
        ]
        skip = int(query.get("skip", 0))
        return Reply(200, {"status": "success", "data": listed[skip : skip + int(query["take"])]})
