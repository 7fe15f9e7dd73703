"""Each provider's own event, signed its own way, makes the gateway read again after the watch has ended."""

import base64
import hmac
import json
import time

from tests.actions.builtin.steps import PUBLIC_URL, WEBHOOK_SECRET, email, outcome, post, sms

KEY = WEBHOOK_SECRET.encode()


def deliver(gateway, connection, headers, **content):
    reply = gateway.http.post(f"/v1/webhooks/{connection}", headers=headers, **content)
    assert (reply.status_code, reply.json()["effects"]) == (200, 1)


def as_json(event):
    return json.dumps(event), str(int(time.time())), {"content-type": "application/json"}


def test_stripes_refund_failed(gateway, stripe):
    effect = outcome(gateway, "stripe.refund", {"payment": stripe.payment()}, "confirmed")
    stripe.record["status"] = "failed"
    body, now, headers = as_json({"type": "refund.failed", "data": {"object": stripe.record}})
    signature = hmac.digest(KEY, f"{now}.{body}".encode(), "sha256").hex()

    deliver(gateway, "stripe", headers | {"stripe-signature": f"t={now},v1={signature}"}, content=body)

    assert gateway.until(effect, "contradicted")["reason"] == "changed_later"


def test_resends_email_delivered(gateway, resend):
    effect = outcome(gateway, "resend.send_email", email(), "confirmed")
    resend.record["last_event"] = "delivered"
    body, now, headers = as_json({"type": "email.delivered", "data": {"email_id": effect["reference"]}})
    key = base64.b64decode(WEBHOOK_SECRET.removeprefix("whsec_"))
    signature = base64.b64encode(hmac.digest(key, f"msg_1.{now}.{body}".encode(), "sha256")).decode()
    headers |= {"svix-id": "msg_1", "svix-timestamp": now, "svix-signature": f"v1,{signature}"}

    deliver(gateway, "resend", headers, content=body)

    gateway.until(effect, lambda effect: effect["claim"]["milestone"] == "delivered")


def test_slacks_message_changed(gateway, slack):
    effect = outcome(gateway, "slack.post_message", post(), "confirmed")
    slack.record["text"] = "Never mind"
    event = {"type": "message", "subtype": "message_changed", "ts": "1.2", "message": slack.record}
    body, now, headers = as_json({"type": "event_callback", "event": event})
    signature = hmac.digest(KEY, f"v0:{now}:{body}".encode(), "sha256").hex()
    headers |= {"x-slack-request-timestamp": now, "x-slack-signature": f"v0={signature}"}

    deliver(gateway, "slack", headers, content=body)

    assert gateway.until(effect, "contradicted")["reason"] == "changed_later"


def test_twilios_status_callback(gateway, twilio):
    values = sms()
    effect = outcome(gateway, "twilio.send_sms", values, "confirmed")
    twilio.record["status"] = "delivered"
    form = {"MessageSid": effect["reference"], "MessageStatus": "delivered", "To": values["to"]}
    signed = f"{PUBLIC_URL}/v1/webhooks/twilio" + "".join(name + form[name] for name in sorted(form))
    signature = base64.b64encode(hmac.digest(KEY, signed.encode(), "sha1")).decode()

    deliver(gateway, "twilio", {"x-twilio-signature": signature}, data=form)

    gateway.until(effect, lambda effect: effect["claim"]["milestone"] == "delivered")
