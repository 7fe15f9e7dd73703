"""Salesforce's records, and its ways of respelling a value."""

import re
from datetime import UTC, datetime

from tests.actions.builtin.fakes.base import Fake, serial
from tests.support.http import Reply

MARKER = "Readback_Effect__c"

FIELDS = {
    "StageName": str.strip,
    "NextStep": str.strip,
    "Amount": lambda number: round(float(number), 2),
    "CloseDate": str,
    MARKER: str,
    "IsPrivate": bool,
    "OwnerId": lambda name: name if len(name) == 18 else f"{name}IAW",
    "Billing_Email__c": str.lower,
    "Regions__c": lambda choices: ";".join(sorted(choices.split(";"))),
    "Call_At__c": lambda time: f"{datetime.fromisoformat(time).astimezone(UTC):%Y-%m-%dT%H:%M:%S}.000+0000",
    "Opens_At__c": lambda time: f"{time[:8]}.000Z",
}
_CANONICAL = {name.lower(): name for name in FIELDS}
CREATEABLE = {"opportunity": True, "loginhistory": False}


def error(status, code, message):
    return Reply(status, [{"message": message, "errorCode": code, "fields": []}])


class Salesforce(Fake):
    throttle = error(400, "UNABLE_TO_LOCK_ROW", "unable to obtain exclusive access to this record")
    forbidden = error(403, "API_DISABLED_FOR_ORG", "API is not enabled for this Organization")

    def add(self, **fields):
        """A field named in the record's `hidden` is left out of every answer."""
        record = {"Id": f"006Ab{serial():010}IAA", **fields}
        return self.keep(record["Id"][:15], record)

    def _record(self, request):
        return self.records.get(request.path.rpartition("/")[2][:15])

    def write(self, request):
        changes = {}
        for asked, value in request.json.items():
            if not (name := _CANONICAL.get(asked.lower())):
                return error(400, "INVALID_FIELD", f"No such column '{asked}' on sobject of type Opportunity")
            changes[name] = FIELDS[name](value) if value not in (None, "") or name == "IsPrivate" else None
        if (changes.get("Amount") or 0) < 0:
            return error(400, "FIELD_CUSTOM_VALIDATION_EXCEPTION", "The amount cannot be negative.")
        if request.headers.get("sforce-auto-assign") != "FALSE":
            changes["OwnerId"] = "005Ab0000000RULIAW"
        if request.method == "POST":
            return Reply(201, {"id": self.add(**changes)["Id"], "success": True, "errors": []})
        self._record(request).update(changes)
        return Reply(204)

    def read(self, request):
        last = request.path.rpartition("/")[2]
        if last == "query":
            marker = re.fullmatch(rf"SELECT Id, {MARKER} FROM \w+ WHERE {MARKER} = '(\w+)'", request.query["q"])[1]
            return Reply(200, {"done": True, "records": self.newest_first(**{MARKER: marker})})
        if last.lower() in CREATEABLE:
            return Reply(200, {"objectDescribe": {"label": last, "createable": CREATEABLE[last.lower()]}})
        if "/sobjects/" not in request.path:
            return Reply(200, {"sobjects": f"{request.path}sobjects"})
        if not (record := self._record(request)):
            return error(404, "NOT_FOUND", "The requested resource does not exist")
        names = {_CANONICAL.get(name.lower()) for name in request.query["fields"].split(",")}
        if None in names:
            return error(400, "INVALID_FIELD", "No such column")
        shown = {name: record.get(name) for name in names - set(record.get("hidden", ()))}
        return Reply(200, {"attributes": {"type": "Opportunity"}, "Id": record["Id"], **shown})
