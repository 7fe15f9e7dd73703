"""Takes effects into every status through the API, for tests that need a database with a past."""

import base64
import uuid

from tests.support.gateway import OPERATOR
from tests.support.http import Reply
from tests.support.shop import TIMING, booking, config, update

DECADE = "3650d"
UNWATCHED = TIMING | {"watch": ["50ms"], "poll_max": "1s", "deadline": "1h"}
BRISK = UNWATCHED | {"poll_max": "20ms"}
"""A contradiction is read again for sixty times `poll_max` before it rests."""
SIGNING_SECRET = "whsec_" + base64.b64encode(b"a signing key for the tests").decode()


def stage(shop, receiver=None, **sections):
    """The config that the stories need. Outbound events go to `receiver`."""
    actions = {
        "book": booking(timing=BRISK),
        "book_slowly": booking(timing=UNWATCHED),
        "update": update(timing=UNWATCHED),
        "book_watched": booking(timing=UNWATCHED | {"watch": [DECADE]}),
        "book_approved": booking(timing=UNWATCHED, approval={"expires": DECADE}),
        "book_paused": booking(timing=UNWATCHED),
        "book_hurried": booking(timing=BRISK | {"deadline": "200ms"}, handoff={"overdue_after": "200ms"}),
    }
    if receiver:
        endpoint = {"name": "crm", "tenant": "acme", "url": receiver.url, "secret": SIGNING_SECRET, "retries": []}
        sections["events"] = [endpoint]
    return config(shop, actions, {"timeout": "20s"}, **sections)


class Stories:
    """Each story gives its effect once it has come to rest. `mark` is in all the text that anyone supplies."""

    def __init__(self, gateway, shop, mark="Tue 9:00"):
        self.gateway, self.shop, self.mark = gateway, shop, mark

    def branch_of(self, effect):
        return self.shop.branches[effect["input"]["branch"]]

    def begin(self, action="book", branch=None, wait_ms=0):
        values = {"branch": (branch or self.shop.branch()).name, "slot": self.mark}
        customer = {"contact": f"ada@example.com, {self.mark}"}
        return self.gateway.submit(action, values, wait_ms=wait_ms, customer=customer, conversation=uuid.uuid4().hex)

    def _rested(self, effect, status):
        return self.gateway.until(effect, lambda now: now["status"] == status and now["next_check_at"] is None)

    def confirmed(self):
        return self._rested(self.begin(), "confirmed")

    def watched(self):
        return self.gateway.until(self.begin("book_watched"), "confirmed")

    def rejected(self):
        branch = self.shop.branch()
        branch.answers(Reply(422, {"error": f"{self.mark} is taken"}))
        return self._rested(self.begin(branch=branch, wait_ms=30_000), "rejected")

    def mismatched(self):
        branch = self.shop.branch()
        branch.keeps_as(slot=f"not {self.mark}")
        return self._rested(self.begin(branch=branch, wait_ms=30_000), "contradicted")

    def awaiting_approval(self):
        return self.begin("book_approved")

    def approved(self):
        effect = self.gateway.did(self.awaiting_approval(), "approve", {"note": f"{self.mark} is fine"}, OPERATOR)
        return self._rested(effect, "confirmed")

    def denied(self):
        effect = self.gateway.did(self.awaiting_approval(), "deny", {"note": f"not at {self.mark}"}, OPERATOR)
        return self.gateway.did(effect, "handoff/close", {"note": f"rang about {self.mark}"}, OPERATOR)

    def paused(self):
        self.gateway.call("POST", "/v1/actions/book_paused/pause", {"note": "stocktaking"}, OPERATOR).raise_for_status()
        return self.gateway.until(self.begin("book_paused"), lambda now: now["reason"] == "paused")

    def pending(self):
        branch = self.shop.branch()
        branch.keeps_as(state="working")
        return self.gateway.until(self.begin("book_slowly", branch), "pending")

    def acknowledged(self):
        branch = self.shop.branch()
        branch.on_read = lambda name: Reply(503, {})
        return self.gateway.until(self.begin("book_slowly", branch), "acknowledged")

    def unknown(self):
        """Nobody has accepted its case in time."""
        branch = self.shop.branch()
        branch.answers()
        effect = self.begin("book_hurried", branch)
        return self.gateway.until(effect, lambda now: now["handoff"] and now["handoff"]["overdue"])

    def owned(self):
        return self.gateway.did(self.unknown(), "handoff/accept", who=OPERATOR)

    def resolved(self):
        effect = self.gateway.did(self.owned(), "handoff", {"note": f"asked about {self.mark}"})
        word = {"outcome": "did_not_happen", "note": f"nothing at {self.mark}"}
        return self._rested(self.gateway.did(effect, "resolve", word, OPERATOR), "contradicted")

    def superseded(self):
        record = {"branch": self.shop.branch().name, "record": "A1"}
        earlier = self.gateway.submit("update", record | {"fields": {"visit": self.mark}})
        self._rested(earlier, "confirmed")
        later = self.gateway.submit("update", record | {"fields": {"visit": f"after {self.mark}"}})
        self._rested(later, "confirmed")
        return self._rested(earlier, "superseded")

    def correction_owed(self):
        effect = self.watched()
        told = {"message": "Your repair is booked.", "effects": [effect["id"]], "record": True}
        self.gateway.call("POST", "/v1/claims/check", told).raise_for_status()
        self.branch_of(effect).records[effect["reference"]].update(state="refused", why=f"closed on {self.mark}")
        return self.gateway.until(self.gateway.did(effect, "recheck"), lambda now: now["correction_owed"])
