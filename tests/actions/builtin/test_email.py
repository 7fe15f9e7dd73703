from datetime import UTC, datetime, timedelta

import pytest

from app.actions import library
from app.actions.expressions import Scope
from app.actions.model import Action
from app.base.http import Response
from app.base.secrets import Secrets
from app.transports.http.write import classify
from tests.actions.builtin.fakes import google
from tests.actions.builtin.fakes.gmail import DAEMON
from tests.actions.builtin.fakes.resend import error
from tests.actions.builtin.steps import (
    address,
    confirmed,
    contradicted,
    differing,
    email,
    outcome,
    reread,
    reversed_later,
    say,
)
from tests.support.http import HANG_UP, Reply

RECOVERY = "I can ask a colleague to get it to you another way."
ACCEPTED = "that the recipient's mail server accepted it"

both = pytest.mark.parametrize("name", ["resend.send_email", "gmail.send"])


@both
def test_an_email_is_confirmed_as_sent_and_no_more(gateway, fakes, name):
    to = [address(), address().upper()]
    text = "Grüße 🎉\r\n.\nFrom here  " + "a long line " * 200
    values = email(to=to, cc=[address()], bcc=[address()], subject="Größe: 10 € " * 12, text=text)

    effect = outcome(gateway, name, values, "confirmed")

    assert say(effect) == f"The email to {to[0]} and {to[1]} has been sent."
    assert {ACCEPTED, "that it was delivered"} & set(effect["claim"]["does_not_prove"])
    compared = gateway.evidence(effect, "read")[-1]["data"]["calls"][0]["compared"]
    assert {"to", "cc", "bcc", "subject", "text"} <= {one["field"] for one in compared}


@both
def test_a_refused_address_is_said_in_plain_words(gateway, fakes, name):
    effect = outcome(gateway, name, email(to=["ada@example.invalid"]), "rejected")

    assert say(effect) == f"I couldn't send the email to ada@example.invalid: the address was not accepted. {RECOVERY}"


@pytest.mark.parametrize(
    ("name", "dropped", "changes", "field", "label"),
    [
        ("resend.send_email", (), {"cc": None}, "cc", "recipients"),
        ("resend.send_email", (), {"from": "other@example.com"}, "from", "sender"),
        ("gmail.send", ["Cc"], {}, "cc", "recipients"),
        ("gmail.send", (), {"text": "It ships"}, "text", "text"),
    ],
)
def test_an_email_that_differs_is_a_mismatch(gateway, fakes, name, dropped, changes, field, label):
    fakes[name.partition(".")[0]].stores_next_as(*dropped, **changes)

    effect = outcome(gateway, name, email(cc=[address()]), "contradicted")

    assert differing(effect) == [field]
    assert f"the {label} didn't come out as requested." in say(effect)


@both
@pytest.mark.parametrize(
    "changes",
    [
        {"subject": "Hello\r\nBcc: eve@example.com"},
        {"subject": "Hello\n"},
        {"subject": "Hello\u2028Bcc: eve@example.com"},
        {"to": ["ada@example.com\n"]},
        {"cc": ["ada@example.com, eve@example.com"]},
    ],
)
def test_input_that_could_add_a_header_or_a_recipient_is_refused(gateway, fakes, name, changes):
    assert gateway.post(name, email(**changes)).status_code == 422
    assert not fakes[name.partition(".")[0]].writes


@both
def test_the_same_email_in_other_words_is_a_duplicate(gateway, fakes, name):
    first, second = address(), address()
    outcome(gateway, name, email(to=[first, second]), "confirmed")

    reworded = email(to=[second.upper(), first], subject="your order!", text="Good news: it ships today.")
    assert gateway.post(name, reworded).status_code == 409


@pytest.mark.parametrize("last_event", ["delivered", "opened", "clicked", "complained"])
def test_resend_reports_delivery_as_a_later_milestone(gateway, resend, last_event):
    values = email()
    resend.stores_next_as(last_event="delivery_delayed")
    effect = outcome(gateway, "resend.send_email", values, "confirmed")
    assert (effect["claim"]["milestone"], effect["claim"]["must_not_claim"][-1]) == ("sent", "that it was delivered")

    resend.record["last_event"] = last_event
    effect = reread(gateway, effect)

    assert say(effect) == f"The email to {values['to'][0]} has been delivered to the recipient's mail server."
    assert ACCEPTED not in effect["claim"]["does_not_prove"]


def test_an_email_whose_content_or_record_resend_no_longer_keeps_raises_no_alarm(gateway, resend):
    effect = outcome(gateway, "resend.send_email", email(), "confirmed")

    resend.record["text"] = None
    assert reread(gateway, effect)["status"] == "confirmed"
    resend.records.clear()
    assert reread(gateway, effect)["status"] == "confirmed"


@pytest.mark.parametrize(
    ("last_event", "why"),
    [
        ("failed", "the email provider could not send it"),
        ("canceled", "the email was canceled"),
        ("suppressed", "the address is blocked after an earlier bounce or complaint"),
    ],
)
def test_an_email_that_resend_never_sent_has_failed(gateway, resend, last_event, why):
    resend.stores_next_as(last_event=last_event)

    effect = outcome(gateway, "resend.send_email", email(), "contradicted")

    assert effect["reason"] == "provider_failed"
    assert say(effect).endswith(f": {why}. {RECOVERY}")


@pytest.mark.parametrize("last_event", ["queued", "scheduled", "a_new_event"])
def test_resends_other_events_are_pending(gateway, resend, last_event):
    resend.stores_next_as(last_event=last_event)

    effect = outcome(gateway, "resend.send_email", email(), "pending")

    resend.record["last_event"] = "sent"
    gateway.until(effect, "confirmed")


def test_resends_one_event_does_not_speak_for_several_recipients(gateway, resend):
    resend.stores_next_as(last_event="delivered")
    assert outcome(gateway, "resend.send_email", email(cc=[address()]), "confirmed")["claim"]["milestone"] == "sent"

    for last_event in ("bounced", "suppressed"):
        resend.stores_next_as(last_event=last_event)
        effect = outcome(gateway, "resend.send_email", email(cc=[address()]), "contradicted")
        assert (effect["claim"]["may_assert"], effect["claim"]["safe_to_retry"]) == (["attempted", "differs"], False)
        assert "the delivery to at least one recipient didn't come out" in say(effect)


def test_resends_look_up_tells_our_email_from_its_like_and_stops_at_older_ones(gateway, resend):
    values = email()
    for _ in range(100):
        resend.send(values, datetime.now(UTC) - timedelta(hours=1))
    resend.writes_then(change=lambda: [resend.send(values) for _ in range(4)])

    effect = outcome(gateway, "resend.send_email", values, "confirmed")

    assert resend.records[effect["reference"]]["tags"] == [{"name": "readback_effect", "value": effect["id"]}]
    assert gateway.evidence(effect, "lookup")[-1]["data"]["pages"] == 2
    assert len(resend.writes) == 1


def test_if_resend_shows_no_tags_the_replay_learns_the_id_without_a_second_email(gateway, resend):
    resend.stores_next_as("tags")
    resend.writes_then(error(409, "concurrent_idempotent_requests", "Still running"))

    assert outcome(gateway, "resend.send_email", email(), "confirmed")["reference"] == resend.record["id"]


def test_resends_spent_quota_is_not_waited_for(gateway, resend):
    resend.answers(error(429, "daily_quota_exceeded", "You have reached your daily email sending quota."))

    assert outcome(gateway, "resend.send_email", email(), "rejected")["reason"] == "gateway_misconfigured"
    assert len(resend.writes) == 1


def test_gmails_look_up_tells_our_email_from_its_like_on_earlier_pages(gateway, gmail):
    values = email()
    gmail.writes_then(change=lambda: [gmail.add({"To": values["to"][0], "Subject": "Your order"}) for _ in range(4)])

    effect = outcome(gateway, "gmail.send", values, "confirmed")

    assert gmail.records[effect["reference"]]["X-Readback-Effect"] == effect["id"]


def test_a_bounce_in_gmails_thread_takes_back_a_sent_email(gateway, gmail):
    values = email()
    effect = outcome(gateway, "gmail.send", values, "confirmed")
    gmail.notify(gmail.record, values["to"][0])

    effect = reread(gateway, effect, "contradicted")

    assert "failed" in effect["claim"]["may_assert"]
    assert say(effect).endswith(f"was confirmed earlier, but that has since changed: the email bounced. {RECOVERY}")


def test_a_bounce_for_one_of_gmails_recipients_is_not_a_failure(gateway, gmail):
    copied = address()
    effect = outcome(gateway, "gmail.send", email(cc=[copied]), "confirmed")
    gmail.notify(gmail.record, copied)

    effect = reread(gateway, effect, "contradicted")

    assert effect["mismatches"] == [{"field": "undeliverable", "expected": [], "observed": [copied]}]
    assert "failed" not in effect["claim"]["may_assert"]


@pytest.mark.parametrize(
    ("sender", "subject"),
    [
        (DAEMON, "Re: Your order is delayed"),
        ("Bounce <nobody@gmail.com>", "You have reached a limit for sending mail"),
        ("postmaster@example.com", "Undeliverable: Your order is delayed"),
    ],
)
def test_a_notice_that_names_no_recipient_takes_back_sent_without_saying_failed(gateway, gmail, sender, subject):
    effect = outcome(gateway, "gmail.send", email(subject="Your order is delayed"), "confirmed")
    gmail.notify(gmail.record, sender=sender, subject=subject)

    effect = reread(gateway, effect, "contradicted")

    assert effect["mismatches"] == [{"field": "notices", "expected": [], "observed": [subject]}]
    assert "failed" not in effect["claim"]["may_assert"]


def test_a_delay_a_reply_and_another_messages_bounce_raise_no_alarm(gateway, gmail):
    values = email()
    effect = outcome(gateway, "gmail.send", values, "confirmed")
    sent, (to,) = gmail.record, values["to"]
    gmail.notify(sent)
    gmail.notify(sent, sender="postmaster@example.com", subject="Delivery delayed: Your order")
    gmail.notify(sent, to, sender=to)
    gmail.notify(sent | {"Message-ID": "<later@mail.gmail.com>"}, to)

    assert reread(gateway, effect)["status"] == "confirmed"
    assert gateway.evidence(effect, "read")[-1]["data"]["result"] == "matched"


def test_trashing_or_deleting_gmails_sent_copy_raises_no_alarm(gateway, gmail):
    effect = outcome(gateway, "gmail.send", email(), "confirmed")

    gmail.record["labelIds"] = ["TRASH"]
    assert reread(gateway, effect)["status"] == "confirmed"
    gmail.records.clear()
    assert reread(gateway, effect)["status"] == "confirmed"


def test_a_gmail_message_without_the_sent_label_is_pending(gateway, gmail):
    gmail.stores_next_as(labelIds=["DRAFT"])

    effect = outcome(gateway, "gmail.send", email(), "pending")

    gmail.record["labelIds"] = ["SENT", "INBOX"]
    gateway.until(effect, "confirmed")


def test_gmails_sending_limit_is_waited_out_until_the_time_in_its_message():
    action = Action.model_validate(library.read(library.ACTIONS, "gmail.send"))
    message = "User-rate limit exceeded.  Retry after 2027-03-02T15:02:00.000Z (Mail sending)"
    body = google.error(429, "rateLimitExceeded", message).body

    result = classify(action, Scope(), Response(429, {"date": "Tue, 02 Mar 2027 15:00:00 GMT"}, body), Secrets([]))

    assert result.retry_after == 120


@both
def test_another_subject_is_a_duplicate_only_while_the_first_email_is_unknown(gateway, fakes, name):
    fake, values = fakes[name.partition(".")[0]], email()
    fake.reads_get = Reply(503)
    fake.writes_then(HANG_UP)
    first = outcome(gateway, name, values, "unknown")
    reworded = values | {"subject": "News about your order"}

    assert gateway.post(name, reworded).status_code == 409
    fake.reads_get = None
    reread(gateway, first, "confirmed")
    confirmed(gateway, name, reworded)


@pytest.mark.parametrize("is_late", [False, True])
def test_resends_bounce_may_be_an_automatic_reply_so_it_is_no_failure(gateway, resend, is_late):
    if is_late:
        effect = confirmed(gateway, "resend.send_email", email())
        resend.change(last_event="bounced")
        effect = reversed_later(gateway, effect)
    else:
        resend.stores_next_as(last_event="bounced")
        effect = contradicted(gateway, "resend.send_email", email())

    assert (differing(effect), effect["claim"]["safe_to_retry"]) == (["bounced"], False)
    assert "failed" not in effect["claim"]["may_assert"]
