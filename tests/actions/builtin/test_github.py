import time

import pytest

from tests.actions.builtin.steps import (
    compared,
    confirmed,
    contradicted,
    differing,
    issue,
    last_read,
    outcome,
    rejected,
    replies,
    reread,
    say,
)
from tests.support.http import HANG_UP, Reply

ISSUE = "github.create_issue"


def test_issue_is_confirmed_although_github_respells_it(gateway, github):
    body = "Try {{ effect.id }} and ${HOME} in “Zoë’s” cart"
    values = issue(title=" Checkout fails ", body=body, labels=["Bug", "ÜBEL"], assignees=["OCTOCAT"], milestone=3)
    effect = confirmed(gateway, ISSUE, values)
    assert say(effect) == "The issue is filed, as number 1."
    assert compared(gateway, effect) == ["assignees", "body", "labels", "milestone", "title"]
    assert [write.json["body"] for write in github.writes] == [f"{body}\n\n<!-- readback:{effect['id']} -->"]


def test_issue_for_an_unknown_assignee_is_refused(gateway):
    effect = rejected(gateway, ISSUE, issue(assignees=["nobody"]))
    assert say(effect) == (
        "I couldn't file the issue: the assignees could not be accepted. I can pass the details to a colleague instead."
    )


@pytest.mark.parametrize("reply", [Reply(404, {"message": "No"}), Reply(307, {"message": "Moved Permanently"})])
def test_repository_that_is_hidden_or_renamed_is_our_own_fault(gateway, github, reply):
    github.answers(reply)
    assert rejected(gateway, ISSUE, issue())["reason"] == "gateway_misconfigured"


def test_what_github_drops_for_an_outsider_is_a_mismatch(gateway):
    effect = contradicted(gateway, ISSUE, issue(owner="other", labels=["bug"], assignees=["octocat"], milestone=3))
    assert differing(effect) == ["assignees", "labels", "milestone"]
    assert not effect["claim"]["safe_to_retry"]


def test_same_title_with_a_reworded_body_is_a_duplicate(gateway):
    values = issue(body="It fails.")
    confirmed(gateway, ISSUE, values)
    again = values | {"owner": "ACME", "title": "checkout  FAILS", "body": "It does not work."}
    assert gateway.post(ISSUE, again).status_code == 409


def test_issue_whose_reply_was_lost_is_found_closed_on_a_later_page(gateway, github):
    def carry_on():
        body = github.record["body"]
        github.change(state="closed")
        github.add(body=body, pull_request={})
        for _ in range(4):
            github.add(body=f"> {body}\n\nSame here")

    github.writes_then(HANG_UP, carry_on)
    assert (confirmed(gateway, ISSUE, issue())["reference"], len(github.writes)) == ("1", 1)


def test_comment_whose_reply_was_lost_is_told_from_those_that_quote_it(gateway, github):
    values = {"owner": "acme", "repo": issue()["repo"], "number": github.add()["number"], "body": "Fixed."}
    for _ in range(4):
        github.comment(1, "Fixed.")
    github.writes_then(HANG_UP, lambda: github.comment(1, "> " + github.record["body"].replace("\n", "\n> ")))
    effect = confirmed(gateway, "github.comment", values)
    assert github.records[f"comments/{effect['reference']}"]["body"].startswith("Fixed.\n\n<!--")


def test_spent_rate_limit_is_waited_out(gateway, github):
    spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 1}
    github.answers(Reply(403, {"message": "Slow down"}, spent))
    assert replies(gateway, confirmed(gateway, ISSUE, issue())) == ["not_delivered", "accepted"]


def test_closing_and_relabelling_an_issue_is_no_reversal(gateway, github):
    effect = confirmed(gateway, ISSUE, issue(labels=["bug"]))
    github.change(state="closed", labels=["bug", "triaged"])
    assert last_read(gateway, reread(gateway, effect))["result"] == "matched"


def test_reworded_title_is_a_duplicate_only_in_the_conversation_whose_issue_is_unknown(gateway, github):
    values = issue()
    for conversation in (gateway.tag, None):
        github.answers(HANG_UP)
        outcome(gateway, ISSUE, values | {"title": f"Broken {conversation}"}, "unknown", conversation=conversation)
    assert gateway.post(ISSUE, values).status_code == 409
    confirmed(gateway, ISSUE, values, conversation=None)
