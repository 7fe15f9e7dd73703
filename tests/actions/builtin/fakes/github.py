"""One GitHub repository's issues and comments. The token may push only if the owner is `acme`."""

from datetime import datetime
from urllib.parse import urlencode

from tests.actions.builtin.fakes.base import Fake, now, page_from, serial
from tests.support.http import Reply

USERS = {"octocat": "OctoCat"}
MOVED = Reply(301, {"message": "Moved Permanently"}, {"location": "/repositories/1/issues/1"})


class GitHub(Fake):
    throttle = Reply(403, {"message": "You have exceeded a secondary rate limit"}, {"retry-after": 0})

    def add(self, **fields):
        number = len(self.newest_first(kind="issue")) + 1
        blank = {"title": "Other", "body": None, "state": "open", "labels": [], "assignees": [], "milestone": None}
        own = {"kind": "issue", "id": serial(), "number": number, "locked": False, "updated_at": now()}
        return self.keep(f"{number}", blank | own | fields)

    def comment(self, number, body):
        comment = {"kind": "comment", "id": serial(), "body": body, "updated_at": now()}
        return self.keep(f"comments/{comment['id']}", comment | {"issue_url": f"{self.url}/issues/{number}"})

    def write(self, request):
        asked = request.json
        match request.path.split("/")[2:]:
            case [owner, _, "issues"]:
                return self._create(owner, asked)
            case [_, _, "issues", number, "comments"]:
                return Reply(201, self.comment(number, asked["body"]))
            case [_, _, "issues", number]:
                return Reply(200, self.keep(number, self.records[number] | asked))

    def _create(self, owner, asked):
        fields = {"title": asked["title"].strip(), "body": asked.get("body")}
        if owner.lower() == "acme":
            if any(login.lower() not in USERS for login in asked.get("assignees", [])):
                error = {"resource": "Issue", "field": "assignees", "code": "invalid"}
                return Reply(422, {"message": "Validation Failed", "errors": [error]})
            fields["labels"] = [{"name": name.lower()} for name in asked.get("labels", [])]
            fields["assignees"] = [{"login": USERS[login.lower()]} for login in asked.get("assignees", [])]
            fields["milestone"] = {"number": asked["milestone"]} if "milestone" in asked else None
        return Reply(201, self.add(**fields))

    def read(self, request):
        if request.path == "/rate_limit":
            return Reply(200, {"resources": {"core": {"limit": 5000}}})
        name = request.path.partition("/issues")[2].strip("/")
        if not name:
            wanted = request.query.get("state", "open")
            return self._list(
                request, [one for one in self.newest_first(kind="issue") if wanted in ("all", one["state"])]
            )
        if name.endswith("/comments"):
            return self._list(request, self.newest_first(kind="comment")[::-1])
        if not (record := self.records.get(name)):
            return Reply(404, {"message": "Not Found"})
        return record.get("answers") or Reply(200, record)

    def _list(self, request, rows):
        query = request.query
        since = datetime.strptime(query["since"], "%Y-%m-%dT%H:%M:%S%z")
        recent = [one for one in rows if datetime.fromisoformat(one["updated_at"]) >= since]
        rows, page = page_from(recent, query.get("page"))
        link = f'<{self.url}{request.path}?{urlencode(query | {"page": page})}>; rel="next"'
        return Reply(200, rows, {"link": link} if page else {})
