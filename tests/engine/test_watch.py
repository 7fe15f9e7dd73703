"""A watch that could not run is still owed."""

from app.core import findings, schedule
from app.core.effect import Rules, Status
from app.core.observations import Accepted, Finding, ReadResult
from tests.core import steps
from tests.support import shop as shops
from tests.support.gateway import OPERATOR, eventually
from tests.support.http import Reply

TIMING = {"settle": "100ms", "poll_max": "20ms", "watch": ["300ms"]}
FAILURES = schedule.QUICK_RETRIES + 3


def failed_checks(gateway, effect):
    return sum("error" in entry["data"] for entry in gateway.evidence(effect, "read", "lookup"))


def test_what_happened_during_an_outage_is_found_after_it(start_gateway, shop):
    gateway = start_gateway(shops.config(shop, {"book": shops.booking(timing=TIMING)}))
    reversing, hiding = shop.branch(), shop.branch()
    reversing.on_read = lambda name: reversing.fetch(name) if len(reversing.requests) < 3 else Reply(503)
    hiding.keeps_then()
    hiding.on_list = lambda request: Reply(403)
    reversed_one, given_up = (
        gateway.submit("book", {"branch": branch.name, "slot": "9:00"}, wait_ms=0) for branch in (reversing, hiding)
    )
    gateway.until(given_up, "unknown")
    gateway.did(given_up, "resolve", {"outcome": "did_not_happen", "note": "Saw none."}, OPERATOR)
    before_the_word = failed_checks(gateway, given_up)
    reversing.records[gateway.until(reversed_one, "confirmed")["reference"]]["slot"] = "17:00"

    eventually(lambda: failed_checks(gateway, reversed_one) >= FAILURES, 5)
    eventually(lambda: failed_checks(gateway, given_up) >= before_the_word + FAILURES, 5)
    reversing.on_read, hiding.on_list = reversing.fetch, hiding.page

    assert gateway.until(reversed_one, "contradicted")["handoff"]["cause"] == "bad_news"
    assert gateway.until(given_up, "confirmed")["handoff"]["cause"] == "disagreement"
    assert (len(reversing.writes), len(hiding.writes)) == (1, 1)


def test_a_watch_that_never_runs_ends_after_about_a_day_and_says_so():
    effect = steps.replied(steps.sending(steps.queued(Rules(watch=(10,)))), Accepted(reference="R1"), 1)
    effect, kinds = steps.read(effect, ReadResult.MATCHED, 1), []

    while (now := effect.read_at) is not None:
        finding = Finding(result=ReadResult.UNAVAILABLE, started_at=now, under="R1", evidence={"error": "503"})
        change = findings.checked(effect, finding, now)
        effect = steps.then(effect, change, now)
        kinds += [event.type for event in change.events]

    assert kinds == ["read"] * (schedule.WATCH_RETRIES + 1) + ["watch_abandoned"]
    assert 22 < effect.updated_at / 3600 < 32
    assert (effect.status, effect.check_error, effect.handoff) == (Status.CONFIRMED, "503", None)
