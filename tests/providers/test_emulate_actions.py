"""The built-in actions against emulate, as far as it covers their calls."""

import base64
import json
from contextlib import ExitStack

import pytest

from tests.actions.builtin.steps import (
    address,
    differing,
    email,
    event,
    matched_by,
    outcome,
    post,
    reread,
    say,
    sms,
    stopped,
)
from tests.providers.proxy import FaultProxy, action, connection

ACCOUNT = {"username": "AC" + "0" * 32, "password": "twilio_test_auth_token"}
CHANNEL = "C000000001"
MESSAGES = f"/2010-04-01/Accounts/{ACCOUNT['username']}/Messages.json"
ISSUES = "/repos/octocat/demo/issues"
GOOGLE_TOKEN = "google-token-0123456789"
# Each connection's service, its writes, and its token.
PROVIDERS = {
    "resend": ("resend", "POST /emails", "re_0123456789"),
    "gmail": ("google", "POST .*/messages/send", GOOGLE_TOKEN),
    "google_calendar": ("google", "POST .*/events", GOOGLE_TOKEN),
    "slack": ("slack", "POST .*/chat.postMessage", "xoxb-0123456789"),
    "github": ("github", f"(POST|PATCH) {ISSUES}.*", "github-token-0123456789"),
}


@pytest.fixture(scope="module")
def proxies(emulate):
    proxies = {
        name: FaultProxy(emulate[service], path, headers={"authorization": f"Bearer {token}"})
        for name, (service, path, token) in PROVIDERS.items()
    }
    proxies["twilio"] = FaultProxy(emulate["twilio"], f"POST {MESSAGES}", auth=tuple(ACCOUNT.values()))
    with ExitStack() as stack:
        yield {name: stack.enter_context(proxy) for name, proxy in proxies.items()}


@pytest.fixture(scope="module")
def gateway(start_module_gateway, proxies):
    prefixes = {"slack": "/api", "google_calendar": "/calendar/v3"}
    connections = {
        name: connection(name, proxies[name].url + prefixes.get(name, ""), bearer=token)
        for name, (_, _, token) in PROVIDERS.items()
    }
    connections["twilio"] = connection("twilio", proxies["twilio"].url, basic=ACCOUNT)
    # emulate shows a custom header only in the raw message, where Gmail shows it among the metadata too.
    from_raw = {
        "fetch": {"query": {"format": "raw"}},
        "match": "mime_parse(record.raw).headers[?'x-readback-effect'].orValue('') == effect.id",
    }
    actions = {
        "resend": action("resend.send_email", vars={"from": "Acme <support@example.com>"}),
        "gmail": action("gmail.send", vars={"from": "Me <me@example.com>"}, lookup=from_raw),
        "google_calendar": action("google_calendar.create_event"),
        "slack": action("slack.post_message"),
        "twilio": action("twilio.send_sms", vars={"account_sid": ACCOUNT["username"], "from": "+15551234567"}),
        "github": action("github.create_issue"),
        "comment": action("github.comment"),
        "close_issue": action("github.close_issue"),
    }
    return start_module_gateway({"connections": connections, "actions": actions})


@pytest.fixture
def providers(proxies):
    return {name: proxy.reset() for name, proxy in proxies.items()}


def issue(**changes):
    return {"owner": "octocat", "repo": "demo", "title": f" Cannot log in as {address()} ", "body": "Steps"} | changes


def set_status(twilio, effect, status):
    form = {"MessageSid": effect["reference"], "Status": status}
    twilio.direct.post("/_twilio/simulate/message-status", data=form).raise_for_status()


INPUTS = {
    "resend": lambda: email(subject="Größe 🎉", cc=[address()]),
    "gmail": lambda: email(subject="Größe 🎉", cc=[address()], bcc=[address()]),
    "slack": lambda: post(channel=CHANNEL, text=f"R&D <!channel> 🎉 {address()}"),
    "github": lambda: issue(labels=["bug"], assignees=["octocat"]),
}
LISTS = {
    "resend": lambda client: client.get("/emails").json()["data"],
    "gmail": lambda client: client.get("/gmail/v1/users/me/messages?q=in:sent").json().get("messages") or [],
    "slack": lambda client: client.post("/api/conversations.history", data={"channel": CHANNEL}).json()["messages"],
    "github": lambda client: client.get(ISSUES).json(),
}
SENTENCES = {
    "resend": "The email to {to[0]} has been sent.",
    "gmail": "The email to {to[0]} has been sent.",
    "slack": "The message is posted in Slack.",
    "github": "The issue is filed, as number {reference}.",
}


@pytest.mark.parametrize("name", INPUTS)
@pytest.mark.parametrize("loses_reply", [False, True])
def test_a_write_is_made_once_and_confirmed_with_or_without_its_reply(gateway, providers, name, loses_reply):
    provider, values = providers[name], INPUTS[name]()
    provider.loses_reply = loses_reply
    before = len(LISTS[name](provider.direct))

    effect = outcome(gateway, name, values, "confirmed")

    assert (len(provider.writes), len(LISTS[name](provider.direct))) == (1, before + 1)
    assert matched_by(gateway, effect) == ("marker" if loses_reply else "reply")
    assert say(effect) == SENTENCES[name].format(**values, reference=effect["reference"])


def _without(key):
    return lambda content: json.dumps({k: v for k, v in json.loads(content).items() if k != key}).encode()


def _without_bcc_header(content):
    lines = base64.urlsafe_b64decode(json.loads(content)["raw"]).split(b"\r\n")
    raw = base64.urlsafe_b64encode(b"\r\n".join(line for line in lines if not line.startswith(b"Bcc:")))
    return json.dumps({"raw": raw.decode()}).encode()


@pytest.mark.parametrize(
    ("name", "tamper", "field"),
    [
        ("resend", _without("cc"), "cc"),
        ("gmail", _without_bcc_header, "bcc"),
        ("slack", lambda content: content.replace(b"R&amp;D", b"Sales"), "text"),
        ("github", _without("labels"), "labels"),
    ],
)
def test_a_record_that_differs_is_a_mismatch(gateway, providers, name, tamper, field):
    providers[name].tamper = tamper

    assert differing(outcome(gateway, name, INPUTS[name](), "contradicted")) == [field]


@pytest.mark.parametrize(
    ("name", "values", "tamper"),
    [
        ("resend", email(), _without("to")),
        ("gmail", email(), _without("raw")),
        ("google_calendar", event(), _without("start")),
        ("slack", post(channel="C404"), bytes),
        ("twilio", sms(), lambda form: form.replace(b"To=", b"Other=")),
        ("github", issue(assignees=["nobody"]), bytes),
    ],
)
def test_a_refusal_is_safe_to_retry_and_keeps_the_providers_explanation(gateway, providers, name, values, tamper):
    providers[name].tamper = tamper

    effect = outcome(gateway, name, values, "rejected")

    assert effect["claim"]["safe_to_retry"]
    assert effect["detail"]


def test_a_text_that_differs_is_a_mismatch(gateway, providers):
    twilio = providers["twilio"]
    twilio.tamper = lambda form: form.replace(b"today", b"tomorrow")
    effect = outcome(gateway, "twilio", sms(), "pending")

    set_status(twilio, effect, "sent")

    assert differing(gateway.until(effect, "contradicted", never=["confirmed"])) == ["body"]


def test_closing_an_issue_is_no_reversal_but_taking_its_label_off_is(gateway, providers):
    effect = outcome(gateway, "github", issue(labels=["bug"]), "confirmed")
    github, path = providers["github"].direct, f"{ISSUES}/{effect['reference']}"

    github.patch(path, json={"state": "closed"}).raise_for_status()
    assert reread(gateway, effect)["status"] == "confirmed"
    github.patch(path, json={"labels": []}).raise_for_status()

    effect = reread(gateway, effect, "contradicted")
    assert (effect["reason"], differing(effect)) == ("changed_later", ["labels"])


@pytest.mark.parametrize("loses_reply", [False, True])
def test_an_issue_gets_one_comment_and_is_closed(gateway, providers, loses_reply):
    github = providers["github"]
    number = github.direct.post(ISSUES, json={"title": "Cannot log in"}).json()["number"]
    values, github.loses_reply = {"owner": "octocat", "repo": "demo", "number": number}, loses_reply

    comment = outcome(gateway, "comment", values | {"body": "Works as designed."}, "confirmed")
    closing = outcome(gateway, "close_issue", values | {"reason": "not_planned"}, "confirmed")

    assert [str(one["id"]) for one in github.direct.get(f"{ISSUES}/{number}/comments").json()] == [comment["reference"]]
    assert stopped(gateway, "close_issue", values, allow_duplicate=True) == "The issue is already closed"
    assert len(github.writes) == 2
    github.direct.patch(f"{ISSUES}/{number}", json={"state": "open"}).raise_for_status()
    assert differing(reread(gateway, closing, "contradicted")) == ["state"]


def test_trashing_gmails_sent_copy_is_no_reversal(gateway, providers):
    effect = outcome(gateway, "gmail", email(), "confirmed")

    providers["gmail"].direct.post(f"/gmail/v1/users/me/messages/{effect['reference']}/trash").raise_for_status()

    assert reread(gateway, effect)["status"] == "confirmed"


def test_resend_reports_delivery_to_one_recipient(gateway, providers):
    assert outcome(gateway, "resend", email(), "confirmed")["claim"]["milestone"] == "delivered"


def test_a_slack_reply_is_found_in_its_thread_and_taken_back_when_deleted(gateway, providers):
    slack = providers["slack"]
    parent = outcome(gateway, "slack", post(channel=CHANNEL), "confirmed")
    slack.loses_reply = True
    reply = outcome(gateway, "slack", post(channel=CHANNEL, thread_ts=parent["reference"]), "confirmed")
    assert reread(gateway, parent)["status"] == "confirmed"

    assert slack.direct.post("/api/chat.delete", json={"channel": CHANNEL, "ts": reply["reference"]}).json()["ok"]

    assert reread(gateway, reply, "contradicted")["reason"] == "changed_later"


@pytest.mark.parametrize("loses_reply", [False, True])
def test_a_text_is_queued_then_sent_then_delivered(gateway, providers, loses_reply):
    twilio, values = providers["twilio"], sms()
    twilio.loses_reply = loses_reply
    effect = outcome(gateway, "twilio", values, "pending")

    set_status(twilio, effect, "sent")
    assert gateway.until(effect, "confirmed")["claim"]["milestone"] == "sent"
    set_status(twilio, effect, "delivered")
    assert say(reread(gateway, effect)) == "The text to the number ending in 0123 has been delivered."
    assert len(twilio.direct.get(MESSAGES, params={"To": values["to"]}).json()["messages"]) == 1


def test_an_undelivered_text_has_failed(gateway, providers):
    effect = outcome(gateway, "twilio", sms(), "pending")

    set_status(providers["twilio"], effect, "undelivered")

    effect = gateway.until(effect, "contradicted", never=["confirmed"])
    assert say(effect).startswith("The text to the number ending in 0123 couldn't be delivered.")


def test_a_calendar_event_is_created_but_never_confirmed_since_emulate_cannot_read_one_by_id(gateway, providers):
    values = event(summary="Fitting for Ada")

    effect = outcome(gateway, "google_calendar", values, "contradicted")

    events = providers["google_calendar"].direct.get("/calendar/v3/calendars/primary/events").json()["items"]
    (stored,) = [one for one in events if one["summary"] == values["summary"]]
    assert (stored["id"], [guest["email"] for guest in stored["attendees"]]) == (
        effect["reference"],
        values["attendees"],
    )
    assert (effect["reason"], effect["claim"]["safe_to_retry"]) == ("record_missing", False)
