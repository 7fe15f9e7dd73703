import base64
import hmac
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.actions.model import Action
from app.interfaces.webhooks.content import MAX_NAMES, as_variable, names_in
from app.interfaces.webhooks.signatures import Inbound
from tests.support.gateway import eventually
from tests.support.shop import TIMING, booking, config

SECRET = "signing-secret-0123456789"
PUBLIC_URL = "https://gateway.example/behind/proxy"
CUES = {"references": "webhook.body.id", "effects": "webhook.body.tags", "subjects": "webhook.query.about"}


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop):
    # With no watch, only a webhook can cause a read after the confirmation.
    unwatched = booking(webhook=CUES, timing=TIMING | {"watch": []})
    actions = {"book": unwatched, "text": unwatched | {"connection": "twilio"}}
    whole = config(shop, actions, {"webhook": {"scheme": "stripe", "secret": SECRET}}, public_url=PUBLIC_URL)
    base = whole["connections"]["shop"]
    whole["connections"] |= {
        name: base | {"webhook": {"scheme": name, "secret": SECRET}} for name in ("twilio", "slack")
    }
    whole["connections"]["deaf"] = base | {"webhook": {"scheme": "github"}}
    return start_module_gateway(whole)


def hook(gateway, body, secret=SECRET, age=0, query=""):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    at = int(time.time() - age)
    signature = hmac.digest(secret.encode(), f"{at}.".encode() + content, "sha256").hex()
    headers = {"stripe-signature": f"t={at},v1={signature}"}
    return gateway.http.post(f"/v1/webhooks/shop{query}", content=content, headers=headers)


def confirmed(gateway, branch, action="book"):
    return gateway.until(gateway.submit(action, {"branch": branch.name, "slot": branch.name}), "confirmed")


@pytest.mark.parametrize("by", ["reference", "id", "subject"])
def test_webhook_uncovers_a_reversal_after_the_watch_has_ended(gateway, branch, by):
    effect = confirmed(gateway, branch)
    assert effect["next_check_at"] is None
    branch.records[effect["reference"]] |= {"state": "refused", "why": "no parts"}

    body = {"reference": {"id": effect["reference"]}, "id": {"tags": ["eff_other", effect["id"]]}}.get(by, {})
    reply = hook(gateway, body, query=f"?about=repair+at+{branch.name}" if by == "subject" else "")

    assert reply.json() == {"effects": 1}
    assert gateway.until(effect, "contradicted")["reason"] == "changed_later"
    assert [entry["data"] for entry in gateway.evidence(effect, "cue")] == [{"from": "shop"}]
    assert len(branch.writes) == 1


def test_what_a_webhook_says_is_not_believed(gateway, branch):
    effect = confirmed(gateway, branch)
    hook(gateway, {"id": effect["reference"], "state": "refused", "why": "hearsay"})
    eventually(lambda: len(gateway.evidence(effect, "read")) == 2)
    assert gateway.get(effect)["status"] == "confirmed"
    assert "hearsay" not in json.dumps(gateway.evidence(effect)) + gateway.log()


@pytest.mark.parametrize(
    ("how", "code", "label"),
    [({"secret": "guess"}, "bad_signature", "forged"), ({"age": 400}, "stale_signature", "stale")],
)
def test_forged_or_stale_webhook_is_refused_and_counted(gateway, branch, how, code, label):
    effect = confirmed(gateway, branch)
    reply = hook(gateway, {"id": effect["reference"]}, **how)
    assert (reply.status_code, reply.json()["code"]) == (401, code)
    assert gateway.evidence(effect, "cue") == []
    assert f'readback_webhooks_total{{connection="shop",result="{label}"}}' in gateway.http.get("/metrics").text


def test_burst_of_webhooks_shares_its_reads(gateway, branch):
    effect = confirmed(gateway, branch)
    began = time.monotonic()
    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(lambda _: hook(gateway, {"id": effect["reference"]}), range(20)))
    eventually(lambda: gateway.get(effect)["next_check_at"] is None)
    assert {reply.status_code for reply in replies} == {200}
    # About one a second is the promise, so a slow machine is allowed more.
    assert 1 <= len(gateway.evidence(effect, "cue")) <= 4 + time.monotonic() - began
    assert len(branch.writes) == 1


def test_webhook_during_a_read_causes_another(gateway, branch):
    effect = confirmed(gateway, branch)
    reading, told = threading.Event(), threading.Event()

    def stale_read(name):
        branch.on_read, reply = branch.fetch, branch.fetch(name)
        branch.records[name] = branch.records[name] | {"state": "refused"}
        reading.set()
        told.wait(30)
        return reply

    branch.on_read = stale_read
    hook(gateway, {"id": effect["reference"]})
    assert reading.wait(30)
    hook(gateway, {"id": effect["reference"]})
    told.set()
    gateway.until(effect, "contradicted")


def test_webhook_that_comes_before_the_reply_is_harmless(gateway, branch):
    replies = []

    def tell_first(body):
        reply = branch.create(body)
        replies.append(hook(gateway, {"id": reply.body["id"], "tags": body["tag"]}))
        return reply

    branch.on_write = tell_first
    confirmed(gateway, branch)
    assert eventually(lambda: replies)[0].status_code == 200
    assert len(branch.writes) == 1


def test_webhook_reaches_only_the_actions_of_its_connection(gateway, branch):
    effect = confirmed(gateway, branch, "text")
    assert hook(gateway, {"id": effect["reference"]}).json() == {"effects": 0}


def test_form_is_signed_with_the_public_address(gateway, branch):
    effect = confirmed(gateway, branch, "text")

    def post(base):
        signed = f"{base}/v1/webhooks/twilio?n=1id{effect['reference']}".encode()
        headers = {"x-twilio-signature": base64.b64encode(hmac.digest(SECRET.encode(), signed, "sha1")).decode()}
        return gateway.http.post("/v1/webhooks/twilio?n=1", data={"id": effect["reference"]}, headers=headers)

    assert post(gateway.url).status_code == 401
    assert post(PUBLIC_URL).json() == {"effects": 1}


def test_slack_challenge_is_repeated_only_if_signed(gateway):
    body, at = b'{"type": "url_verification", "challenge": "abc"}', str(int(time.time()))
    signature = hmac.digest(SECRET.encode(), f"v0:{at}:".encode() + body, "sha256").hex()
    headers = {"x-slack-request-timestamp": at, "x-slack-signature": f"v0={signature}"}
    assert gateway.http.post("/v1/webhooks/slack", content=body, headers=headers).json()["challenge"] == "abc"
    assert gateway.http.post("/v1/webhooks/slack", content=body).status_code == 401


@pytest.mark.parametrize("name", ["deaf", "nowhere", "nowhere%00", "nowhere%ff"])
def test_connection_without_a_secret_is_not_found(gateway, name):
    reply = gateway.http.post(f"/v1/webhooks/{name}", content=b"{}")
    assert (reply.status_code, reply.headers["content-type"]) == (404, "application/problem+json")
    assert "nowhere" not in gateway.http.get("/metrics").text


@pytest.mark.parametrize(
    "body",
    [b"", b"\xff\0", b"null", b"[" * 100_000, rb'{"id": "\u0000\ud800"}', b'{"id": 1e999, "tags": [{}, null, true]}'],
    ids=lambda body: repr(body[:12]),
)
def test_signed_nonsense_names_nothing(gateway, body):
    assert hook(gateway, body, query="?about=%00%ff").json() == {"effects": 0}


@pytest.mark.parametrize("name", ["shop", "twilio", "slack"])
def test_unreadable_headers_are_a_bad_signature(gateway, name):
    headers = dict.fromkeys([b"stripe-signature", b"x-twilio-signature", b"x-slack-signature"], b"t=1,v1=\xff\xe9")
    assert gateway.http.post(f"/v1/webhooks/{name}?%ff=[", content=b"\xff", headers=headers).status_code == 401


def test_body_is_limited(gateway):
    assert hook(gateway, b" " * (1024 * 1024 + 1)).status_code == 413


def names(body, content_type="application/json"):
    inbound = Inbound("/", {"content-type": content_type}, body.encode())
    return names_in(as_variable(inbound), Action.model_validate(booking(webhook=CUES))).references


def test_numbers_are_names_too():
    assert names('{"id": [12, 13.0, "12", 123456789012345678901234]}') == ["12", "13", "123456789012345678901234"]


def test_names_are_limited_in_count_and_length():
    assert len(names(json.dumps({"id": list(range(5000))}))) == MAX_NAMES
    assert names(json.dumps({"id": "x" * 5000})) == []


def test_json_inside_a_form_is_unwrapped():
    assert names("payload=%7B%22id%22%3A+7%7D", "application/x-www-form-urlencoded") == ["7"]
