import pytest

from tests.actions.builtin.fakes.twilio import OPTED_OUT, SENDER, SERVICE
from tests.actions.builtin.steps import (
    PUBLIC_URL,
    compared,
    confirmed,
    differing,
    outcome,
    reread,
    say,
    sms,
    unsettled,
)

RECOVERY = "I can ask a colleague to get it to you another way."
TEXT = "The text to the number ending in 0123"


def test_a_text_is_sent_and_later_delivered(gateway, twilio):
    values = sms()
    effect = outcome(gateway, "twilio.send_sms", values, "confirmed")
    assert (say(effect), effect["claim"]["milestone"]) == (f"{TEXT} has been sent.", "sent")
    assert twilio.writes[0].form == {"To": values["to"], "From": SENDER, "Body": values["body"]}

    twilio.record["status"] = "delivered"
    effect = reread(gateway, effect)

    assert (say(effect), effect["claim"]["milestone"]) == (f"{TEXT} has been delivered.", "delivered")
    assert effect["claim"]["does_not_prove"] == ["that anyone has read it", "that the number belongs to the customer"]


def test_an_undelivered_text_is_taken_back(gateway, twilio):
    effect = outcome(gateway, "twilio.send_sms", sms(), "confirmed")
    twilio.record.update(status="undelivered", error_code=30003)

    effect = reread(gateway, effect, "contradicted")

    assert say(effect) == f"{TEXT} couldn't be delivered. {RECOVERY}"
    assert "30003" in effect["detail"]


@pytest.mark.parametrize(
    ("status", "why"), [("failed", "provider could not send the text"), ("canceled", "text was canceled")]
)
def test_a_text_that_never_left_twilio_has_failed(gateway, twilio, status, why):
    twilio.stores_next_as(status=status, error_code=30001)

    effect = outcome(gateway, "twilio.send_sms", sms(), "contradicted")

    assert say(effect) == f"I couldn't send the text to the number ending in 0123: the {why}. {RECOVERY}"
    assert effect["claim"]["safe_to_retry"]


@pytest.mark.parametrize("status", ["accepted", "queued", "sending", "partially_delivered", "a_new_status"])
def test_other_statuses_are_pending(gateway, twilio, status):
    twilio.stores_next_as(status=status)

    effect = reread(gateway, outcome(gateway, "twilio.send_sms", sms(), "pending"))

    assert gateway.evidence(effect, "read")[-1]["data"]["result"] == "provider_working"
    twilio.record["status"] = "sent"
    gateway.until(effect, "confirmed")


def test_an_opt_out_is_said_in_plain_words(gateway, twilio):
    assert say(outcome(gateway, "twilio.send_sms", sms(to=OPTED_OUT), "rejected")) == (
        f"I couldn't send the text to the number ending in 0004: that number has opted out of our texts. {RECOVERY}"
    )


@pytest.mark.parametrize(
    ("changes", "field"), [({"to": "+16175XXXX"}, "to"), ({"body": None}, "body"), ({"to": "+14155550199"}, "to")]
)
def test_a_text_that_differs_is_a_mismatch(gateway, twilio, changes, field):
    twilio.stores_next_as(**changes)

    assert differing(outcome(gateway, "twilio.send_sms", sms(), "contradicted")) == [field]


def test_a_trial_prefix_smart_encoding_redaction_and_deletion_raise_no_alarm(gateway, twilio):
    twilio.stores_next_as(body="Sent from your Twilio trial account - It's \"ready\" - nearly... Hawai'i *OK*")
    twilio.writes_then()
    effect = outcome(gateway, "twilio.send_sms", sms(body="It’s “ready” — nearly… Hawaiʻi ✱ᴏᴋ✱"), "confirmed")

    twilio.record["body"] = ""
    assert reread(gateway, effect)["status"] == "confirmed"
    twilio.records.clear()
    assert reread(gateway, effect)["status"] == "confirmed"


def test_a_messaging_service_sends_and_is_looked_up_without_a_number(gateway, twilio):
    twilio.writes_then()

    outcome(gateway, "twilio.by_service", sms(), "confirmed")

    form = twilio.writes[0].form
    assert (form["MessagingServiceSid"], form["StatusCallback"]) == (SERVICE, f"{PUBLIC_URL}/v1/webhooks/twilio")


def test_the_look_up_passes_other_texts_on_earlier_pages(gateway, twilio):
    values = sms()
    twilio.writes_then(change=lambda: [twilio.send(values["to"], "Something else") for _ in range(7)])

    assert outcome(gateway, "twilio.send_sms", values, "confirmed")["reference"] == next(iter(twilio.records))


def test_the_same_text_from_before_or_long_after_the_attempt_is_not_ours(gateway, twilio):
    values = sms()
    twilio.send(values["to"], values["body"], seconds_ago=5)
    twilio.send(values["to"], values["body"], seconds_ago=-3600)
    twilio.answers()

    effect = unsettled(gateway, "twilio.send_sms", values, "unknown")

    assert (effect["reason"], effect["reference"]) == ("not_found", None)
    assert gateway.post("twilio.send_sms", values | {"body": "Good news: it ships today!"}).status_code == 409


def test_two_like_texts_after_a_lost_reply_go_to_a_person(gateway, twilio):
    values = sms()
    twilio.writes_then(change=lambda: twilio.send(values["to"], values["body"]))

    effect = gateway.until(gateway.submit("twilio.send_sms", values, wait_ms=0), lambda effect: effect["handoff"])

    assert (effect["status"], effect["reason"]) == ("unknown", "multiple_matches")


def test_a_redacted_number_is_no_difference(gateway, twilio):
    values = sms()
    twilio.stores_next_as(to=values["to"][:-4] + "XXXX")

    assert compared(gateway, confirmed(gateway, "twilio.send_sms", values)) == ["body", "to"]
