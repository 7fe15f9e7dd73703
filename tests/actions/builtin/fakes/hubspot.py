"""HubSpot's deals, contacts and notes, in which every value is a string."""

from datetime import UTC, datetime
from decimal import Decimal
from urllib.parse import unquote

from tests.actions.builtin.fakes.base import Fake, now, page_from, serial
from tests.support.http import Reply

ROOT = "/crm/objects/2026-09/"
DEALS = "0-3"
STAGES = ("appointmentscheduled", "contractsent", "closedwon")
NOT_FOUND = Reply(404, b"<html>Not found</html>", {"content-type": "text/html", "x-hubspot-correlation-id": "1"})


def _stored(name, value):
    if not value:
        return None
    if name == "closedate":
        moment = datetime.fromisoformat(value if "T" in value else f"{value}T00:00Z")
        return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")
    if name == "hs_note_body":
        return f"<p>{value}</p>"
    if name == "amount":
        return f"{Decimal(value):.2f}"
    if name == "website" and "://" not in value:
        return f"http://{value}"
    if name == "regions":
        return ";".join(sorted(value.split(";")))
    return value.lower() if name == "email" else value.strip()


class HubSpot(Fake):
    def add(self, kind, seconds_ago=0, **properties):
        """A property named in the record's `hidden` is left out of every answer."""
        record = {"id": str(serial()), "kind": kind, "properties": properties, "createdAt": now(seconds_ago)}
        return self.keep(record["id"], record)

    def set(self, **properties):
        self.record["properties"].update(properties)

    def _by_email(self, email):
        return next((one for one in self.records.values() if one["properties"].get("email", "") == email), None)

    def is_write(self, request):
        return request.method != "GET" and not request.path.endswith("/search")

    def write(self, request):
        kind, *name = request.path.removeprefix(ROOT).split("/")
        asked = request.json["properties"]
        if not all(isinstance(value, str) for value in asked.values()):
            return Reply(400, {"category": "VALIDATION_ERROR", "message": "Invalid input JSON"})
        if asked.get("dealstage", STAGES[0]) not in STAGES:
            errors = [{"message": f"{asked['dealstage']} is not a valid pipeline stage.", "code": "INVALID_OPTION"}]
            message = 'Property values were not valid: [{"isValid":false}]'
            return Reply(400, {"category": "VALIDATION_ERROR", "message": message, "errors": errors})
        values = {key: _stored(key, value) for key, value in asked.items()}
        if request.method == "POST":
            if other := self._by_email(values.get("email")):
                message = f"Contact already exists. Existing ID: {other['id']}"
                return Reply(409, {"category": "CONFLICT", "message": message})
            links = [{"id": link["to"]["id"]} for link in request.json.get("associations", [])]
            self.add(kind, **values)["associations"] = {"contacts": {"results": links}}
            return Reply(201, self.record)
        if not (record := self.records.get(name[0])):
            return NOT_FOUND
        record["properties"] |= values
        return Reply(200, record)

    def read(self, request):
        kind, *name = request.path.removeprefix(ROOT).split("/")
        if not name:
            return Reply(200, {"results": []})
        if name == ["search"]:
            contact = {"contacts": {"results": [{"id": request.json["filterGroups"][0]["filters"][0]["value"]}]}}
            rows, after = page_from(self.newest_first(kind=kind, associations=contact), request.json.get("after"))
            return Reply(200, {"results": rows} | ({"paging": {"next": {"after": after}}} if after else {}))
        by_email = request.query.get("idProperty") == "email"
        record = self._by_email(unquote(name[0])) if by_email else self.records.get(name[0])
        if not record or record.get("archived"):
            return NOT_FOUND
        named = set(request.query.get("properties", "createdate").split(",")) - set(record.get("hidden", ()))
        properties = {key: record["properties"].get(key) for key in named}
        shown = {"id", "createdAt"} | ({"associations"} & request.query.keys())
        return Reply(200, {key: record[key] for key in shown & record.keys()} | {"properties": properties})
