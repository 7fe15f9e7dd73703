"""Effects that fill every figure of the report, each brought about by real requests."""

from types import SimpleNamespace

from tests.interfaces.console.support import Cases, console_config
from tests.support.gateway import KEYS, OPERATOR

OWN = {
    "name": "large-desk",
    "tenant": "acme",
    "role": "operator",
    "token": "large-token-0123456789",
    "actions": ["book_large"],
    "reads": "own",
}
DONE, MADE_UP = "Your repair is booked.", "I have refunded your order."


def report_config(shop, **sections):
    return console_config(shop, keys=[*KEYS, OWN], **sections)


def check(gateway, message, record=False, **about):
    reply = gateway.call("POST", "/v1/claims/check", {"message": message, "record": record, **about})
    assert reply.status_code == 200, reply.text
    return reply.json()["verdict"]


def _reverted(gateway, cases):
    """Confirmed, told to the customer, and then changed at the provider."""
    effect = cases.confirmed()
    assert check(gateway, effect["claim"]["say"], True, effects=[effect["id"]]) == "supported"
    record = cases.branch.records[effect["reference"]]
    record["state"] = "refused"
    gateway.did(effect, "recheck")
    return gateway.until(effect, lambda now: now["correction_owed"]), record


def play(gateway, shop):
    cases, s = Cases(gateway, shop), SimpleNamespace()
    s.confirmed = cases.confirmed()
    for key in ("again-1", "again-2", "again-2"):
        assert gateway.post("book", s.confirmed["input"], key).status_code == 409
    assert gateway.post("book", s.confirmed["input"], s.confirmed["idempotency_key"]).status_code == 202
    s.waiting, s.refused, s.mismatched = cases.awaiting_approval(), cases.refused("no"), cases.mismatched()

    branch = shop.branch()
    branch.keeps_then()
    s.recovered = gateway.until(gateway.submit("book", {"branch": branch.name, "slot": "lost"}), "confirmed")
    s.unknown = cases.handed_off()
    gateway.did(s.unknown, "handoff/accept", who=OPERATOR)
    s.vouched, s.given_up = cases.unknown(), cases.unknown()
    gateway.did(s.vouched, "resolve", {"outcome": "happened", "note": "seen"}, OPERATOR)
    gateway.did(s.given_up, "resolve", {"outcome": "did_not_happen", "note": "not there"}, OPERATOR)

    (s.owed, _), (s.corrected, _), (s.lapsed, record) = (_reverted(gateway, cases) for _ in range(3))
    assert check(gateway, s.corrected["correction"], True, effects=[s.corrected["id"]]) == "supported"
    record["state"] = "done"
    assert gateway.did(s.lapsed, "recheck")["status"] == "confirmed"

    for message in (DONE, DONE, "Done, your repair is booked!"):
        assert check(gateway, message, effects=[s.waiting["id"]]) == "overclaim"
    for is_sent in (False, True):
        assert check(gateway, DONE, is_sent, effects=[s.unknown["id"]]) == "overclaim"
        assert check(gateway, MADE_UP, is_sent, conversation="call-sent") == "overclaim"
    assert check(gateway, MADE_UP, conversation="call-stopped") == "overclaim"
    assert check(gateway, "Thank you for calling.", conversation="call-stopped") == "supported"
    return s
