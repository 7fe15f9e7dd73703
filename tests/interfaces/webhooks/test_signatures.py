"""The signatures were made by each provider's own SDK, from this file's secret and body.

Those for Cal.com and Zendesk come from `openssl dgst`. Shopify's SDK cannot sign, but accepts the one here.
"""

from dataclasses import replace
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.config.model import WebhookScheme
from app.interfaces.webhooks.signatures import Inbound, Verdict, verify

SECRET = "whsec_cmVhZGJhY2stZXhhbXBsZS1rZXktMDEy"
AT = 1790000000
URL = "https://gateway.example/v1/webhooks/shop?from=a%40b"
BODY = '{"id": "R1", "note": "café"}'.encode()
FORM = b"To=%2B15550100&MessageSid=SM1&Body=caf%C3%A9+au+lait&ErrorCode="
BODY_DIGEST = "38246f184880ff72bd86722cbff91f4be4dc6039318c0503c71814a558264b69"
BODY_HMAC = "9a4c03ae956891ac35694fb5258a52bbbfa311b26ae5b8cbc2dde3829d47b121"
STRIPE = "84f78d07b0351ad0ba32eca65e588c2a9d195ab5662849313926c0b65c625907"
SVIX = "v1,2GsF/2G4N4W2dZM+S5SACY6+ihqiqoQcI2jKY5bDYjY="


def sent(body=BODY, url=URL, **headers):
    return Inbound(url, {name.replace("_", "-"): str(value) for name, value in headers.items()}, body)


def hubspot(signature):
    return sent(x_hubspot_signature_v3=signature, x_hubspot_request_timestamp=AT * 1000)


VECTORS = {
    "stripe": sent(stripe_signature=f"t={AT},v1={STRIPE}"),
    "stripe while the secret rotates": sent(stripe_signature=f"t={AT},v1=00,v1={STRIPE},v0=11"),
    "standard": sent(webhook_id="msg_1", webhook_timestamp=AT, webhook_signature=SVIX),
    "svix": sent(svix_id="msg_1", svix_timestamp=AT, svix_signature=f"v1,AAAA {SVIX}"),
    "svix under the standard's names": sent(webhook_id="msg_1", webhook_timestamp=AT, webhook_signature=SVIX),
    "github": sent(x_hub_signature_256=f"sha256={BODY_HMAC}"),
    "slack": sent(
        x_slack_request_timestamp=AT,
        x_slack_signature="v0=09a149e43949d8ea68c60dce77826b816d7f42a5c82cf05cf456bd97a80f3fe6",
    ),
    "twilio": sent(FORM, x_twilio_signature="6jvclWPkPQpYCxgdde21atUeTR0="),
    "twilio with the port": sent(FORM, x_twilio_signature="QXtXcamTHl6dYoJr15n5GsorfPQ="),
    "twilio with a shared key": sent(
        FORM,
        x_twilio_signature="jVuF9qUPVgNybE2Dc6iCFSkE9Noaw6zmNjdXy2pVXUE=",
        x_twilio_webhooks_signature_settings="key=k1,algorithm=HMAC_SHA256",
    ),
    "twilio with JSON": sent(url=f"{URL}&bodySHA256={BODY_DIGEST}", x_twilio_signature="GL4yH9J44/JYp2jMGannS2ssdjA="),
    "hubspot": hubspot("rMckA2vukzZ1gka9xROaD7Lrhciq2zEsOi7tllxvAEo="),
    "hubspot with the address as it came": hubspot("JPCRSUcjzPdLH9mNHMofQQYCMUTW9oC4DsIKg5HFQCo="),
    "shopify": sent(x_shopify_hmac_sha256="mkwDrpVokaw1aU+1JYpSu7+jEbJq5bjLwt3jgp1HsSE="),
    "calcom": sent(x_cal_signature_256=BODY_HMAC),
    "zendesk": sent(
        x_zendesk_webhook_signature="EcIRih/GVMmeCWan2+KhfyugS/WkmipqCDVXqiLf7qs=",
        x_zendesk_webhook_signature_timestamp="2026-09-21T14:13:20Z",
    ),
}
TIMED = ("stripe", "standard", "svix", "slack", "hubspot", "zendesk")


def verdict(name, now=AT, secret=SECRET, **changes):
    return verify(name.split()[0], secret, replace(VECTORS[name], **changes), now)


def test_every_scheme_has_a_vector():
    assert set(get_args(WebhookScheme)) <= set(VECTORS)


@pytest.mark.parametrize("name", VECTORS)
def test_signature_holds_only_for_its_own_secret_body_and_headers(name):
    inbound = VECTORS[name]
    assert verdict(name) is Verdict.GENUINE
    assert verdict(name, secret="whsec_b3RoZXIta2V5LW90aGVyLWtleQ==") is Verdict.FORGED
    assert verdict(name, body=inbound.body + b"1") is Verdict.FORGED
    assert verdict(name, body=b"") is Verdict.FORGED
    for header in inbound.headers:
        assert verdict(name, headers=inbound.headers | {header: ""}) is Verdict.FORGED


@pytest.mark.parametrize("name", TIMED)
def test_signed_time_must_be_within_five_minutes_either_way(name):
    assert {verdict(name, AT + 300), verdict(name, AT - 300)} == {Verdict.GENUINE}
    assert {verdict(name, AT + 301), verdict(name, AT - 301)} == {Verdict.STALE}


@pytest.mark.parametrize("name", TIMED)
def test_old_webhook_cannot_be_given_a_new_time(name):
    headers = {
        header: value.replace(str(AT), str(AT + 60)).replace("14:13", "14:14")
        for header, value in VECTORS[name].headers.items()
    }
    assert verdict(name, AT + 60, headers=headers) is Verdict.FORGED


@pytest.mark.parametrize("name", ["twilio", "hubspot"])
def test_signature_for_another_address_is_forged(name):
    assert verdict(name, url=URL.replace("shop", "other")) is Verdict.FORGED


@pytest.mark.parametrize("secret", ["whsec_", "é", "a", "!!!"])
def test_secret_that_is_not_base64_verifies_nothing(secret):
    assert verdict("svix", secret=secret) is Verdict.FORGED


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    name=st.sampled_from(sorted(VECTORS)),
    which=st.integers(0, 2),
    value=st.text()
    | st.sampled_from(["nan", "inf", "9" * 15, "9" * 5000, "-1", "²", "t=,v1=", "\ud800", "0001-01-01"]),
    body=st.binary() | st.just(b"a=1&" * 2000),
)
def test_nonsense_is_forged_and_never_an_error(name, which, value, body):
    headers = VECTORS[name].headers
    assert verdict(name, headers=headers | {list(headers)[which % len(headers)]: value}, body=body) is Verdict.FORGED
