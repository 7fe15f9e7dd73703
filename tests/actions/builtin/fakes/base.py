"""The base of a fake provider: a store of records, and faults that a test sets for the next write."""

import copy
import itertools
import threading
from collections import deque
from datetime import UTC, datetime, timedelta

from tests.support.http import HANG_UP, Reply

TOKEN = "provider-secret-0123456789"
PAGE_SIZE = 3
"""Smaller than any provider's, so that a look-up has to turn pages."""

serial = itertools.count(1_000_000).__next__
"""Ids are unique across fakes, since one gateway tells twins and owned records for all of them."""


def now(seconds_ago=0):
    moment = datetime.now(UTC) - timedelta(seconds=seconds_ago)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Fake:
    """A subclass gives `write(request)` and `read(request)`, and has all its state in `records`."""

    throttle = Reply(429, {"message": "Too many requests"}, {"retry-after": 0})
    forbidden = Reply(403, {"message": "This token may not do that"})

    def __init__(self, url=""):
        self.url, self.records = url, {}
        self.record = None
        """The record that was last made or changed."""
        self.writes = []
        """Every write that arrived, whether or not it was carried out."""
        self.reads_get = None
        """A reply that every read gets instead of the records."""
        self._lock, self._script = threading.Lock(), deque()

    def is_authorised(self, request):
        return request.headers.get("authorization") == f"Bearer {TOKEN}"

    def is_write(self, request):
        return request.method != "GET"

    def keep(self, name, record):
        self.records[name] = self.record = record
        return record

    def newest_first(self, **having):
        return [one for one in reversed(self.records.values()) if having.items() <= one.items()]

    def answers(self, reply=HANG_UP):
        """The next write is not carried out, and this comes back."""
        self._script.append(lambda request: reply)

    def writes_then(self, reply=HANG_UP, change=lambda: None):
        """The next write is carried out, `change` runs, and this is all that comes back."""

        def step(request):
            self.write(request)
            change()
            return reply

        self._script.append(step)

    def after_write(self, change):
        """The next write gets its ordinary reply, and `change` runs at once, as the provider's automation would."""

        def step(request):
            reply = copy.deepcopy(self.write(request))
            change()
            return reply

        self._script.append(step)

    def before_write(self, change):
        """`change` runs between the gateway's checks and its next write, as somebody else's edit would."""

        def step(request):
            change()
            return self.write(request)

        self._script.append(step)

    def change(self, *dropped, **changes):
        self.record.update(changes)
        for name in dropped:
            del self.record[name]

    def stores_next_as(self, *dropped, **changes):
        self.after_write(lambda: self.change(*dropped, **changes))

    def forgets_next(self):
        """The next write gets its ordinary reply, and leaves no trace."""
        kept = copy.deepcopy(self.records)
        self.after_write(lambda: setattr(self, "records", kept))

    def serve(self, request):
        with self._lock:
            if not self.is_authorised(request):
                return Reply(401, {"message": "Bad credentials"})
            if not self.is_write(request):
                return self.reads_get or copy.deepcopy(self.read(request))
            self.writes.append(request)
            return copy.deepcopy((self._script.popleft() if self._script else self.write)(request))


def page_after(rows, last_id):
    """The rows that follow the one with this id, and whether there are more."""
    start = [row["id"] for row in rows].index(last_id) + 1 if last_id else 0
    return rows[start : start + PAGE_SIZE], start + PAGE_SIZE < len(rows)


def page_from(rows, token):
    """The rows from this token on, and the next token if there are more."""
    end = int(token or 0) + PAGE_SIZE
    return rows[end - PAGE_SIZE : end], str(end) if end < len(rows) else None
