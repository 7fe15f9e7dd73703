"""A reply that cannot be read proves nothing, and never stops the gateway."""

import gzip
import json
import time

import pytest

from tests.support.gateway import eventually
from tests.support.http import HANG_UP, Reply
from tests.support.shop import TIMING, TOKEN, booking, config

MIB = 1024 * 1024
BOMB = gzip.compress(b" " * 64 * MIB, 1)
GZIP = {"content-encoding": "gzip"}
UNSTORABLE = "a\0b\ud800c"
WRONG = ["contradicted", "rejected", "canceled"]


def drip():
    for _ in range(200):
        yield b" "
        time.sleep(0.1)


BROKEN = {
    "huge": lambda: Reply(200, iter([b" " * MIB] * 9)),
    "dripping": lambda: Reply(200, drip()),
    "cut short": lambda: Reply(200, b'{"id": "R', {"content-length": 500}),
    "gzip bomb": lambda: Reply(200, BOMB, GZIP),
    "not gzip": lambda: Reply(200, b"{}", GZIP),
    "gzip cut short": lambda: Reply(200, gzip.compress(b'{"id": "R1"}')[:-6], GZIP),
    "huge header": lambda: Reply(200, {}, {"x-padding": "x" * MIB}),
}
UNREADABLE = {
    "page": lambda: Reply(200, b"<html>\xff\0</html>"),
    "empty": lambda: Reply(200),
    "unframed and cut short": lambda: Reply(200, iter([b'{"id": "R1", "rows": [], "more": false, "sta'])),
    "deep": lambda: Reply(200, b"[" * 50_000 + b"]" * 50_000),
    "other shape": lambda: Reply(200, b'[NaN, 1e999, {"\\u0000": "\\ud800"}]'),
}
BAD = BROKEN | UNREADABLE


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop):
    return start_module_gateway(config(shop, {"book": booking(timing=TIMING | {"watch": []})}))


def submit(gateway, branch):
    return gateway.submit("book", {"branch": branch.name, "slot": "9:00"}, wait_ms=0)


def once(branch, hook, reply):
    usual = getattr(branch, hook)

    def answer(_):
        setattr(branch, hook, usual)
        return reply

    setattr(branch, hook, answer)


def first(gateway, effect, kind):
    return eventually(lambda: gateway.evidence(effect, kind))[0]


@pytest.mark.parametrize("name", BAD)
def test_write_is_looked_up_and_not_sent_again(gateway, branch, name):
    branch.keeps_then(BAD[name]())
    effect = gateway.until(submit(gateway, branch), "confirmed", never=WRONG)
    assert first(gateway, effect, "reply")["status"] == ("unknown" if name in BROKEN else "acknowledged")
    assert (effect["reference"], len(branch.writes)) == (*branch.records, 1)


@pytest.mark.parametrize("name", BAD)
def test_look_up_and_read_prove_nothing(gateway, branch, name):
    branch.keeps_then(HANG_UP)
    once(branch, "on_list", BAD[name]())
    once(branch, "on_read", BAD[name]())
    effect = gateway.until(submit(gateway, branch), "confirmed", never=WRONG)
    results = [first(gateway, effect, kind)["data"]["result"] for kind in ("lookup", "read")]
    assert (results, len(branch.writes)) == (["unfinished", "could_not_check"], 1)


def test_compressed_reply_is_read(gateway, branch):
    branch.on_read = lambda name: Reply(200, gzip.compress(json.dumps(branch.records[name]).encode()), GZIP)
    gateway.until(submit(gateway, branch), "confirmed")


@pytest.mark.parametrize(("text", "kept"), [(UNSTORABLE, "a\ufffdb\ufffdc"), (f"bad {TOKEN}!", "bad [redacted]!")])
class TestTextThatCannotBeKept:
    @pytest.fixture(autouse=True)
    def _no_credential_is_kept(self, gateway):
        yield
        newest = gateway.read("/v1/effects?limit=1")["data"][0]
        assert TOKEN not in f"{newest} {gateway.evidence(newest)} {gateway.log()}"

    def test_refusal_stands(self, gateway, branch, text, kept):
        branch.answers(Reply(422, {"error": text, text: [text]}))
        assert gateway.until(submit(gateway, branch), "rejected")["detail"] == kept

    def test_difference_stands(self, gateway, branch, text, kept):
        branch.keeps_as(slot=f"9:00{text}")
        effect = gateway.until(submit(gateway, branch), "contradicted", never=["confirmed"])
        assert effect["mismatches"][0]["observed"] == f"9:00{kept}"

    def test_failure_stands(self, gateway, branch, text, kept):
        branch.keeps_as(state="refused", why=text)
        assert gateway.until(submit(gateway, branch), "contradicted")["detail"] == kept

    def test_confirmation_stands(self, gateway, branch, text, kept):
        branch.keeps_then(Reply(201, {"id": text}), note=text)
        once(branch, "on_list", Reply(403, {"error": text}))
        effect = gateway.until(submit(gateway, branch), "confirmed", never=WRONG)
        assert first(gateway, effect, "lookup")["data"]["calls"][0]["body"] == {"error": kept}
