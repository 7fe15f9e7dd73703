import pytest

from tests.actions.builtin.fakes.slack import error
from tests.actions.builtin.steps import (
    confirmed,
    differing,
    outcome,
    post,
    rejected,
    replies,
    reread,
    say,
    unsettled,
)

RECOVERY = "I can ask a colleague to pass it on."


def test_slacks_links_escapes_and_emoji_names_are_no_difference(gateway, slack):
    text = " R&D: 1 < 2 &amp; https://example.com/?a=1&b=2 www.example.com ada@example.com 🎉👍🏽 ⚠️ at 10:30:00\n"

    effect = outcome(gateway, "slack.post_message", post(text=text), "confirmed")

    assert say(effect) == "The message is posted in Slack."
    assert "<mailto:ada@example.com|ada@example.com> :tada::+1::skin-tone-4:" in slack.record["text"]


def test_text_cannot_mention_anyone_or_disguise_a_link(gateway, slack):
    outcome(gateway, "slack.post_message", post(text="<!channel> <@U123> <evil.example|bank> @here"), "confirmed")

    sent = slack.writes[0].json
    assert sent["text"] == "&lt;!channel&gt; &lt;@U123&gt; &lt;evil.example|bank&gt; @here"
    assert (sent["link_names"], sent["mrkdwn"]) == (False, False)


def test_a_refusal_with_http_200_is_a_refusal(gateway, slack):
    effect = outcome(gateway, "slack.post_message", post(channel="C404"), "rejected")

    assert say(effect) == f"I couldn't post the message in Slack: the channel could not be found. {RECOVERY}"


@pytest.mark.parametrize("code", ["fatal_error", "internal_error", "a_new_error"])
def test_an_error_that_may_follow_a_post_is_not_a_refusal(gateway, slack, code):
    slack.writes_then(error(code), change=lambda: [slack.post("Other talk") for _ in range(7)])

    assert outcome(gateway, "slack.post_message", post(), "confirmed")["reference"] == next(iter(slack.records))
    assert len(slack.writes) == 1


def test_a_rate_limit_with_http_200_is_waited_out(gateway, slack):
    slack.answers(error("rate_limited"))

    assert outcome(gateway, "slack.post_message", post(), "confirmed")["reference"] == slack.record["ts"]


def test_a_reply_is_found_deep_in_its_thread(gateway, slack):
    parent = slack.post("Order A17")["ts"]
    for _ in range(5):
        slack.post("Other talk", parent)
    slack.writes_then()

    effect = outcome(gateway, "slack.post_message", post(thread_ts=parent), "confirmed")

    assert say(effect) == "The reply is posted in Slack."
    assert effect["reference"] == list(slack.records)[-1]


def test_a_reply_that_landed_in_the_channel_is_a_mismatch(gateway, slack):
    effect = outcome(gateway, "slack.post_message", post(thread_ts="1700000000.000100"), "contradicted")

    assert differing(effect) == ["thread_ts"]
    assert "the thread didn't come out as requested." in say(effect)


def test_gaining_replies_is_no_change_and_being_deleted_is(gateway, slack):
    effect = outcome(gateway, "slack.post_message", post(), "confirmed")
    for _ in range(5):
        slack.post("On it", effect["reference"])
    assert reread(gateway, effect)["status"] == "confirmed"

    slack.records[effect["reference"]].update(subtype="tombstone", text="This message was deleted.")
    assert reread(gateway, effect, "contradicted")["reason"] == "changed_later"


def test_a_history_that_cannot_be_read_is_not_an_empty_one(gateway, slack):
    slack.scopes = "chat:write"
    slack.writes_then()

    effect = unsettled(gateway, "slack.post_message", post(), "unknown")

    assert effect["reason"] == "no_reply"
    slack.scopes += ",channels:history"
    gateway.until(effect, "confirmed")


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("message_limit_exceeded", "the workspace has reached its limit of messages"),
        ("messages_tab_disabled", "the app cannot send direct messages"),
    ],
)
def test_a_limit_or_a_closed_tab_is_a_refusal(gateway, slack, code, why):
    slack.answers(error(code))

    assert f": {why}." in say(rejected(gateway, "slack.post_message", post()))


def test_a_token_that_has_expired_is_refreshed_although_slack_answers_200(gateway, slack):
    slack.answers(error("token_expired"))

    assert replies(gateway, confirmed(gateway, "slack.post_message", post())) == ["not_delivered", "accepted"]
